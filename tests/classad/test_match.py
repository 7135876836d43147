import pytest

from condor_trace import Logs, TraceError
from tests.support import SAMPLES, recording

JOB = "ClusterId = 1\nProcId = 0\nJobStatus = 1\nRequestMemory = 4000\nRequirements = TARGET.Memory >= RequestMemory\n"


def slot(name, **attributes):
    lines = {
        "MyType": '"Machine"',
        "Name": f'"{name}"',
        "Memory": 8000,
        "Start": "true",
        "Requirements": "START",
    } | attributes
    return "".join(f"{key} = {value}\n" for key, value in lines.items()) + "\n"


def match(folder, *slots):
    (folder / "job.ads").write_text(JOB)
    (folder / "slots.ads").write_text("".join(slots))
    return Logs(folder).match("1.0")


def test_both_sides_of_the_transformed_job():
    ep1, ep2 = Logs(SAMPLES / "transform-no-match/ads").match("2399.0")["slots"]
    assert [(c["side"], c["clause"], c["value"]) for c in ep1["failing"]] == [("job", "TARGET.ONLY_LHCB", "undefined")]
    assert [(c["side"], c["within"], c["seen"]) for c in ep2["failing"]] == [
        ("slot", "START", ["NordugridQueue is undefined in the job"])
    ]


@pytest.mark.parametrize(("whole", "fit"), [(8000, "not-now"), (2000, "never")])
def test_a_partitionable_slot_is_judged_at_its_whole_size(tmp_path, whole, fit):
    (only,) = match(tmp_path, slot("slot1@ep1", PartitionableSlot="true", Memory=100, TotalSlotMemory=whole))["slots"]
    assert (only["matches"], only["fit"]) == (False, fit)


def test_the_clause_that_frees_most_comes_first(tmp_path):
    report = match(
        tmp_path,
        slot("a", Memory=1),
        slot("b", Memory=1, Start="false"),
        slot("c", Start="false"),
        slot("d", Start="false"),
    )
    assert [(each["side"], each["slots"], each["frees"]) for each in report["obstacles"]] == [
        ("slot", 3, 2),
        ("job", 2, 1),
    ]


def test_slots_share_a_result_only_if_they_agree_in_all_that_was_looked_at(tmp_path):
    slots = [
        slot(name, Start='Name != "c" && Site == "x"', Site=f'"{site}"')
        for name, site in zip("abcd", "xyxx", strict=True)
    ]
    report = match(tmp_path, *slots, slot("e"), slot("f"), slot("g", Memory=1))
    assert [each["name"] for each in report["slots"] if each["matches"]] == ["a", "d", "e", "f"]


def test_what_cannot_be_reproduced_is_unknown_and_not_false(tmp_path):
    (only,) = match(tmp_path, slot("a", Start="random(2) == 1"))["slots"]
    assert (only["matches"], only["slot_accepts"], only["fit"]) == (None, None, "unknown")


def test_a_bad_expression_is_named_and_the_rest_is_used(tmp_path):
    report = match(tmp_path, slot("a"), slot("b", Start="(1 +"))
    assert [each["matches"] for each in report["slots"]] == [True, None]
    assert report["problems"][0]["cause"].startswith("line 10: Start counts as unknown")


def test_a_fit_is_not_passed_off_as_a_start(tmp_path):
    assert "may still refuse or deny the claim" in match(tmp_path, slot("a"))["notes"][0]
    assert match(tmp_path, slot("a", Start="false"))["notes"] == []


def test_missing_ads_name_the_command_that_saves_them():
    ads = recording("limits-25") / "ads"
    with pytest.raises(TraceError, match="condor_status -long"):
        Logs(ads / "jobs.ads").match("3.0")
    with pytest.raises(TraceError, match=r"condor_q -long 9\.0"):
        Logs(ads).match("9.0")
