"""The job is rejected cycle after cycle, has not started, and no limit explains it.

"No match found" is the negotiator's fallback, and a full pool says it too. So this rule needs `WAITING_CYCLES`
rejections in a row, and stays quiet if jobs like it run, if any rejection shows a slot that fits but is busy, or
if the pool was full. It is an error only where the logs show free slots at the time, and otherwise `info`.

Usually the job asks for more than any machine has, or for an attribute that none has, or every START shuts it
out. The cause is in no default log: save the ads and run `condor-trace match`.
"""

from collections.abc import Iterator

from condor_trace.model.findings import Diagnosis, Gap, Observation, Severity
from condor_trace.rules.support.case import Case, Group
from condor_trace.rules.support.waiting import (
    for_how_long,
    free_slots,
    label_notes,
    longest_wait,
    rejections,
    stuck,
    unmatched,
)

GIST = "no slot matches"


def observe(case: Case) -> Iterator[Observation]:
    for job, wait in stuck(case):
        if unmatched(case, job, wait):
            severity: Severity = "info" if not free_slots(case, wait) else "error" if job.waiting else "warning"
            yield Observation(
                f"{job.submitter} {'unproven' * (severity == 'info')}".strip(), severity, rejections(wait), job
            )


def describe(group: Group, case: Case) -> Diagnosis:
    wait = longest_wait(group)
    assert wait
    free, notes = free_slots(case, wait), label_notes(group)
    though = f"though {free.words}" if free else "and these logs do not show whether any slot was free"
    message = f"{group.who(case)} found no match in {for_how_long(wait)}, {though}"
    save = f"condor_q -long {group.one_id(case)} > job.ads; condor_status -long > slots.ads"
    gap = Gap("No log says which clause fails. With the saved ads, `match` does.", save)
    notes += ["Only the minutes around the job were read. `pool` reads all, and may find free slots."] * (
        case.pool.partial and not free
    )
    steps = [f"condor_q -better-analyze {group.one_id(case)}"]
    return Diagnosis(message, "user", "inferred", notes, steps, [gap], [free.line] if free else [])
