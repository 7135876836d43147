"""Of all that the sources say of one attempt, the line that is its cause."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from condor_trace.analysis.case import Case, once
from condor_trace.model import events as ev
from condor_trace.model.codes import is_hold_code
from condor_trace.model.jobs import SHADOWLESS, STAGES, Attempt, Timeline, span_of_attempt
from condor_trace.model.timetable import Timetable
from condor_trace.reasons.cause import Weight
from condor_trace.reasons.causes import CAUSES, evictions, unknown
from condor_trace.reasons.decode import Reason, decode_line
from condor_trace.reasons.facts import Facts
from condor_trace.reasons.text import shape

_OF_OTHER_RULES = (
    ev.UserLogFailed, ev.Disconnected, ev.Reconnected, ev.ActivationDelayed, ev.Preempting, ev.PreemptionBegan,
    ev.Held, ev.Removed, ev.RemovalRequested, ev.Requeued, ev.ProgramError, ev.Analysis,
)  # fmt: skip
_IN_PASSING = (ev.Complaint, ev.ConnectFailed, ev.AuthenticationFailed, ev.DeniedByPeer, ev.PermissionDenied)
"""Lines that report an error, and not why the attempt ended."""
_SAME_MOMENT = 3


class Words(NamedTuple):
    reason: Reason
    lines: list[ev.Event]
    aside: ev.Trouble | None
    inferred: bool


class _Said(NamedTuple):
    line: ev.Trouble
    reason: Reason


def own_words(case: Case, attempt: Attempt | None, held: Sequence[ev.Trouble]) -> Words:
    """`held` has the lines of its hold, or of whatever else happened to a job that has no attempt."""
    lines: list[ev.Trouble] = [*held, *(_lines_of(case, attempt) if attempt else ())]
    said = sorted((_Said(line, decode_line(line)) for line in lines), key=lambda each: _rank(each, attempt))
    said = [each for each in said if each.reason.cause not in (unknown.NO_WORDS, CAUSES["aftermath"])]
    if held or any(is_hold_code(each.reason.facts.code) for each in said):
        said = [each for each in said if each.reason.cause not in evictions.ORDERS]  # a hold evicts the job too
    if not said:
        lost = attempt is not None and attempt.outcome == "lost" and not held
        nothing = Reason(CAUSES["connection-lost"] if lost else unknown.NO_WORDS, Facts(""))
        return Words(nothing, _with_the_end([*held], attempt), None, lost)
    line, reason = said[0]
    if reason.cause.name == "output-missing" and any(each.reason.cause.name == "checkpoint-not-saved" for each in said):
        reason = reason._replace(cause=CAUSES["checkpoint-file-missing"])
    aside = None
    if reason.cause.weight < Weight.SPECIFIC:
        if attempt and any(shape(each.reason) not in noise(case) for each in attempt.complaints):
            case.compares("pool")  # other jobs may show them to be noise
        aside = next((each.line for each in said[1:] if _adds_to(reason, each)), None)
    in_passing = isinstance(line, _IN_PASSING)
    is_joined = in_passing or line in case.pool.inferred or line.is_incident or line in _machine_orders(case, attempt)
    reason = reason.at(attempt.stage if attempt else None)
    return Words(reason, _with_the_end([line, *filter(None, [aside]), *held], attempt), aside, is_joined)


def lines_before(job: Timeline, time: float) -> list[ev.Trouble]:
    """The errors that led up to this moment, of a job that runs without a shadow and so has no attempt."""
    errors = job.find_all(ev.ExecFailed, ev.Complaint) if job.universe in SHADOWLESS or not job.attempts else ()
    return [each for each in errors if -_SAME_MOMENT <= time - each.time <= _SAME_MOMENT]


def _lines_of(case: Case, attempt: Attempt) -> list[ev.Trouble]:
    lines = [each for each in attempt.find_all(ev.Trouble) if not isinstance(each, _OF_OTHER_RULES)]
    lines += (each for each in attempt.complaints if shape(each.reason) not in noise(case))
    return lines + _machine_orders(case, attempt)


def _rank(said: _Said, attempt: Attempt | None) -> tuple[int, int, bool, float]:
    """Within a tier the earliest comes first, as one failure brings on others. An ad has no time of failure."""
    line, reason = said
    weight, in_passing = reason.cause.weight, isinstance(line, _IN_PASSING)
    if isinstance(line, ev.Held) and (weight is Weight.SPECIFIC or not reason.is_known):
        tier = 0
    elif attempt and attempt.program_began is False and reason.stage == "output":
        tier = 5  # a starter that could not begin still tries to send the output
    elif weight is Weight.SPECIFIC:
        tier = 2 if in_passing else 1
    elif weight is Weight.VAGUE and not in_passing:
        tier = 3
    elif weight is Weight.VAGUE:
        tier = 6 if attempt and attempt.program_began and attempt.outcome == "lost" else 4
    else:
        tier = 5
    return tier, STAGES.index(reason.stage or "run") if tier < 4 else 0, isinstance(line, ev.RunRecord), line.time


def _adds_to(reason: Reason, other: _Said) -> bool:
    if not isinstance(other.line, _IN_PASSING) or other.reason.cause.weight is Weight.AFTERMATH:
        return False
    return not reason.facts.text or not set(shape(reason.facts.text).split()) <= set(shape(other.line.reason).split())


def _with_the_end(lines: list[ev.Event], attempt: Attempt | None) -> list[ev.Event]:
    if attempt:
        lines += attempt.find_all(ev.Evicted, ev.ShadowLeaving)[:1]
    return list(dict.fromkeys(lines)) or ([*attempt.evidence[-1:]] or [attempt.opened] if attempt else [])


@once
def noise(case: Case) -> set[str]:
    """The shapes of the complaints that attempts which succeeded have too."""
    attempts = (
        each for job in case.pool.unfolded_jobs() for each in job.attempts if each.complaints and each.succeeded
    )
    return {shape(complaint.reason) for attempt in attempts for complaint in attempt.complaints}


def _machine_orders(case: Case, attempt: Attempt | None) -> list[ev.Trouble]:
    """A drain or a shutdown is logged once for the whole machine."""
    if attempt is None or attempt.outcome != "evicted":
        return []
    orders, (first, last) = _orders_by_machine(case).get(attempt.machine), span_of_attempt(attempt)
    return orders.during(first - 1, last + 1)[-1:] if orders else []


@once
def _orders_by_machine(case: Case) -> dict[str | None, Timetable[ev.Trouble]]:
    orders: dict[str | None, list[ev.Trouble]] = {}
    for order in case.pool.incidents_of(ev.EvictionBegan, ev.ShutdownOrdered):
        if order.source.daemon == "startd" and not order.slot:
            orders.setdefault(order.source.host, []).append(order)
    return {host: Timetable(own, lambda order: (order.time, order.time)) for host, own in orders.items()}
