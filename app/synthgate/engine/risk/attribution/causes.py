"""Why attribution disclosure is as high as it is: the columns, the subgroups and the rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.cells import Cells
from synthgate.engine.risk.attribution.advice import Advice, advice
from synthgate.engine.risk.attribution.lattice import moved
from synthgate.engine.risk.attribution.matching import Matcher
from synthgate.engine.risk.exposed import MOST_ROWS, MOST_SUBGROUPS, ExposedRow, Subgroup
from synthgate.engine.study import Study

MOST_SECRETS = 20


class ColumnCause(Frozen):
    """A quasi-identifier that the attacker uses."""

    column: str
    without: float
    """The same attacker's figure without it. The lower, the more this column drives the risk."""


class SecretCause(Frozen):
    """A sensitive column that the attacker learns."""

    column: str
    alone: float
    """The figure if no other column were sensitive."""


class Causes(Frozen):
    """Each list runs from the strongest cause down."""

    columns: tuple[ColumnCause, ...]
    secrets: tuple[SecretCause, ...]
    subgroups: tuple[Subgroup, ...]
    rows: tuple[ExposedRow, ...]
    advice: Advice | None
    """None where attribution is within the limit, or over it only with unrecognised columns."""


def causes(study: Study, matcher: Matcher, advise: bool) -> Causes:
    lattice, (node, exposure, _) = matcher.lattice, matcher.strongest
    columns = (
        ColumnCause(
            column=lattice.ladders[column].name,
            without=matcher.risk(moved(node, column, lattice.dropped[column])),
        )
        for column in lattice.known(node)
    )
    secrets = (
        SecretCause(column=name, alone=matcher.seeking(name).risk(node))
        for name in matcher.sensitive[:MOST_SECRETS]
    )
    subgroups = (
        group for group in _subgroups(matcher, exposure.rows) if group.risk > exposure.value
    )
    return Causes(
        columns=tuple(sorted(columns, key=lambda cause: cause.without)),
        secrets=tuple(sorted(secrets, key=lambda cause: -cause.alone)),
        subgroups=tuple(sorted(subgroups, key=lambda group: -group.risk)[:MOST_SUBGROUPS]),
        rows=_rows(study, exposure.rows),
        advice=advice(matcher) if advise else None,
    )


def _subgroups(matcher: Matcher, risks: NDArray[np.float64]) -> Iterator[Subgroup]:
    people = matcher.real.training.people
    weights = 1 / np.bincount(people)[people]
    for ladder in matcher.lattice.ladders:
        column = matcher.real.tables[0][ladder.name]
        cells = Cells.of(column, people)
        cell = cells.apply(column) + 1
        totals, shares = np.bincount(cell, risks * weights), np.bincount(cell, weights)
        for index, label in enumerate(cells.labels, 1):
            risk = totals[index] / shares[index]
            yield Subgroup(
                column=ladder.name, group=label, people=cells.people[index - 1], risk=risk
            )


def _rows(study: Study, risks: NDArray[np.float64]) -> tuple[ExposedRow, ...]:
    count = min(MOST_ROWS, len(risks))
    least = np.partition(risks, -count)[-count]
    candidates = np.flatnonzero((risks >= least) & (risks > 0))
    worst = candidates[np.argsort(-risks[candidates], kind="stable")[:count]]
    numbered = zip(study.row_numbers(worst), risks[worst], strict=True)
    return tuple(ExposedRow(row=row, risk=risk) for row, risk in numbered)
