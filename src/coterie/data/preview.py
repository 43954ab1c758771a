"""A few rows of each partition, which together show what the data in memory would."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from coterie.data import convert
from coterie.data.baskets import Baskets
from coterie.data.codes import NINES, may_be_scale
from coterie.data.selection import all_columns
from coterie.data.table import MatrixTable, Table

CELLS_A_ROW = 100  # of wider rows, fewer are taken


def preview(partition: Any, count: int) -> Any:
    """About `count` rows, and any that show a column to be filled, more than 0/1, or coded."""
    data = convert.unwrap(partition)
    if convert.is_sparse(data):
        return data.tocsr()[:count]
    if isinstance(data, list):
        return data[:: max(1, len(data) // count)]
    count = -(-count * CELLS_A_ROW * len(data) // max(data.n_cells, CELLS_A_ROW * len(data), 1))
    chosen = set(np.random.default_rng(0).choice(len(data), min(count, len(data)), False).tolist())
    if isinstance(data, MatrixTable) and len(data):
        chosen.update(_beyond_flags(data.matrix).argmax(axis=0).tolist())
    elif isinstance(data, Table) and len(data):
        for column in all_columns(data).values():
            chosen.add(int(column.missing.argmin()))
            if column.kind == "number":
                chosen.add(int(_beyond_flags(column.values).argmax()))
            if column.kind == "number" and may_be_scale(column.values):
                for code in np.unique(column.values[np.isin(column.values, NINES)]):
                    chosen.update(np.flatnonzero(column.values == code)[:2].tolist())
    return data.take(np.array(sorted(chosen), int))


def is_telling(shown: Any) -> bool:
    """Whether other rows could not change what these say: no column is empty, and one measures."""
    if not isinstance(shown, Table):
        return isinstance(shown, Baskets) and len(shown) > 0
    columns = all_columns(shown).values()
    if len(shown) < 2 or any(c.missing.all() or c.kind == "list" for c in columns):
        return False
    if any(c.kind == "number" and may_be_scale(c.values) for c in columns) and shown.has_names:
        return False  # a later partition may have a code of nines
    numbers = [c.values for c in shown.columns.values() if c.kind in ("number", "vector")]
    return any((v > np.floor(v)).any() and (v != v[0]).any() for v in numbers)


def join_previews(previews: Sequence[Any]) -> Any:
    filled = [
        each for each in previews if (each.shape[0] if convert.is_sparse(each) else len(each))
    ]
    if not filled:
        return previews[0]
    if convert.is_sparse(filled[0]):
        return sparse.vstack(filled, "csr")
    if all(isinstance(each, list) for each in filled):
        return list(chain.from_iterable(filled))
    # Beside text or records, a list is a partition in which every row is missing.
    return reduce(lambda a, b: a.followed_by(b), (e for e in filled if not isinstance(e, list)))


def _beyond_flags(values: np.ndarray) -> np.ndarray:
    return (values != 0) & (values != 1) & (values == values)
