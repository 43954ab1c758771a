"""The paper's one scan over the rows: sizes the kernels' arrays, and picks the kernel."""

from fractions import Fraction
from math import floor

import numpy as np

from coterie.data import progress
from coterie.data.baskets import Baskets
from coterie.data.hashing import splitmix
from coterie.kernels.groupby import count_by, looked_up
from coterie.kernels.simd import LINE_BITS, LINE_WORDS
from coterie.kernels.threads import map_blocks
from coterie.methods.cabosfv import indexed, narrow
from coterie.methods.cabosfv.indexed import N_SHARED, N_VARYING, SIZE, Index, Prefixes, Scratch
from coterie.methods.cabosfv.vector import MOST_ROWS, Vectors

MOST_FOLDED = 2048  # item lines in a block: 256 bytes a cluster, and a common fingerprint's width
COSTS = 5.0, 1.0, 0.5  # in time: a posting, a line of the bit planes, and a prefix's posting
PREFIX_COST = 5  # in lines: listing a cluster takes this times (its length + 4) squared
TRIAL_ROWS = 4096  # few enough that indexing their clusters twice costs little
SHORT_SHARE = 0.01  # of rows, that prefixes need not serve: a shorter row needs longer prefixes
SPAN = 8192  # rows between chances to report progress and to be interrupted

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # the first fields of `Vectors`


def exact_limit(threshold: Fraction, n_items: int) -> tuple[int, int]:
    """A fraction small enough for 64-bit products, that passes just what the threshold passes.

    No dissimilarity has a numerator over the number of items, so it is the largest fraction up to
    the threshold with such a numerator: the inverse of a neighbour in a Farey sequence.
    """
    most = min(n_items, floor(threshold * 2**61 / max(n_items, 1)))
    if not most:
        return 0, 1
    inverse = 1 / min(threshold, Fraction(most))
    below, above = inverse.limit_denominator(most).as_integer_ratio()
    if Fraction(below, above) < inverse:
        following = most - (most + pow(below, -1, above)) % above
        below, above = (1 + below * following) // above, following
    return above, below


def add_rows(clusters: Vectors, rows: Baskets, threshold: Fraction) -> tuple[Vectors, np.ndarray]:
    """Steps 1 to 4: the clusters after these rows too, and the cluster of each row."""
    clusters, indices = _with_items(clusters, rows)
    assignments, done = np.empty(len(rows), np.int32), 0
    if (
        len(clusters.items) <= narrow.MOST_ITEMS
        and clusters.n_micro_clusters < narrow.MOST_CLUSTERS
    ):
        clusters, done = _scan_narrow(clusters, rows.starts, indices, threshold, assignments)
    # The first rows go by themselves, to show how many rows start a cluster.
    has_trial = len(rows) > 8 * TRIAL_ROWS and clusters.sizes.sum() < TRIAL_ROWS
    for stop in TRIAL_ROWS * has_trial, len(rows):
        if done < stop:
            arrays = _as_vectors(rows.starts[done : stop + 1], indices[: rows.starts[stop]])
            clusters, done = (
                _scan_indexed(clusters, arrays, threshold, assignments[done:stop]),
                stop,
            )
    return clusters, assignments


def add_vectors(
    clusters: Vectors, others: Vectors, threshold: Fraction
) -> tuple[Vectors, np.ndarray]:
    """The same scan over whole clusters, which the additivity theorem allows."""
    clusters, indices = _with_items(clusters, others.unions)
    assignments = np.empty(others.n_micro_clusters, np.int32)
    arrays = others.sizes, others.n_shared, others.starts, indices
    return _scan_indexed(clusters, arrays, threshold, assignments), assignments


class Finder:
    """Step 3 against clusters that stay as they are."""

    def __init__(self, clusters: Vectors, threshold: Fraction) -> None:
        self.items, self.threshold = clusters.items, threshold
        self.index, self.prefixes = _index(
            clusters, _arrays(Vectors.none(clusters.items)), threshold
        )

    def __call__(self, rows: Baskets) -> np.ndarray:
        indices = rows.indices_in(self.items)
        if indices is not rows.indices:  # unseen items still count, as one that no cluster has
            indices = np.where(indices < 0, np.int32(len(self.items)), indices)
        arrays, assignments = _as_vectors(rows.starts, indices), np.empty(len(rows), np.int32)
        longest = int(arrays[1].max(initial=0))
        limit = exact_limit(self.threshold, len(self.items) + longest)

        def look_up(start: int, stop: int) -> None:
            _run(
                self.index,
                self.prefixes,
                arrays,
                (start, stop),
                longest,
                limit,
                indexed.LOOK_UP,
                assignments,
            )

        map_blocks(look_up, len(rows), SPAN)
        return assignments


def _with_items(clusters: Vectors, rows: Baskets) -> tuple[Vectors, np.ndarray]:
    if clusters.items is rows.items:
        return clusters, rows.indices
    items, positions = clusters.items.union(rows.items)
    return Vectors(*_arrays(clusters), items), looked_up(positions, rows.indices)


def _arrays(vectors: Vectors) -> Arrays:
    return vectors.sizes, vectors.n_shared, vectors.starts, vectors.indices


def _as_vectors(starts: np.ndarray, indices: np.ndarray) -> Arrays:
    """Step 1: each row is a set of one."""
    return np.ones(len(starts) - 1, np.int64), starts[1:] - starts[:-1], starts, indices


def _scan_narrow(
    clusters: Vectors,
    starts: np.ndarray,
    indices: np.ndarray,
    threshold: Fraction,
    assignments: np.ndarray,
) -> tuple[Vectors, int]:
    def packed(flags: np.ndarray) -> np.ndarray:
        return np.packbits(flags, axis=-1).view(np.uint64)

    # Two rows of flags for each cluster: its shared items, and its varying ones.
    flags = np.zeros((narrow.MOST_CLUSTERS, 2, narrow.MOST_ITEMS), bool)
    owners = np.repeat(np.arange(clusters.n_micro_clusters), np.diff(clusters.starts))
    is_varying = np.arange(len(owners)) >= (clusters.starts[:-1] + clusters.n_shared)[owners]
    flags[owners, is_varying.astype(int), clusters.indices] = True
    shared, seen = packed(flags[:, 0]), packed(flags[:, 0] | flags[:, 1])
    shared[clusters.n_micro_clusters :] = ~np.uint64(0)
    sizes = np.zeros(narrow.MOST_CLUSTERS, np.int64)
    sizes[: clusters.n_micro_clusters] = clusters.sizes
    item_bits = packed(np.eye(narrow.MOST_ITEMS, dtype=bool))
    limit = exact_limit(threshold, len(clusters.items))
    done, count = narrow.scan_narrow(
        starts,
        indices,
        item_bits,
        limit,
        sizes,
        shared,
        seen,
        clusters.n_micro_clusters,
        assignments,
    )
    flags = np.unpackbits(np.stack([shared, seen & ~shared], 1)[:count].view(np.uint8), axis=-1)
    lengths = flags.sum(axis=2, dtype=np.int64)
    ends = np.concatenate([[0], lengths.sum(axis=1).cumsum()])
    items = np.nonzero(flags)[2].astype(np.int32)
    return Vectors(sizes[:count], lengths[:, 0].copy(), ends, items, clusters.items), done


def _scan_indexed(
    clusters: Vectors, arrays: Arrays, threshold: Fraction, assignments: np.ndarray
) -> Vectors:
    index, prefixes = _index(clusters, arrays, threshold)
    index = _fill(
        index,
        prefixes,
        arrays,
        exact_limit(threshold, len(clusters.items)),
        indexed.JOIN,
        assignments,
    )
    table = index.clusters[: index.used[0]]
    starts = np.concatenate([[0], np.cumsum(table[:, N_SHARED] + table[:, N_VARYING])])
    indices = np.empty(starts[-1], np.int32)
    indexed.list_items(table, index.pool, indices)
    return Vectors(
        table[:, SIZE].copy(), table[:, N_SHARED].copy(), starts, indices, clusters.items
    )


def _index(clusters: Vectors, coming: Arrays, threshold: Fraction) -> tuple[Index, Prefixes]:
    """An index of these clusters, whose lists have room for the `coming` vectors."""
    n_items = len(clusters.items) + 1  # the last stands for any unseen item
    room = count_by(clusters.indices, n_items - 1) + count_by(coming[3], n_items - 1)
    firsts, prefixes = np.cumsum(room) - room, _prefixes(room, coming[1][coming[0] == 1], clusters)
    index = Index(
        clusters=np.zeros((0, indexed.N_FIELDS), np.int64),
        pool=np.empty(0, np.int32),
        used=np.zeros(2, np.int64),
        planes=np.array([not len(prefixes.postings), 0]),  # with prefixes, they may not be needed
        lists=np.column_stack([firsts, firsts]),
        postings=np.empty(room.sum(), np.int32),
        lines=np.zeros(0, np.uint64),
        n_folded=min(MOST_FOLDED, 1 << (n_items - 1).bit_length()),
        threshold=float(min(threshold, Fraction(MOST_ROWS))),
    )
    places = np.empty(clusters.n_micro_clusters, np.int32)
    return _fill(index, prefixes, _arrays(clusters), (0, 1), indexed.ADD, places), prefixes


def _prefixes(counts: np.ndarray, lengths: np.ndarray, clusters: Vectors) -> Prefixes:
    """Empty lists for rows of these lengths. They have no room unless they may beat the planes."""
    rate = (clusters.n_micro_clusters + 1) / (clusters.sizes.sum() + 1)  # of rows that start one
    n_blocks = (clusters.n_micro_clusters + rate * len(lengths)) / LINE_BITS
    upkeep = PREFIX_COST * np.square(np.append(lengths, np.diff(clusters.starts)) + 4.0).sum()
    may_pay = upkeep < n_blocks * (lengths + 2 * indexed.PLANES).sum()
    shortest = np.bincount(lengths[lengths > 0]).cumsum().searchsorted(SHORT_SHARE * len(lengths))
    # A cluster is listed anew at each join, but seldom under an item far commoner than most.
    room = (np.minimum(counts, 4 * int(counts.mean() + 1)) * 3 // 2 + 1) * may_pay
    ends = np.cumsum(room)
    places = indexed.SIGNATURE_AT + splitmix(np.arange(len(counts))) % (128 - indexed.SIGNATURE_AT)
    return Prefixes(
        shortest=int(shortest),
        counts=np.minimum(counts, 1 << 30),
        lists=np.column_stack([ends - room, ends - room, ends]),
        bits=(places[:, None] // 64 == [0, 1]) << places[:, None] % 64,
        postings=np.empty(2 * ends[-1], np.uint64),
    )


def _fill(
    index: Index,
    prefixes: Prefixes,
    arrays: Arrays,
    limit: tuple[int, int],
    action: int,
    assignments: np.ndarray,
) -> Index:
    done, longest = 0, int(np.diff(arrays[2]).max(initial=0))
    while done < len(assignments):
        progress.report("Scanning", done, len(assignments))
        stop = min(done + SPAN, len(assignments))
        done = _run(index, prefixes, arrays, (done, stop), longest, limit, action, assignments)
        if done < stop:
            index = _grown(index)
    return index


def _run(
    index: Index,
    prefixes: Prefixes,
    arrays: Arrays,
    span: tuple[int, int],
    longest: int,
    limit: tuple[int, int],
    action: int,
    assignments: np.ndarray,
) -> int:
    scratch = Scratch(
        marks=np.zeros(len(index.lists), np.uint8),
        overlaps=np.zeros(len(index.clusters), np.int32),
        candidates=np.empty(len(index.clusters) + 1, np.int32),
        offsets=np.empty(longest + 3, np.int64),
        passed=np.empty(LINE_WORDS, np.uint64),
        choices=np.empty(indexed.MOST_PREFIXED_ITEMS + 1, np.int64),
    )
    return indexed.scan(index, prefixes, scratch, arrays, span, limit, COSTS, action, assignments)


def _grown(index: Index) -> Index:
    """Double whichever has run out: room for clusters, or the pool."""
    if index.used[0] < len(index.clusters):
        return index._replace(pool=_extended(index.pool, 2 * len(index.pool) + SPAN))
    n_blocks = max(1, 2 * len(index.clusters) // LINE_BITS)
    n_words = n_blocks * (indexed.FIRST_ITEM_LINE + index.n_folded) * LINE_WORDS
    clusters = _extended(index.clusters.ravel(), n_blocks * LINE_BITS * indexed.N_FIELDS)
    lines = _extended(index.lines[: None if index.planes[indexed.IS_KEPT] else 0], n_words)
    return index._replace(clusters=clusters.reshape(-1, indexed.N_FIELDS), lines=lines)


def _extended(array: np.ndarray, length: int) -> np.ndarray:
    """A copy with zeros after it, that starts on a cache line so that no line straddles two."""
    spare = np.zeros(length + 64, array.dtype)
    first = -spare.ctypes.data % 64 // array.itemsize
    spare[first : first + len(array)] = array
    return spare[first : first + length]
