import shutil

import pytest

from synthgate.service.auth.service import bootstrap
from synthgate.service.context import Context
from synthgate.service.installation import migrate
from synthgate.service.settings import Settings
from tests.access.office import Office
from tests.service.deployment import ADMIN_KEY


def installed(folder, url=None):
    context = Context(Settings(data_dir=folder, database_url=url, bootstrap_key=ADMIN_KEY))
    migrate(context)
    with context.transaction() as tx:
        bootstrap(tx)
    return context


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    """A data folder to copy, which is quicker than migrating."""
    folder = tmp_path_factory.mktemp("blank")
    installed(folder).engine.dispose()
    return folder


@pytest.fixture
def context(blank, tmp_path):
    folder = shutil.copytree(blank, tmp_path / "data")
    context = Context(Settings(data_dir=folder, bootstrap_key=ADMIN_KEY))
    yield context
    context.engine.dispose()


@pytest.fixture
def office(context):
    return Office(context)


@pytest.fixture
def postgres_office(postgres, tmp_path):
    context = installed(tmp_path / "data", postgres.new_database())
    yield Office(context)
    context.engine.dispose()


@pytest.fixture(params=["office", pytest.param("postgres_office", marks=pytest.mark.slow)])
def either_office(request):
    return request.getfixturevalue(request.param)
