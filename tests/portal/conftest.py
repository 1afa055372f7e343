import pytest

from tests.access.conftest import blank, context, office  # noqa: F401
from tests.portal.browsing import Visitor


@pytest.fixture
def as_(office):  # noqa: F811
    """Signs in the office's person of a role."""
    return lambda role: Visitor(office.app, getattr(office, role).key)
