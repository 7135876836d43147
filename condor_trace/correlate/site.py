"""Sorts sources by host and daemon into logs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import tzinfo

from condor_trace.correlate.library import Library, folder_of
from condor_trace.correlate.log import Log
from condor_trace.correlate.overlap import add_match_logs, in_order
from condor_trace.model.jobs import Schedd
from condor_trace.model.names import is_ip, machine_of, same_host, short_host
from condor_trace.parsers import negotiator
from condor_trace.parsers.identify import daemon_by_name
from condor_trace.parsers.read import EVENT_LOG, JOB_ADS, SLOT_ADS
from condor_trace.sources.calendar import settle_repeated_hour
from condor_trace.sources.source import SMALL, Source

SUBMIT_SIDE = ("schedd", "shadow", "audit", JOB_ADS, EVENT_LOG, "dagman")
EXECUTE_SIDE = ("startd", "starter")
_GENERIC_FOLDERS = re.compile(
    r"(?i)|\.+|(?:condor|htcondor|logs?|spool|records|ads|tmp|downloads)|.*[ .](?:zip|gz|tar|tgz)"
)


class SubmitHost:
    def __init__(self, name: str | None) -> None:
        self.schedd = Schedd(name)
        self.sources: list[Source] = []
        self.logs: list[Log] = []

    def of(self, *daemons: str) -> list[Log]:
        return [log for daemon in daemons for log in self.logs if log.daemon == daemon]


class Site:
    def __init__(self, library: Library, defer: bool) -> None:
        """With `defer`, execute hosts' folders stay closed until `open_machines` asks for them."""
        self.library = library
        self.names: dict[str, str] = {}
        self._deferred = library.execute_folders() if defer else {}
        self.logs: list[Log] = []
        sources = library.open(file for file in library.unopened if folder_of(file.path) not in self._deferred)
        self._learn(sources)
        self.execute = [source for source in sources if source.daemon in EXECUTE_SIDE]
        self.slot_ads = [source for source in sources if source.daemon == SLOT_ADS]
        self.submit_hosts = self._submit_hosts([source for source in sources if source.daemon in SUBMIT_SIDE])
        self.negotiators = self._negotiators([source for source in sources if source.daemon == "negotiator"])
        self.bystanders = [source for source in sources if source.daemon in ("master", "collector", "other")]

    def _learn(self, sources: list[Source]) -> None:
        """One table of names, from every banner. A file with no banner is of its folder's host."""
        folders: dict[str, set[tuple[str | None, str | None]]] = {}
        for source in sources:
            self.names |= source.peers | ({source.ip: source.host} if source.ip and source.host else {})
        for source in sources:
            source.host = source.host or self.names.get(source.ip or "")
            if source.ip or source.host:
                for key in _kin(source):
                    folders.setdefault(key, set()).add((source.host, source.ip))
        for source in sources:
            if not source.ip and not source.host:
                known = next((folders[key] for key in _kin(source) if key in folders), set())
                if len({ip or host for host, ip in known if ip} or known) == 1:
                    source.host, source.ip = max(known, key=lambda each: (bool(each[0]), bool(each[1])))

    def open_machines(self, machines: Iterable[str]) -> None:
        wanted = {short_host(machine) for machine in machines}
        folders = {folder for folder in self._deferred if short_host(_base(folder)) in wanted}
        if wanted - {short_host(_base(folder)) for folder in folders}:
            # The folders may be named otherwise, so their StartLogs must say whose they are.
            for folder in self._deferred.keys() - folders:
                log = next(file for file in self._deferred[folder] if daemon_by_name(file.path) == "startd")
                head = log.store.read(0, 4096)
                alias = re.search(rb"command socket at <[^>]*alias=([\w.-]+)", head)
                if short_host(alias[1].decode()) in wanted if alias else not _names_a_host(folder):
                    folders.add(folder)
        self._open(folders)

    def open_all(self) -> None:
        self._open(set(self._deferred))

    def _open(self, folders: set[str]) -> None:
        sources = self.library.open(file for folder in sorted(folders) for file in self._deferred.pop(folder))
        self._learn(sources)
        self.execute += [source for source in sources if source.daemon in EXECUTE_SIDE]
        self.bystanders += [source for source in sources if source.daemon not in EXECUTE_SIDE + SUBMIT_SIDE]

    def log(self, sources: list[Source], ordered: bool = False) -> Log:
        log = Log(sources if ordered else in_order(sources, self.library.spool) or sources[:1], self.library.progress)
        self.logs.append(log)
        return log

    def zone_of(self, host: str | None) -> tzinfo | None:
        zones = self.library.reading.zones
        named = (zone for name, zone in zones.items() if name and host and same_host(name, host))
        return next(named, zones.get(None))

    def set_clock(self, sources: list[Source], zone: tzinfo | None) -> None:
        """Settle how one host's stamps are read."""
        settle_repeated_hour(sources)
        for source in sources:
            source.zone = source.zone or zone

    def _submit_hosts(self, sources: list[Source]) -> list[SubmitHost]:
        hosts: list[SubmitHost] = []
        for source in sorted(sources, key=lambda each: (not each.ip, not each.host, SUBMIT_SIDE.index(each.daemon))):
            host = _host_for(source, hosts)
            if host is None:
                hosts.append(host := SubmitHost(source.host or (None if source.ip else folder_host(source))))
            schedd = host.schedd
            schedd.name = schedd.name or source.host
            schedd.ips |= {source.ip} if source.ip else set()
            host.sources.append(source)
        for host in hosts:
            host.schedd.name = host.schedd.name or folder_host(host.sources[0]) or min(host.schedd.ips, default=None)
            self._finish(host)
        return sorted(hosts, key=lambda host: (not host.of("schedd", "shadow"), host.schedd.name or ""))

    def _finish(self, host: SubmitHost) -> None:
        schedd = host.schedd
        zone = self.zone_of(schedd.name)
        if self.library.reading.zones and not zone:
            from dateutil.tz import tzlocal

            zone = tzlocal()
        self.set_clock(host.sources, zone)
        for daemon in SUBMIT_SIDE:
            sources = [source for source in host.sources if source.daemon == daemon]
            if daemon in ("schedd", "shadow", "audit"):
                # A file with epoch times and its rotated local-time forerunner are on different clocks.
                groups = [[s for s in sources if s.absolute == absolute] for absolute in (False, True)]
            else:
                groups = [[source] for source in sources]
            host.logs += [self.log(group) for group in groups if group]
        for source in host.sources:
            source.host = schedd.name and machine_of(schedd.name)
            schedd.version = schedd.version or source.version
        leading = (host.of("schedd", "shadow", "audit", EVENT_LOG, "dagman") or host.logs)[0]
        schedd.clock = leading.clock

    def _negotiators(self, sources: list[Source]) -> list[Log]:
        hosts: dict[str | None, list[Source]] = {}
        named = {source.host or source.ip for source in sources} - {None}
        for source in sources:
            source.host = source.host or folder_host(source) or source.ip
            hosts.setdefault(source.host if len(named) > 1 else None, []).append(source)
        logs = []
        for own in hosts.values():
            self.set_clock(own, self.zone_of(own[0].host))
            matches = [source for source in own if only_matches(source)]
            full = in_order([source for source in own if source not in matches], self.library.spool)
            logs.append(self.log(add_match_logs(full, in_order(matches, self.library.spool)) or own[:1], True))
        return logs


def _base(path: str) -> str:
    return path.rpartition("/")[2]


def _names_a_host(folder: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][\w-]*\d[\w.-]*|[\w-]+\.[\w.-]+", _base(folder))) and not _base(folder).isdigit()


def _kin(source: Source) -> list[str]:
    """Keys under which files are of one host: a log's rotations, then those of its role in its folder."""
    folder = f"{source.path if source.name != source.path else ''}:{folder_of(source.name)}"
    role = "submit" if source.daemon in SUBMIT_SIDE else "execute" if source.daemon in EXECUTE_SIDE else "other"
    rotation = re.sub(r"(?:\.old|\.\d{8}T\d{6}|\.\d|\.gz|\.bz2|\.xz)+$", "", _base(source.name))
    return [f"{folder}/{source.daemon}/{rotation}", f"{folder}/{role}"]


def folder_host(source: Source) -> str | None:
    """The last resort: the nearest folder whose name could be a host's."""
    for name in reversed(folder_of(source.name).split("/")[-4:]):
        if not _GENERIC_FOLDERS.fullmatch(name) and name != "var":
            return name if re.fullmatch(r"[A-Za-z0-9][\w.-]*", name) else None
    return None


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
        return named[0] if named else halves[0] if len(halves) == len(hosts) == 1 else None
    folder, name = folder_of(source.name), folder_host(source)
    for host in hosts:
        if same(host, name) or any(folder_of(other.name) == folder for other in host.sources):
            return host
    if len(hosts) == 1 and not any(_rivals(source, other) for other in hosts[0].sources):
        return hosts[0]
    return None


def _rivals(one: Source, other: Source) -> bool:
    """Whether two files are the same daemon's at the same time with other lines, and so of two hosts."""
    first, second = one.span, other.span
    if one.daemon != other.daemon or one.daemon not in ("schedd", "shadow") or one.excerpt or other.excerpt:
        return False
    if not first or not second or max(first[0], second[0]) >= min(first[1], second[1]):
        return False
    later, earlier = (one, other) if first[0] >= second[0] else (other, one)
    time = max(first[0], second[0])
    line = later.text_at(later.edges[0][1]).encode()
    return not any(line in chunk for _, chunk in earlier.chunks(*earlier.between(time, time)))


def only_matches(source: Source) -> bool:
    head = source.store.read(source.start, SMALL)
    return not re.search(negotiator.CATALOGUE.needle(*negotiator.ONLY_IN_FULL_LOG), head)
