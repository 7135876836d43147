"""One pass over an event log notes the steps of each job's life. A second reads the lives that are not plain."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.codes import NOOP_PROC
from condor_trace.model.folded import PlainRun, Where
from condor_trace.model.names import Address
from condor_trace.parsers import eventlog
from condor_trace.parsers.catalogue import OntoClock
from condor_trace.parsers.plain_runs.batches import PlainRuns, Reading, new_run
from condor_trace.sources.source import Range, Source

_EXECUTING = rb"Job executing on host: .*+"
_STEPS = (
    ("S", rb"(Job submitted from host: .*+(?:\n[\t ].*+)*+)"),
    # Most of this event differs from job to job, and only a glidein's says anything below the slot's name.
    ("X", rb"(%b(?:\n\tSlotName.*+|))(?:\n\t(?!\w*GLIDEIN_Site|SlotName).*+)*+\n\.\.\." % _EXECUTING),
    ("X", rb"(%b(?:\n\t.*+)*+)\n\.\.\." % _EXECUTING),
    ("T", rb"Job terminated\.\n\t\(1\) Normal termination \(return value 0\)()"),
    ("Q", rb"Entered queue to transfer input()"),
    ("I", rb"Started transferring input()"),
    ("-", rb"(?:Image size of job|Finished transferring|Started transferring|Entered queue|Job ad information)()"),
    ("?", rb"()"),
)
"""A letter for each kind of event, and how its text opens. Each has one group, with the words that are of use."""
_FIRST_GROUP = 3
_PLAIN = re.compile(r"S-*((?:Q-*)?I-*|)(X)-*(T)-*")
_NOTED = 4
_WIDEST_STEP_BACK = 3600
"""A run that seems to come before its submission by more than this may be another job's."""

_Life = list[Any]
"""For each of a job's events in turn: the group of its step, its offset, its time, and what its words say."""


class _Submission(NamedTuple):
    address: Address
    node: str | None


class _Execution(NamedTuple):
    where: Where
    bare_address: Address | None
    """Older versions name no slot."""


def read(source: Source, reading: Reading) -> Iterator[ev.Event]:
    """The jobs come in the order in which the file first shows them."""
    lives, others = _lives(reading), list[int]()
    batches: list[PlainRuns] = []
    runs: list[PlainRun] | None = None
    for written_id, life in lives.items():
        if run := _run(written_id, life, source, reading):
            if runs is None:
                runs = []
                batches.append(_batch(source, life, runs))
            runs.append(run)
        else:
            runs = None
            others += life[1::_NOTED]
        life.clear()
    del lives
    batches.reverse()
    for event in eventlog.events_at(source, sorted(others), reading.onto) if others else ():
        while batches and batches[-1].offset < event.offset:
            yield batches.pop()
        yield event
    yield from reversed(batches)


def _batch(source: Source, first: _Life, runs: list[PlainRun]) -> PlainRuns:
    _, offset, time, submission = first[:_NOTED]
    return PlainRuns(source=source, offset=offset, time=time, runs=runs, submit_address=submission.address)


@cache
def _step_pattern(stamp: bytes) -> re.Pattern[bytes]:
    head = rb"\n0[0-9][0-9] \(([0-9]{1,10}+\.(?:[0-9]{1,10}+|-0*1))\.[0-9]++\) (%b) *+" % stamp  # faster than with \d
    return re.compile(head + b"(?:%b)" % b"|".join(opening for _, opening in _STEPS))


def _lives(reading: Reading) -> dict[bytes, _Life]:
    lives: dict[bytes, _Life] = {}
    for part in reading.each_part(_parts_of_lives):
        for written_id, events in part.items():
            if (life := lives.setdefault(written_id, events)) is not events:
                life += events
    return lives


def _parts_of_lives(source: Source, part: Range, onto: OntoClock) -> dict[bytes, _Life]:
    lives: defaultdict[bytes, _Life] = defaultdict(list)
    pattern, time_of = _step_pattern(source.stamps.pattern), source.timer()
    stamp, time = b"", None
    for base, chunk in source.chunks(*part):
        for found in pattern.finditer(chunk):
            step: Any = found.lastindex
            offset, words = base + found.start(), found[step]
            if found[2] != stamp:
                time = time_of(stamp := found[2], offset)
                time = time and onto(time)
            lives[found[1]].extend((step, offset, time, words and _said(words)))
    return lives


@lru_cache(maxsize=1 << 14)
def _said(words: bytes) -> _Submission | _Execution | None:
    is_a_submission = words.startswith(b"Job submitted")
    said: dict[str, Any] = dict(eventlog.content_of_text(b"000" if is_a_submission else b"001", words).values)
    address = said.get("address") or Address(None)
    if is_a_submission:
        return _Submission(address, said.get("node"))
    if "slot" in said:
        return _Execution(Where(said["slot"], said.get("site"), address), None)
    return _Execution(Where(address.host, said.get("site"), Address(None)), address) if address.host else None


@lru_cache(maxsize=1024)
def _moments(steps: tuple[int, ...]) -> tuple[int, ...] | None:
    """Where a plain life notes that its attempt began, executed and ended."""
    found = _PLAIN.fullmatch("".join(_STEPS[step - _FIRST_GROUP][0] for step in steps))
    return found and tuple(found.start(group) * _NOTED for group in (1, 2, 3))


def _run(written_id: bytes, life: _Life, source: Source, reading: Reading) -> PlainRun | None:
    moments = _moments(tuple(life[::_NOTED]))
    if not moments:
        return None
    first, start, end = moments
    _, _, submitted, (address, node) = life[:_NOTED]
    began, executed, ended = life[first + 2], life[start + 2], life[end + 2]
    if not (submitted and began and executed and ended and life[start + 3]) or began < submitted - _WIDEST_STEP_BACK:
        return None
    where, bare_address = life[start + 3]
    if bare_address and bare_address.ip == address.ip:
        return None  # it may have run on the submit host
    written_cluster, _, written_proc = written_id.partition(b".")
    (cluster, number), proc = _cluster(written_cluster), int(written_proc)
    job = f"{cluster}.{proc}"
    if not 0 <= proc < NOOP_PROC or reading.is_followed(job):
        return None
    return new_run((
        reading.schedd, job, cluster, (number, proc), None, node, where,
        submitted, began, executed, ended, source, life[first + 1], None,
    ))  # fmt: skip


@lru_cache(maxsize=1024)
def _cluster(written: bytes) -> tuple[str, int]:
    return str(int(written)), int(written)
