"""A policy on JobRunCount or NumShadowStarts fired on attempts that never ran.

Both counters go up whenever a shadow takes the job, even if the startd then refuses it. A policy meant for
jobs that restart too often therefore removes or holds a job that never started once.

Test NumJobStarts instead, which counts only real starts. With a higher limit, the job would only be refused more often.
"""

from collections.abc import Iterator

from condor_trace.analysis.case import Case, Group, Observation, severity_after
from condor_trace.analysis.commands import query
from condor_trace.model import events as ev
from condor_trace.model.findings import Basis, Diagnosis
from condor_trace.model.jobs import Timeline
from condor_trace.model.wording import count
from condor_trace.reasons.policies import policy_in
from condor_trace.rules import Rule


def observe(case: Case) -> Iterator[Observation]:
    for job in case.jobs_with_evidence:
        ran = 0  # once the real runs have reached a limit, no later hold needs a count
        for change in job.find_all(ev.Removed, ev.Held):
            policy = policy_in(change.reason)
            limit = policy and policy.run_limit
            if not (policy and limit) or ran >= limit.fires_at:
                continue
            total, ran, never = _counts(job, change.time)
            if ran < limit.fires_at and _is_inflated(job, never, total >= limit.fires_at, not policy.has_alternatives):
                severity = severity_after(job, change.time + 1)
                yield Observation(f"{policy.name} {limit.counter}", severity, [change], job)
                break


def _counts(job: Timeline, until: float) -> tuple[int, int, int]:
    """Shadow starts, those known to have reached a starter, and those known not to have."""
    attempts = [attempt for attempt in job.attempts if attempt.began <= until]
    never = sum(attempt.never_ran for attempt in attempts)
    ran = sum(not attempt.never_ran and attempt.outcome != "unknown" for attempt in attempts)
    record = job.record
    if record and record.shadow_starts and record.shadow_starts > len(job.attempts) and record.job_starts is not None:
        return record.shadow_starts, record.job_starts, record.shadow_starts - record.job_starts
    return len(attempts), ran, never


def _is_inflated(job: Timeline, never: int, reached_its_limit: bool, sole_clause: bool) -> bool:
    # A whole event log shows every real start, so the rest of the count was refusals.
    unseen_refusals = sole_clause and bool(job.event_log) and job.submitted is not None
    return unseen_refusals or (never > 0 and (reached_its_limit or sole_clause))


def describe(group: Group, case: Case) -> Diagnosis:
    change = group.events(ev.Removed, ev.Held)[0]
    policy = policy_in(change.reason)
    limit = policy and policy.run_limit
    assert policy and limit
    counts = [_counts(each.job, each.evidence[0].time) for each in group.observations if each.job]
    total, ran, never = (sum(column) for column in zip(*counts, strict=True))
    verb = "removed" if isinstance(change, ev.Removed) else "held"
    at_least = "at least " if total > ran + never else ""
    figures = (
        f"{at_least}{never:,} of {count(total, 'attempt')} never ran"
        if never
        else f"the event log shows {count(ran, 'start')}"
    )
    notes = [f"{limit.counter} counts refusals too."]
    if unknown := total - ran - never:
        notes.append(f"The lines given do not show how {count(unknown, 'other attempt')} ended.")
        unclear = [each for job in group.jobs for each in job.attempts if each.outcome == "unknown"]
        if never and (alike := sum(bool(each.find(ev.ShadowLeaving)) for each in unclear)):
            notes.append(f'{alike:,} of those say "being evicted", as a refusal does, and were probably refused too.')
    site = policy.of_site
    step = (
        f"condor_config_val -schedd -dump {policy.name}"
        if site
        else query(case.pool, group.jobs[0], f"-af:r {policy.name}")
    )
    basis: Basis = "inferred" if policy.has_alternatives or not never else "logged"
    return Diagnosis(
        f"{limit.clause} {verb} {group.who(case)}, though {figures}", "site" if site else "user", basis, notes, [step]
    )


RULE = Rule(
    "a policy counted refusals as runs",
    observe,
    describe,
    "Make the policy test NumJobStarts, which counts only real starts. A higher limit only allows more refusals.",
    demotes=["job-removed"],
    leads=["job-held"],
)
