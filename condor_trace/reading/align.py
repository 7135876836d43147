"""Estimates how far one host's clock is from another's, from pairs of lines that are written together."""

from __future__ import annotations

import re
import time as system_time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.jobs import Schedd
from condor_trace.parsers.catalogue import Depth, Wanted
from condor_trace.reading.log import Log, Selection, Shift
from condor_trace.sources.source import Range, Source

ZONE_STEP = 900
_FARTHEST = 27 * 3600
_AGREEMENT = 2
_SAMPLES, _SAMPLE_BYTES, _PER_SAMPLE = 5, 1 << 16, 8
WHOLE_SAMPLE = _SAMPLES * _PER_SAMPLE
_MOST_PER_KEY, _MOST_VOTES = 32, 100_000

Anchor = tuple[Hashable, float]
Known = Mapping[Hashable, Sequence[float]]
"""When the submit host logged each thing that the other host logs too."""


class Tolerance(NamedTuple):
    lag: float
    """An offset this close to a whole zone is taken as that zone: the two lines are not quite simultaneous."""
    lone: float
    """How far from a whole zone an offset may be that fewer than three pairs support."""


def _skew(seconds: float) -> float:
    return abs(seconds - round(seconds / ZONE_STEP) * ZONE_STEP)


def _vote(deltas: list[float], tolerance: Tolerance) -> float | None:
    """The median of the largest group that agrees. Periodic lines tie, and then a whole zone wins."""
    deltas.sort()
    width = max(_AGREEMENT, tolerance.lag / 2)
    distinct = dict.fromkeys(deltas)
    groups = {each: (bisect_left(deltas, each - width), bisect_right(deltas, each + width)) for each in distinct}
    support = {each: high - low for each, (low, high) in groups.items()}
    most = max(support.values(), default=0)
    plausible = [each for each in support if support[each] * 2 >= most and _skew(each) <= tolerance.lag]
    best = min(plausible or support, key=lambda each: (-support[each], abs(each)), default=None)
    if best is None or (support[best] < 3 and _skew(best) > tolerance.lone):
        return None
    lag = tolerance.lag if support[best] >= 3 else max(tolerance.lag, _AGREEMENT)  # one start may just be slow
    seconds = deltas[(sum(groups[best]) - 1) // 2]
    return round(seconds / ZONE_STEP) * ZONE_STEP if _skew(seconds) <= lag else round(seconds)


def estimate(anchors: Iterable[Anchor], known: Known, tolerance: Tolerance) -> Shift | None:
    deltas: list[float] = []
    certain: list[tuple[float, float]] = []
    by_key: dict[Hashable, set[float]] = {}
    for key, time in anchors:  # many matches of one second are one witness
        by_key.setdefault(key, set()).add(time)
    for key, own in by_key.items():
        times, others = sorted(own), sorted(known.get(key, ()))
        for time in times:
            if len(near := _within_reach(others, time)) == 1:
                certain.append((time, others[near[0]] - time))
        # Each line of the shorter side should have its pair on the longer, so only the shorter is thinned.
        times, others = (_thinned(times), others) if len(times) <= len(others) else (times, _thinned(others))
        for time in times:
            if len(deltas) < _MOST_VOTES:
                deltas += [others[index] - time for index in _within_reach(others, time)]
    overall = _vote(deltas, tolerance)
    return None if overall is None else _in_pieces(sorted(certain), overall, tolerance)


def _within_reach(times: list[float], time: float) -> range:
    return range(bisect_left(times, time - _FARTHEST), bisect_right(times, time + _FARTHEST))


def _thinned(times: list[float]) -> list[float]:
    """Of a job in a loop. Its turns may be all alike, and then only the first and the last show the offset."""
    if len(times) <= _MOST_PER_KEY:
        return times
    return [times[step * (len(times) - 1) // (_MOST_PER_KEY - 1)] for step in range(_MOST_PER_KEY)]


def _in_pieces(pairs: list[tuple[float, float]], overall: float, tolerance: Tolerance) -> Shift:
    """A new piece begins where three pairs in a row agree on another offset."""
    first = _vote([delta for _, delta in pairs[:9]], tolerance) if len(pairs) >= 6 else None
    seconds, changes = [overall if first is None else first], []
    agreed = 0
    for index, (time, delta) in enumerate(pairs):
        run = [each for _, each in pairs[index : index + 3]]
        step = abs(delta - seconds[-1])
        # Only a change of zone can be told from a slow claim where the lag is long.
        if step <= tolerance.lag + _AGREEMENT or (tolerance.lag > _AGREEMENT and _skew(step) > tolerance.lag):
            agreed = index
        elif len(run) == 3 and max(run) - min(run) <= _AGREEMENT and step > 2 * tolerance.lag:
            seconds.append(_vote(run, tolerance) or 0)
            changes.append((pairs[agreed][0] + time) / 2)
            agreed = index
    return Shift(tuple(seconds) if changes else (overall,), tuple(changes), "estimated")


def sample(log: Log, needle: re.Pattern[bytes], wanted: Wanted = Depth.KEY) -> Iterator[ev.Event]:
    """A few of the records that hold the needle, from all through the log."""
    found: list[tuple[Source, Range]] = []
    for source in log.sources:
        step = max(_SAMPLE_BYTES, (source.size - _SAMPLE_BYTES) // (_SAMPLES - 1))
        if not source.timed and source.size <= _SAMPLE_BYTES * _SAMPLES:
            found += [(source, hit) for hit in source.find(needle, source.start, source.end)]
            continue
        for offset in range(source.start, source.end, step):
            if source.timed:
                hits = source.find(needle, source.record_at(offset), source.record_at(offset + _SAMPLE_BYTES))
            else:  # it has no stamps to find a record's start by, so the first hit may be half of one
                hits = islice(source.find(needle, offset, source.end), int(offset > source.start), None)
            ends_the_file = source.timed and offset > source.start and offset + step >= source.end
            taken = list(hits)[-_PER_SAMPLE:] if ends_the_file else list(islice(hits, _PER_SAMPLE))
            if taken and isinstance(wanted, tuple):  # what lies between is of other kinds, and one read is quicker
                taken = [(taken[0][0], taken[-1][1])]
            found += [(source, hit) for hit in taken]
    return log.events(wanted, Selection((), found=found))


class Aligner:
    """Puts other hosts' logs on the first schedd's clock, and finds out how the schedds' clocks differ."""

    def __init__(self, schedds: list[Schedd], zones_are_given: bool) -> None:
        self._schedds, self._zones_are_given = schedds, zones_are_given
        self._placed = set(schedds[:1])

    def align(self, logs: Sequence[Log], estimates: Callable[[], Mapping[Schedd, Shift]]) -> None:
        """`logs` are of one host, and the first is the one that `estimates` speaks of."""
        leading = logs[0]
        recorded = leading.sources[0].shift
        found = estimates()
        anchored = next((schedd for schedd in found if schedd in self._placed), next(iter(found), None))
        if recorded is not None:
            shift = Shift((recorded,), (), "estimated")
        elif self._zones_are_given and leading.sources[0].zone and self._schedds and self._schedds[0].clock.zone:
            shift = Shift(basis="given")
        elif anchored:
            shift = found[anchored].plus(-anchored.offset)
        else:
            shift = Shift((self._assumed(leading),), (), "assumed")
        for schedd, own in found.items():
            if schedd not in self._placed and shift.basis != "given":
                schedd.offset = own.seconds[0] - shift.seconds[0]
                self._placed.add(schedd)
        for log in logs:
            log.shift = shift

    def _assumed(self, log: Log) -> float:
        if not self._schedds or log.absolute == bool(self._schedds[0].clock.zone):
            return 0
        offset = utc_offset(self._schedds[0], (log.span or (0, 0))[0])
        return offset if log.absolute else -offset


def utc_offset(schedd: Schedd, time: float) -> float:
    """The submit host's, as far as it is known; else this computer's."""
    if schedd.utc_offset is not None:
        return schedd.utc_offset
    offset = schedd.clock.moment(time).utcoffset()
    return offset.total_seconds() if offset else system_time.localtime(time or None).tm_gmtoff
