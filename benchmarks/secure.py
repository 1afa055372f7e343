"""Secret-shared training with three parties on loopback.

python -m benchmarks.secure accuracy   both models on the two public expression tables
python -m benchmarks.secure speed      both models at the size of the published protocol
"""

import resource
import sys

from benchmarks.tables import DATA
from synthgate.secure.models import MODELS
from synthgate.secure.samples import labelled_samples, read
from synthgate.secure.training import train

BREAST = DATA / "expression" / "breast_vs_colon_chowdary2006.csv.gz"
PROSTATE = DATA / "expression" / "prostate_tumour_normal_singh2002.csv.gz"
# Leboe-McGowan, Aziz and Mohammed: ten epochs of a CNN, on other hardware and with network delay.
PUBLISHED_ROWS, PUBLISHED_FEATURES, PUBLISHED_SECONDS = 98, 17_814, 31 * 60


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def accuracy():
    print("| Table | Size | Model | Held out | On shares | In the clear | Log-odds gap | Seconds |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for path in (BREAST, PROSTATE):
        samples = labelled_samples(read(path), "label", (), seed=0)
        for model in MODELS:
            run = train(samples, model, None)
            print(
                f"| {path.name} | {run.job.rows} x {run.job.features:,} | {model} "
                f"| {run.job.test_rows} | {run.figures.accuracy:.1%} "
                f"| {run.figures.plaintext_accuracy:.1%} | {run.score_gap:.3f} "
                f"| {run.figures.seconds:.0f} |",
                flush=True,
            )


def speed():
    table = read(BREAST)
    table = table.select(table.names[: 1 + PUBLISHED_FEATURES]).take(slice(PUBLISHED_ROWS))
    samples = labelled_samples(table, "label", (), seed=0)
    print(
        "| Size | Model | Epochs | Seconds | CPU seconds, all members | Published 31 min / ours |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for model in MODELS:
        before = cpu_seconds()
        run = train(samples, model, None)
        print(
            f"| {run.job.rows} x {run.job.features:,} | {model} | {run.job.epochs} "
            f"| {run.figures.seconds:.0f} | {cpu_seconds() - before:.0f} "
            f"| {PUBLISHED_SECONDS / run.figures.seconds:.0f}x |",
            flush=True,
        )
    print("\nThe published figure is from other hardware, with network delay; these have none.")


if __name__ == "__main__":
    {"accuracy": accuracy, "speed": speed}[sys.argv[1] if sys.argv[1:] else "speed"]()
