"""Declares messages, and derives from them the one regular expression that scans a daemon's log.

A wording is the message's opening, as literal text with these additions:

    {name}         a field of the event; FIELDS gives its type by name
    {name:type}    a field of another type
    {name:a|b}     a field that is one of these texts
    {:type}        text that is passed over
    [[text]]       text that only some versions write
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.names import Address, parse_address
from condor_trace.sources.source import Range, Source


class Depth(IntEnum):
    """How many of a log's records become events."""

    KEY = 0
    """Those that decide attempts and findings."""
    DETAIL = 1
    """Also those that only fill in a timeline."""
    ALL = 2
    """Also routine and unknown ones."""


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


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace").strip()


@lru_cache(maxsize=1 << 14)
def _word(raw: bytes) -> str:
    """Cached, so that the thousands of mentions of a slot or user share one string."""
    return raw.decode(errors="replace")


@lru_cache(maxsize=1 << 12)
def _job(raw: bytes) -> str:
    cluster, proc = raw.split(b".")
    return f"{int(cluster)}.{int(proc)}"


@lru_cache(maxsize=1 << 14)
def _address(raw: bytes) -> Address:
    return parse_address(raw.decode(errors="replace"))


class _Type(NamedTuple):
    pattern: str
    convert: Callable[[bytes], object]


# A job id or shadow status must be followed by something, or it may be the start of a longer one in a cut file.
# `phrase` is the only type that backtracks, and it is bounded.
TYPES = {
    "job": _Type(r"\d{1,10}\.\d{1,10}(?=\D)", _job),
    "status": _Type(r"\d\d\d(?!\d)|\d{1,10}(?=\D)", int),
    "int": _Type(r"-?\d{1,18}", int),
    "real": _Type(r"-?\d{1,18}(?:\.\d+|)(?:e[-+]\d\d|)", float),
    "word": _Type(r"\S+", _word),
    "name": _Type(r"[^\s<,()]+", _word),
    "address": _Type(r"<[^>\n]*>", _address),
    "phrase": _Type(r".{0,500}?", _text),
    "text": _Type(r".*", _text),
    "label": _Type(r".{1,200}", _word),
    "blanks": _Type(r" +", _text),
    "flag": _Type(r"\w+", bool),
}
FIELDS = {
    "job": "job", "status": "status", "reason": "text", "address": "address", "startd": "address",
    **dict.fromkeys(("slot", "submitter", "group", "victim", "winner"), "name"),
    **dict.fromkeys(("shadow", "starter", "code", "subcode", "count", "exit_code", "exit_signal"), "int"),
    **dict.fromkeys(("quota", "usage", "limit"), "real"),
}  # fmt: skip
_TOKEN = re.compile(r"\{(\w*)(?::([^{}]*))?\}|(\[\[)|(\]\])|(  +)|(.)", re.DOTALL)
_FLAGS = r"(?:\(fd:\d+\) |)(?:\(pid:%s\) |)(?:\((?:[tc]id:|bt:|D_)[^)\n]*\) (?:\((?:cid:|bt:|D_)[^)\n]*\) )*|)"

_Field = tuple[str, int, Callable[[bytes], object]]


def translate(wording: str) -> tuple[str, list[tuple[str, Callable[[bytes], object]]]]:
    """A wording's regular expression, and a name and converter for each of its groups."""
    pattern, fields = [], []
    for token in _TOKEN.finditer(wording):
        name, form, opens, closes, spaces, literal = token.groups()
        if name is None:
            pattern.append("(?:" if opens else "|)" if closes else " +" if spaces else re.escape(literal))
            continue
        kind = TYPES.get(form or FIELDS.get(name, "word")) or _Type("|".join(map(re.escape, form.split("|"))), _word)
        pattern.append(f"({kind.pattern})" if name else f"(?:{kind.pattern})")
        if name:
            fields.append((name, kind.convert))
    return "".join(pattern), fields


def opening(wording: str) -> bytes:
    """The literal text that a wording begins with."""
    return re.split(r"\{|\[\[|  ", wording, maxsplit=1)[0].encode()


class _Entry(NamedTuple):
    kind: type[ev.Event]
    fields: tuple[_Field, ...]
    refine: Refine | None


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
        self._scanners: dict[tuple[bytes, Depth], tuple[re.Pattern[bytes], dict[int | None, _Entry]]] = {}

    def needle(self, *kinds: type[ev.Event]) -> bytes:
        """A regular expression for the openings of these kinds' wordings."""
        starts = {opening(message.wording) for message in self.messages if message.kind in kinds}
        return b"|".join(map(re.escape, sorted(filter(None, starts))))

    def _scanner(self, stamp: bytes, depth: Depth) -> tuple[re.Pattern[bytes], dict[int | None, _Entry]]:
        if (stamp, depth) not in self._scanners:
            self._scanners[stamp, depth] = self._compile(stamp, depth)
        return self._scanners[stamp, depth]

    def _compile(self, stamp: bytes, depth: Depth) -> tuple[re.Pattern[bytes], dict[int | None, _Entry]]:
        messages = [message for message in self.messages if message.depth <= depth]
        if depth is Depth.ALL:
            messages += [Message(ev.Routine, wording, "", depth=depth) for wording in self.routine]
            messages.append(Message(ev.Unknown, "", "", depth=depth))
        converters: dict[str, Callable[[bytes], object]] = {"job": _job, "pid": int, "slot": _word}
        header = tuple((name, group, converters[name]) for group, name in enumerate(self._header_fields, 2))
        entries: dict[int | None, _Entry] = {}
        group, branches = len(header) + 1, []
        for message in messages:
            pattern, fields = translate(message.wording)
            own = tuple((name, group + index, convert) for index, (name, convert) in enumerate(fields, 1))
            group += len(fields) + 1
            # An empty group ends each branch and names it. Opening with one would cost the engine its
            # quick test of a branch's first letter.
            branches.append(pattern + "()")
            entries[group] = _Entry(message.kind, header + own, message.refine)
        flags = _FLAGS % (r"(\d{1,10})" if self._logs_pid else r"\d+")
        rest = rf") *+{flags}{self._prefix}[ \t]*+)(?:{'|'.join(branches)})"
        return re.compile(rb"\n(?>(" + stamp + rest.encode()), entries

    def scan(self, source: Source, ranges: Iterable[Range], depth: Depth) -> Iterator[list[ev.Event]]:
        """The events of these ranges, a chunk at a time. Records of other depths cost no Python code."""
        pattern, entries = self._scanner(source.stamps.pattern, depth)
        new, last_stamp, time = object.__new__, b"", None
        for start, end in ranges:
            for base, chunk in source.chunks(start, end):
                events = []
                for found in pattern.finditer(chunk):
                    if found[1] != last_stamp:
                        last_stamp = found[1]
                        read = source.time(last_stamp, base + found.start())
                        time = time if read is None else read
                    if time is None:
                        continue
                    kind, fields, refine = entries[found.lastindex]
                    event = new(kind)
                    event.source, event.offset, event.time = source, base + found.start(), time
                    for name, group, convert in fields:
                        if (raw := found[group]) is not None:
                            setattr(event, name, convert(raw))
                    if refine:
                        refine(event, chunk, found.end())
                    events.append(event)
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
