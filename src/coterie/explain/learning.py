"""From a model's sample to its explanation."""

import dataclasses
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.sample import Examples
from coterie.data.vocabulary import Vocabulary
from coterie.explain.bounds import far_bounds
from coterie.explain.changes import Changes
from coterie.explain.counting import count
from coterie.explain.facts import learn_facts, widened
from coterie.explain.fallbacks import with_further_rules
from coterie.explain.features import Features
from coterie.explain.naming import distinct, name_clusters
from coterie.explain.search import Search
from coterie.explain.traits import Trait, find_traits
from coterie.explain.views import readable, text_of
from coterie.explain.wording import Wording
from coterie.kernels.groupby import count_by
from coterie.model.explanation import (
    MOST_EXPLAINED,
    Counts,
    Decision,
    Description,
    Descriptions,
    Explanation,
)
from coterie.model.model import Model
from coterie.model.settings import DefaultSettings
from coterie.model.terms import FEWEST_ROWS, PRIVATE_FROM

FEWEST_SEEN = 5  # with fewer of a cluster's rows, unless they are all it has, any rule fits
MOST_WORK = 5_000_000  # clusters times rows, since the search for each rule passes over the sample


def with_rules(model: Model[Any], examples: Examples | None = None) -> Model[Any]:
    """The model with an explanation, learned from these labelled rows or from its own.

    A loaded model that has taken in rows has only those, which are no fair sample. So it keeps
    its earlier descriptions, and learns only those of new, split or joined clusters. With neither
    rows nor earlier descriptions, the model stays as it is.
    """
    examples, inherited = examples or model.examples, model.earlier_explanation
    if model.explanation is not None or (examples is None and inherited is None):
        return model
    earlier = inherited.descriptions if inherited else Descriptions((), Vocabulary.of(()), ())
    alive = set(np.flatnonzero(model.sizes).tolist()) if inherited else set()
    if inherited and examples and model.overlap is not None:
        alive -= Changes.of(model.overlap, model.sizes).reshaped & set(
            _explainable(model, examples, [])
        )
    descriptions, facts = _surviving(earlier, {-1, *alive}), inherited.facts if inherited else ()
    kept = descriptions.clusters
    if examples is None:
        counts = descriptions.uncounted(len(model.sizes))
    else:
        clusters = descriptions.clusters + _explainable(model, examples, descriptions.clusters)
        features = features_of(model, examples, clusters)
        descriptions = _learn(features, clusters, descriptions)
        learned = learn_facts(features)
        facts = widened(facts, learned) if facts else learned
        far = far_bounds(examples.rows, examples.groups, facts, model.labeller)
        descriptions = replace(descriptions, far=far)
        if inherited is None and model.schema.form != "vectors":  # which SQL cannot label
            descriptions = with_further_rules(descriptions, features)
        counts = count(
            descriptions, readable(examples.rows, model.schema), examples.groups, len(model.sizes)
        )
    if inherited is not None:
        counts = _with_earlier(counts, descriptions, inherited, kept)
    return dataclasses.replace(model, explanation=Explanation(descriptions, counts, facts))


def rules_of(model: Model[Any]) -> Explanation:
    if model.explanation is None:
        raise ValueError(
            "This model was loaded without its rows and its clusters have changed since, so it has "
            "no rules. Give it rows to learn them from, as in describe(data)."
        )
    return model.explanation


def features_of(model: Model[Any], examples: Examples, clusters: list[int]) -> Features:
    """The rows as the conditions that they meet, grouped by their place in `clusters`."""
    n_rows = max(model.tally.counts.sum(), examples.n_seen)
    is_private = isinstance(model.settings, DefaultSettings) and n_rows >= PRIVATE_FROM
    left_out, floor = model.micro_clusters.columns_left_out, FEWEST_ROWS if is_private else 1
    return Features(examples, clusters, len(model.sizes), model.schema, left_out, floor)


def names_of(model: Model[Any]) -> dict[int, str]:
    """The name of each cluster that has one. No two are alike."""
    each = model.explanation.descriptions.each if model.explanation else ()
    return distinct({one.cluster: one.name for one in each}, dict(model.names))


def quick_names(model: Model[Any], examples: Examples) -> dict[int, str]:
    """The names alone of the largest clusters, which spares the search for their rules."""
    clusters = _explainable(model, examples, [])
    features, groups = features_of(model, examples, clusters), range(len(clusters))
    names = _names(features, find_traits(features, groups), clusters, groups)
    return distinct(dict(zip(clusters, names, strict=True)), {})


def _names(
    features: Features, traits: list[list[Trait]], clusters: list[int], groups: range
) -> list[str]:
    schema = features.schema
    if (text := text_of(features.rows, schema)) is not None:
        from coterie.explain.texts import template, topic_names

        if not schema.is_log:
            return topic_names(text, features, groups)
        members = (np.flatnonzero((features.groups == g) & features.is_first) for g in groups)
        return [template(text, each, features.floor) for each in members]
    if schema.form == "vectors":
        return [f"cluster {cluster}" for cluster in clusters]
    return name_clusters(traits, Wording(features.named_items, schema), features)


def _explainable(model: Model[Any], examples: Examples, done: list[int]) -> list[int]:
    """The largest other clusters of which the sample shows enough, from the largest."""
    sizes, labels = model.sizes, examples.groups
    n_rows, seen = len(labels), count_by(labels, len(sizes))[:-1]
    enough = seen >= (
        sizes if len(labels) < examples.n_seen or examples.rows.weights is None else seen
    ).clip(1, FEWEST_SEEN)
    if done:  # a batch of one new cluster has nothing to set it apart from
        enough &= n_rows - seen >= FEWEST_SEEN
        enough[done] = False
    clusters = np.flatnonzero(enough)
    most = max(min(MOST_EXPLAINED, MOST_WORK // max(n_rows, 1)) - len(done), 0)
    return clusters[np.argsort(-sizes[clusters], kind="stable")][:most].tolist()


def _learn(features: Features, clusters: list[int], kept: Descriptions) -> Descriptions:
    """The kept descriptions, which are of the first clusters, and new ones of the rest."""
    new = range(len(kept.each), len(clusters))
    features.keep_naming(kept.items)
    if not new:
        return kept
    search, traits = Search(features), find_traits(features, new)
    rules, precisions = zip(*map(search.rule, new), strict=True)
    names = _names(features, traits, clusters[new.start :], new)
    terms = (tuple(trait.term for trait in each) for each in traits)
    each = tuple(map(Description, clusters[new.start :], names, terms, rules, strict=True))
    order = tuple((new.start + np.argsort(-np.array(precisions), kind="stable")).tolist())
    if len(clusters) > 1:  # a rule without terms would take every row
        order = tuple(place for place in order if rules[place - new.start].terms)
    # The kept rules were not made to shut out the new clusters, so they yield to the new rules,
    # unless those were made without sight of some kept cluster.
    sighted = features.sizes[: new.start].all()
    order = order + kept.order if sighted else kept.order + order
    return replace(kept, each=kept.each + each, items=features.named_items, order=order)


def _surviving(descriptions: Descriptions, alive: set[int]) -> Descriptions:
    places = [place for place, cluster in enumerate(descriptions.clusters) if cluster in alive]
    order = tuple(places.index(place) for place in descriptions.order if place in places)
    further = _leading_to(alive, descriptions.further or ())
    kept = (descriptions.each[place] for place in places)
    each = tuple(replace(one, exceptions=_leading_to(alive, one.exceptions)) for one in kept)
    return replace(descriptions, each=each, order=order, further=further, far=())


def _leading_to(clusters: set[int], decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
    return tuple(
        replace(each, exceptions=_leading_to(clusters, each.exceptions))
        for each in decisions
        if each.cluster in clusters
    )


def _with_earlier(
    counts: Counts, descriptions: Descriptions, inherited: Explanation, kept: list[int]
) -> Counts:
    """Add what was counted on the earlier rows, for the clusters that `kept` their rules."""
    dtype, clusters = (
        np.result_type(counts.sizes, inherited.counts.sizes),
        inherited.descriptions.clusters,
    )
    counts, earlier = counts.as_type(dtype), inherited.counts.as_type(dtype)
    if clusters == kept == descriptions.clusters:
        sizes = np.zeros_like(counts.sizes)
        shared = min(len(sizes), len(earlier.sizes)) - 1
        sizes[:shared] = earlier.sizes[:shared]
        sizes[-1] = earlier.sizes[shared:].sum()
        return counts + replace(earlier, sizes=sizes)
    places = np.flatnonzero(np.isin(clusters, kept))
    for name in "seen", "rules", "traits":
        getattr(counts, name)[: len(places)] += getattr(earlier, name)[places]
    return counts
