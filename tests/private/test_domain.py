import numpy as np
import pytest

from synthgate.engine.roles import Roles
from synthgate.engine.tables.table import DAY, Style
from synthgate.errors import InputError
from tests.needs import need_extra
from tests.private.fitting import fit, numbers, sample, spelt, table_of, words

need_extra("dp", "opendp")
pytestmark = pytest.mark.usefixtures("seeded_noise")

ROWS = 6000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def released(column, epsilon=3.0, **domain):
    options = {"domain": {column.name: domain}} if domain else {}
    return sample(fit("privbayes", table_of(column), epsilon, **options), ROWS)[column.name]


@pytest.mark.parametrize(("epsilon", "runs"), [(1, 100), (1000, 5)])
def test_what_one_person_has_appears_in_no_run(epsilon, runs, rng):
    real = table_of(
        words("diagnosis", ["kuru", *rng.choice(["flu", "cold"], 2999)]),
        numbers("age", [117.25, *rng.integers(18, 91, 2999)], decimals=2),
        numbers("balance", [-5e8, *rng.integers(0, 40, 2999) * 100], "integer"),
    )
    for _ in range(runs):
        release = sample(fit("privbayes", real, epsilon), 1000)
        assert spelt(release["diagnosis"]) == {"flu", "cold"}
        assert release["age"].values.max() < 117
        assert (release["age"].type, release["age"].style) == ("integer", Style())
        assert release["balance"].values.min() > -5e7


@pytest.mark.parametrize(
    ("type", "draw", "style"),
    [
        ("number", lambda rng: rng.lognormal(8, 1, ROWS).round(2), Style(decimals=2)),
        ("number", lambda rng: rng.normal(0, 0.01, ROWS).round(5), Style(decimals=5)),
        ("number", lambda rng: rng.normal(40.7, 0.1, ROWS).round(4), Style(decimals=4)),
        ("integer", lambda rng: rng.integers(-900, -100, ROWS) * 100, Style(step=100)),
        ("date", lambda rng: rng.integers(18_000, 18_700, ROWS), Style()),
        ("datetime", lambda rng: rng.integers(27e6, 28e6, ROWS) * 60, Style(step=60)),
    ],
)
def test_scale_and_precision_are_found_without_bounds(type, draw, style, rng):
    real = numbers("x", draw(rng), type, decimals=9, missing="n/a", prefix="$")
    release = released(real)
    assert (release.type, release.style) == (type, style)
    assert np.array_equal(release.rounded(release.values), release.values)
    deciles = np.arange(1, 10) / 10
    ranks = np.searchsorted(np.sort(real.values), np.quantile(release.values, deciles)) / ROWS
    assert ranks == pytest.approx(deciles, abs=0.05)


def test_a_full_range_is_not_lost_for_being_cut_into_thin_parts(rng):
    real = table_of(numbers("age", rng.integers(18, 90, 2000), "integer"))
    counted = [fit("privbayes", real, 0.75).codec.columns[0].weights.sum() for _ in range(40)]
    assert np.quantile(counted, 0.2) > 0.92 * real.rows


def test_first_days_of_months_stay_so(rng):
    days = rng.integers(0, 600, ROWS).astype("M8[M]").astype("M8[D]").astype(float)
    release = released(numbers("x", days * DAY, "datetime")).values.astype("M8[s]")
    assert np.array_equal(release, release.astype("M8[M]"))


def test_sentinels_gaps_and_infinities(rng):
    values = rng.choice([-8, 99_999, np.nan, np.inf, 0], ROWS, p=[0.1, 0.1, 0.15, 0.05, 0.6])
    values[values == 0] = rng.integers(100, 900, np.sum(values == 0))
    release = released(numbers("x", values, "integer"))
    shares = np.mean([release.values == -8, release.values == 99_999, release.missing], axis=1)
    assert shares == pytest.approx([0.1, 0.1, 0.2], abs=0.03)


def test_empty_and_constant_columns_are_carried_through():
    real = table_of(
        numbers("empty", [np.nan] * 500), words("none", [None] * 500), numbers("same", [2.5] * 500)
    )
    release = sample(fit("aim", real, 20), 50)
    assert release["empty"].missing.all()
    assert release["none"].missing.all()
    assert set(release["same"].values) == {2.5}


def test_public_bounds_hold_even_with_few_rows(rng):
    for rows in (5, ROWS):
        ages = released(numbers("x", rng.normal(50, 30, rows)), 1, min=20, max=70, decimals=1)
        assert ages.values.min() >= 20
        assert ages.values.max() <= 70
        assert ages.style == Style(decimals=1)
    days = numbers("x", rng.integers(18_000, 19_000, ROWS), "date")
    days = released(days, min="2020-01-01", max="2020-12-31").values
    assert (days.min(), days.max()) == (18_262, 18_627)


def test_only_public_values_are_released(rng):
    real = words("x", rng.choice(["a", "b", "secret"], ROWS, p=[0.45, 0.45, 0.1]))
    model = fit("mst", table_of(real), 1, domain={"x": {"values": ["b", "a", "unseen"]}})
    assert {"a", "b"} <= spelt(sample(model)["x"]) <= {"a", "b", "unseen"}
    assert "'x', about" in model.notes[0]
    codes = released(numbers("x", rng.integers(1, 4, ROWS), "integer"), values=[1, 2, 3])
    assert set(codes.values) == {1, 2, 3}


def test_public_values_that_miss_the_data_are_an_error():
    with pytest.raises(InputError, match="Spell them"):
        released(words("x", ["Male", "Female"] * 500), values=["M", "F"])


@pytest.mark.parametrize("column", [words("x", ["a", "b"] * 20), numbers("x", range(40))])
def test_too_small_a_budget_names_the_column(column):
    with pytest.raises(InputError, match="too small to estimate the domain of 'x'") as raised:
        released(column, 0.05)
    assert raised.value.code == "budget_too_small"


@pytest.mark.parametrize("cap", [1, 3])
def test_each_persons_rows_are_capped(cap):
    real = table_of(words("x", ["usual"] * 2000 + ["own"] * 5000))
    people = np.append(np.arange(2000) // 4, [500] * 5000)
    given = {"roles": Roles(person_id="id")}
    model = fit("mst", real, 100, people=people, rows_per_person=cap, given=given)
    assert spelt(sample(model)["x"]) == {"usual"}
    assert model.rows == pytest.approx(501 * cap, rel=0.05)
    assert f"At most {cap} " in model.notes[-1]
