import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from synthgate.engine.synthesis import private
from synthgate.engine.synthesis.private.budget import DEFAULT_DELTA, Spend, largest_rho, spend
from synthgate.engine.synthesis.private.holdout import held_out_privately
from synthgate.engine.synthesis.private.options import PrivateOptions
from synthgate.errors import InputError, LimitError


@pytest.mark.parametrize(("delta", "rho"), [(1e-9, 0.014973), (1e-5, 0.030557)])
def test_rho_of_epsilon_one(delta, rho):
    assert largest_rho(1, delta) == pytest.approx(rho, abs=1e-6)


def test_a_job_spends_its_epsilon_and_the_default_delta():
    assert spend(None, None) is None
    assert spend(2, None) == Spend(epsilon=2, delta=DEFAULT_DELTA)
    assert spend(2, 1e-6).delta == 1e-6


def test_auto_chooses_by_width_alone():
    assert [private.choose(columns).name for columns in (1, 50, 51)] == ["aim", "aim", "mst"]


def test_the_private_holdout_is_a_fresh_fifth_of_whole_people():
    person = np.arange(40_000) // 2
    first, second = held_out_privately(person), held_out_privately(person)
    assert np.array_equal(first[::2], first[1::2])
    assert first.mean() == pytest.approx(0.2, abs=0.02)
    assert (first & second).mean() == pytest.approx(0.04, abs=0.01)


@pytest.mark.parametrize(
    "domain",
    [
        {},
        {"min": 1},
        {"min": 2, "max": 1},
        {"min": 0, "max": "2020-01-01"},
        {"min": 0, "max": 1, "values": [1]},
        {"values": []},
    ],
)
def test_a_malformed_domain_is_refused(domain):
    with pytest.raises(ValidationError):
        PrivateOptions(domain={"x": domain})


@pytest.mark.parametrize(
    ("domain", "types", "code"),
    [
        ({"min": 0, "max": 1}, {"y": "number"}, "unknown_column"),
        ({"min": 0, "max": 1}, {"x": "category"}, "invalid_domain"),
        ({"min": 0, "max": 1}, {"x": "date"}, "invalid_domain"),
        ({"values": ["a"]}, {"x": "integer"}, "invalid_domain"),
        ({"min": "2020-01-01", "max": "2021-01-01"}, {"x": "number"}, "invalid_domain"),
    ],
)
def test_a_domain_must_suit_its_column(domain, types, code):
    with pytest.raises(InputError) as raised:
        PrivateOptions(domain={"x": domain}).check(types)
    assert (raised.value.code, raised.value.column) == (code, "x")


def test_too_wide_a_table_is_refused():
    with pytest.raises(LimitError, match="at most 200 columns"):
        PrivateOptions().check({str(number): "integer" for number in range(201)})


def test_the_base_install_needs_no_extra():
    code = (
        "import sys, synthgate.engine.assessment;"
        "sys.exit(bool({'jax', 'optax', 'opendp', 'dp_accounting'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
