"""SDMetrics' DCR overfitting protection, on all rows. Arguments: TRAINING HOLDOUT RELEASE..."""

import json
import sys

import pandas as pd
from sdmetrics.single_table import DCROverfittingProtection

training, holdout, *releases = map(pd.read_csv, sys.argv[1:])
numeric = training.select_dtypes("number").columns


def protection(release):
    names = list(release.columns)
    columns = {n: {"sdtype": "numerical" if n in numeric else "categorical"} for n in names}
    metadata = {"tables": {"table": {"columns": columns}}}
    tables = (training[names], release, holdout[names])
    return DCROverfittingProtection.compute(*tables, metadata, "table")


print(json.dumps([protection(release) for release in releases]))
