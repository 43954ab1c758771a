"""Passes over rows that the user gives, whether in memory, in a stream or in Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.batches import Batches, InMemory
from coterie.data.sample import Examples
from coterie.data.schema import Schema
from coterie.data.weights import with_weights
from coterie.errors import DataError
from coterie.explain.counting import count
from coterie.explain.views import readable, text_of
from coterie.model.explanation import Counts, Descriptions
from coterie.model.model import Model


@dataclass(frozen=True)
class _Seen:
    """What a pass leaves behind. An empty batch has no examples."""

    examples: Examples | None
    counts: Counts | None

    def __add__(self, other: _Seen) -> _Seen:
        if self.examples is None or other.examples is None:
            return other if self.examples is None else self
        counts = self.counts and other.counts and self.counts + other.counts
        return _Seen(self.examples + other.examples, counts)


def batches_of(model: Model[Any], data: Any, sample_weight: Any = None) -> Batches:
    """Rows to explain, weighted by the column that weighted the fit if they have it."""
    # Rules may name any column that was not left out, even one that `predict` can do without.
    left_out, name = model.micro_clusters.columns_left_out, model.schema.weight
    needed = [each for each in model.schema.names if each not in left_out]
    batches = model.batches(data, needed, sample_weight)
    if sample_weight is not None or name is None:
        return batches

    def weighed(rows: Rows) -> Rows:
        has_column = rows.passthrough is not None and name in rows.passthrough.columns
        return with_weights(rows, name) if has_column else rows

    if isinstance(batches, InMemory):
        return InMemory(weighed(batches.rows))
    read = batches.read
    batches.read = lambda batch: weighed(read(batch))
    return batches


def recount(
    model: Model[Any], data: Any, sample_weight: Any = None
) -> tuple[Examples, Counts | None]:
    """A labelled sample of these rows, and the counts of the model's rules on them all."""
    descriptions = model.explanation.descriptions if model.explanation else None
    visit = partial(_visit, model.labeller, model.schema, descriptions, len(model.sizes))
    seen = batches_of(model, data, sample_weight).total("Explaining", visit)
    if seen.examples is None:
        raise DataError("There are no rows to describe the clusters by.")
    return seen.examples, seen.counts


def _visit(
    label: Callable[[Rows], np.ndarray],
    schema: Schema,
    descriptions: Descriptions | None,
    n_clusters: int,
    rows: Rows,
) -> _Seen:
    if not len(rows):
        return _Seen(None, None)
    if schema.text and text_of(rows, schema) is None and schema.form == "vectors":
        raise DataError(f"The clusters are described by column {schema.text!r}. Include it.")
    labels = label(rows)
    counts = (
        None
        if descriptions is None
        else count(descriptions, readable(rows, schema), labels, n_clusters)
    )
    return _Seen(Examples.of(rows, labels), counts)
