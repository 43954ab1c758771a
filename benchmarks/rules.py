"""How well short rules fit the clusters, beside a decision tree with one leaf for each cluster.

Run it as `python -m benchmarks.rules [family ...]`. Both sides learn from all rows and are scored
on them, by the mean over clusters of the F1 against the model's labels. With `customers` it
sets the whole query beside a tree with twice as many leaves.
"""

import os
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

import coterie
from benchmarks import data

FAMILIES = (*data.SET_FAMILIES, "tables")


def rules_f1(model, rows) -> float:
    """A cluster without a rule scores 0."""
    described = model.describe(rows)
    precision, recall = (described[name].to_numpy() for name in ("precision", "recall"))
    return float(np.nan_to_num(2 * precision * recall / (precision + recall)).mean())


def tree_f1(rows, labels: np.ndarray) -> float:
    """The better of the trees that weigh all rows alike and all clusters alike."""
    numbers = (rows > 0).astype(np.float32) if sparse.issparse(rows) else pd.get_dummies(rows)
    clusters = np.unique(labels[labels >= 0])
    scores = []
    for weights in None, "balanced":
        tree = DecisionTreeClassifier(
            max_leaf_nodes=max(len(clusters), 2), class_weight=weights, random_state=0
        )
        found = tree.fit(numbers, labels).predict(numbers)
        scores.append(f1_score(labels, found, labels=clusters, average="macro"))
    return max(scores)


def sql_agreements(rows) -> tuple[float, float]:
    """With the labels: of the rules' SQL, and of a tree with twice as many leaves as clusters."""
    model = coterie.cluster(rows)
    numbers = pd.get_dummies(rows)
    tree = DecisionTreeClassifier(max_leaf_nodes=2 * model.n_clusters_, random_state=0)
    by_sql = duckdb.connect().execute(model.to_sql("rows")).fetchnumpy()["cluster"]
    return np.mean(by_sql == model.labels_), tree.fit(numbers, model.labels_).score(
        numbers, model.labels_
    )


def customers() -> None:
    print("| Table | The rules' SQL | Tree |")
    print("| --- | --- | --- |")
    for path in sorted(Path(os.environ["COTERIE_DATA"], "customers").iterdir()):
        ours, tree = sql_agreements(pd.read_csv(path))
        print(f"| `{path.name.split('.')[0]}` | {ours:.3f} | {tree:.3f} |")


def compare(family: str, name: str) -> tuple[float, float]:
    rows, _ = data.labelled(family, name)
    model = (coterie.TableClusterer() if family == "tables" else coterie.SetClusterer()).fit(rows)
    return rules_f1(model, rows), tree_f1(rows, model.labels_)


def main(families=FAMILIES) -> None:
    print("| Family | Sets | Rules | Tree | Sets where the tree is better |")
    print("| --- | --- | --- | --- | --- |")
    for family in families:
        rules, tree = np.array([compare(family, name) for name in data.names(family)]).T
        behind = np.count_nonzero(tree > rules + 1e-9)
        print(f"| `{family}` | {len(rules)} | {rules.mean():.3f} | {tree.mean():.3f} | {behind} |")


if __name__ == "__main__":
    customers() if sys.argv[1:] == ["customers"] else main(sys.argv[1:] or FAMILIES)
