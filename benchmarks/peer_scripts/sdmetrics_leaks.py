"""SDMetrics' DCR scores for one release: TRAINING HOLDOUT RELEASE, on all rows. 1 is safest."""

import json
import sys

import pandas as pd
from sdmetrics.single_table import DCROverfittingProtection

training, holdout, release = map(pd.read_csv, sys.argv[1:4])
names = list(release.columns)
numeric = training.select_dtypes("number").columns
columns = {name: {"sdtype": "numerical" if name in numeric else "categorical"} for name in names}
metadata = {"tables": {"table": {"columns": columns}}}
score = DCROverfittingProtection.compute(
    training[names], release, holdout[names], metadata, "table"
)
print(json.dumps(score))
