"""What a new fit takes over from earlier models, beside the rows that stand in for theirs."""

from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.data.sketch import Sketch
from coterie.data.vocabulary import Vocabulary
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.space import FEWEST_ROWS
from coterie.model.model import Model

SKETCHED_ROWS = 8_192  # an item that is rare among more rows will hardly matter later
TRUSTED_ROWS = 100  # scales and segments from fewer rows are learned anew


class Memory(NamedTuple):
    left_out: dict[str, str]  # the columns of whose earlier values nothing is known
    dendrogram: Dendrogram[Any] | None  # the largest model's, if it saw enough rows to go by
    admitted: np.ndarray  # the hashes of the items that enough rows have held, in all batches
    sketch: Sketch  # of the others

    @classmethod
    def of(cls, *models: Model[Dendrogram[Any]]) -> Memory:
        from coterie.methods.tables.columns import EMPTY

        learned = [model.micro_clusters for model in models]
        left_out = {
            name: reason
            for each in learned
            for name, reason in each.left_out.items()
            if name not in each.constants and reason != EMPTY
        }
        sizes = {model: model.tally.counts.sum() for model in models}
        trusted = [model for model in models if sizes[model] >= TRUSTED_ROWS]
        largest = max(trusted, key=sizes.__getitem__).micro_clusters if trusted else None
        hashes = [
            model.micro_clusters.looks[0].items.hashes
            for model in models
            if model.schema.kind == "sets" and model.micro_clusters.fewest == FEWEST_ROWS
        ]
        sketch = reduce(add, (each.rare_items for each in learned), Sketch.empty())
        return cls(left_out, largest, np.concatenate([np.empty(0, np.uint64), *hashes]), sketch)

    def after(self, sample: Sample[Any]) -> Memory:
        """Once the items of these real rows are counted."""
        rows = sample.rows
        if not isinstance(rows, Baskets) or len(rows) > SKETCHED_ROWS:
            return self
        holders = np.bincount(rows.indices, np.repeat(sample.copies, rows.lengths), len(rows.items))
        rare = np.flatnonzero((holders > 0) & (holders < FEWEST_ROWS))
        hashes = rows.items.hashes[rare]
        counts = holders[rare] + self.sketch.counts(hashes)
        # One row more than the floor, since the sketch may count one too many.
        admitted = np.append(self.admitted, hashes[counts > FEWEST_ROWS])
        return self._replace(admitted=admitted, sketch=self.sketch.with_counts(hashes, counts))


def constants_of(rows: Any, left_out: dict[str, str]) -> dict[str, Vocabulary]:
    """The one value of each constant column, against which later values can differ."""
    from coterie.methods.tables.columns import CONSTANT

    names = (name for name, reason in left_out.items() if reason == CONSTANT)
    firsts = (rows.columns[name].take(np.zeros(1, int)).as_kind("category") for name in names)
    return {first.name: first.categories.take(first.values) for first in firsts}
