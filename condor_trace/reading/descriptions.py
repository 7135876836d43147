"""Finds the submit files that may be a job's. A sweep can have one for each job, so none is tried without a reason."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import dirname, join

from condor_trace.model.jobs import Timeline
from condor_trace.parsers import submit
from condor_trace.reading.closest import Closest, from_its_end, from_its_start

MOST_TRIED = 32
"""Where more submit files than this fit a job equally well, none of them is tried."""
_CLUSTER, _PROC, _NODE = "\1", "\2", "\3"
"""These stand for the macros in a path that is expanded for no job in particular."""
_MACRO = re.compile(f"[{submit.ANYTHING}{_CLUSTER}{_PROC}{_NODE}]")
_NUMBER, _WORD = re.compile(r"\d+"), re.compile(r"[^\W_]+")


def name_in(path: str) -> str:
    return path.rpartition("/")[2]


def name_pattern(path: str) -> re.Pattern[str]:
    first, *others = name_in(path).split(submit.ANYTHING)
    between = "".join(f"(?>.*?{re.escape(each)})" for each in others[:-1])
    return re.compile(re.escape(first) + between + (f".*{re.escape(others[-1])}" if others else ""))


def path_for(command: str, commands: Mapping[str, str], job_id: str, node: str | None) -> str:
    """That of `log` or `error`, from the folder in which the job was submitted. It is empty if there is none."""
    path, folder = (submit.expand(commands.get(name, ""), commands, job_id, node) for name in (command, "initialdir"))
    return path and str(PurePosixPath(folder, path)).replace("\\", "/")


class Description:
    """The commands in force at one `queue` statement."""

    def __init__(self, path: str, commands: dict[str, str], of_a_node: bool) -> None:
        self.path, self.commands = path, commands
        any_job = f"{_CLUSTER}.{_PROC}", _NODE if of_a_node else None
        self.log, self.error = (path_for(command, commands, *any_job) for command in ("log", "error"))

    @cached_property
    def log_folder(self) -> str:
        return dirname(join(dirname(self.path), self.log))

    @cached_property
    def own_error(self) -> str:
        """Without `initialdir`, and with only the file's own macros expanded."""
        return submit.expand(self.commands.get("error", ""), self.commands, f"{_CLUSTER}.{_PROC}", None)

    def names(self, command: str, job: Timeline, path: str) -> bool:
        """By the file's name alone, as the folder may have been copied."""
        return bool(name_pattern(path_for(command, self.commands, job.id, job.node)).fullmatch(name_in(path)))


class _Alike:
    """Descriptions that give the same name to their event log, or to their stderr."""

    def __init__(self, members: list[Description]) -> None:
        self.members = members
        self._by_log_folder: dict[tuple[str, ...], _Alike] = {}

    @cached_property
    def by_error(self) -> _ByName:
        return _ByName(self.members, "error")

    @cached_property
    def distinct(self) -> list[Description]:
        """One for each file to which they may send a job's stderr."""
        return list({(each.error, dirname(each.path)): each for each in self.members if each.error}.values())

    @cached_property
    def _places(self) -> Closest[Description]:
        return Closest(self.distinct, lambda each: from_its_start(each.path))

    def beside(self, path: str) -> list[Description]:
        return self._places.to(from_its_start(path))

    @cached_property
    def _log_folders(self) -> tuple[Closest[Description], _Alike]:
        """Those that are known, and the members whose folder turns on a macro."""
        known = (each for each in self.members if not _MACRO.search(each.log_folder))
        others = [each for each in self.members if _MACRO.search(each.log_folder)]
        return Closest(known, lambda each: from_its_end(each.log_folder)), _Alike(others)

    def that_log_in(self, folder: str) -> list[_Alike]:
        """A `job.log` in two folders is two files."""
        known, others = self._log_folders
        start = known.start(from_its_end(folder))
        if start not in self._by_log_folder:
            self._by_log_folder[start] = _Alike(known[start])
        return [each for each in (self._by_log_folder[start], others) if each.members]


class _ByName:
    """Descriptions by how the name that one of their commands gives begins and ends."""

    def __init__(self, descriptions: Iterable[Description], command: str) -> None:
        by_name: defaultdict[str, list[Description]] = defaultdict(list)
        for each in descriptions:
            by_name[name_in(getattr(each, command))].append(each)
        self._command = command
        self.all = {name: _Alike(members) for name, members in by_name.items() if name}
        self._by_ends: defaultdict[tuple[str, str], list[_Alike]] = defaultdict(list)
        for name, alike in self.all.items():
            first, *others = _MACRO.split(name)
            self._by_ends[first, others[-1] if others else ""].append(alike)
        self._lengths = sorted({(len(first), len(last)) for first, last in self._by_ends})

    def that_name(self, path: str, job: Timeline) -> Iterator[_Alike]:
        name = name_in(path)
        for first, last in (each for each in self._lengths if sum(each) <= len(name)):
            may_name_it = self._by_ends.get((name[:first], name[len(name) - last :]), ())
            yield from (each for each in may_name_it if each.members[0].names(self._command, job, path))


class Descriptions:
    """They are either for the nodes of DAGs or for other jobs, as $(JOB) means something else to each."""

    def __init__(self, descriptions: list[Description], file_names: Iterable[str]) -> None:
        self._all, self._file_names = descriptions, file_names
        self._by_log = _ByName(descriptions, "log")
        self._of_any_job = _ByName((each for each in descriptions if {_CLUSTER, _NODE} & set(each.error)), "error")

    def _of_its_log(self, job: Timeline, event_log: str) -> list[_Alike]:
        named = self._by_log.that_name(event_log, job)
        return [each for alike in named for each in alike.that_log_in(dirname(event_log))]

    def only_one_of(self, job: Timeline, event_log: str) -> Description | None:
        """The only one that names the job's event log, or of several, the only one that names its stderr too."""
        groups = self._of_its_log(job, event_log)
        if job.stderr:
            groups = [each for group in groups for each in group.by_error.that_name(job.stderr, job)]
        return groups[0].members[0] if len(groups) == 1 and len(groups[0].members) == 1 else None

    def with_its_stderr(self, job: Timeline, event_log: str) -> Iterator[Description]:
        """Those that name its event log, and those whose `error` has its cluster or its node in it."""
        choices = [alike.distinct for alike in self._of_its_log(job, event_log)]
        choices += [alike.beside(event_log) for alike in self._with_its_id(job)]
        choices += [self._with_its_node(job.node)] if job.node else []
        return (each for choice in choices if len(choice) <= MOST_TRIED for each in choice)

    def _with_its_id(self, job: Timeline) -> Iterable[_Alike]:
        """A number that a submit file spells out cannot be its cluster, which is not known before."""
        if len(self._of_any_job.all) <= MOST_TRIED:
            return self._of_any_job.all.values()
        names = self._names_by_number.get(job.cluster, [])
        names = names if len(names) <= MOST_TRIED else []
        return (alike for name in names for alike in self._of_any_job.that_name(name, job))

    def _with_its_node(self, node: str) -> list[Description]:
        candidates = min((self._by_word.get(word, []) for word in _WORD.findall(node)), key=len, default=[])
        whole = rf"(?<![^\W_]){re.escape(node)}(?![^\W_])"  # compiled only if there is a candidate
        return [each for each in candidates if re.search(whole, each.own_error)]

    @cached_property
    def _names_by_number(self) -> dict[str, list[str]]:
        """The names of the files that were given, by each number in them."""
        names: defaultdict[str, list[str]] = defaultdict(list)
        for name in self._file_names:
            for number in set(_NUMBER.findall(name)):
                names[number].append(name)
        return names

    @cached_property
    def _by_word(self) -> dict[str, list[Description]]:
        found: defaultdict[str, list[Description]] = defaultdict(list)
        for each in self._all:
            for word in set(_WORD.findall(each.own_error)):
                found[word].append(each)
        return found
