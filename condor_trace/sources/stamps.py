"""The time at the start of a record, in every form that HTCondor writes."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple

from condor_trace.model.clock import wall_moment, wall_seconds
from condor_trace.model.errors import UsageError

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_TIME = r"\d\d:\d\d:\d\d"
# `(?:x|)` in place of `(?:x)?` here and in the headers: the regex engine passes over it several times faster.
_BUILT_IN = (
    r"(?:[0-9/]{8}+ [0-9:]{8}+(?= [^+-])|"  # the usual forms, in the fewest steps
    r"[0-9]{4}+-[0-9][0-9]-[0-9][0-9] [0-9:]{8}+(?= [^+-])|"
    rf"(?:\d\d?/\d\d?(?:/\d\d\d\d|/\d\d|) {_TIME}"
    rf"|\d{{4}}[-/]\d\d[-/]\d\d[T _]{_TIME}"
    rf"|\d\d\.\d\d\.\d{{4}} {_TIME}"
    r"|1\d{9}(?=[ .])|\(1\d{9}\)"
    rf"|(?:[MTWFS][a-z][a-z] |)[JFMASOND][a-z][a-z] [ \d]?\d {_TIME}(?: [12]\d\d\d(?= )|))"
    r"(?:\.\d{3,6}|)(?:Z|\+\d\d:?\d\d|-\d\d:?\d\d| [+-]\d{4}(?= )|))"
)
_PARTS = re.compile(
    r"(?:\(?(?P<epoch>\d{10})\)?"
    r"|(?:(?P<iso>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)"
    r"|(?P<first>\d+)(?P<mark>[/.])(?P<second>\d+)(?:[/.](?P<year>\d+))?"
    r"|(?:\w{3} )?(?P<name>[A-Za-z]{3}) +(?P<named_day>\d+))"
    r".(?P<time>\d\d:\d\d:\d\d)(?: (?P<late_year>\d{4}))?)"
    r"(?:\.(?P<fraction>\d+))? ?(?P<zone>Z|[+-][\d:]+)?"
)
_DIRECTIVES = {
    **dict.fromkeys("dmHMSIy", r"[ \d]?\d"), **dict.fromkeys("aAbBpZ", "[A-Za-z]+"),
    "Y": r"\d{4}", "j": r"\d{3}", "z": r"[+-]\d{4}", "%": "%",
}  # fmt: skip
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%e": "%d", "%h": "%b"}
_USUAL = re.compile(rb"(?:\d\d/\d\d/|\d{4}-\d\d-)\d\d ([01]\d|2[0-3]):([0-5]\d):(\d\d)")
_OF_ONE_DAY = re.compile(rb"([\d/-]++ )[\d:]{8}(?:\n\1[\d:]{8})*+")
SECONDS = {b"%02d" % second: second for second in range(60)}
_MONTHS_BACK = timedelta(days=275)


class Stamp(NamedTuple):
    wall: float
    zone: tzinfo | None
    """Set when the stamp itself gives the zone, or counts from the epoch."""
    has_year: bool

    @property
    def utc_offset(self) -> float:
        offset = self.zone and self.zone.utcoffset(None)
        return offset.total_seconds() if offset else 0


class StampFormat:
    """The built-in forms, behind a site's own DEBUG_TIME_FORMAT if one is given."""

    def __init__(self, custom: str | None = None) -> None:
        self.custom = custom and re.sub("%.", lambda m: _SHORTHANDS.get(m[0], m[0]), custom.strip('" '))
        pattern = f"(?:{_translate(self.custom)}|{_BUILT_IN})" if self.custom else _BUILT_IN
        self.pattern = pattern.encode()
        self.at_line_start = re.compile(rb"\n(%b)" % self.pattern)
        self._remembered = lru_cache(maxsize=1 << 14)(self._read)
        self._minutes: dict[bytes, float] = {}
        """When each minute began, of the usual forms."""

    def __reduce__(self) -> tuple[object, tuple[str | None]]:
        """A worker process keeps its own memory of the stamps that it has read."""
        return _shared_format, (self.custom,)

    def read(self, raw: bytes, near: float, day_first: bool) -> Stamp | None:
        """None for an impossible date. A date with no year falls in the nine months before `near`, or after it."""
        minute, second = self._minutes.get(raw[:-2]), SECONDS.get(raw[-2:])
        if minute is not None and second is not None and not day_first:
            return tuple.__new__(Stamp, (minute + second, None, True))
        if self.custom or not (usual := _USUAL.fullmatch(raw)):
            return self._remembered(raw, near, day_first)
        day = self._remembered(raw[:-8] + b"00:00:00", 0, day_first)  # so the calendar is asked once a day
        if day is None:
            return None
        minute = day.wall + int(usual[1]) * 3600 + int(usual[2]) * 60
        if not day_first:
            self._minutes[raw[:-2]] = minute
        return Stamp(minute + int(usual[3]), None, True)

    def _read(self, raw: bytes, near: float, day_first: bool) -> Stamp | None:
        text = raw.decode(errors="replace")
        if self.custom:
            with suppress(ValueError):
                has_year = "%y" in self.custom.lower()
                leap = ("", "") if has_year else (" 2000", " %Y")
                moment = datetime.strptime(text + leap[0], self.custom + leap[1])
                return _stamp(moment, has_year, near, 0)
        parts = _PARTS.fullmatch(text)
        try:
            return parts and _from_parts(parts, near, day_first)
        except ValueError:
            return None


@cache
def _shared_format(custom: str | None) -> StampFormat:
    return StampFormat(custom)


def _translate(custom: str) -> str:
    def piece(found: re.Match[str]) -> str:
        if found[1] is None:
            return re.escape(found[0])
        if found[1] not in _DIRECTIVES:
            raise UsageError(f"--time-format does not know %{found[1]}.")
        return _DIRECTIVES[found[1]]

    if "%M" not in custom or len(set(re.findall("%.", custom))) < custom.count("%"):
        raise UsageError("--time-format takes DEBUG_TIME_FORMAT's value, such as '%d/%m/%y %H:%M:%S'.")
    return re.sub(r"%(.)|[^%]", piece, custom)


def _from_parts(parts: re.Match[str], near: float, day_first: bool) -> Stamp:
    digits = parts["fraction"] or "0"
    fraction = 1.0 if digits == "1000" else float(f".{digits}")  # 8.6 rounds .9995 up to .1000
    if parts["epoch"]:
        return Stamp(int(parts["epoch"]) + fraction, UTC, True)
    if parts["iso"]:
        month, day = int(parts["month"]), int(parts["day"])
    elif parts["name"]:
        month, day = _MONTHS.index(parts["name"]) + 1, int(parts["named_day"])
    elif day_first or parts["mark"] == ".":
        day, month = int(parts["first"]), int(parts["second"])
    else:
        month, day = int(parts["first"]), int(parts["second"])
    written = parts["iso"] or parts["year"] or parts["late_year"]
    year = int(written or 2000)
    year += 2000 if year < 100 else 0
    hour, minute, second = map(int, parts["time"].split(":"))
    moment = datetime(year, month, day, hour, minute, second, tzinfo=_zone(parts["zone"]))
    return _stamp(moment, bool(written), near, fraction)


def _zone(text: str | None) -> tzinfo | None:
    if text is None or text == "Z":
        return UTC if text else None
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return timezone(-offset if text[0] == "-" else offset)


def _stamp(moment: datetime, has_year: bool, near: float, fraction: float) -> Stamp:
    if not 1990 <= moment.year < 2200:
        raise ValueError(moment)
    if not has_year:
        earliest = wall_moment(near) - _MONTHS_BACK
        year = earliest.year + ((moment.month, moment.day) < (earliest.month, earliest.day))
        leap_day = (moment.month, moment.day) == (2, 29)
        moment = moment.replace(year=year - year % 4 * leap_day)
    return Stamp(wall_seconds(moment) + fraction, moment.tzinfo, has_year)


def are_plainly_in_order(stamps: list[bytes]) -> bool:
    """Whether they are all local times of one day, each later than the one before."""
    return stamps == sorted(stamps) and _OF_ONE_DAY.fullmatch(b"\n".join(stamps)) is not None


def year_anchor(latest: float) -> float:
    """The `near` that puts a date with no year in the twelve months up to a day after `latest`."""
    return latest + (_MONTHS_BACK - timedelta(days=364)).total_seconds()
