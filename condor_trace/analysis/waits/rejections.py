"""What a waiting job waits on. The negotiator says "no match found" for nearly all of it."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from condor_trace.analysis.case import Case, Group, once
from condor_trace.analysis.waits.closed import closed_machines, is_gone, life_of
from condor_trace.classad.ad import Ad
from condor_trace.model import events as ev
from condor_trace.model.jobs import Attempt, Timeline, span_of_attempt
from condor_trace.model.names import parent_label, short_host, slot_label
from condor_trace.model.negotiation import NO_MATCH, Cycle, Wait
from condor_trace.model.timetable import Timetable
from condor_trace.model.wording import count, duration, listing
from condor_trace.reasons.machines import own_transforms

WAITING_CYCLES = 5
"""Cycles in a row without a slot before waiting is reported. Cycles, and not minutes, suit a pool of any size."""


def stuck(case: Case) -> Iterator[tuple[Timeline, Wait]]:
    """Jobs that were rejected and have not had a machine since."""
    for job in case.negotiated:
        wait = case.pool.wait_of(job)
        if wait and job.state != "completed" and job.needs_a_slot and not job.ran_after(wait.first.time):
            yield job, wait


def rejections(wait: Wait) -> list[ev.Event]:
    return [wait.last] if wait.first is wait.last else [wait.last, wait.first]


def last_rejection(case: Case, job: Timeline) -> ev.Rejected | ev.LastRejection | None:
    """From the NegotiatorLog or the job's ad, whichever is later."""
    wait = case.pool.wait_of(job)
    logged = wait.last if wait and not job.ran_after(wait.first.time) else None
    saved = job.find_all(ev.LastRejection)[-1:]
    return saved[0] if saved and (not logged or saved[0].time > logged.time + 1) else logged


def submitter_of(job: Timeline) -> str | None:
    return job.submitter or job.owner


def quota_cycle(case: Case, job: Timeline) -> tuple[str, ev.Event] | None:
    """The job's group and the line that shows it at its quota, in one of the last cycles."""
    for cycle in reversed(case.pool.cycles[-2:]):
        if name := cycle.full_group(job.submitter):
            return name, cycle.groups_at_quota[name]
    return None


def longest_wait(group: Group, case: Case) -> Wait | None:
    waits = filter(None, map(case.pool.wait_of, group.jobs))
    return max(waits, key=lambda wait: wait.cycles, default=None)


def for_how_long(wait: Wait) -> str:
    seconds = wait.last.time - wait.first.time
    return count(wait.cycles, "cycle") + (f" over {duration(seconds)}" if seconds >= 1 else "")


def label_notes(group: Group, case: Case) -> list[str]:
    labels = [wait.job.id for job in group.jobs if (wait := case.pool.wait_of(job)) and wait.job is not job]
    if not labels:
        return []
    subject = "this job" if len(group.jobs) == 1 else f"{len(labels):,} of them"
    return [
        f"The negotiator never names {subject}. It probably uses the id {min(labels)} for all jobs that look alike."
    ]


@once
def quotas(case: Case) -> dict[str, list[tuple[Cycle, ev.GroupAtQuota | ev.GroupUsage]]]:
    """The cycles in which each group was at its quota."""
    lines: dict[str, list[tuple[Cycle, ev.GroupAtQuota | ev.GroupUsage]]] = {}
    for cycle in case.pool.cycles:
        for name, event in cycle.groups_at_quota.items():
            if name != "<none>":
                lines.setdefault(name, []).append((cycle, event))
    return lines


class FreeSlots(NamedTuple):
    """A sign that the pool was not full while a job was rejected."""

    words: str
    line: ev.Event


def unmatched(case: Case, job: Timeline, wait: Wait) -> bool:
    """Whether the job was rejected for long, and nothing shows that any slot fits it."""
    if wait.cycles < WAITING_CYCLES or wait.fits or wait.last.reason != NO_MATCH:
        return False
    case.compares("queue")  # that slots were free takes a count of all that ran
    if wait.last_cycle.full_group(job.submitter) or _like_jobs_run(case, wait):
        return False
    return bool(free_slots(case, wait)) or not _looks_full(case, wait)


def _like_jobs_run(case: Case, wait: Wait) -> bool:
    own, ends = case.pool.demands[wait.job].autocluster, _last_runs(case, case.pool.cluster(wait.job)[0])
    of_like_jobs = ends.values() if own is None else (ends.get(each, -inf) for each in (own, None))
    return any(end >= wait.first.time for end in of_like_jobs)


@once
def _last_runs(case: Case, first_of_cluster: Timeline) -> dict[object, float]:
    """When the last run of each autocluster ended. None is for the jobs whose autocluster is not known."""
    ends: dict[object, float] = {}
    for job in case.pool.cluster(first_of_cluster):
        demand = case.pool.demands.get(job)
        kind = demand.autocluster if demand else None
        for attempt in (each for each in job.attempts if not each.never_ran):
            ends[kind] = max(ends.get(kind, -inf), attempt.ended or inf)
    return ends


def _looks_full(case: Case, wait: Wait) -> bool:
    turn = wait.last_cycle.turns.get((wait.job.schedd, wait.job.submitter or ""))
    return wait.last_cycle.full or bool(turn and turn.limited) or _idle_ads(case, wait.last_cycle) == 0


@once
def free_slots(case: Case, wait: Wait) -> FreeSlots | None:
    cycle = wait.last_cycle
    if cycle.slots and (idle := _idle_ads(case, cycle)):
        return FreeSlots(f"{idle:,} of {count(cycle.slots.count, 'slot')} ran no job", cycle.slots)
    for machine in case.pool.machines.values():
        since, span = machine.half_free_since, machine.start_log
        if machine.size and since and span and since <= wait.first.time and not _took_no_jobs(case, machine.name):
            return FreeSlots(f"at least half of {short_host(machine.name)} was unclaimed", machine.size)
    if wait.passed_over and not _others_wait_too(case, wait):
        return FreeSlots("a later request got all the free slots that it wanted", wait.passed_over)
    return None


def _took_no_jobs(case: Case, machine: str) -> bool:
    """Its cores are then not free, though nothing runs on them."""
    life = life_of(case, machine)
    return bool(life and life.state != "up") or short_host(machine) in closed_machines(case)


def _others_wait_too(case: Case, wait: Wait) -> bool:
    """In a full pool, a small job may still find a corner that no waiting one fits."""
    rejected = {
        key for key, turn in wait.last_cycle.turns.items() if turn.rejected and turn.submitter != wait.job.submitter
    }
    return not rejected.isdisjoint(_ever_matched(case))


@once
def _ever_matched(case: Case) -> set[object]:
    return {key for cycle in case.pool.cycles for key, turn in cycle.turns.items() if turn.matched}


@once
def _idle_ads(case: Case, cycle: Cycle) -> int | None:
    """Slot ads less the jobs that ran, where every running job is known."""
    schedds = [schedd for schedd in case.pool.schedds if schedd.jobs]
    if not cycle.slots or not all(schedd.seen_from_start for schedd in schedds):
        return None
    busy: set[str] = set()
    for machine, attempt in _runs(case).at(cycle.began, 10):  # an ad lags behind its slot, and a claim outlives its job
        label = slot_label(attempt.slot or "") or ""
        busy |= {f"{label}@{machine}", f"{parent_label(label)}@{machine}"}
    return max(0, cycle.slots.count - len(busy | _closed_slots(case)))


@once
def _runs(case: Case) -> Timetable[tuple[str, Attempt]]:
    runs = ((machine, each) for machine, own in case.pool.attempts_on.items() for each in own if not each.never_ran)
    return Timetable(runs, lambda run: span_of_attempt(run[1]))


@once
def _closed_slots(case: Case) -> set[str]:
    return {f"slot1@{name}" for name in case.pool.machines if _took_no_jobs(case, name) and not is_gone(case, name)}


def rewritten_by(job: Timeline, attribute: str) -> str | None:
    """The route or the site's transform that may have set this attribute of the job."""
    if job.record and job.record.route and job.original:
        before, after = (Ad(each.attributes if each else "") for each in (job.original.record, job.record))
        if before.sources.get(attribute) != after.sources.get(attribute):
            return f"the job router's route {job.record.route}"
    transformed = job.find(ev.Transformed)
    names = own_transforms(transformed.names) if transformed and attribute == "requirements" else []
    return f"the job transform {listing(names)}" if names else None
