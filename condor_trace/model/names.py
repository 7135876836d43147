"""Job ids, slot names, host names and addresses."""

import re
from functools import lru_cache
from typing import NamedTuple

from condor_trace.model.errors import UsageError

LONG_LIVED_DAEMONS = ("master", "collector", "negotiator", "schedd", "startd")
"""Those that a tool can ask by name. A shadow or a starter cannot be asked."""
NAMELESS_CLUSTER, NAMELESS_JOB, ANY_JOB = "0", "0.0", "JOB_ID"
"""No real job is of cluster 0, so pasted text that names no job is read as of that. Reports show `ANY_JOB` for it."""
_JOB_ID = r"(?:(?![0-9]+\.[0-9]+#)([^#\s]+)#)?([0-9]{1,10})(?:\.([0-9]{1,10})(?:\.[0-9]+)?)?(?:#([0-9]+))?"


class Address(NamedTuple):
    """The parts of a sinful string that identify a daemon."""

    ip: str | None
    alias: str | None = None
    endpoint: str | None = None
    """Which daemon on the host: its shared-port name, or else its port."""

    @property
    def host(self) -> str | None:
        return self.alias or self.ip


@lru_cache(maxsize=8192)
def parse_address(sinful: str) -> Address:
    ip = re.match(r"<?(?:\[([0-9a-fA-F:.]+)\]|(\d+\.\d+\.\d+\.\d+))", sinful)
    alias = re.search(r"[?&]alias=([^&>\s]+)", sinful)
    endpoint = re.search(r"[?&]sock=([^&>\s]+)", sinful) or re.search(r":(\d+)[?>]", sinful)
    return Address(ip and (ip[1] or ip[2]), alias and alias[1], endpoint and endpoint[1])


def is_ip(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


@lru_cache(maxsize=65536)
def short_host(host: str) -> str:
    return host if is_ip(host) else host.partition(".")[0].lower()


def same_host(one: str, other: str) -> bool:
    """A bare name stands for any domain; two full names must agree."""
    if "." in one and "." in other:
        return one.lower() == other.lower()
    return short_host(one) == short_host(other)


@lru_cache(maxsize=65536)
def machine_of(slot: str) -> str:
    return slot.rpartition("@")[2]


@lru_cache(maxsize=65536)
def slot_label(slot: str) -> str | None:
    """`slot1_26` of `slot1_26@node7`. A single-slot machine has none."""
    label, at, _ = slot.partition("@")
    return label if at else None


@lru_cache(maxsize=4096)
def parent_label(label: str) -> str:
    """The partitionable slot that a dynamic slot was cut from."""
    return re.sub(r"(?<=\d)_\d+$", "", label)


@lru_cache(maxsize=4096)
def user_of(submitter: str) -> str:
    return submitter.partition("@")[0]


def cluster_of(job: str) -> str:
    return job.partition(".")[0]


def job_order(job: str) -> tuple[int, int]:
    cluster, _, proc = job.partition(".")
    return (0, 0) if job == ANY_JOB else (int(cluster), int(proc))


def is_job_id(text: str) -> bool:
    return bool(re.fullmatch(_JOB_ID, text))


class JobSelector(NamedTuple):
    """What a person typed to name one job or a cluster."""

    schedd: str | None
    cluster: str
    proc: str | None
    submitted: float | None = None
    """The time that ends a GlobalJobId. It chooses among the jobs that have had one id."""

    @classmethod
    def parse(cls, text: str) -> "JobSelector":
        found = re.fullmatch(_JOB_ID, text.strip("() "))
        if not found:
            raise UsageError(f"{text!r} is not a job id. Give 215.13, a cluster (215), or ap2#215.13.")
        return cls(found[1], str(int(found[2])), found[3] and str(int(found[3])), float(found[4]) if found[4] else None)

    @property
    def id(self) -> str:
        return self.cluster if self.proc is None else f"{self.cluster}.{self.proc}"

    def selects(self, job: str) -> bool:
        cluster, _, proc = job.partition(".")
        return cluster == self.cluster and self.proc in (None, proc)

    def allows(self, schedd: str | None) -> bool:
        if self.schedd is None:
            return True
        return schedd is not None and same_host(machine_of(self.schedd), machine_of(schedd))


def is_slot_name(name: str) -> bool:
    """A grid resource's ad has a name of another form."""
    return bool(re.match(r"(?:slot|vm)[\d_]|[A-Za-z]+\d+(?:_\d+)?@", name))
