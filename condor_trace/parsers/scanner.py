"""Derives from a catalogue the one regular expression that scans a daemon's log, and turns its matches into events."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, cast

from condor_trace.model import events as ev
from condor_trace.parsers.catalogue import Catalogue, Depth, Message, Wanted
from condor_trace.parsers.wording import FIELDS, TYPES, opening, translate
from condor_trace.sources.source import Range, Source

_FLAGS = r"(?:\(fd:\d+\) |)(?:\(pid:%s\) |)(?:\((?:[tc]id:|bt:|D_)[^)\n]*\) (?:\((?:cid:|bt:|D_)[^)\n]*\) )*|)"
_Build = Callable[[re.Match[bytes], Source, int, float], ev.Event]


class _Scanner:
    """Group 1 is the stamp, the header's fields follow, and then an empty group marks where the message begins.

    Each group slows every match, so only frequent messages have groups for their fields here. A rare one is
    matched again by its own pattern.
    """

    def __init__(self, catalogue: Catalogue, stamp: bytes, wanted: Wanted) -> None:
        typed = sorted(catalogue.typed(wanted), key=lambda message: opening(message.wording)[:1] or b"~")
        rest = [*(Message(ev.Routine, each, "") for each in catalogue.routine), Message(ev.Unknown, "", "")]
        self._header = ["pid"] * catalogue.logs_pid + list(catalogue.prefix_fields)
        self._frequent = catalogue.frequent
        self._messages: dict[int | None, Message] = {}
        self.builders: dict[int | None, _Build] = {}
        group, patterns = len(self._header) + 2, []
        for message in typed + rest * (wanted is Depth.ALL):
            pattern, fields = translate(message.wording, message.kind in self._frequent)
            group += len(fields) + 1
            # An empty group ends each branch and names it. Opening with one would cost the engine its
            # quick test of a branch's first letter.
            patterns.append(pattern + "()")
            self._messages[group] = message
        flags = _FLAGS % (r"(\d{1,10})" if catalogue.logs_pid else r"\d+")
        choices = "|".join(_by_first_letter(patterns[: len(typed)]) + patterns[len(typed) :]) or "(?!)"
        after_stamp = rf" *+{flags}{catalogue.prefix}[ \t]*+"
        self.pattern = re.compile(rb"\n(?>(%b)%b)()(?:%b)" % (stamp, after_stamp.encode(), choices.encode()))

    def builder(self, last_group: int | None) -> _Build:
        """Writes out the function that makes this branch's event, as a dataclass does its `__init__`.

        That is quicker than a loop over the fields. Only names from the catalogue go into it.
        """
        assert last_group
        message = self._messages[last_group]
        pattern, own = translate(message.wording)
        is_rare = bool(own) and message.kind not in self._frequent
        match, first = ("again", 1) if is_rare else ("found", last_group - len(own))
        fields = [(name, f"found[{group}]", TYPES[FIELDS[name]].convert) for group, name in enumerate(self._header, 2)]
        fields += [(name, f"{match}[{group}]", convert) for group, (name, convert) in enumerate(own, first)]
        lines = [
            "def build(found, source, offset, time):",
            f"again = rematch(found.string, found.end({len(self._header) + 2}))" if is_rare else "",
            "event = new(kind)",
            "event.source, event.offset, event.time = source, offset, time",
            *(f"if (raw := {raw}) is not None: event.{name} = read{n}(raw)" for n, (name, raw, _) in enumerate(fields)),
            "refine(event, found.string, found.end())" if message.refine else "",
            "return event",
        ]
        scope: dict[str, Any] = {"new": object.__new__, "kind": message.kind, "refine": message.refine}
        scope |= {f"read{n}": convert for n, (_, _, convert) in enumerate(fields)}
        scope["rematch"] = re.compile(pattern.encode()).match if is_rare else None
        exec("\n    ".join(lines), scope)
        _make_room(message.kind, [name for name, _, _ in fields])
        return self.builders.setdefault(last_group, cast(_Build, scope["build"]))


_scanners: dict[tuple[Catalogue, bytes, Wanted], _Scanner] = {}


def _by_first_letter(branches: list[str]) -> list[str]:
    """Sorted branches that begin alike become one, so that the engine tries a few and not all."""
    grouped = groupby(branches, key=lambda branch: branch[0] * branch[0].isalpha())
    return [f"{letter}(?:{'|'.join(each[len(letter) :] for each in own)})" for letter, own in grouped]


def _make_room(kind: type[ev.Event], fields: list[str]) -> None:
    """Python stores an instance compactly only if its class's first instances had all of its attributes."""
    first = object.__new__(kind)
    for name in ("source", "offset", "time", *fields, "timeline", "attempt", "inferred"):
        setattr(first, name, None)


def scan(catalogue: Catalogue, source: Source, ranges: Iterable[Range], wanted: Wanted) -> Iterator[list[ev.Event]]:
    """The events of these ranges, a chunk at a time. Records of other depths cost no Python code."""
    key = (catalogue, source.stamps.pattern, wanted)
    scanner = _scanners.get(key) or _scanners.setdefault(key, _Scanner(*key))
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
