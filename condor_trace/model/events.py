"""One type for each thing that HTCondor can say. A docstring here is what `explain` prints for it."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, dataclass_transform

from condor_trace.model.names import Address

if TYPE_CHECKING:
    from condor_trace.model.jobs import Attempt, Timeline


class Place(Protocol):
    """The file that an event came from. Lines are counted and read only when cited."""

    path: str
    daemon: str
    host: str | None

    def line_at(self, offset: int) -> int: ...

    def text_at(self, offset: int) -> str: ...


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Fields:
    """Typed like a dataclass, without the millisecond that each real one costs at start-up."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class Event(_Fields):
    source: Place
    offset: int
    time: float
    job: str | None = None
    slot: str | None = None
    pid: int | None = None
    # Set by the correlator.
    timeline: Timeline | None = None
    attempt: Attempt | None = None
    inferred: bool = False

    notable: ClassVar[bool] = False
    """Whether an attempt keeps this event for the rules to cite."""

    @classmethod
    @cache
    def kind(cls) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "-", cls.__name__).lower()


class Trouble(Event):
    """An event that says why something went wrong."""

    notable = True
    reason: str = ""


class Usage(NamedTuple):
    """Memory in MB or disk in KB."""

    used: float | None
    requested: float | None


# Any daemon


class Skipped(Event):
    """Records were passed over here, so what came before says nothing of what follows."""


class Routine(Event):
    """Routine output. It says nothing about why a job does or does not run."""


class Unknown(Event):
    """A message that is not in the catalogue."""


class DaemonStarted(Event):
    """The daemon started. Every shadow and starter prints this banner."""

    program: str = ""
    abrupt: bool = False


class DaemonVersion(Event):
    """The daemon's version."""

    version: str


class CommandSocket(Event):
    """The daemon's own address. No other line of its log names its host."""

    address: Address


class DaemonExited(Event):
    """The daemon exited. A shadow's status is not the job's exit code."""

    status: int


class ShutdownOrdered(Trouble):
    """The daemon was told to stop. In a shadow, that vacates the job."""


class FatalError(Trouble):
    """The daemon met an error that it cannot handle, and exits."""


class StackDump(Trouble):
    """The daemon crashed."""


class ChildDied(Trouble):
    """The master saw one of its daemons die."""

    program: str


class PermissionDenied(Trouble):
    """This daemon's ALLOW and DENY settings shut the caller out. The full reason is logged only once."""

    user: str = ""
    peer: str = ""
    command: str = ""
    level: str = ""


class DeniedByPeer(Trouble):
    """The other side's ALLOW and DENY settings shut this daemon out. Its log has the reason."""

    user: str = ""


class AuthenticationFailed(Trouble):
    """The two sides found no way to prove who they are."""

    peer: str = ""


class ConnectFailed(Trouble):
    """A network connection could not be made, directly or through CCB or the shared port."""

    peer: str = ""


class UserLogFailed(Trouble):
    """The job's event log could not be written."""

    path: str = ""


# Negotiator


class CycleStarted(Event):
    """A negotiation cycle began."""


class CycleEnded(Event):
    """A negotiation cycle ended."""


class CycleAborted(Event):
    """The negotiator could not get ads from the collector, and matched nothing."""


class SlotsCounted(Event):
    """How many slot ads this cycle has, busy ones included."""

    count: int


class TurnStarted(Event):
    """A submitter's turn began. It can have several in a cycle."""

    submitter: str
    address: Address


class Requested(Event):
    """A request for slots. Its job id is only a label for all idle jobs that look alike."""

    autocluster: int | None = None
    index: int | None = None
    count: int | None = None


class Matched(Event):
    """A slot was offered to the schedd, which must still claim it and may run another job on it."""

    submitter: str = ""
    address: Address = Address(None)
    victim: str = "none"
    startd: Address = Address(None)
    offline: bool = False


class MatchSent(Event):
    """The match was sent to the schedd. Nothing has started yet."""


class Rejected(Event):
    """The request got no slot. 'no match found' is the fallback, which a full pool or a quota gives too;
    'PREEMPTION_REQUIREMENTS == False' means that the slots which fit are busy."""

    submitter: str
    address: Address
    reason: str
    # Those of its request, where the two were read as one.
    autocluster: int | None = None
    count: int | None = None


class Preempting(Trouble):
    """A running job is to give way. A higher rank means machine rank; otherwise the lower priority wins."""

    victim: str
    victim_priority: float
    victim_rank: float
    winner: str
    winner_priority: float
    winner_rank: float


class ShareUsedUp(Event):
    """The submitter has had its share for now. Its other jobs get no line."""

    submitter: str = ""
    limit: float | None = None


class TurnSkipped(Trouble):
    """The submitter lost its turn: time ran out, or its schedd did not answer."""

    submitter: str = ""


class RequestsEnded(Event):
    """The schedd has no more requests. Its jobs may well be still idle."""


class MatchListEmpty(Event):
    """The slots cached for this kind of job have all been handed out in this cycle."""


class GroupTurn(Event):
    """An accounting group's turn began."""

    group: str


class GroupUsage(Event):
    """An accounting group's quota, and how much of it is in use."""

    group: str
    quota: float
    usage: float
    surplus: str = "N"


class GroupAtQuota(Event):
    """An accounting group has used its quota, and gets no more slots."""

    group: str
    quota: float | None = None
    usage: float | None = None


# Schedd


class Submitted(Event):
    """The job entered the queue."""

    address: Address = Address(None)
    node: str | None = None


class UserConnected(Event):
    """A user opened the job queue."""

    user: str


class Transformed(Event):
    """Job transforms were tried on a new job. The line names those that applied, not what they changed."""

    names: str = ""


class NegotiationFinished(Event):
    """The schedd's own count of one turn with the negotiator."""

    submitter: str = ""
    matched: int
    rejected: int = 0


class RunCounted(Event):
    """NumShadowStarts and JobRunCount go up here, whether or not the job then runs."""


class Claiming(Event):
    """A schedd's message about one of its claims."""

    address: Address = Address(None)
    submitter: str = ""


class ShadowStarted(Claiming):
    """The schedd started a shadow to take the job to a slot that it has claimed."""

    shadow: int


class ShadowResumed(Claiming):
    """A restarted schedd started a shadow to reconnect to a job that may be still running."""

    shadow: int


class ShadowRecycled(Event):
    """A shadow that finished one job takes the next one to the same slot."""

    shadow: int


class ShadowEnded(Event):
    """The shadow is done with the job. The status is the shadow's, not the job's."""

    shadow: int
    status: int


class ShadowDied(Trouble):
    """A shadow was killed by a signal."""

    shadow: int


class ClaimReused(Claiming):
    """The schedd puts another job on a claim that it holds. The negotiator is not asked."""


class ClaimRefused(Claiming):
    """The startd refused the claim. Only its StartLog says why."""


class ClaimFailed(Claiming):
    """The request to claim did not get through: the network, or security."""

    reason: str = "no answer"


class ClaimDropped(Claiming):
    """The schedd gave up a claim. That is routine after a job ends."""


class MatchedOffline(Event):
    """The match is to a machine that is powered down, and starts nothing until it is woken."""


class ScheddLimit(Trouble):
    """The schedd will start no more jobs for now."""


class VacateSent(Trouble):
    """The schedd itself took a running job off its machine."""


class LocalJobStarted(Event):
    """A local-universe or scheduler-universe job started on the submit host. It has no shadow."""

    universe: str = "scheduler"


class LocalJobEnded(Event):
    """A local-universe job's starter exited, with a shadow exit code."""

    status: int


class Held(Trouble):
    """The job went on hold, and stays so until it is released."""

    code: int | None = None
    subcode: int | None = None


class Released(Trouble):
    """The job was released from hold."""


class Removed(Trouble):
    """The job was removed from the queue, by a person or a policy."""


# Shadow


class ShadowInitialized(Event):
    """A shadow took the job."""

    universe: str = ""


class ActivationAccepted(Event):
    """The startd agreed to start the job. It has not started yet."""

    address: Address = Address(None)


class ActivationRefused(Trouble):
    """The startd would not start the job on the claim. Its StartLog says why."""

    address: Address = Address(None)
    code: int | None = None


class ActivationDelayed(Trouble):
    """The slot's previous job is still leaving. The shadow tries again."""

    address: Address = Address(None)


class ActivationFailed(Trouble):
    """The startd did not answer the request to start the job. That is no refusal."""


class ShadowLeaving(Event):
    """Printed for any end but the job's own exit: refusals, holds and removals too. It proves no eviction."""


class Terminated(Event):
    """The job's program ended."""

    exit_code: int | None = None
    exit_signal: int | None = None
    memory: Usage | None = None
    disk: Usage | None = None


class Requeued(Trouble):
    """The job's program ended, and its own policy sends it back to run again."""


class RemovalRequested(Trouble):
    """The schedd told the shadow to stop the job, for a removal or a hold."""


class ShadowSwitching(Event):
    """The shadow is done with its job, and asks the schedd for another."""


class TransferDone(Event):
    """Input or output files arrived. The line does not say which."""


class TransferFailed(Trouble):
    """Files could not be sent. A shadow uploads the input, and a starter the output."""


class Disconnected(Trouble):
    """Shadow and starter lost touch. The job runs on until its lease expires."""


class Reconnected(Trouble):
    """Shadow and starter are in touch again. No work was lost."""


class ReconnectFailed(Trouble):
    """The shadow gave up on the machine. The job starts again from the beginning."""


# Startd


class Step(NamedTuple):
    """A row of a startd's analysis."""

    number: int
    holds: bool
    condition: str


class Analysis(Trouble):
    """The startd's own account of which clause of its Requirements the job fails."""

    steps: tuple[Step, ...] = ()
    slot_values: tuple[tuple[str, str], ...] = ()
    job_values: tuple[tuple[str, str], ...] = ()


class AdDump(Trouble):
    """A whole ad, logged because Requirements did not hold."""

    side: str
    attributes: str = ""


class SlotCreated(Event):
    """The startd made a slot."""


class SlotSized(Event):
    """A new slot's cores and memory."""

    cpus: float
    memory: int


class SlotDeleted(Event):
    """A dynamic slot was given back. Its name will be used again."""


class SlotChanged(Event):
    """The slot's state or activity changed. The line before gives the cause."""

    before: str
    after: str


class ClaimAccepted(Event):
    """The slot is claimed for this submitter."""

    submitter: str


class ClaimDeclined(Trouble):
    """The startd will not be claimed. "Can't be split" is logged for any failure of START, not only size."""


class ClaimingFailed(Trouble):
    """The last line of a refused claim. The reason is above it."""


class ClaimEnded(Event):
    """The claim is over."""

    reason: str


class MatchTimedOut(Trouble):
    """The slot was matched, and the schedd never came to claim it."""


class ActivationRequested(Event):
    """A shadow on this submit host asks to start a job."""

    peer: str


class JobAssigned(Event):
    """The startd accepted this job. A refusal never prints this line."""


class ActivationDeclined(Trouble):
    """The startd will not start a job on a claim that it had accepted. The line names no job."""

    analysis: Analysis | None = None


class Deactivated(Event):
    """The shadow is done with the slot. That is routine, even when it says 'forcibly'."""


class PreemptionBegan(Trouble):
    """Another user's claim takes this slot."""


class EvictionBegan(Trouble):
    """The machine's policy, or an administrator, turns the job out."""


class HoldWanted(Trouble):
    """The machine's WANT_HOLD policy puts the job on hold."""


class StarterExited(Event):
    """A starter exited. The status is its own, not the job's."""

    starter: int
    status: int


class StarterDied(Trouble):
    """A starter was killed by a signal, and its job with it."""

    starter: int


# Starter


class ShadowContacted(Event):
    """The starter reached its shadow."""

    address: Address


class SubmitHostNamed(Event):
    """The submit host's name."""

    name: str


class StarterTookJob(Event):
    """The starter has the job's input, or has failed to get it."""

    universe: str = ""


class AboutToExecute(Event):
    """The command that the starter is about to run."""

    command: str


class WrapperUsed(Event):
    """The machine runs the job through its USER_JOB_WRAPPER."""

    path: str


class ProcessStarted(Event):
    """The job's program is running. This is the proof that the job ran."""


class ProcessExited(Event):
    """The job's program ended."""

    exit_code: int | None = None
    exit_signal: int | None = None


class ExecFailed(Trouble):
    """The job's program could not be started."""

    path: str = ""


class VacateOrdered(Trouble):
    """The starter was told to stop the job. A code below 1000 means a hold."""

    code: int | None = None
    subcode: int | None = None


# Job records


class Transferring(Event):
    """The job's input is being sent to a machine."""

    address: Address = Address(None)


class Executing(Event):
    """The job began to run."""

    address: Address = Address(None)


class MemoryReported(Event):
    """The memory in MB that the job uses."""

    megabytes: float | None = None


class Evicted(Trouble):
    """The job left its machine unfinished. Holds and removals log this too."""

    code: int | None = None
    subcode: int | None = None
    memory: Usage | None = None
    disk: Usage | None = None


class RemoteError(Trouble):
    """The starter reported an error."""

    code: int | None = None
    subcode: int | None = None


class ShadowException(Trouble):
    """The shadow ended on an error. Older versions log this before a hold too."""


class GridSubmitted(Event):
    """A grid job was handed to another batch system."""

    resource: str = ""


class GridResourceDown(Trouble):
    """The other batch system does not answer."""


class NodeExecuting(Event):
    """One node of a parallel job began to run."""

    address: Address = Address(None)


class OtherJobEvent(Event):
    """A job event that no rule uses."""

    number: int


class JobRecord(Event):
    """A job's ad, from the history or the queue."""

    status: int | None = None
    owner: str | None = None
    universe: int | None = None
    node: str | None = None
    dag: str | None = None
    shadow_starts: int | None = None
    job_starts: int | None = None
    memory: Usage | None = None
    disk: Usage | None = None
    stderr: str | None = None
    attributes: str = ""


class RunRecord(Trouble):
    """One shadow's time with the job, from the epoch history or the job's ad."""

    duration: float | None = None
    code: int | None = None
    subcode: int | None = None
    executed: bool = False
    latest: bool = False


# DAGMan


class DagStarted(Event):
    """DAGMan started, as this job."""


class DagSized(Event):
    """How many nodes the DAG has."""

    count: int


class NodeNamed(Event):
    """This job belongs to this node. A retry is a new job with the same node."""

    node: str


class NodeReported(Event):
    """The first line of DAGMan's closing account of a failed node."""

    node: str


class NodeFailed(Trouble):
    """Why the node named above failed."""


class NodeChildren(Event):
    """The nodes that wait for the node named above."""

    names: str = ""


class DagProgress(Event):
    """How many nodes are done, and how many failed."""

    done: int
    failed: int


class RescueWritten(Event):
    """DAGMan saved its progress. Submitting the DAG again runs only what is left."""

    path: str
