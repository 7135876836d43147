"""Scans large logs and histories in other processes, a little ahead of the joins that need their events."""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import TYPE_CHECKING, TypeVar

from condor_trace.model import events as ev
from condor_trace.model.errors import TraceError
from condor_trace.parsers.catalogue import OntoClock
from condor_trace.parsers.kinds import CATALOGUES
from condor_trace.parsers.plain_runs.batches import Scan
from condor_trace.parsers.scanner import scan_to_tables
from condor_trace.parsers.tables import in_file_order, offsets_in
from condor_trace.reading.pieces import PIECE, Piece, is_divisible, read_here
from condor_trace.sources.source import Quote, Range, Source
from condor_trace.sources.store import DiskFile

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
RECORDS_PIECE = 4 << 20
WORTH_WORKERS = 4 << 20
"""Fewer bytes are scanned sooner than workers are started."""
MOST_BY_DEFAULT = 3
"""The joins keep up with no more, and a submit host's cores are shared."""
_TASKS_AHEAD = 8
_NICENESS = 3
"""Where cores are few, the joins go first."""

_Task = list[tuple[Piece, OntoClock]]
_Scanned = list[bytes] | None
"""For each chunk of a piece, its tables and quotes, pickled. None leaves a piece with a flaw to the main process."""


def usual_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    return min(cores, MOST_BY_DEFAULT) if cores > 1 else 0


class Workers:
    """They are forked once, while the main process is still small, and only if there is enough to scan."""

    def __init__(self, count: int, quotes: dict[ev.Event, Quote] | None = None) -> None:
        """`quotes` fills with that of each event that they scan."""
        self._quotes = quotes
        self._count = count if hasattr(os, "fork") else 0
        self._tasks: list[_Task] = []
        self._unfilled: _Task = []
        self._places: dict[tuple[Piece, OntoClock], tuple[int, int]] = {}
        self._results: dict[int, Future[dict[int, _Scanned]] | None] = {}
        self._bytes_expected = 0
        self._executor: Executor | None = None
        self._not_ours: set[object] = set()

    def expect(self, pieces: Iterable[tuple[Piece, OntoClock]], at_once: int = 0) -> None:
        """Reading these will be quicker, if each log's are asked for in their order.

        So many tasks begin `at_once`, where the joins have other work to do first. The rest wait to be asked for.
        """
        first = len(self._tasks)
        for piece, onto in pieces if self._count else ():
            # An unpacked file stays here, as processes would share their place in the spool.
            is_shared = is_divisible(piece.source) and isinstance(piece.source.store, DiskFile)
            if is_shared and (piece, onto) not in self._places:
                self._places[piece, onto] = (len(self._tasks), len(self._unfilled))
                self._unfilled.append((piece, onto))
                self._bytes_expected += piece.end - piece.start
                if sum(each.end - each.start for each, _ in self._unfilled) >= PIECE * 0.9:
                    self._close_task()
                    if len(self._tasks) - first <= at_once:
                        self._submit(range(first, len(self._tasks)))
        self._close_task()
        self._submit(range(first, len(self._tasks))[:at_once])

    def _close_task(self) -> None:
        if self._unfilled:
            self._tasks.append(self._unfilled)
            self._unfilled = []

    def read(self, piece: Piece, onto: OntoClock) -> Iterator[list[ev.Event]]:
        scanned = None
        if place := self._places.pop((piece, onto), None):
            task, index = place
            self._submit(range(task, min(task + _TASKS_AHEAD, len(self._tasks))))
            future = self._results.get(task)
            if future and not future.exception():  # its worker may have been killed
                scanned = future.result().pop(index)
        return read_here(piece, onto) if scanned is None else self._events(scanned, piece.source)

    def _events(self, scanned: list[bytes], source: Source) -> Iterator[list[ev.Event]]:
        for tables, quotes in map(pickle.loads, scanned):
            events = in_file_order(tables, source)
            if self._quotes is not None:
                self._quotes.update(zip(events, quotes, strict=True))
            yield events

    def each_part(self, source: Source, onto: OntoClock, progress: Callable[[int], None], scan: Scan[T]) -> Iterator[T]:
        """What `scan` makes of each part of a file of records, in their order."""
        parts = list(pairwise(source.cuts(RECORDS_PIECE)))
        is_shared = len(parts) > 1 and isinstance(source.store, DiskFile)
        ahead = (self._submitted(_scan_part, scan, source, part, onto) if is_shared else None for part in parts)
        futures = deque(islice(ahead, _TASKS_AHEAD))
        for part in parts:
            futures.extend(islice(ahead, 1))
            future, flaws = futures.popleft(), len(source.flaws)
            scanned = future.result() if future and not future.exception() else None
            result: T = scan(source, part, onto) if scanned is None else pickle.loads(scanned)
            has_ended = len(source.flaws) > flaws  # the flaw says how far the file was read
            progress(part[1] - part[0])
            yield result
            if has_ended:
                return

    def _submit(self, tasks: range) -> None:
        for number in tasks if self._bytes_expected >= WORTH_WORKERS else ():
            if number not in self._results:
                self._results[number] = self._submitted(_scan, self._tasks[number], self._quotes is not None)

    def _submitted(self, function: Callable[..., T], *arguments: object) -> Future[T] | None:
        if not self._count:
            return None
        # Ctrl-C waits, or a worker that has just been forked would answer it with a traceback.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return (self._executor or self._start()).submit(function, *arguments)
        except (OSError, RuntimeError):  # a limit on processes costs only time
            self._count = 0
            return None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def _start(self) -> Executor:
        from concurrent.futures import ProcessPoolExecutor  # 15 ms, which small input need not pay
        from multiprocessing import active_children, get_context

        self._not_ours = set(active_children())
        self._executor = ProcessPoolExecutor(self._count, get_context("fork"), _become_a_worker)
        return self._executor

    def close(self) -> None:
        executor, self._executor, self._count = self._executor, None, 0
        self._tasks, self._places, self._results = [], {}, {}
        if executor is None:
            return
        from multiprocessing import active_children

        with suppress(RuntimeError):  # its thread could not be started
            executor.shutdown(cancel_futures=True)
        for worker in active_children():  # left over if only some could be forked
            if worker not in self._not_ours:
                worker.kill()


def _become_a_worker() -> None:
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_the_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr = None  # or what the parent had not yet written would be written twice
    os.nice(_NICENESS)
    Thread(target=end_with_the_parent, daemon=True).start()


def _scan(task: _Task, with_quotes: bool) -> dict[int, _Scanned]:
    return {index: _scan_piece(piece, onto, with_quotes) for index, (piece, onto) in enumerate(task)}


def _scan_part(scan: Scan[object], source: Source, part: Range, onto: OntoClock) -> bytes | None:
    flaws, result = len(source.flaws), scan(source, part, onto)
    return pickle.dumps(result) if len(source.flaws) == flaws else None


def _scan_piece(piece: Piece, onto: OntoClock, with_quotes: bool) -> _Scanned:
    source, start, end, wanted = piece
    flaws, chunks = len(source.flaws), []
    try:
        for tables in scan_to_tables(CATALOGUES[source.daemon], source, [(start, end)], wanted, onto):
            quotes = list(source.quotes(offsets_in(tables))) if with_quotes else []
            chunks.append(pickle.dumps((tables, quotes)))
    except TraceError:
        return None
    return chunks if len(source.flaws) == flaws else None
