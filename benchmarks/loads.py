"""Synthetic inputs that several suites share. Each gives rows and their true clusters."""

import numpy as np
from sklearn.preprocessing import normalize

from coterie import datasets


def noisy_sets(n_rows, n_clusters, n_items=10_000, seed=0, **more):
    """Half of each row's 20 planted items are dropped, and 3 noise items are added."""
    return datasets.make_planted_sets(
        n_rows, n_items, n_clusters, drop=0.5, noise_items=3, seed=seed, **more
    )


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


def plain_groups(n_rows, n_columns, n_clusters, seed=0):
    """`gaussians` in float32, which is all that faiss takes."""
    rows, truth = gaussians(n_rows, n_columns, n_clusters, seed)
    return rows.astype(np.float32), truth


def embeddings(n_rows, width, n_clusters, seed=0):
    """Unit vectors with a mean cosine of 0.4 within a group. Every seed has the same groups."""
    centres = np.random.default_rng(0).standard_normal((n_clusters, width), np.float32)
    random = np.random.default_rng([1, seed])
    truth = random.integers(n_clusters, size=n_rows)
    rows = random.standard_normal((n_rows, width), np.float32)
    rows += (centres * np.float32(np.sqrt(0.4 / 0.6)))[truth]
    return normalize(rows, copy=False), truth
