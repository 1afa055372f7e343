"""Brings a job's cohorts to the same variants, and holds people out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synthgate.engine.estimate import Reason
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.formats.files import holds_cohort
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.genomics.matching import Match, match
from synthgate.engine.genomics.plan import MIXED
from synthgate.engine.genomics.privacy.attacks import minor_carriers
from synthgate.engine.genomics.privacy.repeats import repeated
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.inputs import Inputs
from synthgate.engine.risk.wording import unread_parts
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.people import held_out
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.threads import generator
from synthgate.errors import InputError

# That a variant is listed at all shows that its carriers took part, if they are fewer than this.
FEWEST_CARRIERS = 3
LACKING_FREQUENCY, LACKING_SHARE = 0.05, 0.01
# A holdout with more repeats than this was split wrongly. It is left whole, for the evidence.
MOST_REPEATED = 0.05


def prepare(
    real: Cohort, inputs: Inputs, spec: JobSpec, limits: Limits
) -> tuple[CohortStudy, list[Cohort], list[str], list[Reason]]:
    """The study, the earlier releases, the assumptions and the doubts.

    Where a release is still to be made, the real people stand in for it.
    """
    matches = dict(_matches(real, inputs, limits))
    notices = {"real": real.notices} | {part: m.cohort.notices for part, m in matches.items()}
    notes = [f"In the {part} file: {notice}" for part, some in notices.items() for notice in some]
    doubts = list(unread_parts({part: m.cohort.unread for part, m in matches.items()}))
    brought, holdout = matches.pop("synthetic", None), matches.pop("holdout", None)

    everybody = real.stacked(holdout.at(real, np.arange(real.sites))) if holdout else real
    kept = ~repeated(everybody)
    if holdout and kept[real.rows :].mean() < 1 - MOST_REPEATED:
        kept[real.rows :] = True
    carriers = minor_carriers(everybody.take(kept))
    sites = brought.sites if brought else _some(carriers >= FEWEST_CARRIERS, "real")
    if holdout:
        _require_variants(real, sites, holdout.sites)
    notes += _assumptions(spec, int((~kept).sum()), real.sites - len(sites), not brought)

    people, rows = real.at(sites), np.flatnonzero(kept[: real.rows])
    others = holdout.at(real, sites).take(kept[real.rows :]) if holdout else None
    if own_split := not brought and not holdout:
        # As for a table, the seed plays no part: every job on a dataset holds out the same people.
        held = held_out(np.arange(len(rows)), generator(0, "holdout"))
        rows, others = rows[~held], people.take(rows[held])
    study = CohortStudy(
        people.take(rows),
        brought.at(real, sites) if brought else people,
        others,
        own_split=own_split,
        made_here=not brought,
        training_rows=rows,
        population_size=spec.population_size,
        absent=real.sites - len(sites),
        unmatched=brought.unmatched if brought else 0,
        unassessed=(brought.cohort.skipped if brought else 0)
        + sum(_beyond(earlier, sites) for earlier in matches.values()),
        seed=spec.seed,
    )
    commoner = bits.pack(people.frequencies > 0.5)
    earlier = [each.at(real, sites).filled(commoner) for each in matches.values()]
    return study, earlier, notes, doubts


def listed(study: CohortStudy) -> Cohort:
    """The release as it is written. One made here lists only the variants that vary in it.

    Whether a rare variant was modelled turns on each of its carriers, and no attack sees that.
    Without the variants that say nothing, the list tells no more than the genotypes do.
    """
    release = study.release
    if not study.made_here:
        return release
    return release.at(_some(minor_frequencies(release) > 0, "synthetic"))


def _some(chosen: np.ndarray, side: str) -> Indices:
    if not chosen.any():
        message = f"No variant is carried by enough {side} people to be released. Add people."
        raise InputError("nothing_to_synthesise", message)
    return np.flatnonzero(chosen)


def _matches(real: Cohort, inputs: Inputs, limits: Limits) -> Iterator[tuple[str, Match]]:
    for part, source in list(inputs.by_part.items())[1:]:
        if not holds_cohort(source):
            if not inputs.real.options.kind or source.options.kind:
                raise InputError("mixed_datasets", MIXED)
            kind = ReadOptions(kind=inputs.real.options.kind)
            source = replace(source, options=source.options.corrected(kind))
        yield part, match(real, read_cohort(source, limits), f"{part} file")


def _beyond(earlier: Match, sites: Indices) -> int:
    """The variants at which an earlier release says something and this job cannot attack it."""
    varying = earlier.sites[minor_frequencies(earlier.cohort) > 0]
    return earlier.unmatched + earlier.cohort.skipped + len(np.setdiff1d(varying, sites))


def _require_variants(real: Cohort, sites: Indices, held: Indices) -> None:
    """A holdout may lack rare variants, which nobody in it has, but not common ones."""
    common = sites[minor_frequencies(real)[sites] >= LACKING_FREQUENCY]
    if (lacking := int((~np.isin(common, held)).sum())) > LACKING_SHARE * len(common):
        message = f"The holdout lacks {lacking:,} common variants of the real data. Add them."
        raise InputError("other_variants", message)


def _assumptions(spec: JobSpec, repeats: int, absent: int, making: bool) -> Iterator[str]:
    if spec.population_size is None:
        yield "No population size was given, so the real people are taken to be all of it."
    if repeats:
        yield f"{repeats:,} samples repeat the genotypes of another, and were left out."
    if making:
        yield (
            f"Variants that fewer than three real people carry ({absent:,} here) or that do not "
            "vary in the release were left out, as listing them can give people away."
        )
    else:
        yield (
            "The release's header lines, variant IDs and phenotypes were not assessed. The VCF "
            "that this job writes does not repeat them."
        )
