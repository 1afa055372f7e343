"""Privacy gain with full and with partial information (Oprisanu, Ganev and De Cristofaro 2022).

The attacker has a share of a target's variants and imputes the rest. The gain is half of what
their success loses when they are given synthetic people in place of the real ones.
"""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Floats, Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.findings import ShareGain
from synthgate.engine.genomics.models.recomb import impute
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.genomics.privacy.lineup import GENOTYPE, HAPLOTYPE, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.progress import Progress
from synthgate.engine.risk.gain.findings import PrivacyGain, PrivacyGainSettings, TargetGain
from synthgate.engine.risk.gain.shadow import play
from synthgate.engine.risk.intervals import Bounds, subtract

SHARES = (0.05, 0.2, 0.5, 1.0)
NEIGHBOURS = 3
Fit = Callable[[Lesson], Sampler]


def privacy_gain(
    study: CohortStudy,
    settings: PrivacyGainSettings,
    fit: Fit,
    confidence: float,
    progress: Progress,
) -> tuple[PrivacyGain, tuple[ShareGain, ...]]:
    targets = list(_targets(study, settings))
    gains = np.empty((len(targets), len(SHARES), len(Bounds._fields)))
    for n, (person, _) in enumerate(targets):
        progress(n / len(targets), "Measuring privacy gain")
        gains[n] = _gains(study, person, settings, fit, confidence)

    def mean(chosen: Floats) -> Estimate:
        return Estimate(**Bounds(*chosen.mean(axis=0)).clipped()._asdict())

    full, kinds = gains[:, -1], np.array([kind for _, kind in targets])
    by_kind = {kind: full[kinds == kind] for kind in sorted(set(kinds))}
    value, low, high = min((gain.mean(axis=0) for gain in by_kind.values()), key=lambda g: g[0])
    rows = np.arange(study.training.rows) if study.training_rows is None else study.training_rows
    found = PrivacyGain(
        **Bounds(1 - 4 * value, 1 - 4 * high, 1 - 4 * low).clipped()._asdict(),
        outliers=mean(by_kind["outlier"]) if settings.outliers else None,
        random=mean(by_kind["random"]) if "random" in by_kind else None,
        targets=tuple(
            TargetGain(row=rows[person] + 1, kind=kind, gain=mean(gain[None]))
            for (person, kind), gain in zip(targets, full, strict=True)
        ),
        settings=settings,
    )
    return found, tuple(ShareGain(share=s, gain=mean(gains[:, n])) for n, s in enumerate(SHARES))


def _targets(
    study: CohortStudy, settings: PrivacyGainSettings
) -> Iterator[tuple[int, Literal["outlier", "random"]]]:
    rows = rows_of(study.training, GENOTYPE)
    order = np.argsort(-nearest(rows, rows, 1).distances[:, 0], kind="stable")
    others = study.rng("gain targets").permutation(order[settings.outliers :])
    yield from ((int(person), "outlier") for person in order[: settings.outliers])
    yield from ((int(person), "random") for person in others[: settings.random])


def _gains(
    study: CohortStudy, target: int, settings: PrivacyGainSettings, fit: Fit, confidence: float
) -> list[Bounds]:
    """For each share. All of the games are played on the same shadow models."""
    real, rng = study.training, study.rng(f"knowledge of {target}")
    others = rng.permutation(np.delete(np.arange(real.rows), target))
    size = min(settings.rows, len(others) // 2)
    guesses = _guesses(real, target, others, rng)
    seen: dict[int, list[Floats]] = {}

    def observe(member: bool, rng: np.random.Generator) -> list[Floats]:
        """The features of the shadow's real people and of its samples, by share."""
        if (key := int(rng.integers(2**63))) not in seen:
            people = rng.choice(others, size, replace=False)
            shadow = real.take(np.append(people[1:], target) if member else people)
            release = fit(Lesson(shadow, rng))(size * settings.samples, rng)
            samples = [
                release.take(slice(n, None, settings.samples)) for n in range(settings.samples)
            ]
            seen[key] = [
                np.stack([_features(cohort, guesses, real) for cohort in cohorts], axis=1)
                for cohorts in ([shadow], samples)
            ]
        return seen[key]

    def success(synthetic: bool, share: int) -> Bounds:
        same = study.rng(f"shadows of {target}")
        return play(lambda *game: observe(*game)[synthetic][share], settings.fits, same, confidence)

    # With everything known, a person is surely found among real people.
    raw = [*(success(False, n) for n in range(len(SHARES) - 1)), Bounds(1, 1, 1)]
    return [subtract(plain, success(True, n)).scaled(0.5) for n, plain in enumerate(raw)]


def _guesses(real: Cohort, target: int, others: Indices, rng: np.random.Generator) -> Cohort:
    """The target as the attacker has them: one person for each share."""
    panel, own = Lesson(real.take(others), rng), Lesson(real.take([target]), rng)
    strands, turn = (
        bits.unpack(own.strands, own.length),
        rng.random(real.sites).repeat(own.per_site),
    )
    guesses = [impute(panel, strands, turn < share) if share < 1 else strands for share in SHARES]
    return own.people(bits.pack(np.concatenate(guesses)))


def _features(cohort: Cohort, guesses: Cohort, real: Cohort) -> Floats:
    """For each guess: its nearest neighbours in the cohort, and how it leans to its frequencies."""
    view = HAPLOTYPE if real.phased else GENOTYPE
    distances = np.sort(
        [
            np.bitwise_count(rows_of(cohort, view) ^ row).sum(axis=1)
            for row in rows_of(guesses, view)
        ]
    )
    p = real.frequencies
    leaning = (guesses.dosages() - 2 * p) @ ((cohort.frequencies - p) / (p * (1 - p) + 1e-3))
    summary = np.column_stack([distances[:, :NEIGHBOURS], distances.mean(axis=1)])
    # Either haplotype may be the one that was copied.
    summary = np.sort(summary.reshape(guesses.rows, -1, summary.shape[1]), axis=1)
    return np.column_stack([summary.reshape(guesses.rows, -1), leaning])
