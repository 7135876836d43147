"""A submit host's clock. Times are seconds: since the epoch where the zone is known, else wall time."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

HOUR = 3600
Span = tuple[float, float]
_EPOCH = datetime(1970, 1, 1)


def wall_seconds(moment: datetime) -> float:
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds()


def wall_moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(0, seconds)


class Clock(NamedTuple):
    zone: tzinfo | None = None
    repeated_hour: float | None = None
    """Wall time at which an autumn hour began twice. Later times count that hour, to stay in order."""

    def moment(self, time: float) -> datetime:
        if self.zone:
            return wall_moment(time).replace(tzinfo=UTC).astimezone(self.zone)
        repeated = self.repeated_hour is not None and time >= self.repeated_hour + HOUR
        return wall_moment(time - HOUR * repeated)

    def iso(self, time: float) -> str:
        return self.moment(time).isoformat("T", "milliseconds" if time % 1 else "seconds")

    def seconds(self, moment: datetime) -> float:
        """A moment with no zone is on this clock. This computer's zone stands in for an unknown one."""
        if self.zone:
            return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()
        time = wall_seconds(moment.astimezone() if moment.tzinfo else moment)
        return time + HOUR * (self.repeated_hour is not None and time >= self.repeated_hour + HOUR)
