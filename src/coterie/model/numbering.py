"""The numbers that clusters go by: from the largest at first, and then kept as rows arrive."""

import numpy as np


def by_size(group_of_leaf: np.ndarray, leaf_sizes: np.ndarray) -> np.ndarray:
    """Number the groups from the largest."""
    order = np.argsort(-np.bincount(group_of_leaf, leaf_sizes), kind="stable")
    return np.argsort(order)[group_of_leaf]


def inherited(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, n_groups: int, next_number: int
) -> np.ndarray:
    """A number for each new group, so that as many rows as possible keep the one they had."""
    from scipy.optimize import linear_sum_assignment

    overlap = np.zeros((n_groups + 1, next_number + 1))  # -1, for no cluster, is last on each side
    np.add.at(overlap, (after, before), weights)
    groups, olds = linear_sum_assignment(overlap[:-1, :-1], maximize=True)
    numbers = np.full(n_groups, -1)
    numbers[groups] = np.where(overlap[groups, olds] > 0, olds, -1)
    numbers[numbers < 0] = next_number + np.arange(np.count_nonzero(numbers < 0))
    return numbers


def adopted(
    cluster_of: np.ndarray,
    places: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    next_number: int,
) -> np.ndarray:
    """Give a cluster to each leaf that has -1, which came to `places` with `groups` and `sizes`.

    A group's new leaves go where most of its rows went, which may be a new cluster.
    """
    cluster_of, went = cluster_of.copy(), cluster_of[places]
    for group in np.argsort(-np.bincount(groups, sizes), kind="stable"):
        members = groups == group
        if (new := places[members & (went < 0)]).size:
            likeliest = np.bincount(went[members] + 1, sizes[members]).argmax() - 1
            cluster_of[new] = next_number if likeliest < 0 else likeliest
            next_number += int(likeliest < 0)
    return cluster_of
