"""Events as they are shown: with their file, line and text, and in the order of cause and effect."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from inspect import isclass
from math import floor, inf
from operator import attrgetter
from typing import Any, get_origin

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock
from condor_trace.model.jobs import Attempt, Timeline
from condor_trace.model.names import Address
from condor_trace.model.pool import Pool
from condor_trace.report import documents as doc
from condor_trace.sources.source import Quote, source_of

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
_Form = tuple[str, list[str], list[str]]
"""Of a kind of event: its name, the fields that are left out, and those that are tuples."""
_FORMS: dict[type[ev.Event], _Form] = {}


def cite(event: ev.Event, pool: Pool) -> doc.Citation:
    source = source_of(event)
    return {
        "path": source.path,
        "line": source.line_at(event.offset),
        "text": source.text_at(event.offset),
        "basis": "inferred" if event in pool.inferred else "logged",
    }


def event_documents(placed: Iterable[Placed], quotes: Iterable[Quote], inferred: Set[ev.Event]) -> list[doc.Event]:
    documents: list[doc.Event] = []
    for (event, job, attempt, clock), (line, text) in zip(placed, quotes, strict=True):
        fields = event.__dict__.copy()
        source, _, time = fields.pop("source"), fields.pop("offset"), fields.pop("time")
        kind, left_out, tuples = _FORMS.get(type(event)) or _learn_form(type(event))
        for name in left_out:
            fields.pop(name, None)
        for name in tuples:
            if name in fields:
                fields[name] = _plain(fields[name])
        documents.append(
            {
                "schema": 1,
                "time": _iso(clock, time),
                "daemon": source.daemon,
                "host": source.host,
                "kind": kind,
                "job": job.id if job else event.job,
                "schedd": job.schedd.name if job else None,
                "attempt": attempt.number if attempt else None,
                "fields": fields,
                "path": source.path,
                "line": line,
                "text": text,
                "basis": "inferred" if event in inferred else "logged",
            }
        )
    return documents


def quotes_of(events: Sequence[ev.Event]) -> Iterator[Quote]:
    """A file gives them more quickly all at once, and in its own order."""
    quotes: dict[ev.Event, Quote] = {}
    for own in _file_by_file(events):
        quotes.update(zip(own, source_of(own[0]).quotes(list(map(_offset, own))), strict=True))
    return map(quotes.__getitem__, events)


def _file_by_file(events: Iterable[ev.Event]) -> list[list[ev.Event]]:
    by_source: defaultdict[ev.Place, list[ev.Event]] = defaultdict(list)
    for event in events:
        by_source[event.source].append(event)
    return [sorted(own, key=_offset) for own in by_source.values()]


def _learn_form(kind: type[ev.Event]) -> _Form:
    types = {name: get_origin(hint) or hint for name, hint in kind.field_types().items()}
    tuples = [name for name, own in types.items() if isclass(own) and issubclass(own, tuple)]
    return _FORMS.setdefault(kind, (kind.kind(), [name for name in types if name in _NOT_SHOWN], tuples))


def _plain(value: Any) -> object:
    if type(value) is Address:  # by far the commonest
        return {"ip": value.ip, "alias": value.alias, "endpoint": value.endpoint}
    if type(value) is tuple:
        return [_plain(each) for each in value]
    return value._asdict() if hasattr(value, "_asdict") else value


def in_true_order(job: Timeline) -> list[ev.Event]:
    starts, attempts = [floor(attempt.began) for attempt in job.attempts], job.events or {}
    keys: dict[ev.Event, tuple[float, float, int, str, int]] = {}
    for own in _file_by_file(attempts):
        daemon, latest = own[0].source.daemon, dict[tuple[float, float], int]()
        for event in own:
            second, phase = floor(event.time), _PHASE.get(type(event), 0)
            if attempt := attempts[event]:
                turn: float = attempt.number
            else:
                turn = bisect_left(starts, second) + 0.5 if phase <= _PHASE[ev.ClaimRefused] else inf
            # A file's own order is the truth, so a line is never in an earlier phase than the one above it.
            if daemon != "jobads":
                if (above := latest.get(moment := (second, turn), 0)) > phase:
                    phase = above
                latest[moment] = phase
            keys[event] = (second, turn, phase, daemon, event.offset)
    return sorted(keys, key=keys.__getitem__)
