"""Rows of items as tf-idf vectors, and groups of them as profiles."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.data.vocabulary import Vocabulary
from coterie.kernels.groupby import renumbered
from coterie.kernels.jit import lean_kernel
from coterie.methods.sets.profiles import Profiles, damped

UNKNOWN = 0.5  # of a typical item's weight: an unknown one makes a row a little less like any
SETTLED = 0.005  # rounds of reassignment end when a smaller share of the rows moves


class Vectoriser(NamedTuple):
    items: Vocabulary
    idf: np.ndarray  # float32 by item, and last of an unknown one

    @classmethod
    def learn(
        cls,
        rows: Baskets,
        copies: np.ndarray,
        weights: np.ndarray,
        fewest: int,
        emphasis: Mapping[str, float],
        power: float,
        admitted: np.ndarray | None = None,
    ) -> Vectoriser:
        """Over the items that `fewest` rows hold, where row `r` has `copies[r]`.

        One row is enough for an item whose hash is `admitted`.
        """
        lengths = rows.lengths

        def holders(amounts: np.ndarray) -> np.ndarray:
            each = None if (amounts == amounts[0]).all() else np.repeat(amounts, lengths)
            return np.bincount(rows.indices, each, len(rows.items)) * (
                amounts[0] if each is None else 1
            )

        needed: Any = fewest
        if admitted is not None and len(admitted):
            needed = np.where(np.isin(rows.items.hashes, admitted), 1, fewest)
        kept = np.flatnonzero(holders(copies) >= needed)
        shares, items = holders(weights)[kept] / weights.sum(), rows.items.take(kept)
        idf = np.log1p(1 / shares.clip(1e-12)) ** power
        idf = np.append(idf, UNKNOWN * (idf @ shares) / max(shares.sum(), 1e-12))
        if emphasis:  # by an item, or by the column that it is a cell of
            names = (item[0] if rows.form == "cells" else item for item in items.values)
            idf[:-1] *= [emphasis.get(str(name), 1) for name in names]
        return cls(items, idf.astype(np.float32))

    def counted(self, rows: Baskets) -> sparse.csr_array:
        """The counts of the known items."""
        columns = rows.indices_in(self.items)
        is_known = columns >= 0
        starts = rows.starts - np.searchsorted(np.flatnonzero(~is_known), rows.starts)
        counts = np.ones(starts[-1], np.float32) if rows.counts is None else rows.counts[is_known]
        return sparse.csr_array(
            (counts, columns[is_known], starts.astype(np.int32)), (len(rows), len(self.items))
        )

    def unit_rows(self, rows: Baskets) -> sparse.csr_array:
        matrix = self.counted(rows)
        matrix.sort_indices()  # so that the order of a row's items leaves no trace
        _scale(
            matrix.indptr.astype(np.int64),
            damped(matrix.data) * self.idf[matrix.indices],
            matrix.data,
        )
        return matrix


def profiles_of(
    known: Vectoriser, rows: Baskets, owners: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> Profiles:
    """The look whose micro-clusters hold these rows."""
    counted, n_items = known.counted(rows), len(known.items)
    row_starts, units = counted.indptr.astype(np.int64), np.empty_like(counted.data)
    _scale(row_starts, damped(counted.data) * known.idf[counted.indices], units)
    weights = weights / weights.mean()
    room = min(len(units), n_items * int(starts[-1]))
    items, ends, sums = (
        np.empty(room, np.int32),
        np.zeros(starts[-1] + 1, np.int64),
        np.zeros((room, 3), np.float32),
    )
    order, columns = np.argsort(owners, kind="stable"), counted.indices.astype(np.int32)
    lists, places = (row_starts, columns, units, counted.data), np.full(n_items, -1)
    _add_rows(order, owners.astype(np.int32), weights, *lists, places, items, ends, sums)
    entries = np.arange(ends[-1]), items[: ends[-1]], ends
    by_item = sparse.csc_array(entries, (n_items, starts[-1])).tocsr()
    masses, held, counts = sums[by_item.data].T
    sizes = np.bincount(owners, weights).astype(np.float32)[by_item.indices]
    return Profiles(
        starts=starts,
        items=known.items,
        idf=known.idf,
        item_starts=by_item.indptr.astype(np.int64),
        owners=by_item.indices.astype(np.int32),
        masses=masses.copy(),
        rates=held / sizes,
        counts=None if rows.counts is None else counts / held,
        floors=np.zeros(len(starts) - 1, np.float32),
    )


def own_cosines(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each row's cosine with the other rows of its group."""
    return _own_and_sums(vectors, labels)[0]


def cosines_with_groups(
    vectors: sparse.csr_array, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `own_cosines`, and each row's cosine with every group."""
    own, sums, totals = _own_and_sums(vectors, labels)
    sums /= totals.astype(np.float32) + np.float32(1e-9)
    return own, vectors @ np.sqrt(sums, out=sums)


def reassigned(vectors: sparse.csr_array, labels: np.ndarray, rounds: int) -> np.ndarray:
    """The labels once each row has gone to the group that it is most like. Empty groups go."""
    for _ in range(rounds):
        own, cosines = cosines_with_groups(vectors, labels)
        cosines[np.arange(len(labels)), labels] = own + np.float32(1e-6)
        moved = cosines.argmax(axis=1)
        is_settled, labels = np.mean(moved != labels) <= SETTLED, renumbered(moved)
        if is_settled:
            break
    return labels


def _own_and_sums(vectors: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """A row is left out of its own group, or its rare items would hold it where it is."""
    sums = np.zeros((vectors.shape[1], labels.max() + 1), np.float32)
    totals, own = np.zeros(sums.shape[1]), np.empty(len(labels), np.float32)
    lists = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32), vectors.data
    _leave_one_out(*lists, labels.astype(np.int32), sums, totals, own)
    return own, sums, totals


@lean_kernel
def _scale(starts: np.ndarray, values: np.ndarray, units: np.ndarray) -> None:
    for row in range(len(starts) - 1):
        square = np.float32(1e-20)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            square += values[entry] * values[entry]
        scale = np.float32(1) / np.sqrt(square)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            units[entry] = values[entry] * scale


@lean_kernel
def _add_rows(
    order: np.ndarray, owners: np.ndarray, weights: np.ndarray, starts: np.ndarray,
    columns: np.ndarray, units: np.ndarray, counts: np.ndarray, places: np.ndarray,
    items: np.ndarray, ends: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    """List each group's items, with the sums of their values, their rows and their counts."""
    filled = 0
    for row in order:
        first = ends[owners[row]]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            item = np.uint32(columns[entry])
            if places[item] < first:
                places[item], items[filled] = filled, item
                filled += 1
            place = np.uint64(places[item])
            sums[place, 0] += weights[row] * units[entry]
            sums[place, 1] += weights[row]
            sums[place, 2] += weights[row] * counts[entry]
        ends[owners[row] + 1] = filled


@lean_kernel
def _leave_one_out(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, labels: np.ndarray,
    sums: np.ndarray, totals: np.ndarray, own: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(labels)):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            sums[np.uint32(columns[entry]), np.uint32(labels[row])] += values[entry]
            totals[np.uint32(labels[row])] += values[entry]
    for row in range(len(labels)):
        label, product, total = np.uint32(labels[row]), 0.0, 0.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            rest = sums[np.uint32(columns[entry]), label] - values[entry]
            product += values[entry] * np.sqrt(max(rest, np.float32(0)))
            total += values[entry]
        own[row] = product / np.sqrt(max(totals[label] - total, 1e-3))
