"""How surely rows belong to their clusters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.model.model import Model

BLOCK_CELLS = 1 << 22  # rows times clusters that are weighed at once


def in_blocks(rows: Rows, n_clusters: int) -> Iterator[Rows]:
    step = max(BLOCK_CELLS // (n_clusters + 1), 1)
    if len(rows) <= step:
        yield rows
    else:
        yield from (rows.take(slice(at, at + step)) for at in range(0, len(rows), step))


def confidences(model: Model[Any], data: Any) -> np.ndarray:
    """Each row's chance of being in its own cluster, to three decimals."""
    weigh = partial(model.micro_clusters.probabilities, cluster_of=model.cluster_of)
    n_clusters, batches = len(model.sizes), model.batches(data, model.micro_clusters.columns)
    parts = batches.total(
        "Weighing",
        lambda rows: [weigh(some).max(axis=1, initial=0) for some in in_blocks(rows, n_clusters)],
    )
    return np.concatenate(parts).astype(float).round(3)


def probabilities(model: Model[Any], data: Any) -> np.ndarray:
    """Rows by cluster numbers."""
    weigh = partial(model.micro_clusters.probabilities, cluster_of=model.cluster_of)
    batches = model.batches(data, model.micro_clusters.columns)
    parts = batches.total("Weighing", lambda rows: [weigh(rows)])
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def score(model: Model[Any], data: Any) -> float:
    """The rows' mean confidence beyond chance, as in Cohen's kappa."""
    weighed = probabilities(model, data)
    chance = float((weighed.mean(axis=0, dtype=float) ** 2).sum())
    if not len(weighed) or np.count_nonzero(weighed.any(axis=0)) < 2:
        return 0.0
    return (float(weighed.max(axis=1).mean(dtype=float)) - chance) / (1 - chance)
