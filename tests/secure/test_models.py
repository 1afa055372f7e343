"""The models in the clear, against independent references."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from synthgate.errors import InputError
from synthgate.secure import models
from synthgate.secure.classifier import Scaling, labels_of, targets_of
from synthgate.secure.fixed import Fixed


def test_the_sigmoid_is_near_the_logistic_function():
    x = np.linspace(-30, 30, 2001)[None]
    assert np.abs(models.sigmoid(Fixed.clear(x)).numbers() - expit(x)).max() < 0.04


def test_the_inverse_root_converges_over_its_range():
    x = np.geomspace(1 / 16, 128**2)[None]
    assert models.inverse_root(Fixed.clear(x)).numbers() == pytest.approx(x**-0.5, rel=1e-3)


def test_numbers_that_would_overflow_on_shares_are_refused():
    with pytest.raises(InputError, match="too large"):
        Fixed.clear(np.array([[200.0]])).is_positive()


def test_cnn_gradients_match_finite_differences(monkeypatch):
    monkeypatch.setattr(models, "sigmoid", lambda x: Fixed.clear(expit(x.numbers())))
    rng = np.random.default_rng(0)
    windows, y = rng.normal(size=(64, 3)), rng.integers(2, size=(8, 1))
    shapes = {"kernel": (3, 4), "dense": (32, 1), "bias": (1, 1)}
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}

    def loss(kernel, dense, bias):
        z = windows @ kernel
        normal = (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0) + models.VARIANCE_FLOOR)
        odds = np.maximum(normal, 0).reshape(8, -1) @ dense + bias
        return np.sum(np.logaddexp(0, odds) - y * odds)

    stored = weights | {"kernel": weights["kernel"] * 4}  # a kernel of 3 is scaled by 1/4
    gradients = models.cnn_gradients(
        {name: Fixed.clear(matrix) for name, matrix in stored.items()},
        Fixed.clear(windows),
        Fixed.clear(y),
    )
    for name, matrix in weights.items():
        step = rng.normal(size=matrix.shape) * 1e-6
        change = loss(**weights | {name: matrix + step}) - loss(**weights)
        assert np.sum(gradients[name].numbers() * step) == pytest.approx(change, rel=1e-3)


def test_logistic_regression_approaches_the_maximum_likelihood():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3)) * 0.9
    y = (rng.random(400) < expit(x @ [1.0, -1.0, 0.0] + 0.5)).astype(int)
    *_, weights = models.MODELS["logistic"].fit(Fixed.clear(x), targets_of(y, 2), 100)
    reference = LogisticRegression(alpha=1e-6).fit(x, y)
    assert pytest.approx(reference.coef_, abs=0.08) == weights["dense"].numbers().T
    assert weights["bias"].numbers()[0] == pytest.approx(reference.intercept_, abs=0.08)


@pytest.mark.parametrize("features", [1, 5, 9, 1001])
def test_the_windows_of_the_cnn_cover_every_feature(features):
    windows = models._windows(Fixed.clear(np.arange(features)[None]))
    assert set(windows.numbers().flat) == set(range(features))


@pytest.mark.parametrize("features", [1, 2, 5, 9, 1001])
@pytest.mark.parametrize("name", models.MODELS)
def test_a_model_finds_signal_in_the_last_features(name, features):
    rng = np.random.default_rng(0)
    y = np.arange(130) % 2
    values = rng.normal(size=(130, features))
    values[:, -max(1, features // 10) :] += 6 * y[:, None]
    x = Scaling.fit(values[:90]).apply(values)
    model = models.MODELS[name]
    *_, weights = model.fit(x[:90], targets_of(y[:90], 2), model.epochs)
    assert np.mean(labels_of(model.score(weights, x[90:]).numbers()) == y[90:]) >= 0.9


def test_the_overall_level_is_damped_only_where_it_moves_all_features():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 100))
    assert Scaling.fit(values).damping < 0.1
    assert Scaling.fit(values + rng.normal(size=(200, 1))).damping == 0.75
    assert Scaling(centre=[0], factor=[1]).damping == 0.75  # as in files saved without it


def test_scaling_bounds_gaps_constants_and_outliers():
    training = np.array([[1, 0.1, np.nan, 1], [2, 0.1, np.nan, np.inf], [4, 0.1, np.nan, 3]])
    scaling = Scaling.fit(training)
    rows = np.array([[1e300, 9, 5, np.nan], [np.nan, 9, 5, -np.inf]])
    outlier, unknown = scaling.apply(rows).numbers()
    assert np.mean(outlier**2) == pytest.approx(1, abs=0.02)
    assert not unknown.any()
