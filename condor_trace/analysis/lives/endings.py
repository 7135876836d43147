"""How a daemon's runs ended: in crashes, or in stops that someone ordered.

Its own log and its master's may both tell.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from operator import attrgetter

from condor_trace.analysis.lives.lines import Lines
from condor_trace.model import events as ev
from condor_trace.model.clock import Span
from condor_trace.reasons.decode import Reason, decode_daemon
from condor_trace.reasons.text import plain_addresses

_SAME_END = 30
"""Seconds by which the master may notice a death after the daemon's own last word."""
_JUST_ABOVE, _MOST_ABOVE = 2, 3
_ASKED_NOT_TO_RESTART = 99
_IN_PASSING = (ev.UpdateFailed, ev.ConnectFailed, ev.ShutdownOrdered, ev.FatalError, ev.StackDump, ev.PermissionDenied)
_time = attrgetter("time")


class Crash:
    def __init__(self, sight: ev.Event) -> None:
        self.time, self.sights = sight.time, [sight]
        self.above: list[ev.Trouble] = []
        """The errors just above its fatal line."""

    @property
    def lines(self) -> list[ev.Event]:
        """The most telling first."""
        own = [each for each in self.sights if isinstance(each, ev.FatalError | ev.StackDump)]
        return list(dict.fromkeys([*self.above[-1:], *own, *self.sights, *self.above]))

    @property
    def reason(self) -> Reason:
        own = [each.reason for each in self.sights if isinstance(each, ev.FatalError | ev.StackDump)]
        outside = list(filter(None, map(_as_seen_from_outside, self.sights)))
        is_fatal = any(isinstance(each, ev.FatalError) for each in self.sights)
        said = [*(each.reason for each in self.above), *own[:1], *([] if is_fatal else outside[:1])]
        return decode_daemon(plain_addresses(" | ".join(said)))


class Stop:
    def __init__(self, first: ev.Event) -> None:
        self.time, self.lines = first.time, [first]
        self.ended: float | None = None
        self.restarts = False

    @property
    def span(self) -> Span:
        """From the order until its ads and claims have had time to go."""
        return self.time - 1, (self.ended or float("inf")) + _SAME_END

    @property
    def manner(self) -> str:
        words = " ".join(getattr(each, "manner", "") + getattr(each, "order", "").lower() for each in self.lines)
        return next((manner for manner in ("peaceful", "fast") if manner in words), "graceful")


def _as_seen_from_outside(sight: ev.Event) -> str | None:
    if isinstance(sight, ev.ChildUnstartable):
        why = sight.reason.partition(", ")[2] if sight.reason.startswith("errno=") else sight.reason
        return f"{sight.path}: Cannot execute{': ' + why if why else ''}"
    if isinstance(sight, ev.DaemonExited):
        return f"exited with status {sight.status}"
    is_told = isinstance(sight, ev.ChildDied | ev.StarterDied | ev.ShadowDied | ev.ShadowException)
    return getattr(sight, "reason", None) if is_told else None


def is_a_death(line: ev.Event) -> bool:
    if isinstance(line, ev.DaemonExited):
        return line.status not in (0, _ASKED_NOT_TO_RESTART)
    return isinstance(line, ev.FatalError | ev.StackDump | ev.ChildDied | ev.ChildUnstartable)


def crashes(lines: Lines) -> list[Crash]:
    found = [Crash(each) for each in lines.masters if is_a_death(each)]
    banner = float("-inf")
    for line in lines.own:
        if is_a_death(line):
            crash = _sighted(found, line, max(banner, line.time - _JUST_ABOVE), line.time + _SAME_END)
            crash.time = min(crash.time, line.time)
            if isinstance(line, ev.FatalError):
                crash.above = _errors_above(lines.own, line, banner)
        elif isinstance(line, ev.DaemonStarted):
            if line.abrupt:
                _sighted(found, line, banner, line.time, latest=True)
            banner = line.time
    return found


def _sighted(found: list[Crash], line: ev.Event, first: float, last: float, latest: bool = False) -> Crash:
    """The crash of that period, which this line shows too, or else a new one."""
    low, high = bisect_left(found, first, key=_time), bisect_right(found, last, key=_time)
    if low == high:
        found.insert(high, crash := Crash(line))
        return crash
    crash = found[high - 1 if latest else low]
    crash.sights.append(line)
    return crash


def _errors_above(own: list[ev.Event], fatal: ev.FatalError, banner: float) -> list[ev.Trouble]:
    low = bisect_left(own, max(banner, fatal.time - _JUST_ABOVE), key=_time)
    near = own[low : bisect_right(own, fatal.time, key=_time)]
    errors = (each for each in near if isinstance(each, ev.Trouble) and not isinstance(each, _IN_PASSING))
    return [each for each in errors if each.offset < fatal.offset][-_MOST_ABOVE:]


def stops(lines: Lines, masters_own: list[ev.Event]) -> list[Stop]:
    """`masters_own` has the orders that are for all daemons of the host."""
    found: list[Stop] = []
    current = None
    for line in sorted([*lines.masters, *lines.own], key=_time):
        is_exit = isinstance(line, ev.ChildExited | ev.DaemonExited) and not is_a_death(line)
        if is_exit or isinstance(line, ev.ShutdownOrdered) or (isinstance(line, ev.AdminOrder) and "OFF" in line.order):
            if current is None and not (found and is_exit and line.time - (found[-1].ended or 0) <= _JUST_ABOVE):
                found.append(current := Stop(line))
            elif current:
                current.lines.append(line)
            if current and is_exit:
                current.ended = current.ended or line.time
        elif isinstance(line, ev.RestartPlanned) and current:
            current.restarts = True
        elif isinstance(line, ev.DaemonStarted | ev.ChildStarted) or is_a_death(line):
            if current:
                current.restarts, current.ended = not is_a_death(line), current.ended or line.time
            current = None
    orders = [each.time for each in masters_own if isinstance(each, ev.AdminOrder) and "RESTART" in each.order.upper()]
    for stop in found:
        stop.restarts |= any(stop.time - _SAME_END <= time <= (stop.ended or stop.time) + _SAME_END for time in orders)
    return found
