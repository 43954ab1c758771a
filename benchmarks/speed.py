"""The time of fits and of `predict`, beside the peers. coterie is never told k."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks import data, loads, peers
from benchmarks.harness import (
    QUICK,
    best_of,
    duration,
    header,
    in_process,
    row,
    scaled,
    seconds_of,
    time_call,
)
from benchmarks.papers import speed as hardest

JUDGED_ROWS = 50_000
WARMING_ROWS = 3_000  # that pay for imports and compiling
STARTS, RIGHT = (1, 2, 3, 5, 10, 20), 0.98
PLAIN = ((1_000, 12, 7), (10_000, 12, 7), (100_000, 12, 7), (1_000_000, 50, 20))
GRAPH_ROWS = 10_000  # the peers that build a graph are far behind by then
TOLD = {
    "faiss, told k": peers.faiss_kmeans,
    "faiss with k-means++, told k": partial(peers.faiss_kmeans, plus_plus=True),
    "scikit-learn-intelex, told k": peers.intelex,
    "MiniBatchKMeans, told k": peers.mini_batch,
    "KMeans, told k": peers.kmeans,
}


def ours(rows):
    return coterie.cluster(rows).labels_


def _agreement(truth, labels) -> float:
    return adjusted_rand_score(truth[:JUDGED_ROWS], labels[:JUDGED_ROWS])


def race(title: str, make, contestants: dict, threads: int) -> None:
    """Each contestant in a process of its own, so that its memory is its own."""
    header(title, "Time", "Peak memory", "ARI", "AMI", "Time over coterie's")
    base = None
    for name, fit in {"coterie": ours, **contestants}.items():
        result = time_call(
            make,
            lambda load, fit=fit: fit(load[0]),
            threads,
            warm=lambda load: (load[0][:WARMING_ROWS],),
            judge=lambda load, labels: (_agreement(load[1], labels), data.score(load[1], labels)),
        )
        base, scores = base or result.seconds, (f"{each:.3f}" for each in result.outcome)
        memory, ratio = f"{result.megabytes:.0f} MB", f"{result.seconds / base:.1f}x"
        row(name, duration(result.seconds), memory, *scores, ratio)


def million(threads):
    count = scaled(10**6)
    told = {"KMeans, told k": peers.kmeans, "faiss, told k": peers.faiss_kmeans}
    table = partial(loads.plain_groups, count, 50, 20)
    race(
        f"{count:,} x 50, 20 groups", table, {n: partial(f, k=20) for n, f in told.items()}, threads
    )
    sets = partial(loads.noisy_sets, count, 10)
    race(
        f"{count:,} sets, 10 groups", sets, {"KMeans, told k": partial(peers.kmeans, k=10)}, threads
    )


def _plain(n_rows: int, width: int, k: int) -> dict[str, str]:
    rows, truth = loads.plain_groups(n_rows, width, k)
    choosers = {"coterie": ours, "faiss, k from 2 to 20": peers.faiss_sweep}
    if n_rows <= GRAPH_ROWS:
        choosers |= {"fast_hdbscan": peers.hdbscan, "EVoC": peers.evoc}
    cells, base = {}, None
    for name, fit in choosers.items():
        fit(rows[:WARMING_ROWS])
        seconds, labels = best_of(partial(fit, rows), most=30)
        ratio, base = f" ({seconds / base:.1f}x)" if base else "", base or seconds
        cells[name] = f"{duration(seconds)}{ratio}, ARI {_agreement(truth, labels):.2f}"
    for name, peer in TOLD.items():
        cells[name] = f"wrong with {STARTS[-1]} starts"
        for starts in STARTS:
            if all(_agreement(truth, peer(rows, k, starts, seed)) >= RIGHT for seed in range(3)):
                seconds = seconds_of(partial(peer, rows, k, starts))
                cells[name] = f"{duration(seconds)} ({seconds / base:.2g}x), starts: {starts}"
                break
    return cells


def plain(threads):
    """A peer that is told k gets the fewest starts with which three seeds reach an ARI of 0.98."""
    shapes = [(scaled(n_rows), width, k) for n_rows, width, k in PLAIN]
    results = in_process(lambda: [_plain(*shape) for shape in shapes], threads)
    header("Plain groups", *("{:,} x {}, {} groups".format(*shape) for shape in shapes))
    for name in results[0]:
        row(name, *(cells.get(name, "") for cells in results))


def _ratio(our_seconds: float, their_seconds: float) -> list[str]:
    return [duration(our_seconds), duration(their_seconds), f"{their_seconds / our_seconds:.2f}x"]


def _predict() -> None:
    for title, make, most, k in [
        ("a table of 12 columns", partial(loads.plain_groups, n_columns=12), 10**6, 7),
        ("a table of 50 columns", partial(loads.plain_groups, n_columns=50), 10**6, 20),
        ("sets", loads.noisy_sets, 10**6, 10),
        ("vectors of 384", partial(loads.embeddings, width=384), 200_000, 50),
    ]:
        rows = make(most := scaled(most), n_clusters=k)[0]
        models = coterie.cluster(rows[:20_000]), KMeans(k, random_state=0).fit(rows[:20_000])
        for count in 1, most // 100, most:
            times = (best_of(partial(each.predict, rows[:count]), 0.2, 30)[0] for each in models)
            row(f"{title}, {k} groups", f"{count:,}", *_ratio(*times))


def predict(threads):
    header("`predict` on", "Rows", "coterie", "KMeans", "Speed-up")
    in_process(_predict, threads)


def _beside_kmeans(title: str, fit, load, starts: int = 1) -> None:
    rows, truth = load
    fit(rows[:300])
    seconds, labels = best_of(partial(fit, rows), 0.5)
    theirs = seconds_of(partial(peers.kmeans, rows, data.n_classes(truth), starts))
    row(title, f"{_agreement(truth, labels):.2f}", *_ratio(seconds, theirs), starts)


def _wide() -> None:
    count = scaled(2_000)
    table = loads.plain_groups(count, 10_000, 7)
    _beside_kmeans(f"{count:,} x 10,000", ours, table, starts=3)
    long = coterie.datasets.make_planted_sets(
        2 * count, 50_000, 7, items_per_cluster=2000, drop=0.5
    )
    _beside_kmeans(f"{2 * count:,} rows of 1,000 items", ours, long)

    count, random = scaled(20_000), np.random.default_rng(0)
    groups, typical = random.integers(7, size=count), random.integers(4, size=(7, 500))
    codes = np.where(
        random.random((count, 500)) < 0.5, typical[groups], random.integers(4, size=(count, 500))
    )
    frame = pd.DataFrame(
        {f"q{n}": pd.Categorical.from_codes(c, [*"abcd"]) for n, c in enumerate(codes.T)}
    )
    frames = frame, frame.assign(amount=random.normal(groups))
    header(f"{count:,} rows", "500 columns of categories", "And one of numbers")
    for each in frames:
        ours(each[:300])
    row("coterie", *(duration(seconds_of(partial(ours, each))) for each in frames))


def wide(threads):
    header("Wide data", "ARI", "coterie", "KMeans, told k", "Speed-up", "Its starts")
    in_process(_wide, threads)


def _papers() -> None:
    count = scaled(100_000)
    sets = coterie.datasets.make_planted_sets(count, 200, 10)
    _beside_kmeans(f"`CABOSFV`, {count:,} x 200", coterie.CABOSFV().fit_predict, sets)
    boxes = loads.boxes(count)
    _beside_kmeans(f"`EntropyTrend`, {count:,} x 10", coterie.EntropyTrend().fit_predict, boxes)


def papers(threads):
    header("Ten groups", "ARI", "coterie", "KMeans, told k", "Speed-up", "Its starts")
    in_process(_papers, threads)
    if not QUICK:
        hardest.main(threads)


def _families() -> None:
    totals = np.zeros(2)
    for family in data.FAMILIES:
        sets = [data.labelled(family, name)[0] for name in data.held_out(family)]
        seconds = []
        for fit in ours, peers.knn_leiden:
            seconds.append(sum(best_of(partial(fit, rows), most=2)[0] for rows in sets))
        totals += seconds
        row(f"`{family}`", *_ratio(*seconds))
    row("All", *_ratio(*totals))


def families(threads):
    header("The held-out half of", "coterie", "kNN + Leiden", "Speed-up")
    in_process(_families, threads)


PARTS = (million, plain, predict, wide, papers, families)
