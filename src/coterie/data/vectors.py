"""Which of a table's columns are vectors, such as embeddings, and those vectors as one array."""

from collections import Counter

import numpy as np

from coterie.data.column import Column
from coterie.data.items import stem_of
from coterie.data.nested import are_vectors
from coterie.data.selection import all_names
from coterie.data.table import MatrixTable, Table
from coterie.errors import DataError, RowError, some_of
from coterie.kernels.threads import map_blocks

GLANCE = 500  # rows that show the scale of each column
MOST_COORDINATES = 3  # so short a list is a place, of which the direction alone says little
FEWEST_DIMENSIONS = 128  # ordinary tables are narrower
FEWEST_UNIT_DIMENSIONS = 16  # from here, rows of length 1 are no accident
UNIT_TOLERANCE = 0.01  # vectors that were rounded to float16 or to three decimals are within it
FEWEST_LEVELS = 16  # with fewer distinct values they are flags or answers on a scale
MOST_INCOMPLETE = 0.05  # of the rows; more gaps are a table's missing cells, and no mistake
# How far the ranges of nine columns in ten, and of the widest, may exceed the median range.
MOST_USUAL_RANGE, MOST_RANGE = 3, 10


def holds_vectors(table: Table) -> bool:
    """Whether it has a column of vectors, or many numbered columns that share one scale."""
    if not isinstance(table, MatrixTable) and (columns := _vector_columns(table)):
        return any(c.kind == "list" or c.values.shape[1] > MOST_COORDINATES for c in columns)
    if len(table.names) < FEWEST_UNIT_DIMENSIONS or not len(table):
        return False
    names = _numbered_columns(table)
    if len(names) < FEWEST_UNIT_DIMENSIONS:
        return False
    shown = table.numbers(names, slice(None, None, max(1, len(table) // GLANCE)))
    is_complete = np.isfinite(shown).all(axis=1)
    if np.count_nonzero(~is_complete) > MOST_INCOMPLETE * len(shown):
        return False
    shown = shown[is_complete & shown.any(axis=1)]
    if len(np.unique(shown[:: max(1, len(shown) // 32)])) < FEWEST_LEVELS:
        return False
    with np.errstate(over="ignore"):
        lengths, ranges = np.linalg.norm(shown, axis=1), np.ptp(shown, axis=0)
    if (np.abs(lengths - 1) < UNIT_TOLERANCE).all():
        return True
    if len(names) < FEWEST_DIMENSIONS or not ranges.any():
        return False
    median, usual, widest = np.quantile(ranges[ranges > 0], [0.5, 0.9, 1])
    return bool(usual <= MOST_USUAL_RANGE * median and widest <= MOST_RANGE * median)


def holds_only_vectors(table: Table, text: str) -> bool:
    """Whether these are vectors without the text that a model would embed."""
    return text not in all_names(table) and (isinstance(table, MatrixTable) or holds_vectors(table))


def vector_names(table: Table) -> list[str]:
    """The column of vectors, or else the columns that are their dimensions."""
    if isinstance(table, MatrixTable) and not table.has_names:
        return list(table.names)
    names = [column.name for column in _vector_columns(table)]
    if len(names) > 1:
        raise DataError(f"Columns {some_of(names)} all hold vectors. Choose one with `columns`.")
    kinds = list(zip(table.names, table.kinds, strict=True))
    lists = [name for name, kind in kinds if kind == "list"]
    numbers = [name for name, kind in kinds if kind == "number"]
    names = names or _numbered_columns(table) or (lists if len(lists) == 1 else numbers)
    if not names:
        raise DataError("There are no vectors: no column holds numbers. For text, give `embed`.")
    return names


def as_matrix(table: Table) -> np.ndarray:
    """The features as finite vectors, in their own dtype. Where it can be, it is a view."""
    if isinstance(table, MatrixTable):
        matrix = table.matrix
    elif (first := table.columns[table.names[0]]).is_nested:
        matrix = first.as_kind("vector").values
    else:
        matrix = np.array([c.as_kind("number").values for c in table.columns.values()]).T

    def require_finite(start: int, stop: int) -> None:
        if not (is_finite := np.isfinite(matrix[start:stop])).all():
            raise RowError(
                start + int(is_finite.all(axis=1).argmin()),
                "has NaN or inf in its vector. Drop such rows, or if these "
                'are measurements with gaps, cluster them with kind="table".',
            )

    if matrix.dtype.kind == "f":
        map_blocks(require_finite, len(matrix), max(16, (1 << 19) // max(matrix.shape[1], 1)))
    return matrix


def with_vectors_spread(table: Table) -> Table:
    """The table with a number column for each dimension of its vectors: `place.0`, `place.1`."""
    if isinstance(table, MatrixTable) or not any(c.is_nested for c in table.columns.values()):
        return table
    columns = []
    for column in table.columns.values():
        if not column.is_nested:
            columns.append(column)
            continue
        if column.kind == "list" and len(table) and not are_vectors(column.values):
            raise DataError(
                f"Column {column.name!r} holds lists or records. "
                "Ignore it, or cluster it alone as rows of items."
            )
        matrix = column.as_kind("vector").values
        names = [f"{column.name}.{dimension}" for dimension in range(matrix.shape[1])]
        if len(table.names) == 1:
            return MatrixTable(matrix, names, table.passthrough, table.weights)
        columns.extend(MatrixTable(matrix, names).columns.values())
    return table.with_columns(columns)


def _vector_columns(table: Table) -> list[Column]:
    return [
        column
        for column in table.columns.values()
        if column.kind == "vector" or (column.kind == "list" and are_vectors(column.values))
    ]


def _numbered_columns(table: Table) -> list[str]:
    """The number columns with names such as e0, e1, e2, if they are most of the columns."""
    if isinstance(table, MatrixTable) and not table.has_names:
        return list(table.names)
    stems = {
        n: stem_of(n) for n, kind in zip(table.names, table.kinds, strict=True) if kind == "number"
    }
    for stem, count in Counter(stems.values()).most_common(1):
        if count > max(1, len(table.names) / 2):
            return [name for name in stems if stems[name] == stem]
    return []
