"""A cause is a record: how it is recognised, who is likely to fix it, and how."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, IntEnum
from functools import cache
from typing import NamedTuple

from condor_trace.model.jobs import Stage
from condor_trace.reasons.facts import Facts, without_names

_compiled = cache(re.compile)


class Suspect(Enum):
    """What the words alone point at. A comparison with what worked may overrule all but the first and the last two."""

    JOB = "the user"
    LIKELY_JOB = "the user, unless it follows one machine"
    ENVIRONMENT = "the user, unless the same jobs work on other machines"
    SLOWNESS = "the user, unless only one machine is that slow"
    UNKNOWN = "not known without a comparison"
    LIKELY_MACHINE = "the site, unless it follows the job to every machine"
    MACHINE = "the site, on that machine"
    SITE = "the site"


class Retry(Enum):
    HELPS = "A plain retry may succeed."
    AFTER_FIX = "Release it only after the fix."
    NO = "A release does not help."
    NO_HOLD = "It holds no job, so none needs a release."


class Weight(IntEnum):
    """Which of an attempt's lines is its cause."""

    AFTERMATH = 0
    """It only follows from something else."""
    VAGUE = 1
    """It names the step that failed, and another line may say why."""
    SPECIFIC = 2


class Cause(NamedTuple):
    """Texts may use the pattern's named groups, and the fields that `Reason.fields` and a finding supply."""

    name: str
    headline: str
    remedy: str
    suspect: Suspect
    samples: Sequence[str]
    """Each decodes to this cause. One may end in `Code N Subcode M`."""
    pattern: str | None = None
    when: Mapping[str, Collection[object]] = {}
    """The values that some facts must have."""
    codes: Collection[int | tuple[int, int]] = ()
    """Codes, or codes with their subcodes, which mean this cause in any words that no other cause knows."""
    stage: Stage | None = None
    retry: Retry = Retry.AFTER_FIX
    weight: Weight = Weight.SPECIFIC
    apart_by: Sequence[str] = ()
    """The fields whose different values are different problems."""
    steps: Sequence[str] = ()
    """Commands. One whose field is not known is left out."""
    on_machine: str | None = None
    """The remedy where a comparison shows that a machine is at fault, though the words point at the job."""
    resource: str | None = None
    """`memory`, `disk` or `time`, where a larger figure is the fix."""
    path_pattern: str | None = None
    """What the file's name must match. In a transfer or an exec, `pattern` does not see that name."""

    def match(self, facts: Facts) -> dict[str, str] | None:
        """The pattern's groups, if the words and facts are this cause's."""
        if not (self.pattern or self.when):
            return None
        for name, values in self.when.items():
            if getattr(facts, name) not in values:
                return None
        if self.path_pattern and not re.search(self.path_pattern, facts.path or ""):
            return None
        names_a_users_file = facts.is_transfer or facts.text.startswith("Failed to execute '")
        found = _compiled(self.pattern or "").search(without_names(facts.text) if names_a_users_file else facts.text)
        if not found:
            return None
        return {name: facts.text[slice(*found.span(name))] for name, value in found.groupdict().items() if value}
