"""Finding a job's stderr, and reading no more of it than is safe."""

import os
import shutil
import tarfile
import zipfile

import pytest

from condor_trace import Logs
from condor_trace.reading.descriptions import MOST_TRIED
from tests import script
from tests.support import everything_of, finding, recording, run_process

ERROR = "KeyError: 'pt_min'"
OTHER = "ValueError: of another file"
FAILED = "0 execute 7.3 exit_code=1"
TEN_O_CLOCK = 1798192800


@pytest.fixture
def folder(tmp_path):
    """Gives a folder with a script's logs, and these files beside the event log."""

    def written(files, lines=FAILED):
        logs = script.write(tmp_path / "logs", lines)
        for name, content in files.items():
            path = logs / "ap1" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        return logs

    return written


def ad(err, iwd="/home/alice"):
    return f'ClusterId = 7\nProcId = 3\nOwner = "alice"\nJobStatus = 4\nExitCode = 1\nIwd = "{iwd}"\nErr = "{err}"'


def quoted(*paths, job="7.3"):
    """The lines of stderr that the job's findings cite."""
    report = Logs(*paths).job(job)
    stderrs = {each["path"] for each in report["events"] if each["daemon"] == "stderr"}
    return [line for each in report["findings"] for line in each["evidence"] if line["path"] in stderrs]


def texts(*paths, job="7.3"):
    return [line["text"] for line in quoted(*paths, job=job)]


FOUND = {
    "the ad": {"job.ads": ad("messages"), "messages": ERROR},
    "the ad, before a namesake": {"job.ads": ad("a.err"), "a.err": ERROR, "job.7.3.err": OTHER},
    "the ad's folder": {"job.ads": ad("a.err", "/home/alice/run3"), "run3/a.err": ERROR, "run4/a.err": OTHER},
    "the ad's whole path": {"job.ads": ad("/data/errors/a.err"), "errors/a.err": ERROR, "a.err": OTHER},
    "macros": {"a.sub": "log = job.log\nerror = e_$(Cluster)x$(Process)\nqueue 5", "e_7x3": ERROR, "e_7x4": OTHER},
    "their kin, in any case": {"a.sub": "LOG=job.log\nError = $(clusterid)x$(ProcID)\nQueue", "7x3": ERROR},
    "the file's own macros": {"a.sub": "tag = $(name)x$(Process)\nname = fit\nlog = job.log\nerror = $(tag).err\nqueue", "fitx3.err": ERROR},
    "a continued line": {"a.sub": "log = job.log\nerror = \\\n fit.err\nqueue", "fit.err": ERROR},
    "initialdir": {
        "a.sub": "initialdir = run$(Process)\nlog = ../job.log\nerror = a.err\nqueue 5", "run3/a.err": ERROR, "run4/a.err": OTHER,
    },
    "a variable of queue": {
        "a.sub": "log = job.log\nerror = $(sample).$(Cluster).$(Process).txt\nqueue sample in (mu, tau)",
        "tau.7.3.txt": ERROR, "mu.7.2.txt": OTHER, "tau.7.3.dat": OTHER,
    },
    "the submit file of its log": {
        "a.sub": "log = job.log\nerror = a.err\nqueue", "b.sub": "log = b.log\nerror = b.err\nqueue", "a.err": ERROR, "b.err": OTHER,
    },
    "the log's name": {"job.err": ERROR, "other.err": OTHER},
    "its id in a name": {"fit.7.3.err": ERROR, "fit.7.30.err": OTHER, "fit.17.3.err": OTHER},
    "its own folder's submit file, of two alike": {
        "a.sub": "log = job.log\nerror = a.txt\nqueue", "a.txt": ERROR,
        "old/a.sub": "log = job.log\nerror = a.txt\nqueue", "old/a.txt": OTHER,
    },
    "a submit file with its cluster in `error`, and another log": {"a.sub": "error = $(Cluster)x$(Process)\nqueue 5", "7x3": ERROR},
    "a macro of its own named job": {
        "a.sub": "job = job\nlog = $(job).log\nerror = $(job).txt\nqueue", "job.txt": ERROR,
        "b.sub": "job = fit\nlog = $(job).log\nerror = $(job).txt\nqueue", "fit.txt": OTHER,
    },
    "a cluster that runs into its proc": {
        "a.sub": "log = job.log\nerror = a$(Cluster)$(Process)\nqueue", "b.sub": "log = job.log\nerror = b$(Cluster)$(Process)\nqueue", "a73": ERROR,
    },
    "a padded id": {"fit_007_003.stderr": ERROR},
}  # fmt: skip
NOT_FOUND = {
    "another job's folder": {"job.ads": ad("a.err", "/home/alice/run3"), "run4/a.err": OTHER},
    "two files that fit alike": {"a.7.3.err": OTHER, "b.7.3.err": OTHER},
    "a variable of queue alone": {"a.sub": "log = job.log\nerror = $(x).txt\nqueue x in (mu, tau)", "mu.txt": OTHER},
    "a macro that names itself": {"a.sub": "x = $(x)$(x)$(x)$(x)\nlog = job.log\nerror = $(x)\nqueue", "a.err": OTHER},
    "a number that only looks like its cluster": {"a.sub": "log = b.log\nerror = run7.txt\nqueue", "run7.txt": OTHER},
    "the submit file of a folder below": {"a.sub": "log = job.log\nqueue", "old/a.sub": "log = job.log\nerror = a.txt\nqueue", "old/a.txt": OTHER},
    "a folder that a variable of queue names": {"a.sub": "log = job.log\nerror = $(x)/a.txt\nqueue x in (mu, tau)", "a.txt": OTHER, "mu/a.txt": OTHER},
    "a comment": {"a.sub": "log = job.log\n# error = a.err\nqueue", "a.err": OTHER},
    "a command after the last queue": {"a.sub": "log = job.log\nqueue\nerror = a.err", "a.err": OTHER},
    "a namesake in another folder": {"old/job.err": OTHER},
    "its stdout": {"fit.7.3.out": OTHER},
    "a namesake in a folder that the ad does not name": {"job.ads": ad("a.err", "/home/alice/muons"), "taus/a.err": OTHER, "muons/a.out": "x"},
}  # fmt: skip


@pytest.mark.parametrize("name", FOUND)
def test_the_stderr_is_found(folder, name):
    assert texts(folder(FOUND[name])) == [ERROR]


@pytest.mark.parametrize("name", NOT_FOUND)
def test_another_file_is_not_taken_for_it(folder, name):
    assert texts(folder(NOT_FOUND[name])) == []


@pytest.mark.parametrize(("depth", "found"), [(8, [ERROR]), (9, [])])
def test_macros_nest_8_deep(folder, depth, found):
    macros = "".join(f"m{n} = $(m{n + 1})\n" for n in range(1, depth))
    assert (
        texts(folder({"a.sub": f"{macros}m{depth} = a.txt\nlog = job.log\nerror = $(m1)\nqueue", "a.txt": ERROR}))
        == found
    )


@pytest.mark.parametrize(("padding", "found"), [((1 << 20) - 100, [ERROR]), (1 << 20, [])])
def test_only_the_first_megabyte_of_a_submit_file_is_read(folder, padding, found):
    assert texts(folder({"a.sub": "#" * padding + "\nlog = job.log\nerror = a.txt\nqueue", "a.txt": ERROR})) == found


def test_a_file_is_of_the_job_whose_folder_it_is_in_though_a_later_job_has_a_namesake(folder):
    other = ad("a.err", "/home/bob/taus").replace("ClusterId = 7", "ClusterId = 8")
    files = {"job.ads": f"{ad('a.err', '/home/alice/muons')}\n\n{other}", "muons/a.err": ERROR}
    logs = folder(files, f"{FAILED}\n60 execute 8.3 exit_code=1")
    assert (texts(logs), texts(logs, job="8.3")) == ([ERROR], [])


def test_the_folder_in_log_counts(folder):
    files = {
        "a.sub": "log = logs/job.log\nerror = a.txt\nqueue", "a.txt": ERROR,
        "logs/old.sub": "log = logs/job.log\nerror = b.txt\nqueue", "b.txt": OTHER,
    }  # fmt: skip
    assert texts(folder(files, f"{FAILED} log=ap1/logs/job.log")) == [ERROR]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"a.sub": "error = A.txt\nqueue", "A.txt": ERROR, "b.sub": "error = AB.txt\nqueue", "AB.txt": OTHER}, [ERROR]),
        ({"a.sub": "error = $(JOB).txt\nqueue", "A.txt": ERROR}, [ERROR]),
        ({"b.sub": "initialdir = A\nerror = b.txt\nqueue", "A/b.txt": OTHER}, []),
        ({"a/n.sub": "error = $(JOB).txt\nqueue", "a/A.txt": OTHER, "b/n.sub": "error = $(JOB).txt\nqueue", "b/A.txt": OTHER}, []),
    ],
)  # fmt: skip
def test_a_nodes_name_in_error_ties_it_to_a_submit_file(folder, files, found):
    submitted = "0 ap1/job.log 000 7.3 Job submitted from host: <ap1>\n    DAG Node: A"
    assert texts(folder(files, f"{submitted}\n{FAILED}")) == found


@pytest.mark.parametrize(("error", "name"), [("s{n}_$(Cluster).txt", "s0_7.txt"), ("$(Cluster).txt", "7.txt")])
def test_many_submit_files_that_share_a_log(folder, error, name):
    files = {f"s{n}.sub": f"log = job.log\nerror = {error.format(n=n)}\nqueue" for n in range(MOST_TRIED * 2)}
    assert texts(folder(files | {name: ERROR, name.replace("7", "8"): OTHER})) == [ERROR]


@pytest.mark.parametrize("log", ["job.log", "/home/alice/run{n}/job.log"])
def test_each_folder_of_a_sweep_has_its_own_submit_file_and_stderr(folder, log):
    files = {f"run{n}/job.sub": f"log = {log.format(n=n)}\nerror = job.txt\nqueue" for n in range(3)}
    files |= {f"run{n}/job.txt": f"KeyError: 'run{n}'" for n in range(3)}
    logs = folder(files, "0+10x3 execute 1{n}.0 exit_code=1 log=ap1/run{n}/job.log")
    assert [texts(logs, job=f"1{n}.0") for n in range(3)] == [[f"KeyError: 'run{n}'"] for n in range(3)]


def test_the_logs_name_says_nothing_where_jobs_share_the_log(folder):
    assert texts(folder({"job.err": OTHER}, f"{FAILED}\n0 execute 8.0")) == []


def test_it_is_found_inside_an_archive(folder, tmp_path):
    with tarfile.open(tmp_path / "logs.tar.gz", "w:gz") as archive:
        archive.add(folder(FOUND["initialdir"]), "logs")
    assert texts(tmp_path / "logs.tar.gz") == [ERROR]


@pytest.mark.parametrize(("hours", "found"), [(25.9, [ERROR]), (26.1, [])])
def test_a_file_older_than_the_job_in_any_zone_is_not_its_own(folder, hours, found):
    logs = folder({"job.err": ERROR})
    os.utime(logs / "ap1/job.err", (TEN_O_CLOCK - hours * 3600,) * 2)
    assert texts(logs) == found


def test_a_shared_stderr_is_the_last_jobs(folder):
    files = {"a.sub": "log = job.log\nerror = a.err\nqueue 4", "a.err": ERROR}
    logs = folder(files, "0 execute 7.3 exit_code=1 seconds=20\n5 execute 7.2 exit_code=1")
    assert (texts(logs, job="7.3"), texts(logs, job="7.2")) == ([ERROR], [])


def test_a_shared_stderr_is_no_failures_if_a_success_wrote_it_last(folder):
    files = {"a.sub": "log = job.log\nerror = a.err\nqueue 4", "a.err": OTHER}
    assert texts(folder(files, f"{FAILED}\n10 execute 7.4")) == []


@pytest.mark.parametrize(("size", "line"), [(65_536, 2), (65_537, -3)])
def test_lines_of_a_file_over_64_kb_are_numbered_from_its_end(folder, size, line):
    (cited,) = quoted(folder({"job.err": f"\n{ERROR}\none\ntwo\n".rjust(size, "x").encode()}))
    assert (cited["text"], cited["line"]) == (ERROR, line)


def test_an_error_before_the_last_64_kb_is_not_read(folder):
    assert texts(folder({"job.err": f"{OTHER}\n{('x' * 99 + chr(10)) * 660}the end"})) == ["the end"]


def test_binary_junk_and_escapes_do_not_reach_the_terminal(folder):
    shown = run_process("job", "7.3", folder({"job.err": b"\0\xff\xfe\x1b]0;title\x07 fatal: \x9b2J\n"}))
    assert b"fatal" in shown.stdout
    assert not set(shown.stdout) & set(b"\0\x1b\x07")


# What must never be read


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/job.err").write_text("Error: s3cret\n")
    return tmp_path / "private/job.err"


def tells_the_secret(*paths):
    logs = Logs(*paths)
    return "s3cret" in str([logs.job("7.3", raw=True), logs.pool(), list(logs.events())])


def test_a_file_that_is_given_is_read(folder, secret):
    assert tells_the_secret(folder({"job.ads": ad(secret)}), secret.parent)


def test_an_err_outside_the_paths_is_not_read(folder, secret):
    assert not tells_the_secret(folder({"job.ads": ad(secret)}))
    assert not tells_the_secret(folder({"job.ads": ad("../../private/job.err", secret.parent.parent / "logs/ap1")}))


@pytest.mark.parametrize("files", [{}, {"job.ads": ad("job.err")}, {"a.sub": "log = job.log\nerror = job.err\nqueue"}])
def test_a_link_that_leads_out_of_the_paths_is_not_read(folder, secret, files):
    logs = folder(files)
    (logs / "ap1/job.err").symlink_to(secret)
    assert not tells_the_secret(logs)
    assert not tells_the_secret(*(logs / "ap1").iterdir())  # as the shell gives `*`


def test_a_linked_folder_that_leads_out_of_the_paths_is_not_read(folder, secret):
    logs = folder({"job.ads": ad("errors/job.err")})
    (logs / "ap1/errors").symlink_to(secret.parent)
    assert not tells_the_secret(logs)


def test_a_link_that_stays_inside_is_read(folder):
    logs = folder({"kept/a.err": ERROR})
    (logs / "ap1/job.err").symlink_to("kept/a.err")
    assert texts(logs) == [ERROR]


def test_a_fifo_is_not_opened(folder):
    """Opening it would block, and the process would be stopped for that."""
    logs = folder({"job.ads": ad("job.err")})
    os.mkfifo(logs / "ap1/job.err")
    assert b"exited with 1" in run_process("job", "7.3", logs).stdout


# Bundles


@pytest.mark.parametrize("padding", [0, 70_000])
def test_a_bundle_carries_only_the_quoted_line(folder, tmp_path, padding):
    logs = Logs(folder({"job.err": f"{'x' * padding}\npatient 4711\n{ERROR}\npatient 4712"}))
    logs.bundle("7.3", tmp_path / "job.zip")
    with zipfile.ZipFile(tmp_path / "job.zip") as archive:
        assert not any(b"patient" in archive.read(name) for name in archive.namelist())
    assert texts(tmp_path / "job.zip") == [ERROR]


@pytest.mark.parametrize(
    ("name", "job", "rule"),
    [
        ("missing-software-25", "4.0", "job-held"),
        ("missing-software-25", "3.1", "bad-machine"),
        ("execute-disk-full-25", "2.0", "bad-machine"),
        ("bad-runs-25", "1.5", "job-failed"),
        ("unknown-user-23", "2.0", "could-not-start"),
    ],
)
def test_a_bundle_gives_the_same_cause(name, job, rule, tmp_path):
    logs = Logs(*everything_of(name))
    logs.bundle(job, tmp_path / "job.zip")
    original, again = (finding(each.job(job), rule) for each in (logs, Logs(tmp_path / "job.zip")))
    for field in ("cause", "fix_by", "fix_by_certainty", "severity", "message", "remedy"):
        assert again[field] == original[field]


def test_a_shared_stderr_is_no_failures_if_another_cluster_wrote_it_last(folder):
    files = {"a.sub": "log = job.log\nerror = a.err\nqueue", "a.err": OTHER}
    assert texts(folder(files, f"{FAILED}\n10 execute 8.0")) == []


def test_a_stderr_is_not_given_to_another_schedds_job_of_that_id(folder):
    lines = f"""0 ap1/job.log 000 7.3 Job submitted from host: <ap1>
0 ap2/job.log 000 7.3 Job submitted from host: <ap2>
{FAILED}
10 execute 7.3 exit_code=2 log=ap2/job.log"""
    logs = folder({"fit.7.3.err": ERROR}, lines)
    assert (texts(logs, job="ap1#7.3"), texts(logs, job="ap2#7.3")) == ([ERROR], [])


def test_a_stderr_in_another_schedds_folder_is_not_taken_though_that_job_succeeded(folder):
    lines = """0 ap1/job.log 000 7.3 Job submitted from host: <ap1>
0 ap2/job.log 000 7.3 Job submitted from host: <ap2>
0 execute 7.3
10 execute 7.3 exit_code=2 log=ap2/job.log"""
    assert texts(folder({"fit.7.3.err": OTHER}, lines), job="ap2#7.3") == []


@pytest.mark.parametrize(("job", "name"), [("10.0", "f.0.err"), ("17.0", "f.1.err"), ("13.0", "j.4.err")])
def test_a_nodes_stderr_is_found_through_the_macros_that_dagman_sets(job, name):
    report = Logs(recording("suspended-and-crashed-25") / "home/alice/dag").job(job)
    assert name in [each["path"].rpartition("/")[2] for each in report["sources"]]
    assert not any("stderr" in gap["message"] for each in report["findings"] for gap in each["gaps"])


@pytest.mark.parametrize(("target", "is_named"), [("gone.csv", True), ("run.sh", False)])
def test_a_missing_input_may_be_a_link_to_nothing(tmp_path, target, is_named):
    folder = shutil.copytree(recording("user-faults-25") / "home/alice/link", tmp_path / "link")
    (folder / "data.csv").symlink_to(target)
    [found] = Logs(folder).job("14.0")["findings"]
    assert (f"a symbolic link to {target}" in " ".join(found["notes"])) is is_named
    assert ("ln -sf" in found["remedy"]) is is_named


@pytest.mark.parametrize(("arguments", "is_a_list"), [("['-n', '3']", True), ("-n [3]", False)])
def test_arguments_may_be_a_python_list(tmp_path, arguments, is_a_list):
    folder = shutil.copytree(recording("user-faults-25") / "home/alice/x126quiet", tmp_path / "run")
    (folder / "job.sub").write_text(f"arguments = {arguments}\nlog = job.log\nqueue\n")
    [found] = Logs(folder).job("13.0")["findings"]
    assert ("Python list" in " ".join(found["notes"])) is is_a_list
