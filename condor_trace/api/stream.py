"""Every typed event, as the correlator passes it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, compress, islice, repeat
from operator import not_
from queue import Queue

from condor_trace.correlate.correlator import Correlator
from condor_trace.model import events as ev
from condor_trace.model.hosts import HostTable
from condor_trace.model.jobs import Schedd
from condor_trace.parsers.catalogue import Depth
from condor_trace.reading.plan import Plan
from condor_trace.report import documents as doc
from condor_trace.report.citing import Placed, event_documents, quotes_of
from condor_trace.report.masking import masked_events
from condor_trace.sources.source import Quote

Send = Callable[[list[doc.Event]], object]
_BATCH = 250
_DELAY = 1250
"""An event waits this many more, as a later line may be the first to name its job."""


class StreamPlan(Plan):
    def __init__(self) -> None:
        super().__init__(Depth.DETAIL)
        self.quotes = {}

    def machines(self, schedds: Sequence[Schedd], hosts: HostTable) -> None:
        """No rule will run, so each attempt's first line can make room for the machines' events.

        The joins still ask which file it was in, so one line of that file stands in for all.
        """
        stand_ins: dict[ev.Place, ev.Event] = {}
        for job in (job for schedd in schedds for job in schedd.jobs.values()):
            for attempt in job.attempts:
                attempt.opened = stand_ins.setdefault(attempt.opened.source, attempt.opened)


class _Abandoned(Exception):
    """The reader has stopped."""


def _documents(correlator: Correlator, events: list[ev.Event]) -> list[doc.Event]:
    clocks = {source.path: host.schedd.clock for host in correlator.logs.submit_hosts for source in host.sources}
    builder, placed = correlator.builder, list[Placed]()
    placements, usual_clock = builder.placements, builder.clock
    assert placements is not None
    events = [event for event in events if type(event) is not ev.Skipped]
    for read in events:
        if placement := placements.pop(read, None):
            event, job, attempt = placement
            placed.append((event, job, attempt, job.schedd.clock))
        else:
            placed.append((read, None, None, clocks.get(read.source.path, usual_clock)))
    return masked_events(event_documents(placed, _quotes(events, correlator.plan.quotes or {}), builder.inferred))


def _quotes(events: list[ev.Event], from_workers: dict[ev.Event, Quote]) -> list[Quote]:
    quotes = list(map(from_workers.pop, events, repeat(None)))
    others = quotes_of(list(compress(events, map(not_, quotes))))
    return [quote or next(others) for quote in quotes]


def in_time_order(correlator: Correlator, send: Send) -> None:
    seen: list[ev.Event] = []
    correlator.plan.record(seen)
    correlator.builder.placements = {}
    correlator.run()
    offsets = {s.path: host.schedd.offset for host in correlator.logs.submit_hosts for s in host.sources}
    seen.sort(key=lambda event: event.time - offsets.get(event.source.path, 0))
    send(_documents(correlator, seen))


def log_by_log(correlator: Correlator, send: Send) -> None:
    waiting: list[ev.Event] = []

    def batches(events: Iterator[ev.Event]) -> Iterator[list[ev.Event]]:
        while batch := list(islice(events, _BATCH)):
            yield batch
            waiting.extend(batch)
            if len(waiting) >= _DELAY + _BATCH:
                send(_documents(correlator, waiting[:_BATCH]))
                del waiting[:_BATCH]

    correlator.plan.watch = lambda events: chain.from_iterable(batches(events))
    correlator.builder.placements = {}
    correlator.run()
    send(_documents(correlator, waiting))


def pulled(push: Callable[[Send], None]) -> Iterator[doc.Event]:
    """The correlator pushes and the reader pulls, so the first runs in a thread, a few batches ahead."""
    batches: Queue[list[doc.Event] | BaseException | None] = Queue(4)
    abandoned = threading.Event()

    def send(events: list[doc.Event]) -> None:
        batches.put(events)
        if abandoned.is_set():
            raise _Abandoned

    def work() -> None:
        try:
            push(send)
            batches.put(None)
        except _Abandoned:
            pass
        except BaseException as error:
            batches.put(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        while (batch := batches.get()) is not None:
            if isinstance(batch, BaseException):
                raise batch
            yield from batch
    finally:
        abandoned.set()
        while not batches.empty():
            batches.get()
