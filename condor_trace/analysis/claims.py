"""Sorts requests that never got through to a startd by why: denied, not authenticated, or not reached."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from condor_trace.analysis.case import Case, Group, Observation, once, severity_after
from condor_trace.analysis.lives.life import lives
from condor_trace.analysis.lives.lines import Daemon, key_of, lines_by_daemon
from condor_trace.model import events as ev
from condor_trace.model.clock import Span
from condor_trace.model.jobs import FailedClaim, start_of
from condor_trace.model.names import short_host
from condor_trace.model.timetable import Timetable
from condor_trace.reasons.connections import Obstacle, obstacles_in

_SAME_MOMENT, _MATCH_LASTS = 3, 120


@once
def claims_in_question(case: Case) -> list[FailedClaim]:
    own = [claim for job in case.jobs for claim in job.failed_claims]
    claims = own + [claim for claim in case.pool.failed_claims if claim.job is None]
    return [claim for claim in claims if not (_met_planned_work(case, claim) or _was_given_up(case, claim))]


def _was_given_up(case: Case, claim: FailedClaim) -> bool:
    """A schedd that dies or is stopped cancels its open requests, and logs each as a failure."""
    return not claim.refused and bool(_ends(case, key_of(claim.opened.source.host, "schedd")).at(claim.time))


@once
def _ends(case: Case, daemon: Daemon) -> Timetable[float]:
    life = lives(case).get(daemon)
    ends = [each.time for each in life.crashes] + [each.time for each in life.stops] if life else []
    return Timetable(ends, lambda time: (time, time + _SAME_MOMENT))


def _met_planned_work(case: Case, claim: FailedClaim) -> bool:
    """A match may have been made just before a shutdown or a drain began."""
    return bool(_planned_work(case, key_of(claim.machine, "startd")).at(claim.time))


@once
def _planned_work(case: Case, daemon: Daemon) -> Timetable[Span]:
    life, lines = lives(case).get(daemon), lines_by_daemon(case).get(daemon)
    spans = []
    if life and lines:
        spans += [(each.time, each.time + _MATCH_LASTS) for each in lines.own if isinstance(each, ev.DrainRequested)]
        spans += [stop.span for stop in life.stops]
    return Timetable(spans, lambda span: span)


@once
def _security_lines(case: Case) -> dict[str, list[ev.Event]]:
    lines: dict[str, list[ev.Event]] = {}
    for event in sorted(case.pool.incidents_of(ev.PermissionDenied, ev.AuthenticationFailed), key=lambda e: e.time):
        if event.source.daemon == "startd":
            lines.setdefault(short_host(event.source.host or ""), []).append(event)
    return lines


def _obstacle(case: Case, machine: str | None, time: float, said: set[Obstacle]) -> tuple[Obstacle, list[ev.Event]]:
    lines = _security_lines(case).get(short_host(machine or ""), [])
    nearest = lines[bisect_left(lines, time - _SAME_MOMENT, key=lambda event: event.time) :][:1]
    answers = [line for line in nearest if line.time <= time + _SAME_MOMENT]
    denials: list[ev.Event] = [line for line in answers if isinstance(line, ev.PermissionDenied)]
    if "denied" in said or (denials and "unreachable" not in said):
        return "denied", denials
    if "unauthenticated" in said:
        return "unauthenticated", [line for line in answers if line not in denials]
    return "unreachable", []


def blocked(case: Case, wanted: Obstacle) -> Iterator[Observation]:
    """The claims and activations that this obstacle stopped. The cause is the machine."""
    for claim in claims_in_question(case):
        failure, job = claim.opened, claim.job
        if isinstance(failure, ev.ClaimFailed):
            obstacle, lines = _obstacle(case, claim.machine, claim.time, obstacles_in(failure))
            if obstacle == wanted:
                severity = severity_after(job, failure.time) if job else "warning"
                yield Observation(
                    short_host(claim.machine or ""), severity, [failure, *lines], job, None, claim.machine
                )
    for attempt in case.disrupted_attempts:
        if attempt.outcome == "unreachable":
            errors = attempt.find_all(ev.ActivationFailed, ev.ConnectFailed, ev.DeniedByPeer, ev.AuthenticationFailed)
            said = {obstacle for error in errors for obstacle in obstacles_in(error)}
            obstacle, lines = _obstacle(case, attempt.machine, start_of(attempt), said)
            if obstacle == wanted:
                severity, machine = severity_after(attempt.job, attempt.began), attempt.machine
                yield Observation(short_host(machine or ""), severity, [*errors, *lines], attempt.job, attempt, machine)


def a_schedd_was_down(case: Case, time: float) -> bool:
    """From its end until its ad is renewed, the negotiator calls it in vain."""
    return bool(_schedds_outages(case).at(time))


@once
def _schedds_outages(case: Case) -> Timetable[Span]:
    spans = []
    for life in (life for key, life in lives(case).items() if key.name == "schedd"):
        spans += [stop.span for stop in life.stops]
        spans += [(crash.time - _SAME_MOMENT, crash.time + _MATCH_LASTS) for crash in life.crashes]
    return Timetable(spans, lambda span: span)


def got_through_since(case: Case, group: Group) -> bool:
    """Whether each of its machines has taken a job after the last request that failed."""
    failed: dict[str, float] = {}
    for each in group.observations:
        if each.machine:
            time = each.evidence[0].time - (each.job.schedd.offset if each.job else 0)
            failed[each.machine] = max(time, failed.get(each.machine, time))
    return all(
        any(not each.never_ran and start_of(each) > time for each in case.pool.attempts_on.get(machine, ()))
        for machine, time in failed.items()
    )


@once
def _failure_times(case: Case) -> set[int]:
    times = (int(claim.opened.time) for claim in case.pool.failed_claims if not claim.refused)
    return {time + step for time in times for step in (-1, 0, 1)}


def echoes_a_claim(case: Case, event: ev.Event) -> bool:
    """The schedd logs the low-level error too, just before the claim that it stopped."""
    return event.source.daemon == "schedd" and int(event.time) in _failure_times(case)
