"""A first look at the rows, which says how to search them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.methods.sets.seeds import seeded
from coterie.methods.sets.smoothing import Smoothing
from coterie.methods.sets.weighted import TINY, WeightedRows, entropy

MOST_GROUPS = 64
GROUP_ROWS = 8  # fewer would make any rows look alike
SMOOTHING = Smoothing(0.5)  # between those of sparse and dense rows
TEMPLATED = 0.6  # share of the items' entropy that the groups explain
BURSTY = 1.15  # independent items keep the variance of a row's length under its mean
BURSTY_WITHIN = 0.7  # the same within groups, which take up some of it on short rows
COMMON = 0.15  # share of the rows that hold a typical item, from which rows count as dense


@dataclass(frozen=True)
class Survey:
    templated: bool  # rows all but repeat each other, as log lines do
    bursty: bool  # items come in runs, as in documents and baskets, so no mixture fits
    sparse: bool  # items are rare, so a group's summary misses many of its next row's

    @classmethod
    def of(cls, rows: WeightedRows) -> Self:
        count = int(np.clip(len(rows) // GROUP_ROWS, 2, MOST_GROUPS))
        labels = rows.moved(seeded(rows, count, 0), SMOOTHING, 2)
        summaries, _ = rows.summarise(labels)
        uncertainty = max(entropy(rows.background) - np.log(rows.length), TINY)
        if summaries.information() > TEMPLATED * uncertainty:
            return cls(templated=True, bursty=False, sparse=False)

        weights = rows.weights * (labels >= 0)
        means = (np.bincount(labels + 1, weights * rows.lengths)[1:] / summaries.sizes)[labels]
        within = np.average((rows.lengths - means) ** 2 / means, weights=weights)
        overall = np.average((rows.lengths - rows.length) ** 2, weights=weights) / rows.length
        bursty = overall > BURSTY and within > BURSTY_WITHIN
        commonness = rows.length * rows.background @ rows.background
        return cls(templated=False, bursty=bool(bursty), sparse=bool(bursty or commonness < COMMON))
