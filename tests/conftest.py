import pytest

from tests.needs import SHARED_DATA, need

pytest_plugins = ["tests.service.fixtures"]


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets."""
    need(SHARED_DATA.is_dir(), f"the public data sets are not at {SHARED_DATA}")
    return SHARED_DATA
