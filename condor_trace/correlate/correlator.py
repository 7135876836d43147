"""Runs the joins in order: submit hosts, then each machine, then the negotiator.

Only the submit side can say which attempts there were. Every other log is then read once, by itself, against
those attempts, so that memory holds summaries and one chunk of events.
"""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from condor_trace.correlate.ad_claims import believed
from condor_trace.correlate.builder import PoolBuilder
from condor_trace.correlate.dags import DagJoin
from condor_trace.correlate.folding import folded_jobs
from condor_trace.correlate.machine import MachineJoin
from condor_trace.correlate.negotiation import NegotiationJoin
from condor_trace.correlate.pasted_jobs import settle_pasted_jobs
from condor_trace.correlate.records import RecordJoin
from condor_trace.correlate.starterlog import StarterLogJoin
from condor_trace.correlate.startlog import StartLogJoin
from condor_trace.correlate.states import decide_states, infer_sibling
from condor_trace.correlate.stderr import join_stderr
from condor_trace.correlate.submit import SubmitJoin
from condor_trace.model import events as ev
from condor_trace.model.daemons import DaemonLog
from condor_trace.model.jobs import FailedClaim, Schedd
from condor_trace.model.names import LONG_LIVED_DAEMONS, JobSelector
from condor_trace.model.pool import Pool
from condor_trace.parsers.catalogue import Depth
from condor_trace.parsers.kinds import EVENT_LOG, JOB_ADS
from condor_trace.reading.log import ALWAYS, Log, Selection, by_time
from condor_trace.reading.plan import Plan
from condor_trace.reading.pool_logs import PoolLogs, has_matches_twice
from condor_trace.reading.submit_hosts import SubmitHost
from condor_trace.reading.workers import Workers

_STARTER_SAMPLE = 1 << 15
_MACHINE_TASKS, _NEGOTIATOR_TASKS = 128, 8
"""So many are scanned before the joins ask for them. Their events wait in memory."""
_JOINED_ON_THEIR_OWN = ("schedd", "shadow", JOB_ADS, EVENT_LOG, "dagman")


class Correlator:
    def __init__(self, logs: PoolLogs, plan: Plan, workers: int = 0) -> None:
        self.logs, self.plan = logs, plan
        self._workers = Workers(0 if plan.partial else workers, plan.quotes)
        self.builder = PoolBuilder(logs.schedds, logs.hosts, plan.keeps, plan.window)
        self.builder.partial = plan.partial
        self._dags = DagJoin(self.builder)

    def run(self, asked_for: JobSelector | None = None) -> Pool:
        """A job that is asked for, and that no line names, may be inferred from a sibling's request."""
        builder = self.builder
        with closing(self._workers):
            self._join_logs()
        builder.collector_ads += self.logs.collector_ads(builder.clock)
        self._note_coverage()
        if not any(builder.listed_jobs()) or any(log.sources[0].undated for log in self.logs.logs):
            settle_pasted_jobs(builder, asked_for)
        if asked_for:
            infer_sibling(builder, asked_for)
        decide_states(builder)
        deque(self.plan.watch(join_stderr(builder, self.logs.files)), 0)
        return builder.finish()

    def _join_logs(self) -> None:
        for host in self.logs.submit_hosts:
            self._submit_host(host)
        if not self.plan.partial:
            self.logs.files.release_small_files()
        self._dags.finish(self.logs.files)
        self.plan.within = self.plan.period(self.builder.clock)
        if not self.logs.are_only_records:
            self._machines()
        for log in self.logs.negotiators:
            self._negotiator(log)
        others = list(self.logs.other_daemons())
        self._expect((log, self._selection(log)) for log in others)
        for event in chain.from_iterable(map(self._read, others)):
            self.builder.leave_unowned(event)

    def _note_coverage(self) -> None:
        builder, until = self.builder, self.plan.within[1]
        offsets = {log: host.schedd.offset for host in self.logs.submit_hosts for log in host.logs}
        ends: dict[bool, list[float]] = {True: [], False: []}
        for log in self.logs.logs:
            offset, is_aligned = offsets.get(log, 0), log in offsets or log.shift.basis != "assumed"
            if (span := log.span) and not log.sources[0].undated and (last := log.last_line(until + offset)):
                ends[is_aligned].append(min(span[1] - offset, until))
                if log.daemon in LONG_LIVED_DAEMONS:
                    builder.daemon_logs.append(DaemonLog(span[0], last, is_aligned))
        saved = (
            job.record.time - job.schedd.offset
            for job in builder.jobs()
            if job.record and not job.record.source.undated
        )
        ends[True] += (time for time in saved if time <= until)
        ends[True] += (ad.time - run.schedd.offset for run, ad in builder.runs_from_ads())
        builder.end = max(ends[True] or ends[False] or [each.time for each in builder.collector_ads], default=0)

    def _expect(self, readings: Iterable[tuple[Log, Selection]], at_once: int = 0) -> None:
        """Workers scan these meanwhile. What is then read in another way costs only time."""
        pieces = (piece for log, selection in readings for piece in log.pieces(self.plan.depth_of(log), selection))
        self._workers.expect(pieces, at_once)

    def _expect_all_of(self, log: Log, at_once: int = 0) -> None:
        """Lazily, as a selection may cost a search, and there may be no workers."""
        self._expect(((each, self._selection(each)) for each in [log]), at_once)

    def _selection(self, log: Log) -> Selection:
        return self.plan.select(log, self.builder.schedds, self.builder.hosts)

    def _read(self, *logs: Log) -> Iterator[ev.Event]:
        plan = self.plan
        streams = [log.events(plan.depth_of(log), self._selection(log), self._workers.read) for log in logs]
        return plan.watch(streams[0] if len(streams) == 1 else iter(heapq.merge(*streams, key=by_time)))

    def _records(self, log: Log, schedd: Schedd) -> Iterator[ev.Event]:
        plan = self.plan
        if plan.folds_plain_runs and plan.within == ALWAYS and log.may_have_plain_runs:
            known, keeps = folded_jobs(schedd).listed, plan.keeps
            return log.with_plain_runs(schedd, lambda job: job in known or keeps(job), self._workers)
        return self._read(log)

    def _submit_host(self, host: SubmitHost) -> None:
        schedd, builder = host.schedd, self.builder
        host.use_one_clock()
        builder.has_syslog |= any(log.sources[0].syslog for log in host.of("shadow"))
        self.plan.within = self.plan.period(schedd.clock)
        self.plan.prepare(host)
        join = SubmitJoin(builder, schedd)
        together = host.of("schedd", "shadow")
        others = [log for log in host.logs if log.daemon not in _JOINED_ON_THEIR_OWN]
        for log in together + others:
            self._expect_all_of(log, at_once=1)  # the join needs the first lines of two logs before it can begin
        if together:
            join.run(self._read(*together))
        for log in others:
            join.run(self._read(log))
        join.drop_refused_jobs()
        # Ads come first: they know when a shadow began, and which jobs have none.
        for log in host.of(JOB_ADS, EVENT_LOG):
            events = self._records(log, schedd)
            if log.daemon == JOB_ADS:
                events = believed(events, schedd, bool(host.of(EVENT_LOG)))
            RecordJoin(builder, schedd).run(self._dags.watching(schedd, log.sources[0].path, events))
        for log in host.of("dagman"):
            self._dags.add_log(schedd, self._read(log))

    def _machines(self) -> None:
        builder, hosts = self.builder, self.builder.hosts
        self.logs.open_machines(self.plan.machines(builder.schedds, hosts))
        attempts = builder.attempts_by_machine()
        claims: dict[str, list[FailedClaim]] = {}
        for claim in builder.failed_claims:
            if claim.machine:
                claim.machine = hosts.add(hosts.name_of(claim.machine)).name
                claims.setdefault(claim.machine, []).append(claim)
        joins: list[tuple[MachineJoin, list[Log]]] = []

        def readings() -> Iterator[tuple[Log, Selection]]:
            for machine, logs in self.logs.machine_logs(attempts, claims):
                name = machine.name
                join = MachineJoin(builder, machine, list(attempts.get(name, ())), claims.get(name, []))
                joins.append((join, logs))
                yield from ((log, self._sample(join, log) or self._selection(log)) for log in logs)

        expected = readings()
        self._expect(expected, _MACHINE_TASKS)  # the first machines are scanned while the others' clocks are found
        deque(expected, 0)  # with no workers, nothing has filled `joins` yet
        for log in self.logs.negotiators:
            self._expect_all_of(log, at_once=_NEGOTIATOR_TASKS)  # in vain, if its clock turns out to be off
        for join, logs in joins:
            self._machine(join, logs)

    def _sample(self, join: MachineJoin, log: Log) -> Selection | None:
        """Of a healthy slot's StarterLog, the first jobs are enough to compare an ailing one with."""
        if log.daemon != "starter" or self.plan.needs_starters(join.attempts_on(log.sources[0].slot)):
            return None
        return log.opening(_STARTER_SAMPLE)

    def _machine(self, join: MachineJoin, logs: list[Log]) -> None:
        """It needs only this machine's events, attempts and claims, and no other machine's join."""
        for log in logs:
            if log.daemon == "starter":
                join.machine.has_starter_logs = True
                sample = self._sample(join, log)
                events = log.events(Depth.KEY, sample, self._workers.read) if sample else self._read(log)
                StarterLogJoin(join, log.sources[0].slot).run(events)
                continue
            if log.daemon == "startd":
                join.machine.start_log = log.span
                if log.shift.basis == "assumed" and (join.attempts or join.claims):
                    self.builder.unaligned.append(join.machine.name)
            StartLogJoin(join).run(self._read(log))

    def _negotiator(self, log: Log) -> None:
        builder = self.builder
        if not builder.schedds and log.absolute:
            builder.default_clock = log.clock
            self.plan.within = self.plan.period(log.clock)
        self.logs.align_negotiator(log)
        builder.negotiator_log = log.span or builder.negotiator_log
        self._expect_all_of(log)
        NegotiationJoin(builder, has_matches_twice(log), self.plan.depth > Depth.KEY).run(self._read(log))
