"""Measures traits and rules on rows."""

import numpy as np
from msgspec.structs import replace

from coterie.data.baskets import Rows
from coterie.explain.matching import Matcher
from coterie.kernels.groupby import count_by
from coterie.model.explanation import GRID_CLUSTERS, Counts, Descriptions

BLOCK_ROWS = 1 << 17  # masks over this many rows stay in cache


def count(descriptions: Descriptions, rows: Rows, labels: np.ndarray, n_clusters: int) -> Counts:
    """Measure every trait and rule on these rows. `n_clusters` is over the highest number."""
    if len(rows) > BLOCK_ROWS:
        blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(rows), BLOCK_ROWS)]
        counted = (
            count(descriptions, rows.take(block), labels[block], n_clusters) for block in blocks
        )
        return sum(counted, descriptions.uncounted(n_clusters))
    counts, matcher = descriptions.uncounted(n_clusters), Matcher(rows, descriptions.items)
    members = members_of(
        groups_of(labels, descriptions.clusters, n_clusters), len(descriptions.each)
    )
    by_rules = np.full(len(rows), -1)
    for place in reversed(descriptions.order):
        description, inside = descriptions.each[place], members[place]
        met = matcher.rule(description.rule)
        by_rules[met] = description.cluster
        counts.seen[place] = len(inside), len(rows)
        counts.rules[place] = np.count_nonzero(met[inside]), np.count_nonzero(met)
        for rank, met in enumerate(map(matcher.term, description.traits)):
            counts.traits[place, rank] = np.count_nonzero(met[inside]), np.count_nonzero(met)
    for target, met in zip(
        counts.grid, map(matcher.term, descriptions.discriminative), strict=True
    ):
        target[:] = [np.count_nonzero(met[inside]) for inside in members[:GRID_CLUSTERS]]
    counts.sizes[:] = count_by(labels, n_clusters)
    return replace(counts, agreed=int(np.count_nonzero(by_rules == labels)))


def groups_of(labels: np.ndarray, clusters: list[int], n_clusters: int) -> np.ndarray:
    """The place of each row's cluster in `clusters`, or their number if it is not there."""
    places = np.full(n_clusters + 1, len(clusters))
    places[clusters] = np.arange(len(clusters))
    return places[labels]


def members_of(groups: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """The rows of each group."""
    ends = np.cumsum(np.bincount(groups, minlength=n_groups)[:n_groups])
    return np.split(np.argsort(groups.astype(np.int16), kind="stable"), ends)[:n_groups]
