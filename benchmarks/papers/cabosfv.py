"""The experiments of Wu and Gao's CABOSFV paper."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import best_of, duration, header, row
from benchmarks.papers import figures
from benchmarks.papers.printed import CUSTOMER_CLUSTERS
from coterie import CABOSFV, SetClusterer
from coterie.datasets import CUSTOMERS, make_planted_sets

THRESHOLDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4)


def customers(quick: bool):
    model = CABOSFV(threshold=0.5).fit(CUSTOMERS)
    numbers = np.arange(1, len(CUSTOMERS) + 1)
    header("Printed", "By the paper's rule", "Dissimilarity")
    for cluster, (printed, vector) in enumerate(
        zip(CUSTOMER_CLUSTERS, model.vectors_, strict=True)
    ):
        found = numbers[model.labels_ == cluster]
        row(_listed(printed), _listed(found), f"{float(vector.dissimilarity):.3f}")
    printed_outliers = np.setdiff1d(numbers, np.concatenate(CUSTOMER_CLUSTERS))
    row(f"outliers {_listed(printed_outliers)}", _listed(numbers[model.labels_ < 0]), "")

    figure, (axes,) = figures.panels(1, width=6.6)
    order = np.argsort(model.labels_ % (model.n_clusters_ + 1), kind="stable")
    for line, customer in enumerate(order):
        label, products = model.labels_[customer], CUSTOMERS[customer]
        colour = figures.COLOURS[label] if label >= 0 else "0.7"
        name = f"cluster {label}" if label >= 0 else "outlier"
        is_first = label not in model.labels_[order[:line]]
        axes.plot(products, [line] * len(products), "s", color=colour, label=name * is_first)
    axes.set(xlabel="Product", ylabel="Customer", ylim=(len(order) - 0.3, -0.7))
    axes.set_yticks(range(len(order)), numbers[order])
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _listed(numbers) -> str:
    return ", ".join(map(str, numbers))


def time_against_rows(quick: bool):
    """The paper's Figure 2. It does not describe its data: ours is ten clean planted clusters."""
    sizes = np.arange(50_000, 100_001, 10_000) // (20 if quick else 1)
    series = {"100 items": [], "200 items": []}
    header("Rows", *series, "Clusters found")
    for n_rows in sizes:
        found = []
        for n_items, times in zip((100, 200), series.values(), strict=True):
            seconds, model = best_of(
                partial(CABOSFV().fit, make_planted_sets(n_rows, n_items, 10)[0])
            )
            times.append(1000 * seconds)
            found.append(model.n_clusters_)
        row(f"{n_rows:,}", *(duration(ms[-1] / 1000) for ms in series.values()), _listed(found))
    figure, (axes,) = figures.panels(1, width=4.5)
    figures.lines(axes, sizes, series, xlabel="Rows", ylabel="Milliseconds")
    figures.legend(figure)
    return figure


def noise(quick: bool):
    """The paper means stray rows by noise. Real data has noise inside its rows too."""
    n_rows, n_items, n_seeds = 500 if quick else 2000, 200, 1 if quick else 3
    planted = partial(make_planted_sets, n_rows, n_items, 10)

    def with_strays(percent, seed):
        X, truth = planted(seed=seed)
        count = n_rows * percent // 100
        strays = make_planted_sets(count, n_items, 1, drop=1, noise_items=20, seed=seed)[0]
        order = np.random.default_rng(seed).permutation(n_rows + count)
        return sparse.vstack([X, strays], "csr")[order], np.append(truth, [-1] * count)[order]

    kinds = {
        "Stray rows added (%)": ((0, 5, 10, 25, 50), with_strays),
        "Items dropped (%)": (
            (0, 1, 2, 5, 10, 20),
            lambda x, seed: planted(drop=x / 100, seed=seed),
        ),
        "Stray items in a row": (
            (0, 1, 2, 5, 10),
            lambda x, seed: planted(noise_items=x, seed=seed),
        ),
    }
    names = "CABOSFV at 0.5", "CABOSFV at its best threshold", "SetClusterer"
    figure, panels = figures.panels(len(kinds), sharey=True)
    for axes, (kind, (amounts, make)) in zip(panels, kinds.items(), strict=True):
        header(kind, *names)
        scores = []
        for amount in amounts:
            scores.append(
                np.mean([_scores(*make(amount, seed)) for seed in range(n_seeds)], axis=0)
            )
            row(amount, *(f"{score:.2f}" for score in scores[-1]))
        series = dict(zip(names, np.transpose(scores), strict=True))
        figures.lines(axes, amounts, series, xlabel=kind, ylim=(0, 1.03))
    panels[0].set_ylabel("Adjusted Rand index")
    figures.legend(figure)
    return figure


def _scores(X, truth) -> tuple[float, float, float]:
    """Stray rows are a class of their own, and so are outliers."""
    scores = {b: adjusted_rand_score(truth, CABOSFV(b).fit_predict(X)) for b in THRESHOLDS}
    default = adjusted_rand_score(truth, SetClusterer().fit_predict(X))
    return scores[0.5], max(scores.values()), default
