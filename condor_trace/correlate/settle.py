"""Once all logs are joined: how each attempt ended, and what state each job is in."""

from __future__ import annotations

from condor_trace.correlate.ledger import began, mark
from condor_trace.correlate.log import by_time
from condor_trace.model import events as ev
from condor_trace.model.codes import JOB_EXITED, NOT_STARTED, REFUSAL_CODES, is_hold_code
from condor_trace.model.jobs import ACCEPTED, RECORD, SCHEDD, SHADOW, Attempt, Outcome, Schedd, State, Timeline
from condor_trace.model.names import job_order
from condor_trace.model.negotiation import Demand
from condor_trace.model.pool import Pool

_BY_STATUS: dict[int, Outcome] = {
    101: "evicted", 102: "removed", 107: "evicted", 108: "evicted", 111: "removed", 112: "held", 113: "removed",
    114: "held", 116: "lost",
}  # fmt: skip
_BY_AD: dict[int | None, State] = {
    1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 6: "running", 7: "running",
}  # fmt: skip
_BY_VACATE_CODE: dict[int | None, Outcome] = {1002: "crashed", 1008: "lost", 1012: "crashed", 1023: "removed"}
_LAST_TO_LOG_REMOVALS = 8


def settle(pool: Pool, groups: set[str]) -> None:
    for jobs in pool.clusters.values():
        _share_owner(jobs, groups)
        for job in jobs:
            _settle_attempts(job, pool)
        share_requests(jobs)
        for job in jobs:
            settle_state(job, pool)


def _share_owner(jobs: list[Timeline], groups: set[str]) -> None:
    """A cluster has one owner. Submitter `physics.bob` is bob only if physics is known as a group."""
    submitter = next((job.submitter for job in jobs if job.submitter), None)
    owner = next((job.owner for job in jobs if job.owner), None)
    if owner is None and submitter and submitter != "DedicatedScheduler":
        prefixes = [
            group + "." for group in {*groups, "nice-user"} if submitter.lower().startswith(group.lower() + ".")
        ]
        owner = submitter[len(max(prefixes, key=len, default="")) :]
    for job in jobs:
        job.owner, job.submitter = job.owner or owner, job.submitter or submitter


def _settle_attempts(job: Timeline, pool: Pool) -> None:
    attempts = job.attempts
    if len(attempts) > 1:
        attempts.sort(key=began)
    if job.marks:
        job.marks = tuple(sorted(job.marks, key=by_time))
        for change in job.find_all(ev.Held, ev.Removed):
            _attach(change, job)
    for number, attempt in enumerate(attempts, 1):
        attempt.number = number
        if attempt.slot in pool.names:
            attempt.slot = pool.names[attempt.slot]
        following = attempts[number] if number < len(attempts) else None
        attempt.outcome = _outcome(attempt, following, pool)
        if not attempt.never_ran:
            job.last_ran = attempt
        if attempt.ended is None and attempt.outcome != "running":
            last_sign = max((event.time for event in attempt.marks), default=None)
            attempt.ended = following.began if following and attempt.outcome in ("lost", "unknown") else last_sign
            attempt.ended = attempt.ended or (following.began if following else None)


def _attach(change: ev.Event, job: Timeline) -> None:
    """A hold or removal ends the attempt that it falls in, or follows at once."""
    for attempt in job.attempts if change.attempt is None else ():
        stoppable = attempt.status not in (*JOB_EXITED, NOT_STARTED) and not (attempt.exited and attempt.status is None)
        superseded = attempt.ended is None and attempt is not job.attempts[-1]
        # A shadow may linger after the job has left its machine, and the schedd acts only once it is gone.
        gone = attempt.find(ev.DaemonExited, ev.ShadowEnded)
        within = attempt.contains(change.time, 2) or (gone and change.time <= gone.time + 2)
        if stoppable and not superseded and attempt.began <= change.time and within:
            if not attempt.find(ev.ActivationRefused) and _vacate_code(attempt)[0] not in REFUSAL_CODES:
                change.attempt = attempt
                mark(attempt, change)
            return


def _vacate_code(attempt: Attempt) -> tuple[int | None, int | None]:
    coded = (each for each in attempt.find_all(ev.Evicted, ev.RunRecord) if isinstance(each, ev.Evicted | ev.RunRecord))
    return next(((each.code, each.subcode) for each in coded if each.code), (None, None))


def _outcome(attempt: Attempt, following: Attempt | None, pool: Pool) -> Outcome:
    status = attempt.status
    untroubled = not attempt.marks or all(each.source.daemon == "starter" for each in attempt.marks)
    if (not attempt.marks and attempt.exited) or (untroubled and status in JOB_EXITED):
        return "completed"
    code, subcode = _vacate_code(attempt)
    if not attempt.seen_by & ACCEPTED and not attempt.executed:
        if attempt.find(ev.ActivationRefused, ev.ActivationDeclined):
            return "refused"
        if attempt.find(ev.ActivationFailed, ev.ConnectFailed) and (
            status == NOT_STARTED or attempt.find(ev.ActivationFailed)
        ):
            return "refused" if attempt.find(ev.ActivationDelayed) else "unreachable"
        if status == NOT_STARTED or code in REFUSAL_CODES:
            return "refused"
    if attempt.find(ev.Held) or is_hold_code(code, subcode) or (status is None and attempt.find(ev.HoldWanted)):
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
        return "lost" if _schedd_restarted(attempt, following, pool) or attempt.find(ev.Disconnected) else "unknown"
    return "running"


def _schedd_restarted(attempt: Attempt, following: Attempt, pool: Pool) -> bool:
    crashes = pool.incidents_of(ev.DaemonStarted, ev.FatalError, ev.StackDump)
    return any(each.source.daemon == "schedd" and attempt.began <= each.time <= following.began for each in crashes)


def share_requests(cluster: list[Timeline]) -> None:
    """A job that the negotiator never names waits under the id of the nearest sibling before it."""
    if not any(job.demand and job.demand.wait for job in cluster):
        return
    label = None
    for job in sorted(cluster, key=lambda each: job_order(each.id)):
        if job.demand and job.demand.label is None:
            wait = job.demand.wait
            if wait and (not wait.request or wait.request.count != 1):
                label = job
        elif label and label.demand and label.demand.wait and not job.ran_after(label.demand.wait.first.time):
            if not job.attempts or (job.attempts[-1].ended or float("inf")) <= label.demand.wait.last.time:
                job.demand = Demand()
                job.demand.label, job.demand.wait = label, label.demand.wait


def settle_state(job: Timeline, pool: Pool) -> None:
    last = job.attempts[-1] if job.attempts else None
    ending = job.find(ev.Terminated, ev.ProcessExited, ev.LocalJobEnded) if job.marks else None
    if job.marks and job.find(ev.Removed):
        job.state = "removed"
    elif last and last.outcome == "completed":
        job.state, job.exit_code, job.exit_signal = "completed", last.exit_code, last.exit_signal
    elif ending and (not isinstance(ending, ev.LocalJobEnded) or ending.status in JOB_EXITED):
        job.state = "completed"
        exits = (each for each in reversed(job.marks) if isinstance(each, ev.Terminated | ev.ProcessExited))
        job.exit_code, job.exit_signal = next(((each.exit_code, each.exit_signal) for each in exits), (None, None))
    else:
        job.state = _unfinished_state(job, last, pool)
    if last and last.outcome == "running" and job.state != "running":
        last.outcome = job.state if job.state in ("completed", "held", "removed") else "unknown"
    if job.state != "running" and job.state != "idle" and job.state != "unknown" and job.demand and job.demand.label:
        job.demand = None


def _unfinished_state(job: Timeline, last: Attempt | None, pool: Pool) -> State:
    changes = job.find_all(ev.Held, ev.Released, ev.LocalJobStarted, ev.Executing)
    latest = max([*(each.time for each in changes), (last.ended or last.began) if last else 0])
    if job.record and job.record.status in _BY_AD and job.record.time > latest:
        return _BY_AD[job.record.status]
    change = changes[-1] if changes else None
    released = isinstance(change, ev.Released) or any(
        isinstance(each, ev.Released) and change and each.time >= change.time for each in changes[-3:]
    )
    if change and (not last or last.began <= change.time) and not released:
        if isinstance(change, ev.Held) and not (last and last.outcome == "running" and last.began == change.time):
            return "held"
        if not last:
            return "running"
    if last and last.outcome in ("running", "removed"):
        return "running" if last.outcome == "running" else "removed"
    if last and last.outcome == "held" and not released:
        return "held"
    if last and last.outcome == "unknown":
        return "unknown"
    return "idle" if _still_queued(job, latest, pool) else "unknown"


def _still_queued(job: Timeline, since: float, pool: Pool) -> bool:
    """From 23.x on, a removal of an idle job is in no daemon log, so silence proves nothing."""
    if job.has_event_log or (job.record and job.record.status == 1):
        return True
    schedd = job.schedd
    if schedd.version and int(schedd.version.split(".")[0]) <= _LAST_TO_LOG_REMOVALS:
        return "schedd" in schedd.spans
    demand = job.demand
    if not demand or not pool.negotiator_log:
        return False
    sightings = [(cycle, event.time) for cycle, event in demand.matches[-1:]]
    sightings += [(demand.wait.last_cycle, demand.wait.last.time)] if demand.wait else []
    return any(time > since and cycle.number >= len(pool.cycles) - 2 for cycle, time in sightings)


def infer_sibling(pool: Pool, schedd: Schedd, job_id: str) -> Timeline | None:
    """A job that no line names, where the count in a sibling's request reaches it."""
    cluster, proc = job_order(job_id)
    siblings = pool.clusters.get((schedd, str(cluster)), [])
    for label in siblings:
        wait = label.demand.wait if label.demand else None
        if wait and wait.request and 0 < proc - job_order(label.id)[1] < (wait.request.count or 0):
            job = schedd.jobs[job_id] = Timeline(schedd, job_id, wait.first.time)
            job.owner, job.submitter, job.events = label.owner, label.submitter, []
            siblings.append(job)
            share_requests(siblings)
            settle_state(job, pool)
            return job
    return None
