"""Steps 2 to 4 for any number of items and clusters.

Two filters find the clusters that a row might join, and each row takes the cheaper: lists of the
clusters that share each item, or a count of shared items for 512 clusters at once, in bit planes.
Both only overestimate, and every candidate is then measured exactly.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, kernel, lean_kernel
from coterie.kernels.simd import (
    LINE_BITS,
    LINE_WORDS,
    load_line,
    lowest_one,
    prefetch_line,
    store_line,
)

# The columns of `Index.clusters`.
SIZE, N_SHARED, N_VARYING, SHARED_AT, VARYING_AT, VARYING_SLOTS = range(6)
N_FIELDS = 6

# What `scan` does with each vector.
JOIN, LOOK_UP, ADD = range(3)

PLANES = 8  # bits of a count, so the filter can ask for up to 255 shared items
# A cluster's least overlap is kept for rows of these lengths. Others round down to one.
LENGTHS = np.unique(np.geomspace(1, 500, 32).round()).astype(np.int64)
# A block of 512 clusters has these lines: one of zeros, planes for each length, then folded items.
FIRST_ITEM_LINE = 1 + PLANES * len(LENGTHS)

AHEAD = 4  # candidates that are measured in the time of one fetch from memory

_EMPTY = -1
_IN_SOME, _IN_ALL = 1, 3  # marks of the items of the vector in hand


class Index(NamedTuple):
    clusters: np.ndarray  # int64 (capacity, N_FIELDS)
    pool: np.ndarray  # int32: each cluster's list of shared items and hash set of varying ones
    used: np.ndarray  # int64: how many clusters, and how much of the pool
    lists: np.ndarray  # int64 (items, 2): where each item's postings start and stop
    postings: np.ndarray  # int32: clusters that shared the item when they were made
    lines: np.ndarray  # uint64, in blocks
    n_folded: int  # a power of two; items that are equal modulo this have one line
    threshold: float


class Scratch(NamedTuple):
    marks: np.ndarray  # uint8 by item, zero between rows
    overlaps: np.ndarray  # int32 by cluster, zero between rows
    candidates: np.ndarray  # int32
    offsets: np.ndarray  # int64: the row's lines within a block
    passed: np.ndarray  # uint64: one line


@inner_kernel
def _slot(pool: np.ndarray, first: int, n_slots: int, item: int) -> int:
    """Where an item is in a hash set, or would go."""
    slot = (item * 0x9E3779B1 >> 16) & (n_slots - 1)
    while pool[first + slot] != item and pool[first + slot] != _EMPTY:
        slot = (slot + 1) & (n_slots - 1)
    return first + slot


@inner_kernel
def _add_varying(pool: np.ndarray, cluster: np.ndarray, item: int) -> None:
    slot = _slot(pool, cluster[VARYING_AT], cluster[VARYING_SLOTS], item)
    cluster[N_VARYING] += pool[slot] == _EMPTY
    pool[slot] = item


@inner_kernel
def _make_room(index: Index, cluster: np.ndarray, n_new: int) -> None:
    """Keep the hash set at most half full. It takes under `4 * (n_varying + n_new)` of the pool."""
    pool, old_at, old_slots = index.pool, cluster[VARYING_AT], cluster[VARYING_SLOTS]
    n_slots = max(old_slots, 1)
    while n_slots < 2 * (cluster[N_VARYING] + n_new):
        n_slots *= 2
    if n_new and n_slots > old_slots:
        cluster[VARYING_AT], cluster[VARYING_SLOTS], cluster[N_VARYING] = index.used[1], n_slots, 0
        for _ in range(n_slots):
            pool[index.used[1]] = _EMPTY
            index.used[1] += 1
        for slot in range(old_at, old_at + old_slots):
            if pool[slot] != _EMPTY:
                _add_varying(pool, cluster, pool[slot])


@inner_kernel
def _set_bit(index: Index, number: int, line: int, value: int) -> None:
    block = number // LINE_BITS * (FIRST_ITEM_LINE + index.n_folded)
    word, shift = np.uint64((block + line) * LINE_WORDS + number % LINE_BITS // 64), number % 64
    cleared = index.lines[word] & ~np.uint64(1 << shift)
    index.lines[word] = cleared | np.uint64(value << shift)


@inner_kernel
def _set_item_bits(index: Index, number: int, value: Any) -> None:
    cluster = index.clusters[number]
    for at in range(cluster[SHARED_AT], cluster[SHARED_AT] + cluster[N_SHARED]):
        _set_bit(index, number, FIRST_ITEM_LINE + (index.pool[at] & (index.n_folded - 1)), value)


@inner_kernel
def _counter_start(threshold: float, size: int, n_shared: int, n_varying: int, length: int) -> int:
    """Where a count must start, to overflow once a row shares enough items to join.

    Joining needs union <= overlap * slack, where slack = 1 + threshold * (size + 1). The union
    is at least the cluster's own, and at least n_shared + length - overlap.
    """
    slack = 1 + threshold * (size + 1)
    least = max((n_shared + n_varying) / slack, (n_shared + length) / (slack + 1))
    return max((1 << PLANES) - max(ceil(least - 1e-6), 1), 1) if size else 0


@inner_kernel
def _update_planes(index: Index, number: int, size: int, n_shared: int, n_varying: int) -> None:
    """Rewrite the bits that differ from those of the cluster as it was, given here."""
    now = index.clusters[number]
    for level in range(len(LENGTHS) - 1, -1, -1):
        old = _counter_start(index.threshold, size, n_shared, n_varying, LENGTHS[level])
        new = _counter_start(
            index.threshold, now[SIZE], now[N_SHARED], now[N_VARYING], LENGTHS[level]
        )
        if old == new == (1 << PLANES) - 1:  # one item was and is enough, for shorter rows too
            break
        changed = old ^ new
        while changed:
            plane = lowest_one(changed)
            _set_bit(index, number, 1 + level * PLANES + plane, new >> plane & 1)
            changed &= changed - 1


@inner_kernel
def _add_bits(total: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """A full adder on every bit of three lines: the sums and the carries."""
    either = total ^ first
    return either ^ second, (total & first) | (either & second)


@inner_kernel
def _filter_by_planes(index: Index, scratch: Scratch, items: np.ndarray) -> int:
    lines, offsets, level = index.lines, scratch.offsets, 0
    while level + 1 < len(LENGTHS) and LENGTHS[level + 1] <= len(items):
        level += 1
    for at in range(len(items) + 3):  # the line of zeros pads the row to fours
        line = FIRST_ITEM_LINE + (items[at] & (index.n_folded - 1)) if at < len(items) else 0
        offsets[at] = line * LINE_WORDS
    found, ahead = 0, 2 * (FIRST_ITEM_LINE + index.n_folded) * LINE_WORDS
    for first in range(0, index.used[0], LINE_BITS):
        block = first // LINE_BITS * (FIRST_ITEM_LINE + index.n_folded) * LINE_WORDS
        at, step = block + (1 + level * PLANES) * LINE_WORDS, LINE_WORDS
        p0, p1 = load_line(lines, at), load_line(lines, at + step)
        p2, p3 = load_line(lines, at + 2 * step), load_line(lines, at + 3 * step)
        p4, p5 = load_line(lines, at + 4 * step), load_line(lines, at + 5 * step)
        p6, p7 = load_line(lines, at + 6 * step), load_line(lines, at + 7 * step)
        for plane in range(PLANES):
            prefetch_line(lines, at + plane * step + ahead)
        passed = p0 ^ p0
        for at in range(0, len(items), 4):
            one, two = block + offsets[at], block + offsets[at + 1]
            three, four = block + offsets[at + 2], block + offsets[at + 3]
            for line in one, two, three, four:
                prefetch_line(lines, line + ahead)
            p0, left = _add_bits(p0, load_line(lines, one), load_line(lines, two))
            p0, right = _add_bits(p0, load_line(lines, three), load_line(lines, four))
            p1, carry = _add_bits(p1, left, right)
            p2, carry = p2 ^ carry, p2 & carry
            p3, carry = p3 ^ carry, p3 & carry
            p4, carry = p4 ^ carry, p4 & carry
            p5, carry = p5 ^ carry, p5 & carry
            p6, carry = p6 ^ carry, p6 & carry
            p7, carry = p7 ^ carry, p7 & carry
            passed = passed | carry
        store_line(scratch.passed, 0, passed)
        for word in range(LINE_WORDS):
            bits = scratch.passed[word]
            while bits:
                scratch.candidates[found] = first + 64 * word + lowest_one(bits)
                found += 1
                bits &= bits - np.uint64(1)
    return found


@inner_kernel
def _filter_by_lists(index: Index, scratch: Scratch, items: np.ndarray) -> int:
    overlaps, candidates, found = scratch.overlaps, scratch.candidates, 0
    for item in items:
        for at in range(np.uint64(index.lists[item, 0]), np.uint64(index.lists[item, 1])):
            number = np.uint32(index.postings[at])
            candidates[found] = number
            found += overlaps[number] == 0
            overlaps[number] += 1
    for at in range(1, found):  # the likeliest first, so that it prunes the rest
        if overlaps[candidates[at]] > overlaps[candidates[0]]:
            candidates[0], candidates[at] = candidates[at], candidates[0]
    return found


@inner_kernel
def _is_worse(n_seen: int, overlap: int, size: int, above: int, below: int) -> bool:
    """Whether a merge's dissimilarity is over `above / below`."""
    return (n_seen - overlap) * below > above * size * overlap


@inner_kernel
def _best_cluster(
    index: Index,
    scratch: Scratch,
    size: int,
    items: np.ndarray,
    n_shared: int,
    limit: tuple[int, int],
    posting_cost: float,
) -> tuple[int, int]:
    """Step 3: the cluster with the least dissimilarity after a merge, and its union's size."""
    pool, marks, n_postings = index.pool, scratch.marks, 0
    for at in range(n_shared):
        n_postings += index.lists[items[at], 1] - index.lists[items[at], 0]
    n_lines = (index.used[0] // LINE_BITS + 1) * (len(items) + 2 * PLANES)
    # The planes assume a single row, and one much longer than they can count passes every cluster.
    if size == 1 and len(items) <= LENGTHS[-1] and n_postings * posting_cost > n_lines:
        found = _filter_by_planes(index, scratch, items)
    else:
        found = _filter_by_lists(index, scratch, items[:n_shared])
    best, best_seen, (above, below) = -1, 0, limit
    for candidate in range(found):
        if candidate + 2 * AHEAD < found:
            prefetch_line(index.clusters, scratch.candidates[candidate + 2 * AHEAD] * N_FIELDS)
            prefetch_line(pool, index.clusters[scratch.candidates[candidate + AHEAD], SHARED_AT])
        number = scratch.candidates[candidate]
        cluster, counted = index.clusters[number], scratch.overlaps[number]
        scratch.overlaps[number] = 0
        merged, own = cluster[SIZE] + size, cluster[N_SHARED] + cluster[N_VARYING]
        overlap = min(counted if counted else n_shared, cluster[N_SHARED])
        least = max(own, len(items), cluster[N_SHARED] + n_shared - overlap)
        if _is_worse(least, overlap, merged, above, below):
            continue
        overlap = in_both = 0
        first = np.uint64(cluster[SHARED_AT])
        for at in range(first, first + np.uint64(cluster[N_SHARED])):
            mark: Any = np.int64(marks[np.uint32(pool[at])])
            overlap, in_both = overlap + (mark >> 1), in_both + (mark & 1)
        least = max(own, cluster[N_SHARED] + len(items) - in_both)
        if not overlap or _is_worse(least, overlap, merged, above, below):
            continue
        if cluster[N_VARYING] and in_both < len(items):
            for item in items:
                slot = _slot(pool, cluster[VARYING_AT], cluster[VARYING_SLOTS], item)
                in_both += pool[slot] != _EMPTY
        n_seen = own + len(items) - in_both
        margin = above * merged * overlap - (n_seen - overlap) * below
        if margin > 0 or (margin == 0 and (best < 0 or number < best)):
            best, best_seen = number, n_seen
            above, below = n_seen - overlap, merged * overlap
    return best, best_seen


@inner_kernel
def _create(index: Index, items: np.ndarray, n_shared: int) -> int:
    """A cluster of no rows yet, that shares these items."""
    number = index.used[0]
    index.used[0] += 1
    index.clusters[number, SHARED_AT], index.clusters[number, N_SHARED] = index.used[1], n_shared
    for at in range(n_shared):
        item = index.pool[index.used[1]] = items[at]
        index.postings[index.lists[item, 1]] = number
        index.lists[item, 1] += 1
        index.used[1] += 1
    _set_item_bits(index, number, np.int64(1))
    return number


@inner_kernel
def _join(
    index: Index, marks: np.ndarray, number: int, size: int, items: np.ndarray, n_seen: int
) -> None:
    """Theorem 2.1: add the marked vector to a cluster."""
    pool, cluster = index.pool, index.clusters[number]
    old_size, old_shared, old_varying = cluster[SIZE], cluster[N_SHARED], cluster[N_VARYING]
    shared, kept = pool[cluster[SHARED_AT] : cluster[SHARED_AT] + old_shared], 0
    for item in shared:
        kept += marks[item] == _IN_ALL
    _make_room(index, cluster, n_seen - kept - old_varying)
    if kept < old_shared:
        _set_item_bits(index, number, np.int64(0))
        cluster[N_SHARED] = 0
        for item in shared:
            if marks[item] == _IN_ALL:
                shared[cluster[N_SHARED]] = item
                cluster[N_SHARED] += 1
            else:
                _add_varying(pool, cluster, item)
        _set_item_bits(index, number, np.int64(1))
    if kept + cluster[N_VARYING] < n_seen:
        for at in range(kept):
            marks[shared[at]] = 0
        for item in items:
            if marks[item]:
                _add_varying(pool, cluster, item)
    cluster[SIZE] += size
    _update_planes(index, number, old_size, old_shared, old_varying)


@lean_kernel
def scan(
    index: Index,
    scratch: Scratch,
    vectors: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    span: tuple[int, int],
    limit: tuple[int, int],
    posting_cost: float,
    action: int,
    parts: np.ndarray,
) -> int:
    """Place a span of vectors in turn. Returns where it stopped: early if the index is full."""
    sizes, n_shared, starts, indices = vectors
    marks = scratch.marks
    for row in range(span[0], span[1]):
        items, best, n_seen, is_full = indices[starts[row] : starts[row + 1]], -1, 0, False
        for at in range(len(items)):
            marks[np.uint32(items[at])] = _IN_ALL if at < n_shared[row] else _IN_SOME
        if action != ADD and len(items):
            best, n_seen = _best_cluster(
                index, scratch, sizes[row], items, n_shared[row], limit, posting_cost
            )
        if action != LOOK_UP and len(items):
            n_seen = max(n_seen, len(items))
            is_full = index.used[0] == len(index.clusters)
            is_full |= index.used[1] + 5 * n_seen > len(index.pool)
            if not is_full:
                best = _create(index, items, n_shared[row]) if best < 0 else best
                _join(index, marks, best, sizes[row], items, n_seen)
        for item in items:
            marks[np.uint32(item)] = 0
        if is_full:
            return row
        parts[row] = best
    return span[1]


@kernel
def list_items(clusters: np.ndarray, pool: np.ndarray, indices: np.ndarray) -> None:
    """Write out each cluster's shared items, then its varying ones."""
    filled = 0
    for cluster in clusters:
        for first, count in (SHARED_AT, N_SHARED), (VARYING_AT, VARYING_SLOTS):
            for at in range(cluster[first], cluster[first] + cluster[count]):
                if pool[at] != _EMPTY:
                    indices[filled] = pool[at]
                    filled += 1
