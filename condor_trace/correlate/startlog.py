"""Joins a machine's StartLog to the attempts and claims that went there."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from condor_trace.correlate.builder import with_one_more
from condor_trace.correlate.machine import MachineJoin, fits
from condor_trace.model import events as ev
from condor_trace.model.jobs import SHADOW, STARTD, Attempt, FailedClaim, start_of
from condor_trace.model.names import Address, parent_label, parse_address, slot_label, user_of
from condor_trace.reading.log import by_time

_MOST_EARLY = 200
_CLAIM_TROUBLE = (ev.ClaimDeclined, ev.ClaimingFailed, ev.AdDump, ev.Analysis)


class StartLogJoin:
    def __init__(self, join: MachineJoin) -> None:
        self._join, self._builder, self._machine = join, join.builder, join.machine
        self._turned_away = [attempt for attempt in join.attempts if attempt.evidence and attempt.was_turned_away]
        self._current: dict[str | None, Attempt | None] = {}
        self._early: dict[str | None, list[ev.Event]] = {}
        """Each slot's lines since it was last free, which go to its next attempt."""
        self._owners: dict[str | None, str] = {}
        self._request: ev.ActivationRequested | None = None
        self._declined: ev.ActivationDeclined | None = None
        self._claim_lines: list[ev.Event] = []
        self._killed: set[int] = set()
        """The starters that the startd has just killed itself."""
        self._carved: dict[str | None, ev.SlotSized] = {}

    def run(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if self._declined and self._close_activation(event):
                continue
            if self._claim_lines and self._ends_claim(event):
                self._close_claim()
            if isinstance(event, ev.ActivationRequested):
                self._request = event
                self._free(event.slot).append(event)
            elif isinstance(event, ev.JobAssigned):
                self._assigned(event)
            elif isinstance(event, ev.ActivationDeclined):
                self._declined = event
            elif isinstance(event, _CLAIM_TROUBLE):
                self._claim_lines.append(event)
            else:
                self._other(event)
        if self._declined:
            self._close_activation(None)
        self._close_claim()

    def _free(self, label: str | None) -> list[ev.Event]:
        self._current[label] = None
        early = self._early.setdefault(label, [])
        del early[:-_MOST_EARLY]
        return early

    def _take(self, attempt: Attempt, label: str | None, inferred: bool) -> None:
        attempt.seen_by |= STARTD
        self._current[label] = attempt
        if label and not attempt.seen_by & SHADOW:
            attempt.slot = f"{label}@{attempt.machine}"
        for early in self._early.pop(label, ()):
            self._builder.attach_foreign(early, attempt.job, attempt, inferred)
        self._request = None

    def _peer(self) -> Address:
        return parse_address(self._request.peer) if self._request else Address(None)

    def _assigned(self, event: ev.JobAssigned) -> None:
        attempt = self._join.named(event, event.slot, STARTD) or self._join.adopt(event, event.slot, self._peer())
        if attempt is None:
            self._free(event.slot).clear()
            return
        if attempt.job.submitter is None and event.slot in self._owners:
            attempt.job.submitter = user_of(self._owners[event.slot])
        self._take(attempt, event.slot, False)
        self._builder.attach_foreign(event, attempt.job, attempt)

    def _close_activation(self, following: ev.Event | None) -> bool:
        """Join a refusal, which names no job unless an analysis follows. True if that was `following`."""
        declined, self._declined = self._declined, None
        assert declined
        analysis = following if isinstance(following, ev.Analysis) and following.time - declined.time <= 1 else None
        lines = [declined, *([analysis] if analysis else [])]
        job_id = analysis.job if analysis else None
        if attempt := self._refused_attempt(declined, job_id):
            self._take(attempt, declined.slot, not job_id)
            for line in lines:
                self._builder.attach_foreign(line, attempt.job, attempt, not job_id)
        else:
            self._free(declined.slot).clear()
            self._builder.incidents.append(declined.replace(analysis=analysis))
        return analysis is not None

    def _refused_attempt(self, declined: ev.ActivationDeclined, job_id: str | None) -> Attempt | None:
        """Refusals in one second are told apart by their order."""
        window, ip = self._builder.window, self._peer().ip
        low = bisect_left(self._turned_away, declined.time - max(window, 60), key=start_of)
        high = bisect_right(self._turned_away, declined.time + window, key=start_of)
        candidates = [
            attempt
            for attempt in self._turned_away[low:high]
            if not attempt.seen_by & STARTD
            and fits(attempt, declined.slot)
            and job_id in (None, attempt.job.id)
            and attempt.contains(declined.time + attempt.job.schedd.offset, window)
            and not (ip and (other := self._builder.schedd_at(Address(ip))) and other is not attempt.job.schedd)
        ]
        return min(candidates, key=lambda each: max(1.5, abs(start_of(each) - declined.time)), default=None)

    def _ends_claim(self, event: ev.Event) -> bool:
        last = self._claim_lines[-1]
        if event.time - last.time > 2 or isinstance(event, ev.ActivationRequested | ev.Skipped):
            return True
        if isinstance(last, ev.ClaimingFailed):
            return isinstance(event, _CLAIM_TROUBLE) and not isinstance(event, ev.ClaimingFailed)
        declined = any(isinstance(line, ev.ClaimDeclined) for line in self._claim_lines)
        return declined and isinstance(event, ev.ClaimDeclined | ev.Analysis)

    def _close_claim(self) -> None:
        lines, self._claim_lines = self._claim_lines, []
        # A first analysis alone is harmless: the startd tries again without its own edits to the request.
        if not any(isinstance(line, ev.ClaimDeclined | ev.ClaimingFailed) for line in lines):
            if not (lines and self._failed_claim(lines)):
                return
        claim = self._failed_claim(lines)
        if claim is None:
            claim = FailedClaim(None, self._machine.name, lines[0])
            claim.evidence = ()
            self._builder.failed_claims.append(claim)
        named = any(line.job for line in lines)
        for line in lines:
            if claim.job:
                line = self._builder.on_clock_of(claim.job, line, inferred=not named)
                self._builder.list_in_timeline(line, claim.job)
            claim.evidence = with_one_more(claim.evidence, line)

    def _failed_claim(self, lines: list[ev.Event]) -> FailedClaim | None:
        time, claims = lines[0].time, self._join.claims
        job_id = next((line.job for line in lines if line.job), None)
        label = next((line.slot for line in reversed(lines) if line.slot), None)
        low = bisect_left(claims, time - self._builder.window, key=by_time)
        for claim in claims[low : bisect_right(claims, time + self._builder.window, key=by_time)]:
            own = slot_label(claim.opened.slot or "")
            same_slot = not label or not own or parent_label(own) == parent_label(label)
            if claim.refused and len(claim.evidence) == 1 and same_slot and job_id in (None, claim.opened.job):
                return claim
        return None

    def _other(self, event: ev.Event) -> None:
        label, machine = event.slot, self._machine
        if isinstance(event, ev.Skipped):
            self._current.clear()
            self._early.clear()
            machine.size = machine.half_free_since = None
        elif isinstance(event, ev.SlotSized | ev.SlotDeleted):
            self._resize(event)
        elif isinstance(event, ev.SlotChanged):
            machine.last_change = event
        elif isinstance(event, ev.ClaimAccepted):
            machine.claims += 1
            self._owners[label] = event.submitter
        elif isinstance(event, ev.StarterKilled):
            self._killed.add(event.starter)
        elif isinstance(event, ev.StarterDied) and event.starter in self._killed:
            self._killed.remove(event.starter)
            return  # that is no crash
        if isinstance(event, ev.ClaimAccepted | ev.SlotCreated):
            self._free(label)
        of_whole_machine = not label and None not in self._current and not isinstance(event, ev.StarterDied)
        if event.is_incident or of_whole_machine:
            self._builder.leave_unowned(event)
        else:
            self._of_slot(event)

    def _of_slot(self, event: ev.Event) -> None:
        label = event.slot
        attempt = self._current[label] if label in self._current else self._join.running(label, event.time)
        if attempt and attempt.contains(event.time + attempt.job.schedd.offset, self._builder.window):
            inferred = not attempt.seen_by & STARTD or attempt.was_turned_away
            self._builder.attach_foreign(event, attempt.job, attempt, inferred)
        elif isinstance(event, ev.Trouble):
            self._builder.leave_unowned(event)
        elif isinstance(event, ev.SlotDeleted):
            self._free(label).clear()
        elif isinstance(event, ev.ClaimAccepted | ev.SlotCreated) or self._early.get(label):
            self._free(label).append(event)

    def _resize(self, event: ev.SlotSized | ev.SlotDeleted) -> None:
        machine = self._machine
        if isinstance(event, ev.SlotDeleted):
            self._carved.pop(event.slot, None)
        elif event.slot and parent_label(event.slot) != event.slot:
            self._carved[event.slot] = event
        elif event.slot == "slot1":
            machine.size, self._carved = event, {}
        else:
            machine.size = None  # static slots
        size = machine.size
        half_free = (
            size
            and sum(each.cpus for each in self._carved.values()) <= size.cpus / 2 >= 1
            and sum(each.memory for each in self._carved.values()) <= size.memory / 2
        )
        machine.half_free_since = (machine.half_free_since or event.time) if half_free else None
