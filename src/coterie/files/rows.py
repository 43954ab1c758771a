"""From the cells of some parts to one `Table` or one `Baskets`."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from coterie import progress
from coterie.data import frames
from coterie.data.baskets import Baskets, Rows
from coterie.data.table import Column, Kind, Table
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.files import cells, items
from coterie.files.cells import Misfit, Reading
from coterie.files.lines import LinesPart
from coterie.files.parts import Part
from coterie.files.plan import Plan
from coterie.files.readings import explained
from coterie.files.text import split_lines
from coterie.files.tokens import number_tokens

_FLAGS = {spell(str(flag)): flag for flag in (True, False) for spell in (str, str.upper, str.lower)}


class _Growing:
    """An array that is added to. A bytearray grows in place, so it is never held twice."""

    def __init__(self, dtype: type) -> None:
        self.dtype, self.buffer = dtype, bytearray()

    def add(self, values: np.ndarray) -> None:
        self.buffer += np.ascontiguousarray(values, self.dtype).data

    def array(self) -> np.ndarray:
        return np.frombuffer(self.buffer, self.dtype)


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
        codes = self.codes.array()
        for start in range(0, len(codes), _RENUMBER_BLOCK):
            block = codes[start : start + _RENUMBER_BLOCK]
            block[:] = numbers.take(block)
        return codes, values


_RENUMBER_BLOCK = 1 << 16  # `take` widens its indices to 64 bits, so it gets a few at a time


def _factorized(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Positions in a series of distinct text, which ends with a null."""
    column = column.cast(pl.String)
    distinct = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(len(distinct))
    return codes.to_numpy(), distinct.extend_constant(None, 1)


class _ColumnBuilder:
    def __init__(self, name: str, kind: Kind, plan: Plan, strict: bool) -> None:
        self.name, self.kind, self.strict = name, kind, strict
        self.reading: Reading = plan.readings[name]
        self.missing = plan.options.missing
        self.numbers, self.categories = _Growing(np.float64), _Numbered()

    def add(self, column: pl.Series) -> None:
        if self.kind == "category":
            codes, distinct = _factorized(column)
            markers = (*cells.MISSING, *self.missing)
            self.categories.add(codes, cells.nulled(cells.tidy(distinct), markers))
        elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
            text = column.cast(pl.String)
            numbers = cells.to_numbers(text, self.reading, self.missing, self.strict)
            self.numbers.add(numbers.to_numpy())
        else:
            self.numbers.add(frames.column_from_series(self.name, column).as_kind(self.kind).values)

    def finish(self) -> Column:
        if self.kind == "category":
            codes, texts = self.categories.finish()
            if _FLAGS.keys().isdisjoint(texts):
                return Column(self.name, self.kind, codes, Vocabulary.of(texts))
            number_of: dict[Hashable, int] = {}
            numbers = [number_of.setdefault(_FLAGS.get(t, t), len(number_of)) for t in texts]
            codes = np.array([*numbers, -1], np.int32)[codes]
            return Column(self.name, self.kind, codes, Vocabulary.of(number_of))
        values = self.numbers.array()
        for code in self.missing if self.kind == "number" else ():
            with suppress(ValueError):  # as a number, -200 is also written -200.0 and -200,0
                values[values == float(code.replace(",", "."))] = np.nan
        return Column(self.name, self.kind, values)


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


def read_rows(plan: Plan, parts: Sequence[Part], report: bool = False) -> Rows:
    strict = plan.strict
    builders = {
        name: _ColumnBuilder(name, reading.kind, plan, name in strict)
        for name, reading in plan.readings.items()
        if reading.kind
    }
    plain = {n for n, r in plan.readings.items() if r.kind == "number" and r.style == "plain"}
    whole = {name for name in plain & strict if plan.readings[name].is_whole}
    baskets, n_rows = _BasketsBuilder(plan), 0
    for part in parts:
        if report:
            progress.report("Reading", n_rows)
        if isinstance(part, LinesPart):
            n_rows += baskets.add_lines(part)
            continue
        frame = part.with_numbers(plain, whole)
        n_rows += len(frame)
        if plan.items:
            baskets.add_lists(frame.get_column(plan.items))
        try:
            for name, builder in builders.items():
                builder.add(frame.get_column(name))
        except Misfit as misfit:
            raise explained(misfit, part.locate) from misfit

    def columns(names: Sequence[str]) -> list[Column]:
        return [builders[name].finish() for name in plan.with_values(names)]

    describing = columns(plan.beside)
    beside = Table(describing) if describing else None
    if plan.items:
        return replace(baskets.finish(), beside=beside)
    return Table(columns(plan.forming), beside)
