"""Events as columns. In this form they are made without a Python step for each, and pass cheaply between processes."""

import sys
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import Any, NamedTuple, cast

from condor_trace.model import events as ev

_by_offset = attrgetter("offset")


class Column(NamedTuple):
    field: str
    values: Sequence[object]
    present: Sequence[bool] | None = None
    """Which of the events have the field, unless all do. `values` is of those alone."""


class Table(NamedTuple):
    """Some events of one kind."""

    kind: type[ev.Event]
    size: int
    columns: list[Column]

    def events(self, source: ev.Place) -> list[ev.Event]:
        _make_room(cast(Any, self.kind), *(column.field for column in self.columns))
        events = list(map(object.__new__, repeat(self.kind, self.size)))
        _set_each(events, "source", repeat(source))
        for field, values, present in self.columns:
            _set_each(events if present is None else compress(events, present), sys.intern(field), values)
        return events


@cache
def _make_room(kind: Any, *fields: str) -> None:
    """Python stores an instance compactly only if its class's first instances had all of its attributes."""
    first = object.__new__(kind)
    for name in ("source", *fields):
        setattr(first, name, None)


def _set_each(events: Iterable[ev.Event], field: str, values: Iterable[object]) -> None:
    deque(map(setattr, events, repeat(field), values), 0)


def columns_of(rows: Sequence[dict[str, Any]]) -> list[Column]:
    fields = dict.fromkeys(chain.from_iterable(rows))
    return [Column(name, [row[name] for row in rows if name in row], [name in row for row in rows]) for name in fields]


def offsets_in(tables: Iterable[Table]) -> list[int]:
    """Those of the events that `in_file_order` gives."""
    columns = (column for table in tables for column in table.columns if column.field == "offset")
    return sorted(chain.from_iterable(cast(Sequence[int], column.values) for column in columns))


def in_file_order(tables: Iterable[Table], source: ev.Place) -> list[ev.Event]:
    return sorted(chain.from_iterable(table.events(source) for table in tables), key=_by_offset)
