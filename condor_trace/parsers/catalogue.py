"""Declares messages, and derives from them the one regular expression that scans a daemon's log."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import Any, NamedTuple, cast

from condor_trace.model import events as ev
from condor_trace.parsers.wording import FIELDS, TYPES, Convert, opening, translate
from condor_trace.sources.source import Range, Source


class Depth(IntEnum):
    """How many of a log's records become events."""

    KEY = 0
    """Those that decide attempts and findings."""
    DETAIL = 1
    """Also those that only fill in a timeline."""
    ALL = 2
    """Also routine and unknown ones."""


Wanted = Depth | tuple[type[ev.Event], ...]
"""A depth, or just some kinds, whose small pattern is quick to compile."""
Refine = Callable[[Any, bytes, int], None]
"""Fills in fields from neighbouring lines: the event, the chunk, and where the wording ends in it."""


class Message(NamedTuple):
    kind: type[ev.Event]
    wording: str
    sample: str
    versions: str = "all"
    depth: Depth = Depth.KEY
    refine: Refine | None = None


def detail(
    kind: type[ev.Event], wording: str, sample: str, versions: str = "all", refine: Refine | None = None
) -> Message:
    return Message(kind, wording, sample, versions, Depth.DETAIL, refine)


_FLAGS = r"(?:\(fd:\d+\) |)(?:\(pid:%s\) |)(?:\((?:[tc]id:|bt:|D_)[^)\n]*\) (?:\((?:cid:|bt:|D_)[^)\n]*\) )*|)"

_Field = tuple[str, int, Convert]
"""A name, its group, and how its bytes are read."""
_Build = Callable[[re.Match[bytes], Source, int, float], ev.Event]


def _by_first_letter(branches: list[str]) -> list[str]:
    """Sorted branches that begin alike become one, so that the engine tries a few and not all."""
    grouped = groupby(branches, key=lambda branch: branch[0] * branch[0].isalpha())
    return [f"{letter}(?:{'|'.join(each[len(letter) :] for each in own)})" for letter, own in grouped]


def _builder(message: Message, fields: Sequence[_Field]) -> _Build:
    """Writes out the function that makes this message's event, as a dataclass does its `__init__`.

    That is three times as fast as a loop over the fields. Only names from the catalogue go into it.
    """
    lines = [
        "def build(found, source, offset, time):",
        "event = new(kind)",
        "event.source, event.offset, event.time = source, offset, time",
        *(f"if (raw := found[{group}]) is not None: event.{name} = read{group}(raw)" for name, group, _ in fields),
        "refine(event, found.string, found.end())" if message.refine else "",
        "return event",
    ]
    scope: dict[str, Any] = {"new": object.__new__, "kind": message.kind, "refine": message.refine}
    scope |= {f"read{group}": convert for _, group, convert in fields}
    exec("\n    ".join(lines), scope)
    # Python stores an instance compactly only if its class's first instances had all of its attributes.
    first = object.__new__(message.kind)
    for name in ("source", "offset", "time", *(name for name, _, _ in fields), "timeline", "attempt", "inferred"):
        setattr(first, name, None)
    return cast(_Build, scope["build"])


class _Scanner:
    """A pattern, and by the last group of each of its branches a builder, made when first needed."""

    def __init__(self, pattern: re.Pattern[bytes], branches: dict[int | None, tuple[Message, list[_Field]]]) -> None:
        self.pattern, self._branches = pattern, branches
        self.builders: dict[int | None, _Build] = {}

    def builder(self, group: int | None) -> _Build:
        return self.builders.setdefault(group, _builder(*self._branches[group]))


class Catalogue:
    """The messages of one daemon.

    `prefix` is what the daemon puts between header and message, as a regular expression whose groups are
    `prefix_fields`. `routine` lists the wordings that mean nothing for a job.
    """

    def __init__(
        self,
        daemon: str,
        own: Sequence[Message],
        shared: Sequence[Message],
        routine: Sequence[str] = (),
        prefix: str = "",
        prefix_fields: Sequence[str] = (),
        logs_pid: bool = False,
    ) -> None:
        self.daemon, self.messages, self.routine = daemon, [*own, *shared], routine
        self._prefix, self._logs_pid = prefix, logs_pid
        self._header_fields = ["pid"] * logs_pid + list(prefix_fields)
        self._scanners: dict[tuple[bytes, Wanted], _Scanner] = {}

    def needle(self, *kinds: type[ev.Event]) -> bytes:
        """A regular expression for the openings of these kinds' wordings."""
        starts = {opening(message.wording) for message in self.messages if message.kind in kinds}
        return b"|".join(map(re.escape, sorted(filter(None, starts))))

    def _messages(self, wanted: Wanted) -> list[Message]:
        chosen = (m for m in self.messages if (m.kind in wanted if isinstance(wanted, tuple) else m.depth <= wanted))
        return sorted(chosen, key=lambda message: opening(message.wording)[:1] or b"~")

    def _compile(self, stamp: bytes, wanted: Wanted) -> _Scanner:
        typed = self._messages(wanted)
        rest = [*(Message(ev.Routine, each, "") for each in self.routine), Message(ev.Unknown, "", "")]
        header = [(name, group, TYPES[FIELDS[name]].convert) for group, name in enumerate(self._header_fields, 2)]
        branches: dict[int | None, tuple[Message, list[_Field]]] = {}
        group, patterns = len(header) + 1, []
        for message in typed + rest * (wanted is Depth.ALL):
            pattern, fields = translate(message.wording)
            own = [(name, group + index, convert) for index, (name, convert) in enumerate(fields, 1)]
            group += len(fields) + 1
            # An empty group ends each branch and names it. Opening with one would cost the engine its
            # quick test of a branch's first letter.
            patterns.append(pattern + "()")
            branches[group] = (message, header + own)
        flags = _FLAGS % (r"(\d{1,10})" if self._logs_pid else r"\d+")
        choices = "|".join(_by_first_letter(patterns[: len(typed)]) + patterns[len(typed) :]) or "(?!)"
        after_stamp = rf" *+{flags}{self._prefix}[ \t]*+"
        return _Scanner(re.compile(rb"\n(?>(%b)%b)(?:%b)" % (stamp, after_stamp.encode(), choices.encode())), branches)

    def scan(self, source: Source, ranges: Iterable[Range], wanted: Wanted) -> Iterator[list[ev.Event]]:
        """The events of these ranges, a chunk at a time. Records of other depths cost no Python code."""
        key = (source.stamps.pattern, wanted)
        scanner = self._scanners[key] if key in self._scanners else self._scanners.setdefault(key, self._compile(*key))
        builders, last_stamp, time = scanner.builders, b"", None
        for start, end in ranges:
            for base, chunk in source.chunks(start, end):
                events = []
                for found in scanner.pattern.finditer(chunk):
                    if found[1] != last_stamp:
                        last_stamp = found[1]
                        read = source.time(last_stamp, base + found.start())
                        time = time if read is None else read
                    if time is not None:
                        build = builders.get(found.lastindex) or scanner.builder(found.lastindex)
                        events.append(build(found, source, base + found.start(), time))
                if b"\nStack dump for " in chunk:
                    events = _with_crashes(events, source, base, chunk)
                yield events


def _with_crashes(events: list[ev.Event], source: Source, base: int, chunk: bytes) -> list[ev.Event]:
    """A crashing daemon writes no header, so its stack dump takes the time of the record before."""
    for found in re.finditer(rb"\nStack dump for process (\d{1,10}) at timestamp", chunk):
        offset = base + found.start()
        before = source.stamps_in(max(source.start, offset - 16384), offset)
        if before and (time := source.time(*before[-1])) is not None:
            crash = ev.StackDump(source=source, offset=offset, time=time, pid=int(found[1]), reason="stack dump")
            events.append(crash)
    return sorted(events, key=lambda event: event.offset)


def continuation(event: ev.Event, chunk: bytes, position: int) -> str:
    """The lines of this record after its first."""
    assert isinstance(event.source, Source)
    start = chunk.find(b"\n", position)
    following = event.source.stamps.at_line_start.search(chunk, start)
    return chunk[start + 1 : following.start() if following else None].decode(errors="replace") if start >= 0 else ""
