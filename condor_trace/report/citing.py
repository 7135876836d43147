"""Events as they are shown: with their file, line and text, and in the order of cause and effect."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cache, lru_cache
from inspect import isclass
from math import floor, inf
from operator import attrgetter
from typing import Any, get_origin

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock
from condor_trace.model.jobs import Attempt, Timeline
from condor_trace.model.pool import Pool
from condor_trace.report import documents as doc
from condor_trace.sources.source import source_of

_NOT_SHOWN = frozenset({"attributes", "analysis", "queued", "connection"})
_PHASES: tuple[tuple[type[ev.Event], ...], ...] = (
    (ev.Submitted, ev.Transformed, ev.Released),
    (ev.Requested, ev.Matched, ev.MatchSent, ev.Rejected),
    (ev.ClaimDeclined, ev.ClaimingFailed, ev.SlotCreated, ev.ClaimAccepted),
    (ev.ClaimRefused, ev.ClaimFailed, ev.ClaimReused, ev.RunCounted, ev.ShadowStarted, ev.ShadowRecycled, ev.RunRecord),
    (ev.ShadowInitialized,),
    (ev.ActivationRequested, ev.ActivationDeclined, ev.JobAssigned),
    (ev.ActivationAccepted, ev.ActivationRefused, ev.ActivationFailed),
    (ev.DaemonStarted, ev.ShadowContacted, ev.Transferring, ev.TransferFailed, ev.StarterTookJob),
    (ev.ProcessStarted, ev.Executing, ev.ExecFailed),
    (ev.Preempting, ev.VacateSent, ev.Disconnected),
    (ev.PreemptionBegan, ev.EvictionBegan, ev.HoldWanted),
    (ev.VacateOrdered, ev.ProcessExited, ev.Reconnected, ev.ReconnectFailed),
    (ev.Terminated, ev.ShadowLeaving, ev.Evicted, ev.Requeued, ev.Deactivated, ev.StarterExited, ev.StarterDied),
    (ev.DaemonExited, ev.ShadowSwitching),
    (ev.ShadowEnded, ev.ShadowDied, ev.Held, ev.Removed),
    (ev.ClaimDropped, ev.ClaimEnded, ev.JobRecord),
)
"""What comes before what, where two files' lines share a second."""
_PHASE = {kind: number for number, kinds in enumerate(_PHASES) for kind in kinds}
_iso = lru_cache(maxsize=1 << 13)(Clock.iso)
"""Many events share a second."""
_offset = attrgetter("offset")

Placed = tuple[ev.Event, Timeline | None, Attempt | None, Clock]


def cite(event: ev.Event, pool: Pool) -> doc.Citation:
    source = source_of(event)
    return {
        "path": source.path,
        "line": source.line_at(event.offset),
        "text": source.text_at(event.offset),
        "basis": "inferred" if event in pool.inferred else "logged",
    }


def event_documents(placed: Sequence[Placed], inferred: Set[ev.Event]) -> list[doc.Event]:
    quotes = _quotes([event for event, _, _, _ in placed])
    return [
        {
            "schema": 1,
            "time": _iso(clock, event.time),
            "daemon": event.source.daemon,
            "host": event.source.host,
            "kind": event.kind(),
            "job": job.id if job else event.job,
            "schedd": job.schedd.name if job else None,
            "attempt": attempt.number if attempt else None,
            "fields": _fields(event),
            "path": event.source.path,
            "line": line,
            "text": text,
            "basis": "inferred" if event in inferred else "logged",
        }
        for (event, job, attempt, clock), (line, text) in zip(placed, quotes, strict=True)
    ]


def _quotes(events: list[ev.Event]) -> Iterator[tuple[int, str]]:
    """Each one's line and text. A file gives them more quickly all at once, and in its own order."""
    by_source: defaultdict[ev.Place, list[ev.Event]] = defaultdict(list)
    for event in events:
        by_source[event.source].append(event)
    quotes: dict[ev.Event, tuple[int, str]] = {}
    for own in by_source.values():
        own.sort(key=_offset)
        quotes.update(zip(own, source_of(own[0]).quotes(list(map(_offset, own))), strict=True))
    return map(quotes.__getitem__, events)


def _fields(event: ev.Event) -> dict[str, Any]:
    fields = event.__dict__.copy()
    del fields["source"], fields["offset"], fields["time"]
    kind: Any = type(event)
    for name in _not_as_they_are(kind):
        if name in _NOT_SHOWN:
            fields.pop(name, None)
        elif name in fields:
            fields[name] = _plain(fields[name])
    return fields


@cache
def _not_as_they_are(kind: Any) -> list[str]:
    """The fields that are left out, and those that are tuples."""
    types = {name: get_origin(hint) or hint for name, hint in kind.field_types().items()}
    return [name for name, own in types.items() if name in _NOT_SHOWN or (isclass(own) and issubclass(own, tuple))]


def _plain(value: object) -> object:
    if not isinstance(value, tuple):
        return value
    names = getattr(value, "_fields", None)
    return dict(zip(names, value, strict=True)) if names else [_plain(each) for each in value]


def in_true_order(job: Timeline) -> list[ev.Event]:
    starts, attempts = [floor(attempt.began) for attempt in job.attempts], job.events or {}
    keys: dict[ev.Event, tuple[float, float, int, str, int]] = {}
    latest: dict[tuple[ev.Place, float, float], int] = {}
    for event in sorted(attempts, key=_offset):
        source, second, phase = event.source, floor(event.time), _PHASE.get(type(event), 0)
        if attempt := attempts[event]:
            turn: float = attempt.number
        else:
            turn = bisect_left(starts, second) + 0.5 if phase <= _PHASE[ev.ClaimRefused] else inf
        # A file's own order is the truth, so a line is never in an earlier phase than the one above it.
        if source.daemon != "jobads":
            own = (source, second, turn)
            if (above := latest.get(own, 0)) > phase:
                phase = above
            latest[own] = phase
        keys[event] = (second, turn, phase, source.daemon, event.offset)
    return sorted(keys, key=keys.__getitem__)
