"""The headerless blocks that follow a refusal: the startd's analysis, and whole ads."""

import re

from condor_trace.model import events as ev
from condor_trace.parsers.catalogue import continuation

_ROW = re.compile(r"\s*\[(\d{1,6})\] +(\d+|always|never) +(.*)")
_HEADING = re.compile(r"\s*(?:Slot (\S+)|Job (\d{1,10}\.\d{1,10})) has the following attributes:")
_VALUE = re.compile(r"\s*(?:TARGET\.)?(\w+) = (.*)")


def read_analysis(event: ev.Analysis, chunk: bytes, position: int) -> None:
    rows: list[list[str]] = []
    slot: list[list[str]] = []
    job: list[list[str]] = []
    section = rows
    for line in continuation(event, chunk, position).splitlines():
        if heading := _HEADING.match(line):
            section = slot if heading[1] else job
            event.slot, event.job = event.slot or heading[1], heading[2] or event.job
        elif entry := (_ROW if section is rows else _VALUE).match(line):
            section.append(list(entry.groups()))
        elif section and line.strip(" -"):
            section[-1].append(line.strip())  # a long clause wraps
    event.steps = tuple(ev.Step(int(n), held not in ("0", "never"), " ".join(text)) for n, held, *text in rows)
    event.slot_values = tuple((name, " ".join(text)) for name, *text in slot)
    event.job_values = tuple((name, " ".join(text)) for name, *text in job)


def read_ad_dump(event: ev.AdDump, chunk: bytes, position: int) -> None:
    event.attributes = continuation(event, chunk, position)
    ids = [re.search(rf"(?m)^{name} = (\d{{1,10}})\s*$", event.attributes) for name in ("ClusterId", "ProcId")]
    if event.side == "Job" and ids[0] and ids[1]:
        event.job = f"{ids[0][1]}.{ids[1][1]}"
