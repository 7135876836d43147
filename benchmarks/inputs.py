"""Makes a large site's logs and ads from sample_logs/."""

import gzip
import re
import shutil
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "sample_logs"
CLUSTERS_A_ROUND = 3
FIRST_CLUSTER = 5720
_STAMP = "%m/%d/%y %H:%M:%S"
_RACKS = 100
_ROTATION = 100_000_000
_SUBMITTED = "12/25/26 10:26:15"
_CHANGING = re.compile(r"(?m)^\S{8} \d\d:\d\d:\d\d|(?<![\d.])0?572[012](?=\.\d)|\bep[123]\b|192\.0\.2\.3[123]\b")


def _later(stamp: str, seconds: float) -> str:
    return (datetime.strptime(stamp, _STAMP) + timedelta(seconds=seconds)).strftime(_STAMP)


def _in_round(word: str, number: int, seconds: int) -> str:
    """Each round has new clusters, and runs on the three machines of one rack."""
    rack = number % _RACKS
    if ":" in word:
        return _later(word, number * seconds)
    if word.isdigit():
        return f"{int(word) + CLUSTERS_A_ROUND * number:0{len(word)}}"
    return f"ep{int(word[2]) + 3 * rack}" if word.startswith("ep") else f"198.18.{rack}.{word[-2:]}"


def site(folder: Path, megabytes: int) -> int:
    """The black-hole sample, played again and again. Returns the number of rounds."""
    texts = {path: path.read_text() for path in (SAMPLES / "black-hole").glob("*/*")}
    words = {word for text in texts.values() for word in _CHANGING.findall(text)}
    times = [datetime.strptime(word, _STAMP) for word in words if ":" in word]
    seconds = int((max(times) - min(times)).total_seconds()) + 1
    size = rounds = 0
    while size < megabytes * 1_000_000:
        new = {word: _in_round(word, rounds, seconds) for word in words}
        for path, text in texts.items():
            target = folder / new.get(path.parent.name, path.parent.name) / path.name
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():  # its daemon is running already
                later = (found for found in re.finditer(r"(?m)^\d\d/\S+ \S+", text) if found[0] >= _SUBMITTED)
                text = text[next((found.start() for found in later), len(text)) :]
                if target.stat().st_size > _ROTATION:
                    target.rename(f"{target}.{min(times) + timedelta(seconds=rounds * seconds):%Y%m%dT%H%M%S}")
            with target.open("a") as file:
                size += file.write(_CHANGING.sub(lambda found, new=new: new[found[0]], text))
        rounds += 1
    return rounds


def _woven(path: Path, lines: Iterator[tuple[str, str]]) -> None:
    """Puts (stamp, text) lines into a log, each at its time."""
    pending = next(lines, None)
    with path.open() as old, path.with_suffix(".new").open("w") as new:
        for line in old:
            while pending and line[:2].isdigit() and pending[0] < line[:17]:
                new.write(f"{pending[0]} {pending[1]}\n")
                pending = next(lines, None)
            new.write(line)
        new.writelines(f"{stamp} {text}\n" for stamp, text in [*filter(None, [pending]), *lines])
    path.with_suffix(".new").replace(path)


def hard_jobs(plain: Path, folder: Path) -> None:
    """A copy with job 99.0, rejected each minute for three days, and job 98.0, refused 1,000 times."""
    shutil.copytree(plain, folder)
    schedd = "<192.0.2.21:9618?alias=ap1.example.org>"
    cycle = [
        "---------- Started Negotiation Cycle ----------",
        "    Request 00099.00000: autocluster 9 (request count 1 of 1)",
        f"      Rejected 99.0 dave@example.org {schedd}: no match found",
        "---------- Finished Negotiation Cycle ----------",
    ]
    _woven(folder / "cm/NegotiatorLog", ((_later(_SUBMITTED, 60 * n), line) for n in range(3 * 1440) for line in cycle))
    slot = "slot2@ep1.example.org <198.18.0.31:9618>"
    logs = {
        "ap1/SchedLog": [
            f"Started shadow for job 98.0 on {slot} for dave, (shadow pid = #)",
            "Shadow pid # for job 98.0 exited with status 108",
        ],
        "ap1/ShadowLog": [f"(98.0) (#): Request to run on {slot} was REFUSED", "(98.0) (#): Job 98.0 is being evicted"],
        "ep1/StartLog": ["slot2: Machine Requirements check failed!"],
    }
    for name, lines in logs.items():
        _woven(
            folder / name,
            ((_later(_SUBMITTED, 4 * n), line.replace("#", str(900000 + n))) for n in range(1000) for line in lines),
        )


def compressed(plain: Path, folder: Path) -> None:
    for path in plain.glob("*/*"):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / path.parent.name / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 6))


def slot_ads(folder: Path, slots: int, disk_sizes: int) -> None:
    """Partitionable slots, with 65 amounts of memory left."""
    folder.mkdir()
    ads = SAMPLES / "transform-no-match/ads"
    shutil.copy(ads / "jobs.ads", folder)
    kinds = (ads / "slots.ads").read_text().strip().split("\n\n")
    with (folder / "slots.ads").open("w") as file:
        for number in range(slots):
            ad = re.sub(r"\bep[12]\b", f"node{number}", kinds[number % len(kinds)])
            ad = re.sub(r"(?m)^Disk = .*", f"Disk = {1_000_000 + number % disk_sizes}", ad)
            file.write(re.sub(r"(?m)^Memory = .*", f"Memory = {128 * (number % 65)}", ad) + "\n\n")


if __name__ == "__main__":
    print(site(Path("large"), int(sys.argv[1])))
    site(Path("tenth"), int(sys.argv[1]) // 10)
    hard_jobs(Path("tenth"), Path("hard"))
    compressed(Path("tenth"), Path("gzip"))
    slot_ads(Path("ads"), 15_000, 5)
    slot_ads(Path("unlike"), 15_000, 15_000)
