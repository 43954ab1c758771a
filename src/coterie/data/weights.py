"""How much each row counts."""

from typing import Any

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.table import Table
from coterie.errors import DataError, RowError


def with_weights[R: Baskets | Table](rows: R, sample_weight: Any) -> R:
    """Rows with the user's weights: a number for each row, or the name of a passthrough column."""
    if sample_weight is None:
        return rows
    source = "sample_weight"
    if isinstance(sample_weight, str):
        source = f"column {sample_weight!r}"
        column = (
            rows.passthrough.columns.get(sample_weight) if rows.passthrough is not None else None
        )
        if column is None:
            raise DataError(f"The weights are in {source}, which these rows do not have.")
        sample_weight = column.values if column.kind == "number" else "not numbers"
    try:
        weights = np.array(sample_weight, np.float64)
    except TypeError, ValueError:
        raise DataError(f"Weights must be numbers, and {source} holds something else.") from None
    if weights.shape != (len(rows),):
        raise DataError(
            f"There are {len(rows):,} rows, but {source} has the shape {weights.shape}. "
            "Give one weight for each row. For Dask or a scan, name a column of weights."
        )
    if len(wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        found = "missing" if np.isnan(weights[wrong[0]]) else f"{weights[wrong[0]]:g}"
        raise RowError(
            int(wrong[0]),
            f"has a weight that is {found}, in {source}. Weights are finite and at least 0.",
        )
    return rows.replace(weights=weights)  # type: ignore[return-value]
