"""Work grows no faster than the input. It is counted in function calls, which a busy machine does not change."""

import cProfile
import pstats

import pytest

from condor_trace import Logs
from tests import script

FEW, TIMES_MORE, SLACK = 100, 5, 1.05
HOLD = "'Error from slot1_1@ep1: no file {n}x'"
DISK_FULL = "'Error from slot1_1@ep1: writing to file /execute/dir_7/in: (errno 28) No space left on device'"
TOO_MANY_RUNS = (
    "Job 1.0 put on hold: The system macro SYSTEM_PERIODIC_HOLD expression 'JobRunCount > 2' evaluated to TRUE"
)
SUBMITTED = "Job submitted from host: <ap1>"
SHAPES = {
    "one cluster": "0+10xN run 1.{n}\n5+10xN run 2.{n} machine=ep2 exit_code=1",
    "many machines": "0+10xN execute 1.{n} log=ap1/job.log exit_code=1\n0+10xN execute 2.{n} machine=ep{n}",
    "a black hole that meets many clusters": """
        0+60xN run {n}1.0 exit_code=127
        10+60xN run {n}1.1 exit_code=127
        20+60xN run {n}1.2 machine=ep2
        30+60xN run {n}1.3 machine=ep3
        40+60xN run {n}2.0
    """,
    "one job refused again and again": "0+60xN refuse 1.0",
    "one job held again and again": f"0+60xN hold 1.0 why={HOLD}\n0+60xN starter 1.0",
    "one job evicted again and again": "0+60xN evict 1.0 why='PREEMPT is TRUE'\n0+60xN starter 1.0",
    "one job sent back again and again": "0+60xN requeue 1.0",
    "one job that never starts": "0+60xN abort 1.0 why='ERROR: no such image'",
    "one job in an event log, held again and again": """
        0+60xN ap1/job.log 001 1.0 Job executing on host: <ep1>
        5+60xN ap1/job.log 012 1.0 Job was held.
        9+60xN ap1/job.log 013 1.0 Job was released.
    """,
    "one job in both kinds of log": "0+60xN requeue 1.0\n0+60xN ap1/job.log 001 1.0 Job executing on host: <ep1>",
    "a machine whose own fault stops every job": f"0+10xN hold 1.{{n}} why={DISK_FULL} code=13 subcode=28",
    "a machine's own logs alone": "0+10xN starter 1.{n} exit_code=1",
    "a limit on runs that holds one job again and again": f"0+60xN evict 1.0\n9+60xN ap1/SchedLog {TOO_MANY_RUNS}",
    "many machines that are off": """
        0 run 1.0
        9+1xN ep{n}/StartLog Got SIGTERM. Performing graceful shutdown.
    """,
    "many machines with no starter": """
        0+1xN run 1.{n} machine=ep{n}1
        9+1xN ep{n}2/StartLog "/bin/false -classad" did not produce any output, ignoring
    """,
    "a schedd with no shadow": f"""
        0+0xN ap1/job.log 000 1.{{n}} {SUBMITTED}
        10+1xN ap1/SchedLog Starting add_shadow_birthdate(1.{{n}})
        10+1xN ap1/SchedLog Create_Process: Cannot access specified executable "/usr/sbin/condor_shadow": errno = 2
    """,
    "a finding for each job": "0+10xN run {n}1.0 exit_code={n}1",
    "a cluster whose ids come again": f"""
        0+0xN ap1/job.log 000 1.{{n}} {SUBMITTED}
        9+10xN execute 1.{{n}}
        900000+0xN ap1/job.log 000 1.{{n}} {SUBMITTED}
        900009+10xN execute 1.{{n}}
    """,
    "a job that waits while others run": """
        0+60xN cycle
        0+60xN cm/NegotiatorLog Public ads include 1 submitter, 4 startd
        0+60xN reject 1.0
        10+60xN run {n}2.0 user=bob
    """,
    "a machine that is drained again and again": """
        0+60xN evict 1.{n}
        5+60xN ap1/SchedLog (pid:100) Request was NOT accepted for claim slot1@ep1 <ep1> for alice 2.0
        5+60xN ep1/StartLog Got SIGTERM. Performing graceful shutdown.
        9+60xN ep1/StartLog **** condor_startd (condor_STARTD) pid 7 EXITING WITH STATUS 0
        20+60xN ep1/StartLog ** condor_startd (CONDOR_STARTD) STARTING UP
    """,
    "a schedd that restarts again and again": """
        0+60xN ap1/SchedLog (pid:100) ** condor_schedd (CONDOR_SCHEDD) STARTING UP
        10+60xN begin 1.{n}
    """,
}


def calls(folder):
    def ask():
        logs = Logs(folder)
        return logs.pool(), logs.job("1.0")

    ask()  # patterns are compiled once
    with cProfile.Profile() as profile:
        ask()
    return pstats.Stats(profile).total_calls


def growth(write, tmp_path):
    few, many = (calls(write(tmp_path / str(size), size)) for size in (FEW, FEW * TIMES_MORE))
    return many / few


@pytest.mark.parametrize("shape", SHAPES)
def test_of_logs(shape, tmp_path):
    def write(folder, size):
        return script.write(folder, SHAPES[shape].replace("xN", f"x{size}"))

    assert growth(write, tmp_path) < TIMES_MORE * SLACK


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("run{n}/job", "log = job.log\nerror = job.txt"),
        ("run{n}/job", "initialdir = {log.parent}\nlog = job.log\nerror = job.txt"),
        ("job{n}", "log = {log.name}\nerror = {log.stem}.txt"),
        ("job{n}", "log = {log.name}\nerror = $(Cluster)/{log.stem}.missing"),
    ],
)
def test_of_a_sweep_with_a_submit_file_for_each_job(name, commands, tmp_path):
    def write(folder, size):
        script.write(folder, f"0+10x{size} execute {{n}}1.0 exit_code=1 log=ap1/{name}.log")
        for log in list(folder.rglob("*.log")):
            log.with_suffix(".sub").write_text(f"{commands.format(log=log)}\nqueue\n")
            log.with_suffix(".txt").write_text("KeyError: 'pt_min'\n")
        return folder

    assert growth(write, tmp_path) < TIMES_MORE * SLACK
