"""Parquet and JSON Lines, whose columns have types and may nest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import msgspec
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.parts import (
    ITEMS,
    Contents,
    ParsedPart,
    Part,
    RowRange,
    SpanPart,
    decoding,
    distinct_names,
)
from coterie.files.text import File, Scratch, Span, spans

_PANDAS_INDEX = "__index_level_0__"
_SAMPLED_ROWS = 1_000
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|[-\d.e]+\s*[,\]]))')


def _flat(column: pl.Series) -> Iterator[pl.Series]:
    """A record's fields, and the places of a vector of real numbers, are columns of their own."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.Struct):
        for inner in column.struct.unnest() if column.dtype.fields else ():
            yield from _flat(inner.alias(f"{column.name}.{inner.name}"))
    elif _is_vector(column):
        width = column.list.len().drop_nulls()[0]
        limits.check_width(f"Column {column.name!r}", width)
        for at in range(width):
            yield column.list.get(at, null_on_oob=True).alias(f"{column.name}.{at}")
    elif column.dtype == pl.Binary:
        yield ("0x" + column.bin.encode("hex")).alias(column.name)
    else:
        yield column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _is_vector(column: pl.Series) -> bool:
    if not (isinstance(column.dtype, pl.List) and column.dtype.inner.is_float()):
        return False
    return column.list.len().drop_nulls().n_unique() == 1


def _flattened(frame: pl.DataFrame) -> pl.DataFrame:
    columns = [each for column in frame for each in _flat(column)]
    names = distinct_names(column.name for column in columns)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _with_columns(frame: pl.DataFrame, names: tuple[str, ...], n_rows: int) -> pl.DataFrame:
    """Exactly these columns, since a record may leave out a field."""
    absent = pl.Series([None] * n_rows) if set(names) - set(frame.columns) else None
    return pl.DataFrame({name: frame.get_column(name, default=absent) for name in names})


class _ParquetPart(RowRange):
    def cells(self) -> pl.DataFrame:
        with decoding(self.name, "Parquet"):
            frame = _flattened(_scan(self.file).slice(self.start, self.n_rows).collect())
        for folder in self.file.folders:
            key, is_partition, value = folder.partition("=")  # as in year=2024
            if is_partition and key and key not in frame.columns:
                text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                frame = frame.with_columns(pl.lit(text, pl.String).alias(key))
        return frame

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        with decoding(self.name, "Parquet"):
            scan = _scan(self.file).slice(self.start, self.n_rows)
            schema = scan.collect_schema()
            if names and all(name in schema and not schema[name].is_nested() for name in names):
                return _flattened(scan.select(names).collect())
        return self.cells()


def _scan(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.path, glob=False, hive_partitioning=False)


def open_parquet(file: File) -> Contents:
    with decoding(file.name, "Parquet"):
        limits.check_width(file.name, len(_scan(file).collect_schema()))
        n_rows = _scan(file).select(pl.len()).collect().item()
    sample = _ParquetPart(file, 0, _SAMPLED_ROWS, 0).cells()
    row_bytes = int(sample.estimated_size()) // max(len(sample), 1)
    row_bytes = max(row_bytes, limits.NUMBER_BYTES * sample.width)
    if any(dtype.is_nested() for dtype in sample.dtypes):
        row_bytes *= 3  # each item is text for a while
    parts = _ParquetPart.covering(file, n_rows, row_bytes)
    index = _PANDAS_INDEX if _PANDAS_INDEX in sample.columns else None
    return Contents(parts, sample.columns, "a Parquet table", index=index)


def is_json(text: str, suffix: str) -> bool:
    if suffix in (".json", ".jsonl", ".ndjson"):
        return True
    first = text.lstrip().partition("\n")[0].rstrip()
    return bool(_JSON_START.match(first)) and first[-1] in "]}"


@dataclass(frozen=True)
class _JsonPart(SpanPart):
    is_document: bool  # one array of records, and not a record a line
    names: tuple[str, ...] = ()

    @property
    def size(self) -> int:  # type: ignore[override]
        return len(self.span)

    def cells(self) -> pl.DataFrame:
        frame, n_rows = self.parse()
        return _with_columns(frame, self.names, n_rows)

    def parse(self) -> tuple[pl.DataFrame, int]:
        """The columns that these records have, and how many records there are."""
        with decoding(self.name, "JSON Lines"):
            if not (records := self._records()):
                return pl.DataFrame(), 0
            is_list = bytes(records[0]).startswith(b"[")
            before, after = (f'{{"{ITEMS}":'.encode(), b"}") if is_list else (b"", b"")
            array = b"[" + before + (after + b"," + before).join(records) + after + b"]"
            return _flattened(pl.read_json(array, infer_schema_length=None)), len(records)

    def _records(self) -> list[msgspec.Raw]:
        """msgspec checks the syntax and the depth, and Polars then builds the columns."""
        text = self.span.text()
        if self.is_document:
            return msgspec.json.decode(text, type=list[msgspec.Raw])
        decoder = msgspec.json.Decoder(msgspec.Raw)
        try:
            return decoder.decode_lines(text)
        except msgspec.DecodeError:
            text = re.sub(r'("(?:[^"\\\n]|\\.)*+")|-?Infinity|NaN', lambda m: m[1] or "null", text)
        records = []  # Python writes NaN, which JSON does not have
        for number, line in enumerate(text.split("\n")):
            try:
                records += [decoder.decode(line)] if line.strip() else []
            except msgspec.DecodeError as error:
                raise DataError(
                    f"{self.span.locate(number)}: {error}. Each line must be one whole record."
                ) from None
        return records

    def locate(self, row: int) -> str:
        if self.is_document:
            return f"{self.name}, record {row + 1}"
        return self.span.locate((self.span.lines().str.strip_chars() != "").arg_true()[row])


def open_json(head: Span, scratch: Scratch) -> Contents:
    file = head.file
    is_document = re.match(r"\s*\[\s*[\[{]", head.text()) is not None
    if is_document:
        limits.check_whole(file.name, file.size)
        ranges = [Span(file, head.start, file.size)]
    else:
        ranges = list(spans(file, head.start, file.size))
    seen: dict[str, None] = {}
    keeps, kept = scratch.may_keep(file.size), []
    for span in ranges:  # any record may bring a new field
        frame, n_rows = _JsonPart(span, is_document).parse()
        seen |= dict.fromkeys(frame.columns)
        limits.check_width(file.name, len(seen))
        if keeps:
            kept.append((frame, n_rows))
    names = tuple(seen)
    parts: list[Part] = [_JsonPart(span, is_document, names) for span in ranges]
    for number, (frame, n_rows) in enumerate(kept):
        parts[number] = ParsedPart(parts[number], _with_columns(frame, names, n_rows))
    return Contents(parts, names, "JSON records")
