"""Invented rows that stand in for those which a model has seen, so that it can be fitted anew."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from coterie.data.column import Column
from coterie.data.hashing import splitmix
from coterie.data.sample import Sample
from coterie.data.table import MatrixTable, Table
from coterie.data.tally import Tally
from coterie.kernels.groupby import count_by
from coterie.kernels.threads import serial_blas
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.space import FEWEST_ROWS
from coterie.methods.engine.subsampling import WORKING_ROWS
from coterie.model.model import Model

POOLED_ROWS = 2 * WORKING_ROWS  # old and new together, unless small micro-clusters need more


@dataclass(frozen=True)
class StandIns:
    rows: Any
    owners: np.ndarray  # the micro-cluster of each
    weights: np.ndarray  # they add up to each micro-cluster's count
    tally: Tally  # of the model
    rate: float  # stand-ins for each row

    def sample(self) -> Sample[Any]:
        hashes = splitmix(np.arange(len(self.owners)))
        return Sample(
            self.rows.replace(weights=self.weights),
            hashes,
            np.ones(len(hashes), int),
            origins=self.owners,
        )

    def recounted(self, learned: Dendrogram[Any]) -> tuple[Tally, np.ndarray]:
        """The model's tally over new micro-clusters, and the one that each stand-in goes to."""
        places = learned.assign(self.rows, keep_far=True)
        counts = count_by(places, learned.n_micro_clusters, self.weights)
        counts = counts + self.tally.counts[-1] * (np.arange(len(counts)) == len(counts) - 1)
        if (examples := self.tally.examples) is not None:
            examples = replace(examples, groups=learned.assign(examples.rows))
        return Tally(counts, examples), places


def of(model: Model[Dendrogram[Any]], n_others: float) -> StandIns:
    """As many as make a fair share of a pool with so many other rows."""
    dendrogram, counts = model.micro_clusters, model.tally.counts[:-1]
    rate = min(POOLED_ROWS / (counts.sum() + n_others), 1)
    floor = np.minimum(counts, FEWEST_ROWS) if counts.dtype == np.int64 else FEWEST_ROWS
    drawn = np.maximum(np.round(rate * counts), floor * (counts > 0)).astype(int)
    random = np.random.default_rng(int(counts.sum()) % 2**32)
    with serial_blas():
        parts = [
            look.stand_ins(drawn[start : start + len(look)], random)
            for look, start in zip(dendrogram.looks, dendrogram.offsets, strict=False)
            if drawn[start : start + len(look)].any()
        ]
    if model.schema.kind == "table":
        parts = [_in_schema(part, model) for part in parts]
    owners = np.repeat(np.arange(len(counts)), drawn)
    turns = np.arange(len(owners)) - np.searchsorted(owners, owners)
    weights = counts[owners] / drawn[owners]
    if counts.dtype == np.int64:  # whole rows stay whole
        weights = (counts[owners] + turns) // drawn[owners] * 1.0
    return StandIns(_joined(parts), owners, weights, model.tally, rate)


def head_beside(sample: Sample[Any], earlier: StandIns) -> Sample[Any]:
    """Enough of a sample of new rows to be as dense as the stand-ins."""
    return sample.head(max(int(2 * earlier.rate * sample.weights.sum()), WORKING_ROWS // 4))


def pooled(samples: list[Sample[Any]], evenly: bool = False) -> Sample[Any]:
    """One sample of all their rows, shuffled, at their own weights or else `evenly`."""
    rows = _joined([sample.rows for sample in samples])
    hashes = splitmix(np.concatenate([s.hashes + np.uint64(n) for n, s in enumerate(samples)]))
    origins = np.concatenate(
        [
            np.full(len(s), -1) if s.origins is None else s.origins * len(samples) + n
            for n, s in enumerate(samples)
        ]
    )
    copies = np.concatenate([sample.copies for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples]) / copies
    rows = rows.replace(weights=None if evenly else weights, passthrough=None)
    order = np.argsort(hashes, kind="stable")
    return Sample(
        rows.take(order),
        hashes[order],
        copies[order],
        origins=None if evenly else origins[order].clip(-1),
    )


def _in_schema(rows: Table, model: Model[Dendrogram[Any]]) -> Table:
    """With every column that real rows have, each of its kind."""
    columns, zeros = [], np.zeros(len(rows), np.int32)
    for name, kind in zip(model.schema.names, model.schema.kinds, strict=True):
        constant = model.micro_clusters.constants.get(name)
        column = rows.columns.get(name) or (
            Column(name, "category", zeros, constant)
            if constant
            else Column(name, "category", zeros - 1)
        )
        if kind != "category" and column.kind == "category":
            values = np.append(column.categories.values.astype(float), np.nan)
            column = Column(name, kind, values[column.values])
        columns.append(replace(column, kind=kind))
    if all(column.kind == "number" for column in columns):
        return MatrixTable(
            np.column_stack([column.values for column in columns]), model.schema.names
        )
    return Table(columns)


def _joined(parts: list[Any]) -> Any:
    return reduce(lambda first, second: first.followed_by(second), parts)
