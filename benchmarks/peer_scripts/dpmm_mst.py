"""dpmm's MST at its defaults, with the true domain for free: TRAINING RELEASE EPSILON."""

import json
import sys
import time

import pandas as pd
from dpmm.pipelines import MSTPipeline

training = pd.read_csv(sys.argv[1])
domain = {}
for name, column in training.items():
    if column.dtype == object or column.nunique() <= 25:
        training[name] = column.fillna("").astype(str).astype("category")
        domain[name] = {"categories": list(training[name].cat.categories)}
    else:
        domain[name] = {"lower": column.min(), "upper": column.max()}
start = time.process_time()
pipeline = MSTPipeline(epsilon=float(sys.argv[3]), n_jobs=1)
pipeline.fit(training, domain)
release = pipeline.generate(n_records=len(training))
seconds = time.process_time() - start
release.to_csv(sys.argv[2], index=False)
print(json.dumps(seconds))
