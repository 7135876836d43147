"""A job's life: its attempts to run, its holds, and the claims that failed."""

from __future__ import annotations

import sys
from collections.abc import MutableMapping, Sequence
from math import inf
from typing import Literal, NamedTuple, TypeVar, get_args

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock, Span
from condor_trace.model.codes import NOT_STARTED, REFUSAL_CODES
from condor_trace.model.names import cluster_of, machine_of

State = Literal["idle", "running", "completed", "held", "removed", "unknown"]
Outcome = Literal[
    "refused", "unreachable", "completed", "evicted", "held", "removed", "lost", "crashed", "running", "unknown"
]
Stage = Literal["activation", "setup", "input", "exec", "run", "output"]
STAGES: tuple[Stage, ...] = get_args(Stage)
Activity = Literal["suspended", "transfer-queued", "transferring", "cooling-down", "deferred", "routed"]
Kind = Literal["good", "failed", "refused", "interrupted"]
_NEVER_RAN = ("refused", "unreachable")
UNBROKEN = ("completed", "running", "unknown")
"""Outcomes with no sign that work was lost."""
SCHEDD, SHADOW, ANSWER, ACCEPTED, STARTD, STARTER, RECORD = (1 << bit for bit in range(7))
"""The bits of `Attempt.seen_by`."""
SUBMIT_SIDE = SCHEDD | SHADOW | RECORD
SHADOWLESS = ("scheduler", "local", "grid")
SAME_SUBMISSION = 60
"""Seconds by which a job's lines may seem to come before its submission."""
_NO_FACTS = ev.QueueFacts()
E = TypeVar("E", bound=ev.Event)


class Schedd:
    """A job queue. The times of its jobs are on its own host's clock."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.ips: set[str] = set()
        self.jobs: MutableMapping[str, Timeline] = {}
        """By id. A job whose id has come again is under that id with a suffix."""
        self.clock = Clock()
        self.offset = 0.0
        """Seconds by which its clock is ahead of the first schedd's."""
        self.version: str | None = None
        self.daemons: set[str] = set()
        """The kinds of its logs that were given, excerpts included."""
        self.spans: dict[str, tuple[float, float]] = {}
        """What each kind of its logs covers."""
        self.utc_offset: float | None = None
        """Seconds by which its host's wall clock is ahead of UTC, where that was found out."""
        self.last_negotiation: ev.NegotiationFinished | None = None
        self.queue_damaged: float | None = None
        """When it last started with a job_queue.log that it could not read to its end."""
        self.seen_from_start = False
        """Whether all of its SchedLog since the daemon started was read."""

    def covers(self, time: float, *daemons: str) -> bool:
        spans = (self.spans[daemon] for daemon in daemons if daemon in self.spans)
        return any(first <= time <= last for first, last in spans)


class HasEvidence:
    """Something that keeps the events which rules may cite."""

    __slots__ = ("evidence",)
    evidence: Sequence[ev.Event]

    def find(self, *kinds: type[E]) -> E | None:
        for event in self.evidence:
            if isinstance(event, kinds):
                return event
        return None

    def find_all(self, *kinds: type[E]) -> list[E]:
        return [event for event in self.evidence if isinstance(event, kinds)]


class Attempt(HasEvidence):
    """One shadow taking the job to one slot."""

    __slots__ = (
        "began", "began_logged", "complaints", "ended", "executed", "exit_code", "exit_signal", "job", "number",
        "opened", "outcome", "own_exit", "pid", "reused", "seen_by", "site", "slot", "stage", "start_would_show",
        "status", "transfer", "wrapper",
    )  # fmt: skip

    def __init__(self, job: Timeline, opened: ev.Event, began_logged: bool) -> None:
        self.job = job
        self.opened = opened
        self.began = opened.time
        self.began_logged = began_logged
        """False when the logs open in mid-attempt, so that `began` is only the first sight of it."""
        self.number = len(job.attempts) + 1
        self.ended: float | None = None
        self.executed: float | None = None
        """When its program began, where a line shows that."""
        self.start_would_show = False
        """Whether a file was read that would have such a line."""
        self.stage: Stage | None = None
        self.slot: str | None = None
        self.site: str | None = None
        """The glidein site that the machine is at."""
        self.pid: int | None = None
        self.reused: bool | None = None
        self.status: int | None = None
        """The shadow's exit status."""
        self.exit_code: int | None = None
        self.exit_signal: int | None = None
        self.own_exit: ev.ProcessExited | ev.ExitRelayed | None = None
        """The line on which its program ended by itself, even if the attempt then failed."""
        self.complaints: tuple[ev.Complaint, ...] = ()
        self.wrapper: ev.WrapperUsed | None = None
        self.transfer: ev.Transferring | ev.OtherJobEvent | None = None
        """The line on which a transfer began or joined the queue, until that transfer is done."""
        self.outcome: Outcome = "unknown"
        self.seen_by = 0
        """Which daemons' first lines it has, as bits, so that it takes only one from each."""
        self.evidence = ()

    @property
    def machine(self) -> str | None:
        return (self.slot and machine_of(self.slot)) or None

    @property
    def duration(self) -> float | None:
        return max(0, self.ended - self.began) if self.began_logged and self.ended is not None else None

    @property
    def exited(self) -> bool:
        return self.exit_code is not None or self.exit_signal is not None

    @property
    def failed(self) -> bool:
        return bool(self.exit_signal) or self.exit_code not in (None, self.job.success_code)

    @property
    def succeeded(self) -> bool:
        return self.outcome == "completed" and self.exit_code == self.job.success_code

    @property
    def was_sent_back(self) -> bool:
        """Whether its program ended, and the job's own policy put it back in the queue."""
        return bool(self.find(ev.Requeued)) or (self.outcome == "evicted" and self.failed and not self.find(ev.Evicted))

    @property
    def program_began(self) -> bool | None:
        return None if self.stage is None else self.stage in ("run", "output")

    @property
    def never_ran(self) -> bool:
        return self.outcome in _NEVER_RAN

    @property
    def was_turned_away(self) -> bool:
        """Whether the submit host's lines show that the startd did not take it. This is known before `outcome` is."""
        if self.seen_by & ACCEPTED:
            return False
        if self.status == NOT_STARTED or self.find(ev.ActivationRefused):
            return True
        return any(run.code in REFUSAL_CODES for run in self.find_all(ev.RunRecord))

    def contains(self, time: float, slack: float = 0) -> bool:
        began = not self.began_logged or self.began - slack <= time
        return began and (self.ended is None or time <= self.ended + slack)


def start_of(attempt: Attempt) -> float:
    """On the first schedd's clock, as the events of hosts that have no schedd are."""
    return attempt.began - attempt.job.schedd.offset


def span_of_attempt(attempt: Attempt) -> Span:
    """The times that it `contains`, on the first schedd's clock."""
    last = inf if attempt.ended is None else attempt.ended - attempt.job.schedd.offset
    return start_of(attempt) if attempt.began_logged else -inf, last


def attempt_kind(outcome: Outcome, failed: bool) -> Kind:
    if failed:
        return "failed"
    if outcome in _NEVER_RAN:
        return "refused"
    return "good" if outcome in UNBROKEN else "interrupted"


class FailedClaim(HasEvidence):
    """A match that the schedd could not turn into a claim. It is no attempt, because no shadow was started."""

    __slots__ = ("job", "machine", "opened")

    def __init__(self, job: Timeline | None, machine: str | None, opened: ev.Event) -> None:
        self.job, self.machine, self.opened = job, machine, opened
        self.evidence = (opened,)

    @property
    def refused(self) -> bool:
        return not isinstance(self.opened, ev.ClaimFailed)

    @property
    def time(self) -> float:
        """On the first schedd's clock."""
        return self.opened.time - (self.job.schedd.offset if self.job else 0)


class Hold(NamedTuple):
    """One hold, as the lines of all files that report it, and the attempt that it ended."""

    lines: tuple[ev.Held, ...]
    attempt: Attempt | None


class SubmitFile(NamedTuple):
    name: str
    commands: dict[str, str]
    """Those in force for one job, by their names in lower case."""


class Timeline(HasEvidence):
    """All that is known of one job."""

    __slots__ = (
        "activity",
        "age",
        "allocated",
        "attempts",
        "cluster",
        "copy",
        "cpus",
        "dangling_link",
        "disk",
        "earlier",
        "event_log",
        "events",
        "exit_code",
        "exit_signal",
        "failed_claims",
        "first_seen",
        "holds",
        "id",
        "last_ran",
        "memory",
        "node",
        "original",
        "owner",
        "record",
        "schedd",
        "state",
        "stderr",
        "submission",
        "submit_file",
        "submitted",
        "submitted_in",
        "submitter",
        "success_code",
        "universe",
    )  # fmt: skip

    def __init__(self, schedd: Schedd, job: str, first_seen: float) -> None:
        self.schedd, self.id, self.first_seen = schedd, job, first_seen
        self.cluster = sys.intern(cluster_of(job))
        self.owner: str | None = None
        self.submitter: str | None = None
        self.universe: str | None = None
        self.node: str | None = None
        self.submitted: float | None = None
        self.submitted_in: ev.Place | None = None
        self.earlier: Timeline | None = None
        """The job that had this id before the queue was reset."""
        self.age = 0
        """How many times its cluster's id has been given out again since."""
        self.submission: ev.Event | None = None
        """The line that shows it enter the queue, kept only until it has an attempt."""
        self.state: State = "unknown"
        self.activity: Activity | None = None
        self.copy: Timeline | None = None
        """The job that runs in its place, which the job router or Condor-C made."""
        self.original: Timeline | None = None
        self.exit_code: int | None = None
        self.exit_signal: int | None = None
        self.memory: ev.Usage | None = None
        self.disk: ev.Usage | None = None
        self.cpus: ev.Usage | None = None
        self.allocated: ev.Allocation | None = None
        self.attempts: list[Attempt] = []
        self.last_ran: Attempt | None = None
        self.holds: tuple[Hold, ...] = ()
        self.failed_claims: Sequence[FailedClaim] = ()
        self.record: ev.JobRecord | None = None
        self.event_log: str | None = None
        """The path of an event log that has the job, its own if that was given."""
        self.stderr: str | None = None
        """The path of its stderr, if that was found and read."""
        self.submit_file: SubmitFile | None = None
        self.dangling_link: tuple[str, str] | None = None
        """The input for which it was held and that input's target, if it is a link to nothing."""
        """Looked for only if the job ended badly, and its ad was not given."""
        self.success_code = 0
        self.events: dict[ev.Event, Attempt | None] | None = None
        """Every joined event with its attempt, kept only for the jobs that were asked about."""
        self.evidence = ()

    def lives(self) -> list[Timeline]:
        """This job, and those that had its id before it."""
        lives = [self]
        while earlier := lives[-1].earlier:
            lives.append(earlier)
        return lives

    def as_of(self, time: float) -> Timeline:
        """The one of those that had the id at this time."""
        job = self
        while job.earlier and time < (job.submitted or job.first_seen) - SAME_SUBMISSION:
            job = job.earlier
        return job

    @property
    def succeeded(self) -> bool:
        return self.state == "completed" and not self.failed

    @property
    def failed(self) -> bool:
        return bool(self.exit_signal) or self.exit_code not in (None, self.success_code)

    @property
    def waiting(self) -> bool:
        return self.state == "idle" or (self.state == "unknown" and not self.failed)

    @property
    def queued(self) -> ev.QueueFacts:
        return (self.record and self.record.queued) or _NO_FACTS

    @property
    def remote_job(self) -> tuple[str, str] | None:
        """The schedd and the id of a Condor-C job's copy."""
        words = [each.remote_job.split() for each in self.find_all(ev.GridSubmitted)]
        return (words[-1][1], words[-1][3]) if words and len(words[-1]) == 4 and words[-1][0] == "condor" else None

    @property
    def needs_a_slot(self) -> bool:
        """Whether it is for the negotiator to find it one, if it waits."""
        elsewhere = self.universe in SHADOWLESS or self.universe == "parallel" or self.queued.wants_router
        return not elsewhere and self.activity not in ("cooling-down", "deferred", "routed")

    def limit(self, resource: str) -> float | None:
        """Of memory, disk or cpus. A job is held to what its slot has, and not to what it requested."""
        usage: ev.Usage | None = getattr(self, resource)
        return getattr(self.allocated, resource, None) or (usage.requested if usage else None)

    def ran_after(self, time: float) -> bool:
        """Whether a later attempt got the job onto a machine."""
        return self.last_ran is not None and self.last_ran.began >= time
