"""Runs the joins in order: submit hosts, then each machine, then the negotiator.

Only the submit side can say which attempts there were. Every other log is then read once, by itself, against
those attempts, so that memory holds summaries and one chunk of events.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from condor_trace.correlate import hosts
from condor_trace.correlate.align import Aligner, utc_offset
from condor_trace.correlate.dags import join_dag
from condor_trace.correlate.ledger import DEFAULT_WINDOW, Ledger
from condor_trace.correlate.log import ALWAYS, Log, Selection, Shift, by_time
from condor_trace.correlate.machine import MachineJoin, was_turned_away
from condor_trace.correlate.negotiation import NegotiationJoin
from condor_trace.correlate.records import RecordJoin
from condor_trace.correlate.settle import settle
from condor_trace.correlate.site import Site, SubmitHost, folder_host, only_matches
from condor_trace.correlate.starterlog import StarterLogJoin
from condor_trace.correlate.startlog import StartLogJoin
from condor_trace.correlate.submit import SubmitJoin, is_incident
from condor_trace.model import events as ev
from condor_trace.model.clock import Clock
from condor_trace.model.findings import Gap
from condor_trace.model.jobs import Attempt, FailedClaim
from condor_trace.model.names import is_ip, machine_of, short_host
from condor_trace.model.pool import Machine, Pool, SavedAd, Span
from condor_trace.parsers.catalogue import Depth
from condor_trace.parsers.read import EVENT_LOG, JOB_ADS, ad_texts
from condor_trace.sources.source import Source

_STARTER_SAMPLE = 1 << 15


class Plan:
    """What to read. This one reads everything in a span; `job` has one that reads less."""

    partial = False

    def __init__(self, depth: Depth = Depth.KEY, keeps: Callable[[str], bool] = lambda _: False) -> None:
        self.depth, self.keeps = depth, keeps
        self.period: Callable[[Clock], Span] = lambda _: ALWAYS
        self.within = ALWAYS
        """The period, on the clock of the log that is being read."""
        self.window = DEFAULT_WINDOW
        self.watch: Callable[[Iterator[ev.Event]], Iterator[ev.Event]] = lambda events: events
        """Sees every event on its way to the joins."""

    def record(self, seen: list[ev.Event]) -> None:
        """Makes this list that of every event read."""
        seen.clear()

        def watch(events: Iterator[ev.Event]) -> Iterator[ev.Event]:
            for event in events:
                seen.append(event)
                yield event

        self.watch = watch

    def in_full(self) -> Plan:
        plan = Plan(self.depth, self.keeps)
        plan.watch = self.watch
        return plan

    def prepare(self, host: SubmitHost) -> None:
        """Called before a submit host's logs are read."""

    def machines(self, pool: Pool) -> Iterable[str] | None:
        """The machines whose logs are needed; None for all."""
        return None

    def depth_of(self, log: Log) -> Depth:
        return self.depth

    def needs_starters(self, attempts: Sequence[Attempt]) -> bool:
        """A StarterLog adds nothing to attempts that the submit host saw succeed or be refused."""
        plain = ((each.exit_code == 0 and not each.marks) or was_turned_away(each) for each in attempts)
        return self.depth > Depth.KEY or not attempts or not all(plain)

    def select(self, log: Log, pool: Pool) -> Selection:
        return Selection([self.within], within=self.within)


class Correlator:
    def __init__(self, site: Site, plan: Plan) -> None:
        self.site, self.plan, self.pool = site, plan, Pool()
        self.pool.schedds = [host.schedd for host in site.submit_hosts]
        self.pool.names, self.pool.partial = site.names, plan.partial
        self._ledger = Ledger(self.pool, plan.keeps, plan.window)
        self._aligner = Aligner(self.pool.schedds)
        self._groups: set[str] = set()

    def run(self) -> Pool:
        for host in self.site.submit_hosts:
            self._submit_host(host)
        self.plan.within = self.plan.period(self.pool.clock)
        self._machines()
        for log in self.site.negotiators:
            self._negotiator(log)
        self._complete_names()
        self._bystanders()
        for source in self.site.slot_ads:
            source.consulted = True
            self.pool.slot_ads += [SavedAd(source, offset, text) for offset, text in ad_texts(source)]
        settle(self.pool, self._groups)
        return self.pool

    def _read(self, *logs: Log) -> Iterator[ev.Event]:
        streams = [log.events(self.plan.depth_of(log), self.plan.select(log, self.pool)) for log in logs]
        return self.plan.watch(streams[0] if len(streams) == 1 else iter(heapq.merge(*streams, key=by_time)))

    def _submit_host(self, host: SubmitHost) -> None:
        schedd = host.schedd
        self._one_clock(host)
        for log in host.logs:
            schedd.daemons.add(log.daemon)
            self.pool.has_syslog |= log.daemon == "shadow" and log.sources[0].syslog
            if span := log.span:
                known = schedd.spans.get(log.daemon, span)
                if not all(source.excerpt for source in log.sources):
                    schedd.spans[log.daemon] = (min(known[0], span[0]), max(known[1], span[1]))
        self.plan.within = self.plan.period(schedd.clock)
        self.plan.prepare(host)
        join = SubmitJoin(self._ledger, schedd)
        for logs in (host.of("schedd", "shadow"), host.of("audit")):
            if logs:
                join.run(self._read(*logs))
        # Ads come first: they know when a shadow began, and which jobs have none.
        for log in host.of(JOB_ADS, EVENT_LOG):
            RecordJoin(self._ledger, schedd).run(self._read(log))
        for log in host.of("dagman"):
            join_dag(self._ledger, schedd, self._read(log))

    def _one_clock(self, host: SubmitHost) -> None:
        """Ads count from the epoch while logs keep local time, or the other way round."""
        schedd = host.schedd
        others = [log for log in host.logs if log.absolute != bool(schedd.clock.zone)]
        if not others:
            return
        recorded = others[0].sources[0].shift
        found = hosts.own_zone(host.logs) if recorded is None else recorded * (1 if others[0].absolute else -1)
        schedd.utc_offset = found
        offset = utc_offset(schedd, max((log.span or (0, 0))[1] for log in host.logs))
        for log in others:
            log.shift = Shift((offset if log.absolute else -offset,), (), "assumed" if found is None else "estimated")

    def _machines(self) -> None:
        pool = self.pool
        if (wanted := self.plan.machines(pool)) is not None:
            self.site.open_machines(wanted)
        else:
            self.site.open_all()
        attempts: dict[str, list[Attempt]] = {}
        claims: dict[str, list[FailedClaim]] = {}
        for attempt in (attempt for job in pool.jobs() for attempt in job.attempts if attempt.slot):
            attempts.setdefault(self._machine_name(attempt.machine), []).append(attempt)
        for claim in (claim for claim in pool.failed_claims if claim.machine):
            claim.machine = self._machine_name(claim.machine)
            claims.setdefault(claim.machine, []).append(claim)
        for name, sources in hosts.name_machines(self.site, pool, attempts).items():
            self._machine(pool.machine(name), sources, attempts.get(name, []), claims.get(name, []))

    def _machine_name(self, name: str | None) -> str:
        assert name
        return self.pool.machine(self.pool.names.get(name, name)).name

    def _machine(
        self, machine: Machine, sources: list[Source], attempts: list[Attempt], claims: list[FailedClaim]
    ) -> None:
        self.site.set_clock(sources, self.site.zone_of(machine.name))
        groups: dict[tuple[bool, str | None], list[Source]] = {}
        for source in sources:
            machine.version = machine.version or source.version
            starter = source.daemon == "starter"
            groups.setdefault((starter, (source.slot or source.name) if starter else None), []).append(source)
        logs = [self.site.log(groups[key]) for key in sorted(groups, key=lambda key: (key[0], key[1] or ""))]
        for absolute in {log.absolute for log in logs}:
            alike = [log for log in logs if log.absolute == absolute]
            self._aligner.align(alike, partial(hosts.machine_clock, alike[0], attempts, claims))
            if alike[0].shift.basis == "assumed" and alike[0].daemon == "startd" and (attempts or claims):
                self._note_unaligned(machine.name)
        join = MachineJoin(self._ledger, machine, attempts, claims)
        for log in logs:
            if log.daemon == "startd":
                machine.start_log = log.span
                StartLogJoin(join).run(self._read(log))
            else:
                machine.has_starter_logs = True
                label = log.sources[0].slot
                # Of a healthy slot, the first jobs are enough to compare an ailing one with.
                needed = self.plan.needs_starters(join.attempts_on(label))
                events = self._read(log) if needed else log.events(Depth.KEY, log.opening(_STARTER_SAMPLE))
                StarterLogJoin(join, label).run(events)

    def _note_unaligned(self, host: str) -> None:
        message = f"No pair of lines gives {short_host(host)}'s clock, so it is taken to be the submit host's."
        self.pool.unaligned[host] = Gap(f"{message} If it is not, give --tz HOST=ZONE.")

    def _negotiator(self, log: Log) -> None:
        pool = self.pool
        hosts.name_schedds(log, pool)
        if not pool.schedds and log.absolute:
            pool.default_clock = log.clock
            self.plan.within = self.plan.period(log.clock)
        self._aligner.align([log], partial(hosts.negotiator_clock, log, pool))
        pool.negotiator_log = log.span or pool.negotiator_log
        spans: dict[bool, list[Span]] = {True: [], False: []}
        for source in log.sources:
            spans[only_matches(source)] += filter(None, [source.span])
        overlaid = any(full[0] < own[1] and own[0] < full[1] for own in spans[True] for full in spans[False])
        join = NegotiationJoin(self._ledger, overlaid, self.plan.depth > Depth.KEY)
        join.run(self._read(log))
        self._groups |= join.groups

    def _bystanders(self) -> None:
        """Masters and collectors take the clock of the other logs of their host."""
        groups: dict[tuple[str | None, str], list[Source]] = {}
        full_names = {short_host(host): host for log in self.site.logs if (host := log.sources[0].host)}
        for source in self.site.bystanders:
            host = source.host or self.pool.names.get(source.ip or "") or folder_host(source) or source.ip
            source.host = full_names.get(host or "", host)
            groups.setdefault((source.host, source.name if source.daemon == "other" else source.daemon), []).append(
                source
            )
        shifts = {(short_host(log.sources[0].host or ""), log.absolute): log.shift for log in self.site.logs}
        for (host, _), sources in groups.items():
            self.site.set_clock(sources, self.site.zone_of(host))
            log = self.site.log(sources)
            if shift := shifts.get((short_host(host or ""), log.absolute)):
                log.shift = shift
            else:
                self._aligner.align([log], dict)
            self.pool.incidents += filter(is_incident, self._read(log))

    def _complete_names(self) -> None:
        """An 8.6 submit host's full name may come to light only in a StarterLog."""
        for host in self.site.submit_hosts:
            schedd = host.schedd
            fuller = next((self.pool.names[ip] for ip in sorted(schedd.ips) if ip in self.pool.names), None)
            if fuller and (not schedd.name or is_ip(schedd.name) or "." not in schedd.name):
                schedd.name = fuller
            for source in (source for log in host.logs for source in log.sources):
                source.host = schedd.name and machine_of(schedd.name)
