"""One typed column of a table."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from coterie.data.scales import scale_order
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError

Kind = Literal["number", "date", "category", "vector"]
Positions = np.ndarray | slice  # whole numbers, and never a mask


@dataclass(frozen=True)
class Column:
    """One column.

    A number has any real dtype, with NaN for missing. A date is float seconds since 1970, in UTC.
    A category (text, booleans) is an int32 position in `categories`, with -1 for missing.
    A vector is a row of 2-D `values`, in the dtype that it came in.
    """

    name: str
    kind: Kind
    values: np.ndarray
    categories: Vocabulary = Vocabulary.of(())  # noqa: RUF009 (it is frozen)
    is_ordered: bool = False  # the categories rise from first to last
    is_time: bool = False  # the numbers are a time of day, in seconds since midnight

    @classmethod
    def of_categories(
        cls, name: str, codes: np.ndarray, categories: Vocabulary, is_ordered: bool = False
    ) -> "Column":
        """A column of categories. The answers of a well-known scale are put in their order."""
        column = cls(name, "category", codes, categories, is_ordered)
        order = None if is_ordered else scale_order(categories.values)  # type: ignore[arg-type]
        return column if order is None else column._in_order(order)

    def _in_order(self, order: list[int]) -> "Column":
        codes = np.append(np.argsort(order), -1).astype(np.int32)[self.values]
        categories = self.categories.take(np.array(order, int))
        return replace(self, values=codes, categories=categories, is_ordered=True)

    @property
    def missing(self) -> np.ndarray:
        if self.kind == "vector":
            return np.zeros(len(self.values), bool)
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, positions: Positions) -> Self:
        """Some rows. Categories that none of them holds are dropped, so a sample stays small."""
        values = self.values[positions]
        if self.is_ordered or len(self.categories) <= len(values):
            return replace(self, values=values)
        used = np.unique(values[values >= 0])
        codes = np.where(values < 0, -1, np.searchsorted(used, values)).astype(np.int32)
        return replace(self, values=codes, categories=self.categories.take(used))

    def codes_in(self, categories: Vocabulary) -> np.ndarray:
        """Each cell's position in another vocabulary, or -1 if it is missing or not there."""
        return np.append(categories.find(self.categories), np.int32(-1))[self.values]

    def category_hashes(self) -> np.ndarray:
        """The hash of each cell's category, or 0 if it is missing."""
        return np.append(self.categories.hashes, np.uint64(0))[self.values]

    def as_kind(self, kind: Kind) -> "Column":
        """This column as the kind that it had in other rows. Any value can be a category."""
        if kind == self.kind:
            return self
        if kind == "category" and self.kind != "vector":
            present = ~self.missing
            distinct, codes = np.unique(self.values[present], return_inverse=True)
            values = np.full(len(present), -1, np.int32)
            values[present] = codes
            return Column(self.name, kind, values, Vocabulary.of(distinct.tolist()))
        if self.missing.all():
            return Column(self.name, kind, np.full(len(self.values), np.nan))
        if self.kind == "category" and all(isinstance(v, bool) for v in self.categories.values):
            numbers = np.append(self.categories.values.astype(float), np.nan)
            return Column(self.name, kind, numbers[self.values])
        found = "text" if self.kind == "category" else f"{self.kind}s"
        raise DataError(f"Column {self.name!r} holds {found} here, but {kind}s in the other rows.")

    def followed_by(self, other: "Column") -> "Column":
        kind = other.kind if self.missing.all() else self.kind
        first, second = self.as_kind(kind), other.as_kind(kind)
        if kind != "category":
            values = np.concatenate([first.values, second.values])
            return replace(first, values=values, is_time=first.is_time or second.is_time)
        categories, places = first.categories.union(second.categories)
        codes = np.concatenate([first.values, np.append(places, np.int32(-1))[second.values]])
        if first.is_ordered and len(categories) == len(first.categories):
            return replace(first, values=codes, categories=categories)
        joined = Column.of_categories(self.name, codes, categories)
        # Orders that the user declared may differ by batch. The one that covers all is kept.
        is_covered = second.is_ordered and len(categories) == len(second.categories)
        return joined._in_order(places.tolist()) if is_covered and not joined.is_ordered else joined
