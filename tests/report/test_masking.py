import json
import zipfile

import pytest

from condor_trace.report.masking import mask
from tests.support import logs_of, run

SECRET = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
CARRIERS = [
    f"ClaimId (<192.0.2.31:9618?sock=startd_1>#1798195835#15#{SECRET}) not found",
    f'<192.0.2.31:9618>#1798195835#15#[Encryption="YES";Integrity="YES";]{SECRET}',
    f'[ Owner = "alice"; TransferKey = "{SECRET}"; Cpus = 1 ]',
    f'Capability = "{SECRET}"',
    f'_condor_privSomething = "{SECRET}"',
    f"sent TransKey=1#{SECRET}",
    f"ERROR Failed to switch to new filetrans server, sock=x key={SECRET}",
    f"KEYPRINTF: [24] {SECRET}",
    f"SharedPortServer: failed to connect to @{SECRET}/startd_1",
    f"token eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.{SECRET} expired",
    f"https://store.example.org/a?X-Amz-Signature={SECRET}&x=1",
    f"https://alice:{SECRET}@store.example.org/a",
    f'Environment = "HOME=/home/alice DB_PASSWORD={SECRET}"',
    f"About to exec /bin/fetch --token {SECRET}",
    f"Authorization: Bearer {SECRET}",
]


@pytest.mark.parametrize("text", CARRIERS)
def test_the_secret_goes_and_the_rest_stays(text):
    assert SECRET[8:] not in mask(text)
    assert mask(text).startswith(text[:5])
    assert mask(mask(text)) == mask(text)


def test_an_old_decimal_claim_id():
    assert mask("(<192.0.2.31:4711>#1209121234#7#1804289383)") == "(<192.0.2.31:4711>#1209121234#7#...)"


@pytest.mark.parametrize(
    "text", ["ap1.example.org#215.13#1798195998", "<192.0.2.31:9618>#1798195835#15#...", "using method IDTOKENS."]
)
def test_what_is_public_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "words",
    [
        "job 1.0",
        "job 1.0 --raw",
        "job 1.0 --json",
        "job 1.0 --html -",
        "pool",
        "pool --json",
        "pool --html -",
        "user alice",
        "events",
        "sources --json",
    ],
)
def test_no_output_shows_a_secret(words, story):
    for number, text in enumerate(CARRIERS):
        story.begin(10 * number, "1.0")
        story.shadow(10 * number, "1.0", f"A new message: {text}")
        story.shadow(10 * number + 1, "1.0", f"Job 1.0 going into Hold state (code 13,2): {text}")
        story.end(10 * number + 1, "1.0", 112)
    output = run(*words.split(), story.write()).output
    assert "masked" in output or "#..." in output
    assert SECRET[8:24] not in output


def test_a_real_claim_id_is_in_neither_json_nor_bundle(tmp_path):
    folder = logs_of("crashes-23")
    line = next(
        line for line in (folder / "ap1/ShadowLog").read_text().splitlines() if "locateStarter(): ClaimId" in line
    )
    secret = line.partition(") and GlobalJobId")[0][-32:]
    report = run("job", "2.0", "--raw", "--json", folder).stdout
    assert "locateStarter(): ClaimId" in json.dumps(json.loads(report))
    run("bundle", "2.0", "-o", tmp_path / "job.zip", folder)
    with zipfile.ZipFile(tmp_path / "job.zip") as archive:
        assert secret not in report + "".join(archive.read(name).decode() for name in archive.namelist())
