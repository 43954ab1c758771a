"""What only rows can show of a cluster: a typical row, medians, and the ignored columns.

None of it goes into the model file.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from coterie.data.baskets import Baskets, Rows
from coterie.data.table import Column, Table
from coterie.explain.counting import members_of
from coterie.explain.features import Features
from coterie.explain.matching import Matcher
from coterie.explain.wording import item_text, rough_text, value_text
from coterie.model.explanation import Description, Descriptions
from coterie.model.terms import is_cell

MOST_CELLS = 40  # of a typical row: a wider one keeps those that tell most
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


def find_exemplars(
    rows: Rows, features: Features, descriptions: Descriptions
) -> list[Exemplar | None]:
    """An exemplar for each description, or None if its cluster has none of these rows."""
    matcher, typicality = Matcher(rows, descriptions.items), _typicality(features)
    ignored = rows.passthrough.columns.values() if rows.passthrough else ()
    passthrough = [column for column in ignored if column.name not in features.unused][
        :MOST_PROFILED
    ]
    profiled = {column.name: _Profiler(column) for column in passthrough}
    ordered = {column.name: _Profiler(column) for column in features.ordered}

    def exemplar(description: Description, members: np.ndarray) -> Exemplar:
        meets_rule = matcher.rule(description.rule)[members]
        row = members[(typicality[members] + meets_rule).argmax()]
        terms = description.rule.terms + description.traits
        if isinstance(rows, Table):
            items, cells, n_omitted = _record(rows, row, [term.column for term in terms])
        else:
            discriminative = {
                descriptions.items.values[term.item] for term in terms if not term.is_range
            }
            items, cells, n_omitted = _basket(rows, row, discriminative, features)
        cells |= {column.name: _cell(column, row) for column in passthrough}
        names = [
            term.column for term in description.traits if term.is_range and term.column in ordered
        ]
        medians = {name: median for name in names if (median := ordered[name].median(members))}
        profiles = {name: found for name in profiled if (found := profiled[name].profile(members))}
        return Exemplar(items, cells, n_omitted, medians, profiles)

    groups = zip(
        descriptions.each, members_of(features.groups, len(descriptions.each)), strict=True
    )
    return [
        exemplar(description, members) if len(members) else None for description, members in groups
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
    return (
        value_text(value.item(), "date") if column.kind == "date" else str(value).removesuffix(".0")
    )


def _record(table: Table, row: int, discriminative: list[str]) -> _Shown:
    names = table.names
    if len(names) > MOST_CELLS:
        names = tuple(dict.fromkeys([*discriminative, *names[:MOST_CELLS]]))[:MOST_CELLS]
    cells = {name: _cell(table.columns[name], row) for name in names}
    return [], cells, len(table.names) - len(names)


def _basket(baskets: Baskets, row: int, discriminative: set[Any], features: Features) -> _Shown:
    held = baskets.items.values[baskets.indices[baskets.starts[row] : baskets.starts[row + 1]]]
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
    """Sets a cluster's cells in one column against all rows, which are worked through once."""

    def __init__(self, column: Column) -> None:
        self.column = column

    def median(self, members: np.ndarray) -> Median | None:
        inside = self._median(self.column.values[members])
        return Median(inside, self._overall) if inside else None

    def profile(self, members: np.ndarray) -> Median | list[Rate] | None:
        """The median of a measurement, or the commonest values of anything else."""
        coded, totals = self._coded
        if self.column.kind != "category" and len(coded.categories) > FEW_NUMBERS:
            return self.median(members)
        counts = np.bincount(coded.values[members] + 1, minlength=len(totals))
        common = np.flatnonzero(counts >= max(RAREST_VALUE * len(members), min(len(members), 2)))
        rates = []
        for code in common[np.argsort(-counts[common], kind="stable")][:MOST_VALUES]:
            value = coded.categories.values[code - 1] if code else "missing"
            outside = share(totals[code] - counts[code], len(coded.values) - len(members))
            text = value_text(value, self.column.kind)
            rates.append(Rate(text, share(counts[code], len(members)), outside))
        return rates

    @cached_property
    def _coded(self) -> tuple[Column, np.ndarray]:
        coded = self.column.as_kind("category")
        return coded, np.bincount(coded.values + 1)

    @cached_property
    def _overall(self) -> str:
        return self._median(self.column.values)

    def _median(self, values: np.ndarray) -> str:
        """The lower median, which is a value that occurs. Empty if none does."""
        values = np.sort(values[values == values])
        if not len(values):
            return ""
        return rough_text(values[(len(values) - 1) // 2].item(), self.column.kind)
