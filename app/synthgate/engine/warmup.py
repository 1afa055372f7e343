"""Compiles every kernel, or loads it from the cache, so that no user's job waits for that."""

import numpy as np
import pandas as pd

from synthgate.engine import datasets
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import UNNAMED, Cohort, unplaced_variants
from synthgate.engine.genomics.models import RECOMB, recomb
from synthgate.engine.genomics.models.options import RecombOptions
from synthgate.engine.genomics.models.strands import Lesson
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
    datasets.run(Inputs(real), JobSpec(population_size=20 * ROWS), PRESETS["default"])
    if RECOMB.available:
        _warm_up_genomics(rng)


def _warm_up_genomics(rng: np.random.Generator) -> None:
    variants = unplaced_variants([UNNAMED] * 40)
    cohort = Cohort(variants, bits.pack(rng.random((60, 2, len(variants))) < 0.3), phased=True)
    for options in (RecombOptions(), RecombOptions(crowd=10)):
        release = recomb.fit(Lesson(cohort, rng), options)(cohort.rows, rng)
    inputs = Inputs(datasets.as_source(cohort), datasets.as_source(release))
    datasets.run(inputs, JobSpec(), PRESETS["default"])
