"""Finds the lines that read as a failure, whether or not anyone has seen their wording."""

import re
from collections.abc import Iterator
from itertools import compress, count, filterfalse

from condor_trace.model import events as ev
from condor_trace.parsers.catalogue import continuation

# Plain searches for these few stems pass over healthy text many times faster than one pattern for all the words.
_STEMS = (
    b"fail",
    b"err",
    b"n't",
    b"not ",
    b"denied",
    b"unable",
    b"fatal",
    b"invalid",
    b"timed out",
    b"no such",
    b"ceback",
    b"ception",
)
_ALIKE = bytes.maketrans(b"0123456789", b"1111111111")
_FAILURE = re.compile(
    rb"(?<![\w/.=-])(?:fail(?:ed|ure|s|ing)?|errors?|errno|fatal|denied|unable to|invalid|timed out|no such|traceback|exception"
    rb"|can(?:not|'t)|could(?: not|n't)|not (?:found|permitted|allowed|supported|responding)|does(?: not|n't) exist"
    rb"|did not produce)"
    rb"(?![\w/-]|\.\w)"
)
_STARTING = re.compile(rb"add_shadow_birthdate\((\d+\.\d+)\)")
_MOVED_ON = re.compile(rb"Started shadow|Spawned local|Successfully created|switching to job|Shadow pid")
_LONGEST, _MOST_BETWEEN = 2000, 3
_MOST_SHAPES, _LONGEST_SHAPE = 1 << 13, 500


def reads_as_failure(text: str) -> bool:
    return bool(_FAILURE.search(text.lower().encode(errors="replace")))


class Sieve:
    """But for their digits, a log's lines are a few hundred different ones. Each such shape is judged once."""

    def __init__(self, harmless: bytes) -> None:
        self._harmless = harmless
        """A pattern, which is compiled only if a line reads as a failure."""
        self._sound: set[bytes] = set()

    def suspect_lines(self, chunk: bytes) -> Iterator[int]:
        """The index of the newline before each line that reads as a failure, unless it is plainly harmless."""
        lines = chunk.translate(_ALIKE).split(b"\n")
        shapes = set(filterfalse(self._sound.__contains__, lines))
        failures = set(_failures_among(b"\n".join(shapes).lower()))
        suspects = {shape for shape in shapes if shape.lower() in failures and not re.match(self._harmless, shape)}
        if len(self._sound) > _MOST_SHAPES:
            self._sound.clear()
        self._sound.update(shape for shape in shapes - suspects if len(shape) <= _LONGEST_SHAPE)
        newline, done = -1, 0
        for number in compress(count(), map(suspects.__contains__, lines)) if suspects else ():
            newline += sum(map(len, lines[done:number])) + number - done
            done = number
            yield newline


def _failures_among(lines: bytes) -> Iterator[bytes]:
    for stem in _STEMS:
        position = lines.find(stem)
        while position >= 0:
            start, end = lines.rfind(b"\n", 0, position) + 1, lines.find(b"\n", position)
            end = len(lines) if end < 0 else end
            if _FAILURE.search(lines, start, min(end, start + _LONGEST)):
                yield lines[start:end]
            position = lines.find(stem, end)


def with_last_error(event: ev.Complaint, chunk: bytes, position: int) -> dict[str, str]:
    """A record may go on with another program's output, whose last line is its error."""
    last = continuation(event, chunk, position).strip().rpartition("\n")[2].strip()
    is_error = re.match(r"\w*(?:Error|Exception)\b", last) or reads_as_failure(last)
    reason = f"{event.reason[:_LONGEST]} ... {last[:_LONGEST]}" if is_error else event.reason[:_LONGEST]
    return {"reason": reason, **(_job_being_started(chunk, position) if event.source.daemon == "schedd" else {})}


def _job_being_started(chunk: bytes, position: int) -> dict[str, str]:
    """The schedd does one thing at a time, so an error between these two lines is about that start."""
    start = chunk.rfind(b"add_shadow_birthdate(", max(0, position - _LONGEST), position)
    found = _STARTING.match(chunk, start) if start >= 0 else None
    if not found or chunk.count(b"\n", start, position) > _MOST_BETWEEN or _MOVED_ON.search(chunk, start, position):
        return {}
    return {"starting": found[1].decode()}
