import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.needs import SHARED_DATA, need

pytest_plugins = ["tests.noise", "tests.service.fixtures"]

# The same examples on every run, and no limit on their time.
settings.load_profile("ci")
# Hypothesis would also draw on the constants of our modules that earlier tests happened to import.
providers.is_local_module_file = lambda path: False


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets."""
    need(SHARED_DATA.is_dir(), f"the public data sets are not at {SHARED_DATA}")
    return SHARED_DATA
