"""Anonymeter's risks at its default settings. Arguments: SECRET TRAINING HOLDOUT RELEASE..."""

import json
import sys

import numpy as np
import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

secret, *paths = sys.argv[1:]
training, holdout, *releases = map(pd.read_csv, paths)


def risks(release):
    names = list(release.columns)
    tables = {"ori": training[names], "control": holdout[names], "syn": release}
    known = [name for name in names if name != secret]
    np.random.seed(0)  # noqa: NPY002 (it draws its targets from the global generator)
    attacks = (
        SinglingOutEvaluator(**tables, seed=0).evaluate(),
        LinkabilityEvaluator(**tables, aux_cols=(names[::2], names[1::2])).evaluate(n_jobs=1),
        InferenceEvaluator(**tables, aux_cols=known, secret=secret).evaluate(n_jobs=1),
    )
    return [[risk.value, *risk.ci] for risk in (attack.risk() for attack in attacks)]


print(json.dumps([risks(release) for release in releases]))
