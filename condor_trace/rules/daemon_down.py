"""A daemon was switched off, is never started, or has gone silent.

A startd that was shut down on purpose is planned work, and is only `info` unless a job can run nowhere else. A schedd,
a collector or a negotiator that stays off for longer than a restart takes is an error, because no job starts without
it.

A log that ends early may only have been copied early, so silence needs a second sign. For a machine, that is calls
that still fail well after it was last heard, or an ad that the collector dropped as stale. For the
negotiator, it is a schedd that cannot find it, or several missed cycles while its host's other logs go on.

A master that has started all its daemons, and not this one, probably lacks it in DAEMON_LIST. That is reported if it
used to start that daemon, if it starts the collector of a pool that has no negotiator, or if it starts no daemon that
handles jobs.

Start the daemon with condor_on, add it to DAEMON_LIST, or bring the host back.
"""

from collections.abc import Iterator

from condor_trace.analysis.case import Case, Group, Observation, once
from condor_trace.analysis.commands import host_argument
from condor_trace.analysis.lives.endings import Stop
from condor_trace.analysis.lives.life import Life, lives
from condor_trace.analysis.lives.silence import MISSED_CYCLES, MISSED_SECONDS, QUIET_SECONDS  # noqa: F401 - for the page
from condor_trace.analysis.waits.victims import came_back, cut_short, kept_waiting, went_down_in_a_crash
from condor_trace.model import events as ev
from condor_trace.model.findings import Diagnosis, Gap, Severity
from condor_trace.model.jobs import Attempt, start_of
from condor_trace.model.timetable import Timetable
from condor_trace.model.wording import count, duration
from condor_trace.reasons.connections import network_error
from condor_trace.rules import Rule

STAYS_OFF = 20
_NEEDED = ("schedd", "collector", "negotiator")
_MANNERS = {"peaceful": " (a peaceful shutdown)", "fast": " (a fast shutdown)"}


def _cause(life: Life) -> str:
    return f"{life.daemon} on {life.key.host}" if life.host else life.daemon


def _severity(case: Case, life: Life) -> Severity:
    if life.state == "silent":
        only_missed = all(isinstance(each, ev.NegotiatorMissing) for each in life.evidence)
        return "warning" if only_missed and case.pool.end - (life.since or 0) < MISSED_SECONDS else "error"
    if life.is_unlisted and life.daemon == "startd":
        return "warning"
    stays_off = life.state == "stopped" and case.pool.end - (life.since or 0) >= STAYS_OFF
    return "error" if stays_off and life.daemon in _NEEDED else "info"


def observe(case: Case) -> Iterator[Observation]:
    for life in (each for each in lives(case).values() if each.daemon in (*_NEEDED, "startd")):
        cause, severity = _cause(life), _severity(case, life)
        if life.state in ("stopping", "stopped", "silent") and not went_down_in_a_crash(case, life):
            yield Observation(cause, severity, life.evidence, machine=life.host)
            if life.state != "stopping" or life.daemon == "startd":
                yield from kept_waiting(case, life.key, cause, _of_a_victim(severity), life.evidence, life.host)
            for attempt in cut_short(case, life.key, life.since or 0, case.pool.end) if life.state == "silent" else ():
                if not came_back(attempt, life.since or 0):
                    yield Observation(cause, severity, life.evidence, attempt.job, attempt, life.host)
        for stop in life.stops:
            for attempt in _turned_away(case, life, stop):
                yield Observation(cause, "info", stop.lines, attempt.job, attempt, life.host)
            for attempt in cut_short(case, life.key, stop.time, stop.ended):
                if not came_back(attempt, stop.time) and (life.state == "stopped" or attempt.outcome == "lost"):
                    yield Observation(cause, _of_a_victim(severity), stop.lines, attempt.job, attempt, life.host)


def _turned_away(case: Case, life: Life, stop: Stop) -> list[Attempt]:
    """A schedd does not hear of a shutdown, and goes on sending jobs to the claims that it holds."""
    return _refusals(case, life.host or "").during(*stop.span) if life.daemon == "startd" else []


@once
def _refusals(case: Case, machine: str) -> Timetable[Attempt]:
    refused = (each for each in case.pool.attempts_on.get(machine, ()) if each.never_ran)
    return Timetable(refused, lambda each: (start_of(each), start_of(each)))


def _of_a_victim(severity: Severity) -> Severity:
    return "warning" if severity == "info" else severity


@once
def _lives_by_cause(case: Case) -> dict[str, Life]:
    return {_cause(life): life for life in reversed(lives(case).values())}


def describe(group: Group, case: Case) -> Diagnosis:
    life = _lives_by_cause(case)[group.cause]
    cut = {attempt.job for attempt in group.attempts if not attempt.never_ran}
    hurt = group.kept_waiting(case) + (f", and {count(len(cut), 'running job')} lost touch" if cut else "")
    if life.is_unlisted:
        return _never_started(life, hurt, case)
    return _silent(life, hurt, case) if life.state == "silent" else _switched_off(life, hurt, case)


def _never_started(life: Life, hurt: str, case: Case) -> Diagnosis:
    host, name = host_argument(case.pool, life.host), life.daemon.upper()
    what = f"the master on {life.key.host or 'this host'} starts no {life.daemon}"
    why = f"its DAEMON_LIST probably lacks {name}"
    notes = [
        f"It has run since {case.when(life.since or 0)}. condor_on cannot start a daemon that is not in that list."
    ]
    if life.daemon == "startd" and not life.stops and not life.crashes:
        notes.append("It starts no other daemon that handles jobs either, so this host is taken for an execute host.")
    return Diagnosis(
        f"{what}{hurt}: {why}",
        "site",
        "inferred",
        notes,
        [f"condor_config_val -v DAEMON_LIST  # on {host}", f"condor_restart  # as root on {host}, after the fix"],
        gist=f"{what}: {why}",
        remedy=f"Unless that is meant, the site should add {name} to DAEMON_LIST there, and restart HTCondor.",
        cause="daemon-not-listed",
        certainty="sure",
        ongoing=True,
    )


def _switched_off(life: Life, hurt: str, case: Case) -> Diagnosis:
    stop, host = life.stops[-1], host_argument(case.pool, life.host)
    is_off = life.state in ("stopping", "stopped")
    verb = "is being shut down" if life.state == "stopping" else "was shut down"
    what = f"{life.title} {verb} on purpose{_MANNERS.get(stop.manner, '')}"
    if not is_off:
        remedy = (
            "Nothing is needed, as it runs again. A shorter break, or a longer job_lease_duration, lets jobs reconnect."
        )
        return Diagnosis(f"{what} at {case.when(stop.time)}{hurt}", "site", gist=what, remedy=remedy, ongoing=False)
    master = lives(case).get(life.key._replace(name="master"))
    if master and master.state in ("stopping", "stopped"):
        step = f"systemctl start condor  # as root on {host}"
    else:
        step = f"condor_on -{life.daemon} -name {host}  # as an administrator"
    remedy = f"The site should start the {life.daemon} again, unless it is meant to stay off."
    if life.daemon == "startd":
        remedy += " A job whose requirements allow another machine need not wait for it."
    return Diagnosis(
        f"{what} at {case.when(stop.time)}{' and is still off' if life.state == 'stopped' else ''}{hurt}",
        "site",
        next_steps=[step],
        gist=what,
        remedy=remedy,
        cause="daemon-switched-off",
        ongoing=True,
    )


def _silent(life: Life, hurt: str, case: Case) -> Diagnosis:
    sign, host, since = life.evidence[0], host_argument(case.pool, life.host), case.when(life.since or 0)
    lasted = duration(case.pool.end - (life.since or 0))
    notes, gaps = [], []
    if life.daemon == "startd":
        what, when = f"{life.key.host} has been silent", f" since {since} ({lasted})"
        if not any(each.source.daemon == "startd" for each in life.evidence):
            when = f" since {since} or earlier"
        remedy = f"The site should see whether {life.key.host} has power and a network, and start HTCondor on it."
        steps = [f"ping -c 3 {host}", f"systemctl status condor  # on {host}"]
    elif isinstance(sign, ev.Asked) and sign.reason:
        what, when = f"{life.title} does not answer", ""
        remedy = f"The site should see whether the {life.daemon} runs, and whether this host can reach it."
        steps = ["condor_who -daemons  # on its host"]
    else:
        missing = isinstance(sign, ev.NegotiatorMissing | ev.Asked)
        what = "the pool has no negotiator" if missing else f"{life.title} has gone silent"
        when = "" if isinstance(sign, ev.Asked) else f" (since {since})"
        where = host if life.host else "the central manager"
        steps = [f"condor_on -{life.daemon}  # as root on {where}"]
        if life.host:
            remedy = (
                f"The site should start the {life.daemon} again, "
                "or restart it if it hangs. Its MasterLog says why it stopped."
            )
        else:
            remedy = (
                f"The site should start the {life.daemon}, or restart it if it hangs. If DAEMON_LIST lacks "
                f"{life.daemon.upper()}, it must add that and restart HTCondor instead."
            )
            steps.insert(0, f"condor_config_val DAEMON_LIST  # on {where}")
            gaps = [Gap("Whether it stopped or was never started is in the MasterLog of the central manager.")]
    if isinstance(sign, ev.ConnectFailed) or (isinstance(sign, ev.Asked) and sign.reason):
        notes.append(f"The last call to it failed with: {network_error(sign.reason)}.")
    elif isinstance(sign, ev.AdExpired):
        notes.append("The collector dropped its ad, because it was no longer renewed.")
    if any(isinstance(each, ev.Routine) and each.source.daemon == life.daemon for each in life.evidence):
        notes.append("Its own log stops then, with no line about a shutdown.")
    gist = what.replace("has been silent", "has gone silent")
    return Diagnosis(
        f"{what}{when}{hurt}", "site", "inferred", notes, steps, gaps, (), gist, remedy, "daemon-silent", "sure", True
    )


RULE = Rule(
    "a daemon is down",
    observe,
    describe,
    about=[ev.AdminOrder, ev.NegotiatorMissing, ev.AdExpired],
    hides=["connection-lost", "daemon-crashed", "activation-refused", "machine-unreachable"],
    needs=["master"],
)
