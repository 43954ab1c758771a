"""A fitted model, whichever method fitted it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.batches import Batches, InMemory, Labels
from coterie.data.sample import Examples
from coterie.data.schema import Schema
from coterie.data.sources import as_batches
from coterie.data.tally import Tally
from coterie.errors import DataError
from coterie.kernels.groupby import count_by, looked_up
from coterie.methods.interface import MicroClusters, Structure
from coterie.model.explanation import Explanation
from coterie.model.settings import Settings


@dataclass(frozen=True, eq=False)
class Model[M: MicroClusters]:
    """A row is assigned to a micro-cluster, and `cluster_of` maps those to clusters.

    Sizes, labels, explanations and the model file are built on that alone.
    """

    settings: Settings
    schema: Schema
    micro_clusters: M
    cluster_of: np.ndarray  # int32 by micro-cluster, and last -1, so that none maps to none
    tally: Tally  # the rows in each micro-cluster, and some of them; a loaded model has no rows
    assignments: Labels | None = None  # the micro-cluster of each row last fitted; never saved
    explanation: Explanation | None = None  # None until it is learned
    earlier_explanation: Explanation | None = None  # of a loaded model that has taken in rows
    reading: Mapping[str, Any] = field(default_factory=dict)  # how its file of rows was read
    names: Mapping[int, str] = field(default_factory=dict)  # that the user gave, by cluster
    overlap: Any = None  # after an update: earlier rows by number before and after, maybe sparse
    is_pinned: bool = False  # the user has named or combined clusters, so no update redraws them

    @cached_property
    def sizes(self) -> np.ndarray:
        """The rows in each cluster, by number. A number that an update has retired has 0."""
        return count_by(self.cluster_of, int(self.cluster_of.max()) + 1, self.tally.counts)[:-1]

    @property
    def n_clusters(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def n_outliers(self) -> int:
        return round(self.tally.counts[self.cluster_of < 0].sum())

    @cached_property
    def structure(self) -> Structure | None:
        return self.micro_clusters.structure(self.cluster_of)

    @cached_property
    def stability(self) -> np.ndarray | None:
        return self.micro_clusters.stability(self.cluster_of)

    @cached_property
    def labels(self) -> Labels | None:
        """The cluster of each row last fitted."""
        if self.assignments is None:
            return None
        if isinstance(self.assignments, np.ndarray):
            return looked_up(self.cluster_of, self.assignments)
        return self.assignments.map_blocks(self.cluster_of.take, dtype=np.int32)

    @property
    def examples(self) -> Examples | None:
        """An even sample of the fitted rows, with their clusters."""
        kept = self.tally.examples
        return kept and Examples(kept.rows, self.cluster_of[kept.groups], kept.n_seen)

    @property
    def labeller(self) -> Callable[[Rows], np.ndarray]:
        """From rows to their clusters. It holds no rows, so it is light to send to workers."""
        return partial(self.micro_clusters.label, cluster_of=self.cluster_of)

    def batches(
        self, data: Any, needed: Sequence[str] | None = None, sample_weight: Any = None
    ) -> Batches:
        """New data, read as the fitted rows were. By default it must have all their columns."""
        read, batches = (
            self.schema.reader(self.settings.name, needed, sample_weight),
            as_batches(data),
        )
        check_weights(batches, sample_weight)
        batches = batches or InMemory(read(data))
        batches.read = read
        return batches

    def predict(self, data: Any) -> Labels:
        """The cluster of each row, or -1. It is lazy for Dask, and on disk for a stream."""
        return self.batches(data, self.micro_clusters.columns).map(self.labeller)


def check_weights(batches: Batches | None, sample_weight: Any) -> None:
    if batches is not None and not isinstance(sample_weight, str | None):
        raise DataError("For Dask or a scan, give sample_weight as the name of a column.")


def with_none(cluster_of: np.ndarray) -> np.ndarray:
    """Clusters by micro-cluster, in the form of `Model.cluster_of`."""
    return np.append(cluster_of, -1).astype(np.int32)


def assign_rows(micro_clusters: MicroClusters, batches: Batches) -> tuple[Labels, Tally]:
    """The pass that puts every row in a micro-cluster."""
    summarise = partial(Tally.of, n_micro_clusters=micro_clusters.n_micro_clusters)
    return batches.assign(micro_clusters.assign, summarise)
