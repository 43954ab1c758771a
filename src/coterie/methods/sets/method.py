"""The default for sets."""

from typing import Any

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.sets.building import build
from coterie.methods.sets.leaves import SetLeaves
from coterie.methods.sets.search import find_clusters

LEAVES = SetLeaves


def learn(
    sample: Sample[Baskets], n_clusters: int | None, columns: Any
) -> tuple[SetLeaves, Dendrogram, int]:
    return build(sample, find_clusters(sample, n_clusters), n_clusters)
