"""From any reason to its cause: for holds, evictions, crashes, stderr and `explain`."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from condor_trace.model import events as ev
from condor_trace.model.codes import ERRNOS, HOLD_CODES, VACATE_CODES
from condor_trace.model.jobs import Stage
from condor_trace.model.wording import duration
from condor_trace.reasons.cause import Cause
from condor_trace.reasons.causes import CAUSES, OF_HTCONDOR, OF_PROGRAMS, commands, daemons, unknown
from condor_trace.reasons.facts import Facts, path_in_stderr, split
from condor_trace.reasons.text import is_signal_nine, shape, shortened

_CODES = re.compile(r"(?i)\s*\bCode (-?\d{1,9}),? Subcode (-?\d{1,9})\s*$")
_SERVER = re.compile(r"(?:https?|ftp|davs?|s3|gs|pelican)://(?:[^/@]*@)?([^/]+)")
_PERSON = re.compile(r"\(by user ([^)\s]+)\)")
_SPAWN = re.compile(r"Create_Process\((.+?)\): (.+)")
_CRASH_SIGNAL = re.compile(r"\bsignal (?:4|6|7|8|11)\b")
_BY_KIND: dict[type, str] = {ev.StarterDied: "starter-killed", ev.ShadowDied: "shadow-killed"}
_VACATE_BY_KIND: dict[type, int] = {ev.VacateSent: 1022, ev.StarterKilled: 1009}
_MOST_REMEMBERED = 1 << 17
"""Several passes decode every reason in a pool, and each job's may name a file of its own."""


class Reason(NamedTuple):
    cause: Cause
    facts: Facts
    details: Mapping[str, str] = {}
    """What the cause's pattern picked out."""
    by_code: bool = False
    """Whether only its code gave the cause, so that its words may say more."""

    @property
    def stage(self) -> Stage | None:
        return self.facts.stage if self.facts.is_transfer else self.cause.stage or self.facts.stage

    @property
    def is_known(self) -> bool:
        return self.cause not in (*unknown.CAUSES, commands.FALLBACK)

    @property
    def subject(self) -> str:
        """What sets it apart from other problems of the same cause."""
        names, details = self.cause.apart_by, self.details
        if all(map(details.get, names)):  # as for each bare exit code, of which a pool has thousands
            return " ".join(shortened(details[name]) for name in names).strip()
        fields = self.fields()
        return " ".join(fields.get(name, "") for name in names).strip()

    def at(self, stage: Stage | None) -> "Reason":
        """Unknown words, put down to the stage at which the attempt ended."""
        if self.cause is unknown.OTHER_WORDS and stage in unknown.BY_STAGE:
            return self._replace(cause=unknown.BY_STAGE[stage])
        return self

    def fields(self) -> dict[str, str]:
        """What the cause's texts may use, as far as it is known."""
        facts, policy = self.facts, self.facts.policy
        server, person = _SERVER.match(facts.url or ""), _PERSON.search(facts.text)
        seconds, folder = self.time_limit, (facts.path or "").replace("\\", "/").rpartition("/")[0]
        known = {
            "text": shortened(facts.text).rstrip("."),
            "shape": shape(self.details.get("detail") or facts.text),
            "file": facts.path,
            "path": facts.path,
            "folder": folder,
            "disk": f"the disk that holds {folder}" if folder.startswith("/") else None,
            "url": facts.url,
            "web_url": facts.url if (facts.url or "").startswith("http") else None,
            "server": server and server[1],
            "http": facts.http and str(facts.http),
            "error": facts.errno and ERRNOS.get(facts.errno, f"errno {facts.errno}").lower(),
            "direction": facts.stage if facts.stage in ("input", "output") else None,
            "moved": facts.stage and {"input": "downloaded", "output": "uploaded"}.get(facts.stage),
            "policy": policy and policy.name,
            "policy_family": policy and "_".join(policy.name.split("_")[:3]),
            "expression": policy and policy.expression,
            "person": person and person[1],
            "of_limit": seconds and f" of {duration(seconds)}",
            "code_meaning": HOLD_CODES.get(facts.code or -1) or VACATE_CODES.get(facts.code or -1),
        }
        return {
            name: shortened(value)
            for name, value in (known | dict(self.details)).items()
            if isinstance(value, str) and value
        }

    @property
    def time_limit(self) -> int | None:
        """In seconds, from `1+02:00:00` or `00:10`."""
        parts = re.findall(r"\d+", self.details.get("span", "")) if self.cause.resource == "time" else []
        return sum(int(part) * unit for part, unit in zip(parts[::-1], (1, 60, 3600, 86400), strict=False)) or None


def _first_match(facts: Facts, causes: Sequence[Cause]) -> Reason | None:
    return next(
        (Reason(cause, facts, details) for cause in causes if (details := cause.match(facts)) is not None), None
    )


def _by_code(facts: Facts) -> Reason | None:
    """A transfer's words tell its direction and side better than its code does."""
    keys = () if facts.side and (facts.subcode or 0) >= 0 else ((facts.code, facts.subcode), facts.code)
    return next((Reason(cause, facts, {}, True) for key in keys for cause in OF_HTCONDOR if key in cause.codes), None)


@lru_cache(maxsize=_MOST_REMEMBERED)
def decode(text: str, code: int | None = None, subcode: int | None = None) -> Reason:
    if codes := _CODES.search(text[-100:]):
        text, code, subcode = text.removesuffix(codes[0]), int(codes[1]), int(codes[2])
    facts = split(text, code, subcode)
    if known := _first_match(facts, OF_HTCONDOR) or _by_code(facts):
        return known
    if facts.is_transfer and not facts.text and text.endswith("Failed to transfer files"):
        facts = facts._replace(text="Failed to transfer files")
    return Reason(unknown.OTHER_WORDS, facts).at(facts.stage) if facts.text else Reason(unknown.NO_WORDS, facts)


@lru_cache(maxsize=_MOST_REMEMBERED)
def decode_stderr(text: str) -> Reason:
    facts = split(text)._replace(stage="run", is_transfer=False)
    facts = facts._replace(path=facts.path or path_in_stderr(facts.text))
    return _first_match(facts, OF_PROGRAMS) or Reason(unknown.PROGRAM_ERROR, facts)


@lru_cache(maxsize=1024)
def decode_daemon(text: str) -> Reason:
    """A daemon's last words, or what its master saw. Several lines are parted by ` | `."""
    facts = split(text)._replace(text=text)
    last_two = ", and then ".join(f'"{each.rstrip(".")}"' for each in text.split(" | ")[-2:])
    quoted = Reason(daemons.FALLBACK, facts, {"text": text if text.startswith(("exited", "signal")) else last_two})
    return _first_match(facts, daemons.CAUSES) or (quoted if text else Reason(daemons.UNSAID, facts))


def decode_command(text: str) -> Reason:
    """What condor_submit, condor_q or their kin printed as they failed."""
    facts = split(text)._replace(text=" ".join(text.split()), is_transfer=False)
    return _first_match(facts, commands.CAUSES) or Reason(commands.FALLBACK, facts)


def _of_a_signal(words: str) -> dict[str, str]:
    """What to look for where a starter or a shadow died."""
    if is_signal_nine(words):
        hint = "; signal 9 often comes from the out-of-memory killer"
        return {"signal": words, "signal_hint": hint, "sought": "killed process"}
    hint = (
        "; this signal is a crash of HTCondor itself, which an upgrade may fix" if _CRASH_SIGNAL.search(words) else ""
    )
    return {"signal": words, "signal_hint": hint, "sought": "condor_"}


def decode_line(line: ev.Trouble) -> Reason:
    if isinstance(line, ev.ProgramError):
        return decode_stderr(line.reason)
    if isinstance(line, ev.ReasonQuoted) and not decode(line.reason).facts.slot and not decode(line.reason).is_known:
        if (printed := decode_stderr(line.reason)).is_known:
            return printed
    if type(line) in _BY_KIND:
        return Reason(CAUSES[_BY_KIND[type(line)]], Facts(line.reason), _of_a_signal(line.reason))
    if line.source.daemon == "schedd" and (spawn := _SPAWN.match(line.reason)):
        return decode(f"Failed to execute '{spawn[1]}': {spawn[2]}")
    if isinstance(line, ev.ExecFailed):
        return decode(f"Failed to execute '{line.path}': {line.reason}" if line.path else line.reason, 6)
    if isinstance(line, ev.ShutdownOrdered):
        return decode("", 1013 if line.source.daemon == "startd" else 1022)
    if isinstance(line, ev.TransferFailed) and line.source.daemon == "starter" and "SHADOW" not in line.reason:
        return decode(
            line.reason if "STARTER" in line.reason else line.reason and f"Failed to transfer files: {line.reason}"
        )
    code = getattr(line, "code", None) or _VACATE_BY_KIND.get(type(line))
    return decode(line.reason, code, getattr(line, "subcode", None))
