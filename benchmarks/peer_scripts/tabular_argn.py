"""MOSTLY AI's TabularARGN with its defaults: TRAINING RELEASE ROWS."""

import json
import resource
import sys
import time

import pandas as pd
from mostlyai.engine import TabularARGN

training = pd.read_parquet(sys.argv[1])
start = time.perf_counter()
release = TabularARGN(random_state=0).fit(training).sample(n_samples=int(sys.argv[3]))
seconds = time.perf_counter() - start
release.to_parquet(sys.argv[2])
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024]))
