"""The stages of the defaults: sample, learn micro-clusters and their dendrogram, cut, assign."""

import warnings
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from coterie.data import progress
from coterie.data.batches import Batches
from coterie.data.sample import Sample
from coterie.data.schema import Schema
from coterie.errors import FewerClustersWarning, require_rows
from coterie.kernels.threads import serial_blas
from coterie.methods.engine.dendrogram import Hierarchy
from coterie.model.model import Model, assign_rows, with_none
from coterie.model.numbering import adopted, by_size, inherited

Fitted = Model[Hierarchy[Any]]

FEWEST_NEW_ROWS = 5  # fewer rows of a new kind are strays, and not a cluster


def _method(settings: Any) -> Any:
    return import_module(f"coterie.methods.{'sets' if settings.takes_sets else 'tables'}.method")


def record_type(settings: Any) -> Any:
    return Hierarchy[_method(settings).LEAVES]  # type: ignore[misc]


def fit(settings: Any, schema: Schema, batches: Batches) -> Fitted:
    sample = batches.total("Sampling", Sample.of)
    require_rows(len(sample))
    hierarchy, groups = _learn(settings, sample, settings.n_clusters)
    assignments, tally = assign_rows(hierarchy, batches)
    cluster_of = with_none(by_size(groups, tally.counts[:-1]))
    return Model(settings, schema, hierarchy, cluster_of, tally, assignments)


def update(model: Fitted, batches: Batches) -> Fitted:
    sample = batches.total("Sampling", Sample.of)
    if len(sample):
        with serial_blas():
            leaves, is_new = model.micro_clusters.leaves.absorb(sample.rows)
        model = replace(model, micro_clusters=Hierarchy(leaves, model.micro_clusters.tree))
        if sample.copies[is_new].sum() >= FEWEST_NEW_ROWS:
            new = sample.take(np.flatnonzero(is_new))
            other, groups = _learn(model.settings, new, None)
            sizes = np.bincount(other.assign(new.rows) + 1, new.weights, len(groups) + 1)[1:]
            model = _graft(model, other, groups, sizes)[0]
    assignments, tally = assign_rows(model.micro_clusters, batches)
    return replace(model, tally=model.tally + tally, assignments=assignments)


def merge(model: Fitted, other: Fitted) -> Fitted:
    groups, sizes = other.cluster_of[:-1], other.tally.counts[:-1]
    model, places = _graft(model, other.micro_clusters, groups, sizes)
    added = other.tally.moved(places, model.micro_clusters.n_micro_clusters)
    return replace(model, tally=model.tally + added, assignments=None)


def recut(model: Fitted, n_clusters: int) -> Fitted:
    tree = model.micro_clusters.tree
    if n_clusters > tree.n_leaves:
        raise ValueError(
            f"The tree has {tree.n_leaves} leaves, too few for {n_clusters} clusters. "
            f"Fit again with n_clusters={n_clusters}."
        )
    groups = by_size(tree.cut(n_clusters), model.tally.counts[:-1])
    return replace(model, cluster_of=with_none(groups))


def _learn(
    settings: Any, sample: Sample[Any], asked: int | None
) -> tuple[Hierarchy[Any], np.ndarray]:
    """Micro-clusters and their dendrogram, and the group of each at the cut."""
    progress.report("Learning")
    with serial_blas():
        leaves, tree, n_clusters = _method(settings).learn(sample, asked, settings.columns)
    if asked is not None and asked > len(leaves):
        n_clusters = len(leaves)
        warnings.warn(
            f"{asked} clusters were asked for, "
            f"but the rows can be told apart into only {n_clusters}.",
            FewerClustersWarning,
            stacklevel=2,
        )
    return Hierarchy(leaves, tree), tree.cut(n_clusters)


def _graft(
    model: Fitted, other: Hierarchy[Any], groups: np.ndarray, sizes: np.ndarray
) -> tuple[Fitted, np.ndarray]:
    """Take in micro-clusters with their groups and sizes, and say where each went."""
    own, next_number = model.micro_clusters, len(model.sizes)
    with serial_blas():
        leaves, places = own.leaves.join(other.leaves)
    before = np.full(len(leaves), -1)
    before[: own.n_micro_clusters] = model.cluster_of[:-1]
    clusters = adopted(before, places, groups, sizes, next_number)
    tree = own.tree.graft(other.tree, places, clusters)
    if (asked := getattr(model.settings, "n_clusters", None)) is not None:  # the closest join
        cut, old = tree.cut(min(asked, len(leaves))), slice(own.n_micro_clusters)
        rows = before[old], cut[old], model.tally.counts[old]
        clusters = inherited(*rows, cut.max() + 1, next_number)[cut]
    grown = Hierarchy(leaves, tree)
    return replace(model, micro_clusters=grown, cluster_of=with_none(clusters)), places
