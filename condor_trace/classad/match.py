"""Explains why a job and a slot do not match, clause by clause, and sums that up over a pool."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from condor_trace.classad import syntax as s
from condor_trace.classad.ad import Ad
from condor_trace.classad.evaluate import MAX_REFERENCES, Scope
from condor_trace.classad.operators import truth, value_text
from condor_trace.classad.parse import BadExpression, parse
from condor_trace.classad.syntax import UNKNOWN, Special

Side = Literal["job", "slot"]
Fit = Literal["now", "not-now", "never", "unknown"]

_CLOSED_STATES = ("Matched", "Preempting", "Drained")
_WHOLE = "totalslot"
_MOST_VALUES = 12


class Seen(NamedTuple):
    """A value that a clause saw."""

    name: str
    value: str
    side: Side

    def __str__(self) -> str:
        return f"{self.name} is {self.value} in the {self.side}"


class Clause(NamedTuple):
    side: Side
    text: str
    value: str
    within: str
    """The attribute that holds it, such as START."""
    seen: tuple[Seen, ...]

    def __str__(self) -> str:
        values = f" ({'; '.join(map(str, self.seen))})" if self.seen else ""
        return f"the {self.side}'s {self.within} clause {self.text} is {self.value}{values}"


class SlotMatch(NamedTuple):
    name: str
    job_accepts: bool | None
    slot_accepts: bool | None
    failing: tuple[Clause, ...]
    fit: Fit
    dynamic: bool

    @property
    def matches(self) -> bool | None:
        sides = (self.job_accepts, self.slot_accepts)
        return False if False in sides else None if None in sides else True


def match(job: Ad, slot: Ad) -> SlotMatch:
    state = slot.string("state")
    closed = state in _CLOSED_STATES and slot.number("requirements") == 0
    if closed:  # such a slot advertises Requirements = False, which hides its policy
        policy = tuple(s.Name(name, name.lower()) for name in ("START", "WithinResourceLimits") if name.lower() in slot)
        slot = slot.with_values({"requirements": s.Chain(("&&",) * len(policy), (s.Constant(True), *policy))})
    result = _match(job, slot)
    fit: Fit = "unknown" if result.matches is None else "never"
    if result.matches:
        fit = "now" if state in (None, "Unclaimed", "Backfill") and not slot.number("offline") else "not-now"
    elif slot.number("partitionableslot") and (sizes := _whole_size(slot)):
        when_empty = _match(job, slot.with_values(sizes))
        if when_empty.matches is False:
            result = when_empty  # the clauses that will never hold, without those that only wait for room
        else:
            fit = "not-now" if when_empty.matches else "unknown"
    if closed:
        reason = Clause("slot", "false", "false", "Requirements", (Seen("State", f'"{state}"', "slot"),))
        result = result._replace(slot_accepts=False, failing=(*result.failing, reason))
    return result._replace(fit=fit)


def failing_now(job: Ad, slot: Ad) -> tuple[Clause, ...]:
    """The clauses that fail on the slot as it is."""
    return _match(job, slot).failing


def _whole_size(slot: Ad) -> dict[str, s.Node]:
    sizes = {key.removeprefix(_WHOLE): slot.number(key) for key in slot.sources if key.startswith(_WHOLE)}
    return {
        key: s.Constant(int(size) if size == int(size) else size)
        for key, size in sizes.items()
        if size is not None and abs(size) < 1e18 and key in slot and size != slot.number(key)
    }


def _match(job: Ad, slot: Ad) -> SlotMatch:
    scope = Scope(job, slot)
    accepts: list[bool | None] = []
    failing: list[Clause] = []
    sides: tuple[tuple[Side, Ad], ...] = (("job", job), ("slot", slot))
    for side, ad in sides:
        requirements = ad.node("requirements")
        value = truth(scope.attribute(ad, "requirements")) if requirements else UNKNOWN
        accepts.append(None if value is UNKNOWN else value is True)
        if requirements is None:
            failing.append(Clause(side, "Requirements (not in the saved ad)", "unknown", "Requirements", ()))
        elif value is not True:
            failing += dict.fromkeys(_failing(requirements, scope, ad, side, ("Requirements",), set()))
    name = slot.string("name") or slot.string("machine") or "(unnamed)"
    return SlotMatch(name, accepts[0], accepts[1], tuple(failing), "never", bool(slot.number("dynamicslot")))


def _failing(
    node: s.Node, scope: Scope, ad: Ad, side: Side, path: tuple[str, ...], expanded: set[str]
) -> Iterator[Clause]:
    """The smallest parts of an expression that must hold and do not."""
    value = truth(scope.evaluate(node, ad))
    if value is True:
        return
    if isinstance(node, s.Call) and node.name.lower() == "ifthenelse" and len(node.arguments) == 3:
        node = s.Conditional(*node.arguments)
    parts: tuple[s.Node, ...] = ()
    if isinstance(node, s.Parenthesized):
        parts = (node.inner,)
    elif isinstance(node, s.Chain) and node.operators[:1] == ("&&",):
        parts = node.operands
    elif isinstance(node, s.Conditional):
        taken = truth(scope.evaluate(node.condition, ad))
        branch = node.then if taken else node.otherwise
        parts = () if isinstance(taken, Special) or isinstance(branch, s.Constant) else (branch,)
    elif isinstance(node, s.Name) and scope.holder(node, ad) is ad and len(path) < MAX_REFERENCES:
        definition = ad.node(node.key)
        circular = node.key in map(str.lower, path)
        if definition and not isinstance(definition, s.Constant) and not circular:
            if node.key in expanded:
                return
            expanded.add(node.key)
            parts, path = (definition,), (*path, node.text.upper() if node.key == "start" else node.text)
    for part in parts:
        yield from _failing(part, scope, ad, side, path, expanded)
    if not parts:
        names = list(dict.fromkeys(s.names_in(node)))[:_MOST_VALUES]
        seen = tuple(dict.fromkeys(_seen(name, scope, ad, side) for name in names))
        yield Clause(side, s.unparse(node), value_text(value), path[min(1, len(path) - 1)], seen)


def _seen(name: s.Name, scope: Scope, ad: Ad, side: Side) -> Seen:
    holder = scope.holder(name, ad)
    own = holder is ad or (holder is None and name.scope == "my")
    other: Side = "slot" if side == "job" else "job"
    return Seen(name.text, value_text(scope.evaluate(name, ad)), side if own else other)


class Obstacle(NamedTuple):
    """One clause, over all slots."""

    example: Clause
    slots: list[str]
    frees: int
    """How many slots have no other obstacle."""


def obstacles(matches: list[SlotMatch]) -> list[Obstacle]:
    """Every failing clause, led by the one whose change would free the most slots."""
    examples: dict[tuple[Side, str], Clause] = {}
    slots: dict[tuple[Side, str], list[str]] = {}
    alone: Counter[tuple[Side, str]] = Counter()
    for each in matches:
        for clause in each.failing:
            key = (clause.side, clause.text)
            examples.setdefault(key, clause)
            slots.setdefault(key, []).append(each.name)
            alone[key] += len(each.failing) == 1
    found = (Obstacle(example, slots[key], alone[key]) for key, example in examples.items())
    return sorted(found, key=lambda obstacle: (-obstacle.frees, -len(obstacle.slots)))


def candidates(matches: list[SlotMatch]) -> list[SlotMatch]:
    """A dynamic slot is part of its parent, which speaks for the machine."""
    return [each for each in matches if not each.dynamic] or matches


def true_alternatives(expression: str, ad: Ad) -> list[str]:
    """The parts of `a || b || c` that hold in this ad."""
    node = parse(expression)
    if isinstance(node, BadExpression):
        return []
    scope, pending, holding = Scope(ad), [node], []
    while pending:
        part = pending.pop(0)
        if isinstance(part, s.Parenthesized):
            pending.insert(0, part.inner)
        elif isinstance(part, s.Chain) and part.operators[0] == "||":
            pending[:0] = part.operands
        elif truth(scope.evaluate(part, ad)) is True:
            holding.append(s.unparse(part))
    return holding
