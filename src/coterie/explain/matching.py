"""Which rows meet a term or a rule."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from coterie.data.baskets import Baskets, Rows
from coterie.data.table import Column
from coterie.data.vocabulary import Vocabulary
from coterie.model.terms import Rule, Term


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
