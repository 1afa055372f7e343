"""The public gene-expression tables. `benchmarks.secure` runs every model on both in full."""

import pytest

from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from benchmarks.secure import BREAST
from synthgate.secure.samples import labelled_samples, read
from synthgate.secure.training import train


@pytest.mark.slow
@pytest.mark.usefixtures("shared")
def test_the_default_model_tells_breast_from_colon_on_shares():
    run = train(labelled_samples(read(BREAST), "label", (), 0), "logistic", None)
    assert run.job.features == 22_283
    assert run.figures.accuracy >= 0.9
    assert (
        round(abs(run.figures.accuracy - run.figures.plaintext_accuracy) * run.job.test_rows) <= 1
    )
