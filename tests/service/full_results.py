"""Jobs whose orders and results have every shape between them, each as small as it can be."""

from unittest.mock import patch

import numpy as np

from examples.cohort import simulate_cohort
from tests.genomics.cohorts import simulate, source, zipped

NARROW = ["age", "sex", "readmitted"]
ROLES = {"quasi_identifiers": ["age", "sex"], "sensitive": ["readmitted"]}
LEAST_GAIN = {"outliers": 1, "random": 0, "rows": 50, "fits": 4, "samples": 1}


def add_results(clerk):
    add_verdicts(clerk)
    add_methods(clerk)
    add_settings(clerk)
    add_cohort(clerk)


def upload(clerk, frame):
    return clerk.upload(frame.to_csv(index=False).encode())


def add_verdicts(clerk):
    """A pass, and a fail with what gave its members away. Small tables are inconclusive."""
    columns = [*NARROW, "bmi", "systolic"]
    real, fresh, holdout = (simulate_cohort(2000, seed)[columns] for seed in range(3))
    job = ROLES | {"holdout_dataset_id": upload(clerk, holdout), "population_size": 10**6}
    id = upload(clerk, real)
    for release in (fresh, real.head(800)):
        clerk.judged(id, synthetic_dataset_id=upload(clerk, release), **job)


# Compiling a training step would take longer than all the rest, and a result's shape is the same.
@patch("synthgate.engine.synthesis.neural.medgan.train", lambda step, untrained, *_: untrained)
def add_methods(clerk):
    """Private noise is secret, so only what the domain and `rows` fix is the same at each run."""
    id = upload(clerk, simulate_cohort(200)[NARROW])
    domain = {
        "age": {"min": 18, "max": 95},
        "sex": {"values": ["F", "M"]},
        "readmitted": {"values": ["no", "yes"]},
    }
    for synthesis in (
        {"method": "mst", "epsilon": 1, "delta": 1e-6, "rows": 60, "options": {"domain": domain}},
        {"method": "medgan"},
        {"method": "adversarial_noise", "options": {"rounds": 1}},
    ):
        clerk.judged(id, synthesis=synthesis, **ROLES)


def add_settings(clerk):
    """Every field of a job, every kind of rule, a corrected column and a named recipient."""
    recipient = {"controls": "high", "motive": "low", "prevalence": 0.001, "breach": 0.27}
    clerk.post("policies", name="shared", context={"recipient": recipient})
    frame = simulate_cohort(120)[["patient_id", *NARROW, "nights"]]
    frame = frame.assign(person=np.arange(120) // 2, total=frame.age + frame.nights)
    id = upload(clerk, frame)
    clerk.correct(id, columns={"nights": {"type": "integer", "role": "other"}})
    rules = [
        {"rule": "order", "columns": ["age", "total"]},
        {"rule": "combination", "columns": ["sex", "readmitted"]},
        {"rule": "sum", "columns": ["age", "nights"], "total": "total"},
        {"rule": "range", "column": "age", "min": 18},
    ]
    job = ROLES | {"identifiers": ["patient_id"], "person_id": "person", "target": "readmitted"}
    clerk.judged(
        id,
        earlier_job_ids=[clerk.judged(id, synthesis={"method": "trees", "rules": rules}, **job)],
        synthesis={"method": "trees"},
        transforms=[{"column": "age", "action": "band", "width": 5}],
        privacy_gain=LEAST_GAIN,
        policy="shared",
        **job,
    )


@patch("synthgate.engine.genomics.privacy.gain.SHARES", (1.0,))  # one game in place of seven
def add_cohort(clerk):
    vcf = source(simulate(120, 40)).data
    samples = next(line for line in vcf.splitlines() if line.startswith(b"#CHROM")).split()[9:]
    labels = b"".join(b"%s north\n" % sample for sample in samples)
    id = clerk.upload(zipped(cohort_vcf=vcf, labels_txt=labels))
    clerk.in_every_format(clerk.judged(id, privacy_gain=LEAST_GAIN))
