"""Long tables, with one item a line: their lines are gathered into a row for each id."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from coterie.data import progress
from coterie.errors import DataError
from coterie.files import limits
from coterie.files.cells import MISSING, nulled, tidy
from coterie.files.items import as_lists
from coterie.files.options import ReadOptions
from coterie.files.parts import HeldPart, Part
from coterie.files.text import Scratch

_LINE, _ITEM, _HASH = "line", "item", "hash"
_IDS = pl.exclude(_LINE, _ITEM)  # they are named by their positions
_HASHES = 1 << 32
_RUN_BYTES = 64  # to group a run of lines, with its id's text and hash
_CODE_BYTES, _TEXT_BYTES = 4, 24  # for an item, as it is first held and as a file gives it back
_GROUP_ITEMS = 1 << 15  # few in a row group, so that a read of one range skips nearly all others


@dataclass(frozen=True)
class _GatheredPart(Part):
    """The baskets whose first lines are in a range, from files that are each sorted by that."""

    name: str
    paths: tuple[Path, ...]
    lines: tuple[int, int]
    names: tuple[str, ...]
    size: int

    def cells(self) -> pl.DataFrame:
        return _named(_within(self.paths, _LINE, self.lines).sort(_LINE), self.names)


def gather(parts: Sequence[Part], options: ReadOptions, scratch: Scratch) -> tuple[list[Part], int]:
    """Parts with the ids and a list of items, by first line, and how many lines had no id."""
    assert options.item
    if options.item in options.id:
        raise DataError(f"--id and --item both name {options.item!r}. Give each its own column.")
    name, names = parts[0].name, (*options.id, options.item)
    n_lines = n_kept = n_runs = held_bytes = 0
    held: list[pl.DataFrame] = []
    spilled: list[Path] = []
    for part in parts:
        progress.report("Reading", n_lines)
        lines = part.cells()
        held.append(runs := _runs(name, lines, n_lines, options))
        n_items = int(runs[_ITEM].list.len().sum())
        n_lines, n_kept, n_runs = n_lines + len(lines), n_kept + n_items, n_runs + len(runs)
        held_bytes += _RUN_BYTES * len(runs) + _CODE_BYTES * n_items
        room = 2 * limits.BATCH_BYTES if spilled else limits.MEMORY_BYTES
        if held_bytes > room or (spilled and part is parts[-1]):
            hashed = pl.concat(held).with_columns((pl.struct(_IDS).hash() % _HASHES).alias(_HASH))
            spilled.append(_saved(hashed.sort(_HASH, _LINE), scratch))
            held, held_bytes = [], 0
    if not n_kept:
        raise DataError(f"{name} has no line with a value in {', '.join(map(repr, options.id))}.")
    if not spilled:
        return [HeldPart(name, _named(_grouped(pl.concat(held)), names))], n_lines - n_kept
    # All the runs of an id fall in one bucket, which is a range of hashes that fits in memory.
    n_buckets = (_RUN_BYTES * n_runs + _TEXT_BYTES * n_kept) // (2 * limits.BATCH_BYTES) + 1
    bounds = pairwise(_HASHES * number // n_buckets for number in range(n_buckets + 1))
    buckets = (_within(spilled, _HASH, each).drop(_HASH) for each in bounds)
    paths = tuple(_saved(_grouped(bucket), scratch) for bucket in buckets)
    for path in spilled:
        path.unlink()
    edges = _even_ranges(paths, n_lines, n_buckets)
    size = limits.MEMORY_BYTES
    return [_GatheredPart(name, paths, edge, names, size) for edge in edges], n_lines - n_kept


def _runs(name: str, lines: pl.DataFrame, first_line: int, options: ReadOptions) -> pl.DataFrame:
    """The ids, items and first line of each run of lines with one id. Most files have long runs."""
    *ids, item = columns = [lines.get_column(each) for each in (*options.id, options.item or "")]
    if nested := [column.name for column in columns if column.dtype.is_nested()]:
        raise DataError(f"{name}: column {nested[0]!r} holds lists. Name it with --items.")
    is_first = np.arange(len(lines)) == 0
    for column in ids:
        is_first |= column.ne_missing(column.shift()).to_numpy()
    firsts = np.flatnonzero(is_first)
    tidied = (nulled(tidy(column.gather(firsts)), (*MISSING, *options.missing)) for column in ids)
    items = item.cast(pl.String).cast(pl.Categorical)
    runs = {
        **{str(position): column for position, column in enumerate(tidied)},
        _ITEM: as_lists(items, np.diff(firsts, append=len(lines))),
        _LINE: firsts + first_line,
    }
    return pl.DataFrame(runs).drop_nulls()


def _grouped(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.group_by(_IDS).agg(pl.col(_ITEM).explode(), pl.col(_LINE).min()).sort(_LINE)


def _even_ranges(paths: Sequence[Path], n_lines: int, count: int) -> list[tuple[int, int]]:
    """Ranges of first lines with about as many items in each. Shuffled ids all start early."""
    sample = pl.read_parquet(paths[0], glob=False)  # a bucket is a fair sample of the ids
    so_far = sample[_ITEM].list.len().cast(pl.Int64).cum_sum()
    steps = so_far * count // (int(sample[_ITEM].list.len().sum()) + 1)
    starts = [0, *sample[_LINE].filter(steps.diff().fill_null(0) > 0)]
    return list(zip(starts, [*starts[1:], n_lines], strict=True))


def _saved(frame: pl.DataFrame, scratch: Scratch) -> Path:
    path = scratch.new_path()
    frame = frame.cast({_ITEM: pl.List(pl.String)})  # each row group would repeat the categories
    n_rows = 1 + _GROUP_ITEMS * len(frame) // (1 + int(frame[_ITEM].list.len().sum()))
    frame.write_parquet(path, compression="lz4", row_group_size=n_rows)
    return path


def _within(paths: Sequence[Path], name: str, bounds: tuple[int, int]) -> pl.DataFrame:
    test = pl.col(name).is_between(*bounds, closed="left")
    return pl.concat(pl.scan_parquet(path, glob=False).filter(test).collect() for path in paths)


def _named(baskets: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, baskets.drop(_LINE), strict=True)))
