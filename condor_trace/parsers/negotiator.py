"""NegotiatorLog, and MatchLog, which repeats its Matched and Rejected lines."""

from condor_trace.model import events as ev
from condor_trace.parsers import common
from condor_trace.parsers.catalogue import Catalogue, Message, detail

MESSAGES = [
    Message(
        ev.Rejected,
        "Rejected {job} {submitter} {address}[[ ]]: {reason:label}",
        "Rejected 215.13 alice@example.org <192.0.2.21:9618>: no match found",
        {"job": "215.13", "submitter": "alice@example.org", "address": "192.0.2.21", "reason": "no match found"},
    ),
    Message(
        ev.Requested,
        "Request {job}:[[ autocluster {autocluster} (request count {index} of {count})]]",
        "Request 00215.00013: autocluster 1 (request count 1 of 27)",
        {"job": "215.13", "autocluster": 1, "index": 1, "count": 27},
    ),
    Message(
        ev.Matched,
        "Matched {job} {submitter} {address} preempting {victim:phrase} {startd} {slot}[[ ({offline:flag})]]",
        "Matched 215.0 alice@example.org <192.0.2.21:9618> preempting none <192.0.2.31:9618> slot1@ep1.example.org",
        {
            "job": "215.0",
            "submitter": "alice@example.org",
            "address": "192.0.2.21",
            "victim": "none",
            "startd": "192.0.2.31",
            "slot": "slot1@ep1.example.org",
        },
    ),
    Message(
        ev.MatchSent,
        "Successfully matched with {slot}",
        "Successfully matched with slot1@ep1.example.org",
        {"slot": "slot1@ep1.example.org"},
    ),
    Message(
        ev.CycleStarted, "---------- Started Negotiation Cycle", "---------- Started Negotiation Cycle ----------", {}
    ),
    Message(
        ev.CycleEnded, "---------- Finished Negotiation Cycle", "---------- Finished Negotiation Cycle ----------", {}
    ),
    Message(ev.CycleAborted, "Aborting negotiation cycle", "Aborting negotiation cycle", {}),
    Message(
        ev.SlotsCounted,
        "Public ads include {:int} submitter, {count} startd",
        "Public ads include 1 submitter, 3 startd",
        {"count": 3},
    ),
    Message(
        ev.TurnStarted,
        "Negotiating with {submitter} at {address}",
        "Negotiating with alice@example.org at <192.0.2.21:9618>",
        {"submitter": "alice@example.org", "address": "192.0.2.21"},
    ),
    Message(
        ev.Preempting,
        "Preempting {victim}[[ (AccountingGroup={:name})]] (user prio={victim_priority}, startd rank={victim_rank}) on {slot} for {winner} (user prio={winner_priority}, startd rank={winner_rank})",
        "Preempting alice@example.org (user prio=200134.40, startd rank=0.00) on slot2@ep1.example.org for bob@example.org (user prio=500.00, startd rank=0.00)",
        {
            "victim": "alice@example.org",
            "victim_priority": 200134.4,
            "victim_rank": 0.0,
            "slot": "slot2@ep1.example.org",
            "winner": "bob@example.org",
            "winner_priority": 500.0,
            "winner_rank": 0.0,
        },
    ),
    Message(
        ev.ShareUsedUp,
        "Reached submitter resource limit: {limit}",
        "Reached submitter resource limit: 2.000000 ... stopping",
        {"limit": 2.0},
    ),
    Message(
        ev.ShareUsedUp, "Hit submitter limit: done negotiating", "Hit submitter limit: done negotiating", {}, "7.8+"
    ),
    Message(
        ev.ShareUsedUp,
        "Over submitter resource limit ({limit}",
        "Over submitter resource limit (4.000000, used 4.000000) ... only consider startd ranks",
        {"limit": 4.0},
        "D_FULLDEBUG",
    ),
    Message(
        ev.ShareUsedUp,
        "Negotiation with {submitter} skipped as pieLeft",
        "Negotiation with alice@example.org skipped as pieLeft < minSlotWeight",
        {"submitter": "alice@example.org"},
        "8.6+",
    ),
    Message(
        ev.ShareUsedUp,
        "Negotiation with {submitter} skipped because submitterCeiling remaining is {under_ceiling}",
        "Negotiation with alice@example.org skipped because submitterCeiling remaining is 2",
        {"submitter": "alice@example.org", "under_ceiling": 2},
        "9.0+",
    ),
    Message(
        ev.TurnSkipped,
        "Negotiation with {submitter} skipped because {reason:of time limits|MAX_TIME_PER_CYCLE}",
        "Negotiation with alice@example.org skipped because of time limits:",
        {"submitter": "alice@example.org", "reason": "of time limits"},
    ),
    Message(
        ev.TurnSkipped,
        "Failed to {reason:connect|send NEGOTIATE command|send NEGOTIATE} to {submitter}",
        "Failed to connect to alice@example.org (<192.0.2.21:9618>)",
        {"reason": "connect", "submitter": "alice@example.org"},
    ),
    Message(
        ev.TurnSkipped,
        "Error: Ignoring {reason:submitter|schedd} for this cycle",
        "Error: Ignoring submitter for this cycle",
        {"reason": "submitter"},
    ),
    Message(
        ev.MatchListEmpty,
        "Attempting to use cached MatchList: Failed (MatchList length: 0",
        "Attempting to use cached MatchList: Failed (MatchList length: 0, Autocluster: 4)",
        {},
        "D_FULLDEBUG",
    ),
    Message(
        ev.GroupTurn,
        "Group {group:word} - BEGIN NEGOTIATION",
        "Group physics - BEGIN NEGOTIATION with a quota limit of 1",
        {"group": "physics"},
        "7.8+",
    ),
    Message(
        ev.GroupAtQuota,
        "Group {group:word} - skipping, at or over quota[[ (quota={quota})]][[ (usage={usage})]]",
        "Group physics - skipping, at or over quota (quota=4) (usage=4) (allocation=4)",
        {"group": "physics", "quota": 4.0, "usage": 4.0},
    ),
    Message(
        ev.GroupAtQuota,
        "Group {group:word} is using its quota {quota}",
        "Group physics is using its quota 1 - halting negotiation",
        {"group": "physics", "quota": 1.0},
        "7.8+",
    ),
    Message(
        ev.GroupUnserved,
        "Group {group:word} - skipping, zero slots allocated",
        "Group chem - skipping, zero slots allocated",
        {"group": "chem"},
        "7.8+",
    ),
    detail(ev.RequestsEnded, "Got NO_MORE_JOBS;", "Got NO_MORE_JOBS;  schedd has no more requests", {}),
    Message(
        ev.GroupUsage,
        "{group:whole}{:blanks}{quota}{:blanks}{configured}{:blanks}{:Y|N}{:blanks}{surplus:Y|N}{:blanks}{:Y|N}{:blanks}{usage}{:blanks}{requested}",
        "physics                     1        1        Y        N        N        1        3        1       0",
        {"group": "physics", "quota": 1.0, "configured": 1.0, "surplus": "N", "usage": 1.0, "requested": 3.0},
        "10+",
    ),
]
ROUTINE = [
    "Phase {:int}", "Getting {:Scheduler|startd private|all public|state information|reply from schedd}", "Sorting {:int} ads", "Got ads: ",
    "{:int} seconds so far", "negotiateWithGroup resources used ", "Starting prefetch ", "Leaving compute_significant_attrs()",
    "group quota{:s: |: }", "Group  Computed", "Name  quota", "--------------------", "Round {:int} totals: ",
    "Group {:word} - skipping, no submitters", "Negotiating with {:word} skipped because no idle jobs",
    "NEGOTIATOR_{:word} = ", "MAX_TIME_PER_{:word} = ", "PREEMPTION_{:word} = ", "ACCOUNTANT_HOST = ", "Setting the priority ",
    "Sending {:SEND_JOB_INFO|END_NEGOTIATE|PERMISSION}", "Got JOB_INFO command",
    "{:Schedd|Submitter} {:word} got all it wants",
]  # fmt: skip


# A request and its rejection are most of a full pool's log.
_REQUEST_REJECTED = Message(
    ev.Rejected,
    "Request {:job}: autocluster {autocluster} (request count {:int} of {count}){:next_header}" + MESSAGES[0].wording,
    "",
    {},
)
CATALOGUE = Catalogue(
    MESSAGES,
    common.LONG_LIVED,
    ROUTINE + common.ROUTINE,
    ["Prefetch summary: ", *common.HARMLESS],
    frequent=(ev.TurnStarted, ev.Requested, ev.Rejected, ev.Matched, ev.MatchSent),
    pairs=[_REQUEST_REJECTED],
)
ONLY_IN_FULL_LOG = (ev.CycleStarted, ev.CycleEnded, ev.TurnStarted, ev.Requested, ev.MatchSent, ev.RequestsEnded)
