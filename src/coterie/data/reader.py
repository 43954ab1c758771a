"""Reads data into the form of a model's schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.data import convert, forms, items, vectors
from coterie.data.baskets import Baskets, Rows
from coterie.data.column import Column
from coterie.data.embedding import Embedder
from coterie.data.selection import all_columns, all_names, with_features
from coterie.data.table import MatrixTable, Table, array_names
from coterie.data.vocabulary import Vocabulary, column_numbers
from coterie.data.weights import with_weights
from coterie.errors import DataError, RowError


@dataclass(frozen=True)
class Reader:
    """Finds the schema's features in the data, and puts them in its form."""

    schema: Any  # a `Schema`, which makes the reader
    owner: str  # the estimator, for messages
    needed: Sequence[str] | None  # the features that must be there, by default all
    sample_weight: Any
    embedder: Embedder | None

    def __call__(self, data: Any) -> Rows:
        rows = forms.in_form(self.schema, self._features(data), self.embedder)
        if isinstance(rows, MatrixTable) and (width := self.schema.dimensions):
            if not len(rows):
                rows = rows.replace(matrix=np.empty((0, width), "f4"), names=array_names(width))
            elif len(rows.names) != width:
                widths = self._widths(len(rows.names), width)
                raise RowError(0, f"has a vector of another width than the model's. {widths}")
        return with_weights(rows, self.sample_weight)

    def _features(self, data: Any) -> Rows:
        schema, given = self.schema, convert.unwrap(data)
        if schema.kind == "sets" and not isinstance(given, Table) and not self._is_grid(given):
            return self._items(given)
        if isinstance(given, list) and not given:  # as an empty partition of a Dask bag
            return self._no_rows()
        table = convert.as_table(given)
        if table.has_names:
            table = schema.conventions.applied(table)
        if schema.form == "vectors":
            has_text = schema.embed and not vectors.holds_only_vectors(table, schema.text)
            return self._text(table) if has_text else self._vectors(table)
        if schema.form == "text":
            return self._text(table)
        if table.text and schema.form in ("items", "counts"):
            if isinstance(data, Table):  # a file of lines, which the user has called text
                return forms.words_of(with_features(table, [table.text]), schema.is_log)
            raise DataError(
                "These rows are text, and the model was fitted on lists of items. "
                "Split text into words first, as in [line.split() for line in lines]."
            )
        if schema.form == "items":
            return self._items_in(table)
        if not table.has_names or (schema.names and not schema.given):
            table = self._by_position(table)
        return self._counts(table) if schema.form == "counts" else self._columns(table)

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
        is_like = len(table.names) == schema.dimensions or not (table.has_names and schema.given)
        is_there = table.has_names and schema.names[0] in all_names(table)
        if not schema.embed and (is_there or not (is_like or vectors.holds_vectors(table))):
            return self._select(table, schema.names)
        return with_features(table, vectors.vector_names(table))

    def _columns(self, table: Table) -> Table:
        schema = self.schema
        needed = schema.names if self.needed is None else self.needed
        are_numbers = set(schema.kinds) == {"number"}
        if are_numbers and isinstance(table, MatrixTable) and table.names == schema.names:
            return table
        if not needed:
            return with_features(table, table.names[:1])
        if not set(needed) <= set(all_names(table)):  # they may be the dimensions of a vector
            lists = [name for name, c in all_columns(table).items() if c.is_nested]
            if spread := [name for name in lists if any(n.startswith(f"{name}.") for n in needed)]:
                table = vectors.with_vectors_spread(with_features(table, spread))
        kind_of = dict(zip(schema.names, schema.kinds, strict=True))
        table = self._select(table, needed)
        if are_numbers and isinstance(table, MatrixTable):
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
