"""The job waits on a concurrency limit.

The job names a limit, such as a software licence, and other jobs hold all of it. Free slots make no difference.
A job that waited `LIMIT_CYCLES` cycles and then started gets an `info`.

Wait, or have the site raise NAME_LIMIT in the negotiator's configuration.
"""

import re
from collections.abc import Iterator

from condor_trace.model.findings import Diagnosis, Observation
from condor_trace.model.wording import argument
from condor_trace.rules.support import thresholds
from condor_trace.rules.support.case import Case, Group
from condor_trace.rules.support.waiting import for_how_long, label_notes, longest_wait, rejections

GIST = "a concurrency limit is reached"
_REASON = re.compile(r"concurrency limit (.*?) ?reached")


def observe(case: Case) -> Iterator[Observation]:
    for job in case.negotiated:
        wait = job.demand and job.demand.wait
        if wait and (limit := _REASON.match(wait.last.reason)):
            if not job.ran_after(wait.first.time - 1):
                yield Observation(limit[1], "warning", rejections(wait), job)
            elif wait.cycles >= thresholds.LIMIT_CYCLES:
                yield Observation(limit[1], "info", rejections(wait), job)


def describe(group: Group, case: Case) -> Diagnosis:
    wait = longest_wait(group)
    assert wait
    knobs = " ".join(argument(f"{name.strip().upper()}_LIMIT") for name in group.cause.split(",") if name)
    message = f"the concurrency limit {group.cause} kept {group.who(case)} waiting for {for_how_long(wait)}"
    steps = [
        f"condor_config_val -negotiator {knobs or 'CONCURRENCY_LIMIT_DEFAULT'}",
        "condor_userprio -long | grep ConcurrencyLimit",
    ]
    notes = label_notes(group)
    return Diagnosis(message, "site", "inferred" if notes else "logged", notes, steps)
