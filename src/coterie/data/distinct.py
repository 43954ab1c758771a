"""The distinct rows among many, by their hashes."""

import numpy as np

from coterie.kernels.jit import lean_kernel
from coterie.kernels.threads import map_blocks, thread_map

RANGE_BITS = 15  # a range of this many rows has a hash table that stays in cache
BLOCK_ROWS = 1 << 18


def distinct(hashes: np.ndarray) -> np.ndarray:
    """The first position of each distinct hash, rising."""
    return np.sort(np.concatenate([firsts for firsts, _ in distinct_by_range(hashes)]))


def low_or_repeated(hashes: np.ndarray, bound: int) -> np.ndarray:
    """The positions of the hashes up to a bound, of all that repeat, and of a few others."""
    n_words = 1 << max(len(hashes) // 8, 1).bit_length()
    positions = np.empty(len(hashes) + 1, np.int64)
    filters = np.zeros(n_words, np.uint64), np.zeros(max(n_words // 8, 1), np.uint64)
    return positions[: _sift(hashes, np.uint64(bound), *filters, positions)]


def distinct_by_range(
    hashes: np.ndarray, copies: np.ndarray | None = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each range of hashes, from the lowest: their first positions, and their rows' copies."""
    bits = max(len(hashes).bit_length() - RANGE_BITS, 0)

    def sort_block(start: int, stop: int) -> list[np.ndarray]:
        rows, ends = np.empty(stop - start, np.int64), np.zeros(1 + (1 << bits), np.int64)
        _sort_by_range(hashes[start:stop], start, bits, ends, rows)
        return np.split(rows, ends[:-2])

    def count(shares: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
        rows = np.concatenate(shares)
        totals = np.ones(len(rows), np.int64) if copies is None else copies[rows]
        slots = np.zeros(1 << (2 * len(rows)).bit_length(), np.uint32)
        n_distinct = _keep_firsts(hashes[rows], rows, totals, slots)
        return rows[:n_distinct], totals[:n_distinct]

    blocks = map_blocks(sort_block, len(hashes), BLOCK_ROWS) or [sort_block(0, 0)]
    return thread_map(count, zip(*blocks, strict=True))


@lean_kernel
def _sift(
    hashes: np.ndarray, bound: np.uint64, once: np.ndarray, twice: np.ndarray, kept: np.ndarray
) -> int:
    """By two Bloom filters, in which a hash sets three bits of one word."""
    one, count = np.uint64(1), 0
    wide, narrow = np.uint64(len(once) - 1), np.uint64(len(twice) - 1)
    for is_listing in (False, True):
        for row in range(len(hashes)):
            value = hashes[row]
            bits = one << (value & np.uint64(63)) | one << (value >> np.uint64(6) & np.uint64(63))
            bits |= one << (value >> np.uint64(12) & np.uint64(63))
            word = value >> np.uint64(18)
            if is_listing:
                kept[np.uint64(count)] = row
                count += (value <= bound) | (twice[word & narrow] & bits == bits)
            elif once[word & wide] & bits == bits:
                twice[word & narrow] |= bits
            else:
                once[word & wide] |= bits
    return count


@lean_kernel
def _sort_by_range(
    hashes: np.ndarray, first: int, bits: int, ends: np.ndarray, rows: np.ndarray
) -> None:
    """A counting sort of row numbers by the top bits of their hashes."""
    one, shift = np.uint64(1), np.uint64(63 - bits)  # two shifts, since one by 64 is undefined
    for value in hashes:
        ends[(value >> one >> shift) + one] += 1
    for place in range(1, len(ends)):
        ends[place] += ends[place - 1]
    for row in range(len(hashes)):
        place = hashes[row] >> one >> shift
        rows[np.uint64(ends[place])] = first + row
        ends[place] += 1


@lean_kernel
def _keep_firsts(
    hashes: np.ndarray, rows: np.ndarray, copies: np.ndarray, slots: np.ndarray
) -> np.uint32:
    """Move the first of each hash to the front. `slots` is an open table of places plus one."""
    mask, one, kept = np.uint64(len(slots) - 1), np.uint32(1), np.uint32(0)
    for place in range(len(hashes)):
        slot = hashes[place] & mask
        while slots[slot] and hashes[slots[slot] - one] != hashes[place]:
            slot = (slot + one) & mask
        if slots[slot]:
            copies[slots[slot] - one] += copies[place]
        else:
            hashes[kept], rows[kept], copies[kept] = hashes[place], rows[place], copies[place]
            kept += one
            slots[slot] = kept
    return kept
