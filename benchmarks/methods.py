"""Every tabular method on Adult and on NIST's table: utility, risk and time.

    python -m benchmarks.methods [--table adult|nist] [--epsilon 1] [--delta 1e-9] [NAME...]

A name is a method, `independent`, or the peer `dpmm` or `ctgan`. `NAME+domain` gives a private
method the true bounds and levels as its public domain, as dpmm gets them. Half of the rows train
and half are held out. Times are CPU seconds to fit and sample, compiling included.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks import peers
from benchmarks.tables import NIST_ROLES, ROLES, nist_path, table_path
from synthgate.engine.learn.binning import Binning
from synthgate.engine.policy import PRESETS
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.findings import logan_attacks
from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.synthesis.release import make_release
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.levels import compacted
from synthgate.engine.tables.reading import read_table, read_tables
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.writing import write_table
from synthgate.engine.utility.measures import assess_utility

POLICY = PRESETS["default"]
# The path, the roles, and the column that `adversarial_noise` is to hide.
TABLES = {
    "adult": (table_path("adult"), ROLES["adult"], "race"),
    "nist": (nist_path("national2019"), NIST_ROLES, "DPHY"),
}
PEER_SCRIPTS = {"dpmm": "dpmm_mst.py", "ctgan": "ctgan_release.py"}
NAMES = (
    "independent trees mst mst+domain aim aim+domain privbayes dpgan dp_auto_gan medgan vae "
    "adversarial_noise dpmm ctgan"
)
HEADINGS = (
    "Method | Score | One-way | Two-way | Three-way | Discriminator AUC | Target AUC | "
    "Forest accuracy | Membership | Copied | Attribution | CPU s"
)


def halves(path):
    table = read_table(Source(path, path.name))
    order = np.random.default_rng(0).permutation(table.rows)
    return table.take(order[: table.rows // 2]), table.take(order[table.rows // 2 :])


def true_domain(table):
    def domain(column):
        if not column.ordered:
            return {"values": compacted(column).levels.to_pylist()}
        values = np.unique(column.values[~column.missing])
        if len(values) <= 25:
            return {"values": values.tolist()}
        return {"min": values[0], "max": values[-1], "decimals": column.style.decimals}

    return {column.name: domain(column) for column in table}


def by_us(name, training, roles, epsilon, delta):
    """The release and the model."""
    if name == "independent":
        rng = np.random.default_rng(0)
        return training.holding(c.holding(rng.permutation(c.values)) for c in training), None
    method, _, public = name.partition("+")
    settings = SynthesisSettings(
        method=method,
        **({"epsilon": epsilon, "delta": delta} if METHODS[method].private else {}),
        options={"domain": true_domain(training)} if public else {},
    )
    made = make_release(training, settings, roles, POLICY)
    return made.table, made.model


def by_peer(name, training, holdout, epsilon):
    """The three tables under one vocabulary, and the peer's own time."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{part}.csv") for part in ("training", "release", "holdout")]
        paths[0].write_bytes(write_table(training, "csv"))
        paths[2].write_bytes(write_table(holdout, "csv"))
        script = Path(__file__).with_name("peer_scripts") / PEER_SCRIPTS[name]
        seconds = peers.run(name, script, paths[0], paths[1], epsilon)
        return read_tables(*(Source(path, path.name) for path in paths)), seconds


def forest_accuracy(release, holdout, target):
    """scikit-learn's random forest, trained on the release and tested on real rows."""
    binning = Binning.fit(release.select(name for name in release.names if name != target))
    forest = RandomForestClassifier(random_state=0)
    forest.fit(binning.apply(release).T, release[target].values)
    return forest.score(binning.apply(holdout).T, holdout[target].values)


def figures(study, model):
    utility, target = assess_utility(study), study.roles.target
    risk = assess_risk(study, POLICY, extra_attacks=logan_attacks(model, study))
    fidelity = (utility.margins, utility.two_way, utility.three_way, utility.distinguishability)
    return [
        utility.score,
        *(measure.value for measure in (*fidelity, utility.prediction)),
        forest_accuracy(study.release, study.holdout, target) if target else None,
        *(measure.value for measure in (risk.membership, risk.copied, risk.attribution)),
    ]


def compare(table, names, epsilon, delta):
    path, roles, hidden = TABLES[table]
    training, holdout = halves(path)
    print(f"\n{table}, epsilon {epsilon:g}\n\n| {HEADINGS} |")
    print("| --- " * (HEADINGS.count("|") + 1) + "|")
    for name in names:
        if name in PEER_SCRIPTS and not peers.installed(name):
            print(f"| {name} | not installed |")
            continue
        if name in PEER_SCRIPTS:
            (tables, seconds), model = by_peer(name, training, holdout, epsilon), None
        else:
            hiding = {"sensitive": (hidden,)} if name == "adversarial_noise" else {}
            start = time.process_time()
            release, model = by_us(name, training, roles.model_copy(update=hiding), epsilon, delta)
            tables, seconds = (training, release, holdout), time.process_time() - start
        values = figures(Study(*tables, roles, own_split=True), model)
        cells = ["" if value is None else f"{value:.3f}" for value in values]
        print("|", " | ".join([name, *cells, f"{seconds:.1f}"]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=NAMES.split())
    parser.add_argument("--table", choices=TABLES)
    parser.add_argument("--epsilon", type=float, default=1.0)
    parser.add_argument("--delta", type=float, help="of our methods; dpmm keeps its 1e-5")
    arguments = parser.parse_args()
    for chosen in [arguments.table] if arguments.table else TABLES:
        compare(chosen, arguments.names, arguments.epsilon, arguments.delta)
