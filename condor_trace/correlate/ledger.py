"""What all joins share: finding a job, opening an attempt, and filing an event under them."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable
from operator import attrgetter

from condor_trace.model import events as ev
from condor_trace.model.jobs import Attempt, Schedd, Timeline
from condor_trace.model.names import Address, is_ip, machine_of, same_host, user_of
from condor_trace.model.pool import Pool

DEFAULT_WINDOW = 3.0
_MOST_MARKS = 32
began = attrgetter("began")


class Ledger:
    def __init__(self, pool: Pool, keeps: Callable[[str], bool], window: float) -> None:
        self.pool, self._keeps, self.window = pool, keeps, window
        """`window` is how many seconds two hosts' records of one moment may be apart."""

    def job(self, schedd: Schedd, job_id: str, time: float) -> Timeline:
        job = schedd.jobs.get(job_id)
        if job is None:
            job = schedd.jobs[job_id] = Timeline(schedd, job_id, time)
            if self._keeps(job_id):
                job.events = []
        return job

    def schedd_at(self, address: Address) -> Schedd | None:
        for schedd in self.pool.schedds:
            named = schedd.name and address.alias and same_host(machine_of(schedd.name), address.alias)
            if named or address.ip in schedd.ips:
                if address.alias and (not schedd.name or is_ip(schedd.name) or "." not in schedd.name):
                    schedd.name = address.alias
                return schedd
        return None

    def add_schedd(self, address: Address) -> Schedd:
        """A schedd that is known only from other hosts' logs."""
        schedd = Schedd(address.alias or self.pool.names.get(address.ip or "", address.ip))
        schedd.ips |= {address.ip} if address.ip else set()
        schedd.clock = self.pool.clock
        self.pool.schedds.append(schedd)
        return schedd

    def learn_slot(self, slot: str | None, address: Address) -> None:
        if slot and address.ip and address.ip not in self.pool.names:
            self.pool.names[address.ip] = machine_of(slot)


def open_attempt(job: Timeline, event: ev.Event, began_logged: bool = True) -> Attempt:
    attempt = Attempt(job, event, began_logged)
    if job.attempts and job.attempts[-1].began > attempt.began:
        insort(job.attempts, attempt, key=began)
    else:
        job.attempts.append(attempt)
    return attempt


def file(event: ev.Event, job: Timeline, attempt: Attempt | None = None) -> None:
    event.timeline, event.attempt = job, attempt
    if event.notable:
        mark(attempt or job, event)
    if job.events is not None:
        job.events.append(event)


def file_foreign(event: ev.Event, job: Timeline, attempt: Attempt | None = None, inferred: bool = False) -> None:
    """File another host's event, which is still on the first schedd's clock."""
    if job.schedd.offset:
        event.time += job.schedd.offset
    if inferred:
        event.inferred = True
    file(event, job, attempt)


def mark(owner: Attempt | Timeline, event: ev.Event) -> None:
    """Keep an event for the rules. A complaint that repeats for days is kept only at first."""
    if len(owner.marks) < _MOST_MARKS or not isinstance(event, _REPETITIVE):
        owner.marks += (event,)


_REPETITIVE = (ev.UserLogFailed, ev.ConnectFailed, ev.ActivationDelayed, ev.MatchedOffline, ev.AuthenticationFailed)


def file_change(event: ev.Event, job: Timeline, attempt: Attempt | None = None) -> None:
    """A hold, release or removal is the job's, and may end an attempt too."""
    file(event, job, attempt)
    if attempt:
        mark(job, event)


def set_submitter(job: Timeline, submitter: str) -> None:
    if submitter and job.submitter is None:
        job.submitter = user_of(submitter)
