"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor strings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import limits, sparse
from coterie.files.items import flattened
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, SpanPart, distinct_names, no_rows
from coterie.files.plan import resolved
from coterie.files.text import Span, spans

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""(?:{_QUOTED}|[^,'"{{}}\s](?:[^,{{}}]*[^,{{}}\s])?)"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_START = re.compile(r"(\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_WEIGHT = r",\s*\{[\d.\s]+\}$"
_FLAG_VALUES = (["0", "1"], ["false", "true"], ["f", "t"], ["n", "y"], ["no", "yes"])


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str | None  # None for a date, whose format the cells show
    values: list[str]  # of a nominal one

    @property
    def is_countable(self) -> bool:
        return self.kind == "number" or [v.lower() for v in self.values] in _FLAG_VALUES


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def _unquoted(values: pl.Series) -> pl.Series:
    if not (values.str.starts_with("'") | values.str.starts_with('"')).any():
        return values
    inner = values.str.extract(r"""^['"](.*)['"]$""").str.replace_all(r"\\(.)", "${1}")
    return inner.zip_with(inner.is_not_null(), values)


def _data_lines(span: Span, pattern: str, shape: str) -> pl.DataFrame:
    rows = sparse.numbered_lines(span.lines().str.replace(r"^\s*%.*", ""))
    rows = rows.with_columns(pl.col("text").str.replace(_WEIGHT, ""))
    if len(unfit := rows.filter(~pl.col("text").str.contains(pattern))):
        where = span.locate(unfit["line"][0])
        raise DataError(f"{where}: {unfit['text'][0][:40]!r} is not a row of {shape}. Mend it.")
    return rows


@dataclass(frozen=True)
class _DensePart(SpanPart):
    names: tuple[str, ...]
    size: int

    def _lines(self) -> pl.DataFrame:
        return _data_lines(self.span, rf"^{_VALUE}(\s*,\s*{_VALUE})*\s*,?$", "values and commas")

    def cells(self) -> pl.DataFrame:
        rows, width = self._lines(), len(self.names)
        if not len(rows):
            return pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
        values = rows["text"].str.extract_all(_VALUE)
        for row in (values.list.len() != width).arg_true()[:1]:
            raise DataError(
                f"{self.locate(row)}: {len(values[row])} values, but there are {width} attributes."
            )
        flat = _unquoted(values.explode())
        return pl.DataFrame({n: flat.gather_every(width, at) for at, n in enumerate(self.names)})

    def locate(self, row: int) -> str:
        return self.span.locate(self._lines()["line"][row])


@dataclass(frozen=True)
class _SparseRowsPart(sparse.SparsePart):
    names: tuple[str, ...] = ()
    zeros: Mapping[int, str] = field(default_factory=dict)  # a nominal's first value

    def entries(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        pair = rf"[0-9]{{1,18}}\s+{_VALUE}"
        rows = _data_lines(self.span, rf"^\{{\s*({pair}(\s*,\s*{pair})*)?\s*\}}$", "{index value}")
        lengths, pairs = flattened(rows["text"].str.extract_all(pair), None)
        indices, values = pairs.str.extract_groups(r"([0-9]+)\s+(.*)").struct.unnest()
        entries = sparse.entries_of(lengths.to_numpy(), indices, _unquoted(values))
        if len(beyond := entries.filter(pl.col("index") >= len(self.names))):
            raise DataError(
                f"{self.span.locate(rows['line'][beyond['row'][0]])}: index {beyond['index'][0]}, "
                f"but the attributes are numbered from 0 to {len(self.names) - 1}."
            )
        return rows, entries

    def cells(self) -> pl.DataFrame:
        rows, entries = self.entries()
        columns = self.columns(len(rows), entries, self.zeros)
        if self.listed:
            zeros = pl.Series([self.zeros.get(at, "0") for at in range(len(self.names))])
            value = pl.col("value")
            held = entries.filter(
                ~pl.col("index").is_in(list(self.dense or ())),
                ~value.is_in(["?"]) & (value != zeros.gather(entries["index"])),
                value.cast(pl.Float64, strict=False).fill_null(1) > 0,
            )
            items = pl.Series(self.names).gather(held["index"])
            columns.append(sparse.items_by_row(len(rows), held["row"], items))
        return pl.DataFrame(columns)


def _read_header(head: Span) -> tuple[list[_Attribute], int]:
    """The attributes, and the offset at which the data starts."""
    attributes: list[_Attribute] = []
    for span in spans(head.file, head.start, head.file.size):
        for number, line in enumerate(map(str.strip, span.text().split("\n"))):
            if line.lower().startswith("@data"):
                return attributes, span.after(number + 1)
            if line and not line.lower().startswith(("%", "@relation")):
                if not (attribute := _attribute(line)):
                    raise DataError(
                        f"{span.locate(number)}: {line[:40]!r} is not a numeric, nominal, "
                        "string or date @attribute."
                    )
                attributes.append(attribute)
        limits.check_width(head.file.name, len(attributes))
    raise no_rows(head.file.name)


def _attribute(line: str) -> _Attribute | None:
    def bare(text: str) -> str:
        return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text

    if not (match := _ATTRIBUTE.fullmatch(line)):
        return None
    name, declared = bare(match[1]), match[2].lower()
    if declared.startswith("{"):
        values = re.findall(_VALUE, match[2].rpartition("}")[0])
        return _Attribute(name, "category", list(map(bare, values)))
    if declared.startswith(("numeric", "real", "integer")):
        return _Attribute(name, "number", [])
    if declared.startswith(("string", "date")):
        return _Attribute(name, "category" if declared.startswith("string") else None, [])
    return None


def open_arff(head: Span, options: ReadOptions) -> Contents:
    file = head.file
    attributes, start = _read_header(head)
    ranges = list(spans(file, start, file.size))
    if not ranges or not attributes:
        raise no_rows(file.name)
    names = tuple(distinct_names([ITEMS, *(each.name for each in attributes)])[1:])
    kinds: dict[str, Any] = {n: a.kind for n, a in zip(names, attributes, strict=True) if a.kind}
    if not re.search(r"^\s*\{", ranges[0].text(), re.MULTILINE):
        dense_parts = [_DensePart(span, names, 2 * len(span)) for span in ranges]
        return Contents(dense_parts, names, "an ARFF table", separator=",", kinds=kinds)
    zeros = {at: each.values[0] for at, each in enumerate(attributes) if each.values}
    parts = [_SparseRowsPart(span, names=names, zeros=zeros) for span in ranges]
    options = resolved(file.name, names, options)
    chosen = set(options.columns or names) - {*options.ignore, *options.id}
    counted = [
        at for at, each in enumerate(attributes) if each.is_countable and names[at] in chosen
    ]
    found, heights = sparse.survey(parts, counted)
    if 2 * len(counted) <= len(chosen) or not found.is_sets(file.name, options):
        parts_as_table = sparse.sized(parts, heights, dict(enumerate(names)), False)
        return Contents(parts_as_table, names, "a sparse ARFF table", kinds=kinds)
    dense = {at: names[at] for at in sorted(set(range(len(names))) - set(counted))}
    return Contents(
        sparse.sized(parts, heights, dense, True),
        [*dense.values(), ITEMS],
        "sparse ARFF, each row the set of its attributes",
        "baskets",
        "counts",
        kinds=kinds,
    )
