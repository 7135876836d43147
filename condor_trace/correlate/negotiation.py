"""Folds a negotiator's log into cycles, and into what was done under each job's id."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from condor_trace.correlate.builder import (
    PoolBuilder,
    set_submitter,
)
from condor_trace.model import events as ev
from condor_trace.model.jobs import Attempt, E, Schedd, Timeline, span_of_attempt
from condor_trace.model.names import Address, machine_of, user_of
from condor_trace.model.negotiation import NO_MATCH, OVER_SHARE, POOL_FULL, Cycle, Demand, Turn, Wait
from condor_trace.model.timetable import Timetable

_PAUSE = 1.5
"""Where cycles are not marked, a longer silence parts two of them."""
_SLOWEST_CLAIM = 600
_NO_CEILING = 1 << 30
"""A submitter without a ceiling is given the largest integer, less what it uses."""


class NegotiationJoin:
    def __init__(self, builder: PoolBuilder, has_match_log: bool, attaches_all: bool) -> None:
        """Without `attaches_all`, a rejection that no rule can use is only counted."""
        self._attaches_all = attaches_all
        self._builder, self._demands, self._has_match_log = builder, builder.demands, has_match_log
        self._schedds: dict[Address, Schedd] = {}
        self._cycle: Cycle | None = None
        self._turn: Turn | None = None
        self._turn_key: tuple[Address, str] | None = None
        self._request: ev.Requested | None = None
        self._cache_line: ev.MatchListEmpty | None = None
        self._answered = False
        self._last_time = 0.0
        self._waits: list[tuple[Wait, Turn, int]] = []
        self._match_numbers: dict[Turn, int] = {}
        self._served: dict[tuple[Schedd, str, object], int] = {}
        """The last cycle in which each kind of job got a match."""
        self._matches: dict[str, list[tuple[ev.Event, Timeline]]] = {}
        self._timetables: dict[str, Timetable[Attempt]] = {}
        self._handlers: dict[type, Callable[[Any], None]] = {
            ev.Requested: self._requested,
            ev.Rejected: self._rejected,
            ev.Matched: self._matched,
            ev.MatchSent: self._match_sent,
            ev.Preempting: self._preempting,
            ev.TurnStarted: self._turn_for,
            ev.ShareUsedUp: self._stopped,
            ev.TurnSkipped: self._stopped,
            ev.CycleStarted: self._cycle_started,
            ev.CycleEnded: self._cycle_ended,
            ev.CycleAborted: self._cycle_ended,
        }

    def run(self, events: Iterable[ev.Event]) -> None:
        handler_of, other = self._handlers.get, self._other
        for event in events:
            handler_of(type(event), other)(event)
        self._close()
        for job in self._builder.jobs():
            demand = self._demands.get(job)
            if demand and demand.wait and self._was_served(job, demand.wait):
                demand.wait = None
            if job.events is not None:
                self._add_siblings_matches(job)

    @cached_property
    def _attempts_on(self) -> Mapping[str, Sequence[Attempt]]:
        return self._builder.attempts_by_machine()

    # Cycles and turns

    def _cycle_started(self, event: ev.CycleStarted) -> None:
        self._open(event, True)

    def _open(self, event: ev.Event, marked: bool) -> Cycle:
        self._close()
        self._cycle = Cycle(len(self._builder.cycles), event, marked)
        self._builder.cycles.append(self._cycle)
        return self._cycle

    def _cycle_ended(self, event: ev.CycleEnded | ev.CycleAborted) -> None:
        if self._cycle:
            self._cycle.ended, self._cycle.aborted = event.time, isinstance(event, ev.CycleAborted)
        self._close()

    def _close(self) -> None:
        """A rejected request was passed over if a later one got all it wanted from free slots."""
        if self._cycle and self._waits and not self._cycle.full:
            sated = [(number, turn) for turn, number in self._match_numbers.items() if turn.stopped is None]
            number, winner = max(sated, key=lambda each: each[0], default=(0, None))
            for wait, turn, matches_before in self._waits:
                if winner and number > matches_before and not turn.limited:
                    wait.passed_over = winner.last_match
        self._cycle = self._turn = self._turn_key = self._request = None
        self._waits, self._match_numbers = [], {}

    def _cycle_at(self, event: ev.Event) -> Cycle:
        cycle = self._cycle
        if cycle is None or (not cycle.marked and event.time - self._last_time > _PAUSE):
            request = self._request
            cycle = self._open(event, False)
            self._request = request
        self._last_time = event.time
        return cycle

    def _turn_for(self, event: ev.TurnStarted | ev.Matched | ev.Rejected) -> Any:
        cycle = self._cycle_at(event)
        if self._turn_key != (event.address, event.submitter) or self._turn is None:
            self._turn_key = (event.address, event.submitter)
            key = (self._schedd(event.address), user_of(event.submitter))
            self._turn = cycle.turns.get(key) or cycle.turns.setdefault(key, Turn(*key, event))
        return self._turn

    def _schedd(self, address: Address) -> Schedd:
        if address not in self._schedds:
            nameless = not address.ip and self._builder.schedds[:1]
            known = self._builder.schedd_at(address) or (nameless[0] if nameless else None)
            self._schedds[address] = known or self._builder.add_schedd(address)
        return self._schedds[address]

    def _stopped(self, event: ev.ShareUsedUp | ev.TurnSkipped) -> None:
        if isinstance(event, ev.ShareUsedUp) and self._had_nothing_to_share(event):
            return
        turn = self._turn
        if turn and (not event.submitter or user_of(event.submitter) == turn.submitter):
            if isinstance(event, ev.ShareUsedUp):
                turn.limited = event
                turn.stopped = turn.stopped or event
            elif not isinstance(turn.stopped, ev.TurnSkipped):
                turn.stopped = event
        if isinstance(event, ev.TurnSkipped):
            self._builder.incidents.append(event)

    def _had_nothing_to_share(self, event: ev.ShareUsedUp) -> bool:
        """With no slot, the negotiator skips everyone for a ceiling, even those who have none."""
        slots = self._cycle_at(event).slots
        return bool(slots and not slots.count) or (event.under_ceiling or 0) >= _NO_CEILING

    # Requests

    def _requested(self, event: ev.Requested) -> None:
        self._request, self._answered, self._cache_line = event, False, None

    def _attach(self, event: E, turn: Turn, job_id: str) -> tuple[Timeline, E]:
        job = self._builder.job(turn.schedd, job_id, event.time + turn.schedd.offset)
        set_submitter(job, turn.submitter)
        request = self._request
        if request and request.job != job_id:
            self._request = None
        elif request and not self._answered:
            self._builder.attach_foreign(request, job)
        self._answered = True
        return job, self._builder.attach_foreign(event, job)

    def _demand(self, job: Timeline) -> Demand:
        demand = self._demands.get(job) or self._demands.setdefault(job, Demand())
        if self._request:
            demand.autocluster = self._request.autocluster
        return demand

    def _matched(self, event: ev.Matched) -> None:
        assert event.job
        self._builder.hosts.learn_slot(event.slot, event.startd)
        self._count_match(event, self._turn_for(event), event.job, event.victim == "none")

    def _match_sent(self, event: ev.MatchSent) -> None:
        """Without D_MATCH, this and the request before it are all there is."""
        if self._answered or self._has_match_log:
            self._answered = self._request is not None and self._answered
        elif self._request and self._request.job and self._turn:
            self._count_match(event, self._turn, self._request.job, True)
        else:
            self._cycle_at(event).matched += 1

    def _count_match(self, event: ev.Event, turn: Turn, job_id: str, was_free: bool) -> None:
        assert event.slot
        cycle, machine = self._cycle_at(event), self._builder.hosts.add(machine_of(event.slot))
        job, event = self._attach(event, turn, job_id)
        demand = self._demand(job)
        demand.in_this_cycle = demand.in_this_cycle + 1 if demand.matches and demand.matches[-1][0] is cycle else 1
        demand.most_in_a_cycle = max(demand.most_in_a_cycle, demand.in_this_cycle)
        demand.matches.append((cycle, event))
        cycle.matched += 1
        turn.matched += 1
        turn.last_match, turn.stopped = event, None
        if was_free:
            self._match_numbers[turn] = cycle.matched
        self._served[self._kind_of(job)] = cycle.number
        machine.matches += 1
        self._matches.setdefault(machine.name, []).append((event, job))

    def _kind_of(self, job: Timeline) -> tuple[Schedd, str, object]:
        autocluster = self._demands[job].autocluster
        return job.schedd, job.submitter or "", job.id if autocluster is None else autocluster

    def _was_served(self, job: Timeline, wait: Wait) -> bool:
        """Whether jobs like this one got a slot since the wait began. A limit is still why this one waits."""
        limited = wait.last.reason.startswith("concurrency")
        return not limited and self._served.get(self._kind_of(job), -1) >= wait.first_cycle.number

    def _rejected(self, event: ev.Rejected) -> None:
        assert event.job
        turn, cycle = self._turn, self._cycle
        if not (turn and cycle and cycle.marked and self._turn_key == (event.address, event.submitter)):
            turn, cycle = self._turn_for(event), self._cycle
        assert turn and cycle
        reason = event.reason
        turn.rejected[reason] = turn.rejected.get(reason, 0) + 1
        turn.stopped, turn.stopped_at = event, turn.schedd.jobs.get(event.job)
        if reason in POOL_FULL:
            cycle.full = True
        elif reason in OVER_SHARE:
            turn.limited = event
        known = turn.stopped_at
        ran_later = known and known.attempts and known.attempts[-1].began >= event.time
        if known and ran_later and known.events is None and (reason == NO_MATCH or reason in POOL_FULL):
            if self._attaches_all or not known.submitter:
                self._attach(event, turn, event.job)
            self._answered = True
            return  # it waited its turn, and then had one
        if event.count is not None:
            place: dict[str, Any] = {"source": event.source, "offset": event.offset, "time": event.time}
            self._requested(ev.Requested(**place, job=event.job, autocluster=event.autocluster, count=event.count))
            self._answered = True
        job, event = self._attach(event, turn, event.job)
        turn.stopped_at = job
        demand = self._demand(job)
        demand.cut_short = self._cache_line or demand.cut_short
        wait = demand.wait
        if wait is None or (wait.last_cycle is not cycle and self._was_served(job, wait)):
            wait = demand.wait = Wait(job, event, cycle)
        wait.cycles += wait.last_cycle is not cycle
        wait.last, wait.last_cycle, wait.request = event, cycle, self._request or wait.request
        wait.fits = wait.fits or reason != NO_MATCH
        self._waits.append((wait, turn, cycle.matched))

    def _preempting(self, event: ev.Preempting) -> None:
        assert event.slot
        machine = machine_of(event.slot)
        if machine not in self._timetables:
            self._timetables[machine] = Timetable(self._attempts_on.get(machine, ()), span_of_attempt)
        for attempt in reversed(self._timetables[machine].at(event.time, 1)):
            same_user = attempt.job.submitter in (None, user_of(event.victim))
            time = event.time + attempt.job.schedd.offset
            if attempt.slot == event.slot and same_user and attempt.began <= time and attempt.contains(time, 1):
                self._builder.attach_foreign(event, attempt.job, attempt, True)
                return
        self._builder.incidents.append(event)

    def _other(self, event: ev.Event) -> None:
        if isinstance(event, ev.SlotsCounted):
            self._cycle_at(event).slots = event
        elif isinstance(event, ev.MatchListEmpty):
            self._cache_line = event
        elif isinstance(event, ev.GroupTurn | ev.GroupUsage | ev.GroupAtQuota | ev.GroupUnserved):
            self._builder.groups.add(event.group)
            if isinstance(event, ev.GroupUnserved):
                self._cycle_at(event).groups_unserved[event.group] = event
            elif isinstance(event, ev.GroupUsage):
                self._cycle_at(event).group_rows[event.group] = event
            used_up = isinstance(event, ev.GroupUsage) and event.usage >= event.quota > 0 and event.surplus == "N"
            if isinstance(event, ev.GroupAtQuota) or (used_up and isinstance(event, ev.GroupUsage)):
                self._cycle_at(event).groups_at_quota.setdefault(event.group, event)
        elif isinstance(event, ev.Skipped):
            self._close()
        else:
            self._builder.leave_unowned(event)

    def _add_siblings_matches(self, job: Timeline) -> None:
        """The schedd may put this job on a slot that was matched under another id."""
        for attempt in job.attempts:
            machine = self._builder.hosts.find(attempt.machine or "")
            matches = self._matches.get(machine.name, []) if machine and not attempt.reused else []
            high = bisect_right(matches, attempt.began + 1, key=lambda each: each[0].time)
            for match, other in reversed(matches[max(0, high - 50) : high]):
                mine = other.schedd is job.schedd and other.submitter == job.submitter
                same_slot = (attempt.slot or "").startswith((match.slot or "").partition("@")[0])
                if mine and same_slot and attempt.began - match.time <= _SLOWEST_CLAIM:
                    if other is not job:
                        self._builder.attach_foreign(
                            match.replace(time=match.time - job.schedd.offset), job, None, True
                        )
                    break
