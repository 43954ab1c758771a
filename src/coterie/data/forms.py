"""The forms in which methods take rows, and which of them suits a table."""

from typing import Literal

from coterie.data import items, vectors
from coterie.data.selection import all_columns, with_features
from coterie.data.table import MatrixTable, Table
from coterie.data.text import wordiest
from coterie.errors import DataError, some_of

# The last four are baskets: of listed items, of columns of counts, of pairs of a column and its
# category, and of words.
Form = Literal["table", "vectors", "items", "counts", "cells", "text"]


def require_options_suit(kind: str, text: str | None, embed: str | None) -> None:
    if embed and kind != "vectors":
        raise ValueError("`embed` turns text into vectors. It goes with VectorClusterer.")
    if text is not None and kind == "table":
        raise ValueError("A table's method takes no `text`. Use SetClusterer or VectorClusterer.")


def text_column(
    table: Table, kind: str, text: str | None, embed: str | None, ignored: set[str]
) -> str | None:
    """The column whose text forms the clusters, or that names clusters of vectors."""
    text = table.text if text is None and table.text not in ignored else text
    if kind == "table" or (text is None and kind == "sets"):
        return None
    if text is not None:
        if (column := (known := all_columns(table)).get(str(text))) is None:
            raise DataError(f"There is no column {text!r}. The columns are {some_of([*known])}.")
        if column.kind != "category" and not column.missing.all():
            raise DataError(f"Column {text!r} holds {column.kind}s, and not text.")
        return column.name
    if embed:
        return require_text(table)
    if isinstance(table, MatrixTable) and table.passthrough is None:
        return None
    beside = (column for name, column in all_columns(table).items() if name not in ignored)
    found = wordiest(beside, sentences=True)
    return None if found is None else found.name


def require_text(table: Table) -> str:
    """The feature column with the most text."""
    if (found := wordiest(table.columns.values(), sentences=False)) is None:
        raise DataError("No column holds text.")
    return found.name


def settle(table: Table, kind: str, text: str | None, embed: str | None) -> tuple[Form, Table]:
    """The form for a method of this kind, and the table with just the features that make it."""
    if text is not None and (kind == "sets" or embed):
        table = with_features(table, [text])
        table = table.with_columns([table.columns[text].as_kind("category")])
        return "vectors" if embed else "text", table
    if kind == "vectors":
        table = with_features(table, vectors.vector_names(table))
        if table.kinds == ("list",):
            table = table.with_columns([table.columns[table.names[0]].as_kind("vector")])
        return "vectors", table
    if kind == "sets" and (items.holds_lists(table) or items.is_padded(table)):
        return "items", table
    table = vectors.with_vectors_spread(table)
    return "table" if kind == "table" else "counts" if items.holds_counts(table) else "cells", table
