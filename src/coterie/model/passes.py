"""The pass that assigns every row, and the second look at the rows that it leaves over."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.batches import Batches, Labels
from coterie.data.sample import Sample
from coterie.data.tally import Tally
from coterie.errors import DataError
from coterie.kernels.threads import serial_blas
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.learning import second_look
from coterie.methods.engine.subsampling import FEWEST_DRAWN, WORKING_ROWS
from coterie.model.spaces import SpaceMaker
from coterie.model.stand_ins import pooled

SEARCHED_ROWS = 4 * WORKING_ROWS
MOST_LOOKS = 3  # each later one costs a pass over the rows


@dataclass(frozen=True)
class _Seen:
    """What a pass leaves behind. Those of batches add."""

    tally: Tally
    far: Sample[Any] | None

    @classmethod
    def of(cls, n_micro_clusters: int, rows: Rows, assignments: np.ndarray) -> _Seen:
        far, tally = np.flatnonzero(assignments < 0), Tally.of(rows, assignments, n_micro_clusters)
        return cls(tally, Sample.of(rows.take(far)) if len(far) else None)

    def __add__(self, other: _Seen) -> _Seen:
        both = self.far + other.far if self.far and other.far else self.far or other.far
        return _Seen(self.tally + other.tally, both)


class Pass(NamedTuple):
    dendrogram: Dendrogram[Any]
    assignments: Labels
    tally: Tally
    far: Sample[Any] | None  # of the rows in no cluster

    @classmethod
    def over(cls, batches: Batches, dendrogram: Dendrogram[Any]) -> Pass:
        summarise = partial(_Seen.of, dendrogram.n_micro_clusters)
        assignments, seen = batches.assign(dendrogram.assign, summarise)
        return cls(dendrogram, assignments, seen.tally, seen.far)


def with_far_groups(
    seen: Pass, batches: Batches, sample: Sample[Any], make_space: SpaceMaker, fewest: int
) -> Pass:
    """Learn from the far rows, beside as many ordinary ones, until those left are scattered."""
    while seen.far and seen.far.copies.sum() >= fewest and len(seen.dendrogram.looks) < MOST_LOOKS:
        far = seen.far.head(WORKING_ROWS // 2)
        both = pooled(
            [far, _of_each_cluster(sample, seen.dendrogram, max(len(far), FEWEST_DRAWN))],
            evenly=True,
        )
        wider = seen.dendrogram
        with serial_blas(), suppress(DataError):  # so few rows may share no item
            wider = second_look(wider, make_space(both, fewest, WORKING_ROWS))
        if wider is seen.dendrogram:
            break
        seen = Pass.over(batches, wider)
    return seen


def _of_each_cluster(sample: Sample[Any], dendrogram: Dendrogram[Any], count: int) -> Sample[Any]:
    """Rows from all clusters in turn, or the fringe of a small one would seem a group apart."""
    sample = sample.head(SEARCHED_ROWS)
    clusters = np.append(dendrogram.cut(dendrogram.n_found), -1)[dendrogram.assign(sample.rows)]
    order = np.argsort(clusters, kind="stable")[np.sum(clusters < 0) :]
    turns = np.arange(len(order)) - np.searchsorted(clusters[order], clusters[order])
    return sample.take(order[np.argsort(turns, kind="stable")[:count]])
