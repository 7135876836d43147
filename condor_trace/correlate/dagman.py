"""Folds a dagman.out into the runs of its DAG, and their nodes."""

from collections.abc import Iterable
from typing import Any

from condor_trace.correlate.builder import PoolBuilder, with_one_more
from condor_trace.model import events as ev
from condor_trace.model.codes import NOOP_PROC
from condor_trace.model.dags import Dag, Node
from condor_trace.model.jobs import Schedd, Timeline
from condor_trace.parsers.dagman import WORK, as_first_logged, lines_before
from condor_trace.reasons.dagman import file_at_fault

_OF_THE_RUN = (
    ev.DagStarted, ev.DagBatch, ev.DagIsTopmost, ev.DagFileRead, ev.NodeLogNamed, ev.RescueUsed, ev.DagRecovering,
    ev.DagSized, ev.DagRemoved, ev.DagAbortedByNode, ev.DagWarningFatal, ev.DagCycleFound, ev.DagFileRefused,
    ev.DagAborting, ev.DagRemovingJobs, ev.FinalNodeStarted, ev.RescueWritten, ev.DaemonExited, ev.FatalError,
    ev.StackDump, ev.ShutdownOrdered,
)  # fmt: skip
_GIVES_UP = (ev.DagWarningFatal, ev.DagAborting, ev.DagFileRefused, ev.FatalError, ev.StackDump, ev.DaemonExited)
_JOB_EVENTS: dict[str, type[ev.Event]] = {
    "SUBMIT": ev.Submitted, "EXECUTE": ev.Executing, "JOB_EVICTED": ev.Evicted, "JOB_HELD": ev.Held,
    "JOB_RELEASED": ev.Released, "JOB_ABORTED": ev.Removed,
}  # fmt: skip
_MOST_ERRORS = 5
_NOOP = f".{NOOP_PROC}"


class DagmanJoin:
    """One file. It holds one run after another: a restart or a rescue appends to it."""

    def __init__(self, builder: PoolBuilder, schedd: Schedd) -> None:
        self._builder, self._schedd = builder, schedd
        self.job_events: list[ev.Event] = []
        """What it tells of the jobs that no event log or ad shows, as an event log would tell it."""
        self._told: set[tuple[object, ...]] = set()
        self._node: Node | None = None
        """The node that was named last. Many lines leave its name out."""
        self._last_event: ev.NodeEvent | None = None
        self._bad_event: ev.BadNodeEvent | None = None
        self._ended_unsaid: dict[Timeline, ev.NodeEvent] = {}
        """The jobs that terminated, where no line has said how."""
        self._last_errors: list[ev.Complaint] = []
        """Those since DAGMan was last seen at work."""
        self._is_closing = False
        """Whether these lines are of DAGMan's closing account of a node."""

    def run(self, events: Iterable[ev.Event]) -> None:
        dag: Dag | None = None
        for event in events:
            if isinstance(event, ev.Routine | ev.Unknown | ev.Skipped):
                continue
            if dag is None or isinstance(event, ev.DagStarted):
                dag = self._open(event, dag)
            self._note_errors(event)
            if isinstance(event, _OF_THE_RUN):
                self._of_the_run(dag, event)
            elif isinstance(event, ev.DagProgress):
                dag.progress = event
            elif isinstance(event, ev.DagHalted | ev.DagResumed):
                dag.halted = (dag.halted or event) if isinstance(event, ev.DagHalted) else None
            elif isinstance(event, ev.BadNodeEvent):
                self._bad_event = event
            else:
                self._of_a_node(dag, event)
        self._finish()
        if dag and self._last_errors and not dag.find(*_GIVES_UP):
            self._end_on_errors(dag)

    def _note_errors(self, event: ev.Event) -> None:
        if not isinstance(event, ev.Complaint):
            self._last_errors = [] if isinstance(event, (*WORK, ev.DagProgress)) else self._last_errors
        elif not (self._node and self._node.step in ("submit", "PRE", "POST")):  # or the node keeps it
            self._last_errors = [*self._last_errors[-_MOST_ERRORS:], event]

    def _end_on_errors(self, dag: Dag) -> None:
        """The lines end before DAGMan has gone on or given up. It never goes on from an error in the DAG file."""
        last = self._last_errors[-1]
        path = next(filter(None, (file_at_fault(each.reason) for each in self._last_errors)), None)
        if path or (dag.find(ev.DagFileRead) and not dag.find(ev.DagSized) and not dag.nodes):
            refused = ev.DagFileRefused(
                source=last.source, offset=last.offset, time=last.time, path=path or dag.files[0]
            )
            dag.last_words = list(lines_before(refused, with_its_own=True))
            dag.evidence = with_one_more(dag.evidence, refused)
        else:
            self._builder.incidents += self._last_errors

    def _finish(self) -> None:
        """An excerpt may lack the line in which DAGMan draws its conclusion."""
        node = self._node
        error = next((each for each in node.errors if isinstance(each, ev.NodeSubmitError)), None) if node else None
        if node and error and node.step == "submit" and node.failure is None:
            node.failure = ev.NodeNotSubmitted(source=error.source, offset=error.offset, time=error.time)
        for event in self._ended_unsaid.values():
            self._tell(ev.Terminated, event, event.lag)

    def _open(self, event: ev.Event, earlier: Dag | None) -> Dag:
        path, ending, _ = event.source.path.rpartition(".dagman.out")
        dag = Dag(event, self._schedd, path if ending else "")
        if earlier:
            dag.earlier, earlier.later = earlier, dag
        self._builder.dags.append(dag)
        self._node = self._bad_event = None
        self._is_closing = False
        return dag

    def _of_the_run(self, dag: Dag, event: ev.Event) -> None:
        is_clean = isinstance(event, ev.DaemonExited) and event.status == 0
        if isinstance(event, _GIVES_UP) and not is_clean and not dag.find(*_GIVES_UP):
            dag.last_words = list(lines_before(event))
            if self._bad_event:
                dag.evidence = with_one_more(dag.evidence, self._bad_event)
        if isinstance(event, ev.DagAbortedByNode):
            dag.aborted_by = self._node
        dag.evidence = with_one_more(dag.evidence, event)
        self._is_closing = False

    def _of_a_node(self, dag: Dag, event: ev.Event) -> None:
        if name := getattr(event, "node", None):
            self._node, self._is_closing = dag.node(name), isinstance(event, ev.NodeReported)
        elif self._node is None and isinstance(event, ev.NodeSubmitError | ev.NodeNotSubmitted):
            self._node = dag.node("")  # an excerpt that opens below the node's name
        if (node := self._node) is None:
            return
        if self._is_closing and isinstance(event, ev.NodeFailed) and node.failure is None:
            node.failure = as_first_logged(event, node.name)
            if isinstance(node.failure, ev.NodeJobEnded):
                self._job_ended(node, node.failure)
            node.step = "done"
        elif self._is_closing:
            _close(dag, node, event)
        elif isinstance(event, ev.NodeEvent):
            self._job_event(dag, node, event)
        elif isinstance(event, ev.NodeJobEnded):
            self._job_ended(node, event)
        elif isinstance(event, ev.NodeHoldReason):
            self._add_hold_reason(event)
        elif isinstance(event, ev.ScriptStarted | ev.ScriptUnusable | ev.ScriptEnded):
            _script(node, event)
        elif isinstance(event, ev.ScriptDeferred):
            node.step = "PRE" if event.script == "PRE" else "POST"
            node.deferrals.append(event)
        elif isinstance(event, ev.NodeRetried):
            node.step, node.failure, node.errors = None, None, []
        elif isinstance(event, ev.NodeHeldTooOften):
            node.failure = event
        else:
            _submission(node, event)
            if isinstance(event, ev.NodeSubmitted) and (job := self._schedd.jobs.get(event.job or "")):
                node.jobs.append(job)  # DAGMan may stop before it reads the job's first event

    def _job_event(self, dag: Dag, node: Node, event: ev.NodeEvent) -> None:
        self._last_event, self._bad_event = event, None
        if event.name == "PRESKIP":
            node.step, node.failure = "done", None
        elif not event.job or event.job.endswith(_NOOP):
            node.step = "done"
        else:
            job = self._builder.job(self._schedd, event.job, event.time - event.lag)
            if node.jobs and node.jobs[-1].cluster != job.cluster:
                node.failure = None  # a retry, even if the line that says so is missing
            if job.node != node.name or not node.jobs or (event.name == "SUBMIT" and job is not node.jobs[-1]):
                node.jobs.append(job)
            job.node, node.step = node.name, "job"
            if event.name == "JOB_ABORTED" and not dag.find(ev.DagAborting):
                node.failure = node.failure or event
            if event.name == "JOB_TERMINATED" and job not in node.ended:
                self._ended_unsaid[job] = event
            if kind := _JOB_EVENTS.get(event.name):
                self._tell(kind, event, event.lag)

    def _job_ended(self, node: Node, event: ev.NodeJobEnded) -> None:
        if not event.job or event.job.endswith(_NOOP):
            return
        job = self._builder.job(self._schedd, event.job, event.time)
        if not node.jobs:
            node.jobs.append(job)
        job.node, node.step = node.name, "job"
        if event.exit_code != 0:
            node.failure = node.failure or event
        node.ended.add(job)
        self._ended_unsaid.pop(job, None)
        lag = self._last_event.lag if self._last_event and self._last_event.job == event.job else 0
        self._tell(ev.Terminated, event, lag, exit_code=event.exit_code, exit_signal=event.exit_signal)

    def _tell(self, kind: type[ev.Event], line: ev.Event, lag: float, **fields: Any) -> None:
        """A restarted DAGMan logs every event again."""
        job, time = self._schedd.jobs[line.job or ""], line.time - lag
        if _is_shown_elsewhere(job, kind):
            self._builder.list_in_timeline(line, job)
        elif (kind, job, time) not in self._told:
            self._told.add((kind, job, time))
            self.job_events.append(kind(source=line.source, offset=line.offset, time=time, job=job.id, **fields))

    def _add_hold_reason(self, line: ev.NodeHoldReason) -> None:
        held = self.job_events[-1] if self.job_events else None
        if isinstance(held, ev.Held) and self._last_event and held.offset == self._last_event.offset:
            self.job_events[-1] = held.replace(offset=line.offset, reason=line.reason)
        elif self._last_event and (job := self._schedd.jobs.get(self._last_event.job or "")):
            self._builder.list_in_timeline(line, job)


def _is_shown_elsewhere(job: Timeline, kind: type[ev.Event]) -> bool:
    """The daemons' logs have the attempts, and may lack a hold's reason or a removal."""
    if job.event_log or job.record:
        return True
    if kind is ev.Terminated:
        return any(each.exited for each in job.attempts[-1:])
    return bool(job.attempts) and kind in (ev.Executing, ev.Evicted)


def _submission(node: Node, event: ev.Event) -> None:
    if isinstance(event, ev.NodeSubmitting):
        node.step, node.submit_file = "submit", event.path or node.submit_file
    elif isinstance(event, ev.NodeSubmitted):
        node.step, node.failure, node.errors = "job", None, []
    elif isinstance(event, ev.NodeNotSubmitted):
        node.step, node.failure = "submit", event
    elif isinstance(event, ev.NodeSubmitError) or (isinstance(event, ev.Complaint) and node.step == "submit"):
        node.step, node.errors = "submit", [*node.errors[-_MOST_ERRORS:], event]
    elif isinstance(event, ev.Complaint | ev.NodeFailed) and node.step in ("PRE", "POST"):
        node.errors = [*node.errors[:_MOST_ERRORS], event] if node.name in event.reason.split() else node.errors


def _script(node: Node, event: ev.ScriptStarted | ev.ScriptUnusable | ev.ScriptEnded) -> None:
    if isinstance(event, ev.ScriptEnded):
        node.deferrals = []
    if isinstance(event, ev.ScriptUnusable):
        node.errors.insert(0, event)
    elif isinstance(event, ev.ScriptStarted):
        node.step = "PRE" if event.script == "PRE" else "POST"
    elif event.exit_code != 0:
        node.step, node.failure = "done", node.failure or event
    elif event.script == "POST":  # it has the last word, even on a job that failed
        node.step, node.failure = "done", None


def _close(dag: Dag, node: Node, event: ev.Event) -> None:
    if isinstance(event, ev.NodeFailed):
        node.step, node.failure = "done", node.failure or event
    elif isinstance(event, ev.NodeChildren):
        dag.edges.append(([node.name], event.names.split()))
    elif isinstance(event, ev.NodeFile) and event.role == "Submit":
        node.submit_file = event.command
    elif isinstance(event, ev.NodeFile):
        node.scripts[event.role] = event.command
