"""From the cells of some parts to one `Table` or one `Baskets`."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from coterie.data import frames, progress
from coterie.data.baskets import Baskets, Rows
from coterie.data.table import Column, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.files import cells, items
from coterie.files.cells import Misfit
from coterie.files.lines import LinesPart
from coterie.files.parts import Part
from coterie.files.plan import Plan
from coterie.files.readings import explained
from coterie.files.text import split_lines
from coterie.files.tokens import number_tokens
from coterie.kernels.groupby import looked_up

_WIDE = 64  # columns
_FLAGS = {spell(str(flag)): flag for flag in (True, False) for spell in (str, str.upper, str.lower)}


class _Growing:
    """An array that is added to. If it comes in one piece, it is never copied."""

    def __init__(self, dtype: type) -> None:
        self.dtype = dtype
        self.pieces: list[np.ndarray] = []

    def add(self, values: np.ndarray) -> None:
        self.pieces.append(np.asarray(values, self.dtype))

    def array(self) -> np.ndarray:
        """It may be read-only."""
        pieces, self.pieces = self.pieces, []
        return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, self.dtype), *pieces])


class _Numbered:
    """Values numbered in order of appearance, over several parts."""

    def __init__(self) -> None:
        self.codes = _Growing(np.int32)
        self.distinct: list[pl.Series] = []
        self.n_distinct = 0

    def add(self, codes: np.ndarray, distinct: pl.Series) -> None:
        """`codes` are positions in `distinct`, which may hold nulls and repeats."""
        self.codes.add(codes + np.int32(self.n_distinct))
        self.distinct.append(distinct)
        self.n_distinct += len(distinct)

    def finish(self) -> tuple[np.ndarray, list[str]]:
        """Each value's number, or -1 for null, and the distinct values."""
        numbers, values = frames.factorize_text(pl.concat(self.distinct))
        return looked_up(numbers, self.codes.array()), values


def _factorized(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Positions in a series of distinct text, which starts with a null."""
    if column.dtype.is_integer() or column.dtype == pl.Categorical:  # spell each value once
        distinct = column.drop_nulls().unique(maintain_order=True)
        places = pl.int_range(1, len(distinct) + 1, dtype=pl.Int32, eager=True)
        numbered = column.to_physical().replace_strict(
            distinct.to_physical(), places, default=0, return_dtype=pl.Int32
        )
        texts = pl.concat([pl.Series([None], dtype=pl.String), distinct.cast(pl.String)])
        return numbered.to_numpy(), texts
    codes, values = frames.factorize_text(column.cast(pl.String))
    return codes + np.int32(1), pl.Series([None, *values], dtype=pl.String)


def _as_numbers(column: pl.Series, plan: Plan, strict: bool) -> pl.Series:
    """A column of numbers or dates, as floats."""
    if column.dtype == pl.Float64:
        return column
    reading = plan.readings[column.name]
    if column.dtype == pl.String:
        return cells.to_numbers(column, reading, plan.options.missing, strict).alias(column.name)
    typed = frames.column_from_series(column.name, column).as_kind(reading.kind or "number")
    return pl.Series(column.name, typed.values).cast(pl.Float64)


def _without_codes(values: np.ndarray, missing: Sequence[str]) -> np.ndarray:
    for code in missing:
        with suppress(ValueError):  # as a number, -200 is also written -200.0 and -200,0
            values = np.where(values == float(code.replace(",", ".")), np.nan, values)
    return values


class _ColumnBuilder:
    def __init__(self, name: str, plan: Plan, strict: bool) -> None:
        self.name, self.plan, self.strict = name, plan, strict
        self.kind = plan.readings[name].kind or "number"
        self.numbers, self.categories = _Growing(np.float64), _Numbered()

    def add(self, frame: pl.DataFrame) -> None:
        column = frame.get_column(self.name)
        if self.kind == "category":
            codes, distinct = _factorized(column)
            markers = (*cells.MISSING, *self.plan.options.missing)
            self.categories.add(codes, cells.nulled(cells.tidy(distinct), markers))
        else:
            self.numbers.add(_as_numbers(column, self.plan, self.strict).to_numpy())

    def finish(self) -> Column:
        if self.kind != "category":
            values = _without_codes(self.numbers.array(), self.plan.options.missing)
            return Column(self.name, self.kind, values)
        codes, texts = self.categories.finish()
        if _FLAGS.keys().isdisjoint(texts):
            return Column(self.name, self.kind, codes, Vocabulary.of(texts))
        number_of: dict[Hashable, int] = {}
        numbers = [number_of.setdefault(_FLAGS.get(t, t), len(number_of)) for t in texts]
        codes = np.array([*numbers, -1], np.int32)[codes]
        return Column(self.name, self.kind, codes, Vocabulary.of(number_of))


class _MatrixBuilder:
    """A wide table of numbers is laid out by rows once, since each column costs a call."""

    def __init__(self, names: Sequence[str], plan: Plan) -> None:
        self.names, self.plan, self.strict = names, plan, plan.strict
        self.numbers = _Growing(np.float64)

    def add(self, frame: pl.DataFrame) -> None:
        columns = [
            _as_numbers(frame.get_column(n), self.plan, n in self.strict) for n in self.names
        ]
        self.numbers.add(pl.DataFrame(columns).to_numpy(order="c").ravel())

    def finish(self, passthrough: Table | None) -> Table:
        values = _without_codes(self.numbers.array(), self.plan.options.missing)
        return MatrixTable(values.reshape(-1, len(self.names)), self.names, passthrough)


class _BasketsBuilder:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.lengths, self.items = _Growing(np.int64), _Numbered()
        self.lengths.add(np.zeros(1))
        self.are_numbers = False

    def add_lines(self, part: LinesPart) -> int:
        lengths, codes, text = number_tokens(part)
        distinct = split_lines(text)
        distinct = items.unquoted(distinct) if part.is_quoted else distinct
        self.lengths.add(lengths)
        self.items.add(codes, items.spelled(distinct, self.plan.options))
        return len(lengths)

    def add_lists(self, column: pl.Series) -> None:
        lengths, flat = items.flattened(column, self.plan.options.item_separator)
        if flat.dtype.is_nested():
            raise DataError(f"Column {column.name!r} holds records or lists of lists, not items.")
        codes, distinct = _factorized(flat)
        is_counts = self.plan.form == "counts"
        self.are_numbers = is_counts and column.dtype != pl.List(pl.String)
        self.lengths.add(lengths.to_numpy())
        self.items.add(codes, distinct if is_counts else items.spelled(distinct, self.plan.options))

    def finish(self) -> Baskets:
        codes, values = self.items.finish()
        known = (
            Vocabulary(np.array(values, np.int64)) if self.are_numbers else Vocabulary.of(values)
        )
        starts = self.lengths.array()
        baskets = Baskets.from_entries(np.cumsum(starts, out=starts), codes, known)
        return replace(baskets, form=self.plan.form)


def read_rows(
    plan: Plan, parts: Sequence[Part], seen: Callable[[int, pl.DataFrame], None] | None = None
) -> Rows:
    """When the whole input is read, `seen` is shown each part's number and cells."""
    readings, strict = plan.readings, plan.strict
    forming, describing = plan.with_values(plan.forming), plan.with_values(plan.passthrough)
    is_matrix = {readings[name].kind for name in forming} == {"number"} and len(forming) > _WIDE
    matrix, baskets = _MatrixBuilder(forming, plan), _BasketsBuilder(plan)
    separate = describing if is_matrix else [*forming, *describing]
    builders = {name: _ColumnBuilder(name, plan, name in strict) for name in separate}
    plain = {n for n, r in readings.items() if r.kind == "number" and r.style == "plain"}
    whole = {name for name in plain & strict if readings[name].is_whole}
    n_rows = 0
    for number, part in enumerate(parts):
        if seen:
            progress.report("Reading", n_rows)
        if isinstance(part, LinesPart):
            n_rows += baskets.add_lines(part)
            continue
        frame = part.with_numbers(plain, whole)
        n_rows += len(frame)
        if seen:
            seen(number, frame)
        if plan.items:
            baskets.add_lists(frame.get_column(plan.items))
        try:
            if is_matrix:
                matrix.add(frame)
            for builder in builders.values():
                builder.add(frame)
        except Misfit as misfit:
            raise explained(misfit, part.locate) from misfit
    passthrough = Table([builders[name].finish() for name in describing]) if describing else None
    if plan.items:
        return replace(baskets.finish(), passthrough=passthrough)
    if is_matrix:
        return matrix.finish(passthrough)
    return Table([builders[name].finish() for name in forming], passthrough)
