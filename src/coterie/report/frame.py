"""Answers as data frames. They are built in Polars, and handed over in the user's kind."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from coterie.data.schema import Schema
from coterie.explain.learning import rules_of
from coterie.explain.levels import levels_of
from coterie.explain.summary import Cluster, Summary, profile_text, rate_text, row_text
from coterie.explain.wording import encodable
from coterie.model.model import Model


def in_kind(frame: pl.DataFrame, schema: Schema) -> Any:
    """From pandas if the model was fitted on pandas."""
    if not schema.from_pandas:
        return frame
    import pandas as pd

    arrays = {each.name: each.to_numpy(writable=True) for each in frame}  # `to_pandas` needs Arrow
    return pd.DataFrame({name: pd.Series(each, dtype=each.dtype) for name, each in arrays.items()})


def levels_frame(model: Model[Any]) -> pl.DataFrame:
    levels = list(levels_of(model).items())
    frame = pl.DataFrame(levels, {"n_clusters": pl.Int64, "stability": pl.Float64}, orient="row")
    return frame.with_columns(is_current=pl.col("n_clusters") == model.n_clusters)


def importance_frame(model: Model[Any]) -> pl.DataFrame:
    if model.schema.form == "vectors" and not model.schema.text:
        raise ValueError("A vector's dimensions mean nothing alone. Fit with text= to rank words.")
    subject = "column" if model.schema.form in ("table", "cells") else "item"
    facts = [(encodable(fact.name), fact.importance) for fact in rules_of(model).facts]
    frame = pl.DataFrame(facts, {subject: pl.String, "importance": pl.Float64}, orient="row")
    return frame.sort("importance", descending=True, maintain_order=True)


def as_frame(summary: Summary) -> pl.DataFrame:
    """A row for each cluster, built by column since there may be a great many."""
    numbers = summary.numbers
    named = summary.clusters(np.intersect1d(np.array(list(summary.model.names), int), numbers))
    explained = summary.explained + named
    places = np.searchsorted(numbers, [each.cluster for each in explained]).tolist()

    def column(value: Callable[[Cluster], Any], otherwise: Any = None) -> list[Any]:
        values = [otherwise] * len(numbers)
        for place, each in zip(places, explained, strict=True):
            found = value(each)
            values[place] = encodable(found) if isinstance(found, str) else found
        return values

    def profile(name: str) -> list[str | None]:
        return column(
            lambda c: (
                profile_text(c.exemplar.profiles.get(name, [])) or None if c.exemplar else None
            )
        )

    is_wordless = summary.model.schema.form == "vectors" and not summary.model.schema.text
    templates = {
        "template": (str, column(lambda c: (c.exemplar and c.exemplar.template) or c.name))
    }
    profiled = dict.fromkeys(name for c in explained if c.exemplar for name in c.exemplar.profiles)
    columns: dict[str, tuple[Any, Any]] = {
        "cluster": (int, numbers),
        "size": (None, summary.sizes[numbers]),
        "share": (float, summary.sizes[numbers] / summary.n_rows),
        "name": (str, column(lambda c: c.name)),
        "traits": (str, column(lambda c: "; ".join(map(rate_text, c.traits)))),
        "typical_row": (
            str,
            column(
                lambda c: (
                    (
                        (e := c.exemplar)
                        and not is_wordless
                        and row_text(e.items, e.cells, e.n_omitted)
                    )
                    or None
                )
            ),
        ),
        "rule": (str, column(lambda c: c.rule)),
        "precision": (float, column(lambda c: c.precision)),
        "recall": (float, column(lambda c: c.recall)),
        "measured_on": (
            float if isinstance(summary.n_measured, float) else int,
            column(lambda c: c.measured_on, summary.n_measured),
        ),
        "note": (str, column(lambda c: c.note, summary.note)),
        "stability": (float, [summary.stabilities[number] for number in numbers.tolist()]),
        **(templates if summary.model.schema.is_log else {}),
        **{f"profile_{name}": (str, profile(name)) for name in profiled},
    }
    return pl.DataFrame([pl.Series(name, values, kind) for name, (kind, values) in columns.items()])
