"""A simulated hospital cohort for the demo and the examples. No row describes a real person.

python -m examples.cohort > cohort.csv
"""

import sys

import numpy as np
import pandas as pd

DIAGNOSES = ["asthma", "fracture", "pneumonia", "diabetes", "heart failure", "stroke"]
REGIONS = ["North", "South", "East", "West", "Central"]


def simulate_cohort(rows=8000, seed=0):
    rng = np.random.default_rng(seed)
    age = (18 + 77 * rng.beta(2.6, 2.0, rows)).astype(int)
    smoker = rng.random(rows) < 0.32 - age / 400
    bmi = rng.lognormal(3.2 + age / 900, 0.16)
    frailty = (age - 60) / 18 + (bmi - 26) / 12 + 0.6 * smoker
    diagnosis = np.clip(2.5 + frailty + rng.normal(0, 1.3, rows), 0, 5).round().astype(int)
    stay = 1 + rng.poisson(np.exp(0.5 + 0.2 * diagnosis))
    admitted = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D")
    diabetic = diagnosis == DIAGNOSES.index("diabetes")
    hba1c = rng.normal(5.4 + 2.6 * diabetic, 0.4 + 0.8 * diabetic)
    readmission = 1 / (1 + np.exp(2.2 - 0.7 * frailty - 0.12 * stay))
    return pd.DataFrame(
        {
            "patient_id": [
                f"SIM-{number:07d}" for number in rng.choice(10**7, rows, replace=False)
            ],
            "age": age,
            "sex": rng.choice(["F", "M"], rows),
            "region": rng.choice(REGIONS, rows, p=[0.14, 0.26, 0.18, 0.12, 0.3]),
            "admitted": admitted.strftime("%Y-%m-%d"),
            "nights": stay,
            "diagnosis": np.array(DIAGNOSES)[diagnosis],
            "smoker": np.where(smoker, "yes", "no"),
            "bmi": bmi.round(1),
            "systolic": rng.normal(104 + 0.4 * age + 0.5 * (bmi - 26), 13).astype(int),
            "hba1c": np.where(diabetic | (rng.random(rows) < 0.3), hba1c.round(1), np.nan),
            "readmitted": np.where(rng.random(rows) < readmission, "yes", "no"),
        }
    )


if __name__ == "__main__":
    simulate_cohort().to_csv(sys.stdout, index=False)
