"""Once all logs are joined: how each attempt ended."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from condor_trace.correlate.builder import (
    PoolBuilder,
    began,
)
from condor_trace.correlate.named_slots import attempt_behind, name_slot
from condor_trace.correlate.stages import decide_stage
from condor_trace.model import events as ev
from condor_trace.model.codes import JOB_EXITED, NOT_STARTED, REFUSAL_CODES, is_hold_code
from condor_trace.model.jobs import ACCEPTED, RECORD, SCHEDD, SHADOW, Attempt, Hold, Outcome, Timeline
from condor_trace.reading.log import by_time

_BY_STATUS: dict[int, Outcome] = {
    101: "evicted", 102: "removed", 107: "evicted", 108: "evicted", 111: "removed", 112: "held", 113: "removed",
    114: "held", 116: "lost",
}  # fmt: skip
_BY_VACATE_CODE: dict[int | None, Outcome] = {1002: "crashed", 1008: "lost", 1012: "crashed", 1023: "removed"}
_LOOK_BACK = 20
_RESUMES_WITHIN = 20
"""How many attempts may end within the two seconds before a hold."""


def decide_outcomes(job: Timeline, builder: PoolBuilder) -> None:
    attempts = job.attempts
    if len(attempts) > 1:
        attempts.sort(key=began)
    if job.evidence:
        job.evidence = tuple(sorted(job.evidence, key=by_time))
        for change in job.find_all(ev.Held, ev.Removed):
            if change not in builder.stopped_by and (
                attempt := _stopped_by(change, job) or attempt_behind(change, job)
            ):
                builder.stopped_by[change] = attempt
                builder.attach(change, job, attempt)
                attempt.ended = attempt.ended or change.time
        job.holds = _holds(job, builder.stopped_by)
    for number, attempt in enumerate(attempts, 1):
        attempt.number = number
        if attempt.slot is None and attempt.evidence:
            name_slot(attempt)
        attempt.slot = attempt.slot and builder.hosts.name_of(attempt.slot)
        following = attempts[number] if number < len(attempts) else None
        attempt.outcome = _outcome(attempt, following, builder)
        decide_stage(attempt)
        if not attempt.never_ran:
            job.last_ran = attempt
        if attempt.ended is None and attempt.outcome != "running":
            last_sign = max((event.time for event in attempt.evidence), default=None)
            attempt.ended = following.began if following and attempt.outcome in ("lost", "unknown") else last_sign
            attempt.ended = attempt.ended or (following.began if following else None)


def _stopped_by(change: ev.Event, job: Timeline) -> Attempt | None:
    """A hold or removal ends the attempt that it falls in, or follows at once."""
    begun, before = (search(job.attempts, change.time, key=began) for search in (bisect_right, bisect_left))
    # The latest that began before that second comes first, as the job would not have started again once stopped.
    for attempt in [*reversed(job.attempts[max(0, before - _LOOK_BACK) : before]), *job.attempts[before:begun]]:
        stoppable = attempt.status not in (*JOB_EXITED, NOT_STARTED) and not (attempt.exited and attempt.status is None)
        superseded = attempt.ended is None and attempt not in job.attempts[max(0, before - 1) : begun]
        # A shadow may linger after the job has left its machine, and the schedd acts only once it is gone.
        gone = attempt.find(ev.DaemonExited, ev.ShadowEnded)
        within = attempt.contains(change.time, 2) or (gone and change.time <= gone.time + 2)
        if stoppable and not superseded and within:
            refused = attempt.find(ev.ActivationRefused) or _vacate_code(attempt)[0] in REFUSAL_CODES
            return None if refused else attempt
    return None


def _holds(job: Timeline, stopped_by: Mapping[ev.Event, Attempt]) -> tuple[Hold, ...]:
    """Several files report each hold. Two lines are of one hold unless a release or another attempt parts them."""
    releases = [each.time for each in job.find_all(ev.Released)]

    def same_hold(first: ev.Held, second: ev.Held) -> bool:
        if first in stopped_by and second in stopped_by:
            return stopped_by[first] is stopped_by[second]
        return second.time - first.time <= 2 or bisect_left(releases, first.time) == bisect_right(releases, second.time)

    groups: list[list[ev.Held]] = []
    for held in job.find_all(ev.Held):
        if groups and same_hold(groups[-1][-1], held):
            groups[-1].append(held)
        else:
            groups.append([held])
    return tuple(Hold(tuple(lines), next(filter(None, map(stopped_by.get, lines)), None)) for lines in groups)


def _vacate_code(attempt: Attempt) -> tuple[int | None, int | None]:
    coded = (each for each in attempt.find_all(ev.Evicted, ev.RunRecord) if isinstance(each, ev.Evicted | ev.RunRecord))
    return next(((each.code, each.subcode) for each in coded if each.code), (None, None))


def _asks_for_a_hold(attempt: Attempt) -> bool:
    return is_hold_code(*_vacate_code(attempt)) or (attempt.status is None and bool(attempt.find(ev.HoldWanted)))


def _hold_would_show(attempt: Attempt) -> bool:
    """A hold code does not prove a hold: the schedd may retry the job, or let it cool down."""
    job, evicted = attempt.job, attempt.find(ev.Evicted)
    if evicted and not evicted.source.excerpt and job.submitted is not None:
        return True
    return bool(attempt.seen_by & SCHEDD and attempt.ended and job.schedd.covers(attempt.ended, "schedd"))


def _outcome(attempt: Attempt, following: Attempt | None, builder: PoolBuilder) -> Outcome:
    status = attempt.status
    undisturbed = not attempt.evidence or all(each.source.daemon == "starter" for each in attempt.evidence)
    if (not attempt.evidence and attempt.exited) or (undisturbed and status in JOB_EXITED):
        return "completed"
    code = _vacate_code(attempt)[0]
    if not attempt.seen_by & ACCEPTED and not attempt.executed:
        if attempt.find(ev.ActivationRefused, ev.ActivationDeclined):
            return "refused"
        if attempt.find(ev.ActivationFailed, ev.ConnectFailed) and (
            status == NOT_STARTED or attempt.find(ev.ActivationFailed)
        ):
            return "refused" if attempt.find(ev.ActivationDelayed) else "unreachable"
        if status == NOT_STARTED or code in REFUSAL_CODES:
            return "refused"
    if attempt.find(ev.Held) or (_asks_for_a_hold(attempt) and not _hold_would_show(attempt)):
        return "held"
    if attempt.find(ev.Removed) or status in (102, 111, 112, 113, 114):
        return _BY_STATUS.get(status or 0, "removed") if not attempt.find(ev.Removed) else "removed"
    if attempt.find(ev.ShadowDied, ev.StarterDied, ev.FatalError, ev.StackDump, ev.ShadowException):
        killed = attempt.find(ev.StarterDied, ev.ShadowDied)
        return "lost" if attempt.find(ev.ReconnectFailed) and not killed else "crashed"
    if attempt.find(ev.ReconnectFailed):
        return "lost"
    if attempt.find(ev.Requeued):
        return "evicted"
    if status in JOB_EXITED or (status is None and attempt.exited):
        return "completed"
    if status is not None:
        return _BY_STATUS.get(status, "crashed")
    if code or attempt.find(ev.Evicted):
        return _BY_VACATE_CODE.get(code, "evicted")
    if not attempt.seen_by & (SCHEDD | SHADOW | RECORD):
        return "evicted" if attempt.find(ev.EvictionBegan, ev.PreemptionBegan, ev.VacateOrdered) else "unknown"
    if attempt.ended is not None:
        return "unknown"
    if following:
        return "lost" if _schedd_restarted(attempt, following, builder) or attempt.find(ev.Disconnected) else "unknown"
    return "unknown" if _may_have_gone_with_the_queue(attempt) else "running"


def _may_have_gone_with_the_queue(attempt: Attempt) -> bool:
    """A schedd that still has the job starts a shadow to reconnect to it."""
    job, damaged = attempt.job, attempt.job.schedd.queue_damaged
    if damaged is None or attempt.began >= damaged or not job.schedd.covers(damaged + _RESUMES_WITHIN, "schedd"):
        return False
    signs = [*attempt.find_all(ev.ShadowResumed, ev.Reconnected), *filter(None, [job.record])]
    return not any(each.time >= damaged for each in signs)


def _schedd_restarted(attempt: Attempt, following: Attempt, builder: PoolBuilder) -> bool:
    return bisect_left(builder.schedd_restarts, attempt.began) < bisect_right(builder.schedd_restarts, following.began)
