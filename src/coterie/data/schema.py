"""How a model's first rows were laid out, so that later rows are read the same way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import prod
from typing import Any, Literal

import numpy as np

from coterie.data import convert, frames
from coterie.data.baskets import Baskets, Rows
from coterie.data.convert import Names
from coterie.data.state import State, require
from coterie.data.table import Kind, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary, column_numbers
from coterie.data.weights import with_weights
from coterie.errors import DataError

SMALL_MATRIX = 1 << 24  # cells that are cheap to make dense, however few are stored


class Schema(State):
    """`form` is "table" for a method that takes tables, and else the form of its baskets."""

    form: Literal["table", "vectors", "items", "counts", "cells"]
    width: int | None  # of the table or matrix as given
    given: tuple[str, ...]  # the names of its columns, if it had names
    names: tuple[str, ...]  # the columns that may form clusters
    kinds: tuple[Kind, ...]
    described: tuple[str, ...]  # the columns that only describe them
    item_type: Literal["int", "str"] | None  # if all items were of one of these
    from_pandas: bool  # so that `describe` answers in kind
    text: str | None = None  # the passthrough column that holds each row's text
    embed: str | None = None  # the sentence model that turns that text into vectors
    weight: str | None = None  # the column that held the rows' weights
    remark: str = ""  # a line for the user on how the rows were taken, where that was a choice

    def __post_init__(self) -> None:
        require(
            len(self.names) == len(self.kinds) == len(set(self.names)), "a kind for each column"
        )
        require(not self.given or len(self.given) == self.width, "a name for each column")
        require(self.names or self.form in ("items", "counts"), "a column")

    @classmethod
    def learn(
        cls,
        data: Any,
        *,
        sets: bool | None = None,
        kind: str = "table",
        columns: Names = None,
        ignore: Names = None,
        text: str | None = None,
        embed: str | None = None,
        sample_weight: Any = None,
    ) -> tuple["Schema", Rows]:
        """The schema of some data, and that data as baskets if `sets`, else as a table."""
        sets = kind == "sets" if sets is None else sets
        weight = sample_weight if isinstance(sample_weight, str) else None
        ignore = [*convert.listed(ignore), weight] if weight else ignore
        data = convert.unwrap(data, lists_are_items=sets)
        rows = convert.to_rows(data, columns, ignore) if sets else _table(data, columns, ignore)
        given = convert.column_names(data) or ()
        if isinstance(rows, Baskets):
            form: Any = rows.form
            names = tuple(convert.choose(given, columns, ignore) if given else ())
            kinds: Any = ("category",) * len(names)
        else:
            form = kind if not sets else "counts" if convert.holds_counts(rows) else "cells"
            names, kinds = rows.names, rows.kinds
        schema = cls(
            form,
            len(given) if given else data.shape[1] if hasattr(data, "shape") else None,
            given,
            names,
            kinds,
            rows.passthrough.names if rows.passthrough is not None else (),
            _item_type(rows.items) if isinstance(rows, Baskets) else _type_of_names(form, given),
            frames.is_from("pandas", data, "DataFrame", "Series")
            or (isinstance(data, Table) and data.from_pandas),
            weight=weight,
        )
        return schema, with_weights(schema._in_form(rows), sample_weight)

    def read(
        self, data: Any, owner: str, needed: Sequence[str] | None = None, sample_weight: Any = None
    ) -> Rows:
        return with_weights(self._read(data, owner, needed), sample_weight)

    @property
    def kind(self) -> str:
        return self.form if self.form in ("table", "vectors") else "sets"

    def _read(self, data: Any, owner: str, needed: Sequence[str] | None) -> Rows:
        """Later rows. They must have the `needed` columns, by default all of `names`."""
        data = convert.unwrap(data, lists_are_items=self.kind == "sets")
        if self._is_grid_of_cells(data):
            data = convert.unwrap(data, lists_are_items=False)
        if self.kind != "sets" and (isinstance(data, Baskets) or convert.is_sparse(data)):
            data = _table(data, None, None).matrix  # type: ignore[attr-defined]
        if isinstance(data, list | Baskets) or convert.is_sparse(data):
            return self._read_items(data)
        given = convert.column_names(data)
        if given is None or (self.names and not self.given):
            data = self._by_position(data, owner)
            given = data.names
        if self.form == "counts":
            return self._in_form(self._counts_among(data, given), by_name=self.width is None)
        if not self.names:  # fitted on lists
            return self._in_form(convert.to_rows(data), by_name=True)
        return self._in_form(
            self._with_columns(data, given, self.names if needed is None else needed)
        )

    def reader(
        self, owner: str, needed: Sequence[str] | None = None, sample_weight: Any = None
    ) -> Callable[[Any], Rows]:
        return partial(self.read, owner=owner, needed=needed, sample_weight=sample_weight)

    def require_like(self, other: "Schema") -> None:
        """Refuse a schema whose rows do not mean what these do."""
        if "table" in (self.form, other.form) or "cells" in (self.form, other.form):
            mine, theirs = (set(zip(each.names, each.kinds, strict=True)) for each in (self, other))
            if different := mine ^ theirs:
                raise DataError(f"The two models differ in column {min(different)[0]!r}.")

    def _is_grid_of_cells(self, data: Any) -> bool:
        """After a fit on columns, lists with a value for each column are not rows of items."""
        if self.form == "items" or not convert.is_grid(data, self.width):
            return False
        return not isinstance(data[0][0], tuple if self.form == "cells" else str)

    def _read_items(self, data: Any) -> Rows:
        baskets: Any = convert.to_rows(data)
        if self.form == "counts" and self.given and convert.is_sparse(data):
            if data.shape[1] != len(self.names):
                raise DataError(f"The matrix has {data.shape[1]} columns, not {len(self.names)}.")
            return replace(baskets, items=self._named_items)
        if {self.item_type, _item_type(baskets.items)} == {"int", "str"}:
            return replace(baskets, items=_respelled(baskets.items))
        return baskets

    def _by_position(self, data: Any, owner: str) -> Table:
        table = _table(data, None, None)
        width, found = self.width or 0, len(table.names)
        if width and (found < width or (found > width and (self.form != "counts" or self.given))):
            raise DataError(
                f"X has {found} features, but {owner} is expecting {width} features as input."
            )
        return table.renamed(self.given or frames.array_names(found))

    def _counts_among(self, data: Any, given: tuple[str, ...]) -> Rows:
        """A new column of counts is a new item. One that was ignored, or holds text, is not."""
        unused = {*(self.given or frames.array_names(self.width or 0)), *self.described}
        unused -= set(self.names)
        rows = convert.to_rows(data, ignore=[n for n in given if self.names and n in unused])
        if isinstance(rows, Baskets) or convert.holds_counts(rows):
            return rows
        counts = [
            column.as_kind("number")
            for name, column in rows.columns.items()
            if name in self.names or column.kind == "number" or convert.is_flag(column)
        ]
        if not counts:
            raise DataError("The model was fitted on counts, and these columns hold none.")
        return Table(counts, rows.passthrough, rows.weights)

    def _with_columns(self, data: Any, given: tuple[str, ...], needed: Sequence[str]) -> Rows:
        if isinstance(data, MatrixTable) and given == self.names and self._all_numbers:
            return data
        present = {
            *given,
            *(data.passthrough.names if isinstance(data, Table) and data.passthrough else ()),
        }
        if absent := [name for name in needed if name not in present]:
            raise DataError(f"The model needs column {absent[0]!r}, which these rows do not have.")
        rows = convert.to_rows(data, needed or given[:1])
        if isinstance(rows, Baskets) or not needed:
            return rows
        kind_of = dict(zip(self.names, self.kinds, strict=True))
        return Table(
            [rows.columns[name].as_kind(kind_of[name]) for name in needed],
            rows.passthrough,
            rows.weights,
        )

    @cached_property
    def _all_numbers(self) -> bool:
        return set(self.kinds) == {"number"}

    @cached_property
    def _named_items(self) -> Vocabulary:
        return Vocabulary.of(self.names)

    def _in_form(self, rows: Rows, by_name: bool = False) -> Rows:
        if isinstance(rows, Baskets) or self.kind != "sets":
            return rows
        if self.form == "cells" or not convert.holds_counts(rows):
            return convert.cells_as_items(rows)
        unnamed = rows.names == frames.array_names(len(rows.names))
        if self.given or (by_name and not unnamed):
            return convert.counts_as_items(rows, Vocabulary.of(rows.names))
        if unnamed:
            return convert.counts_as_items(rows, column_numbers(len(rows.names)))
        numbers = np.array([int(name[1:]) for name in rows.names], np.int64)  # chosen from an array
        return convert.counts_as_items(rows, Vocabulary(numbers))


def _item_type(items: Vocabulary) -> Any:
    types = {int} if items.values.dtype == np.int64 else set(map(type, items.values))
    return types.pop().__name__ if types in ({int}, {str}) else None


def _type_of_names(form: str, given: Sequence[str]) -> Any:
    return None if form != "counts" else "str" if given else "int"


def _respelled(items: Vocabulary) -> Vocabulary:
    """Item 7 of a list or a matrix is item "7" of a file."""
    if _item_type(items) == "int":
        return Vocabulary.of([str(item) for item in items.values])
    is_number = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
    return Vocabulary.of([int(item) if is_number(item) else item for item in items.values])


def _table(data: Any, columns: Names, ignore: Names) -> Table:
    if convert.is_sparse(data):
        if prod(data.shape) > SMALL_MATRIX and not convert.is_dense_enough(data):
            raise DataError(
                "This sparse matrix would be far larger as a table. For counts use SetClusterer, "
                "and for measurements pass matrix.toarray()."
            )
        data = convert.unwrap(data.toarray(), lists_are_items=False)
    rows = convert.to_rows(data, columns, ignore)
    if isinstance(rows, Baskets):
        raise DataError("These are rows of items and not a table. Use SetClusterer or CABOSFV.")
    return rows
