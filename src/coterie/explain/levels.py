"""The other plausible cuts of a model's dendrogram, and the order in which its clusters join."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.explain.learning import names_of, quick_names
from coterie.methods.engine.dendrogram import children
from coterie.model.fitting import recut
from coterie.model.model import Model

MOST_LEVELS = 6  # that are shown beside the model's own
NAMING_ROWS = 5_000


@dataclass(frozen=True)
class Level:
    model: Model[Any]
    stability: float | None
    names: dict[int, str]
    is_current: bool


def levels_of(model: Model[Any]) -> dict[int, float]:
    """The stability of each plausible number of clusters that `recut` can give."""

    def can_cut(count: int) -> bool:
        if getattr(model.settings, "min_cluster_size", None) is None:
            return count <= int(np.count_nonzero(model.tally.counts[:-1]))
        try:
            return recut(model, count).n_clusters == count
        except ValueError:
            return False

    return {int(k): round(float(s), 3) for k, s in model.micro_clusters.levels if can_cut(int(k))}


def other_levels(model: Model[Any]) -> list[int]:
    """A few other plausible numbers of clusters: of many, the most stable of each stretch."""
    levels = {k: stability for k, stability in levels_of(model).items() if k != model.n_clusters}
    stretches = np.array_split(sorted(levels), MOST_LEVELS)
    return [max(each.tolist(), key=levels.__getitem__) for each in stretches if len(each)]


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
    found = []
    for node, pair in enumerate(children(merges), len(counts)):
        if held := [cluster_at.pop(child) for child in pair if child in cluster_at]:
            cluster_at[node] = held[0]
        if len(held) == 2:
            found.append((held[0], held[1]))
    return found
