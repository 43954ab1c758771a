"""Parquet and Arrow, whose columns have types and may nest."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl

from coterie.data import dates
from coterie.files import limits
from coterie.files.names import distinct_names
from coterie.files.parts import Contents, Part, parsed_size, row_ranges
from coterie.files.text import File, Scratch, decoding

_INDEX_NAME = re.compile(r"__index_level_\d+__|__null_dask_index__")
_SAMPLED_ROWS = 2_000


def _flat(column: pl.Series) -> Iterator[pl.Series]:
    """A record's fields are columns of their own. Maps and pandas' periods give none."""
    dtype: Any = column.dtype
    if hasattr(dtype, "ext_storage"):
        yield from () if dtype.ext_name() == "pandas.period" else _flat(column.ext.storage())
    elif isinstance(dtype, pl.Struct):
        for inner in column.struct.unnest() if dtype.fields else ():
            yield from _flat(inner.alias(f"{column.name}.{inner.name}"))
    elif isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
        yield column.to_physical().cast(pl.Datetime(dtype.time_unit, "UTC"))
    elif dtype == pl.Binary:
        yield ("0x" + column.bin.encode("hex")).alias(column.name)
    elif type(dtype).__name__ != "Map":
        yield column


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    columns = [each for column in frame for each in _flat(column)]
    names = distinct_names(column.name for column in columns)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def text_kinds(frame: pl.DataFrame) -> dict[str, str]:
    """In a format that has numbers, text is not searched for them. It may be dates."""
    texts = (column for column in frame if column.dtype == pl.String and column.count())
    return {c.name: "category" for c in texts if not dates.sure_style(dates.figures(c))}


@dataclass(frozen=True)
class _ColumnarPart(Part):
    file: File
    format: str
    start: int
    n_rows: int

    def cells(self) -> pl.DataFrame:
        return self.cells_of(())

    def head(self) -> pl.DataFrame:
        return self.cells_of((), _SAMPLED_ROWS)

    def cells_of(self, names: Sequence[str], most: int | None = None) -> pl.DataFrame:
        with decoding(self.name, self.format):
            scan = _scan(self.file, self.format).slice(self.start, self.n_rows).slice(0, most)
            is_flat = names and set(names) <= set(scan.collect_schema()) - {"*"}
            return flattened((scan.select(names) if is_flat else scan).collect())

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"


def _scan(file: File, format: str) -> pl.LazyFrame:
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")  # or it refuses +05:30
    scan: Any = pl.scan_parquet if format == "Parquet" else pl.scan_ipc
    return scan(file.path, glob=False, hive_partitioning=file.in_folder)


def _in_small_batches(file: File, format: str, scratch: Scratch) -> File | None:
    """An Arrow copy, if Polars would hold too much: all of a stream, or a whole large row group."""
    if format != "an Arrow stream" and (format != "Parquet" or file.size < limits.BATCH_BYTES):
        return None
    from pyarrow import ipc, parquet

    if format == "Parquet":
        reader = parquet.ParquetFile(file.path, buffer_size=limits.MIB, pre_buffer=False)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        size, n_rows = max((group.total_byte_size, group.num_rows) for group in groups)
        if size <= limits.MEMORY_BYTES:
            return None
        batches = reader.iter_batches(1 + n_rows * limits.LINE_BYTES // size, use_threads=False)
        schema = reader.schema_arrow
    else:
        schema = (batches := ipc.open_stream(file.path)).schema
    partitions = [step for step in file.path.parts[:-1] if file.in_folder and "=" in step]
    (folder := scratch.new_path().joinpath(*partitions)).mkdir(parents=True)
    # Unlike a stream, a file has one dictionary for each column, so these become plain values.
    for at, field in enumerate(schema):
        if hasattr(field.type, "index_type"):
            schema = schema.set(at, field.with_type(field.type.value_type))
    with ipc.new_file(folder / "copy", schema) as writer:
        for batch in batches:
            writer.write(batch.cast(schema))
    return replace(file, path=folder / "copy")


def open_columnar(file: File, format: str, scratch: Scratch) -> Contents:
    described = "a Parquet table" if format == "Parquet" else "an Arrow table"
    with decoding(file.name, format):
        about = pl.read_parquet_metadata(file.path) if format == "Parquet" else {}
        by_pandas = msgspec.json.decode(about.get("pandas", "{}")).get("index_columns", ())
        if copy := _in_small_batches(file, format, scratch):
            file, format = copy, "Arrow"
        scan = _scan(file, format)
        limits.check_width(file.name, len(scan.collect_schema()))
        n_rows, first = scan.select(pl.len()).collect().item(), scan.head(_SAMPLED_ROWS).collect()
        sample = flattened(first)
    row_bytes = parsed_size(sample) // max(len(sample), 1)
    parts = [
        _ColumnarPart(file.name, length * row_bytes, file, format, start, length)
        for start, length in row_ranges(n_rows, row_bytes)
    ]
    unread = [column.name for column in first if not list(_flat(column))]
    return Contents(
        parts,
        sample.columns,
        described,
        is_typed=True,
        kinds=text_kinds(sample),
        index=[name for name in sample.columns if name in by_pandas or _INDEX_NAME.match(name)],
        remarks=[f"left out {name!r}, whose type is not read" for name in unread],
    )
