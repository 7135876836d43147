"""Writes the lines that bear on one job as a zip.

What bears on it is found by leaving lines out and diagnosing again.
"""

import io
import json
import zipfile
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from condor_trace.analysis.waits.links import links_of, sign_of
from condor_trace.bundle.anonymize import Anonymizer
from condor_trace.bundle.attributes import trimmed
from condor_trace.correlate.builder import Placement
from condor_trace.model import events as ev
from condor_trace.model.dags import Dag
from condor_trace.model.errors import TraceError, UsageError
from condor_trace.model.names import machine_of, short_host
from condor_trace.model.version import __version__
from condor_trace.parsers.ads import ad_texts
from condor_trace.parsers.catalogue import Depth
from condor_trace.parsers.kinds import CATALOGUES, EVENT_LOG, JOB_ADS, KINDS, STDERR
from condor_trace.reading import manifest
from condor_trace.reading.log import Log, merged
from condor_trace.reading.pool_logs import PoolLogs
from condor_trace.render.terminal.job import job_page
from condor_trace.report import documents as doc
from condor_trace.report.findings import evidence_of
from condor_trace.report.masking import mask
from condor_trace.report.overview import Answer
from condor_trace.sources.layouts import Layout
from condor_trace.sources.source import Source, source_of

_NEIGHBOURS, _LAST_CYCLES, _MOST_INCIDENTS = 10, 4, 1000
Lines = dict[Source, set[int]]
Diagnose = Callable[[bytes], doc.JobReport]
"""The report of the job in a bundle that has these bytes."""


class _Excerpt(NamedTuple):
    source: Source
    text: str
    before_repeat: str
    """The part of the text that was written before the clocks went back."""


class Bundler:
    def __init__(
        self, logs: PoolLogs, answered: Answer, seen: list[ev.Event], placements: Mapping[ev.Event, Placement]
    ) -> None:
        pool, (job,) = answered.joined.pool, answered.case.jobs
        self._pool_logs, self._pool, self._job, self._placements = logs, pool, job, placements
        self._logs = {source: log for log in logs.logs for source in log.sources}
        self._own_logs = {log for host in logs.submit_hosts if host.schedd is job.schedd for log in host.logs}
        cited = (line for finding in answered.findings for line in evidence_of(finding))
        self._needed = [*(job.events or ()), *cited]
        self._optional = [*_state_of_the_pool(answered), *self._by_kind(seen)]
        errors = (event for event in (*self._needed, *seen) if isinstance(event, ev.ProgramError))
        self._quoted = {source_of(error): error for error in errors}
        self._masked = cache(mask)
        self._ads: dict[Source, list[tuple[int, str]]] = {}

    def _by_kind(self, seen: list[ev.Event]) -> list[Lines]:
        """Other jobs' lines, in the order in which they are tried without: the least related first."""
        foreign = {log for host in self._pool_logs.submit_hosts for log in host.logs} - self._own_logs
        kinds: dict[tuple[bool, bool, str, str], list[ev.Event]] = {}
        deciding = {ev.Complaint} | {
            m.kind for catalogue in CATALOGUES.values() for m in catalogue.messages if m.depth is Depth.KEY
        }
        runs = self._runs_of_its_dag()
        jobs_of_its_dag = {job for run in runs for node in run.nodes.values() for job in node.jobs}
        files_of_its_dag = {run.opened.source.path for run in runs if run.has_log}
        files_of_its_dag.update(job.stderr for job in jobs_of_its_dag if job.stderr)
        files_of_its_dag.update(f"{run.path}.nodes.log" for run in runs)
        for event in seen:
            _, other, _ = self._placements.get(event, (event, None, None))
            if (
                other is not self._job
                and self._logs.get(source_of(event)) not in foreign
                and (type(event) in deciding or event.source.daemon in (EVENT_LOG, JOB_ADS, STDERR))
            ):
                sibling = other is not None and (other.schedd, other.cluster) == (self._job.schedd, self._job.cluster)
                sibling = sibling or other in jobs_of_its_dag or event.source.path in files_of_its_dag
                host = (
                    event.source.host or ""
                    if event.source.daemon in ("startd", "starter") and len(self._pool.machines) < 10
                    else ""
                )
                kinds.setdefault((sibling, event.source.daemon == "shadow", event.source.daemon, host), []).append(
                    event
                )
        slots: Lines = {}
        for saved in self._pool.slot_ads:
            slots.setdefault(source_of(saved), set()).add(saved.offset)
        return list(filter(None, [slots, *(_lines(kinds[kind]) for kind in sorted(kinds))]))

    def _runs_of_its_dag(self) -> list[Dag]:
        """With the DAGs above and below it. Their lines are tried without only after those of other DAGs."""
        own = self._pool.dag_run_by.get(self._job) or self._pool.node_of.get(self._job, (None, None))[0]
        return [run for run in self._pool.dags if own and run.topmost.latest is own.topmost.latest]

    def pack(self, original: doc.JobReport, diagnose: Diagnose, anonymize: bool) -> tuple[bytes, doc.JobReport]:
        kept = self._least(diagnose)
        excerpts = self._excerpts(kept, trim=True)
        hide = self._anonymizer(excerpts) if anonymize else str
        report = diagnose(self._zip(excerpts, hide))
        if _outline(report) != _outline(original):
            raise TraceError(
                "The job's lines alone do not give the same diagnosis, so no bundle was written. Please report this."
            )
        return self._zip(excerpts, hide, report), report

    def _least(self, diagnose: Diagnose) -> list[Lines]:
        def answer(parts: list[Lines]) -> object:
            report = diagnose(self._zip(self._excerpts(parts), str))
            said = [(each["key"], each["severity"], each["message"], each["notes"]) for each in report["findings"]]
            checks = [each["result"] for each in report["checks"]]
            return report["verdict"], report["job"]["owner"], report["job"]["attempts"], said, checks

        kept, wanted = self._optional, answer(self._optional)
        if answer([]) == wanted:
            return []
        for part in self._optional:
            fewer = [each for each in kept if each is not part]
            kept = fewer if answer(fewer) == wanted else kept
        return kept

    def _excerpts(self, parts: list[Lines], trim: bool = False) -> list[_Excerpt]:
        lines = _lines(self._needed)
        for source, offsets in (each for part in parts for each in part.items()):
            lines.setdefault(source, set()).update(offsets)
        sources = sorted(lines, key=lambda each: (each.daemon, each.host or "", each.span or (0, 0), each.path))
        files = {source: list(self._records(source, sorted(lines[source]))) for source in sources}
        excerpts = []
        for source, pieces in (trimmed(files) if trim else files).items():
            repeat = source.repeated_hour.offset if source.repeated_hour else 0
            excerpts.append(
                _Excerpt(
                    source, "".join(text for _, text in pieces), "".join(text for at, text in pieces if at < repeat)
                )
            )
        return excerpts

    def _records(self, source: Source, offsets: list[int]) -> Iterator[tuple[int, str]]:
        if source.timed:
            for start, end in merged((offset, source.record_at(offset + 1)) for offset in offsets):
                text = source.store.read(int(start), int(end - start)).replace(b"\0", b"").decode(errors="replace")
                yield int(start), self._masked(text.rstrip("\n") + "\n")
            return
        if source.daemon == STDERR:
            yield from ((offset, self._masked(self._quoted[source].reason + "\n")) for offset in offsets)
            return
        if source not in self._ads:
            self._ads[source] = list(ad_texts(source))
        for start, text in self._ads[source]:
            index = bisect_left(offsets, start)
            if index < len(offsets) and offsets[index] < start + len(text.encode()):
                text = text.strip("\n")
                ends_itself = source.layout is not Layout.LONG_ADS or text.rpartition("\n")[2].startswith("***")
                yield start, self._masked(text + ("\n" if ends_itself else "\n\n"))

    def _anonymizer(self, excerpts: list[_Excerpt]) -> Anonymizer:
        pool = self._pool
        hosts = [*pool.machines, *pool.hosts.by_ip.values(), *(each.name or "" for each in pool.schedds)]
        hosts += [source.host or "" for source in self._logs]
        users = {job.owner for job in pool.jobs() if job.owner}
        return Anonymizer(users, filter(None, hosts), (each.text for each in excerpts))

    def _shift(self, source: Source) -> float:
        """Onto the clock of the job's own schedd, as the bundle holds no other."""
        log: Log | None = self._logs.get(source)
        if log is None:
            return 0
        shift = log.shift.at(self._job.first_seen - self._job.schedd.offset - log.shift.seconds[0])
        return shift if log in self._own_logs else shift + self._job.schedd.offset

    def _zip(self, excerpts: list[_Excerpt], hide: Callable[[str], str], report: doc.JobReport | None = None) -> bytes:
        buffer, entries = io.BytesIO(), []
        names: set[str] = set()
        stderr: dict[str | None, str] = {}
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED if report else zipfile.ZIP_STORED) as archive:
            for source, text, before_repeat in excerpts:
                name = _member_name(source, hide(source.host or "") or "pool", names)
                archive.writestr(name, hide(text))
                if source in self._quoted:
                    stderr[self._quoted[source].job] = name
                    continue
                entry = manifest.describe(source, name, self._shift(source), len(hide(before_repeat).encode()))
                entries.append(entry | {key: hide(entry[key]) for key in ("host", "ip") if entry[key]})
            schedd = hide(self._job.schedd.name or "")
            content = {
                "format": manifest.FORMAT,
                "written_by": __version__,
                "job": self._job.id,
                "schedd": schedd or None,
                "time_format": self._pool_logs.files.options.time_format
                or next((e.source.stamps.custom for e in excerpts), None),
                "files": entries,
                "stderr": stderr,
            }
            archive.writestr(manifest.NAME, json.dumps(content, indent=1))
            if report:
                archive.writestr(manifest.DIAGNOSIS_TEXT, job_page(report, 80).plain())
                archive.writestr(manifest.DIAGNOSIS_JSON, json.dumps(report, indent=1))
        return buffer.getvalue()


def _state_of_the_pool(answered: Answer) -> list[Lines]:
    """What no job owns, and yet shows why this one waits or lost its machine, and for how long."""
    case, (job,) = answered.case, answered.case.jobs
    pool, own = case.pool, short_host(machine_of(job.schedd.name or ""))
    hosts = {own, *(short_host(name) for finding in answered.findings for name in finding.group.machines)}
    incidents = (each for each in pool.incidents if short_host(each.source.host or "") in hosts)
    last_lines = (each.last_line for each in pool.daemon_logs)
    parts: list[Iterable[ev.Event | None]] = [
        deque(incidents, _MOST_INCIDENTS),
        pool.other_ads,
        pool.incidents_of(ev.Asked),
        [sign_of(case, job, link).line for link in links_of(job) if job.waiting],
        [line for cycle in pool.cycles[-_LAST_CYCLES:] for line in (cycle.opened, cycle.slots)],
        [each for each in last_lines if short_host(each.source.host or "") in hosts or each.time >= pool.end],
    ]
    return list(filter(None, (_lines(filter(None, part)) for part in parts)))


def write_new(path: Path, content: bytes) -> None:
    try:
        file = path.open("xb")
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink(missing_ok=True)  # a stub would block the next try
            raise
    except FileExistsError:
        raise UsageError(f"{path} exists, and was left as it is. Give another name.") from None
    except OSError as error:
        raise TraceError(f"{path} cannot be written: {error.strerror}") from error


def _lines(events: Iterable[ev.Event]) -> Lines:
    lines: Lines = {}
    for event in events:
        lines.setdefault(source_of(event), set()).update([event.offset, *_neighbours(event)])
    return lines


def _neighbours(event: ev.Event) -> list[int]:
    """Some records get their slot, time or meaning from those next to them."""
    source, offset = source_of(event), event.offset
    if isinstance(event, ev.StarterDied | ev.StarterExited) and event.slot:
        following = (at for _, at in source.stamps_in(offset + 1, offset + 800))
        return [at for at in following if event.slot in source.text_at(at)]
    if isinstance(event, ev.StackDump) or (isinstance(event, ev.DaemonStarted) and event.abrupt):
        before = [at for _, at in source.stamps_in(max(source.start, offset - 16384), offset)]
        return before[-1:] if isinstance(event, ev.StackDump) else before[-_NEIGHBOURS:]
    return []


def _member_name(source: Source, host: str, taken: set[str]) -> str:
    """The given name is not used, as it may hold a user's or lead out of the archive."""
    folder = "".join(each if each.isalnum() or each in "-_" else "_" for each in short_host(host))
    stem = name = f"{folder}/{KINDS[source.daemon].saved_as}" + (f".{source.slot}" if source.slot else "")
    while name in taken:
        name = f"{stem}.{len(taken)}"
    taken.add(name)
    return name


def _outline(report: doc.JobReport) -> object:
    findings = sorted((each["rule"], each["severity"]) for each in report["findings"] if each["severity"] != "info")
    return [attempt["outcome"] for attempt in report["job"]["attempts"]], findings
