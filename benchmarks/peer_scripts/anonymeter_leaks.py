"""Anonymeter's risks for one release: TRAINING HOLDOUT RELEASE SECRET, at its default settings."""

import json
import sys

import numpy as np
import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

*paths, secret = sys.argv[1:]
training, holdout, release = map(pd.read_csv, paths)
names = list(release.columns)
tables = {"ori": training[names], "control": holdout[names], "syn": release}
np.random.seed(0)  # noqa: NPY002 (it draws its targets from the global generator)
attacks = {
    "singling_out": lambda: SinglingOutEvaluator(**tables, seed=0).evaluate(),
    "linkability": lambda: LinkabilityEvaluator(
        **tables, aux_cols=(names[::2], names[1::2])
    ).evaluate(n_jobs=1),
    "inference": lambda: InferenceEvaluator(
        **tables, aux_cols=[name for name in names if name != secret], secret=secret
    ).evaluate(n_jobs=1),
}
risks = {name: attack().risk() for name, attack in attacks.items()}
print(json.dumps({name: [risk.value, *risk.ci] for name, risk in risks.items()}))
