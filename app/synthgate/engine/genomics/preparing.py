"""Brings a job's cohorts to the same variants, and holds people out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from synthgate.engine.genomics.bits import Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.formats.files import holds_cohort
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.genomics.matching import match
from synthgate.engine.genomics.plan import MIXED
from synthgate.engine.genomics.privacy.attacks import minor_carriers
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.inputs import Inputs
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.people import held_out
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.threads import generator
from synthgate.errors import InputError

# That a variant is listed at all shows that its carriers took part, if they are fewer than this.
FEWEST_CARRIERS = 3
LACKING_FREQUENCY, LACKING_SHARE = 0.05, 0.01


def prepare(
    real: Cohort, inputs: Inputs, spec: JobSpec, limits: Limits
) -> tuple[CohortStudy, list[Cohort], list[str]]:
    """The study, the earlier releases and the assumptions.

    Where a release is still to be made, the real people stand in for it.
    """
    matches = {}
    for part, source in list(inputs.by_part.items())[1:]:
        if not holds_cohort(source):
            if not inputs.real.options.kind or source.options.kind:
                raise InputError("mixed_datasets", MIXED)
            kind = ReadOptions(kind=inputs.real.options.kind)
            source = replace(source, options=source.options.corrected(kind))
        matches[part] = match(real, read_cohort(source, limits), f"{part} file")
    notices = {"real": real.notices} | {part: m.cohort.notices for part, m in matches.items()}
    notes = [f"In the {part} file: {notice}" for part, some in notices.items() for notice in some]

    everybody, brought = real, matches.get("synthetic")
    if "holdout" in matches:
        everybody = real.stacked(matches["holdout"].at(real, np.arange(real.sites)))
    carriers = minor_carriers(everybody)
    private = (carriers > 0) & (carriers < FEWEST_CARRIERS)
    sites = brought.sites if brought else np.flatnonzero(~private)
    if not len(sites):
        message = "Every variant is carried by just one or two people, so none can be released."
        raise InputError("nothing_to_synthesise", message)
    if "holdout" in matches:
        _require_variants(real, sites, matches["holdout"].sites)
    notes += _assumptions(spec, int((private[sites] if brought else private).sum()), not brought)

    cohorts = {part: found.at(real, sites) for part, found in matches.items()}
    training = real.at(sites)
    study = CohortStudy(
        training,
        cohorts.pop("synthetic", training),
        cohorts.pop("holdout", None),
        population_size=spec.population_size,
        absent=real.sites - len(sites),
        unmatched=brought.unmatched if brought else 0,
        made_here=not brought,
        seed=spec.seed,
    )
    if not brought and not study.holdout:
        # As for a table, the seed plays no part: every job on a dataset holds out the same people.
        held = held_out(np.arange(real.rows), generator(0, "holdout"))
        sides: dict[str, Any] = {"training": training.take(~held), "holdout": training.take(held)}
        study = replace(study, **sides, training_rows=np.flatnonzero(~held), own_split=True)
    return study, list(cohorts.values()), notes


def _require_variants(real: Cohort, sites: Indices, held: Indices) -> None:
    """A holdout may lack rare variants, which nobody in it has, but not common ones."""
    common = sites[minor_frequencies(real)[sites] >= LACKING_FREQUENCY]
    if (lacking := int((~np.isin(common, held)).sum())) > LACKING_SHARE * len(common):
        message = f"The holdout lacks {lacking:,} common variants of the real data. Add them."
        raise InputError("other_variants", message)


def _assumptions(spec: JobSpec, private: int, making: bool) -> Iterator[str]:
    if spec.population_size is None:
        yield "No population size was given, so the real people are taken to be all of it."
    if not making:
        yield (
            "Only the release's genotypes were assessed, not its sample names or other fields. "
            "Share the VCF that this job writes, which has none of them."
        )
    if private:
        yield (
            f"{private:,} variants are carried by just one or two real people, whom listing them "
            f"can give away. {'They were left out.' if making else 'The release lists them.'}"
        )
