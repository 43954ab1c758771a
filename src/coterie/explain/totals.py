"""Sums of every column by cluster, from which profiles and comparisons are made. Batches add."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from coterie.data.baskets import Baskets, Rows
from coterie.data.column import Column
from coterie.data.schema import Schema
from coterie.data.vocabulary import Vocabulary
from coterie.explain.views import as_table, describing, readable
from coterie.kernels.groupby import membership

MOST_CATEGORIES = 1_000  # a column with more holds names or free text, and is not summed
ITEMS = "item"  # the column under which items stand


class Moments(NamedTuple):
    """Of one column of numbers. Each is by cluster number, and last for the rows in none."""

    rows: np.ndarray  # that have a value
    weight: np.ndarray  # of those rows
    sum: np.ndarray
    squares: np.ndarray
    magnitude: np.ndarray  # the sum of absolute values
    others: np.ndarray  # rows whose value is neither 0 nor 1


Values = dict[Hashable, np.ndarray]  # for each category: rows and their weight, by cluster


@dataclass(frozen=True)
class Totals:
    rows: np.ndarray  # by cluster number, and last those in none
    weight: np.ndarray
    columns: dict[str, Moments | Values | None]  # None for one with too many categories

    @classmethod
    def of(
        cls, rows: Rows, labels: np.ndarray, schema: Schema, n_clusters: int, items: Vocabulary
    ) -> Totals:
        """Of rows of items, only these `items` are summed."""
        summer, columns = _Summer(labels % (n_clusters + 1), n_clusters + 1, rows.weights), {}
        view = readable(rows, schema)
        table = as_table(view, schema)
        for column in (
            *(table.columns.values() if table is not None else ()),
            *describing(rows, schema),
        ):
            if column.kind != "date":
                columns[column.name] = summer.column(column)
        if table is None and isinstance(view, Baskets):
            columns.setdefault(ITEMS, summer.items(view, items))
        return cls(summer.rows, summer.weight, columns)

    def __add__(self, other: Totals) -> Totals:
        if not (self.rows.any() and other.rows.any()):
            return self if self.rows.any() else other
        columns = {name: _added(own, other.columns.get(name)) for name, own in self.columns.items()}
        return Totals(self.rows + other.rows, self.weight + other.weight, columns)


def _added(first: Any, second: Any) -> Moments | Values | None:
    if isinstance(first, Moments) and isinstance(second, Moments):
        return Moments(*np.add(first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        added = {value: first.get(value, 0) + second.get(value, 0) for value in first | second}
        return added if len(added) <= MOST_CATEGORIES else None
    # A column with no value in one batch comes there as numbers.
    known = [each for each in (first, second) if not isinstance(each, Moments) or each.rows.any()]
    return known[0] if len(known) == 1 else None


class _Summer:
    def __init__(self, groups: np.ndarray, n_groups: int, weights: np.ndarray | None) -> None:
        self.groups, self.n_groups, self.weights = groups.astype(np.intp), n_groups, weights
        self.members = membership(groups, n_groups, np.ones(len(groups)))
        self.weighted = self.members if weights is None else membership(groups, n_groups, weights)
        self.rows, self.weight = self.members.sum(axis=1), self.weighted.sum(axis=1)

    def column(self, column: Column) -> Moments | Values | None:
        return self._values(column) if column.kind == "category" else self._moments(column)

    def _moments(self, column: Column) -> Moments:
        values, rows, weight = np.ascontiguousarray(column.values, float), self.rows, self.weight
        if not (known := np.isfinite(values)).all():
            values = np.where(known, values, 0)
            rows, weight = self.members @ known, self.weighted @ known
        with np.errstate(over="ignore"):
            total, squares = self.weighted @ values, self.weighted @ values**2
        magnitude = self.weighted @ np.abs(values) if (values < 0).any() else total
        return Moments(
            rows, weight, total, squares, magnitude, self.members @ ((values != 0) & (values != 1))
        )

    def _values(self, column: Column) -> Values | None:
        if len(column.categories) > MOST_CATEGORIES:
            return None
        cells, size = (
            (column.values + 1) * np.intp(self.n_groups) + self.groups,
            len(column.categories) + 1,
        )
        rows = np.bincount(cells, minlength=size * self.n_groups)
        weight = rows if self.weights is None else np.bincount(cells, self.weights, len(rows))
        sums = np.stack([rows.reshape(size, -1), weight.reshape(size, -1)], axis=1).astype(float)
        return dict(zip([None, *column.categories.values.tolist()], sums, strict=True))

    def items(self, baskets: Baskets, items: Vocabulary) -> Values:
        holders = baskets.renumbered(items.find(baskets.items), items).matrix()
        sums = np.array(
            [(each.tocsr() @ holders).toarray() for each in (self.members, self.weighted)]
        )
        return dict(zip(items.values.tolist(), sums.transpose(2, 0, 1), strict=True))
