"""Levels: the partitions that a descent passes through, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.methods.sets.weighted import TINY, entropy, renumbered

ONE_BY_ONE = 10  # up to here every number of groups gets a level
FALL = 4  # beyond that, a round merges one group in this many


@dataclass(frozen=True)
class Level:
    labels: np.ndarray  # int32 from 0; -1 for a row that shares no item with any group
    count: int
    score: float  # comparable only among levels that one method found in the same rows


Descent = Sequence[Level]  # from fine to coarse


def round_size(count: int, stop_at: int) -> int:
    """How many merges the next round makes, so that it does not pass `stop_at` groups."""
    return max(1, min(count // FALL, count - max(stop_at, ONE_BY_ONE)))


def cheapest_merges(costs: np.ndarray, most: int) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Join groups to their nearest, cheapest first. Returns each group's new number, and the pairs.

    An infinite cost forbids a merge. It overwrites the diagonal.
    """
    np.fill_diagonal(costs, np.inf)
    nearest = costs.argmin(axis=1)
    lowest = costs[np.arange(len(costs)), nearest]
    roots = np.arange(len(costs))
    pairs: list[tuple[int, int]] = []
    for group in np.argsort(lowest, kind="stable").tolist():
        if len(pairs) == most or lowest[group] == np.inf:
            break
        if roots[group] != roots[nearest[group]]:
            roots[roots == roots[group]] = roots[nearest[group]]
            pairs.append((group, int(nearest[group])))
    return renumbered(roots), pairs


def relabelled(labels: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.append(places, -1).astype(np.int32)[labels]


def agreement(level: Level, other: Descent) -> float:
    """How far another descent found the same groups: their adjusted mutual information.

    Rows stand in random order, so shifting one side by a row shows what chance gives.
    """
    first = level.labels + np.int64(1)
    second = min(other, key=lambda each: abs(each.count - level.count)).labels + 1
    width = int(second.max()) + 1

    def joint(labels: np.ndarray) -> float:
        cells = first * width + labels
        is_small = (level.count + 1) * width <= 16 * len(cells)
        return entropy(np.bincount(cells) if is_small else np.unique_counts(cells).counts)

    alone = (entropy(np.bincount(first)) + entropy(np.bincount(second))) / 2
    return max(0.0, 1 - (joint(second) - alone) / max(joint(np.roll(second, 1)) - alone, TINY))
