"""A holdout that keeps the guarantee valid for the whole dataset."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.people import HOLDOUT_SHARE


def held_out_privately(person: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark each person's rows by a secret coin of their own.

    In a seeded split, or one of fixed size, one more person changes who else is trained on, and
    the noise covers a change of one person only.
    """
    return (np.random.default_rng().random(person.max(initial=-1) + 1) < HOLDOUT_SHARE)[person]
