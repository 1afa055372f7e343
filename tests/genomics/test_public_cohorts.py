from dataclasses import replace

import numpy as np
import pytest

import synthgate
from benchmarks import cohorts
from synthgate.engine import datasets
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.genomics.matching import match
from synthgate.engine.genomics.privacy.adversarial import adversarial_accuracy
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import assess_utility
from tests.genomics.cohorts import cohort_of, flags_of, flipped, paired_anew, source

PLINK = [f"hapmap3_thinned.{suffix}" for suffix in ("bed", "bim", "fam")]


@pytest.fixture(scope="module")
def panel(shared):
    return cohorts.panel()


@pytest.fixture(scope="module")
def agbl4(shared):
    return cohorts.agbl4()


@pytest.mark.parametrize(
    ("files", "people", "variants", "phased"),
    [
        (["1000g_AGBL4_half1.vcf.gz", "chr1.b37.gmap.gz"], 1252, 4594, True),
        (["1000g_eagle_EUR_unphased.vcf.gz", "1000g_populations.csv"], 379, 2000, False),
        ([cohorts.PANEL], 2504, 805, True),
        (["hapmap3_CHB_genotypes.csv.gz"], 81, 14079, False),
    ],
)
def test_files_are_read(shared, files, people, variants, phased):
    profile = datasets.describe(cohorts.upload(*files))
    assert (profile.rows, profile.cohort.variants, profile.cohort.phased) == (
        people,
        variants,
        phased,
    )
    assert (profile.cohort.genetic_map or profile.cohort.populations > 0) == (len(files) > 1)


def test_plink_agrees_with_the_same_people_as_dosages(shared):
    everybody = read_cohort(cohorts.upload(*PLINK, "hapmap3_populations.csv"))
    real = everybody.take(everybody.populations == "CEU")
    found = match(real, read_cohort(cohorts.upload("hapmap3_CEU_genotypes.csv.gz")), "release")
    assert np.array_equal(found.cohort.counts, real.counts)
    assert np.array_equal(found.cohort.called, real.called)


def test_adversarial_accuracy_has_the_reference_values(panel):
    rng = np.random.default_rng(0)
    half = rng.permutation(panel.rows) % 2 == 0
    real = panel.take(half)
    independent = cohort_of(rng.random(flags_of(real).shape) < real.frequencies)
    others, copy, sites = (
        adversarial_accuracy(Lineup(CohortStudy(real, release)))
        for release in (panel.take(~half), real, independent)
    )
    assert others.value == pytest.approx(0.498, abs=0.015)
    assert copy.value == 0
    assert (sites.real, sites.release) == pytest.approx((1.00, 0.13), abs=0.03)


@pytest.mark.slow
def test_copies_of_agbl4_fail_and_independent_people_do_not(agbl4):
    third = np.random.default_rng(0).permutation(agbl4.rows) % 3
    training, holdout, independent = (agbl4.take(third == n) for n in range(3))

    def verdict(release):
        return synthgate.assess(source(training), source(release), holdout=source(holdout)).verdict

    for copy in (training, flipped(training, 0.01), paired_anew(training)):
        assert verdict(copy) == "fail"
    few = independent.stacked(paired_anew(training).take(slice(20)))
    assert verdict(replace(few, alleles=few.genotypes, phased=False)) == "fail"
    assert verdict(independent) != "fail"


@pytest.mark.slow
def test_auto_passes_on_agbl4(agbl4):
    result = synthgate.assess(source(agbl4))
    assert result.verdict == "pass"
    assert result.utility.frequencies.value >= 0.99
    assert result.utility.ld.value >= 0.95


@pytest.mark.slow
def test_auto_on_the_panel(panel):
    """Faithful frequencies at 805 unlinked SNPs pass the published attacks, but not ours."""
    published = synthgate.assess(source(panel), policy="published")
    assert published.verdict == "pass"
    assert published.risk.membership.published.value < 0.09 < published.risk.membership.low
    ours = published.utility
    assert ours.frequencies.value >= 0.99
    assert ours.ld.value >= 0.95
    for name in cohorts.YELMEN.values():
        theirs = assess_utility(CohortStudy(panel, cohorts.panel(name)))
        assert ours.frequencies.error < theirs.frequencies.error
        assert ours.ld.error < theirs.ld.error
        assert ours.pca.value < theirs.pca.value
    strict = synthgate.assess(source(panel))
    assert strict.verdict != "fail"
    assert "fewer variants" in strict.synthesis.advice[0]
