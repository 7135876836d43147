"""Puts together the reports of a job, and of a pool, a user or a cluster."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from condor_trace.analysis.case import Case
from condor_trace.analysis.dag_standing import jobs_that_matter
from condor_trace.model import events as ev
from condor_trace.model.clock import Span
from condor_trace.model.findings import Gap
from condor_trace.model.jobs import Timeline
from condor_trace.model.pool import Pool
from condor_trace.report import documents as doc
from condor_trace.report.chain import checks
from condor_trace.report.citing import event_documents, in_true_order, quotes_of
from condor_trace.report.daemons import daemon_documents
from condor_trace.report.dag_verdicts import dag_verdict, only_dag
from condor_trace.report.findings import (
    Finding,
    Seen,
    alarms,
    alarms_by_job,
    diagnose,
    finding_documents,
    gap_document,
    link_broken_by,
    observe_jobs,
    ranked,
)
from condor_trace.report.for_researchers import for_a_researcher, is_a_submit_folder
from condor_trace.report.gaps import job_gaps, pool_gaps
from condor_trace.report.jobs import job_document
from condor_trace.report.pasted import is_pasted, pasted_gaps, pasted_verdict
from condor_trace.report.steps import steps
from condor_trace.report.unreadable import explain_unreadable
from condor_trace.report.urgency import by_urgency
from condor_trace.report.verdicts import group_verdict, job_verdict, states

_CITED_FOR_A_JOB, _CITED_FOR_MANY = 100, 10


class JoinedLogs(NamedTuple):
    """Joined logs, and what was read to get them."""

    pool: Pool
    read: doc.Report
    span: Span | None
    paths: str
    """As shell words, for suggested commands."""


def diagnosed(
    joined: JoinedLogs, verdict: str, findings: list[Finding], gaps: list[Gap], most_cited: int = _CITED_FOR_MANY
) -> doc.Diagnosed:
    own = [gap for finding in findings for gap in finding.diagnosis.gaps]
    report: doc.Diagnosed = {
        "schema": 1,
        "verdict": verdict,
        "fix_by": next((each.diagnosis.fix_by for each in alarms(findings)), None),
        "findings": finding_documents(findings, joined.pool, joined.paths, most_cited),
        "gaps": [gap_document(gap) for gap in dict.fromkeys(own + gaps)],
        "sources": joined.read["sources"],
        "problems": joined.read["problems"],
        "asked": [
            {"subject": each.subject, "command": each.command, "ads": each.count, "error": each.reason or None}
            for each in joined.pool.incidents_of(ev.Asked)
        ],
    }
    explain_unreadable(report)
    if is_a_submit_folder(report["sources"]):
        for_a_researcher(report, joined.paths)
    return report


class Answer(NamedTuple):
    """What the rules saw of some jobs, and made of it."""

    joined: JoinedLogs
    case: Case
    seen: Seen
    findings: list[Finding]


def answer(
    joined: JoinedLogs, chosen: Sequence[Timeline] = (), owner: str | None = None, cluster: str | None = None
) -> Answer:
    """For the chosen jobs, and this owner or cluster as a whole. With none of them, for the whole pool."""
    case, seen = observe_jobs(joined.pool, chosen, owner, cluster)
    findings = diagnose(case, seen)
    if copies := list({job.copy: None for job in chosen if job.copy and not job.succeeded}.keys() - set(chosen)):
        findings = ranked([*findings, *diagnose(*observe_jobs(joined.pool, copies))])
    dags = [joined.pool.dag_run_by[job] for job in chosen if job in joined.pool.dag_run_by]
    if nodes := [job for dag in dags for job in jobs_that_matter(case, dag)]:
        told = {(each.rule, each.group.cause) for each in findings}
        further = alarms(diagnose(*observe_jobs(joined.pool, list(dict.fromkeys(nodes)))))
        findings = ranked([*findings, *(each for each in further if (each.rule, each.group.cause) not in told)])
    return Answer(joined, case, seen, findings if chosen else by_urgency(case, findings))


def job_report(joined: JoinedLogs, job: Timeline, answered: Answer) -> doc.JobReport:
    """The timeline is of `joined`, which has the job's lines in detail. The answer may rest on a wider reading."""
    pool, attempts, events = joined.pool, job.events or {}, in_true_order(job)
    findings, (judged,), wider = answered.findings, answered.case.jobs, answered.joined
    verdict, gaps = job_verdict(judged, findings, wider.pool), job_gaps(job, pool, _is_explained(findings))
    shown = (judged, wider.pool) if wider.pool.since is None else (job, pool)
    if dag := wider.pool.dag_run_by.get(judged):
        verdict = dag_verdict(answered.case, dag, findings)
    is_a_paste = is_pasted(wider.read["sources"])
    if is_a_paste:
        gaps = pasted_gaps([judged], findings)
        verdict = pasted_verdict(findings) if judged.find(ev.ReasonQuoted) else verdict
    report, label = diagnosed(wider, verdict, findings, gaps, _CITED_FOR_A_JOB), wider.pool.label(judged)
    for finding in report["findings"] if dag else ():
        if label not in finding["jobs"]:  # what stops a node hurts its DAG too
            finding["jobs"].append(label)
    placed = ((event, job, attempts[event], job.schedd.clock) for event in events)
    return {
        **report,
        "job": job_document(*shown, sorted({each.rule for each in alarms(findings)})),
        "checks": list(checks(answered.case, judged, findings)) if _waits(judged) and not is_a_paste else [],
        "steps": steps(job, events, pool),
        "events": event_documents(placed, quotes_of(events), pool.inferred),
    }


def _is_explained(findings: list[Finding]) -> bool:
    """Whether a finding says why the job waits, so that no further log is needed for that."""
    own = (each for each in findings if each.rule not in ("no-match", "matched-never-started"))
    return any(link_broken_by(each.rule, seen) for each in own for seen in each.group.observations)


def _waits(job: Timeline) -> bool:
    return job.state == "idle" or (job.waiting and not job.attempts)


def pool_report(answered: Answer, subject: str | None = None) -> doc.PoolReport:
    """Of the whole pool, or of the chosen jobs under the name `subject`."""
    joined, case, seen, findings = answered
    pool = joined.pool
    machines = {attempt.machine for job in case.jobs for attempt in job.attempts} - {None}
    if not subject:  # a submit host has a StarterLog too, for local jobs
        machines |= {name for name, machine in pool.machines.items() if machine.start_log or machine.matches}
    dag = None if subject else only_dag(case, findings)
    verdict = dag_verdict(case, dag, findings) if dag else group_verdict(case.jobs, findings)
    gaps = pool_gaps(case.jobs, pool)
    if is_pasted(joined.read["sources"]):
        verdict, gaps = verdict if dag else pasted_verdict(findings), pasted_gaps(case.jobs, findings)
    report = {
        **diagnosed(joined, verdict, findings, gaps),
        "subject": subject,
        "first": pool.clock.iso(joined.span[0]) if joined.span else None,
        "last": pool.clock.iso(joined.span[1]) if joined.span else None,
        "job_count": len(case.jobs),
        "machine_count": len(machines),
        "states": states(case.jobs),
        "daemons": [] if subject else daemon_documents(case),
        "seconds_since_cycle": _seconds_since_cycle(pool),
    }
    if subject:
        rules = alarms_by_job(seen)
        report["jobs"] = [job_document(job, pool, rules.get(job, [])) for job in case.jobs]
    return cast(doc.PoolReport, report)


def _seconds_since_cycle(pool: Pool) -> float | None:
    """A MatchLog alone does not show the cycles that matched nothing."""
    last = next((cycle for cycle in reversed(pool.cycles) if cycle.marked), None)
    return None if last is None else round(max(0, pool.end - (last.ended or last.began)), 3)
