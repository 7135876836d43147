"""How other kinds of job have fared on a machine that fails some.

A black hole meets thousands of clusters, and each asks this. So the machine's attempts are sorted once.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

from condor_trace.analysis.case import Case, once
from condor_trace.analysis.failure import Comparison, Signature
from condor_trace.analysis.failures import failures_of
from condor_trace.model.jobs import Attempt, Timeline, start_of

ITS_SHARE = 1 / 3
"""Jobs that fail on a machine at this share of another kind's rate are hurt by the same thing."""
_NEVER_FAILED = object()


class _Record(NamedTuple):
    """When the attempts of one kind began on the machine, in order."""

    kind: object
    owner: str | None
    ended: list[float]
    good: list[float]
    failed_so: list[float]


def others_that_worked(case: Case, seen: Comparison, job: Timeline) -> Counter[str | None]:
    """By owner, the successes there since the first failure, of jobs unlike this one and those compared with it."""
    return _others_that_worked(case, seen, _kind_of(job, seen.breadth)) if seen.breadth < 2 else Counter()


def _kind_of(job: Timeline, breadth: int) -> object:
    return job.owner if breadth else (job.schedd, job.cluster, job.age)


@once
def _others_that_worked(case: Case, seen: Comparison, own: object) -> Counter[str | None]:
    """Kinds that fail so there about as often are left out too."""
    case.compares("neighbours")
    most = ITS_SHARE * seen.here.failed / (seen.here.failed + seen.good_since)
    worked: Counter[str | None] = Counter()
    for kind, owner, *times in _records(case, seen.place, seen.breadth, seen.signature):
        ended, good, failed_so = (len(each) - bisect_right(each, seen.since) for each in times)
        if good and kind != own and failed_so < most * ended:
            worked[owner] += good
    if worked:
        case.compares("pool")  # they are counted, so all must have been read
    return worked


@once
def _records(case: Case, machine: str, breadth: int, signature: Signature) -> list[_Record]:
    """Of the kinds that have succeeded there. Those of one owner that did nothing else share a record."""
    kinds: defaultdict[object, list[Attempt]] = defaultdict(list)
    for attempt in case.pool.attempts_on.get(machine, ()):
        kinds[_kind_of(attempt.job, breadth)].append(attempt)
    groups: defaultdict[tuple[object, str | None], list[Attempt]] = defaultdict(list)
    for kind, attempts in kinds.items():
        if good := sum(each.succeeded for each in attempts):
            owner = next(filter(None, (each.job.owner for each in attempts)), None)
            groups[_NEVER_FAILED if good == len(attempts) else kind, owner] += attempts
    return [
        _Record(
            *key,
            sorted(start_of(each) for each in attempts if each.succeeded or each.failed),
            sorted(start_of(each) for each in attempts if each.succeeded),
            sorted(map(start_of, _failed_so(case, attempts, signature))),
        )
        for key, attempts in groups.items()
    ]


def _failed_so(case: Case, attempts: list[Attempt], signature: Signature) -> set[Attempt]:
    """A bare exit counts too, as its stderr may not have been given."""
    failed = {each for each in attempts if each.failed}
    failures = (each for job in {attempt.job for attempt in failed} for each in failures_of(case, job))
    return failed.intersection(each.attempt for each in failures if each.is_bare or each.signature == signature)


def failed_since(case: Case, machine: str, since: float) -> int:
    """The attempts of any job."""
    times = _failure_times(case, machine)
    return len(times) - bisect_left(times, since)


@once
def _failure_times(case: Case, machine: str) -> list[float]:
    return sorted(start_of(each) for each in case.pool.attempts_on.get(machine, ()) if each.failed)
