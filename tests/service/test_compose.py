"""The compose file is valid, and its own commands and settings run a job as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from synthgate.service.encryption import new_master_key
from tests.needs import ROOT, need
from tests.service.deployment import ADMIN_KEY, Deployment, cohort_csv
from tests.service.servers import PATIENCE, Redis, until

SECRETS = {
    "POSTGRES_PASSWORD": "for-postgres",
    "REDIS_PASSWORD": "for-redis",
    "SYNTHGATE_MASTER_KEY": new_master_key(),
    "SYNTHGATE_BOOTSTRAP_KEY": ADMIN_KEY,
}


def compose_config(secrets):
    need(shutil.which("docker-compose"), "docker-compose is not on the PATH")
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **secrets}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    done = compose_config({name: value for name, value in SECRETS.items() if name != secret})
    assert done.returncode != 0
    assert secret in done.stderr


def test_only_the_api_is_published_and_all_that_stays_up_is_checked(services):
    assert set(services) == {"postgres", "redis", "migrate", "api", "worker"}
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]
    assert [port["host_ip"] for s in services.values() for port in s.get("ports", [])] == [
        "127.0.0.1"
    ]
    assert re.findall(r"^USER (.+)", (ROOT / "Dockerfile").read_text(), re.M) == ["10001"]


@pytest.mark.slow
def test_its_commands_and_settings_run_a_job(services, postgres, tmp_path):
    redis, stack = Redis(), Deployment(tmp_path)
    database = postgres.new_database().rpartition("/")[2]
    here = {
        "postgres:5432/synthgate": f"127.0.0.1:{postgres.port}/{database}",
        "redis:6379": f"127.0.0.1:{redis.port}",
        "/data": str(stack.data_dir),
        "0.0.0.0": "127.0.0.1",
        "8000": str(stack.port),
        "python": sys.executable,
    }

    def local(texts):
        """With the containers' addresses and paths changed to this machine's, and nothing else."""
        return [re.sub("|".join(map(re.escape, here)), lambda m: here[m[0]], t) for t in texts]

    def check_of(name):
        return local(services[name]["healthcheck"]["test"][1:])

    settings = services["api"]["environment"]
    assert settings == services["worker"]["environment"] == services["migrate"]["environment"]
    names = [name.removeprefix("SYNTHGATE_").lower() for name in settings]
    stack.settings = dict(zip(names, local(settings.values()), strict=True))
    redis.command = lambda: [*services["redis"]["command"], *Redis.command(redis)[1:]]
    ping = [*check_of("redis")[:1], "-p", str(redis.port), *check_of("redis")[1:]]
    for_redis = os.environ | services["redis"]["environment"]
    redis.answers = lambda: subprocess.call(ping, env=for_redis) == 0

    with redis:
        try:
            ready, *options = check_of("postgres")
            subprocess.check_call([postgres.bin / ready, *options, f"--port={postgres.port}"])
            stack.command(*services["migrate"]["command"])
            running = [stack.spawn(*local(services[name]["command"])) for name in ("api", "worker")]
            until(
                lambda: subprocess.run(check_of("api"), capture_output=True).returncode == 0, "api"
            )
            stack.command(*check_of("worker")[1:])
            assert stack.api.run(stack.api.upload(cohort_csv()))["result"]["verdict"]
            for process in running:
                process.terminate()
            assert [process.wait(PATIENCE) for process in running] == [0, 0]
        finally:
            stack.__exit__()
