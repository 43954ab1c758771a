"""Rows as a person reads them, which is not always as the method takes them."""

import numpy as np

from coterie.data.baskets import Baskets, Rows
from coterie.data.schema import Schema
from coterie.data.table import Column, Table
from coterie.data.tokens import tokenize
from coterie.data.vocabulary import Vocabulary
from coterie.methods.tables.columns import IDENTIFIER, unhelpful
from coterie.model.terms import is_cell

JUDGED_ROWS = 20_000  # that show whether a column is an identifier
MOST_REPEATS, MOST_REPEATED_CELLS = 20_000, 1 << 23  # as many as a sample without weights has


def as_table(rows: Rows, schema: Schema) -> Table | None:
    """The table that these rows are or were made from, or None for true rows of items."""
    if isinstance(rows, Table):
        return rows
    if schema.form != "cells":
        return None
    position_of = {name: position for position, name in enumerate(schema.names)}
    values: list[list[object]] = [
        [] for _ in range(len(schema.names) + 1)
    ]  # the last takes strangers
    places = np.empty((len(rows.items), 2), np.int32)
    for place, item in zip(places, rows.items.values.tolist(), strict=True):
        position = position_of.get(item[0], -1) if is_cell(item) else -1
        place[:] = position, len(values[position])
        values[position].append(item[1] if position >= 0 else None)
    codes = np.full((len(values), len(rows)), -1, np.int32)
    owners = np.repeat(np.arange(len(rows)), rows.lengths)
    codes[places[rows.indices, 0], owners] = places[rows.indices, 1]
    columns = zip(schema.names, codes, values, strict=False)
    return Table(
        [Column(n, "category", c, Vocabulary.of(v)) for n, c, v in columns], rows.passthrough
    )


def text_of(rows: Rows, schema: Schema) -> Column | None:
    if schema.text is None or rows.passthrough is None:
        return None
    return rows.passthrough.columns.get(schema.text)


def describing(rows: Rows, schema: Schema) -> list[Column]:
    """The columns that only describe the clusters. Text and vectors pass ids through, too."""
    if rows.passthrough is None:
        return []
    skipped = {schema.text, schema.weight}
    columns = [
        c for c in rows.passthrough.columns.values() if c.kind != "vector" and c.name not in skipped
    ]
    if columns and (schema.text or schema.form == "vectors"):
        reasons = unhelpful(Table(columns).take(slice(JUDGED_ROWS)))
        columns = [each for each in columns if reasons.get(each.name) != IDENTIFIER]
    return columns


def readable(rows: Rows, schema: Schema) -> Rows:
    """The rows that terms refer to. A vector's dimensions mean nothing, so its words stand in."""
    if schema.form != "vectors":
        return rows
    if (text := text_of(rows, schema)) is not None:
        words = tokenize(text, schema.is_log)
    else:
        words = Baskets(np.zeros(len(rows) + 1, np.int64), np.empty(0, np.int32), Vocabulary.of(()))
    return words.replace(passthrough=rows.passthrough, weights=rows.weights)


def repeats(rows: Rows) -> np.ndarray:
    """Each row's position, as often as its weight calls for (systematic resampling)."""
    weights = rows.weights
    if weights is None or not weights.any():
        return np.arange(len(rows))
    most = max(
        len(rows), min(MOST_REPEATS, MOST_REPEATED_CELLS * len(rows) // max(rows.n_cells, 1))
    )
    if (weights % 1).any() or weights.sum() > most:
        weights = weights * (most / weights.sum())
    return np.repeat(
        np.arange(len(rows)), np.diff(np.round(weights.cumsum()), prepend=0).astype(int)
    )
