"""Finds what was going on at some time, without a look at all that was not."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from math import inf
from operator import itemgetter
from typing import Generic, TypeVar

from condor_trace.model.clock import Span

T = TypeVar("T")
_first = itemgetter(0)


class Timetable(Generic[T]):
    """Items of about the same length are kept together, so that one long item does not slow every search."""

    def __init__(self, items: Iterable[T], span_of: Callable[[T], Span]) -> None:
        self._by_longest: defaultdict[float, list[tuple[float, float, int, T]]] = defaultdict(list)
        for number, item in enumerate(items):
            first, last = span_of(item)
            length = max(0, last - first)
            longest = inf if length == inf else 1 << int(length).bit_length()
            self._by_longest[longest].append((first, last, number, item))
        for rows in self._by_longest.values():
            rows.sort(key=_first)

    def during(self, start: float, end: float) -> list[T]:
        """Those that began by `end` and lasted until `start`, in the order in which they were given."""
        found = []
        for longest, rows in self._by_longest.items():
            near = rows[bisect_left(rows, start - longest, key=_first) : bisect_right(rows, end, key=_first)]
            found += [(number, item) for _, last, number, item in near if last >= start]
        return [item for _, item in sorted(found, key=_first)]

    def at(self, time: float, slack: float = 0) -> list[T]:
        return self.during(time - slack, time + slack)
