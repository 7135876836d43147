"""The submit host lost its connection to the machine that runs the job.

The job runs on while the shadow tries to reconnect. If that works, nothing is lost, and this is `info`. If the
job's lease (JobLeaseDuration) runs out, or the machine no longer has the job, it starts again from the beginning.

Common causes are a machine that crashed or dropped off the network, a firewall that closes idle connections,
and a pilot job that reached its end. See whether the machine is up, and read its MasterLog.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from condor_trace.analysis.case import Case, Group, Observation
from condor_trace.analysis.failure_advice import describe_failures
from condor_trace.analysis.failure_rules import FAMILY, observe_kind
from condor_trace.analysis.lives.life import lives
from condor_trace.analysis.lives.lines import key_of
from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis
from condor_trace.model.jobs import UNBROKEN, Attempt, span_of_attempt
from condor_trace.rules import Rule


def observe(case: Case) -> Iterator[Observation]:
    yield from observe_kind(case, "lost")
    for attempt in case.disrupted_attempts:
        lines = [each for each in attempt.find_all(ev.Reconnected, ev.Disconnected) if each.source.daemon != "starter"]
        last = max(lines, key=lambda each: (each.time, isinstance(each, ev.Reconnected)), default=None)
        if isinstance(last, ev.Reconnected) and attempt.outcome in UNBROKEN:
            if not _outlived_a_crash(case, attempt):
                yield Observation("reconnected", "info", [last], attempt.job)
        elif last and attempt.outcome == "running":
            yield Observation("disconnected", "warning", [last], attempt.job, None, attempt.machine)


def _outlived_a_crash(case: Case, attempt: Attempt) -> bool:
    """The finding of its schedd's death tells of that."""
    life = lives(case).get(key_of(attempt.job.schedd.name, "schedd"))
    crashes, (first, last) = life.crashes if life else (), span_of_attempt(attempt)
    return bisect_left(crashes, first, key=attrgetter("time")) < bisect_right(crashes, last, key=attrgetter("time"))


def describe(group: Group, case: Case) -> Diagnosis:
    if group.first.failure:
        return describe_failures(group, case)
    if group.cause == "reconnected":
        return Diagnosis(f"{group.who(case)} reconnected after a break, and lost no work", "site")
    message = f"{group.who(case)} lost touch with {group.where()}, and had not reconnected when the logs end"
    return Diagnosis(message, "site", next_steps=[f"condor_status {group.machine(case)}"], ongoing=True)


RULE = Rule(
    "a connection was lost",
    observe,
    describe,
    (
        "The site should see whether the machine is up, and check the network to it. The job runs on until its "
        "lease ends."
    ),
    about=[ev.Disconnected, ev.ReconnectFailed],
    needs=["master"],
    family=FAMILY,
)
