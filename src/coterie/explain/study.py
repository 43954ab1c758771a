"""From a model's sample to its explanation."""

from dataclasses import dataclass

import numpy as np

from coterie.data.vocabulary import Vocabulary
from coterie.explain.evidence import Evidence
from coterie.explain.explanation import (
    MOST_EXPLAINED,
    Account,
    Accounts,
    Explanation,
    groups_of,
)
from coterie.explain.features import Features
from coterie.explain.portraits import Portrait, portray
from coterie.explain.search import Search
from coterie.explain.traits import find_traits
from coterie.explain.wording import Wording

FEWEST_SEEN = 5  # with fewer of a cluster's rows, unless they are all it has, any rule fits


@dataclass(frozen=True)
class Study:
    explanation: Explanation
    portraits: list[Portrait | None]  # one for each account


def study(evidence: Evidence, explanation: Explanation | None = None) -> Study:
    """Portray the clusters by the evidence's rows, and explain them unless that has been done."""
    rows, labels, n_clusters = evidence.rows, evidence.labels, len(evidence.sizes)
    if explanation is not None and (rows is None or not explanation.accounts.each):
        return Study(explanation, [None] * len(explanation.accounts.each))
    assert rows is not None and labels is not None
    if explanation is None:
        clusters = _explainable(evidence.sizes, labels)
    else:
        clusters = [account.cluster for account in explanation.accounts.each]
    if not clusters:
        nothing = Accounts((), Vocabulary.of(()), ())
        return Study(Explanation(nothing, nothing.count(rows, labels, n_clusters)), [])
    groups = groups_of(labels, clusters, n_clusters)
    features = Features(rows, groups, len(clusters), evidence.layout, evidence.left_out)
    if explanation is None:
        accounts = _accounts(features, clusters)
        explanation = Explanation(accounts, accounts.count(rows, labels, n_clusters))
    return Study(explanation, portray(rows, features, explanation.accounts))


def _explainable(sizes: np.ndarray, labels: np.ndarray) -> list[int]:
    """The largest clusters of which the sample shows enough, from the largest."""
    seen = np.bincount(labels + 1, minlength=len(sizes) + 1)[1:]
    clusters = np.flatnonzero(seen >= sizes.clip(1, FEWEST_SEEN))
    return clusters[np.argsort(-sizes[clusters], kind="stable")][:MOST_EXPLAINED].tolist()


def _accounts(features: Features, clusters: list[int]) -> Accounts:
    search, traits = Search(features), find_traits(features)
    rules, precisions = zip(*map(search.rule, range(len(clusters))), strict=True)
    items = Vocabulary(np.fromiter(features.named, object, len(features.named)))
    names = Wording(items, features.form).names(traits)
    order = np.argsort(-np.array(precisions), kind="stable").tolist()
    return Accounts(tuple(map(Account, clusters, names, traits, rules)), items, tuple(order))
