"""What an operator meets on a first start, or with a setting wrong."""

import re

import pytest

from tests.service.deployment import Api, Deployment, expect
from tests.service.servers import PATIENCE, free_port

pytestmark = pytest.mark.slow


def test_with_no_settings_an_admin_key_is_made_and_shown_once(tmp_path):
    with Deployment(tmp_path, bootstrap_key="") as service:
        service.server.terminate()
        assert service.server.wait(PATIENCE) == 0
        service.start_server()
        (key,) = re.findall(r"shown only this once: (\S+)", service.log.read_text())
        expect(200, Api(service.url, key).get("/v1/jobs"))
        assert "already in use" in service.command("serve", "--port", service.port, status=2)
        assert service.data_dir.stat().st_mode & 0o077 == 0
        assert (service.data_dir / "master.key").stat().st_mode & 0o077 == 0


def test_a_wrong_setting_is_named_and_no_secret_is_shown(tmp_path):
    service, port = Deployment(tmp_path), free_port()
    for command, settings, words in [
        ("worker", {}, "SYNTHGATE_BROKER_URL"),
        ("worker", {"broker_url": f"redis://127.0.0.1:{port}"}, "synthgate migrate"),
        ("migrate", {"database_url": f"postgresql://me:hunter2@127.0.0.1:{port}/x"}, "database"),
        ("migrate", {"master_key": "hunter2"}, "SYNTHGATE_MASTER_KEY"),
        ("migrate", {"s3_endpoint": f"127.0.0.1:{port}"}, "s3_endpoint"),
        ("migrate", {"job_seconds": "hunter2"}, "job_seconds"),
    ]:
        printed = service.command(command, status=2, **settings)
        assert words in printed
        assert "hunter2" not in printed
        assert "Traceback" not in printed
