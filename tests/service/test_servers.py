"""Postgres, Redis and the settings as operators really have them."""

import subprocess
import traceback

import psycopg
import pytest
from fastapi.testclient import TestClient
from kombu.exceptions import OperationalError
from sqlalchemy import text
from structlog.testing import capture_logs

from synthgate.errors import SynthgateError
from synthgate.service.api import create_app
from synthgate.service.auth.service import bootstrap
from synthgate.service.context import Context
from synthgate.service.db import database_url
from synthgate.service.installation import migrate
from synthgate.service.settings import Settings, misspelt_settings
from synthgate.service.tasks.broker import celery_app
from tests.service.deployment import ADMIN_KEY, expect
from tests.service.servers import Redis, free_port

KEY = {"name": "Łucja 山田", "role": "analyst"}


def run(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        return [connection.execute(statement) for statement in statements][-1]


def serving(url, folder):
    store = Context(Settings(data_dir=folder, database_url=url, bootstrap_key=ADMIN_KEY))
    migrate(store)
    with store.transaction() as tx:
        bootstrap(tx)
    return store, TestClient(create_app(store), headers={"Authorization": f"Bearer {ADMIN_KEY}"})


def test_a_database_made_without_a_locale_holds_any_name(postgres, tmp_path):
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    _, api = serving(url, tmp_path)
    expect(201, api.post("/v1/keys", json=KEY))
    assert api.get("/v1/keys").json()["items"][0]["name"] == KEY["name"]


def test_a_database_that_cannot_hold_every_name_is_refused(postgres, tmp_path):
    url = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(SynthgateError, match="UTF8"):
        serving(url, tmp_path)


def test_the_urls_options_hold_but_cannot_weaken_the_locks(postgres, tmp_path):
    run(url := postgres.new_database(), "CREATE SCHEMA gate")
    options = "-csearch_path%3Dgate%20-cdefault_transaction_isolation%3Dserializable"
    store, _ = serving(f"{url}?options={options}", tmp_path)
    assert run(url, "SELECT name FROM gate.projects").fetchall() == [("default",)]
    with store.transaction() as tx:
        assert tx.scalar(text("SHOW transaction_isolation")) == "read committed"
        assert tx.scalar(text("SHOW idle_in_transaction_session_timeout")) == "30s"


def test_dropped_connections_pass_unnoticed_and_a_standby_is_an_outage(postgres, tmp_path):
    _, api = serving(url := postgres.new_database(), tmp_path)
    name = url.rpartition("/")[2]
    drop = f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'"
    run(postgres.url(), drop)
    expect(201, api.post("/v1/keys", json=KEY))
    run(postgres.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on", drop)
    with capture_logs():
        expect(503, api.post("/v1/keys", json=KEY), "database_failed")


def test_a_broker_url_without_its_scheme_is_refused():
    with pytest.raises(SynthgateError, match="redis://"):
        celery_app("127.0.0.1:6379")


def test_redis_over_tls_must_have_a_trusted_certificate(tmp_path):
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", free_port()
    make = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *make.split(), *files], check=True, capture_output=True)
    tls = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    tls += ["--tls-key-file", key, "--tls-cert-file", certificate]
    redis = Redis()
    redis.command = lambda: [*Redis.command(redis), *tls]

    def connect(query=""):
        with celery_app(f"rediss://127.0.0.1:{port}/0{query}").connection_for_write() as link:
            link.ensure_connection(max_retries=0)

    with redis:
        connect(f"?ssl_ca_certs={certificate}")
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            connect()


@pytest.mark.parametrize("url", ["hunter2", "postgres://me:hunter2", "postgres://me:a@hunter2@h/x"])
def test_a_malformed_database_url_is_refused_without_being_quoted(url):
    with pytest.raises(SynthgateError, match="SYNTHGATE_DATABASE_URL") as refusal:
        database_url(Settings(database_url=url))
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_a_misspelt_setting_is_noticed(monkeypatch):
    for name in ("RETENTION_DAY", "LIMITS__ROWS", "DATA_DIR", "API_KEY", "URL", "DATABASE_PORT"):
        monkeypatch.setenv(f"SYNTHGATE_{name}", "1")
    assert misspelt_settings() == {"SYNTHGATE_RETENTION_DAY": "SYNTHGATE_RETENTION_DAYS"}
