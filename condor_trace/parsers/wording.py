"""The small language in which messages are declared.

A wording is the message's opening, as literal text with these additions:

    {name}         a field of the event; FIELDS gives its type by name
    {name:type}    a field of another type
    {name:a|b}     a field that is one of these texts
    {:type}        text that is passed over
    [[text]]       text that only some versions write
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from condor_trace.model.names import Address, parse_address

Convert = Callable[[bytes], object]


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace").strip()


@lru_cache(maxsize=1 << 14)
def _word(raw: bytes) -> str:
    """Cached, so that the thousands of mentions of a slot or user share one string."""
    return raw.decode(errors="replace")


@lru_cache(maxsize=1 << 12)
def _job(raw: bytes) -> str:
    cluster, _, proc = raw.decode().partition(".")
    return f"{cluster.lstrip('0') or 0}.{proc.lstrip('0') or 0}"


@lru_cache(maxsize=1 << 14)
def _address(raw: bytes) -> Address:
    return parse_address(raw.decode(errors="replace"))


class _Type(NamedTuple):
    pattern: str
    convert: Convert


# A job id or shadow status must be followed by something, or it may be the start of a longer one in a cut file.
# `phrase` is the only type that backtracks, and it is bounded.
TYPES = {
    "job": _Type(r"\d{1,10}+\.\d{1,10}+(?=\D)", _job),
    "status": _Type(r"\d\d\d(?!\d)|\d{1,10}(?=\D)", int),
    "int": _Type(r"-?\d{1,18}", int),
    "real": _Type(r"-?\d{1,18}(?:\.\d+|)(?:e[-+]\d\d|)", float),
    "word": _Type(r"\S+", _word),
    "name": _Type(r"[^ \t\n<,()]+", _word),
    "whole": _Type(r"[^ \n]++", _word),  # for a wording's opening, where every line is tried
    "address": _Type(r"<[^>\n]*+>", _address),
    "phrase": _Type(r".{0,500}?", _text),
    "text": _Type(r".*", _text),
    "label": _Type(r".{1,200}", _word),
    "next_header": _Type(r"\n\1(?: \([^)\n]*+\))*+ ++", _text),  # of the same time, which is the scanner's group 1
    "blanks": _Type(r" +", _text),
    "flag": _Type(r"\w+", bool),
}
FIELDS = {
    "job": "job", "status": "status", "reason": "text", "address": "address", "startd": "address",
    **dict.fromkeys(("slot", "submitter", "group", "victim", "winner"), "name"),
    **dict.fromkeys(("pid", "shadow", "starter", "code", "subcode", "count", "exit_code", "exit_signal"), "int"),
    **dict.fromkeys(("quota", "usage", "limit"), "real"),
}  # fmt: skip
_TOKEN = re.compile(r"\{(\w*)(?::([^{}]*))?\}|(\[\[)|(\]\])|(  +)|(.)", re.DOTALL)


def translate(wording: str, capture: bool = True) -> tuple[str, list[tuple[str, Convert]]]:
    """A wording's regular expression, and a name and converter for each of its groups."""
    pattern, fields = [], []
    for token in _TOKEN.finditer(wording):
        name, form, opens, closes, spaces, literal = token.groups()
        if name is None:
            pattern.append("(?:" if opens else "|)" if closes else " +" if spaces else re.escape(literal))
            continue
        kind = TYPES.get(form or FIELDS.get(name, "word")) or _Type("|".join(map(re.escape, form.split("|"))), _word)
        pattern.append(f"({kind.pattern})" if name and capture else f"(?:{kind.pattern})")
        if name and capture:
            fields.append((name, kind.convert))
    return "".join(pattern), fields


def opening(wording: str) -> bytes:
    """The literal text that a wording begins with."""
    return re.split(r"\{|\[\[|  ", wording, maxsplit=1)[0].encode()
