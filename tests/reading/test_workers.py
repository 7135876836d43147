"""Worker processes change nothing but the time that an answer takes."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from condor_trace import Logs
from condor_trace.api import logs as api
from condor_trace.parsers.plain_runs import of_ads
from condor_trace.reading import pieces, workers
from condor_trace.report.masking import mask
from condor_trace.sources.limits import MAX_LINE
from tests import script
from tests.support import REFUSED, SAMPLES, logs_of, recording, rewritten

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
BLACK_HOLE = SAMPLES / "black-hole"


@pytest.fixture
def read_here(monkeypatch):
    """Makes small logs worth workers, and lists the pieces that were left to the main process all the same."""
    left = []
    monkeypatch.setattr(pieces, "PIECE", 20_000)
    monkeypatch.setattr(workers, "PIECE", 20_000)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 1)
    monkeypatch.setattr(workers, "read_here", lambda *piece: left.append(piece) or pieces.read_here(*piece))
    return left


@pytest.mark.parametrize(
    "name", ["busy-25", "crashes-23", "local-time-25", "lost-machine-25", "refused-activation-8.6"]
)
def test_any_number_of_workers_gives_the_same_report(name, read_here):
    report = Logs(logs_of(name), workers=2).pool()
    assert not [piece for piece, _ in read_here if piece.source.daemon in ("schedd", "shadow", "startd", "negotiator")]
    assert report == Logs(logs_of(name), workers=1).pool() == Logs(logs_of(name)).pool()


def test_a_negotiator_log_that_was_scanned_before_its_clock_was_known(tmp_path, read_here):
    turns = "\n".join(f"{n * n} cycle\n{n * n} match 1.{n}\n{n * n} run 1.{n}" for n in range(9))
    folder = script.write(tmp_path, turns, ahead={"cm": 3600})
    events = list(Logs(folder, workers=2).events())
    assert next(each["time"] for each in events if each["kind"] == "matched").endswith("10:00:00")
    assert events == list(Logs(folder).events())


def test_workers_give_the_same_events(read_here):
    assert list(Logs(BLACK_HOLE, workers=2).events()) == list(Logs(BLACK_HOLE).events())


def test_sent_events_are_those_that_are_pulled(monkeypatch, read_here):
    monkeypatch.setattr(api, "LARGE", 0)
    sent = []
    Logs(BLACK_HOLE, workers=2).send_events(sent.extend)
    assert sent
    assert sent == list(Logs(BLACK_HOLE).events())


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_worker_quotes_each_line_as_the_file_has_it(tmp_path, monkeypatch, read_here, ending):
    monkeypatch.setattr(api, "LARGE", 0)
    folder = rewritten(BLACK_HOLE, tmp_path / "logs", lambda text: text.replace("\n", ending), "ap1/SchedLog")
    lines = (folder / "ap1/SchedLog").read_text().splitlines()
    events = [each for each in Logs(folder, workers=2).events() if each["daemon"] == "schedd"]
    assert len(events) > 100
    assert [each["text"] for each in events] == [mask(lines[each["line"] - 1]) for each in events]


@pytest.fixture(params=["EventLog", "history"])
def records(request, tmp_path, monkeypatch):
    """A copy of such a file, which is taken to be large."""
    monkeypatch.setattr(api, "LARGE", 0)
    monkeypatch.setattr(of_ads, "WORTH_A_PATTERN", 1)
    return Path(shutil.copy(recording("busy-25") / "records/ap1" / request.param, tmp_path))


def answers(path, **how):
    logs = Logs(path, **how)
    report = logs.pool()
    return report, logs.job(report["findings"][0]["jobs"][0])


@pytest.mark.parametrize("count", [0, 1, 2])
@pytest.mark.parametrize("has_a_flaw", [False, True])
def test_records_that_are_read_in_parts_give_the_same_answers(records, monkeypatch, count, has_a_flaw):
    if has_a_flaw:
        lines = records.read_bytes().splitlines(keepends=True)
        lines[len(lines) // 2] = b"\0" * 5_000 + lines[len(lines) // 2]
        records.write_bytes(b"".join(lines))
    whole = answers(records)
    monkeypatch.setattr(workers, "RECORDS_PIECE", records.stat().st_size // 20)
    assert answers(records, workers=count) == whole


def test_a_part_whose_worker_is_killed_is_read_all_the_same(records, monkeypatch):
    whole = answers(records)
    monkeypatch.setattr(workers, "RECORDS_PIECE", records.stat().st_size // 20)
    monkeypatch.setattr(workers, "_scan_part", killed)
    assert answers(records, workers=2) == whole


def test_cutting_a_log_into_pieces_loses_no_event(monkeypatch):
    whole = [(each["path"], each["line"], each["kind"]) for each in Logs(BLACK_HOLE).events()]
    monkeypatch.setattr(pieces, "PIECE", 5_000)
    assert [(each["path"], each["line"], each["kind"]) for each in Logs(BLACK_HOLE).events()] == whole


def test_a_flaw_that_a_worker_meets_is_reported_once(tmp_path, read_here):
    folder = shutil.copytree(BLACK_HOLE, tmp_path / "logs")
    lines = (folder / "ap1/SchedLog").read_bytes().splitlines(keepends=True)
    lines[900] = lines[900].rstrip() + b"x" * MAX_LINE * 3 + b"\n"
    (folder / "ap1/SchedLog").write_bytes(b"".join(lines))
    report = Logs(folder, workers=2).pool()
    assert ["SchedLog" in each["path"] for each in report["problems"]] == [True]
    assert report == Logs(folder).pool()


def killed(*_task):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_that_is_killed_costs_only_time(monkeypatch, read_here):
    monkeypatch.setattr(workers, "_scan", killed)
    report = Logs(REFUSED, workers=2).pool()
    assert {piece.source.daemon for piece, _ in read_here} >= {"schedd", "startd"}
    assert report == Logs(REFUSED).pool()


@pytest.mark.parametrize("limit", [0, 1])
def test_a_limit_on_processes_costs_only_time(monkeypatch, read_here, limit):
    allowed = [os.fork] * limit

    def fork():
        if not allowed:
            raise BlockingIOError(11, "Resource temporarily unavailable")
        return allowed.pop()()

    monkeypatch.setattr(os, "fork", fork)
    assert Logs(REFUSED, workers=2).pool() == Logs(REFUSED).pool()
    for worker in multiprocessing.active_children():
        worker.join(30)
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(("cores", "expected"), [(1, 0), (2, 2), (3, 3), (128, 3)])
def test_a_shared_host_keeps_most_of_its_cores(monkeypatch, cores, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)), raising=False)
    assert workers.usual_count() == expected


STUCK = """
import os, time
from condor_trace.cli import main
from condor_trace.reading import workers

def scan(*task):
    os.write(1, b"scanning\\n")
    time.sleep(float(os.environ["PAUSE"]))
    return real(*task)

real, workers._scan, workers.WORTH_WORKERS = workers._scan, scan, 1
main()
"""


@pytest.mark.parametrize(("sent", "pause", "status"), [(signal.SIGINT, 0.5, 130), (signal.SIGKILL, 600, -9)])
def test_no_worker_outlives_the_command(sent, pause, status):
    words = [sys.executable, "-c", STUCK, "pool", BLACK_HOLE, "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, **pipes, env=os.environ | {"PAUSE": str(pause)}, start_new_session=True) as process:
        assert process.stdout.readline() == b"scanning\n"
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        _, errors = process.communicate(timeout=60)  # the pipes stay open as long as any worker lives
    assert (errors, process.returncode) == (b"", status)


INTERRUPTED_AT_BIRTH = """
import os, signal
from condor_trace.cli import main
from condor_trace.reading import workers

os.register_at_fork(after_in_child=lambda: os.kill(os.getpid(), signal.SIGINT))
workers.WORTH_WORKERS = 1
main()
"""


def test_ctrl_c_gets_no_traceback_from_a_worker_that_is_just_being_forked():
    words = [sys.executable, "-c", INTERRUPTED_AT_BIRTH, "pool", BLACK_HOLE, "--workers", "2"]
    done = subprocess.run(words, capture_output=True, timeout=60, check=False)
    assert (done.stderr, done.returncode) == (b"", 0)
