"""The stages of CABOSFV: scan the rows once (steps 1 to 4), and keep the large clusters (5)."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.batches import Batches, Labels
from coterie.data.schema import Schema
from coterie.data.tally import Tally
from coterie.methods.cabosfv.clusters import InitialClusters
from coterie.methods.cabosfv.scan import add_rows, add_vectors
from coterie.methods.cabosfv.vector import Vectors
from coterie.model.model import Model, with_none
from coterie.model.settings import CabosfvSettings

Fitted = Model[InitialClusters]


def record_type(settings: CabosfvSettings) -> type[InitialClusters]:
    return InitialClusters


def fit(settings: CabosfvSettings, schema: Schema, batches: Batches) -> Fitted:
    vectors, assignments, tally = _scan(None, batches, _threshold(settings))
    return Model(settings, schema, *_keep_large(vectors, settings), tally, assignments)


def update(model: Fitted, batches: Batches) -> Fitted:
    before, threshold = model.micro_clusters.vectors, _threshold(model.settings)
    vectors, assignments, tally = _scan(before, batches, threshold)
    return _continued(model, vectors, assignments, tally)


def merge(model: Fitted, other: Fitted) -> Fitted:
    threshold = _threshold(model.settings)
    if _threshold(other.settings) > threshold:
        raise ValueError("The other model has a higher threshold, so its clusters may not pass.")
    ours, theirs = model.micro_clusters.vectors, other.micro_clusters.vectors
    vectors, places = add_vectors(ours, theirs, threshold)
    return _continued(model, vectors, None, other.tally.moved(places, vectors.n_micro_clusters))


def _continued(model: Fitted, vectors: Vectors, assignments: Labels | None, added: Tally) -> Fitted:
    clusters, cluster_of = _keep_large(vectors, model.settings, model.cluster_of[:-1])
    return replace(
        model,
        micro_clusters=clusters,
        cluster_of=cluster_of,
        tally=model.tally + added,
        assignments=assignments,
        overlap=_overlap(model, cluster_of),
    )


def _overlap(model: Fitted, cluster_of: np.ndarray) -> Any:
    """`Model.overlap`. It is sparse, since there can be a cluster for every other row."""
    from scipy.sparse import csr_array

    before, after = model.cluster_of, with_none(cluster_of[: len(model.cluster_of) - 1])
    shape = before.max() + 2, cluster_of.max() + 2
    return csr_array((model.tally.counts, (before % shape[0], after % shape[1])), shape)


def _threshold(settings: Any) -> Fraction:
    return Fraction(str(settings.threshold))


def _keep_large(
    vectors: Vectors, settings: Any, earlier: np.ndarray | tuple[()] = ()
) -> tuple[InitialClusters, np.ndarray]:
    """Clusters keep their `earlier` numbers, and those newly large enough take the next ones."""
    clusters = InitialClusters(vectors, str(_threshold(settings)), int(settings.min_cluster_size))
    cluster_of = np.full(vectors.n_micro_clusters, -1)
    cluster_of[: len(earlier)] = earlier
    new = clusters.kept[cluster_of[clusters.kept] < 0]
    cluster_of[new] = cluster_of.max(initial=-1) + 1 + np.arange(len(new))
    return clusters, with_none(cluster_of)


def _scan(before: Any, batches: Batches, threshold: Fraction) -> tuple[Vectors, Labels, Tally]:
    if hasattr(batches, "each"):
        return _scan_shards(before, batches, threshold)
    vectors = before

    def place(rows: Baskets) -> np.ndarray:
        nonlocal vectors
        vectors, assignments = add_rows(vectors or Vectors.none(rows.items), rows, threshold)
        return assignments

    assignments, tally = batches.assign(
        place, lambda rows, found: Tally.of(rows, found, vectors.n_micro_clusters)
    )
    return vectors, assignments, tally


def _scan_shards(vectors: Any, shards: Any, threshold: Fraction) -> tuple[Vectors, Labels, Tally]:
    """Scan each of Dask's partitions where it lives, then scan their clusters in order."""
    finders = []
    for shard in shards.each(lambda rows: _scan_alone(rows, threshold)[0]):
        vectors, places = add_vectors(vectors or Vectors.none(shard.items), shard, threshold)
        finders.append(partial(_place_shard, threshold, with_none(places)))
    summarise = partial(Tally.of, n_micro_clusters=vectors.n_micro_clusters)
    return vectors, *shards.assign(finders, summarise)


def _scan_alone(rows: Baskets, threshold: Fraction) -> tuple[Vectors, np.ndarray]:
    return add_rows(Vectors.none(rows.items), rows, threshold)


def _place_shard(threshold: Fraction, places: np.ndarray, rows: Baskets) -> np.ndarray:
    return places[_scan_alone(rows, threshold)[1]]
