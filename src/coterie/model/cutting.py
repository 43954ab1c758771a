"""The cut of a dendrogram that honours the number and the least size that were asked for."""

import warnings
from typing import Any

import numpy as np

from coterie.errors import FewerClustersWarning
from coterie.kernels.groupby import renumbered
from coterie.methods.engine.dendrogram import Dendrogram


def cut(
    dendrogram: Dendrogram[Any], counts: np.ndarray, settings: Any, level: int | None = None
) -> np.ndarray:
    """The group of each micro-cluster, at this level or else at the one that was found."""
    asked, sizes = level or settings.n_clusters, counts[:-1]
    wanted = range(asked, asked + 1) if asked and not isinstance(asked, range) else asked
    fewest, most = (min(wanted), max(wanted)) if wanted else (1, len(sizes))
    least = _least_size(settings.min_cluster_size, counts, fewest)
    for finest in range(min(level or dendrogram.n_found, most), len(sizes) + 1):
        groups = _without_small(dendrogram, sizes, finest, least)
        if groups.max() + 1 >= fewest:
            return groups
    found = f"the rows can be told apart into only {groups.max() + 1}"
    if settings.min_cluster_size is not None:
        raise ValueError(f"{fewest} clusters were asked for, but {found} of {least:,.0f} rows.")
    warnings.warn(f"{fewest} clusters were asked for, but {found}.", FewerClustersWarning, 2)
    return groups


def _least_size(given: float | None, counts: np.ndarray, n_clusters: int) -> float:
    if given is None:
        return 1e-300  # a cluster must hold something
    least = np.ceil(given * counts.sum()) if given < 1 else given
    if least * n_clusters > counts[:-1].sum():
        raise ValueError(
            f"min_cluster_size asks for {n_clusters} x {least:,.0f} rows, "
            f"and there are {counts[:-1].sum():,.0f}."
        )
    return least


def _without_small(
    dendrogram: Dendrogram[Any], sizes: np.ndarray, level: int, least: float
) -> np.ndarray:
    """The cut, once each small cluster has joined the largest of those that it merges with."""
    groups = dendrogram.cut(level)
    totals, branches = np.bincount(groups, sizes), groups.copy()
    for pair in dendrogram.pairs[len(sizes) - level :] if totals.min() < least else ():
        sides = [groups[branches == branches[member]] for member in pair]
        small, large = sorted((side[totals[side].argmax()] for side in sides), key=totals.item)
        branches[branches == branches[pair[0]]] = branches[pair[1]]
        if totals[small] < least:
            groups[groups == small] = large
            totals[large] += totals[small]
    return renumbered(groups)
