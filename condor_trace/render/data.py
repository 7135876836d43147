"""JSON, JSON Lines and CSV."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TextIO

import msgspec

from condor_trace.render.text import visible
from condor_trace.report import documents as doc

_COLUMNS = (
    "id", "schedd", "owner", "state", "exit_code", "exit_signal", "attempts", "last_slot", "last_outcome", "submitted",
    "seconds_waited", "seconds_run", "seconds_lost", "universe", "dag_node", "rules", "cluster", "proc",
    "memory_used_mb", "memory_requested_mb", "disk_used_kb", "disk_requested_kb", "cpus_used", "cpus_requested",
    "cause", "arguments",
)  # fmt: skip
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\n")
_BLOCK = 250
_encoder = msgspec.json.Encoder()


def json_lines(documents: Iterable[object]) -> Iterator[str]:
    """Many lines at a time, as a write for each would cost as much as making it."""
    documents = iter(documents)
    while block := list(islice(documents, _BLOCK)):
        yield _in_ascii(block)


def _in_ascii(documents: list[object]) -> str:
    """Escapes keep a terminal from acting on a character. Only `json` writes them, and it takes six times as long."""
    with suppress(UnicodeError):
        return _encoder.encode_lines(documents).decode("ascii").replace("\x7f", "\\u007f")
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in documents)


def json_pieces(document: Mapping[str, object]) -> Iterator[str]:
    """A field, or an item of its list, on each line: that can be searched, and is quick to write."""
    yield "{"
    for index, (name, value) in enumerate(document.items()):
        yield f'{"," if index else ""}\n "{name}": '
        if isinstance(value, list) and value:
            for number, lines in enumerate(json_lines(value)):
                yield ("," if number else "[") + "\n  " + lines[:-1].replace("\n", ",\n  ")
            yield "\n ]"
        else:
            yield _in_ascii([value])[:-1]
    yield "\n}\n"


def write_csv(report: doc.JobsReport, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for job in report["jobs"]:
        last = job["attempts"][-1] if job["attempts"] else None
        cluster, _, proc = job["id"].partition(".")  # a spreadsheet reads the id 7.10 as the number 7.1
        values = {
            **job,
            "attempts": len(job["attempts"]),
            "last_slot": last and last["slot"],
            "last_outcome": last and last["outcome"],
            "rules": " ".join(job["rules"]),
            "cluster": cluster,
            "proc": proc,
            "memory_used_mb": job["memory_mb"]["used"],
            "memory_requested_mb": job["memory_mb"]["requested"],
            "disk_used_kb": job["disk_kb"]["used"],
            "disk_requested_kb": job["disk_kb"]["requested"],
            "cpus_used": job["cpus"]["used"],
            "cpus_requested": job["cpus"]["requested"],
        }
        writer.writerow(_cell(values[name]) for name in _COLUMNS)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    is_formula = value.startswith(_FORMULA_SIGNS) or value.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{visible(value)}" if is_formula else visible(value)
