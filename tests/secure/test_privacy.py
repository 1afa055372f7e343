"""What a party sees in a real run of the CNN, which uses every kind of step.

Masks are never seeded, so each statistic is held to six standard errors.
"""

import json
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from synthgate.secure.classifier import Scaling
from synthgate.secure.fixed import WIDTH
from synthgate.secure.library import FIELD, MASK_BITS, recombine
from synthgate.secure.samples import labelled_samples, read
from tests.secure.members import certificates, expression, parties, party_folders, saved, secure
from tests.service.servers import PATIENCE


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = certificates(tmp_path_factory.mktemp("run"))
    table = saved(expression(genes=400), folder)
    with parties(*party_folders(folder), command=("-m", "tests.secure.recording_party")) as group:
        result = secure(
            *("train", table, "--label=label", "--model=cnn", "--epochs=2", "--json"),
            *("--credentials", folder / "owner", "--out", folder / "model.json"),
        )
        assert result.exit_code == 0, result.output
        assert [process.wait(PATIENCE) for process in group] == [0, 0, 0]
    views = [pickle.loads((each / "view").read_bytes()) for each in party_folders(folder)]
    return SimpleNamespace(
        folder=folder,
        table=table,
        report=json.loads(result.stdout),
        samples=labelled_samples(read(table), "label", (), 0),
        received=[view[0] for view in views],
        openings=[view[1] for view in views],
    )


def fractions(integers):
    return np.array([integer / FIELD.modulus for integer in integers])


def assert_uniform(values):
    counts = np.histogram(values, bins=8, range=(0, 1))[0]
    assert counts.sum() == len(values) > 200
    assert np.abs(counts - len(values) / 8).max() < 6 * np.sqrt(len(values) * 7 / 64)


def assert_uncorrelated(seen, secret):
    assert len(seen) > 200
    assert abs(np.corrcoef(seen, secret)[0, 1]) < 6 / np.sqrt(len(seen))


def opened_by(run, step):
    """What was opened in one kind of step, the secrets behind it, and the bits that it used."""
    opened, secrets, bits = [], [], []
    for counter, record in run.openings[0].items():
        if record["step"] == step:
            opened += record["opened"]
            secrets += map(int, recombine([view[counter]["share"] for view in run.openings]))
            bits += [record["bits"]] * len(record["opened"])
    return np.array(opened, object), np.array(secrets, object), np.array(bits, object)


def test_a_party_gets_only_sizes_and_shares_uncorrelated_with_the_data(run):
    values = run.samples.values
    data = Scaling.fit(values[:8]).apply(values).value.ravel()
    shares = [b"".join(view["owner"][1:13]) for view in run.received]
    assert np.array_equal(recombine(shares), data)  # so these are the messages that carry it

    for view, share in zip(run.received, shares, strict=True):
        assert json.loads(view["owner"][0]) == {
            **{"protocol": 1, "model": "cnn", "epochs": 2},
            **{"training_rows": 8, "test_rows": 4, "features": 400, "outputs": 1},
        }
        integers = FIELD.from_bytes(share)
        assert_uniform(fractions(integers))
        assert_uncorrelated(fractions(integers), data)
        assert_uncorrelated([integer % 256 for integer in integers], data % 256)
        labels = FIELD.from_bytes(b"".join(view["owner"][13:]))
        assert len(set(labels)) == len(labels) == 8


def test_messages_between_parties_are_uniform_in_the_field(run):
    for view in run.received:
        for peer in view.keys() - {"owner"}:
            # Past MPyC's greeting, a message is a 12-byte header and field elements.
            payload = b"".join(message[12:] for message in view[peer] if len(message) % 16 == 12)
            assert sum(len(message) % 16 != 12 for message in view[peer]) <= 1
            assert_uniform(fractions(FIELD.from_bytes(payload)))


def test_only_four_masked_kinds_of_value_are_opened(run):
    for view in run.openings:
        # A product of shares is opened without resharing only where it is of random numbers.
        assert {(record["step"], record["threshold"]) for record in view.values()} == {
            ("np_random_bits", 2),
            ("np_trunc", None),
            ("np_sgn", None),
            ("_is_zero_public", None),
        }
    squares = [r["opened"] for r in run.openings[0].values() if r["step"] == "np_random_bits"]
    assert_uniform(fractions(square for part in squares for square in part))


@pytest.mark.parametrize("step", ["np_trunc", "np_sgn"])
def test_rounding_and_comparing_open_numbers_under_long_masks(run, step):
    opened, secrets, bits = opened_by(run, step)
    width = WIDTH if step == "np_trunc" else bits
    assert np.all(abs(secrets) < 2 ** (width - 1))
    assert np.median((opened / 2 ** (width + MASK_BITS)).astype(float)) > 1 / 4
    assert_uncorrelated(opened.astype(float), np.sign(secrets.astype(float)))
    seen, secret = ((each % 2**bits / 2**bits).astype(float) for each in (opened, secrets))
    assert_uniform(seen)
    assert_uncorrelated(seen, secret)


def test_the_zero_test_of_a_comparison_says_nothing_of_the_sign(run):
    opened, secrets, _ = opened_by(run, "_is_zero_public")
    assert_uncorrelated((opened == 0).astype(float), (secrets < 0).astype(float))
    assert_uniform(fractions(opened[opened != 0] % FIELD.modulus))


def test_the_owner_gets_the_model_that_the_clear_run_gets(run):
    assert run.report["accuracy"] == run.report["plaintext_accuracy"] == 1
    assert run.report["local"] is False
    assert run.report["notices"] == []
    assert run.report["score_gap"] < 1
    predicted = secure("predict", run.folder / "model.json", run.table)
    assert json.loads(predicted.stdout) == ["ill", "well"] * 6
