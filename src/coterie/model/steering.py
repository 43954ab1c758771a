"""Naming and combining clusters. Both pin them, so that no update draws them anew."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from coterie.model.model import Model


def rename(model: Model[Any], names: Mapping[int, str]) -> Model[Any]:
    """Give clusters the user's names."""
    if not isinstance(names, Mapping):
        raise ValueError(f"Give names by cluster, as in {{0: 'VIP'}}, and not {names!r:.60}.")
    for name in names.values():
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise ValueError(f"A cluster's name must be one line of text, got {name!r:.60}.")
    given = dict(model.names) | {_number(model, each): name for each, name in names.items()}
    owners: dict[str, int] = {}
    for cluster, name in given.items():
        if owners.setdefault(name, cluster) != cluster:
            raise ValueError(
                f"Clusters {owners[name]} and {cluster} would both be named {name!r}. "
                "Give each its own name, or combine them."
            )
    return replace(model, names=given, is_pinned=True)


def combine(model: Model[Any], clusters: Iterable[int]) -> Model[Any]:
    """Make several clusters one. It takes the lowest of their numbers, and the others retire."""
    listed = clusters if isinstance(clusters, Iterable) else [clusters]
    numbers = sorted({_number(model, each) for each in listed})
    if len(numbers) < 2:
        raise ValueError(f"Name two or more clusters to combine, got {clusters!r:.60}.")
    is_combined = np.isin(model.cluster_of, numbers)
    cluster_of = np.where(is_combined, np.int32(numbers[0]), model.cluster_of)
    names = {each: name for each, name in model.names.items() if each not in numbers}
    if given := [model.names[each] for each in numbers if each in model.names]:
        names[numbers[0]] = " + ".join(given)
    combined = replace(model, cluster_of=cluster_of, names=names, is_pinned=True)
    kept, earlier = (
        each and each.combined(numbers, len(combined.sizes))
        for each in (model.explanation, model.earlier_explanation)
    )
    can_learn_anew = model.tally.examples is not None
    return replace(
        combined, explanation=None if can_learn_anew else kept, earlier_explanation=earlier
    )


def _number(model: Model[Any], cluster: Any) -> int:
    """A cluster's number, given that or the user's name for it."""
    number = {name: each for each, name in model.names.items()}.get(str(cluster), cluster)
    if isinstance(cluster, Integral):
        number = cluster
    alive = np.flatnonzero(model.sizes).tolist()
    if isinstance(number, bool) or not isinstance(number, Integral) or number not in alive:
        listed = ", ".join(map(str, alive[:20])) + ", ..." * (len(alive) > 20)
        raise ValueError(f"There is no cluster {cluster!r:.60}. The clusters are {listed}.")
    return int(number)
