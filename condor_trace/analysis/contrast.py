"""Does a failure follow the machine or the job? docs/blame.md gives the method.

Its own cluster is asked first, as `job` can read that quickly. Only where the cluster does not decide are the
owner's other jobs, and all jobs, compared.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from condor_trace.analysis.accounts import sign_of_another_account
from condor_trace.analysis.case import Case, once
from condor_trace.analysis.chance import chance_of
from condor_trace.analysis.circumstances import VARY_BY_JOB, onset, port_holder
from condor_trace.analysis.failure import ANY_ENDING, MACHINES_OWN_ERRNOS, Blame, Comparison, Failure, Signature
from condor_trace.analysis.failures import failures_of, may_have_failed
from condor_trace.analysis.neighbours import ITS_SHARE
from condor_trace.analysis.trials import Spread, Trials
from condor_trace.model.findings import Certainty, FixBy
from condor_trace.model.folded import Listed, PlainRun, timeline_of
from condor_trace.model.jobs import Attempt, Timeline
from condor_trace.reasons.cause import Retry, Suspect

FALSE_ALARMS = 0.03
"""The chance that is allowed of blaming any sound machine, shared out among all the comparisons in a pool."""
SURE = 1e-4
_BEYOND_DOUBT = 1e-9
"""No pool has so many comparisons that this would not be enough."""
_ENOUGH_FAILURES = {Suspect.ENVIRONMENT: 2, Suspect.SLOWNESS: 3}
"""Where the message points at the machine, so many failures there and as many successes elsewhere will do."""
_ONE_WAY = 0.8
_ROUNDS = 4
_ALONE_JOBS, _ALONE_CLUSTERS, _ALONE_SHARE = 10, 4, 0.9
_MOST_KEPT = 500
_SAME_TROUBLE = 3600
_FLAKY_JOBS, _SUSPICIOUS = 3, 0.05
_HOLE_JOBS, _HOLE_SHARE = 5, 0.9


@once
def blame(case: Case, failure: Failure) -> Blame:
    suspect, machine = failure.reason.cause.suspect, machine_of_failure(failure)
    if suspect is Suspect.JOB:
        return Blame("user", "sure")
    if suspect is Suspect.SITE:
        return Blame("site", "sure")
    if machine is None:
        return _by_its_words(failure, None)
    case.compares("cluster")
    spread = in_its_cluster(case, failure)
    if suspect in (Suspect.MACHINE, Suspect.LIKELY_MACHINE):
        return _of_the_machine_unless(case, failure, machine)
    if line := sign_of_another_account(case, failure, machine, spread.by_place):
        return Blame("site", "likely", machine, other_account=line)
    if neighbour := port_holder(case, failure):
        return Blame("user", "likely", neighbour=neighbour)
    if failure.ending and (began := onset(case, spread)) and _is_since(failure, began.time):
        return Blame("user", "unclear", onset=began)
    found = _of_its_place(case, failure, machine)
    if found and failure.reason.cause.name == "illegal-instruction" and not spread.good.at(machine):
        return Blame("user", "likely", None, found.comparison)  # an older processor is no fault
    return found or _by_its_words(failure, spread)


def _is_since(failure: Failure, time: float) -> bool:
    return failure.attempt is not None and (failure.attempt.ended or 0) - failure.job.schedd.offset >= time


def _of_its_place(case: Case, failure: Failure, machine: str) -> Blame | None:
    for by_site in (True, False):
        if found := _decided_in_cluster(case, failure, by_site):
            return found
    if _follows_the_job(_without_the_worst(case, _of_cluster(case, failure, False), failure.signature), machine):
        return None
    needs_a_success = failure.kind == "failed" and failure.reason.facts.errno not in MACHINES_OWN_ERRNOS
    case.compares("successes" if needs_a_success and not failure.job.owner else "pool")
    return (
        _decided_in_pool(case, failure)
        or _akin(case, failure, machine)
        or _fails_everyone(case, failure, machine)
        or _in_a_known_hole(case, failure, machine)
    )


def machine_of_failure(failure: Failure) -> str | None:
    """A failure on the submit host is no machine's, though the job had been sent to one."""
    if failure.attempt is None or failure.reason.facts.side == "submit":
        return None
    by_shadow = failure.reason.cause.name == "initial-folder-unusable" and not failure.reason.facts.slot
    return None if by_shadow else failure.attempt.machine


def _by_its_words(failure: Failure, spread: Spread | None) -> Blame:
    suspect = failure.reason.cause.suspect
    on_several = spread is not None and len(spread.by_place) > 1
    if spread and failure.is_bare and suspect is not Suspect.LIKELY_JOB and may_be_flaky(spread):
        return Blame("user", "unclear")
    if suspect in (Suspect.MACHINE, Suspect.LIKELY_MACHINE):
        return Blame("site", "likely")
    if suspect is not Suspect.UNKNOWN:
        return Blame("user", "sure" if on_several else "likely")
    first: FixBy = "user" if failure.kind in ("failed", "held") else "site"
    cleared = spread is not None and (on_several or any(map(spread.good.at, spread.by_place)))
    return Blame(first, "likely" if failure.ending and cleared else "unclear")


def may_be_flaky(spread: Spread) -> bool:
    """Whether one machine has all these failures, and its successes do not clear it.

    They do not where only its own logs are given, or where the other machines have done much better.
    """
    if len(spread.by_place) > 1:
        return False
    [machine] = spread.by_place
    elsewhere, failed = spread.good.elsewhere(machine), len(spread.jobs_at[machine])
    if not elsewhere:
        return not spread.is_seen_from_the_submit_host
    return failed >= _FLAKY_JOBS and chance_of(failed, spread.good.at(machine), 0, elsewhere) <= _SUSPICIOUS


def _of_the_machine_unless(case: Case, failure: Failure, machine: str) -> Blame:
    """The words point at the machine. They are overruled where one job meets them wherever it goes."""
    spread = in_its_cluster(case, failure)
    comparison = spread.comparison(machine) if spread.good.elsewhere(machine) else None
    if failure.reason.cause.suspect is Suspect.MACHINE:
        return Blame("site", "sure", machine, comparison)
    tried = _machines_tried(case, failure.job)
    if len(tried) > 1 and all(failure.job in spread.jobs_at.get(place or "", ()) for place in tried):
        case.compares("pool")
        everyone = _trials(case, "all", None, False).good_for(failure)
        if all(everyone.at(place, spread.by_place[place][0].time) for place in tried if place):
            return Blame("user", "likely")
    is_shown = len(spread.jobs_at[machine]) > 1 and spread.has_witnesses(machine, 2)
    return Blame("site", "sure" if is_shown else "likely", machine, comparison)


@once
def _machines_tried(_case: Case, job: Timeline) -> set[str | None]:
    return {each.machine for each in job.attempts if not each.never_ran}


# Which attempts are compared


@once
def _trials(case: Case, level: str, key: object, by_site: bool) -> Trials:
    if isinstance(key, Timeline):
        return Trials(case, f"cluster {key.cluster}", case.pool.listed_cluster(key), by_site, 0)
    if level == "owner":
        return Trials(case, f"{key}'s jobs", _jobs_by_owner(case)[key], by_site, 1)
    return Trials(case, "all jobs", case.pool.listed, by_site, 2)


@once
def _jobs_by_owner(case: Case) -> dict[object, list[Listed]]:
    jobs: dict[object, list[Listed]] = {}
    for owner, own in groupby(case.pool.listed, attrgetter("owner")):
        jobs.setdefault(owner, []).extend(own)
    return jobs


def _of_cluster(case: Case, failure: Failure, by_site: bool) -> Trials:
    return _trials(case, "cluster", timeline_of(case.pool.listed_cluster(failure.job)[0]), by_site)


def in_its_cluster(case: Case, failure: Failure) -> Spread:
    """For a failure that has a machine."""
    return _plain_spread(case, _of_cluster(case, failure, False), failure.signature)


@once
def _plain_spread(case: Case, trials: Trials, signature: Signature) -> Spread:
    return Spread(trials, trials.failures[signature])


@once
def _without_the_worst(case: Case, trials: Trials, signature: Signature) -> Spread:
    """Machines that are at fault beyond doubt say nothing of how often these jobs usually fail."""
    spread = Spread(trials, trials.failures[signature])
    spread.set_aside(set(_places_at_fault(case, trials, signature, _BEYOND_DOUBT)))
    return spread


def _wider(case: Case, failure: Failure, by_site: bool) -> Iterator[Trials]:
    """Each only if it holds more jobs than the one before."""
    size = len(case.pool.listed_cluster(failure.job))
    if failure.job.owner and len(_jobs_by_owner(case)[failure.job.owner]) > size:
        size = len(_jobs_by_owner(case)[failure.job.owner])
        yield _trials(case, "owner", failure.job.owner, by_site)
    if case.pool.job_count > size:
        yield _trials(case, "all", None, by_site)


@once
def _comparisons_in_pool(case: Case) -> int:
    """How many times a machine could be blamed by chance: once for each cluster, owner and the whole pool."""
    comparisons = 0
    for attempts in case.pool.attempts_on.listed.values():
        jobs: list[Listed] = [each for each in attempts if type(each) is PlainRun]
        jobs += {each.job for each in attempts if type(each) is Attempt}
        groups = Counter[tuple[object, ...]](map(attrgetter("schedd", "cluster", "owner"), jobs))
        scopes: defaultdict[object, list[tuple[object, ...]]] = defaultdict(list)
        for group in groups:
            for scope in (group[:2], group[2], "all"):
                scopes[scope].append(group)
        comparisons += len({tuple(own) for own in scopes.values() if len(own) > 1 or groups[own[0]] > 1})
    return max(1, comparisons)


# The tests


def _follows_the_job(spread: Spread, machine: str) -> bool:
    """Other machines fail these jobs the same way, and at least half as often."""
    failed, elsewhere = len(spread.jobs_at[machine]), spread.failed_elsewhere(machine)
    if elsewhere < 2 or (spread.good.all_ended and spread.is_hopeless(machine)):
        return False
    rate_here = failed / (failed + spread.good.at(machine))
    return elsewhere / (elsewhere + spread.good_elsewhere(machine)) >= rate_here / 2


@once
def _places_at_fault(case: Case, trials: Trials, signature: Signature, allowed: float) -> dict[str, Blame]:
    """Each round sets the places that are found aside, so that many bad ones do not hide each other."""
    failures = trials.failures.get(signature, {})
    if not trials.one_cluster:
        failures = _without_the_jobs_own(case, failures)
    if not failures:
        return {}
    long_runs_count = trials.one_cluster and (
        allowed <= _BEYOND_DOUBT or _is_seen_nowhere_else(case, trials, signature)
    )
    spread, chances = Spread(trials, failures, long_runs_count), dict[str, float]()
    spread.set_aside(spread.hopeless())
    for _ in range(_ROUNDS):
        new = {place: each for place in failures if place not in chances and (each := spread.chance(place)) <= allowed}
        if not new:
            break
        chances |= new
        spread.set_aside(spread.hopeless() | set(chances))
    spread.set_aside(set(chances))
    if signature == ANY_ENDING:
        chances = {place: each for place, each in chances.items() if _ends_in_many_ways(failures[place])}
    return {place: _of_a_place(spread, place, "sure" if each <= SURE else "likely") for place, each in chances.items()}


def _ends_in_many_ways(failures: list[Failure]) -> bool:
    return max(Counter(each.signature for each in failures).values()) < _ONE_WAY * len(failures)


def _is_seen_nowhere_else(case: Case, trials: Trials, signature: Signature) -> bool:
    """Where jobs fail in runs all over the pool, one more run means nothing."""
    return len(_trials(case, "all", None, trials.by_site).failures[signature]) == 1


def _without_the_jobs_own(case: Case, failures: dict[str, list[Failure]]) -> dict[str, list[Failure]]:
    """A cluster that fails on every machine says nothing against the one that happened to get most of it."""
    kept = {place: [each for each in own if not _is_the_clusters_own(case, each)] for place, own in failures.items()}
    return {place: own for place, own in kept.items() if own}


def _is_the_clusters_own(case: Case, failure: Failure) -> bool:
    if machine_of_failure(failure) is None:
        return True
    if _of_cluster(case, failure, False).has_plain_runs:
        return False
    spread = in_its_cluster(case, failure)
    return len(spread.by_place) > 1 and not spread.good.all_ended


@once
def _places_that_lack(case: Case, trials: Trials, signature: Signature, enough: int) -> dict[str, Blame]:
    """For a message that points at the machine: the same thing is missing there, and nowhere else."""
    spread = Spread(trials, trials.failures[signature])
    hopeless = spread.hopeless(1)
    spread.set_aside(hopeless)
    found = {}
    for place in hopeless if hopeless == set(spread.by_place) else ():
        own = spread.by_place[place]
        reason = own[0].reason
        is_one_thing = reason.cause.name not in VARY_BY_JOB or len({each.reason.facts.text for each in own}) == 1
        may_pass = reason.cause.retry is Retry.HELPS or reason.facts.side == "server" or enough > 2
        proven = not may_pass and all(spread.worked_elsewhere(each, place) for each in own)
        if proven or (is_one_thing and len(spread.jobs_at[place]) >= enough and spread.has_witnesses(place, enough)):
            found[place] = _of_a_place(spread, place, "sure" if spread.chance(place) <= SURE else "likely")
    return found


def _of_a_place(spread: Spread, place: str, certainty: Certainty) -> Blame:
    return Blame("site", certainty, None if spread.trials.by_site else place, spread.comparison(place))


def _blame_in(found: dict[str, Blame], trials: Trials, failure: Failure) -> Blame | None:
    """A site is blamed only for what several of its machines do."""
    place = trials.place_of(failure.attempt) if failure.attempt else None
    if place is None or place not in found:
        return None
    if trials.by_site:
        machines = (machine_of_failure(each) for each in trials.failures[failure.signature][place])
        if all(machine == machine_of_failure(failure) for machine in machines):
            return None
    return found[place]


def _has_place(failure: Failure, by_site: bool) -> bool:
    return not by_site or bool(failure.attempt and failure.attempt.site)


def _decided_in_cluster(case: Case, failure: Failure, by_site: bool) -> Blame | None:
    if not _has_place(failure, by_site):
        return None
    trials = _of_cluster(case, failure, by_site)
    found = _blame_in(_places_at_fault(case, trials, failure.signature, _BEYOND_DOUBT), trials, failure)
    if not found and (enough := _ENOUGH_FAILURES.get(failure.reason.cause.suspect)):
        found = _blame_in(_places_that_lack(case, trials, failure.signature, enough), trials, failure)
    return found


def _decided_in_pool(case: Case, failure: Failure) -> Blame | None:
    allowed = FALSE_ALARMS / _comparisons_in_pool(case)
    for by_site in (each for each in (True, False) if _has_place(failure, each)):
        scopes = [_of_cluster(case, failure, by_site), *_wider(case, failure, by_site)]
        for trials in reversed(scopes[:1] if _is_the_clusters_own(case, failure) else scopes):
            for signature in (ANY_ENDING, failure.signature) if failure.is_bare else (failure.signature,):
                found = _blame_in(_places_at_fault(case, trials, signature, allowed), trials, failure)
                if found and found.comparison and _is_part_of(case, failure, found.comparison):
                    return found
    return None


def _is_part_of(case: Case, failure: Failure, seen: Comparison) -> bool:
    """A machine that is bad for one user's jobs is not to blame for another user's odd failure there."""
    if seen.breadth < 2 or not failure.job.owner:
        return True
    own = _trials(case, "owner", failure.job.owner, seen.is_site)
    failed = len(own.failures.get(seen.signature, {}).get(seen.place, ()))
    return failed / own.ended[seen.place] >= ITS_SHARE * seen.here.failed / seen.here.of


def _fails_everyone(case: Case, failure: Failure, machine: str) -> Blame | None:
    """One machine's own logs show no other to compare it with. Unrelated programs do not all fail in the same way."""
    if failure.kind != "failed" or len(case.pool.attempts_on) > 1:
        return None
    return _if_nearly_all_fail(case, failure.signature, machine)


@once
def _if_nearly_all_fail(case: Case, signature: Signature, machine: str) -> Blame | None:
    trials = _trials(case, "all", None, False)
    spread = _plain_spread(case, trials, signature)
    jobs = spread.jobs_at[machine]
    users, clusters = {job.owner for job in jobs} - {None}, {(job.schedd, job.cluster) for job in jobs}
    are_unrelated = len(jobs) >= _ALONE_JOBS and len(clusters) >= _ALONE_CLUSTERS and len(users) > 1
    is_nearly_all = len(spread.by_place[machine]) >= _ALONE_SHARE * trials.ended[machine]
    return _of_a_place(spread, machine, "likely") if are_unrelated and is_nearly_all else None


def _in_a_known_hole(case: Case, failure: Failure, machine: str) -> Blame | None:
    """A job with too few siblings to compare, which ends as all others do on a machine that is shown to be bad."""
    if failure.kind != "failed" or in_its_cluster(case, failure).good.at(machine, failure.time):
        return None
    for other, found in _holes(case, machine):
        is_alike = other.ending == failure.ending and (failure.is_bare or other.signature == failure.signature)
        if is_alike and found.comparison and _is_since(failure, found.comparison.since):
            good = _trials(case, "all", None, False).good_for(failure)
            if good.at(machine, found.comparison.since) <= (1 - _HOLE_SHARE) * found.comparison.here.failed:
                return found._replace(certainty="likely")
    return None


@once
def _holes(case: Case, machine: str) -> list[tuple[Failure, Blame]]:
    """For each cluster and signature that show this machine to be at fault, one failure and its blame."""
    first: dict[object, Failure] = {}
    for signature, places in _trials(case, "all", None, False).failures.items():
        for each in places.get(machine, ()) if signature != ANY_ENDING else ():
            if each.kind == "failed":
                first.setdefault((each.job.schedd, each.job.cluster, signature), each)
    many = (each for each in first.values() if len(in_its_cluster(case, each).jobs_at[machine]) >= _HOLE_JOBS)
    blames = ((each, _decided_in_cluster(case, each, False) or _decided_in_pool(case, each)) for each in many)
    return [(each, found) for each, found in blames if found and found.machine]


def _akin(case: Case, failure: Failure, machine: str) -> Blame | None:
    """A program that finds a disk full, where HTCondor has just found it so for another job."""
    errno = failure.reason.facts.errno
    for other in _machines_own(case, machine) if errno in MACHINES_OWN_ERRNOS else ():
        if other.reason.facts.errno == errno and abs(other.time - failure.time) <= _SAME_TROUBLE:
            return Blame("site", "likely", machine, None, other)
    return None


@once
def _machines_own(case: Case, machine: str) -> list[Failure]:
    jobs = dict.fromkeys(each.job for each in case.pool.attempts_on.get(machine, ()) if may_have_failed(each.job))
    own = (each for job in jobs for each in failures_of(case, job) if machine_of_failure(each) == machine)
    return [each for each in own if each.reason.cause.suspect in (Suspect.MACHINE, Suspect.LIKELY_MACHINE)]


def owners_hurt(case: Case, seen: Comparison) -> set[str | None]:
    """Whose jobs have failed so at that place, of all jobs."""
    case.compares("pool")
    failures = _trials(case, "all", None, seen.is_site).failures.get(seen.signature, {})
    return {each.job.owner for each in failures.get(seen.place, ())}


def compared_with(case: Case) -> set[Timeline]:
    """The jobs in question, their siblings, and the jobs that ran nearest in time to them, anywhere."""
    times = [attempt.began for job in case.jobs for attempt in job.attempts] or [0]
    machines = {attempt.machine for job in case.jobs for attempt in job.attempts}
    attempts = (each for own in case.pool.attempts_on.values() for each in own)
    nearest = sorted(attempts, key=lambda each: abs(each.began - times[-1]))
    here = [each for each in nearest if each.machine in machines][:_MOST_KEPT]
    cluster = set(case.pool.cluster(case.jobs[0]))
    siblings = [each for each in nearest if each.job in cluster][:_MOST_KEPT]
    return {*case.jobs, *(each.job for each in (*here, *siblings, *nearest[:_MOST_KEPT]))}
