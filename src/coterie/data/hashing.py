"""Hashes of items and rows by content: the same in any order, run and process."""

import numpy as np

from coterie.kernels.jit import inner_kernel, kernel

# SplitMix64's constants (Steele, Lea and Flood, 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)
_DIGIT_ZERO, _MINUS = ord("0"), ord("-")


@inner_kernel
def _mix(value: np.uint64) -> np.uint64:
    value += _STEP
    value = (value ^ (value >> np.uint64(30))) * _FIRST
    value = (value ^ (value >> np.uint64(27))) * _SECOND
    return value ^ (value >> np.uint64(31))


def splitmix(values: np.ndarray) -> np.ndarray:
    """Scramble each uint64."""
    return _mix.py_func(values.astype(np.uint64))  # type: ignore[attr-defined]


@kernel
def hash_texts(text: np.ndarray, hashes: np.ndarray) -> None:
    """Hash each run of bytes between zero bytes, last byte first."""
    run = len(hashes) - 1
    for position in range(len(text) - 1, -1, -1):
        if text[position]:
            hashes[run] = _mix(hashes[run] + np.uint64(text[position]))
        else:
            run -= 1


@kernel
def hash_integers(integers: np.ndarray, hashes: np.ndarray) -> None:
    """What `hash_texts` gives for each integer's digits, so a matrix hashes as its lists do."""
    for i in range(len(integers)):
        rest, state = np.uint64(abs(integers[i])), np.uint64(0)
        while True:
            state = _mix(state + np.uint64(_DIGIT_ZERO) + rest % np.uint64(10))
            rest //= np.uint64(10)
            if not rest:
                break
        hashes[i] = _mix(state + np.uint64(_MINUS)) if integers[i] < 0 else state


@kernel
def hash_baskets(
    starts: np.ndarray, indices: np.ndarray, item_hashes: np.ndarray, hashes: np.ndarray
) -> None:
    """A sum of item hashes, so the order inside a row does not matter."""
    for row in range(len(hashes)):
        total = np.uint64(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += item_hashes[np.uint32(indices[entry])]
        hashes[row] = _mix(total)


@kernel
def hash_numbers(block: np.ndarray, salts: np.ndarray, hashes: np.ndarray) -> None:
    """Hash each row of floats by value. Both zeros hash alike, and so does every NaN.

    Products of 32-bit halves vectorise, as in XXH3. One round would be linear in small integers.
    """
    half, low = np.uint64(32), np.uint64(0xFFFFFFFF)
    for row in range(block.shape[0]):
        total = np.uint64(0)
        for column in range(np.uint64(block.shape[1])):
            value = np.float64(block[row, column]) + 0.0
            bits = np.float64(value).view(np.uint64) if value == value else np.uint64(1)
            bits ^= salts[column]
            bits += (bits >> half) * (bits & low)
            total += bits ^ (bits >> half) * (bits & low)
        hashes[row] = _mix(total)
