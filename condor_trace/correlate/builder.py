"""What all joins share: finding a job, opening an attempt, and attaching an event to them."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, groupby
from operator import attrgetter
from typing import TypeVar

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock, Span
from condor_trace.model.daemons import DaemonLog
from condor_trace.model.dags import Dag
from condor_trace.model.folded import (
    AdFacts,
    Index,
    Listed,
    PlainRun,
    attempt_of,
    listed_jobs,
    timeline_of,
    unfolded_jobs,
)
from condor_trace.model.hosts import HostTable
from condor_trace.model.jobs import Attempt, E, FailedClaim, Schedd, Timeline
from condor_trace.model.names import NAMELESS_CLUSTER, Address, is_ip, machine_of, same_host, user_of
from condor_trace.model.negotiation import Cycle, Demand
from condor_trace.model.pool import Pool
from condor_trace.parsers.ads import is_of_a_slot
from condor_trace.parsers.kinds import JOB_ADS

_MOST_EVIDENCE = 32
_REPETITIVE = (
    ev.UserLogFailed,
    ev.ConnectFailed,
    ev.ActivationDelayed,
    ev.MatchedOffline,
    ev.AuthenticationFailed,
    ev.Complaint,
    ev.TooFewNodes,
    ev.TransferFailed,
)
began = attrgetter("began")
T = TypeVar("T")
J = TypeVar("J", bound=Listed)


Placement = tuple[ev.Event, Timeline, Attempt | None]
"""An event, and where it went. It is a copy where its time had to be brought onto the job's clock."""


class PoolBuilder:
    def __init__(self, schedds: list[Schedd], hosts: HostTable, keeps: Callable[[str], bool], window: float) -> None:
        self.schedds, self.hosts, self.window, self._keeps = schedds, hosts, window, keeps
        self.failed_claims: list[FailedClaim] = []
        self.cycles: list[Cycle] = []
        self.demands: dict[Timeline, Demand] = {}
        self.groups: set[str] = set()
        """The accounting groups that the negotiator names."""
        self.incidents: list[ev.Event] = []
        self.inferred: set[ev.Event] = set()
        self.stopped_by: dict[ev.Event, Attempt] = {}
        """The attempt that each hold or removal ended."""
        self.dags: list[Dag] = []
        self.collector_ads: list[ev.CollectorAd] = []
        self.daemon_logs: list[DaemonLog] = []
        self.end = 0.0
        self.negotiator_log: Span | None = None
        self.unaligned: list[str] = []
        self.has_syslog = self.partial = False
        self.default_clock = Clock()
        self.placements: dict[ev.Event, Placement] | None = None
        """Filled, if it is set, for those who list every event."""

    @property
    def clock(self) -> Clock:
        return self.schedds[0].clock if self.schedds else self.default_clock

    @cached_property
    def schedd_restarts(self) -> list[float]:
        """When any started or died, in order. It is for after the joins."""
        lines = (each for each in self.incidents if isinstance(each, ev.DaemonStarted | ev.FatalError | ev.StackDump))
        return sorted(each.time for each in lines if each.source.daemon == "schedd")

    def jobs(self) -> Iterator[Timeline]:
        """Less the plain runs that are still rows."""
        return chain.from_iterable(map(unfolded_jobs, self.schedds))

    def listed_jobs(self) -> Iterator[Listed]:
        return chain.from_iterable(map(listed_jobs, self.schedds))

    def runs_from_ads(self) -> Iterator[tuple[PlainRun, AdFacts]]:
        for schedd in (each for each in self.schedds if JOB_ADS in each.daemons):
            yield from ((job, job.ad) for job in listed_jobs(schedd) if type(job) is PlainRun and job.ad)

    def job(self, schedd: Schedd, job_id: str, time: float) -> Timeline:
        job = schedd.jobs.get(job_id)
        if job is None:
            job = schedd.jobs[job_id] = Timeline(schedd, job_id, time)
            if self._keeps(job_id) or job.cluster == NAMELESS_CLUSTER:
                job.events = {}
        return job.as_of(time) if job.earlier else job

    def schedd_at(self, address: Address) -> Schedd | None:
        for schedd in self.schedds:
            named = schedd.name and address.alias and same_host(machine_of(schedd.name), address.alias)
            if named or address.ip in schedd.ips:
                if address.alias and (not schedd.name or is_ip(schedd.name) or "." not in schedd.name):
                    schedd.name = address.alias
                return schedd
        return None

    def add_schedd(self, address: Address) -> Schedd:
        """A schedd that is known only from other hosts' logs."""
        schedd = Schedd(address.alias or (address.ip and self.hosts.name_of(address.ip)))
        schedd.ips |= {address.ip} if address.ip else set()
        schedd.clock = self.clock
        self.schedds.append(schedd)
        return schedd

    def attach(self, event: ev.Event, job: Timeline, attempt: Attempt | None = None) -> None:
        if event.is_evidence:
            keep_as_evidence(attempt or job, event)
        elif type(event) is ev.Complaint:
            _keep_complaint(event, job, attempt)
        if job.events is not None:
            job.events[event] = attempt
        if self.placements is not None:
            self.placements[event] = (event, job, attempt)

    def list_in_timeline(self, event: ev.Event, job: Timeline, attempt: Attempt | None = None) -> None:
        if job.events is not None:
            job.events[event] = attempt
        if self.placements is not None:
            self.placements[event] = (event, job, attempt)

    def on_clock_of(self, job: Timeline, event: E, attempt: Attempt | None = None, inferred: bool = False) -> E:
        """Another host's event, which is on the first schedd's clock, as this job is to have it."""
        own = event.replace(time=event.time + job.schedd.offset) if job.schedd.offset else event
        if inferred:
            self.inferred.add(own)
        if own is not event and self.placements is not None:
            self.placements[event] = (own, job, attempt)
        return own

    def attach_foreign(self, event: E, job: Timeline, attempt: Attempt | None = None, inferred: bool = False) -> E:
        own = self.on_clock_of(job, event, attempt, inferred)
        self.attach(own, job, attempt)
        return own

    def leave_unowned(self, event: ev.Event) -> None:
        """For an event that no job owns. Trouble is never dropped."""
        if event.is_incident or isinstance(event, ev.Trouble):
            self.incidents.append(event)

    def attempts_by_machine(self) -> Index[str, Attempt]:
        attempts: dict[str, list[Attempt | PlainRun]] = {}

        @cache
        def beside(slot: str) -> list[Attempt | PlainRun]:
            return attempts.setdefault(self.hosts.add(self.hosts.name_of(machine_of(slot))).name, [])

        for job in self.listed_jobs():
            if isinstance(job, PlainRun):
                beside(job.where.slot).append(job)
                continue
            for attempt in job.attempts:
                if attempt.slot and not attempt.slot.endswith("@"):
                    beside(attempt.slot).append(attempt)
        return Index(attempts, attempt_of)

    def finish(self) -> Pool:
        return Pool(
            schedds=tuple(self.schedds),
            hosts=self.hosts,
            clock=self.clock,
            listed=list(self.listed_jobs()),
            clusters=Index(by_cluster(self.listed_jobs()), timeline_of),
            attempts_on=self.attempts_by_machine(),
            failed_claims=tuple(self.failed_claims),
            cycles=tuple(self.cycles),
            demands=self.demands,
            incidents=tuple(self.incidents),
            inferred=frozenset(self.inferred),
            dags=tuple(self.dags),
            slot_ads=tuple(each for each in self.collector_ads if is_of_a_slot(each.attributes)),
            other_ads=tuple(each for each in self.collector_ads if not is_of_a_slot(each.attributes)),
            daemon_logs=tuple(self.daemon_logs),
            end=self.end or max((job.first_seen for job in self.jobs()), default=0),
            negotiator_log=self.negotiator_log,
            unaligned=tuple(self.unaligned),
            has_syslog=self.has_syslog,
        )


def by_cluster(jobs: Iterable[J]) -> dict[tuple[Schedd, str], list[J]]:
    clusters: dict[tuple[Schedd, str], list[J]] = {}
    for key, own in groupby(jobs, attrgetter("schedd", "cluster")):
        clusters.setdefault(key, []).extend(own)
    return clusters


def open_attempt(job: Timeline, event: ev.Event, began_logged: bool = True) -> Attempt:
    attempt, job.submission = Attempt(job, event, began_logged), None
    if job.attempts and job.attempts[-1].began > attempt.began:
        insort(job.attempts, attempt, key=began)
    else:
        job.attempts.append(attempt)
    return attempt


def keep_as_evidence(owner: Attempt | Timeline, event: ev.Event) -> None:
    """A complaint that repeats for days is kept only at first."""
    if len(owner.evidence) >= _MOST_EVIDENCE and isinstance(event, _REPETITIVE):
        if isinstance(event, ev.ConnectFailed | ev.TooFewNodes):  # the last shows that it still goes on
            owner.evidence = (*owner.evidence[: -1 if type(owner.evidence[-1]) is type(event) else None], event)
    else:
        owner.evidence = with_one_more(owner.evidence, event)


def with_one_more(items: Sequence[T], item: T) -> Sequence[T]:
    """Nearly all stay short, and a tuple is smaller. A long one becomes a list, or each item would copy it."""
    if len(items) < _MOST_EVIDENCE:
        return (*items, item)
    longer = items if isinstance(items, list) else list(items)
    longer.append(item)
    return longer


def _keep_complaint(complaint: ev.Complaint, job: Timeline, attempt: Attempt | None) -> None:
    if attempt is None:
        keep_as_evidence(job, complaint)
    elif len(attempt.complaints) < _MOST_EVIDENCE:
        attempt.complaints += (complaint,)
    else:  # the cause is often just above the fatal line, so the last are kept too
        half = _MOST_EVIDENCE // 2
        attempt.complaints = (*attempt.complaints[:half], *attempt.complaints[half + 1 :], complaint)


def end_by_exit(attempt: Attempt, event: ev.Terminated | ev.ProcessExited | ev.Requeued) -> None:
    attempt.exit_code, attempt.exit_signal = event.exit_code, event.exit_signal
    attempt.ended = attempt.ended or event.time
    if attempt.failed and not event.is_evidence:
        keep_as_evidence(attempt, event)


def set_submitter(job: Timeline, submitter: str) -> None:
    if submitter and job.submitter is None:
        job.submitter = user_of(submitter)
