"""What rules and codes mean, from their own text."""

import inspect
import re

from condor_trace.model import codes
from condor_trace.model import events as ev
from condor_trace.report import documents as doc
from condor_trace.rules import all_rules
from condor_trace.rules.support import thresholds

_ABOUT: dict[str, tuple[type[ev.Event], ...]] = {
    "activation-refused": (ev.ActivationRefused, ev.ActivationDeclined),
    "claim-refused": (ev.ClaimRefused, ev.ClaimDeclined, ev.ClaimingFailed),
    "claim-reused": (ev.ClaimReused, ev.ShadowRecycled),
    "shared-request": (ev.Requested, ev.Matched),
    "no-match": (ev.Rejected,),
    "cycle-cut-short": (ev.MatchListEmpty,),
    "permission-denied": (ev.PermissionDenied, ev.DeniedByPeer),
    "authentication-failed": (ev.AuthenticationFailed,),
    "machine-unreachable": (ev.ConnectFailed, ev.ClaimFailed, ev.ActivationFailed),
    "preempted": (ev.Preempting, ev.PreemptionBegan),
    "evicted": (ev.EvictionBegan, ev.Evicted),
    "connection-lost": (ev.Disconnected, ev.ReconnectFailed),
    "daemon-crashed": (ev.ShadowDied, ev.StarterDied, ev.FatalError, ev.ChildDied),
    "job-held": (ev.Held, ev.HoldWanted),
    "user-log-unwritable": (ev.UserLogFailed,),
}
_TABLES = {"shadow exit": codes.SHADOW_EXITS, "hold code": codes.HOLD_CODES, "vacate code": codes.VACATE_CODES}


def rule_meaning(name: str) -> doc.Meaning:
    def with_value(found: re.Match[str]) -> str:
        return f"{getattr(thresholds, found[1])} (`{found[1]}`)" if found[1] in thresholds.MEANINGS else found[0]

    return {"title": name, "text": re.sub(r"`([A-Z_]+)`", with_value, inspect.cleandoc(all_rules()[name].__doc__))}


def rule_meanings() -> list[doc.Meaning]:
    return [rule_meaning(name) for name in all_rules()]


def rule_about(kind: type[ev.Event]) -> str | None:
    return next((name for name, kinds in _ABOUT.items() if kind in kinds), None)


def threshold_meanings() -> list[doc.Meaning]:
    return [
        {"title": f"{name} = {getattr(thresholds, name)}", "text": text} for name, text in thresholds.MEANINGS.items()
    ]


def code_meanings(number: int, context: str = "") -> list[doc.Meaning]:
    """A bare number may be of several tables. A word such as `hold` in the context picks one."""
    named = [title for title in _TABLES if any(word in context.lower() for word in title.split() if word != "code")]
    return [
        {"title": f"{title} {number}", "text": f"{text[0].upper()}{text[1:]}."}
        for title in named or _TABLES
        if (text := _TABLES[title].get(number))
    ]
