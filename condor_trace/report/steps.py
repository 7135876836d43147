"""A job's timeline in a few rows: each happening once, however many files show it, and repeats folded."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.jobs import Attempt, Timeline
from condor_trace.model.names import machine_of
from condor_trace.model.negotiation import POOL_FULL
from condor_trace.model.pool import Pool
from condor_trace.model.wording import duration
from condor_trace.report import documents as doc
from condor_trace.report.citing import cite

_LONGEST_LOOP = 3
_MANY_ROWS = 24
_SAME_MOMENT = 3
_TELLING = (
    ev.ActivationDeclined, ev.ActivationRefused, ev.ActivationFailed, ev.Terminated, ev.ProcessExited, ev.Preempting,
    ev.EvictionBegan, ev.ReconnectFailed, ev.ShadowDied, ev.StarterDied, ev.FatalError, ev.Evicted, ev.Held, ev.Removed,
    ev.ShadowLeaving, ev.ShadowEnded, ev.Executing, ev.ActivationAccepted, ev.ShadowStarted, ev.ShadowRecycled,
    ev.JobAssigned, ev.RunRecord,
)  # fmt: skip
"""The line of each file that stands for an attempt is the first of these that it has."""
_RANKS: dict[type, int] = {ev.ReasonQuoted: 0} | {kind: rank for rank, kind in enumerate(_TELLING)}
"""A quoted reason is a kind of `Held`, but the lookup is by exact type."""
_OUTCOMES = {
    "unreachable": "could not reach the machine", "lost": "connection lost", "crashed": "a daemon died",
    "unknown": "started; its end is not in these logs", "held": "stopped for a hold", "removed": "stopped for removal",
}  # fmt: skip
_HAPPENINGS: dict[type, str] = {
    ev.Submitted: "submitted", ev.Transformed: "submitted", ev.Released: "released", ev.Removed: "removed",
    ev.CoolingDown: "put in cool-down", ev.Reconnected: "reconnected", ev.GridSubmitted: "handed to the grid resource",
    ev.GridResourceDown: "the grid resource is down", ev.Suspended: "suspended", ev.Continued: "continued",
    ev.DataflowSkipped: "skipped",
}  # fmt: skip

_STARTS_AND_ENDS = {ev.LocalJobStarted, ev.Executing, ev.Terminated, ev.ProcessExited}
_OF_NEGOTIATION = {ev.Rejected, ev.Matched, ev.MatchSent}


class _Row(NamedTuple):
    first: float
    rank: float
    """Orders rows of one second."""
    last: float
    result: str
    lines: list[ev.Event]
    attempts: tuple[Attempt, ...] = ()
    machines: tuple[str | None, ...] = ()
    repeats: int = 1

    @property
    def claim(self) -> Literal["new match", "re-used", "mixed"] | None:
        kinds = {attempt.reused for attempt in self.attempts} - {None}
        if len(kinds) != 1:
            return "mixed" if kinds else None
        return "re-used" if True in kinds else "new match"


def steps(job: Timeline, events: list[ev.Event], pool: Pool) -> list[doc.Step]:
    rows = sorted([*_attempts(job, events), *_claims(job), *_holds(job), *_happenings(job, events)], key=_moment)
    rows = [row for row in rows if not (row.lines and row.lines[0].source.undated)]
    events = [event for event in events if type(event) in _OF_NEGOTIATION and not event.source.undated]
    folded = _fold(rows, by_claim=True)
    if len(folded) > _MANY_ROWS:
        folded = _fold(rows, by_claim=False)
    return [_document(row, job, pool) for row in sorted([*folded, *_negotiation(job, events, pool)], key=_moment)]


def _attempt_of(event: ev.Event, job: Timeline) -> Attempt | None:
    return (job.events or {}).get(event)


def _moment(row: _Row) -> tuple[int, float]:
    return int(row.first), row.rank


def _attempts(job: Timeline, events: list[ev.Event]) -> Iterator[_Row]:
    lines: defaultdict[Attempt | None, list[ev.Event]] = defaultdict(list)
    attempt_of = job.events or {}
    for event in events:
        if type(event) in _RANKS:
            lines[attempt_of.get(event)].append(event)
    for attempt in job.attempts:
        own = sorted(lines[attempt], key=lambda line: _RANKS[type(line)]) or [attempt.opened]
        result = _ending(attempt) if attempt.outcome == "completed" else _OUTCOMES.get(attempt.outcome, attempt.outcome)
        if attempt.program_began is False and attempt.outcome in ("evicted", "crashed", "lost"):
            result = "could not start"
        elif attempt.outcome == "unknown" and attempt.find(ev.ShadowLeaving):
            result = "ended; these lines do not show how"
        elif attempt.was_sent_back:
            result = f"{_ending(attempt)}, and sent back to run again"
        elif attempt.outcome == "evicted" and attempt.find(ev.Preempting, ev.PreemptionBegan):
            result = "preempted"
        yield _Row(
            attempt.began, attempt.number, attempt.ended or attempt.began, result, own, (attempt,), (attempt.machine,)
        )


def _ending(ended: Attempt | Timeline) -> str:
    if ended.exit_signal:
        return f"died on signal {ended.exit_signal}"
    return "ended" if ended.exit_code is None else f"exited with {ended.exit_code}"


def _claims(job: Timeline) -> Iterator[_Row]:
    for claim in job.failed_claims:
        time, result = claim.opened.time, "claim refused" if claim.refused else "claim did not get through"
        yield _Row(time, 0, time, result, list(claim.evidence), (), (claim.machine,))


def _after_attempts(job: Timeline, time: float, strictly: bool) -> float:
    if strictly:
        return bisect_left(job.attempts, time, key=attrgetter("began")) + 0.6
    return bisect_right(job.attempts, time, key=attrgetter("began")) + 0.4


def _holds(job: Timeline) -> Iterator[_Row]:
    for held in job.holds:
        time = held.lines[0].time
        rank = held.attempt.number + 0.4 if held.attempt else _after_attempts(job, time, False)
        yield _Row(time, rank, time, "held", [*held.lines])


def _happenings(job: Timeline, events: list[ev.Event]) -> Iterator[_Row]:
    rows: dict[str, list[_Row]] = {}
    for event in (each for each in events if type(each) in _HAPPENINGS or type(each) in _STARTS_AND_ENDS):
        result = _HAPPENINGS.get(type(event))
        if not job.attempts and isinstance(event, ev.LocalJobStarted | ev.Executing):
            result = "started" if job.universe == "grid" else "started on the submit host"
        elif not _attempt_of(event, job) and isinstance(event, ev.Terminated | ev.ProcessExited):
            result = _ending(job)
        if result is None:
            continue
        same = rows.setdefault(result, [])
        only_once = result in ("submitted", "removed")
        if (
            same
            and (only_once or event.time - same[-1].first <= _SAME_MOMENT)
            and (only_once or event.source not in {e.source for e in same[-1].lines})
        ):
            same[-1].lines.append(event)
        else:
            rank = -2 if result == "submitted" else _after_attempts(job, event.time, result == "released")
            same.append(_Row(event.time, rank, event.time, result, [event]))
    return (row for same in rows.values() for row in same)


def _negotiation(job: Timeline, events: list[ev.Event], pool: Pool) -> Iterator[_Row]:
    """One row for all matches and one for each reason, as these fall between everything else."""
    kinds: dict[str, list[ev.Event]] = {}
    for event in events:
        if isinstance(event, ev.Rejected):
            reason = "the slots that fit are busy" if event.reason in POOL_FULL else f'"{event.reason}"'
            kinds.setdefault(f"rejected: {reason}", []).append(event)
        elif event not in pool.inferred:
            kinds.setdefault("matched", []).append(event)
    for result, lines in kinds.items():
        machines = tuple(machine_of(line.slot) for line in lines if line.slot)
        yield _Row(lines[0].time, -1, lines[-1].time, result, lines, (), machines, len(lines))
    if (wait := pool.wait_of(job)) and wait.job is not job:
        result = f"rejected under the id {wait.job.id} (inferred)"
        yield _Row(wait.first.time, -1, wait.last.time, result, [wait.first], repeats=wait.cycles)


def _fold(rows: list[_Row], by_claim: bool) -> list[_Row]:
    """A loop of up to three rows, such as start, hold and release, folds too."""
    keys = [(row.result, row.claim if by_claim else None) for row in rows]
    folded: list[_Row] = []
    start = 0
    while start < len(rows):
        period, end = 1, start + 1
        for length in range(1, _LONGEST_LOOP + 1):
            reach = start + length
            while reach < len(rows) and keys[reach] == keys[reach - length]:
                reach += 1
            if reach > end and reach - start >= (2 if length == 1 else 3 * length):
                period, end = length, reach
        folded += [_merged(rows[start + phase : end : period]) for phase in range(period)]
        start = end
    return folded


def _merged(rows: list[_Row]) -> _Row:
    return rows[0]._replace(
        last=max(row.last for row in rows),
        lines=[line for row in rows for line in row.lines],
        attempts=tuple(attempt for row in rows for attempt in row.attempts),
        machines=tuple(machine for row in rows for machine in row.machines),
        repeats=len(rows),
    )


def _document(row: _Row, job: Timeline, pool: Pool) -> doc.Step:
    one_a_file: dict[ev.Place, ev.Event] = {}
    for line in row.lines:
        one_a_file.setdefault(line.source, line)
    seconds = row.attempts[0].duration if len(row.attempts) == 1 and not row.attempts[0].never_ran else None
    return {
        "first": job.schedd.clock.iso(row.first),
        "last": job.schedd.clock.iso(max(row.first, row.last)),
        "count": row.repeats,
        "attempts": [attempt.number for attempt in row.attempts],
        "claim": row.claim,
        "machines": list(dict.fromkeys(filter(None, row.machines))),
        "result": re.sub("$|(?=, and)", f" after {duration(seconds)}", row.result, count=1) if seconds else row.result,
        "evidence": [cite(line, pool) for line in one_a_file.values()],
    }
