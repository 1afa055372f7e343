"""Compiles every kernel, or loads it from the cache, so that no user's job waits for that."""

import numpy as np
import pandas as pd

from synthgate.engine.assessment import run_assessment
from synthgate.engine.inputs import Inputs
from synthgate.engine.policy import PRESETS
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.source import Source

ROWS = 2400


def warm_up() -> None:
    """Run a small job with a column of each kind, so that it meets every kernel."""
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, ROWS)
    frame = pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["F", "M"], ROWS),
            "ward": rng.choice(list("ABCDE"), ROWS),
            "admitted": np.datetime64("2020-01-01") + rng.integers(0, 300, ROWS),
            "cost": (age * rng.lognormal(size=ROWS)).round(2),
            "diagnosis": np.where(age + rng.normal(0, 20, ROWS) > 60, "yes", "no"),
        }
    )
    real = Source(frame.to_csv(index=False).encode(), "warm-up.csv")
    run_assessment(Inputs(real), JobSpec(population_size=20 * ROWS), PRESETS["default"])
