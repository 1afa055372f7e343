"""CTGAN, trained for 80 epochs: TRAINING RELEASE."""

import json
import sys
import time

import pandas as pd
from ctgan import CTGAN

# It takes no gaps, so a column that has any is given to it as categories.
training = pd.read_csv(sys.argv[1], keep_default_na=False)
discrete = [n for n, column in training.items() if column.dtype == object or column.nunique() <= 25]
start = time.process_time()
model = CTGAN(epochs=80)
model.set_random_state(0)
model.fit(training, discrete)
release = model.sample(len(training))
seconds = time.process_time() - start
release.round(dict.fromkeys(training.select_dtypes("integer"), 0)).to_csv(sys.argv[2], index=False)
print(json.dumps(seconds))
