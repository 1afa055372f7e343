import json

import pytest

from tests.needs import need_extra
from tests.secure.members import expression, saved, secure
from tests.service.deployment import expect

FIGURES = {"model": "cnn", "accuracy": 1, "plaintext_accuracy": 1, "seconds": 2, "local": False}


def test_nothing_but_the_figures_is_taken(office):
    for wrong in ({"weights": [1]}, {"accuracy": 1.5}, {"model": "a patient's name"}):
        expect(422, office.analyst.post("/v1/secure-runs", json=FIGURES | wrong))
    office.analyst.make("/secure-runs", **FIGURES)
    assert [event["details"] for event in office.reviewer.events("secure_run")] == [FIGURES]


@pytest.mark.slow
def test_the_command_records_its_figures(embedded, tmp_path):
    need_extra("secure", "mpyc", "gmpy2")
    analyst, table = embedded.api.with_role("analyst"), saved(expression(), tmp_path)
    options = ["--label=label", "--local", "--epochs=2", "--json", f"--url={embedded.url}"]
    done = secure("train", table, *options, env={"SYNTHGATE_API_KEY": analyst.key})
    assert done.exit_code == 0, done.output
    query = {"actor_id": analyst.get("/v1/me").json()["id"]}
    (event,) = expect(200, embedded.api.get("/v1/audit", params=query))["items"]
    assert event["action"] == "secure_run.recorded"
    assert event["details"] == {name: json.loads(done.stdout)[name] for name in FIGURES}
