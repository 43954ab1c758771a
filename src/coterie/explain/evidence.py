"""All that explaining needs to know of a fitted model, whichever method fitted it."""

from dataclasses import dataclass

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.layout import Layout
from coterie.tree import Trend


@dataclass(frozen=True)
class Evidence:
    method: str
    layout: Layout
    sizes: np.ndarray  # rows in each cluster, by number; 0 for a number that a stream has retired
    n_outliers: int
    rows: Rows | None  # an even sample of the fitted rows; a loaded model has none
    labels: np.ndarray | None  # of those rows
    left_out: dict[str, str]  # columns that did not form clusters, and why
    trend: Trend | None
