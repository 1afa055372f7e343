"""From training rows to the table that is assessed and released."""

from dataclasses import dataclass

from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, portion, silent
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.synthesis.auto import Tuning, tune
from synthgate.engine.synthesis.checks import check_settings
from synthgate.engine.synthesis.fitting import fit_model
from synthgate.engine.synthesis.identifiers import minted, serial
from synthgate.engine.synthesis.protocol import Model
from synthgate.engine.synthesis.record import SynthesisRecord
from synthgate.engine.synthesis.registry import AUTO, TREES
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.synthesis.trials import Trials
from synthgate.engine.tables.people import people
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import generator


@dataclass(frozen=True, eq=False)
class Synthesis:
    table: Table
    model: Model
    """The method's own fitted model."""
    record: SynthesisRecord
    settings: SynthesisSettings
    """With `auto` replaced by what it chose: give these to `fit_model` to fit the same again."""


def make_release(
    training: Table,
    settings: SynthesisSettings,
    roles: Roles,
    policy: Policy,
    *,
    population: Table | None = None,
    population_size: int | None = None,
    reserved: Table | None = None,
    training_share: float = 1.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Synthesis:
    """Choose, fit and sample a method.

    `reserved` is the holdout. Made-up identifiers avoid its own, and `auto` knows only its size.
    Without `settings.rows`, the release has the training rows' count over `training_share`.
    """

    def size(known: int) -> int:
        return settings.rows or max(round(known / training_share), 1)

    method, _ = check_settings(settings, {column.name: column.type for column in training}, roles)
    tuning, start = Tuning(settings.options), 0.0
    if method is AUTO:
        method, start = TREES, 0.6
        study = Study(training, training, None, roles, population, population_size, seed=seed)
        sized = settings.model_copy(update={"rows": size(training.rows)})
        held = int(people(reserved, roles.person_id).max(initial=-1)) + 1 if reserved else 0
        tuning = tune(Trials(study, sized, policy, held), portion(progress, 0, start))
    used = settings.model_copy(update={"method": method.name, "options": tuning.options})

    progress(start, "Fitting the synthesiser")
    guarded = fit_model(
        training, used, roles, generator(seed, "fit"), portion(progress, start, 0.9)
    )
    progress(0.9, "Drawing synthetic rows")
    known = guarded.model.rows if method.private else training.rows  # type: ignore[attr-defined]
    drawn = guarded.sample(size(known), generator(seed, "sample"))

    rng = generator(seed, "mint")
    made_up = {
        column.name: serial(column, drawn.rows)
        if method.private
        else minted(column, reserved, drawn.rows, rng)
        for column in training
        if column.name not in drawn
    }
    notes = guarded.notes
    if made_up:
        notes += (f"The values of {', '.join(made_up)} are made up, and unrelated to their rows.",)
    record = SynthesisRecord(
        requested=settings.method,
        method=method.name,
        options=method.options.model_validate(used.options).model_dump(mode="json"),
        epsilon=used.epsilon,
        delta=used.delta,
        rows=drawn.rows,
        candidates=tuning.candidates,
        notes=notes,
        advice=tuning.advice,
    )
    table = drawn.holding(made_up.get(name) or drawn[name] for name in training.names)
    return Synthesis(table, guarded.model, record, used)
