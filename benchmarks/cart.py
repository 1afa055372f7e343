"""The baseline synthesiser: sequential scikit-learn CART with five rows a leaf and real donors."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

LEAF = 5
MISSING = -1e30


def fit_cart(table):
    """A tree for each column after the first, on all earlier columns."""
    real = np.column_stack([np.nan_to_num(c.values, nan=MISSING) for c in table]).astype("f4")
    trees = []
    for index, column in enumerate(table.columns[1:], 1):
        kind = DecisionTreeRegressor if column.ordered else DecisionTreeClassifier
        tree = kind(min_samples_leaf=LEAF, random_state=0)
        trees.append(tree.fit(real[:, :index], _target(column)))
    return real, trees


def _target(column):
    """A number with gaps is predicted together with whether it is missing."""
    if not column.ordered or not column.missing.any():
        return column.values
    if column.missing.all():
        return column.missing
    scaled = (column.values - np.nanmean(column.values)) / (np.nanstd(column.values) or 1)
    return np.column_stack([np.nan_to_num(scaled), 3 * column.missing])


def cart_release(table, rows, rng):
    real, trees = fit_cart(table)
    drawn, columns = np.empty((rows, real.shape[1]), "f4"), []
    donors = rng.integers(table.rows, size=rows)
    for index, column in enumerate(table):
        if index:
            leaves, own = (trees[index - 1].apply(part[:, :index]) for part in (real, drawn))
            sizes = np.bincount(leaves)
            donors = leaves.argsort()[(sizes.cumsum() - sizes)[own] + rng.integers(sizes[own])]
        drawn[:, index] = real[donors, index]
        columns.append(column.holding(column.values[donors]))
    return table.holding(columns)
