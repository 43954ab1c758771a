"""The hardest inputs of the papers' methods: `python -m benchmarks.papers.speed`."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import loads
from benchmarks.harness import duration, header, row, time_call
from coterie import CABOSFV, EntropyTrend

N_ITEMS = 5000


def noisy_rows(n_rows: int):
    """10 groups of 10 items, a fifth of them replaced, and 5 stray items."""
    random = np.random.default_rng(0)
    own = 10 * random.integers(10, size=(n_rows, 1)) + np.arange(10)
    own = np.where(random.random(own.shape) < 0.2, random.integers(N_ITEMS, size=own.shape), own)
    items = np.hstack([own, random.integers(N_ITEMS, size=(n_rows, 5))])
    entries = np.ones(items.size, bool), items.ravel(), np.arange(n_rows + 1) * items.shape[1]
    matrix = sparse.csr_array(entries, shape=(n_rows, N_ITEMS))
    matrix.sum_duplicates()
    return matrix


def wide_table():
    return loads.gaussians(2000, 10_000, 10)[0]


CASES = {
    "`CABOSFV`, 200,000 noisy rows": (CABOSFV(), partial(noisy_rows, 200_000)),
    "`CABOSFV`, a million noisy rows": (CABOSFV(), partial(noisy_rows, 10**6)),
    "`EntropyTrend`, 2,000 x 10,000": (EntropyTrend(), wide_table),
}


def main(threads: int = 1) -> None:
    header("Fit", "Time", "Memory", "Clusters")
    for title, (method, make) in CASES.items():
        result = time_call(
            make,
            method.fit_predict,
            threads,
            warm=lambda rows: rows[:1000],
            judge=lambda rows, labels: labels.max() + 1,
        )
        row(title, duration(result.seconds), f"{result.megabytes:.0f} MB", f"{result.outcome:,}")


if __name__ == "__main__":
    main()
