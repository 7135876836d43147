"""The attempts and claims that went to one machine, found by job, slot and time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

from condor_trace.correlate.builder import (
    PoolBuilder,
    open_attempt,
)
from condor_trace.model import events as ev
from condor_trace.model.hosts import Machine
from condor_trace.model.jobs import (
    SHADOW,
    STARTER,
    SUBMIT_SIDE,
    Attempt,
    FailedClaim,
    start_of,
)
from condor_trace.model.names import Address, parent_label, slot_label
from condor_trace.reading.log import by_time

_SLOW_START = 3600
"""How long after its shadow began a startd may name a job: a connection can be slow, or a slot still busy."""
_NEARBY = 20
"""So many attempts are tried beyond those that began at the right time, as a run may be long or its start unknown."""


def fits(attempt: Attempt, label: str | None) -> bool:
    """The schedd may know only the partitionable slot, and a single-slot machine names none."""
    own = slot_label(attempt.slot or "")
    return not label or not own or own == label or (not attempt.seen_by & SHADOW and own == parent_label(label))


class MachineJoin:
    def __init__(
        self, builder: PoolBuilder, machine: Machine, attempts: Sequence[Attempt], claims: Sequence[FailedClaim]
    ) -> None:
        self.builder, self.machine = builder, machine
        self.attempts = sorted(attempts, key=start_of)
        self.claims = sorted(claims, key=by_time)
        self._by_job: dict[str, list[Attempt]] = {}
        self._by_label: dict[str | None, list[Attempt]] = {}
        for attempt in self.attempts:
            self._index(attempt)

    def _index(self, attempt: Attempt) -> None:
        insort(self._by_job.setdefault(attempt.job.id, []), attempt, key=start_of)
        self._by_label.setdefault(slot_label(attempt.slot or ""), []).append(attempt)

    def attempts_on(self, label: str | None) -> list[Attempt]:
        return self._by_label.get(label, [])

    def named(self, event: ev.Event, label: str | None, side: int) -> Attempt | None:
        """The attempt of the job that this line names."""
        best, distance = None, float("inf")
        for attempt in self._of_its_job(event):
            if attempt.seen_by & side or not fits(attempt, label) or (attempt.evidence and attempt.was_turned_away):
                continue
            time = event.time + attempt.job.schedd.offset
            gap = abs(time - attempt.began)
            if (
                gap < distance - 1
                and attempt.contains(time, self.builder.window)
                and (side == STARTER or gap <= _SLOW_START)
            ):
                best, distance = attempt, gap
        return best

    def _of_its_job(self, event: ev.Event) -> Sequence[Attempt]:
        """A job in a loop may have come to this machine thousands of times."""
        attempts = self._by_job.get(event.job or "", ())
        if len(attempts) <= _NEARBY:
            return attempts
        low = bisect_left(attempts, event.time - self.builder.window, key=start_of)
        high = bisect_right(attempts, event.time + self.builder.window, key=start_of)
        return attempts[max(0, low - _NEARBY) : high + _NEARBY]

    def running(self, label: str | None, time: float) -> Attempt | None:
        """The attempt that holds a slot at this time."""
        attempts = self._by_label.get(label, [])
        high = bisect_right(attempts, time + 1, key=start_of)
        before = reversed(attempts[max(0, high - _NEARBY) : high])
        latest = next((each for each in before if not each.was_turned_away), None)
        return latest if latest and latest.contains(time + latest.job.schedd.offset, self.builder.window) else None

    def adopt(self, event: ev.Event, label: str | None, peer: Address) -> Attempt | None:
        """An attempt that only this machine's logs show."""
        assert event.job
        schedds = self.builder.schedds
        schedd = self.builder.schedd_at(peer) or next((each for each in schedds if not each.ips), None)
        schedd = schedd or (schedds[0] if len(schedds) == 1 and not peer.ip else self.builder.add_schedd(peer))
        time = event.time + schedd.offset
        known = schedd.jobs[event.job].as_of(time) if event.job in schedd.jobs else None
        if schedd.covers(time, "schedd", "shadow") or (
            known and any(a.contains(time, 60) for a in known.attempts[-3:] if a.seen_by & SUBMIT_SIDE)
        ):
            return None
        attempt = open_attempt(self.builder.job(schedd, event.job, time), event)
        attempt.began, attempt.slot = time, f"{label}@{self.machine.name}" if label else self.machine.name
        self._index(attempt)
        return attempt
