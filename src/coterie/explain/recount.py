"""Passes over rows that the user gives, whether in memory, in a stream or in Dask."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from coterie.base import Clusterer, as_batches
from coterie.data.baskets import Rows
from coterie.data.batches import InMemory
from coterie.data.sample import Examples
from coterie.errors import DataError
from coterie.explain.evidence import Evidence
from coterie.explain.explanation import Accounts, Counts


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


class Recount:
    def __init__(self, model: Clusterer, data: Any) -> None:
        self.evidence = model._evidence()
        self.model = model._without_rows()  # it may be sent to workers
        # Rules may name any column that was not left out, even one that `predict` can do without.
        layout, left_out = self.evidence.layout, self.evidence.left_out
        read = model._reader([name for name in layout.names if name not in left_out])
        self.batches = as_batches(data) or InMemory(read(data))
        self.batches.read = read

    def run(self, accounts: Accounts | None) -> tuple[Evidence, Counts | None]:
        """The evidence with a sample of these rows, and the accounts' counts on them all."""
        visit = partial(_visit, self.model, accounts, len(self.evidence.sizes))
        seen = self.batches.total("Explaining", visit)
        if seen.examples is None:
            raise DataError("There are no rows to describe the clusters by.")
        evidence = replace(self.evidence, rows=seen.examples.rows, labels=seen.examples.parts)
        return evidence, seen.counts


def _visit(model: Clusterer, accounts: Accounts | None, n_clusters: int, rows: Rows) -> _Seen:
    if not len(rows):
        return _Seen(None, None)
    labels = model._labels_of(rows)
    counts = None if accounts is None else accounts.count(rows, labels, n_clusters)
    return _Seen(Examples.of(rows, labels), counts)
