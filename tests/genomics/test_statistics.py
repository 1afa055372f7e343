"""Against scikit-allel."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from synthgate.engine.genomics import bits, statistics
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import assess_utility
from synthgate.engine.genomics.utility.variants import SPECTRUM
from tests.genomics.cohorts import cohort_of, flags_of, simulate
from tests.needs import need_extra

need_extra("dev", "allel")
import allel  # noqa: E402

FIRST, SECOND = simulate(150, seed=1), simulate(120, seed=2, second_share=0.9)


def genotypes(cohort):
    calls = flags_of(cohort).astype(np.int8)
    if cohort.missing is not None:
        calls[bits.unpack(cohort.missing, cohort.sites) > 0] = -1
    return allel.GenotypeArray(calls.transpose(2, 0, 1))


def with_gaps(cohort):
    lost = np.random.default_rng(0).random((cohort.rows, 1, cohort.sites)) < 0.1
    missing = bits.pack(lost.repeat(2, axis=1))
    return replace(cohort, alleles=cohort.alleles & ~missing, missing=missing)


@pytest.mark.parametrize("first", [FIRST, with_gaps(FIRST)])
def test_frequencies_heterozygosity_and_fst(first):
    calls = genotypes(first)
    counts, other = calls.count_alleles(1), genotypes(SECOND).count_alleles(1)
    assert first.frequencies == pytest.approx(counts.to_frequencies()[:, 1])
    expected = calls.count_het(axis=0) / calls.count_called(axis=0)
    assert statistics.heterozygosity(first) == pytest.approx(expected)
    above, below = allel.hudson_fst(counts, other)
    assert statistics.hudson_fst(first, SECOND) == pytest.approx(above.sum() / below.sum())


def test_distance_linkage_and_spectrum():
    dosages = genotypes(FIRST).to_n_alt()
    distances = allel.pairwise_distance(dosages, "cityblock") / (2 * FIRST.sites)
    assert statistics.pairwise_distances(FIRST) == pytest.approx(distances)
    sites = statistics.common_sites(FIRST)
    ours = squareform(statistics.r_squared(FIRST, sites), checks=False)
    assert np.allclose(ours, allel.rogers_huff_r(dosages[sites]) ** 2, atol=1e-4)
    folded = allel.sfs_folded(genotypes(FIRST).count_alleles(1))
    binned = np.histogram(np.arange(len(folded)) / (2 * FIRST.rows), SPECTRUM, weights=folded)[0]
    spectrum = assess_utility(CohortStudy(FIRST, SECOND)).spectrum
    assert spectrum.real == pytest.approx(binned / FIRST.sites, abs=1e-5)


def test_principal_components():
    axes = statistics.Axes.of(FIRST)
    places, model = allel.pca(genotypes(FIRST).to_n_alt()[axes.sites], 3, scaler="patterson")
    assert axes.explained[:3] == pytest.approx(model.explained_variance_ratio_, rel=1e-3)
    assert np.allclose(abs(axes.place(FIRST)[:, :3]), abs(places), atol=0.05)


def test_utility_tells_a_fresh_sample_from_independent_sites():
    real, fresh = simulate(600), simulate(600, seed=5)
    shuffled = cohort_of(np.random.default_rng(0).permuted(flags_of(real), axis=0))
    labels = np.where(statistics.Axes.of(real).place(real)[:, 0] > 0, "north", "south")
    utility = assess_utility(CohortStudy(replace(real, populations=labels), shuffled, fresh))
    assert utility.frequencies.value == pytest.approx(1)
    assert utility.ld.value < 0.1 < 0.9 < utility.ld.holdout
    assert utility.pca.holdout < 0.2 < 0.5 < utility.pca.value
    assert {group.name for group in utility.populations.groups} == {"north", "south"}
    assert min(share for row in utility.pca.real for share in row if share) > 9.9 / 600


@pytest.mark.parametrize("shape", [(1, 2, 1), (2, 2, 3), (30, 2, 5)])
@pytest.mark.parametrize("chance", [0, 0.5])
def test_tiny_and_constant_cohorts_fail_no_measure(shape, chance):
    tiny = cohort_of(np.random.default_rng(0).random(shape) < chance)
    utility = assess_utility(CohortStudy(tiny, tiny, tiny))
    assert not [name for name, m in utility if getattr(m, "status", None) == "failed"]
