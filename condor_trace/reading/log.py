"""One daemon's log on one host: its rotated files in order, read on the submit host's clock."""

from __future__ import annotations

import heapq
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC
from functools import partial
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock, Span
from condor_trace.model.jobs import Schedd
from condor_trace.parsers.catalogue import OntoClock, Wanted
from condor_trace.parsers.plain_runs import of_ads, of_events
from condor_trace.parsers.plain_runs.batches import Reading
from condor_trace.reading.pieces import Piece, ReadPiece, pieces_of, read_here
from condor_trace.reading.workers import Workers
from condor_trace.sources.layouts import Layout
from condor_trace.sources.source import Range, Source

ALWAYS: Span = (-math.inf, math.inf)
by_time = attrgetter("time")
_READERS_OF_PLAIN_RUNS = {Layout.EVENTS: of_events.read, Layout.LONG_ADS: of_ads.read}
_FEW_SPANS = 16
_SEEK_BYTES = 1 << 14
"""Reading so many bytes takes as long as finding the two ends of a span."""


class Shift(NamedTuple):
    """Seconds to add to a log's own times. They change where daylight saving begins on only one of two hosts."""

    seconds: tuple[float, ...] = (0,)
    changes: tuple[float, ...] = ()
    basis: str | None = None
    """`estimated`, `given` or `assumed`; None on the submit host itself."""

    def at(self, time: float) -> float:
        return self.seconds[bisect_right(self.changes, time)]

    def onto(self, time: float) -> float:
        return time + self.at(time)

    def plus(self, seconds: float) -> Shift:
        return self._replace(seconds=tuple(each + seconds for each in self.seconds))


class Selection(NamedTuple):
    """Which records to read: those of these times, those that hold a needle, and those already found."""

    spans: Sequence[Span] = (ALWAYS,)
    needles: Sequence[tuple[re.Pattern[bytes], Span]] = ()
    found: Sequence[tuple[Source, Range]] = ()
    within: Span = ALWAYS
    gap: int = 0
    """Records up to so many bytes apart are read with all that lies between them, which is quicker than one by one."""


_EVERYTHING = Selection()


def merged(intervals: Iterable[tuple[float, float]], gap: float = 0) -> list[tuple[float, float]]:
    result: list[tuple[float, float]] = []
    for first, last in sorted(intervals):
        if result and first <= result[-1][1] + gap:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return result


def _worth_seeking(spans: list[Span], source: Source) -> list[Span]:
    """Many spans in a small file are read as one."""
    return [(spans[0][0], spans[-1][1])] if len(spans) > max(_FEW_SPANS, source.size / _SEEK_BYTES) else spans


class Log:
    def __init__(self, sources: list[Source], progress: Callable[[int], None]) -> None:
        self.sources, self._progress = sources, progress
        self.daemon = sources[0].daemon
        self.shift = Shift()

    @property
    def absolute(self) -> bool:
        return self.sources[-1].absolute

    @property
    def clock(self) -> Clock:
        """How its own times are shown."""
        source = self.sources[-1]
        if not self.absolute:
            return Clock(None, source.repeated_hour and source.repeated_hour.start)
        stamp = source.stamp(source.edges[0][0]) if source.edges else None
        return Clock(source.zone or (stamp and stamp.zone) or UTC)

    @property
    def span(self) -> Span | None:
        spans = [span for source in self.sources if (span := source.span)]
        if not spans:
            return None
        first, last = spans[0] if len(spans) == 1 else (min(spans)[0], max(span[1] for span in spans))
        return self._onto(first), self._onto(last)

    def last_line(self, until: float) -> ev.Event | None:
        for source in reversed(self.sources):
            stamp = source.stamp_before(until - self.shift.at(until))
            if stamp and (time := source.time(*stamp)) is not None:
                return ev.Routine(source=source, offset=stamp[1], time=self.shift.onto(time))
        return None

    def between(self, source: Source, span: Span) -> Range:
        return source.between(span[0] - max(self.shift.seconds), span[1] - min(self.shift.seconds))

    def find(self, needle: re.Pattern[bytes], span: Span = ALWAYS) -> list[tuple[Source, Range]]:
        return [(source, hit) for source in self.sources for hit in source.find(needle, *self.between(source, span))]

    def opening(self, size: int) -> Selection:
        source = self.sources[0]
        return Selection((), found=[(source, (source.start, source.record_at(source.start + size)))])

    def ranges(self, selection: Selection) -> list[tuple[Source, list[Range]]]:
        hits = [*selection.found, *(hit for needle in selection.needles for hit in self.find(*needle))]
        spans = merged(selection.spans)
        chosen = []
        for source in self.sources:
            wanted = [self.between(source, span) for span in _worth_seeking(spans, source)]
            wanted += [hit for own, hit in hits if own is source]
            ranges = [(int(start), int(end)) for start, end in merged(wanted, selection.gap) if start < end]
            if ranges:
                chosen.append((source, ranges))
        return chosen

    def pieces(self, depth: Wanted, selection: Selection) -> Iterator[tuple[Piece, OntoClock]]:
        """What `events` will read."""
        for source, ranges in self.ranges(selection):
            yield from ((piece, self._onto) for part in ranges for piece in pieces_of(source, part, depth))

    def events(
        self, depth: Wanted, selection: Selection = _EVERYTHING, read: ReadPiece = read_here
    ) -> Iterator[ev.Event]:
        """In the order written. A `Skipped` stands wherever records were passed over."""
        chosen = self.ranges(selection)
        streams = [chain.from_iterable(self._batches(*each, depth, selection.within, read)) for each in chosen]
        spans = [source.span or ALWAYS for source, _ in chosen]
        if any(before[1] > after[0] + 2 for before, after in pairwise(spans)):
            return iter(heapq.merge(*streams, key=by_time))
        return chain.from_iterable(streams)

    @property
    def may_have_plain_runs(self) -> bool:
        source = self.sources[0]  # each file of records is a log of its own
        return source.layout in _READERS_OF_PLAIN_RUNS and not (source.excerpt or source.undated)

    def with_plain_runs(
        self, schedd: Schedd, is_followed: Callable[[str], bool], workers: Workers
    ) -> Iterator[ev.Event]:
        """All of a file of records."""
        for source in self.sources:
            source.consulted = True
            each_part = partial(workers.each_part, source, self._onto, self._progress)
            yield from _READERS_OF_PLAIN_RUNS[source.layout](
                source, Reading(schedd, is_followed, self._onto, each_part)
            )

    @property
    def _onto(self) -> OntoClock:
        return self.shift.onto if any(self.shift.seconds) else float

    def _of_a_range(self, source: Source, part: Range, depth: Wanted, read: ReadPiece) -> Iterator[list[ev.Event]]:
        flaws = len(source.flaws)
        for piece in pieces_of(source, part, depth):
            yield from read(piece, self._onto)
            if len(source.flaws) > flaws:  # it says how far the file was read
                break

    def _batches(
        self, source: Source, ranges: list[Range], depth: Wanted, within: Span, read: ReadPiece
    ) -> Iterator[list[ev.Event]]:
        source.consulted = True
        for start, end in ranges:
            batches = self._of_a_range(source, (start, end), depth, read)
            if source.excerpt:
                batches = iter([sorted(chain.from_iterable(batches), key=by_time)])
            skipped, done = start > source.start, start
            for batch in batches:
                if batch:
                    self._progress(max(0, batch[-1].offset - done))
                    done = batch[-1].offset
                if within != ALWAYS:
                    batch = [_as_of(within[1], event) for event in batch if within[0] <= event.time <= within[1]]
                if skipped and batch:
                    skipped = False
                    yield [ev.Skipped(source=source, offset=start, time=batch[0].time)]
                yield batch


def _as_of(time: float, event: ev.Event) -> ev.Event:
    """The record of a run is dated by its start, and must not tell of an end that lies after the period."""
    if isinstance(event, ev.RunRecord) and event.time + (event.duration or 0) > time:
        return event.replace(duration=None, code=None, subcode=None, reason="")
    return event
