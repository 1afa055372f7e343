"""Fitting the columns one by one, and drawing rows from them."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.formulas import candidate_formulas
from synthgate.engine.synthesis.margins import Margin
from synthgate.engine.synthesis.trees.classifier import Classifier, P
from synthgate.engine.synthesis.trees.outcomes import Ranges, grouping, halving
from synthgate.engine.threads import in_threads


@dataclass(frozen=True, eq=False)
class Predictor:
    bins: Bins
    coarse: np.ndarray
    ranges: Ranges | None

    @classmethod
    def fit(cls, column, people, rng):
        ranges = None
        if column.ordered:
            margin = Margin.fit(column, people, rng)
            ranges = Ranges.of(margin)
            edges = ranges.edges
            if len(edges) > 254:
                edges = Ranges.of(margin, 100).edges
            bins = Bins(column.name, True, len(edges) + 2, edges)
        else:
            bins = Bins.fit(column, 256)
        codes = bins.apply(column)
        return cls(bins, _coarse(codes, bins), ranges), codes


def _coarse(codes, bins):
    if not bins.ordered:
        return np.minimum(np.arange(bins.count), 31).astype(np.uint8)
    counts = np.bincount(codes, minlength=bins.count)[1:]
    if bins.count <= 16:
        return np.arange(bins.count, dtype=np.uint8)
    capped = np.minimum(counts, counts.sum() / 12)
    middle = (capped.cumsum() - capped / 2) * 12 // (capped.sum() + 1e-9)
    return np.append(0, 1 + np.unique(middle, return_inverse=True)[1]).astype(np.uint8)


@njit(cache=True, nogil=True)
def _information(codes, sizes):
    columns, rows = codes.shape
    xlogx = np.zeros(rows + 1)
    for count in range(1, rows + 1):
        xlogx[count] = count * np.log(count)
    joint, cells = np.empty((columns, columns)), np.empty((columns, columns))
    table = np.zeros(32 * 32, np.uint32)
    for a in range(columns):
        for b in range(a + 1):
            for row in range(rows):
                table[np.uint32(codes[a, row] * sizes[b] + codes[b, row])] += 1
            total, filled = 0.0, 0
            for cell in range(sizes[a] * sizes[b]):
                total += xlogx[table[cell]]
                filled += table[cell] > 0
                table[cell] = 0
            joint[a, b] = joint[b, a] = (xlogx[rows] - total + filled / 2) / rows
    return joint


def plan(coarse, predictors, table):
    joint = _information(coarse, np.array([p.coarse.max() + 1 for p in predictors], np.int64))
    entropy = joint.diagonal()
    mi = entropy[:, None] + entropy - joint
    np.fill_diagonal(mi, 0)
    n = len(mi)
    fine = np.array([p.ranges is not None and p.ranges.margin.counts[~p.ranges.margin.kept].sum() > .3 * p.ranges.margin.counts.sum() for p in predictors])
    if P["order"] == "file":
        order = list(range(n))
    elif P["order"] == "hub":
        order = list(np.lexsort((-mi.sum(1), fine)))
    elif P["order"] == "low":
        order = list(np.argsort([p.bins.count for p in predictors], kind="stable"))
    elif P["order"] == "high":
        order = list(np.lexsort(([-p.bins.count for p in predictors], fine)))
    else:
        order, link = [int(mi.sum(1).argmax())], np.zeros(n)
        while len(order) < n:
            link = np.maximum(link, mi[order[-1]])
            score = link - (10 * fine if P["order"] == "primfine" else 0)
            score[order] = -np.inf
            order.append(int(score.argmax()))
    out = []
    for i, c in enumerate(order):
        earlier = np.array(order[:i], int)
        out.append((c, earlier[np.argsort(-mi[c, earlier], kind="stable")[: P["most"]]].tolist()))
    return out


def spread(x):
    x = np.sort(x[np.isfinite(x)])
    if len(x) < 10:
        return np.inf
    return np.abs(x - x[len(x) // 2]).clip(None, x[len(x) * 9 // 10] - x[len(x) // 10]).mean()


@dataclass(frozen=True, eq=False)
class Conditional:
    column: object
    inputs: list
    classifier: Classifier
    meanings: np.ndarray
    ranges: Ranges | None = None
    formula: object = None
    index: Bins | None = None
    gaps: Ranges | None = None


def fit_column(table, codes, coarse, sample, predictors, target, inputs, people, smoothing, rng):
    column = table.columns[target]
    features = [codes[i] for i in inputs]
    bins = [predictors[i].bins for i in inputs]
    ranges = predictors[target].ranges
    formula = index = gaps = None
    if ranges is not None:
        direct = len(ranges.firsts)
        classes = np.where(np.isfinite(column.values) & (direct > 0), 1 + ranges.edges.searchsorted(column.values), 0)
        others = [table.columns[i] for i in inputs]
        few = {o.name: o.values[sample] for o in others}
        y = column.values[sample]
        if direct > 8:
            margin = ranges.margin
            masses = margin.values[margin.kept & (margin.counts > .1 * margin.counts.sum())]
            if len(masses) > 2: masses = masses[:0]
            y = np.where(np.isin(y, masses), np.nan, y)
            formulas = candidate_formulas(column, others)
            spreads = [spread(y - f(few)) * (1 if k else .9) for k, f in enumerate(formulas)]
            if formulas and min(spreads) < .95 * spread(y):
                formula = formulas[np.argmin(spreads)]
                guess = column.rounded(formula({o.name: o.values for o in others}))
                if min(spreads) < P["tight"] * spread(y) * (5 if column.type[:4] == "date" else 1):
                    gap = column.rounded(np.where(np.isin(column.values, masses), np.nan, column.values - guess))
                    gaps = Ranges.of(Margin.fit(replace(column, values=gap, type="number"), people, rng))
                    classes = np.where(np.isfinite(gap), 1 + direct + gaps.edges.searchsorted(gap), classes)
                if gaps or (P["index"] and len(formula.weights) > 1):
                    index = Bins.fit(column.holding(guess), 128)
                    features.insert(0, index.apply(column.holding(guess)))
                    bins.insert(0, index)
                else:
                    formula = None
        counts = np.bincount(classes)
        meanings = np.flatnonzero(counts)
        questions = halving(counts[meanings], meanings.searchsorted([1, 1 + direct]).tolist())
    else:
        classes = column.values + 1
        counts = np.bincount(classes)
        meanings = np.flatnonzero(counts)
        some = meanings.searchsorted(classes[sample])
        profiles = [np.zeros((len(meanings), 1))]
        for i in inputs[:12] if len(meanings) > 2 else []:
            size = int(predictors[i].coarse.max()) + 1
            cross = np.bincount(some * size + coarse[i], minlength=len(meanings) * size).reshape(-1, size)
            share = (cross.sum(0) + 1) / len(some)
            profiles.append((cross + 5 * share) / (cross.sum(1, keepdims=True) + 5) / np.sqrt(share))
        order, questions = grouping(counts[meanings], np.hstack(profiles))
        meanings = meanings[order]
    ranks = np.zeros(len(counts), np.int32 if len(counts) > 30000 else np.int16)
    ranks[meanings] = np.arange(len(meanings))
    classes = ranks[classes]
    order = classes.argsort(kind="stable")
    repeats = np.ones(len(order))
    if people.max() + 1 < len(people):
        _, which, rows = np.unique(people * len(meanings) + classes, return_inverse=True, return_counts=True)
        repeats = rows[which[order]].astype(float)
    matrix = np.empty((len(order), len(features)), np.uint8)
    for k, f in enumerate(features):
        matrix[:, k] = f
    classifier = Classifier.fit(matrix.take(order, axis=0), np.array([b.count for b in bins], np.int64), np.array([b.ordered for b in bins], np.bool_), counts[meanings], repeats, questions, smoothing)
    return Conditional(column.holding(column.values[:0].copy()), inputs, classifier, meanings, ranges, formula, index, gaps)


@dataclass(frozen=True, eq=False)
class Trees:
    shape: object
    rows: int
    predictors: list
    conditionals: dict

    def sample(self, rows, rng):
        rows = self.rows if rows is None else rows
        parts = 1 if rows < 8000 else 2 * -(-rows // 131072)
        sizes = np.diff(np.arange(parts + 1) * rows // parts)
        drawn = in_threads(lambda job: self._draw(*job), zip(sizes, rng.spawn(parts)))
        return self.shape.holding(c.holding(np.concatenate([d[c.name] for d in drawn])) for c in self.shape)

    def _draw(self, rows, rng):
        values, codes, coarse = {}, {}, {}
        for target, c in self.conditionals.items():
            features = [codes[i] for i in c.inputs]
            if c.formula:
                guess = c.column.rounded(c.formula(values))
                features.insert(0, c.index.apply(c.column.holding(guess)))
            matrix = np.empty((rows, len(features)), np.uint8)
            for k, f in enumerate(features):
                matrix[:, k] = f
            balanced = c.inputs[: P["cells"]]
            cells = np.zeros((rows, len(balanced) + 1), np.uint16)
            for k, i in enumerate(balanced):
                cells[:, k + 1] = coarse[i] + np.uint16(1 + 32 * k)
            classes = c.meanings[c.classifier.draw(matrix, cells, rng)] - 1
            if c.ranges is None:
                drawn = classes
            else:
                drawn = np.full(rows, np.nan)
                direct = len(c.ranges.firsts)
                plain = (classes >= 0) & (classes < direct)
                drawn[plain] = c.ranges.draw(classes[plain], rng)
                if c.gaps:
                    derived = classes >= direct
                    drawn[derived] = guess[derived] + c.gaps.draw(classes[derived] - direct, rng)
                    m = c.ranges.margin
                    lost = derived & np.isnan(drawn)
                    drawn[lost] = m.stand_ins(rng.choice(len(m.counts), lost.sum(), p=m.counts / m.counts.sum()), rng)
                    drawn = drawn.clip(m.low.min(), m.high.max())
                drawn = c.column.rounded(drawn)
            values[c.column.name] = drawn
            codes[target] = self.predictors[target].bins.apply(c.column.holding(drawn))
            coarse[target] = self.predictors[target].coarse[codes[target]]
        return values


def fit(training, options):
    table, people, rng = training.table, training.people, training.rng
    rngs = rng.spawn(len(table.columns))
    predictors, codes = zip(*in_threads(lambda j: Predictor.fit(j[0], people, j[1]), zip(table, rngs)))
    sample = np.sort(rng.choice(table.rows, min(table.rows, 30000), replace=False))
    coarse = np.array([p.coarse[c[sample]] for p, c in zip(predictors, codes)])
    steps = plan(coarse, predictors, table)
    fitted = in_threads(lambda s: fit_column(table, codes, coarse, sample, predictors, *s, people, options.smoothing, rngs[s[0]]), steps[::-1])[::-1]
    return Trees(table.take(np.arange(0)), table.rows, predictors, {s[0]: f for s, f in zip(steps, fitted)})
