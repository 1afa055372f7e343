"""Reused rare values: a number, date or string that one person alone holds gives them away."""

from dataclasses import replace

import numpy as np

from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.tally import NOBODY, CopyCheck, Tally
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.values import Values

# Where fresh rows would match more lone values than this, a synthesiser that covers the column's
# whole range matches nearly all, and only a holdout can tell that from reuse.
SPARSE = 0.1


def rare_values(scene: Scene, policy: Policy) -> CopyCheck:
    tallies = {column.name: _tally(scene, column) for column in scene.as_released}
    reused = {name: tally for name, tally in tallies.items() if tally.beyond_chance}
    shown = reused or tallies
    names = sorted(shown, key=lambda name: -shown[name].people_beyond_chance)
    people = sum(tally.people_beyond_chance for tally in reused.values())
    matters = people > policy.copied_limit * scene.members
    columns = tuple(names) if reused else ()
    return shown[names[0]].report("rare_values", policy.confidence, matters, columns=columns)


def _tally(scene: Scene, column: Values) -> Tally:
    lone = Lone(scene, column)
    tally = lone.tally(column.release, scene.exact_size, tests=len(scene.names))
    chance = tally.chance
    if column.numbers is not None and len(lone.rows):
        chance = max(chance, _decoys(scene, column, lone), key=lambda count: count.rate)
    return replace(tally, chance=chance if chance.rate < SPARSE else NOBODY)


def _decoys(scene: Scene, column: Values, lone: Lone) -> Count:
    """How often the release has a number that nobody holds, right beside a lone one."""
    assert column.numbers is not None
    real = scene.real[0][column.name]
    grain = real.style.step or 10.0**-real.style.decimals
    beside = column.real[lone.rows].astype(np.intp) + 1
    beside = beside[beside < column.count]
    # Values are numbered in ascending order, so the next number, if anyone has it, is next.
    with np.errstate(invalid="ignore"):
        adjacent = column.numbers[beside] - column.numbers[beside - 1] < 1.5 * grain
    held = column.real_counts[beside] > 0
    released = np.bincount(column.release, minlength=column.count)[beside] > 0
    beside_released, beside_held = (adjacent & released & ~held).sum(), (adjacent & held).sum()
    return Count(int(beside_released), len(lone.rows) - int(beside_held))
