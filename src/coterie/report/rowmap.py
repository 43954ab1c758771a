"""A map of the rows: two coordinates for each, so that similar rows lie close."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.data.table import Table
from coterie.explain.features import standardised
from coterie.explain.learning import features_of
from coterie.kernels.neighbours import nearest_neighbours
from coterie.kernels.pca import principal_axes
from coterie.kernels.threads import serial_blas
from coterie.model.explanation import MOST_EXPLAINED
from coterie.model.model import Model

MOST_POINTS = 2_500  # more would only overprint, and neighbours cost the square of this
MOST_DIMENSIONS = 512
VECTOR_AXES = 48  # principal axes of embeddings, beyond which is mostly noise
FARTHEST = 4  # standard deviations: one wild cell must not decide a row's neighbours
NEIGHBOURS = 12
STRANGERS = 8  # that push each point in each step
STEPS = 150
MOST_LABELLED = 30
LABEL_GAP = 0.05  # of the map's width: a label nearer than this to another is left out

# Eight colours that stay apart under the common kinds of colour blindness, on white and on black.
# The five shapes cycle at another pace, so that forty clusters have a look of their own.
COLOURS = ("#4c9be8", "#f2a531", "#2fb68f", "#dd8cc0", "#ee6f43", "#85d3f2", "#cfc43a", "#9a8af0")
SHAPES = ("o", "s", "^", "D", "v")  # as matplotlib names them
NO_CLUSTER_COLOUR = "#9aa0a8"


def colour(cluster: int) -> str:
    return NO_CLUSTER_COLOUR if cluster < 0 else COLOURS[cluster % len(COLOURS)]


def shape(cluster: int) -> str:
    return SHAPES[max(cluster, 0) % len(SHAPES)]


@dataclass(frozen=True)
class RowMap:
    rows: Rows
    points: np.ndarray  # (rows, 2)
    labels: np.ndarray
    axes: tuple[str, ...]  # the columns, if the table has just two

    def scaled(self) -> np.ndarray:
        """The points in the unit square."""
        low, high = self.points.min(axis=0) / 2, self.points.max(axis=0) / 2  # halves stay finite
        return np.where(
            high > low, (self.points / 2 - low) / np.where(high > low, high - low, 1), 0.5
        )

    def anchors(self) -> dict[int, int]:
        """A point to label for each large cluster: where its rows lie thickest, given room."""
        places = self.scaled() @ [1, 1j]
        clusters, sizes = np.unique(self.labels[self.labels >= 0], return_counts=True)
        anchors: dict[int, int] = {}
        for cluster in clusters[np.argsort(-sizes, kind="stable")][:MOST_LABELLED].tolist():
            own = np.flatnonzero(self.labels == cluster)[:: max(sizes.max() // 500, 1)]
            crowding = np.exp(-np.abs(places[own, None] - places[own]) / LABEL_GAP).sum(axis=1)
            gaps = np.abs(places[own, None] - places[list(anchors.values())])
            if (free := (gaps > LABEL_GAP).all(axis=1)).any():
                anchors[cluster] = int(own[(crowding * free).argmax()])
        return anchors


def map_rows(model: Model[Any], examples: Examples | None) -> RowMap | None:
    if examples is None:
        return None
    random = np.random.default_rng(0)
    chosen = random.permutation(len(examples.rows))[:MOST_POINTS]
    rows, labels = examples.rows.take(chosen), examples.groups[chosen]
    if (
        model.schema.form == "table"
        and isinstance(rows, Table)
        and (axes := _two_columns(rows, model))
    ):
        points = rows.numbers(axes)
        if (known := np.isfinite(points).all(axis=1)).any():
            return RowMap(rows.take(np.flatnonzero(known)), points[known], labels[known], axes)
    with serial_blas():
        vectors = (
            _directions(rows) if model.schema.form == "vectors" else _vectors(rows, labels, model)
        )
        places = _lay_out(_start(vectors, random), _neighbours(vectors, random), random)
    return RowMap(rows, np.column_stack([places.real, places.imag]), labels, ())


def _two_columns(table: Table, model: Model[Any]) -> tuple[str, ...]:
    kinds = zip(table.names, table.kinds, strict=True)
    used = {name: kind for name, kind in kinds if name not in model.micro_clusters.columns_left_out}
    return tuple(used) if list(used.values()) == ["number"] * 2 else ()


def _vectors(rows: Rows, labels: np.ndarray, model: Model[Any]) -> np.ndarray:
    """The rows as numbers, each weighed by how much of its spread lies between the clusters."""
    largest = np.argsort(-model.sizes, kind="stable")[:MOST_EXPLAINED].tolist()
    features = features_of(model, Examples(rows.replace(weights=None), labels, len(rows)), largest)
    n_items, sizes = len(features.items), np.maximum(features.sizes, 1)[:, None]
    rates = features.totals[:n_items] / len(rows)
    between = ((features.counts[:, :n_items] - sizes * rates) ** 2 / sizes).sum(axis=0)
    discriminative = np.argsort(-between, kind="stable")[:MOST_DIMENSIONS]
    columns = [features.matrix[:, discriminative].toarray().astype(float)]
    for column in features.ordered if isinstance(rows, Table) else ():
        columns.append(standardised(column.values[:, None].astype(float)).clip(-FARTHEST, FARTHEST))
    vectors = np.hstack(columns)
    if np.ptp(features.groups):
        sums = features.members @ standardised(vectors)
        vectors *= np.sqrt((sums**2 / sizes).sum(axis=0) / len(rows))
    if not isinstance(rows, Table):  # long rows would be far from all others
        vectors = _unit(vectors)
    return (vectors - vectors.mean(axis=0)).astype(np.float32)


def _directions(rows: Any) -> np.ndarray:
    """Embeddings along their principal axes, at unit length."""
    vectors = _unit(rows.matrix.astype(np.float32))
    vectors -= vectors.mean(axis=0)
    return _unit(vectors @ principal_axes(vectors, VECTOR_AXES))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _neighbours(vectors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if len(vectors) == 1:
        return np.zeros((1, 1), int)
    # Without this, all copies of a row would cling to the same few of them.
    jitter = (0.01 * np.sqrt((vectors**2).sum() / len(vectors)) or 1) * random.random(
        (len(vectors), 2)
    )
    points = np.hstack([vectors, jitter], dtype=np.float32)
    return nearest_neighbours(points, min(NEIGHBOURS, -(-len(vectors) // 4)))[0]


def _start(vectors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The first two principal components as complex numbers, which keep the broad picture."""
    padded = np.pad(vectors, [(0, 2), (0, 2)])
    components = (padded @ principal_axes(padded, 2))[:-2].astype(float)
    return (3 * standardised(components) + random.normal(0, 0.05, components.shape)) @ [1, 1j]


def _lay_out(places: np.ndarray, neighbours: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Neighbours pull and strangers push, as in LargeVis and UMAP, with all points moving at once.

    scikit-learn's t-SNE would take many times as long as the fit that the map shows.
    """
    n_points, pulled = len(places), neighbours.ravel()
    for pace in np.linspace(1, 0.02, STEPS):
        offsets = places[neighbours] - places[:, None]
        pulls = offsets / (1 + offsets.real**2 + offsets.imag**2)
        moves = pulls.sum(axis=1)
        moves -= np.bincount(pulled, pulls.real.ravel(), n_points)
        moves -= 1j * np.bincount(pulled, pulls.imag.ravel(), n_points)
        offsets = places[:, None] - places[random.integers(n_points, size=(n_points, STRANGERS))]
        squares = offsets.real**2 + offsets.imag**2
        pushes = offsets / ((0.05 + squares) * (1 + squares))
        places = places + pace * (moves / neighbours.shape[1] + pushes.sum(axis=1))
    return places
