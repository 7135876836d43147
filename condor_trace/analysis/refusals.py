"""Tells a refusal that came of a passing state from one that will come every time."""

from collections.abc import Iterable

from condor_trace.model.jobs import Timeline

Refused = tuple[Timeline | None, str | None, float]
"""The job, the machine, and the time on the job's clock."""


def passing(refusals: Iterable[Refused]) -> set[tuple[Timeline | None, str | None]]:
    """The jobs and machines where the same job was accepted before and after, and at least as often as refused."""
    times: dict[tuple[Timeline | None, str | None], list[float]] = {}
    for job, machine, time in refusals:
        times.setdefault((job, machine), []).append(time)
    taken: dict[tuple[Timeline | None, str | None], list[float]] = {}
    for job in {job for job, _ in times if job}:
        for attempt in job.attempts:
            if not attempt.never_ran:
                taken.setdefault((job, attempt.machine), []).append(attempt.began)
    return {where for where, own in times.items() if _is_usually_taken(taken.get(where, []), own)}


def _is_usually_taken(taken: list[float], refused: list[float]) -> bool:
    return len(taken) >= len(refused) and any(taken[0] < time < taken[-1] for time in refused)
