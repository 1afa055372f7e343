"""Leaked identifiers: real names or numbers in the release, under any heading.

Serial numbers collide by chance, so for them it counts whether members' turn up more than the
holdout's, or turn up beside their owners' other values.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.learn.discriminator import auc
from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.rare_values import SPARSE
from synthgate.engine.risk.copies.tally import NOBODY, CopyCheck, Tally
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Rows, Scene
from synthgate.engine.risk.search.values import Values
from synthgate.engine.tables.table import Column

SAMPLE, WIDEST = 5_000, 40
# Beside its owner, a row has this much more of that person than of the next one in the file.
MARGIN = 0.25
AFFIXED = (r"^[^\s_:-]+[_:-](\S+)$", r"^(\S+)[_:-][^\s_:-]+$")
DIGESTS = {32: "md5", 40: "sha1", 64: "sha256"}


def identifiers(scene: Scene, policy: Policy) -> CopyCheck:
    study = scene.study
    declared = [name for name in study.training.names if name in study.roles.minted]
    if not declared:
        return CopyCheck.not_applicable("No column is an identifier.", check="identifiers")
    places = list(_places(scene))
    if not study.own_split:
        places += [form for place in places for form in _undone(scene, place, declared)]
    leaks: dict[str, Tally] = {}
    for name in declared:
        real = _real_texts(scene, name)
        for place in places:
            for tally in _tallies(scene, real, place):
                if replace(tally, tests=len(declared) * len(places)).beyond_chance:
                    leaks.setdefault(place.name, tally)
    if not leaks:
        return CopyCheck(check="identifiers", value=0, low=0, high=0)
    worst = max(leaks.values(), key=lambda tally: tally.members.hits)
    return worst.report("identifiers", policy.confidence, columns=tuple(leaks))


def _places(scene: Scene) -> Iterator[Column]:
    """Identifier columns, extra columns, and the strings of other columns that are new to them."""
    for column in scene.study.release:
        if column.name in scene.study.roles.minted or column.name not in scene.real[0]:
            yield column
        elif not column.ordered:
            usual = np.isin(column.values, scene.real[0][column.name].values) | column.missing
            if not usual.all():
                yield column.holding(np.where(usual, -1, column.values))


def _undone(scene: Scene, place: Column, declared: list[str]) -> Iterator[Column]:
    """A column as it would be before a prefix or suffix was added, or before it was hashed."""
    if place.ordered:
        return
    levels = pc.utf8_lower(pc.utf8_trim_whitespace(place.levels))
    used = levels.take(place.values[~place.missing][:SAMPLE])
    for affixed in AFFIXED:
        if pc.any(pc.match_substring_regex(used, affixed)).as_py():
            yield replace(place, levels=pc.replace_substring_regex(levels, affixed, r"\1"))
    for length, algorithm in DIGESTS.items():
        if pc.any(pc.match_substring_regex(used, f"^[0-9a-f]{{{length}}}$")).as_py():
            real = pa.concat_arrays(_spellings(scene, name) for name in declared)
            hashed = [
                hashlib.new(algorithm, text.encode()).hexdigest() for text in real.to_pylist()
            ]
            yield replace(place, levels=real.take(pc.index_in(levels, pa.array(hashed, real.type))))


def _spellings(scene: Scene, name: str) -> pa.Array:
    """The real identifiers in lower case, and as they are written."""
    written = scene.study.training[name].levels
    if scene.study.holdout and name in scene.study.holdout:
        written = max(written, scene.study.holdout[name].levels, key=len)
    return pa.concat_arrays([_real_texts(scene, name).dictionary, written]).unique()


def _texts(column: Column) -> pa.Array:
    """Each cell in lower case and without spaces at its ends, or null."""
    if not column.ordered:
        levels = pc.utf8_lower(pc.utf8_trim_whitespace(column.levels))
        return levels.take(pa.array(column.values, mask=column.missing))
    whole = np.abs(column.values) < 2**63
    numbers = np.where(whole, column.values, 0)
    if (numbers == numbers.round()).all():
        numbers = numbers.astype(np.int64)
    return pa.array(numbers, mask=~whole).cast(pa.large_string())


def _real_texts(scene: Scene, name: str) -> pa.DictionaryArray:
    tables = (scene.study.training, scene.study.holdout)[: len(scene.real)]
    return pa.concat_arrays(
        _texts(table[name]) if name in table else pa.nulls(table.rows, pa.large_string())
        for table in tables
        if table is not None
    ).dictionary_encode()


def _cells_and_words(column: Column) -> tuple[pa.Array, Rows]:
    """What a column holds, whole and word by word, and the row of each."""
    cells, rows = _texts(column), np.arange(len(column.values))
    if column.ordered or not pc.any(pc.match_substring(column.levels, " ")).as_py():
        return cells, rows
    words = pc.utf8_split_whitespace(cells)
    trimmed = pc.utf8_trim(pc.list_flatten(words), ".,;:!?()<>[]\"'")
    parents = pc.list_parent_indices(words).to_numpy()
    return pa.concat_arrays([cells, trimmed]), np.concatenate([rows, parents])


def _tallies(scene: Scene, real: pa.DictionaryArray, place: Column) -> Iterator[Tally]:
    texts, rows = _cells_and_words(place)
    held, released = (
        indices.fill_null(-1).to_numpy() + 1
        for indices in (real.indices, pc.index_in(texts, real.dictionary))
    )
    if not released.any():
        return
    column = Values(place.name, held, released, len(real.dictionary) + 1, None)
    lone = Lone(scene, column)
    tally = lone.tally(released, len(released) / len(held))
    guessed = len(place.values) * max(
        _collision(real.dictionary), _collision(texts[: SAMPLE * 100])
    )
    if guessed >= SPARSE:
        holdout = tally.holdout if _interleaved(scene, real) else NOBODY
        yield replace(tally, holdout=holdout, chance=NOBODY)
    elif guessed > tally.chance.rate:
        hits = max(guessed * tally.members.total, 1)
        yield replace(tally, chance=Count(hits, hits / max(guessed, 1e-12)))
    else:
        yield tally
    if scene.names:
        owner = np.full(column.count, -1)
        # A holdout that was numbered afresh shares its numbers with members, who then come first.
        for real_rows in (lone.rows, lone.twinned_rows[::-1]):
            owner[held[real_rows]] = real_rows
        known = owner[released] >= 0
        yield _beside_owners(scene, owner[released][known], rows[known])


def _collision(texts: pa.Array) -> float:
    """The chance that two values are equal, if each character were drawn by itself."""
    texts = texts.drop_null().unique()
    some = texts[:: len(texts) // SAMPLE + 1].to_pylist()
    if len(some) < 2:
        return 0.0
    letters = np.array([text[: -WIDEST - 1 : -1] for text in some], f"U{WIDEST}").view("U1")
    pairs, chance = len(some) * (len(some) - 1), 1.0
    for place in letters.reshape(len(some), WIDEST).T:
        counts = np.unique(place, return_counts=True)[1]
        chance *= float(counts @ (counts - 1) / pairs)
    return max(chance, 1e-30)


def _interleaved(scene: Scene, real: pa.DictionaryArray) -> bool:
    """False where the holdout has a range of serial numbers to itself."""
    rank = pc.rank(pc.utf8_lpad(real.dictionary, WIDEST)).take(real.indices).fill_null(0).to_numpy()
    training, holdout = np.split(rank, [scene.study.training.rows])
    return len(holdout) > 0 and abs(auc(training, holdout) - 0.5) < 0.05


def _beside_owners(scene: Scene, owners: Rows, rows: Rows) -> Tally:
    """The control is the next owner in the file, who is just as near in a sorted table."""
    owners, first = np.unique(owners, return_index=True)
    step = len(owners) // SAMPLE + 1
    own, other, rows = owners[::step], np.roll(owners, 1)[::step], rows[first][::step]
    metric = scene.by_value.metric
    released = metric.release[:, rows]
    weights = np.take_along_axis(metric.costs, released, axis=1)
    # An identifier that is also compared would agree with its owner by construction.
    weights[[scene.names[i] in scene.study.roles.minted for i in metric.source]] = 0
    agreement = [
        (weights * (metric.real[:, each] == released)).sum(axis=0) for each in (own, other)
    ]
    lead = (agreement[0].astype(float) - agreement[1]) / np.maximum(weights.sum(axis=0), 1)
    people = sum(scene.counts(own))
    ahead, behind = (Count(sum(scene.counts(own[s * lead > MARGIN])), people) for s in (1, -1))
    return Tally(ahead, NOBODY, behind, rows=scene.row_numbers(own[lead > MARGIN]))
