"""One log file as clean bytes: read in chunks of whole records, and entered by text or by time."""

from __future__ import annotations

import copy
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from functools import cache
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

from condor_trace.model.clock import HOUR, Span, wall_moment
from condor_trace.model.events import Event
from condor_trace.sources.layouts import EVENT_HEAD, RECORD_STARTS, Layout
from condor_trace.sources.limits import MAX_LINE, MAX_RECORD, UnusableFile, too_long
from condor_trace.sources.stamps import SECONDS, Stamp, StampFormat, are_plainly_in_order
from condor_trace.sources.store import Store

CHUNK = 1 << 18
SMALL = 1 << 14
"""A file of this size may be a paste in any order, so it is read whole rather than searched by time."""
_SCANNED = 1 << 17
"""A chunk of this size and its events stay in the processor's cache."""
_PROBE = 1 << 11
_NUL_TO_NEWLINE = bytes.maketrans(b"\0\r", b"\n ")
_NUL_TO_SPACE = bytes.maketrans(b"\0\r", b"  ")  # an empty line would end an ad
_ENDS_AN_ATTRIBUTE = re.compile(rb"\n")

_TIMED = (Layout.DAEMON, Layout.EVENTS)

Range = tuple[int, int]
Quote = tuple[int, str]
"""A record's line number and its text."""


class RepeatedHour(NamedTuple):
    """An autumn hour that the file's host lived twice, and where the file begins it again."""

    start: float
    offset: int


class Banner(NamedTuple):
    """What a file says of itself."""

    host: str | None = None
    ip: str | None = None
    version: str | None = None
    slot: str | None = None
    peers: tuple[tuple[str, str], ...] = ()
    """Other hosts' IP addresses, each with its name."""


_NO_BANNER = Banner()


def _cleaned(data: bytes, layout: Layout) -> bytes:
    if b"\0" in data or b"\r" in data:  # a crash leaves NULs in an otherwise clean log
        data = data.translate(_NUL_TO_NEWLINE if layout in _TIMED else _NUL_TO_SPACE)
    return b"\n" + data


@cache
def _stamp_pattern(layout: Layout, stamp: bytes) -> re.Pattern[bytes]:
    before = {Layout.DAEMON: rb"\n", Layout.EVENTS: rb"\n" + EVENT_HEAD}.get(layout, rb'"EventTime"(?:><s>|: *")')
    return re.compile(rb"%b(%b)" % (before, stamp))


class Source:
    """The attributes that few files change are set here, as a submit folder has thousands of logs."""

    undated = False
    line_numbers: Sequence[int] | None = None
    """The given file's line for each line of the store, where mending moved them."""
    excerpt = False
    """Whether these are lines that someone picked, so that a missing one proves nothing."""
    syslog = False

    # How its stamps are read.
    day_first = year_known = False
    zone: tzinfo | None = None
    utc_offset = 0.0
    """Added to stamps with a zone, in a file that has local ones too."""
    repeated_hour: RepeatedHour | None = None

    shift: float | None = None
    """Seconds to add to reach the submit host's clock, where a bundle records them."""

    def __init__(self, path: str, store: Store, layout: Layout, stamps: StampFormat, modified: float) -> None:
        self.path, self.store, self.layout, self.stamps, self.modified = path, store, layout, stamps, modified
        self.name = path
        """The path that the lines first had: grep puts it in front of them."""
        self.start, self.end = 0, store.size
        self.timed = layout in _TIMED
        self.near = modified
        self.consulted = False
        self.flaws: list[str] = []
        """What could not be read in it."""

        # What later layers find out.
        self.daemon = "unknown"
        self.banner = _NO_BANNER
        self.host: str | None = None
        self.ip: str | None = None
        """These two are set by `reading.hosts` alone."""
        self.holds_epochs = False
        """Whether it has no stamps, but times in seconds since the epoch, as ads do."""

        self._starts = RECORD_STARTS.get(layout, stamps.at_line_start)
        self._ends = _ENDS_AN_ATTRIBUTE if layout in (Layout.LONG_ADS, Layout.NEW_ADS) else self._starts
        self._stamp = _stamp_pattern(layout, stamps.pattern)
        self._edges: list[tuple[bytes, int]] | None = None
        self._span: tuple[object, Span | None] = (None, None)
        self._edge_stamps: tuple[object, list[tuple[Stamp, int]]] = (None, [])
        """Each has what it was last worked out from, and the result."""

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def slot(self) -> str | None:
        return self.banner.slot

    def part(self, start: int, end: int) -> Source:
        part = copy.copy(self)
        part.start, part.end, part._edges = start, end, None
        return part

    # Records

    def chunks(
        self, start: int | None = None, end: int | None = None, needle: re.Pattern[bytes] | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """Whole records, with the offset of the first. A chunk opens with an added newline.

        So every record follows a newline, and that newline's index is its distance from the offset.
        With a needle, chunks that lack it may be left out.
        """
        position, end = self.start if start is None else start, self.end if end is None else end
        size = usual = CHUNK if needle or self.layout is not Layout.DAEMON else _SCANNED
        try:
            while position < end:
                raw = self.store.peek(position, min(size, end - position))
                if needle and len(raw) == size and not needle.search(raw) and (cut := self._last_record(raw)) > 1:
                    position += cut
                    continue
                data = _cleaned(raw, self.layout)
                whole = len(data) - 1 < size
                cut = len(data) if whole else self._last_record(data)
                if cut > 1:
                    yield position, data[:cut]
                    position, size = position + cut - 1, usual
                elif whole:
                    raise UnusableFile("shrank while it was being read")
                else:
                    size = self._larger(data, size)
        except UnusableFile as error:
            self.flaws.append(f"{error}; it was read only up to byte {position:,}")

    @staticmethod
    def _larger(data: bytes, size: int) -> int:
        if len(data) - data.rfind(b"\n") > MAX_LINE:
            raise too_long("line", MAX_LINE)
        if size > MAX_RECORD:
            raise too_long("record", MAX_RECORD)
        return size * 2

    def _last_record(self, data: bytes) -> int:
        reach = 512
        while True:
            starts = [self._start_of(found) for found in self._starts.finditer(data, max(0, len(data) - reach))]
            if (starts and starts[-1] > 1) or reach > len(data):
                return starts[-1] if starts else 0
            reach *= 8

    def _start_of(self, found: re.Match[bytes]) -> int:
        return found.end() if self.layout is Layout.LONG_ADS else found.start() + 1

    def cuts(self, size: int) -> list[int]:
        """Offsets about so far apart, from its start to its end, at which records begin."""
        cuts = {self.start, self.end}
        for offset in range(self.start + size, self.end, size):
            data = _cleaned(self.store.peek(offset, min(SMALL, self.end - offset)), self.layout)
            if found := self._starts.search(data, 1):
                cuts.add(offset + self._start_of(found) - 1)
        return sorted(cuts)

    def records(self, start: int | None = None, end: int | None = None) -> Iterator[tuple[int, bytes]]:
        for base, chunk in self.chunks(start, end):
            cuts = sorted({1, len(chunk), *map(self._start_of, self._starts.finditer(chunk))})
            for first, last in pairwise(cuts):
                yield base + first - 1, chunk[first:last]

    def find(self, needle: re.Pattern[bytes], start: int, end: int) -> Iterator[Range]:
        """The records that hold the needle."""
        for base, chunk in self.chunks(start, end, needle):
            position = 0
            while found := needle.search(chunk, position):
                first, position = self._record_around(chunk, found.start(), found.end())
                yield base + first - 1, base + position - 1

    def _record_around(self, chunk: bytes, start: int, end: int) -> Range:
        first = start
        while (first := chunk.rfind(b"\n", 0, first)) > 0 and not self._starts.match(chunk, first):
            pass
        opening = self._starts.match(chunk, max(first, 0))
        following = self._starts.search(chunk, max(end - 1, 1))
        return self._start_of(opening) if opening else 1, self._start_of(following) if following else len(chunk)

    # Citing

    def line_at(self, offset: int) -> int:
        index = self.store.newlines_before(offset)
        return index + 1 if self.line_numbers is None else self.line_numbers[index]

    def text_at(self, offset: int) -> str:
        """The record at this offset. Of an ad, only the attribute there."""
        size = 1024
        while True:
            data = self.store.peek(offset, size).replace(b"\0", b"\n")
            following = self._ends.search(data)
            if following or len(data) < size or size > MAX_RECORD:
                text = data[: following.start()] if following else data
                return text.decode(errors="replace").rstrip("\r\n")
            size *= 8

    def quotes(self, offsets: Sequence[int]) -> Iterator[Quote]:
        """Of the records at these offsets, which are in order. It takes a block at a time."""
        done = 0
        while done < len(offsets):
            first = offsets[done]
            block, start = self.store.block_around(first)
            base = first - start
            own = offsets[done : (done := bisect_left(offsets, base + len(block), done + 1))]
            if self.line_numbers is not None or b"\0" in block:
                yield from zip(map(self.line_at, own), map(self.text_at, own), strict=True)
                continue
            starts = [offset - base for offset in own]
            lines = accumulate(map(block.count, repeat(b"\n"), starts, starts[1:]), initial=self.line_at(first))
            texts = [
                block[start : end.start()].decode("utf-8", "replace").rstrip("\r\n")
                if end
                else self.text_at(base + start)
                for start, end in zip(starts, map(self._ends.search, repeat(block), starts), strict=True)
            ]
            yield from zip(lines, texts, strict=True)

    # Time

    def stamp(self, raw: bytes) -> Stamp | None:
        return self.stamps.read(raw, self.near, self.day_first)

    def time(self, raw: bytes, offset: int) -> float | None:
        """Seconds since the epoch if the file is `absolute`, else wall time that never steps back."""
        stamp = self.stamps.read(raw, self.near, self.day_first)
        return stamp and self._time_of(stamp, offset)

    def _time_of(self, stamp: Stamp, offset: int) -> float:
        if stamp.zone:
            return stamp.wall - stamp.utc_offset + (0 if self.zone else self.utc_offset)
        hour = self.repeated_hour
        again = hour is not None and stamp.wall >= hour.start + HOUR * (offset < hour.offset)
        if self.zone:
            return wall_moment(stamp.wall).replace(tzinfo=self.zone, fold=again).timestamp()
        return stamp.wall + HOUR * again

    def timer(self) -> Callable[[bytes, int], float | None]:
        """`time` for neighbouring records, taken in their order. It works out each minute once."""
        minute, start = b"", None

        def time(raw: bytes, offset: int) -> float | None:
            nonlocal minute, start
            second = SECONDS.get(raw[-2:])
            if raw[:-2] != minute or second is None:
                if second is None or raw[-6::3] != b"::" or self.stamps.custom:
                    return self.time(raw, offset)
                minute, start = raw[:-2], self.time(raw[:-2] + b"00", offset)
            return None if start is None else start + second

        return time

    def stamps_in(self, start: int, end: int) -> list[tuple[bytes, int]]:
        """Raw stamps with their offsets. `start` need not be that of a line."""
        lead = start > self.start
        data = _cleaned(self.store.read(start - lead, min(end, self.end) - start + lead), self.layout)[lead:]
        return [(found[1], start + found.start()) for found in self._stamp.finditer(data)]

    def next_stamp(self, offset: int) -> tuple[bytes, int] | None:
        size = 128
        while offset < self.end:
            for raw, at in self.stamps_in(offset, offset + size + 100):
                if self.stamp(raw):
                    return raw, at
            offset, size = offset + size, min(size * 8, CHUNK)
        return None

    def stamp_before(self, time: float) -> tuple[bytes, int] | None:
        """That of the last record up to this time."""
        span = self.span
        if span and time >= span[1]:
            return self.edges[-1]
        start, end = self.between(span[0], time) if span else (0, 0)
        stamps = self.stamps_in(max(start, end - SMALL), end) if start < end else []
        return next((each for each in reversed(stamps) if (self.time(*each) or 0) <= time), None)

    def record_at(self, offset: int) -> int:
        """Where the first record at or after this offset begins."""
        found = self.next_stamp(offset)
        return found[1] if found else self.end

    @property
    def edges(self) -> list[tuple[bytes, int]]:
        """The first and last stamps; all of them in a small file, unless they are plainly in order."""
        if self._edges is None:
            self._edges = [] if self.holds_epochs else self._find_edges()
        return self._edges

    def forget_edges(self) -> None:
        self._edges = None

    def _find_edges(self) -> list[tuple[bytes, int]]:
        if self.size <= SMALL:
            stamps = dict(self.stamps_in(self.start, self.end))
            edges = list(stamps.items())
            return [edges[0], edges[-1]] if len(edges) > 2 and are_plainly_in_order(list(stamps)) else edges
        first, reach = self.next_stamp(self.start), _PROBE
        while first and reach < MAX_RECORD:
            tail = self.stamps_in(max(self.start, self.end - reach), self.end)
            if last := next((each for each in reversed(tail) if self.stamp(each[0])), None):
                return [first, last]
            reach *= 8
        return [first] if first else []

    @property
    def edge_stamps(self) -> list[tuple[Stamp, int]]:
        """Those of the edges that are real dates."""
        basis = (self.edges, self.near, self.day_first)
        if basis != self._edge_stamps[0]:
            self._edge_stamps = (basis, [(stamp, at) for raw, at in self.edges if (stamp := self.stamp(raw))])
        return self._edge_stamps[1]

    @property
    def absolute(self) -> bool:
        return bool(self.zone) or self.holds_epochs or all(stamp.zone for stamp, _ in self.edge_stamps)

    @property
    def span(self) -> Span | None:
        basis = (self._edges, self.near, self.day_first, self.zone, self.utc_offset, self.repeated_hour)
        if basis != self._span[0] or self._edges is None:
            times = [self._time_of(*each) for each in self.edge_stamps]
            self._span = (basis, (min(times), max(times)) if times else None)
        return self._span[1]

    def offset_at(self, time: float) -> int:
        """Where the first record at or after this time begins."""
        low, high = self.start, self.end
        while high - low > _PROBE:
            middle = (low + high) // 2
            found = self.next_stamp(middle)
            if found and found[1] < high and (self.time(*found) or 0) < time:
                low = found[1] + 1
            else:
                high = middle
        for raw, at in self.stamps_in(low, high + 100):
            if (self.time(raw, at) or 0) >= time:
                return at
        return self.record_at(high)

    def between(self, first: float, last: float) -> Range:
        """Bytes that hold every record of this time, and in a small file others too."""
        span = self.span
        if span is None:
            return self.start, self.end
        if last < span[0] or first > span[1]:
            return self.start, self.start
        if self.size <= SMALL or self.excerpt or not self.timed:
            return self.start, self.end
        start = self.start if first <= span[0] else self.offset_at(first)
        return start, self.end if last >= span[1] else self.offset_at(last + 0.001)


def source_of(cited: Event) -> Source:
    """The model knows a file only by its name and host, so that no rule can read it."""
    assert isinstance(cited.source, Source)
    return cited.source
