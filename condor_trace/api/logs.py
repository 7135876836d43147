"""The public face of the library: a set of logs, and the questions that they answer."""

import os
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

from condor_trace.analysis.contrast import compared_with
from condor_trace.api import stream
from condor_trace.api.live import LiveHost
from condor_trace.api.lookup import covered, find_jobs, may_mean_an_earlier_job
from condor_trace.api.matching import match_job
from condor_trace.api.nodes import job_of_node, narrowed_to
from condor_trace.correlate.correlator import Correlator
from condor_trace.live.locate import USUAL_FOLDER, default_paths, live_paths
from condor_trace.model.clock import Span
from condor_trace.model.errors import TraceError, UsageError
from condor_trace.model.events import Event
from condor_trace.model.jobs import State, Timeline
from condor_trace.model.names import ANY_JOB, JobSelector, is_job_id, user_of
from condor_trace.model.pool import Pool
from condor_trace.model.wording import argument, listing
from condor_trace.parsers.catalogue import Depth
from condor_trace.reading.dag_files import DagFiles
from condor_trace.reading.files import InputFiles, ReadOptions
from condor_trace.reading.job_plan import JobPlan
from condor_trace.reading.period import Period, When, read_zones
from condor_trace.reading.plan import DEFAULT_WINDOW, HostPlan, Plan
from condor_trace.reading.pool_logs import PoolLogs
from condor_trace.reading.search import Search
from condor_trace.report import documents as doc
from condor_trace.report import inventory
from condor_trace.report.activity import add_activity
from condor_trace.report.changes import mark_changes, read_baseline
from condor_trace.report.cycles import cycles_report
from condor_trace.report.dags import dag_report
from condor_trace.report.hosts import host_report
from condor_trace.report.listing import Filters, jobs_report
from condor_trace.report.masking import masked
from condor_trace.report.narrowing import is_of_the_period
from condor_trace.report.overview import Answer, JoinedLogs, answer, job_report, pool_report
from condor_trace.report.usage import usage_report

LARGE = 8 << 20
"""Bytes of input above which `job` reads only around the job, and `events` streams."""
_WHAT_TO_GIVE = (
    "Give the folder that the job was submitted from, its event log, a daemon's log, "
    "or the output of condor_q -hold or condor_q -better-analyze."
)
StrPath = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Is told how much is done, and of how much."""


class _Run(NamedTuple):
    correlator: Correlator
    joined: JoinedLogs


class _Found(NamedTuple):
    correlator: Correlator
    joined: JoinedLogs
    jobs: list[Timeline]


class Logs:
    """Files, folders, archives or `-`; with none, the logs that the command line would find.

    Each method returns the document that the command of the same name prints under `--json`, and raises
    `TraceError` where that command would fail. Files are read to the size that they had when this was made.
    With `live`, this host's own logs are read too, and HTCondor's tools are asked for what an answer lacks.
    With `workers`, that many forked processes scan large logs and histories. The answers are the same.
    """

    def __init__(
        self,
        *paths: StrPath,
        since: When = None,
        until: When = None,
        zones: Mapping[str, str | tzinfo] | None = None,
        time_format: str | None = None,
        year: int | None = None,
        window: float = DEFAULT_WINDOW,
        progress: Progress | None = None,
        live: bool = False,
        workers: int = 0,
    ) -> None:
        given = [os.fspath(path) for path in paths]
        self.paths = live_paths(given) if live else given or default_paths()
        self._live = LiveHost() if live else None
        self._words = " ".join("-" if path == "-" else argument(path) for path in self.paths) if paths else ""
        self._words += " --live" if live and paths else ""
        self._period, self._window = Period(since, until), window
        self._workers = workers
        self._progress = progress or (lambda done, total: None)
        self._done = self._size = 0
        options = ReadOptions(time_format, year, read_zones(zones or {}))
        self._files = InputFiles(self.paths, options, self._advance, were_given=bool(given))
        self._size = self._files.size

    @property
    def problems(self) -> list[doc.Problem]:
        """The files that could not be used so far, or not all of them. It is set after an error too."""
        return masked(inventory.problems(self._files))

    # One job

    def job(self, job_id: str, *, raw: bool = False) -> doc.JobReport:
        """With `raw`, its events include the routine and unknown lines of its shadows and starters."""
        report = self.job_or_cluster(job_id, raw=raw)
        if "job" not in report:
            raise UsageError(f"{job_id} is a cluster of several jobs. Name one, or ask for the cluster.")
        return report

    def cluster(self, cluster_id: str) -> doc.PoolReport:
        selector = JobSelector.parse(cluster_id)._replace(proc=None)
        self._ask_about(selector)
        answered = self._answer(self._find(selector, Depth.KEY), selector)
        return masked(pool_report(answered, f"cluster {selector.cluster}"))

    def job_or_cluster(self, job_id: str, *, raw: bool = False) -> doc.JobReport | doc.PoolReport:
        selector = self._selector(job_id)
        self._ask_about(selector)
        found = self._find(selector, Depth.ALL if raw else Depth.DETAIL)
        answered = narrowed_to(job_id, self._answer(found, selector))
        if len(answered.case.jobs) == 1 and not any(each.rule == "factory-paused" for each in answered.findings):
            return masked(job_report(found.joined, found.jobs[0], answered))
        return masked(pool_report(answered, f"cluster {selector.cluster}"))

    def only_job(self) -> str | None:
        """The id of the one job that these logs hold, or that this bundle was made for."""
        if self._files.size > LARGE:
            return None
        pool = self._join(Plan()).joined.pool
        jobs = list(pool.jobs())
        if len(self._files.bundled) == 1:
            (name,) = self._files.bundled.values()
            namesakes = [job for job in jobs if job.id == name.rpartition("#")[2]]
            return name if len(namesakes) > 1 else name.rpartition("#")[2]
        return pool.label(jobs[0]) if len(jobs) == 1 and jobs[0].id != ANY_JOB else None

    def match(self, job_id: str) -> doc.MatchReport:
        selector = JobSelector.parse(job_id)
        asked = self._live.ask_to_match(self._files, selector) if self._live else []
        self._restart()
        report = match_job(self._files, selector)
        report["asked"] = asked
        return masked(report)

    # Many jobs

    def pool(
        self, *, activity: bool = False, baseline: StrPath | doc.PoolReport | None = None, mute: Collection[str] = ()
    ) -> doc.PoolReport:
        """With `activity`, it also has the grid of machines against time, and each group's waits and use.

        `baseline` is an earlier report or its file, and `mute` has keys of findings.
        """
        earlier = None if baseline is None else read_baseline(baseline)
        self._ask_about(None)
        answered = answer(self._survey(Plan(may_fold=True), looks_back=True))
        report = pool_report(answered)
        if activity:
            add_activity(report, answer(self._survey(Plan())) if self._period.since else answered)
        mark_changes(masked(report), earlier, mute)
        return report

    def user(self, name: str) -> doc.PoolReport:
        self._ask_about(user_of(name))
        joined = self._survey(Plan(may_fold=True), looks_back=True)
        answered = answer(joined, Filters(user=name).choose(joined.pool), owner=user_of(name))
        if not (answered.case.jobs or answered.findings):
            known = listing(sorted({job.owner for job in joined.pool.jobs() if job.owner}), 8) or "no user"
            raise TraceError(f"No job of {name} is in these logs. They cover {covered(joined)}, and name {known}.")
        return masked(pool_report(answered, user_of(name)))

    def jobs(
        self,
        *,
        user: str | None = None,
        host: str | None = None,
        schedd: str | None = None,
        state: State | Literal["failed"] | None = None,
        rule: str | None = None,
    ) -> doc.JobsReport:
        filters = Filters(user, host, schedd, state, rule)
        filters.check()
        return masked(jobs_report(self._survey(Plan(), looks_back=True), filters, self._files.job_files()))

    def dag(self, which: str | None = None) -> doc.DagReport:
        """`which` names one of several, by its DAG file or its job's id."""
        return masked(dag_report(self._survey(Plan()), which))

    def usage(self, cluster_id: str | None = None, *, user: str | None = None) -> doc.UsageReport:
        joined = self._survey(Plan())
        jobs = Filters(user=user).choose(joined.pool)
        if cluster_id:
            jobs = list(filter(set(jobs).__contains__, find_jobs(joined, JobSelector.parse(cluster_id))))
        return masked(usage_report(joined, jobs))

    def host(self, *names: str) -> doc.HostReport:
        if not names:
            raise UsageError("Name a machine.")
        if self._live:
            self._live.ask_about_machines(self._files)
        counted = self._survey(HostPlan(names)).pool if self._period.since else None
        return masked(host_report(self._survey(HostPlan(names), looks_back=True), list(names), counted))

    def cycles(self) -> doc.CyclesReport:
        return masked(cycles_report(self._survey(Plan())))

    def events(self) -> Iterator[doc.Event]:
        """In time order; large input comes log by log, as it is read."""
        return stream.pulled(self.send_events)

    def send_events(self, send: stream.Send) -> None:
        """Calls `send` with the same events, a list at a time. This is quicker, as it needs no second thread."""
        correlator = self._correlator(stream.StreamPlan())
        (stream.log_by_log if self._is_large() else stream.in_time_order)(correlator, send)
        self._describe(correlator, correlator.builder.finish())  # it raises if the period held nothing

    def sources(self) -> doc.SourcesReport:
        correlator, joined = self._join(Plan())
        files = [inventory.coverage(*each) for each in inventory.source_documents(correlator.logs, joined.pool)]
        return masked(doc.SourcesReport(schema=1, sources=files, problems=inventory.problems(self._files)))

    # Getting logs in and out

    def collect(
        self,
        job_id: str | None = None,
        *,
        folder: StrPath = "collected",
        run: bool = False,
        ssh: bool = False,
        log_folder: str = USUAL_FOLDER,
        timeout: float = 60,
    ) -> doc.CollectReport:
        """The commands that would close the gaps. Only with `run` is any host contacted."""
        from condor_trace.live import collect  # with its threads, 10 ms

        selector = JobSelector.parse(job_id) if job_id else None
        joined, jobs = self._find(selector, Depth.KEY)[1:] if selector else (self._survey(Plan()), None)
        how = collect.Transport(os.fspath(folder), ssh, log_folder, timeout)
        question = f"job {shlex.quote(job_id)}" if job_id else "pool"
        then = f"condor-trace {question} {' '.join(map(argument, [*self.paths, how.folder]))}"
        return masked(collect.collect_report(joined, jobs, how, then, self._progress if run else None))

    def bundle(self, job_id: str, output: StrPath, *, anonymize: bool = False) -> doc.JobReport:
        """Writes a new file, and returns the report that the bundle gives."""
        from condor_trace.bundle.writer import Bundler, write_new  # with rich, 50 ms

        selector, seen = self._selector(job_id), list[Event]()
        self._ask_about(selector)
        found = self._find(selector, Depth.DETAIL, seen)
        if any(source.undated for source in self._files.sources):
            raise UsageError("A bundle is made of logs and ads. Send pasted text as it is.")
        if len(found.jobs) > 1:
            raise UsageError(
                f"{job_id} is a cluster of {len(found.jobs):,} jobs. A bundle holds one, such as {found.jobs[0].id}."
            )
        answered = self._answer(found, selector)
        if answered.joined is not found.joined:
            found, seen = self._with_neighbours(answered, selector)
            answered = answer(found.joined, found.jobs)
        builder, name = found.correlator.builder, "bundle.zip" if anonymize else Path(output).name
        content, report = Bundler(found.correlator.logs, answered, seen, builder.placements or {}).pack(
            job_report(found.joined, found.jobs[0], answered), lambda data: self._diagnose_bundle(name, data), anonymize
        )
        write_new(Path(output), content)
        return report

    def _with_neighbours(self, answered: Answer, selector: JobSelector) -> tuple[_Found, list[Event]]:
        """Reads everything once more, to keep the lines of the jobs that this one was compared with."""
        kept = {job.id for job in compared_with(answered.case)}
        correlator, joined = self._join(Plan(Depth.KEY, kept.__contains__), selector)
        pool = joined.pool
        placements = correlator.builder.placements = {
            event: (event, job, attempt) for job in pool.jobs() for event, attempt in (job.events or {}).items()
        }
        return _Found(correlator, joined, find_jobs(joined, selector)), list(placements)

    def _diagnose_bundle(self, name: str, data: bytes) -> doc.JobReport:
        logs = logs_of_bytes(name, data, self._window)
        return logs.job(logs.only_job() or "")

    # The flow

    def _selector(self, name: str) -> JobSelector:
        """Of a job's id, or of the name of a DAG's node."""
        if is_job_id(name.strip("() ")):
            return JobSelector.parse(name)
        return JobSelector.parse(job_of_node(self._join(Plan()).joined.pool, name) or name)

    def _ask_about(self, subject: JobSelector | str | None) -> None:
        """A job or a cluster, a user, or with None the pool."""

        def jobs() -> list[Timeline]:
            with suppress(TraceError):
                if isinstance(subject, JobSelector):
                    return self._find(subject, Depth.KEY).jobs
                return Filters(user=subject).choose(self._join(Plan()).joined.pool)
            return []

        if self._live:
            self._live.ask_about(self._files, subject, jobs)

    def _advance(self, size: int) -> None:
        self._done += size
        self._progress(self._done, self._size)

    def _restart(self) -> None:
        self._files.rewind()
        self._done = 0

    def _is_large(self) -> bool:
        """Compressed files count at their true size, once they are open."""
        return max(self._size, sum(source.size for source in self._files.sources)) > LARGE

    def _correlator(self, plan: Plan, looks_back: bool = False) -> Correlator:
        """With `looks_back`, the time before the period is read too, so that it does not move the blame."""
        self._restart()
        some_are_closed = not self._period.is_bounded and plan.leaves_closed(self._files)  # `1h` needs all ends
        logs = PoolLogs(self._files, defer=self._size > LARGE)
        plan = plan.fitted_to(logs, self._is_large())
        if some_are_closed and not plan.partial:
            return self._correlator(plan, looks_back)
        if not (self._is_large() and any(host.of("schedd", "shadow") for host in logs.submit_hosts)):
            logs.open_machines()
        if not (self._files.sources or DagFiles(self._files).dags_that_ran()):
            raise TraceError(f"No HTCondor log could be read in {listing(self.paths) or 'this host'}. {_WHAT_TO_GIVE}")
        self._size = max(self._size, sum(source.size for source in self._files.sources))
        plan.window = self._window
        if self._period.is_bounded:
            spans, size = self._spans(), self._size if looks_back else None
            plan.period = lambda clock: self._period.on(clock, spans, size)
        return Correlator(logs, plan, self._workers)

    def _spans(self) -> list[Span]:
        return [span for source in self._files.sources if (span := source.span)]

    def _join(
        self, plan: Plan, asked_for: JobSelector | None = None, list_all: bool = False, looks_back: bool = False
    ) -> _Run:
        correlator = self._correlator(plan, looks_back)
        correlator.builder.placements = {} if list_all else None
        return _Run(correlator, self._describe(correlator, correlator.run(asked_for), looks_back))

    def _describe(self, correlator: Correlator, pool: Pool, looked_back: bool = False) -> JoinedLogs:
        logs, (first, last) = correlator.logs, correlator.plan.within
        if looked_back and self._period.since:
            first, _ = self._period.on(pool.clock, self._spans())
            pool = replace(pool, since=first)
        read: doc.Report = {
            "schema": 1,
            "sources": [described for _, described in inventory.source_documents(logs, pool, correlator.plan.partial)],
            "problems": inventory.problems(self._files),
        }
        joined = JoinedLogs(pool, read, inventory.whole_span(logs, pool), self._words)
        if self._period.is_bounded and joined.span:
            has_jobs = any(is_of_the_period(job, pool) for job in pool.jobs())
            if not (has_jobs or inventory.holds_records(logs, (first, last))):
                raise TraceError(f"These logs hold nothing in that time. They cover {covered(joined)}.")
            joined = joined._replace(span=(max(first, joined.span[0]), min(last, joined.span[1])))
        return joined

    def _find(self, selector: JobSelector, depth: Depth, seen: list[Event] | None = None) -> _Found:
        """`seen` fills with every event that is read."""
        for on_every_machine in (False, True):
            plan = JobPlan(Search(selector, depth), on_every_machine)
            if seen is not None:
                plan.record(seen)
            correlator, joined = self._join(plan, selector, seen is not None)
            if not correlator.plan.partial or any(selector.selects(job.id) for job in joined.pool.jobs()):
                break
        if correlator.plan.partial and may_mean_an_earlier_job(selector, find_jobs(joined, selector)):
            correlator, joined = self._join(plan.in_full(), selector, seen is not None)
        return _Found(correlator, joined, find_jobs(joined, selector))

    def _answer(self, found: _Found, selector: JobSelector) -> Answer:
        """Where the answer turns on other jobs that were not all read, the question is put again with them."""
        cluster = None if selector.proc else selector.cluster
        answered, plan = answer(found.joined, found.jobs, cluster=cluster), found.correlator.plan
        if self._period.since and answered.case.compared:
            joined = self._join(Plan(Depth.KEY, selector.selects), selector, looks_back=True).joined
            jobs = find_jobs(joined, selector)
            return answer(joined, [job for job in jobs if is_of_the_period(job, joined.pool)] or jobs, cluster=cluster)
        while wider := plan.wider(answered.case.compared, answered.case.jobs):
            correlator, joined = self._join(wider, selector)
            answered, plan = answer(joined, find_jobs(joined, selector), cluster=cluster), correlator.plan
        return answered

    def _survey(self, plan: Plan, looks_back: bool = False) -> JoinedLogs:
        joined = self._join(plan, looks_back=looks_back).joined
        for path, job in self._files.bundled.items():
            self._files.note(path, f"is a bundle of job {job}, so other jobs' lines are missing")
        joined.read["problems"] = inventory.problems(self._files)
        return joined


def logs_of_bytes(name: str, data: bytes, window: float = DEFAULT_WINDOW) -> Logs:
    logs = Logs(os.devnull, window=window)
    logs._files, logs._words = InputFiles.of_bytes(name, data), argument(name)
    return logs
