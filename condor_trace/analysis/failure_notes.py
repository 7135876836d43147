"""The notes on the failures of one cause: what else was logged, how often, and how the blame is known."""

from __future__ import annotations

from collections.abc import Iterator

from condor_trace.analysis.ads import policy_notes
from condor_trace.analysis.contrast import blame
from condor_trace.analysis.dag_standing import is_history, is_made_good
from condor_trace.analysis.differences import differences
from condor_trace.analysis.failure import Comparison, Onset
from condor_trace.analysis.failure_rules import LOOP, repeats, was_retried_as_asked
from condor_trace.analysis.failure_words import Account
from condor_trace.analysis.trials import Spread
from condor_trace.model import events as ev
from condor_trace.model.folded import PlainRun
from condor_trace.model.jobs import STARTER
from condor_trace.model.names import short_host
from condor_trace.model.wording import amount, count, duration, listing, shared_start, times
from condor_trace.reasons.causes import evictions, unknown
from condor_trace.reasons.policies import policy_in
from condor_trace.reasons.text import shortened


def notes(account: Account) -> list[str]:
    parts = (_own_words, _files, _repeats, _comparison, _of_a_bad_machine, _sizing, _of_the_job)
    return list(dict.fromkeys(note for part in parts for note in part(account)))


def _own_words(account: Account) -> Iterator[str]:
    lead = account.lead
    if account.hint:
        yield account.hint.note
    has_own_words = lead.reason.by_code and account.cause not in evictions.ORDERS
    if has_own_words and (text := account.fields.get("text")) and text not in account.headline:
        yield f'The reason given is "{text}".'
    if isinstance(aside := lead.aside, ev.ProgramError):
        yield f'Its stderr ends with "{shortened(aside.reason)}".'
    elif aside:
        yield f'The {aside.source.daemon} also logged: "{shortened(aside.reason)}".'
    elif account.stderr_is_silent and not account.was_cured:
        whose = "Its stderr" if len(account.group.jobs) == 1 else f"The stderr of job {lead.job.id}"
        yield f"{whose} is empty, or has only warnings."
    exit_line = lead.attempt and lead.attempt.own_exit
    if lead.symptom and not lead.ending and exit_line and exit_line.exit_code == 0:
        yield (
            "It exited with 0, as a script may after one of its steps has failed. "
            "If the error in its stderr is harmless, correct transfer_output_files instead."
        )


def _files(account: Account) -> Iterator[str]:
    for name, things in (("file", "files"), ("url", "URLs")):
        if len(values := account.values(name)) > 1:
            shared = "/".join(shared_start([value.split("/")[:-1] for value in values]))
            where = f"; all are under {shortened(shared)}/" if shared else ""
            yield f"These are {len(values):,} different {things}{where}."
    if account.cause is unknown.PROGRAM_ERROR and len(texts := account.values("text")) > 1:
        yield (
            f"That is job {account.lead.job.id}'s error. The others differ "
            f"only in names and numbers ({len(texts):,} forms)."
        )
    if further := account.lead.reason.facts.further_files:
        yield f"HTCondor names only the first file, and {further:,} more failed too."


def _repeats(account: Account) -> Iterator[str]:
    most = max(account.failures, key=lambda each: repeats(account.case, each))
    number, job = repeats(account.case, most), most.job
    who = "It" if len(account.group.jobs) == 1 else f"Job {job.id}"
    requeued = most.attempt and most.attempt.find(ev.Requeued)
    if job.state == "unknown" and job.failed and job.universe == "scheduler":
        if not job.find(ev.DagLeftQueue):
            yield "The SchedLog does not show whether it left the queue. If it is DAGMan, the schedd starts it again."
    elif job.find(ev.CoolingDown) and job.state not in ("completed", "removed", "held"):
        yield f"{who} is not held: the schedd lets it cool down for some minutes, and then tries again."
    elif requeued and (policy := policy_in(requeued.reason)) and policy.counts_retries:
        yield f"{who} was run again, as its max_retries asks{', and then succeeded' if job.succeeded else ''}."
    elif requeued:
        goes_on = job.waiting or job.state == "running"
        loop = f", {times(number)} so far. It will go on until the policy is met" if goes_on else ""
        yield f"{who} is sent back to run again by its own on_exit_remove{loop}."
    elif most.kind == "evicted" and was_retried_as_asked(most):
        resource = account.cause.resource
        yield f"{who} ran again with a larger request, as retry_request_{resource} asks, and was not held."
    elif most.kind == "held" and number >= LOOP:
        policy = next(filter(None, (policy_in(each.reason) for each in job.find_all(ev.Released))), None)
        by = f"{policy.name} releases it each time" if policy else "it is released each time"
        yield f"{who} has been held {times(number)} for this: {by}, and nothing fixes it."
    elif most.kind == "not-started" and job.waiting:
        loop = f" That has happened {times(number)}, and will go on until it is fixed." if number >= LOOP else ""
        yield f"{who} is not held: it goes back to idle, and is tried again.{loop}"
    if account.was_cured and job.succeeded and not requeued:
        last = job.attempts[-1].machine if job.attempts else None
        yield f"{who} succeeded later{f', on {short_host(last)}' if last else ''}."


def _comparison(account: Account) -> Iterator[str]:
    found = account.blame
    if found.akin:
        yield (
            f"HTCondor met the same error on {account.where} for job {found.akin.job.id}, so it is the machine's disk."
        )
    if isinstance(found.other_account, ev.RunsAsNobody):
        yield f"{account.where} has run jobs as the account nobody, which may not open their owners' files."
    elif found.other_account:
        yield (
            f"The UidDomain of {account.where} is not that of the job's owner, so it runs the job under an account "
            "such as nobody, which may not open the owner's files."
        )
    elif found.onset:
        yield from _of_an_onset(account, found.onset)
    elif found.neighbour:
        yield from _of_a_neighbour(account)
    elif account.comparisons and (len(account.failures) > 1 or not account.was_cured):
        yield from _against_the_machine(account, account.comparisons[0])
    elif account.spread:
        yield from _for_the_machine(account, account.spread)


def _of_an_onset(account: Account, onset: Onset) -> Iterator[str]:
    yield (
        f"In {onset.scope}, {count(onset.good_before, 'attempt')} succeeded before this began at "
        f"{account.case.when(onset.time)}. Since then {onset.failed:,} of {onset.of:,} have failed so, "
        f"on all {onset.machines:,} machines that ran them."
    )
    if onset.may_be_input:
        yield (
            "Either something that these jobs depend on changed then, "
            "or the later jobs of the cluster differ in their input or arguments."
        )
    else:
        yield "So something that these jobs depend on probably changed then."


def _of_a_neighbour(account: Account) -> Iterator[str]:
    neighbour, beside = (
        account.blame.neighbour,
        sum(bool(blame(account.case, each).neighbour) for each in account.failures),
    )
    assert neighbour
    yield (
        f"Job {neighbour.job.id} of the same cluster was running on {short_host(neighbour.machine or '')} "
        f"when job {account.lead.job.id} failed there, and probably had the port."
    )
    if len(account.failures) > 1:
        yield f"{beside:,} of the {len(account.failures):,} failures had such a job beside them."


def _against_the_machine(account: Account, first: Comparison) -> Iterator[str]:
    here, elsewhere = account.tallies()
    scope = listing(dict.fromkeys(each.scope for each in account.comparisons), 3)
    began = account.case.when(min(each.since for each in account.comparisons))
    if first.good_before:
        began += f", after {count(first.good_before, 'good run')} there"
    if account.lead.kind in ("failed", "hangs"):
        yield f"These counts cover {scope}. The failures began at {began}."
    else:
        counts = f"In {scope}, {here} on {account.where} ended that way, against {elsewhere} elsewhere."
        yield f"{counts} The failures began at {began}."
    if account.has_recovered:
        during = first.here.failed + first.good_since - first.good_after
        yield (
            f"While it lasted, {first.here.failed:,} of {count(during, 'attempt')} there ended that way. "
            f"{first.good_after:,} have gone well there since the last of them, so it may be over."
        )
    unfit = f"on {short_host(first.place)} since then, so it may be unfit only for jobs like these."
    if owner := account.only_user:
        others = sum(number for other, number in account.others_that_worked.items() if other not in (owner, None))
        yield f"Only {owner}'s jobs fail like this there. Other users' jobs have succeeded {times(others)} {unfit}"
    elif account.others_that_worked:
        yield f"Other jobs have worked {unfit}"


def _for_the_machine(account: Account, spread: Spread) -> Iterator[str]:
    failed = sum(map(len, spread.by_place.values()))
    seen = f"In {spread.trials.scope}, {failed:,} of {count(spread.trials.all_ended, 'attempt')} ended that way"
    if len(spread.by_place) > 1:
        yield f"{seen}, on {count(len(spread.by_place), 'machine')}, and no machine stands out."
    elif len(account.hosts) > 1:  # the finding has other clusters too
        yield f"It was seen on {len(account.hosts):,} machines, and none of them is shown to be at fault."
    elif account.too_few_to_tell:
        yield f"It was seen only on {account.where}, which is too little to tell the job's fault from the machine's."
        if account.lead.is_bare and any(each.attempt and each.attempt.wrapper for each in account.failures):
            account.case.compares("pool")  # for the other machines' wrappers
            yield from _of_a_wrapper(account)
    elif account.may_be_flaky:
        others = spread.good.elsewhere(next(iter(spread.by_place)))
        beside = f"{count(others, 'attempt')} elsewhere went well" if others else "these logs show no other machine"
        yield (
            f"{seen}, all on {account.where}, and {beside}. "
            "A machine that fails now and then looks the same as a few bad jobs."
        )
    elif good := _siblings_that_worked(account, spread):
        there = f"Other jobs like it succeeded there {times(good)}, so that machine can run them."
        yield f"{seen}, all on {account.where}. {there}"


def _siblings_that_worked(account: Account, spread: Spread) -> int:
    """A job's own retry is no sibling."""
    cluster = (account.lead.job.schedd, account.lead.job.cluster, account.lead.job.age)
    hurt = (job for job in account.group.jobs if (job.schedd, job.cluster, job.age) == cluster)
    retries = sum(each.succeeded and each.machine in spread.by_place for job in hurt for each in job.attempts)
    return spread.trials.successes_at(spread.by_place) - retries


def _of_a_wrapper(account: Account) -> Iterator[str]:
    pool = account.case.pool
    wrapper = next((each.attempt.wrapper for each in account.failures if each.attempt and each.attempt.wrapper), None)
    if wrapper:
        others = (each for name, own in pool.attempts_on.items() if name not in account.hosts for each in own)
        used = {each.wrapper and each.wrapper.path for each in others if each.seen_by & STARTER and each.succeeded}
        if wrapper.path not in used:
            healthy = "; no healthy machine does" if used else ""
            yield f"{account.where} runs jobs through the wrapper {wrapper.path}{healthy}."


def _of_a_bad_machine(account: Account) -> Iterator[str]:
    lead = account.lead
    if not (account.comparisons and lead.ending):
        return
    if account.headline and lead.is_bare and not account.has_words:
        yield f"{lead.reason.details['ending'].capitalize()}: {account.headline}."
    yield from _of_a_wrapper(account)
    if account.is_black_hole and any(each.reused for each in account.group.attempts):
        yield (
            "The schedd keeps sending jobs to slots that it already has there, "
            "so closing the machine to new matches is not enough."
        )


def _sizing(account: Account) -> Iterator[str]:
    if account.sizing and account.sizing.note and not account.was_cured and account.blame.fix_by == "user":
        yield account.sizing.note
        yield from _what_its_siblings_used(account)
    if memory := account.memory_to_spare:
        who = "It" if len(account.group.jobs) == 1 else f"Job {account.lead.job.id}"
        yield (
            f"{who} was last seen to use {memory.used:,.0f} MB of the {memory.requested:,.0f} MB that it requested, "
            "so a larger request will probably not help."
        )


def _what_its_siblings_used(account: Account) -> Iterator[str]:
    resource, job = account.cause.resource, account.lead.job
    if resource not in ("memory", "disk"):
        return
    account.case.compares("cluster")
    if any(isinstance(each, PlainRun) for each in account.case.pool.listed_cluster(job)):
        return  # what those used was not read, and the others need not have used the most
    usages = (getattr(each, resource) for each in account.case.pool.cluster(job) if each.succeeded)
    if used := [each.used for each in usages if each and each.used]:
        most = amount(max(used), resource)
        yield f"The {count(len(used), 'job')} of cluster {job.cluster} that succeeded used at most {most}."


def _of_the_job(account: Account) -> Iterator[str]:
    lead, job, attempt = account.lead, account.lead.job, account.lead.attempt
    if policy := lead.reason.facts.policy:
        yield from policy_notes(job, policy)
    if attempt and attempt.stage == "output" and lead.kind != "held" and not lead.symptom:
        yield f"The program had finished, after {duration(lead.seconds_run or 0)}, and that run was lost."
    if job.node:
        yield _of_its_node(account)
    if account.blame.fix_by == "user" and lead.reason.facts.side != "submit" and not account.blame.comparison:
        yield from differences(account.case, account.group.jobs)


def _of_its_node(account: Account) -> str:
    case, job = account.case, account.lead.job
    nodes = list(dict.fromkeys(each.node for each in account.group.jobs if each.node))
    if len(nodes) > 1:
        return f"These jobs belong to the DAG nodes {listing(nodes)}."
    said = f"Job {job.id} is the DAG node {job.node}"
    if job.succeeded or job not in case.pool.node_of:
        return f"{said}."
    if is_made_good(case, job):
        return f"{said}, which is done all the same."
    if all(is_history(case, each) for each in account.group.jobs):
        return f"{said}, which has been run again since."
    return f"{said}."
