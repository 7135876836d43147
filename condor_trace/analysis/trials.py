"""The attempts of some jobs, laid out for comparing one place with the others."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property
from itertools import chain
from operator import attrgetter, itemgetter
from statistics import median
from typing import NamedTuple

from condor_trace.analysis.case import Case
from condor_trace.analysis.chance import chance_of, independent_failures
from condor_trace.analysis.failure import ANY_ENDING, Comparison, Failure, Signature, Tally
from condor_trace.analysis.failures import failures_of, may_have_failed
from condor_trace.model.folded import Listed, PlainRun, timeline_of
from condor_trace.model.jobs import SUBMIT_SIDE, Attempt, Timeline, start_of
from condor_trace.model.names import job_order

QUICK_SECONDS = 120
_NEARBY = 600
"""A success elsewhere shows that the jobs could work, if it ended no earlier than this before the first failure."""
_HOPELESS = 3


class Trials:
    """A place is a machine, or with `by_site` a glidein site."""

    def __init__(self, case: Case, scope: str, listed: Sequence[Listed], by_site: bool, breadth: int) -> None:
        self.scope, self._listed, self.by_site, self.breadth = scope, listed, by_site, breadth
        self._unfolded = [job for job in listed if type(job) is Timeline]
        self._runs = [job for job in listed if type(job) is PlainRun]
        self._place_of_run: Callable[[PlainRun], str | None] = attrgetter("where.site" if by_site else "where.machine")
        self.one_cluster = breadth == 0
        self.failures: dict[Signature, dict[str, list[Failure]]] = {}
        self.ended = Counter(filter(None, map(self._place_of_run, self._runs)))
        for job in self._unfolded:
            for attempt in job.attempts:
                if (place := self.place_of(attempt)) and attempt.outcome != "running" and not attempt.never_ran:
                    self.ended[place] += 1
            for failure in failures_of(case, job) if may_have_failed(job) else ():
                if failure.attempt and (place := self.place_of(failure.attempt)):
                    for signature in (failure.signature, ANY_ENDING) if failure.is_bare else (failure.signature,):
                        self.failures.setdefault(signature, {}).setdefault(place, []).append(failure)
                    self.ended[place] += failure.attempt.outcome == "running"
        self.all_ended = self.ended.total()

    def place_of(self, attempt: Attempt) -> str | None:
        return attempt.site if self.by_site else attempt.machine

    @cached_property
    def jobs(self) -> list[Timeline]:
        return list(map(timeline_of, self._listed))

    @cached_property
    def run_of(self) -> dict[Timeline, int]:
        """Jobs are of one run unless a job between them in the queue succeeded. It leaves out the plain runs."""
        plain, runs, successes = sorted(map(attrgetter("order"), self._runs)), {}, 0
        for order, job in sorted(((job_order(job.id), job) for job in self._unfolded), key=itemgetter(0)):
            successes += job.succeeded
            runs[job] = successes + bisect_left(plain, order)
        return runs

    def _good(self, went_well: Callable[[Attempt], object]) -> _Good:
        began: defaultdict[str, list[float]] = defaultdict(list)
        ended: defaultdict[str, list[float]] = defaultdict(list)
        for place, run in zip(map(self._place_of_run, self._runs), self._runs, strict=True):
            if place:
                offset = run.schedd.offset
                began[place].append(run.began - offset)
                ended[place].append(run.ended - offset)
        for attempt in (each for job in self._unfolded for each in job.attempts if went_well(each)):
            if place := self.place_of(attempt):
                began[place].append(start_of(attempt))
                ended[place].append((attempt.ended or float("inf")) - attempt.job.schedd.offset)
        for times in (*began.values(), *ended.values()):
            times.sort()
        return _Good(began, ended, sorted(chain.from_iterable(ended.values())))

    @cached_property
    def _started(self) -> _Good:
        return self._good(lambda attempt: attempt.program_began)

    @cached_property
    def _succeeded(self) -> _Good:
        return self._good(lambda attempt: attempt.succeeded)

    def successes_at(self, places: Iterable[str]) -> int:
        return sum(map(self._succeeded.at, places))

    @property
    def has_plain_runs(self) -> bool:
        return any(map(self._place_of_run, self._runs))

    def good_for(self, failure: Failure) -> _Good:
        """The attempts that got past the step at which this one failed."""
        return self._started if failure.attempt and failure.attempt.program_began is False else self._succeeded


class _Good(NamedTuple):
    began: dict[str, list[float]]
    ended: dict[str, list[float]]
    all_ended: list[float]

    def at(self, place: str, since: float = float("-inf")) -> int:
        times = self.began.get(place, [])
        return len(times) - bisect_left(times, since)

    def elsewhere(self, place: str, since: float = float("-inf")) -> int:
        own = self.ended.get(place, [])
        return len(self.all_ended) - bisect_left(self.all_ended, since) - len(own) + bisect_left(own, since)


class Spread:
    """Where one signature was seen among these attempts. Each question takes time in proportion to one place's."""

    def __init__(self, trials: Trials, by_place: dict[str, list[Failure]], long_runs_count: bool = False) -> None:
        """`long_runs_count` is for a run that no success on its machine follows."""
        self.trials, self._long_runs_count = trials, long_runs_count
        self.by_place = {place: sorted(own, key=lambda each: each.time) for place, own in by_place.items()}
        self.good = trials.good_for(next(iter(by_place.values()))[0])
        self.jobs_at = {place: {each.job for each in own} for place, own in by_place.items()}
        self.set_aside(frozenset())

    def set_aside(self, suspects: Set[str]) -> None:
        """Places that are, or may be, at fault themselves say nothing of what is usual."""
        self._suspects = suspects
        self._comparisons: dict[str, Comparison] = {}
        self._usual = Counter(job for place, jobs in self.jobs_at.items() if place not in suspects for job in jobs)
        self._usual_failures = self._usual.total()
        self._suspects_good = sum(map(self.good.at, suspects))
        self._suspects_ended = sum(self.trials.ended[place] for place in suspects)
        self._usual_attempts = sum(len(own) for place, own in self.by_place.items() if place not in suspects)

    def is_hopeless(self, place: str, fewest: int = _HOPELESS) -> bool:
        """Whether several jobs failed there, and none has gone well since."""
        return len(self.jobs_at[place]) >= fewest and not self.good.at(place, self.by_place[place][0].time)

    def hopeless(self, fewest: int = _HOPELESS) -> set[str]:
        return {place for place in self.by_place if self.is_hopeless(place, fewest)}

    def failed_elsewhere(self, place: str) -> int:
        return self._usual_failures - (0 if place in self._suspects else len(self.jobs_at[place]))

    def good_elsewhere(self, place: str, since: float = float("-inf")) -> int:
        others = self._suspects_good - (self.good.at(place) if place in self._suspects else 0)
        return max(0, self.good.elsewhere(place, since) - others)

    def has_witnesses(self, place: str, number: int) -> bool:
        return self.good.elsewhere(place, self.by_place[place][0].time - _NEARBY) >= number

    def worked_elsewhere(self, failure: Failure, place: str) -> bool:
        early = failure.attempt is not None and failure.attempt.program_began is False
        others = (each for each in failure.job.attempts if self.trials.place_of(each) not in (place, None))
        return any(each.program_began if early else each.succeeded for each in others)

    def chance(self, place: str) -> float:
        """The least over three periods: all the time, since the first failure, and since the last success."""
        own = self.by_place[place]
        if len(self.jobs_at[place]) < 2 or not self.has_witnesses(place, 1):
            return 1
        last_good = self.good.began.get(place, [float("-inf")])[-1]
        streak = [each for each in own if each.time > last_good]
        failed_elsewhere = self.failed_elsewhere(place)
        chances = [
            chance_of(
                self._weigh(place, own, streak), self.good.at(place), failed_elsewhere, self.good_elsewhere(place)
            )
        ]
        for period in (own, streak) if len(streak) < len(own) else (own,):
            if period and self.good.at(place, period[0].time) < self.good.at(place):
                # The period opens with a failure because it was chosen so, and that one does not count.
                since, failed = period[0].time, self._weigh(place, period, streak) - 1
                chances.append(
                    chance_of(failed, self.good.at(place, since), failed_elsewhere, self.good_elsewhere(place, since))
                )
        return min(chances) * len(chances)

    def _weigh(self, place: str, failures: list[Failure], streak: list[Failure]) -> int:
        """A job that failed so elsewhere too does not count, and one that worked elsewhere counts in full."""
        own = 0 if place in self._suspects else 1
        jobs = {each.job: each for each in failures if self._usual[each.job] <= own}
        proven = {job for job, failure in jobs.items() if self.worked_elsewhere(failure, place)}
        late = {each.job for each in streak} if self._long_runs_count else set()
        order, unproven = self.trials.run_of, jobs.keys() - proven
        return (
            len(proven)
            + independent_failures((order[job] for job in unproven & late), True)
            + independent_failures((order[job] for job in unproven - late), False)
        )

    @cached_property
    def is_seen_from_the_submit_host(self) -> bool:
        attempts = (each.attempt for own in self.by_place.values() for each in own)
        return any(each and each.seen_by & SUBMIT_SIDE for each in attempts)

    def comparison(self, place: str) -> Comparison:
        """Each failure there asks for it."""
        if place not in self._comparisons:
            self._comparisons[place] = self._compare(place)
        return self._comparisons[place]

    def _compare(self, place: str) -> Comparison:
        own, trials = self.by_place[place], self.trials
        signature = own[0].signature if len({each.signature for each in own}) == 1 else ANY_ENDING
        is_usual = place not in self._suspects
        elsewhere = Tally(
            self._usual_attempts - (len(own) if is_usual else 0),
            trials.all_ended - self._suspects_ended - (trials.ended[place] if is_usual else 0),
        )
        good_since = self.good.at(place, own[0].time)
        runs = [seconds for each in own if (seconds := each.seconds_run) is not None]
        return Comparison(
            place, trials.by_site, signature, trials.scope, trials.breadth, len(self.jobs_at[place]),
            Tally(len(own), trials.ended[place]), elsewhere, own[0].time, self.good.at(place) - good_since,
            good_since, self.good.at(place, own[-1].time + 1), bool(runs) and median(runs) <= QUICK_SECONDS,
        )  # fmt: skip
