"""Whether a model trained on the release predicts real outcomes."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.boosting import fit_boosted
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.tables.table import Column
from synthgate.engine.threads import in_threads
from synthgate.engine.utility.measure import Measure, NotApplicable
from synthgate.engine.utility.samples import Sample, Samples

MOST_ROWS = 40_000
MOST_CLASSES, FEWEST_IN_CLASS = 4, 20
BINS = 128


class Prediction(Measure):
    """`value` is for a model trained on the release and `holdout` for one trained on real rows."""

    title: str = "Prediction of holdout rows after training on the release (higher is better)"
    target: str | None = None
    metric: Literal["auc", "r_squared"] | None = None


def outcomes(samples: Samples) -> tuple[str, list[float] | None]:
    """The target, and its commonest classes, or None if it is a quantity."""
    target = samples.study.roles.target
    if target is None or target not in samples.names or len(samples.names) < 2:
        raise NotApplicable("It needs a target that the release has, and another column.")
    column = samples.real.table[target]
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    if len(values) < 2:
        raise NotApplicable("The target has fewer than two values.")
    if column.ordered and len(values) > 2:
        return target, None
    # The AUC for a class of a handful of rows would be noise.
    usable = int((counts >= FEWEST_IN_CLASS).sum())
    classes = values[np.argsort(-counts, kind="stable")]
    return target, classes[: 1 if usable <= 2 else min(usable, MOST_CLASSES)].tolist()


def known(column: Column) -> NDArray[np.bool_]:
    return np.isfinite(column.values) & ~column.missing


def measure_prediction(samples: Samples) -> Prediction:
    """AUC, averaged over the commonest classes against the rest, or R squared for a quantity."""
    target, classes = outcomes(samples)
    if samples.holdout is None:
        raise NotApplicable("It needs holdout rows to test on.")
    binning = Binning.fit(samples.real.table.select(n for n in samples.names if n != target), BINS)

    def examples(sample: Sample) -> tuple[NDArray[np.uint8], NDArray]:
        table = sample.table.take(np.flatnonzero(known(sample.table[target]))[:MOST_ROWS])
        if table.rows < SMALL_CELL:
            raise NotApplicable("Too few rows have the target.")
        return binning.apply(table), table[target].values

    test, truth = examples(samples.holdout)
    classes = classes and [level for level in classes if level in truth]
    if truth.min() == truth.max() or classes == []:
        raise NotApplicable("The holdout rows do not vary in the target.")

    def skill(sample: Sample) -> float:
        codes, labels = examples(sample)
        if classes is None:
            predicted = fit_boosted(codes, binning, labels, regression=True).score(test)
            return float(1 - np.mean((truth - predicted) ** 2) / truth.var())
        scores = {c: fit_boosted(codes, binning, labels == c).score(test) for c in classes}
        return float(np.mean([auc(s[truth != c], s[truth == c]) for c, s in scores.items()]))

    value, real = in_threads(skill, (samples.release, samples.real))
    metric = "r_squared" if classes is None else "auc"
    return Prediction(value=value, holdout=real, target=target, metric=metric)
