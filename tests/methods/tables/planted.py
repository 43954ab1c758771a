"""Tables whose clusters are known."""

import numpy as np


def blobs(n_rows, width, n_clusters, seed=0, gap=10.0):
    """Unit Gaussians whose centres lie at least `gap` apart."""
    random, centres = np.random.default_rng(seed), np.empty((0, width))
    while len(centres) < n_clusters:
        centre = random.random(width) * 1.6 * gap * n_clusters ** (1 / width)
        if (np.linalg.norm(centres - centre, axis=1) > gap).all():
            centres = np.vstack([centres, centre])
    truth = np.arange(n_rows) % n_clusters
    return centres[truth] + random.normal(size=(n_rows, width)), truth
