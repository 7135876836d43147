"""Puts the failures of one cause into words: what happened, and why."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from condor_trace.analysis.case import Case, Group
from condor_trace.analysis.contrast import (
    blame,
    in_its_cluster,
    machine_of_failure,
    may_be_flaky,
    owners_hurt,
)
from condor_trace.analysis.dag_standing import is_made_good
from condor_trace.analysis.failure import Comparison
from condor_trace.analysis.failure_rules import is_black_hole
from condor_trace.analysis.neighbours import others_that_worked
from condor_trace.analysis.sizing import sizing
from condor_trace.analysis.submitted import common_hint
from condor_trace.analysis.trials import Spread
from condor_trace.model import events as ev
from condor_trace.model.findings import CERTAINTIES
from condor_trace.model.names import machine_of, short_host
from condor_trace.model.wording import count, listing, times
from condor_trace.reasons.cause import Retry, Suspect
from condor_trace.reasons.causes import unknown
from condor_trace.reasons.templates import fill, of_several_hosts, of_subject

_KIND_ORDER = ("held", "not-started", "failed", "crashed", "lost", "evicted", "hangs")
_FAR_FROM_ITS_REQUEST = 0.5
RECOVERED = 10
"""After so many successes in a row, a machine's trouble may be over."""


class Account:
    """The failures of one finding. The one that `lead`s is the latest of the most telling kind."""

    def __init__(self, group: Group, case: Case) -> None:
        self.group, self.case = group, case
        self.failures = [each.failure for each in group.observations if each.failure]
        blames = {failure: blame(case, failure) for failure in self.failures}
        self.lead = min(self.failures, key=lambda each: (bool(blames[each].akin), _KIND_ORDER.index(each.kind)))
        self.blame = blames[self.lead]
        self.certainty = min((each.certainty for each in blames.values()), key=CERTAINTIES.index)
        self.cause = self.lead.reason.cause
        self.sizing = sizing([each for each in self.failures if each.reason.cause is self.cause])
        self.comparisons = _widest({each.comparison for each in blames.values() if each.comparison})
        self.is_black_hole = is_black_hole(case, self.lead, self.blame)
        self.hint = common_hint(case, self.lead, self.failures) if self.blame.fix_by == "user" else None
        self.follows_a_place = bool(self.blame.machine or (self.blame.comparison and self.blame.comparison.is_site))

    @cached_property
    def hosts(self) -> list[str]:
        """Where it was seen, which need not be where the fault is."""
        slots = (each.attempt.machine if each.attempt else each.reason.facts.slot for each in self.failures)
        return sorted({machine_of(slot) for slot in slots if slot})

    @property
    def where(self) -> str:
        if self.blame.comparison and self.blame.comparison.is_site:
            return f"the site {self.blame.comparison.place}"
        return listing(map(short_host, self.hosts), 3)

    @cached_property
    def fields(self) -> dict[str, str]:
        job, facts = self.lead.job, self.lead.reason.facts
        fields = self.lead.reason.fields()
        submit_host = facts.submit_host or job.schedd.name
        if submit_host and machine_of(submit_host) not in self.case.pool.hosts.folder_names:
            fields["ap"] = f"the submit host {short_host(machine_of(submit_host))}"
        for name in ("file", "url", "image", "account"):
            if len(values := self.values(name)) > 1:
                others = values[1] if len(values) == 2 else f"{len(values) - 1:,} more"
                fields[name] = listing(values, 2) if name == "account" else f"{values[0]} (and {others})"
        host = fields.get("ap", "the submit host") if job.universe in ("local", "scheduler") else self.where
        known = {"host": host, "user": job.owner, "request": self.sizing and self.sizing.request}
        return fields | {name: value for name, value in known.items() if value}

    def filled(self, template: str) -> str:
        is_plural = len(self.hosts) > 1 and not (self.blame.comparison and self.blame.comparison.is_site)
        return fill(of_several_hosts(template) if is_plural else template, self.fields)

    def values(self, name: str) -> list[str]:
        reasons = {id(each.reason): each.reason for each in self.failures if each.reason.cause is self.cause}
        return list(dict.fromkeys(value for each in reasons.values() if (value := each.fields().get(name))))

    @cached_property
    def headline(self) -> str:
        """The cause, as said of one job."""
        lead = self.lead
        why = self.filled(self.cause.headline)
        if self.memory_to_spare:
            why = "that is a kill from outside the program"
        if self.cause is unknown.NO_WORDS and "code_meaning" in self.fields:
            why = self.fields["code_meaning"]
        if lead.symptom is None:
            return why
        failed = f"it {lead.ending}" if lead.ending else "it seems to have failed"
        because = f" ({why})" if why else ""
        if lead.symptom.facts.is_transfer:
            return f"{failed}{because}, and so never wrote {lead.symptom.facts.path or 'its output'}"
        policy = lead.symptom.facts.policy
        return f"{failed}{because}, and its own {policy.name if policy else 'policy'} acted on that"

    @property
    def memory_to_spare(self) -> ev.Usage | None:
        """Of a job that ended on signal 9 and no more, if it was far from its request."""
        ending, memory = self.lead.ending, self.lead.job.memory
        if self.lead.is_bare and ending and ending.signal == 9 and memory and memory.used and memory.requested:
            return memory if memory.used <= _FAR_FROM_ITS_REQUEST * memory.requested else None
        return None

    @property
    def has_words(self) -> bool:
        """Whether more is known than how its program ended."""
        return bool(self.lead.reason.facts.text) or self.lead.reason.is_known

    @property
    def gist(self) -> str:
        if self.is_black_hole:
            places = list(dict.fromkeys(short_host(each.place) for each in self.comparisons))
            hole = f"{listing(places, 3)} {'is a black hole' if len(places) == 1 else 'are black holes'}"
            why = f": {self.headline}" if self.lead.reason.facts.text and self.lead.ending else ""
            return f"{hole} (nearly every job there fails at once{why})"
        said = of_subject(self.headline, self._subject(False))
        if self.comparisons and self.where not in said and (self.lead.kind == "held" or self.blame.fix_by == "user"):
            return f"{said}, only on {self.where}"
        if self.lead.kind == "evicted":
            return self._gist_of_evictions()
        if self.lead.kind in ("failed", "hangs") and self.blame.comparison:
            known = f" ({self.headline})" if self.lead.reason.facts.text else ""
            whose = f"{self.only_user}'s " if self.only_user else ""
            verb = "hang" if self.lead.kind == "hangs" else "fail"
            return f"{whose}jobs {verb} on {self.where} that work elsewhere{known}"
        if len(self.case.jobs) > 1 and self.lead.is_bare:
            said = f"{self.group.who(self.case)} {self._what_happened()}"
        if onset := self.blame.onset:
            since = f"on every machine since {self.case.when(onset.time)}"
            return f"{said}, {since}" if said else f"the jobs of its cluster fail {since}"
        return said

    def _gist_of_evictions(self) -> str:
        who = "it" if len(self.case.jobs) == 1 else self.group.who(self.case)
        often = f" {times(len(self.failures))}" if len(self.failures) > len(self.group.jobs) else ""
        evicted = f"{who} {self.group.agree('was', 'were')} evicted{often}"
        if self.cause is unknown.NO_WORDS and "code_meaning" not in self.fields:
            return f"{evicted}{' from ' + self.where if self.hosts else ''}, for a reason that these logs do not show"
        return f"{evicted} ({of_subject(self.headline, self._subject(True))})"

    def _subject(self, was_named: bool) -> str:
        if len(self.case.jobs) == 1:
            return "it"
        if len(self.group.jobs) > 1:
            return "each" if was_named else f"each of {len(self.group.jobs):,} jobs"
        return "it" if was_named else self.group.who(self.case)

    @property
    def message(self) -> str:
        why = f": {of_subject(self.headline, self._subject(True))}" if self.headline else ""
        if self.lead.kind in ("failed", "hangs") and self.comparisons:
            here, elsewhere = self.tallies()
            what = "hang" if self.lead.kind == "hangs" else self._ending()
            against = f"against {elsewhere} elsewhere"
            if len(self.case.pool.attempts_on) == 1:
                against = "and these logs show no other machine to compare with"
            return f"{self.where}: {here} there {what}, {against}{why if self.has_words else ''}"
        return f"{self.group.who(self.case)} {self._what_happened()}{why}"

    def tallies(self) -> tuple[str, str]:
        failed, of = (sum(numbers) for numbers in zip(*(each.here for each in self.comparisons), strict=True))
        others = {
            each.scope: each.elsewhere for each in sorted(self.comparisons, key=lambda each: -each.elsewhere.failed)
        }
        failed_elsewhere, of_elsewhere = (sum(numbers) for numbers in zip(*others.values(), strict=True))
        return f"{failed:,} of {count(of, 'attempt')}", f"{failed_elsewhere:,} of {of_elsewhere:,}"

    def _ending(self) -> str:
        endings = {each.ending for each in self.failures if each.kind == "failed"}
        return str(self.lead.ending) if len(endings) == 1 and self.lead.ending else "failed"

    def _what_happened(self) -> str:
        group, kinds = self.group, {each.kind for each in self.failures}
        often = f" {times(len(self.failures))}" if len(self.failures) > len(group.jobs) else ""
        on = f" on {self.where}" if self.hosts else ""
        if len(kinds) > 1 and len(group.jobs) > 1:
            return f"failed{often}{on}"
        if self.state_is_unsaid:
            stopped = f"{group.agree('was', 'were')} stopped"
            return f"{stopped if self.lead.reason.stage in (None, 'run', 'output') else 'could not start'}{on}"
        if self.lead.kind == "held":
            still = all(job.state == "held" for job in group.jobs)
            held = f"{group.agree('is', 'are') if still else group.agree('was', 'were')} held"
            return f"{held} on {self.where}" if self._host_is_unsaid() else held
        was, lost = group.agree("was", "were"), group.work_lost()
        return {
            "not-started": f"could not start{on}{often}",
            "failed": f"{self._ending() if self.lead.ending else 'ended and ran again'}{',' if often else ''}{often}",
            "evicted": f"{was} evicted{often}{' from ' + self.where if self.hosts else ''}{lost}",
            "crashed": f"{was} stopped{often}{on}{lost}",
            "lost": f"{was} cut off{often}{on}{lost}",
            "hangs": f"{group.agree('hangs', 'hang')}{on}",
        }[self.lead.kind]

    def _host_is_unsaid(self) -> bool:
        return self.follows_a_place and self.where not in self.headline

    # What both the notes and the advice turn on

    @property
    def state_is_unsaid(self) -> bool:
        """A bare reason is most often that of a hold, but an eviction may have the same."""
        return any(isinstance(line, ev.ReasonQuoted) for line in self.lead.lines)

    @property
    def was_cured(self) -> bool:
        return all(job.succeeded or is_made_good(self.case, job) for job in self.group.jobs)

    @cached_property
    def others_that_worked(self) -> Counter[str | None]:
        """By owner, the successes of other kinds of job on the machine, since it first failed these."""
        if not self.comparisons:
            return Counter()
        seen = self.comparisons[0]
        first = next(each for each in self.failures if blame(self.case, each).comparison == seen)
        return others_that_worked(self.case, seen, first.job)

    @cached_property
    def only_user(self) -> str | None:
        """The one user whose jobs fail on a machine that runs other users' well."""
        owner = self.lead.job.owner
        if not (owner and self.blame.machine and len(self.hosts) == 1):
            return None
        if self.others_that_worked.keys() <= {owner, None}:
            return None
        return owner if owners_hurt(self.case, self.comparisons[0]) == {owner} else None

    @cached_property
    def spread(self) -> Spread | None:
        """Where its cluster failed so, if a machine could be to blame and none has been found to be."""
        is_open = self.cause.suspect not in (Suspect.JOB, Suspect.SITE, Suspect.MACHINE)
        is_explained = self.blame.fix_by == "site" or self.blame.comparison or self.blame.onset or self.blame.neighbour
        if is_open and not is_explained and not self.hint_fixes_it and machine_of_failure(self.lead):
            return in_its_cluster(self.case, self.lead)
        return None

    @property
    def has_recovered(self) -> bool:
        return bool(self.comparisons) and all(each.good_after >= RECOVERED for each in self.comparisons)

    @property
    def stderr_is_silent(self) -> bool:
        """Whether it was read, and has nothing to add to a bare exit."""
        job = self.lead.job
        has_a_line = any(each.find(ev.ProgramError) for each in (job, *job.attempts))
        return self.lead.is_bare and bool(job.stderr) and not has_a_line

    @property
    def hint_fixes_it(self) -> bool:
        return bool(self.hint and self.hint.remedy)

    @property
    def needs_a_new_job(self) -> bool:
        """Whether the remedy is a new submission, and not a release."""
        if self.hint and self.hint.needs_a_new_job:
            return True
        cause = self.lead.symptom.cause if self.lead.symptom else self.cause
        can_be_edited = self.sizing and self.sizing.figures and self.cause.steps
        return self.blame.fix_by == "user" and cause.retry is Retry.NO and not can_be_edited

    @property
    def may_be_flaky(self) -> bool:
        is_open = self.lead.is_bare and self.blame.certainty == "unclear" and not self.was_cured
        return bool(is_open and len(self.hosts) == 1 and self.spread and may_be_flaky(self.spread))

    @property
    def too_few_to_tell(self) -> bool:
        """Whether it was seen on one machine only, which has run none of these jobs well."""
        if not self.spread or self.cause.suspect not in (Suspect.UNKNOWN, Suspect.ENVIRONMENT) or self.was_cured:
            return False
        path = self.lead.reason.facts.path
        if self.cause.name == "program-file-missing" and path and not path.startswith("/"):
            return False  # a file in the job's own folder is not one that a machine could lack
        places = self.spread.by_place
        return len(self.hosts) == len(places) == 1 and not any(map(self.spread.good.at, places))


def _widest(comparisons: set[Comparison]) -> list[Comparison]:
    """Clusters add up. An owner's jobs, or all jobs, hold them already."""
    widest: dict[str, int] = {}
    for each in comparisons:
        widest[each.place] = max(widest.get(each.place, 0), each.breadth)
    kept = (each for each in comparisons if each.breadth == widest[each.place])
    return sorted(kept, key=lambda each: (-each.here.failed, each.place, each.scope))
