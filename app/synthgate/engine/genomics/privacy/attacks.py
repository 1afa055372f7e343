"""Attacks on membership. Each scores every real person, higher for a likelier member."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Floats, Words
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.privacy.lineup import FLOOR, Distances, Lineup
from synthgate.engine.genomics.privacy.pairs import pair_scores
from synthgate.engine.genomics.statistics import Axes, spread
from synthgate.engine.risk.attacks import dwork, homer
from synthgate.engine.threads import in_threads

SHORTEST_WINDOW, MOST_WINDOWS = 16, 400
MIXER = np.uint64(0x9E3779B97F4A7C15)
RARE_CARRIERS = 3
LEAST_VARIANCE = 0.005


class Attack(NamedTuple):
    name: str
    scores: Floats
    natural: Floats | None = None
    """The scores that people would get if the other real people were the release. They need no
    holdout, so they also expose a holdout that was trained on."""
    finds_copies: bool = False
    proven_cutoff: float | None = None
    published: bool = True


def all_attacks(lineup: Lineup) -> list[Attack]:
    closest = [closeness(lineup, *view) for view in lineup.distances.items()]
    others = (haplotype_pairs, shared_segments, rare_alleles, tracing, tracing_within_ancestry)
    return [*closest, *chain(*in_threads(lambda attacks: list(attacks(lineup)), others))]


def closeness(lineup: Lineup, view: str, distances: Distances) -> Attack:
    """How many times nearer the release is than any other real person."""
    release, real = distances.release + FLOOR, distances.real + FLOOR
    scores, natural = real[:, 0] / release, real[:, 1] / real[:, 0]
    return Attack(view, lineup.by_person(scores), lineup.by_person(natural), finds_copies=True)


def haplotype_pairs(lineup: Lineup) -> Iterator[Attack]:
    """Real haplotypes with new partners and no phase. The models here keep the real phase."""
    real, release = lineup.searched
    if real.phased and real.rows > 2 and not lineup.study.own_split:
        scores, natural = (lineup.by_person(pair_scores(real, each)) for each in (release, real))
        yield Attack("haplotype_pairs", scores, natural, finds_copies=True)


def shared_segments(lineup: Lineup) -> Iterator[Attack]:
    """Stretches that no other real person has, and that the release has exactly.

    They are sought at every doubling of length. One score adds up the shares of a person's own
    stretches that are found; the other is the longest one found.
    """
    people, strands = lineup.real.rows, 2 if lineup.phased else 1
    scores, natural, longest = np.zeros((3, people))
    for length, windows in _windows(lineup.real.stacked(lineup.release)):
        own, found, twinned = _match(windows, np.argsort(windows, axis=1), people, strands)
        scores += found / (own + 1)
        natural += twinned / (own + 1)
        longest[found > 0] = length
    yield Attack("shared_segments", scores, natural * max(lineup.release.rows / people, 1))
    yield Attack("longest_segment", longest)


def _windows(cohort: Cohort) -> Iterator[tuple[int, Words]]:
    """For each length, some windows: each a row with a hash for every haplotype or person."""
    words = cohort.alleles.reshape(2 * cohort.rows, 1, -1) if cohort.phased else cohort.genotypes
    length = SHORTEST_WINDOW
    while length == SHORTEST_WINDOW or length < 2 * cohort.sites:
        units = words.view(f"u{min(length, bits.WORD) // 8}")
        width = max(length // bits.WORD, 1)
        starts = width * spread(np.arange(-(-cohort.sites // length)), MOST_WINDOWS)
        hashes = np.zeros((len(starts), len(words)), np.uint64)
        for row, start in zip(hashes, starts, strict=True):
            for part in units[:, :, start : start + width].reshape(len(words), -1).T:
                row[:] = (row ^ row >> np.uint64(29)) * MIXER + part
        yield length, hashes
        length *= 2


@njit(cache=True, nogil=True)
def _match(windows: Words, order: np.ndarray, people: int, strands: int) -> np.ndarray:
    """By person: windows of theirs alone; those in the release; those that one other has."""
    counts = np.zeros((3, people))
    for window in range(len(windows)):
        keys, rows, start = windows[window], order[window], 0
        while start < len(rows):
            first, second, more, released, stop = -1, -1, False, False, start
            while stop < len(rows) and keys[rows[stop]] == keys[rows[start]]:
                person, stop = rows[stop] // strands, stop + 1
                if person >= people:
                    released = True
                elif first < 0 or person == first:
                    first = person
                elif second < 0 or person == second:
                    second = person
                else:
                    more = True
            if first >= 0 and second < 0:
                counts[0, first] += 1
                counts[1, first] += released
            elif first >= 0 and not more:
                counts[2, first] += 1
                counts[2, second] += 1
            start = stop
    return counts


def rare_alleles(lineup: Lineup) -> Iterator[Attack]:
    """The share of a person's rarest alleles that the release has, as one asks a beacon."""
    carriers, (found, held) = minor_carriers(lineup.real), np.zeros((2, lineup.real.rows))
    if not len(sites := np.flatnonzero((carriers > 0) & (carriers <= RARE_CARRIERS))):
        return
    real, release = lineup.real.at(sites), lineup.release.at(sites)
    flipped, weights = real.frequencies > 0.5, 1 / carriers[sites].astype(np.float32) ** 2
    present = np.where(flipped, release.counts < release.called, release.counts > 0)
    for part, has in bits.blocks(carrying(real, flipped), real.sites):
        found += has @ (weights * present)[part]
        held += has @ weights[part]
    yield Attack("rare_alleles", found / (held + 0.5))


def carrying(cohort: Cohort, flipped: np.ndarray) -> Words:
    """Whether each person has the alternate allele or, where `flipped`, the reference."""
    alleles = cohort.alleles ^ bits.pack(flipped)
    if cohort.missing is not None:
        alleles &= ~cohort.missing
    return alleles[:, 0] | alleles[:, 1]


def minor_carriers(cohort: Cohort) -> np.ndarray:
    """How many people have each variant's rarer allele."""
    return bits.column_sums(carrying(cohort, cohort.frequencies > 0.5), cohort.sites)


def tracing(lineup: Lineup) -> Iterator[Attack]:
    """Homer's and Dwork's tests, each person against the frequencies of the other half."""
    real, release = lineup.real, 2 * lineup.study.release.frequencies.astype(np.float32) - 1
    scores = np.zeros((2, real.rows))
    for side in lineup.halves:
        reference = 2 * real.take(~side).frequencies.astype(np.float32) - 1
        for sites, alleles in bits.blocks(real.alleles[side], real.sites):
            people = (alleles[:, 0] + alleles[:, 1]).astype(np.float32) - 1
            for score, test in zip(scores, (homer, dwork), strict=True):
                score[side] += test.statistic(people, reference[sites], release[sites])
    yield Attack("homer", scores[0])
    yield Attack("dwork", scores[1], proven_cutoff=dwork.bound(real.sites))


def tracing_within_ancestry(lineup: Lineup) -> Iterator[Attack]:
    """A likelihood-ratio test (Sankararaman and others 2009) on what ancestry does not explain.

    Differences in ancestry drown Homer's test, and an attacker can regress them out. One score
    uses the release's overall frequencies, the other those at the person's own ancestry.
    """
    real, release = lineup.real, lineup.release
    axes = Axes.of(real).of_ancestry()
    places, released = (
        np.column_stack([np.ones(cohort.rows), axes.place(cohort)]).astype(np.float32)
        for cohort in (real, release)
    )
    fit_release = np.linalg.pinv(released, rtol=1e-5)
    scores = np.zeros((2, real.rows))
    for sites in np.split(np.arange(real.sites), range(bits.BLOCK, real.sites, bits.BLOCK)):
        dosages, expected = real.dosages(sites), fit_release @ release.dosages(sites)
        for side in lineup.halves:
            reference, own = dosages[~side], places[side]
            effects = np.linalg.pinv(places[~side], rtol=1e-5) @ reference
            reference -= places[~side] @ effects
            variance = np.einsum("ij,ij->j", reference, reference) / len(reference) + LEAST_VARIANCE
            ratios = (dosages[side] - own @ effects) @ ((expected - effects) / variance).T
            scores[:, side] += ratios @ own.mean(axis=0), (ratios * own).sum(axis=1)
    yield Attack("adjusted_frequencies", scores[0], published=False)
    yield Attack("frequencies_by_ancestry", scores[1], published=False)
