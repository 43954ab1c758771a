"""The other plausible cuts of a model's dendrogram, and the order in which its clusters join."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.explain.learning import names_of, quick_names
from coterie.explain.summary import levels_of, other_levels
from coterie.model.fitting import recut
from coterie.model.model import Model

NAMING_ROWS = 5_000


@dataclass(frozen=True)
class Level:
    model: Model[Any]
    stability: float | None
    names: dict[int, str]
    is_current: bool


def plausible_levels(model: Model[Any], rows: Rows | None) -> list[Level]:
    """From the coarsest, with the model's own among them. The others are named from `rows`."""
    stabilities = levels_of(model)
    own = stabilities.pop(model.n_clusters, None)
    if not stabilities:
        return []
    if rows is not None:
        rows = rows.take(slice(None, None, -(-len(rows) // NAMING_ROWS)))
    levels = [Level(model, None if model.is_pinned else own, names_of(model), True)]
    for count in other_levels(model):
        other = recut(model, count)
        names = (
            {}
            if rows is None
            else quick_names(other, Examples(rows, other.labeller(rows), len(rows)))
        )
        levels.append(Level(other, stabilities[count], names, False))
    return sorted(levels, key=lambda level: level.model.n_clusters)


def joins(model: Model[Any], clusters: list[int]) -> list[tuple[int, int]]:
    """In order, pairs of these clusters whose branches merge. Each goes by its largest leaf."""
    merges, counts = model.micro_clusters.merges, model.tally.counts[:-1]
    if merges is None:
        return []
    cluster_at = {
        int(np.where(model.cluster_of[:-1] == each, counts, -1).argmax()): each for each in clusters
    }
    branches, found = DisjointSet(range(len(counts))), []
    for first, second in merges.tolist():
        held = [
            cluster_at.pop(branches[leaf])
            for leaf in (first, second)
            if branches[leaf] in cluster_at
        ]
        branches.merge(first, second)
        if held:
            cluster_at[branches[first]] = held[0]
        if len(held) == 2:
            found.append((held[0], held[1]))
    return found
