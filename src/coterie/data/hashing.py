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
def hash_numbers(block: np.ndarray, hashes: np.ndarray) -> None:
    """Hash each row of float64. Both zeros hash alike, and so does every NaN."""
    for row in range(block.shape[0]):
        total, salt = np.uint64(0), np.uint64(0)
        for column in range(block.shape[1]):
            value = block[row, column]
            bits = np.float64(value + 0.0).view(np.uint64) if value == value else np.uint64(1)
            salt += _STEP
            bits = ((bits ^ (bits >> np.uint64(32))) + salt) * _FIRST
            total += bits ^ (bits >> np.uint64(29))
        hashes[row] = _mix(total)
