"""Seconds for Anonymeter's four attacks on 2,000 people: TRAINING HOLDOUT RELEASE SECRET."""

import sys
import time

import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

*paths, secret = sys.argv[1:]
training, holdout, release = map(pd.read_csv, paths)
names = list(release.columns)
given = {"ori": training, "control": holdout, "syn": release, "n_attacks": 2000}
start = time.perf_counter()
for mode in ("univariate", "multivariate"):
    SinglingOutEvaluator(**given).evaluate(mode=mode).risk()
LinkabilityEvaluator(**given, aux_cols=(names[::2], names[1::2])).evaluate(n_jobs=-1).risk()
known = [name for name in names if name != secret]
InferenceEvaluator(**given, aux_cols=known, secret=secret).evaluate(n_jobs=-1).risk()
print(time.perf_counter() - start)
