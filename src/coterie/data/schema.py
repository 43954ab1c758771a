"""What a model's first rows were like, so that later rows are read the same way."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from coterie.data import convert, forms
from coterie.data.baskets import Baskets, Rows
from coterie.data.column import Kind
from coterie.data.conventions import Conventions, settled
from coterie.data.embedding import Embedder
from coterie.data.reader import Reader
from coterie.data.selection import Names, all_columns, all_names, choose_features, listed, resolve
from coterie.data.state import State, require
from coterie.data.table import MatrixTable, Table
from coterie.data.text import is_log
from coterie.data.weights import with_weights
from coterie.errors import DataError


class Schema(State):
    """The columns of the fitted data, and the `form` in which a method takes its rows."""

    form: forms.Form
    width: int | None  # of the table or matrix as given
    given: tuple[str, ...]  # the names of its columns, if it had names
    names: tuple[str, ...]  # the feature columns
    kinds: tuple[Kind, ...]
    described: tuple[str, ...]  # the passthrough columns, less the text
    item_type: Literal["int", "str"] | None  # if all items were of one of these
    from_pandas: bool  # so that `describe` answers with a pandas frame
    folds_spelling: bool = False  # a model of format 1 tells Male from male
    times: tuple[str, ...] = ()  # the columns whose numbers are times of day
    dimensions: int | None = None  # of the vectors
    text: str | None = None  # the passthrough column that holds each row's text
    is_log: bool = False  # that text is the lines of a log, and not prose
    embed: str | None = None  # the sentence model that turns that text into vectors
    weight: str | None = None  # the column that held the rows' weights
    conventions: Conventions = Conventions()

    def __post_init__(self) -> None:
        require(
            len(self.names) == len(self.kinds) == len(set(self.names)), "a kind for each column"
        )
        require(not self.given or len(self.given) == self.width, "a name for each column")
        require(self.names or self.form in ("items", "counts"), "a column")
        require(self.text is not None or not (self.form == "text" or self.embed), "a text column")

    @property
    def kind(self) -> Literal["sets", "table", "vectors"]:
        return self.form if self.form == "table" or self.form == "vectors" else "sets"

    @property
    def remark(self) -> str:
        """A line for the user if the rows were taken as text or as vectors, and else empty."""
        is_named = self.names and self.given not in ((), (convert.TEXT,))
        place = f" in column {self.names[0]!r}" if is_named else ""
        if self.form == "text":
            return f"Clustered the text{place} by its words."
        if self.embed:
            return f"Clustered the text{place} by its vectors from {self.embed}."
        if self.kinds == ("vector",):
            return f"Clustered the vectors{place}, of {self.dimensions} numbers each."
        if self.form == "vectors":
            return f"Clustered the {len(self.names):,} numbers of each row as one vector."
        return ""

    @classmethod
    def learn(
        cls,
        data: Any,
        *,
        kind: str = "table",
        columns: Names = None,
        ignore: Names = None,
        text: str | None = None,
        embed: str | None = None,
        sample_weight: Any = None,
    ) -> tuple[Schema, Rows]:
        """The schema of some data, and its rows as a method of this `kind` takes them."""
        forms.require_options_suit(kind, text, embed)
        data = convert.unwrap(data)
        weight = sample_weight if isinstance(sample_weight, str) else None
        embedder = Embedder.asked_for(embed) if embed else None
        if kind == "sets" and not isinstance(data, Table):
            if not isinstance(data, Baskets) and (columns is not None or listed(ignore) or text):
                raise DataError("Choosing columns needs a table, and these are rows of items.")
            features: Rows = (baskets := convert.as_baskets(data))
            width = data.shape[1] if convert.is_sparse(data) else None
            schema = cls(
                baskets.form, width, (), (), (), (), forms.type_of_items(baskets.items), False
            )
        else:
            table = settled(convert.as_table(data), [text, weight])
            chosen = choose_features(table, columns, ignore, weight)
            text = forms.text_column(chosen, kind, text, embed, resolve(all_names(table), ignore))
            form, features = forms.settle(chosen, kind, text, embed)
            schema = cls._of_table(table, form, features, text)
        schema = replace(schema, folds_spelling=True, embed=embedder and embedder.name)
        rows = with_weights(forms.in_form(schema, features, embedder), sample_weight)
        others = () if rows.passthrough is None else rows.passthrough.names
        schema = replace(
            schema,
            described=tuple(name for name in others if name != schema.text),
            dimensions=len(rows.names) if kind == "vectors" and isinstance(rows, Table) else None,
            weight=weight,
        )
        vars(schema)["_first_embedder"] = embedder  # with the vectors of these rows
        return schema, rows

    @classmethod
    def _of_table(cls, table: Table, form: forms.Form, features: Table, text: str | None) -> Schema:
        given = table.names if table.has_names else ()
        typed = features.passthrough if isinstance(features, MatrixTable) else features
        columns = {} if typed is None else all_columns(typed)
        return cls(
            form,
            len(table.names),
            given,
            features.names,
            tuple("category" if form == "items" else kind for kind in features.kinds),
            (),
            None if form != "counts" else "str" if given else "int",
            table.from_pandas,
            times=tuple(name for name, column in columns.items() if column.is_time),
            text=text,
            conventions=table.conventions or Conventions(),
            is_log=text is not None and is_log(columns[text].as_kind("category")),
        )

    def reader(
        self, owner: str, needed: Sequence[str] | None = None, sample_weight: Any = None
    ) -> Reader:
        """`read` for many batches and passes, in which no text is embedded twice."""
        embedder = vars(self).pop("_first_embedder", None)
        if embedder is None and self.embed:
            embedder = Embedder(self.embed)
        return Reader(self, owner, needed, sample_weight, embedder)

    def read(
        self, data: Any, owner: str, needed: Sequence[str] | None = None, sample_weight: Any = None
    ) -> Rows:
        """Later rows. They must have the `needed` columns, by default all of `names`."""
        return self.reader(owner, needed, sample_weight)(data)

    def require_like(self, other: Schema) -> None:
        """Refuse a schema whose rows do not mean what these do."""
        if (self.dimensions, self.embed) != (other.dimensions, other.embed):
            raise DataError("The two models differ in the width or the source of their vectors.")
        if {"table", "cells"} & {self.form, other.form}:
            mine, theirs = (set(zip(each.names, each.kinds, strict=True)) for each in (self, other))
            if different := mine ^ theirs:
                raise DataError(f"The two models differ in column {min(different)[0]!r}.")
