"""Tells when later rows have lost a column's values, or spell its categories anew.

A schema knows each column's common categories only by 16-bit fingerprints, from which no value can
be recovered.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from coterie.data.baskets import Baskets, Rows
from coterie.data.schema import Schema
from coterie.data.table import MatrixTable
from coterie.data.vocabulary import Vocabulary

FEWEST_ROWS = 5  # of a rarer category, a model keeps no trace
MOST_CATEGORIES = 256  # more would fill the fingerprints' range, and match new ones by chance
USUAL_SHARE = 0.9  # of a column's cells must be common categories, or new ones are no surprise


def having_seen(schema: Schema, rows: Rows) -> Schema:
    """The schema, knowing also the common categories of these fitted rows."""
    known = dict(schema.fingerprints)
    for name, categories, counts in _categories(rows):
        is_common = counts >= FEWEST_ROWS
        if name in known or counts[is_common].sum() > USUAL_SHARE * counts.sum():
            found = _fingerprints(categories)[is_common].tolist()
            known[name] = sorted({*known.get(name, ()), *found})
    kept = {name: each for name, each in known.items() if len(each) <= MOST_CATEGORIES}
    return replace(schema, fingerprints=kept)


@dataclass(frozen=True)
class Mismatch:
    """Counts of cells by feature column. Those of batches add."""

    n_rows: int
    filled: dict[str, int]
    unseen: Counter[str]

    @classmethod
    def of(cls, schema: Schema, rows: Rows, needed: tuple[str, ...] | None = None) -> Self:
        """For rows that the schema has read. `needed` is the columns that the model uses."""
        filled, unseen = {}, Counter[str]()
        if schema.form in ("table", "cells"):
            filled = dict.fromkeys(schema.names if needed is None else needed, 0)
        if isinstance(rows, MatrixTable) and filled:
            for name, n_missing in zip(rows.names, np.isnan(rows.matrix).sum(axis=0), strict=True):
                filled[name] = len(rows) - int(n_missing)
        elif not isinstance(rows, Baskets):
            filled = {name: int((~rows.columns[name].missing).sum()) for name in filled}
        for name, categories, counts in _categories(rows):
            if name in filled:
                filled[name] = int(counts.sum())
                if known := schema.fingerprints.get(name):
                    unseen[name] = int(counts[~np.isin(_fingerprints(categories), known)].sum())
        return cls(len(rows), filled, unseen)

    def __add__(self, other: "Mismatch") -> "Mismatch":
        filled = {name: count + other.filled.get(name, 0) for name, count in self.filled.items()}
        return Mismatch(self.n_rows + other.n_rows, filled, self.unseen + other.unseen)

    def remarks(self) -> list[str]:
        """A sentence for each column that is empty, or holds many categories that are new."""
        empty = [name for name, count in self.filled.items() if self.n_rows and not count]
        return [f"Column {name!r} is empty in every row." for name in empty] + [
            f"In {count:,} of {self.n_rows:,} rows, column {name!r} holds a category "
            "that the fitted rows did not have, or had only rarely."
            for name, count in self.unseen.items()
            if count > (1 - USUAL_SHARE) * self.filled[name]
        ]


def _categories(rows: Rows) -> Iterator[tuple[str, Vocabulary, np.ndarray]]:
    """Each category column's name, its categories, and the rows of each."""
    if isinstance(rows, Baskets):
        if rows.form != "cells":
            return
        counts = np.bincount(rows.indices, minlength=len(rows.items))
        places: dict[str, list[int]] = {}
        for place, (name, _) in enumerate(rows.items.values):
            places.setdefault(name, []).append(place)
        for name, own in places.items():
            yield name, rows.items.take(np.array(own)), counts[own]
    elif not isinstance(rows, MatrixTable):
        for name, column in rows.columns.items():
            if column.kind == "category":
                counts = np.bincount(column.values + 1, minlength=len(column.categories) + 1)
                yield name, column.categories, counts[1:]


def _fingerprints(categories: Vocabulary) -> np.ndarray:
    return (categories.hashes >> np.uint64(48)).astype(np.int64)
