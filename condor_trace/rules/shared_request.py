"""One job id was matched many times, because it labels a request for many jobs.

From 8.2 the schedd sends one request for all idle jobs that look alike, under the id of the first. Each
"Matched" line is another slot for another of those jobs, and the "Rejected" that follows means only that there
was no further slot.

Nothing needs to be done.
"""

from collections.abc import Iterator

from condor_trace.model.findings import Diagnosis, Observation
from condor_trace.rules.support.case import Case, Group

GIST = "one id labels many jobs"


def observe(case: Case) -> Iterator[Observation]:
    for job in case.negotiated:
        if job.demand and job.demand.most_in_a_cycle > 1:
            yield Observation("", "info", [event for _, event in job.demand.matches[:3]], job)


def describe(group: Group, case: Case) -> Diagnosis:
    most = max(job.demand.most_in_a_cycle for job in group.jobs if job.demand)
    who = group.who(case) + (" was" if len(group.jobs) == 1 else " were")
    return Diagnosis(f"{who} matched up to {most:,} times a cycle: the id labels a request for many jobs", "site")
