"""Reads data into the form of a model's schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.data import convert, items, vectors
from coterie.data.baskets import Baskets, Rows
from coterie.data.column import Column
from coterie.data.embedding import Embedder
from coterie.data.selection import all_columns, all_names, passthrough_of, with_features
from coterie.data.table import MatrixTable, Table, array_names
from coterie.data.vocabulary import Vocabulary, column_numbers
from coterie.data.weights import with_weights
from coterie.errors import DataError, RowError

MANY_CATEGORIES = 10_000  # if most rows have their own, they are ids, and not worth folding


@dataclass(frozen=True)
class Reader:
    """Finds the schema's features in the data, and then `finish` puts them in its form."""

    schema: Any  # a `Schema`, which makes the reader
    owner: str  # the estimator, for messages
    needed: Sequence[str] | None  # the features that must be there, by default all
    sample_weight: Any
    embedder: Embedder | None

    def __call__(self, data: Any) -> Rows:
        schema, given = self.schema, convert.unwrap(data)
        if schema.kind == "sets" and not isinstance(given, Table) and not self._is_grid(given):
            return self.finish(self._items(given))
        if isinstance(given, list) and not given:  # as an empty partition of a Dask bag
            return self.finish(self._no_rows())
        table = convert.as_table(given)
        if schema.form == "text" or (
            schema.embed and not vectors.holds_only_vectors(table, schema.text)
        ):
            return self.finish(self._text(table))
        if schema.form == "vectors":
            return self.finish(self._vectors(table))
        if table.text and schema.form in ("items", "counts"):
            if table is not data:  # but a file of lines is text by the user's word
                raise DataError(
                    "These rows are text, and the model was fitted on lists of items. "
                    "Split text into words first, as in [line.split() for line in lines]."
                )
            return self.finish(_words(with_features(table, [table.text]), schema.is_log))
        if schema.form == "items":
            return self.finish(self._items_in(table))
        if not table.has_names or (schema.names and not schema.given):
            table = self._by_position(table)
        return self.finish(self._counts(table) if schema.form == "counts" else self._columns(table))

    def finish(self, features: Rows) -> Rows:
        """Features in the schema's form, with one spelling for each value, and with weights."""
        schema, rows = self.schema, features
        if isinstance(rows, Table):
            rows = self._in_form(rows)
        if isinstance(rows, Baskets) and (
            schema.folds_spelling or {schema.item_type, type_of_items(rows.items)} == {"int", "str"}
        ):
            are_columns = rows.form == "cells" or (rows.form == schema.form == "counts")
            rows = rows if are_columns else rows.folded()
        if (others := rows.passthrough) is not None:
            flat = [column for column in others.columns.values() if not column.is_nested]
            flat = [c if c.name == schema.text else self._folded(c, 0) for c in flat]
            rows = rows.replace(passthrough=passthrough_of(rows, flat))
        return with_weights(rows, self.sample_weight)

    def _in_form(self, table: Table) -> Rows:
        schema = self.schema
        if schema.form == "text":
            return _words(table, schema.is_log)
        if schema.form == "vectors":
            return self._as_vectors(table)
        if schema.form == "items":
            return items.listed_as_items(table)
        if schema.form == "counts":
            return items.counts_as_items(table, self._counted_items(table))
        if schema.form == "cells":
            table = table.with_columns([c.as_kind("category") for c in table.columns.values()])
        if not isinstance(table, MatrixTable) and "category" in table.kinds:
            table = table.with_columns(
                [self._folded(c, MANY_CATEGORIES) for c in table.columns.values()]
            )
        return items.cells_as_items(table) if schema.form == "cells" else table

    def _folded(self, column: Column, fewest_ids: int) -> Column:
        """Ids stay as they are, since case may tell them apart."""
        are_ids = len(column.categories) > max(fewest_ids, len(column.values) / 2)
        return column.folded() if self.schema.folds_spelling and not are_ids else column

    def _as_vectors(self, table: Table) -> Table:
        passthrough = table.passthrough
        if self.embedder is not None and table.kinds == ("category",):
            matrix = self.embedder.embed(table.columns[table.names[0]])
            passthrough = _with_text(table)
        else:
            matrix = vectors.as_matrix(table)
        found, width = matrix.shape[1], self.schema.dimensions or matrix.shape[1]
        if len(matrix) and found != width:
            raise RowError(
                0, f"has a vector of another width than the model's. {self._widths(found, width)}"
            )
        names = array_names(width)
        rows = MatrixTable(matrix.reshape(len(matrix), width), names, passthrough, table.weights)
        rows.has_names = False
        return rows

    def _is_grid(self, data: Any) -> bool:
        """After a fit on columns, lists with a value for each column are not rows of items."""
        form = self.schema.form
        if form in ("items", "text") or not convert.is_grid(data, self.schema.width):
            return False
        return not isinstance(data[0][0], tuple if form == "cells" else str)

    def _no_rows(self) -> Table:
        if self.schema.form == "vectors":
            return Table([Column(self.schema.names[0], "vector", np.empty((0, 0), np.float32))])
        return self._columns(Table([Column(n, "number", np.empty(0)) for n in self.schema.names]))

    def _items(self, data: Any) -> Baskets:
        schema, baskets = self.schema, convert.as_baskets(data)
        if schema.form == "counts" and schema.given and convert.is_sparse(data):
            if data.shape[1] != len(schema.names):
                raise DataError(f"The matrix has {data.shape[1]} columns, not {len(schema.names)}.")
            return baskets.replace(items=Vocabulary.of(schema.names))
        return baskets

    def _items_in(self, table: Table) -> Rows:
        """A table for a model of lists: its lists, its padded items, or its columns as items."""
        schema = self.schema
        if len(schema.names) == 1 and table.has_names and schema.given:
            return self._select(table, schema.names)
        names = [name for name in table.names if name not in schema.described]
        table = with_features(table, names or table.names)
        is_numbered = len(set(map(items.stem_of, table.names))) == 1
        if items.holds_lists(table) or (schema.names and is_numbered) or items.is_padded(table):
            return table
        if items.holds_counts(table):
            named = (
                Vocabulary.of(table.names) if table.has_names else column_numbers(len(table.names))
            )
            if not items.are_measurements(baskets := items.counts_as_items(table, named)):
                return baskets
        elif schema.item_type is None and not schema.names:  # items may be (column, category)
            return items.cells_as_items(table)
        raise DataError(
            "The model was fitted on lists of items, and these rows are a table of other things. "
            "Give lists of items, or a column of 0/1 or counts for each item."
        )

    def _counts(self, table: Table) -> Table:
        """A new column of counts is a new item, unless it was passed through or holds text."""
        schema = self.schema
        unused = {*(schema.given or array_names(schema.width or 0)), *schema.described}
        unused = unused - set(schema.names) if schema.names else set()
        names, known = [name for name in table.names if name not in unused], set(schema.names)
        if not isinstance(table, MatrixTable):
            columns = [table.columns[name] for name in names]
            names = [c.name for c in columns if c.name in known or c.kind == "number" or c.is_flag]
        if not names:
            raise DataError("The model was fitted on counts, and these columns hold none.")
        table = with_features(table, names)
        if (
            known.isdisjoint(names)
            and table.has_names
            and items.are_measurements(items.counts_as_items(table, Vocabulary.of(names)))
        ):
            raise DataError(
                "The model was fitted on counts, and these rows have none of its columns."
            )
        return table

    def _counted_items(self, table: Table) -> Vocabulary:
        """The item that each column of counts stands for: its name, or its place in an array."""
        is_whole_array = table.names == array_names(len(table.names))
        if self.schema.given or (table.has_names and not is_whole_array and not self.schema.names):
            return Vocabulary.of(table.names)
        if is_whole_array:
            return column_numbers(len(table.names))
        return Vocabulary(np.array([int(name[1:]) for name in table.names], np.int64))

    def _text(self, table: Table) -> Table:
        name = self.schema.text
        if name not in all_names(table) and (
            table.text or (len(table.names) == 1 and not table.has_names)
        ):
            table = with_features(table, [table.text or table.names[0]]).renamed([name])
        table = self._select(table, [name])
        if (column := table.columns[name]).kind != "category" and not column.missing.all():
            raise DataError(f"Column {name!r} holds {column.kind}s here, and not text.")
        return table.with_columns([column.as_kind("category")])

    def _vectors(self, table: Table) -> Table:
        """Vectors may come in any column, or as an array, whichever way they were fitted."""
        schema = self.schema
        if not table.has_names and len(table.names) == schema.width and schema.kinds[0] == "number":
            return with_features(self._by_position(table), schema.names)
        if (
            table.has_names
            and not schema.embed
            and (schema.names[0] in all_names(table) or not vectors.holds_vectors(table))
            and schema.given
        ):
            return self._select(table, schema.names)
        return with_features(table, vectors.vector_names(table))

    def _columns(self, table: Table) -> Table:
        schema = self.schema
        needed = schema.names if self.needed is None else self.needed
        if (
            isinstance(table, MatrixTable)
            and table.names == schema.names
            and set(schema.kinds) == {"number"}
        ):
            return table
        if not needed:
            return with_features(table, table.names[:1])
        if not set(needed) <= set(all_names(table)):  # they may be the dimensions of a vector
            lists = [name for name, c in all_columns(table).items() if c.is_nested]
            if spread := [name for name in lists if any(n.startswith(f"{name}.") for n in needed)]:
                table = vectors.with_vectors_spread(with_features(table, spread))
        kind_of = dict(zip(schema.names, schema.kinds, strict=True))
        table = self._select(table, needed)
        if isinstance(table, MatrixTable) and set(schema.kinds) == {"number"}:
            return table
        return table.with_columns([c.as_kind(kind_of[c.name]) for c in table.columns.values()])

    def _select(self, table: Table, names: Sequence[str]) -> Table:
        present = set(all_names(table))
        if absent := [name for name in names if name not in present]:
            raise DataError(f"The model needs column {absent[0]!r}, which these rows do not have.")
        return with_features(table, names)

    def _by_position(self, table: Table) -> Table:
        schema = self.schema
        width, found = schema.width or 0, len(table.names)
        if width and (
            found < width or (found > width and (schema.form != "counts" or schema.given))
        ):
            raise DataError(self._widths(found, width))
        names = schema.given or array_names(found)
        return table if table.names == names else table.renamed(names)

    def _widths(self, found: int, width: int) -> str:
        return f"X has {found} features, but {self.owner} is expecting {width} features as input."


def _words(table: Table, is_log: bool) -> Baskets:
    """The words of the one feature column, which goes on beside them."""
    from coterie.data.tokens import tokenize  # with Polars, which other rows can do without

    words = tokenize(table.columns[table.names[0]], is_log)
    return words.replace(passthrough=_with_text(table), weights=table.weights)


def _with_text(table: Table) -> Table | None:
    return passthrough_of(table, list(all_columns(table).values()))


def type_of_items(vocabulary: Vocabulary) -> Any:
    types = {int} if vocabulary.values.dtype == np.int64 else set(map(type, vocabulary.values))
    return types.pop().__name__ if types in ({int}, {str}) else None
