"""The map of the rows, drawn with matplotlib."""

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from coterie.explain.rowmap import NO_CLUSTER_COLOUR, RowMap, colour, shape
from coterie.explain.summary import Summary
from coterie.explain.wording import harmless

MOST_DRAWN = 100  # clusters with marks of their own
MOST_IN_LEGEND = 16
LONGEST_NAME = 60


def plot_map(rowmap: RowMap, summary: Summary, axes: Axes | None) -> Axes:
    if axes is None:
        _, axes = pyplot.subplots(figsize=(9.5, 5.5), layout="constrained")
    clusters = summary.largest(MOST_DRAWN)
    area = float(np.clip(12_000 / len(rowmap.labels), 8, 40))
    rest = ~np.isin(rowmap.labels, [each.cluster for each in clusters])
    axes.scatter(*rowmap.points[rest].T, area, NO_CLUSTER_COLOUR, linewidths=0)
    marks = [
        axes.scatter(
            *rowmap.points[rowmap.labels == each.cluster].T,
            area,
            colour(each.cluster),
            marker=shape(each.cluster),
            linewidths=0,
        )
        for each in clusters
    ]
    for cluster, point in rowmap.anchors().items():
        badge = {"boxstyle": "round", "facecolor": colour(cluster), "edgecolor": "black"}
        axes.text(*rowmap.points[point], str(cluster), ha="center", va="center", bbox=badge)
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
    if rowmap.axes is None:
        axes.set(xticks=[], yticks=[])
    else:
        across, up = (harmless(name, LONGEST_NAME) for name in rowmap.axes)
        axes.set(xlabel=across, ylabel=up)
    for text in *legend.get_texts(), axes.xaxis.label, axes.yaxis.label:
        text.set(parse_math=False, usetex=False)  # a $ in a name is no formula
    return axes
