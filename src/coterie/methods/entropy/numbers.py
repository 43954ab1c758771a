"""A table's values as finite floats, or an error that names the column."""

from collections.abc import Iterator

import numpy as np

from coterie.data.table import Column, MatrixTable, Table
from coterie.errors import DataError

FEWEST_BLOCK_ROWS = 256  # however wide the rows, a block outweighs the work done once for each


def column(rows: Table, position: int) -> np.ndarray:
    """A copy of one column."""
    name = rows.names[position]
    if isinstance(rows, MatrixTable):
        values = rows.matrix[:, position].astype(np.float64)
    else:
        values = _numeric(rows.columns[name]).values.astype(np.float64)
    return _finite(values, (name,))


def block_rows(rows: Table) -> int:
    return max(FEWEST_BLOCK_ROWS, rows.block_rows)


def block(rows: Table, start: int, stop: int) -> np.ndarray:
    """Some rows as a C-ordered array. It may be a view: only read it."""
    span = slice(start, stop)
    if isinstance(rows, MatrixTable) and rows.matrix.dtype == np.float32:
        return _finite(np.require(rows.matrix[span], None, ["C", "W"]), rows.names)
    if not isinstance(rows, MatrixTable) and "category" in rows.kinds:
        rows, span = Table([_numeric(c.take(span)) for c in rows.columns.values()]), slice(None)
    return _finite(rows.numbers(rows.names, span), rows.names)


def blocks(rows: Table, size: int | None = None) -> Iterator[np.ndarray]:
    size = size or block_rows(rows)
    return (block(rows, start, start + size) for start in range(0, len(rows), size))


def _numeric(source: Column) -> Column:
    if source.kind != "category":
        return source
    if not source.is_flag:
        raise DataError(
            f"Column {source.name!r} holds text or categories, and EntropyTrend needs numbers. "
            "Ignore the column, or use TableClusterer."
        )
    return source.as_kind("number")


def _finite(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    if not (is_finite := np.isfinite(values)).all():
        row, position = np.argwhere(~is_finite.reshape(len(values), -1))[0]
        value = values.reshape(len(values), -1)[row, position]
        found = "a missing value (NaN)" if np.isnan(value) else "an infinite value"
        raise DataError(
            f"Column {names[position]!r} has {found}, which EntropyTrend cannot place. "
            "Fill or drop it, ignore the column, or use TableClusterer."
        )
    return values
