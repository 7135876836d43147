"""The job is matched again and again and never starts, and these logs give no better explanation.

A match is only an offer: the schedd must still claim the slot. Common causes are an offline machine that nobody
wakes, a stale ad, and a refusal or denial that is in a log which was not given.

It is reported when the job was matched in several cycles, and neither an attempt nor a failed claim followed.
Add the SchedLog and the machine's StartLog.
"""

from collections.abc import Iterator
from operator import attrgetter

from condor_trace.analysis.case import Case, Group, Observation, once
from condor_trace.analysis.commands import host_argument
from condor_trace.analysis.coverage import missing_start_log
from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis, Gap, Severity
from condor_trace.model.jobs import Timeline
from condor_trace.model.names import machine_of, slot_label
from condor_trace.model.wording import times
from condor_trace.rules import Rule

UNUSED_MATCH_CYCLES = 3


def observe(case: Case) -> Iterator[Observation]:
    for job in case.negotiated:
        matches = case.pool.demands[job].matches
        if len(matches) < UNUSED_MATCH_CYCLES or job.state in ("completed", "running"):
            continue
        tries = [attempt.began for attempt in job.attempts] + [claim.opened.time for claim in job.failed_claims]
        last_try = max(tries, default=0)
        unused = [(cycle, match) for cycle, match in matches if match.time > last_try + 1]
        if len({cycle for cycle, _ in unused}) >= UNUSED_MATCH_CYCLES and not _went_to_others(job, unused[0][1], case):
            for _, match in unused:
                severity: Severity = "error" if job.waiting else "warning"
                cause = "offline" if getattr(match, "offline", False) else ""
                yield Observation(cause, severity, [match], job, None, machine_of(match.slot or ""))
    for timeout in case.pool.incidents_of(ev.MatchTimedOut):
        yield Observation("timed out", case.unhurt_severity(), [timeout], machine=timeout.source.host)


def _went_to_others(job: Timeline, match: ev.Event, case: Case) -> bool:
    """The schedd may give a match to another job of the same user."""
    return _last_new_claims(case, machine_of(match.slot or "")).get(job.submitter, 0) >= match.time


@once
def _last_new_claims(case: Case, machine: str) -> dict[str | None, float]:
    attempts = sorted(case.pool.attempts_on.get(machine, ()), key=attrgetter("began"))
    return {each.job.submitter: each.began for each in attempts if not each.reused}


def describe(group: Group, case: Case) -> Diagnosis:
    number = times(len(group.observations))
    if not group.jobs:
        gap = Gap("Why the schedd did not claim the slot is in its SchedLog.")
        return Diagnosis(f"{group.where()} was matched {number}, and no schedd came to claim it", "site", gaps=[gap])
    job, match = group.jobs[0], group.first.evidence[0]
    message = f"{group.who(case)} matched {group.where()} {number} and never started"
    if group.cause == "offline":
        notes = ["The machine's ad is marked offline: it is powered down, and nothing woke it."]
        steps = [f"condor_status -long {group.machine(case)} -attributes Offline,Unhibernate,MachineLastMatchTime"]
        return Diagnosis(message, "site", "logged", notes, steps)
    if not job.schedd.covers(match.time, "schedd"):
        fetch = (
            f"condor_fetchlog {host_argument(case.pool, job.schedd.name and machine_of(job.schedd.name))} "
            "SCHEDD > SchedLog"
        )
        gaps = [Gap("No SchedLog of that time was given. It would show a refused or failed claim.", fetch)]
    else:
        gaps = [missing_start_log(case.pool, group.first.machine, match.time)] if slot_label(match.slot or "") else []
    return Diagnosis(message, "site", "inferred", (), [f"condor_status -direct {group.machine(case)}"], gaps)


RULE = Rule(
    "matches never led to a start",
    observe,
    describe,
    (
        "The site should wake the machine or take its ad out of the pool, if it is off. Otherwise its StartLog and"
        " the SchedLog say what stops the claim."
    ),
    needs=["slotads"],
    link="claim",
)
