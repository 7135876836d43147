"""Hides secrets. Every document, message and bundle passes through here, and nothing is cut short before it does."""

import re
from functools import cache, lru_cache
from typing import Any, TypeVar

from condor_trace.report import documents as doc

T = TypeVar("T")
MASK = "[masked]"
_PRIVATE = r"ClaimIds?|Capability|ClaimIdList|ChildClaimIds|PairedClaimId|TransferKey|_condor_priv\w{0,64}"
_SECRET_NAME = r"passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credentials?"
_URL_SECRET = r"[\w-]{0,30}(?:signature|token|credential|password|secret|key(?:id)?)|sig|authz|auth|code"
_VALUE = r"""[^\s"'&;,<>\\]++"""
_STRING = r'(?:[^"\\\n]|\\.)*+'

# Each pattern's groups are kept, and the rest of its match goes. The first item is a quick test in lower case.
# No pattern tells one digit from another, so texts that differ only in their digits are judged once.
_SECRETS: tuple[tuple[tuple[str, ...], str, str], ...] = (
    (("#",), r"(#\d{1,10}#\d{1,10}#)(?!\.\.\.)(?:\[[^\]\n]{0,2000}+\]?)?[0-9A-Fa-f]*+", r"\1..."),
    (("#",), r"(?<![\w#])[0-9a-f]{1,8}#[0-9a-f]{16,}+", MASK),
    (("claimid", "capability", "transferkey", "_condor_priv"),
     rf'(?i)(\b(?:{_PRIVATE})"? ?(?:[=:]|is) ?"){_STRING}', rf"\1{MASK}"),
    (("transferkey", "_condor_priv"), rf'(?i)(<a n="(?:{_PRIVATE})"><s>)[^<]*+', rf"\1{MASK}"),
    (("key=",), rf"(?i)(\btranskey=|\bsock=\S{{1,300}} key=){_VALUE}", rf"\1{MASK}"),
    (("keyprintf",), r"(KEYPRINTF: \[\d{1,9}\] )\w++", rf"\1{MASK}"),
    (("sharedport",), r"(?<![0-9a-f])[0-9a-f]{32,}+(?=/)", MASK),
    (("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+(?:\.[\w-]*+){1,4}", MASK),
    (("://", ":\\/\\/"), r"(:\\?/\\?/[^\s/:@\"']{1,200}+:)[^\s/@\"']{1,500}+(?=@)", rf"\1{MASK}"),
    (("?",), rf"(?i)([?&;](?:{_URL_SECRET})=){_VALUE}", rf"\1{MASK}"),
    (("bearer", "basic"), r"(?i)(\bBearer(?: |%\d\d)|Authorization: Basic )[\w.~+/=-]{8,}+", rf"\1{MASK}"),
    (
        ("passw", "passp", "secret", "token", "key", "credential"),
        rf"""(?i)((?:{_SECRET_NAME})(?:_key)?(?:=(?:\\?["']){{0,2}}|"? ?[=:] ?"))(?!\[masked)"""
        rf"""(?:(?<=')[^'\n]{{1,500}}+(?=')|{_VALUE})""",
        rf"\1{MASK}",
    ),
    (("--",), rf"(?i)(--(?:[a-z]{{1,20}}-)?(?:{_SECRET_NAME}) )(?!-){_VALUE}", rf"\1{MASK}"),
)  # fmt: skip
_LONGEST_REMEMBERED, _BLOCK = 500, 1000
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_compiled = cache(re.compile)


def mask(text: str) -> str:
    if len(text) <= _LONGEST_REMEMBERED and text.isascii() and _is_harmless(text.encode().translate(_ZEROS)):
        return text
    return _mask(text)


@lru_cache(maxsize=1 << 13)
def _is_harmless(shape: bytes) -> bool:
    return _mask(text := shape.decode()) == text


def _mask(text: str) -> str:
    lowered = text.lower()
    for hints, pattern, kept in _SECRETS:
        for hint in hints:
            if hint in lowered:
                text = _compiled(pattern).sub(kept, text)
                break
    return text


_MADE_HERE = frozenset({"time", "began", "ended", "kind", "daemon", "basis", "outcome", "state", "id", "job", "path"})
"""Fields whose text never comes from a log. An event's own `fields` are all masked."""
_DECODED = ("jobads", "eventlog", "stderr")
"""Kinds of file whose events may hold more than their cited text, or hold it in another form."""


def masked_events(events: list[doc.Event]) -> list[doc.Event]:
    """Quicker, for millions: the fields of a daemon's line come from its text, and few texts have a new shape."""
    for start in range(0, len(events), _BLOCK):
        block = events[start : start + _BLOCK]
        shapes = [event["text"].encode("utf-8", "replace").translate(_ZEROS) for event in block]
        doubtful = {shape for shape in set(shapes) if len(shape) > _LONGEST_REMEMBERED or not _is_harmless(shape)}
        for event, shape in zip(block, shapes, strict=True):
            if event["daemon"] in _DECODED or (shape in doubtful and _mask(event["text"]) != event["text"]):
                masked(event)
    return events


def masked(document: T, trusted: frozenset[str] = _MADE_HERE) -> T:
    """Masks every text within a document, in place."""
    value: Any = document
    if isinstance(value, str):
        value = mask(value)
    elif isinstance(value, list):
        value[:] = [masked(each, trusted) for each in value]
    elif isinstance(value, dict):
        for name, each in value.items():
            if type(each) is str:
                value[name] = each if name in trusted else mask(each)
            elif name == "events" and type(each) is list:
                masked_events(each)
            elif type(each) in (list, dict):
                masked(each, frozenset() if name == "fields" else trusted)
    result: T = value
    return result
