"""Fit, update, merge and recut. Each returns a new model, and leaves its arguments as they were.

The work is in the module that a method's settings name: `defaults`, `cabosfv` or `entropy`.
"""

from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from coterie.data.batches import InMemory
from coterie.data.schema import Schema
from coterie.data.sources import as_batches
from coterie.errors import require_rows
from coterie.model.model import Model, check_weights
from coterie.model.settings import Settings, check_count


def stages_of(settings: Settings) -> ModuleType:
    """It is imported on demand, so that a run pays for one method's libraries only."""
    return import_module(f"coterie.model.{settings.stages}")


def fit(settings: Settings, data: Any, sample_weight: Any = None) -> Model[Any]:
    """Find the clusters of data in memory, in a stream or in Dask."""
    batches = as_batches(data)
    check_weights(batches, sample_weight)
    schema, rows = Schema.learn(
        data if batches is None else batches.first(),
        kind=settings.kind,
        columns=settings.columns,
        ignore=settings.ignore,
        text=getattr(settings, "text", None),
        embed=getattr(settings, "embed", None),
        sample_weight=sample_weight,
    )
    if batches is None:
        require_rows(len(rows))
        batches = InMemory(rows)
    batches.read = schema.reader(settings.name, None, sample_weight)
    del rows  # a stream holds one batch at a time
    return stages_of(settings).fit(settings, schema, batches)


def update(model: Model[Any], data: Any, sample_weight: Any = None) -> Model[Any]:
    """Take in more rows. The labels of the result are those of these rows."""
    if not hasattr(stages := stages_of(model.settings), "update"):
        raise ValueError(f"{model.settings.name} needs whole columns. Fit it again on all rows.")
    return stages.update(_before_change(model), model.batches(data, None, sample_weight))


def merge(model: Model[Any], other: Model[Any]) -> Model[Any]:
    """Take in a model that was fitted on other rows."""
    if other.settings.name != model.settings.name:
        raise ValueError(f"A {model.settings.name} cannot take in a {other.settings.name}.")
    model.schema.require_like(other.schema)
    return stages_of(model.settings).merge(_before_change(model), other)


def recut(model: Model[Any], n_clusters: int) -> Model[Any]:
    """Cut the same dendrogram at another level."""
    if not hasattr(stages := stages_of(model.settings), "recut"):
        raise ValueError(f"{model.settings.name} has no tree to cut anew.")
    check_count("n_clusters", n_clusters)
    settings = replace(model.settings, n_clusters=n_clusters)  # type: ignore[call-arg]
    unexplained = replace(model, settings=settings, explanation=None, earlier_explanation=None)
    return stages.recut(replace(unexplained, names={}, is_pinned=False), n_clusters)


def _before_change(model: Model[Any]) -> Model[Any]:
    """New rows alone are no fair sample to learn rules from, so a loaded model keeps its own."""
    earlier = model.earlier_explanation
    if model.tally.examples is None:
        earlier = model.explanation or earlier
    return replace(model, explanation=None, earlier_explanation=earlier, overlap=None)
