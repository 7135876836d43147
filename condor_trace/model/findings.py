"""What rules see, what they conclude, and what they could not see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from condor_trace.model.events import Event
from condor_trace.model.jobs import Attempt, Timeline

Severity = Literal["error", "warning", "info"]
FixBy = Literal["user", "site"]
Basis = Literal["logged", "inferred"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class Gap(NamedTuple):
    """Something that the logs do not show, and the command that would."""

    message: str
    command: str | None = None


class Observation(NamedTuple):
    """One sight of a problem. Those with the same cause make one finding."""

    cause: str
    severity: Severity
    evidence: Sequence[Event]
    job: Timeline | None = None
    attempt: Attempt | None = None
    machine: str | None = None


class Diagnosis(NamedTuple):
    """A rule's words for a group of observations."""

    message: str
    fix_by: FixBy
    basis: Basis = "logged"
    notes: Sequence[str] = ()
    next_steps: Sequence[str] = ()
    gaps: Sequence[Gap] = ()
    evidence: Sequence[Event] = ()
    """Lines to cite beside those of the observations."""
    gist: str = ""
    """A few words for a verdict, where the rule's own are too vague."""
