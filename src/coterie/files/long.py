"""Long tables, with one item a line: their lines are grouped into a row for each id."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import polars as pl

from coterie.data import progress
from coterie.errors import DataError, some_of
from coterie.files import codes, limits
from coterie.files.cells import nulled, tidy
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, pick, stored
from coterie.files.text import Scratch

# No column of a file has these names, which have been stripped of such padding.
_LINE, _LINES, _HASH = " line", " lines", " hash"
_HASHES = 1 << 32
_CELL_BYTES = 16  # the view of a short text
_GROUP_LINES = 1 << 15  # few in a row group, so that a read of one range skips nearly all others


def as_baskets(contents: Contents, options: ReadOptions, scratch: Scratch) -> Contents:
    """With the ids and a list of items."""
    assert options.item
    name, item, weights = contents.parts[0].name, options.item, [*filter(None, [options.weight])]
    if item in options.id:
        raise DataError(f"--id and --item both name {item!r}. Give each its own column.")
    names = [*options.id, *weights, item]

    def lines() -> Iterator[pl.DataFrame]:
        for part in contents.parts:
            frame = pick(part.parsed(names), names)
            if nested := [column.name for column in frame if column.dtype.is_nested()]:
                raise DataError(f"{name}: column {nested[0]!r} holds lists. Name it with --items.")
            yield frame.with_columns(as_items(frame[item]))

    totals = [pl.col(weights).first(), pl.col(item)]
    baskets = grouped(contents, lines(), options.id, totals, options, scratch, lambda frame: frame)
    ids = " and ".join(map(repr, options.id))
    return replace(
        baskets, described=f"{baskets.described}, with a basket of {item!r} for each {ids}"
    )


def as_items(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).cast(pl.Categorical)


def grouped(
    contents: Contents,
    lines: Iterable[pl.DataFrame],
    ids: Sequence[str],
    totals: Sequence[pl.Expr],
    options: ReadOptions,
    scratch: Scratch,
    finish: Callable[[pl.DataFrame], pl.DataFrame],
) -> Contents:
    """The `totals` of each id's lines, by first line. `finish` follows the last line."""
    name, n_lines, n_kept, held_bytes = contents.parts[0].name, 0, 0, 0
    markers = codes.markers(options, None, contents.is_typed)
    held: list[pl.DataFrame] = []
    runs: list[Path] = []

    def spill() -> None:
        hashed = pl.struct(pl.col(ids).cast(pl.String)).hash() % _HASHES
        frame = pl.concat(held, how="vertical_relaxed").with_columns(hashed.alias(_HASH))
        runs.append(_saved(frame.sort(_HASH, _LINE), _GROUP_LINES, scratch))
        held.clear()

    def total(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
        groups = pl.concat(frames, how="vertical_relaxed").group_by(ids, maintain_order=True)
        return groups.agg(*totals, pl.col(_LINE).first(), pl.len().alias(_LINES))

    for frame in lines:
        progress.report("Reading", n_lines)
        keys = (
            nulled(tidy(frame[each]), markers) for each in ids if frame[each].dtype == pl.String
        )
        numbers = pl.int_range(n_lines, n_lines + len(frame), eager=True).alias(_LINE)
        held.append(kept := frame.with_columns(*keys, numbers).drop_nulls(ids))
        n_lines, n_kept = n_lines + len(frame), n_kept + len(kept)
        held_bytes += _CELL_BYTES * len(kept) * kept.width
        if held_bytes > (2 * limits.BATCH_BYTES if runs else limits.MEMORY_BYTES):
            spill()
            held_bytes = 0
    if not n_kept:
        raise DataError(f"{name} has no line with a value in {some_of(ids)}.")
    if runs:
        if held:
            spill()
        scratch.may_keep(size := _CELL_BYTES * n_kept * kept.width)  # so none of the groups is kept
        groups = _out_of_core(runs, total, size, n_lines, scratch)
    else:
        groups = iter([total(held)])
    parts, names = stored(name, (finish(each.drop(_LINE, _LINES)) for each in groups), scratch)
    skipped = [f"skipped {n_lines - n_kept:,} of its lines for lack of an id"] * (n_kept < n_lines)
    remarks = [*contents.remarks, *skipped]
    return replace(contents, parts=parts, names=names, matrix=(), remarks=remarks)


def _out_of_core(
    runs: Sequence[Path],
    total: Callable[[Sequence[pl.DataFrame]], pl.DataFrame],
    size: int,
    n_lines: int,
    scratch: Scratch,
) -> Iterator[pl.DataFrame]:
    """All the lines of an id fall in one bucket, which is a range of hashes that fits in memory."""
    count, edges = size // (2 * limits.BATCH_BYTES) + 1, [0]
    buckets: list[Path] = []
    for bounds in pairwise(_HASHES * number // count for number in range(count + 1)):
        groups = total(_within(runs, _HASH, bounds)).sort(_LINE)
        lines = groups[_LINES].cast(pl.Int64).cum_sum()
        if not len(groups):
            continue
        if not buckets:  # it is a fair sample of the ids, and shuffled ids all start early
            steps = lines * count // (lines[-1] + 1)
            edges += groups[_LINE].filter(steps.diff().fill_null(0) > 0).to_list()
        buckets.append(_saved(groups, 1 + _GROUP_LINES * len(groups) // lines[-1], scratch))
    for path in runs:
        path.unlink()
    for bounds in pairwise([*edges, n_lines]):
        yield pl.concat(_within(buckets, _LINE, bounds)).sort(_LINE)


def _saved(frame: pl.DataFrame, group_rows: int, scratch: Scratch) -> Path:
    frame = frame.cast({pl.Categorical: pl.String})  # each row group would repeat the categories
    frame.write_parquet(path := scratch.new_path(), compression="lz4", row_group_size=group_rows)
    return path


def _within(paths: Sequence[Path], name: str, bounds: tuple[int, int]) -> list[pl.DataFrame]:
    test = pl.col(name).is_between(*bounds, closed="left")
    return [pl.scan_parquet(path, glob=False).filter(test).collect() for path in paths]
