"""Passes over rows that the user gives, whether in memory, in a stream or in Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.errors import DataError
from coterie.explain.counting import count
from coterie.model.explanation import Counts, Descriptions
from coterie.model.model import Model


@dataclass(frozen=True)
class _Seen:
    """What a pass leaves behind. An empty batch has no examples."""

    examples: Examples | None
    counts: Counts | None

    def __add__(self, other: "_Seen") -> "_Seen":
        if self.examples is None or other.examples is None:
            return other if self.examples is None else self
        counts = self.counts and other.counts and self.counts + other.counts
        return _Seen(self.examples + other.examples, counts)


def recount(model: Model[Any], data: Any) -> tuple[Examples, Counts | None]:
    """A labelled sample of these rows, and the counts of the model's rules on them all."""
    # Rules may name any column that was not left out, even one that `predict` can do without.
    left_out = model.micro_clusters.columns_left_out
    batches = model.batches(data, [name for name in model.schema.names if name not in left_out])
    descriptions = model.explanation.descriptions if model.explanation else None
    seen = batches.total(
        "Explaining", partial(_visit, model.labeller, descriptions, len(model.sizes))
    )
    if seen.examples is None:
        raise DataError("There are no rows to describe the clusters by.")
    return seen.examples, seen.counts


def _visit(
    label: Callable[[Rows], np.ndarray],
    descriptions: Descriptions | None,
    n_clusters: int,
    rows: Rows,
) -> _Seen:
    if not len(rows):
        return _Seen(None, None)
    labels = label(rows)
    counts = None if descriptions is None else count(descriptions, rows, labels, n_clusters)
    return _Seen(Examples.of(rows, labels), counts)
