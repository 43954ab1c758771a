"""Each cluster's name, traits and rule, and the counts that say how well they fit.

This is the part of an explanation that the model file holds. It has no row and no id.
"""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from coterie.data.baskets import Rows
from coterie.data.layout import Layout
from coterie.data.vocabulary import Vocabulary
from coterie.explain.terms import Matcher, Rule, Term, is_cell
from coterie.explain.traits import MOST_TRAITS
from coterie.groups import count_by
from coterie.state import State, require, require_array

MOST_EXPLAINED = 500  # the largest clusters. SQLite allows a query 2,000 aggregates, one a term.
GRID_CLUSTERS, GRID_TERMS = 24, 32  # of the heat map: what a page can show
BLOCK_ROWS = 1 << 17  # masks over this many rows stay in cache


class Account(State):
    """What is said of one cluster."""

    cluster: int
    name: str
    traits: tuple[Term, ...]
    rule: Rule


class Counts(State):
    """How the accounts fit some rows. Counts of batches add.

    An account that a model has inherited may also have been counted on earlier rows.
    """

    sizes: np.ndarray  # rows in each cluster, by number, and last those in none
    seen: np.ndarray  # (accounts, 2): rows counted for the account, in its cluster and in all
    rules: np.ndarray  # (accounts, 2): rows that meet the rule in its cluster, and in all
    traits: np.ndarray  # (accounts, MOST_TRAITS, 2): the same for each trait
    grid: np.ndarray  # (terms, accounts): rows of the first accounts that meet each telling term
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


class Accounts(State):
    """The accounts of the largest clusters."""

    each: tuple[Account, ...]
    items: Vocabulary  # that their terms refer to
    order: tuple[int, ...]  # in which rules are tried where they overlap: the most precise first

    def __post_init__(self) -> None:
        require(len(self.each) <= MOST_EXPLAINED, f"at most {MOST_EXPLAINED} accounts")
        require(sorted(self.order) == list(range(len(self.each))), "an order of the rules")
        for account in self.each:
            require(len(account.traits) <= MOST_TRAITS, f"at most {MOST_TRAITS} traits")
            for term in account.traits + account.rule.terms:
                if term.test in ("has", "is"):
                    require(0 <= term.item < len(self.items), "terms of known items")
                if term.test == "is":
                    require(is_cell(self.items.values[term.item]), "a column and a value")

    @cached_property
    def telling(self) -> list[Term]:
        """The heat map's terms: the largest clusters' first traits, kept together by cluster."""
        found: dict[object, tuple[int, int, Term]] = {}
        for rank in range(MOST_TRAITS):
            for place, account in enumerate(self.each[:GRID_CLUSTERS]):
                for term in account.traits[rank : rank + 1]:
                    # One threshold for each column and direction will do.
                    gist = term.test, term.column, term.item, term.low is None, term.high is None
                    found.setdefault(gist, (place, rank, term))
        return [term for _, _, term in sorted(list(found.values())[:GRID_TERMS])]

    def count(self, rows: Rows, labels: np.ndarray, n_clusters: int) -> Counts:
        """Measure every trait and rule on these rows. `n_clusters` is over the highest number."""
        if len(rows) > BLOCK_ROWS:
            blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(rows), BLOCK_ROWS)]
            counted = (self.count(rows.take(block), labels[block], n_clusters) for block in blocks)
            return sum(counted, self.uncounted(n_clusters))
        counts, matcher = self.uncounted(n_clusters), Matcher(rows, self.items)
        members = members_of(groups_of(labels, self.clusters, n_clusters), len(self.each))
        by_rules = np.full(len(rows), -1)
        for place in reversed(self.order):
            account, inside = self.each[place], members[place]
            met = matcher.rule(account.rule)
            by_rules[met] = account.cluster
            counts.seen[place] = len(inside), len(rows)
            counts.rules[place] = np.count_nonzero(met[inside]), np.count_nonzero(met)
            for rank, met in enumerate(map(matcher.term, account.traits)):
                counts.traits[place, rank] = np.count_nonzero(met[inside]), np.count_nonzero(met)
        for target, met in zip(counts.grid, map(matcher.term, self.telling), strict=True):
            target[:] = [np.count_nonzero(met[inside]) for inside in members[:GRID_CLUSTERS]]
        counts.sizes[:] = count_by(labels, n_clusters)
        return replace(counts, agreed=int(np.count_nonzero(by_rules == labels)))

    def uncounted(self, n_clusters: int) -> Counts:
        """The counts on no rows."""
        pairs = len(self.each), 2
        grid = len(self.telling), min(len(self.each), GRID_CLUSTERS)
        shapes = n_clusters + 1, pairs, pairs, (len(self.each), MOST_TRAITS, 2), grid
        sizes, seen, rules, traits, cells = (np.zeros(shape, np.int64) for shape in shapes)
        return Counts(sizes, seen, rules, traits, cells, 0)

    @property
    def clusters(self) -> list[int]:
        return [account.cluster for account in self.each]


class Explanation(State):
    accounts: Accounts
    counts: Counts  # on the sample that the accounts were learned from

    def __post_init__(self) -> None:
        each, counts = self.accounts.each, self.counts
        clusters = set(self.accounts.clusters)
        known = all(0 <= cluster < len(counts.sizes) - 1 for cluster in clusters)
        require(known and len(clusters) == len(each), "an account of each cluster at most once")
        require(len(counts.rules) == len(each), "counts for each account")
        require(len(counts.grid) == len(self.accounts.telling), "counts for each telling term")

    def require_fit(self, layout: Layout, n_clusters: int) -> None:
        """Refuse an explanation that is not of a model with this layout and these clusters."""
        require(len(self.counts.sizes) == n_clusters + 1, "an explanation of these clusters")
        tests = {"table": ("is", "missing", "range"), "cells": ("is",), "counts": ("has",)}
        kinds = dict(zip(layout.names, layout.kinds, strict=True))
        for account in self.accounts.each:
            for term in account.traits + account.rule.terms:
                require(
                    term.test in tests.get(layout.form, ("has", "length")), "terms of this form"
                )
                known = layout.form != "table" or kinds.get(term.column) == term.kind
                require(known, "terms of known columns")


def groups_of(labels: np.ndarray, clusters: list[int], n_clusters: int) -> np.ndarray:
    """The place of each row's cluster in `clusters`, or their number if it is not there."""
    places = np.full(n_clusters + 1, len(clusters))
    places[clusters] = np.arange(len(clusters))
    return places[labels]


def members_of(groups: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """The rows of each group."""
    ends = np.cumsum(np.bincount(groups, minlength=n_groups)[:n_groups])
    return np.split(np.argsort(groups.astype(np.int16), kind="stable"), ends)[:n_groups]
