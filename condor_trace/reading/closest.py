"""Of the things that have a path, finds those whose path is most like another."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Protocol, TypeVar


class _HasPath(Protocol):
    @property
    def path(self) -> str: ...


T = TypeVar("T", bound=_HasPath)


def from_its_start(path: str) -> Sequence[str]:
    """Without the file's name, so that two files of one folder are closer than a file in a folder below them."""
    return [*path.split("/")[:-1], ""]


class Closest(Generic[T]):
    """Those whose parts begin most like some others. Every job of a sweep may have a `job.err`."""

    def __init__(self, items: Iterable[T], parts_of: Callable[[str], Sequence[str]] = from_its_start) -> None:
        self._by_start: dict[tuple[str, ...], list[T]] = {(): []}
        for item in items:
            parts = tuple(parts_of(item.path))
            for length in range(len(parts) + 1):
                self._by_start.setdefault(parts[:length], []).append(item)

    def start(self, parts: Sequence[str]) -> tuple[str, ...]:
        starts = (tuple(parts[:length]) for length in range(len(parts), -1, -1))
        return next(each for each in starts if each in self._by_start)

    def __getitem__(self, start: tuple[str, ...]) -> list[T]:
        return self._by_start[start]

    def beside(self, path: str) -> list[T]:
        return self[self.start(from_its_start(path))]
