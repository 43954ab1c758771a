"""Writing each row's cluster beside the row."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from coterie.data import progress
from coterie.errors import DataError
from coterie.files.delimited import DelimitedPart
from coterie.files.names import distinct_names
from coterie.files.source import Source
from coterie.files.writing import check_output, exact_types, separator_of, write_frames

Labels = Any  # a value for each row, in anything that can be sliced
Extra = Mapping[str, Labels] | None
Names = Mapping[int, str] | None

CLUSTER, _NAME, _ROW = "cluster", "cluster_name", "row"
_WRITTEN_ROWS = 1 << 20


def write_labels(
    source: Source, labels: Labels, path: str | Path, extra: Extra = None, names: Names = None
) -> None:
    """Write a `cluster` column beside the ids, or else all the columns, of the source's rows.

    The clusters' `names` and any `extra` columns follow it.
    """
    check_output(path, source.paths)
    needs_quotes = names or any(pl.Series(v[:1]).dtype == pl.String for v in (extra or {}).values())
    separator = None if needs_quotes or len(source.shown) < 2 else separator_of(path)
    frames = _labelled(source, labels, extra, names, separator)
    write_frames(frames, path, _written_names(source, extra, names), not source.contents.is_typed)


def labelled_frames(
    source: Source, labels: Labels, extra: Extra = None, names: Names = None
) -> Iterator[pl.DataFrame]:
    """The rows that `write_labels` writes, a part at a time, as numbers where nothing is lost."""
    for frame in _labelled(source, labels, extra, names):
        texts = () if source.contents.is_typed else frame
        yield frame.with_columns(c.cast(types[0]) for c in texts if (types := exact_types(c)))


def _written_names(source: Source, extra: Extra, names: Names) -> list[str]:
    """Ours keep their names, so a `cluster` that the input had becomes `cluster_2`."""
    ours = [CLUSTER, *[_NAME] * bool(names), *(extra or ())]
    theirs = [_ROW] * source.numbers_rows + source.shown
    return [*distinct_names([*ours, *theirs])[len(ours) :], *ours]


def _shown(source: Source, separator: str | None) -> Iterator[tuple[int, list[pl.Series]]]:
    """Each part's count of rows, and its cells, or its lines if they can be written as they are."""
    if source.ids is not None:
        yield from ((len(ids), list(ids)) for ids in source.ids.iter_slices(_WRITTEN_ROWS))
        return
    plan = source.plan
    numbers = {name for name in plan.strict if plan.readings[name].kind == "number"}
    are_numbers = numbers.issuperset(source.shown) and not plan.options.missing
    for part in source.parts:
        is_whole = isinstance(part, DelimitedPart) and part.fields == tuple(source.shown)
        if separator and is_whole and (lines := part.verbatim(separator, are_numbers)) is not None:  # type: ignore[attr-defined]
            yield len(lines), [lines]
        else:
            frame = part.cells_of(source.shown)
            yield len(frame), [frame.get_column(name) for name in source.shown]


def _labelled(
    source: Source, labels: Labels, extra: Extra, names: Names, separator: str | None = None
) -> Iterator[pl.DataFrame]:
    written, done = _written_names(source, extra, names), 0
    for n_rows, shown in _shown(source, separator):
        progress.report("Writing labels", done, len(labels))
        start, done = done, done + n_rows
        if done > len(labels):
            break
        numbers = [np.arange(start, done) + 1] if source.numbers_rows else []
        clusters = pl.Series(labels[start:done]).cast(pl.Int64)
        named = [clusters.replace_strict(dict(names), default=None)] if names else []
        more = [values[start:done] for values in (extra or {}).values()]
        yield pl.DataFrame(
            dict(zip(written, [*numbers, *shown, clusters, *named, *more], strict=False))
        )
    if done != len(labels):
        raise DataError(
            f"{source.name} does not have the {len(labels):,} rows that were labelled. "
            "If it changed while it was read, run again."
        )
