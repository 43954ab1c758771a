"""Sets, table, vectors or text? The one place that picks the default for some data."""

from collections.abc import Sized
from itertools import chain
from typing import Any

import numpy as np

from coterie.data import convert, forms, items, vectors
from coterie.data.cells import is_missing
from coterie.data.column import Column
from coterie.data.conventions import settled
from coterie.data.nested import are_vectors
from coterie.data.selection import Names, all_names, choose_features, resolve
from coterie.data.sources import as_batches
from coterie.data.table import BLOCK_CELLS, MatrixTable, Table
from coterie.data.text import Wordiness, is_printed_date, wordiest
from coterie.methods.tables.columns import plainly_measured, unhelpful
from coterie.model.settings import DefaultSettings, SetSettings, TableSettings, VectorSettings

KINDS: dict[str, type[DefaultSettings]] = {
    "sets": SetSettings,
    "table": TableSettings,
    "vectors": VectorSettings,
    "text": SetSettings,
}

# Text is a table's substance if it has more words than the other columns are worth.
WORDS_OF_A_CATEGORY, WORDS_OF_A_MEASUREMENT = 2, 5
MOST_WORDS = 20  # however long the text, it does not outweigh a full table
FEW_VALUES = 20  # a column with no more distinct values is a choice from a list


def choose_default(
    data: Any,
    *,
    kind: str | None = None,
    columns: Names = None,
    ignore: Names = None,
    text: str | None = None,
    embed: str | None = None,
    sample_weight: Any = None,
    **parameters: Any,
) -> tuple[DefaultSettings, Any]:
    """The settings of the default that suits the data, and the data in the form to fit."""
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be 'sets', 'table', 'vectors' or 'text', got {kind!r}.")
    batches = as_batches(data)
    shown = convert.unwrap(data if batches is None else batches.overview())
    if embed or (kind is None and _holds_measurements(shown)):
        shown = convert.as_table(shown)
    if isinstance(shown, Table) and kind in (None, "text", "sets"):
        weight = sample_weight if isinstance(sample_weight, str) else None
        shown = settled(shown, [text, weight])
        table = choose_features(shown, columns, ignore, weight)
        kind, text, identifiers = _kind_of_table(table, kind, text, embed)
        if identifiers:
            ignored = resolve(all_names(shown), ignore) | set(identifiers)
            ignore = [name for name in all_names(shown) if name in ignored]
    method = KINDS[kind or "sets"]
    settings = method(columns=columns, ignore=ignore, text=text, embed=embed, **parameters)
    return settings, shown if batches is None else batches


def _kind_of_table(
    table: Table, kind: str | None, text: str | None, embed: str | None
) -> tuple[str, str | None, list[str] | None]:
    """The kind, the column of text, and the identifiers that must not become items."""
    if embed or (kind is None and vectors.holds_vectors(table)):
        return "vectors", text, None
    if text is not None or table.text:
        return "text", text, None
    if kind == "text":
        return "text", forms.require_text(table), None
    if kind is None and (text := _substantial_text(table)) is not None:
        return "text", text, None
    identifiers = _identifiers_among_sets(table)
    return kind or ("table" if identifiers is None else "sets"), None, identifiers


def _holds_measurements(data: Any) -> bool:
    """Sparse matrices and nested lists are sets, unless their values show them to be a table."""
    if convert.is_sparse(data) and convert.is_dense_enough(data):
        stored = data.tocsr().data
        return bool((stored != np.abs(np.floor(stored))).any())
    if not (isinstance(data, list) and data):
        return False
    if all(isinstance(row, dict) for row in data):  # records that leave out their missing cells
        keys = set().union(*data)
        has_reals = any(isinstance(v, float) and v % 1 > 0 for row in data for v in row.values())
        return has_reals and len(keys) * len(data) < 2 * sum(map(len, data))
    width = len(data[0]) if isinstance(data[0], Sized) else 0
    if not (width and convert.is_grid(data, width)):
        return are_vectors(data)  # of unequal length, which is an error and not a basket
    if any(isinstance(v, float | np.floating) and v == v for v in chain.from_iterable(data)):
        return not (
            any(is_missing(row[-1]) for row in data) and items.is_padded(convert.as_table(data))
        )
    return are_vectors(data) or (width > 1 and all(v in (0, 1) for v in chain.from_iterable(data)))


def _substantial_text(table: Table) -> str | None:
    """The column of sentences that says more than the rest of the table does."""
    if isinstance(table, MatrixTable) or items.holds_lists(table):
        return None
    if (text := wordiest(table.columns.values(), sentences=True)) is None:
        return None
    others = [c for c in table.columns.values() if c is not text and c.kind != "date"]
    if any(column.is_nested for column in others):
        return None
    others = [column for column in others if not is_printed_date(column)]
    left_out = unhelpful(Table(others)) if others else {}
    worth = sum(_worth_in_words(column) for column in others if column.name not in left_out)
    if worth and len(text.categories) <= min(FEW_VALUES, len(table) / 2):
        return None
    return text.name if min(Wordiness.of(text).n_words, MOST_WORDS) > worth else None


def _worth_in_words(column: Column) -> int:
    if column.kind == "number" and len(np.unique(column.values[:BLOCK_CELLS])) > FEW_VALUES:
        return WORDS_OF_A_MEASUREMENT
    return WORDS_OF_A_CATEGORY


def _identifiers_among_sets(table: Table) -> list[str] | None:
    """The columns that identify rows, if the others are items, categories or 0/1. Else None."""
    if plainly_measured(table):  # settles most tables without a pass over them
        return None
    if (
        (isinstance(table, MatrixTable) and _is_binary(table.matrix))
        or items.is_padded(table)
        or items.holds_printed_lists(table)
    ):
        return []
    identifiers = []
    for name, column in table.columns.items():
        if column.kind == "vector":
            return None
        if column.kind == "list" or (column.kind == "category" and len(column.categories) <= 2):
            continue
        if column.kind != "category" and _is_binary(column.values):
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
