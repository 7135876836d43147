"""The commands, which join the group when this is imported."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from condor_trace.cli import options
from condor_trace.cli.answers import alert, conclude
from condor_trace.cli.options import opened
from condor_trace.cli.output import show
from condor_trace.cli.pool import look, pool
from condor_trace.cli.program import group
from condor_trace.cli.researcher import dag, usage
from condor_trace.model.errors import TraceError, UsageError
from condor_trace.model.names import is_job_id

if TYPE_CHECKING:
    from condor_trace.report import documents as doc

__all__ = ["group"]
_STATES = ("idle", "running", "completed", "held", "removed", "unknown", "failed")


@group.command()
@click.argument("job_id", metavar="ID")
@click.option("--raw", is_flag=True, help="Print the job's log lines from all hosts, in the order of time.")
@options.as_json
@options.html
@options.alerting
@options.asking
@options.reading
def job(
    job_id: str, raw: bool, as_json: bool, html: str | None, fail_on: str | None, fix_by: str | None, **reading: Any
) -> None:
    """What happened to this job, and why?

    ID is a job (215.13), a whole cluster (215), or the name of a DAG's node. If the logs are from several submit hosts,
    you can write ap2#215.13, or the job's GlobalJobId.

    \b
    Examples:
      condor-trace job 215.13 logs/
      condor-trace job 215.13 logs/ --html job.html
    """
    with opened(**reading, live_if_here=True) as logs:
        report = logs.job(job_id, raw=True) if raw else logs.job_or_cluster(job_id)
    conclude(report, as_json, html, raw, fix_by)
    alert(report, fail_on, fix_by)


group.add_command(pool)
group.add_command(look)
group.add_command(dag)
group.add_command(usage)


@group.command()
@click.argument("name")
@options.as_json
@options.alerting
@options.asking
@options.reading
def user(name: str, as_json: bool, fail_on: str | None, fix_by: str | None, **reading: Any) -> None:
    """What is wrong with one person's jobs?

    \b
    Example:
      condor-trace user alice logs/
    """
    with opened(**reading, live_if_here=True) as logs:
        report = logs.user(name)
    conclude(report, as_json, fix_by=fix_by)
    alert(report, fail_on, fix_by)


@group.command()
@click.option("--user", metavar="NAME", help="List only this user's jobs.")
@click.option("--host", metavar="NAME", help="List only jobs that were sent to this machine.")
@click.option("--schedd", metavar="NAME", help="List only the jobs of this submit host.")
@click.option(
    "--state", type=click.Choice(_STATES), help="List only jobs in this state. 'failed' lists those to run again."
)
@click.option("--rule", metavar="RULE", help="List only jobs that have a finding of this rule.")
@click.option("--ids", is_flag=True, help="Print only ids, as condor_rm takes them.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
@options.reading
def jobs(ids: bool, as_csv: bool, as_json: bool, **reading: Any) -> None:
    """List the jobs, with the time that each waited and ran.

    \b
    Examples:
      condor-trace jobs --user alice --state held logs/
      condor-trace jobs --rule black-hole --ids logs/
    """
    from condor_trace.render import data
    from condor_trace.render.terminal.jobs import jobs_page

    if ids + as_csv + as_json > 1:
        raise UsageError("Give only one of --ids, --csv and --json.")
    filters = {name: reading.pop(name) for name in ("user", "host", "schedd", "state", "rule")}
    with opened(**reading) as logs:
        report = logs.jobs(**filters)
    if ids and len(schedds := {each["schedd"] or "(unnamed)" for each in report["jobs"]}) > 1:
        names = ", ".join(sorted(schedds))
        raise UsageError(
            f"These jobs come from several schedds, whose ids may clash. Add --schedd with one of: {names}"
        )
    if ids:
        sys.stdout.writelines(f"{each['id']}\n" for each in report["jobs"] if _still_has_its_id(each))
    elif as_csv:
        data.write_csv(report, sys.stdout)
    else:
        show(report, jobs_page, as_json)


def _still_has_its_id(job: "doc.Job") -> bool:
    """Otherwise condor_rm would take the job that was given that id after a reset."""
    return job["label"].rpartition("#")[2] == job["id"]


@group.command()
@click.argument("names", metavar="NAME[,NAME]")
@options.as_json
@options.alerting
@options.asking
@options.reading
def host(names: str, as_json: bool, fail_on: str | None, fix_by: str | None, **reading: Any) -> None:
    """Does this machine take jobs, and if not, why not?

    \b
    Example:
      condor-trace host ep1,ep2,ep3 logs/
    """
    from condor_trace.render.terminal.host import host_page
    from condor_trace.report.selection import selected

    with opened(**reading) as logs:
        report = logs.host(*names.replace(",", " ").split())
    show(report if as_json else selected(report, fix_by), host_page, as_json)
    alert(report, fail_on, fix_by)


@group.command()
@options.as_json
@options.reading
def cycles(as_json: bool, **reading: Any) -> None:
    """What did the negotiator do in each of its cycles?

    In each cycle, every user gets a turn at the free slots. This shows the matches, and why each turn ended.

    \b
    Example:
      condor-trace cycles --since 10m NegotiatorLog
    """
    from condor_trace.render.terminal.cycles import cycles_page

    with opened(**reading) as logs:
        report = logs.cycles()
    show(report, cycles_page, as_json)


@group.command()
@click.argument("job_id", metavar="ID")
@options.as_json
@options.asking
@options.paths
def match(job_id: str, as_json: bool, **reading: Any) -> None:
    """Which requirement keeps this job off which slots?

    It needs the ads of the job and of the slots. On a submit host, give no PATH and it asks the pool for them.

    \b
    Example:
      condor_q -long 2399.0 > job.ads; condor_status -long > slots.ads
      condor-trace match 2399.0 job.ads slots.ads
    """
    from condor_trace.render.terminal.match import match_page

    with opened(**reading, live_if_here=True) as logs:
        report = logs.match(job_id)
    show(report, match_page, as_json)


@group.command()
@click.option("--json", "as_json", is_flag=True, hidden=True)
@options.reading
def events(as_json: bool, **reading: Any) -> None:
    """Print the events in the logs, as one JSON object a line.

    \b
    Example:
      condor-trace events logs/ | jq -r 'select(.kind == "held") | .job'
    """
    from condor_trace.render.data import json_lines

    with opened(**reading, quiet=sys.stdout.isatty()) as logs:
        logs.send_events(lambda events: sys.stdout.writelines(json_lines(events)))


@group.command()
@options.as_json
@options.reading
def sources(as_json: bool, **reading: Any) -> None:
    """Which files were read, and how well were they understood?

    This shows each file's kind and host, the time that it covers, and how far its clock is from the submit host's.

    \b
    Example:
      condor-trace sources logs/
    """
    from condor_trace.render.terminal.sources import sources_page

    with opened(**reading) as logs:
        report = logs.sources()
    show(report, sources_page, as_json)


@group.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[WORD | RULE | CAUSE | CODE | REASON | LINE]")
@options.as_json
def explain(words: tuple[str, ...], as_json: bool) -> None:
    """What does this word, code, hold reason or log line mean?

    With no argument it lists the rules, and `explain glossary` lists the words. Give - to read standard input.

    \b
    Examples:
      condor-trace explain shadow
      condor-trace explain black-hole
      condor-trace explain hold 34
      condor-trace explain Code 12 Subcode 28
      condor-trace explain 'Machine Requirements check failed!'
    """
    from condor_trace.api.explain import explain as meaning_of
    from condor_trace.render.terminal.explain import explanation_page

    show(meaning_of(sys.stdin.read(1 << 16) if words == ("-",) else " ".join(words)), explanation_page, as_json)


@group.command()
@click.option(
    "-o",
    "--output",
    "folder",
    default="collected",
    show_default=True,
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Put the files in this folder.",
)
@click.option("--run", is_flag=True, help="Run the commands, instead of printing them.")
@click.option("--ssh", is_flag=True, help="Use rsync over ssh in place of condor_fetchlog.")
@click.option(
    "--log-folder",
    default="/var/log/condor",
    show_default=True,
    metavar="DIR",
    help="With --ssh, look for the logs in this folder of each host.",
)
@click.option(
    "--timeout",
    default=60.0,
    type=click.FloatRange(0, 86400, min_open=True),
    metavar="SECONDS",
    help="Give up on a command after this long.  [default: 60]",
)
@options.as_json
@options.reading
def collect(
    folder: str,
    run: bool,
    ssh: bool,
    log_folder: str,
    timeout: float,
    as_json: bool,
    paths: tuple[str, ...],
    **reading: Any,
) -> None:
    """Which other logs are needed, and how do I get them?

    This prints the commands that fetch them. Give a job's ID before any PATH to fetch what that job needs. Without an
    ID, it fetches what the findings of the whole pool need.

    \b
    Examples:
      condor-trace collect 215.13
      condor-trace collect 215.13 --run -o case
    """
    from condor_trace.render.terminal.collect import collect_page

    job_id = paths[0] if paths and is_job_id(paths[0]) and ("." in paths[0] or not os.path.lexists(paths[0])) else None
    with opened(paths[bool(job_id) :], **reading) as logs:
        report = logs.collect(job_id, folder=folder, run=run, ssh=ssh, log_folder=log_folder, timeout=timeout)
    show(report, collect_page, as_json)
    statuses = {fetch["status"] for fetch in report["fetches"]}
    if "failed" in statuses and not statuses & {"fetched", "kept"}:
        raise TraceError("Nothing could be fetched.")


@group.command()
@click.argument("job_id", metavar="ID")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Write the zip archive to this file.",
)
@click.option("--anonymize", is_flag=True, help="Replace users, hosts, addresses and home paths.")
@options.as_json
@options.asking
@options.reading
def bundle(job_id: str, output: str, anonymize: bool, as_json: bool, **reading: Any) -> None:
    """Pack one job's log lines, to attach to a ticket or a post.

    \b
    Example:
      condor-trace bundle 215.13 logs/ -o job.zip --anonymize
    """
    from condor_trace.render.terminal.bundle import bundle_page

    with opened(**reading) as logs:
        report = logs.bundle(job_id, output, anonymize=anonymize)
    show(report, lambda done, width: bundle_page(done, width, output, anonymize), as_json)


@group.command()
@click.argument("name", metavar="COMMAND")
def schema(name: str) -> None:
    """Print the JSON Schema of a command's --json output.

    \b
    Example:
      condor-trace schema job
    """
    import json

    from condor_trace.api.schemas import schema as schema_of

    print(json.dumps(schema_of(name), indent=1))


@group.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that gives a shell tab completion.

    \b
    Example:
      eval "$(condor-trace completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(group, {}, "condor-trace", "_CONDOR_TRACE_COMPLETE", f"{shell}_source")
