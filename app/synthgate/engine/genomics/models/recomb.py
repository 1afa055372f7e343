"""Li and Stephens's (2003) copying model, at the rates of Oprisanu, Ganev and De Cristofaro (2022).

The path is drawn directly and whole words are copied, so the cost is in the switches alone.
"""

from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Flags, Floats, Words
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.models import crowds
from synthgate.engine.genomics.models.options import RecombinedOptions, RecombOptions
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.threads import in_threads

RHO_PER_CM = 0.0015 * 4 * 11418
# A switch is then certain: the chance of none is under 1e-13.
CERTAIN = 30.0
STRANDS_AT_ONCE = 512
IMPUTING_STRANDS = 200


def mutation_rate(references: int) -> float:
    theta = 0.1 / (1 / np.arange(1, max(references, 2))).sum()
    return float(theta / (2 * (theta + references)))


def switch_rates(lesson: Lesson, references: int, times: float = 1.0) -> Floats:
    """Before each bit of a strand: the template is kept with a chance of exp(-rate)."""
    variants = lesson.cohort.variants
    steps = variants["cm"].diff().clip(lower=0).to_numpy()
    rates = np.minimum(steps * times * RHO_PER_CM / references, CERTAIN)
    rates[~variants["chromosome"].duplicated()] = CERTAIN
    by_bit = np.zeros(lesson.length)
    by_bit[:: lesson.per_site] = rates
    return by_bit


def fit(lesson: Lesson, options: RecombOptions) -> Sampler:
    if options.crowd is not None:
        return crowds.fit(lesson, options.crowd, options.evidence, options.drift)
    real = lesson.strands
    reach = switch_rates(lesson, len(real), options.switch_rate).cumsum()
    flips = mutation_rate(len(real)) if options.mutation_rate is None else options.mutation_rate

    def sample(people: int, rng: np.random.Generator) -> Cohort:
        strands = np.zeros((people * lesson.per_person, real.shape[1]), np.uint64)
        parts = np.split(strands, range(STRANDS_AT_ONCE, len(strands), STRANDS_AT_ONCE))
        tasks = zip(parts, rng.spawn(len(parts)), strict=True)
        in_threads(lambda task: _copy(real, reach, flips, *task), tasks)
        return lesson.people(strands)

    return sample


def recombined(lesson: Lesson, options: RecombinedOptions) -> Lesson:
    """The lesson with `recomb`'s people in place of the real ones."""
    return replace(lesson, cohort=fit(lesson, options.recomb)(options.samples, lesson.rng))


@njit(cache=True, nogil=True)
def _copy(real: Words, reach: Floats, flips: float, new: Words, rng: np.random.Generator) -> None:
    """`reach` is the running sum of the switch rates."""
    length, ones = len(reach), ~np.uint64(0)
    for strand in new:
        start = 0
        while start < length:
            template = real[int(rng.random() * len(real))]
            stop = np.searchsorted(reach, reach[start] + rng.standard_exponential(), side="right")
            first, last = start // 64, (stop - 1) // 64
            for word in range(first, last + 1):
                mask = ones << np.uint64(start % 64) if word == first else ones
                if word == last:
                    mask &= ones >> np.uint64(63 - (stop - 1) % 64)
                strand[word] |= template[word] & mask
            start = stop
        place = -1.0
        while flips > 0:
            place += 1 + np.floor(rng.standard_exponential() / -np.log1p(-flips))
            if place >= length:
                break
            strand[int(place) // 64] ^= np.uint64(1) << np.uint64(int(place) % 64)


def impute(lesson: Lesson, strands: Flags, known: NDArray[np.bool_]) -> Flags:
    """The likeliest value of each bit that is not known, by the forward-backward algorithm."""
    real = bits.unpack(lesson.strands[:IMPUTING_STRANDS], lesson.length).T
    stay, flips = np.exp(-switch_rates(lesson, real.shape[1])), mutation_rate(real.shape[1])

    def observed(chances: Floats, bit: int) -> Floats:
        if known[bit]:
            chances = chances * np.where(real[bit] == strands[:, bit, None], 1 - flips, flips)
        return chances / chances.sum(axis=1, keepdims=True)

    def moved(chances: Floats, bit: int) -> Floats:
        return stay[bit] * chances + (1 - stay[bit]) / real.shape[1]

    chances = behind = np.ones((len(strands), real.shape[1]))
    forward, guesses = [], np.empty_like(strands)
    for bit in range(lesson.length):
        forward.append(chances := observed(moved(chances, bit), bit))
    for bit in reversed(range(lesson.length)):
        weights = forward.pop() * behind
        guesses[:, bit] = weights @ real[bit] > weights.sum(axis=1) / 2
        behind = moved(observed(behind, bit), bit)
    return np.where(known, strands, guesses)
