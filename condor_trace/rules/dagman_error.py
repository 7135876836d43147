"""DAGMan itself refused the DAG, gave up or died.

It may have found an error in the DAG file, a cycle among the nodes, or a warning that DAGMAN_USE_STRICT makes fatal,
such as a log in /tmp. For any other end, the last line that it logged is quoted. If DAGMan dies, the schedd starts it
again and it goes on where it was. That is only a warning, unless it has died several times and is not done.

Fix what the line names, and submit the DAG again.
"""

from collections.abc import Iterator, Sequence

from condor_trace.analysis.case import Case, Group, Observation, once
from condor_trace.analysis.dag_advice import resubmission, then_resubmit
from condor_trace.analysis.dag_standing import dags_in_question, is_superseded, key_of, state_of, title_of
from condor_trace.analysis.dag_stops import stop_of
from condor_trace.model import events as ev
from condor_trace.model.dags import Dag
from condor_trace.model.findings import Diagnosis
from condor_trace.model.wording import times
from condor_trace.rules import Rule

LOOP = 3
_NOT_FROM_HERE = ("dag-log-in-tmp", "dag-log-on-nfs", "dag-already-running")
"""The causes after which the same command in the same folder would fail again."""


def observe(case: Case) -> Iterator[Observation]:
    last_of_its_job = _last_runs(case.pool.dags)
    for dag in dags_in_question(case):
        last = last_of_its_job[dag]
        if not is_superseded(last) and (stop := stop_of(case, dag)):
            got_past = dag is not last and (state_of(case, last) == "succeeded" or _deaths(case, last) < LOOP)
            yield Observation(
                f"{key_of(last)} {stop.cause}", "warning" if got_past else "error", stop.lines, dag.job, dag=dag
            )


def _last_runs(dags: Sequence[Dag]) -> dict[Dag, Dag]:
    """For each run, the last that the schedd started for the same job."""
    last: dict[Dag, Dag] = {}
    for dag in reversed(dags):
        last[dag] = last[dag.later] if dag.later and dag.was_restarted else dag
    return last


@once
def _deaths(case: Case, last: Dag) -> int:
    return sum(run.job is last.job and stop_of(case, run) is not None for run in last.runs())


def describe(group: Group, case: Case) -> Diagnosis:
    dag = group.observations[-1].dag
    assert dag
    stop = stop_of(case, dag)
    assert stop
    notes, remedy = [*stop.notes], stop.remedy
    steps: list[str] = []
    if dag.later:
        restarts = sum(bool(each.dag and each.dag.later) for each in group.observations)
        then = ", and it succeeded" if state_of(case, dag.latest) == "succeeded" else ""
        notes.append(f"The schedd started it again {times(restarts)}{then}.")
    elif stop.cause not in _NOT_FROM_HERE:
        remedy, steps = f"{remedy} {then_resubmit(case, dag)}", resubmission(case, dag)
    return Diagnosis(
        f"{title_of(dag)}: {stop.words}" if dag.name else stop.words,
        stop.fix_by,
        "logged",
        notes,
        steps,
        gist=stop.words,
        remedy=remedy,
        cause=stop.cause,
        certainty=stop.certainty,
        ongoing=not dag.later,
    )


RULE = Rule("DAGMan stopped", observe, describe, about=[ev.DagFileRefused, ev.DagCycleFound, ev.DagWarningFatal])
