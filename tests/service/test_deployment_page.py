"""The examples of docs/deployment.md, with only their paths, ports and addresses changed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from synthgate.service.encryption import MasterKeys
from synthgate.service.settings import Settings
from tests.manual import blocks, shell
from tests.needs import ROOT
from tests.service.deployment import Api, cohort_csv, expect
from tests.service.servers import PATIENCE, Redis, free_port, until
from tests.service.test_compose import compose_config

pytestmark = pytest.mark.slow

ALONE, SCALED, COMPOSE, BACKUP, RESTORE = blocks("docs/deployment.md", "sh")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@contextmanager
def serving(script):
    """The service that the script leaves running, with the key that it prints."""
    port, log = free_port(), Path("log")
    command = ["bash", "-euc", f"{script.replace('--port 8000', f'--port {port}')}\nwait"]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        until(lambda: process.poll() is not None or "Synthgate is at" in log.read_text(), "serve")
        assert process.poll() is None, log.read_text()
        (key,) = re.findall(r"shown only this once: (\S+)", log.read_text())
        yield Api(f"http://127.0.0.1:{port}", key)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait(PATIENCE)


def succeeds(script):
    done = shell(script)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_on_one_machine_behind_a_proxy():
    with serving(ALONE) as api:
        expect(200, api.get("/readyz"))
        assert Path("synthgate-data/master.key").exists()
        page = api.get("/sign-in", headers={"X-Forwarded-Proto": "https"})
        assert "Secure" in page.headers["set-cookie"]


def test_scaled_out_rotated_backed_up_and_restored(postgres, tmp_path):
    with Redis() as redis:
        here = {
            "/var/lib": str(tmp_path),
            "/backups": str(tmp_path / "backups"),
            "postgresql://synthgate:PASSWORD@localhost/synthgate": postgres.new_database(),
            "postgresql://synthgate:PASSWORD@localhost/restored": postgres.new_database(),
            "redis://localhost:6379/0": redis.url,
        }

        def local(script):
            return re.sub("|".join(here), lambda found: here[found[0]], script)

        exports = "".join(re.findall(r"^export .*\n", SCALED, re.MULTILINE))
        with serving(local(SCALED)) as api:
            job = api.run(api.upload(cohort_csv(100)))
            certificate = expect(200, api.get(f"/v1/jobs/{job['id']}/certificate"))
            rotate = "synthgate rotate-key\nsynthgate rotate-signing-key\n"
            assert "store is ready" in succeeds(local(exports + rotate + BACKUP + RESTORE))
            again = expect(200, api.get(f"/v1/jobs/{job['id']}/certificate"))
            assert again["statement"] == certificate["statement"]
            assert again["jws"] != certificate["jws"]
            assert expect(200, api.get("/v1/audit/verify"))["intact"]
    assert len(list(Path("restored/files/datasets").rglob("release.*"))) == 3


def test_the_secrets_for_compose_are_private_and_never_overwritten():
    without_engine = f"docker() {{ :; }}\n{COMPOSE}"
    succeeds(without_engine)
    secrets = Path(".env").read_text()
    assert Path(".env").stat().st_mode & 0o077 == 0
    assert shell(without_engine).returncode != 0
    assert Path(".env").read_text() == secrets
    settings = dict(line.split("=", 1) for line in secrets.splitlines())
    assert compose_config(settings).returncode == 0
    assert MasterKeys(Settings(master_key=settings["SYNTHGATE_MASTER_KEY"])).cipher


def test_every_setting_is_described():
    pages = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("deployment", "governance"))
    assert [name for name in Settings.model_fields if name.upper() not in pages] == []
