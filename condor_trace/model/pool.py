"""The correlator's result: every job, cycle and incident, and what the logs cover."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock
from condor_trace.model.jobs import Attempt, E, FailedClaim, Schedd, Timeline
from condor_trace.model.names import same_host, short_host
from condor_trace.model.negotiation import Cycle

if TYPE_CHECKING:
    from condor_trace.model.findings import Gap

Span = tuple[float, float]


class Machine:
    """An execute host, as its own StartLog and the negotiator show it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.version: str | None = None
        self.start_log: Span | None = None
        self.has_starter_logs = False
        self.matches = 0
        self.claims = 0
        self.last_change: ev.SlotChanged | None = None
        self.size: ev.SlotSized | None = None
        self.half_free_since: float | None = None
        """Since when half of a partitionable slot's cores and memory have been unclaimed."""


class Dag:
    """One run of DAGMan, from its dagman.out."""

    def __init__(self, opened: ev.Event) -> None:
        self.opened = opened
        self.job: Timeline | None = None
        self.size: int | None = None
        self.progress: ev.DagProgress | None = None
        self.tries: dict[str, list[Timeline]] = {}
        self.failures: dict[str, ev.NodeFailed] = {}
        self.blocked: list[str] = []
        self.rescue: ev.RescueWritten | None = None


class SavedAd(NamedTuple):
    """A slot ad from condor_status, in long form."""

    source: ev.Place
    offset: int
    attributes: str


class Pool:
    def __init__(self) -> None:
        self.schedds: list[Schedd] = []
        self.machines: dict[str, Machine] = {}
        self.cycles: list[Cycle] = []
        self.failed_claims: list[FailedClaim] = []
        self.incidents: list[ev.Event] = []
        """Trouble that no attempt owns: denials, crashes, limits."""
        self.dags: list[Dag] = []
        self.slot_ads: list[SavedAd] = []
        self.negotiator_log: Span | None = None
        self.names: dict[str, str] = {}
        """Host names by IP address."""
        self.partial = False
        """True when only windows around one job were read, so that counts are of those windows."""
        self.unaligned: dict[str, Gap] = {}
        self.has_syslog = False
        self.default_clock = Clock()
        self._by_short_name: dict[str, list[Machine]] = defaultdict(list)

    @property
    def clock(self) -> Clock:
        return self.schedds[0].clock if self.schedds else self.default_clock

    def jobs(self) -> Iterator[Timeline]:
        for schedd in self.schedds:
            yield from schedd.jobs.values()

    @property
    def job_count(self) -> int:
        return sum(len(schedd.jobs) for schedd in self.schedds)

    def find_machine(self, name: str) -> Machine | None:
        name = self.names.get(name, name)
        if name in self.machines:
            return self.machines[name]
        return next((m for m in self._by_short_name.get(short_host(name), ()) if same_host(m.name, name)), None)

    def machine(self, name: str) -> Machine:
        machine = self.find_machine(name)
        if machine is None:
            machine = self.machines[name] = Machine(name)
            self._by_short_name[short_host(name)].append(machine)
        return machine

    def label(self, job: Timeline) -> str:
        """The job's id as `job` takes it."""
        others = (s for s in self.schedds if s is not job.schedd and s.jobs)
        if job.schedd.name and any(others):
            short = short_host(job.schedd.name)
            unique = sum(short_host(s.name or "") == short for s in self.schedds) == 1
            return f"{short if unique else job.schedd.name}#{job.id}"
        return job.id

    def incidents_of(self, *kinds: type[E]) -> list[E]:
        return [event for event in self.incidents if isinstance(event, kinds)]

    # These indexes are for a finished pool.

    @cached_property
    def attempts_on(self) -> dict[str, list[Attempt]]:
        attempts: dict[str, list[Attempt]] = {}
        for job in self.jobs():
            for attempt in job.attempts:
                if machine := attempt.machine:
                    attempts.setdefault(machine, []).append(attempt)
        return attempts

    @cached_property
    def clusters(self) -> dict[tuple[Schedd, str], list[Timeline]]:
        clusters: dict[tuple[Schedd, str], list[Timeline]] = {}
        for job in self.jobs():
            clusters.setdefault((job.schedd, job.cluster), []).append(job)
        return clusters

    def cluster(self, job: Timeline) -> list[Timeline]:
        return self.clusters.get((job.schedd, job.cluster), [job])
