"""Conditions on a row, the rules that are made of them, and which rows meet both."""

from collections.abc import Hashable
from dataclasses import replace
from math import isfinite
from typing import Any, Literal, TypeGuard

import numpy as np

from coterie.data.baskets import Baskets, Rows
from coterie.data.table import Column, Kind
from coterie.data.vocabulary import Vocabulary
from coterie.state import State, require

MOST_TERMS = 4  # as many as a listener can hold in mind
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


def contiguous(column: Column) -> Column:
    """A matrix's column is scattered through memory, which slows every pass over it."""
    return replace(column, values=np.ascontiguousarray(column.values))


class Matcher:
    """Finds the rows that meet a term or a rule. Every stated rate is counted through it."""

    def __init__(self, rows: Rows, items: Vocabulary) -> None:
        self.rows, self.items = rows, items
        self.columns: dict[str, Column] = {}
        if isinstance(rows, Baskets):
            held = rows.held_items()  # a sample keeps the vocabulary of all rows
            places = items.find(rows.items.take(held))
            self.slots = {place: slot for slot, place in enumerate(places[places >= 0].tolist())}
            self.holders = rows.matrix()[:, held[places >= 0]].tocsc()

    def term(self, term: Term) -> np.ndarray:
        if isinstance(self.rows, Baskets):
            if term.test == "length":
                return _within(self.rows.lengths, term)
            met = np.zeros(len(self.rows), bool)
            if (slot := self.slots.get(term.item)) is not None:
                start, stop = self.holders.indptr[slot : slot + 2]
                met[self.holders.indices[start:stop]] = True
        else:
            if term.column not in self.columns:
                self.columns[term.column] = contiguous(self.rows.columns[term.column])
            column = self.columns[term.column]
            if term.test == "range":
                return _within(column.values, term)
            if term.test == "missing":
                met = column.missing
            else:
                met = _equal(column, self.items.values[term.item][1])
        return ~met if term.negated else met

    def rule(self, rule: Rule) -> np.ndarray:
        votes = np.zeros(len(self.rows), np.uint8)
        for term in rule.pool:
            votes += self.term(term).view(np.uint8)
        met = votes >= rule.need
        for term in rule.required:
            met &= self.term(term)
        return met


def _within(values: np.ndarray, term: Term) -> np.ndarray:
    low, high = term.bounds
    over, under = (
        (np.greater_equal, np.less) if term.kind == "date" else (np.greater, np.less_equal)
    )
    if low is None:
        return under(values, np.float64(high))
    met = over(values, np.float64(low))
    return met if high is None else met & under(values, np.float64(high))


def _equal(column: Column, value: Hashable) -> np.ndarray:
    if column.kind != "category":
        return column.values == value
    code = column.categories.find(Vocabulary.of([value]))[0]
    return (column.values == code) & (code >= 0)
