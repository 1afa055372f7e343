"""Leaks planted in real tables: some training rows, disguised, among independent real rows."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.neighbors import NearestNeighbors

from benchmarks.tables import NIST_ROLES, ROLES, nist_path, table_path
from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.features import points
from synthgate.engine.study import Study
from synthgate.engine.tables.people import people
from synthgate.engine.tables.reading import read_table, read_tables
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.writing import write_table


@cache
def public_table(name):
    path = nist_path(name) if name.startswith("national") else table_path(name)
    return read_table(Source(path, path.name)), ROLES.get(name, NIST_ROLES)


def nist_study(name):
    """One of NIST's releases of its 2019 table, with 2018 as the holdout."""
    paths = map(nist_path, ("national2019", name, "national2018"))
    tables = read_tables(*(Source(path, path.name) for path in paths))
    return Study(*tables, NIST_ROLES, population_size=20 * tables[0].rows)


def honest_study(table, roles, size, seed):
    """Training rows, a holdout and a release of `size` people each, or a third of all of them."""
    person = people(table, roles.person_id)
    size = min(size, (person.max() + 1) // 3)
    part = np.random.default_rng(seed).permutation(person.max() + 1)[person] // size
    training, holdout, release = (table.take(part == number) for number in range(3))
    return Study(training, release, holdout, roles, population_size=20 * training.rows, seed=seed)


def planted(study, share, disguise):
    """The study with this share of its training people in place of as many of its release's."""
    rng, person_id = study.rng("planting"), study.roles.person_id

    def some(table, share):
        person = people(table, person_id)
        return table.take(rng.permutation(person.max() + 1)[person] < share * (person.max() + 1))

    # Real identifiers would make every leak easy to find.
    leak, rest = (
        some(table, part).select(study.compared)
        for table, part in ((study.training, share), (study.release, 1 - share))
    )
    on_leak, on_release = DISGUISES[disguise]
    for change in on_leak:
        leak = change(leak, study, rng)
    release = leak.stacked(rest)
    study = replace(study, release=release.take(rng.permutation(release.rows)))
    for change in on_release:
        study = change(study, rng)
    return study


def with_outliers(study, count):
    """The study with its most isolated training rows added to the release.

    Isolation is measured in a way of its own here, so that the check is not handed its answer.
    """
    training = study.training.select(study.compared)
    binning = Binning.fit(training)
    rows = points(binning.apply(training), binning)
    apart = NearestNeighbors(n_neighbors=1).fit(rows).kneighbors()[0][:, 0]
    outliers = training.take(np.argsort(-apart)[:count])
    return replace(study, release=study.release.select(study.compared).stacked(outliers))


def with_rare_numbers(study):
    """The study with the release's numbers swapped for the training numbers of the same rank."""

    def reused(column):
        real = study.training[column.name].values
        real, known = np.sort(real[~np.isnan(real)]), np.flatnonzero(~column.missing)
        values = column.values.copy()
        ranked = known[np.argsort(values[known])]
        values[ranked] = real[np.linspace(0, len(real) - 1, len(known)).round().astype(int)]
        return column.holding(values)

    release, amounts = study.release.select(study.compared), _amounts(study)
    columns = (reused(column) if column.name in amounts else column for column in release)
    return replace(study, release=release.holding(columns))


def _amounts(study):
    """The spread of each column of numbers that are not mere codes."""
    numbers = (c for c in study.training if c.ordered and len(np.unique(c.values)) > 12)
    return {column.name: np.nanstd(column.values) for column in numbers}


def _moved(table, study, move):
    spread = _amounts(study)
    return table.holding(
        c.holding(c.rounded(move(c.values, spread[c.name]))) if c.name in spread else c
        for c in table
    )


def _most_telling(study):
    return max(study.compared, key=lambda name: len(np.unique(study.training[name].values)))


def jitter(leak, study, rng):
    return _moved(leak, study, lambda values, spread: rng.normal(values, 0.05 * spread))


def shift(leak, study, rng):
    return _moved(leak, study, lambda values, spread: values + np.ceil(0.5 * spread))


def rounding(leak, study, rng):
    return _moved(leak, study, lambda values, s: np.round(values / (0.2 * s)) * 0.2 * s)


def swap(leak, study, rng):
    chosen, donors = (
        rng.integers(n, size=leak.rows) for n in (len(leak.names), study.release.rows)
    )
    return leak.holding(
        c.holding(np.where(chosen == i, study.release[c.name].values[donors], c.values))
        for i, c in enumerate(leak)
    )


def respell(study, rng):
    """Through the reader, as files: capitals, spaces around each cell, and `3.0` for `3`."""
    real = [write_table(table, "csv") for table in (study.training, study.holdout)]
    text = io.BytesIO(write_table(study.release, "csv"))
    cells = pd.read_csv(text, dtype=str, keep_default_na=False)
    for column in study.release:
        spelt = cells[column.name].str.upper()
        if column.ordered:
            spelt = spelt.str.replace(r"^(-?\d+)$", r"\1.0", regex=True)
        cells[column.name] = " " + spelt + " "
    files = (*real, cells.to_csv(index=False).encode())
    training, holdout, release = read_tables(*(Source(file, "table.csv") for file in files))
    return replace(study, training=training, holdout=holdout, release=release)


def drop(study, rng):
    kept = [name for name in study.release.names if name != _most_telling(study)]
    return replace(study, release=study.release.select(kept))


def scramble(study, rng):
    name = _most_telling(study)
    columns = (c.holding(rng.permutation(c.values)) if c.name == name else c for c in study.release)
    return replace(study, release=study.release.holding(columns))


def bury(study, rng):
    release = study.release
    junk = release.holding(c.holding(rng.choice(c.values, 5 * release.rows)) for c in release)
    return replace(study, release=release.stacked(junk).take(rng.permutation(6 * release.rows)))


def rescale(study, rng):
    moved = _moved(study.release, study, lambda values, spread: values * 2.2 + 3 * spread)
    return replace(study, release=moved)


def relabel(study, rng):
    def renamed(column):
        labels = pa.array([f"code {i}" for i in range(len(column.levels))], column.levels.type)
        values = np.where(column.missing, -1, column.values + len(labels))
        return replace(column.holding(values), levels=pa.concat_arrays([column.levels, labels]))

    columns = (column if column.ordered else renamed(column) for column in study.release)
    return replace(study, release=study.release.holding(columns))


def misdeclare(study, rng):
    name, roles = _most_telling(study), study.roles
    update = {
        "identifiers": (*roles.identifiers, name),
        "quasi_identifiers": tuple(n for n in roles.quasi_identifiers if n != name),
        "sensitive": tuple(n for n in roles.sensitive if n != name),
    }
    return replace(study, roles=roles.model_copy(update=update))


# What is done to the planted rows, and then what is done to the whole release.
DISGUISES = {
    "exact": ([], []),
    "jittered": ([jitter], []),
    "shifted": ([shift], []),
    "rounded": ([rounding], []),
    "cell swapped": ([swap], []),
    "respelt": ([], [respell]),
    "column dropped": ([], [drop]),
    "column scrambled": ([], [scramble]),
    "buried in junk": ([], [bury]),
    "rescaled": ([], [rescale]),
    "relabelled": ([], [relabel]),
    "declared an identifier": ([], [misdeclare]),
    "jittered and swapped": ([jitter, swap], []),
}
