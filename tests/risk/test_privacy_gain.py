from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from synthgate.engine.policy import Policy
from synthgate.engine.risk.gain.findings import PrivacyGainSettings
from synthgate.engine.risk.gain.measure import privacy_gain
from synthgate.engine.risk.gain.shadow import play
from synthgate.engine.study import Study
from tests.building import related_rows

POLICY = Policy()
QUICK = {"rows": 100, "fits": 12, "samples": 2}


@pytest.fixture(scope="module")
def study():
    real = related_rows(1000, 0)
    for name, value in {"age": 115, "income": 900, "group": 7}.items():
        real[name].values[41] = value
    return Study(real, real)


def copying(table, rows, rng):
    return table.take(np.arange(rows) % table.rows)


def ignoring(table, rows, rng):
    return related_rows(rows, rng)


def test_a_copier_exposes_everybody(study):
    settings = PrivacyGainSettings(outliers=1, random=1, **QUICK)
    result = privacy_gain(study, POLICY, settings, copying)
    assert (result.targets[0].row, result.targets[0].kind) == (42, "outlier")
    assert result.outliers.value == 0
    assert result.random.value < 0.05
    assert result.low > 0.6


def test_a_model_that_ignores_its_data_is_a_coin_flip(study):
    settings = PrivacyGainSettings(outliers=2, random=0, **QUICK)
    result = privacy_gain(study, POLICY, settings, ignoring)
    assert result.outliers.low < 0.25 < result.outliers.high
    assert (result.low, result.random) == (0, None)


@pytest.mark.parametrize("features", ["naive", "histogram"])
def test_the_features_of_the_paper_find_an_outlier(study, features):
    settings = PrivacyGainSettings(outliers=1, random=0, features=features, **QUICK)
    assert privacy_gain(study, POLICY, settings, copying).outliers.value < 0.1


def test_the_attacker_cannot_win_by_recognising_a_shadow_model():
    def observe(member, rng):
        return np.tile(rng.normal(size=3), (10, 1))

    first, again = (play(observe, 20, np.random.default_rng(0), 0.95) for _ in range(2))
    assert first == again
    assert first.low < 0.5 < first.high


def test_a_few_people_are_too_few(study):
    small = replace(study, training=study.training.take(slice(3)))
    assert privacy_gain(small, POLICY, PrivacyGainSettings(), copying).status == "not_applicable"


@pytest.mark.parametrize("fields", [{"outliers": 0, "random": 0}, {"fits": 1}, {"rows": 10**6}])
def test_bad_settings_are_refused(fields):
    with pytest.raises(ValidationError):
        PrivacyGainSettings(**fields)
