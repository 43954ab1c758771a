"""Each column by cluster, in numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from coterie.data.baskets import Rows
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.explain.recount import batches_of
from coterie.explain.totals import ITEMS, Moments, Totals, Values
from coterie.explain.wording import encodable, item_text
from coterie.model.model import Model
from coterie.model.terms import FEWEST_ROWS

MOST_VALUES = 20  # of one column: the commonest
MOST_ITEMS = 100
MOSTLY_POSITIVE = 0.5  # of its magnitude, that a column's sum must be for shares to mean anything

Line = tuple[str, str, str | None, np.ndarray]  # column, statistic, value, and all rows first


def totalling(model: Model[Any]) -> Callable[[Rows, np.ndarray], Totals]:
    items = model.explanation.descriptions.items if model.explanation else Vocabulary.of(())
    return partial(Totals.of, schema=model.schema, n_clusters=len(model.sizes), items=items)


def profile(model: Model[Any], data: Any = None, sample_weight: Any = None) -> pl.DataFrame:
    """A line for each statistic, and a column for all rows and for each cluster."""
    total, label = totalling(model), model.labeller
    if data is not None:
        batches = batches_of(model, data, sample_weight)
        totals = batches.total("Profiling", lambda rows: total(rows, label(rows)))
    elif (examples := model.examples) is not None and sample_weight is None:
        totals = total(examples.rows, examples.groups)
    else:
        raise ValueError("A profile needs rows. Pass them, as in profile(data).")
    if not totals.rows.any():
        raise DataError("There are no rows to profile the clusters by.")
    size = _with_all(totals.weight)
    lines: list[Line] = [
        ("rows", "count", None, size),
        ("rows", "share", None, _ratio(size, size[0])),
    ]
    for name, sums in shown_columns(model, totals):
        if isinstance(sums, Moments):
            is_forming = (
                name in model.schema.names and name not in model.micro_clusters.columns_left_out
            )
            lines += _of_numbers(name, sums, totals, 1 if is_forming else FEWEST_ROWS)
        else:
            lines += _of_values(name, sums, totals, model.schema.form)
    *words, numbers = zip(*lines, strict=True)
    clusters = [
        *np.flatnonzero(model.sizes + totals.rows[:-1]).tolist(),
        *[-1] * bool(totals.rows[-1]),
    ]
    places = [0, *(each + 1 if each >= 0 else -1 for each in clusters)]
    titles = zip(("column", "statistic", "value"), words, strict=True)
    said = [
        pl.Series(title, [each and encodable(each) for each in texts], pl.String)
        for title, texts in titles
    ]
    found = pl.DataFrame(np.array(numbers)[:, places], ["all", *map(str, clusters)], orient="row")
    return pl.DataFrame([*said, *found.fill_nan(None)])


def shown_columns(model: Model[Any], totals: Totals) -> Iterator[tuple[str, Moments | Values]]:
    """Less identifiers, and less every value that so few rows have that it could tell them."""
    left_out = model.micro_clusters.columns_left_out
    for name, sums in totals.columns.items():
        if isinstance(sums, dict):
            values = [value for value in sums if sums[value][0].sum() >= FEWEST_ROWS]
            values.sort(key=lambda value: (-sums[value][1].sum(), str(value)))
            yield name, {v: sums[v] for v in values[: MOST_ITEMS if name == ITEMS else MOST_VALUES]}
        elif sums is not None and "identifier" not in left_out.get(name, ""):
            yield name, sums


def _of_numbers(name: str, sums: Moments, totals: Totals, floor: int) -> Iterator[Line]:
    rows, weight, total, _, magnitude, others = map(_with_all, sums)
    yield name, "mean" if others[0] else "rate", None, _ratio(total, weight * (rows >= floor))
    if total[0] > MOSTLY_POSITIVE * magnitude[0]:
        yield name, "share", None, total / total[0]
    if rows[0] < totals.rows.sum():
        yield name, "missing", None, 1 - _ratio(weight, _with_all(totals.weight))


def _of_values(name: str, sums: Values, totals: Totals, form: str) -> Iterator[Line]:
    size = _with_all(totals.weight)
    for value, (_, weight) in sums.items():
        text = None if value is None else item_text(value, form if name == ITEMS else "cells")
        yield name, "missing" if value is None else "rate", text, _ratio(_with_all(weight), size)


def _with_all(by_cluster: np.ndarray) -> np.ndarray:
    return np.append(by_cluster.sum(), by_cluster).astype(float)


def _ratio(part: np.ndarray, whole: Any) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
