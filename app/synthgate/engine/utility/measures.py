"""Every utility measure, and the score that blends them."""

from collections.abc import Callable
from typing import Any

from synthgate.engine.frozen import Frozen
from synthgate.engine.study import Study
from synthgate.engine.threads import in_threads
from synthgate.engine.utility import (
    clusters,
    distinguishability,
    inference,
    margins,
    prediction,
    structure,
    subgroups,
)
from synthgate.engine.utility.measure import Measure, attempted
from synthgate.engine.utility.samples import Samples

QUICK_ROWS = 10_000


class Utility(Frozen):
    """How useful the release still is. Each measure stands beside what holdout rows get."""

    score: float | None
    """From 0 to 1, higher is better. None when a measure that it needs failed."""
    columns_kept: float
    """The share of the real columns, identifiers aside, that the release has."""
    distinguishability: distinguishability.Distinguishability
    prediction: prediction.Prediction
    margins: margins.Margins
    two_way: structure.TwoWay
    three_way: structure.ThreeWay
    associations: structure.Associations
    impossible: structure.Impossible
    unseen_values: structure.UnseenValues
    log_cluster: clusters.LogCluster
    inference: inference.Inference
    subgroups: subgroups.Subgroups


# By field of `Utility`, slowest first so that the threads finish together.
MEASURES: dict[str, Callable[[Samples], Measure]] = {
    "distinguishability": distinguishability.measure_distinguishability,
    "prediction": prediction.measure_prediction,
    "margins": margins.measure_margins,
    "two_way": structure.measure_two_way,
    "three_way": structure.measure_three_way,
    "associations": structure.measure_associations,
    "impossible": structure.measure_impossible,
    "unseen_values": structure.measure_unseen_values,
    "log_cluster": clusters.measure_log_cluster,
    "inference": inference.measure_inference,
    "subgroups": subgroups.measure_subgroups,
}
SCORED = ("distinguishability", "three_way", "impossible")


def assess_utility(study: Study) -> Utility:
    measures = _measure(Samples.of(study), tuple(MEASURES))
    return Utility(score=_score(study, measures), columns_kept=_columns_kept(study), **measures)


def quick_score(study: Study) -> float:
    """The score alone, on fewer rows, for comparing candidates. 0 if it cannot be computed."""
    return _score(study, _measure(Samples.of(study, QUICK_ROWS), SCORED)) or 0.0


def _measure(samples: Samples, names: tuple[str, ...]) -> dict[str, Any]:
    def attempt(name: str) -> Measure:
        kind: Any = Utility.model_fields[name].annotation
        if not samples.names or not samples.release.rows:
            note = "The release has no rows or no column of the real data."
            return kind(status="not_applicable", note=note)
        return attempted(kind, MEASURES[name], samples)

    return dict(zip(names, in_threads(attempt, names), strict=True))


def _columns_kept(study: Study) -> float:
    return len(study.compared) / max(len(set(study.training.names) - study.roles.minted), 1)


def _score(study: Study, measures: dict[str, Measure]) -> float | None:
    """Columns kept x possible rows x the mean of three-way overlap and of passing for real."""
    if any(measures[name].status == "failed" for name in SCORED):
        return None
    auc, three_way, impossible = (measures[name].value for name in SCORED)
    if three_way is None or impossible is None:
        return 0.0
    closeness = 1 - three_way
    if auc is not None:
        closeness = (closeness + 2 * min(1 - auc, 0.5)) / 2
    return _columns_kept(study) * (1 - impossible) * closeness
