"""Measures traits and rules on rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.baskets import Rows
from coterie.explain.matching import Matcher
from coterie.model.explanation import GRID_CLUSTERS, Counts, Decision, Descriptions

BLOCK_ROWS = 1 << 17  # masks over this many rows stay in cache


def count(descriptions: Descriptions, rows: Rows, labels: np.ndarray, n_clusters: int) -> Counts:
    """Measure every trait and rule on these rows. `n_clusters` is over the highest number."""
    if len(rows) > BLOCK_ROWS:
        blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(rows), BLOCK_ROWS)]
        counted = (
            count(descriptions, rows.take(block), labels[block], n_clusters) for block in blocks
        )
        return sum(counted, descriptions.uncounted(n_clusters))
    matcher, weights = Matcher(rows, descriptions.items), rows.weights
    counts = descriptions.uncounted(n_clusters, np.int64 if weights is None else np.float64)
    members = members_of(
        groups_of(labels, descriptions.clusters, n_clusters), len(descriptions.each)
    )

    def total(met: np.ndarray, among: np.ndarray | slice = slice(None)) -> Any:
        return (
            int(np.count_nonzero(met[among]))
            if weights is None
            else float(weights[among] @ met[among])
        )

    by_rules, every = _decided(descriptions.decisions, matcher, -1), np.ones(len(rows), bool)
    for term in descriptions.far:
        by_rules[matcher.term(term)] = -1
    for place, (description, inside) in enumerate(zip(descriptions.each, members, strict=True)):
        met = matcher.rule(description.rule)
        counts.seen[place] = total(every, inside), total(every)
        counts.rules[place] = total(met, inside), total(met)
        for rank, met in enumerate(map(matcher.term, description.traits)):
            counts.traits[place, rank] = total(met, inside), total(met)
    for target, term in zip(counts.grid, descriptions.discriminative, strict=True):
        met = matcher.term(term)
        target[:] = [total(met, inside) for inside in members[:GRID_CLUSTERS]]
    counts.sizes[:] = np.bincount(labels % (n_clusters + 1), weights, n_clusters + 1)
    return replace(counts, agreed=total(by_rules == labels))


def _decided(decisions: Sequence[Decision], matcher: Matcher, otherwise: int) -> np.ndarray:
    labels = np.full(len(matcher.rows), otherwise, np.int32)
    for each in reversed(decisions):
        given = (
            _decided(each.exceptions, matcher, each.cluster) if each.exceptions else each.cluster
        )
        np.copyto(labels, given, where=matcher.rule(each.rule))
    return labels


def groups_of(labels: np.ndarray, clusters: list[int], n_clusters: int) -> np.ndarray:
    """The place of each row's cluster in `clusters`, or their number if it is not there."""
    places = np.full(n_clusters + 1, len(clusters))
    places[clusters] = np.arange(len(clusters))
    return places[labels]


def members_of(groups: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """The rows of each group."""
    ends = np.cumsum(np.bincount(groups, minlength=n_groups)[:n_groups])
    return np.split(np.argsort(groups.astype(np.int16), kind="stable"), ends)[:n_groups]
