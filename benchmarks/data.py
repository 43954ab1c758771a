"""The real data sets, from the folder that `COTERIE_DATA` names."""

import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

SET_FAMILIES = ("categorical", "documents", "logs")
TABLE_FAMILIES = ("shapes", "tables")
NOISE = -1  # rows that are clustered and not scored


def folder() -> Path:
    if "COTERIE_DATA" not in os.environ:
        raise SystemExit("Set COTERIE_DATA to the folder of data sets: see docs/benchmarks.md.")
    return Path(os.environ["COTERIE_DATA"])


def names(family: str) -> list[str]:
    patterns = ("*.npz", "*.gz")
    return sorted(p.name.split(".")[0] for each in patterns for p in (folder() / family).glob(each))


def labelled(family: str, name: str) -> tuple[sparse.csr_matrix | pd.DataFrame, np.ndarray]:
    """A set's rows and true classes, shuffled because many files are sorted by class."""
    if family in SET_FAMILIES:
        with np.load(folder() / family / f"{name}.npz") as file:
            entries = np.ones(len(file["indices"])), file["indices"], file["indptr"]
            rows, truth = sparse.csr_matrix(entries, shape=tuple(file["shape"])), file["labels"]
    else:
        rows = pd.read_csv(folder() / family / f"{name}.csv.gz")
        truth = rows.pop("label").to_numpy()
    classes = np.unique(truth, return_inverse=True)[1]
    if family == "shapes":
        classes[truth == 0] = NOISE
    order = np.random.default_rng(0).permutation(len(classes))
    return take(rows, order), classes[order]


def take(rows, positions):
    return rows[positions] if sparse.issparse(rows) else rows.iloc[positions].reset_index(drop=True)


def baskets(name: str) -> sparse.csr_matrix:
    with gzip.open(folder() / "baskets" / f"{name}.txt.gz", "rt") as file:
        rows = [sorted(set(map(int, line.split()))) for line in file]
    starts = np.cumsum([0, *map(len, rows)])
    items, indices = np.unique([item for row in rows for item in row], return_inverse=True)
    return sparse.csr_matrix((np.ones(len(indices)), indices, starts), (len(rows), len(items)))


def derived(rows, classes: np.ndarray, seed: int):
    """Variations of a set that no rule was tuned on, by name. Some do not apply to every set."""
    random = np.random.default_rng(seed)
    kinds, n_rows, width = np.unique(classes[classes != NOISE]), len(classes), rows.shape[1]

    def keeping(mask):
        return take(rows, np.flatnonzero(mask)), classes[mask]

    if len(kinds) > 2:
        chosen = random.choice(kinds, random.integers(2, len(kinds)), replace=False)
        yield "some classes", *keeping(np.isin(classes, chosen))
    if n_rows >= 100:
        yield "fewer rows", *keeping(random.random(n_rows) < 0.4)
        rates = random.permutation(np.geomspace(0.15, 1, classes.max() + 1))
        yield "uneven classes", *keeping(random.random(n_rows) < rates[classes])
    if width > 3:
        kept = np.sort(random.choice(width, round(0.7 * width), replace=False))
        yield (
            "fewer columns",
            rows[:, kept] if sparse.issparse(rows) else rows.iloc[:, kept],
            classes,
        )
