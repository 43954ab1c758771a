"""Names, values and cells, in the SQL that SQLite, DuckDB and PostgreSQL share."""

import re
from collections.abc import Sequence
from decimal import Decimal
from math import isfinite
from typing import Any

import numpy as np

from coterie.data.codes import MISSING
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.explain.thresholds import MOST_DIGITS
from coterie.explain.wording import value_text
from coterie.model.model import Model

MOST_COLUMNS = 1_500  # PostgreSQL allows a row 1,600
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Cells:
    """The cells of the row `t`, as the model read them."""

    def __init__(self, model: Model[Any]) -> None:
        # The rules of a file of format 1 keep the text that they have given.
        self.is_format_1 = bool(
            model.explanation and model.explanation.descriptions.further is None
        )
        self.reading = {} if self.is_format_1 else model.reading
        self.nines = model.schema.conventions.nines
        self.kinds = dict(zip(model.schema.names, model.schema.kinds, strict=True))

    def missing_codes(self, name: str) -> list[str]:
        """The cells of this column that were read as missing, such as -99."""
        codes = [
            *self.reading.get("missing", ()),
            *self.nines.get(name, ()),
        ]
        kept = self.reading.get("not_missing_in", {}).get(name, ())
        return [code for code in (*codes, *(MISSING if self.reading else ())) if code not in kept]

    def number(self, name: str) -> str:
        measure = column(name)
        for code in filter(_NUMBER.fullmatch, self.missing_codes(name)):
            measure = f"NULLIF({measure}, {code})"
        return measure

    def is_blank(self, name: str) -> str:
        text = f"CAST({column(name)} AS TEXT)"  # lets booleans and enums be compared with text
        return is_any(
            f"COALESCE({text if self.is_format_1 else f'TRIM({text})'}, '')",
            ["", *self.missing_codes(name)],
        )

    def code(self, name: str, categories: Vocabulary) -> str:
        """The position of the cell's category, or NULL."""
        tests = (
            is_any(column(name), categories.spellings(each)) for each in categories.values.tolist()
        )
        whens = "".join(f" WHEN {test} THEN {place}" for place, test in enumerate(tests))
        return f"CASE{whens} END" if whens else "NULL"


def attempts(dendrogram: Any) -> list[tuple[int, bool]]:
    """The looks that a row goes through until one takes it, and whether each keeps far rows."""
    strict = [(number, False) for number in range(len(dendrogram.looks))]
    return [*strict * (len(strict) > 1), (0, True)] if dendrogram.keeps_far else strict


def constants(name: str, titles: Sequence[str], columns: Sequence[np.ndarray]) -> str:
    """A table for a WITH clause. Text comes already quoted, and the first row sets the types."""
    are_real = [each.dtype.kind == "f" for each in columns]
    texts = (
        map(real if is_real else str, each) for each, is_real in zip(columns, are_real, strict=True)
    )
    unmatched = ["NULL" if each.dtype == object else "-2" for each in columns]
    first, *rows = [list(row) for row in zip(*texts, strict=True)] or [unmatched]
    first = [
        double(cell) if is_real else cell for cell, is_real in zip(first, are_real, strict=True)
    ]
    values = ",\n".join(f"  ({', '.join(row)})" for row in (first, *rows))
    return f"{name} ({', '.join(titles)}) AS MATERIALIZED (VALUES\n{values}\n)"


def real(number: float) -> str:
    """As short as its own precision allows. An exponent keeps DuckDB from taking a decimal."""
    return np.format_float_scientific(
        np.clip(number, -1e38, 1e38) if np.isinf(number) else number, trim="-", exp_digits=1
    )


def double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def quoted_text(value: Any) -> str:
    """A value as a database would cast it to text."""
    return literal(value_text(value) if isinstance(value, int | float | Decimal) else value)


def is_any(cell: str, spellings: Sequence[Any], is_text: bool = False) -> str:
    if is_text or any(isinstance(each, str) for each in spellings):  # the column can only be text
        spellings = [
            value_text(each) if isinstance(each, int | float) else each for each in spellings
        ]
    first, *others = literals = dict.fromkeys(map(literal, spellings))
    return f"{cell} IN ({', '.join(literals)})" if others else f"{cell} = {first}"


def column(name: str) -> str:
    """With its table's alias, or SQLite would read a name that it does not know as text."""
    return f"t.{identifier(name)}"


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float | Decimal) and isfinite(value):
        # DuckDB reads plain digits as a decimal, and may round a long one to another float.
        is_long = isinstance(value, float) and float(f"{value:.{MOST_DIGITS}g}") != value
        return f"{value:.16e}" if is_long else value_text(value)
    if isinstance(value, tuple | frozenset | bytes):
        raise DataError(f"SQL cannot name the value {value!r:.60}. Use text or numbers.")
    return _quoted(str(value), "'")


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r:.60}. Remove it.")
    return mark + text.replace(mark, mark * 2) + mark
