"""StarterLog, one for each slot."""

from condor_trace.model import events as ev
from condor_trace.parsers import common
from condor_trace.parsers.catalogue import Catalogue, Depth, Message, detail
from condor_trace.sources.source import source_of

_LOCAL_UNIVERSE_PREFIX = r"(?:\((\d{1,10}\.\d{1,10})\) |)"
_LOOK_BACK = 4096


def _note_an_order(event: ev.ProcessExited, chunk: bytes, position: int) -> dict[str, bool]:
    start = max(0, event.offset - _LOOK_BACK)
    size, line = event.offset - start, chunk.rfind(b"\n", 0, position) + 1
    before = chunk[line - size : line] if size < line else source_of(event).store.read(start, size)
    run = before.rpartition(b"Create_Process succeeded")[2]
    return {"was_ordered": True} if b"ShutdownGraceful all jobs" in run or b"ShutdownFast all jobs" in run else {}


MESSAGES = [
    Message(
        ev.ProcessStarted,
        "Runnning: {:word} start -a ",
        "Runnning: /usr/bin/docker start -a HTCJob5_0_slot1_3_PID388",
        {},
        "8.4+",
    ),
    Message(
        ev.StarterTookJob,
        "Starting a {universe} universe job with ID: {job}",
        "Starting a VANILLA universe job with ID: 5720.2",
        {"universe": "VANILLA", "job": "5720.2"},
    ),
    Message(
        ev.StarterTookJob,
        "Skipping execution of Job {job}",
        "Skipping execution of Job 1.0 because of setup failure.",
        {"job": "1.0"},
        "23+",
    ),
    Message(
        ev.Deferred,
        "Job {job} deferred for {seconds} seconds",
        "Job 5.0 deferred for 33 seconds",
        {"job": "5.0", "seconds": 33},
    ),
    Message(ev.RunsAsNobody, "Running job as user nobody", "Running job as user nobody", {}),
    Message(ev.ProcessStarted, "Create_Process succeeded, pid=", "Create_Process succeeded, pid=428", {}),
    Message(
        ev.ProcessExited,
        "Process exited, pid={:int}, status={exit_code}",
        "Process exited, pid=428, status=0",
        {"exit_code": 0},
    ),
    Message(
        ev.ProcessExited,
        "Process exited, pid={:int}, signal={exit_signal}",
        "Process exited, pid=272, signal=15",
        {"exit_signal": 15},
        refine=_note_an_order,
    ),
    Message(
        ev.WrapperUsed,
        "Using wrapper {path} to exec ",
        "Using wrapper /tmp/wrapper to exec /bin/sleep 3",
        {"path": "/tmp/wrapper"},
    ),
    Message(
        ev.ExecFailed,
        "Create_Process({path:phrase},{:phrase}...) failed[[: {reason}]]",
        "Create_Process(/opt/absent/analyse,3, ...) failed: (errno=2: 'No such file or directory')",
        {"path": "/opt/absent/analyse", "reason": "(errno=2: 'No such file or directory')"},
    ),
    Message(ev.TransferFailed, "Failed to transfer files[[: {reason}]]", "Failed to transfer files", {}),
    Message(
        ev.VacateOrdered,
        "Got vacate code={code} subcode={subcode} reason={reason}",
        "Got vacate code=21 subcode=102 reason=memory usage exceeded request_memory",
        {"code": 21, "subcode": 102, "reason": "memory usage exceeded request_memory"},
        "25",
    ),
    Message(
        ev.VacateOrdered,
        "Job was held due to OOM event: {reason}",
        "Job was held due to OOM event: Job has gone over memory limit of 256 megabytes.",
        {"reason": "Job has gone over memory limit of 256 megabytes."},
        "8.0+",
    ),
    detail(
        ev.ShadowContacted,
        "Communicating with shadow {address}",
        "Communicating with shadow <192.0.2.21:9618>",
        {"address": "192.0.2.21"},
    ),
    detail(
        ev.SubmitHostNamed,
        'Submitting machine is "{name:phrase}"',
        'Submitting machine is "ap1.example.org"',
        {"name": "ap1.example.org"},
    ),
    detail(
        ev.AboutToExecute, "About to exec {command:text}", "About to exec /bin/sleep 3", {"command": "/bin/sleep 3"}
    ),
    Message(
        ev.Disconnected,
        "Lost connection to shadow, ",
        "Lost connection to shadow, last activity was 1 secs ago, waiting 2399 secs for reconnect",
        {},
    ),
    Message(
        ev.ReconnectFailed,
        "No reconnect from shadow {reason}",
        "No reconnect from shadow for 2400 seconds, aborting job execution!",
        {"reason": "for 2400 seconds, aborting job execution!"},
    ),
]
ROUTINE = [
    "Job {:job} set to execute immediately", "setting the orig job ", "Chirp config summary: ", "Initialized {:IO Proxy|user_priv}", "Initializing IO proxy ",
    "Done {:setting resource limits|moving to directory}", "IWD: ", 'Renice expr "', "Running job as user ", "Set filetransfer runtime ads to ",
    "Requesting guidance from the shadow ", "Received the following guidance: ", "{:Starting|Aborting} job as guided", "Running diagnostic ",
    "Returning from {:Starter|CStarter}::JobReaper", "All jobs have exited",
    "Last process exited, now Starter is exiting", "Shutdown{:Fast|Graceful} all jobs", "Hold all jobs", "Got SIG{:TERM|QUIT}.",
    "Recovered connection to shadow ", "Accepted request to reconnect ", "Ignoring old shadow ",
    "SINGULARITY is undefined",
    "{:entering|Entering|Leaving|Inside|in|In} {:FileTransfer|JICShadow|OsProc|VanillaProc|UserProc}::",
    "DoUpload: {:Output URL plugins|Tag to use}", "{:Begin|End} transfer of sandbox ", "Calling client FileTransfer handler", "Skipping file ", "ShouldTransferFiles is ",
    "TransferIntermediate=", "AssignedGPUs environment ", "Copied machine ad's ", "Updating *Provisioned ", "Sent job ClassAd update to startd", "Notifying exit status=",
    "Main job {:Hold|Rm|}KillSignal: ", "{:Local|Submit} UidDomain: ", "TRUST_UID_DOMAIN is ", "Shadow version: ",
    "{:Instantiating a|Deleting the} StarterHookMgr", "HOOK_{:word} not configured", "Job {:does not define|doesn't specify} ", "No StarterUserLog found ",
    "ENFORCE_CPU_AFFINITY ", "PID namespace option: ", "Reaper: all=", "Received Execution Overlay Ad", "checking for job environment vars ",
    "{:Attempting to remove|Removing|closing logs in} /",
]  # fmt: skip
HARMLESS = [
    "{:Input|Output|Error} file: ", "Env = ", "Failed to open {:phrase}{:.update.ad|.job.ad}", "Failed to write ToE tag ", "error unregistering pid ",
    'Result of "unregister_family" operation from ProcD',
    "JavaDetect: failed to execute ", "DockerAPI::detect() failed to detect the Docker version; assuming absent",
    # Of plugins that this job does not use.
    "FILETRANSFER: Failed to execute {:word} -classad", "WARNING: Initializing plugins returned: ",
]  # fmt: skip

_OPENING = common.PER_JOB_BANNER[0]._replace(depth=Depth.KEY)
_SHARED = [
    _OPENING,
    *common.PER_JOB_BANNER[1:],
    common.EXIT._replace(depth=Depth.DETAIL),
    common.FATAL,
    *common.TRANSFER,
]

CATALOGUE = Catalogue(
    MESSAGES,
    _SHARED,
    ROUTINE + common.TRANSFER_ROUTINE + common.ROUTINE,
    HARMLESS + common.TRANSFER_HARMLESS + common.HARMLESS,
    _LOCAL_UNIVERSE_PREFIX,
    ("job",),
    logs_pid=True,
    frequent=(
        ev.DaemonStarted,
        ev.TransferDone,
        ev.StarterTookJob,
        ev.WrapperUsed,
        ev.ProcessStarted,
        ev.ProcessExited,
    ),
)
