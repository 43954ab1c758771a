"""The working rows of a table, drawn so that the order and units of its columns do not matter."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from coterie.data.hashing import splitmix
from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.methods.engine.subsampling import Draw, draw

KEY_CELLS = 1 << 16  # into which a column's range is cut: finer would show rounding errors
AT_ENDS = 0.05  # a fine column has fewer of its rows at its least and greatest values
FEW_FINE = 4  # so few such columns can hold rows that are each other's values in another order
GRID_FILL = 20  # rows lie on a grid if they fill one in this many of its cells
MANY_COLUMNS = 256  # NumPy reduces more than these quicker by rows
UNLIKELY = 0.01  # expected rows of the same values, under which a repeat is a copied record
JUDGED_COLUMNS = 32


def working_rows(
    sample: Sample[Table], names: Sequence[str], most: int
) -> tuple[Sequence[str], Draw]:
    """The columns in the order in which to learn from them, and the draw."""
    rows = sample.rows
    if sample.is_whole:
        names, keys = canonical_keys(rows, names)
    elif len(names) == len(rows.names):  # which rows it holds already depends on their units
        keys = sample.hashes[: 2 * most]
    else:
        keys = rows.take(slice(2 * most)).select(names).hashes()
    by_chance = partial(_may_repeat, sample, names)
    return names, draw(sample, keys, most, _lies_on_grid(rows, names), by_chance)


def canonical_keys(rows: Table, names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """An order of the columns and a key for each row, which no order, unit or name changes."""
    values = np.array(rows.numbers(names).T, order="F" if len(names) > MANY_COLUMNS else "C")
    for place, name in enumerate(names if "category" in rows.kinds else ()):
        if (column := rows.columns[name]).kind == "category":
            values[place] = np.where(column.missing, np.nan, column.category_hashes() >> 40)
    values *= 0.25  # the range stays finite
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    with np.errstate(invalid="ignore"):
        values -= low[:, None]
        values *= (KEY_CELLS / np.where(high > low, high - low, 1))[:, None]
        values += np.e
    values[~np.isfinite(values)] = 0
    cells = values.astype(np.int32)
    # One row can swap two columns' sums, so many fine columns all count alike in a key.
    is_fine = np.count_nonzero((cells < 3) | (cells >= KEY_CELLS), axis=1) < AT_ENDS * len(rows)
    is_fine &= is_fine.sum() > FEW_FINE
    wide, salts = cells.astype(np.int64).view(np.uint64), np.empty(len(names), np.uint64)
    order = np.lexsort([np.einsum("cr,cr->c", wide, wide), wide.sum(axis=1), is_fine])
    salts[order] = splitmix(np.arange(len(names)).clip(max=np.sum(~is_fine)))
    keys = splitmix(np.einsum("cr,cr,cr,c->r", wide, wide, wide, salts))
    return [names[place] for place in order], keys


def _may_repeat(sample: Sample[Table], names: Sequence[str], distinct: np.ndarray) -> np.ndarray:
    """Whether each of the distinct rows has values so common that chance could repeat it."""
    logs = np.full(len(distinct), log(sample.frequencies.sum()))
    for name in names[:JUDGED_COLUMNS]:
        _, codes, counts = np.unique(
            sample.rows.columns[name].values[distinct], return_inverse=True, return_counts=True
        )
        logs += np.log((counts - 0.99) / len(distinct))[codes]
    return logs > log(UNLIKELY)


def _lies_on_grid(rows: Table, names: Sequence[str]) -> bool:
    """Whether rows repeat because their values are rounded, and not because they were copied."""
    n_cells = 0.0
    for name in names:
        n_cells += log(len(np.unique(rows.columns[name].values[:2000])))
        if n_cells > log(GRID_FILL * min(len(rows), 2000)):
            return False
    return True
