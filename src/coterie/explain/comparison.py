"""What changed between two sets of rows under one model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from coterie.data.baskets import Baskets
from coterie.data.table import Table
from coterie.errors import DataError
from coterie.explain.learning import names_of
from coterie.explain.profile import shown_columns, totalling
from coterie.explain.recount import batches_of
from coterie.explain.totals import ITEMS, Moments, Totals
from coterie.explain.wording import (
    amounts,
    count_text,
    counted,
    encodable,
    item_text,
    percent,
    rough_text,
)
from coterie.model.model import Model
from coterie.model.terms import FEWEST_ROWS

# A column has drifted if its mean moved by this many of its standard deviations, and by this many
# standard errors, which chance gives once in 2,000 tries.
SMALLEST_SHIFT, SMALLEST_Z = 0.05, 3.5
MOST_DRIFTED = 5
MOST_DESTINATIONS = 50  # clusters that get a column of their own in the frame
NO_CLUSTER = "no cluster"


@dataclass(frozen=True)
class Comparison:
    """Its arrays are by cluster number, and last for the rows in none."""

    model: Model[Any]
    before: Totals
    after: Totals
    moves: pl.DataFrame | None  # each id, with its cluster `before` and `after`, or null

    @property
    def clusters(self) -> list[int]:
        return [*np.flatnonzero(self.model.sizes + self.after.rows[:-1]).tolist(), -1]

    @property
    def headline(self) -> str:
        before, after = self.before.weight, self.after.weight
        sizes = f"{counted(before.sum(), 'row')} before, and {count_text(after.sum())} after."
        strays = f"{count_text(before[-1])} before, and {count_text(after[-1])} after"
        return f"{sizes} Rows that fit no cluster: {strays}."

    def largest_moves(self) -> list[tuple[int, int, int]]:
        """From which cluster, to which, and how many ids."""
        pairs = self.flows().items()
        moves = [
            (old, new, n)
            for (old, new), n in pairs
            if old is not None and new is not None and old != new
        ]
        return sorted(moves, key=lambda move: (-move[2], move))

    def drifted(self) -> list[list[str]]:
        """For each cluster, and then for all rows, the columns that moved most."""
        shifts = list(self._shifts())
        found = []
        for place in *(each % len(self.after.rows) for each in self.clusters), -1:
            moved = sorted((s for s in shifts if s[0][place]), key=lambda s: -s[0][place])
            found.append(
                [
                    f"{what} {say(float(old[place]))} to {say(float(new[place]))}"
                    for _, what, say, old, new in moved[:MOST_DRIFTED]
                ]
            )
        return found

    def _shifts(self) -> Iterator[tuple[Any, ...]]:
        """Each statistic's shift, its name, its wording, and its values before and after."""
        earlier = dict(shown_columns(self.model, self.before))
        later = dict(shown_columns(self.model, self.after))
        sides = self.before, self.after
        for name in (name for name in earlier if name in later):
            old, new = (side.columns[name] for side in sides)
            if isinstance(old, Moments) and isinstance(new, Moments):
                shift, *means = _shift(old[:4], new[:4])
                yield shift, f"mean {name}", rough_text, *means
                gaps = {
                    None: [
                        side.weight - each.weight
                        for side, each in zip(sides, (old, new), strict=True)
                    ]
                }
            elif isinstance(old, dict) and isinstance(new, dict):
                none = np.zeros((2, len(self.after.rows)))
                gaps = {
                    v: [old.get(v, none)[1], new.get(v, none)[1]]
                    for v in [*earlier[name], *later[name]]
                }
            else:
                continue
            for value, held in gaps.items():
                shift, *rates = _shift(
                    *((s.rows, s.weight, h, h) for s, h in zip(sides, held, strict=True))
                )
                text = (
                    "missing"
                    if value is None
                    else item_text(value, self.model.schema.form if name == ITEMS else "")
                )
                yield (
                    shift,
                    f"has {text}" if name == ITEMS else f"{name} is {text}",
                    percent,
                    *rates,
                )

    def flows(self) -> dict[tuple[int | None, int | None], int]:
        """How many ids went from each cluster to each. None is absent from that side."""
        if self.moves is None:
            return {}
        return {
            (old, new): count
            for old, new, count in self.moves.group_by("before", "after").len().iter_rows()
        }

    def frame(self) -> pl.DataFrame:
        clusters, names = self.clusters, names_of(self.model) | {-1: NO_CLUSTER}
        before, after = self.before.weight[clusters], self.after.weight[clusters]
        *drifted, overall = (encodable("; ".join(each)) or None for each in self.drifted())
        columns: dict[str, Any] = {
            "cluster": clusters,
            "name": pl.Series(
                [encodable(names.get(each, "")) or None for each in clusters], dtype=pl.String
            ),
            "before": amounts(before),
            "after": amounts(after),
            "change": amounts(after - before),
            "share_before": before / before.sum(),
            "share_after": after / after.sum(),
            "drifted": pl.Series(drifted, dtype=pl.String),
            "drifted_overall": pl.Series([overall] * len(clusters), dtype=pl.String),
        }
        if self.moves is not None:
            flows = self.flows()
            titles = "stayed", "moved_out", "moved_in", "gone", "new"
            sums = {title: dict.fromkeys(clusters, 0) for title in titles}
            for (old, new), count in flows.items():
                if old is not None:
                    sums["gone" if new is None else "stayed" if new == old else "moved_out"][
                        old
                    ] += count
                if new is not None and new != old:
                    sums["new" if old is None else "moved_in"][new] += count
            columns |= {title: list(counts.values()) for title, counts in sums.items()}
            for new in clusters if len(clusters) <= MOST_DESTINATIONS else ():
                columns[f"to_{new}"] = [flows.get((old, new), 0) for old in clusters]
        return pl.DataFrame(columns)


def _shift(old: Any, new: Any) -> tuple[np.ndarray, ...]:
    """Cohen's d where it is clear and else 0, and the means, from rows, weight, sum and squares."""
    sums = np.array([old, new])
    rows, weight, total, squares = np.append(sums, sums.sum(2, keepdims=True), 2).transpose(1, 0, 2)
    with np.errstate(all="ignore"):
        means = total / weight
        variances = np.maximum(squares / weight - means**2, 1e-12 * means**2)
        gap = np.abs(means[1] - means[0])
        spread = np.sqrt((variances * rows).sum(axis=0) / rows.sum(axis=0))
        error = np.sqrt(
            np.maximum((variances / rows).sum(axis=0), spread**2 * (1 / rows).sum(axis=0))
        )
        is_clear = (gap > SMALLEST_SHIFT * spread) & (gap > SMALLEST_Z * error)
        return np.where(is_clear & (rows >= FEWEST_ROWS).all(axis=0), gap / spread, 0), *means


def visit(model: Model[Any], data: Any) -> tuple[Any, Totals]:
    """Each row's label, and the totals."""
    labels, totals = batches_of(model, data).assign(model.labeller, totalling(model))
    if not totals.rows.any():
        raise DataError("There are no rows to compare.")
    return labels, totals


def compare(model: Model[Any], before: Any, after: Any, id: str | None = None) -> Comparison:
    if id is None:
        return Comparison(model, visit(model, before)[1], visit(model, after)[1], None)
    sides, totals = [], []
    for data in before, after:
        ids, (labels, summed) = _ids(data, id), visit(model, data)
        summed.columns.pop(id, None)
        sides.append(
            ids.to_frame("id" if id in ("before", "after") else id).with_columns(
                _label=np.asarray(labels)
            )
        )
        totals.append(summed)
    return Comparison(model, totals[0], totals[1], matched(*sides))


def matched(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """From frames of ids and last a label, each id with its two labels."""
    ids, sides = before.columns[:-1], []
    for name in ids:  # 7 and 7.0 are one id, and so are 7 and "7"
        if before[name].dtype != after[name].dtype:
            are_numbers = before[name].dtype.is_numeric() and after[name].dtype.is_numeric()
            common = pl.col(name).cast(pl.Float64 if are_numbers else pl.String)
            before, after = before.with_columns(common), after.with_columns(common)
    for side, frame in ("before", before), ("after", after):
        frame = frame.rename({frame.columns[-1]: side}).drop_nulls(ids)
        if (twice := frame.select(ids).is_duplicated()).any():
            found = ", ".join(map(repr, frame.filter(twice).row(0)[:-1]))
            raise DataError(
                f"The id {found:.60} stands on several rows {side}. Give each row its own."
            )
        sides.append(frame)
    return sides[0].join(sides[1], ids, "full", coalesce=True, maintain_order="left_right")


def _ids(data: Any, name: str) -> pl.Series:
    values: Any = None
    if hasattr(data, "__dask_graph__"):
        data = data[[name]].compute() if name in getattr(data, "columns", ()) else None
    if name in getattr(getattr(data, "index", None), "names", ()):  # as a group-by leaves it
        data = data.index.to_frame(index=False)
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and name in frame.columns:
        series = frame[name]
        if series.dtype.is_numeric() and not series.null_count():
            return pl.Series(series.to_numpy())
        values = [
            None if gap else v
            for v, gap in zip(series.to_list(), series.is_null().to_list(), strict=True)
        ]
    elif isinstance(data, Table | Baskets):
        tables = [each for each in (data, data.passthrough) if isinstance(each, Table)]
        for column in (table.columns[name] for table in tables if name in table.columns):
            named = np.append(column.categories.values, np.array([None]))
            values = named[column.values].tolist() if column.kind == "category" else column.values
    if values is None:
        raise DataError(
            f"There is no column {name!r} to match the rows by. Pass frames that have it."
        )
    return pl.Series(values, strict=False, nan_to_null=True)
