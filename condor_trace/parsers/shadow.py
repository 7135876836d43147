"""ShadowLog, which all shadows of a schedd share."""

from condor_trace.model import events as ev
from condor_trace.parsers import common
from condor_trace.parsers.analysis import read_analysis
from condor_trace.parsers.catalogue import Catalogue, Message, detail

PREFIX = r"(?:\((?:(\d{1,10}+\.\d{1,10}+)|\?\.\?)\) \((\d{1,10}+)(?:>\d+|)\):|)"
_REQUEST = "Request to run on [[{slot} ]]{address} [[{:address} ]]was "
_SAMPLE = "Request to run on slot1_1@ep1.example.org <192.0.2.31:9618> was "

MESSAGES = [
    Message(
        ev.ExitRelayed,
        "Mock terminating job {job}: exited_by_signal={:word} exit_code={exit_code} OR exit_signal={exit_signal}",
        'Mock terminating job 4.0: exited_by_signal=FALSE, exit_code=1 OR exit_signal=0, core_dumped=FALSE, exit_reason="Exited normally"',
        {"job": "4.0", "exit_code": 1, "exit_signal": 0},
    ),
    Message(
        ev.ActivationAccepted,
        _REQUEST + "ACCEPTED",
        _SAMPLE + "ACCEPTED",
        {"slot": "slot1_1@ep1.example.org", "address": "192.0.2.31"},
    ),
    Message(
        ev.ActivationRefused,
        _REQUEST + "REFUSED[[ code={code} {reason}]]",
        _SAMPLE + "REFUSED code=1027 Slot does not match job",
        {"slot": "slot1_1@ep1.example.org", "address": "192.0.2.31", "code": 1027, "reason": "Slot does not match job"},
    ),
    Message(
        ev.ActivationDelayed,
        _REQUEST + "DELAYED",
        _SAMPLE + "DELAYED (previous job still being vacated)",
        {"slot": "slot1_1@ep1.example.org", "address": "192.0.2.31"},
    ),
    Message(
        ev.ActivationFailed,
        "activateClaim(): {reason:Too many retries}",
        "activateClaim(): Too many retries, giving up.",
        {"reason": "Too many retries"},
    ),
    Message(
        ev.Analysis,
        "activateClaim failure analysis:",
        "activateClaim failure analysis:",
        {},
        "24.8+",
        refine=read_analysis,
    ),
    Message(
        ev.Terminated,
        "Job {job} terminated: exited with status {exit_code}",
        "Job 5720.0 terminated: exited with status 127",
        {"job": "5720.0", "exit_code": 127},
    ),
    Message(
        ev.Terminated,
        "Job {job} terminated: killed by signal {exit_signal}",
        "Job 8.0 terminated: killed by signal 11",
        {"job": "8.0", "exit_signal": 11},
    ),
    Message(
        ev.ShadowLeaving,
        "Job {job} is being evicted[[ from {slot}]]",
        "Job 215.13 is being evicted from slot1_2@ep2.example.org",
        {"job": "215.13", "slot": "slot1_2@ep2.example.org"},
    ),
    Message(
        ev.Held,
        "Job {job} going into Hold state[[ (code {code},{subcode})]]: {reason}",
        "Job 5.0 going into Hold state (code 3,0): The job attribute PeriodicHold expression 'true' evaluated to TRUE",
        {
            "job": "5.0",
            "code": 3,
            "subcode": 0,
            "reason": "The job attribute PeriodicHold expression 'true' evaluated to TRUE",
        },
    ),
    Message(
        ev.Removed,
        "Job {job} is being removed: {reason}",
        "Job 5.0 is being removed: The job attribute PeriodicRemove expression 'true' evaluated to TRUE",
        {"job": "5.0", "reason": "The job attribute PeriodicRemove expression 'true' evaluated to TRUE"},
    ),
    Message(
        ev.Requeued,
        "Job {job} is being put back in the job queue: {reason}",
        "Job 6.0 is being put back in the job queue: The job attribute OnExitRemove expression 'ExitCode =?= 0' evaluated to FALSE",
        {"job": "6.0", "reason": "The job attribute OnExitRemove expression 'ExitCode =?= 0' evaluated to FALSE"},
    ),
    detail(
        ev.ShadowInitialized,
        "Initializing a {universe} shadow for job {job}",
        "Initializing a VANILLA shadow for job 215.13",
        {"universe": "VANILLA", "job": "215.13"},
    ),
    detail(
        ev.ShadowSwitching,
        "Reporting job exit reason ",
        "Reporting job exit reason 100 and attempting to fetch new job.",
        {},
        "7.8+",
    ),
    Message(
        ev.RemovalRequested, "Requesting graceful removal of job", "Requesting graceful removal of job.", {}, "8.2+"
    ),
    Message(
        ev.RemoteError,
        "Error from {:word} {reason}",
        "Error from slot1@ep1.example.org: Failed to execute '/opt/absent/analyse'",
        {"reason": "Failed to execute '/opt/absent/analyse'"},
    ),
    Message(ev.Disconnected, "Trying to reconnect to disconnected job", "Trying to reconnect to disconnected job", {}),
    Message(
        ev.Disconnected,
        "Can no longer talk to condor_starter",
        "Can no longer talk to condor_starter <192.0.2.32:9618>",
        {},
    ),
    Message(ev.Reconnected, "Reconnect SUCCESS: ", "Reconnect SUCCESS: connection re-established", {}),
    Message(
        ev.ReconnectFailed,
        "Reconnect FAILED: {reason}",
        "Reconnect FAILED: Job disconnected too long: JobLeaseDuration (40 seconds) expired",
        {"reason": "Job disconnected too long: JobLeaseDuration (40 seconds) expired"},
    ),
    Message(
        ev.ActivationFailed,
        "{:whole}[[ {:address}:]] DCStartd::activateClaim: {reason}",
        "slot1@ep1.example.org: DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd",
        {"reason": "Failed to send command ACTIVATE_CLAIM to the startd"},
    ),
]
ROUTINE = [
    "LIMIT_DIRECTORY_ACCESS = ", "Switching to new job ", "Sending DEACTIVATE_CLAIM", "logEvictEvent with unknown reason ",
    "Claim deactivated but starter is still cleaning up", "LastJobLeaseRenewal: ", "JobLeaseDuration{:: | remaining: }",
    "Attempting to {:locate disconnected|reconnect to} starter", "Found starter: ",
    "Scheduling another attempt to reconnect ", "Received diagnostic result", "in pseudo_job_exit: ",
]  # fmt: skip
_SHARED = [*common.PER_JOB_BANNER, common.EXIT, common.SHUTDOWN, common.FATAL]

CATALOGUE = Catalogue(
    MESSAGES,
    _SHARED + common.TRANSFER + common.USER_LOG + common.SECURITY + common.NETWORK,
    ROUTINE + common.TRANSFER_ROUTINE + common.ROUTINE,
    ["Diagnostic 'send_ep_logs' did not complete", *common.TRANSFER_HARMLESS, *common.HARMLESS],
    PREFIX,
    ("job", "pid"),
    logs_pid=True,
    frequent=(
        ev.ShadowInitialized,
        ev.ActivationAccepted,
        ev.TransferDone,
        ev.Terminated,
        ev.ShadowSwitching,
        ev.DaemonExited,
    ),
)
