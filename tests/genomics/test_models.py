from dataclasses import replace

import numba
import numpy as np
import pytest

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.formats.writing import dosage_frame
from synthgate.engine.genomics.models import METHODS, recomb
from synthgate.engine.genomics.models.options import RecombOptions
from synthgate.engine.genomics.models.strands import Lesson
from synthgate.engine.genomics.privacy.lineup import HAPLOTYPE, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import assess_utility
from tests.genomics.cohorts import cohort_of, flags_of, simulate

REAL = simulate(300, 120)


def made(real, people, seed=0, **options):
    rng = np.random.default_rng(seed)
    return recomb.fit(Lesson(real, rng), RecombOptions(**options))(people, rng)


def test_recomb_switches_and_mutates_at_the_published_rates():
    assert recomb.mutation_rate(200) == pytest.approx(4.2564e-5, rel=1e-4)
    # One haplotype of each allele, so that every second switch shows.
    real = cohort_of(np.array([[[0] * 1000, [1] * 1000]]))
    flags = flags_of(made(real, 2000, mutation_rate=0))
    rho = 0.0015 * 4 * 11418 * 0.001
    assert (flags[..., 1:] != flags[..., :-1]).mean() == pytest.approx(
        -np.expm1(-rho / 2) / 2, rel=0.02
    )
    mutated = made(cohort_of(np.zeros((5, 2, 1000), bool)), 500, mutation_rate=0.01)
    assert mutated.frequencies.mean() == pytest.approx(0.01, rel=0.04)


def test_each_chromosome_has_its_own_template():
    real = cohort_of(np.array([[[0, 0], [1, 1]]]))
    real.variants["chromosome"] = ["1", "2"]
    flags = flags_of(made(real, 2000, mutation_rate=0, switch_rate=1e-9))
    assert (flags[..., 0] != flags[..., 1]).mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("phased", [True, False])
def test_crowds_keep_linkage_and_copy_nobody(phased):
    # A thousand strands to learn from: two for each phased person, one for each unphased.
    real = replace(simulate(500 if phased else 1000), phased=phased)
    release = made(real, 1000, crowd=10, drift=1)
    utility = assess_utility(CohortStudy(real, release))
    assert utility.frequencies.value > 0.99
    assert utility.ld.value > 0.9
    assert utility.heterozygosity.value < 0.05
    assert nearest(rows_of(release, HAPLOTYPE), rows_of(real, HAPLOTYPE)).distances.min() > 2


def test_crowds_pass_on_no_allele_of_one_or_two_people():
    flags = flags_of(REAL)
    flags[:, :, 50] = 0
    flags[:2, 0, 50] = 1
    assert made(cohort_of(flags), 3000, crowd=10).counts[50] == 0


def test_missing_calls_do_not_lower_frequencies():
    missing = bits.pack(np.random.default_rng(0).random((REAL.rows, 2, REAL.sites)) < 0.4)
    real = replace(REAL, alleles=REAL.alleles & ~missing, missing=missing)
    assert made(real, 2000).frequencies.mean() == pytest.approx(REAL.frequencies.mean(), abs=0.01)


@pytest.mark.parametrize("phased", [True, False])
def test_nobody_gets_more_than_two_alleles_at_a_site(phased):
    real = replace(cohort_of(np.zeros((9, 2, 6), bool)), phased=phased)
    real.variants["record"] = [0, 0, 0, 1, 2, 2]
    dosages = dosage_frame(made(real, 500, mutation_rate=0.5)).to_numpy()
    assert dosages[:, :3].sum(axis=1).max() == dosages[:, 4:].sum(axis=1).max() == 2
    assert dosages[:, 2].any()


@pytest.mark.parametrize("options", [{}, {"crowd": 10, "drift": 2}])
def test_the_seed_alone_decides(options, monkeypatch):
    releases = []
    for threads, seed in ((1, 0), (3, 0), (1, 1)):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        releases.append(made(REAL, 700, seed, **options).alleles)
    assert np.array_equal(releases[0], releases[1])
    assert not np.array_equal(releases[0], releases[2])


def test_imputation_fills_in_a_reference_haplotype():
    lesson = Lesson(REAL, np.random.default_rng(0))
    truth, known = flags_of(REAL)[7], np.arange(REAL.sites) % 2 == 0
    assert (recomb.impute(lesson, truth * known, known) == truth).mean() > 0.99


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS[1:], ids=lambda method: method.name)
def test_networks_learn_linkage(method):
    rng, real = np.random.default_rng(0), simulate(300, 40)
    steps = {"rbm": 400, "gan": 800, "wgan": 500}[method.name.removeprefix("rec_")]
    release = method.fit(Lesson(real, rng), method.options(steps=steps))(501, rng)
    utility = assess_utility(CohortStudy(real, release))
    assert release.rows == 501
    assert utility.frequencies.value > 0.95
    assert utility.ld.value > 0.6  # independent sites get 0
