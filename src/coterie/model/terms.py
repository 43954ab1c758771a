"""Conditions on a row, and the rules that are made of them."""

from collections.abc import Hashable
from math import isfinite
from typing import Any, Literal, TypeGuard

import numpy as np

from coterie.data.state import State, require
from coterie.data.table import Kind

MOST_TERMS = 4  # as many as a listener can hold in mind
FEWEST_ROWS = 5  # that a stored value, or a quoted one of an ignored column, must stand for
PRIVATE_FROM = 20  # rows. Fewer are a toy, of which nothing could be said under that floor.
CALENDAR = -62_135_596_800, 253_402_300_799  # seconds of the years 1 to 9999, which SQL can name


class Term(State, eq=True, omit_defaults=True):
    """A condition on one item or one column.

    `item` is a position in a vocabulary that is kept beside the terms. There stands the item for
    "has", and the pair of column and value for "is". A missing cell equals no value and lies in
    no range. A range is `low < x <= high` for numbers and `low <= x < high` for dates, so that
    midnight goes with its own day. "length" is a range of the number of a row's items.
    """

    test: Literal["has", "is", "missing", "range", "length"]
    column: str = ""
    kind: Kind = "number"
    item: int = 0
    low: float | None = None
    high: float | None = None
    negated: bool = False
    single: bool = False  # the column is float32

    def __post_init__(self) -> None:
        bounds = [bound for bound in (self.low, self.high) if bound is not None]
        require(bool(bounds) == self.is_range, "bounds on ranges alone")
        require(all(map(isfinite, bounds)) and not (bounds and self.negated), "a plain range")
        require(self.kind != "date" or all(map(is_date, bounds)), "dates of the calendar")

    @property
    def is_range(self) -> bool:
        return self.test in ("range", "length")

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        low, high = (
            b if b is None else float(exact(b, self.single)) for b in (self.low, self.high)
        )
        return low, high


def is_cell(item: object) -> TypeGuard[tuple[str, Hashable]]:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)


def is_date(seconds: object) -> bool:
    return isinstance(seconds, int | float) and CALENDAR[0] <= seconds <= CALENDAR[1]


def exact(bound: Any, single: bool) -> Any:
    """The bound to compare with. As a float32, 0.1 is a hair larger, yet is not over 0.1."""
    return np.maximum(bound, np.float32(bound), dtype=float) if single else bound


class Rule(State):
    """All of `required`, and at least `need` of `pool`."""

    required: tuple[Term, ...]
    pool: tuple[Term, ...] = ()
    need: int = 0

    def __post_init__(self) -> None:
        require(len(self.terms) <= MOST_TERMS, "a short rule")
        require(bool(self.pool) <= self.need <= len(self.pool), "a need that the pool can meet")

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.required + self.pool
