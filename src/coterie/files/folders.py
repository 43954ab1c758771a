"""Folders, and several files read as one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coterie.errors import DataError
from coterie.files.formats import open_contents
from coterie.files.options import ReadOptions
from coterie.files.parts import PARQUET_SUFFIXES, Contents, no_rows
from coterie.files.sniff import natural_order
from coterie.files.text import STANDARD_STREAM, File, Scratch, open_file

# Their logs say which of the Parquet files still count.
_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata.json": "an Iceberg"}


def files_of(path: str | Path) -> Sequence[str | Path]:
    if str(path) == STANDARD_STREAM or not Path(path).is_dir():
        return [path]
    files = []
    for file in sorted(Path(path).rglob("*"), key=natural_order):
        for kind in (kind for log, kind in _TABLE_LOGS.items() if file.name.endswith(log)):
            raise DataError(
                f"{path} is {kind} table, whose folder also holds deleted rows. "
                "Export its live rows as Parquet."
            )
        is_hidden = any(step[0] in "._" for step in file.relative_to(path).parts)  # a writer's own
        if file.is_file() and not is_hidden and _is_parquet(file):
            files.append(file)
    if not files:
        raise DataError(f"{path} is a folder with no Parquet files. Name the files to read.")
    return files


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES or File("", path).read(0, 4) == b"PAR1"


def open_together(
    name: str, found: Sequence[tuple[str | Path, bool]], options: ReadOptions, scratch: Scratch
) -> Contents:
    """The files as one. Those without rows say nothing about the columns."""
    opened: list[Contents] = []
    for path, in_folder in found:
        try:
            file = replace(open_file(path, scratch), in_folder=in_folder)
            contents = open_contents(file, options, scratch)
        except OSError as error:
            raise DataError(f"{path} cannot be read: {error.strerror or error}.") from error
        if contents.parts:
            opened.append(contents)
            _check_alike(opened[0], contents)
            options = replace(options, layout=options.layout or contents.layout)
    if not opened:
        raise no_rows(name)
    return replace(
        opened[0],
        parts=[part for each in opened for part in each.parts],
        kinds={column: kind for each in opened for column, kind in each.kinds.items()},
        remarks=list(dict.fromkeys(remark for each in opened for remark in each.remarks)),
    )


def _check_alike(first: Contents, other: Contents) -> None:
    name, other_name = first.parts[0].name, other.parts[0].name
    if first.layout != other.layout or bool(first.matrix) != bool(other.matrix):
        raise DataError(f"{name} is {first.described}, but {other_name} is {other.described}.")
    if differing := sorted(set(first.names) ^ set(other.names)):
        has, lacks = (name, other_name) if differing[0] in first.names else (other_name, name)
        raise DataError(
            f"{has} has a column {differing[0]!r} and {lacks} does not. "
            "Files that are read together need the same columns."
        )
