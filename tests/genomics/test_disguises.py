"""Leaks that are not plain copies of genotypes, judged from the files as a user brings them."""

from dataclasses import replace

import numpy as np
import pytest

import synthgate
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.formats.writing import write_vcf
from synthgate.engine.tables.source import Source
from tests.genomics.cohorts import cohort_of, flags_of, flipped, read, simulate, source

TRAINING, HOLDOUT, FRESH = (simulate(200, seed=seed) for seed in range(3))


def reasons(release, training=TRAINING, holdout=HOLDOUT, **job):
    """By check. The cohorts are too small for a pass, so those on bounds are always there."""
    files = [Source(c) if isinstance(c, bytes) else source(c) for c in (training, release, holdout)]
    result = synthgate.assess(*files[:2], holdout=files[2], **job)
    found = {reason.check: reason.message for reason in result.reasons}
    return {check: found[check] for check in found.keys() - {"copied", "membership"}}


def test_fresh_people_raise_no_doubt():
    assert not reasons(FRESH)


def test_a_person_sampled_twice_hides_no_copy():
    training = TRAINING.stacked(flipped(TRAINING.take([1, 2]), 0.002), TRAINING.take([2]))
    training = training.take(np.roll(np.arange(training.rows), 3))
    holdout = HOLDOUT.stacked(TRAINING.take([5]))
    found = reasons(FRESH.stacked(TRAINING.take([17])), training, holdout)
    assert found.keys() == {"near_copies"}
    assert "row 21." in found["near_copies"]


def test_a_person_sampled_twice_is_not_on_both_sides_of_the_split():
    result = synthgate.assess(source(TRAINING.stacked(TRAINING)), method="recomb")
    assert result.sizes.training_rows + result.sizes.holdout_rows == TRAINING.rows
    assert any("200 samples repeat" in line for line in result.assumptions)


def test_a_few_copies_cannot_hide_behind_blanks():
    missing = bits.pack(np.random.default_rng(0).random((5, 2, TRAINING.sites)) < 0.8)
    copies = TRAINING.take(slice(5))
    blank = replace(copies, alleles=copies.alleles & ~missing, missing=missing)
    assert "5 partly blank samples" in reasons(FRESH.stacked(blank))["comparable"]


def test_a_copy_cannot_hide_in_another_order_of_variants():
    minor = bits.pack(TRAINING.frequencies > 0.5)
    training, holdout = (c.holding(c.alleles ^ minor) for c in (TRAINING, HOLDOUT))
    shifted = cohort_of(np.roll(flags_of(training), 1, axis=2))
    assert "comparable" in reasons(shifted, training, holdout)


def test_a_copy_cannot_hide_in_records_that_are_skipped():
    copy = write_vcf(TRAINING).partition(b"\n1\t")
    assert "400 variants" in reasons(write_vcf(FRESH) + b"".join(copy[1:]))["comparable"]


@pytest.mark.parametrize("fields", [b"\tAF=0.25\tGT\t", b"\t.\tGT:DS\t"])
def test_numbers_beside_the_genotypes_stop_a_pass(fields):
    assert "INFO or FORMAT" in reasons(write_vcf(FRESH).replace(b"\t.\tGT\t", fields))["comparable"]


def test_an_earlier_release_of_other_variants_stops_a_pass():
    half, earlier = FRESH.at(np.arange(200)), source(simulate(200, seed=3))
    assert not reasons(half)
    assert "200 variants" in reasons(half, earlier=(earlier,))["comparable"]


def test_real_sample_names_fail_and_numbering_does_not():
    training, release = (write_vcf(c).replace(b"SYN0", b"NA7") for c in (TRAINING, FRESH))
    assert "200 training people" in reasons(release, training)["identifiers"]
    assert not reasons(release)


def with_rare_variants(cohort, carriers):
    """Adds a variant for each list of people, who alone carry it."""
    rare = np.zeros((cohort.rows, 2, len(carriers)), np.uint8)
    for site, people in enumerate(carriers):
        rare[people, 0, site] = 1
    return cohort_of(np.concatenate([flags_of(cohort), rare], axis=2))


@pytest.mark.parametrize("fewest", [1, 2])
def test_a_list_of_variants_that_was_made_from_the_real_people_fails(fewest):
    carriers = [[n + step for step in range(fewest + (n >= 140))] for n in range(195)]
    nobody = [[]] * len(carriers)
    training = with_rare_variants(TRAINING, carriers)
    found = reasons(with_rare_variants(FRESH, nobody), training, HOLDOUT)
    assert "list of variants" in found["rare_values"]


def test_a_fixed_panel_of_rare_variants_does_not_fail():
    rng = np.random.default_rng(0)
    training, holdout, release = (
        with_rare_variants(cohort, list(rng.random((600, 200)) < 0.002))
        for cohort in (TRAINING, HOLDOUT, FRESH)
    )
    assert not reasons(release, training, holdout)


def test_the_list_of_a_release_made_here_says_no_more_than_its_genotypes():
    """Were only the variants of one or two people left out, a gap would give those away."""
    real = with_rare_variants(TRAINING, [[], [3], *([n, n + 1, n + 2] for n in range(20))])
    release = synthgate.synthesize(source(real), method="recomb", options={"crowd": 10})
    listed = read(release.to_bytes(override=True))
    assert listed.sites > (TRAINING.frequencies.clip(0.1, 0.9) == TRAINING.frequencies).sum()
    assert listed.counts.all()
