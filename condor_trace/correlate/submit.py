"""Joins SchedLog and ShadowLog into attempts, by job id and shadow pid.

Each log is followed in its own order, and either may be the first to show an attempt: within a second,
the order between the two files is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from condor_trace.correlate.builder import (
    PoolBuilder,
    end_by_exit,
    keep_as_evidence,
    open_attempt,
    set_submitter,
    with_one_more,
)
from condor_trace.correlate.lifetimes import job_of
from condor_trace.model import events as ev
from condor_trace.model.jobs import ACCEPTED, ANSWER, SCHEDD, SHADOW, Attempt, FailedClaim, Schedd, Timeline
from condor_trace.model.names import machine_of, user_of

_LOOK_BACK = 200
"""How many of a job's attempts may begin before the other log catches up."""
_RECENT = 8
"""So many are enough once it has."""


class SubmitJoin:
    def __init__(self, builder: PoolBuilder, schedd: Schedd) -> None:
        self._builder, self._schedd = builder, schedd
        self._by_pid: dict[int, dict[int | None, Attempt]] = {SCHEDD: {}, SHADOW: {}}
        self._early: dict[tuple[str, int], list[ev.Event]] = {}
        """Lines that come before the one which names the shadow."""
        self._reuse: dict[str, ev.ClaimReused] = {}
        self._unnamed_failures: dict[str | None, FailedClaim] = {}
        self._users: dict[int | None, str] = {}
        """By connection."""
        self._only_audited: dict[str, list[Timeline]] = {}
        """By cluster, the jobs that no other log names."""
        self._logs_each_job: set[str] = set()
        """The clusters for which the schedd logged that it considered its transforms."""
        self._complaints: list[ev.Complaint] = []
        self._handlers: dict[type, Callable[[Any], None]] = {
            ev.ShadowStarted: self._shadow_started,
            ev.ShadowResumed: self._shadow_resumed,
            ev.ShadowRecycled: self._shadow_recycled,
            ev.ShadowEnded: self._shadow_ended,
            ev.ShadowDied: self._shadow_ended,
            ev.ClaimReused: self._claim_reused,
            ev.ClaimRefused: self._claim_failed,
            ev.ClaimFailed: self._claim_failed,
            ev.ClaimDropped: self._claim_dropped,
            ev.RunCounted: self._run_counted,
            ev.Transformed: self._submitted,
            ev.Submitted: self._submitted,
            ev.UserConnected: self._user_connected,
            ev.LocalJobStarted: self._local_job,
            ev.LocalJobEnded: self._local_job,
            ev.Terminated: self._local_job,
            ev.MatchedOffline: self._local_job,
            ev.NegotiationFinished: self._negotiated,
            ev.CoolingDown: self._cooling_down,
        }

    def run(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if event.source.daemon == "shadow":
                self._shadow(event)
            else:
                self._handlers.get(type(event), self._other)(event)
        for (job_id, _), early in self._early.items():
            for event in early:
                if job := self._schedd.jobs.get(job_id):
                    self._builder.attach(event, job)

    def _job(self, event: ev.Event) -> Timeline:
        assert event.job
        return self._builder.job(self._schedd, event.job, event.time)

    def _attempt(self, job: Timeline, pid: int | None, event: ev.Event, side: int, opens: bool) -> Attempt:
        """The attempt that the other log has already shown, or a new one."""
        found = None
        for attempt in _yet_to_be_seen(job.attempts, side):
            if attempt.pid == pid and not attempt.seen_by & side and attempt.contains(event.time, self._builder.window):
                found = attempt
                if opens and (not found.began_logged or event.time < found.began):
                    found.began, found.began_logged = event.time, True
                break
        attempt = found or open_attempt(job, event, opens)
        attempt.pid = pid
        attempt.seen_by |= side
        self._by_pid[side][pid] = attempt
        if self._early:
            for early in self._early.pop((job.id, side), ()):
                self._builder.attach(early, job, attempt)
        return attempt

    def _hold_back(self, event: ev.Event, side: int) -> None:
        assert event.job
        self._early.setdefault((event.job, side), []).append(event)

    # SchedLog

    def _submitted(self, event: ev.Transformed | ev.Submitted) -> None:
        is_new, job = event.job not in self._schedd.jobs, job_of(event, self._schedd, self._builder)
        job.submitted = job.submitted or event.time
        job.submission = None if job.attempts else job.submission or event
        self._builder.attach(event, job)
        if isinstance(event, ev.Submitted):
            job.owner = self._users.get(event.connection)
            if is_new:
                self._only_audited.setdefault(job.cluster, []).append(job)
            return
        self._logs_each_job.add(job.cluster)
        if event.names:
            keep_as_evidence(job, event)

    def _user_connected(self, event: ev.UserConnected) -> None:
        user = user_of(event.user)
        self._users.pop(event.connection, None)
        if user not in ("condor", "root"):  # these submit for others
            self._users[event.connection] = user

    def drop_refused_jobs(self) -> None:
        """The audit log names each job as it is sent, though the schedd may then refuse the whole submission."""
        for refusal in (each for each in self._builder.incidents if isinstance(each, ev.SubmitRefused)):
            for cluster, jobs in reversed(self._only_audited.items()):
                is_theirs = user_of(refusal.user) in ("", jobs[-1].owner)
                if is_theirs and abs(jobs[-1].first_seen - refusal.time) <= 1 and refusal.reason.startswith("MAX_"):
                    for job in self._only_audited.pop(cluster):
                        del self._schedd.jobs[job.id]
                    break
        self._drop_abandoned_jobs()

    def _drop_abandoned_jobs(self) -> None:
        """condor_submit may give up after the job has its id. The SchedLog then has no line on its transforms."""
        jobs, audited = self._schedd.jobs, self._only_audited
        if not self._logs_each_job or self._builder.partial:
            return
        for job in (job for own in audited.values() for job in own):
            if self._schedd.covers(job.first_seen, "schedd") and self._schedd.covers(job.first_seen + 1, "schedd"):
                if not job.attempts and not job.evidence and job.cluster not in self._logs_each_job:
                    jobs.pop(job.id, None)

    def _negotiated(self, event: ev.NegotiationFinished) -> None:
        self._schedd.last_negotiation = event

    def _cooling_down(self, event: ev.CoolingDown) -> None:
        """Where the schedd itself could not start the job, the lines just above say why."""
        job = self._job(event)
        for line in self._complaints if not job.attempts else ():
            if event.time - line.time <= 1:
                self._builder.inferred.add(line)
                self._builder.attach(line, job)
        self._complaints = []
        self._builder.attach(event, job)

    def _run_counted(self, event: ev.RunCounted) -> None:
        job = self._schedd.jobs.get(event.job or "")
        last = job.attempts[-1] if job and job.attempts else None
        if job and last and last.seen_by & SCHEDD and last.reused and last.status is None and last.ended is None:
            self._builder.attach(event, job, last)  # a recycled shadow is named before the count
        else:
            self._hold_back(event, SCHEDD)

    def _claim_reused(self, event: ev.ClaimReused) -> None:
        job = self._job(event)
        set_submitter(job, event.submitter)
        if unused := self._reuse.get(job.id):
            self._builder.attach(unused, job)
        self._reuse[job.id] = event

    def _begin(self, event: ev.ShadowStarted | ev.ShadowRecycled, slot: str | None) -> Attempt:
        job = self._job(event)
        attempt = self._attempt(job, event.shadow, event, SCHEDD, True)
        reuse = self._reuse.pop(job.id, None)
        attempt.reused = bool(reuse) or isinstance(event, ev.ShadowRecycled)
        attempt.slot = attempt.slot or slot or (reuse.slot or reuse.address.host if reuse else None)
        if reuse:
            self._builder.attach(reuse, job, attempt)
        self._builder.attach(event, job, attempt)
        return attempt

    def _shadow_started(self, event: ev.ShadowStarted) -> None:
        self._builder.hosts.learn_slot(event.slot, event.address)
        set_submitter(self._begin(event, event.slot or event.address.host).job, event.submitter)

    def _shadow_recycled(self, event: ev.ShadowRecycled) -> None:
        before = self._by_pid[SCHEDD].get(event.shadow)
        self._begin(event, before.slot if before else None)

    def _shadow_resumed(self, event: ev.ShadowResumed) -> None:
        job = self._job(event)
        set_submitter(job, event.submitter)
        attempt = _unfinished(job.attempts[-1:]) or open_attempt(job, event, False)
        if attempt.pid != event.shadow:
            attempt.seen_by &= ~SHADOW
        attempt.pid, attempt.slot = event.shadow, attempt.slot or event.address.host
        attempt.seen_by |= SCHEDD
        self._by_pid[SCHEDD][event.shadow] = attempt
        for each in [*self._early.pop((job.id, SCHEDD), ()), event]:
            self._builder.attach(each, job, attempt)
        keep_as_evidence(attempt, event)

    def _shadow_ended(self, event: ev.ShadowEnded | ev.ShadowDied) -> None:
        attempt = self._by_pid[SCHEDD].get(event.shadow)
        if attempt is None or (event.job and attempt.job.id != event.job):
            if not event.job:
                attempt = _unfinished([self._by_pid[SHADOW].get(event.shadow)])
                if attempt is None:
                    self._builder.leave_unowned(event)
                    return
            else:
                attempt = self._attempt(self._job(event), event.shadow, event, SCHEDD, False)
        attempt.ended = attempt.ended or event.time
        self._builder.attach(event, attempt.job, attempt)
        if isinstance(event, ev.ShadowEnded):
            _set_status(attempt, event, event.status)

    def _claim_failed(self, event: ev.ClaimRefused | ev.ClaimFailed) -> None:
        self._builder.hosts.learn_slot(event.slot, event.address)
        machine = machine_of(event.slot) if event.slot else event.address.host
        where = event.slot or event.address.host
        earlier = self._unnamed_failures.get(where)
        if (
            earlier
            and earlier.job
            and event.time - earlier.opened.time <= 1
            and "canceled" in getattr(event, "reason", "")
        ):
            self._builder.attach(event, earlier.job)  # the echo of a time-out
            return
        claim = FailedClaim(None, machine, event)
        self._builder.failed_claims.append(claim)
        if event.job:
            self._name_failure(claim, self._job(event))
        else:
            self._unnamed_failures[where] = claim

    def _name_failure(self, claim: FailedClaim, job: Timeline) -> None:
        assert isinstance(claim.opened, ev.Claiming)
        claim.job = job
        job.failed_claims = with_one_more(job.failed_claims, claim)
        set_submitter(job, claim.opened.submitter)
        self._builder.attach(claim.opened, job)

    def _claim_dropped(self, event: ev.ClaimDropped) -> None:
        claim = self._unnamed_failures.get(event.slot or event.address.host)
        if not event.job:
            return
        job = self._job(event)
        set_submitter(job, event.submitter)
        if claim and claim.job is None and event.time - claim.opened.time <= self._builder.window:
            self._builder.inferred.add(claim.opened)
            self._name_failure(claim, job)
        failed = job.failed_claims and event.time - job.failed_claims[-1].opened.time <= 1
        if job.events is not None or not failed:
            attempt = next((each for each in reversed(job.attempts) if each.seen_by & SCHEDD), None)
            same_machine = attempt and attempt.machine == machine_of(event.slot or event.address.host or "")
            self._builder.attach(
                event, job, attempt if attempt and same_machine and attempt.contains(event.time, 1) else None
            )

    def _local_job(self, event: ev.Event) -> None:
        if event.job:
            job = self._job(event)
            if not isinstance(event, ev.MatchedOffline):
                # A scheduler job's line takes its id from the next one, which in an excerpt may be a local job's.
                universe = "scheduler" if isinstance(event, ev.Terminated) else getattr(event, "universe", None)
                job.universe = universe if universe == "local" else job.universe or universe
            self._builder.attach(event, job)
            keep_as_evidence(job, event)

    def _other(self, event: ev.Event) -> None:
        if isinstance(event, ev.VacateSent):
            job = self._job(event)
            self._builder.attach(event, job, _unfinished(job.attempts[-1:]))
        elif event.job:
            self._builder.attach(event, self._job(event))
        elif isinstance(event, ev.Skipped):
            self._schedd.seen_from_start = False
        else:
            self._builder.leave_unowned(event)
            if isinstance(event, ev.Complaint):
                self._complaints = [*self._complaints[-2:], event]
        if isinstance(event, ev.QueueDamaged):
            self._schedd.queue_damaged = event.time
        if isinstance(event, ev.TooFewNodes):
            self._job(event).universe = "parallel"
        if (
            isinstance(event, ev.DaemonStarted)
            and event.source.daemon == "schedd"
            and not self._schedd.jobs
            and not self._builder.partial
        ):
            self._schedd.seen_from_start = not event.abrupt

    # ShadowLog

    def _shadow(self, event: ev.Event) -> None:
        attempt = self._by_pid[SHADOW].get(event.pid)
        kind = type(event)
        if kind is ev.ShadowInitialized and event.pid not in (None, 0) and _is_syslog(event):
            attempt = self._attempt(self._job(event), event.pid, event, SHADOW, True)
        elif kind is ev.ShadowInitialized or (event.job and kind in _FILLERS and not _is_of(attempt, event)):
            self._hold_back(event, SHADOW)
            return
        elif event.job and (not _is_of(attempt, event) or (kind in _ANSWERS and _is_over(attempt, event))):
            attempt = self._first_sight(event)
        if attempt is None:
            if kind is not ev.ShutdownOrdered:  # a shadow with no job has nothing to stop
                self._builder.leave_unowned(event)
            return
        job = attempt.job
        self._builder.attach(event, job, attempt)
        if event.concerns is ev.Concern.JOB:
            keep_as_evidence(job, event)
            self._builder.stopped_by[event] = attempt
        elif isinstance(event, ev.ActivationAccepted | ev.ActivationRefused):
            if not attempt.seen_by & ANSWER:
                attempt.slot = event.slot or attempt.slot or event.address.host
                self._builder.hosts.learn_slot(event.slot, event.address)
            elif kind is ev.ActivationAccepted and attempt.seen_by & ACCEPTED:
                job.universe = "parallel"
            attempt.seen_by |= ANSWER | (ACCEPTED if kind is ev.ActivationAccepted else 0)
        elif isinstance(event, ev.ActivationDelayed):
            attempt.slot = attempt.slot or event.slot or event.address.host
        elif isinstance(event, ev.Terminated):
            end_by_exit(attempt, event)
        elif isinstance(event, ev.ExitRelayed):
            attempt.own_exit = event if event.exit_code or event.exit_signal else None  # 0 is logged if it never ran
        elif isinstance(event, ev.ShadowLeaving):
            attempt.slot, attempt.ended = event.slot or attempt.slot, attempt.ended or event.time
            keep_as_evidence(attempt, event)
        elif isinstance(event, ev.DaemonExited):
            if event.job or not attempt.exited:
                attempt.ended = attempt.ended or event.time
                _set_status(attempt, event, event.status)
            del self._by_pid[SHADOW][event.pid]

    def _first_sight(self, event: ev.Event) -> Attempt:
        job = self._job(event)
        attempt = self._attempt(job, event.pid, event, SHADOW, type(event) in _ANSWERS)
        if isinstance(event, ev.Disconnected) and attempt is job.attempts[-1] and not attempt.seen_by & ANSWER:
            # A shadow whose first act is to reconnect continues its forerunner's attempt.
            if not attempt.find(ev.ShadowResumed) and (before := _unfinished(job.attempts[-2:-1])):
                job.attempts.pop()
                for each in [each for each, own in (job.events or {}).items() if own is attempt]:
                    self._builder.list_in_timeline(each, job, before)
                attempt, before.pid = before, event.pid
                for side in (SCHEDD, SHADOW):
                    self._by_pid[side][event.pid] = attempt
        return attempt


_ANSWERS = (ev.ActivationAccepted, ev.ActivationRefused, ev.ActivationDelayed, ev.ActivationFailed)
_FILLERS = (ev.Routine, ev.Unknown, ev.Complaint, ev.TransferDone, ev.ShadowSwitching)
"""Lines that open no attempt, so that the depth of reading never changes the attempts."""


def _yet_to_be_seen(attempts: list[Attempt], side: int) -> list[Attempt]:
    """A log is in order, so it will not go far back behind the last attempt that it has shown."""
    has_caught_up = len(attempts) > _RECENT and attempts[-_RECENT].seen_by & side
    return attempts[-_RECENT if has_caught_up else -_LOOK_BACK :]


def _is_syslog(event: ev.Event) -> bool:
    return bool(getattr(event.source, "syslog", False))


def _is_of(attempt: Attempt | None, event: ev.Event) -> bool:
    return attempt is not None and attempt.job.id == event.job


def _is_over(attempt: Attempt | None, event: ev.Event) -> bool:
    """Whether an answer from a startd must be that of a later shadow with the same pid."""
    return bool(attempt and attempt.seen_by & ANSWER and (attempt.exited or not attempt.contains(event.time, 1)))


def _unfinished(attempts: Iterable[Attempt | None]) -> Attempt | None:
    return next((each for each in attempts if each and each.ended is None and not each.find(ev.FatalError)), None)


def _set_status(attempt: Attempt, event: ev.Event, status: int) -> None:
    if attempt.status is None:
        attempt.status = status
        if status not in (100, 115):
            keep_as_evidence(attempt, event)
