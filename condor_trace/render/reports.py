"""Terminal pages for a job, a pool and machines."""

from collections.abc import Sequence

from condor_trace.model.names import short_host
from condor_trace.model.wording import count, duration, listing
from condor_trace.render.findings import add_commands, add_findings, add_footer, add_own_gaps, add_verdict
from condor_trace.render.page import Page
from condor_trace.render.text import (
    clock_time,
    dated_range,
    host_names,
    job_result,
    job_title,
    number_ranges,
    path_shortener,
    time_range,
)
from condor_trace.report import documents as doc

_MOST_STEPS = 40
_MOST_JOBS = 20
_FIGURES = {
    "matched": "matches", "claims accepted": "claims_accepted", "claims refused": "claims_refused",
    "claims blocked": "claims_unanswered", "starts refused": "activations_refused", "starts": "started",
    "succeeded": "succeeded", "failed": "failed", "interrupted": "interrupted", "last state": "last_state",
    "version": "version",
}  # fmt: skip
_SIDE_BY_SIDE = 4


def job_page(report: doc.JobReport, width: int) -> Page:
    page = Page(width)
    add_verdict(page, job_title(report["job"]), report)
    add_findings(page, report, of_many_jobs=False)
    _add_steps(page, report["steps"])
    add_own_gaps(page, report)
    add_footer(page, report)
    return page


def _add_steps(page: Page, steps: Sequence[doc.Step]) -> None:
    if not steps:
        return
    several_days = steps[0]["first"][:10] != max(step["last"] for step in steps)[:10]
    rows = [
        [
            time_range(step["first"], step["last"], several_days),
            number_ranges(step["attempts"]),
            step["claim"] or "",
            host_names(step["machines"]),
            step["result"] + (f" x{step['count']:,}" if step["count"] > 1 else ""),
        ]
        for step in steps
    ]
    if len(rows) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        rows[half:-half] = [["...", "", "", "", f"{len(rows) - 2 * half:,} more rows are in --json"]]
    page.table([steps[0]["first"][: 4 if several_days else 10], "attempt", "claim", "machine", "result"], rows)


def raw_page(report: doc.JobReport, width: int) -> Page:
    """One record a line, so that it can be searched. `~` marks a line that was joined by slot and time."""
    page, shorten = Page(width), path_shortener(report["sources"])
    events = report["events"]
    hosts = [short_host(event["host"] or "?") for event in events]
    places = [f"{shorten(event['path']).rpartition('/')[2]}:{event['line']}" for event in events]
    host_width, place_width = (max(map(len, each), default=0) for each in (hosts, places))
    for event, host, place in zip(events, hosts, places, strict=True):
        first, *rest = event["text"].split("\n")
        mark = "~" if event["basis"] == "inferred" else " "
        label = f"{clock_time(event['time'])} {host:<{host_width}} {place:<{place_width}} {mark}"
        page.line((label, "cyan"), (first, ""))
        for line in rest:
            page.line((f"    {line}", ""))
    if not events:
        page.paragraph("No line names this job.")
    return page


def pool_page(report: doc.PoolReport, width: int) -> Page:
    page = Page(width)
    add_verdict(page, report["subject"] or "", report)
    when = dated_range(report["first"], report["last"]) if report["first"] and report["last"] else ""
    states = listing((f"{number:,} {state}" for state, number in report["states"].items()), 9)
    machines = count(report["machine_count"], "machine") if report["machine_count"] else ""
    page.paragraph("; ".join(filter(None, [when, machines, states * bool(report["fix_by"])])), "dim")
    add_findings(page, report, of_many_jobs=True)
    if jobs := report.get("jobs"):
        shown = sorted(jobs, key=lambda job: not job["rules"])[:_MOST_JOBS] if len(jobs) > _MOST_JOBS else jobs
        _add_jobs(page, shown)
        if len(jobs) > len(shown):
            page.paragraph(f"... and {len(jobs) - len(shown):,} more; `condor-trace jobs` lists all.", "dim")
    add_own_gaps(page, report)
    add_footer(page, report)
    return page


def jobs_page(report: doc.JobsReport, width: int) -> Page:
    page = Page(width)
    _add_jobs(page, report["jobs"])
    if not report["jobs"]:
        page.paragraph("These logs show no such job.")
    add_footer(page, report)
    return page


def _add_jobs(page: Page, jobs: Sequence[doc.Job]) -> None:
    def seconds(value: float | None) -> str:
        return "?" if value is None else duration(value)

    rows = [
        [
            job["label"],
            job["dag_node"] or "",
            job["owner"] or "?",
            job_result(job),
            str(len(job["attempts"])),
            host_names([slot for attempt in job["attempts"][-1:] if (slot := attempt["slot"])]),
            seconds(job["seconds_waited"]),
            seconds(job["seconds_run"]),
            seconds(job["seconds_lost"]),
            " ".join(job["rules"]),
        ]
        for job in jobs
    ]
    page.table(
        ["job", "node", "owner", "state", "tries", "last on", "waited", "ran", "lost", "findings"], rows, (4, 6, 7, 8)
    )


def host_page(report: doc.HostReport, width: int) -> Page:
    page = Page(width)
    add_verdict(page, "", report)
    for start in range(0, len(report["hosts"]), _SIDE_BY_SIDE):
        hosts = report["hosts"][start : start + _SIDE_BY_SIDE]
        rows = [[label, *(_figure(dict(host)[field]) for host in hosts)] for label, field in _FIGURES.items()]
        page.blank()
        page.table(
            ["", *(short_host(host["name"]) for host in hosts)],
            [row for row in rows if set(row[1:]) != {"?"}],
            range(1, 9),
        )
    add_findings(page, report, of_many_jobs=True)
    for host in report["hosts"]:
        page.blank()
        for note in host["notes"]:
            page.paragraph(note, "", ("note  ", "dim"))
        add_commands(page, "next", host["next_steps"])
    add_own_gaps(page, report)
    add_footer(page, report)
    return page


def _figure(value: object) -> str:
    return "?" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
