"""The jobs that a daemon or a machine keeps waiting, and the attempts that its end cut short."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from condor_trace.analysis.case import Case, Observation, once
from condor_trace.analysis.lives.life import DOWN, Life, lives
from condor_trace.analysis.lives.lines import Daemon, key_of
from condor_trace.analysis.waits.closed import closed_machines, is_out
from condor_trace.analysis.waits.fit import absent_machines, fit_of
from condor_trace.classad.ad import Ad
from condor_trace.model import events as ev
from condor_trace.model.findings import Link, Severity
from condor_trace.model.jobs import Attempt, Timeline, span_of_attempt, start_of
from condor_trace.model.names import short_host
from condor_trace.model.timetable import Timetable
from condor_trace.reasons.machines import wanted_machines

_LINKS: dict[str, Link] = {"schedd": "schedd", "collector": "negotiator", "negotiator": "negotiator", "startd": "fits"}
_NOTICED_WITHIN, _TOGETHER = 5, 60


def look_at_daemons(case: Case) -> None:
    """A job that waits, or that lost its machine, may be any daemon's victim."""
    if any(job.waiting for job in case.jobs) or any(
        each.outcome in ("lost", "crashed") or each.find(ev.Disconnected) for each in case.disrupted_attempts
    ):
        case.compares("queue")


def kept_waiting(
    case: Case, daemon: Daemon, cause: str, severity: Severity, lines: Sequence[ev.Event], machine: str | None
) -> Iterator[Observation]:
    for job in waiting_on(case, daemon) if daemon.name in _LINKS else ():
        yield Observation(cause, severity, lines, job, None, machine, link=_LINKS[daemon.name])


def waiting_on(case: Case, daemon: Daemon) -> list[Timeline]:
    """If this daemon is down, or this machine takes no jobs."""
    if daemon.name == "startd":
        return _by_machine_in_the_way(case).get(daemon.host, [])
    waiting = [job for job in case.jobs if job.state == "idle" or (job.waiting and not job.attempts)]
    if daemon.name == "schedd":
        return [job for job in waiting if key_of(job.schedd.name, "schedd") == daemon and job.activity != "deferred"]
    peers = [life for key, life in lives(case).items() if key.name == daemon.name]
    is_the_only_one = daemon.name in _LINKS and all(life.state in DOWN for life in peers)
    return [job for job in waiting if job.needs_a_slot] if is_the_only_one else []


@once
def _by_machine_in_the_way(case: Case) -> dict[str, list[Timeline]]:
    jobs: dict[str, list[Timeline]] = {}
    for job in (each for each in case.jobs if each.waiting and each.needs_a_slot):
        for machine in dict.fromkeys(map(short_host, _machines_in_the_way(case, job))):
            jobs.setdefault(machine, []).append(job)
    return jobs


def _machines_in_the_way(case: Case, job: Timeline) -> list[str]:
    """Those that would take it, where no other does."""
    if fit := fit_of(case, job):
        return [] if fit.has_an_open_slot else [*(slot.machine for slot in fit.closed), *absent_machines(case, job)]
    if job.record and (named := wanted_machines(Ad(job.record.attributes).sources.get("requirements", ""))):
        return named if all(_takes_no_job(case, name) for name in named) else []
    return _whole_pool_if_shut(case) if job.state == "idle" or case.pool.wait_of(job) else []


def _takes_no_job(case: Case, machine: str) -> bool:
    closed = closed_machines(case).get(short_host(machine))
    return is_out(case, machine) or bool(closed and closed.kind == "drained")


@once
def _whole_pool_if_shut(case: Case) -> list[str]:
    """Only if the negotiator counts no more slots than these machines can have."""
    pool = case.pool
    machines = [name for name, each in pool.machines.items() if each.start_log or each.matches]
    running = sum(each.outcome == "running" for own in pool.attempts_on.values() for each in own)
    counted = next((cycle.slots.count for cycle in reversed(pool.cycles) if cycle.slots), None)
    are_all = counted is not None and counted <= len(machines) + running
    return machines if are_all and all(_takes_no_job(case, name) for name in machines) else []


def cut_short(case: Case, daemon: Daemon, time: float, until: float | None = None) -> Iterator[Attempt]:
    """The attempts that were under way on its host when it ended, and were disturbed."""
    disrupted = _disrupted_by_daemon(case).get(daemon)
    for attempt in disrupted.during(time - _NOTICED_WITHIN, (until or time) + 1) if disrupted else ():
        local = time + attempt.job.schedd.offset
        was_running = start_of(attempt) < (until or time) + 1 and (attempt.ended or local) >= local - _NOTICED_WITHIN
        if was_running:
            yield attempt


@once
def _disrupted_by_daemon(case: Case) -> dict[Daemon, Timetable[Attempt]]:
    found: dict[Daemon, list[Attempt]] = {}
    for attempt in case.disrupted_attempts:
        signs = attempt.find(ev.Disconnected, ev.Reconnected, ev.ShadowResumed, ev.ShadowDied)
        if attempt.outcome == "lost" or signs:
            found.setdefault(key_of(attempt.job.schedd.name, "schedd"), []).append(attempt)
        if attempt.outcome == "lost" or attempt.find(ev.Disconnected):
            found.setdefault(key_of(attempt.machine, "startd"), []).append(attempt)
    return {daemon: Timetable(own, span_of_attempt) for daemon, own in found.items()}


def taken_down_with(case: Case, life: Life, time: float) -> list[Daemon]:
    """The daemons of its host that could not be reached once it had died."""
    keys = [life.key._replace(name=name) for name in ("startd", "schedd")]
    if life.daemon == "shared_port":  # every call to the host goes through it
        return keys
    beside = map(lives(case).get, keys)
    return [
        each.key for each in beside if each and each.state == "silent" and abs((each.since or 0) - time) <= _TOGETHER
    ]


def went_down_in_a_crash(case: Case, life: Life) -> bool:
    return life.state == "silent" and life.key in _taken_down(case)


@once
def _taken_down(case: Case) -> set[Daemon]:
    dead = (life for life in lives(case).values() if life.state in ("crashed", "looping"))
    return {daemon for life in dead for daemon in taken_down_with(case, life, life.crashes[-1].time)}


def came_back(attempt: Attempt, since: float) -> bool:
    return any(each.time - attempt.job.schedd.offset >= since for each in attempt.find_all(ev.Reconnected))
