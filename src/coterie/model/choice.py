"""Sets or table? The one place that picks the default for some data."""

from collections.abc import Sized
from itertools import chain
from typing import Any

import numpy as np

from coterie.data import convert
from coterie.data.baskets import Baskets
from coterie.data.convert import Names
from coterie.data.sources import as_batches
from coterie.data.table import BLOCK_CELLS, MatrixTable, Table
from coterie.methods.tables.columns import GLANCE, plainly_measured, unhelpful
from coterie.model.settings import DefaultSettings, SetSettings, TableSettings


def choose_default(
    data: Any, *, columns: Names = None, ignore: Names = None, **parameters: Any
) -> tuple[DefaultSettings, Any]:
    """The settings of the default that suits the data, and the data in the form to fit."""
    method: type[DefaultSettings]
    if (batches := as_batches(data)) is None:
        shown = data = _as_meant(convert.unwrap(data, lists_are_items=True))
    else:
        shown = convert.unwrap(batches.first(), lists_are_items=True)
    are_items = isinstance(shown, list | Baskets) or convert.is_sparse(shown)
    head = None if are_items else convert.to_rows(convert.head(shown, GLANCE), columns, ignore)
    if not isinstance(head, Table):
        method = SetSettings
    elif plainly_measured(head):  # settles most tables without a pass over them
        method = TableSettings
    else:
        shown = convert.once(shown)
        data = shown if batches is None else data
        identifiers = _identifiers_among_sets(convert.to_rows(shown, columns, ignore))
        method = TableSettings if identifiers is None else SetSettings
        ignore = [*convert.listed(ignore), *identifiers] if identifiers else ignore
    return method(columns=columns, ignore=ignore, **parameters), data


def _as_meant(data: Any) -> Any:
    """Sparse matrices and nested lists are sets, unless their values show them to be a table."""
    if convert.is_sparse(data) and convert.is_dense_enough(data):
        stored = data.tocsr().data
        return data.toarray() if (stored != np.abs(np.floor(stored))).any() else data
    width = len(data[0]) if isinstance(data, list) and data and isinstance(data[0], Sized) else 0
    if width and convert.is_grid(data, width):
        has_reals = any(isinstance(v, float) and v == v for v in chain.from_iterable(data))
        if has_reals or (width > 1 and all(v in (0, 1) for v in chain.from_iterable(data))):
            return convert.unwrap(data, lists_are_items=False)
    return data


def _identifiers_among_sets(table: Any) -> list[str] | None:
    """The columns that identify rows, if all others are categories or 0/1. Else None."""
    if isinstance(table, MatrixTable) and _is_binary(table.matrix):
        return []
    identifiers = []
    for name, column in table.columns.items():
        if (column.kind == "category" and len(column.categories) <= 2) or _is_binary(column.values):
            continue
        if name in unhelpful(table.select([name])):
            identifiers.append(name)
        elif column.kind != "category":
            return None
    return identifiers if len(identifiers) < len(table.names) else None


def _is_binary(values: np.ndarray) -> bool:
    step = max(1, BLOCK_CELLS // values[:1].size) if len(values) else 1
    blocks = (values[start : start + step] for start in range(0, len(values), step))
    return all(((block == 0) | (block == 1) | (block != block)).all() for block in blocks)
