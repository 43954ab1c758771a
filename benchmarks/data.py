"""The real data sets, from the folder that `COTERIE_DATA` names."""

import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.harness import QUICK

SET_FAMILIES = ("categorical", "documents", "logs")
FAMILIES = (*SET_FAMILIES, "shapes", "tables", "numeric", "mixed", "wide", "vectors", "texts")
NOISE = -1  # rows that are clustered and not scored
NO_CLASS = -2  # rows that are scored as one group, as for the peers, but do not count in k


def folder() -> Path:
    if "COTERIE_DATA" not in os.environ:
        raise SystemExit("Set COTERIE_DATA to the folder of data sets: see docs/benchmarks.md.")
    return Path(os.environ["COTERIE_DATA"])


def names(family: str) -> list[str]:
    paths = (path for pattern in ("*.npz", "*.gz") for path in (folder() / family).glob(pattern))
    found = sorted(path.name.split(".")[0] for path in paths)
    return found[0:4:2] if QUICK else found


def held_out(family: str) -> list[str]:
    """The second set, the fourth and so on. Constants are chosen on the others."""
    return names(family)[1::2]


def labelled(family: str, name: str):
    """A set's rows and true classes, shuffled because many files are sorted by class."""
    if family in SET_FAMILIES:
        with np.load(folder() / family / f"{name}.npz") as file:
            entries = np.ones(len(file["indices"])), file["indices"], file["indptr"]
            rows, truth = sparse.csr_matrix(entries, shape=tuple(file["shape"])), file["labels"]
    elif family == "vectors":
        with np.load(folder() / family / f"{name}.npz") as file:
            rows, truth = file["X"], file["labels"]
    else:
        rows = table(family, name)
        truth = rows.pop("label").to_numpy()
        if family == "texts":
            rows = rows["text"].fillna("").tolist()
    classes = np.unique(truth, return_inverse=True)[1]
    if family == "shapes":
        classes[truth == 0] = NOISE
    if name == "clinc150":
        classes[truth == ("oos" if family == "texts" else -1)] = NO_CLASS
    order = np.random.default_rng(0).permutation(len(classes))
    return take(rows, order), classes[order]


def table(family: str, name: str) -> pd.DataFrame:
    return pd.read_csv(folder() / family / f"{name}.csv.gz")


def take(rows, positions):
    if isinstance(rows, pd.DataFrame):
        return rows.iloc[positions].reset_index(drop=True)
    return [rows[each] for each in positions] if isinstance(rows, list) else rows[positions]


def n_classes(truth: np.ndarray) -> int:
    return len(set(truth) - {NOISE, NO_CLASS})


def score(truth: np.ndarray, labels) -> float:
    """Adjusted mutual information (AMI). The rows labelled -1 count as one group."""
    scored = truth != NOISE
    return adjusted_mutual_info_score(truth[scored], np.asarray(labels)[scored])


def peer_scores(family: str) -> pd.DataFrame:
    """The recorded AMI of each `peer` on each set by `name`, and whether it was `told_k`."""
    scores = pd.concat(pd.read_csv(path, sep="\t") for path in folder().glob("peers-*.tsv"))
    return scores[scores["family"] == family]


def baskets(name: str) -> sparse.csr_matrix:
    with gzip.open(folder() / "baskets" / f"{name}.txt.gz", "rt") as file:
        rows = [sorted(set(map(int, line.split()))) for line in file]
    starts = np.cumsum([0, *map(len, rows)])
    items, indices = np.unique([item for row in rows for item in row], return_inverse=True)
    return sparse.csr_matrix((np.ones(len(indices)), indices, starts), (len(rows), len(items)))
