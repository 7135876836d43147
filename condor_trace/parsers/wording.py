"""The small language in which messages are declared.

A wording is the message's opening, as literal text with these additions:

    {name}         a field of the event, whose class gives its type
    {name:form}    a field that is written in another of the FORMS
    {name:a|b}     a field that is one of these texts
    {:form}        text that is passed over
    [[text]]       text that only some versions write
"""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple, get_args

from condor_trace.model import events as ev
from condor_trace.model.names import Address, parse_address

Convert = Callable[[bytes], object]


class _Remembered(dict[bytes, object]):
    """Converts each text once, so that the thousands of mentions of a slot share one value.

    A look-up takes half the time that it does in an `lru_cache`.
    """

    def __init__(self, convert: Convert, most: int) -> None:
        self._convert, self._most = convert, most

    def __missing__(self, raw: bytes) -> object:
        if len(self) >= self._most:
            self.clear()
        value = self[raw] = self._convert(raw)
        return value


def _without_zeros(raw: bytes) -> str:
    cluster, _, proc = raw.decode().partition(".")
    return f"{cluster.lstrip('0') or 0}.{proc.lstrip('0') or 0}"


_text = _Remembered(lambda raw: raw.decode(errors="replace").strip(), 1 << 6).__getitem__
_word = _Remembered(lambda raw: raw.decode(errors="replace"), 1 << 14).__getitem__
_job = _Remembered(_without_zeros, 1 << 12).__getitem__
_address = _Remembered(lambda raw: parse_address(raw.decode(errors="replace")), 1 << 14).__getitem__


class _Form(NamedTuple):
    pattern: str
    convert: Convert


# A job id or shadow status must be followed by something, or it may be the start of a longer one in a cut file.
# `phrase` is the only form that backtracks, and it is bounded.
FORMS = {
    "job": _Form(r"[0-9]{1,10}+\.[0-9]{1,10}+(?=[^0-9])", _job),
    "status": _Form(r"\d\d\d(?!\d)|\d{1,10}(?=\D)", int),
    "int": _Form(r"-?+[0-9]{1,18}+", int),
    "number": _Form(r"\d{1,10}", _word),
    "real": _Form(r"-?\d{1,18}(?:\.\d+|)(?:e[-+]\d\d|)", float),
    "word": _Form(r"\S+", _word),
    "name": _Form(r"[^ \t\n<,()]+", _word),
    "whole": _Form(r"[^ \n]++", _word),  # for a wording's opening, where every line is tried
    "address": _Form(r"<(?=.*>)[^>]*+>", _address),  # three times as fast as with [^>\n]
    "phrase": _Form(r".{0,500}?", _text),
    "text": _Form(r".*", _text),
    "transfer": _Form(r"(?:SHADOW|STARTER) at .*", _text),
    "failure": _Form(r"exited with status (?!0|99 )\d+|was killed because it was no longer responding", _text),
    "label": _Form(r".{0,200}\S", _word),
    "next_header": _Form(r"\n\1(?: \([^)\n]*+\))*+ ++", _text),  # of the same time, which is the scanner's group 1
    "run_on": _Form(r".{0,500}?\S\d\d/\d\d/\d\d \d\d:\d\d:\d\d(?: \([^)\n]*+\))*+ ", _text),  # lacks its newline
    "blanks": _Form(r" +", _text),
    "flag": _Form(r"\w+", bool),
}
_FORM_OF_TYPE = {str: "word", int: "int", float: "real", bool: "flag", Address: "address"}
_TOKEN = re.compile(r"\{(\w*)(?::([^{}]*))?\}|(\[\[|\]\]|  +|.)", re.DOTALL)
_MARKUP = {"[[": "(?:", "]]": "|)", "  ": " +"}


def form_of(kind: type[ev.Event], name: str, written: str | None = None) -> _Form:
    """A wording may say how a field is written, but its type is always the one that the class declares."""
    hint = kind.field_types()[name]
    plain, own = get_args(hint) or (hint, _FORM_OF_TYPE[hint])
    form = _named_form(written or own)
    return form if plain is str and form.convert not in (int, float) else form._replace(convert=FORMS[own].convert)


def _named_form(name: str) -> _Form:
    return FORMS.get(name) or _Form("|".join(map(re.escape, name.split("|"))), _word)


def translate(kind: type[ev.Event], wording: str, capture: bool = True) -> tuple[str, list[tuple[str, Convert]]]:
    """A wording's regular expression, and a name and converter for each of its groups."""
    pattern, fields = [], []
    for name, written, other in _TOKEN.findall(wording):
        if other:
            pattern.append(_MARKUP.get(other[:2]) or re.escape(other))
            continue
        form = form_of(kind, name, written) if name else _named_form(written)
        pattern.append(f"({form.pattern})" if name and capture else f"(?:{form.pattern})")
        if name and capture:
            fields.append((name, form.convert))
    return "".join(pattern), fields


def opening(wording: str) -> bytes:
    """The literal text that a wording begins with."""
    return re.split(r"\{|\[\[|  ", wording, maxsplit=1)[0].encode()


def as_a_tree(branches: Sequence[tuple[str, str]]) -> str:
    """One pattern for these literal openings, each with the pattern that follows it.

    Those that begin alike become one branch, so that the engine tries a few and not all. Where two could match the
    same text, the earlier still comes first.
    """
    if len(branches) == 1:
        return re.escape(branches[0][0]) + branches[0][1]
    choices = []
    for has_text, neighbours in groupby(branches, key=lambda branch: bool(branch[0])):
        by_letter: dict[str, list[tuple[str, str]]] = {}
        for text, rest in neighbours:
            by_letter.setdefault(text[:1], []).append((text[1:], rest))
        for letter, own in by_letter.items():
            choices += [re.escape(letter) + as_a_tree(own)] if has_text else [rest for _, rest in own]
    return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"


def literal_length(wording: str) -> int:
    """How much of a wording is fixed text. A job's id or an address counts as a word."""
    return len(re.sub(r"\{(?!job\}|address\})[^{}]*\}|\[\[.*?\]\]", "", wording))
