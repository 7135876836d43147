"""Results go to standard output; progress and warnings to standard error."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from condor_trace.model.errors import TraceError, UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

    from condor_trace.render.terminal.page import Page
    from condor_trace.report import documents as doc

R = TypeVar("R", bound=Mapping[str, Any])
_PATIENCE = 1.0
_MOST_WARNINGS = 20
_WIDEST, _NARROWEST = 120, 40


class FileKind(NamedTuple):
    title: str
    opening: bytes
    """The pattern of its first bytes."""


PAGE = FileKind("an HTML page", rb"(?i)<!DOCTYPE html>")


def show_json(report: Mapping[str, Any]) -> None:
    from condor_trace.render.data import json_pieces

    sys.stdout.writelines(json_pieces(report))


def show(report: R, page: Callable[[R, int], "Page"], as_json: bool) -> None:
    if as_json:
        show_json(report)
        return
    finished = page(report, max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size().columns)))
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        finished.print_in_colour()
    else:
        sys.stdout.write(finished.plain())


def tell(kind: str, message: str) -> None:
    from condor_trace.render.text import visible
    from condor_trace.report.masking import mask

    print(f"{kind}: {visible(mask(message))}", file=sys.stderr)


def warn_of(problems: Sequence["doc.Problem"]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        joint = ", " if problem["cause"].startswith("line ") else " "
        tell("warning", f"{problem['path']}{joint}{problem['cause']}")
    if len(problems) > _MOST_WARNINGS:
        tell("warning", f"{len(problems) - _MOST_WARNINGS:,} more files have problems; --json lists all")


@contextmanager
def replacing(name: str, kind: FileKind) -> Iterator[Path]:
    """Only an earlier file of the same kind is replaced: a slip of the hand must not cost a log."""
    path = Path(name)
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if not re.match(kind.opening, file.read(64)):
                    raise UsageError(f"{name} exists and is not {kind.title}, so it was left as it is.")
        yield path
    except OSError as error:
        raise TraceError(f"{name} cannot be written: {error.strerror}") from error


def write_file(name: str, text: str, kind: FileKind) -> None:
    if name == "-":
        sys.stdout.write(text)
    else:
        with replacing(name, kind) as path:
            path.write_text(text, encoding="utf-8")


class ProgressBar:
    """Appears on a terminal, once work has lasted a second."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
        self._bar: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 0.1
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            columns = (
                progress.SpinnerColumn(),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
            )
            self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task("")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=min(done, total * 0.99), total=total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
