"""Finds the submit files that may be a job's. A sweep can have one for each job, so none is tried without a reason."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from condor_trace.model.jobs import Timeline
from condor_trace.parsers import submit
from condor_trace.reading.closest import Closest, from_its_start

_CLUSTER, _PROC, _NODE = "\1", "\2", "\3"
"""These stand for the macros in a path that is expanded for no job in particular."""
_MACRO = re.compile(f"[{submit.ANYTHING}{_CLUSTER}{_PROC}{_NODE}]")
_NUMBER = re.compile(r"\d+")


def name_in(path: str) -> str:
    return path.rpartition("/")[2]


class Description:
    """The commands in force at one `queue` statement."""

    def __init__(self, path: str, commands: dict[str, str]) -> None:
        self.path, self.commands = path, commands
        self.log, self.error = (self._path_for(name, f"{_CLUSTER}.{_PROC}", _NODE) for name in ("log", "error"))

    def _path_for(self, command: str, job_id: str, node: str | None) -> str:
        path, folder = (
            submit.expand(self.commands.get(name, ""), self.commands, job_id, node) for name in (command, "initialdir")
        )
        return path and str(PurePosixPath(folder, path)).replace("\\", "/")

    def error_of(self, job: Timeline) -> str:
        return self._path_for("error", job.id, job.node)

    def names(self, command: str, job: Timeline, path: str) -> bool:
        """By the file's name alone, as the folder may have been copied."""
        return bool(name_pattern(self._path_for(command, job.id, job.node)).fullmatch(name_in(path)))


def name_pattern(path: str) -> re.Pattern[str]:
    first, *others = name_in(path).split(submit.ANYTHING)
    between = "".join(f"(?>.*?{re.escape(each)})" for each in others[:-1])
    return re.compile(re.escape(first) + between + (f".*{re.escape(others[-1])}" if others else ""))


class _Paths:
    """Paths with macros, by how the name of their file begins and ends."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ends: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for path in filter(None, paths):
            first, *others = _MACRO.split(name_in(path))
            self._by_ends[first, others[-1] if others else ""].append(path)
        self._lengths = sorted({(len(first), len(last)) for first, last in self._by_ends})

    def that_may_name(self, path: str) -> Iterator[str]:
        name = name_in(path)
        for first, last in (each for each in self._lengths if sum(each) <= len(name)):
            yield from self._by_ends.get((name[:first], name[len(name) - last :]), ())


class _Alike:
    """Descriptions that have the same `log`, or the same `error`."""

    def __init__(self, members: list[Description]) -> None:
        self.members = members
        self._parts: dict[tuple[str, ...], _Alike] = {}
        self.with_a_file: list[Description] | None = None

    @cached_property
    def by_error(self) -> dict[str, _Alike]:
        return _grouped(self.members, "error")

    @cached_property
    def _closest(self) -> Closest[Description]:
        return Closest(self.members)

    def beside(self, path: str) -> _Alike:
        start = self._closest.start(from_its_start(path))
        return self._parts.get(start) or self._parts.setdefault(start, _Alike(self._closest[start]))


def _grouped(descriptions: Iterable[Description], command: str) -> dict[str, _Alike]:
    groups: defaultdict[str, list[Description]] = defaultdict(list)
    for each in descriptions:
        groups[getattr(each, command)].append(each)
    return {value: _Alike(members) for value, members in groups.items()}


class Descriptions:
    def __init__(self, descriptions: Sequence[Description], file_names: Iterable[str]) -> None:
        self.all, self._file_names = descriptions, file_names
        self._by_log, self._by_error = _grouped(descriptions, "log"), _grouped(descriptions, "error")
        self._logs, self._errors = _Paths(self._by_log), _Paths(self._by_error)

    def _of_its_log(self, job: Timeline, event_log: str) -> Iterator[_Alike]:
        """The same relative path in two folders is two files, so only the submit files nearest to the log count."""
        for log in self._logs.that_may_name(event_log):
            alike = self._by_log[log]
            if alike.members[0].names("log", job, event_log):
                yield alike if len(alike.members) == 1 or log.startswith(("/", "..")) else alike.beside(event_log)

    def only_one_of(self, job: Timeline, event_log: str) -> Description | None:
        """The only one that names the job's event log, or of several, the only one that names its stderr too."""
        groups = list(self._of_its_log(job, event_log))
        if job.stderr:
            errors = list(self._errors.that_may_name(job.stderr))
            groups = [group.by_error[error] for group in groups for error in errors if error in group.by_error]
            groups = [group for group in groups if group.members[0].names("error", job, job.stderr)]
        return groups[0].members[0] if len(groups) == 1 and len(groups[0].members) == 1 else None

    def with_its_stderr(self, job: Timeline, event_log: str) -> Iterator[Description]:
        """Those whose `error` has the job's cluster or node in it, and those that name its event log."""
        errors = [*self._errors_by_cluster.get(job.cluster, ()), *self._errors_of_any_job]
        errors += [error for error in self._given_errors if job.node in error] if job.node else ()
        for error in errors:
            if job.node or _CLUSTER in error:
                yield self._by_error[error].beside(event_log).members[0]
        for group in self._of_its_log(job, event_log):
            if group.with_a_file is None:
                group.with_a_file = self._with_a_file(group)
            yield from group.with_a_file

    def _with_a_file(self, group: _Alike) -> list[Description]:
        """One for each folder and `error` that may name a given file, and that its cluster does not find."""
        given = (each for each in group.members if each.error in self._given_errors and _CLUSTER not in each.error)
        return list({(each.error, each.path.rpartition("/")[0]): each for each in given}.values())

    @cached_property
    def _given_errors(self) -> dict[str, list[str]]:
        """Each value of `error` that may name a file that was given, with the names of those files."""
        names: defaultdict[str, list[str]] = defaultdict(list)
        for name in self._file_names:
            for error in self._errors.that_may_name(name):
                names[error].append(name)
        return names

    @cached_property
    def _errors_by_cluster(self) -> dict[str, list[str]]:
        errors: defaultdict[str, list[str]] = defaultdict(list)
        for error, names in self._given_errors.items():
            for number in set(_NUMBER.findall(" ".join(names))) if _CLUSTER in name_in(error) else ():
                errors[number].append(error)
        return errors

    @cached_property
    def _errors_of_any_job(self) -> list[str]:
        unnumbered = (error for error in self._given_errors if _CLUSTER not in name_in(error))
        return [error for error in unnumbered if _CLUSTER in error or _NODE in error]
