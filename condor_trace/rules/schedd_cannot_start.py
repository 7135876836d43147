"""The job gets a slot, and its schedd fails to start it, again and again.

The schedd runs one condor_shadow for each job that it starts. If it cannot, the job never reaches its machine, and its
event log stays empty. An error that the schedd logs repeatedly during such starts is taken for the cause, whatever its
words. Without the SchedLog, the job's ad still shows the problem, because it counts several starts and names no
machine.

Usually SHADOW names a program that is missing, or the submit host has run out of memory or processes.
"""

from collections.abc import Iterator

from condor_trace.analysis.case import Case, Group, Observation, host_of, once, severity_after
from condor_trace.analysis.commands import host_argument
from condor_trace.analysis.waits.false_starts import RECURS, false_starts  # noqa: F401 - the page gives its value
from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis, Gap
from condor_trace.model.jobs import Schedd, Timeline
from condor_trace.model.names import machine_of
from condor_trace.model.wording import times
from condor_trace.reasons.text import plain_addresses, shape, shortened
from condor_trace.rules import Rule

TRIES_IN_AN_AD = 3
_UNSAID = "unsaid"


def observe(case: Case) -> Iterator[Observation]:
    asked = set(case.jobs)
    logged = {each.job for each in false_starts(case)}
    stalled: set[Schedd] = set()
    for job, _, causes in false_starts(case):
        last = causes[-1]
        cause = f"{host_of(last)} {shape(last.reason)}"
        if job in asked:
            yield Observation(cause, severity_after(job, last.time), causes[::-1], job, None, last.source.host)
        if "condor_shadow" in last.reason and job.schedd not in stalled and _last_start(case, job.schedd) <= last.time:
            stalled.add(job.schedd)
            for other in (each for each in case.jobs if each.schedd is job.schedd and each not in logged):
                if other.state == "idle" and other.needs_a_slot:
                    logged.add(other)
                    yield Observation(cause, "error", [last], other, None, last.source.host)
    for job in case.jobs:
        if job.record and job not in logged and _never_left_the_schedd(job, job.record):
            yield Observation(_UNSAID, "error", [job.record], job)


@once
def _last_start(_case: Case, schedd: Schedd) -> float:
    return max((job.attempts[-1].began for job in schedd.jobs.values() if job.attempts), default=0)


def _never_left_the_schedd(job: Timeline, record: ev.JobRecord) -> bool:
    is_untried = job.state == "idle" and job.needs_a_slot and not job.attempts and record.job_starts == 0
    return is_untried and (record.shadow_starts or 0) >= TRIES_IN_AN_AD


def describe(group: Group, case: Case) -> Diagnosis:
    job = group.jobs[0]
    host = host_argument(case.pool, job.schedd.name and machine_of(job.schedd.name))
    if group.cause == _UNSAID:
        tries = times(job.record.shadow_starts or 0) if job.record else ""
        why = f"its schedd has tried {tries} to start it, and it never began to run"
        return Diagnosis(
            f"{group.who(case)} cannot be started: {why}",
            "site",
            "inferred",
            gaps=[Gap("The SchedLog and the ShadowLog say why.", f"condor_fetchlog {host} SCHEDD > SchedLog")],
            gist=why,
            remedy="The site should look for this job's id in the SchedLog and the ShadowLog, and fix the error there.",
        )
    lines = group.events(ev.Complaint)
    last = max(lines, key=lambda each: each.time)
    said = shortened(plain_addresses(last.reason), 160)
    ongoing = _last_start(case, job.schedd) <= last.time
    what = f"the schedd on {host_of(last)} {'cannot' if ongoing else 'could not'} start"
    remedy = f"The site should fix what that message names on {host_of(last)}. The jobs then start by themselves."
    steps = [f'tail -n 100 "$(condor_config_val SCHEDD_LOG)"  # on {host}']
    if "executable" in last.reason or "exec()" in last.reason:
        remedy = (
            f"The site should make that program exist and be executable on {host_of(last)}, or correct the setting "
            "SHADOW and restart HTCondor there. The jobs then start by themselves."
        )
        steps = [f"condor_config_val -v SHADOW  # on {host}"]
    return Diagnosis(
        f"{what} {group.who(case)}: {said}",
        "site",
        "inferred",
        [f"It logged this {times(len(lines))}, each time just after it began to start a job, and no shadow followed."],
        steps,
        gist=f"{what} jobs: {said}",
        remedy=remedy,
        certainty="sure",
        ongoing=ongoing,
    )


RULE = Rule(
    "its schedd cannot start it",
    observe,
    describe,
    hides=["matched-never-started", "no-match", "run-count-inflated"],
    link="schedd",
)
