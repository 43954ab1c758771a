"""Long tables, with one item a line: their lines are gathered into a row for each id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from coterie import progress
from coterie.errors import DataError
from coterie.files import limits
from coterie.files.cells import MISSING, nulled, tidy
from coterie.files.options import ReadOptions
from coterie.files.parts import HeldPart, Part, batched
from coterie.files.text import Scratch

_LINE, _ITEM, _BUCKET = "line", "item", "bucket"  # the ids are named by their positions
_GROUPING_COST = 4  # text and hash tables take this many times what parsed numbers would
_ROW_GROUP = 1 << 14  # small, so that a read of one bucket skips nearly all of the others


@dataclass(frozen=True)
class _GatheredPart(Part):
    """The baskets whose first lines are in a range, from files that are each sorted by that."""

    name: str
    paths: tuple[Path, ...]
    lines: tuple[int, int]
    names: tuple[str, ...]
    size: int

    def cells(self) -> pl.DataFrame:
        in_range = pl.col(_LINE).is_between(*self.lines, closed="left")
        return _named(_matching(self.paths, in_range).sort(_LINE), self.names)


def gather(parts: Sequence[Part], options: ReadOptions, scratch: Scratch) -> tuple[list[Part], int]:
    """Parts with the ids and a list of items, by first line, and how many lines had no id."""
    assert options.item
    if options.item in options.id:
        raise DataError(f"--id and --item both name {options.item!r}. Give each its own column.")
    name, names = parts[0].name, (*options.id, options.item)
    keys = [str(position) for position in range(len(options.id))]
    n_lines = n_kept = 0

    def lines_of(some: Iterable[Part]) -> pl.DataFrame:
        nonlocal n_lines, n_kept
        frames = []
        for part in some:
            progress.report("Reading", n_lines)
            frame = part.cells()
            columns = [frame.get_column(column) for column in names]
            if nested := [column.name for column in columns if column.dtype.is_nested()]:
                raise DataError(f"{name}: column {nested[0]!r} holds lists. Name it with --items.")
            ids = [nulled(tidy(c), (*MISSING, *options.missing)) for c in columns[:-1]]
            lines = pl.DataFrame([*map(pl.Series.alias, ids, keys)])
            lines = lines.with_columns(
                columns[-1].cast(pl.String).alias(_ITEM),
                pl.int_range(n_lines, n_lines + len(frame)).alias(_LINE),
            )
            frames.append(lines.drop_nulls(keys))
            n_lines, n_kept = n_lines + len(frame), n_kept + len(frames[-1])
        return pl.concat(frames)

    def grouped(lines: pl.DataFrame) -> pl.DataFrame:
        return lines.group_by(keys).agg(_ITEM, pl.col(_LINE).min()).sort(_LINE)

    size = sum(part.size for part in parts)
    gathered: list[Part]
    if _GROUPING_COST * size <= limits.MEMORY_BYTES:
        gathered = [HeldPart(name, _named(grouped(lines_of(parts)), names))]
    else:
        # All the lines of an id fall in one bucket, and a bucket fits in memory.
        n_buckets = _GROUPING_COST * size // (2 * limits.BATCH_BYTES) + 1
        bucket = (pl.struct(keys).hash() % n_buckets).alias(_BUCKET)
        spilled = [
            _saved(lines_of(some).with_columns(bucket).sort(_BUCKET, _LINE), scratch)
            for some in batched(parts, limits.BATCH_BYTES // 2)
        ]
        paths = tuple(
            _saved(grouped(_matching(spilled, pl.col(_BUCKET) == number)), scratch)
            for number in range(n_buckets)
        )
        for path in spilled:
            path.unlink()
        edges = _even_ranges(paths, n_lines, n_buckets)
        gathered = [_GatheredPart(name, paths, edge, names, limits.BATCH_BYTES) for edge in edges]
    if not n_kept:
        raise DataError(f"{name} has no line with a value in {', '.join(map(repr, options.id))}.")
    return gathered, n_lines - n_kept


def _even_ranges(paths: Sequence[Path], n_lines: int, count: int) -> list[tuple[int, int]]:
    """Ranges of first lines with about as many items in each. Shuffled ids all start early."""
    sample = pl.read_parquet(paths[0], glob=False)  # a bucket is a fair sample of the ids
    so_far = sample[_ITEM].list.len().cast(pl.Int64).cum_sum()
    steps = so_far * count // (int(sample[_ITEM].list.len().sum()) + 1)
    starts = [0, *sample[_LINE].filter(steps.diff().fill_null(0) > 0)]
    return list(zip(starts, [*starts[1:], n_lines], strict=True))


def _saved(frame: pl.DataFrame, scratch: Scratch) -> Path:
    path = scratch.new_path()
    frame.write_parquet(path, compression="lz4", row_group_size=_ROW_GROUP)
    return path


def _matching(paths: Sequence[Path], test: pl.Expr) -> pl.DataFrame:
    return pl.concat(pl.scan_parquet(path, glob=False).filter(test).collect() for path in paths)


def _named(baskets: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, baskets.drop(_LINE), strict=True)))
