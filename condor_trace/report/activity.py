"""Machines against time, in a grid whose size does not grow with the pool."""

from collections import Counter

from condor_trace.model.jobs import attempt_kind, start_of
from condor_trace.model.names import short_host
from condor_trace.model.pool import Pool
from condor_trace.model.wording import count
from condor_trace.report import documents as doc

_SLICES = 72
_MOST_LANES = 60


def activity(pool: Pool) -> doc.Activity | None:
    marks = {
        name: [(start_of(each), attempt_kind(each.outcome, each.failed)) for each in own]
        for name, own in pool.attempts_on.items()
    }
    for claim in pool.failed_claims:
        if claim.machine:
            offset = claim.job.schedd.offset if claim.job else 0
            marks.setdefault(claim.machine, []).append((claim.opened.time - offset, "refused"))
    times = [time for own in marks.values() for time, _ in own] + [cycle.began for cycle in pool.cycles]
    if not times:
        return None
    first, last = min(times), max(times)
    slices = int(min(_SLICES, last - first + 1))

    def slice_of(time: float) -> int:
        return min(slices - 1, int((time - first) * slices / (last - first + 1)))

    ranked = sorted(
        {*marks, *pool.machines}, key=lambda name: (-sum(kind != "good" for _, kind in marks.get(name, ())), name)
    )
    lanes = [(short_host(name), marks.get(name, [])) for name in ranked[:_MOST_LANES]]
    if rest := ranked[_MOST_LANES:]:
        lanes.append((count(len(rest), "other"), [mark for name in rest for mark in marks.get(name, ())]))
    longest: list[float | None] = [None] * slices
    for cycle in pool.cycles:
        if cycle.seconds is not None:
            longest[slice_of(cycle.began)] = max(cycle.seconds, longest[slice_of(cycle.began)] or 0)
    return {
        "first": pool.clock.iso(first),
        "last": pool.clock.iso(last),
        "slices": slices,
        "lanes": [
            {"machine": name, "cells": _cells(Counter((slice_of(t), kind) for t, kind in own))} for name, own in lanes
        ],
        "cycle_seconds": longest,
    }


def _cells(tally: Counter[tuple[int, str]]) -> list[doc.Cell]:
    return [
        {
            "slice": index,
            "good": tally[index, "good"],
            "failed": tally[index, "failed"],
            "refused": tally[index, "refused"],
            "interrupted": tally[index, "interrupted"],
        }
        for index in sorted({index for index, _ in tally})
    ]
