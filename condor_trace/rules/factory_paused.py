"""The schedd has stopped making the jobs of a cluster, so the rest of them do not exist.

With max_materialize or max_idle, the schedd makes a cluster's jobs a few at a time. It pauses when an item gives a
submit description that is not valid, and that is an error. It also pauses when the cluster is put on hold, and that is
only `info`. The jobs that were made before may all succeed, so the loss is easy to miss.

Correct the item, and submit the remaining items again.
"""

from collections.abc import Iterator

from condor_trace.analysis.case import Case, Group, Observation
from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis, Severity
from condor_trace.reasons.submissions import factory_error
from condor_trace.rules import Rule


def observe(case: Case) -> Iterator[Observation]:
    resumed = {each.cluster: each.time for each in case.pool.incidents_of(ev.FactoryResumed)}
    for line in case.pool.incidents_of(ev.FactoryPaused):
        if resumed.get(line.cluster, 0) < line.time:
            clusters = (case.pool.clusters.listed.get((schedd, line.cluster)) for schedd in case.pool.schedds)
            owner = next((jobs[0].owner for jobs in clusters if jobs), None)
            severity: Severity = "error" if factory_error(line.reason) else "info"
            yield Observation(line.cluster, severity, [line], owner=owner, cluster=line.cluster)


def describe(group: Group, case: Case) -> Diagnosis:
    lines = group.events(ev.FactoryPaused)
    what = f"the schedd has stopped making the jobs of cluster {group.cause}"
    if error := next(filter(None, (factory_error(each.reason) for each in lines)), None):
        what += f", at an item that is not valid ({error})"
        remedy = "Correct that item in the submit file or its list, and submit it and the remaining items again."
        notes = ["The rest of the cluster was never created, so no job shows this failure."]
        return Diagnosis(what, "user", "logged", notes, gist=what, remedy=remedy, ongoing=True)
    remedy = "If the cluster was put on hold, releasing it makes the rest of its jobs."
    return Diagnosis(what, "user", next_steps=[f"condor_release {group.cause}"], remedy=remedy, ongoing=True)


RULE = Rule("a job factory is paused", observe, describe, about=[ev.FactoryPaused])
