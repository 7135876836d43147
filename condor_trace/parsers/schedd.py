"""SchedLog, and the schedd's audit log, which says whose each job is."""

import re

from condor_trace.model import events as ev
from condor_trace.parsers import common
from condor_trace.parsers.catalogue import Catalogue, Message, continuation, detail

_CLAIM = "[[{slot} ]]{address} for {submitter}"
_CONNECTION = re.compile(rb"\(cid:(\d{1,10})\)")
_EP1 = "slot1@ep1.example.org <192.0.2.31:9618> for alice@example.org"


def _name_scheduler_job(_event: ev.LocalJobStarted, chunk: bytes, position: int) -> dict[str, str]:
    found = re.compile(rb"add_shadow_birthdate\((\d+\.\d+)\)").search(chunk, position, position + 400)
    return {"job": found[1].decode()} if found else {}


def _name_connection(_event: ev.Event, chunk: bytes, position: int) -> dict[str, int]:
    found = _CONNECTION.search(chunk, chunk.rfind(b"\n", 0, position), position)
    return {"connection": int(found[1])} if found else {}


def _add_the_expression(event: ev.FactoryPaused, chunk: bytes, position: int) -> dict[str, str]:
    """It is on the next line, and the schedd's next record follows it with no line break."""
    line = continuation(event, chunk, position).strip().partition("\n")[0]
    return {"reason": f"{event.reason} {line}" if event.reason.endswith(":") else event.reason}


MESSAGES = [
    Message(
        ev.QueueDamaged,
        "ClassAdLog {:word} has the following issues: ",
        "ClassAdLog /var/spool/condor/job_queue.log has the following issues: Detected unterminated log entry",
        {},
    ),
    Message(
        ev.QueueDamaged,
        "WARNING: Encountered corrupt log record ",
        "WARNING: Encountered corrupt log record 354 (byte offset 12288)",
        {},
    ),
    Message(
        ev.ShadowEnded,
        "Shadow pid {shadow} for job {job} {:reports job exit reason|exited with status} {status}",
        "Shadow pid 383 for job 5720.3 exited with status 108",
        {"shadow": 383, "job": "5720.3", "status": 108},
    ),
    Message(
        ev.ShadowRecycled,
        "Shadow pid {shadow} switching to job {job}",
        "Shadow pid 373 switching to job 5720.3.",
        {"shadow": 373, "job": "5720.3"},
        "7.8+",
    ),
    Message(
        ev.ShadowEnded,
        "Shadow pid {shadow} exited with status {status}",
        "Shadow pid 329 exited with status 100",
        {"shadow": 329, "status": 100},
        "parallel universe",
    ),
    Message(
        ev.ShadowDied,
        "Shadow pid {shadow} died with {reason}",
        "Shadow pid 300 died with signal 9 (Killed)",
        {"shadow": 300, "reason": "signal 9 (Killed)"},
    ),
    Message(
        ev.ClaimReused,
        f"match ({_CLAIM}) switching to job {{job}}",
        f"match ({_EP1}) switching to job 215.13",
        {"slot": "slot1@ep1.example.org", "address": "192.0.2.31", "submitter": "alice@example.org", "job": "215.13"},
        "7.8+",
    ),
    Message(
        ev.ShadowStarted,
        "Started shadow for job {job} on {slot} {address} for {submitter}, (shadow pid = {shadow})",
        f"Started shadow for job 215.0 on {_EP1}, (shadow pid = 188)",
        {
            "job": "215.0",
            "slot": "slot1@ep1.example.org",
            "address": "192.0.2.31",
            "submitter": "alice@example.org",
            "shadow": 188,
        },
        "7.8+",
    ),
    Message(
        ev.ShadowStarted,
        'Started shadow for job {job} on "{address}", (shadow pid = {shadow})',
        'Started shadow for job 8.0 on "<192.0.2.31:4711>", (shadow pid = 188)',
        {"job": "8.0", "address": "192.0.2.31", "shadow": 188},
        "7.0",
    ),
    Message(
        ev.ShadowResumed,
        "Started shadow for job {job} on {address} for {submitter}, (shadow pid = {shadow})",
        "Started shadow for job 2.0 on <192.0.2.32:9618> for bob, (shadow pid = 324)",
        {"job": "2.0", "address": "192.0.2.32", "submitter": "bob", "shadow": 324},
        "7.8+",
    ),
    detail(
        ev.RunCounted,
        "Starting add_shadow_birthdate({job})",
        "Starting add_shadow_birthdate(5720.0)",
        {"job": "5720.0"},
    ),
    Message(
        ev.Transformed,
        "job_transforms for {job}: {:int} considered, {:int} applied ({:<none>|}{names:phrase})",
        "job_transforms for 2399.0: 2 considered, 1 applied (forcelhcb)",
        {"job": "2399.0", "names": "forcelhcb"},
        "8.6+",
    ),
    Message(
        ev.ClaimDropped,
        f"Match record ({_CLAIM}, [[{{job}})]]",
        f"Match record ({_EP1}, 215.13) deleted",
        {"slot": "slot1@ep1.example.org", "address": "192.0.2.31", "submitter": "alice@example.org", "job": "215.13"},
        "7.8+",
    ),
    detail(
        ev.ClaimDropped,
        "Match record ({address}, {:int}, {:int}) deleted",
        "Match record (<192.0.2.31:4711>, 8, 0) deleted",
        {"address": "192.0.2.31"},
        "7.0",
    ),
    Message(
        ev.ClaimRefused,
        f"Request was NOT accepted for claim {_CLAIM} {{job}}",
        f"Request was NOT accepted for claim {_EP1} 1.1",
        {"slot": "slot1@ep1.example.org", "address": "192.0.2.31", "submitter": "alice@example.org", "job": "1.1"},
        "7.8+",
    ),
    Message(
        ev.ClaimFailed,
        "Failed to send REQUEST_CLAIM to startd [[{slot} ]]{address} for {submitter:phrase}: {reason}",
        f"Failed to send REQUEST_CLAIM to startd {_EP1}: CEDAR:6001:Failed to connect to <192.0.2.31:9618>",
        {
            "slot": "slot1@ep1.example.org",
            "address": "192.0.2.31",
            "submitter": "alice@example.org",
            "reason": "CEDAR:6001:Failed to connect to <192.0.2.31:9618>",
        },
        "7.8+",
    ),
    Message(
        ev.ClaimFailed,
        f"Timed out requesting claim {_CLAIM} {{reason}}",
        f"Timed out requesting claim {_EP1} after REQUEST_CLAIM_TIMEOUT=1800 seconds.",
        {
            "slot": "slot1@ep1.example.org",
            "address": "192.0.2.31",
            "submitter": "alice@example.org",
            "reason": "after REQUEST_CLAIM_TIMEOUT=1800 seconds.",
        },
        "7.8+",
    ),
    Message(
        ev.ClaimFailed,
        f"Response problem from startd when requesting claim {_CLAIM}[[ {{job}}]]",
        f"Response problem from startd when requesting claim {_EP1} 1.1.",
        {"slot": "slot1@ep1.example.org", "address": "192.0.2.31", "submitter": "alice@example.org", "job": "1.1"},
        "7.8+",
    ),
    Message(
        ev.ClaimFailed,
        "Couldn't send REQUEST_CLAIM to startd at {address}",
        "Couldn't send REQUEST_CLAIM to startd at <192.0.2.31:4711>",
        {"address": "192.0.2.31"},
        "7.0",
    ),
    Message(
        ev.ClaimFailed,
        "Response problem from startd on {address}",
        "Response problem from startd on <192.0.2.31:4711> (match <192.0.2.31:4711>#1#2#...).",
        {"address": "192.0.2.31"},
        "7.0",
    ),
    Message(
        ev.Held,
        "Job {job} put on hold: {reason}",
        "Job 6.0 put on hold: via condor_hold (by user carol)",
        {"job": "6.0", "reason": "via condor_hold (by user carol)"},
    ),
    Message(ev.Held, "Putting job {job} on hold", "Putting job 1.0 on hold", {"job": "1.0"}),
    Message(
        ev.Released,
        "Job {job} released from hold: {reason}",
        "Job 3.0 released from hold: via condor_release (by user bob)",
        {"job": "3.0", "reason": "via condor_release (by user bob)"},
    ),
    Message(
        ev.Removed,
        "Job {job} aborted: {reason}",
        "Job 215.13 aborted: The system macro SYSTEM_PERIODIC_REMOVE expression 'JobRunCount > 10' evaluated to TRUE",
        {
            "job": "215.13",
            "reason": "The system macro SYSTEM_PERIODIC_REMOVE expression 'JobRunCount > 10' evaluated to TRUE",
        },
        "to 8.x",
    ),
    Message(
        ev.DagLeftQueue,
        "Constraint <OtherJobRemoveRequirements = DAGManJobId {:phrase}> fired because job ({job})",
        "Constraint <OtherJobRemoveRequirements = DAGManJobId =?= 2> fired because job (2.0) was removed",
        {"job": "2.0"},
    ),
    Message(ev.CoolingDown, "Putting job {job} in cool down", "Putting job 1.0 in cool down.", {"job": "1.0"}, "23.9+"),
    Message(
        ev.SpoolingFailed,
        "generalJobFilesWorkerThread(): failed to transfer files for job {job}",
        "generalJobFilesWorkerThread(): failed to transfer files for job 7.0 ",
        {"job": "7.0"},
    ),
    Message(
        ev.SpoolingFailed,
        "Refresh {of_proxy} cred for job {job} failed",
        "Refresh GSI cred for job 7.0 failed",
        {"job": "7.0", "of_proxy": True},
    ),
    Message(ev.Removed, "Removing job {job}", "Removing job 215.13", {"job": "215.13"}),
    Message(
        ev.MatchedOffline,
        "Job {job} (delivered={:int}) matched to offline machine ",
        "Job 1.0 (delivered=1) matched to offline machine slot1@ep1.example.org.",
        {"job": "1.0"},
        "7.8+",
    ),
    Message(
        ev.ScheddLimit,
        "Reached {reason:MAX_JOBS_RUNNING}",
        "Reached MAX_JOBS_RUNNING: no more can run",
        {"reason": "MAX_JOBS_RUNNING"},
    ),
    Message(
        ev.ScheddLimit,
        "Swap space {reason:estimate reached|exhausted}!",
        "Swap space exhausted! No more jobs can be run!",
        {"reason": "exhausted"},
    ),
    Message(
        ev.ScheddLimit,
        "Preempting {:int} jobs due to {reason:MAX_JOBS_RUNNING}",
        "Preempting 1 jobs due to MAX_JOBS_RUNNING change",
        {"reason": "MAX_JOBS_RUNNING"},
    ),
    Message(
        ev.ScheddLimit,
        "Submitter {submitter} has {:int} jobs in the {reason:transfer queue}, will not request",
        "Submitter alice@example.org has 120 jobs in the transfer queue, will not request matches this cycle.",
        {"submitter": "alice@example.org", "reason": "transfer queue"},
        "25.11+",
    ),
    Message(
        ev.SubmitRefused,
        "New{:Proc|Cluster}(): {reason:word} exceeded[[ for {user:name}]], submit failed[[{:phrase}Limit is {limit}]]",
        "NewProc(): MAX_JOBS_PER_OWNER exceeded for bob@example.org, submit failed.  Current total is 10.  Limit is 10.",
        {"reason": "MAX_JOBS_PER_OWNER", "user": "bob@example.org", "limit": 10},
    ),
    Message(
        ev.SubmitRefused,
        "NewCluster(): rejecting attempt by disabled user {user} to submit a job.{reason}",
        "NewCluster(): rejecting attempt by disabled user carol@example.org to submit a job. over disk quota",
        {"user": "carol@example.org", "reason": "over disk quota"},
        "23+",
    ),
    Message(
        ev.FactoryPaused,
        "ERROR: failed to create ClassAd for Job {cluster:number}.{:int} : {reason}",
        "ERROR: failed to create ClassAd for Job 1.2 : Submit:-1:Parse error in expression",
        {"cluster": "1", "reason": "Submit:-1:Parse error in expression"},
        "8.8+",
        refine=_add_the_expression,
    ),
    Message(ev.NegotiatorMissing, "Can't find address for negotiator", "Can't find address for negotiator", {}),
    Message(
        ev.TooFewNodes,
        "Skipping job {job} because it requests more nodes ({wanted}) than exist in the pool ({found})",
        "Skipping job 2.0 because it requests more nodes (6) than exist in the pool (4)",
        {"job": "2.0", "wanted": 6, "found": 4},
    ),
    Message(
        ev.VacateSent,
        "Sent vacate command to {:address} for job {job}",
        "Sent vacate command to <192.0.2.31:9618> for job 3.0",
        {"job": "3.0"},
    ),
    Message(
        ev.LocalJobStarted,
        "Successfully created sched universe process",
        "Successfully created sched universe process",
        {},
        refine=_name_scheduler_job,
    ),
    Message(
        ev.LocalJobStarted,
        "Spawned {universe:local} starter (pid {:int}) for job {job}",
        "Spawned local starter (pid 296) for job 1.0",
        {"universe": "local", "job": "1.0"},
    ),
    Message(
        ev.LocalJobEnded,
        "Local starter pid {:int} for job {job} exited with status {status}",
        "Local starter pid 296 for job 1.0 exited with status 100",
        {"job": "1.0", "status": 100},
    ),
    Message(
        ev.Terminated,
        "scheduler universe job ({job}) pid {:int} exited with {:code|status} {exit_code}",
        "scheduler universe job (1.0) pid 231 exited with code 1",
        {"job": "1.0", "exit_code": 1},
    ),
    Message(
        ev.Terminated,
        "scheduler universe job ({job}) pid {:int} died with signal {exit_signal}",
        "scheduler universe job (1.0) pid 231 died with signal 9 (Killed)",
        {"job": "1.0", "exit_signal": 9},
    ),
    Message(
        ev.NegotiationFinished,
        "Finished negotiating for {submitter}{:phrase}: {matched} matched, {rejected} rejected",
        "Finished negotiating for alice in local pool: 3 matched, 17 rejected",
        {"submitter": "alice", "matched": 3, "rejected": 17},
        "7.8+",
    ),
    Message(
        ev.NegotiationFinished,
        "Out of {:servers|jobs} - {matched} jobs matched",
        "Out of servers - 1 jobs matched, 7 jobs idle, 1 jobs rejected",
        {"matched": 1},
        "7.0",
    ),
]
ROUTINE = [
    "Negotiating for {:owner|Submitter}: ", "Negotiation ended: ", "Lost priority - ", "Using negotiation protocol: ", "Activity on stashed negotiator socket",
    "Finished sending {:RRL|rrls}", "AutoCluster:config", "Rebuilt prioritized runnable job list", "Checking consistency ", "Tables are consistent",
    "TransferQueueManager ", "Number of Active Workers ", "Received a superuser command", "QmgmtPeer::setEffectiveOwner", "config super users",
    "Owner {:word} has no JobQueueUserRec", "Creating pending JobQueueUserRec ", "{:int} new idle jobs submitted", "Reloading job factories",
    "JOB_TRANSFORM_{:word} setup as ", "About to rotate ClassAd log ",
    "Completed {:RELEASE_CLAIM|REQUEST_CLAIM|DEACTIVATE_CLAIM} to ", "Got RELEASE_CLAIM from ",
    "match ({:phrase}) out of jobs", "Rematched ",
    "attempt to add pre-existing match ", "Canceling request for claim ", "abort_job_myself() ",
    "Constraint <OtherJobRemoveRequirements", "Started condor_gmanager for ", "Sent ad to ", "Called {:preempt|reschedule}",
    "Solution: get more swap space", "{:int} jobs matched, ", "Found {:int} potential dedicated resources",
    "Adding submitter DedicatedScheduler", "In DedicatedScheduler::", "Resource {:word} has been unused for ",
    "Create_Process(",  # listed so that such a line is not taken for a starter's
]  # fmt: skip

CATALOGUE = Catalogue(
    MESSAGES,
    common.LONG_LIVED + common.USER_LOG,
    ROUTINE + common.ROUTINE,
    [
        "Loaded {:int} job factories, {:int} were paused, 0 failed",
        "Failed to send RESCHEDULE to unknown daemon",
        "Negotiator Socket activated, but could not read",
        "ERROR: Shadow exited with exception code",
        *common.HARMLESS,
    ],
    frequent=(
        ev.Transformed,
        ev.RunCounted,
        ev.ShadowStarted,
        ev.ClaimReused,
        ev.ShadowRecycled,
        ev.ShadowEnded,
        ev.ClaimDropped,
        ev.NegotiationFinished,
    ),
)
AUDIT = Catalogue(
    [
        Message(
            ev.UserConnected,
            "AuthMethod={:phrase}, CondorId={user}",
            "AuthMethod=FS, AuthId=alice, CondorId=alice@example.org",
            {"user": "alice@example.org"},
            "8.0+",
            refine=_name_connection,
        ),
        Message(
            ev.Submitted,
            "Submitting new job {job}",
            "Submitting new job 5720.0",
            {"job": "5720.0"},
            "8.0+",
            refine=_name_connection,
        ),
    ],
    [],
    ["Command=", "Set Attribute for job ", "Finished "],
    frequent=[ev.Submitted],
)
