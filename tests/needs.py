"""Tests skip where a server, an extra or the public data is absent, but never in CI."""

import importlib.util
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED_DATA = Path(os.environ.get("SYNTHGATE_TEST_DATA", ROOT.parent / "shared" / "data"))


def need(present, reason):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip: {reason}")
    pytest.skip(reason, allow_module_level=True)


def need_extra(extra, *modules):
    need(all(map(importlib.util.find_spec, modules)), f"the {extra} extra is not installed")
