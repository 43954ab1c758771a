"""Synthetic inputs that several suites share. Each gives rows and their true clusters."""

import numpy as np
from scipy import sparse

from coterie import datasets


def noisy_sets(n_rows, n_clusters, n_items=10_000, seed=0, **more):
    """Half of each row's 20 planted items are dropped, and 3 noise items are added."""
    return datasets.make_planted_sets(
        n_rows, n_items, n_clusters, drop=0.5, noise_items=3, seed=seed, **more
    )


def independent_items(n_rows, n_items, length, seed=0):
    columns = np.random.default_rng(seed).integers(n_items, size=n_rows * length, dtype=np.int32)
    starts = np.arange(n_rows + 1, dtype=np.int32) * length
    matrix = sparse.csr_matrix(
        (np.ones(len(columns), np.float32), columns, starts), (n_rows, n_items)
    )
    matrix.sum_duplicates()
    return matrix, np.zeros(n_rows, int)


def gaussians(n_rows, n_columns, n_clusters, seed=0):
    """Unit Gaussians whose centres are at least 8 apart."""
    random, centres = np.random.default_rng(seed), np.empty((0, n_columns))
    reach = max(10, 8 * n_clusters ** (1 / n_columns))
    while len(centres) < n_clusters:
        centre = random.uniform(-reach, reach, n_columns)
        if (np.linalg.norm(centres - centre, axis=1) >= 8).all():
            centres = np.vstack([centres, centre])
    truth = random.integers(n_clusters, size=n_rows)
    rows = random.standard_normal((n_rows, n_columns))
    for column, positions in zip(rows.T, centres.T, strict=True):
        column += positions[truth]
    return rows, truth


def boxes(n_rows, n_columns=10, n_clusters=10, seed=0):
    """The second paper's uniform boxes, with cores in [-500, 500] and radii up to 20."""
    random = np.random.default_rng(seed)
    cores = random.uniform(-500, 500, (n_clusters, n_columns))
    radii = random.uniform(5, 20, cores.shape)
    return datasets.make_boxes(cores, radii, [n_rows // n_clusters] * n_clusters, seed=seed)


def first_rows(load, count=3000):
    """A small part of a load, to import and compile with."""
    rows, truth = load
    return rows[:count], None if truth is None else truth[:count]
