"""Runs condor-trace beside grep, rg and lnav on logs made from sample_logs/, and prints a table."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import inputs

OURS = str(Path(sys.executable).with_name("condor-trace"))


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


def side_by_side(repeats: int, **commands: list[str]) -> dict[str, Run]:
    """In turns, so that a slow minute of the machine falls on all alike."""
    installed = {name: command for name, command in commands.items() if shutil.which(command[0])}
    turns = [{name: once(command) for name, command in installed.items()} for _ in range(repeats)]
    return {name: Run(*map(median, zip(*(turn[name] for turn in turns), strict=True))) for name in installed}


def row(work: str, run: Run | None, compared: str = "", target: str = "", memory: bool = True) -> None:
    if run:
        print(
            f"| {work} | {run.seconds:.2f} s | {compared} | {f'{run.megabytes:.0f} MB' * memory} | {target} |",
            flush=True,
        )


def make_inputs(megabytes: int) -> int:
    """In a child process, or every command's peak memory would start at this one's."""
    command = [sys.executable, inputs.__file__, str(megabytes)]
    rounds = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    os.sync()
    return rounds


def main(megabytes: int, with_events: bool) -> None:
    rounds = make_inputs(megabytes)
    late, early = (f"{inputs.FIRST_CLUSTER + inputs.CLUSTERS_A_ROUND * n}.3" for n in (max(0, rounds - 2), 1))
    large, tenth = f"{megabytes:,} MB", f"{megabytes // 10:,} MB"
    grep = ["grep", "-rF", late, "large"]
    once(grep)
    print("| Work | Time | Compared | Peak memory | Target |\n|---|--:|--:|--:|---|")
    runs = side_by_side(
        9,
        grep=grep,
        rg=["rg", "-F", late, "large"],
        late=[OURS, "job", late, "large", "--json"],
        early=[OURS, "job", early, "large", "--json"],
        python=[sys.executable, "-c", "pass"],
        help=[OURS, "--help"],
    )
    unit = runs["grep"].seconds
    row(f"`grep -rF {late}`, {large}", runs["grep"], memory=False)
    row(f"`rg -F {late}`, {large}", runs.get("rg"), memory=False)
    row(
        f"`job {late} --json`, {large}", runs["late"], f"{runs['late'].seconds / unit:.2f} x grep", "1.0 x grep, 100 MB"
    )
    row(
        f"`job {early} --json` (among the oldest), {large}", runs["early"], f"{runs['early'].seconds / unit:.2f} x grep"
    )
    row(
        "`--help`",
        runs["help"],
        f"{1000 * (runs['help'].seconds - runs['python'].seconds):.0f} ms above Python",
        "100 ms",
        False,
    )
    runs = side_by_side(3, grep=grep, large=[OURS, "pool", "large", "--json"], tenth=[OURS, "pool", "tenth", "--json"])
    row(
        f"`pool --json`, {large}",
        runs["large"],
        f"{runs['large'].seconds / runs['grep'].seconds:.0f} x grep",
        "40 x grep, 400 MB",
    )
    row(
        f"`pool --json`, {tenth}",
        runs["tenth"],
        f"{large} takes {runs['large'].seconds / runs['tenth'].seconds:.1f} x",
        "11 x",
    )
    if with_events:
        events = once([OURS, "events", "large"])
        row(f"`events`, {large}", events, f"first line in {events.first_line:.2f} s", "2 s, 200 MB")
    runs = side_by_side(
        3,
        lnav=["lnav", "-n", "-r", "-c", f":filter-in {re.escape(early)}", "tenth"],
        idle=[OURS, "job", "99.0", "hard", "--json"],
        refused=[OURS, "job", "98.0", "hard", "--json"],
        gzip=[OURS, "job", early, "gzip", "--json"],
        match=[OURS, "match", "2399.0", "ads", "--json"],
        unlike=[OURS, "match", "2399.0", "unlike", "--json"],
    )
    row(f"lnav, one job's lines with no joins, {tenth}", runs.get("lnav"))
    row(f"`job`, idle for three days, {tenth}", runs["idle"])
    row(f"`job`, 1,000 attempts, {tenth}", runs["refused"])
    row(f"`job`, every file gzipped, {tenth}", runs["gzip"])
    row("`match`, 15,000 slot ads of 65 sizes", runs["match"], target="5 s, 500 MB")
    row("`match`, 15,000 slot ads, no two alike", runs["unlike"], target="5 s, 500 MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the large input")
    parser.add_argument("--no-events", action="store_true", help="leave out `events`, which takes minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(options.megabytes, not options.no_events)
