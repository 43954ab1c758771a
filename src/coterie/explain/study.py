"""From a model's sample to its explanation."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from coterie.data.vocabulary import Vocabulary
from coterie.explain.evidence import Evidence
from coterie.explain.explanation import (
    MOST_EXPLAINED,
    Account,
    Accounts,
    Counts,
    Explanation,
    groups_of,
)
from coterie.explain.features import Features
from coterie.explain.portraits import Portrait, portray
from coterie.explain.search import Search
from coterie.explain.traits import find_traits
from coterie.explain.wording import Wording
from coterie.groups import count_by

FEWEST_SEEN = 5  # with fewer of a cluster's rows, unless they are all it has, any rule fits
MOST_WORK = 5_000_000  # clusters times rows, since the search for each rule passes over the sample


@dataclass(frozen=True)
class Study:
    explanation: Explanation
    portraits: list[Portrait | None]  # one for each account


def explain(evidence: Evidence, inherited: Explanation | None = None) -> Study | None:
    """Learn an account of each cluster from the evidence's rows. None if nothing can be said.

    A loaded model that has taken in rows has only those, which are no fair sample. So it keeps
    its `inherited` accounts, and learns only those of new clusters.
    """
    if evidence.rows is None and inherited is None:
        return None
    earlier = inherited.accounts if inherited else Accounts((), Vocabulary.of(()), ())
    kept = _surviving(earlier, evidence.sizes)
    clusters = kept.clusters + _explainable(evidence, kept.clusters)
    features = _features(evidence, clusters)
    accounts = kept if features is None else _learn(features, clusters, kept)
    if evidence.rows is None or evidence.labels is None:
        counts = accounts.uncounted(len(evidence.sizes))
    else:
        counts = accounts.count(evidence.rows, evidence.labels, len(evidence.sizes))
    if inherited is not None:
        counts = _with_earlier(counts, accounts, inherited)
    return Study(Explanation(accounts, counts), _portraits(evidence, features, accounts))


def portrayed(evidence: Evidence, explanation: Explanation) -> Study:
    """An explanation as it is, with portraits from the evidence's rows."""
    features = _features(evidence, explanation.accounts.clusters)
    return Study(explanation, _portraits(evidence, features, explanation.accounts))


def _features(evidence: Evidence, clusters: list[int]) -> Features | None:
    if evidence.rows is None or evidence.labels is None or not clusters:
        return None
    groups = groups_of(evidence.labels, clusters, len(evidence.sizes))
    return Features(evidence.rows, groups, len(clusters), evidence.layout, evidence.left_out)


def _portraits(
    evidence: Evidence, features: Features | None, accounts: Accounts
) -> list[Portrait | None]:
    if evidence.rows is None or features is None:
        return [None] * len(accounts.each)
    return portray(evidence.rows, features, accounts)


def _explainable(evidence: Evidence, done: list[int]) -> list[int]:
    """The largest other clusters of which the sample shows enough, from the largest."""
    if evidence.labels is None:
        return []
    sizes, n_rows = evidence.sizes, len(evidence.labels)
    seen = count_by(evidence.labels, len(sizes))[:-1]
    enough = seen >= sizes.clip(1, FEWEST_SEEN)
    if done:  # a batch of one new cluster has nothing to set it apart from
        enough &= n_rows - seen >= FEWEST_SEEN
        enough[done] = False
    clusters = np.flatnonzero(enough)
    most = max(min(MOST_EXPLAINED, MOST_WORK // max(n_rows, 1)) - len(done), 0)
    return clusters[np.argsort(-sizes[clusters], kind="stable")][:most].tolist()


def _learn(features: Features, clusters: list[int], kept: Accounts) -> Accounts:
    """The kept accounts, which are of the first clusters, and new ones of the rest."""
    new = range(len(kept.each), len(clusters))
    if not new:
        return kept
    features.named = {item: place for place, item in enumerate(kept.items.values.tolist())}
    search, traits = Search(features), find_traits(features, new)
    rules, precisions = zip(*map(search.rule, new), strict=True)
    items = Vocabulary(np.fromiter(features.named, object, len(features.named)))
    names = Wording(items, features.form).names(traits)
    each = tuple(map(Account, clusters[new.start :], names, map(tuple, traits), rules))
    order = tuple((new.start + np.argsort(-np.array(precisions), kind="stable")).tolist())
    # The kept rules were not made to shut out the new clusters, so they yield to the new rules,
    # unless those were made without sight of some kept cluster.
    sighted = features.sizes[: new.start].all()
    return Accounts(kept.each + each, items, order + kept.order if sighted else kept.order + order)


def _surviving(accounts: Accounts, sizes: np.ndarray) -> Accounts:
    alive = set(np.flatnonzero(sizes).tolist()) if accounts.each else set()
    places = [place for place, cluster in enumerate(accounts.clusters) if cluster in alive]
    order = tuple(places.index(place) for place in accounts.order if place in places)
    return Accounts(tuple(accounts.each[place] for place in places), accounts.items, order)


def _with_earlier(counts: Counts, accounts: Accounts, inherited: Explanation) -> Counts:
    """Add what was counted on the earlier rows, as far as it still holds."""
    earlier, clusters = inherited.counts, inherited.accounts.clusters
    if clusters == accounts.clusters:
        sizes = np.zeros_like(counts.sizes)
        shared = min(len(sizes), len(earlier.sizes)) - 1
        sizes[:shared] = earlier.sizes[:shared]
        sizes[-1] = earlier.n_rows - sizes.sum()
        return counts + replace(earlier, sizes=sizes)
    places = np.flatnonzero(np.isin(clusters, accounts.clusters))
    for name in "seen", "rules", "traits":
        getattr(counts, name)[: len(places)] += getattr(earlier, name)[places]
    return counts
