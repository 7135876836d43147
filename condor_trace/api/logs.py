"""The public face of the library: a set of logs, and the questions that they answer."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from condor_trace.api import inventory
from condor_trace.api.focus import FocusPlan, HostPlan
from condor_trace.api.locate import USUAL_FOLDER, default_paths
from condor_trace.api.lookup import covered, find_jobs
from condor_trace.api.times import Period, When, read_zones
from condor_trace.correlate.correlator import Correlator, Plan
from condor_trace.correlate.ledger import DEFAULT_WINDOW
from condor_trace.correlate.library import Library, Reading
from condor_trace.correlate.site import Site
from condor_trace.model.errors import TraceError, UsageError
from condor_trace.model.events import Event
from condor_trace.model.jobs import State, Timeline
from condor_trace.model.names import JobSelector, user_of
from condor_trace.model.wording import argument, listing
from condor_trace.parsers.catalogue import Depth
from condor_trace.report import documents as doc
from condor_trace.report.listing import Filters, jobs_report
from condor_trace.report.masking import masked
from condor_trace.report.overview import Study, job_report, pool_report

LARGE = 8 << 20
"""Bytes of input above which `job` reads only around the job, and `events` streams."""
StrPath = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Is told how much is done, and of how much."""


class _Joined(NamedTuple):
    site: Site
    study: Study


class _Found(NamedTuple):
    site: Site
    study: Study
    jobs: list[Timeline]


class Logs:
    """Files, folders, archives or `-`; with none, the logs that the command line would find.

    Each method returns the document that the command of the same name prints under `--json`, and raises
    `TraceError` where that command would fail. Files are read to the size that they had when this was made.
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
    ) -> None:
        self.paths = [os.fspath(path) for path in paths] or default_paths()
        self._words = " ".join("-" if path == "-" else argument(path) for path in self.paths) if paths else ""
        self._period, self._window = Period(since, until), window
        self._progress = progress or (lambda done, total: None)
        self._done = self._size = 0
        self._library = Library(self.paths, Reading(time_format, year, read_zones(zones or {})), self._advance)
        self._size = self._library.size

    @property
    def problems(self) -> list[doc.Problem]:
        """The files that could not be used so far, or not all of them. It is set after an error too."""
        return masked(inventory.problems(self._library))

    # One job

    def job(self, job_id: str, *, raw: bool = False) -> doc.JobReport:
        """With `raw`, its events include the routine and unknown lines of its shadows and starters."""
        report = self.job_or_cluster(job_id, raw=raw)
        if "job" not in report:
            raise UsageError(f"{job_id} is a cluster of several jobs. Name one, or ask for the cluster.")
        return report

    def cluster(self, cluster_id: str) -> doc.PoolReport:
        selector = JobSelector.parse(cluster_id)._replace(proc=None)
        _, study, jobs = self._find(selector, Depth.KEY)
        return masked(pool_report(study, f"cluster {selector.cluster}", jobs))

    def job_or_cluster(self, job_id: str, *, raw: bool = False) -> doc.JobReport | doc.PoolReport:
        selector = JobSelector.parse(job_id)
        _, study, jobs = self._find(selector, Depth.ALL if raw else Depth.DETAIL)
        return masked(
            job_report(study, jobs[0]) if len(jobs) == 1 else pool_report(study, f"cluster {selector.cluster}", jobs)
        )

    def only_job(self) -> str | None:
        """The id of the one job that these logs hold, or that this bundle was made for."""
        if self._library.size > LARGE:
            return None
        pool = self._join(Plan()).study.pool
        jobs = list(pool.jobs())
        if len(self._library.bundled) == 1:
            (name,) = self._library.bundled.values()
            namesakes = [job for job in jobs if job.id == name.rpartition("#")[2]]
            return name if len(namesakes) > 1 else name.rpartition("#")[2]
        return pool.label(jobs[0]) if len(jobs) == 1 else None

    def match(self, job_id: str) -> doc.MatchReport:
        from condor_trace.api.matching import match_job

        selector = JobSelector.parse(job_id)
        self._restart()
        return masked(match_job(self._library, selector))

    # Many jobs

    def pool(self, *, activity: bool = False) -> doc.PoolReport:
        """With `activity`, it also has the grid of machines against time."""
        study = self._survey(Plan())
        report = pool_report(study)
        if activity:
            from condor_trace.report.activity import activity as grid_of

            if grid := grid_of(study.pool):
                report["activity"] = grid
        return masked(report)

    def user(self, name: str) -> doc.PoolReport:
        study = self._survey(Plan())
        if not (jobs := Filters(user=name).choose(study.pool)):
            known = listing(sorted({job.owner for job in study.pool.jobs() if job.owner}), 8) or "no user"
            raise TraceError(f"No job of {name} is in these logs. They cover {covered(study)}, and name {known}.")
        return masked(pool_report(study, user_of(name), jobs))

    def jobs(
        self,
        *,
        user: str | None = None,
        host: str | None = None,
        schedd: str | None = None,
        state: State | None = None,
        rule: str | None = None,
    ) -> doc.JobsReport:
        filters = Filters(user, host, schedd, state, rule)
        filters.check()
        return masked(jobs_report(self._survey(Plan()), filters))

    def host(self, *names: str) -> doc.HostReport:
        from condor_trace.report.hosts import host_report

        if not names:
            raise UsageError("Name a machine.")
        return masked(host_report(self._survey(HostPlan(names)), list(names)))

    def cycles(self) -> doc.CyclesReport:
        from condor_trace.report.cycles import cycles_report

        return masked(cycles_report(self._survey(Plan())))

    def events(self) -> Iterator[doc.Event]:
        """In time order; large input comes log by log, as it is read."""
        from condor_trace.api import stream

        correlator = self._correlator(stream.StreamPlan())
        yield from stream.log_by_log(correlator) if self._is_large() else stream.in_time_order(correlator)
        self._study(correlator)  # it raises if the period held nothing

    def sources(self) -> doc.SourcesReport:
        site, study = self._join(Plan())
        files = [inventory.coverage(*each) for each in inventory.source_documents(site, study.pool)]
        return masked(doc.SourcesReport(schema=1, sources=files, problems=inventory.problems(self._library)))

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
        from condor_trace.api import collect

        selector = JobSelector.parse(job_id) if job_id else None
        study, jobs = self._find(selector, Depth.KEY)[1:] if selector else (self._survey(Plan()), None)
        how = collect.Transport(os.fspath(folder), ssh, log_folder, timeout)
        question = f"job {shlex.quote(job_id)}" if job_id else "pool"
        then = f"condor-trace {question} {' '.join(map(argument, [*self.paths, how.folder]))}"
        return masked(collect.collect_report(study, jobs, how, then, self._progress if run else None))

    def bundle(self, job_id: str, output: StrPath, *, anonymize: bool = False) -> doc.JobReport:
        """Writes a new file, and returns the report that the bundle gives."""
        from condor_trace.api.bundle import Bundler, write_new

        seen: list[Event] = []
        site, study, (job, *others) = self._find(JobSelector.parse(job_id), Depth.DETAIL, seen)
        if others:
            raise UsageError(
                f"{job_id} is a cluster of {len(others) + 1:,} jobs. A bundle is of one, such as {job.id}."
            )
        name = Path(output).name
        content, report = Bundler(site, study.pool, job, seen).pack(
            job_report(study, job),
            lambda data: self._diagnose_bundle("bundle.zip" if anonymize else name, data),
            anonymize,
        )
        write_new(Path(output), content)
        return report

    def _diagnose_bundle(self, name: str, data: bytes) -> doc.JobReport:
        logs = Logs(os.devnull, window=self._window)
        logs._library, logs._words = Library.of_bytes(name, data), argument(name)
        return logs.job(logs.only_job() or "")

    # The flow

    def _advance(self, size: int) -> None:
        self._done += size
        self._progress(self._done, self._size)

    def _restart(self) -> None:
        self._library.rewind()
        self._done = 0

    def _is_large(self) -> bool:
        """Compressed files count at their true size, once they are open."""
        return max(self._size, sum(source.size for source in self._library.sources)) > LARGE

    def _correlator(self, plan: Plan) -> Correlator:
        self._restart()
        site = Site(self._library, defer=self._size > LARGE)
        if not (self._is_large() and any(host.of("schedd", "shadow") for host in site.submit_hosts)):
            site.open_all()
            plan = plan.in_full() if plan.partial else plan
        if not self._library.sources:
            raise TraceError(f"No HTCondor log could be read in {listing(self.paths)}.")
        self._size = max(self._size, sum(source.size for source in self._library.sources))
        plan.window = self._window
        if self._period.is_bounded:
            end = max((span[1] for source in self._library.sources if (span := source.span)), default=None)
            plan.period = lambda clock: self._period.on(clock, end)
        return Correlator(site, plan)

    def _join(self, plan: Plan) -> _Joined:
        correlator = self._correlator(plan)
        correlator.run()
        return _Joined(correlator.site, self._study(correlator))

    def _study(self, correlator: Correlator) -> Study:
        site, pool = correlator.site, correlator.pool
        read: doc.Report = {
            "schema": 1,
            "sources": [described for _, described in inventory.source_documents(site, pool)],
            "problems": inventory.problems(self._library),
        }
        study = Study(pool, read, inventory.whole_span(site, pool), self._words)
        first, last = correlator.plan.within
        if self._period.is_bounded and study.span:
            if not inventory.holds_records(site, (first, last)) and not pool.job_count:
                raise TraceError(f"These logs hold nothing in that time. They cover {covered(study)}.")
            study = study._replace(span=(max(first, study.span[0]), min(last, study.span[1])))
        return study

    def _find(self, selector: JobSelector, depth: Depth, seen: list[Event] | None = None) -> _Found:
        """`seen` fills with every event that is read."""
        for on_every_machine in (False, True):
            plan = FocusPlan(selector, depth, on_every_machine)
            if seen is not None:
                plan.record(seen)
            site, study = self._join(plan)
            if not study.pool.partial or any(selector.selects(job.id) for job in study.pool.jobs()):
                break
        return _Found(site, study, find_jobs(study, selector))

    def _survey(self, plan: Plan) -> Study:
        study = self._join(plan).study
        for path, job in self._library.bundled.items():
            self._library.note(path, f"is a bundle of job {job}, so other jobs' lines are missing")
        study.read["problems"] = inventory.problems(self._library)
        return study
