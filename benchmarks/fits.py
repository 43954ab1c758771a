"""The time and memory of fits, beside the peers."""

from functools import partial

import numba
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import data, loads
from benchmarks.harness import best_of, duration, header, in_process, row, time_call
from coterie import CABOSFV, EntropyTrend, SetClusterer, TableClusterer, datasets


def kmeans(k):
    return f"KMeans({k:,})", lambda rows: KMeans(k, n_init=1, random_state=0).fit_predict(rows)


def _fast_hdbscan(rows):
    from fast_hdbscan import HDBSCAN

    return HDBSCAN().fit_predict(rows)


def _bitbirch(packed):
    from bblean import BitBirch

    return BitBirch(threshold=0.3).fit(packed).get_assignments()


def _packed(matrix):
    """bblean's own input, made before the clock starts."""
    return np.packbits(matrix.astype(np.uint8).toarray(), axis=1)


def _real(name):
    return lambda: (data.baskets(name), None)


def _time(make, fit, threads, prepare=lambda rows: rows):
    def prepared():
        rows, truth = make()
        return prepare(rows), truth

    def agreement(load, labels):
        return "" if load[1] is None else f", ARI {adjusted_rand_score(load[1], labels):.2f}"

    return time_call(
        prepared, lambda load: fit(load[0]), threads, warm=loads.first_rows, judge=agreement
    )


def _cell(result):
    return f"{duration(result.seconds)}, {result.megabytes:.0f} MB{result.outcome}"


def _race(threads, races):
    header("Data", "coterie", "Peer", "The peer's figures", "Speed-up")
    for name, make, model, (peer_name, peer, *prepare) in races:
        ours, theirs = _time(make, model.fit_predict, threads), _time(make, peer, threads, *prepare)
        row(name, _cell(ours), peer_name, _cell(theirs), f"{theirs.seconds / ours.seconds:.1f}x")


def cabosfv(threads):
    planted = partial(partial, datasets.make_planted_sets, 100_000)
    _race(
        threads,
        [
            ("100,000 x 200, 10 clusters", planted(200, 10), CABOSFV(), kmeans(10)),
            ("100,000 x 20,000, 1,000 clusters", planted(20_000, 1000), CABOSFV(), kmeans(1000)),
            ("`retail`", _real("retail"), CABOSFV(), kmeans(50)),
            ("`zinc_ecfp4`", _real("zinc_ecfp4"), CABOSFV(), ("BitBirch(0.3)", _bitbirch, _packed)),
        ],
    )


def cabosfv_thresholds(threads):
    thresholds = 0.25, 0.5, 1
    header("Baskets", *(f"Threshold {each}" for each in thresholds))
    for name in data.names("baskets"):
        results = (_time(_real(name), CABOSFV(each).fit_predict, threads) for each in thresholds)
        row(f"`{name}`", *map(_cell, results))


def entropy_trend(threads):
    load = partial(loads.boxes, 100_000)
    _race(
        threads, [("100,000 x 10, 10 boxes", load, EntropyTrend(), ("fast_hdbscan", _fast_hdbscan))]
    )


def sets(threads):
    million, model = partial(partial, loads.noisy_sets, 10**6), SetClusterer()
    _race(
        threads,
        [
            ("a million rows, 10 clusters", million(10), model, kmeans(10)),
            ("a million rows, 100 clusters", million(100), model, kmeans(100)),
            ("`retail`", _real("retail"), model, kmeans(30)),
            ("`zinc_ecfp4`", _real("zinc_ecfp4"), model, kmeans(20)),
        ],
    )


def tables(threads):
    gaussians, model = partial(partial, loads.gaussians), TableClusterer()
    _race(
        threads,
        [
            ("1,000,000 x 50, 20 clusters", gaussians(10**6, 50, 20), model, kmeans(20)),
            (
                "100,000 x 10, 10 clusters",
                gaussians(10**5, 10, 10),
                model,
                ("fast_hdbscan", _fast_hdbscan),
            ),
        ],
    )


GROWING = {
    "CABOSFV, 10 clusters": (CABOSFV(), lambda n: datasets.make_planted_sets(n, 200, 10)),
    "EntropyTrend, 10 columns": (EntropyTrend(), loads.boxes),
    "EntropyTrend, no tolerance": (EntropyTrend(128, 0), lambda n: loads.boxes(n, 2)),
    "SetClusterer, 10 clusters": (SetClusterer(), lambda n: loads.noisy_sets(n, 10)),
    "SetClusterer, 100 clusters": (SetClusterer(), lambda n: loads.noisy_sets(n, 100)),
    "SetClusterer, as many items as rows": (SetClusterer(), lambda n: loads.noisy_sets(n, 20, n)),
    "TableClusterer, 10 columns": (TableClusterer(), lambda n: loads.gaussians(n, 10, 10)),
    "TableClusterer, 50 columns": (TableClusterer(), lambda n: loads.gaussians(n, 50, 20)),
}
N_PAIRS = 15


def growth(threads):
    header("Fit", "100,000 rows", "A million rows", "Growth")
    for name, (model, make) in GROWING.items():
        small, large = (_time(partial(make, n), model.fit_predict, threads) for n in (10**5, 10**6))
        row(
            name,
            duration(small.seconds),
            f"{duration(large.seconds)}, {large.megabytes:.0f} MB",
            f"{large.seconds / small.seconds:.1f}x",
        )


def _in_turn(model, make, n_rows):
    """Seconds on one thread and then on two, many times, since a machine's speed drifts."""
    rows, _ = make(n_rows)

    def seconds(threads):
        numba.config.NUMBA_NUM_THREADS = threads
        return best_of(lambda: model.fit(rows), most=1)[0]

    return np.array([[seconds(1), seconds(2)] for _ in range(1 + N_PAIRS)][1:])


def two_threads(threads):
    header("Fit", "Rows", "One thread", "Two threads", "Speed-up", "Its middle half")
    for name, (model, make) in GROWING.items():
        for n_rows in (10**6, 3 * 10**6) if "Clusterer" in name else (10**6,):
            pairs = in_process(partial(_in_turn, model, make, n_rows), 2)
            low, middle, high = np.percentile(pairs[:, 0] / pairs[:, 1], [25, 50, 75])
            times = map(duration, np.median(pairs, axis=0))
            row(name, f"{n_rows:,}", *times, f"{middle:.2f}x", f"{low:.2f} to {high:.2f}")


PARTS = (cabosfv, cabosfv_thresholds, entropy_trend, sets, tables, growth, two_threads)
