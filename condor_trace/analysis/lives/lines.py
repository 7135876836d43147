"""Sorts the lines about daemons by the daemon that they are about, and puts them on one clock."""

from __future__ import annotations

from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from condor_trace.analysis.case import Case, once
from condor_trace.model import events as ev
from condor_trace.model.daemons import DaemonLog
from condor_trace.model.names import LONG_LIVED_DAEMONS, machine_of, short_host
from condor_trace.model.timetable import Timetable

_OF_A_CHILD = (ev.ChildStarted, ev.ChildDied, ev.ChildExited, ev.ChildUnstartable, ev.RestartPlanned, ev.AdminOrder)
_TIDYING, _GROWING_DELAYS = 30, 3
_PER_JOB = ("shadow", "starter", "eventlog", "jobads", "audit", "dagman", "queries")


class Daemon(NamedTuple):
    host: str
    """Its short name, which is empty where no log gives one."""
    name: str


class Lines:
    def __init__(self, host: str | None) -> None:
        self.host = host
        self.log: DaemonLog | None = None
        self.own: list[ev.Event] = []
        self.masters: list[ev.Event] = []
        """What the master of its host logs of it."""


def key_of(host: str | None, name: str) -> Daemon:
    return Daemon(short_host(machine_of(host or "")), name)


@once
def lines_by_daemon(case: Case) -> dict[Daemon, Lines]:
    pool, daemons = case.pool, dict[Daemon, Lines]()
    offsets = {key_of(each.name, "").host: each.offset for each in pool.schedds}

    def lines_of(event: ev.Event, name: str) -> Lines:
        key = key_of(event.source.host, name)
        return daemons.get(key) or daemons.setdefault(key, Lines(event.source.host))

    def offset_of(event: ev.Event) -> float:
        is_submit_side = event.source.daemon in ("schedd", "master")
        return offsets.get(key_of(event.source.host, "").host, 0) if is_submit_side else 0

    def moved(event: ev.Event) -> ev.Event:
        return event.replace(time=event.time - offset) if (offset := offset_of(event)) else event

    for log in sorted(pool.daemon_logs, key=lambda each: each.last_line.time):
        own = log._replace(first=log.first - offset_of(log.last_line), last_line=moved(log.last_line))
        lines_of(log.last_line, log.last_line.source.daemon).log = own
    programs: dict[tuple[ev.Place, str], str] = {}
    before: ev.Event | None = None
    for event in (each for each in pool.incidents if each.source.daemon not in _PER_JOB):
        if not isinstance(event, _OF_A_CHILD):
            lines_of(event, _writer(event)).own.append(moved(event))
            continue
        if isinstance(event, ev.RestartPlanned) and isinstance(before, ev.ChildDied | ev.ChildExited):
            programs[event.source, event.path] = before.program.lower()  # a wrapper's name need not tell
        path = getattr(event, "path", "")
        name = getattr(event, "program", "").lower() or programs.get((event.source, path)) or _named_in(path)
        lines_of(event, name).masters.append(moved(event))
        before = event
    for lines in daemons.values():
        lines.own.sort(key=attrgetter("time"))
        _unmask_deaths(lines)
    return daemons


def _unmask_deaths(lines: Lines) -> None:
    """A startd that meets a fatal error tidies up and exits with 0, as if it had been told to stop."""
    fatal: ev.Event | None = None
    last_words: list[float] = []
    own = []
    for line in lines.own:
        if isinstance(line, ev.FatalError | ev.DaemonStarted):
            fatal = line if isinstance(line, ev.FatalError) else None
        if fatal and isinstance(line, ev.DaemonExited) and not line.status and line.time - fatal.time <= _TIDYING:
            last_words.append(line.time)
        else:
            own.append(line)
    lines.own = own
    unbidden, deaths = set(_unbidden_exits(lines)), Timetable(last_words, lambda time: (time, time + 2))
    lines.masters = [
        ev.ChildDied(**vars(line), reason="exited with status 0, though nobody told it to")
        if isinstance(line, ev.ChildExited) and (line in unbidden or deaths.at(line.time))
        else line
        for line in lines.masters
    ]


def _unbidden_exits(lines: Lines) -> list[ev.Event]:
    """The master waits longer before each new start only of a daemon that keeps failing."""
    if any(isinstance(each, ev.ShutdownOrdered | ev.AdminOrder) for each in (*lines.own, *lines.masters)):
        return []
    delays = {
        end: plan.seconds
        for end, plan in pairwise(lines.masters)
        if isinstance(end, ev.ChildExited) and isinstance(plan, ev.RestartPlanned)
    }
    return list(delays) if len(set(delays.values())) >= _GROWING_DELAYS else []


def _named_in(path: str) -> str:
    """An order that names no daemon is the master's."""
    program = path.replace("\\", "/").rpartition("/")[2].lower().removeprefix("condor_").removesuffix(".exe")
    return next((name for name in LONG_LIVED_DAEMONS if name in program), program or "master")


def _writer(event: ev.Event) -> str:
    if event.source.daemon != "other":
        return event.source.daemon
    stem = event.source.path.rpartition("/")[2].lower().partition("log")[0]
    return {"jobrouter": "job_router", "sharedport": "shared_port"}.get(stem, stem if stem.isalpha() else "daemon")
