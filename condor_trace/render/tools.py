"""Terminal pages for cycles, match, sources, explain and collect."""

import shlex
import textwrap
from collections import Counter

from condor_trace.model.names import machine_of, short_host
from condor_trace.model.wording import clock_difference, count, duration, listing
from condor_trace.render.findings import add_commands, add_footer
from condor_trace.render.page import Page
from condor_trace.render.text import clock_time, dated_range, host_names, message_of, path_shortener, what_was_read
from condor_trace.report import documents as doc

_FITS = {
    "now": ("can take it now", "bold green"),
    "not-now": ("not now", "bold yellow"),
    "never": ("never", "bold red"),
    "unknown": ("unknown", "bold"),
}
_MOST_REASONS = 12
_STATUS_STYLES = {"failed": "red", "absent": "dim", "kept": "dim"}


def cycles_page(report: doc.CyclesReport, width: int) -> Page:
    page, cycles = Page(width), report["cycles"]
    page.paragraph(report["verdict"], "bold")
    page.blank()
    several_days = cycles[0]["began"][:10] != cycles[-1]["began"][:10]
    several_schedds = len({turn["schedd"] for cycle in cycles for turn in cycle["turns"]}) > 1
    rows = []
    for cycle in cycles:
        length = "?" if cycle["seconds"] is None else duration(cycle["seconds"])
        lead = [
            clock_time(cycle["began"], several_days),
            length,
            "" if cycle["slots"] is None else f"{cycle['slots']:,}",
        ]
        turns = [
            [
                turn["submitter"] + (f"@{short_host(machine_of(turn['schedd'] or '?'))}" if several_schedds else ""),
                f"{turn['matched']:,}",
                f"{sum(turn['rejected'].values()):,}",
                turn["stopped"],
            ]
            for turn in cycle["turns"]
        ]
        served = [turn["submitter"] for turn in cycle["turns"]]
        skipped = [name for name in cycle["groups_at_quota"] if not any(each.startswith(f"{name}.") for each in served)]
        turns += [[name, "", "", "group at quota"] for name in skipped]
        idle = ["", "", "", "aborted: no ads from the collector" if cycle["aborted"] else "no submitter"]
        rows += [(["", "", ""] if index else lead) + turn for index, turn in enumerate(turns or [idle])]
    heading = cycles[0]["began"][: 4 if several_days else 10]
    page.table([heading, "took", "slots", "submitter", "matched", "rejected", "why it stopped"], rows, (1, 2, 4, 5))
    add_footer(page, report)
    return page


def match_page(report: doc.MatchReport, width: int) -> Page:
    page = Page(width)
    page.paragraph(report["verdict"], "bold", (f"{report['job']}  ", "bold cyan"), indent=0)
    for reason in report["reasons"][:_MOST_REASONS]:
        page.blank()
        words, style = _FITS[reason["fit"]]
        page.paragraph(
            f"{count(len(reason['slots']), 'slot')} on {host_names(reason['slots'], 6)}", "bold", (f"{words}  ", style)
        )
        for clause in reason["failing"]:
            page.paragraph(
                f"{clause['clause']}  is {clause['value']}",
                "",
                (f"  {clause['side']}'s {clause['within']}  ", "cyan"),
                indent=6,
                most=10,
            )
            for seen in clause["seen"]:
                page.paragraph(seen, "dim", ("      ", ""), most=3)
        if reason["fit"] == "not-now" and not reason["failing"]:
            page.paragraph("Both sides accept, but the slot is in use or offline.", "", ("  ", ""))
    if len(report["reasons"]) > _MOST_REASONS:
        page.paragraph(
            f"... and {count(len(report['reasons']) - _MOST_REASONS, 'rarer reason')}; --json has all.", "dim"
        )
    page.blank()
    obstacles = report["obstacles"][:_MOST_REASONS]
    rows = [[f"{each['slots']:,}", f"{each['frees']:,}", each["side"], each["clause"][:300]] for each in obstacles]
    page.table(["excludes", "alone", "side", "clause"], rows, (0, 1))
    page.blank()
    if obstacles and (best := obstacles[0])["frees"]:
        change = f"Changing the {best['side']}'s {best['clause']} would free the most: {count(best['frees'], 'slot')}."
        page.paragraph(change, "", ("note  ", "dim"), most=10)
    for note in report["notes"]:
        page.paragraph(note, "", ("note  ", "dim"))
    add_footer(page, report)
    return page


def sources_page(report: doc.SourcesReport, width: int) -> Page:
    page, shorten = Page(width), path_shortener(report["sources"])
    for host in dict.fromkeys(source["host"] for source in report["sources"]):
        own = [source for source in report["sources"] if source["host"] == host]
        page.blank()
        page.paragraph(_host_facts(own), "", (f"{host or 'host not known'}  ", "bold"), indent=2)
        rows = [
            [
                f"  {shorten(source['path'])}",
                source["daemon"],
                *(clock_time(time, True) if time else "" for time in (source["first"], source["last"])),
                ""
                if source["understood"] is None
                else f"{int(source['understood'] * 1000) / 10:g}%" + "*" * source["sampled"],
            ]
            for source in own
        ]
        page.table(["  file", "daemon", "from", "to", "understood"], rows, (4,))
    page.blank()
    for source in report["sources"]:
        for example in source["unknown_examples"][:2] if (source["understood"] or 0) < 0.95 else ():
            page.paragraph(
                message_of(example), "", (f"not understood in {shorten(source['path'])}: ", "dim"), indent=2, most=2
            )
    if any(source["sampled"] for source in report["sources"]):
        page.paragraph("* From a sample of the file.", "dim")
    page.blank()
    page.paragraph(what_was_read(report["sources"]), "dim")
    return page


def _host_facts(sources: list[doc.Coverage]) -> str:
    versions = listing(dict.fromkeys(source["version"] for source in sources if source["version"]))
    times = [time for source in sources for time in (source["first"], source["last"]) if time]
    clocks = Counter((each["clock_offset"] or 0, each["clock_basis"]) for each in sources if each["clock_basis"])
    clock = [f"clock {clock_difference(offset)} ({basis})" for (offset, basis), _ in clocks.most_common(1)]
    return "; ".join(
        filter(
            None, [versions and f"HTCondor {versions}", dated_range(min(times), max(times)) if times else "", *clock]
        )
    )


def explanation_page(report: doc.Explanation, width: int) -> Page:
    page, meanings = Page(width), report["meanings"]
    if len(meanings) > 8:
        page.table(["rule", "says"], [[meaning["title"], meaning["text"]] for meaning in meanings])
        return page
    for meaning in meanings:
        page.blank()
        page.paragraph(meaning["title"], "bold cyan")
        for index, paragraph in enumerate(meaning["text"].split("\n\n")):
            if index:
                page.blank()
            page.paragraph(" ".join(paragraph.split()), "", ("  ", ""))
    return page


def collect_page(report: doc.CollectReport, width: int) -> Page:
    """A plan is a shell script, so all else in it is a comment."""
    page, fetches = Page(width), report["fetches"]
    was_run = any(fetch["status"] != "planned" for fetch in fetches)

    def say(text: str) -> None:
        for line in textwrap.wrap(text, width - 2, break_long_words=False, break_on_hyphens=False):
            page.line(("" if was_run else "# ", "dim"), (line, "dim"))

    if was_run:
        errors = {each["error"] for each in fetches if not each["file"].endswith(".old")}
        rows = [
            [each["status"], each["file"], message_of(each["error"] or "")]
            for each in fetches
            if not each["file"].endswith(".old")
            or each["status"] == "fetched"
            or (each["error"] and each["error"] not in errors)
        ]
        page.table(["result", "file", "why"], rows, styles=[_STATUS_STYLES.get(row[0], "") for row in rows])
        page.blank()
        add_commands(page, "next", report["next_steps"])
    elif fetches:
        say("These commands would close the gaps. Paste them, or add --run.")
        page.line((_make_folders(fetches), "green"))
        for reason in dict.fromkeys((fetch["host"], fetch["why"]) for fetch in fetches):
            say(f"{short_host(machine_of(reason[0])) if reason[0] else 'central manager'}: {reason[1]}")
            add_commands(
                page, "", [fetch["command"] for fetch in fetches if (fetch["host"], fetch["why"]) == reason], "{}"
            )
        add_commands(page, "", report["next_steps"], "{}")
    else:
        say("Nothing is missing that a host could supply.")
    for note in [*report["notes"], what_was_read(report["sources"])]:
        say(note)
    return page


def _make_folders(fetches: list[doc.Fetch]) -> str:
    return shlex.join(["mkdir", "-p", *dict.fromkeys(fetch["file"].rpartition("/")[0] or "." for fetch in fetches)])


def bundle_page(report: doc.JobReport, width: int, name: str, anonymized: bool) -> Page:
    page = Page(width)
    page.paragraph(f"Wrote {name}: the diagnosis, and lines from {count(len(report['sources']), 'file')}.", "bold")
    page.paragraph(report["verdict"], "", (f"{report['job']['id']}  ", "cyan"), indent=0)
    left = "file names, arguments and free text" if anonymized else "user and host names, which --anonymize replaces"
    page.paragraph(f"Claim ids and tokens are masked. Read it before you send it: it still has {left}.")
    return page
