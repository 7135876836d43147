"""Runs the rules, lets causes outrank their consequences, and ranks what is left."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, groupby, repeat
from operator import attrgetter
from typing import NamedTuple

from condor_trace.analysis.case import Case, Group, Observation
from condor_trace.analysis.commands import sent_to
from condor_trace.analysis.harm import got_past, is_ongoing, seconds_lost, span_of
from condor_trace.model import events as ev
from condor_trace.model.findings import LINKS, SEVERITIES, Certainty, Diagnosis, Gap, Link, Severity
from condor_trace.model.jobs import Schedd, Timeline
from condor_trace.model.names import ANY_JOB, machine_of, same_host
from condor_trace.model.pool import Pool
from condor_trace.reasons.text import shortened
from condor_trace.report import documents as doc
from condor_trace.report.citing import cite
from condor_trace.report.masking import mask
from condor_trace.report.narrowing import is_of_the_period, of_the_period
from condor_trace.rules import all_rules

LONGEST_LINE, _MOST_NOTES = 390, 6
Seen = dict[str, list[Observation]]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    group: Group
    diagnosis: Diagnosis

    @property
    def gist(self) -> str:
        return all_rules()[self.rule].gist if self.diagnosis.gist is None else self.diagnosis.gist


def observe(case: Case, wanted: Callable[[Observation], object] = bool) -> Seen:
    seen = {name: list(filter(wanted, rule.observe(case))) for name, rule in all_rules().items()}
    for name, rule in all_rules().items():
        strong = [each for each in seen[name] if each.job and (each.severity != "info" or each.attempt)]
        follows = _follows_from(strong)
        for other in rule.hides if strong else ():
            seen[other] = [each for each in seen[other] if not follows(each)]
        for other in rule.demotes if strong else ():
            seen[other] = [each._replace(severity="info") if follows(each) else each for each in seen[other]]
    # The fallbacks are in alphabetical order, which is also from the most telling to the least.
    kept = {
        each.job
        for name, own in seen.items()
        for each in own
        if _blocks(name, each) and not all_rules()[name].is_fallback
    }
    for name in (name for name, rule in all_rules().items() if rule.is_fallback):
        seen[name] = [each for each in seen[name] if each.job not in kept]
        kept |= {each.job for each in seen[name] if _blocks(name, each)}
    return {name: of_the_period(case, name, own) for name, own in seen.items()}


def _blocks(rule: str, seen: Observation) -> bool:
    return link_broken_by(rule, seen) is not None


def link_broken_by(rule: str, seen: Observation) -> Link | None:
    """For a job that still waits."""
    link = seen.link or all_rules()[rule].link
    return link if link and seen.job and seen.job.waiting and not got_past(seen) else None


def _follows_from(causes: list[Observation]) -> Callable[[Observation], bool]:
    """A cause in one attempt reaches that attempt and the job as a whole, and not the job's other attempts."""
    jobs, reach = {each.job for each in causes}, {each.attempt or each.job for each in causes if not each.link}
    return lambda each: each.job in reach or (each.attempt in reach if each.attempt else each.job in jobs)


def observe_jobs(
    pool: Pool, chosen: Sequence[Timeline], owner: str | None = None, cluster: str | None = None
) -> tuple[Case, Seen]:
    """What concerns these jobs, and this owner or cluster as a whole.

    With none of them, all that is seen in the pool.
    """
    if not (chosen or owner or cluster):
        case = Case(pool, [job for job in pool.jobs() if is_of_the_period(job, pool)])
        return case, observe(case)
    members, case = set(chosen), Case(pool, chosen)
    return case, observe(
        case,
        lambda each: each.job in members or (owner and each.owner == owner) or (cluster and each.cluster == cluster),
    )


def alarms_by_job(seen: Seen) -> dict[Timeline, list[str]]:
    rules: dict[Timeline, list[str]] = {}
    for name, observations in seen.items():
        for job in {each.job for each in observations if each.job and each.severity != "info"}:
            rules.setdefault(job, []).append(name)
    return rules


def diagnose(case: Case, seen: Seen) -> list[Finding]:
    groups: dict[tuple[str, str], list[tuple[str, Observation]]] = {}
    for name, observations in seen.items():
        family = all_rules()[name].family or name
        for cause, alike in groupby(observations, attrgetter("cause")):
            groups.setdefault((family, cause), []).extend(zip(repeat(name), alike))
    findings = []
    for own in groups.values():
        own.sort(key=lambda each: SEVERITIES.index(each[1].severity) if each[1].failure else 0)
        severity = min({each.severity for _, each in own}, key=SEVERITIES.index)
        name, group = own[0][0], Group([each for _, each in own])
        findings.append(Finding(name, severity, group, all_rules()[name].describe(group, case)))
    return ranked(findings)


def ranked(findings: list[Finding]) -> list[Finding]:
    def rank(each: Finding) -> tuple[object, ...]:
        group = each.group
        links = (link_broken_by(each.rule, seen) for seen in group.observations)
        earliest = min((LINKS.index(link) for link in links if link), default=len(LINKS))
        weight = (SEVERITIES.index(each.severity), each.diagnosis.follows, -len(group.jobs))
        return *weight, earliest, -group.seconds_lost, each.rule, group.cause

    return causes_first(sorted(findings, key=rank))


def causes_first(findings: list[Finding]) -> list[Finding]:
    """Each goes before the first of its effects on the same jobs."""
    order: list[int] = []
    placed: defaultdict[tuple[Timeline, Severity], list[int]] = defaultdict(list)
    rules = {each.rule for each in findings}
    follows = {name: rules & {*rule.hides, *rule.demotes, *rule.leads} for name, rule in all_rules().items()}
    related = {*(name for name in rules if follows[name]), *chain.from_iterable(map(follows.__getitem__, rules))}
    for number, finding in enumerate(findings):
        of_its_jobs = [placed[job, finding.severity] for job in finding.group.jobs] if finding.rule in related else []
        effects = {other for own in of_its_jobs for other in own if findings[other].rule in follows[finding.rule]}
        order.insert(min(map(order.index, effects), default=len(order)), number)
        for own in of_its_jobs:
            own.append(number)
    return [findings[number] for number in order]


def alarms(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "info"]


def _key(finding: Finding) -> str:
    """Which rule of a family reports a failure turns on the files given, so its key names the family."""
    cause, family = mask(finding.group.cause), finding.group.first.failure and all_rules()[finding.rule].family
    words = "-".join(re.findall(r"[\w.]+", cause.lower(), re.ASCII))
    if len(words) > 48 or not re.fullmatch(r"[\w. -]*", cause, re.ASCII):
        words = f"{words[:40].rstrip('-')}-{zlib.crc32(cause.encode(errors='replace')):08x}"
    return f"{family or finding.rule}:{words}".rstrip(":")


def _certainty(said: Diagnosis) -> Certainty:
    return said.certainty or ("sure" if said.basis == "logged" else "likely")


def with_its_condition(command: str) -> str:
    """For anyone else, condor_fetchlog fails with a message about the connection."""
    return (
        f"{command}  # as an administrator"
        if command.startswith("condor_fetchlog") and "  # " not in command
        else command
    )


def _whole_command(step: str, finding: Finding, pool: Pool, paths: str) -> str:
    if step.startswith("condor-trace "):
        return f"{step} {paths}".strip()
    schedd = _schedd_of(finding, pool)
    return with_its_condition(sent_to(pool, schedd, step) if schedd else step)


def _schedd_of(finding: Finding, pool: Pool) -> Schedd | None:
    """That of its first job, or else the one that logged it."""
    if finding.group.jobs:
        return finding.group.jobs[0].schedd
    hosts = [line.source.host or "" for line in finding.group.first.evidence]
    return next((each for each in pool.schedds for host in hosts if same_host(machine_of(each.name or ""), host)), None)


def gap_document(gap: Gap) -> doc.Gap:
    return {"message": gap.message, "command": gap.command and with_its_condition(gap.command)}


def evidence_of(finding: Finding) -> list[ev.Event]:
    """The first sight whole, then the clues, then the other sights."""
    first, *others = finding.group.observations
    return list(
        dict.fromkeys([*first.evidence, *finding.diagnosis.evidence, *(e for each in others for e in each.evidence)])
    )


def finding_documents(findings: list[Finding], pool: Pool, paths: str, most_cited: int) -> list[doc.Finding]:
    """`paths` completes a next step that is a command of ours."""
    counted = pool.listed if pool.since is None else [job for job in pool.jobs() if is_of_the_period(job, pool)]
    totals = Counter(job.owner for job in counted)
    documents: list[doc.Finding] = []
    for finding in findings:
        group, said, lines = finding.group, finding.diagnosis, evidence_of(finding)
        first, last = span_of(group, said)
        named = [job for job in group.jobs if job.id != ANY_JOB]
        owners = Counter(job.owner for job in named).most_common()
        is_dated = not (lines and all(line.source.undated for line in lines))
        documents.append(
            {
                "rule": finding.rule,
                "key": _key(finding),
                "severity": finding.severity,
                "basis": said.basis,
                "fix_by": said.fix_by,
                "fix_by_certainty": _certainty(said),
                "cause": said.cause or finding.rule,
                "message": shortened(mask(said.message), LONGEST_LINE),
                "remedy": said.remedy or all_rules()[finding.rule].remedy,
                "first": pool.clock.iso(first) if is_dated else None,
                "last": pool.clock.iso(last) if is_dated else None,
                "ongoing": is_ongoing(group, said),
                "jobs": [pool.label(job) for job in named],
                "machines": [name for name, _ in group.machines.most_common()],
                "owners": [{"owner": owner, "jobs": number, "of": totals[owner]} for owner, number in owners],
                "seconds_lost": round(seconds_lost(group, pool), 3),
                "evidence": [cite(line, pool) for line in lines[:most_cited]],
                "evidence_count": len(lines),
                "notes": [shortened(mask(note), LONGEST_LINE) for note in dict.fromkeys(said.notes)][:_MOST_NOTES],
                "next_steps": [_whole_command(step, finding, pool, paths) for step in said.next_steps],
                "gaps": [gap_document(gap) for gap in said.gaps],
            }
        )
    return documents
