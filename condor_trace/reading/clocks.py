"""Finds the pairs of lines that give each host's clock."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from condor_trace.model import events as ev
from condor_trace.model.clock import Span
from condor_trace.model.jobs import Attempt, FailedClaim, Schedd
from condor_trace.model.names import cluster_of, machine_of, short_host, slot_label
from condor_trace.parsers.catalogue import Depth
from condor_trace.parsers.kinds import CATALOGUES
from condor_trace.reading.align import WHOLE_SAMPLE, Anchor, Known, Tolerance, estimate, sample
from condor_trace.reading.log import ALWAYS, Log, Selection, Shift, by_time

_SAME_JOB = Tolerance(lag=1, lone=300)
_SAME_KIND = Tolerance(lag=1, lone=5)
_AFTER_TRANSFER = Tolerance(lag=30, lone=120)
_AFTER_MATCH = Tolerance(lag=10, lone=10)
"""A job may start long after a match, or by another one, so one or two pairs can show only a whole zone."""
_SAME_HOST = Tolerance(lag=200, lone=200)
_NAMES_JOB: dict[str, type[ev.Event]] = {
    "startd": ev.JobAssigned,
    "starter": ev.StarterTookJob,
    "negotiator": ev.Matched,
}
_BEGINNINGS = (ev.ShadowStarted, ev.ShadowRecycled, ev.ActivationAccepted, ev.RunRecord, ev.Executing)
_MOST_CLUSTERS = 200
_SAME_MINUTES = 60
_LOOP = 8
"""A job that came to one machine so often is in a loop."""
_WORTH_SEEKING, _CLOSE_BYTES = 1 << 20, 1 << 12

KnownBySchedd = dict[Schedd, dict[Hashable, list[float]]]


def job_lines(log: Log, clusters: Iterable[str] | None, span: Span = ALWAYS) -> Iterator[ev.Event]:
    """The lines that name a job: a sample of them, or all of these clusters."""
    kind = _NAMES_JOB[log.daemon]
    needle = b"(?:%b)" % CATALOGUES[log.daemon].needle(kind)
    if clusters is None:
        events = sample(log, re.compile(needle), (kind,))
    else:
        names = sorted(set(clusters))
        if log.daemon != "starter" and len(names) <= _MOST_CLUSTERS:
            needle += rb"(?:%b)\." % "|".join(names).encode()
        events = log.events((kind,), Selection((), [(re.compile(needle), span)], gap=_CLOSE_BYTES))
    return (event for event in events if isinstance(event, kind))


def _estimates(anchors: Sequence[Anchor], known: KnownBySchedd, tolerance: Tolerance) -> dict[Schedd, Shift]:
    return {schedd: shift for schedd, own in known.items() if (shift := estimate(anchors, own, tolerance))}


def _sampled_then_all(
    log: Log, known: KnownBySchedd, key: Callable[[ev.Event], Hashable], tolerance: Tolerance, clusters: Iterable[str]
) -> dict[Schedd, Shift]:
    """A sample, or the lines of the same minutes, will do where they have enough pairs and these agree."""
    names = set(clusters)
    times = [time for own in known.values() for each in own.values() for time in each]
    near = (min(times) - _SAME_MINUTES, max(times) + _SAME_MINUTES)
    brief = near[1] - near[0] <= 3600 and sum(source.size for source in log.sources) > _WORTH_SEEKING
    for lines in job_lines(log, names if brief else None, near), None:
        anchors = [(key(event), event.time) for event in lines or job_lines(log, names)]
        found = _estimates(anchors, known, tolerance)
        enough = all(_can_decide(anchors, own) for own in known.values())
        if found and enough and not any(shift.changes or (brief and shift.seconds[0]) for shift in found.values()):
            break
    return found


def _can_decide(anchors: Sequence[Anchor], known: Known) -> bool:
    """A job in a loop has pairs at many offsets. Only lines from all through the log choose among them."""
    pairs = [len(known[name]) for name, _ in anchors if name in known]
    return sum(each < _LOOP for each in pairs) >= 3 or len(pairs) >= WHOLE_SAMPLE


def machine_clock(log: Log, attempts: Sequence[Attempt], claims: Sequence[FailedClaim]) -> dict[Schedd, Shift]:
    """A shadow's ACCEPTED and the startd's `Remote job ID` are simultaneous. Refusals must do where none ran."""
    ran: KnownBySchedd = {}
    refused: KnownBySchedd = {}
    for attempt in attempts:
        if attempt.evidence and attempt.was_turned_away:
            key = (ev.ActivationDeclined, slot_label(attempt.slot or ""))
            refused.setdefault(attempt.job.schedd, {}).setdefault(key, []).append(attempt.began)
        elif attempt.began_logged:
            ran.setdefault(attempt.job.schedd, {}).setdefault(attempt.job.id, []).append(attempt.began)
    if log.daemon not in _NAMES_JOB:
        return {}
    tolerance = _SAME_JOB if log.daemon == "startd" else _AFTER_TRANSFER
    clusters = (attempt.job.cluster for attempt in attempts)
    if ran and (found := _sampled_then_all(log, ran, lambda event: event.job, tolerance, clusters)):
        return found
    for claim in claims:
        if claim.job:
            for kind in [ev.ClaimingFailed] if claim.refused else [ev.PermissionDenied, ev.AuthenticationFailed]:
                refused.setdefault(claim.job.schedd, {}).setdefault((kind, None), []).append(claim.opened.time)
    if not refused:
        return {}
    kinds = (ev.ActivationDeclined, ev.ClaimingFailed, ev.PermissionDenied, ev.AuthenticationFailed)
    events = (event for event in log.events(kinds) if isinstance(event, kinds))
    anchors: set[Anchor] = {
        ((type(e), e.slot if isinstance(e, ev.ActivationDeclined) else None), e.time) for e in events
    }
    return _estimates(list(anchors), refused, _SAME_KIND)


def negotiator_clock(log: Log, schedds: Sequence[Schedd]) -> dict[Schedd, Shift]:
    """The first match of a request mostly goes to the job that labels it, a moment later."""
    known: KnownBySchedd = {}
    for job in (job for schedd in schedds for job in schedd.jobs.values()):
        starts = [(each.machine, each.began) for each in job.attempts if each.began_logged and not each.reused]
        for machine, time in starts + [(claim.machine, claim.opened.time) for claim in job.failed_claims]:
            known.setdefault(job.schedd, {}).setdefault((job.id, short_host(machine or "")), []).append(time)
    if not known:
        return {}
    clusters = (cluster_of(key[0]) for own in known.values() for key in own if isinstance(key, tuple))
    return _sampled_then_all(
        log, known, lambda e: (e.job, short_host(machine_of(e.slot or ""))), _AFTER_MATCH, clusters
    )


def own_zone(logs: Sequence[Log]) -> float | None:
    """A submit host's offset from UTC, from jobs that both its local-time files and its epoch-time files show."""
    epochs = epoch_sample(logs, most_clusters=20)
    known: dict[Hashable, list[float]] = {}
    for log in (log for log in logs if epochs and not log.absolute):
        for event in sightings(log, epochs):
            known.setdefault(moment_of(event), []).append(event.time)
        if shift := estimate([(moment_of(event), event.time) for event in epochs], known, _SAME_HOST):
            return shift.seconds[-1]
    return None


def moment_of(event: ev.Event) -> Hashable:
    """What names the same moment of a job in every kind of file."""
    if isinstance(event, ev.Submitted | ev.Transformed):
        return event.job, "submitted"
    if isinstance(event, ev.Terminated | ev.ShadowEnded):
        return event.job, "ended"
    return (event.job, "began") if isinstance(event, _BEGINNINGS) else None


def epoch_sample(logs: Sequence[Log], most_clusters: int) -> list[ev.Event]:
    """Such moments from the epoch-time files, of clusters from all through their time."""
    anything = re.compile(rb"\d\.\d|Cluster")
    events = [
        event for log in logs if log.absolute for event in sample(log, anything) if event.job and moment_of(event)
    ]
    clusters = list(dict.fromkeys(cluster_of(event.job or "") for event in sorted(events, key=by_time, reverse=True)))
    chosen = set(clusters[:: len(clusters) // most_clusters + 1])
    return [event for event in events if cluster_of(event.job or "") in chosen]


def sightings(log: Log, others: Sequence[ev.Event]) -> Iterator[ev.Event]:
    """This log's records of the clusters that those events are of."""
    clusters = sorted({cluster_of(event.job or "") for event in others})
    needle = re.compile(rb"(?:%b)(?:\.\d|</i>|,\n)" % "|".join(clusters).encode())
    return log.events(Depth.KEY, Selection((), found=log.find(needle)[:20_000] if clusters else []))
