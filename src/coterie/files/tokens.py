"""Numbering the items on lines of text, in one pass over the bytes."""

import numpy as np

from coterie.files.lines import PADDING, BasketsPart
from coterie.files.options import SPACES
from coterie.kernels.jit import kernel

_CONTENT, _QUOTE, _PADDING, _SEPARATOR, _LINE_END = range(5)
_FIRST_SLOTS = 1 << 16  # half a megabyte holds most vocabularies, and stays in cache
_LINE_FEED = ord("\n")

# FNV-1a's 64-bit constants, and a multiplier that spreads the result over the high bits.
_BASIS, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def number_tokens(part: BasketsPart) -> tuple[np.ndarray, np.ndarray, str]:
    """Each row's length, each token's number, and the distinct tokens, one on each line."""
    data = np.frombuffer(part.read(), np.uint8)
    classes = np.full(256, _CONTENT, np.uint8)
    classes[list(PADDING.encode())] = _SEPARATOR if part.separator == SPACES else _PADDING
    classes[ord('"')] = _QUOTE
    classes[ord(part.separator)], classes[_LINE_FEED] = _SEPARATOR, _LINE_END
    most = len(data) // 2 + 1  # a token takes two bytes; pages that stay unused cost nothing
    lengths, numbers = np.empty(most, np.int32), np.empty(most, np.int32)
    spellings, offsets = np.empty(len(data), np.uint8), np.zeros(most + 1, np.uint32)
    n_slots, n_rows = _FIRST_SLOTS, -1
    while n_rows < 0:
        slots = np.zeros(n_slots, np.uint32)
        n_rows, n_tokens, n_bytes = _number(
            data, classes, part.is_numbered, slots, lengths, numbers, spellings, offsets
        )
        n_slots *= 8
    try:
        distinct = spellings[:n_bytes].tobytes().decode()
    except UnicodeDecodeError:
        part.span.text()  # raises the error that names the line
        raise
    return lengths[:n_rows], numbers[:n_tokens], distinct


@kernel
def _number(
    data: np.ndarray,
    classes: np.ndarray,
    skip_first: bool,
    slots: np.ndarray,
    lengths: np.ndarray,
    numbers: np.ndarray,
    spellings: np.ndarray,
    offsets: np.ndarray,
) -> tuple[int, int, int]:
    """`data` ends in a line feed. `slots` is an open hash table of token numbers plus one.

    Returns the counts of rows, tokens and bytes of spellings, or -1 rows if `slots` is too small.
    """
    one, mask = np.uint64(1), np.uint64(len(slots) - 1)
    at = np.uint64(0)
    n_rows = n_tokens = n_distinct = row_start = 0
    has_content, is_first = False, True
    while at < np.uint64(len(data)):
        while classes[data[at]] == _PADDING:
            at += one
        start, state = at, _BASIS
        may_quote, in_quotes, is_content = classes[data[at]] == _QUOTE, False, False
        while True:
            byte = data[at]
            kind = classes[byte]
            if kind == _CONTENT:
                is_content = True
            elif kind == _LINE_END or (kind == _SEPARATOR and not in_quotes):
                break
            elif kind == _QUOTE and may_quote:
                in_quotes = not in_quotes
            state = (state ^ np.uint64(byte)) * _PRIME
            at += one
        if is_content and not (is_first and skip_first):
            length = at - start
            slot = ((state * _SPREAD) >> np.uint64(32)) & mask
            while slots[slot]:
                known = np.uint64(offsets[slots[slot] - one])
                if np.uint64(offsets[slots[slot]]) - known == length + one:
                    same = np.uint64(0)
                    while same < length and spellings[known + same] == data[start + same]:
                        same += one
                    if same == length:
                        break
                slot = (slot + one) & mask
            if not slots[slot]:
                if 2 * n_distinct >= len(slots):
                    return -1, 0, 0
                end = np.uint64(offsets[n_distinct])
                for i in range(length):
                    spellings[end + i] = data[start + i]
                spellings[end + length] = _LINE_FEED
                n_distinct += 1
                offsets[n_distinct], slots[slot] = end + length + one, n_distinct
            numbers[n_tokens] = slots[slot] - one
            n_tokens += 1
        has_content |= is_content
        is_first &= not is_content
        if kind == _LINE_END:
            if has_content:
                lengths[n_rows] = n_tokens - row_start
                n_rows += 1
            row_start, has_content, is_first = n_tokens, False, True
        at += one
    return n_rows, n_tokens, int(offsets[n_distinct])
