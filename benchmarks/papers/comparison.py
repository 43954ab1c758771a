"""Section 3.3.3 of the entropy-trend paper: accuracy and stability over 8 generators."""

from functools import partial
from itertools import product

import numpy as np
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.harness import header, row
from benchmarks.papers import figures
from benchmarks.papers.clique import clique
from benchmarks.peers import hdbscan
from coterie import EntropyTrend, TableClusterer, datasets
from coterie.kernels.threads import thread_count

N_GENERATORS, N_SAMPLES, N_TUNING_SAMPLES = 8, 100, 3
FIRST_TUNING_SEED = 1_000_000  # past every seed that is scored
OURS = "TableClusterer", "EntropyTrend"
METHODS = *OURS, "DBSCAN", "CLIQUE", "HDBSCAN", "DBSCAN, same cores"


def compare(quick: bool):
    parallel = Parallel(n_jobs=thread_count(), batch_size=1)
    generators, n_samples = range(N_GENERATORS), 3 if quick else N_SAMPLES
    methods = parallel(delayed(_methods)(generator) for generator in generators)
    cases = product(generators, range(n_samples))
    scores = parallel(delayed(_score)(methods[g], g, sample) for g, sample in cases)
    rand, davies_bouldin = np.reshape(scores, (N_GENERATORS, n_samples, len(METHODS), 2)).T
    means = rand.mean(axis=1)  # by method and generator

    header("Generator", "Cores", "Columns", "Rows", *METHODS)
    for generator in generators:
        cores, _, counts = datasets.random_cores(seed=generator)
        sizes = *cores.shape, f"{counts.sum():,}"
        row(_name(generator), *sizes, *(f"{mean:.4f}" for mean in means[:, generator]))
    variances = means.var(axis=1, ddof=1)
    tests = [f"F-test with {name}" for name in OURS]
    header("Method", "Mean Rand", "Variance", *tests, "Davies-Bouldin")
    for i, name in enumerate(METHODS):
        chances = ["" if i == j else _f_test(variances[i], variances[j]) for j in range(len(OURS))]
        figures_of_rand = f"{means[i].mean():.4f}", f"{variances[i]:.2g}"
        row(name, *figures_of_rand, *chances, f"{np.nanmean(davies_bouldin[i]):.2f}")

    figure, (axes,) = figures.panels(1, width=8)
    for i, name in enumerate(METHODS):
        places = np.add(generators, (i - (len(METHODS) - 1) / 2) / (len(METHODS) + 3))
        axes.plot(places, means[i], figures.MARKERS[i], color=figures.COLOURS[i], label=name)
    axes.set_xticks(generators, map(_name, generators))
    axes.set_xticks(np.add(generators[1:], -0.5), minor=True)
    axes.grid(axis="x", which="minor", color="0.9")
    axes.tick_params(axis="x", which="both", length=0)
    axes.set(xlabel="Generator", ylabel="Mean Rand index")
    figures.legend(figure)
    return figure


def _name(generator: int) -> str:
    return f"{generator + 1}: {'clouds' if generator % 2 else 'boxes'}"


def _sample(generator: int, cores, seed: int):
    return (datasets.make_clouds if generator % 2 else datasets.make_boxes)(*cores, seed=seed)


def _methods(generator: int) -> list:
    """The paper tunes on earlier samples with as many columns and rows, against their classes.

    It does not say that they have the same cores, so DBSCAN is tuned both ways.
    """
    own = datasets.random_cores(seed=generator)
    shape = {"n_columns": own.cores.shape[1], "n_rows": own.counts.sum()}
    seeds = FIRST_TUNING_SEED + generator * N_TUNING_SAMPLES + np.arange(N_TUNING_SAMPLES)
    earlier = [_sample(generator, datasets.random_cores(**shape, seed=s), s) for s in seeds]
    alike = [_sample(generator, own, seeds[0])]
    cliques = [
        partial(clique, n_intervals=n_intervals, density=density, most_columns=most_columns)
        for n_intervals, density, most_columns in product(
            (4, 8, 16, 32, 64), (0.0002, 0.001, 0.004, 0.016), (1, 2, 3, 5, 8)
        )
    ]
    return [
        TableClusterer().fit_predict,
        EntropyTrend().fit_predict,
        _best(_dbscans(earlier), earlier),
        _best(cliques, earlier),
        hdbscan,
        _best(_dbscans(alike), alike),
    ]


def _dbscans(samples) -> list:
    """Radii around the distances at which these samples' rows have enough neighbours."""
    candidates = []
    for min_samples in (4, 12):
        finder = NearestNeighbors(n_neighbors=min_samples)
        reach = np.concatenate([finder.fit(X).kneighbors(X)[0][:, -1] for X, _ in samples])
        radii = np.geomspace(np.quantile(reach, 0.25), 2 * np.quantile(reach, 0.99), 8)
        candidates += [partial(_dbscan, eps=eps, min_samples=min_samples) for eps in radii]
    return candidates


def _dbscan(X, **parameters):
    return DBSCAN(**parameters).fit_predict(X)


def _best(candidates, samples):
    return max(candidates, key=lambda f: sum(datasets.rand_score(y, f(X)) for X, y in samples))


def _score(methods, generator: int, sample: int) -> list[tuple[float, float]]:
    """Rand and Davies-Bouldin for each method. Its outliers count as one group."""
    cores = datasets.random_cores(seed=generator)
    X, truth = _sample(generator, cores, N_GENERATORS + generator * N_SAMPLES + sample)
    scores = []
    for method in methods:
        labels = method(X)
        is_defined = 1 < len(np.unique(labels)) < len(X)
        spread = datasets.davies_bouldin_score(X, labels) if is_defined else np.nan
        scores.append((datasets.rand_score(truth, labels), spread))
    return scores


def _f_test(variance: float, other: float) -> str:
    """The two-sided chance of so unequal variances of the generators' means."""
    ratio = max(variance, other) / min(variance, other)
    return f"{2 * stats.f.sf(ratio, N_GENERATORS - 1, N_GENERATORS - 1):.2g}"
