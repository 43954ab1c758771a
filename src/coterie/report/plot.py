"""The map of the rows, drawn with matplotlib."""

import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from coterie.explain.summary import Summary
from coterie.explain.wording import harmless
from coterie.report.rowmap import colour, map_rows, shape

MOST_DRAWN = 100  # clusters with marks of their own
MOST_IN_LEGEND = 16
LONGEST_NAME = 60


def plot_map(summary: Summary, axes: Axes | None) -> Axes:
    if (rowmap := map_rows(summary.model, summary.examples)) is None:
        raise ValueError("A loaded model has no rows to draw. Pass data, as in plot(data).")
    if axes is None:
        _, axes = pyplot.subplots(figsize=(9.5, 5.5), layout="constrained")
    clusters = summary.largest(MOST_DRAWN)
    area = float(np.clip(12_000 / len(rowmap.labels), 8, 40))

    def draw(cluster: int, own: np.ndarray) -> Artist:
        x, y = rowmap.points[own].T
        return axes.scatter(x, y, area, color=colour(cluster), marker=shape(cluster), linewidths=0)

    draw(-1, ~np.isin(rowmap.labels, [each.cluster for each in clusters]))
    marks = [draw(each.cluster, rowmap.labels == each.cluster) for each in clusters]
    for cluster, point in rowmap.anchors().items():
        badge = {"boxstyle": "round", "facecolor": colour(cluster), "edgecolor": "black"}
        x, y = rowmap.points[point]
        axes.text(x, y, str(cluster), color="black", ha="center", va="center", bbox=badge)
    names = [harmless(f"{each.cluster}  {each.name or ''}", LONGEST_NAME) for each in clusters]
    legend = axes.legend(
        marks[:MOST_IN_LEGEND],
        names[:MOST_IN_LEGEND],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
    )
    axes.set_title(summary.headline, loc="left")
    if not rowmap.axes:
        axes.set(xticks=[], yticks=[])
    else:
        across, up = (harmless(name, LONGEST_NAME) for name in rowmap.axes)
        axes.set(xlabel=across, ylabel=up)
    for text in *legend.get_texts(), axes.xaxis.label, axes.yaxis.label:
        text.set(parse_math=False, usetex=False)  # a $ in a name is no formula
    return axes
