"""Machines that take no jobs, though HTCondor runs on them: by their own log, their saved ads, or both."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from condor_trace.analysis.case import Case, once
from condor_trace.analysis.lives.life import DOWN, Life, lives
from condor_trace.analysis.lives.lines import Lines, key_of, lines_by_daemon
from condor_trace.analysis.waits.slots import Slot, slots
from condor_trace.model import events as ev
from condor_trace.model.jobs import start_of
from condor_trace.model.names import short_host
from condor_trace.reasons.causes import CAUSES, daemons
from condor_trace.reasons.decode import Reason, decode_daemon
from condor_trace.reasons.facts import Facts
from condor_trace.reasons.machines import attribute_words, gives_a_reason
from condor_trace.reasons.text import plain_addresses, shape, shortened

_JUST_BEFORE, _MOST_QUOTED = 2, 3
_IN_PART = ("broken", "lacks-feature")
"""These close a machine only to some jobs."""
_FEATURES = {"docker": "hasdocker", "singularity": "hassingularity", "vm": "hasvm"}
_CITED = {
    "drained": "state", "broken": "slotbrokenreason", "invalid-start": "start", "shutting-down": "requirements",
    "policy": "start", "no-starter": "name",
}  # fmt: skip


class Closed(NamedTuple):
    machine: str
    kind: str
    """A slot's closure; `lacks-feature` where only one kind of job is kept off; or `logged` where only a log tells."""
    evidence: Sequence[ev.Event]
    detail: str = ""
    """The reason for a drain, the false clause, or what the ad says is wrong."""
    reason: Reason | None = None
    """What its log says is wrong."""
    notes: Sequence[str] = ()
    lacks: str | None = None
    """The attribute that such jobs ask for."""


def life_of(case: Case, machine: str) -> Life | None:
    return lives(case).get(key_of(machine, "startd"))


def is_out(case: Case, machine: str, heard: float | None = None) -> bool:
    """Whether its startd is down or on its way down, unless an ad was `heard` from it since."""
    life = life_of(case, machine)
    if life is None or life.state not in (*DOWN, "stopping"):
        return False
    return life.state == "stopping" or heard is None or heard <= (life.since or 0) + 60


def is_gone(case: Case, machine: str) -> bool:
    """Whether the collector has no ad of it. That of a silent machine stays for a while."""
    life = life_of(case, machine)
    return bool(life and life.state in DOWN and life.state != "silent")


@once
def closed_machines(case: Case) -> dict[str, Closed]:
    """By short name."""
    found: dict[str, Closed] = {}
    by_machine: dict[str, list[Slot]] = {}
    for slot in slots(case):
        by_machine.setdefault(slot.machine, []).append(slot)
    for machine, own in by_machine.items():
        if not is_out(case, machine, own[0].saved.time) and (closed := _by_its_ads(own)):
            if closed.kind in _IN_PART or not _took_a_job_since(case, machine, own):
                found[short_host(machine)] = closed
    for key, lines in lines_by_daemon(case).items():
        life = lives(case).get(key)
        if key.name != "startd" or not life or life.state not in ("up", "draining"):
            continue
        known = found.get(key.host)
        if life.state == "draining" and (known or key.host not in map(short_host, by_machine)):
            request = next((each for each in life.evidence if isinstance(each, ev.DrainRequested)), None)
            evidence = [*life.evidence, *(known.evidence if known else ())]
            found[key.host] = Closed(lines.host or "", "drained", evidence, request.reason if request else "")
        elif said := list(_troubles(lines)):
            reason, evidence = said[0][0], list(dict.fromkeys(line for _, own in said for line in own))
            lacks = "hasdocker" if reason.cause.name == "docker-probe-failed" else None
            if not known or (known.kind not in ("drained", "policy") and known.lacks == lacks):
                closed = known or Closed(lines.host or "", "lacks-feature" if lacks else "logged", (), lacks=lacks)
                found[key.host] = closed._replace(reason=reason, evidence=[*evidence, *closed.evidence])
        if (shut := found.get(key.host)) and _may_have_a_deeper_cause(shut):
            found[key.host] = _with_its_errors(shut, lines, _logged_elsewhere(case, lines))
    return found


def _took_a_job_since(case: Case, machine: str, own: list[Slot]) -> bool:
    """Then its ads are out of date."""
    heard = max(slot.saved.time for slot in own) + _JUST_BEFORE
    return any(each.program_began and start_of(each) > heard for each in case.pool.attempts_on.get(machine, ()))


def _may_have_a_deeper_cause(closed: Closed) -> bool:
    if closed.reason:
        return closed.reason.cause.name in ("slot-broken", "no-disk-for-slots", "starter-unusable")
    return closed.kind in ("broken", "failed-check", "invalid-start", "lacks-feature", "no-starter")


def _logged_elsewhere(case: Case, lines: Lines) -> set[str]:
    """Those of its errors that the startds of other machines, which run jobs, have too."""
    seen_on = _errors_of_working_machines(case)
    return {error for error in _errors(lines) if any(other is not lines for other in seen_on.get(error, ()))}


def _errors(lines: Lines) -> set[str]:
    return {shape(each.reason) for each in lines.own if isinstance(each, ev.Complaint)}


@once
def _errors_of_working_machines(case: Case) -> dict[str, list[Lines]]:
    working = {short_host(name) for name, own in case.pool.attempts_on.items() if any(each.succeeded for each in own)}
    seen_on: dict[str, list[Lines]] = {}
    for key, lines in lines_by_daemon(case).items():
        for error in _errors(lines) if key.name == "startd" and key.host in working else ():
            seen_on.setdefault(error, []).append(lines)
    return seen_on


def _with_its_errors(closed: Closed, lines: Lines, harmless: set[str]) -> Closed:
    """Whatever its StartLog reports as a failure, in known words or not."""
    errors = [each for each in _since_its_start(lines) if isinstance(each, ev.Complaint)]
    if closed.reason:
        errors = [each for each in errors if _is_just_above(each, closed.evidence[0])]
    told = harmless | {shape(each.reason) for each in closed.evidence if isinstance(each, ev.Complaint)}
    latest = {shape(each.reason): each for each in errors if shape(each.reason) not in told}
    quoted = list(latest.values())[-_MOST_QUOTED:]
    notes = [f'Its StartLog also says "{shortened(plain_addresses(each.reason))}".' for each in quoted]
    return closed._replace(evidence=[*closed.evidence, *quoted], notes=[*closed.notes, *notes])


def _is_just_above(line: ev.Event, other: ev.Event) -> bool:
    return line.offset < other.offset and 0 <= other.time - line.time <= _JUST_BEFORE


def _since_its_start(lines: Lines) -> list[ev.Event]:
    started = max((index for index, each in enumerate(lines.own) if isinstance(each, ev.DaemonStarted)), default=0)
    return lines.own[started:]


def _troubles(lines: Lines) -> Iterator[tuple[Reason, list[ev.Event]]]:
    """Since the startd last started. A line may need the one above it."""
    above: ev.Trouble | None = None
    for line in _since_its_start(lines):
        if isinstance(line, ev.Complaint | ev.SlotUnmade):
            pair = [above, line] if above and line.time - above.time <= 1 else [line]
            is_known = False
            for own in ([line], pair):
                reason = decode_daemon(" | ".join(each.reason for each in own))
                if reason.cause in daemons.OF_A_MACHINE:
                    is_known = True
                    yield reason, list(own)
            if not is_known and isinstance(line, ev.SlotUnmade):  # the error above it, if there is one, is why
                yield Reason(CAUSES["slot-broken"], Facts(pair[0].reason)), list(pair)
            above = line


def _by_its_ads(own: list[Slot]) -> Closed | None:
    slot = next((each for each in own if each.closure == "broken"), own[0])
    ad = slot.ad
    if slot.closure is None or (slot.closure != "broken" and not all(each.closure for each in own)):
        for feature, attribute in _FEATURES.items():
            if (why := ad.string(f"{feature}offlinereason")) and not ad.number(attribute):
                return Closed(
                    slot.machine, "lacks-feature", [slot.line(f"{feature}offlinereason")], why, lacks=attribute
                )
        return None
    if slot.closure == "lacks-resource" and slot.lacking:
        return Closed(slot.machine, slot.closure, [slot.line(f"total{slot.lacking}")], slot.lacking)
    if clause := slot.false_clause:
        seen = ", ".join(f"{each.name} is {each.value}" for each in clause.seen)
        names = [each.name.lower().removeprefix("my.") for each in clause.seen]
        line = slot.line(next((name for name in names if name in ad), "start"))
        detail = f"{shortened(clause.text, 100)}, and {shortened(seen, 100)}" if seen else clause.text
        return Closed(slot.machine, slot.closure, [line], detail, notes=list(_what_else_it_says(slot)))
    detail = ad.string("slotbrokenreason") or (slot.closure == "drained" and ad.string("drainreason")) or ""
    return Closed(slot.machine, slot.closure, [slot.line(_CITED[slot.closure])], detail)


def _what_else_it_says(slot: Slot) -> Iterator[str]:
    """A health check usually publishes its reason in an attribute of a like name."""
    ad, clause = slot.ad, slot.false_clause
    words = {word for seen in (clause.seen if clause else ()) for word in attribute_words(seen.name)}
    for key, text in ad.sources.items():
        if text.startswith('"') and any(word in key for word in words):
            if (said := ad.string(key)) and gives_a_reason(key, said):
                yield f'Its ad also says {ad.spelling(key)} = "{shortened(said)}".'
