"""Splits the real table, makes a release from one part, and repeats that for further evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.guard import guarded
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.result import Repeat
from synthgate.engine.risk.measures import screen
from synthgate.engine.roles import Roles
from synthgate.engine.spec import JobSpec
from synthgate.engine.study import Study
from synthgate.engine.synthesis.private.holdout import held_out_privately
from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.synthesis.release import Synthesis, fit_model, make_release
from synthgate.engine.tables.people import HOLDOUT_PEOPLE, HOLDOUT_SHARE, held_out, people
from synthgate.engine.tables.table import Table
from synthgate.engine.tables.transforms import fit_transforms
from synthgate.engine.threads import generator

REPEATS = 5


@dataclass(frozen=True, eq=False)
class Making:
    """A release made here, and the means to make another in the same way."""

    synthesis: Synthesis
    roles: Roles
    prepare: Callable[[Table], Table]

    def again(self, training: Table, rows: int, rng: np.random.Generator) -> Table:
        model = fit_model(self.prepare(training), self.synthesis.settings, self.roles, rng)
        return model.sample(rows, rng)


def split(study: Study, private: bool) -> Study:
    """Hold out some of the study's people.

    The job's seed plays no part. So every job on a dataset holds out the same people, which lets
    its releases be assessed together, and no seed finds a lucky split.
    """
    person = study.training_people
    held = held_out_privately(person) if private else held_out(person, generator(0, "holdout"))
    return _parted(study, study.training, held)


def _parted(study: Study, real: Table, held: np.ndarray) -> Study:
    return replace(
        study,
        training=real.take(~held),
        holdout=real.take(held),
        training_rows=np.flatnonzero(~held),
        own_split=True,
    )


def make(study: Study, spec: JobSpec, policy: Policy, rows: int, progress: Progress) -> Making:
    """Synthesise from the study's training rows. `rows` is the size of the whole real table."""
    roles, settings = study.roles, spec.synthesis
    # Identifiers are needed whole until new ones are minted.
    early = [t for t in spec.transforms if t.stage == "before" and t.column not in roles.minted]
    prepare = fit_transforms(early, study.training, roles.person_id)
    training = prepare(study.training)
    roles = roles.model_copy(
        update={
            "quasi_identifiers": tuple(n for n in roles.quasi_identifiers if n in training),
            "sensitive": tuple(n for n in roles.sensitive if n in training),
            "target": roles.target if roles.target in training.names else None,
        }
    )
    if settings.rows is None and settings.epsilon is None:
        settings = settings.model_copy(update={"rows": rows})
    synthesis = make_release(
        training,
        settings,
        roles,
        policy,
        population=study.population and prepare(study.population),
        population_size=study.population_size,
        reserved=study.holdout,
        training_share=1 - HOLDOUT_SHARE if study.own_split else 1,
        seed=spec.seed,
        progress=progress,
    )
    return Making(synthesis, roles, prepare)


def repeats(study: Study, making: Making, policy: Policy) -> tuple[Repeat, ...]:
    """Where few people could be held out, the risk of the same method on other splits."""
    quick = METHODS[making.synthesis.settings.method].kind == "statistical"
    few = study.holdout_people.max(initial=-1) + 1 < HOLDOUT_PEOPLE
    if not (study.own_split and study.holdout and quick and few):
        return ()
    real = study.training.stacked(study.holdout)
    person = people(real, study.roles.person_id)

    def repeat(rng: np.random.Generator) -> Repeat:
        other = _parted(study, real, held_out(person, rng))
        release = study.coarsen(making.again(other.training, study.release.rows, rng))
        found = screen(replace(other, release=release), policy)
        return Repeat(unified=found.unified, copied=found.copied)

    def failed(note: str) -> Repeat:
        return Repeat(unified=Estimate.failed(note), copied=Estimate.failed(note))

    return tuple(
        guarded(partial(repeat, rng), failed) for rng in study.rng("repeats").spawn(REPEATS)
    )
