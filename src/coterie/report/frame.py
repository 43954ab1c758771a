"""The summary as a data frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coterie.explain.summary import Cluster, Summary, profile_text, rate_text, row_text


def as_frame(summary: Summary) -> Any:
    """A row for each cluster, built by column since there may be a great many."""
    numbers, explained = summary.numbers, summary.explained
    places = np.searchsorted(numbers, [each.cluster for each in explained]).tolist()

    def column(value: Callable[[Cluster], Any], otherwise: Any = None) -> list[Any]:
        values = [otherwise] * len(numbers)
        for place, each in zip(places, explained, strict=True):
            found = value(each)  # a frame's text is UTF-8, which has no lone surrogates
            is_text = isinstance(found, str)
            values[place] = found.encode(errors="backslashreplace").decode() if is_text else found
        return values

    def profile(name: str) -> list[str | None]:
        return column(
            lambda c: (
                profile_text(c.exemplar.profiles.get(name, [])) or None if c.exemplar else None
            )
        )

    profiled = dict.fromkeys(name for c in explained if c.exemplar for name in c.exemplar.profiles)
    columns: dict[str, tuple[Any, Any]] = {
        "cluster": (int, numbers),
        "size": (int, summary.sizes[numbers]),
        "share": (float, summary.sizes[numbers] / summary.n_rows),
        "name": (str, column(lambda c: c.name)),
        "traits": (str, column(lambda c: "; ".join(map(rate_text, c.traits)))),
        "typical_row": (str, column(lambda c: c.exemplar and row_text(c.exemplar))),
        "rule": (str, column(lambda c: c.rule)),
        "precision": (float, column(lambda c: c.precision)),
        "recall": (float, column(lambda c: c.recall)),
        "measured_on": (int, column(lambda c: c.measured_on, summary.n_measured)),
        "note": (str, column(lambda c: c.note, summary.note)),
        **{f"profile_{name}": (str, profile(name)) for name in profiled},
    }
    if summary.model.schema.from_pandas:
        import pandas as pd

        return pd.DataFrame(
            {
                name: pd.Series(values, dtype=object if kind is str else kind)
                for name, (kind, values) in columns.items()
            }
        )
    import polars as pl

    return pl.DataFrame([pl.Series(name, values, kind) for name, (kind, values) in columns.items()])
