"""Steps 2 to 4 for any number of items and clusters.

Three filters find the clusters that a row might join, and each row takes the cheapest: lists of
the clusters that share each item, a count of shared items for 512 clusters at once in bit planes,
or lists of the clusters that have each item in their prefix. All only overestimate, and every
candidate is then measured exactly.

The bounds come from the rule for joining, union - overlap <= threshold * (size + 1) * overlap.
With slack = 1 + threshold * (size + 1), that is union <= slack * overlap.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, kernel, lean_kernel
from coterie.kernels.simd import (
    LINE_BITS,
    LINE_WORDS,
    count_ones,
    load_line,
    lowest_one,
    prefetch_line,
    store_line,
)

# The columns of `Index.clusters`.
SIZE, N_SHARED, N_VARYING, SHARED_AT, VARYING_AT, VARYING_SLOTS = range(6)
N_FIELDS = 8  # with two to spare, so that a cluster is one cache line

# What `scan` does with each vector.
JOIN, LOOK_UP, ADD = range(3)

IS_KEPT, REGRET = range(2)  # the entries of `Index.planes`
PLANES_COST = 500  # keeping a cluster in the planes takes as long as reading this many lines
PLANES = 8  # bits of a count, so the filter can ask for up to 255 shared items
# A cluster's least overlap is kept for rows of these lengths. Others round down to one.
LENGTHS = np.unique(np.geomspace(1, 500, 32).round()).astype(np.int64)
# A block of 512 clusters has these lines: one of zeros, planes for each length, then folded items.
FIRST_ITEM_LINE = 1 + PLANES * len(LENGTHS)

# A larger cluster is listed once under all its shared items, since each join outdates a prefix.
MOST_PREFIXED_ROWS, MOST_PREFIXED_ITEMS = 32, 128
# A prefix's posting is two words. From the lowest bit, they hold how many shared items a row may
# miss, the cluster's number, and a signature: its shared items not yet posted, as bits.
NUMBER_AT, SIGNATURE_AT = 7, 38
ALLOWANCE, NUMBER = (1 << NUMBER_AT) - 1, (1 << SIGNATURE_AT - NUMBER_AT) - 1

PROBE_COST = 4  # a look-up in a hash set takes as long as reading this many of its slots
MOST_PREFETCHED = 128  # words of a list, after which the processor fetches ahead by itself
AHEAD = 4  # candidates that are measured in the time of one fetch from memory

Costs = tuple[float, float, float]  # of a posting, a line of the planes, and a prefix's posting

_EMPTY = -1
_IN_SOME, _IN_ALL = 1, 3  # marks of the items of the vector in hand


class Prefixes(NamedTuple):
    """A cluster's prefix is its rarest items, so many that no row can join without one of them."""

    shortest: int  # that holds for rows of at least this length
    counts: np.ndarray  # int64 by item: the rows that have it
    lists: np.ndarray  # int64 (items, 3): where each item's postings start, stop and must stop
    bits: np.ndarray  # uint64 (items, 2): each item's bit of a signature
    postings: np.ndarray  # uint64, in pairs: clusters that have had the item in their prefix


class Index(NamedTuple):
    clusters: np.ndarray  # int64 (capacity, N_FIELDS)
    pool: np.ndarray  # int32: each cluster's list of shared items and hash set of varying ones
    used: np.ndarray  # int64: how many clusters, and how much of the pool
    planes: (
        np.ndarray
    )  # int64: whether they are kept, and until then the time they would have saved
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
    choices: np.ndarray  # int64: the items that a prefix may yet take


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
    if not index.planes[IS_KEPT]:
        return
    cluster = index.clusters[number]
    for at in range(cluster[SHARED_AT], cluster[SHARED_AT] + cluster[N_SHARED]):
        _set_bit(index, number, FIRST_ITEM_LINE + (index.pool[at] & (index.n_folded - 1)), value)


@inner_kernel
def _least_overlap(threshold: float, size: int, n_shared: int, n_varying: int, length: int) -> int:
    """How many of a cluster's shared items a row must have, to join it."""
    slack = 1 + threshold * (size + 1)
    # slack * overlap >= union >= max(n_shared + n_varying, n_shared + length - overlap)
    least = max((n_shared + n_varying) / slack, (n_shared + length) / (slack + 1))
    return max(ceil(least - 1e-6), 1)


@inner_kernel
def _counter_start(threshold: float, size: int, n_shared: int, n_varying: int, length: int) -> int:
    """Where a count must start, to overflow once a row shares enough items to join."""
    least = _least_overlap(threshold, size, n_shared, n_varying, length)
    return max((1 << PLANES) - least, 1) if size else 0


@inner_kernel
def _update_planes(index: Index, number: int, size: int, n_shared: int, n_varying: int) -> None:
    """Rewrite the bits that differ from those of the cluster as it was, given here."""
    if not index.planes[IS_KEPT]:
        return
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
def _start_planes(index: Index) -> None:
    index.planes[IS_KEPT], none = True, int(0.0)  # for a literal 0, numba would compile again
    for number in range(index.used[0]):
        _set_item_bits(index, number, np.int64(1))
        _update_planes(index, number, none, none, none)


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
def _has_prefix(cluster: np.ndarray) -> bool:
    n_items = cluster[N_SHARED] + cluster[N_VARYING]
    return bool(cluster[SIZE] <= MOST_PREFIXED_ROWS and n_items <= MOST_PREFIXED_ITEMS)


@inner_kernel
def _post(prefixes: Prefixes, item: Any, low: Any, high: Any) -> None:
    _, at, end = prefixes.lists[item]
    if at < end:  # rows that have the item of a full list take another filter
        prefixes.postings[2 * at], prefixes.postings[2 * at + 1] = low, high
        prefixes.lists[item, 1] += 1


@inner_kernel
def _post_prefix(index: Index, prefixes: Prefixes, choices: np.ndarray, number: int) -> None:
    """List a cluster under its prefix. Its earlier postings stay, and only add candidates."""
    pool, cluster = index.pool, index.clusters[number]
    size, n_shared, n_varying = cluster[SIZE], cluster[N_SHARED], cluster[N_VARYING]
    shared = pool[cluster[SHARED_AT] : cluster[SHARED_AT] + n_shared]
    if not _has_prefix(cluster):
        for item in shared:
            _post(prefixes, np.int64(item), np.uint64(number << NUMBER_AT), np.uint64(0))
        return
    least = _least_overlap(index.threshold, size, n_shared, n_varying, prefixes.shortest)
    # Each choice is an item's count and then the item, so the rarest is the least.
    for at in range(n_shared):
        choices[at] = prefixes.counts[shared[at]] << 32 | shared[at]
    n_choices, taken = n_shared, (1 << 63) - 1
    for item in pool[cluster[VARYING_AT] : cluster[VARYING_AT] + cluster[VARYING_SLOTS]]:
        choices[n_choices] = prefixes.counts[item] << 32 | item
        n_choices += item != _EMPTY
    # A row that misses s shared and v varying items has union >= length + s + v, and overlap
    # n_shared - s. So joining needs (slack + 1) * s + v <= slack * n_shared - length.
    slack = 1 + index.threshold * (size + 1)
    spare, may_miss = slack * n_shared - prefixes.shortest + 1e-6, n_shared - least
    while spare >= 0 and may_miss >= 0:
        rarest = cheapest = 0
        for at in range(n_shared):
            rarest = at if choices[at] < choices[rarest] else rarest
        for at in range(n_shared, n_choices):
            cheapest = at if not cheapest or choices[at] < choices[cheapest] else cheapest
        # A row is tested at the first item that it has, so it has missed those taken before.
        low = np.uint64(number << NUMBER_AT | int(min(may_miss, spare / (slack + 1))))
        high = np.uint64(0)
        if cheapest and choices[cheapest] * (slack + 1) < choices[rarest]:
            rarest, spare = cheapest, spare - 1
        else:
            spare, may_miss = spare - slack - 1, may_miss - 1
        item, choices[rarest] = choices[rarest] & 0xFFFFFFFF, taken
        for at in range(n_shared):
            is_left, bits = np.uint64(choices[at] != taken), prefixes.bits[np.uint32(shared[at])]
            low, high = low | bits[0] * is_left, high | bits[1] * is_left
        _post(prefixes, item, low, high)


@inner_kernel
def _filter_by_prefixes(
    index: Index, prefixes: Prefixes, scratch: Scratch, items: np.ndarray
) -> int:
    lists, postings = prefixes.lists, prefixes.postings
    candidates, found = scratch.candidates, 0
    low = high = np.uint64(0)
    for item in items:
        low, high = low | prefixes.bits[item, 0], high | prefixes.bits[item, 1]
    lacks_low, lacks_high = ~(low | np.uint64((1 << SIGNATURE_AT) - 1)), ~high
    for item in items:
        stop = min(2 * lists[item, 1], 2 * lists[item, 0] + MOST_PREFETCHED)
        for at in range(2 * lists[item, 0], stop, LINE_WORDS):
            prefetch_line(postings, at)
    for item in items:
        for first in range(lists[item, 0], lists[item, 1], 64):
            bits, words = np.uint64(0), postings[2 * first :]
            for at in range(min(64, lists[item, 1] - first)):
                # Each bit that the cluster has and the row lacks is another shared item missed.
                low, high = words[np.uint64(2 * at)], words[np.uint64(2 * at + 1)]
                missed = count_ones(low & lacks_low) + count_ones(high & lacks_high)
                bits |= np.uint64(missed <= np.int64(low) & ALLOWANCE) << np.uint64(at)
            while bits:
                number = np.uint32(np.int64(words[2 * lowest_one(bits)]) >> NUMBER_AT & NUMBER)
                prefetch_line(index.clusters, number * N_FIELDS)
                candidates[found] = number
                found += scratch.overlaps[number] == 0
                scratch.overlaps[number] = len(items)
                bits &= bits - np.uint64(1)
    for at in range(min(found, 2 * AHEAD)):
        prefetch_line(index.pool, index.clusters[candidates[at], SHARED_AT])
    return found


@inner_kernel
def _filter(
    index: Index,
    prefixes: Prefixes,
    scratch: Scratch,
    size: int,
    items: np.ndarray,
    n_shared: int,
    costs: Costs,
) -> int:
    """Put the candidates in the scratch, by the cheapest filter, and count them."""
    by_lists = by_prefixes = 0.0
    for item in items[:n_shared]:
        first, stop, end = prefixes.lists[item, 0], prefixes.lists[item, 1], prefixes.lists[item, 2]
        by_lists += costs[0] * (index.lists[item, 1] - index.lists[item, 0])
        by_prefixes += costs[2] * (stop - first) if stop < end else np.inf
    by_planes = costs[1] * (index.used[0] // LINE_BITS + 1) * (len(items) + 2 * PLANES)
    # The bounds of the other two are for a single row, of a length that they were made for.
    if size > 1 or len(items) < prefixes.shortest:
        by_prefixes = np.inf
    saved = min(by_lists, by_prefixes) - by_planes
    if size == 1 and len(items) <= LENGTHS[-1] and saved > 0:
        if not index.planes[IS_KEPT]:  # they are made once they would have paid for themselves
            index.planes[REGRET] += saved
            if index.planes[REGRET] > PLANES_COST * index.used[0]:
                _start_planes(index)
        if index.planes[IS_KEPT]:
            return _filter_by_planes(index, scratch, items)
    if by_prefixes < by_lists:
        return _filter_by_prefixes(index, prefixes, scratch, items)
    return _filter_by_lists(index, scratch, items[:n_shared])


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
    found: int,
) -> tuple[int, int]:
    """Step 3: the candidate with the least dissimilarity after a merge, and its union's size."""
    pool, marks = index.pool, scratch.marks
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
        # The union holds the cluster, the vector, and the shared items of both.
        least = max(own, len(items), cluster[N_SHARED] + n_shared - overlap)
        if _is_worse(least, overlap, merged, above, below):
            continue
        overlap = in_both = 0
        first = np.uint64(cluster[SHARED_AT])
        for at in range(first, first + np.uint64(cluster[N_SHARED])):
            mark: Any = np.int64(marks[np.uint32(pool[at])])
            overlap, in_both = overlap + (mark >> 1), in_both + (mark & 1)
        # It also holds the cluster's shared items together with the vector.
        least = max(own, cluster[N_SHARED] + len(items) - in_both)
        if not overlap or _is_worse(least, overlap, merged, above, below):
            continue
        if cluster[VARYING_SLOTS] <= PROBE_COST * len(items):
            first = np.uint64(cluster[VARYING_AT])
            for at in range(first, first + np.uint64(cluster[VARYING_SLOTS])):
                in_both += marks[np.uint32(max(pool[at], 0))] & (pool[at] != _EMPTY)
        elif in_both < len(items):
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
    prefixes: Prefixes,
    scratch: Scratch,
    vectors: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    span: tuple[int, int],
    limit: tuple[int, int],
    costs: Costs,
    action: int,
    assignments: np.ndarray,
) -> int:
    """Place a span of vectors in turn. Returns where it stopped: early if the index is full."""
    sizes, n_shared, starts, indices = vectors
    marks = scratch.marks
    for row in range(span[0], span[1]):
        items, best, n_seen, is_full = indices[starts[row] : starts[row + 1]], -1, 0, False
        for at in range(len(items)):
            marks[np.uint32(items[at])] = _IN_ALL if at < n_shared[row] else _IN_SOME
        if action != ADD and len(items):
            found = _filter(index, prefixes, scratch, sizes[row], items, n_shared[row], costs)
            best, n_seen = _best_cluster(
                index, scratch, sizes[row], items, n_shared[row], limit, found
            )
        if action != LOOK_UP and len(items):
            n_seen = max(n_seen, len(items))
            is_full = index.used[0] == len(index.clusters)
            is_full |= index.used[1] + 5 * n_seen > len(index.pool)
            if not is_full:
                best = _create(index, items, n_shared[row]) if best < 0 else best
                had_prefix = not index.clusters[best, SIZE] or _has_prefix(index.clusters[best])
                _join(index, marks, best, sizes[row], items, n_seen)
                if had_prefix and len(prefixes.postings):
                    _post_prefix(index, prefixes, scratch.choices, best)
        for item in items:
            marks[np.uint32(item)] = 0
        if is_full:
            return row
        assignments[row] = best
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
