"""Writing each row's cluster beside the row."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from coterie.data import progress
from coterie.errors import DataError
from coterie.files.atomic import replacing
from coterie.files.cells import CODE
from coterie.files.delimited import DelimitedPart
from coterie.files.parts import PARQUET_SUFFIXES, distinct_names
from coterie.files.source import Source
from coterie.files.text import STANDARD_STREAM, File, Scratch

if TYPE_CHECKING:
    from coterie.data.spool import Spool

CLUSTER, _ROW = "cluster", "row"
_UNWRITTEN_SUFFIXES = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".npy", ".npz")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^\s*[-+]([\p{Sc} ]*[.,]?\d[\d., ']*([eE][-+]?\d+)?[\p{Sc}% ]*|(?i:inf))?$"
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
    suffix = File(str(path), Path(path)).suffix
    if suffix in _UNWRITTEN_SUFFIXES:
        raise DataError(f"Labels cannot be written as {suffix}. Use .csv, .tsv or .parquet.")
    return suffix


def labelled_frames(
    source: Source, labels: Any, extra: Any = None, names: Any = None
) -> Iterator[pl.DataFrame]:
    """The rows that `write_labels` writes, a part at a time."""
    done = 0
    for columns, _ in _labelled(source, labels):
        frame = pl.DataFrame(dict(zip(_written_names(source), columns, strict=True)))
        if names:
            named = pl.col(CLUSTER).replace_strict(dict(names), default=None)
            frame = frame.with_columns(cluster_name=named)
        start, done = done, done + len(frame)
        yield frame.with_columns(pl.Series(n, v[start:done]) for n, v in (extra or {}).items())


def write_labels(source: Source, labels: "np.ndarray | Spool", path: str | Path) -> None:
    """Write a `cluster` column beside the ids, or else all the columns, of the source's rows.

    The extension chooses Parquet, TSV or CSV, and `.gz` packs the last two. "-" is standard output.
    """
    check_output(path, source.paths)
    suffix = labels_suffix(path)
    with ExitStack() as stack:
        stream: Any
        if str(path) == STANDARD_STREAM:
            sys.stdout.flush()
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(replacing(path))
        if str(path).lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0))
        if suffix in PARQUET_SUFFIXES:
            _write_parquet(source, labels, stream)
        else:
            _write_text(source, labels, stream, "\t" if suffix == ".tsv" else ",")
        stream.flush()


def _written_names(source: Source) -> list[str]:
    """Ours is always named `cluster`, so one that the input had becomes `cluster_2`."""
    names = [_ROW, *source.shown] if source.numbers_rows else source.shown
    return [*distinct_names([CLUSTER, *names])[1:], CLUSTER]


def _labelled(
    source: Source, labels: "np.ndarray | Spool", separator: str | None = None
) -> Iterator[tuple[list[pl.Series], bool]]:
    """The columns to write for each part, and whether they are whole lines and their labels."""
    plan, done = source.plan, 0
    numbers = {name for name in plan.strict if plan.readings[name].kind == "number"}
    are_numbers = numbers.issuperset(source.shown) and not plan.options.missing
    for number, part in enumerate(source.parts):
        progress.report("Writing labels", done, len(labels))
        lines = None
        if separator and isinstance(part, DelimitedPart) and part.fields == tuple(source.shown):
            lines = part.verbatim(separator, are_numbers)
        frame = source.shown_cells(number) if lines is None else lines.to_frame()
        columns = [frame.get_column(name) for name in source.shown] if lines is None else [lines]
        start, done = done, done + len(frame)
        if done > len(labels):
            break
        if source.numbers_rows:
            columns.insert(0, pl.Series(np.arange(start, done) + 1))
        yield [*columns, pl.Series(labels[start:done]).cast(pl.Int64)], lines is not None
    if done != len(labels):
        raise DataError(
            f"{source.parts[0].name} does not have the {len(labels):,} rows that were labelled. "
            "If it changed while it was read, run again."
        )


def _write_text(source: Source, labels: "np.ndarray | Spool", stream: Any, separator: str) -> None:
    def write(columns: Iterable[pl.Series], quoting: Any = "necessary") -> None:
        frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
        frame.write_csv(stream, include_header=False, separator=separator, quote_style=quoting)

    names = _defused(pl.Series(_written_names(source)))
    write(names[at : at + 1] for at in range(len(names)))
    for columns, are_lines in _labelled(source, labels, separator):
        if are_lines:
            write(columns, "never")
        else:
            write(map(_defused, columns))


def _defused(column: pl.Series) -> pl.Series:
    """With an apostrophe before each cell that a spreadsheet would run."""
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype.is_nested():
        column = _as_text(column)
    if column.dtype != pl.String or not (risky := column.str.contains(_FORMULA)).any():
        return column
    risky = (risky & ~column.str.contains(_SIGNED_NUMBER)).fill_null(False)
    return ("'" + column).zip_with(risky, column).alias(column.name)


def _as_text(lists: pl.Series) -> pl.Series:
    if isinstance(lists.dtype, pl.List) and not lists.dtype.inner.is_nested():
        return lists.cast(pl.List(pl.String)).list.join("|")
    as_json = lists.alias("v").to_frame().to_struct().struct.json_encode()
    return as_json.str.strip_prefix('{"v":').str.strip_suffix("}").alias(lists.name)


def _write_parquet(source: Source, labels: "np.ndarray | Spool", stream: Any) -> None:
    """Through a file for each frame, since a column's type is known only after the last."""
    scratch, scans = Scratch(), []
    possible: dict[int, list[Any]] = {}
    names = _written_names(source)
    for columns, _ in _labelled(source, labels):
        frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
        for at, column in enumerate(frame):
            so_far = possible.get(at, [pl.Int64, pl.Float64])
            possible[at] = [dtype for dtype in so_far if _is_exactly(column, dtype)]
        path = scratch.new_path()
        frame.write_parquet(path, compression="lz4")
        scans.append(pl.scan_parquet(path, glob=False))
    casts = [pl.nth(at).cast(dtypes[0]) for at, dtypes in possible.items() if dtypes]
    pl.concat(scans, how="vertical_relaxed").with_columns(casts).sink_parquet(stream)


def _is_exactly(column: pl.Series, dtype: Any) -> bool:
    """Whether a column of text loses nothing as numbers of this type."""
    if column.dtype != pl.String or column.cast(dtype, strict=False).count() < column.count():
        return False
    return not (column.str.contains(CODE) | column.str.starts_with("+")).any()
