import pytest

from condor_trace import Logs, TraceError, UsageError
from condor_trace.api import logs as api
from tests.support import REFUSED, logs_of, rewritten


def outcomes(name, job):
    return [attempt["outcome"] for attempt in Logs(logs_of(name)).job(job)["job"]["attempts"]]


def test_a_recycled_shadow_starts_a_new_attempt():
    report = Logs(logs_of("healthy-25")).job("1.13")
    assert [attempt["reused_claim"] for attempt in report["job"]["attempts"]] == [True]
    assert "shadow-recycled" in [event["kind"] for event in report["events"]]


def test_a_reconnecting_shadow_continues_the_old_attempt():
    assert outcomes("lost-machine-25", "1.0") == ["completed"]
    assert outcomes("lost-machine-25", "2.0") == ["lost", "completed"]


def test_a_hold_ends_the_attempt_though_the_shadow_lingered():
    assert outcomes("holds-25", "3.0") == ["held"]


def test_a_killed_shadow_is_a_crash_whatever_its_starter_then_logs():
    assert outcomes("crashes-23", "1.0")[0] == "crashed"


def test_a_refused_claim_is_no_attempt():
    assert outcomes("claim-refused-25", "1.3") == ["completed"]


def test_each_refusal_that_names_no_job_goes_to_one_attempt_on_its_own_host():
    report = Logs(REFUSED).job("215.13")
    refusals = [event for event in report["events"] if event["kind"] == "activation-declined"]
    assert [(e["attempt"], e["host"], e["basis"]) for e in refusals] == [
        (each["number"], each["slot"].partition("@")[2], "inferred") for each in report["job"]["attempts"]
    ]


def test_a_wider_window_joins_a_line_that_came_late(story, tmp_path):
    for number in range(4):
        story.run(100 * number, f"1.{number}")
    story.refuse(500, "2.0")
    folder = rewritten(story.write(), tmp_path / "late", lambda text: text.replace("10:08:20", "10:08:28"), "ep1/*")

    def joined(window):
        return "activation-declined" in [event["kind"] for event in Logs(folder, window=window).job("2.0")["events"]]

    assert (joined(3), joined(10)) == (False, True)


def test_a_match_logs_duplicates_count_once():
    both, alone = (Logs(path).cycles()["cycles"] for path in (REFUSED / "cm", REFUSED / "cm/NegotiatorLog"))
    assert sum(cycle["matched"] for cycle in both) == sum(cycle["matched"] for cycle in alone) > 0


def test_a_job_that_no_line_names_is_covered_by_its_siblings_request():
    report = Logs(logs_of("transform-no-match-25") / "cm").job("2399.3")
    assert "inferred" in report["steps"][0]["result"]
    with pytest.raises(TraceError):
        Logs(logs_of("transform-no-match-25") / "cm").job("2399.5")


def test_two_schedds_with_the_same_id():
    logs = Logs(logs_of("site-formats-25"))
    with pytest.raises(UsageError, match=r"ap1#1\.0, ap2#1\.0"):
        logs.job("1.0")
    assert [logs.job(each)["job"]["owner"] for each in ("ap1#1.0", "ap2.example.org#1.000#1798195998")] == [
        "alice",
        "bob",
    ]


def test_one_log_is_enough_to_be_useful():
    assert Logs(REFUSED / "ap1/ShadowLog").job("215.13")["verdict"].startswith("Never ran: refused 21 of 21 times")
    assert Logs(REFUSED / "ep1/StartLog").pool()["findings"][0]["rule"] == "activation-refused"


def test_a_periodic_removal_in_no_daemon_log_leaves_the_state_unknown():
    report = Logs(logs_of("refused-activation-23")).job("215.13")
    assert report["job"]["state"] == "unknown"
    assert any("condor_history" in (gap["command"] or "") for gap in report["gaps"])


def test_a_scheduler_job_gets_its_ending_from_the_sched_log():
    job = Logs(logs_of("dag-25") / "ap1/SchedLog").job("1.0")["job"]
    assert (job["state"], job["exit_code"], job["attempts"]) == ("completed", 1, [])


def test_raw_shows_an_unknown_line_of_the_jobs_shadow(story):
    story.run(0, "1.0")
    story.shadow(2, "1.0", "A line from a later version")
    assert [e["text"][-27:] for e in story.logs().job("1.0", raw=True)["events"] if e["kind"] == "unknown"] == [
        "A line from a later version"
    ]


def test_a_job_that_was_rotated_off_the_submit_host_is_found_on_its_machine(story, monkeypatch):
    monkeypatch.setattr(api, "LARGE", 0)
    story.startd(0, "slot1_1: Remote job ID is 1.0")
    story.run(600, "2.0")
    assert [attempt["slot"] for attempt in story.logs().job("1.0")["job"]["attempts"]] == ["slot1_1@ep1.example.org"]


def test_a_start_log_alone_tells_a_hold_from_an_eviction():
    assert Logs(logs_of("holds-23") / "ep1").job("4.0")["job"]["state"] == "held"
