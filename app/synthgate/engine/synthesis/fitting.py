"""Fits any method behind the safeguards that every release is owed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.progress import Progress, silent
from synthgate.engine.roles import Roles
from synthgate.engine.synthesis.checks import check_settings, modelled
from synthgate.engine.synthesis.discovery import discover
from synthgate.engine.synthesis.margins import blurred
from synthgate.engine.synthesis.protocol import Model, Training
from synthgate.engine.synthesis.rarity import FEW, pooled
from synthgate.engine.synthesis.relations import Before, Relation, declared
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.people import people
from synthgate.engine.tables.table import Column, Table
from synthgate.errors import InputError

MENDING_PASSES = 4
REDRAWS = 6
MOST_REPLACED = 0.1
MOST_NOTED = 5


@dataclass(frozen=True, eq=False)
class Guarded:
    """A fitted method whose rows keep the real table's relations and the user's rules."""

    model: Model
    found: list[Relation]
    rules: list[Relation]
    bounds: dict[str, tuple[float, float]]
    redraws: int
    notes: tuple[str, ...]

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        """Rows that cannot be mended are replaced by fresh ones."""
        drawn, faulty = self._draw(rows, rng)
        if not faulty.any():
            return drawn
        table, wanted, tried = drawn.take(~faulty), drawn.rows, drawn.rows
        for _ in range(self.redraws):
            more = 1.5 * (wanted - table.rows) * tried / (table.rows + 1)
            drawn, faulty = self._draw(int(min(more, 4 * wanted)) + 1000, rng)
            table, tried = table.stacked(drawn.take(~faulty)), tried + drawn.rows
            if table.rows >= wanted:
                break
        if table.rows < (wanted if self.redraws else 1):
            raise self._unmet(drawn)
        return table.take(slice(wanted))

    def _draw(self, rows: int | None, rng: np.random.Generator) -> tuple[Table, NDArray[np.bool_]]:
        """Mended rows, and which of them are still faulty."""
        table = self.model.sample(rows, rng)
        columns = {column.name: column for column in table}
        for name, bounds in self.bounds.items():
            column = columns[name]
            columns[name] = column.holding(column.rounded(column.values.clip(*bounds)))
        faulty = np.zeros(table.rows, np.bool_)
        for _ in range(MENDING_PASSES):
            before = dict(columns)
            for relation in (*self.found, *self.rules):
                if (broken := relation.broken(columns)).any():
                    relation.mend(columns, broken, rng)
            if columns == before:
                break
        else:
            for relation in self.found:
                faulty |= relation.broken(columns)
            # Replacing many rows would bend the rest, and such a relation clashes with a rule.
            faulty &= faulty.mean() <= MOST_REPLACED
        for relation in self.rules:
            faulty |= relation.broken(columns)
        return table.holding(columns.values()), faulty

    def _unmet(self, drawn: Table) -> InputError:
        columns = {column.name: column for column in drawn}
        worst = max(self.rules or self.found, key=lambda rule: rule.broken(columns).sum())
        return InputError(
            "rules_not_met",
            f"Too few synthetic rows can meet the rule that {worst.note}. "
            "Check that the real rows meet it, and that the rules agree with each other.",
        )


def fit_model(
    table: Table,
    settings: SynthesisSettings,
    roles: Roles,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Guarded:
    """Fit the settings as they are, with no tuning, to all but identifiers and free text."""
    types = {column.name: column.type for column in table}
    method, options = check_settings(settings, types, roles)
    person = people(table, roles.person_id)
    real = table.select(modelled(types, roles))
    rules = [relation for rule in settings.rules for relation in declared(rule, real, person)]
    found, bounds, notes = [], {}, []
    # A step that reads the data would void differential privacy, and the other kinds of method
    # keep real rows or have no such columns.
    if method.kind in ("statistical", "neural") and not method.private:
        real = real.holding(map(_finite, real))
        found = discover(real, person, rng)
        safe = [column if column.ordered else pooled(column, person, rng) for column in real]
        notes = _notes(real, safe, found)
        if method.kind == "neural":  # `trees` needs exact numbers, and blurs each as it draws it
            safe = [blurred(column, person, rng) if column.ordered else column for column in safe]
            bounds = {c.name: _span(c) for c in safe if c.ordered and not c.missing.all()}
        real = real.holding(safe)
    orders = tuple((r.lower, r.upper) for r in (*found, *rules) if isinstance(r, Before))
    training = Training(
        real, person, rng, roles, settings.epsilon, settings.delta, progress, orders
    )
    model = method.fit(training, options)
    # A partial method's rows are real people's, so a second draw would repeat them.
    redraws = 0 if method.kind == "partial" else REDRAWS
    return Guarded(model, found, rules, bounds, redraws, (*notes, *getattr(model, "notes", ())))


def _finite(column: Column) -> Column:
    """An infinite value counts as missing."""
    if column.ordered and (infinite := np.isinf(column.values)).any():
        return column.holding(np.where(infinite, np.nan, column.values))
    return column


def _span(column: Column) -> tuple[float, float]:
    return np.nanmin(column.values), np.nanmax(column.values)


def _notes(real: Table, safe: list[Column], found: list[Relation]) -> list[str]:
    notes = []
    if changed := [column.name for column in safe if column is not real[column.name]]:
        notes.append(
            f"Categories that fewer than {FEW} people hold were replaced by common ones in "
            f"{_listed(changed, ', ')}."
        )
    if found:
        # Orders come last, as most of them are coincidences of scale.
        ranked = sorted(found, key=lambda relation: isinstance(relation, Before))
        relations = _listed([relation.note for relation in ranked], "; ")
        notes.append(f"These hold in every real row and were kept: {relations}.")
    return notes


def _listed(items: list[str], joint: str) -> str:
    more = [f"and {len(items) - MOST_NOTED} more"] if len(items) > MOST_NOTED else []
    return joint.join(items[:MOST_NOTED] + more)
