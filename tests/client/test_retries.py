"""The client against a server that fails in chosen ways."""

import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
from typer.testing import CliRunner

from synthgate.cli import app
from synthgate.client import ApiError, Client, Job
from synthgate.client.sending import Sender
from tests.receivers import HANG_UP, Receiver

QUEUED = {"id": "job_1", "status": "queued", "progress": 0}
READY = {"id": "ds_1", "status": "ready"}


def writing(code):
    return 503, {"code": code, "detail": "."}, {"Retry-After": 1}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("synthgate.client.sending.time.sleep", taken.append)
    return taken


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"a\n1\n")
    return path


def test_a_job_whose_answer_is_lost_is_sent_again_under_the_same_key():
    with Receiver(HANG_UP, 502, (202, QUEUED, {})).start() as server:
        assert Client(server.url, "k").submit("ds_1").id == "job_1"
    keys = [request.headers["Idempotency-Key"] for request in server.requests]
    assert keys == [keys[0]] * 3


def test_an_upload_that_may_have_been_stored_is_not_sent_again(file):
    with Receiver(HANG_UP).start() as server, pytest.raises(ApiError, match="did not answer"):
        Client(server.url, "k").upload(file)
    assert len(server.requests) == 1


def test_an_upload_that_was_turned_away_is_sent_again_whole_after_the_pause_asked(file, pauses):
    with Receiver((429, None, {"Retry-After": 7}), (201, READY, {})).start() as server:
        assert Client(server.url, "k").upload(file).id == "ds_1"
    assert [request.body for request in server.requests] == [b"a\n1\n"] * 2
    assert pauses == [7]


def test_a_refusal_is_raised_at_once_with_its_code():
    problem = {"code": "unknown_column", "detail": "No such column.", "column": "x"}
    with Receiver((422, problem, {})).start() as server, pytest.raises(ApiError) as raised:
        Client(server.url, "k").submit("ds_1")
    error = raised.value
    assert (error.code, error.status, error.column) == ("unknown_column", 422, "x")
    assert len(server.requests) == 1


def test_it_gives_up_on_a_service_that_is_down_after_growing_pauses(pauses):
    with Receiver() as down, pytest.raises(ApiError, match="did not answer"):
        Client(down.url, "k", retries=3).job("job_1")
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


def test_waiting_for_a_file_to_be_written_uses_up_no_retry(file):
    with Receiver(*[writing("release_not_ready")] * 2, (200, "done", {})).start() as server:
        assert b"done" in Client(server.url, "k", retries=0).download("job_1", file).read_bytes()


@pytest.fixture
def clock(monkeypatch):
    """The client's own, on which each request takes as long as the service may hold it."""
    clock, send = SimpleNamespace(now=0), Sender.send

    def held(*arguments, **request):
        clock.now += request["params"]["wait"]
        return send(*arguments, **request)

    monkeypatch.setattr(Sender, "send", held)
    monkeypatch.setattr("synthgate.client.time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.mark.parametrize(("timeout", "limit"), [(None, 1800), (50, 50)])
@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (lambda client, file: client.upload(file), (202, READY | {"status": "processing"}, {})),
        (lambda client, file: client.download("job_1", file), writing("release_not_ready")),
        (lambda client, file: client.certificate("job_1", file), writing("certificate_not_ready")),
    ],
    ids=["upload", "download", "certificate"],
)
def test_a_wait_for_a_file_ends_at_its_limit(call, answer, timeout, limit, clock, file):
    with Receiver(answer).start() as server, pytest.raises(ApiError, match="worker") as raised:
        call(Client(server.url, "k", timeout=timeout), file)
    assert (raised.value.code, clock.now) == ("timeout", limit)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == b"a\n1\n"


def test_a_wait_for_a_job_ends_after_twelve_hours(clock, monkeypatch):
    def queued(_, job_id, wait):
        clock.now += wait
        return Job(**QUEUED)

    monkeypatch.setattr(Client, "job", queued)
    with pytest.raises(ApiError, match="still queued"):
        Client("http://127.0.0.1", "k").wait("job_1")
    assert clock.now == 12 * 3600


def test_a_request_outlasts_the_wait_that_it_asks_for():
    timeouts = []

    def answer(request):
        timeouts.append(request.extensions["timeout"]["read"])
        return httpx.Response(200)

    http = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
    Sender(http, retries=0).send("GET", "/jobs/job_1", params={"wait": 600})
    assert timeouts == [900]


@pytest.mark.parametrize(
    ("answers", "last"),
    [
        ([(202, READY | {"status": "processing"}, {})], ("DELETE", "/v1/datasets/ds_1")),
        ([(201, READY, {}), (202, QUEUED, {})], ("POST", "/v1/jobs/job_1/cancel")),
    ],
)
def test_a_command_that_times_out_takes_back_its_file_or_job(answers, last, file):
    with Receiver(*answers).start() as server:
        options = ["--url", server.url, "--key", "k", "--timeout", "0"]
        run = CliRunner().invoke(app, ["assess", str(file), *options])
    assert run.exit_code == 2
    assert "has a worker running" in run.stderr
    assert (server.requests[-1].method, server.requests[-1].path) == last


def test_a_download_that_is_cut_short_leaves_the_old_file_alone(file):
    cut = (200, "half", {"Content-Length": 1000})
    with Receiver(cut).start() as server, pytest.raises(ApiError):
        Client(server.url, "k", retries=1).download("job_1", file)
    assert file.read_bytes() == b"a\n1\n"
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("job", "code"),
    [
        ({"status": "failed", "error": {"code": "out_of_memory", "detail": "."}}, "out_of_memory"),
        ({"status": "cancelled"}, "cancelled"),
        ({"status": "running"}, "timeout"),
    ],
)
def test_waiting_never_returns_a_job_without_a_result(job, code):
    with Receiver((200, QUEUED | job, {})).start() as server, pytest.raises(ApiError) as raised:
        Client(server.url, "k").wait("job_1", timeout=0)
    assert raised.value.code == code


def test_the_client_and_the_help_import_no_numerical_stack():
    program = (
        "import sys, synthgate.client; from synthgate.cli import app;"
        "app(['assess', '--help'], standalone_mode=False);"
        "assert not {'numpy', 'pandas', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
