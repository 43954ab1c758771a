"""The geometry of the report's drawings, for its template to turn into SVG."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.explain.wording import rough_text
from coterie.methods.interface import Trend
from coterie.report.rowmap import RowMap, shape

MAP_SIZE, MAP_MARGIN = np.array([1200, 960]), 44
TREND_SIZE = 520, 230
TREND_LEFT, TREND_RIGHT, TREND_TOP, TREND_BOTTOM = 62, 500, 28, 182
MOST_STEPS = 600  # of a trend: about one for each pixel
LOGARITHMIC_FROM = 30  # clusters. The first few steps matter most, and must not be squeezed.


def mark(cluster: int, radius: float) -> str:
    """A path that draws the cluster's shape about the current point."""
    r, wide = round(radius), round(1.3 * radius)
    return {
        "o": f"m-{r} 0a{r} {r} 0 1 0 {2 * r} 0a{r} {r} 0 1 0-{2 * r} 0",
        "s": f"m-{r - 1}-{r - 1}v{2 * r - 2}h{2 * r - 2}v-{2 * r - 2}z",
        "^": f"m0-{wide}l-{wide} {wide + r}h{2 * wide}z",
        "D": f"m0-{wide}l-{wide} {wide} {wide} {wide} {wide}-{wide}z",
        "v": f"m0 {wide}l{wide}-{wide + r}h-{2 * wide}z",
    }[shape(cluster)]


@dataclass(frozen=True)
class MapChart:
    paths: dict[int, str]  # by cluster, and under -1 all other rows
    labels: list[tuple[int, ...]]  # cluster, x, y
    axes: list[tuple[str, str, str]]  # column, least value, greatest value
    n_points: int
    size: tuple[int, ...] = tuple(MAP_SIZE.tolist())


def map_chart(rowmap: RowMap, clusters: list[int]) -> MapChart:
    places = _places(rowmap)
    radius = float(np.clip(220 / np.sqrt(len(places)), 5, 12))
    drawn = np.where(np.isin(rowmap.labels, clusters), rowmap.labels, -1)
    paths = {
        cluster: "".join(f"M{x} {y}{mark(cluster, radius)}" for x, y in places[own].tolist())
        for cluster in [-1, *clusters]
        if (own := drawn == cluster).any()
    }
    labels = [(c, *places[point].tolist()) for c, point in rowmap.anchors().items() if c in paths]
    axes = [
        (name, rough_text(float(values.min())), rough_text(float(values.max())))
        for name, values in zip(rowmap.axes, rowmap.points.T, strict=False)
    ]
    return MapChart(paths, labels, axes, len(places))


def dots(rowmap: RowMap, labels: np.ndarray, clusters: list[int]) -> dict[int, str]:
    """The same map under other labels, in few bytes: a path of round dots for each cluster."""
    places, drawn = _places(rowmap), np.where(np.isin(labels, clusters), labels, -1)
    return {
        cluster: "".join(f"M{x} {y}h0" for x, y in places[drawn == cluster].tolist())
        for cluster in np.unique(drawn).tolist()
    }


def _places(rowmap: RowMap) -> np.ndarray:
    upright = rowmap.scaled() * [1, -1] + [0, 1]
    return np.round(MAP_MARGIN + upright * (MAP_SIZE - 2 * MAP_MARGIN)).astype(int)


@dataclass(frozen=True)
class DendrogramChart:
    order: list[int]  # the clusters from the top, one unit apart
    path: str  # from the root at x = 0 to the clusters at x = 100


def dendrogram_chart(joins: list[tuple[int, int]]) -> DendrogramChart | None:
    if len(joins) < 2:
        return None
    members = {cluster: [cluster] for pair in joins for cluster in pair}
    for kept, joined in joins:
        members[kept] += members.pop(joined)
    order = [cluster for each in members.values() for cluster in each]
    tips, path = {cluster: (100.0, place + 0.5) for place, cluster in enumerate(order)}, ""
    for step, (kept, joined) in enumerate(joins, 1):
        x, (x1, y1), (x2, y2) = 100 - 100 * step / len(joins), tips[kept], tips[joined]
        path += f"M{x1:.1f} {y1:.2f}H{x:.1f}V{y2:.2f}H{x2:.1f}"
        tips[kept] = x, (y1 + y2) / 2
    return DendrogramChart(order, path)


@dataclass(frozen=True)
class TrendChart:
    name: str
    points: list[list[float]]
    cut: int  # the number of clusters
    cut_x: float
    cut_y: float | None  # None if the method did not weigh that number
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    size: tuple[int, int] = TREND_SIZE
    frame: tuple[int, int, int, int] = (TREND_LEFT, TREND_RIGHT, TREND_TOP, TREND_BOTTOM)


def trend_chart(trend: Trend | None, cut: int) -> TrendChart | None:
    if trend is None or not len(trend.clusters) or not cut:
        return None
    order = np.argsort(trend.clusters, kind="stable")
    counts, scores = trend.clusters[order], trend.scores[order]
    fewest, most = min(int(counts[0]), cut), max(int(counts[-1]), cut)
    if most >= LOGARITHMIC_FROM:
        factors = (1, 2, 5) if most < 1000 else (1,)
        ticks = np.outer(10.0 ** np.arange(len(str(most))), factors).ravel()
    else:
        ticks = _even_ticks(fewest, most, 8)
    scale = np.log if most >= LOGARITHMIC_FROM else np.asarray

    def x_of(count: Any) -> np.ndarray:
        return np.interp(scale(count), scale([fewest, most]), [TREND_LEFT, TREND_RIGHT]).round(1)

    def y_of(score: Any) -> np.ndarray:
        return np.interp(score, [scores.min(), scores.max()], [TREND_BOTTOM, TREND_TOP]).round(1)

    shown = np.unique(np.geomspace(1, len(counts), MOST_STEPS).round().astype(int)) - 1
    at_cut = scores[counts == cut]
    return TrendChart(
        trend.name,
        np.column_stack([x_of(counts[shown]), y_of(scores[shown])]).tolist(),
        cut,
        float(x_of(cut)),
        float(y_of(at_cut[0])) if len(at_cut) else None,
        [(float(x_of(t)), f"{t:,.0f}") for t in ticks if fewest <= t <= most and t % 1 == 0],
        [(float(y_of(t)), f"{t:.4g}") for t in _even_ticks(scores.min(), scores.max(), 5)],
    )


def _even_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Multiples of 1, 2 or 5 times a power of ten."""
    if not 0 < (span := high - low) < np.inf:
        return np.array([low])
    steps = 10 ** np.floor(np.log10(span / most)) * np.array([1, 2, 5, 10])
    step = steps[(steps >= span / most).argmax()]
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
