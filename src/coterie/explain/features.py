"""The sample as a sparse matrix of all that a term could test: items, values and bins."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.data.items import cells_as_items
from coterie.data.sample import Examples
from coterie.data.schema import Schema
from coterie.data.table import Column, Table
from coterie.data.vocabulary import Vocabulary, objects
from coterie.explain.counting import groups_of
from coterie.explain.matching import contiguous
from coterie.explain.stopwords import stop_words
from coterie.explain.thresholds import bins, is_single, thresholds
from coterie.explain.views import readable, repeats
from coterie.kernels.groupby import membership
from coterie.model.terms import MOST_TERMS, Term, is_cell

# Each step of the search for a rule scans every feature, and the entries of the rows in play.
# So wide data keeps only the items and columns that tell most, within these bounds.
MOST_FEATURES = 1 << 13
MOST_ENTRIES = 1 << 20
FEWEST_BINS, MOST_BINS = 32, 256  # for each column
# A rarer item would only patch a rule for one row, and a rarer value in a table is often an id.
FEWEST_WITH_ITEM, FEWEST_WITH_VALUE = 2, 5
SCREENING_ROWS = 4_096  # enough to see which columns of a wide table differ between clusters


class Features:
    """First come the items and values, a feature each. Then each ordered column has a run of bins.

    Rows are repeated by their weights. `groups` gives each one's place among the `n_groups`
    clusters to explain, or `n_groups`. No term may name features whose `support` is under `floor`.
    """

    def __init__(
        self,
        examples: Examples,
        clusters: list[int],
        n_clusters: int,
        schema: Schema,
        unused: Iterable[str],
        floor: int,
    ) -> None:
        chosen, rows = repeats(examples.rows), readable(examples.rows, schema)
        if rows.weights is not None:
            rows = rows.take(chosen).replace(weights=None)
        self.rows, self.labels, self.schema = rows, examples.groups[chosen], schema
        self.is_first = np.diff(chosen, prepend=-1) > 0  # and not a repeat
        groups, n_groups = groups_of(self.labels, clusters, n_clusters), max(len(clusters), 1)
        self.groups, self.n_groups, self.unused, self.floor = groups, n_groups, set(unused), floor
        if isinstance(rows, Baskets) and schema.text:
            self.unused = stop_words(rows)
        self.sizes = np.bincount(groups, minlength=n_groups + 1)
        self.members = membership(groups, n_groups + 1).tocsr()
        self.kinds = dict(zip(schema.names, schema.kinds, strict=True))
        self.named: dict[Hashable, int] = {}  # the items that terms refer to
        self.earlier_spellings: list[Hashable] = []
        self.ordered: list[Column] = []
        self.of_table = isinstance(rows, Table)
        if isinstance(rows, Table):
            rows, self.ordered = self._split(rows)
        elif schema.form == "items":  # of these alone can SQL count a row's items
            self.ordered = [Column("", "number", rows.lengths)]
        self.form = "cells" if schema.form == "table" else schema.form
        items, self.items = self._discriminative_items(rows)
        n_bins = int(np.clip(MOST_FEATURES // max(len(self.ordered), 1), FEWEST_BINS, MOST_BINS))
        firsts = np.flatnonzero(self.is_first)
        cuts = [thresholds(column.take(firsts), n_bins - 1, floor) for column in self.ordered]
        self.cuts = [each for each, _ in cuts]
        self.runs = np.cumsum([len(self.items), *(len(each) + 1 for each in self.cuts)])
        # Of the threshold under each feature, and last of none. An open end has -1.
        self.digits = np.concatenate(
            [np.full(len(self.items) + 1, -1), *(np.append(digits, -1) for _, digits in cuts)]
        )
        self.matrix = sparse.hstack([items, self._binned()], "csr") if cuts else items
        self.holders = self.matrix.tocsc()
        self.counts = (self.members @ self.matrix).toarray()
        self.totals = self.counts.sum(axis=0, dtype=np.int32)
        self.support = self.totals if self.is_first.all() else self.matrix[firsts].sum(axis=0)

    def fewest_holders(self, group: int) -> int:
        """How many rows an item needs to be named for this cluster."""
        fewest = FEWEST_WITH_VALUE if self.form == "cells" else FEWEST_WITH_ITEM
        return max(min(int(self.sizes[group]) // MOST_TERMS, fewest), self.floor)

    @property
    def named_items(self) -> Vocabulary:
        """With every spelling that the rows had of each."""
        spellings, rows = list(self.earlier_spellings), self.rows
        if isinstance(rows, Baskets):
            spellings += _other_spellings(rows.items)
        for column in rows.columns.values() if isinstance(rows, Table) else ():
            spellings += [(column.name, each) for each in _other_spellings(column.categories)]
        named = Vocabulary(objects(self.named), objects(dict.fromkeys(spellings)))
        return named.take(np.arange(len(named)))  # which drops the spellings of other items

    def keep_naming(self, items: Vocabulary) -> None:
        """Go on from the items that earlier terms refer to."""
        self.named = {item: place for place, item in enumerate(items.values.tolist())}
        self.earlier_spellings = _other_spellings(items)

    def rows_with(self, first: int, stop: int) -> np.ndarray:
        """A mask of the rows with a feature from `first` up to `stop`."""
        met, starts = np.zeros(len(self.groups), bool), self.holders.indptr
        met[self.holders.indices[starts[first] : starts[stop]]] = True
        return met

    def term(self, first: int, stop: int, negated: bool = False) -> Term:
        """The term that holds for the rows with a feature from `first` up to `stop`."""
        if first < len(self.items):
            return self._item_term(self.items[first], negated)
        run = int(np.searchsorted(self.runs, first, "right")) - 1
        column, cuts, start = self.ordered[run], self.cuts[run], self.runs[run]
        low = float(cuts[first - start - 1]) if first > start else None
        high = float(cuts[stop - start - 1]) if stop - start <= len(cuts) else None
        if not self.of_table:
            return Term("length", low=low, high=high)
        if (low, high, column.kind) == (None, 0, "number") and not (column.values < 0).any():
            return self._item_term((column.name, 0), False)  # plainer than "at most 0"
        return Term("range", column.name, column.kind, low=low, high=high, single=is_single(column))

    def _item_term(self, item: Any, negated: bool) -> Term:
        if self.of_table and item[1] is None:
            return Term("missing", item[0], self.kinds[item[0]], negated=negated)
        position = self.named.setdefault(item, len(self.named))
        if self.form != "cells":
            return Term("has", "", self.kinds.get(item, "number"), position, negated=negated)
        return Term("is", item[0], self.kinds.get(item[0], "category"), position, negated=negated)

    def _split(self, table: Table) -> tuple[Baskets, list[Column]]:
        """A table's values and gaps as items, and its ordered columns."""
        names = [name for name in table.names if name not in self.unused]
        kinds = self.kinds = dict(zip(table.names, table.kinds, strict=True))
        numeric = self._discriminative_columns(table, [n for n in names if kinds[n] != "category"])
        discrete, ordered = [], []
        for name in [n for n in names if kinds[n] == "category"] + numeric:
            column = contiguous(table.columns[name])
            missing = column.missing
            if column.kind == "category" or _is_zero_or_one(column):
                discrete.append(column.as_kind("category"))
            else:
                ordered.append(column)
            if missing.any():  # the item (name, None)
                gaps = missing.astype(np.int32) - 1
                discrete.append(Column(name, "category", gaps, Vocabulary.of([None])))
        items = Baskets(
            np.zeros(len(table) + 1, np.int64), np.empty(0, np.int32), Vocabulary.of(())
        )
        if discrete:
            # A column and its gaps share a name, so they pass under their positions.
            items = cells_as_items(Table([replace(c, name=str(i)) for i, c in enumerate(discrete)]))
            pairs = [(discrete[int(i)].name, value) for i, value in items.items.values]
            items = replace(items, items=Vocabulary(np.fromiter(pairs, object, len(pairs))))
        return replace(items, form="cells"), ordered

    def _discriminative_columns(self, table: Table, names: list[str]) -> list[str]:
        most = min(MOST_ENTRIES // len(table), MOST_FEATURES // FEWEST_BINS)
        if len(names) <= most:
            return names
        some = slice(None, None, -(-len(table) // SCREENING_ROWS))
        members = self.members[:-1, some]
        shifts = np.abs(members @ standardised(table.numbers(names, some)))
        ranks = np.argsort(np.argsort(-shifts, axis=1), axis=1).min(axis=0)
        return [names[position] for position in np.sort(np.argsort(ranks, kind="stable")[:most])]

    def _discriminative_items(self, baskets: Baskets) -> tuple[Any, list[Any]]:
        """Each cluster's best item, then each one's second best, and so on within the bounds."""
        matrix = baskets.matrix()
        counts = self.members @ matrix
        totals = np.bincount(counts.indices, counts.data, matrix.shape[1])
        ranks = np.where(totals > 0, MOST_FEATURES, np.inf)
        for size, (start, stop) in zip(self.sizes, pairwise(counts.indptr[:-1]), strict=False):
            held = counts.indices[start:stop]
            misfit = -counts.data[start:stop] / (size + totals[held])
            quota = min(len(held), 2 * MOST_FEATURES // self.n_groups)
            best = np.argpartition(misfit, quota - 1)[:quota] if quota else held
            best = held[best[np.argsort(misfit[best])]]
            ranks[best] = np.minimum(ranks[best], np.arange(quota))
        kept = np.flatnonzero(totals)
        kept = kept[np.argsort(ranks[kept], kind="stable")]
        if self.form == "cells" or self.unused:
            kept = kept[np.fromiter(map(self.usable, baskets.items.values[kept]), bool)]
        kept = kept[np.cumsum(totals[kept]) <= MOST_ENTRIES][:MOST_FEATURES]
        # In order of content, so that ties between items fall alike however the rows were ordered.
        kept = kept[np.argsort(baskets.items.take(kept).hashes)]
        if self.form == "cells":  # of two cells that mark the same rows, the shorter is the plainer
            lengths = [len(str(item[1])) for item in baskets.items.values[kept]]
            kept = kept[np.argsort(lengths, kind="stable")]
        return matrix[:, kept], baskets.items.values[kept].tolist()

    def usable(self, item: Hashable) -> bool:
        if self.form == "cells":  # a later batch of lists may have brought other items
            return is_cell(item) and item[0] not in self.unused
        return item not in self.unused

    def _binned(self) -> sparse.csr_array:
        pairs = zip(self.ordered, self.cuts, strict=True)
        passed = np.array([bins(column, cuts) for column, cuts in pairs], np.int32).T
        present, firsts = passed >= 0, (self.runs - self.runs[0]).astype(np.int32)
        starts = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
        entries = np.ones(starts[-1], bool), (passed + firsts[:-1])[present], starts
        return sparse.csr_array(entries, shape=(len(passed), firsts[-1]))


def _other_spellings(values: Vocabulary) -> list[Hashable]:
    return [] if values.other_spellings is None else values.other_spellings.tolist()


def standardised(numbers: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1, and 0 wherever a cell is missing or infinite."""
    known = np.isfinite(numbers)
    counts = np.maximum(known.sum(axis=0), 1)
    scaled = np.where(known, numbers, 0)
    scaled /= np.maximum(np.abs(scaled).max(axis=0), np.finfo(float).tiny)  # so squares are finite
    scaled -= scaled.sum(axis=0) / counts
    scaled *= known
    spread = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / counts)
    return scaled / np.where(spread > 0, spread, 1)


def _is_zero_or_one(column: Column) -> bool:
    values = column.values
    return column.kind == "number" and bool(((values == 0) | (values == 1) | column.missing).all())
