"""How near the estimates of attribution disclosure come to the truth, and how often bounds hold.

Each public table stands for a whole population, so the true class sizes are known.
"""

import argparse
import itertools
from dataclasses import replace

import numpy as np

from benchmarks.tables import NIST_ROLES, ROLES, nist_path, table_path
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.matching import Matcher
from synthgate.engine.risk.attribution.measure import attribution
from synthgate.engine.risk.attribution.reidentification import reidentification
from synthgate.engine.risk.further.inference import inference
from synthgate.engine.risk.further.linkability import linkability
from synthgate.engine.risk.further.singling_out import singling_out
from synthgate.engine.study import Study
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import Source

POLICY = Policy()
TABLES = ("fulton_pums", "adult", "nhanes", "bank_marketing", "lending_club", "nist")


def population(name):
    path = nist_path("national2019") if name == "nist" else table_path(name)
    return read_table(Source(path, path.name)), NIST_ROLES if name == "nist" else ROLES[name]


def drawn(everybody, roles, share, leak, seed):
    """Training, holdout and release of one size; the release has `leak` of the training rows."""
    order, size = (
        np.random.default_rng(seed).permutation(everybody.rows),
        int(share * everybody.rows),
    )
    first = 2 * size - int(leak * size)
    holdout, training, release = (everybody.take(order[s : s + size]) for s in (0, size, first))
    return Study(training, release, holdout, roles, population_size=everybody.rows, seed=seed)


def counted(study, everybody):
    return replace(study, population=everybody)


def held(estimates, truth):
    """The shares of lower and of upper bounds that are right."""
    low, high = np.array([(estimate.low, estimate.high) for estimate in estimates]).T
    return f"{np.mean(low <= truth):.2f} / {np.mean(high >= truth):.2f}"


def mean(estimates):
    return np.mean([estimate.value for estimate in estimates])


def truths(estimates):
    """The mean of the draws that ran the same attack: linkability's halves vary between them."""
    attacks = [set(getattr(estimate, "halves", [()])[0]) for estimate in estimates]
    pairs = list(zip(attacks, estimates, strict=True))
    return np.array([mean([e for other, e in pairs if other == attack]) for attack in attacks])


def reidentification_rows(everybody, roles, draws):
    for share in (0.02, 0.05, 0.1):
        studies = [drawn(everybody, roles, share, 0, seed) for seed in range(draws)]
        truth = reidentification(Study(everybody, everybody, roles=roles), POLICY).value
        estimates = [reidentification(study, POLICY) for study in studies]
        yield f"{share:.0%}", f"{truth:.3f}", f"{mean(estimates):.3f}", held(estimates, truth)


def attribution_rows(everybody, roles, draws):
    for leak in (0, 0.25, 1):
        studies = [drawn(everybody, roles, 0.05, leak, seed) for seed in range(draws)]
        exact = [attribution(counted(s, everybody), POLICY, explain=False) for s in studies]
        estimates = [attribution(study, POLICY, explain=False) for study in studies]
        truth = mean(exact)
        figures = f"{truth:.3f}", held(exact, truth), f"{mean(estimates):.3f}"
        yield f"{leak:.0%}", *figures, held(estimates, truth)


def trial_rows(everybody, roles, draws):
    for leak in (0, 0.25):
        studies = [drawn(everybody, roles, 0.1, leak, seed) for seed in range(draws)]
        cells = []
        for measure in (singling_out, linkability, inference):
            found = [e for s in studies if (e := measure(s, POLICY)).status == "computed"]
            cells.append(held(found, truths(found) if leak else 0) if found else "")
        yield f"{leak:.0%}", *cells


def search_rows(everybody, roles, draws):
    """The search against a visit to every node, with noise in the leaked quasi-identifiers."""
    ratios = []
    for seed, (leak, noise) in enumerate(itertools.product((0, 0.25, 1), (0, 1, 3))):
        study, rng = drawn(everybody, roles, 0.05, leak, seed), np.random.default_rng(seed)
        noisy = study.release.holding(
            c.holding(c.values + rng.integers(-noise, noise + 1, len(c.values)))
            if c.ordered and c.name in roles.quasi_identifiers
            else c
            for c in study.release
        )
        matcher = Matcher.of(replace(study, release=noisy), POLICY)
        found, visited = matcher.risk(matcher.worst()), matcher.tries
        nodes = list(itertools.product(*(range(last + 1) for last in matcher.lattice.dropped)))
        ratios.append(found / max(map(matcher.risk, nodes)))
    yield f"{visited} of {len(nodes)}", f"{np.mean(ratios):.3f}", f"{min(ratios):.3f}"


SECTIONS = {
    reidentification_rows: "Sampled | True mean of 1/F | Estimate | Bounds right",
    attribution_rows: "Copied | Truth | Bounds right, F counted | Estimate | Bounds right",
    trial_rows: "Copied | Singling out | Linkability | Inference",
    search_rows: "Nodes visited | Mean share of the worst | Lowest share",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50)
    draws = parser.parse_args().draws
    tables = {name: population(name) for name in TABLES}
    for rows, header in SECTIONS.items():
        print(f"\n| Table | {header} |\n|{' --- |' * (header.count('|') + 2)}")
        for name, (everybody, roles) in tables.items():
            for cells in rows(everybody, roles, draws):
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
