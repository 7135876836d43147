"""Finds a job's stderr among the given files, through its ad, its submit file or its event log's name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from condor_trace.model.folded import Listed, PlainRun, timeline_of
from condor_trace.model.jobs import SubmitFile, Timeline
from condor_trace.model.wording import shared_start
from condor_trace.parsers import submit
from condor_trace.reading.closest import Closest, from_its_end, from_its_start
from condor_trace.reading.descriptions import Description, Descriptions, name_in, name_pattern, path_for
from condor_trace.reading.folders import STDERR, SUBMIT
from condor_trace.sources.discover import File
from condor_trace.sources.limits import UnusableFile
from condor_trace.sources.store import DiskFile

_LARGEST_SUBMIT_FILE = 1 << 20
_OF_ITS_PROC = re.compile(r"(?i)\$\((?:process|procid|jobid)\)")
_NUMBERS = re.compile(r"(\d++)(?=[._-](\d++))")


def is_named_for(path: str, job: Timeline) -> bool:
    """Whether its name holds the job's id, so that no other job writes it."""
    return any(f"{int(cluster)}.{int(proc)}" == job.id for cluster, proc in _NUMBERS.findall(name_in(path)))


def _proc(job: Listed) -> int:
    return int(job.id.partition(".")[2])


def _stem(path: str) -> str:
    return os.path.splitext(path)[0]  # noqa: PTH122 - pathlib is slow on thousands of jobs


def _first_two(files: Iterable[File]) -> list[File]:
    """A second is enough to show that it cannot be told which is the job's."""
    files = iter(files)
    first = list(islice(files, 1))
    return [*first, *islice((file for file in files if file not in first), 1)]


class Stderr(NamedTuple):
    file: File
    guessed: bool
    """Whether only its name ties it to the job."""


class JobFiles:
    def __init__(self, files: Sequence[File], given: Sequence[str], bundled: dict[str, File]) -> None:
        """`bundled` has the lines that a bundle quotes, by job."""
        self._files, self._given, self._bundled = files, given, bundled
        self._by_ending: dict[str, Closest[File]] = {}
        self._by_place: dict[tuple[str, ...], Closest[File]] = {}
        self._descriptions: dict[bool, Descriptions] = {}
        self._inside: dict[str, bool] = {}
        self._named_in_ads: set[tuple[str, ...]] = set()
        """The ends, of every length, of the paths that the jobs' ads give for their stderr."""

    def learn_paths(self, paths: Iterable[str]) -> None:
        """Those that the jobs' ads give for their stderr."""
        for path in paths:
            parts = tuple(path.replace("\\", "/").split("/"))
            if parts[-1] in self._by_name:
                self._named_in_ads.update(parts[start:] for start in range(len(parts) - 1))

    def _fits_another_ad_better(self, file: File, wanted: str) -> bool:
        """Many jobs call theirs job.err, and only one of their folders may have been given."""
        own = tuple(os.path.abspath(file.path).split("/"))  # noqa: PTH100 - links are judged apart
        shared = len(shared_start([own[::-1], wanted.replace("\\", "/").split("/")[::-1]]))
        return shared < len(own) and own[-shared - 1 :] in self._named_in_ads

    @cached_property
    def _by_name(self) -> dict[str, list[File]]:
        files: dict[str, list[File]] = {}
        for file in self._files:
            files.setdefault(name_in(file.path), []).append(file)
        return files

    @cached_property
    def _by_path(self) -> dict[str, File]:
        return {os.path.normpath(file.path): file for file in self._files if file.path.endswith(STDERR)}

    @cached_property
    def _by_job_id(self) -> dict[str, list[File]]:
        """The files whose names hold what could be a job's id."""
        files: dict[str, list[File]] = {}
        for file in self._files:
            for cluster, proc in _NUMBERS.findall(name_in(file.path)):
                files.setdefault(f"{int(cluster)}.{int(proc)}", []).append(file)
        return files

    @cached_property
    def _queued(self) -> list[tuple[str, dict[str, str]]]:
        """For each `queue` statement, its submit file and the commands in force."""
        found = []
        for file in (file for file in self._files if file.path.endswith(SUBMIT)):
            try:
                text = file.store.read(0, _LARGEST_SUBMIT_FILE).decode("utf-8-sig", errors="replace")
            except UnusableFile:
                continue  # the finding then says that the stderr was not found
            found += [(file.path, commands) for commands in submit.descriptions(text)]
        return found

    def _descriptions_for(self, job: Timeline) -> Descriptions:
        is_a_node = bool(job.node)
        if is_a_node not in self._descriptions:
            described = [Description(path, commands, is_a_node) for path, commands in self._queued]
            self._descriptions[is_a_node] = Descriptions(described, self._by_name)
        return self._descriptions[is_a_node]

    @property
    def has_stderr_files(self) -> bool:
        """Judged by their names."""
        return bool(self._by_path)

    @property
    def has_submit_files(self) -> bool:
        return bool(self._queued)

    @cached_property
    def _folder_names(self) -> set[str]:
        return {PurePosixPath(file.path).parent.name for file in self._files}

    def submit_file_of(self, job: Timeline) -> SubmitFile | None:
        found = self._descriptions_for(job).only_one_of(job, job.event_log) if job.event_log else None
        return SubmitFile(name_in(found.path), found.commands) if found else None

    def submit_files_of(self, cluster: Sequence[Listed]) -> dict[Timeline, SubmitFile]:
        """The submit file of a whole cluster, with the variables that its `queue` statement gives each unfolded job."""
        first = timeline_of(cluster[0])
        file, beside = self.submit_file_of(first), first.event_log
        if file is None or not beside:
            return {}

        def read(name: str) -> str | None:
            files = [each for each in self._nearest(name, beside) if self._lies_inside(each)]
            try:
                return (
                    files[0].store.read(0, _LARGEST_SUBMIT_FILE).decode("utf-8-sig", errors="replace")
                    if len(files) == 1
                    else None
                )
            except UnusableFile:
                return None

        procs = {job: _proc(job) for job in (first, *cluster) if isinstance(job, Timeline)}
        items = submit.queued_items(file.commands["queue"], max(map(_proc, cluster)) + 1, read)
        return {
            job: file._replace(commands=file.commands | items[proc]) if items else file for job, proc in procs.items()
        }

    def stderr_of(self, job: Timeline, alone_in_its_log: bool) -> Stderr | None:
        if job.id in self._bundled:
            return Stderr(self._bundled[job.id], False)
        if job.record and job.record.stderr:
            found, guessed = self._nearest(job.record.stderr, job.event_log or job.record.source.path), False
            found = [file for file in found if not self._fits_another_ad_better(file, job.record.stderr)]
        elif not job.event_log:
            return None
        elif found := self._by_its_submit_file(job, job.event_log) or _first_two(
            self._by_submit_files(job, job.event_log)
        ):
            guessed = False
        else:
            found, guessed = self._by_log_name(job, job.event_log, alone_in_its_log), True
        return Stderr(found[0], guessed) if len(found) == 1 and self._lies_inside(found[0]) else None

    def rivals(self, writers: Mapping[str, Iterable[Timeline]], runs: Iterable[PlainRun]) -> Iterator[PlainRun]:
        """The runs for which `stderr_of` could give one of these files too. This test is much the quicker."""
        names = set(map(name_in, writers))
        stems = {_stem(name) for name in names if name.endswith(STDERR)}
        ids = {f"{int(cluster)}.{int(proc)}" for name in names for cluster, proc in _NUMBERS.findall(name)}
        procs = {_proc(job) for jobs in writers.values() for job in jobs}
        errors = [commands["error"] for _, commands in self._queued if "error" in commands]
        procs_differ = all(map(_OF_ITS_PROC.search, errors))
        for run in runs:
            if run.ad:
                is_rival = not run.ad.stderr or name_in(run.ad.stderr.replace("\\", "/")) in names
            elif errors and (not procs_differ or run.order[1] in procs):
                is_rival = True
            else:
                log, proc = _stem(name_in(run.source.path)), run.order[1]
                is_rival = run.id in ids or not stems.isdisjoint((log, f"{log}.{proc}", f"{log}_{proc}"))
            if is_rival:
                yield run

    def dangling_link(self, wanted: str, beside: str) -> str | None:
        """The target of that file, if it is a link to nothing in the folder of `beside` or one below it."""
        folder, parts = Path(beside).absolute().parent, PurePosixPath(wanted).parts
        starts = [at + 1 for at, part in enumerate(parts[:-1]) if part == folder.name] or [len(parts) - 1]
        link = folder.joinpath(*parts[starts[-1] :])
        try:
            is_given = any(link.parent.resolve().is_relative_to(root) for root in self._roots)
            return str(link.readlink()) if is_given and link.is_symlink() and not link.exists() else None
        except (OSError, RuntimeError, ValueError):  # a path from a log may be no path at all
            return None

    def _nearest(self, wanted: str, beside: str) -> list[File]:
        """The folder may have been copied, so the files whose paths end most like this one, nearest to `beside`."""
        path = PurePosixPath(wanted.replace("\\", "/"))
        if path.name not in self._by_name:
            return []
        if path.name not in self._by_ending:
            self._by_ending[path.name] = Closest(self._by_name[path.name], lambda file: from_its_end(file.path))
        ending = self._by_ending[path.name].start(path.parts[::-1])
        if ending not in self._by_place:
            self._by_place[ending] = Closest(self._by_ending[path.name][ending], lambda file: from_its_start(file.path))
        nearest = self._by_place[ending].to(from_its_start(beside))
        return [file for file in nearest if not self._is_another_jobs(file, path)]

    def _from_the_folder_of(self, beside: str, wanted: str) -> list[File]:
        """Of several that fit alike, the one that lies there if the job was submitted from that file's folder."""
        files = self._nearest(wanted, beside)
        if len(files) < 2:
            return files
        path = os.path.normpath(PurePosixPath(beside).parent / wanted)
        return [file for file in self._nearest(path, beside) if os.path.normpath(file.path) == path] or files

    def _is_another_jobs(self, file: File, wanted: PurePosixPath) -> bool:
        """Of `run7/job.err` and `run8/job.err`, only one may have been given. Or the job's own folder has none."""
        folder, other = PurePosixPath(file.path).parent.name, wanted.parent.name
        is_numbered_alike = re.sub(r"\d+", "", folder) == re.sub(r"\d+", "", other)
        return folder != other and (is_numbered_alike or bool(folder and other and other in self._folder_names))

    def _by_its_submit_file(self, job: Timeline, event_log: str) -> list[File]:
        """Where it is known, with the variables that the DAG file or the `queue` statement gives this job."""
        if not job.submit_file:
            return []
        error = path_for("error", job.submit_file.commands, job.id, job.node)
        return self._from_the_folder_of(event_log, error) if error else []

    def _by_submit_files(self, job: Timeline, event_log: str) -> Iterator[File]:
        for description in self._descriptions_for(job).with_its_stderr(job, event_log):
            error = path_for("error", description.commands, job.id, job.node)
            if submit.ANYTHING not in name_in(error):
                yield from self._from_the_folder_of(description.path, error)
            else:
                pattern = name_pattern(error)
                named = self._by_job_id.get(job.id, ())
                yield from (file for file in named if pattern.fullmatch(PurePosixPath(file.path).name))

    def _by_log_name(self, job: Timeline, event_log: str, alone: bool) -> list[File]:
        if numbered := [file for file in self._by_job_id.get(job.id, ()) if file.path.endswith(STDERR)]:
            return numbered
        stem = _stem(event_log)
        stems = [f"{stem}{joint}{job.id.partition('.')[2]}" for joint in "._" if job.cluster in name_in(stem)]
        if alone:
            stems.append(stem)
        return [file for each in stems for end in STDERR if (file := self._by_path.get(os.path.normpath(each + end)))]

    def _lies_inside(self, file: File) -> bool:
        """The job's owner chooses this path, and could make it a link to a file that only the reader may see."""
        if not isinstance(file.store, DiskFile):
            return True
        if not os.path.islink(file.path) and self._is_inside(os.path.dirname(file.path)):  # noqa: PTH114, PTH120
            return True
        return self._is_inside(file.path)

    def _is_inside(self, path: str) -> bool:
        if path not in self._inside:
            real = PurePosixPath(os.path.realpath(path))
            self._inside[path] = not self._roots.isdisjoint(map(str, [real, *real.parents]))
        return self._inside[path]

    @cached_property
    def _roots(self) -> set[str]:
        """A link that is given, as `*` gives it, counts as where it stands unless it leads to a folder."""
        return {
            os.path.realpath(path)
            for path in self._given
            if os.path.isdir(path) or not os.path.islink(path)  # noqa: PTH112, PTH114
        }
