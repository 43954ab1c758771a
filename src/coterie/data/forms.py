"""The forms in which methods take rows: which suits a table, and the table in that form."""

from typing import Any, Literal

import numpy as np

from coterie.data import items, vectors
from coterie.data.baskets import Baskets, Rows
from coterie.data.column import Column
from coterie.data.embedding import Embedder
from coterie.data.selection import all_columns, passthrough_of, with_features
from coterie.data.table import MatrixTable, Table, array_names
from coterie.data.text import wordiest
from coterie.data.vocabulary import Vocabulary, column_numbers
from coterie.errors import DataError, some_of

MANY_CATEGORIES = 10_000  # if most rows have their own, they are ids, and not worth folding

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


def in_form(schema: Any, rows: Rows, embedder: Embedder | None = None) -> Rows:
    """A `Schema`'s features in its form, with one spelling for each value."""
    if isinstance(rows, Table):
        rows = _table_in_form(schema, rows, embedder)
    if isinstance(rows, Baskets):
        rows = _folded_items(schema, rows)
    if rows.passthrough is None:
        return rows
    flat = [column for column in rows.passthrough.columns.values() if not column.is_nested]
    if schema.folds_spelling:
        flat = [column if column.name == schema.text else _folded(column) for column in flat]
    return rows.replace(passthrough=passthrough_of(rows, flat))


def _table_in_form(schema: Any, table: Table, embedder: Embedder | None) -> Rows:
    if schema.form == "text":
        return words_of(table, schema.is_log)
    if schema.form == "vectors":
        return _vectors_of(table, embedder)
    if schema.form == "items":
        return items.listed_as_items(table)
    if schema.form == "counts":
        return items.counts_as_items(table, _counted_items(schema, table))
    if schema.form == "cells":
        table = table.with_columns([c.as_kind("category") for c in table.columns.values()])
    if schema.folds_spelling and not isinstance(table, MatrixTable):
        table = table.with_columns([_folded(c, MANY_CATEGORIES) for c in table.columns.values()])
    return items.cells_as_items(table) if schema.form == "cells" else table


def words_of(table: Table, is_log: bool) -> Baskets:
    """The words of the one feature column, which goes on beside them."""
    from coterie.data.tokens import tokenize  # with Polars, which other rows can do without

    words = tokenize(table.columns[table.names[0]], is_log)
    return words.replace(passthrough=_everything(table), weights=table.weights)


def _vectors_of(table: Table, embedder: Embedder | None) -> Table:
    if embedder is not None and table.kinds == ("category",):
        matrix, passthrough = embedder.embed(table.columns[table.names[0]]), _everything(table)
    else:
        matrix, passthrough = vectors.as_matrix(table), table.passthrough
    rows = MatrixTable(matrix, array_names(matrix.shape[1]), passthrough, table.weights)
    rows.has_names = False
    return rows


def _everything(table: Table) -> Table | None:
    return passthrough_of(table, list(all_columns(table).values()))


def _counted_items(schema: Any, table: Table) -> Vocabulary:
    """The item that each column of counts stands for: its name, or its place in an array."""
    is_whole_array = table.names == array_names(len(table.names))
    if schema.given or (table.has_names and not is_whole_array and not schema.names):
        return Vocabulary.of(table.names)
    if is_whole_array:
        return column_numbers(len(table.names))
    return Vocabulary(np.array([int(name[1:]) for name in table.names], np.int64))


def _folded(column: Column, fewest_ids: int = 0) -> Column:
    """Ids stay as they are, since case may tell them apart."""
    are_ids = len(column.categories) > max(fewest_ids, len(column.values) / 2)
    return column if are_ids else column.folded()


def _folded_items(schema: Any, rows: Baskets) -> Baskets:
    if schema.folds_spelling:
        are_columns = rows.form == "cells" or rows.form == schema.form == "counts"
        return rows if are_columns else rows.folded()
    if {schema.item_type, type_of_items(rows.items)} == {"int", "str"}:  # item 7 is a file's "7"
        return rows.replace(items=Vocabulary(rows.items.values.astype(object))).folded()
    return rows


def type_of_items(vocabulary: Vocabulary) -> Any:
    types = {int} if vocabulary.values.dtype == np.int64 else set(map(type, vocabulary.values))
    return types.pop().__name__ if types in ({int}, {str}) else None
