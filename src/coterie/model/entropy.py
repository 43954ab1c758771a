"""The stages of the entropy-trend method: cut the columns into a grid, and assign rows to cells."""

import dataclasses

from msgspec.structs import replace

from coterie.data.batches import Batches
from coterie.data.schema import Schema
from coterie.methods.entropy.grid import Grid
from coterie.model.model import Model, assign_rows, with_none
from coterie.model.settings import EntropySettings


def record_type(settings: EntropySettings) -> type[Grid]:
    return Grid


def fit(settings: EntropySettings, schema: Schema, batches: Batches) -> Model[Grid]:
    n_clusters = None if settings.n_clusters is None else int(settings.n_clusters)
    tolerance = None if settings.tolerance is None else float(settings.tolerance)
    grid = Grid.learn(batches, len(schema.names), n_clusters, tolerance, settings.pca)
    assignments, tally = assign_rows(grid, batches)
    return Model(settings, schema, grid, with_none(grid.cluster_of_cell()), tally, assignments)


def recut(model: Model[Grid], n_clusters: int) -> Model[Grid]:
    grid = model.micro_clusters
    if n_clusters > grid.n_micro_clusters:
        raise ValueError(
            f"The stored steps end at {grid.n_micro_clusters} clusters. "
            f"Fit again with n_clusters={n_clusters}."
        )
    grid = replace(grid, step=grid.step_with(n_clusters))
    cluster_of = with_none(grid.cluster_of_cell())
    return dataclasses.replace(model, micro_clusters=grid, cluster_of=cluster_of)
