"""Of the things that have a path, finds those whose path is most like another."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


def from_its_start(path: str) -> Sequence[str]:
    return path.split("/")


def from_its_end(path: str) -> Sequence[str]:
    """For a folder that may have been copied."""
    return os.path.abspath(path).split("/")[::-1]  # noqa: PTH100 - links are judged apart


class Closest(Generic[T]):
    """Those whose parts begin most like some others. Every job of a sweep may have a `job.err`."""

    def __init__(self, items: Iterable[T], parts_of: Callable[[T], Sequence[str]]) -> None:
        self._by_start: dict[tuple[str, ...], list[T]] = {(): []}
        for item in items:
            parts = tuple(parts_of(item))
            for length in range(len(parts) + 1):
                self._by_start.setdefault(parts[:length], []).append(item)

    def start(self, parts: Sequence[str]) -> tuple[str, ...]:
        """The longest that these parts share with any item."""
        starts = (tuple(parts[:length]) for length in range(len(parts), -1, -1))
        return next(each for each in starts if each in self._by_start)

    def __getitem__(self, start: tuple[str, ...]) -> list[T]:
        return self._by_start[start]

    def to(self, parts: Sequence[str]) -> list[T]:
        return self[self.start(parts)]
