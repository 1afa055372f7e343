"""Seconds for mostlyai-qa's full report at its defaults: TRAINING HOLDOUT RELEASE."""

import sys
import time
from pathlib import Path

import pandas as pd
from mostlyai import qa

training, holdout, release = map(pd.read_csv, sys.argv[1:])
report = Path(sys.argv[1]).with_suffix(".html")
start = time.perf_counter()
qa.report(syn_tgt_data=release, trn_tgt_data=training, hol_tgt_data=holdout, report_path=report)
print(time.perf_counter() - start)
