"""The first step of every private method: cap each person's rows, count them, find the domain.

Of the real table, only its columns' names and kinds and its file's layout pass without noise.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.private.budget import Spend, largest_rho, spend
from synthgate.engine.synthesis.private.codec import Codec, Codes, ColumnCodec
from synthgate.engine.synthesis.private.curator import Curator
from synthgate.engine.synthesis.private.domain import RANGES_COST, DomainFinder
from synthgate.engine.synthesis.private.options import PrivateOptions
from synthgate.engine.synthesis.private.ranges import LIKELY
from synthgate.engine.synthesis.protocol import Training
from synthgate.errors import InputError

# The domain's counts serve as the one-way marginals too, so this share is not lost to the model.
DOMAIN_SHARE = 1 / 3
COUNT_SHARE = 0.01
NOTED_LOSS = 0.05


@dataclass(frozen=True, eq=False)
class Prepared:
    """The rows as codes, which are still secret, and what may be known of them."""

    codes: Codes
    people: NDArray[np.intp]
    """Each row's person, in order."""
    codec: Codec
    rows: int
    """A noisy count."""
    sigma: float
    """About how much noise is in the weight of each piece of the codec."""
    notes: tuple[str, ...]
    curator: Curator
    cost: Spend
    """What the whole method may cost, less the delta set aside for the domain's thresholds."""
    rho_spent: float


def prepare(training: Training, options: PrivateOptions) -> Prepared:
    cost = spend(training.epsilon, training.delta)
    if cost is None:
        raise InputError("epsilon_required", "A private method needs an epsilon.")
    cost = Spend(epsilon=cost.epsilon, delta=cost.delta / 2)
    rho = largest_rho(cost.epsilon, cost.delta)
    if rho <= 0:
        raise InputError("budget_too_small", "The epsilon is too small to learn anything.")
    options.check({column.name: column.type for column in training.table})
    training.progress(0, "Estimating the domain")
    # Under a known seed, one more person would change the random choices made for all the others.
    secret = np.random.default_rng()
    kept = capped(training.people, options.rows_per_person, secret)
    table = training.table.take(kept)

    curator = Curator(rho, cost.delta, options.rows_per_person)
    rows = max(int(curator.noisy(np.array([table.rows]), rho * COUNT_SHARE)[0]), 1)
    unit = rho * DOMAIN_SHARE / sum(1 + RANGES_COST * column.ordered for column in table)
    finder = DomainFinder(curator, unit, cost.delta / len(table.columns), options.bins)
    columns = tuple(finder.codec(column, options.domain.get(column.name)) for column in table)
    # One person's accent can show a code page, and so put a byte order mark on the release.
    marked = (table.layout.encoding or "").lower().startswith("utf")
    codec = Codec(columns, table.layout if marked else replace(table.layout, encoding=None))

    sigma, rows_sigma = curator.sigma(unit), curator.sigma(rho * COUNT_SHARE)
    notes = [note for column in codec.columns if (note := _loss(column, sigma, rows, rows_sigma))]
    if training.roles.person_id:
        notes.append(
            f"At most {options.rows_per_person} of each person's rows were used. "
            "Set options.rows_per_person to use more, with more noise."
        )
    codes, people = codec.encode(table, secret), training.people[kept]
    spent = rho - curator.rho
    return Prepared(codes, people, codec, rows, sigma, tuple(notes), curator, cost, spent)


def capped(people: NDArray[np.intp], cap: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Up to `cap` random rows of each person, in order of person."""
    order = np.lexsort((rng.random(len(people)), people))
    return order[np.arange(len(order)) - np.searchsorted(people[order], people[order]) < cap]


def _loss(column: ColumnCodec, sigma: float, rows: int, rows_sigma: float) -> str | None:
    lost = rows - column.weights.sum()
    noise = np.hypot(rows_sigma, sigma * np.sqrt(len(column.weights)))
    if lost <= max(NOTED_LOSS * rows, LIKELY * noise):
        return None
    return (
        f"In {column.blank.name!r}, about {lost / rows:.0%} of the rows hold values that are too "
        "rare for this budget or not in options.domain. Other values stand in for them."
    )
