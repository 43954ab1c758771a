"""From a model's sample to its explanation."""

import dataclasses
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.sample import Examples
from coterie.data.vocabulary import Vocabulary
from coterie.explain.counting import count, groups_of
from coterie.explain.features import Features
from coterie.explain.search import Search
from coterie.explain.traits import find_traits
from coterie.explain.wording import Wording
from coterie.kernels.groupby import count_by
from coterie.model.explanation import MOST_EXPLAINED, Counts, Description, Descriptions, Explanation
from coterie.model.model import Model

FEWEST_SEEN = 5  # with fewer of a cluster's rows, unless they are all it has, any rule fits
MOST_WORK = 5_000_000  # clusters times rows, since the search for each rule passes over the sample


def with_rules(model: Model[Any], examples: Examples | None = None) -> Model[Any]:
    """The model with an explanation, learned from these labelled rows or from its own.

    A loaded model that has taken in rows has only those, which are no fair sample. So it keeps
    its earlier descriptions, and learns only those of new clusters. With neither rows nor earlier
    descriptions, the model stays as it is.
    """
    examples, inherited = examples or model.examples, model.earlier_explanation
    if model.explanation is not None or (examples is None and inherited is None):
        return model
    earlier = inherited.descriptions if inherited else Descriptions((), Vocabulary.of(()), ())
    descriptions = _surviving(earlier, model.sizes)
    if examples is None:
        counts = descriptions.uncounted(len(model.sizes))
    else:
        if new := _explainable(model.sizes, examples.groups, descriptions.clusters):
            clusters = descriptions.clusters + new
            descriptions = _learn(features_of(model, examples, clusters), clusters, descriptions)
        counts = count(descriptions, examples.rows, examples.groups, len(model.sizes))
    if inherited is not None:
        counts = _with_earlier(counts, descriptions, inherited)
    return dataclasses.replace(model, explanation=Explanation(descriptions, counts))


def rules_of(model: Model[Any]) -> Explanation:
    if model.explanation is None:
        raise ValueError(
            "This model was loaded without its rows and its clusters have changed since, so it has "
            "no rules. Give it rows to learn them from, as in describe(data)."
        )
    return model.explanation


def features_of(model: Model[Any], examples: Examples, clusters: list[int]) -> Features:
    """The rows as the conditions that they meet, grouped by their place in `clusters`."""
    groups = groups_of(examples.groups, clusters, len(model.sizes))
    left_out = model.micro_clusters.columns_left_out
    return Features(examples.rows, groups, max(len(clusters), 1), model.schema, left_out)


def _explainable(sizes: np.ndarray, labels: np.ndarray, done: list[int]) -> list[int]:
    """The largest other clusters of which the sample shows enough, from the largest."""
    n_rows, seen = len(labels), count_by(labels, len(sizes))[:-1]
    enough = seen >= sizes.clip(1, FEWEST_SEEN)
    if done:  # a batch of one new cluster has nothing to set it apart from
        enough &= n_rows - seen >= FEWEST_SEEN
        enough[done] = False
    clusters = np.flatnonzero(enough)
    most = max(min(MOST_EXPLAINED, MOST_WORK // max(n_rows, 1)) - len(done), 0)
    return clusters[np.argsort(-sizes[clusters], kind="stable")][:most].tolist()


def _learn(features: Features, clusters: list[int], kept: Descriptions) -> Descriptions:
    """The kept descriptions, which are of the first clusters, and new ones of the rest."""
    new = range(len(kept.each), len(clusters))
    features.named = {item: place for place, item in enumerate(kept.items.values.tolist())}
    search, traits = Search(features), find_traits(features, new)
    rules, precisions = zip(*map(search.rule, new), strict=True)
    items = Vocabulary(np.fromiter(features.named, object, len(features.named)))
    names = Wording(items, features.form).names(traits)
    each = tuple(map(Description, clusters[new.start :], names, map(tuple, traits), rules))
    order = tuple((new.start + np.argsort(-np.array(precisions), kind="stable")).tolist())
    # The kept rules were not made to shut out the new clusters, so they yield to the new rules,
    # unless those were made without sight of some kept cluster.
    sighted = features.sizes[: new.start].all()
    return Descriptions(
        kept.each + each, items, order + kept.order if sighted else kept.order + order
    )


def _surviving(descriptions: Descriptions, sizes: np.ndarray) -> Descriptions:
    alive = set(np.flatnonzero(sizes).tolist()) if descriptions.each else set()
    places = [place for place, cluster in enumerate(descriptions.clusters) if cluster in alive]
    order = tuple(places.index(place) for place in descriptions.order if place in places)
    return Descriptions(
        tuple(descriptions.each[place] for place in places), descriptions.items, order
    )


def _with_earlier(counts: Counts, descriptions: Descriptions, inherited: Explanation) -> Counts:
    """Add what was counted on the earlier rows, as far as it still holds."""
    earlier, clusters = inherited.counts, inherited.descriptions.clusters
    if clusters == descriptions.clusters:
        sizes = np.zeros_like(counts.sizes)
        shared = min(len(sizes), len(earlier.sizes)) - 1
        sizes[:shared] = earlier.sizes[:shared]
        sizes[-1] = earlier.n_rows - sizes.sum()
        return counts + replace(earlier, sizes=sizes)
    places = np.flatnonzero(np.isin(clusters, descriptions.clusters))
    for name in "seen", "rules", "traits":
        getattr(counts, name)[: len(places)] += getattr(earlier, name)[places]
    return counts
