"""The numbers that clusters go by: from the largest at first, and then kept as rows arrive."""

import numpy as np

from coterie.model.model import with_none


def by_size(groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`Model.cluster_of` for groups of micro-clusters, numbered from the largest."""
    order = np.argsort(-np.bincount(groups, counts[:-1]), kind="stable")
    return with_none(np.argsort(order)[groups])


def continued(
    groups: np.ndarray, before: np.ndarray, after: np.ndarray, weights: np.ndarray, n_used: int
) -> tuple[np.ndarray, np.ndarray]:
    """`groups` renumbered so that the earlier rows keep their numbers, and `Model.overlap`.

    Those rows were in cluster `before` and are now in group `after`. A group takes the number
    of a cluster if it holds the most of that cluster's rows, and else a number never used.
    """
    overlap = np.zeros((n_used + 1, groups.max() + 2))  # -1, for no cluster, is last on each side
    np.add.at(overlap, (before, after), weights)
    heirs = overlap[:-1, :-1].argmax(axis=1)
    bequests = overlap[np.arange(n_used), heirs]
    numbers = np.full(groups.max() + 1, -1)
    for cluster in np.argsort(bequests, kind="stable")[np.sum(bequests == 0) :]:
        numbers[heirs[cluster]] = cluster  # where clusters have joined, the largest comes last
    numbers[numbers < 0] = n_used + np.arange(np.count_nonzero(numbers < 0))
    renumbered = np.zeros((n_used + 1, numbers.max() + 2))
    renumbered[:, np.append(numbers, -1)] = overlap
    return with_none(numbers)[groups], renumbered
