"""What to read, and in how much detail."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from condor_trace.model import events as ev
from condor_trace.model.clock import Clock, Span
from condor_trace.model.hosts import HostTable
from condor_trace.model.jobs import Attempt, Schedd, Timeline
from condor_trace.model.names import machine_of, same_host
from condor_trace.parsers.catalogue import Depth
from condor_trace.reading.files import InputFiles
from condor_trace.reading.log import ALWAYS, Log, Selection
from condor_trace.reading.pool_logs import PoolLogs
from condor_trace.reading.submit_hosts import SubmitHost
from condor_trace.sources.source import Quote

DEFAULT_WINDOW = 3.0


def needs_all_jobs(compared: Collection[str]) -> bool:
    return "pool" in compared or "successes" in compared


class Plan:
    """This one reads everything in a span; `job` has others that read less."""

    partial = False

    def __init__(
        self, depth: Depth = Depth.KEY, keeps: Callable[[str], bool] = lambda _: False, may_fold: bool = False
    ) -> None:
        """`may_fold` is for a question that has no use for what the jobs that went well requested or used."""
        self.depth, self.keeps, self._may_fold = depth, keeps, may_fold
        self.period: Callable[[Clock], Span] = lambda _: ALWAYS
        self.within = ALWAYS
        """The period, on the clock of the log that is being read."""
        self.window = DEFAULT_WINDOW
        """How many seconds two hosts' records of one moment may be apart."""
        self.folds_plain_runs = False
        """Whether a job that ran once and succeeded may be read as one event."""
        self.watch: Callable[[Iterator[ev.Event]], Iterator[ev.Event]] = lambda events: events
        """Sees every event on its way to the joins."""
        self.quotes: dict[ev.Event, Quote] | None = None
        """If it is set, workers add the quote of each event that they scan."""

    def record(self, seen: list[ev.Event]) -> None:
        """Makes this list that of every event read."""
        seen.clear()

        def watch(events: Iterator[ev.Event]) -> Iterator[ev.Event]:
            for event in events:
                seen.append(event)
                yield event

        self.watch = watch

    def in_full(self) -> Plan:
        plan = Plan(self.depth, self.keeps, may_fold=self.depth is Depth.KEY)
        plan.watch = self.watch
        return plan

    def leaves_closed(self, files: InputFiles) -> bool:
        """Takes the files that it does not need from those that are to be opened. True if there were any."""
        return False

    def fitted_to(self, logs: PoolLogs, is_large: bool) -> Plan:
        """The plan to follow, now that the files are known."""
        self.folds_plain_runs = self._may_fold and is_large and logs.are_only_records
        return self

    def wider(self, compared: Collection[str], jobs: Sequence[Timeline]) -> Plan | None:
        """The plan to follow next, if the answer for these jobs compared them with more than this one read."""
        return None

    def prepare(self, host: SubmitHost) -> None:
        """Called before a submit host's logs are read."""

    def machines(self, schedds: Sequence[Schedd], hosts: HostTable) -> Iterable[str] | None:
        """The machines whose logs are needed, now that the submit hosts' are joined; None for all."""
        return None

    def depth_of(self, log: Log) -> Depth:
        return self.depth

    def needs_starters(self, attempts: Sequence[Attempt]) -> bool:
        """A StarterLog adds nothing to attempts that the submit host saw succeed or be refused."""
        plain = ((each.exit_code == 0 and not each.evidence) or each.was_turned_away for each in attempts)
        return self.depth > Depth.KEY or not attempts or not all(plain)

    def select(self, log: Log, schedds: Sequence[Schedd], hosts: HostTable) -> Selection:
        return Selection([self.within], within=self.within)


class HostPlan(Plan):
    """Some machines' StartLogs are read in more detail."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = [machine_of(name) for name in names]

    def depth_of(self, log: Log) -> Depth:
        asked = log.daemon == "startd" and any(same_host(log.sources[0].host or "", name) for name in self._names)
        return Depth.DETAIL if asked else Depth.KEY
