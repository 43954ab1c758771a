"""One typed column of a table."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from coterie.data.nested import stack_vectors
from coterie.data.scales import scale_order
from coterie.data.vocabulary import Vocabulary, objects
from coterie.errors import DataError

Kind = Literal["number", "date", "category", "vector", "list"]
Positions = np.ndarray | slice  # whole numbers, and never a mask


@dataclass(frozen=True)
class Column:
    """One column.

    A number has any real dtype, with NaN for missing. A date is float seconds since 1970, in UTC.
    A category (text, booleans) is an int32 position in `categories`, with -1 for missing.
    A vector is a row of 2-D `values`, in the dtype that it came in. A list is any other nested
    cell, as an object. Rows that a method or an explanation is given hold neither of these two.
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
    ) -> Column:
        """A column of categories. The answers of a well-known scale are put in their order."""
        column = cls(name, "category", codes, categories, is_ordered)
        order = None if is_ordered else scale_order(categories.values)  # type: ignore[arg-type]
        return column if order is None else column._in_order(order)

    def _in_order(self, order: list[int]) -> Column:
        codes = np.append(np.argsort(order), -1).astype(np.int32)[self.values]
        categories = self.categories.take(np.array(order, int))
        return replace(self, values=codes, categories=categories, is_ordered=True)

    @property
    def is_nested(self) -> bool:
        return self.kind in ("vector", "list")

    @property
    def is_flag(self) -> bool:
        return self.kind == "category" and all(type(v) is bool for v in self.categories.values)

    @property
    def missing(self) -> np.ndarray:
        if self.is_nested:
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

    def folded(self) -> Column:
        """With one category for all the spellings of a value."""
        if self.kind != "category":
            return self
        categories, places = self.categories.folded(
            lambda: np.bincount(self.values + 1, minlength=len(self.categories) + 1)[1:]
        )
        if places is None:
            return replace(self, categories=categories)
        codes = np.append(places, np.int32(-1))[self.values]
        return Column.of_categories(self.name, codes, categories, self.is_ordered)

    def as_kind(self, kind: Kind) -> Column:
        """This column as the kind that it had in other rows. Any flat value can be a category."""
        if kind == self.kind:
            return self
        if (self.kind, kind) == ("vector", "list"):
            return Column(self.name, kind, objects(self.values))
        if (self.kind, kind) == ("list", "vector"):
            return Column(self.name, kind, stack_vectors(self.values, self.name))
        if self.is_nested and not len(self.values):
            return Column(self.name, "number", np.empty(0)).as_kind(kind)
        if kind == "category" and not self.is_nested:
            present = ~self.missing
            distinct, codes = np.unique(self.values[present], return_inverse=True)
            values = np.full(len(present), -1, np.int32)
            values[present] = codes
            return Column(self.name, kind, values, Vocabulary.of(distinct.tolist()))
        if self.missing.all():
            if kind in ("vector", "list"):
                return Column(self.name, "list", np.full(len(self.values), None)).as_kind(kind)
            return Column(self.name, kind, np.full(len(self.values), np.nan))
        if self.is_flag and kind == "number":
            numbers = np.append(self.categories.values.astype(float), np.nan)
            return Column(self.name, kind, numbers[self.values])
        found, wanted = ("text" if k == "category" else f"{k}s" for k in (self.kind, kind))
        raise DataError(f"Column {self.name!r} holds {found} here, but {wanted} in the other rows.")

    def followed_by(self, other: Column) -> Column:
        kind = other.kind if self.missing.all() else self.kind
        if self.is_nested and self.values.shape[1:] != other.values.shape[1:]:
            kind = "list"  # vectors of two widths, which are refused only if they are used
        elif other.is_nested and not self.is_nested:
            kind = "list"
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
