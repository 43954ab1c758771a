"""One look for every figure."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^Dv<"


def panels(count: int, width: float = 3.3, **options):
    """A figure and its row of axes."""
    figure = Figure(figsize=(count * width, 3), layout="constrained")
    row = figure.subplots(1, count, squeeze=False, **options)[0]
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, row


def lines(axes, x, series: dict, **labels) -> None:
    for (name, y), colour, marker in zip(series.items(), COLOURS, MARKERS, strict=False):
        axes.plot(x, y, color=colour, marker=marker, markersize=4, label=name, clip_on=False)
    axes.set(**labels)
    axes.set_ylim(bottom=0)


def legend(figure) -> None:
    """The first panel's series, above all panels."""
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(
        handles, names, loc="outside upper center", ncols=min(len(names), 3), frameon=False
    )


def clusters(axes, X, labels, title: str) -> None:
    palette = colormaps["tab10" if labels.max() < 10 else "tab20"].colors
    axes.scatter(*X.T, c=np.take(palette, labels, axis=0, mode="wrap"), s=4, linewidths=0)
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.set_title(title, fontsize=10)
    axes.spines[:].set_visible(False)


def save(figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
