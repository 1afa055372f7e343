"""Fixtures for every test of the service. Each server starts once, when a test first needs it."""

import pytest

from synthgate.service.auth.service import authenticate, bootstrap
from synthgate.service.context import Context
from synthgate.service.installation import migrate
from synthgate.service.settings import Settings
from tests.service.deployment import ADMIN_KEY, Deployment, cohort_csv
from tests.service.servers import Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """`synthgate serve` on SQLite. Tests share it, so none may stop it or count all its rows."""
    with Deployment(tmp_path_factory.mktemp("embedded")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def scaled(tmp_path_factory, postgres):
    """The same on Postgres and Redis, with a Celery worker."""
    with Redis() as redis:
        urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
        with Deployment(tmp_path_factory.mktemp("scaled"), **urls) as deployment:
            deployment.redis = redis
            yield deployment


@pytest.fixture(scope="session", params=["embedded", "scaled"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def cohort(embedded):
    """A small dataset on the embedded service."""
    return embedded.api.upload(cohort_csv(), "cohort.csv")


@pytest.fixture(scope="session")
def finished_job(embedded, cohort):
    return embedded.api.run(cohort, population_size=100_000)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """The `Context` of a new, migrated store with no process on it, for service functions."""
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None
    context = Context(
        Settings(data_dir=tmp_path / "data", database_url=url, bootstrap_key=ADMIN_KEY)
    )
    migrate(context)
    with context.transaction() as tx:
        bootstrap(tx)
    yield context
    context.engine.dispose()


@pytest.fixture
def admin(store):
    """The `Caller` of the first key in `store`."""
    with store.transaction() as tx:
        return authenticate(tx, ADMIN_KEY)
