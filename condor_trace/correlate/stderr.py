"""Gives each job that ended badly the line of its stderr that is the error, and its submit file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from condor_trace.correlate.builder import PoolBuilder, by_cluster
from condor_trace.model import events as ev
from condor_trace.model.folded import Listed, PlainRun, timeline_of
from condor_trace.model.jobs import Attempt, Schedd, SubmitFile, Timeline
from condor_trace.reading.descriptions import name_in
from condor_trace.reading.files import InputFiles, folder_of
from condor_trace.reading.job_files import JobFiles, Stderr, is_named_for
from condor_trace.reasons.decode import decode_line
from condor_trace.reasons.stderr import error_line

_ANY_ZONE = 26 * 3600
_LONGEST_CODE = 10


def join_stderr(builder: PoolBuilder, files: InputFiles) -> Iterator[ev.Event]:
    """Yields the events that it attaches."""
    hurt = [job for job in builder.jobs() if _ended_badly(job)]
    held = [job for job in builder.jobs() if job.holds]
    if not hurt and not held:
        return
    job_files = files.job_files()
    job_files.learn_paths(_stderr_paths(builder))
    undescribed = {(job.schedd, job.cluster) for job in hurt if not (job.record or job.submit_file)}
    describe = partial(_give_submit_files, builder, job_files, undescribed)
    describe()
    hurt = [job for job in hurt if _ended_badly(job)]
    yield from _read(builder, files, _last_writers(builder, job_files, hurt, describe))
    for job in held:
        job.dangling_link = _dangling_input(job, job_files)
    for job in {*hurt, *held}:
        if not (job.record and job.record.attributes):
            job.submit_file = job.submit_file or job_files.submit_file_of(job)


def _stderr_paths(builder: PoolBuilder) -> set[str]:
    paths = {ad.stderr for _, ad in builder.runs_from_ads()}
    paths |= {job.record.stderr for job in builder.jobs() if job.record}
    return set(filter(None, paths))


def _give_submit_files(builder: PoolBuilder, job_files: JobFiles, keys: set[tuple[Schedd, str]]) -> None:
    """To these clusters' unfolded jobs. Where the file makes 0 a failure, all are unfolded."""
    clusters = by_cluster(builder.listed_jobs()) if keys and job_files.has_submit_files else {}
    for cluster in (clusters[key] for key in keys if key in clusters):
        files = job_files.submit_files_of(cluster)
        if any(map(_success_code, files.values())):
            files = job_files.submit_files_of(list(map(timeline_of, cluster)))
        for job, file in files.items():
            job.submit_file = file
            if not job.node and (code := _success_code(file)) is not None:  # DAGMan judges its nodes itself
                job.success_code = code


def _success_code(file: SubmitFile) -> int | None:
    code = file.commands.get("success_exit_code", "")
    return int(code) if code.isdecimal() and len(code) <= _LONGEST_CODE else None


def _event_log(job: Listed) -> str | None:
    if isinstance(job, Timeline):
        return job.event_log
    return None if job.ad else job.source.path


def _dangling_input(job: Timeline, job_files: JobFiles) -> tuple[str, str] | None:
    """HTCondor reports a link to nothing as a missing file, though its owner can see it in the folder."""
    for reason in map(decode_line, job.holds[-1].lines[:1]):
        if reason.cause.name == "input-missing" and (path := reason.facts.path) and job.event_log:
            target = job_files.dangling_link(path, job.event_log)
            return (path, target) if target else None
    return None


def _last_writers(
    builder: PoolBuilder, job_files: JobFiles, hurt: list[Timeline], describe: Callable[[], None]
) -> list[tuple[Timeline, Stderr]]:
    """Each run overwrites the file, so it is of the last run that names it."""
    folders = _folders_of_schedds(builder)
    per_log = Counter(map(_event_log, builder.listed_jobs() if job_files.has_stderr_files else ()))
    writers: dict[str, list[tuple[Timeline, Stderr]]] = {}

    def add(jobs: Iterable[Timeline]) -> None:
        for job in (job for job in jobs if _last_run(job) or job.failed):
            found = job_files.stderr_of(job, per_log[job.event_log] == 1)
            if found and not _is_another_schedds(found.file.path, job, folders):
                writers.setdefault(found.file.path, []).append((job, found))

    add(hurt)
    if all(is_named_for(path, job) for path, own in writers.items() for job, _ in own):
        return [own[0] for own in writers.values() if len(own) == 1]
    runs = (job for job in builder.listed_jobs() if type(job) is PlainRun)
    rivals = list(job_files.rivals({path: [job for job, _ in own] for path, own in writers.items()}, runs))
    if list(map(timeline_of, rivals)):  # they are now among the builder's jobs
        describe()
    writers.clear()
    clusters = {(job.schedd, job.cluster) for job in hurt}
    add(job for job in builder.jobs() if (job.schedd, job.cluster) in clusters)
    # Only a file whose path lacks the cluster's number can be another cluster's too.
    shared = [job for path, own in writers.items() for job, _ in own if not _has_number(path, job.cluster)]
    if shared:
        since = min(map(_end, shared))
        add(job for job in builder.jobs() if (job.schedd, job.cluster) not in clusters and _end(job) >= since)
    of_one_schedd = (own for own in writers.values() if len({job.schedd for job, _ in own}) == 1)
    return [max(reversed(own), key=lambda each: _end(each[0])) for own in of_one_schedd]


def _has_number(path: str, number: str) -> bool:
    return int(number) in map(int, re.findall(r"\d{1,10}", name_in(path)))


def _folders_of_schedds(builder: PoolBuilder) -> dict[str, set[Schedd]]:
    """Where each one's event logs and ads lie, if there are several."""
    folders: dict[str, set[Schedd]] = {}
    for job in builder.listed_jobs() if len(builder.schedds) > 1 else ():
        record = job if isinstance(job, PlainRun) else job.record
        for path in filter(None, [_event_log(job), record.source.path if record else None]):
            folders.setdefault(folder_of(path), set()).add(job.schedd)
    return folders


def _is_another_schedds(path: str, job: Timeline, folders: dict[str, set[Schedd]]) -> bool:
    while path and folders:
        path = folder_of(path)
        if path in folders:
            return job.schedd not in folders[path]
    return False


def _read(builder: PoolBuilder, files: InputFiles, writers: list[tuple[Timeline, Stderr]]) -> Iterator[ev.Event]:
    for job, (file, guessed) in writers:
        if not _ended_badly(job) or 0 < file.modified < job.first_seen - _ANY_ZONE:
            continue
        if not (tail := files.tail_of(file)):
            continue
        job.stderr = file.path
        if line := error_line(tail.store.read(0, tail.end)):
            event = ev.ProgramError(
                source=tail,
                offset=line.offset,
                time=_end(job),
                reason=line.text,
                job=job.id,
                reads_as_error=line.reads_as_error,
            )
            builder.attach(event, job, _last_run(job))
            if guessed:
                builder.inferred.add(event)
            yield event


def _last_run(job: Timeline) -> Attempt | None:
    """The last attempt that sent its output back."""
    returned = (each for each in reversed(job.attempts) if each.exited or each.stage == "output" or _held_on_exit(each))
    return next(returned, None)


def _held_on_exit(attempt: Attempt) -> bool:
    return any(decode_line(each).cause.name == "exit-policy" for each in attempt.find_all(ev.Held))


def _ended_badly(job: Timeline) -> bool:
    if job.state == "completed":
        return job.failed
    run = _last_run(job)
    return run is not None


def _end(job: Timeline) -> float:
    run = _last_run(job)
    return (run.ended or run.began) if run else max([job.first_seen, *(each.time for each in job.evidence)])
