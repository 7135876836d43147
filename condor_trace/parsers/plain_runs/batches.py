"""What the two readers of plain runs are given, and what they return."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from condor_trace.model import events as ev
from condor_trace.model.folded import PlainRun
from condor_trace.model.jobs import Schedd
from condor_trace.model.names import Address
from condor_trace.parsers.catalogue import OntoClock
from condor_trace.sources.source import Range, Source

T = TypeVar("T")
new_run: Callable[[tuple[object, ...]], PlainRun] = partial(tuple.__new__, PlainRun)
"""From its fields in their order. This takes half the time that the class's own constructor does."""
Scan = Callable[[Source, Range, OntoClock], T]
"""Reads one part of a file. It may run in another process, so its result must stand alone."""


class EachPart(Protocol):
    def __call__(self, scan: Scan[T], /) -> Iterator[T]:
        """What `scan` makes of each part of the file, in their order."""


class Reading(NamedTuple):
    schedd: Schedd
    is_followed: Callable[[str], bool]
    """Whether a job needs all of its events: it was asked about, or another file has shown it."""
    onto: OntoClock
    each_part: EachPart


class PlainRuns(ev.Event):
    """Jobs that come next to each other in a file, among the events of those that are read in full."""

    runs: list[PlainRun]
    submit_address: Address = Address(None)
