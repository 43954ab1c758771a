"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor strings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.matrices import open_sparse
from coterie.files.names import distinct_names, resolved
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, Part, no_rows
from coterie.files.text import Scratch, Span, spans, split_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""(?:{_QUOTED}|[^,'"{{}}\s](?:[^,\t{{}}]*[^,{{}}\s])?)"""
_WORD = rf"(?:{_QUOTED}|[^,{{}}\s]+)"
_COMMENT = rf"""^((?:{_QUOTED}|[^'"%])*)%.*"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)\s*(.*)", re.IGNORECASE)
_START = re.compile(r"(\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_WEIGHT = r",\s*\{[\d.\s]+\}$"
_ESCAPES = {rf"\{each}": each for each in "\\'\"%"} | {r"\n": "\n", r"\t": "\t", r"\r": "\r"}
_FLAG_VALUES = (["0", "1"], ["false", "true"], ["f", "t"], ["n", "y"], ["no", "yes"])
_KINDS = {"{": "category", "string": "category", "date": "date"}
_KINDS |= dict.fromkeys(("numeric", "real", "integer"), "number")
_JAVA_FIELD = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
_DIRECTIVES = {"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%B", "MMMM": "%B", "d": "%d", "E": "%a"}
_DIRECTIVES |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%3f", "a": "%p"}
_DIRECTIVES |= {"Z": "%#z", "X": "%#z"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Any
    values: list[str]  # of a nominal one, or the format of a date

    @property
    def is_countable(self) -> bool:
        return self.kind == "number" or [v.lower() for v in self.values] in _FLAG_VALUES


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def _lines(span: Span) -> pl.Series:
    lines = split_lines(text := span.text())
    return (lines.str.replace(_COMMENT, "${1}") if "%" in text else lines).str.strip_chars()


def _unquoted(values: pl.Series) -> pl.Series:
    """Only a bare question mark is missing."""
    values = values.set((values == "?").fill_null(False), None)
    if not (values.str.starts_with("'") | values.str.starts_with('"')).any():
        return values
    inner = values.str.extract(r"""^['"](.*)['"]$""").str.replace_many(_ESCAPES)
    return inner.zip_with(inner.is_not_null(), values)


@dataclass(frozen=True)
class _ArffPart(Part):
    span: Span
    attributes: Sequence[_Attribute]
    is_sparse: bool

    def locate(self, row: int) -> str:
        return self.span.locate((_lines(self.span) != "").arg_true()[int(row)])

    def cells(self) -> pl.DataFrame:
        if self.is_sparse:
            return self.split(())[1]
        rows, width = self._rows(), len(self.attributes)
        has_marks = rows.str.contains("[,\t]").any()
        values = rows.str.extract_all(_VALUE if has_marks or width == 1 else _WORD)
        for row in (values.list.len() != width).arg_true()[:1]:
            raise DataError(
                f"{self.locate(row)}: {len(values[row])} values, but there are {width} attributes."
            )
        flat = _unquoted(values.explode()[: width * len(rows)])
        return pl.DataFrame([self._typed(at, flat.gather_every(width, at)) for at in range(width)])

    def split(self, counted: Sequence[int]) -> tuple[Any, pl.DataFrame]:
        """Sparse rows as a matrix of the `counted` attributes, and the others as columns."""
        from scipy.sparse import csr_array

        lines, pair = self._rows(), rf"[0-9]{{1,9}}\s+{_VALUE}"
        for row in (~lines.str.contains(rf"^\{{\s*({pair}\s*,?\s*)*\}}$")).arg_true()[:1]:
            raise DataError(f"{self.locate(row)}: this is not a row of {{index value}}. Mend it.")
        lists = lines.str.extract_all(pair)
        rows = np.repeat(np.arange(len(lines)), lists.list.len().to_numpy())
        pairs = lists.explode().drop_nulls().str.extract_groups(r"([0-9]+)\s+(.*)").struct.unnest()
        indices, values = pairs["1"].cast(pl.Int64).to_numpy(), _unquoted(pairs["2"])
        for entry in np.flatnonzero(indices >= len(self.attributes))[:1]:
            raise DataError(
                f"{self.locate(rows[entry])}: index {indices[entry]}, but the attributes are "
                f"numbered from 0 to {len(self.attributes) - 1}."
            )
        # A cell that is left out holds 0, or a nominal attribute's first value.
        zeros = pl.Series(
            [a.values[0] if a.kind == "category" and a.values else "0" for a in self.attributes]
        )
        is_set = (values != zeros.gather(indices)).fill_null(False)
        counts = values.cast(pl.Float64, strict=False).fill_null(1) * is_set
        shape = len(lines), len(zeros)
        matrix = csr_array((counts.to_numpy(), (rows, indices)), shape)[:, list(counted)]
        entries = csr_array((np.arange(len(rows)) + 1, (indices, rows)), shape[::-1])
        columns = []
        for at in sorted(set(range(len(zeros))) - set(counted)):
            places = entries[[at]].toarray()[0].clip(max=len(rows))
            columns.append(self._typed(at, pl.concat([zeros[at : at + 1], values]).gather(places)))
        return matrix, pl.DataFrame(columns)

    def _rows(self) -> pl.Series:
        lines = _lines(self.span)
        return lines.filter(lines != "").str.replace(_WEIGHT, "")

    def _typed(self, at: int, texts: pl.Series) -> pl.Series:
        attribute = self.attributes[at]
        values = texts.cast(pl.Float64, strict=False) if attribute.kind == "number" else texts
        if attribute.kind == "date":
            try:
                values = texts.str.to_datetime(attribute.values[0], strict=False)
            except pl.exceptions.PolarsError:  # a format that names no whole date
                values = texts.clear(len(texts))
        for row in (values.is_null() & texts.is_not_null()).arg_true()[:1]:
            raise DataError(
                f"{self.locate(row)}: {texts[row][:60]!r} in column {attribute.name!r} is not "
                f"a {attribute.kind} as declared. Mend it."
            )
        return values.alias(attribute.name)


def _read_header(head: Span) -> tuple[list[_Attribute], int]:
    """The attributes, and the offset at which the data starts."""
    attributes: list[_Attribute] = []
    for span in spans(head.file, head.start, head.file.size):
        for number, line in enumerate(_lines(span)):
            if line.lower().startswith("@data"):
                return attributes, span.after(number + 1)
            if not line or line.lower().startswith("@relation"):
                continue
            if not (match := _ATTRIBUTE.fullmatch(line)) or match[2].lower() not in _KINDS:
                raise DataError(
                    f"{span.locate(number)}: {line[:40]!r} is not a numeric, nominal, string or "
                    "date @attribute."
                )
            given = pl.Series([match[1], *re.findall(_VALUE, match[3])])
            name, *values = _unquoted(given).fill_null("?")
            if (kind := _KINDS[match[2].lower()]) == "date":
                values = [_JAVA_FIELD.sub(_directive, (values or ["yyyy-MM-dd'T'HH:mm:ss"])[0])]
            attributes.append(_Attribute(name, kind, values))
        limits.check_width(head.file.name, len(attributes))
    raise no_rows(head.file.name)


def _directive(field: re.Match[str]) -> str:
    """A part of one of Java's date formats, as strptime writes it."""
    return field[1] or _DIRECTIVES.get(field[0]) or _DIRECTIVES.get(field[2], field[0])


def open_arff(head: Span, options: ReadOptions, scratch: Scratch) -> Contents:
    file = head.file
    attributes, start = _read_header(head)
    if not (ranges := list(spans(file, start, file.size))) or not attributes:
        raise no_rows(file.name)
    names = distinct_names([ITEMS, *(each.name for each in attributes)])[1:]
    attributes = [replace(each, name=name) for each, name in zip(attributes, names, strict=True)]
    kinds = {each.name: each.kind for each in attributes}
    is_sparse = _lines(ranges[0]).str.starts_with("{").any()
    row_bytes = limits.NUMBER_BYTES * len(names) * is_sparse
    parts = [
        _ArffPart(file.name, 2 * len(s) + row_bytes * s.raw().count(b"{"), s, attributes, is_sparse)
        for s in ranges
    ]
    options = resolved(file.name, names, options)
    chosen = set(options.columns or names) - {*options.ignore, *options.id, options.weight}
    counted = [at for at, a in enumerate(attributes) if a.is_countable and a.name in chosen]
    if is_sparse and 2 * len(counted) > len(chosen):
        loads = [partial(part.split, counted) for part in parts]
        sets = open_sparse(file.name, "sparse ARFF", loads, options, scratch)
        if sets.layout == "baskets":
            items = [names[at] for at in counted]
            named = [replace(part, items=items) for part in sets.parts]  # type: ignore[call-arg]
            return replace(sets, parts=named, kinds=kinds)
    return Contents(parts, names, "an ARFF table", is_typed=True, kinds=kinds)
