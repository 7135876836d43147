"""The job's accounting group has used its quota.

The negotiator then skips the group, or rejects its jobs with "no match found", though slots are free. It is
reported once the group has been at its quota for `LIMIT_CYCLES` cycles.

Wait for the group's other jobs to end, or have the site raise GROUP_QUOTA_NAME or set GROUP_ACCEPT_SURPLUS.
"""

from collections.abc import Iterator

from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis, Observation
from condor_trace.model.wording import count
from condor_trace.rules.support import thresholds
from condor_trace.rules.support.case import Case, Group
from condor_trace.rules.support.waiting import label_notes, quotas, rejections

GIST = "a group is at its quota"


def observe(case: Case) -> Iterator[Observation]:
    lasting = {name: lines for name, lines in quotas(case).items() if len(lines) >= thresholds.LIMIT_CYCLES}
    told = set()
    for job in case.jobs:
        wait = job.demand and job.demand.wait
        if (
            job.state == "completed"
            or (not wait and (not job.waiting or job.attempts))
            or (wait and job.ran_after(wait.first.time - 1))
        ):
            continue
        if wait and wait.last.reason == "group quota exceeded":
            yield Observation((job.submitter or "").rpartition(".")[0], "warning", rejections(wait), job)
        elif not wait or not wait.last.reason.startswith("concurrency"):
            since = wait.last.time - 60 if wait else job.first_seen
            for name, lines in lasting.items():
                cycle, line = lines[-1]
                if line.time >= since and cycle.full_group(job.submitter) == name:
                    told.add(name)
                    yield Observation(name, "warning", [line, *(rejections(wait) if wait else [])], job)
    for name, lines in lasting.items():
        if name not in told:
            yield Observation(name, "info" if case.pool.job_count else "warning", [lines[-1][1]])


def describe(group: Group, case: Case) -> Diagnosis:
    line, cycles = (group.event(ev.GroupUsage) or group.event(ev.GroupAtQuota), len(quotas(case).get(group.cause, ())))
    figures = ""
    if line and line.quota is not None:
        figures = f" ({line.quota if line.usage is None else line.usage:g} of {line.quota:g} cores)"
    lasting = f" in {cycles:,} of {count(len(case.pool.cycles), 'cycle')}" if cycles else ""
    hurt = f", which kept {group.who(case)} waiting" if group.jobs else ""
    notes = label_notes(group)
    if any(rejection.reason == "no match found" for rejection in group.events(ev.Rejected)):
        notes.append('The negotiator words this as "no match found".')
    message = f"group {group.cause} was at its quota{figures}{lasting}{hurt}"
    return Diagnosis(
        message, "site", "inferred" if group.jobs and line else "logged", notes, ["condor_userprio -quotas"]
    )
