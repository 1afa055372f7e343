"""Simulated people with several visits each, and nothing that says whose a visit is."""

import numpy as np
import pandas as pd

TRAITS = ["born", "sex", "town", "height"]


def people(count, seed):
    rng = np.random.default_rng(seed)
    traits = (
        pd.to_datetime(rng.integers(-12_000, 10_000, count), unit="D"),
        rng.choice(["F", "M"], count),
        [f"town {n}" for n in rng.integers(0, 60, count)],
        rng.normal(170, 9, count).round(),
    )
    return pd.DataFrame(dict(zip(TRAITS, traits, strict=True)))


def visits(people, each, seed):
    """Indexed by person. Nothing but a person's traits is carried from one visit to the next."""
    rng, rows = np.random.default_rng(seed), people.loc[people.index.repeat(each), TRAITS]
    year = rng.integers(2015, 2023, len(rows))
    return rows.assign(
        year=year,
        age=year - rows["born"].dt.year,
        pulse=rng.normal(72, 11, len(rows)).round(),
        diagnosis=[f"kind {n}" for n in rng.geometric(0.15, len(rows)).clip(max=25)],
    )
