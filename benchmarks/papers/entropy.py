"""The experiments of Zhang and Fang's entropy-trend paper, but for its comparison."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import special_ortho_group
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks import data
from benchmarks.harness import best_of, duration, header, row
from benchmarks.papers import figures
from benchmarks.papers.printed import TABLE_3
from coterie import EntropyTrend, datasets

PAPERS_TOLERANCE = 1  # the one that gives its Table 3


def times(quick: bool):
    """The paper's Figures 2 to 4, on ten boxes."""
    usual = {"Rows": 10_000, "Columns": 10, "Clusters": 128}
    sweeps = {
        "Rows": (1_000, 10_000, 25_000, 50_000, 75_000, 100_000),
        "Columns": (10, 25, 50, 75, 100),
        "Clusters": (2, 128, 250, 500, 750, 1_000),
    }
    names = "Reading the CSV file", "Fit at tolerance 1", "Fit at the default tolerance"
    figure, panels = figures.panels(len(sweeps))
    for axes, (varied, sizes) in zip(panels, sweeps.items(), strict=True):
        header(varied, *names)
        sizes, seconds = sizes[:2] if quick else sizes, []
        for size in sizes:
            seconds.append(_read_and_fit(*(usual | {varied: size}).values()))
            row(f"{size:,}", *map(duration, seconds[-1]))
        series = dict(zip(names, 1000 * np.transpose(seconds), strict=True))
        figures.lines(axes, sizes, series, xlabel=varied)
    panels[0].set_ylabel("Milliseconds")
    figures.legend(figure)
    return figure


def _read_and_fit(n_rows: int, n_columns: int, n_clusters: int) -> list[float]:
    X, _ = datasets.make_boxes(*datasets.random_cores(10, n_columns, n_rows))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "boxes.csv")
        pl.DataFrame(X, orient="row").write_csv(path)
        reading, table = best_of(partial(coterie.read, path))
    models = EntropyTrend(n_clusters, PAPERS_TOLERANCE), EntropyTrend(n_clusters)
    return [reading, *(best_of(partial(model.fit, table))[0] for model in models)]


def table_3(quick: bool):
    if "COTERIE_DATA" not in os.environ:
        print("\nSkipped: set COTERIE_DATA to the folder of data sets.")
        return None
    frame, truth = data.labelled("shapes", "sipu_aggregation")
    X = frame.to_numpy()
    model = EntropyTrend(TABLE_3[-1][0], PAPERS_TOLERANCE).fit(X)
    header("Clusters", "Sum of entropy", "Davies-Bouldin", "Rand", "Wk")
    table = []
    for clusters, entropy in model.trend_:
        table.append((clusters, entropy, *_measures(X, truth, model.recut(clusters).labels_)))
        row(*(f"{value:.7g}" for value in table[-1]))
    matches = np.isclose(table, TABLE_3, rtol=1e-5)
    print(f"\n{matches.sum()} of {matches.size} entries match the paper's to one part in 100,000.")
    default = EntropyTrend().fit(X)
    rand = datasets.rand_score(truth, default.labels_)
    print(f"With its defaults, EntropyTrend finds {default.n_clusters_} clusters: Rand {rand:.3f}.")

    figure, (trend, by_eye, untold) = figures.panels(3)
    ours, printed = np.transpose(table), np.transpose(TABLE_3)
    figures.lines(trend, ours[0], {"ours": ours[1]}, xlabel="Clusters", ylabel="Sum of entropy")
    trend.plot(*printed[:2], "o", color="black", fillstyle="none", markersize=9, label="printed")
    trend.set_ylim(top=1.1 * ours[1].max())
    trend.legend(frameon=False, loc="lower right")
    figures.clusters(by_eye, X, model.recut(12).labels_, "The paper's choice: 12 clusters")
    figures.clusters(untold, X, default.labels_, f"Our defaults: {default.n_clusters_} clusters")
    return figure


def _measures(X, truth, labels) -> tuple[float, float, float]:
    return (
        datasets.davies_bouldin_score(X, labels),
        datasets.rand_score(truth, labels),
        datasets.within_dispersion(X, labels),
    )


def rotated(quick: bool):
    """The paper's section 4 proposes PCA for clusters that no cut along an axis can part."""
    layouts = {"4 long boxes side by side": _side_by_side, "8 scattered boxes": _scattered}
    header("Boxes", "Columns", "Not rotated", "Rotated", "Rotated, pca=True")
    for name, make in layouts.items():
        for n_columns in (2, 5, 10):
            scores = [_rotated_scores(make, n_columns, seed) for seed in range(3 if quick else 20)]
            row(name, n_columns, *(f"{score:.2f}" for score in np.mean(scores, axis=0)))

    X = _side_by_side(2, seed=0)[0] @ np.array([[0.8, 0.6], [-0.6, 0.8]])
    figure, panels = figures.panels(2)
    for axes, pca in zip(panels, (False, True), strict=True):
        model = EntropyTrend(pca=pca).fit(X)
        figures.clusters(axes, X, model.labels_, f"pca={pca}: {model.n_clusters_} found")
    return figure


def _side_by_side(n_columns: int, seed: int):
    cores, radii = np.zeros((4, n_columns)), np.linspace(150, 300, n_columns)
    cores[:, 0], radii[0] = [-75, -25, 25, 75], 12
    return datasets.make_boxes(cores, radii, 500, seed=seed)


def _scattered(n_columns: int, seed: int):
    return datasets.make_boxes(*datasets.random_cores(8, n_columns, 2000, seed=seed), seed=seed)


def _rotated_scores(make, n_columns: int, seed: int) -> list[float]:
    X, truth = make(n_columns, seed)
    turned = X @ special_ortho_group.rvs(n_columns, random_state=seed)
    fits = (X, False), (turned, False), (turned, True)
    return [adjusted_rand_score(truth, EntropyTrend(pca=p).fit_predict(rows)) for rows, p in fits]
