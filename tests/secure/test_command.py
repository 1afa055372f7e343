import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from synthgate.secure.samples import labelled_samples, read
from tests.secure.members import certificates, expression, saved, secure


@pytest.fixture
def service():
    """A receiver on loopback that keeps each request, and knows one key."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, body))
            self.send_response(201 if self.headers["Authorization"] == "Bearer right" else 401)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_local_run_is_called_a_demonstration_and_records_its_figures_alone(tmp_path, service):
    frame = expression(rows=15, classes=("liver", "lung", "skin"))
    table, out = saved(frame, tmp_path), tmp_path / "model.json"
    result = secure(
        *("train", table, "--label=label", "--local", "--epochs=3", "--json"),
        *("--out", out, "--url", service.url),
        env={"SYNTHGATE_API_KEY": "right"},
    )
    assert result.exit_code == 0, result.output
    assert "demonstration" in result.stderr
    report = json.loads(result.stdout)
    assert report["score_gap"] < 0.05
    figures = {"model": "logistic", "accuracy": 1, "plaintext_accuracy": 1, "local": True}
    assert service.requests == [("/v1/secure-runs", figures | {"seconds": report["seconds"]})]

    assert out.stat().st_mode & 0o077 == 0
    held_out = json.loads(out.read_text())["held_out"]
    assert len(held_out) == report["test_rows"] == 6
    assert all(frame.label[int(row) - 1] == name for row, name in held_out.items())
    reordered = saved(frame.drop(columns="label").iloc[:, ::-1], tmp_path)
    assert json.loads(secure("predict", out, reordered).stdout) == list(frame.label)


@pytest.mark.slow
def test_a_refused_record_is_an_error_that_loses_no_figures(tmp_path, service):
    options = ("--label=label", "--local", "--epochs=1", "--url", service.url, "--key=wrong")
    result = secure("train", saved(expression(), tmp_path), *options)
    assert result.exit_code == 2
    assert "Accuracy on 4 held-out rows" in result.stdout
    assert "not recorded: the service answered 401" in result.stderr


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (expression(), ["--label=label"], "either --credentials or"),
        (expression(), ["--label=label", "--credentials=absent"], "does not hold the credentials"),
        (expression(), ["--label=label", "--local", "--out=absent/model.json"], "--out must"),
        (expression(), ["--label=tissue", "--local"], "no column 'tissue'"),
        (expression(rows=30), ["--label=gene0", "--local"], "2 to 20 classes"),
        (expression().assign(label="ill"), ["--label=label", "--local"], "2 to 20 classes"),
        (expression(rows=3), ["--label=label", "--local"], "two people or more"),
        (expression(genes=0).assign(a="x"), ["--label=label", "--local"], "no numeric column"),
        (expression(rows=1001, genes=2), ["--label=label", "--local"], "at most 1,000 rows"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, frame, options, cause):
    result = secure("train", saved(frame, tmp_path), *options)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpyc", None)
    result = secure("party", tmp_path)
    assert result.exit_code == 2
    assert "synthgate[secure]" in result.stderr


def test_credentials_are_private_and_never_overwritten(tmp_path):
    identity = certificates(tmp_path) / "party1/identity.pem"
    before = identity.read_bytes()
    again = secure("certificates", tmp_path, *(f"--party=127.0.0.1:{port}" for port in (1, 2, 3)))
    assert again.exit_code == 2
    assert identity.read_bytes() == before
    assert identity.stat().st_mode & 0o077 == 0


def test_the_split_keeps_people_whole_and_ids_out_of_the_features(tmp_path):
    frame = expression(rows=40).assign(patient_id=np.arange(40) % 20 + 100, site="north")
    frame.loc[0, "label"] = None
    samples = labelled_samples(read(saved(frame, tmp_path)), "label", ["gene3"], 0)
    assert samples.features == [f"gene{number}" for number in range(24) if number != 3]
    training, test = np.split(samples.rows, [samples.training_rows])
    assert sorted([*training, *test]) == list(range(1, 40))
    assert not set(training % 20) & set(test % 20)
    assert np.bincount(np.unique(test % 20) % 2).tolist() == [3, 3]
    assert [samples.classes[each] for each in samples.labels] == list(frame.label[samples.rows])
    assert "2 (patient_id, site)" in " ".join(samples.notices)


def test_genes_that_look_like_ids_stay_features(tmp_path):
    frame, rng = expression(rows=200), np.random.default_rng(0)
    for name in ("PID1", "ID2", "ACTB"):
        frame.insert(12, name, rng.integers(10**5, 10**6, len(frame)))
    samples = labelled_samples(read(saved(frame, tmp_path)), "label", [], 0)
    assert (len(samples.features), samples.notices) == (27, [])


def test_importing_mpyc_leaves_arguments_and_logging_alone():
    code = (
        "import logging, sys, synthgate.secure.library;"
        "assert sys.argv[1:] == ['--out', '-M3'] and not logging.root.handlers"
    )
    subprocess.run([sys.executable, "-c", code, "--out", "-M3"], check=True)
