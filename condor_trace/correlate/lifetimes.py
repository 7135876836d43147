"""Tells apart the jobs that share an id. Ids come again after a schedd's queue is reset."""

from __future__ import annotations

from bisect import bisect_right
from math import inf

from condor_trace.correlate.builder import PoolBuilder
from condor_trace.model import events as ev
from condor_trace.model.jobs import SAME_SUBMISSION, Schedd, Timeline
from condor_trace.parsers.kinds import EVENT_LOG, JOB_ADS

_WIDEST_ZONES = 27 * 3600
"""Two kinds of file may be this far apart only because a zone was guessed wrongly."""


def job_of(event: ev.Event, schedd: Schedd, builder: PoolBuilder) -> Timeline:
    """The job that had this event's id at its time. A line that cannot be of that job makes another."""
    assert event.job
    job = schedd.jobs.get(event.job)
    is_new = job is None
    if job is None or job.earlier:
        job = builder.job(schedd, event.job, event.time)
    if type(event) is ev.Submitted or type(event) is ev.Transformed:
        job = job if is_new else _submitted(event, job)
        job.submitted_in = job.submitted_in or event.source
    elif job.submitted is not None and event.time < job.submitted - _WIDEST_ZONES:
        return _part_off_earlier(job, event.time)
    return job


def _submitted(event: ev.Event, job: Timeline) -> Timeline:
    """A job is submitted once, and does nothing before that.

    Only one kind of file is compared with itself, as the QDate of a job that materializes late is its cluster's.
    """
    if job.submitted is not None and job.submitted_in and job.submitted_in.daemon == event.source.daemon:
        apart = event.time - job.submitted
        if abs(apart) > _doubt(job.submitted_in, event.source):
            return _part_off_later(job, event.time) if apart > 0 else _part_off_earlier(job, event.time)
        return job
    if job.submitted is not None and event.time < job.submitted - _WIDEST_ZONES and event.source.daemon != JOB_ADS:
        return _part_off_earlier(job, event.time)
    deeds = [(each.began, each.opened) for each in job.attempts[:1]]
    deeds += [(each.time, each) for each in job.find_all(ev.Removed, ev.Terminated)] if job.evidence else []
    if any(time < event.time - _doubt(line.source, event.source) for time, line in deeds):
        return _part_off_later(job, event.time)
    return job


def _doubt(one: ev.Place, other: ev.Place) -> float:
    """Each event log may be in UTC or in local time."""
    on_one_clock = one is other or one.daemon == other.daemon != EVENT_LOG
    return SAME_SUBMISSION if on_one_clock else _WIDEST_ZONES


def _part_off_later(job: Timeline, submitted: float) -> Timeline:
    later = Timeline(job.schedd, job.id, submitted)
    later.submitted = submitted
    _hand_over(job, later, submitted - SAME_SUBMISSION, float("inf"))
    lives = job.schedd.jobs[job.id].lives()
    lives.insert(lives.index(job), later)
    _file(lives)
    return later


def _part_off_earlier(job: Timeline, first_seen: float) -> Timeline:
    assert job.submitted is not None
    earlier = Timeline(job.schedd, job.id, first_seen)
    _hand_over(job, earlier, float("-inf"), job.submitted - SAME_SUBMISSION)
    lives = job.schedd.jobs[job.id].lives()
    lives.insert(lives.index(job) + 1, earlier)
    _file(lives)
    return earlier


def _hand_over(job: Timeline, other: Timeline, first: float, last: float) -> None:
    """What files that show no submission have already given to the wrong one of the two."""
    other.attempts = [each for each in job.attempts if first <= each.began < last]
    job.attempts = [each for each in job.attempts if each not in other.attempts]
    other.failed_claims = tuple(each for each in job.failed_claims if first <= each.opened.time < last)
    job.failed_claims = tuple(each for each in job.failed_claims if each not in other.failed_claims)
    other.evidence = tuple(each for each in job.evidence if first <= each.time < last)
    job.evidence = tuple(each for each in job.evidence if each not in other.evidence)
    for attempt in other.attempts:
        attempt.job = other
    for claim in other.failed_claims:
        claim.job = other
    if job.events is not None:
        other.events = {event: job.events.pop(event) for event in list(job.events) if first <= event.time < last}


def _file(lives: list[Timeline]) -> None:
    """The latest comes first, and keeps the plain id as its key."""
    schedd, job_id = lives[0].schedd, lives[0].id
    for age, job in enumerate(lives):
        job.earlier = lives[age + 1] if age + 1 < len(lives) else None
        schedd.jobs[f"{job_id}#{age}" if age else job_id] = job


def by_age(jobs: list[Timeline]) -> list[list[Timeline]]:
    """The clusters that have had one id. Each job gets its `age`, even if its own id did not come again."""
    reborn = [job for job in jobs if job.earlier]
    if not reborn:
        return [jobs]
    began: dict[int, float] = {}
    for latest in set(reborn).difference(job.earlier for job in reborn):
        for number, job in enumerate(reversed(latest.lives()[:-1])):
            began[number] = min(began.get(number, inf), job.submitted or job.first_seen)
    resets, clusters = sorted(time - SAME_SUBMISSION for time in began.values()), dict[int, list[Timeline]]()
    for job in jobs:
        job.age += len(resets) - bisect_right(resets, job.submitted or job.first_seen)
        clusters.setdefault(job.age, []).append(job)
    return [clusters[age] for age in sorted(clusters)]
