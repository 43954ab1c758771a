"""CLIQUE (Agrawal, Gehrke, Gunopulos and Raghavan, 1998), reduced to one label for each row.

pyclustering's CLIQUE builds every cell of the full grid, so it runs out of memory well before the
comparison's 20 columns. This one grows dense units a column at a time, as the method does. Of the
subspaces of each size it keeps the one whose dense units cover most rows.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def clique(X, n_intervals: int, density: float, most_columns: int) -> np.ndarray:
    """Clusters are dense units that share a face. A row in no dense unit gets -1."""
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    cells = np.minimum((X - low) / span * n_intervals, n_intervals - 1).astype(np.int64)
    rows, units, subspace = np.arange(len(X)), np.zeros(len(X), np.int64), []
    while len(subspace) < min(most_columns, X.shape[1]):
        finer = units[:, None] * n_intervals + cells[rows]
        is_dense = np.array([np.bincount(each)[each] > density * len(X) for each in finer.T])
        is_dense[subspace] = False
        if not is_dense.any():
            break
        best = is_dense.sum(axis=1).argmax()
        subspace.append(best)
        rows = rows[is_dense[best]]
        units = np.unique(finer[is_dense[best], best], return_inverse=True)[1]

    labels = np.full(len(X), -1)
    strides = (n_intervals + 1) ** np.arange(
        len(subspace)
    )  # a spare cell keeps rows of cells apart
    keys, units = np.unique(cells[rows][:, subspace] @ strides, return_inverse=True)
    neighbours = keys[:, None] + strides
    touching = np.isin(neighbours, keys)
    ends = touching.nonzero()[0], keys.searchsorted(neighbours[touching])
    faces = sparse.coo_matrix((np.ones(touching.sum()), ends), (len(keys), len(keys)))
    labels[rows] = connected_components(faces, directed=False)[1][units]
    return labels
