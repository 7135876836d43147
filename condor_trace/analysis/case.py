"""What a rule is given: the jobs in question within their pool, and then its own observations by cause."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, Literal, NamedTuple, TypeVar

from condor_trace.analysis.commands import host_argument, job_arguments
from condor_trace.analysis.failure import Failure
from condor_trace.model import events as ev
from condor_trace.model.dags import Dag
from condor_trace.model.findings import Link, Severity
from condor_trace.model.jobs import Attempt, E, Timeline
from condor_trace.model.names import ANY_JOB, short_host
from condor_trace.model.pool import Pool
from condor_trace.model.wording import count, duration, listing

T = TypeVar("T")
_NOT_YET = object()
Reach = Literal["cluster", "neighbours", "queue", "successes", "pool"]
"""A job's siblings; the jobs that ran beside it; the state of the pool since it was submitted; all jobs, but only if
one of them succeeded or has a known owner; or all jobs."""


class Observation(NamedTuple):
    """One sight of a problem. Those with the same cause make one finding."""

    cause: str
    severity: Severity
    evidence: Sequence[ev.Event]
    job: Timeline | None = None
    attempt: Attempt | None = None
    machine: str | None = None
    """The machine at fault."""
    failure: Failure | None = None
    link: Link | None = None
    """The link that it breaks for a waiting job, where that is not always the same for its rule."""
    owner: str | None = None
    cluster: str | None = None
    """Whom it concerns, where that is no job."""
    dag: Dag | None = None


class Case:
    def __init__(self, pool: Pool, jobs: Sequence[Timeline]) -> None:
        self.pool, self.jobs = pool, jobs
        self.memo: dict[tuple[object, ...], Any] = {}
        self.compared: set[Reach] = set()

    def compares(self, reach: Reach) -> None:
        """Notes that an answer turns on other jobs. If they were not all read, the question is put again with them."""
        self.compared.add(reach)

    @cached_property
    def disrupted_attempts(self) -> list[Attempt]:
        """The attempts in which anything but the job's own program went wrong."""
        return [
            each
            for each in self.imperfect_attempts
            if not (each.failed and each.outcome == "completed" and len(each.evidence) == 1)
        ]

    @cached_property
    def imperfect_attempts(self) -> list[Attempt]:
        """The attempts that were anything but a plain, successful run."""
        plain = ("completed", "running")
        return [each for job in self.jobs for each in job.attempts if each.evidence or each.outcome not in plain]

    @cached_property
    def jobs_with_evidence(self) -> list[Timeline]:
        return [job for job in self.jobs if job.evidence]

    @cached_property
    def negotiated(self) -> list[Timeline]:
        return [job for job in self.jobs if job in self.pool.demands]

    def when(self, time: float) -> str:
        """A time on the first schedd's clock."""
        return f"{self.pool.clock.moment(time):%Y-%m-%d %H:%M:%S}"

    def unhurt_severity(self) -> Severity:
        """For trouble that hurt no job. Where the logs show no jobs at all, the trouble is all there is."""
        return "info" if self.pool.job_count else "error"


def once(function: Callable[..., T]) -> Callable[..., T]:
    """Remembers a result for the life of the case, which is the first argument."""

    @wraps(function)
    def remembered(case: Case, *arguments: object) -> T:
        key = (function, arguments)
        result: T = case.memo.get(key, _NOT_YET)
        if result is _NOT_YET:
            result = case.memo[key] = function(case, *arguments)
        return result

    return remembered


def severity_after(job: Timeline, time: float) -> Severity:
    """Trouble that the job got past only cost it time."""
    return "warning" if job.ran_after(time) or job.state == "completed" else "error"


class Group:
    """The observations of one rule that have one cause."""

    def __init__(self, observations: list[Observation]) -> None:
        self.observations, self.first = observations, observations[0]
        self.cause = self.first.cause

    @cached_property
    def jobs(self) -> list[Timeline]:
        return list(dict.fromkeys(each.job for each in self.observations if each.job))

    @cached_property
    def attempts(self) -> list[Attempt]:
        return list(dict.fromkeys(each.attempt for each in self.observations if each.attempt))

    @cached_property
    def machines(self) -> Counter[str]:
        return Counter(each.machine for each in self.observations if each.machine)

    def machine(self, case: Case) -> str:
        """The one seen most, as an argument for a command."""
        return host_argument(case.pool, self.machines.most_common(1)[0][0] if self.machines else None)

    @property
    def seconds_lost(self) -> float:
        return sum(attempt.duration or 0 for attempt in self.attempts)

    def events(self, *kinds: type[E]) -> list[E]:
        found = (event for each in self.observations for event in each.evidence if isinstance(event, kinds))
        return list(dict.fromkeys(found))

    def event(self, *kinds: type[E]) -> E | None:
        return next((event for each in self.observations for event in each.evidence if isinstance(event, kinds)), None)

    def who(self, case: Case) -> str:
        if len(self.jobs) != 1:
            return count(len(self.jobs), "job")
        return "the job" if self.jobs[0].id == ANY_JOB else f"job {case.pool.label(self.jobs[0])}"

    def agree(self, singular: str, plural: str) -> str:
        """The verb that goes with `who`."""
        return singular if len(self.jobs) == 1 else plural

    def where(self) -> str:
        """`ep1 (7) and ep2 (5)`."""
        ranked = sorted(self.machines.items(), key=lambda each: (-each[1], each[0]))
        if len(ranked) > 1:
            return listing(f"{short_host(name)} ({number:,})" for name, number in ranked)
        return short_host(ranked[0][0]) if ranked else "its machine"

    def kept_waiting(self, case: Case) -> str:
        """Less the jobs that were cut off in mid-run, which are told of apart."""
        jobs = [each.job for each in self.observations if each.job and each.link]
        cut = {attempt.job for attempt in self.attempts}
        if not (jobs := [job for job in dict.fromkeys(jobs) if job not in cut]):
            return ""
        who = f"job {case.pool.label(jobs[0])}" if len(jobs) == 1 else count(len(jobs), "job")
        return f", which keeps {who} waiting"

    def work_lost(self) -> str:
        lost = sum(each.duration or 0 for each in self.attempts if each.program_began is not False)
        return f", losing {duration(lost)} of work" if lost else ""

    def one_id(self, case: Case) -> str:
        """Arguments that name the first of the jobs to condor_q and its kin."""
        return job_arguments(case.pool, self.jobs[:1])[0]


def host_of(event: ev.Event) -> str:
    return short_host(event.source.host) if event.source.host else "this host"
