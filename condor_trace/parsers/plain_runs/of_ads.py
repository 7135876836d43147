"""A history repeats a few sequences of attributes. Each becomes a pattern, which reads a plain run's ad in one match."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from condor_trace.model import events as ev
from condor_trace.model.folded import AdFacts, PlainRun, Where
from condor_trace.model.names import Address
from condor_trace.parsers import jobads
from condor_trace.parsers.catalogue import Depth, OntoClock
from condor_trace.parsers.plain_runs.batches import PlainRuns, Reading, new_run
from condor_trace.sources.layouts import RECORD_STARTS, Layout
from condor_trace.sources.source import Range, Source

WORTH_A_PATTERN = 8
"""Compiling one takes as long as reading so many ads in full."""
_AS_IT_SHOULD_BE = {
    "jobstatus": "4", "exitcode": "0", "exitbysignal": "false", "jobuniverse": "5", "numshadowstarts": "1",
}  # fmt: skip
_UNUSUAL = {"remotehost", "starterexitstatus", "servertime", "jobsuccessexitcode", "routedtojobid", "routedfromjobid"}
_NUMBERS = (
    "clusterid", "procid",
    "qdate", "jobcurrentstartdate", "jobcurrentstartexecutingdate", "completiondate", "enteredcurrentstatus",
)  # fmt: skip
_STRINGS = ("owner", "err", "iwd", "lastremotehost")
_NEEDED = {*_AS_IT_SHOULD_BE, *_NUMBERS, *_STRINGS}
_SHARED = (*_STRINGS, "dagnodename", "dagmanjobid", *jobads.SITES)
"""The values that many jobs have in common."""
_VALUES = {
    **{name: rf'"(?P<{name}>[^"\\\n]*+)"' for name in _SHARED},
    **{name: rf"(?P<{name}>\d{{1,10}}+)" for name in (*_NUMBERS, "dagmanjobid")},
    **_AS_IT_SHOULD_BE,
}
_NAME = re.compile(rb"\n(\w+) = ")
_ENDING = r"(?:\n\*\*\* Offset.*+|\n)(?=\n|\Z)"
_NOTHING = re.compile(rb"(?!)")

_Ad = tuple[int, int, tuple[Any, ...] | None]
"""Where an ad begins and ends; and of a plain run, its row from `id` to `ended`, and its `AdFacts`."""
_new_facts: Callable[[tuple[object, ...]], AdFacts] = partial(tuple.__new__, AdFacts)


def read(source: Source, reading: Reading) -> Iterator[ev.Event]:
    schedd, is_followed, runs = reading.schedd, reading.is_followed, dict[str, PlainRun]()
    for start, end, plain in chain.from_iterable(reading.each_part(_ads)):
        if plain:
            row, facts = plain
            if not ((job := row[0]) in runs or is_followed(job)):
                runs[job] = new_run((schedd, *row, source, start, _new_facts(facts)))
                continue
        yield from _batch(runs)
        for events in jobads.read(source, [(start, end)], Depth.KEY, reading.onto):
            yield from events
    yield from _batch(runs)


def _ads(source: Source, part: Range, onto: OntoClock) -> list[_Ad]:
    patterns, ads = _Patterns(), list[_Ad]()
    early: list[tuple[int, bytes, bytes, int]] = []
    for base, chunk in source.chunks(*part):
        end = 0
        while (start := end) < len(chunk) - 1:
            if found := patterns.latest.match(chunk, start):
                end = found.end()
            else:
                end, names = _extent_and_names(chunk, start)
                if found := patterns.of(names).match(chunk, start):
                    patterns.latest, end = found.re, found.end()
                elif names:
                    early.append((len(ads), names, chunk, start))
            ads.append((base + start, min(base + end, part[1]), found and _run(found, onto)))
    for index, names, chunk, start in early:  # they came before their pattern was known to be worth it
        if patterns.seen[names] >= WORTH_A_PATTERN and (found := _pattern(names).match(chunk, start)):
            ads[index] = (*ads[index][:2], _run(found, onto))
    return ads


def _batch(runs: dict[str, PlainRun]) -> Iterator[PlainRuns]:
    """It empties `runs`."""
    if own := list(runs.values()):
        runs.clear()
        yield PlainRuns(source=own[0].source, offset=own[0].offset, time=own[0].began, runs=own)


def _extent_and_names(chunk: bytes, start: int) -> tuple[int, bytes]:
    """Of the ad that follows the newline at `start`: the newline before the next, and a success's attributes."""
    following = RECORD_STARTS[Layout.LONG_ADS].search(chunk, start + 1)
    end = following.end() - 1 if following else len(chunk)
    is_a_success = chunk.find(b"\nExitCode = 0\n", start, end) >= 0
    return end, b" ".join(_NAME.findall(chunk, start, end)) if is_a_success else b""


class _Patterns:
    def __init__(self) -> None:
        self.latest = _NOTHING
        self.seen: Counter[bytes] = Counter()

    def of(self, names: bytes) -> re.Pattern[bytes]:
        self.seen[names] += 1
        return _pattern(names) if self.seen[names] >= WORTH_A_PATTERN else _NOTHING


@lru_cache(maxsize=4096)
def _pattern(spellings: bytes) -> re.Pattern[bytes]:
    names = {name.lower(): name for name in spellings.decode().split()}
    if len(names) <= spellings.count(b" ") or not (names.keys() >= _NEEDED and _UNUSUAL.isdisjoint(names)):
        return _NOTHING
    lines = (rf"\n{name} = {_VALUES[key]}" if key in _VALUES else rf"\n{name} .*+" for key, name in names.items())
    absent = (f"(?P<{key}>)" for key in _SHARED if key not in names)
    return re.compile("".join([*lines, _ENDING, *absent]).encode())


def _run(found: re.Match[bytes], onto: OntoClock) -> tuple[Any, ...] | None:
    number, proc, submitted, began, executed, ended, changed = map(int, found.group(*_NUMBERS))
    owner, node, where, stderr, dag = _shared(found.group(*_SHARED))
    is_in_order = jobads.PLAUSIBLE.start <= submitted <= began <= min(executed, ended, changed)
    if not (where.slot and is_in_order and max(executed, ended, changed) < jobads.PLAUSIBLE.stop):
        return None
    start = onto(began)
    row = (
        f"{number}.{proc}", _cluster(number), (number, proc), owner, node, where,
        onto(submitted), start, start, onto(ended),
    )  # fmt: skip
    return row, (onto(changed), found.end() - found.start(), stderr, dag)


_cluster = lru_cache(maxsize=1024)(str)


@lru_cache(maxsize=1 << 14)
def _shared(values: tuple[bytes, ...]) -> tuple[str, str | None, Where, str | None, str | None]:
    owner, stderr, folder, slot, node, dag, *sites = (each.decode(errors="replace") for each in values)
    site = next((each for each in sites if each and not each.startswith("$$")), None)
    return owner, node or None, _where(slot, site), jobads.stderr_path(stderr, folder), f"{int(dag)}.0" if dag else None


@lru_cache(maxsize=1 << 14)
def _where(slot: str, site: str | None) -> Where:
    return Where(slot, site, Address(None))
