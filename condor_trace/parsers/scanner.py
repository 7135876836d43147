"""Derives from a catalogue the one regular expression that scans a daemon's log, and turns its matches into events."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, repeat
from operator import add, itemgetter
from typing import cast

from condor_trace.model import events as ev
from condor_trace.parsers.catalogue import Catalogue, Depth, Message, OntoClock, Wanted
from condor_trace.parsers.common import FATAL_RUN_ON
from condor_trace.parsers.complaints import Sieve, with_last_error
from condor_trace.parsers.tables import Column, Table, columns_of, in_file_order
from condor_trace.parsers.wording import Convert, as_a_tree, form_of, opening, translate
from condor_trace.sources.source import Range, Source

_FLAGS = r"(?:\(fd:\d+\) |)(?:\(pid:%s\) |)(?:\((?:[tc]id:|bt:|D_)[^)\n]*\) (?:\((?:cid:|bt:|D_)[^)\n]*\) )*|)"
_Found = re.Match[bytes]


class _Branch:
    """Turns the matches of one message into a table."""

    def __init__(self, message: Message, header: Sequence[str], last_group: int | None) -> None:
        """`last_group` is the one that names a frequent message. A rare one is matched again by its own pattern."""
        self.message, self._opening_group = message, len(header) + 2
        self._pattern, own = translate(message.kind, message.wording)
        self._fields = [(name, form_of(message.kind, name).convert) for name in header] + own
        own_groups = range(last_group - len(own), last_group) if last_group else ()
        self._groups = [itemgetter(group) for group in (*range(2, self._opening_group), *own_groups)]
        self._needs_rematch = bool(own) and not last_group

    @cached_property
    def match(self) -> Callable[[bytes, int], _Found | None]:
        return re.compile(self._pattern.encode()).match

    def table(self, matches: Sequence[_Found], times: Sequence[float], source: Source, base: int) -> Table:
        message, chunk = self.message, matches[0].string
        texts: list[Sequence[bytes | None]] = [list(map(group, matches)) for group in self._groups]
        if self._needs_rematch:
            again = map(self.match, repeat(chunk), map(re.Match.end, matches, repeat(self._opening_group)))
            texts += zip(*map(re.Match.groups, filter(None, again)), strict=True)
        starts = map(re.Match.start, matches)
        if message.is_pair:
            starts = map(chunk.rfind, repeat(b"\n"), starts, map(re.Match.end, matches))
        columns = [Column("offset", list(map(add, starts, repeat(base)))), Column("time", times)]
        columns += [_column(*field, own) for field, own in zip(self._fields, texts, strict=True) if not _is_empty(own)]
        table = Table(message.kind, len(matches), columns)
        if message.refine:
            further = map(message.refine, table.events(source), repeat(chunk), map(re.Match.end, matches))
            columns += columns_of(list(further))
        return table


def _is_empty(texts: Sequence[bytes | None]) -> bool:
    return texts[0] is None and texts.count(None) == len(texts)


def _column(field: str, convert: Convert, texts: Sequence[bytes | None]) -> Column:
    if all(texts):
        return Column(field, list(map(convert, cast(Sequence[bytes], texts))))
    return Column(field, [convert(text) for text in texts if text is not None], [text is not None for text in texts])


class _Scanner:
    """Group 1 is the stamp, the header's fields follow, and then an empty group marks where the message begins.

    Each group slows every match, so only frequent messages have groups here: one for each field, and an empty one
    that names the message. Opening with that one would cost the engine its quick test of a branch's first letter.
    """

    def __init__(self, catalogue: Catalogue, stamp: bytes, wanted: Wanted, of_suspects: bool) -> None:
        """`of_suspects` is for the lines that read as failures and are not wanted: it tells which are complaints."""
        typed = catalogue.typed(wanted)
        if of_suspects:
            typed = catalogue.typed(Depth.DETAIL) if wanted is Depth.KEY else []
        typed.sort(key=lambda message: not opening(message.wording))
        harmless = [Message(ev.Routine, each, "", {}) for each in catalogue.harmless or ()]
        rest = []
        if of_suspects:
            rest = [*harmless, FATAL_RUN_ON, Message(ev.Complaint, "{reason}", "", {}, refine=with_last_error)]
        elif wanted is Depth.ALL:
            routine = (Message(ev.Routine, each, "", {}) for each in catalogue.routine)
            rest = [*harmless, *routine, Message(ev.Unknown, "", "", {})]
        self._header = ["pid", *catalogue.prefix_fields] if catalogue.logs_pid else catalogue.prefix_fields
        self._messages = typed + rest
        frequent = {*catalogue.frequent, ev.Routine, ev.Unknown, ev.Complaint}
        branches = [_branch_pattern(each, index, each.kind in frequent) for index, each in enumerate(self._messages)]
        choices = as_a_tree(branches) if branches else "(?!)"
        self.pattern = re.compile(rb"\n%b()%b" % (_header_of(catalogue, stamp), choices.encode()))
        self._named = {group: int(name[1:]) for name, group in self.pattern.groupindex.items()}
        self._rare: defaultdict[bytes, list[tuple[bytes, int]]] = defaultdict(list)
        """By its first letter, if it has one: the opening and the index of each message that no group names."""
        for index, message in enumerate(self._messages):
            if message.kind not in frequent:
                self._rare[opening(message.wording)[:1]].append((opening(message.wording), index))
        self._branches: dict[int, _Branch] = {}

    def kind_of(self, found: _Found) -> type[ev.Event]:
        return self._messages[self._index_of(found)].kind

    def tables(self, matches: list[_Found], times: list[float], source: Source, base: int) -> list[Table]:
        by_group: defaultdict[int | None, list[int]] = defaultdict(list)
        for row, found in enumerate(matches):
            by_group[found.lastindex].append(row)
        rows = {index: by_group.pop(group) for group, index in self._named.items() if group in by_group}
        for row in chain.from_iterable(by_group.values()):
            rows.setdefault(self._index_of(matches[row]), []).append(row)
        return [
            self._branch(index).table([matches[row] for row in own], [times[row] for row in own], source, base)
            for index, own in rows.items()
        ]

    def _index_of(self, found: _Found) -> int:
        last_group = found.lastindex or 0
        if last_group in self._named:
            return self._named[last_group]
        chunk, start = found.string, found.end(last_group)
        for text, index in chain(self._rare[chunk[start : start + 1]], self._rare[b""]):
            if chunk.startswith(text, start) and self._branch(index).match(chunk, start):
                return index
        raise AssertionError("the scanner's pattern is made of these messages")

    def _branch(self, index: int) -> _Branch:
        if index not in self._branches:
            last_group = self.pattern.groupindex.get(f"m{index}")
            self._branches[index] = _Branch(self._messages[index], self._header, last_group)
        return self._branches[index]


def _branch_pattern(message: Message, index: int, is_frequent: bool) -> tuple[str, str]:
    """Its literal opening, and the pattern of what follows."""
    text = opening(message.wording).decode()
    rest, _ = translate(message.kind, message.wording.removeprefix(text), is_frequent)
    return text, f"{rest}(?P<m{index}>)" if is_frequent else rest


_scanners: dict[tuple[Catalogue, bytes, Wanted, bool], _Scanner] = {}


def _scanner_for(catalogue: Catalogue, source: Source, wanted: Wanted, of_suspects: bool = False) -> _Scanner:
    key = (catalogue, source.stamps.pattern, wanted, of_suspects)
    return _scanners.get(key) or _scanners.setdefault(key, _Scanner(*key))


def scan(
    catalogue: Catalogue, source: Source, ranges: Iterable[Range], wanted: Wanted, onto: OntoClock
) -> Iterator[list[ev.Event]]:
    """The events of these ranges, a chunk at a time."""
    return (in_file_order(tables, source) for tables in scan_to_tables(catalogue, source, ranges, wanted, onto))


def scan_to_tables(
    catalogue: Catalogue, source: Source, ranges: Iterable[Range], wanted: Wanted, onto: OntoClock
) -> Iterator[list[Table]]:
    """The tables of each chunk. Records of other depths cost no Python code."""
    if source.syslog and wanted is Depth.KEY:  # it drops the prefixes, so every clue is needed
        wanted = Depth.DETAIL
    scanner, latest = _scanner_for(catalogue, source, wanted), None
    for start, end in ranges:
        for base, chunk in source.chunks(start, end):
            matches, tables = list(scanner.pattern.finditer(chunk)), []
            if isinstance(wanted, Depth) and catalogue.harmless is not None:
                if complaints := _complaints(matches, catalogue, wanted, source, chunk):
                    taken = {found.start() for found in complaints}
                    matches = [found for found in matches if found.start() not in taken]
                    of_suspects = _scanner_for(catalogue, source, wanted, of_suspects=True)
                    tables += of_suspects.tables(*_timed(complaints, source, base, onto, None), source, base)
            matches, times = _timed(matches, source, base, onto, latest)
            latest = times[-1] if times else latest
            tables += scanner.tables(matches, times, source, base)
            if b"\nStack dump for process" in chunk:
                tables += _crashes(source, base, chunk, onto)
            yield tables


def _timed(
    matches: list[_Found], source: Source, base: int, onto: OntoClock, latest: float | None
) -> tuple[list[_Found], list[float]]:
    """A record with an impossible date takes the time of the one before, and is left out if there is none."""
    times, time_of, last_stamp = [], source.timer(), b""
    for found in matches:
        if found[1] != last_stamp:
            last_stamp = found[1]
            read = time_of(last_stamp, base + found.start())
            latest = latest if read is None else onto(read)
        if latest is not None:
            times.append(latest)
    return matches[len(matches) - len(times) :], times


def _complaints(
    matches: list[_Found], catalogue: Catalogue, wanted: Depth, source: Source, chunk: bytes
) -> list[_Found]:
    """The lines that read as failures, and are neither known nor harmless."""
    untyped = []
    for start in _sieve_for(catalogue, source.stamps.pattern).suspect_lines(chunk):
        index = bisect_left(matches, start, key=re.Match.start)
        is_read = index < len(matches) and matches[index].start() == start
        if not is_read or _scanner_for(catalogue, source, wanted).kind_of(matches[index]) in (ev.Routine, ev.Unknown):
            untyped.append(start)
    if not untyped:
        return []
    scanner = _scanner_for(catalogue, source, wanted, of_suspects=True)
    found = filter(None, map(scanner.pattern.match, repeat(chunk), untyped))
    return [each for each in found if scanner.kind_of(each) in (ev.Complaint, ev.FatalError)]


@cache
def _sieve_for(catalogue: Catalogue, stamp: bytes) -> Sieve:
    """A harmless wording with a digit in it cannot be told from a line's shape."""
    plain = [each for each in catalogue.harmless or () if not any(map(str.isdigit, each))]
    choices = "|".join(translate(ev.Routine, each)[0] for each in plain) or "(?!)"
    return Sieve(b"%b(?:%b)" % (_header_of(catalogue, stamp), choices.encode()))


def _header_of(catalogue: Catalogue, stamp: bytes) -> bytes:
    flags = _FLAGS % ("([0-9]{1,10}+)" if catalogue.logs_pid else "[0-9]++")
    return rb"(?>(%b) *+%b%b[ \t]*+)" % (stamp, flags.encode(), catalogue.prefix.encode())


def _crashes(source: Source, base: int, chunk: bytes, onto: OntoClock) -> Iterator[Table]:
    """A crashing daemon writes no header, so its stack dump takes the time of the record before."""
    for found in re.finditer(rb"\nStack dump for process (\d{1,10}) at timestamp", chunk):
        offset = base + found.start()
        before = source.stamps_in(max(source.start, offset - 16384), offset)
        if before and (time := source.time(*before[-1])) is not None:
            fields = {"offset": offset, "time": onto(time), "pid": int(found[1]), "reason": "stack dump"}
            yield Table(ev.StackDump, 1, columns_of([fields]))
