"""What the rules about failures share: which of them reports a failure, how severe it is, and what it is grouped by."""

from collections import Counter
from collections.abc import Iterator

from condor_trace.analysis.case import Case, Observation, once
from condor_trace.analysis.contrast import blame
from condor_trace.analysis.dag_standing import is_history, is_made_good
from condor_trace.analysis.failure import Blame, Failure, Signature
from condor_trace.analysis.failures import failures_in_question, failures_of
from condor_trace.analysis.neighbours import failed_since, others_that_worked
from condor_trace.model.findings import Severity
from condor_trace.model.jobs import Timeline
from condor_trace.reasons.cause import Suspect, Weight

FAMILY = "failure"
LOOP = 3
"""So many failures of one job for one cause are a loop."""
BLACK_HOLE_JOBS, BLACK_HOLE_SHARE = 5, 0.9
_ADMINISTRATORS = ("root", "condor")
_INTENDED = ("submitted-on-hold", "spooling")


def observe_kind(case: Case, kind: str) -> Iterator[Observation]:
    """`kind` is a failure's own, or `black-hole` or `bad-machine`."""
    return iter(_observations(case).get(kind, ()))


@once
def _observations(case: Case) -> dict[str, list[Observation]]:
    seen: dict[str, list[Observation]] = {}
    for failure in failures_in_question(case):
        found = blame(case, failure)
        if failure.kind == "hangs" and not found.comparison:
            continue  # a job may well take longer than its siblings
        severity, cause = _severity(case, failure, found), cause_of(failure, found)
        if severity == "info" and failure.job.failed and is_made_good(case, failure.job):
            cause += " made good"  # or it would be counted among the jobs that still need a fix
        each = Observation(cause, severity, failure.lines, failure.job, failure.attempt, found.machine, failure)
        seen.setdefault(_reported_as(case, failure, found), []).append(each)
    return seen


def is_black_hole(case: Case, failure: Failure, found: Blame) -> bool:
    """Nearly every job fails at once there, and no line of HTCondor's says why."""
    seen = found.comparison
    unexplained = failure.kind == "failed" or failure.reason.cause.weight is Weight.AFTERMATH
    if not (seen and found.machine and unexplained and failure.kind not in ("held", "evicted") and seen.is_quick):
        return False
    if failure.is_particular or seen.jobs < BLACK_HOLE_JOBS:
        return False
    if seen.here.failed < BLACK_HOLE_SHARE * (seen.here.failed + seen.good_since):
        return False
    others = others_that_worked(case, seen, failure.job).total()
    failed = max(seen.here.failed, failed_since(case, seen.place, seen.since)) if others else seen.here.failed
    return failed >= BLACK_HOLE_SHARE * (failed + seen.good_since + others)


def _reported_as(case: Case, failure: Failure, found: Blame) -> str:
    if is_black_hole(case, failure, found):
        return "black-hole"
    if failure.kind == "not-started" and failure.attempt and failure.attempt.outcome == "lost":
        return "lost" if failure.reason.cause.weight is Weight.AFTERMATH else failure.kind
    return "bad-machine" if failure.kind in ("failed", "hangs") and found.fix_by == "site" else failure.kind


def cause_of(failure: Failure, found: Blame) -> str:
    """A user's problem is that user's alone. A machine's is one problem, whoever met it and on however many."""
    name, subject = (found.akin or found.comparison or failure).signature
    if found.fix_by == "user":
        party = "" if _is_a_servers(failure) else _owner(failure) or ""
    elif found.comparison and found.comparison.is_site:
        party = f"at {found.comparison.place}"
    else:
        by_its_words = found.akin or failure.reason.cause.suspect in (Suspect.MACHINE, Suspect.LIKELY_MACHINE)
        party = "on machines" if found.machine and not by_its_words else ""
    return " ".join(filter(None, [name, subject, party]))


def _owner(failure: Failure) -> str | None:
    """An event log names no owner, and most who hold a job hold their own."""
    if failure.job.owner or failure.reason.cause.name != "held-by-person":
        return failure.job.owner
    person = failure.reason.fields().get("person")
    return None if person in _ADMINISTRATORS else person


def _is_a_servers(failure: Failure) -> bool:
    """A server that fails, or cannot be reached, is one problem for all who use it."""
    cause = failure.reason.cause
    return cause.suspect is Suspect.ENVIRONMENT and "server" in cause.apart_by and "server" in failure.reason.fields()


def _severity(case: Case, failure: Failure, found: Blame) -> Severity:
    job, cause = failure.job, failure.reason.cause
    is_last = failure.signature == failures_of(case, job)[-1].signature
    if found.fix_by == "user" and is_history(case, job):
        return "info"
    if failure.kind == "held":
        by_its_owner = failure.reason.fields().get("person") in (None, _owner(failure)) or job.state != "held"
        if cause.name in _INTENDED or (cause.name == "held-by-person" and by_its_owner):
            return "info"
        return "error" if is_last and job.state in ("held", "removed") and cause.name != "held-by-person" else "warning"
    if was_retried_as_asked(failure) and found.fix_by == "user":
        if job.succeeded or (not job.failed and repeats(case, failure) < LOOP):
            return "info"
    if failure.kind == "failed":
        return "error" if is_last and job.failed else "warning"
    got_past = job.state in ("completed", "running") and [failure.attempt] != job.attempts[-1:]
    stuck = failure.kind == "crashed" or (failure.kind == "not-started" and repeats(case, failure) >= LOOP)
    return "error" if is_last and stuck and not got_past else "warning"


def was_retried_as_asked(failure: Failure) -> bool:
    """By max_retries or on_exit_remove; or by retry_request_memory and its kin, which turn a hold into an eviction."""
    if failure.attempt is None:
        return False
    outgrew = (
        failure.reason.cause.name in ("over-memory", "over-disk") and failure.attempt is not failure.job.attempts[-1]
    )
    return failure.attempt.was_sent_back or (failure.kind == "evicted" and outgrew)


def repeats(case: Case, failure: Failure) -> int:
    """How often this job failed in this way."""
    own = failures_of(case, failure.job)
    return 1 if own == [failure] else _repeats(case, failure.job)[failure.signature]


@once
def _repeats(case: Case, job: Timeline) -> Counter[Signature]:
    return Counter(each.signature for each in failures_of(case, job))
