"""Sorts the files of the submit side by schedd, and puts each schedd's logs on one clock."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import tzinfo

from condor_trace.model.clock import Clock
from condor_trace.model.jobs import Schedd
from condor_trace.model.names import is_ip, machine_of, same_host
from condor_trace.parsers.kinds import EVENT_LOG, JOB_ADS, KINDS
from condor_trace.reading.align import utc_offset
from condor_trace.reading.clocks import own_zone
from condor_trace.reading.daylight import changing_zone
from condor_trace.reading.files import InputFiles, folder_of, set_zone
from condor_trace.reading.hosts import assign, folder_host
from condor_trace.reading.log import Log, Shift
from condor_trace.reading.rotation import in_order
from condor_trace.sources.source import Source

_KINDS = [name for name, kind in KINDS.items() if kind.side == "submit"]
_SEPARATE = (JOB_ADS, EVENT_LOG, "dagman")
"""Two files of these kinds are two logs, and not one log's rotations."""


class SubmitHost:
    def __init__(self, name: str | None) -> None:
        self.schedd = Schedd(name)
        self.sources: list[Source] = []
        self.folders: set[str] = set()
        self.logs: list[Log] = []
        self.estimated_zone: tzinfo | None = None

    def take_zone(self, zone: tzinfo) -> None:
        self.estimated_zone, self.schedd.clock = zone, Clock(zone)
        for source in (*self.sources, *(part for log in self.logs for part in log.sources)):
            source.zone = zone

    def of(self, *daemons: str) -> list[Log]:
        return [log for daemon in daemons for log in self.logs if log.daemon == daemon]

    def use_one_clock(self) -> None:
        """Ads count from the epoch while logs keep local time, or the other way round."""
        schedd = self.schedd
        if others := [log for log in self.logs if log.absolute != bool(schedd.clock.zone)]:
            recorded = others[0].sources[0].shift
            sign = 1 if others[0].absolute else -1
            schedd.utc_offset = own_zone(self.logs) if recorded is None else sign * recorded
            offset = utc_offset(schedd, max((log.span or (0, 0))[1] for log in self.logs))
            for log in others:
                log.shift = Shift((sign * offset,), (), "assumed" if schedd.utc_offset is None else "estimated")
        for log in self.logs:
            schedd.daemons.add(log.daemon)
            if (span := log.span) and not all(source.excerpt for source in log.sources):
                known = schedd.spans.get(log.daemon, span)
                schedd.spans[log.daemon] = (min(known[0], span[0]), max(known[1], span[1]))


def submit_hosts(sources: Iterable[Source], files: InputFiles) -> list[SubmitHost]:
    hosts: list[SubmitHost] = []
    for source in sorted(sources, key=lambda each: (not each.ip, not each.host, _KINDS.index(each.daemon))):
        host = _host_for(source, hosts)
        if host is None:
            hosts.append(host := SubmitHost(source.host or (None if source.ip else folder_host(source))))
        schedd = host.schedd
        schedd.name = schedd.name or source.host
        schedd.ips |= {source.ip} if source.ip else set()
        host.sources.append(source)
        host.folders.add(folder_of(source.name))
    for host in hosts:
        host.schedd.name = host.schedd.name or folder_host(host.sources[0]) or min(host.schedd.ips, default=None)
        _make_logs(host, files)
    hosts.sort(key=lambda host: (not host.of("schedd", "shadow"), host.schedd.name or ""))
    _estimate_zones(hosts)
    return hosts


def _estimate_zones(hosts: list[SubmitHost]) -> None:
    """A host with no epoch times of its own follows one that has them. A bundle has recorded its clocks."""
    free = [host for host in hosts if all(source.shift is None for source in host.sources)]
    zones = {host: changing_zone(host.logs) for host in free}
    usual = next(filter(None, zones.values()), None)
    for host, own in zones.items():
        if zone := own or (None if usual and any(log.absolute for log in host.logs) else usual):
            host.take_zone(zone)


def _make_logs(host: SubmitHost, files: InputFiles) -> None:
    schedd = host.schedd
    zone = files.zone_of(schedd.name)
    if files.options.zones and not zone:
        from dateutil.tz import tzlocal  # 15 ms, and only --tz needs it

        zone = tzlocal()
    set_zone(host.sources, zone)
    for daemon in _KINDS:
        sources = [source for source in host.sources if source.daemon == daemon]
        if daemon in _SEPARATE:
            groups = [[source] for source in sources]
        else:
            # A file with epoch times and its rotated local-time forerunner are on different clocks.
            groups = [[s for s in sources if s.absolute == absolute] for absolute in (False, True)]
        host.logs += [Log(in_order(group, files.spool) or group[:1], files.progress) for group in groups if group]
    assign(host.sources, schedd.name and machine_of(schedd.name))
    schedd.version = next((source.banner.version for source in host.sources if source.banner.version), None)
    schedd.clock = min(host.logs, key=lambda log: log.daemon == JOB_ADS).clock


def _host_for(source: Source, hosts: list[SubmitHost]) -> SubmitHost | None:
    def same(host: SubmitHost, name: str | None) -> bool:
        known = host.schedd.name
        return bool(name and known and not is_ip(known) and same_host(machine_of(known), machine_of(name)))

    for host in hosts:
        if source.ip in host.schedd.ips or same(host, source.host):
            return host
    if source.ip or source.host:
        # 8.6 logs give only an address, and its job ads only a name.
        halves = [host for host in hosts if not (host.schedd.name if source.host else host.schedd.ips)]
        halves = [host for host in halves if not (source.ip and host.schedd.ips)]
        named = [host for host in halves if same_host(folder_host(host.sources[0]) or "", source.host or "?")]
        if named:
            return named[0]
        return halves[0] if len(halves) == len(hosts) == 1 else None
    folder, name = folder_of(source.name), folder_host(source)
    for host in hosts:
        if same(host, name) or folder in host.folders:
            return host
    if len(hosts) != 1:
        return None
    has_rival = source.daemon in ("schedd", "shadow") and any(_rivals(source, other) for other in hosts[0].sources)
    return None if has_rival else hosts[0]


def _rivals(one: Source, other: Source) -> bool:
    """Whether two files are the same daemon's at the same time with other lines, and so of two hosts."""
    first, second = one.span, other.span
    if one.daemon != other.daemon or one.excerpt or other.excerpt:
        return False
    if not first or not second or max(first[0], second[0]) >= min(first[1], second[1]):
        return False
    later, earlier = (one, other) if first[0] >= second[0] else (other, one)
    time = max(first[0], second[0])
    line = later.text_at(later.edges[0][1]).encode()
    return not any(line in chunk for _, chunk in earlier.chunks(*earlier.between(time, time)))
