"""What SQL needs beyond one rule for each cluster: rules for the rest, and exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from coterie.explain.features import Features
from coterie.explain.matching import Matcher
from coterie.explain.search import as_lists
from coterie.kernels.jit import kernel
from coterie.model.explanation import Decision, Description, Descriptions
from coterie.model.terms import MOST_TERMS, Rule, Term

SPLITS_PER_CLUSTER, MOST_SPLITS = 4, 64  # keeps the query short enough to read
MOST_CLASSES = 32  # that a split weighs: the commonest among its rows
SMALLEST_GAIN = 0.0005  # of the sample's rows, in Gini impurity
EXCEPTION_WORTH = 0.5  # of its gain, since it makes a cluster's rule harder to read
MOST_CLUSTERS = 400  # whose rules leave room for more under SQLite's limit on aggregates
DIGIT_DISCOUNT = 0.02  # of a split's gain, for each digit of its threshold
MOST_COVERING = 24  # items that show a row to be of a known kind
UNCOVERED = 0.01  # the share of a cluster's rows that may lack all of those, and get -1

Span = tuple[int, int]  # the features from the first up to the second


@dataclass
class _Node:
    rows: np.ndarray
    path: tuple[Span, ...]  # what its rows met on the way here
    label: int
    is_exception: bool  # its rows meet a cluster's own rule
    gain: float = 0
    span: Span = (0, 0)  # of its best split
    children: tuple[_Node, ...] = ()  # the rows that meet the split, then the others


def with_further_rules(own: Descriptions, features: Features) -> Descriptions:
    """With rules for the rows that meet none, and exceptions where a rule takes many wrong rows.

    Both are decision trees (CART, grown best first). Rules are tried in order, so each need only
    name the splits that its rows met. Every further rule asks for something to be present, so a
    row of unknown items or empty cells meets none.
    """
    if len(own.each) > MOST_CLUSTERS:
        return structs.replace(own, further=())
    matcher, taken_by = Matcher(features.rows, own.items), np.full(len(features.labels), -1)
    for place in reversed(own.order):
        taken_by[matcher.rule(own.each[place].rule)] = place
    splitter, each, further = _Splitter(features), list(own.each), []
    places = np.unique(taken_by).tolist()
    roots = [
        splitter.node(
            np.flatnonzero(taken_by == place), (), place >= 0, each[place : place + 1] or each
        )
        for place in places
    ]
    _grow(roots, splitter, min(SPLITS_PER_CLUSTER * len(each), MOST_SPLITS))
    for place, root in zip(places, roots, strict=True):
        *named, last = _leaves(root)
        while place >= 0 and named and named[-1].label == last.label:
            named.pop()
        paths = [(leaf.label, tuple(features.term(*span) for span in leaf.path)) for leaf in named]
        decisions = [Decision(label, Rule(terms)) for label, terms in paths]
        if place < 0:
            further = decisions + splitter.cover(last)[0]
            continue
        rule, cluster = each[place].rule, each[place].cluster
        ending = [Decision(last.label, Rule(()))] * bool(root.children and last.label != cluster)
        if not features.of_table and not any(not t.negated and not t.is_range for t in rule.terms):
            # A row of unknown items meets this rule too, so it must also hold a known one.
            cover, n_left = splitter.cover(last)
            if cover and n_left <= UNCOVERED * len(last.rows):
                ending = [*cover, Decision(-1, Rule(()))]
        each[place] = structs.replace(each[place], exceptions=tuple(decisions + ending))
    return Descriptions(tuple(each), features.named_items, own.order, tuple(further), own.far)


def _grow(leaves: list[_Node], splitter: _Splitter, n_splits: int) -> None:
    for _ in range(n_splits):
        best = max(leaves, key=lambda leaf: leaf.gain)
        if best.gain < max(SMALLEST_GAIN * len(splitter.labels), EXCEPTION_WORTH):
            return
        met = splitter.features.rows_with(*best.span)[best.rows]
        best.children = (
            splitter.node(best.rows[met], (*best.path, best.span), best.is_exception),
            splitter.node(best.rows[~met], best.path, best.is_exception),
        )
        leaves = [leaf for leaf in leaves if leaf is not best] + list(best.children)


def _leaves(node: _Node) -> list[_Node]:
    """In the order of trial, less the splits that change no label."""
    leaves = [leaf for child in node.children for leaf in _leaves(child)]
    return leaves if any(leaf.label != node.label for leaf in leaves) else [node]


class _Splitter:
    """Scores every item, and every stretch of bins that is open at one end."""

    def __init__(self, features: Features) -> None:
        self.features, self.labels = features, features.labels
        self.items = np.flatnonzero(features.support[: len(features.items)] >= features.floor)
        runs = features.runs if features.of_table else features.runs[:1]  # any row has a length
        cuts = np.setdiff1d(np.arange(runs[0], runs[-1]), runs)
        after = np.searchsorted(runs, cuts)
        self.firsts = np.concatenate([self.items, runs[after - 1], cuts])
        self.stops = np.concatenate([self.items + 1, cuts, runs[after]])
        digits = np.maximum(features.digits[self.firsts], features.digits[self.stops]).clip(0)
        self.columns = np.concatenate([np.full(len(self.items), -1), after - 1, after - 1])
        self.by_row = as_lists(features.matrix)
        self.worth = 1 - DIGIT_DISCOUNT * digits

    def node(
        self,
        rows: np.ndarray,
        path: tuple[Span, ...],
        is_exception: bool,
        near: Sequence[Description] = (),
    ) -> _Node:
        """A split names at least `floor` rows, unless it only shifts a bound of a `near` rule."""
        sizes = np.bincount(self.labels[rows] + 1)
        node = _Node(rows, path, int(sizes.argmax()) - 1, is_exception)
        if sizes.max() == len(rows) or len(path) == MOST_TERMS or not len(self.firsts):
            return node
        common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_CLASSES)]
        classes = np.full(len(sizes), len(common))
        classes[common] = np.arange(len(common))
        under = np.zeros((len(self.features.totals) + 1, len(common) + 1), np.int32)
        sizes, of_rows = (
            np.bincount(classes, sizes, len(common) + 1).astype(int),
            classes[self.labels[rows] + 1],
        )
        bounded = {term.column for each in near for term in each.rule.terms if term.is_range}
        fewest = np.where(
            np.array([c.name in bounded for c in self.features.ordered] + [False])[self.columns],
            1,
            self.features.floor,
        )
        gain, best = _best_split(
            rows,
            of_rows,
            sizes,
            *self.by_row,
            under,
            self.firsts,
            self.stops,
            self.worth,
            fewest,
        )
        span = int(self.firsts[best]), int(self.stops[best])
        return replace(node, gain=gain * (EXCEPTION_WORTH if is_exception else 1), span=span)

    def cover(self, leaf: _Node) -> tuple[list[Decision], int]:
        """Rules that take nearly all of a leaf's rows (greedy set cover), and how many are left."""
        features, rows, terms = self.features, leaf.rows, []
        if leaf.label < 0:
            return [], 0
        for column in features.ordered[:MOST_TERMS] if features.of_table else ():
            if not (missing := column.missing[rows]).all():
                terms.append(Term("missing", column.name, column.kind, negated=True))
                rows = rows[missing]
        for _ in range(MOST_COVERING if len(self.items) else 0):
            counts = features.matrix[rows].sum(axis=0)[self.items]
            if counts.max() < max(SMALLEST_GAIN * len(self.labels), 1):
                break
            item = int(self.items[counts.argmax()])
            terms.append(features.term(item, item + 1))
            rows = rows[~features.rows_with(item, item + 1)[rows]]
        pools = (tuple(terms[at : at + MOST_TERMS]) for at in range(0, len(terms), MOST_TERMS))
        rules = (Rule((), pool, 1) if pool[1:] else Rule(pool) for pool in pools)
        return [Decision(leaf.label, rule) for rule in rules], len(rows)


@kernel
def _best_split(
    rows: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    under: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    worth: np.ndarray,
    fewest: np.ndarray,
) -> tuple[float, int]:
    """The span that most lowers the Gini impurity, and by how many rows.

    `under` is filled with each class's entries before each feature.
    """
    for place in range(len(rows)):
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            under[features[entry] + 1, classes[place]] += 1
    for feature in range(1, len(under)):
        for each in range(under.shape[1]):
            under[feature, each] += under[feature - 1, each]
    most, best = 0.0, 0
    for span in range(len(firsts)):
        n_met = inside = outside = whole = 0.0
        for each in range(len(sizes)):
            met = float(under[stops[span], each] - under[firsts[span], each])
            n_met += met
            inside += met**2
            outside += (sizes[each] - met) ** 2
            whole += sizes[each] ** 2
        if fewest[span] <= n_met < len(rows):
            gain = inside / n_met + outside / (len(rows) - n_met) - whole / len(rows)
            gain = gain * worth[span] - 1e-9 * n_met  # of a cut's two sides, the smaller is named
            if gain > most:
                most, best = gain, span
    return most, best
