"""Noise in empty ranges, planted at the size that it reaches once in some thousands of columns."""

import numpy as np
import pytest

from tests.needs import need_extra
from tests.private.fitting import numbers

need_extra("dp", "opendp")

from synthgate.engine.synthesis.private import ranges  # noqa: E402
from synthgate.engine.synthesis.private.curator import Curator  # noqa: E402

RHO, BLANK, NO_POINTS = 1e-3, numbers("x", [], "integer"), np.array([])
AGES = np.arange(3000.0) % 73 + 18
FAR = np.searchsorted(ranges.OCTAVES, 2**23)


class Scripted(Curator):
    """Each histogram in turn gets the given deviations at the given places, and no other noise."""

    def __init__(self, *noise):
        super().__init__(RHO, 0, 1)
        self.noise = iter(noise)

    def noisy(self, counts, rho):
        counts = counts.astype(float)
        for place, deviations in next(self.noise, {}).items():
            counts[place] += deviations * self.sigma(rho)
        return counts


def highest(values, *noise):
    curator = Scripted(*noise)
    found = ranges.find_scale(values, NO_POINTS, None, curator, RHO)
    return ranges.refine(BLANK, values, NO_POINTS, found, curator, RHO)[1].max(initial=-np.inf)


@pytest.mark.parametrize(
    "noise", [{FAR: 5.9}, {FAR - 9: 3, FAR: 5}, dict.fromkeys(range(FAR, FAR + 4), 2.9)]
)
def test_a_far_octave_that_only_noise_filled_is_dropped(noise):
    assert highest(AGES, noise, {-1: 3}, {-1: 3}) == highest(AGES) < 100


def test_noise_alone_gives_a_column_no_range():
    assert highest(np.array([40.0]), {FAR: 5.9}, {-1: 3}) == -np.inf


def test_a_far_part_that_only_noise_filled_is_dropped():
    days = np.arange(20_000.0) % 700 + 18_000
    assert highest(days, {}, {-1: 5.9}, {-1: 3}) == highest(days) < 19_000


@pytest.mark.parametrize("others", [AGES, []], ids=["beside the rest", "alone"])
def test_a_far_octave_of_as_many_real_rows_is_kept(others):
    rows = int(ranges.floor(Scripted(), RHO * ranges.SCALE, 4.7))
    assert highest(np.append(others, 2.0**23 + np.arange(rows))) > 2**23


def test_noise_adds_no_decimals_and_a_small_column_keeps_its_own():
    def decimals(values, *noise):
        return ranges.GRAINS["integer"][ranges.find_grain(BLANK, values, Scripted(*noise), RHO)]

    assert decimals(AGES, {-1: 5.9}).decimals == 0
    rows = int(ranges.floor(Scripted(), RHO * ranges.GRAIN, 4.7))
    assert decimals(np.arange(rows) + 0.25).decimals == 2
