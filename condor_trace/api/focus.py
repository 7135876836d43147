"""Plans that read less than everything in detail: for one job, and for some machines."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from condor_trace.correlate.correlator import Plan
from condor_trace.correlate.log import ALWAYS, Log, Selection, merged
from condor_trace.correlate.site import SubmitHost
from condor_trace.model import events as ev
from condor_trace.model.codes import JOB_EXITED, NOT_STARTED
from condor_trace.model.jobs import Timeline
from condor_trace.model.names import JobSelector, machine_of, same_host, short_host, slot_label
from condor_trace.model.pool import Pool, Span
from condor_trace.parsers.catalogue import Depth
from condor_trace.parsers.read import CATALOGUES, EVENT_LOG, JOB_ADS
from condor_trace.sources.source import Range, Source

AROUND = 90
"""Seconds of every job's records that are read on each side of a moment in this job's life."""
_MOST_MOMENTS = 6
_MOST_SIBLING_LINES = 2000
_SUBMIT_TAIL, _NEGOTIATOR_TAIL = 300, 900
"""For a job that may still wait, the last seconds of these logs show what it waits on."""
_SLACK = 60
_STRIDE = 4 << 20
_CRASH_SIGNS = (rb" died with ", rb"STARTING UP", rb'ERROR "')
"""Of SchedLog lines that end an attempt and name no job. Three searches are quicker than one for any."""

Hits = list[tuple[Source, Range]]


class HostPlan(Plan):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = [machine_of(name) for name in names]

    def depth_of(self, log: Log) -> Depth:
        asked = log.daemon == "startd" and any(same_host(log.sources[0].host or "", name) for name in self._names)
        return Depth.DETAIL if asked else Depth.KEY


class FocusPlan(Plan):
    """Finds the job's lines by its id, then reads every job's records around them."""

    partial = True

    def __init__(self, selector: JobSelector, depth: Depth, on_every_machine: bool = False) -> None:
        """`on_every_machine` is for a job whose lines on the submit host may have been rotated away."""
        super().__init__(depth, selector.selects)
        self._selector = selector
        # The look-behind comes second, so that the engine can search for the plain digits.
        cluster = rb"%b(?<![1-9]%b)\." % ((selector.cluster.encode(),) * 2)
        self._cluster = re.compile(cluster + rb"\d")
        self._job = re.compile(cluster + rb"0*%b(?!\d)" % selector.proc.encode()) if selector.proc else self._cluster
        self._in_ads = re.compile(rb"Cluster(?:Id)?\W{1,9}(?:i>)?%b(?!\d)" % selector.cluster.encode())
        self._on_every_machine = on_every_machine
        self._chosen: dict[Log, Selection] = {}

    def depth_of(self, log: Log) -> Depth:
        return min(self.depth, Depth.DETAIL) if log.daemon in ("negotiator", "master") else self.depth

    def select(self, log: Log, pool: Pool) -> Selection:
        if log in self._chosen:
            chosen = self._chosen[log]
        elif log.daemon == "negotiator":
            chosen = self._of_negotiator(log, pool)
        elif log.daemon in ("startd", "starter"):
            chosen = self._of_machine(log, pool)
        else:
            chosen = Selection(self._interrupted(pool) if log.daemon == "master" else ())
        return chosen._replace(within=self.within)

    def _find(self, log: Log, spans: Iterable[Span]) -> Hits:
        """The job's lines, and in the same pass the first of its siblings'."""
        hits: Hits = []
        for span in merged(spans):
            for source in log.sources:
                hits += self._search(source, *log.between(source, span), _MOST_SIBLING_LINES - len(hits))
        return hits

    def _search(self, source: Source, start: int, end: int, room: int) -> Hits:
        found = list(islice(source.find(self._cluster, start, end), max(0, room)))
        if len(found) >= room:
            found += source.find(self._job, found[-1][1] if found else start, end)
        return [(source, hit) for hit in found]

    def _find_back_to_submission(self, log: Log) -> Hits:
        """Newest first, as nothing of a job comes before the line that shows it enter the queue."""
        hits: Hits = []
        first_job = f"{self._selector.cluster}.{self._selector.proc or 0}"
        for source in reversed(log.sources):
            first, end = log.between(source, self.within)
            while end > first:
                start = first if end - first <= 2 * _STRIDE else source.record_at(end - _STRIDE)
                start = first if start >= end else start
                found = self._search(source, start, end, _MOST_SIBLING_LINES - len(hits))
                hits, end = found + hits, start
                own = [(source, hit) for _, hit in found if first_job.encode() in source.store.peek(hit[0], 100)][:3]
                if any(isinstance(e, ev.Transformed) and e.job == first_job for e in self._lines({log: own})):
                    return hits
        return hits

    # Submit hosts

    def prepare(self, host: SubmitHost) -> None:
        found = {log: self._find_back_to_submission(log) for log in host.of("schedd")}
        lines = self._lines(found)
        own = [line for line in lines if self.keeps(line.job or "")]
        for log in host.of("shadow"):
            found[log] = self._find(log, self._shadow_spans(host, lines, own))
        if not own:
            own = [line for line in self._lines(found) if self.keeps(line.job or "")]
        pids = {line.shadow for line in own if isinstance(line, ev.ShadowStarted | ev.ShadowRecycled)}
        deaths: list[ev.Event] = []
        for log in host.of("schedd"):
            crashes = [
                hit for span in _unexplained(own) for sign in _CRASH_SIGNS for hit in log.find(re.compile(sign), span)
            ]
            deaths += [
                each
                for each in log.events(self.depth, Selection((), found=crashes))
                if getattr(each, "shadow", 0) in pids
            ]
            found[log] += crashes
        for log, hits in found.items():
            self._chosen[log] = Selection(_windows(own + deaths) + self._edges(log, own), found=hits)
        self._prepare_records(host, own)

    def _lines(self, found: dict[Log, Hits]) -> list[ev.Event]:
        events = (event for log, hits in found.items() for event in log.events(self.depth, Selection((), found=hits)))
        cluster = f"{self._selector.cluster}."
        return [event for event in events if (event.job or "").startswith(cluster)]

    def _shadow_spans(self, host: SubmitHost, lines: list[ev.Event], own: list[ev.Event]) -> list[Span]:
        """Where the SchedLog shows the cluster's shadows, and what it does not cover."""
        covered = host.schedd.spans.get("schedd")
        if covered is None:
            return [self.within]
        spans = [(-math.inf, covered[0] - 1), (covered[1] + 1, math.inf)]
        if times := [line.time for line in lines]:
            spans.append((min(times) - _SLACK, max(times) + _SLACK))
        if own and not any(isinstance(line, ev.ShadowStarted | ev.ShadowRecycled) for line in own[:4]):
            spans += [(covered[0], own[0].time)] * any(isinstance(line, ev.ShadowEnded) for line in own[:2])
        return spans + _unexplained(own)

    def _edges(self, log: Log, own: list[ev.Event]) -> list[Span]:
        """Its end, if the job may still wait; its start too, to say what is there if the job is not."""
        span = log.span
        if span is None or (self._selector.proc and _has_ended(own)):
            return []
        first, last = max(span[0], self.within[0]), min(span[1], self.within[1])
        return [(last - _SUBMIT_TAIL, last)] + [(first, first + _SLACK)] * (not own)

    def _prepare_records(self, host: SubmitHost, own: list[ev.Event]) -> None:
        for log in host.of("audit"):
            since = own[0].time - _SLACK if own and isinstance(own[0], ev.Transformed) else -math.inf
            hits = self._find(log, [(since, own[0].time + _SLACK if own else math.inf)])
            times = [event.time for event in log.events(self.depth, Selection((), found=hits[:1]))]
            self._chosen[log] = Selection([(time - 5, time) for time in times], found=hits)
        for log in host.of(EVENT_LOG, JOB_ADS):
            hits = self._find(log, [ALWAYS]) if log.sources[0].timed else log.find(self._in_ads)
            self._chosen[log] = Selection((), found=hits)
        for log in host.of("dagman"):
            self._chosen[log] = Selection()

    # Other hosts

    def _jobs(self, pool: Pool) -> list[Timeline]:
        return [job for job in pool.jobs() if job.events is not None]

    def machines(self, pool: Pool) -> Iterable[str] | None:
        if self._on_every_machine:
            return None
        tries = (each for job in self._jobs(pool) for own in (job.attempts, job.failed_claims) for each in own)
        return {pool.names.get(each.machine, each.machine) for each in tries if each.machine}

    def _of_machine(self, log: Log, pool: Pool) -> Selection:
        if self._on_every_machine:
            covered = [span for schedd in pool.schedds for daemon, span in schedd.spans.items() if daemon == "schedd"]
            begun = max((first for first, _ in covered), default=math.inf)
            after = min((last for _, last in covered), default=-math.inf)
            return Selection(
                [ALWAYS] * any(log.find(self._job, span) for span in merged([(-math.inf, begun), (after, math.inf)]))
            )
        source, spans = log.sources[0], []
        name, before = short_host(source.host or ""), max(self.window, _SLACK)
        for job in self._jobs(pool):
            offset = job.schedd.offset
            for attempt in job.attempts:
                own_slot = (
                    log.daemon == "startd" or not source.slot or (slot_label(attempt.slot or "") or "") in source.slot
                )
                if own_slot and short_host(pool.names.get(attempt.machine or "", attempt.machine or "")) == name:
                    began = attempt.began - before if attempt.began_logged else -math.inf
                    spans.append((began - offset, (attempt.ended or math.inf) + self.window - offset))
            times = (each.opened.time - offset for each in job.failed_claims if short_host(each.machine or "") == name)
            spans += [(time - self.window, time + self.window) for time in times if log.daemon == "startd"]
        denied = log.daemon == "startd" and any(job.failed_claims for job in self._jobs(pool)) and spans
        # A denial's reason is logged once, perhaps long before.
        needles = [(re.compile(rb"reason: (?!cached result)"), ALWAYS)] if denied else []
        return Selection(spans, needles)

    def _interrupted(self, pool: Pool) -> list[Span]:
        """The attempts that a daemon's crash could explain."""
        return [
            (attempt.began - job.schedd.offset, (attempt.ended or math.inf) - job.schedd.offset + 1)
            for job in self._jobs(pool)
            for attempt in job.attempts
            if attempt.status not in (*JOB_EXITED, NOT_STARTED) or attempt.find(ev.Reconnected, ev.ShadowResumed)
        ]

    def _of_negotiator(self, log: Log, pool: Pool) -> Selection:
        jobs, span = self._jobs(pool), log.span or (0, 0)
        ended = bool(jobs) and all(job.attempts and job.attempts[-1].status in JOB_EXITED for job in jobs)
        first = min(
            (job.submitted - job.schedd.offset if job.submitted else -math.inf for job in jobs), default=-math.inf
        )
        starts = sorted(each.began - job.schedd.offset for job in jobs for each in job.attempts if not each.reused)
        last = max(job.attempts[-1].began - job.schedd.offset for job in jobs) if ended else math.inf
        hits = self._find(log, [(first - _SLACK, last + _SLACK)])
        spans = [(time - _SLACK, time + 1) for time in starts[-_MOST_MOMENTS:]]
        spans += [
            (each.ended - _SLACK, each.ended)
            for job in jobs
            for each in job.attempts
            if each.status == 107 and each.ended
        ][-_MOST_MOMENTS:]
        needles = [
            (re.compile(CATALOGUES["negotiator"].needle(ev.Preempting)), each) for each in self._interrupted(pool)
        ]
        sightings = [event.time for event in log.events(self.depth_of(log), Selection((), found=hits[-1:]))]
        if not ended:
            spans += [(time - _NEGOTIATOR_TAIL, time + _SLACK) for time in (*sightings, min(span[1], self.within[1]))]
        return Selection(spans, needles, hits)


def _has_ended(own: list[ev.Event]) -> bool:
    last = next((line for line in reversed(own) if isinstance(line, ev.ShadowEnded | ev.ShadowStarted)), None)
    return isinstance(last, ev.ShadowEnded) and last.status in JOB_EXITED


def _unexplained(own: list[ev.Event]) -> list[Span]:
    """From each shadow's start to the next, where no line with the job's id says how that shadow ended."""
    spans = []
    running: dict[str | None, float] = {}
    for line in own:
        if isinstance(line, ev.ShadowStarted | ev.ShadowRecycled | ev.ShadowResumed):
            if line.job in running:
                spans.append((running[line.job], line.time))
            running[line.job] = line.time
        elif isinstance(line, ev.ShadowEnded):
            running.pop(line.job, None)
    return merged([*spans, *((began, math.inf) for began in running.values())])


def _windows(own: list[ev.Event]) -> list[Span]:
    """Around the job's first and last moments. Between them, a job with many attempts has its own lines alone."""
    moments = sorted({line.time // AROUND: line.time for line in own if not isinstance(line, ev.Transformed)}.values())
    if len(moments) > _MOST_MOMENTS:
        moments = moments[:2] + moments[2 - _MOST_MOMENTS :]
    # A claim that fails names no job; the line after it does.
    drops = [(line.time - 1, line.time) for line in own if isinstance(line, ev.ClaimDropped) and not _has_ended(own)]
    return [(time - AROUND, time + AROUND) for time in moments] + drops[-100:]
