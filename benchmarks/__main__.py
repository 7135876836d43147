"""Runs condor-trace beside grep, rg, lnav and HTCondor's own reader, and prints the table of docs/performance.md."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import inputs, records

OURS = str(Path(sys.executable).with_name("condor-trace"))
_MOST_TURNS, _SECONDS_A_GROUP = 9, 12
_LEAST_MEGABYTES = 20
"""A child starts with the peak of this process, so a smaller one is not known."""
_JOB_EVENT_LOG = "import htcondor2; print(sum(1 for _ in htcondor2.JobEventLog('job.log').events(0)))"


class Run(NamedTuple):
    seconds: float
    first_line: float
    megabytes: float


def once(command: list[str]) -> Run:
    """Output goes to a pipe: grep stops at its first match when writing to /dev/null."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout
    process.stdout.readline()
    first_line = time.perf_counter() - began
    while process.stdout.read(1 << 20):
        pass
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Run(time.perf_counter() - began, first_line, usage.ru_maxrss / 1000)


def side_by_side(**commands: list[str]) -> dict[str, Run]:
    """In turns, so that a slow minute of the machine falls on all alike. Slow commands get fewer turns."""
    installed = {name: command for name, command in commands.items() if command and shutil.which(command[0])}
    turns: list[dict[str, Run]] = []
    end = time.monotonic() + _SECONDS_A_GROUP
    while len(turns) < _MOST_TURNS and time.monotonic() < end:
        turns.append({name: once(command) for name, command in installed.items()})
    return {name: Run(*map(median, zip(*(turn[name] for turn in turns), strict=True))) for name in installed}


def row(work: str, run: Run | None, compared: str = "") -> None:
    if run:
        memory = f"{run.megabytes:.0f} MB" if run.megabytes > _LEAST_MEGABYTES else ""
        print(f"| {work} | {run.seconds:.2f} s | {compared} | {memory} |", flush=True)


def against(run: Run, other: Run | None, name: str) -> str:
    if other is None:
        return ""
    ratio = run.seconds / other.seconds
    return f"{ratio:.0f} x {name}" if ratio >= 10 else f"{ratio:.2g} x {name}"


def made_by(script: str, argument: object) -> str:
    """In a child process, or every command's peak memory would start at this one's."""
    said = subprocess.check_output([sys.executable, script, str(argument)], text=True)
    os.sync()
    return said


def of_records(share: float) -> None:
    made_by(records.__file__, share)
    inputs_by_path = {
        "job.log": f"event log of {int(records.EVENT_LOG_JOBS * share):,} jobs",
        "history": f"history of {int(records.HISTORY_JOBS * share):,} jobs",
        "folder": f"submit folder of {int(records.FOLDER_JOBS * share):,} jobs",
    }
    for path, name in inputs_by_path.items():
        has_a_rival = path == "job.log" and find_spec("htcondor2")
        runs = side_by_side(
            theirs=[sys.executable, "-c", _JOB_EVENT_LOG] if has_a_rival else [],
            healthy=[OURS, "job", records.HEALTHY, path, "--json"],
            failed=[OURS, "job", records.FAILED, path, "--json"],
            pool=[OURS, "pool", path, "--json"],
        )
        theirs = runs.get("theirs")
        row(f"HTCondor's `JobEventLog`, {name}", theirs)
        row(f"`job` that succeeded, {name}", runs["healthy"], against(runs["healthy"], theirs, "`JobEventLog`"))
        row(
            f"`job` that failed on a bad machine, {name}",
            runs["failed"],
            against(runs["failed"], theirs, "`JobEventLog`"),
        )
        row(f"`pool`, {name}", runs["pool"], against(runs["pool"], theirs, "`JobEventLog`"))


def of_daemon_logs(share: float) -> None:
    megabytes = int(1000 * share)
    rounds = int(made_by(inputs.__file__, megabytes))
    late, early = (f"{inputs.FIRST_CLUSTER + inputs.CLUSTERS_A_ROUND * n}.3" for n in (max(0, rounds - 2), 1))
    large, tenth = (f"{size:,} MB of daemon logs" for size in (megabytes, megabytes // 10))
    runs = side_by_side(
        grep=["grep", "-rF", late, "large"],
        rg=["rg", "-F", late, "large"],
        late=[OURS, "job", late, "large", "--json"],
        early=[OURS, "job", early, "large", "--json"],
    )
    grep = runs["grep"]
    row(f"`grep -rF`, {large}", grep)
    row(f"`rg -F`, {large}", runs.get("rg"))
    row(f"`job` among the newest, {large}", runs["late"], against(runs["late"], grep, "grep"))
    row(f"`job` among the oldest, {large}", runs["early"], against(runs["early"], grep, "grep"))
    runs = side_by_side(
        large=[OURS, "pool", "large", "--json"],
        alone=[OURS, "pool", "large", "--json", "--workers", "0"],
        tenth=[OURS, "pool", "tenth", "--json"],
    )
    row(f"`pool --workers 0`, {large}", runs["alone"], against(runs["alone"], grep, "grep"))
    row(f"`pool`, {large}", runs["large"], against(runs["large"], grep, "grep"))
    row(f"`pool`, {tenth}", runs["tenth"], against(runs["tenth"], runs["large"], "the row above"))
    events = once([OURS, "events", "tenth"])
    row(f"`events`, {tenth}", events, f"first line in {events.first_line:.2f} s")
    runs = side_by_side(
        lnav=["lnav", "-n", "-r", "-c", f":filter-in {re.escape(early)}", "tenth"],
        idle=[OURS, "job", "99.0", "hard", "--json"],
        refused=[OURS, "job", "98.0", "hard", "--json"],
        gzip=[OURS, "job", early, "gzip", "--json"],
    )
    row(f"lnav, one job's lines with no joins, {tenth}", runs.get("lnav"))
    row(f"`job` that was idle for three days, {tenth}", runs["idle"])
    row(f"`job` that was refused 1,000 times, {tenth}", runs["refused"])
    row(f"`job`, every file gzipped, {tenth}", runs["gzip"])
    runs = side_by_side(alike=[OURS, "match", "2399.0", "ads"], unlike=[OURS, "match", "2399.0", "unlike"])
    row("`match`, 15,000 slot ads of 65 sizes", runs["alike"])
    row("`match`, 15,000 slot ads, no two alike", runs["unlike"])


def of_start_up() -> None:
    runs = side_by_side(
        python=[sys.executable, "-c", "pass"],
        help=[OURS, "--help"],
        job=[OURS, "job", "215.13", str(inputs.SAMPLES / "refused-activation")],
    )
    row("`--help`", runs["help"], f"{1000 * (runs['help'].seconds - runs['python'].seconds):.0f} ms above Python")
    row("`job`, `sample_logs/refused-activation`", runs["job"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the full size of the inputs, 0.1 or more")
    options = parser.parse_args()
    print("| Work | Time | Compared | Peak memory |\n|---|--:|--:|--:|")
    of_start_up()
    for part in (of_records, of_daemon_logs):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            part(options.share)
