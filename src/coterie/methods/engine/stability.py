"""How far resamples bear clusters out: the stability of each node, and the sureness of rows."""

import numpy as np

from coterie.kernels.jit import lean_kernel
from coterie.methods.engine.agreement import share_kept
from coterie.methods.engine.dendrogram import children, cluster_gaps, odds_of
from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.space import Space
from coterie.methods.interface import Trend

MOST_LEVELS = 40  # that are scored on each side of the cut
COLDEST, HOTTEST = -13.0, 2.0  # the log of a temperature, over the range of a row's affinities
MILDER = 2 / 3  # a refit has more rows than the resamples, and moves this many of what they do
MEASURED_CELLS = 1 << 14  # rows times hubs, on which the temperature is set


def node_stability(
    pairs: np.ndarray, micro_clusters: np.ndarray, found: Found
) -> tuple[np.ndarray, Trend]:
    """Each node's mean Jaccard index with its best match in a resample, and each level's mean."""
    kept, count = np.flatnonzero(micro_clusters >= 0), len(pairs) + 1
    joined, sizes = children(pairs), np.bincount(micro_clusters[kept]).tolist()
    for one, two in joined:
        sizes.append(sizes[one] + sizes[two])
    starts = [0] * len(sizes)  # in an order of the rows that makes each node one stretch
    for node, (one, two) in reversed([*enumerate(joined, count)]):
        starts[one], starts[two] = starts[node], starts[node] + sizes[one]
    firsts, lengths = np.array([starts, sizes])
    order = kept[np.argsort(firsts[micro_clusters[kept]], kind="stable")]
    best = np.zeros((len(found.resamples), len(sizes)))
    for own, partitions in zip(best, found.resamples, strict=True):
        for labels in partitions:
            totals = np.bincount(labels[order])
            _match(firsts, lengths, labels[order].astype(np.int32), totals, 0 * totals, own)
    stability = best.mean(axis=0)
    held = stability * sizes / len(kept)
    changes = held[np.array(joined, int).reshape(-1, 2)].sum(axis=1) - held[count:]
    scores, levels = held[-1] + np.cumsum([0, *changes[::-1]]), np.arange(1, count + 1)
    shown = (abs(levels - found.n_clusters) <= MOST_LEVELS) & (levels >= min(found.n_clusters, 2))
    return stability.astype(np.float32), Trend("Stability", levels[shown], scores[shown].clip(0, 1))


def temperature(space: Space, look: Look, micro_clusters: np.ndarray, found: Found) -> float:
    """The one at which rows are, on average, as sure of their cluster as refits would be."""
    kept = np.flatnonzero(micro_clusters >= 0)
    labels, cluster_of = found.labels[kept], np.zeros(len(look), np.int32)
    cluster_of[micro_clusters[kept]] = labels
    staying = np.mean([max(share_kept(labels, p[kept]) for p in each) for each in found.resamples])
    staying = 1 - MILDER * (1 - staying)
    n_measured = 100 if staying == 1 else max(MEASURED_CELLS // look.n_hubs, 100)
    affinities = look.affinities(space.rows.take(kept[:n_measured]))
    scale = float(np.ptp(affinities, axis=1).mean()) or 1.0
    if staying == 1:
        return float(np.clip(scale * np.exp(COLDEST), 1e-11, 1e9))
    gaps = cluster_gaps(affinities, cluster_of[look.starts[:-1]], found.n_clusters)
    low, high = COLDEST, HOTTEST
    for _ in range(11):
        middle = (low + high) / 2
        totals = odds_of(gaps, scale * np.exp(middle)).sum(axis=0)
        low, high = (middle, high) if np.mean(1 / totals) > staying else (low, middle)
    return float(np.clip(scale * np.exp(low), 1e-9, 1e9))


@lean_kernel
def _match(
    starts: np.ndarray, sizes: np.ndarray, labels: np.ndarray,
    totals: np.ndarray, shared: np.ndarray, best: np.ndarray,
) -> None:  # fmt: skip
    """Raise `best` to each stretch's Jaccard index with the cluster that it is most like."""
    for node in range(len(starts)):
        inside = labels[starts[node] : starts[node] + sizes[node]]
        for label in inside:
            shared[np.uint32(label)] += 1
        for label in inside:
            both = shared[np.uint32(label)]
            if both:
                best[node] = max(best[node], both / (len(inside) + totals[label] - both))
                shared[label] = 0
