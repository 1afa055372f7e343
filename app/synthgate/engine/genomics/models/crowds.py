"""The copying model at its limit: a new template at every variant, from a crowd of similar ones.

At each variant a small decision tree sorts the real strands into crowds, by ancestry and by the
nearby alleles that say most about it. A new strand falls into one crowd and takes the allele at
that crowd's frequency. A split must be too strong to be chance and leave a crowd on both sides,
so what many people share is kept, and what is one person's own is not.
"""

import numpy as np
from numba import njit
from scipy.special import xlogy

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Floats, Words, popcount
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.genomics.statistics import Axes
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.learn.features import k_means

NEARBY = 512
DEPTH = 12
# An allele that fewer strands of a crowd have is their own, and is not passed on.
FEWEST_CARRIERS = 3
GROUP_PEOPLE, MOST_GROUPS = 40, 60
CUTS = np.linspace(-2.5, 2.5, 21)


def fit(lesson: Lesson, crowd: int, evidence: float, drift: float) -> Sampler:
    settings = crowd, float(evidence), float(drift)
    places = Axes.of(lesson.cohort).of_ancestry().place(lesson.cohort)
    places /= places.std(axis=0)
    shares, centres, spreads = _groups(places, lesson.rng)

    def ancestry(places: Floats) -> Words:
        answers = (places[:, :, None] > CUTS).reshape(len(places), places.shape[1] * len(CUTS))
        return bits.pack(answers.repeat(lesson.per_person, axis=0).T)

    real = np.concatenate([ancestry(places), bits.transposed(lesson.strands, lesson.length)])
    counts = np.arange(len(lesson.strands) + 1)
    everybody, entropy = bits.pack(np.ones(len(lesson.strands), bool)), xlogy(counts, counts)

    def sample(people: int, rng: np.random.Generator) -> Cohort:
        group, strands = rng.choice(len(shares), people, p=shares), people * lesson.per_person
        origins = ancestry(rng.normal(centres[group], spreads[group]))
        new = np.concatenate([origins, np.zeros((lesson.length, origins.shape[1]), np.uint64)])
        wanted = bits.pack(np.ones(strands, bool))
        _draw(real, everybody, new, wanted, len(origins), entropy, *settings, rng)
        return lesson.people(bits.transposed(new[len(origins) :], strands))

    return sample


def _groups(places: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The share, centre and spread of each group of people. No group is small."""
    count = min(len(places) // GROUP_PEOPLE, MOST_GROUPS)
    group = k_means(places, count, rng)[1] if count > 1 and places.size else np.zeros(len(places))
    parts = [places[group == label] for label in np.unique(group)]
    parts = [part for part in parts if len(part) >= SMALL_CELL] or [places]
    sizes = np.array([len(part) for part in parts])
    centres, spreads = (np.stack([f(part, axis=0) for part in parts]) for f in (np.mean, np.std))
    return sizes / sizes.sum(), centres, spreads


@njit(cache=True, nogil=True)
def _draw(
    real: Words,
    everybody: Words,
    new: Words,
    wanted: Words,
    ancestry: int,
    entropy: Floats,
    crowd: int,
    evidence: float,
    drift: float,
    rng: np.random.Generator,
) -> None:
    """Both matrices have a row of strands for each question of ancestry, then for each variant."""
    members = np.empty((DEPTH + 1, real.shape[1]), np.uint64)
    followers = np.empty((DEPTH + 1, new.shape[1]), np.uint64)
    carriers, depths = np.empty(real.shape[1], np.uint64), np.zeros(DEPTH + 1, np.int64)
    for site in range(ancestry, len(real)):
        members[0], followers[0], depths[0], top = everybody, wanted, 0, 0
        nearest = max(site - NEARBY, ancestry)
        asked = ancestry + site - nearest
        while top >= 0:
            inside, size, ones = members[top], 0, 0
            for word in range(len(inside)):
                carriers[word] = inside[word] & real[site, word]
                size += popcount(inside[word])
                ones += popcount(carriers[word])
            best = -1
            if 0 < ones < size and size >= 2 * crowd and depths[top] < DEPTH:
                whole = entropy[ones] + entropy[size - ones] - entropy[size]
                highest = whole + np.log(asked + 1) + evidence
                for turn in range(asked if highest < 0 else 0):
                    question = turn if turn < ancestry else site - 1 - (turn - ancestry)
                    yes = yes_ones = 0
                    for word in range(len(inside)):
                        yes += popcount(inside[word] & real[question, word])
                        yes_ones += popcount(carriers[word] & real[question, word])
                    no, no_ones = size - yes, ones - yes_ones
                    if min(yes, no) >= crowd:
                        fit = entropy[yes_ones] + entropy[yes - yes_ones] - entropy[yes]
                        fit += entropy[no_ones] + entropy[no - no_ones] - entropy[no]
                        if fit > highest:
                            best, highest = question, fit
            if best >= 0:
                for word in range(real.shape[1]):
                    members[top + 1, word] = members[top, word] & real[best, word]
                    members[top, word] &= ~real[best, word]
                for word in range(new.shape[1]):
                    followers[top + 1, word] = followers[top, word] & new[best, word]
                    followers[top, word] &= ~new[best, word]
                depths[top] += 1
                depths[top + 1], top = depths[top], top + 1
                continue
            chance = ones / size
            if min(ones, size - ones) < FEWEST_CARRIERS:
                chance = round(chance)
            elif drift > 0:
                chance = rng.beta(ones / drift, (size - ones) / drift)
            for word in range(new.shape[1] if chance > 0 else 0):
                left = followers[top, word]
                while left:
                    strand = left & (~left + np.uint64(1))
                    left ^= strand
                    if chance == 1 or rng.random() < chance:
                        new[site, word] |= strand
            top -= 1
