"""StartLog, one for all slots of a machine."""

import re
from functools import partial

from condor_trace.model import events as ev
from condor_trace.parsers import common
from condor_trace.parsers.analysis import read_ad_dump, read_analysis
from condor_trace.parsers.catalogue import Catalogue, Message, continuation, detail

# STARTD_RESOURCE_PREFIX may replace the word `slot`.
PREFIX = r"(?:(slot_[\w.-]*\d|[a-z][a-z_]*+\d++(?:_\d++|)|[A-Za-z]++\d++_\d++)(?:\[(\d{1,10}\.\d{1,10})\]|): |)"
_NEXT_SLOT = re.compile(rb" ([A-Za-z][\w.-]*\d)(?:\[[\d.]+\])?: (?:State change: starter exited|Startd has detected)")


def _name_slot(_event: ev.Event, chunk: bytes, position: int) -> dict[str, str]:
    """A starter's end names no slot; the change of state that follows does."""
    found = _NEXT_SLOT.search(chunk, position, position + 600)
    return {"slot": found[1].decode()} if found else {}


def _same(kind: type[ev.Event], *openings: str) -> list[Message]:
    """Wordings that are their own reason."""
    return [
        Message(kind, each + "{reason}", each, {"reason": each.rstrip(".! ")}, refine=partial(_lead_reason, each))
        for each in openings
    ]


def _lead_reason(opening: str, event: ev.Trouble, _chunk: bytes, _position: int) -> dict[str, str]:
    space = " " if opening.endswith(" ") or event.reason[:1].isalnum() else ""
    return {"reason": (opening.rstrip() + space + event.reason).rstrip(".! ")}


def _add_drain_reason(event: ev.DrainRequested, chunk: bytes, position: int) -> dict[str, str]:
    found = re.search(r'(?m)^DrainReason = "(.*)"', continuation(event, chunk, position))
    return {"reason": found[1]} if found else {}


def _add_the_sizes(event: ev.SlotUnmade, chunk: bytes, position: int) -> dict[str, str]:
    return {"reason": " ".join(f"Can't allocate {event.reason} {continuation(event, chunk, position)[:500]}".split())}


MESSAGES = [
    Message(
        ev.ActivationRequested,
        "Got activate_claim request from shadow ({peer:phrase})",
        "Got activate_claim request from shadow (192.0.2.21)",
        {"peer": "192.0.2.21"},
    ),
    Message(ev.JobAssigned, "Remote job ID is {job}", "Remote job ID is 215.0", {"job": "215.0"}),
    detail(
        ev.SlotChanged,
        "Changing {:state and activity|state|activity}: {before} -> {after}",
        "Changing state and activity: Claimed/Idle -> Preempting/Vacating",
        {"before": "Claimed/Idle", "after": "Preempting/Vacating"},
    ),
    detail(ev.Deactivated, "Called deactivate_claim", "Called deactivate_claim_forcibly()", {}),
    detail(
        ev.StarterExited,
        "Starter pid {starter} exited with status {status}",
        "Starter pid 387 exited with status 0",
        {"starter": 387, "status": 0},
        refine=_name_slot,
    ),
    Message(
        ev.StarterDied,
        "Starter pid {starter} died on {reason:phrase} (",
        "Starter pid 317 died on signal 9 (signal 9 (Killed))",
        {"starter": 317, "reason": "signal 9"},
        refine=_name_slot,
    ),
    Message(
        ev.ClaimAccepted,
        "Remote owner is {submitter}",
        "Remote owner is alice@example.org",
        {"submitter": "alice@example.org"},
    ),
    detail(
        ev.SlotCreated,
        "New {:machine resource|dSlot|pSlot|Slot} [[of type {:int} ]]allocated",
        "New machine resource of type -1 allocated",
        {},
    ),
    Message(
        ev.SlotSized,
        "Cpus: {cpus}, Memory: {memory}",
        "Cpus: 4.00, Memory: 8192, Swap: 24681188, Disk: 12340356, GPUs: 0",
        {"cpus": 4.0, "memory": 8192},
        "23+",
    ),
    Message(
        ev.SlotDeleted, "Resource no longer needed, deleting", "Resource no longer needed, deleting", {}, "7.8 to 10"
    ),
    Message(
        ev.SlotDeleted, "Slot {:word} no longer needed, deleting", "Slot slot1_4 no longer needed, deleting", {}, "23+"
    ),
    Message(
        ev.ActivationDeclined,
        "Machine {reason:Requirements check} [[({:phrase}) ]]failed",
        "Machine Requirements check (state 0:NORMAL) failed!",
        {"reason": "Requirements check"},
    ),
    Message(
        ev.ActivationDeclined,
        "Error: {reason:can't find resource} with ClaimId ({:phrase}) for 444",
        "Error: can't find resource with ClaimId (<192.0.2.31:9618>#1#2#...) for 444 (ACTIVATE_CLAIM); perhaps this claim was removed already.",
        {"reason": "can't find resource"},
    ),
    Message(
        ev.ActivationDelayed,
        "Got activate claim while {reason}",
        "Got activate claim while starter is still alive.",
        {"reason": "starter is still alive."},
    ),
    *_same(
        ev.ActivationDeclined,
        "Got ACTIVATE_CLAIM while ",
        "Job Requirements check failed!",
        "No valid starter found to run this job!",
        "Can't find Job Universe in Job ClassAd",
        "Cannot execute a VM universe job",
        "Can't read starter type from ",
        "Requested starter is out of range",
        "activate_claim refused: ",
        "Incomplete ACTIVATE command",
    ),
    Message(
        ev.ClaimDeclined,
        "Error: {reason:can't find resource} with ClaimId ({:phrase}) for 442",
        "Error: can't find resource with ClaimId (<192.0.2.31:9618>#1#2#...) for 442 (REQUEST_CLAIM); perhaps this claim was removed already.",
        {"reason": "can't find resource"},
    ),
    Message(
        ev.ClaimDeclined,
        "ClaimId from schedd ({:phrase}) {reason:doesn't match}",
        "ClaimId from schedd (<192.0.2.31:4711>#1#8#...) doesn't match (<192.0.2.31:4711>#1#7#...)",
        {"reason": "doesn't match"},
    ),
    Message(
        ev.ClaimDeclined,
        "Error: slot {:word} {reason:still has retirement time}",
        "Error: slot slot1 still has retirement time, can't preempt immediately",
        {"reason": "still has retirement time"},
        "8.6+",
    ),
    *_same(
        ev.ClaimDeclined,
        "Got REQUEST_CLAIM ",
        "Slot requirements not satisfied.",
        "Machine requirements not satisfied.",
        "Job requirements not satisfied.",
        "Partitionable slot can't be split",
        "No memory request in incoming ad",
        "Failed to parse attributes for request",
        "Preempting claim doesn't have sufficient rank",
        "State change: preempting claim refused",
        "Refusing claim of pslot",
        "Refusing request from schedd ",
        "Refusing to claim ",
        "No starter found to run this job!",
    ),
    *_same(
        ev.ClaimingFailed,
        "Request to claim resource refused.",
        "Request to create dslot resource refused.",
        "State change: claiming protocol failed",
        "Claiming protocol failed",
    ),
    Message(
        ev.Analysis,
        "Slot Requirements not satisfied. Analysis:",
        "Slot Requirements not satisfied. Analysis:",
        {},
        "23.6+",
        refine=read_analysis,
    ),
    Message(
        ev.Analysis,
        "STARTD Requirements do not match, {:word} MODIFY_REQUEST_EXPR_ edits. Analysis:",
        "STARTD Requirements do not match, with MODIFY_REQUEST_EXPR_ edits. Analysis:",
        {},
        "23.6+",
        refine=read_analysis,
    ),
    Message(
        ev.AdDump,
        "{side:Job|Slot} ad was ====",
        "Job ad was ============================",
        {"side": "Job"},
        "8.2 to 23.5",
        refine=read_ad_dump,
    ),
    Message(
        ev.StarterKilled,
        "starter (pid {starter}) is not responding to the request to hardkill its job",
        "starter (pid 479) is not responding to the request to hardkill its job.  The startd will now directly hard kill the starter and all its decendents.",
        {"starter": 479},
    ),
    Message(
        ev.MatchTimedOut,
        "State change: {reason:match timed out}",
        "State change: match timed out",
        {"reason": "match timed out"},
    ),
    Message(
        ev.PreemptionBegan,
        "State change: preempting claim based on {reason:user priority|machine rank}",
        "State change: preempting claim based on user priority",
        {"reason": "user priority"},
    ),
    Message(
        ev.EvictionBegan,
        "State change: {reason:PREEMPT is TRUE|KILL is TRUE|claim lease expired|claim no longer recognized}",
        "State change: PREEMPT is TRUE.",
        {"reason": "PREEMPT is TRUE"},
    ),
    Message(
        ev.EvictionBegan,
        "State change: received {reason:VACATE_CLAIM|VACATE_ALL}",
        "State change: received VACATE_ALL_CLAIMS command",
        {"reason": "VACATE_ALL"},
    ),
    Message(
        ev.EvictionBegan,
        "Initiating {:graceful|quick|fast} {reason:draining}",
        "Initiating quick draining.",
        {"reason": "draining"},
        "7.8+",
    ),
    Message(
        ev.DrainRequested,
        "Processing drain request from ",
        "Processing drain request from <192.0.2.10:35627>",
        {},
        "7.8+",
        refine=_add_drain_reason,
    ),
    Message(
        ev.DrainEnded,
        "State change: slot is no longer draining",
        "State change: slot is no longer draining.",
        {},
        "7.8+",
    ),
    Message(
        ev.SlotUnmade,
        "ERROR: Can't allocate {reason}",
        "ERROR: Can't allocate 1st slot of type 1",
        {"reason": "Can't allocate 1st slot of type 1"},
        refine=_add_the_sizes,
    ),
    Message(ev.Suspended, "State change: {by:SUSPEND} is TRUE", "State change: SUSPEND is TRUE", {"by": "SUSPEND"}),
    Message(
        ev.Suspended,
        "State change: received {by:SUSPEND_CLAIM} command",
        "State change: received SUSPEND_CLAIM command",
        {"by": "SUSPEND_CLAIM"},
    ),
    Message(
        ev.Continued, "State change: {:CONTINUE is TRUE|received CONTINUE_CLAIM}", "State change: CONTINUE is TRUE", {}
    ),
    Message(
        ev.HoldWanted,
        "State change: {reason:WANT_HOLD is TRUE}",
        "State change: WANT_HOLD is TRUE",
        {"reason": "WANT_HOLD is TRUE"},
        "7.4+",
    ),
    detail(
        ev.ClaimEnded,
        "State change: {reason:received RELEASE_CLAIM command|claim retirement ended/expired}",
        "State change: received RELEASE_CLAIM command",
        {"reason": "received RELEASE_CLAIM command"},
    ),
    detail(
        ev.ClaimEnded,
        "State change: idle claim shutting down due to {reason}",
        "State change: idle claim shutting down due to CLAIM_WORKLIFE.",
        {"reason": "CLAIM_WORKLIFE."},
    ),
]
ROUTINE = [
    "State change: {:IS_OWNER is |No preempting claim|starter exited|claim-activation protocol successful|claiming protocol successful|WANT_VACATE|WANT_HOLD is FALSE}",
    "State change: {:preempting claim exists|retiring due to preempting claim|entering Drained state|draining is complete|received match|match notification|benchmarks|RunBenchmarks}",
    "eval_policy state should be: ", "Request accepted.", "Got universe ", "Received match ", "Received {:final job|job} ClassAd update from starter",
    "Closing job ClassAd update socket", "Got {:DEACTIVATE_CLAIM|RELEASE_CLAIM}",
    "Preempting claim has correct ClaimId", "New claim has sufficient rank", "Job no longer matches partitionable slot after ",
    "Setting up slot pairings", "Allocating auto shares for ", "slot type {:int}: ", "{:bind|unbind} {:slot|DevIds}", "Local machine resource ",
    "Initial update sent to collector", "Sending DC_SET_READY ", "Trying to update collector ",
    "Attempting to send update via ", "No direct attach schedd configured", "ResMgr  update_needed", "ENABLE_STARTD_DAEMON_AD", "SLOT_CONFIG_FAILURE_MODE is ",
    "Startd {:disk enforcement|will not enforce disk|has detected}", "ResAttribute detected ", "Utmp files ",
    "VM universe will be tested ",
    "Saving classad to history file", "vacateJob() called while ",
    "{:Started|Canceled|Cancelled|Resetting} {:ClaimLease|polling|deactivate reply|old deactivate reply} timer", "About to Create_Process ", "Alive interval = ",
    "Computing claimWorklifeExpired", "Got RemoteUser ", "Remote global job ID is ", "JobLeaseDuration defined in job ClassAd", "pledged MachineMaxVacateTime",
    "Sending {:Machine|Execution Overlay} Ad to Starter", "Rank of this claim is: ", "Received ClaimId from schedd ", "Schedd addr = ", "Got execute_dir = ",
    "Will send {:claimed slot ad|partitionable slot leftovers}", "Job {:job} requesting resources: ", "execute directory {:word} not root-squashed",
    "Adding to badput ", "Initiating final draining", "command_vacate_all() ", "shutdown {:graceful|fast}", "All resources are free, exiting",
]  # fmt: skip

HARMLESS = [
    "Could not read job ClassAd update from starter", "Failed to write ToE tag ", "Unable to calculate keyboard/mouse idle time",
    "Failed to open '{:phrase}.update.ad.tmp' for writing update ad: No such file",
    # A claim that is released twice.
    "Error: can't find resource with ClaimId ({:phrase}) {:for 443|for 403|for 404|for 441|-- perhaps}", "Error: problem finding resource for ",
    # Features that a machine need not have.
    "VM-gahp server reported ", "ioctl(SIOCETHTOOL", "You can safely ignore the above error", "Failed to run hibernation plugin ",
    'Failed to insert "condor_power_state', '"{:phrase} ad" did not produce any output',
]  # fmt: skip

CATALOGUE = Catalogue(
    MESSAGES,
    common.LONG_LIVED,
    ROUTINE + common.ROUTINE,
    HARMLESS + common.HARMLESS,
    PREFIX,
    ("slot", "job"),
    frequent=(ev.ActivationRequested, ev.JobAssigned, ev.SlotChanged, ev.Deactivated, ev.StarterExited),
)
