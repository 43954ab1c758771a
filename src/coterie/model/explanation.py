"""Each cluster's name, traits and rule, and the counts that say how well they fit.

This is the part of an explanation that the model file holds. It has no row and no id.
"""

from functools import cached_property

import numpy as np

from coterie.data.schema import Schema
from coterie.data.state import State, require, require_array
from coterie.data.vocabulary import Vocabulary
from coterie.model.terms import Rule, Term, is_cell

MOST_TRAITS = 5
MOST_EXPLAINED = 500  # the largest clusters. SQLite allows a query 2,000 aggregates, one a term.
GRID_CLUSTERS, GRID_TERMS = 24, 32  # of the heat map: what a page can show


class Description(State):
    """What is said of one cluster."""

    cluster: int
    name: str
    traits: tuple[Term, ...]
    rule: Rule


class Counts(State):
    """How the descriptions fit some rows. Counts of batches add.

    A description that a model has inherited may also have been counted on earlier rows.
    """

    sizes: np.ndarray  # rows in each cluster, by number, and last those in none
    seen: np.ndarray  # (descriptions, 2): rows counted, in its cluster and in all
    rules: np.ndarray  # (descriptions, 2): rows that meet the rule in its cluster, and in all
    traits: np.ndarray  # (descriptions, MOST_TRAITS, 2): the same for each trait
    grid: np.ndarray  # (terms, descriptions): rows of the first clusters that meet each term
    agreed: int  # rows whose first matching rule, or lack of one, gives their label

    def __post_init__(self) -> None:
        require_array(self.sizes, np.int64, [None], low=0)
        require_array(self.rules, np.int64, [None, 2], low=0)
        require_array(self.seen, np.int64, self.rules.shape, low=0)
        require_array(self.traits, np.int64, [len(self.rules), MOST_TRAITS, 2], low=0)
        require_array(self.grid, np.int64, [None, min(len(self.rules), GRID_CLUSTERS)], low=0)
        require(len(self.sizes) and 0 <= self.agreed <= self.n_rows, "no more agreed than rows")

    @property
    def n_rows(self) -> int:
        return int(self.sizes.sum())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, f) + getattr(other, f) for f in self.__struct_fields__))


class Descriptions(State):
    """The descriptions of the largest clusters."""

    each: tuple[Description, ...]
    items: Vocabulary  # that their terms refer to
    order: tuple[int, ...]  # in which rules are tried where they overlap: the most precise first

    def __post_init__(self) -> None:
        require(len(self.each) <= MOST_EXPLAINED, f"at most {MOST_EXPLAINED} descriptions")
        require(sorted(self.order) == list(range(len(self.each))), "an order of the rules")
        for description in self.each:
            require(len(description.traits) <= MOST_TRAITS, f"at most {MOST_TRAITS} traits")
            for term in description.traits + description.rule.terms:
                if term.test in ("has", "is"):
                    require(0 <= term.item < len(self.items), "terms of known items")
                if term.test == "is":
                    require(is_cell(self.items.values[term.item]), "a column and a value")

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

    def uncounted(self, n_clusters: int) -> Counts:
        """The counts on no rows."""
        pairs = len(self.each), 2
        grid = len(self.discriminative), min(len(self.each), GRID_CLUSTERS)
        shapes = n_clusters + 1, pairs, pairs, (len(self.each), MOST_TRAITS, 2), grid
        sizes, seen, rules, traits, cells = (np.zeros(shape, np.int64) for shape in shapes)
        return Counts(sizes, seen, rules, traits, cells, 0)

    @property
    def clusters(self) -> list[int]:
        return [description.cluster for description in self.each]


class Explanation(State):
    descriptions: Descriptions
    counts: Counts  # on the sample that the descriptions were learned from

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
        for description in self.descriptions.each:
            for term in description.traits + description.rule.terms:
                require(
                    term.test in tests.get(schema.form, ("has", "length")), "terms of this form"
                )
                known = schema.form != "table" or kinds.get(term.column) == term.kind
                require(known, "terms of known columns")
