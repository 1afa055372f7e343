"""An empirical lower bound on epsilon, from runs with and without one planted person."""

import numpy as np
from scipy.stats import beta

from tests.building import table
from tests.private.fitting import fit, sample

# Each of the bound's rates may err this rarely, so a sound method all but never fails.
DOUBT = 1e-3
OTHERS = 400
DOMAIN = {name: {"values": ["level 0", "level 1"]} for name in "ab"}


def proven_epsilon(absent, present, cutoff=None):
    """What the rates of "the score is above the cut-off" prove (Clopper-Pearson)."""
    cutoff = np.median([absent, present]) if cutoff is None else cutoff
    runs, hits, alarms = len(absent), np.sum(present > cutoff), np.sum(absent > cutoff)

    def ratio(often, seldom):
        low = beta.ppf(DOUBT, often, runs - often + 1) if often else 0
        return low / (beta.ppf(1 - DOUBT, seldom + 1, runs - seldom) if seldom < runs else 1)

    return np.log(max(ratio(hits, alarms), ratio(runs - alarms, runs - hits), 1))


def audit(method, runs, planted_rows=200, **options):
    """At epsilon 1. Everyone else has a = b; the planted person alone has a < b, in many rows."""

    def score(rows):
        a, b = np.hstack([np.tile([0, 1], (2, OTHERS // 2)), np.tile([[0], [1]], rows)])
        people = np.minimum(np.arange(len(a)), OTHERS)
        model = fit(method, table(a=a, b=b), 1.0, people=people, domain=DOMAIN, **options)
        release = sample(model, 4000)
        return np.mean(release["a"].values < release["b"].values)

    absent, present = (np.array([score(rows) for _ in range(runs)]) for rows in (0, planted_rows))
    return proven_epsilon(absent, present)
