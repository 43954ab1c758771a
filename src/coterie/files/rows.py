"""From typed cells to one `Table` or one `Baskets`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from coterie.data import convert, frames
from coterie.data.baskets import Baskets, Rows
from coterie.data.conventions import Conventions
from coterie.data.forms import MANY_CATEGORIES
from coterie.data.table import Column, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary
from coterie.data.weights import with_weights
from coterie.errors import DataError
from coterie.files import cells, codes
from coterie.files.lines import BasketsPart
from coterie.files.options import SPACES
from coterie.files.parts import ITEMS, Part, pick, stacked
from coterie.files.plan import Plan
from coterie.files.text import split_lines
from coterie.files.tokens import number_tokens

_WIDE = 64  # columns. Wider numbers are laid out by rows once, since each column costs a call.
_FLAGS = {spell(str(flag)): flag for flag in (True, False) for spell in (str, str.upper, str.lower)}
_BRACKETS = r"""^\s*[\[{]?\s*['"]?|['"]?\s*[\]}]?\s*$"""


def read_rows(plan: Plan, parts: Sequence[Any], frame: pl.DataFrame | None = None) -> Rows:
    """`frame` holds the parts' typed cells, if they have been parsed."""
    options = plan.options
    if isinstance(parts[0], BasketsPart):
        return _from_lines(plan, parts)
    if frame is None:
        frame = stacked([plan.typed(part, [options.item]) for part in parts])
    frame = codes.without_codes(frame, options)
    forming, describing = plan.with_values(plan.forming), plan.with_values(plan.passthrough)
    bought = _from_lists(plan, frame[options.item]) if options.per and options.item else None
    beside = [_column(plan, frame[name]) for name in describing]
    passthrough = Table(beside, items=bought) if beside or bought is not None else None
    rows: Any
    if plan.matrix:
        rows = _from_matrices(plan, parts)
    elif plan.text and options.is_exact and options.layout == "text":
        return _spaced_words(plan, frame[plan.text]).replace(passthrough=passthrough)
    elif plan.items:
        rows = _from_lists(plan, frame[plan.items])
    elif len(forming) > _WIDE and all(_is_real(plan, frame[name]) for name in forming):
        rows = MatrixTable(pick(frame, forming).to_numpy(order="c"), forming)
    else:
        rows = Table([_column(plan, frame[name]) for name in forming])
    rows = with_weights(rows.replace(passthrough=passthrough), options.weight)
    if isinstance(rows, Table):
        dated = {
            n: r.style for n, r in plan.readings.items() if r.kind == "date" or r.style == "time"
        }
        styles = {name: style.replace("plain", "ymd") for name, style in dated.items()}
        rows.conventions = Conventions(dict(options.missing_in or {}), styles)
    if plan.text == ITEMS and not options.named_columns:
        return rows.renamed(["text"]).replace(text="text")
    return rows.replace(text=plan.text) if plan.text else rows


def _is_real(plan: Plan, series: pl.Series) -> bool:
    is_plain = series.dtype.is_float() or series.dtype.is_integer()
    return is_plain and plan.readings[series.name].kind == "number"


def _column(plan: Plan, series: pl.Series) -> Column:
    name, markers = series.name, codes.markers(plan.options, series.name, plan.is_typed)
    column = frames.column_from_series(name, series)
    if column.is_nested:
        return column
    if column.kind == "category" and not column.is_flag and len(markers) > 1:
        distinct = pl.Series(column.categories.values.tolist(), dtype=pl.String, strict=False)
        tidied = cells.nulled(cells.tidy(distinct), markers)
        if not plan.is_typed and tidied.count() and tidied.drop_nulls().is_in(list(_FLAGS)).all():
            tidied = tidied.replace_strict(_FLAGS, return_dtype=pl.Boolean)
        elif not plan.options.is_exact:  # the SQL must match the padding too
            tidied = distinct.set(tidied.is_null(), None)
        if not tidied.equals(distinct, check_dtypes=True):
            places = pl.Series(column.values)
            column = frames.column_from_series(name, tidied.gather(places.set(places < 0, None)))
    if not column.is_nested:
        column = column.as_kind(plan.readings[name].kind or column.kind)
    is_few = len(column.categories) <= max(MANY_CATEGORIES, len(series) / 2)
    return column.folded() if is_few and not plan.options.is_exact and name != plan.text else column


def _from_matrices(plan: Plan, parts: Sequence[Any]) -> Rows:
    matrices = [part.matrix() for part in parts]
    if not plan.items:
        matrix = matrices[0] if len(parts) == 1 else np.concatenate(matrices)
        return MatrixTable(matrix, plan.matrix).replace(has_names=plan.matrix[0] != "x0")
    from scipy import sparse

    width = max(each.shape[1] for each in matrices)
    for each in matrices:
        each.resize(each.shape[0], width)
    baskets: Any = convert.to_rows(matrices[0] if len(parts) == 1 else sparse.vstack(matrices))
    return replace(baskets, items=Vocabulary.of(parts[0].items)) if parts[0].items else baskets


def _from_lines(plan: Plan, parts: Sequence[Part]) -> Baskets:
    lengths, numbers, spellings = zip(*map(number_tokens, parts), strict=True)  # type: ignore[arg-type]
    distinct = [cells.tidy(split_lines(each)) for each in spellings]
    for each, before in zip(numbers[1:], np.cumsum([len(each) for each in distinct]), strict=False):
        each += np.int32(before)
    tokens = pl.concat(distinct)
    inner = tokens.str.extract(r'^"(.*)"$').str.replace_all('""', '"', literal=True)
    tokens = cells.tidy(inner.fill_null(tokens))
    return _baskets(plan, np.concatenate(lengths), np.concatenate(numbers), tokens)


def _from_lists(plan: Plan, lists: pl.Series) -> Baskets:
    separator, is_listed = plan.options.item_separator, lists.dtype.is_nested()
    if isinstance(lists.dtype, pl.Array):
        lists = lists.arr.to_list()
    elif not is_listed:
        texts = lists.cast(pl.String)
        lists = (
            texts.str.extract_all(r"\S+")
            if separator == SPACES
            else texts.str.split(separator or "|")
        )
    lengths = lists.list.len().fill_null(0)
    flat = lists.explode(empty_as_null=False, keep_nulls=False)
    if flat.dtype.is_nested():
        raise DataError(f"Column {lists.name!r} holds records or lists of lists, and not items.")
    if flat.dtype == pl.Categorical and flat.count():  # its codes are numbers already
        numbers = flat.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
        places = np.full(int(numbers.max()) + 2, -1)
        places[numbers] = np.arange(len(numbers))
        held = pl.Series(places[:-1])
        distinct = flat.gather(held.set(held < 0, None)).cast(pl.String)
    else:
        numbers, values = frames.factorize_text(flat.cast(pl.String))
        distinct = pl.Series(values, dtype=pl.String)
    if separator == "," and not is_listed and texts.drop_nulls().str.contains(r"^\s*[\[{]").all():
        distinct = distinct.str.replace_all(_BRACKETS, "")  # as Python or a database prints a list
    return _baskets(
        plan, lengths.to_numpy(), numbers, distinct if is_listed else cells.tidy(distinct)
    )


def _spaced_words(plan: Plan, texts: pl.Series) -> Baskets:
    """The words that a model of format 1 knows: between spaces, in lower case and unpunctuated."""
    words = pl.element().str.to_lowercase().str.replace_all(r"^\p{P}+|\p{P}+$", "")
    lists = texts.cast(pl.String).str.extract_all(r"\S+").list.eval(words)
    return _from_lists(replace(plan, is_typed=True), lists)


def _baskets(plan: Plan, lengths: np.ndarray, numbers: np.ndarray, spellings: pl.Series) -> Baskets:
    """`numbers` are positions in `spellings`, which may hold nulls and repeats, or are -1."""
    markers = list(codes.markers(plan.options, None, plan.is_typed))
    tidied = cells.nulled(cells.tidy(spellings), markers)
    spellings = tidied if plan.options.is_exact else spellings.set(tidied.is_null(), None)
    # A column of numbers with a gap comes out of pandas as 17850.0.
    places, items = frames.factorize_text(spellings.str.replace(r"^(-?\d+)\.0$", "${1}"))
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    baskets = Baskets.from_entries(starts, numbers, Vocabulary.of(items), positions=places)
    return baskets if plan.options.is_exact else baskets.folded()
