"""Whether the methods find what was planted, without being told how many clusters there are."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import data, loads
from benchmarks.harness import header, row
from coterie import EntropyTrend, SetClusterer, TableClusterer

SEEDS = (100, 101, 102)


def _report(method, cases):
    header("Data", "Clusters found, for each seed", "Least adjusted Rand index")
    for name, make in cases.items():
        found, scores = [], []
        for rows, truth in map(make, SEEDS):
            model = method().fit(rows)
            found.append(str(model.n_clusters_))
            scores.append(adjusted_rand_score(truth, model.labels_))
        row(name, ", ".join(found), f"{min(scores):.3f}" if truth.any() else "")


def sets(threads):
    cases = {
        f"{k:,} noisy clusters in {n:,} rows": lambda s, n=n, k=k: loads.noisy_sets(n, k, seed=s)
        for n, k in [(2000, 2), (20_000, 10), (20_000, 100), (100_000, 1000)]
    }
    cases["10 clusters and one of 0.5%, in a million rows"] = lambda seed: loads.noisy_sets(
        10**6, 11, seed=seed, shares=[9.95] * 10 + [0.5]
    )
    for n, items in (1000, 50), (100_000, 1000):
        name = f"independent items, {n:,} rows of {items:,}"
        cases[name] = lambda seed, n=n, items=items: loads.independent_items(n, items, 10, seed)
    _report(SetClusterer, cases)


def _with_noise(seed):
    rows, truth = loads.gaussians(5000, 5, 10, seed)
    return np.hstack([rows, np.random.default_rng(seed + 1).normal(size=(len(rows), 50))]), truth


def tables(threads):
    cases = {}
    for d in 2, 50:
        cases[f"one Gaussian in {d} dimensions"] = lambda s, d=d: loads.gaussians(5000, d, 1, s)
        cases[f"one box in {d} dimensions"] = lambda s, d=d: loads.boxes(5000, d, 1, s)
    for k in 2, 10, 100:
        for d in 2, 10:
            cases[f"{k} Gaussians in {d} dimensions"] = lambda s, d=d, k=k: loads.gaussians(
                20_000, d, k, s
            )
    cases["10 Gaussians in 5 columns, and 50 of noise"] = _with_noise
    _report(TableClusterer, cases)


def entropy_trend(threads):
    cases = {
        f"boxes in {d} dimensions: {k}": lambda s, d=d, k=k: loads.boxes(100_000, d, k, s)
        for d, k in [(10, 1), (10, 2), (10, 10), (20, 32)]
    }
    _report(EntropyTrend, cases)


def invariance(threads):
    """The least agreement with the plain fit, over all of `tables`."""
    header("Change", "Least adjusted Rand index over `tables`")
    changes = {
        "rows reversed": lambda f: f[::-1],
        "units changed": lambda f: f.apply(lambda c: c * 2.54 + 32 if c.dtype.kind in "if" else c),
        "identifier added": lambda f: f.copy().assign(added=np.arange(len(f)) + 1000),
    }
    frames = [data.labelled("tables", name)[0] for name in data.names("tables")]
    plain = [TableClusterer().fit_predict(frame) for frame in frames]
    for name, change in changes.items():
        scores = [
            adjusted_rand_score(labels[changed.index], TableClusterer().fit_predict(changed))
            for labels, changed in zip(plain, map(change, frames), strict=True)
        ]
        row(name, f"{min(scores):.3f}")


def baskets(threads):
    header(
        "Baskets",
        "Clusters",
        "Largest",
        "Clusters with a tenth of the rows removed",
        "Length explained",
    )
    for name in "groceries", "online_retail", "msweb":
        matrix = data.baskets(name)
        labels, lengths = SetClusterer().fit_predict(matrix) + 1, np.log(np.diff(matrix.indptr))
        sizes = np.bincount(labels)
        means = np.bincount(labels, lengths) / np.maximum(sizes, 1)
        kept = (np.random.default_rng(seed).random(len(labels)) > 0.1 for seed in range(100, 105))
        counts = ", ".join(str(SetClusterer().fit(matrix[mask]).n_clusters_) for mask in kept)
        explained = means[labels].var() / lengths.var()
        row(
            f"`{name}`",
            labels.max(),
            f"{sizes.max() / sizes.sum():.0%}",
            counts,
            f"{explained:.0%}",
        )


PARTS = (sets, tables, entropy_trend, invariance, baskets)
