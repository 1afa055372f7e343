"""A small simulated table with one of everything that a synthesiser must keep."""

import numpy as np
import pandas as pd

from synthgate.engine.policy import Policy
from synthgate.engine.roles import Roles
from synthgate.engine.synthesis.release import make_release
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.writing import to_frame

ROLES = Roles(
    quasi_identifiers=("age", "sex"), sensitive=("ward",), identifiers=("record",), target="ward"
)
WARDS = {"A1": "medical", "B2": "surgical", "C3": "maternity"}


def patients(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(["F", "M"], rows), rng.integers(18, 90, rows)
    ward = rng.choice(["A1", "B2"], rows).astype(object)
    ward[(sex == "F") & (age < 45) & (rng.random(rows) < 0.6)] = "C3"
    admitted = pd.Timestamp("2015-01-05") + pd.to_timedelta(rng.integers(0, 3000, rows), "D")
    room, drugs = rng.lognormal(7, 0.6, rows).round(2), rng.lognormal(4, 1, rows).round(2)
    drugs[rng.random(rows) < 0.3] = 0
    return pd.DataFrame(
        {
            "record": [f"MRN-{number}" for number in rng.choice(900_000, rows, False) + 100_000],
            "sex": sex,
            "age": age,
            "age_group": np.array(["young", "middle", "old"])[np.searchsorted([39, 64], age)],
            "ward": ward,
            "ward_name": [WARDS[code] for code in ward],
            "admitted": admitted,
            "discharged": admitted + pd.to_timedelta(rng.poisson(3, rows), "D"),
            "bill": (room + drugs).round(2),
            "room": room,
            "drugs": drugs,
            "weight": np.where(age > 75, np.nan, rng.normal(70 + 10 * (sex == "M"), 9).round(1)),
        }
    )


def typed(frame):
    return read_table(Source(frame))


def release(frame, roles=None, seed=0, **settings):
    """The synthesis, by `trees` unless the settings say otherwise."""
    settings = SynthesisSettings(**{"method": "trees", **settings})
    return make_release(typed(frame), settings, roles or Roles(), Policy(), seed=seed)


def synthetic(frame, roles=None, seed=0, **settings):
    return to_frame(release(frame, roles, seed, **settings).table)
