import json

import jsonschema
import pytest

import condor_trace
from condor_trace import Logs, schema
from condor_trace.api import logs as api
from tests.support import REFUSED, SAMPLES, everything_of, run


@pytest.mark.parametrize("name", ["site-formats-25", "holds-23", "limits-25", "claim-refused-8.6"])
@pytest.mark.parametrize(
    "words", ["job ap1#1.0", "pool", "user alice", "jobs", "host ep1", "cycles", "sources", "collect"]
)
def test_real_output_fits_its_schema(words, name):
    jsonschema.validate(
        json.loads(run(*words.split(), "--json", *everything_of(name)).stdout), schema(words.split()[0])
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("match", ["match", "2399.0", SAMPLES / "transform-no-match"]),
        ("explain", ["explain", "108"]),
        ("pool", ["job", "215", REFUSED]),
    ],
)
def test_the_other_documents_fit_theirs(name, words):
    jsonschema.validate(json.loads(run(*words, "--json").stdout), schema(name))


def test_each_line_of_events_fits_its_schema_and_is_in_time_order():
    events = [json.loads(line) for line in run("events", *everything_of("holds-25")).stdout.splitlines()]
    validator = jsonschema.Draft202012Validator(schema("events"))
    assert all(map(validator.is_valid, events))
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)


def test_a_schema_rejects_a_wrong_document():
    report = Logs(REFUSED).job("215.13")
    report["job"]["state"] = "asleep"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, schema("job"))


def test_streamed_events_are_the_same_events(monkeypatch):
    def events():
        return sorted(Logs(SAMPLES / "black-hole").events(), key=lambda event: (event["path"], event["line"]))

    whole = events()
    monkeypatch.setattr(api, "LARGE", 0)
    assert events() == whole


def test_one_set_of_logs_answers_many_questions():
    logs = Logs(REFUSED)
    assert [logs.job("215.13"), logs.pool(), logs.job("215.13")] == [
        Logs(REFUSED).job("215.13"),
        Logs(REFUSED).pool(),
        logs.job("215.013"),
    ]


def test_the_public_names():
    assert condor_trace.__all__ == ["Logs", "TraceError", "UsageError", "__version__", "documents", "explain", "schema"]
    assert all(hasattr(condor_trace, name) for name in condor_trace.__all__)
