"""What only rows can show of a cluster: a typical row, medians, and the ignored columns.

None of it goes into the model file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.table import Column, Table
from coterie.explain.counting import members_of
from coterie.explain.features import Features
from coterie.explain.matching import Matcher
from coterie.explain.thresholds import rounded
from coterie.explain.traits import FAINTEST, contrast
from coterie.explain.views import describing, text_of
from coterie.explain.wording import item_text, rough_text, value_text
from coterie.model.explanation import Description, Descriptions
from coterie.model.terms import FEWEST_ROWS, Term, is_cell

MOST_CELLS = 40  # of a typical row: a wider one keeps those that tell most
MOST_TEXTS = 5  # typical ones of a cluster
LONGEST_TEXT = 300
MOST_ITEMS = 5  # of those that only describe a cluster
MOST_PROFILED = 20  # ignored columns
MOST_VALUES = 3  # of an ignored column, in one cluster
FEW_NUMBERS = 10  # a column with no more distinct numbers holds codes, such as a class
RAREST_VALUE = 0.1  # a share of the cluster. Under it lie the values of ids and free text.

_Shown = tuple[list[str], dict[str, str | None], int]  # a row's items, cells, and how many more


@dataclass(frozen=True)
class Median:
    inside: str
    overall: str


@dataclass(frozen=True)
class Rate:
    """The share of rows for which `text` holds, in the cluster and among all other rows."""

    text: str
    inside: float | None
    outside: float | None
    median: Median | None = None  # of the column, if it is ordered


@dataclass(frozen=True)
class Exemplar:
    items: list[str]  # of the typical row
    cells: dict[str, str | None]  # of the typical row
    n_omitted: int  # its further items and cells
    medians: dict[str, Median]  # of the traits' columns
    profiles: dict[str, Median | list[Rate]]  # of the ignored columns
    texts: list[str]  # the most typical, if the rows are text
    template: str | None  # of a log's lines


def find_exemplars(features: Features, descriptions: Descriptions) -> list[Exemplar | None]:
    """An exemplar for each description, or None if its cluster has none of these rows."""
    rows, schema = features.rows, features.schema
    matcher, typicality = Matcher(rows, descriptions.items), _typicality(features)
    left_out = () if schema.text else features.unused
    passthrough = [each for each in describing(rows, schema) if each.name not in left_out]
    profiled = {
        each.name: _Profiler(each, features.is_first) for each in passthrough[:MOST_PROFILED]
    }
    ordered = {column.name: _Profiler(column) for column in features.ordered}
    text, bought = text_of(rows, schema), getattr(rows.passthrough, "items", None)

    def exemplar(description: Description, members: np.ndarray) -> Exemplar:
        meets_rule = matcher.rule(description.rule)[members]
        ranked = members[np.argsort(-typicality[members] - meets_rule, kind="stable")]
        terms = description.rule.terms + description.traits
        items, cells, n_omitted = quote(ranked[0], features, descriptions, terms)
        names = [
            term.column for term in description.traits if term.is_range and term.column in ordered
        ]
        medians = {name: median for name in names if (median := ordered[name].median(members))}
        profiles = {name: found for name in profiled if (found := profiled[name].profile(members))}
        if bought is not None and (rates := _telling_items(bought, members, features.is_first)):
            profiles = {"items": rates} | profiles
        texts = [] if text is None else _texts(text, ranked)
        pattern = None
        if text is not None and schema.is_log:
            from coterie.explain.texts import template

            pattern = template(text, members)
        return Exemplar(items, cells, n_omitted, medians, profiles, texts, pattern)

    groups = zip(
        descriptions.each, members_of(features.groups, len(descriptions.each)), strict=True
    )
    return [
        exemplar(description, members) if len(members) else None for description, members in groups
    ]


def quote(
    row: int, features: Features, descriptions: Descriptions, first: Sequence[Term] = ()
) -> _Shown:
    """A row by what formed the clusters alone. Of a wide one, what these terms name comes first."""
    rows = features.rows
    if (text := text_of(rows, features.schema)) is not None:
        return _texts(text, np.array([row])), {}, 0
    if isinstance(rows, Table):
        return _record(rows, row, [term.column for term in first], features.unused)
    named = {descriptions.items.values[term.item] for term in first if not term.is_range}
    return _basket(rows, row, named, features)


def _texts(text: Column, rows: np.ndarray) -> list[str]:
    codes = [code for code in dict.fromkeys(text.values[rows].tolist()) if code >= 0]
    texts = (" ".join(str(text.categories.values[code]).split()) for code in codes[:MOST_TEXTS])
    return [each if len(each) <= LONGEST_TEXT else f"{each[:LONGEST_TEXT]}..." for each in texts]


def _telling_items(baskets: Baskets, members: np.ndarray, is_first: np.ndarray) -> list[Rate]:
    matrix = baskets.matrix()
    hits, n_others = matrix[members].sum(axis=0), max(len(baskets) - len(members), 1)
    inside, outside = hits / len(members), (matrix.sum(axis=0) - hits) / n_others
    support = matrix[members[is_first[members]]].sum(axis=0)
    scores = contrast(inside, outside) * (support >= FEWEST_ROWS)
    best = [item for item in np.argsort(-scores)[:MOST_ITEMS] if scores[item] >= FAINTEST]
    return [
        Rate(value_text(baskets.items.values[i]), float(inside[i]), float(outside[i])) for i in best
    ]


def _typicality(features: Features) -> np.ndarray:
    """From 0 to 1: how far each row has its cluster's usual items, and middling numbers."""
    matrix, groups, sizes = features.matrix, features.groups, np.maximum(features.sizes, 1)
    worth = features.counts.astype(np.float32)
    for start, end in pairwise(features.runs):
        counts = worth[:, start:end]
        under = counts.cumsum(axis=1) - counts / 2
        counts[:] = 2 * np.minimum(under, sizes[:, None] - under)
    lengths = np.diff(matrix.indptr)
    owners = np.repeat(np.arange(len(groups)), lengths)
    shared = np.bincount(owners, worth[groups[owners], matrix.indices], len(groups))
    usual_lengths = np.bincount(groups, lengths, len(sizes)) / sizes
    return 2 * shared / sizes[groups] / (lengths + usual_lengths[groups] + 1)


def _cell(column: Column, row: int) -> str | None:
    value = column.values[row]
    if column.kind == "category":
        return None if value < 0 else value_text(column.categories.values[value])
    if value != value:
        return None
    kind = _kind(column)
    return str(value).removesuffix(".0") if kind == "number" else value_text(value.item(), kind)


def _kind(column: Column) -> str:
    return "time" if column.is_time else column.kind


def _record(table: Table, row: int, discriminative: list[str], unused: set[str]) -> _Shown:
    used = names = tuple(name for name in table.names if name not in unused)
    if len(names) > MOST_CELLS:
        names = tuple(dict.fromkeys([*discriminative, *names[:MOST_CELLS]]))[:MOST_CELLS]
    cells = {name: _cell(table.columns[name], row) for name in names}
    return [], cells, len(used) - len(names)


def _basket(baskets: Baskets, row: int, discriminative: set[Any], features: Features) -> _Shown:
    held = baskets.items.values[baskets.indices[baskets.starts[row] : baskets.starts[row + 1]]]
    held = held[np.fromiter(map(features.usable, held), bool, len(held))]
    items: list[str] = []
    cells: dict[str, str | None] = {}
    for item in sorted(held.tolist(), key=lambda item: item not in discriminative)[:MOST_CELLS]:
        if features.form == "cells" and is_cell(item):
            cells[item[0]] = value_text(item[1], features.kinds.get(item[0], "category"))
        else:
            items.append(item_text(item, features.form))
    return items, cells, max(len(held) - MOST_CELLS, 0)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


class _Profiler:
    """Sets a cluster's cells in one column against all rows, which are worked through once.

    A column that formed no cluster comes with `is_first`, which tells rows from their repeats. Of
    such a column it shows no value that fewer than five rows have.
    """

    def __init__(self, column: Column, is_first: np.ndarray | None = None) -> None:
        self.column, self.is_first = column, is_first

    def median(self, members: np.ndarray) -> Median | None:
        inside = self._median(members)
        return Median(inside, self._overall) if inside else None

    def profile(self, members: np.ndarray) -> Median | list[Rate] | None:
        """The median of a measurement, or the commonest values of anything else."""
        coded, totals = self._coded
        if self.column.kind != "category" and len(coded.categories) > FEW_NUMBERS:
            return self.median(members)
        counts = np.bincount(coded.values[members] + 1, minlength=len(totals))
        support = np.bincount(coded.values[self.is_first] + 1, minlength=len(totals))
        common = np.flatnonzero(
            (counts >= max(RAREST_VALUE * len(members), 1)) & (support >= FEWEST_ROWS)
        )
        rates = []
        for code in common[np.argsort(-counts[common], kind="stable")][:MOST_VALUES]:
            value = coded.categories.values[code - 1] if code else "missing"
            outside = share(totals[code] - counts[code], len(coded.values) - len(members))
            text = value_text(value, _kind(self.column))
            rates.append(Rate(text, share(counts[code], len(members)), outside))
        return rates

    @cached_property
    def _coded(self) -> tuple[Column, np.ndarray]:
        coded = self.column.as_kind("category")
        return coded, np.bincount(coded.values + 1)

    @cached_property
    def _overall(self) -> str:
        return self._median(slice(None))

    def _median(self, rows: np.ndarray | slice) -> str:
        """The lower median, or empty text. It is one row's value, so it may need rounding."""
        values, kind = self.column.values[rows], _kind(self.column)
        known = values == values
        if not known.any():
            return ""
        median = np.sort(values[known])[(known.sum() - 1) // 2]
        if (
            self.is_first is None
            or (self.column.values[self.is_first] == median).sum() >= FEWEST_ROWS
        ):
            return rough_text(median.item(), kind)
        if self.is_first[rows][known].sum() < FEWEST_ROWS:
            return ""
        if kind == "date":
            return value_text(median.item(), kind)[: len("2020-01")]
        if kind == "time":
            return value_text(median.item() // 900 * 900, kind)
        return value_text(float(rounded(float(median), digits=3)))
