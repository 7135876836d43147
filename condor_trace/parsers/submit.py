"""Reads from a submit file where its jobs' event log and stderr go, and their arguments."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile

_COMMAND = re.compile(r"\s*([\w.+]+)\s*=\s*(.*?)\s*")
_QUEUE = re.compile(r"(?i)\s*queue(?:\s.*)?")
_MACRO = re.compile(r"\$\$?\w*\(([\w.]+)(?:[:,][^()]*)?\)")
_ITEMS = re.compile(r"(?is)(?:(?P<copies>\d{1,6})\s+)?(?P<names>[\w\s,]{1,200}?\s)?(?P<how>in|from)\b(?P<items>.*)")
_DEEPEST = 8
_LONGEST = 4096
ANYTHING = "\0"
"""Stands for a macro whose value the file does not give, such as a variable of `queue`."""


def descriptions(text: str) -> Iterator[dict[str, str]]:
    """The commands in force at each `queue`, by their names in lower case. `queue` has that statement's rest."""
    commands: dict[str, str] = {}
    lines = iter(re.sub(r"\\[ \t]*\r?\n", "", text).splitlines())
    for line in lines:
        if command := _COMMAND.fullmatch(line[:_LONGEST]):
            commands[command[1].lower()] = command[2]
        elif _QUEUE.fullmatch(line):
            items = takewhile(lambda each: each.strip() != ")", lines) if line.rstrip().endswith("(") else ()
            yield commands | {"queue": "\n".join([line.strip()[len("queue") :], *items])}


def queued_items(statement: str, jobs: int, read: Callable[[str], str | None]) -> list[dict[str, str]] | None:
    """The variables that a `queue` statement gives each proc. None unless it makes just this many jobs.

    The file may have been edited since, and that count is the only check there is.
    """
    found = _ITEMS.fullmatch(statement.strip())
    if not found:
        return None
    names, listed = re.split(r"[\s,]+", (found["names"] or "item").strip().lower()), found["items"].strip()
    if found["how"].lower() == "in":
        rows = re.split(r"[\s,]+", listed.strip("()").strip())
    else:
        text = listed.strip("(").removesuffix(")") if listed.startswith("(") else read(listed) or ""
        rows = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    copies = int(found["copies"] or 1)
    if len(rows) * copies != jobs:
        return None
    values = (re.split(r"\s*,\s*|\s+", row, maxsplit=len(names) - 1) if len(names) > 1 else [row] for row in rows)
    return [dict(zip(names, each, strict=False)) | {"step": str(step)} for each in values for step in range(copies)]


def arguments(commands: Mapping[str, str], job_id: str, node: str | None) -> str | None:
    """None if they turn on a macro whose value is not known."""
    text = expand(commands.get("arguments", commands.get("args", "")), commands, job_id, node)
    if ANYTHING in text or not text:
        return None
    return text[1:-1].replace('""', '"') if text[0] == text[-1] == '"' else text


def expand(value: str, commands: Mapping[str, str], job_id: str, node: str | None) -> str:
    if "$" not in value:
        return value[:_LONGEST]
    cluster, _, proc = job_id.partition(".")
    known = {**commands, "cluster": cluster, "clusterid": cluster, "process": proc, "procid": proc, "jobid": job_id}
    if node:
        known |= {"job": node, "node_name": node}

    def replace(macro: re.Match[str]) -> str:
        return known.get(macro[1].lower(), ANYTHING) if macro[0].startswith("$(") else ANYTHING

    for _ in range(_DEEPEST):
        value = _MACRO.sub(replace, value)[:_LONGEST]
    return value
