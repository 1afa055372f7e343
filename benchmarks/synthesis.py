"""Fidelity, risk, time and peak memory of `auto`, beside sequential CART and TabularARGN.

    python -m benchmarks.synthesis [--methods auto,trees,cart,argn] [--seed 0] [TABLE...]
    python -m benchmarks.synthesis --scale ROWSxCOLUMNS... [--methods auto,cart-fit]

Half of a table's people train and half are held out; `nist` trains on 2019 and holds out 2018. The
discriminator is scikit-learn's default HistGradientBoosting, cross-validated by person, on held-out
against synthetic rows (for `nist`, training rows). Each synthesiser runs in a process of its own,
once its kernels are loaded. Memory is that process's peak. The advantage is that of the strongest
attack; published comparisons mostly use the closest-record attack, so that is shown too.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.cart import cart_release, fit_cart
from benchmarks.tables import NIST_ROLES, ROLES, nist_path, table_path
from synthgate.engine.learn.binning import Binning
from synthgate.engine.policy import Policy
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.synthesis.checks import modelled
from synthgate.engine.synthesis.release import make_release
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.people import people
from synthgate.engine.tables.reading import read_table, read_tables
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.table import Column, Style, Table
from synthgate.engine.tables.writing import write_table
from synthgate.engine.verdict import judge

POPULATION_RATIO = 20
MOST_JUDGED = 25_000
HEADINGS = (
    "Table | Method | Smoothing | Discriminator AUC | Three-way | Target AUC (real) | Advantage | "
    "Closest record | Verdict | Seconds | CPU s | Peak MB"
)


def source(path):
    return Source(path, path.name)


def halves(name, rng):
    """Training rows, holdout rows and roles."""
    if name == "nist":
        years = read_tables(source(nist_path("national2019")), source(nist_path("national2018")))
        sent = [c for c in pd.read_csv(nist_path("cart_cf21"), nrows=0) if c in years[0]]
        return *(year.select(sent).take(rng.permutation(year.rows)) for year in years), NIST_ROLES
    table = read_table(source(table_path(name)))
    table = table.take(rng.permutation(table.rows))
    person = people(table, ROLES[name].person_id)
    held = (rng.permutation(person.max() + 1) % 2 == 1)[person]
    return table.take(~held), table.take(held), ROLES[name]


def attributes(table, roles):
    return table.select(modelled({column.name: column.type for column in table}, roles))


def simulated(rows, columns, rng):
    """Skewed numbers, counts, flags and categories that share a few hidden causes."""
    causes = rng.standard_normal((6, rows), np.float32)
    levels = pa.array([f"level {code}" for code in range(40)], pa.large_string())

    def column(index):
        name, kind = f"column_{index}", index % 4
        score = rng.normal(0, 0.5, 2) @ causes[rng.choice(6, 2)] + rng.standard_normal(rows)
        if kind == 0:
            amounts = np.where(rng.random(rows) < 0.1, np.nan, np.exp(6 + score).round(2))
            return Column(name, "number", amounts, style=Style(decimals=2))
        if kind == 1:
            return Column(name, "integer", np.floor(np.exp(1 + score / 2)))
        count = 2 if kind == 2 else (5, 12, 40)[index % 3]
        codes = rng.permutation(count)[np.linspace(-2, 2, count - 1).searchsorted(score + 0.3)]
        return Column(name, "category", codes.astype(np.int32), levels)

    return Table(tuple(map(column, range(columns))))


def synthesise(method, training, roles, seed, holdout=None):
    """The release, and the smoothing that made it."""
    if method == "cart-fit":
        return fit_cart(attributes(training, roles)) and None, ""
    if method == "cart":
        rng = np.random.default_rng(seed)
        return cart_release(attributes(training, roles), training.rows, rng), ""
    settings, size = SynthesisSettings(method=method), POPULATION_RATIO * 2 * training.rows
    made = make_release(
        training, settings, roles, Policy(), population_size=size, reserved=holdout, seed=seed
    )
    return made.table, f"{made.record.options['smoothing']:g}"


def timed(method, training, roles, seed, holdout=None):
    """Runs in its own process. `training` is a table, or the shape of one to simulate there."""
    scaling = isinstance(training, tuple)
    training = simulated(*training, np.random.default_rng(seed)) if scaling else training
    with threadpool_limits(1):
        synthesise(method, simulated(400, 4, np.random.default_rng(0)), SCALE_ROLES, 0)
        start = time.perf_counter(), time.process_time()
        release, smoothing = synthesise(method, training, roles, seed, holdout)
    seconds, cpu = time.perf_counter() - start[0], time.process_time() - start[1]
    # Unlike getrusage, this does not count what the parent held when it started this process.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    costs = [f"{seconds:.1f}", f"{cpu:.1f}", str(int(peak) // 1024)]
    return None if scaling else release, smoothing, costs


SCALE_ROLES = Roles(quasi_identifiers=("column_1", "column_2"), sensitive=("column_3",))


def run(method, training, roles, seed, holdout=None):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(timed, method, training, roles, seed, holdout).result()


def run_argn(training, holdout):
    """The training rows, holdout and TabularARGN's release under one vocabulary, and its costs."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.parquet") for name in ("training", "holdout", "release")]
        for path, table in zip(paths, (training, holdout), strict=False):
            path.write_bytes(write_table(table, "parquet"))
        script = Path(__file__).parent / "peer_scripts" / "tabular_argn.py"
        arguments = paths[0], paths[2], training.rows
        seconds, peak = peers.run("mostlyai", script, *arguments, OMP_NUM_THREADS="1")
        return read_tables(*map(source, paths)), [f"{seconds:.1f}", "", str(peak // 2**20)]


def boosted(table):
    """The default model and its input. Categories past its limit share one level."""
    binning = Binning.fit(table, 255)
    columns = [
        np.nan_to_num(column.values, nan=-1e30) if column.ordered else bins.apply(column)
        for column, bins in zip(table, binning.columns, strict=True)
    ]
    model = HistGradientBoostingClassifier(categorical_features=~binning.ordered, random_state=0)
    return model, np.column_stack(columns)


def discriminator_auc(real, release, person):
    rows = min(real.rows, release.rows, MOST_JUDGED)
    model, x = boosted(real.take(slice(rows)).stacked(release.take(slice(rows))))
    rng, y = np.random.default_rng(0), np.arange(2 * rows) >= rows
    folds = np.append(rng.permutation(person.max() + 1)[person[:rows]], rng.permutation(rows)) % 3
    scores = []
    for test in (folds == fold for fold in range(3)):
        scores.append(
            roc_auc_score(y[test], model.fit(x[~test], y[~test]).decision_function(x[test]))
        )
    return np.mean(scores)


def target_auc(learnt_from, holdout, target):
    """For the holdout's commonest class against the rest."""
    both = learnt_from.stacked(holdout)
    model, x = boosted(both.select(name for name in both.names if name != target))
    y = both[target].values == pd.Series(holdout[target].values).mode()[0]
    model.fit(x[: learnt_from.rows], y[: learnt_from.rows])
    return roc_auc_score(y[learnt_from.rows :], model.decision_function(x[learnt_from.rows :]))


def three_way(real, release):
    """Mean total variation over triples of columns. Numbers with many values are cut at deciles."""

    def cells(column):
        own = real[column.name].values
        if column.ordered and len(np.unique(own[~np.isnan(own)])) > 25:
            deciles = np.unique(np.nanquantile(own, np.arange(1, 10) / 10))
            return np.where(column.missing, 10, deciles.searchsorted(column.values))
        return np.unique(column.values, return_inverse=True)[1]

    codes = [cells(column) for column in real.stacked(release)]
    weights = np.repeat([1 / real.rows, -1 / release.rows], [real.rows, release.rows])
    triples = np.random.default_rng(0).permutation(list(combinations(range(len(codes)), 3)))

    def variation(triple):
        parts = [codes[index] for index in triple]
        joint = pd.factorize(np.ravel_multi_index(parts, [part.max() + 1 for part in parts]))[0]
        return np.abs(np.bincount(joint, weights)).sum() / 2

    return np.mean([variation(triple) for triple in triples[: 1500 if len(codes) < 25 else 300]])


def figures(name, training, holdout, release, roles):
    size = POPULATION_RATIO * (training.rows + holdout.rows)
    study = Study(training, release, holdout, roles, population_size=size, own_split=name != "nist")
    risk = assess_risk(study, Policy())
    real = training if name == "nist" else holdout
    tables = [attributes(table, roles) for table in (training, holdout, release)]
    target = ""
    if roles.target:
        synthetic, baseline = (target_auc(tables[at], tables[1], roles.target) for at in (2, 0))
        target = f"{synthetic:.3f} ({baseline:.3f})"
    auc = discriminator_auc(attributes(real, roles), tables[2], people(real, roles.person_id))
    attacks = risk.membership.attacks
    closest = [each.advantage.value for each in attacks if each.name.startswith("closest_record")]
    return [
        f"{auc:.3f}",
        f"{three_way(tables[0], tables[2]):.3f}",
        target,
        f"{risk.membership.advantage:.3f}",
        f"{max(closest):.3f}",
        judge(risk, None, Policy()).verdict,
    ]


def show(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(names, methods, seed):
    show(HEADINGS)
    show(*["---"] * 12)
    for name in names:
        training, holdout, roles = halves(name, np.random.default_rng(seed))
        for method in methods:
            if method != "argn":
                release, smoothing, costs = run(method, training, roles, seed, holdout)
                tables = training, holdout, release
            elif name == "adult" and peers.installed("mostlyai"):
                (tables, costs), smoothing = run_argn(training, holdout), ""
            else:
                continue
            show(name, method, smoothing, *figures(name, *tables, roles), *costs)


def scale(shapes, methods, seed):
    show("Rows x columns | Method | Smoothing | Seconds | CPU s | Peak MB")
    show(*["---"] * 6)
    for shape in shapes:
        for method in methods:
            _, smoothing, costs = run(method, tuple(map(int, shape.split("x"))), SCALE_ROLES, seed)
            show(shape, method, smoothing, *costs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", default=[*ROLES, "nist"])
    parser.add_argument("--methods", type=lambda text: text.split(","))
    parser.add_argument("--scale", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.scale:
        scale(given.scale, given.methods or ["auto"], given.seed)
    else:
        compare(given.tables, given.methods or ["auto", "cart", "argn"], given.seed)
