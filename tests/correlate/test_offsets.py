"""Whichever clock is wrong, a job's lines are shown on its schedd's clock."""

import random
from itertools import accumulate

import pytest

from condor_trace import Logs
from tests import script
from tests.correlate.reports import attempts, joined
from tests.support import alarms, finding

either_way = pytest.mark.parametrize("seconds", [97, -3600])
# The pauses differ, so that only one offset fits.
ONE_SCHEDD = """
    0+100x4 cycle
    0+100x4 match 1.{n}
    0+100x4 run 1.{n}
    430 evict 2.0 seconds=20 why="PREEMPT is TRUE"
    431 ep1/StarterLog.slot1_1 (pid:50) Starting a VANILLA universe job with ID: 2.0
    477 refuse 2.0
"""
SECOND_SCHEDD = """
    10+100x4 run 5.{n} schedd=ap2 user=bob slot=slot1_2
    500 cycle
    500 match 6.0 schedd=ap2 user=bob
    500 evict 6.0 seconds=20 schedd=ap2 user=bob slot=slot1_2
    501 ep1/StarterLog.slot1_2 (pid:51) Starting a VANILLA universe job with ID: 6.0
    519 cm/NegotiatorLog Preempting bob@example.org (user prio=900.00, startd rank=0.00) on slot1_2@ep1 for carol@example.org (user prio=500.00, startd rank=0.00)
    519 ep1/StartLog slot1_2: State change: preempting claim based on user priority
    530 refuse 6.0 schedd=ap2 user=bob slot=slot1_2
    560 ap2/SchedLog Request was NOT accepted for claim slot1@ep1 <ep1> for bob 6.0
    560 ep1/StartLog slot1: Slot requirements not satisfied.
"""


def offsets(report):
    return {source["daemon"]: source["clock_offset"] for source in report["sources"] if source["clock_offset"]}


@either_way
def test_a_machines_clock(logs, seconds):
    report = logs(ONE_SCHEDD, ahead={"ep1": seconds}).job("2.0")
    assert offsets(report) == {"startd": seconds, "starter": seconds}
    times = [joined(report, words, "time") for words in ("Remote job", "Starting a", "PREEMPT", "Requirements")]
    assert times == [[430], [431], [450], [477]]


@either_way
def test_the_negotiators_clock(logs, seconds):
    report = logs(ONE_SCHEDD, ahead={"cm": seconds}).job("1.2")
    assert offsets(report) == {"negotiator": seconds}
    assert joined(report, "Matched", "time") == [200]


@either_way
def test_a_second_schedds_clock(logs, seconds):
    found = logs(ONE_SCHEDD + SECOND_SCHEDD, ahead={"ap2": seconds})
    report = found.job("6.0")
    assert attempts(report, "began") == [500 + seconds, 530 + seconds]
    lines = {
        "Matched": 500,
        "Remote job": 500,
        "Starting a": 501,
        "Preempting": 519,
        "preempting claim": 519,
        "Requirements check": 530,
        "not satisfied": 560,
    }
    assert {words: joined(report, words, "time") for words in lines} == {
        words: [time + seconds] for words, time in lines.items()
    }
    assert joined(found.job("2.0"), "PREEMPT", "time") == [450]


@either_way
def test_a_machine_that_serves_only_the_second_schedd(logs, seconds):
    script = ONE_SCHEDD + SECOND_SCHEDD + "    20+100x4 run 7.{n} schedd=ap2 user=bob machine=ep2"
    report = logs(script, ahead={"ap2": seconds, "ep2": 40}).job("7.1")
    assert offsets(report) == {"startd": 40}
    assert joined(report, "Remote job", "time") == [120 + seconds]


@either_way
def test_refusals_give_the_clock_of_a_machine_that_ran_nothing(logs, seconds):
    report = logs("0 refuse 1.0\n13 refuse 1.0\n50 refuse 1.0", ahead={"ep1": seconds}).job("1.0")
    assert joined(report, "Requirements check", "time") == [0, 13, 50]


@pytest.mark.parametrize(("seconds", "offset"), [(200, 200), (3600, 3600), (400, 0)])
def test_one_pair_of_lines_is_believed_only_near_a_whole_zone(logs, seconds, offset):
    assert offsets(logs("0 run 1.0", ahead={"ep1": seconds}).pool()).get("startd", 0) == offset


@pytest.mark.parametrize("attempt", ["refuse", "evict"])
@pytest.mark.parametrize("seconds", [0, 97, -3600])
@pytest.mark.parametrize("turns", [800, 3000])
def test_a_job_that_loops_for_hours_like_clockwork(logs, attempt, seconds, turns):
    report = logs(f"0+60x{turns} {attempt} 1.0", ahead={"ep1": seconds}).job("1.0")
    assert (offsets(report).get("startd", 0), len(report["job"]["attempts"])) == (seconds, turns)


@pytest.mark.parametrize("seed", range(5))
def test_a_quick_loop_has_pairs_at_whole_zones_by_chance(logs, seed):
    chance = random.Random(seed)
    times = accumulate(chance.randint(10, 40) for _ in range(400))
    report = logs("\n".join(f"{time} evict 1.0" for time in times), ahead={"ep1": 37}).job("1.0")
    assert offsets(report) == {"startd": 37}


def test_a_start_log_that_was_copied_long_before_a_loop_ended(tmp_path):
    turns = "\n".join(f"{60 * turn + turn**2 % 17} refuse 1.0" for turn in range(400))
    start_log = script.write(tmp_path, turns, ahead={"ep1": 97}) / "ep1/StartLog"
    start_log.write_text("".join(start_log.read_text().splitlines(keepends=True)[:201]))
    assert offsets(Logs(tmp_path).job("1.0")) == {"startd": 97}


def test_a_slow_claim_is_no_offset_of_the_negotiators(logs):
    assert offsets(logs("0+100x4 cycle\n0+100x4 match 1.{n}\n8+100x4 run 1.{n}").pool()) == {}


def test_a_clock_that_is_set_while_the_logs_run(logs):
    found = logs("""
        0+100x4 ap1/SchedLog Started shadow for job 1.{n} on slot1_{n}@ep1 <ep1> for alice, (shadow pid = 7{n})
        0+100x4 ep1/StartLog slot1_{n}: Remote job ID is 1.{n}
        2000+100x4 ap1/SchedLog Started shadow for job 2.{n} on slot2_{n}@ep1 <ep1> for alice, (shadow pid = 9{n})
        2060+100x4 ep1/StartLog slot2_{n}: Remote job ID is 2.{n}
    """)
    assert [joined(found.job(job), "Remote job", "time") for job in ("1.3", "2.0")] == [[300], [2000]]


@either_way
def test_a_master_log_takes_the_clock_of_its_hosts_start_log(logs, seconds):
    script = """
        0+100x4 run 1.{n}
        500 begin 2.0
        510 ep1/MasterLog The STARTD (pid 338) died due to signal 9 (Killed)
        550 shadow 2.0 Reconnect FAILED: Job not found at execution machine
        550 end 2.0 status=107
    """
    assert finding(logs(script, ahead={"ep1": seconds}).pool(), "daemon-crashed")["jobs"] == ["2.0"]


@either_way
def test_a_denial_explains_a_failed_claim_of_the_second_schedd(logs, seconds):
    script = """
    600 ap2/SchedLog Response problem from startd when requesting claim slot1@ep1 <ep1> for bob 8.0.
    600 ep1/StartLog PERMISSION DENIED to condor from host 192.0.2.22 for command 442 (REQUEST_CLAIM), access level DAEMON: reason: no entry
    """
    assert alarms(logs(ONE_SCHEDD + SECOND_SCHEDD + script, ahead={"ap2": seconds}).job("8.0")) == {"permission-denied"}


def test_a_match_under_another_id_is_moved_to_the_second_schedds_clock_once(logs):
    script = "    600 cycle\n    600 match 8.0 schedd=ap2 user=bob\n    601 run 8.1 schedd=ap2 user=bob"
    report = logs(ONE_SCHEDD + SECOND_SCHEDD + script, ahead={"ap2": 97}).job("8.1")
    assert joined(report, "Matched", "time") == [697]
