"""Each rule on a real pool in which its fault was induced."""

import pytest

from condor_trace import Logs
from condor_trace.rules import all_rules
from tests.support import alarms, everything_of, finding, logs_of

# recording, job, rule, severity, words in its message or notes
FROM_DAEMON_LOGS = [
    ("refused-activation-8.6", "215.13", "activation-refused", "error", "in 21 of 21 attempts"),
    ("refused-activation-25", "215.13", "activation-refused", "error", "JobStatus is 2 in the job"),
    ("refused-activation-8.6", "215.13", "run-count-inflated", "error", "JobRunCount > 10 removed"),
    ("refused-activation-8.6", "215.13", "shared-request", "info", "up to 3 times a cycle"),
    ("refused-activation-8.6", "215.13", "claim-reused", "info", "18 of 21 attempts"),
    ("refused-activation-8.6", "215.13", "job-removed", "info", "SYSTEM_PERIODIC_REMOVE"),
    ("one-match-a-cycle-8.6", "20658.0", "cycle-cut-short", "warning", "one job a cycle for 6 cycles"),
    ("claim-refused-25", "1.3", "claim-refused", "warning", "SubmitterUserPrio is undefined in the job"),
    ("claim-refused-8.6", "1.2", "claim-refused", "warning", "comes from evaluating them"),
    ("preempted-while-unclaimed-25", "1.1", "permission-denied", "error", "policy denies IP address 192.0.2.21"),
    ("preempted-while-unclaimed-8.6", "1.0", "preempted", "warning", "bob preempted"),
    ("evictions-25", "3.0", "preempted", "warning", "by machine rank"),
    ("evictions-25", "1.0", "evicted", "warning", "being drained"),
    ("evictions-23", "2.0", "evicted", "warning", "condor_vacate"),
    ("site-formats-25", "ap2#1.0", "evicted", "warning", "PREEMPT policy"),
    ("blocked-25", "ap1#2.0", "authentication-failed", "error", "KERBEROS"),
    ("blocked-23", "ap1#1.0", "machine-unreachable", "error", "could not reach ep2"),
    ("blocked-25", "ap2#1.2", "schedd-limit", "warning", "MAX_JOBS_RUNNING"),
    ("offline-25", "1.0", "matched-never-started", "error", "powered down"),
    ("offline-23", "1.0", "matched-never-started", "error", "matched ep1 7 times"),
    ("limits-25", "3.1", "no-match", "error", "6 of 8 slots ran no job"),
    ("limits-25", "1.1", "concurrency-limit", "warning", "matlab"),
    ("limits-25", "2.1", "group-quota", "warning", "physics was at its quota (1 of 1 cores)"),
    ("fair-share-25", "2.1", "fair-share", "warning", "alice got no slot in 10 cycles while bob got 10 slots"),
    ("transform-no-match-25", "2399.3", "transform-applied", "info", "forcelhcb"),
    ("holds-25", "1.0", "job-held", "error", "/home/alice/absent.dat"),
    ("holds-23", "3.0", "job-held", "error", "/opt/absent/analyse"),
    ("universes-25", "4.0", "job-held", "error", "in a loop, up to 4 times"),
    ("holds-25", "8.0", "job-failed", "error", "segmentation fault"),
    ("universes-23", "3.0", "job-failed", "error", "run again twice by its own policy"),
    ("busy-25", "5720.3", "black-hole", "error", "106 of 106 jobs exited with 127"),
    ("lost-machine-25", "2.0", "connection-lost", "warning", "the lease ran out"),
    ("lost-machine-25", "1.0", "daemon-crashed", "info", "reconnected"),
    ("crashes-25", "2.0", "daemon-crashed", "warning", "the starter of job 2.0 died once on ep2"),
    ("crashes-23", "3.0", "daemon-crashed", "warning", "the startd on ep3 died once"),
    ("user-log-25", "1.0", "user-log-unwritable", "error", "10 shadows"),
    ("user-log-23", "2.0", "user-log-unwritable", "warning", "Permission denied"),
]
WITH_RECORDS = [
    ("refused-activation-23", "215.13", "run-count-inflated", "error", "12 of 12 attempts never ran"),
    ("transform-no-match-25", "2399.0", "requirements-unmet", "error", "NordugridQueue is undefined in the job"),
    ("limits-25", "3.0", "requirements-unmet", "error", "RequestMemory"),
    ("dag-25", "1.0", "dag-failed", "error", "1 node never ran: merge"),
    ("holds-25", "9.0", "job-removed", "info", "condor_rm"),
]


@pytest.mark.parametrize("case", FROM_DAEMON_LOGS + WITH_RECORDS, ids=lambda case: "-".join(case[:3]))
def test_the_rule_fires(case):
    name, job, rule, severity, words = case
    found = finding(Logs(*(everything_of(name) if case in WITH_RECORDS else [logs_of(name)])).job(job), rule)
    assert found["severity"] == severity
    assert words in " ".join([found["message"], *found["notes"]])
    assert found["evidence"]


def test_every_rule_has_a_recording():
    assert {case[2] for case in FROM_DAEMON_LOGS + WITH_RECORDS} == set(all_rules())


@pytest.mark.parametrize("name", ["healthy-25", "full-pool-25", "full-pool-23"])
def test_a_healthy_pool_is_quiet(name):
    assert alarms(Logs(logs_of(name)).pool()) == alarms(Logs(*everything_of(name)).pool()) == set()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("busy-25", ["black-hole", "activation-refused"]),
        ("refused-activation-8.6", ["activation-refused", "run-count-inflated"]),
        ("preempted-while-unclaimed-25", ["permission-denied", "preempted"]),
        ("user-log-25", ["user-log-unwritable"] * 2),
    ],
)
def test_causes_rank_first_and_hide_their_consequences(name, rules):
    assert [each["rule"] for each in Logs(logs_of(name)).pool()["findings"] if each["severity"] != "info"] == rules
