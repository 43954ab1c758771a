"""How far two partitions agree, from their contingency table."""

import numpy as np


def xlogy(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As SciPy's, whose import would add a thirtieth to a small run."""
    return x * np.log(np.where(x > 0, y, 1))


def entropy(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    return float(-xlogy(shares, shares).sum())


def adjusted_rand(table: np.ndarray) -> float:
    """Hubert and Arabie's (1985) index."""

    def pairs(counts: np.ndarray) -> float:
        return float((counts * (counts - 1.0)).sum())

    ones, twos = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    chance = ones * twos / max(pairs(table.sum()), 1)
    return (pairs(table) - chance) / max((ones + twos) / 2 - chance, 1e-9)


def best_jaccard(table: np.ndarray) -> np.ndarray:
    """For each row's cluster, the Jaccard index of its best match (Hennig, 2007)."""
    unions = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    return (table / unions.clip(1)).max(axis=1)


def share_kept(labels: np.ndarray, others: np.ndarray) -> float:
    """The share of rows that another partition puts with most of their cluster."""
    cells, sizes = np.unique(labels * np.int64(others.max() + 1) + others, return_counts=True)
    largest = np.zeros(labels.max() + 1, np.int64)
    np.maximum.at(largest, cells // (others.max() + 1), sizes)
    return float(largest.sum() / len(labels))
