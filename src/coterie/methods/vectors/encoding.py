"""From a vector to its direction, as seen from the mean direction."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from coterie.data.frames import array_names
from coterie.data.state import State, require_array
from coterie.data.table import MatrixTable, Positions
from coterie.kernels.jit import summing_kernel

# NumPy converts half floats one at a time, so a table of all of them is several times quicker.
_HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


class Directions(State):
    """Normalise, centre and normalise again. Embeddings share a direction that says nothing."""

    mean: np.ndarray  # float32

    def __post_init__(self) -> None:
        require_array(self.mean, np.float32, [None], low=-2, high=2)

    @classmethod
    def learn(cls, rows: MatrixTable) -> Self:
        units = cls(np.zeros(len(rows.names), np.float32)).encode(rows)
        units[np.isnan(units[:, 0])] = 0
        return cls(units.mean(axis=0))

    @property
    def width(self) -> int:
        return len(self.mean)

    def encode(self, rows: MatrixTable, positions: Positions = slice(None)) -> np.ndarray:
        """A vector of zeros has no direction, and becomes NaN."""
        block = rows.matrix[positions]
        if block.shape[1] != self.width:
            raise ValueError(f"Expected vectors of {self.width} numbers, got {block.shape[1]}.")
        if block.dtype == np.float16:
            block = _HALVES.take(block.view(np.uint16), mode="wrap")
        features = np.empty(block.shape, np.float32)
        _directions(np.require(block, np.float32, ["C", "W"]), self.mean, features)
        return features

    def of_blocks(self, rows: MatrixTable) -> Callable[[slice], np.ndarray]:
        return partial(self.encode, rows)

    @property
    def tame(self) -> np.ndarray:
        """No number of a direction is wild."""
        return np.empty((2, 2, 0), np.float32)

    def decode(
        self, means: np.ndarray, offsets: np.ndarray, random: np.random.Generator
    ) -> MatrixTable:
        """Unit vectors that lie in these directions from the mean."""
        features = means + offsets
        features /= np.linalg.norm(features, axis=1, keepdims=True) + np.float32(1e-9)
        along = features @ self.mean
        reach = np.sqrt((along * along + 1 - self.mean @ self.mean).clip(0)) - along
        return MatrixTable(self.mean + reach[:, None] * features, array_names(self.width))


@summing_kernel
def _directions(vectors: np.ndarray, mean: np.ndarray, features: np.ndarray) -> None:
    """With u = v / |v|, the length of u - m follows from |v| and v.m, so one pass measures both."""
    width, mean_square = np.uint64(len(mean)), np.float32(0)
    for axis in range(width):
        mean_square += mean[axis] * mean[axis]
    for row in range(len(vectors)):
        square = along = np.float32(0)
        for axis in range(width):
            square += vectors[row, axis] * vectors[row, axis]
            along += vectors[row, axis] * mean[axis]
        scale = np.float32(1 / np.sqrt(square))
        stretch = np.float32(1 / np.sqrt(abs(1 - 2 * along * scale + mean_square) + 1e-9))
        for axis in range(width):
            features[row, axis] = (vectors[row, axis] * scale - mean[axis]) * stretch
