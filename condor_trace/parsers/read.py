"""The one way from a source to its events."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from condor_trace.model import events as ev
from condor_trace.parsers import bystanders, dagman, negotiator, schedd, shadow, startd, starter
from condor_trace.parsers.catalogue import Depth, Wanted
from condor_trace.parsers.scanner import scan
from condor_trace.sources.layouts import Layout
from condor_trace.sources.source import Range, Source

if TYPE_CHECKING:
    from condor_trace.classad.ad import Ad

CATALOGUES = {
    catalogue.daemon: catalogue
    for catalogue in (
        negotiator.CATALOGUE, schedd.CATALOGUE, shadow.CATALOGUE, startd.CATALOGUE, starter.CATALOGUE,
        schedd.AUDIT, dagman.CATALOGUE, bystanders.MASTER, bystanders.COLLECTOR, bystanders.OTHER,
    )
}  # fmt: skip
EVENT_LOG, JOB_ADS, SLOT_ADS = "eventlog", "jobads", "slotads"
_MOST_FLAWS = 5


def read(source: Source, ranges: Iterable[Range], depth: Wanted) -> Iterator[list[ev.Event]]:
    """Events in the file's order, in batches."""
    if source.layout is Layout.DAEMON:
        needs_every_clue = source.syslog and depth is Depth.KEY
        yield from scan(CATALOGUES[source.daemon], source, ranges, Depth.DETAIL if needs_every_clue else depth)
        return
    from condor_trace.classad.ad import Ad
    from condor_trace.parsers import eventlog, jobads

    for start, end in ranges:
        if source.layout is Layout.EVENTS:
            yield from (list(eventlog.read_text(source, *record)) for record in source.records(start, end))
            continue
        reader = eventlog.read_ad if source.daemon == EVENT_LOG else jobads.read_ad
        for offset, text in ad_texts(source, start, end):
            ad = Ad(text)
            yield list(reader(source, offset, ad))
            note_flaws(source, offset, ad)


def note_flaws(source: Source, offset: int, ad: "Ad") -> None:
    for position, message in ad.flaws if len(source.flaws) < _MOST_FLAWS else ():
        flaw = f"line {source.line_at(offset + len(ad.text[:position].encode()))}: {message}"
        if flaw not in source.flaws:
            source.flaws.append(flaw)


def ad_texts(source: Source, start: int | None = None, end: int | None = None) -> Iterator[tuple[int, str]]:
    from condor_trace.classad.ad import split_ads

    for offset, record in source.records(start, end):
        text = record.decode(errors="replace")
        if source.layout in (Layout.JSON, Layout.NEW_ADS):
            for position, ad in split_ads(text, "{" if source.layout is Layout.JSON else "["):
                yield offset + len(text[:position].encode()), ad
        elif opening := re.search("<c>" if source.layout is Layout.XML else r"(?m)^\w+ *=", text):
            skipped = text[: opening.start()] if source.layout is Layout.XML or offset == source.start else ""
            yield offset + len(skipped.encode()), text[len(skipped) :]
