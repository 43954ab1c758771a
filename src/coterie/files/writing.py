"""Frames out, as CSV, TSV or Parquet, with users' text kept from running as a formula."""

import gzip
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files.atomic import replacing
from coterie.files.cells import CODE
from coterie.files.parts import PARQUET_SUFFIXES, is_vector
from coterie.files.text import STANDARD_STREAM, Scratch

_OTHER_FORMATS = re.compile(
    r"\.(xls.?|ods|docx?|pdf|html?|xml|md|ya?ml|(nd|geo)?jsonl?|np[yz]|feather|arrow|ipc|orc|avro|h5"
    r"|arff|sql(ite3?)?|(duck)?db|sav|dta|sas7bdat|rds|mat|pkl|pickle|png|jpe?g|svg|coterie"
    r"|zip|tar|tgz|7z|bz2|xz|zst|lz4)"
)
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^\s*[-+]([\p{Sc} ]*[.,]?\d[\d., ']*([eE][-+]?\d+)?[\p{Sc}% ]*|(?i:inf))?$"
_GROUP_BYTES = 1 << 25  # of vectors in a row group, which a reader must hold whole
_GZIP_LEVEL = 1  # several times faster than the default, for a file a little larger


def check_output(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if str(path) == STANDARD_STREAM:
        return
    target = Path(path)
    if target.is_dir():
        raise DataError(f"{path} is a folder. Give the name of a file to write.")
    if not target.resolve().parent.is_dir():
        raise DataError(f"{path} cannot be written, since its folder does not exist.")
    for given in map(Path, inputs):
        if target.is_file() and given.exists() and target.samefile(given):
            raise DataError(f"{path} is an input, and would be lost. Write to another file.")


def labels_suffix(path: str | Path) -> str:
    """The extension that chooses the format. It refuses one that names a format of another kind."""
    name = Path(str(path).lower().removesuffix(".gz"))
    if _OTHER_FORMATS.fullmatch(name.suffix):
        raise DataError(f"Labels cannot be written as {name.suffix}. Use .csv, .tsv or .parquet.")
    return name.suffix


def separator_of(path: str | Path) -> str | None:
    """Between the fields of a file of this name, or None for Parquet."""
    suffix = labels_suffix(path)
    return None if suffix in PARQUET_SUFFIXES else "\t" if suffix == ".tsv" else ","


def write_frames(
    frames: Iterable[pl.DataFrame],
    path: str | Path,
    names: list[str] | None = None,
    retype: bool = False,
) -> None:
    """The extension chooses the format, `.gz` packs the file, and "-" is standard output.

    A frame with fewer columns than `names` starts with whole lines of text, which are known to be
    safe. With `retype`, text that loses nothing as numbers is numbers in Parquet.
    """
    separator = separator_of(path)
    with _output(path) as stream:
        if separator is None:
            return _write_parquet(frames, stream, retype)

        def write(columns: Iterable[pl.Series], quoting: Any = "necessary") -> None:
            frame, text = pl.DataFrame({str(at): c for at, c in enumerate(columns)}), io.BytesIO()
            frame.write_csv(text, include_header=False, separator=separator, quote_style=quoting)
            stream.write(text.getbuffer())  # Polars would turn a broken pipe into another error

        for number, frame in enumerate(frames):
            names = names or frame.columns
            if not number:
                heading = _defused(pl.Series(names))
                write(heading[at : at + 1] for at in range(len(names)))
            write(frame, "never") if frame.width < len(names) else write(map(_defused, frame))


@contextmanager
def _output(path: str | Path) -> Iterator[Any]:
    with ExitStack() as stack:
        sys.stdout.flush()
        is_standard = str(path) == STANDARD_STREAM
        stream: Any = sys.stdout.buffer if is_standard else stack.enter_context(replacing(path))
        if str(path).lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0))
        yield stream
        stream.flush()


def _defused(column: pl.Series) -> pl.Series:
    """With an apostrophe before each cell that a spreadsheet would run."""
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    if column.dtype.is_nested():
        column = _as_text(column)
    if column.dtype != pl.String or not (risky := column.str.contains(_FORMULA)).any():
        return column
    risky = (risky & ~column.str.contains(_SIGNED_NUMBER)).fill_null(False)
    return ("'" + column).zip_with(risky, column).alias(column.name)


def _as_text(lists: pl.Series) -> pl.Series:
    if is_vector(lists):
        numbers = lists.arr.to_list() if lists.dtype == pl.Array else lists
        return "[" + numbers.cast(pl.List(pl.String)).list.join(", ") + "]"
    if isinstance(lists.dtype, pl.List) and not lists.dtype.inner.is_nested():
        return lists.cast(pl.List(pl.String)).list.join("|")
    as_json = lists.alias("v").to_frame().to_struct().struct.json_encode()
    return as_json.str.strip_prefix('{"v":').str.strip_suffix("}").alias(lists.name)


def _write_parquet(frames: Iterable[pl.DataFrame], stream: Any, retype: bool) -> None:
    """Through a file for each frame, since a column's type is known only after the last."""
    scratch, scans, group_rows = Scratch(), [], None
    possible: dict[int, list[Any]] = {}
    for frame in frames:
        for at, exact in enumerate(map(exact_types, frame if retype else ())):
            possible[at] = [dtype for dtype in possible.get(at, exact) if dtype in exact]
        if any(map(is_vector, frame)):
            group_rows = 1 + int(_GROUP_BYTES * len(frame) / (1 + frame.estimated_size()))
        frame.write_parquet(path := scratch.new_path(), compression="lz4")
        scans.append(pl.scan_parquet(path, glob=False))
    casts = [pl.nth(at).cast(dtypes[0]) for at, dtypes in possible.items() if dtypes]
    whole = pl.concat(scans, how="vertical_relaxed").with_columns(casts)
    whole.sink_parquet(stream, row_group_size=group_rows)


def exact_types(column: pl.Series) -> list[Any]:
    """The types of number that a column of text loses nothing as."""
    if column.dtype != pl.String:
        return []
    types = [
        t for t in (pl.Int64, pl.Float64) if column.cast(t, strict=False).count() == column.count()
    ]
    return (
        [] if types and (column.str.contains(CODE) | column.str.starts_with("+")).any() else types
    )
