"""Each cluster's name, traits and rule, and the counts that say how well they fit.

This is the part of an explanation that the model file holds. It has no row and no id.
"""

from functools import cached_property

import numpy as np
from msgspec.structs import astuple, replace
from numpy.typing import DTypeLike

from coterie.data.schema import Schema
from coterie.data.state import State, require, require_array
from coterie.data.vocabulary import Vocabulary
from coterie.model.terms import Rule, Term, is_cell

MOST_TRAITS = 5
MOST_EXPLAINED = 500  # the largest clusters. SQLite allows a query 2,000 aggregates, one a term.
GRID_CLUSTERS, GRID_TERMS = 24, 32  # of the heat map: what a page can show


class Decision(State):
    """The rows that meet the rule, and none before it, go to this cluster or by an exception."""

    cluster: int
    rule: Rule
    exceptions: tuple[Decision, ...] = ()

    @property
    def terms(self) -> list[Term]:
        return [*self.rule.terms, *(term for each in self.exceptions for term in each.terms)]

    def redirected(self, clusters: list[int]) -> Decision:
        """To the first of these clusters, wherever it led to any."""
        cluster = clusters[0] if self.cluster in clusters else self.cluster
        return Decision(cluster, self.rule, tuple(e.redirected(clusters) for e in self.exceptions))


class Description(State):
    """What is said of one cluster."""

    cluster: int
    name: str
    traits: tuple[Term, ...]
    rule: Rule
    exceptions: tuple[Decision, ...] = ()  # to the rule, in SQL

    @property
    def decision(self) -> Decision:
        return Decision(self.cluster, self.rule, self.exceptions)


class Fact(State, omit_defaults=True):
    """What is known of one column, or one item."""

    name: str
    importance: float
    missing: float = 0  # the share of its cells
    usual: tuple[float, float] | None = None  # the range of nearly all its numbers or dates
    categories: Vocabulary | None = None  # its common ones, unless they are very many


class Counts(State):
    """How the descriptions fit some rows. Counts of batches add.

    A description that a model has inherited may also have been counted on earlier rows.
    """

    sizes: np.ndarray  # rows in each cluster, by number, and last those in none
    seen: np.ndarray  # (descriptions, 2): rows counted, in its cluster and in all
    rules: np.ndarray  # (descriptions, 2): rows that meet the rule in its cluster, and in all
    traits: np.ndarray  # (descriptions, MOST_TRAITS, 2): the same for each trait
    grid: np.ndarray  # (terms, descriptions): rows of the first clusters that meet each term
    agreed: int | float  # rows to which the rules give their label

    def __post_init__(self) -> None:
        dtype = np.int64 if self.sizes.dtype == np.int64 else np.float64  # as sums of weights are
        require_array(self.sizes, dtype, [None], low=0)
        require_array(self.rules, dtype, [None, 2], low=0)
        require_array(self.seen, dtype, self.rules.shape, low=0)
        require_array(self.traits, dtype, [len(self.rules), MOST_TRAITS, 2], low=0)
        require_array(self.grid, dtype, [None, min(len(self.rules), GRID_CLUSTERS)], low=0)
        most = self.n_rows * (1 + 1e-9)
        require(len(self.sizes) and 0 <= self.agreed <= most, "no more agreed than rows")

    @property
    def n_rows(self) -> float:
        return self.sizes.sum().item()

    def as_type(self, dtype: DTypeLike) -> Counts:
        *arrays, agreed = astuple(self)
        return Counts(*(array.astype(dtype) for array in arrays), agreed)  # type: ignore[call-arg]

    def __add__(self, other: Counts) -> Counts:
        return Counts(*(getattr(self, f) + getattr(other, f) for f in self.__struct_fields__))


class Descriptions(State):
    """The descriptions of the largest clusters."""

    each: tuple[Description, ...]
    items: Vocabulary  # that their terms refer to
    order: tuple[int, ...]  # in which rules are tried where they overlap: the most precise first
    further: tuple[Decision, ...] | None = None  # for rows that meet none. Format 1 has None.
    far: tuple[Term, ...] = ()  # a row that meets any is in no cluster
    is_combined: bool = False  # clusters were combined since, with no rows to describe them by

    def __post_init__(self) -> None:
        require(len(self.each) <= MOST_EXPLAINED, f"at most {MOST_EXPLAINED} descriptions")
        require(set(self.order) <= set(range(len(self.each))), "an order of the rules")
        for description in self.each:
            require(len(description.traits) <= MOST_TRAITS, f"at most {MOST_TRAITS} traits")
        for term in self.terms:
            if term.test in ("has", "is"):
                require(0 <= term.item < len(self.items), "terms of known items")
            if term.test == "is":
                require(is_cell(self.items.values[term.item]), "a column and a value")

    @property
    def terms(self) -> list[Term]:
        rules = [*(each.decision for each in self.each), *(self.further or ())]
        traits = [term for description in self.each for term in description.traits]
        return [*traits, *self.far, *(term for rule in rules for term in rule.terms)]

    @property
    def decisions(self) -> list[Decision]:
        """Every rule, in the order of trial."""
        return [*(self.each[place].decision for place in self.order), *(self.further or ())]

    @cached_property
    def discriminative(self) -> list[Term]:
        """The heat map's terms: the largest clusters' first traits, kept together by cluster."""
        found: dict[object, tuple[int, int, Term]] = {}
        for rank in range(MOST_TRAITS):
            for place, description in enumerate(self.each[:GRID_CLUSTERS]):
                for term in description.traits[rank : rank + 1]:
                    # One threshold for each column and direction will do.
                    gist = term.test, term.column, term.item, term.low is None, term.high is None
                    found.setdefault(gist, (place, rank, term))
        return [term for _, _, term in sorted(list(found.values())[:GRID_TERMS])]

    def uncounted(self, n_clusters: int, dtype: DTypeLike = np.int64) -> Counts:
        """The counts on no rows."""
        pairs = len(self.each), 2
        grid = len(self.discriminative), min(len(self.each), GRID_CLUSTERS)
        shapes = n_clusters + 1, pairs, pairs, (len(self.each), MOST_TRAITS, 2), grid
        sizes, seen, rules, traits, cells = (np.zeros(shape, dtype) for shape in shapes)
        return Counts(sizes, seen, rules, traits, cells, 0)

    @property
    def clusters(self) -> list[int]:
        return [description.cluster for description in self.each]


class Explanation(State):
    descriptions: Descriptions
    counts: Counts  # on the sample that the descriptions were learned from
    facts: tuple[Fact, ...] = ()

    def __post_init__(self) -> None:
        each, counts = self.descriptions.each, self.counts
        clusters = set(self.descriptions.clusters)
        known = all(0 <= cluster < len(counts.sizes) - 1 for cluster in clusters)
        require(known and len(clusters) == len(each), "a description of each cluster at most once")
        require(len(counts.rules) == len(each), "counts for each description")
        require(
            len(counts.grid) == len(self.descriptions.discriminative),
            "counts for each discriminative term",
        )

    def require_fit(self, schema: Schema, n_clusters: int) -> None:
        """Refuse an explanation that is not of a model with this schema and these clusters."""
        require(len(self.counts.sizes) == n_clusters + 1, "an explanation of these clusters")
        tests = {"table": ("is", "missing", "range"), "cells": ("is",), "counts": ("has",)}
        kinds = dict(zip(schema.names, schema.kinds, strict=True))
        for term in self.descriptions.terms:
            require(term.test in tests.get(schema.form, ("has", "length")), "terms of this form")
            known = schema.form != "table" or kinds.get(term.column) == term.kind
            require(known, "terms of known columns")

    def combined(self, clusters: list[int], n_clusters: int) -> Explanation:
        """What still holds once these clusters are one, under the first one's number.

        Their rules all lead to it. Only rows could describe it, so it has no description.
        """
        old, counts = self.descriptions, self.counts
        places = [place for place, each in enumerate(old.clusters) if each not in clusters]
        further = tuple(each.redirected(clusters) for each in old.decisions)
        each = tuple(replace(old.each[place], exceptions=()) for place in places)
        descriptions = Descriptions(each, old.items, (), further, old.far, is_combined=True)
        kept = descriptions.uncounted(n_clusters, counts.sizes.dtype)
        for cluster, size in enumerate(counts.sizes[:-1].tolist()):
            kept.sizes[min(clusters[0] if cluster in clusters else cluster, n_clusters)] += size
        kept.sizes[-1] += counts.sizes[-1]
        seen, rules, traits = counts.seen[places], counts.rules[places], counts.traits[places]
        kept = Counts(kept.sizes, seen, rules, traits, kept.grid, counts.agreed)
        return Explanation(descriptions, kept, self.facts)
