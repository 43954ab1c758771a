"""The paper's PCA step, with the same bits however the rows are batched.

Float sums depend on their order. So the moments are taken of whole numbers, which add exactly, and
rows are projected by a kernel and not by BLAS.
"""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coterie.data.batches import Batches, InMemory
from coterie.data.state import State, require, require_array
from coterie.data.table import MatrixTable, Table, array_names
from coterie.errors import DataError, require_rows
from coterie.kernels.jit import kernel
from coterie.kernels.threads import map_blocks, serial_blas
from coterie.methods.entropy import numbers

MOST_COLUMNS = 2_000  # the moments cost the square of this, and their axes the cube
HALF_STEPS = 1 << 20  # from the middle of a column to each end
EXACT_ROWS = (1 << 53) // HALF_STEPS**2  # float64 sums this many products without rounding
CARRY = 1 << 26  # sums are kept as two digits to this base, which cannot overflow
LEAST_VARIANCE = 1e-10  # of the first component's: below it lies the rounding to whole numbers


class Components(State):
    """Rows are turned into `(row - mean) @ axes`."""

    mean: np.ndarray  # float64, (n_columns,)
    axes: np.ndarray  # float64, (n_columns, n_components)

    def __post_init__(self) -> None:
        require_array(self.mean, np.float64, [None])
        require_array(self.axes, np.float64, [len(self.mean), None])
        require(self.axes.size, "a component")

    @classmethod
    def learn(cls, batches: Batches, n_columns: int) -> Components:
        if n_columns > MOST_COLUMNS:
            raise DataError(
                f"pca=True takes at most {MOST_COLUMNS:,} columns, and there are {n_columns:,}. "
                "Reduce them first, as with scikit-learn's PCA."
            )
        box = batches.total("Measuring columns", partial(_Box.of, n_columns))
        require_rows(box.low[0] <= box.high[0])
        middle = box.low / 2 + box.high / 2
        step = np.maximum((box.high / 2 - box.low / 2) / HALF_STEPS, np.finfo(float).tiny)
        high, low = batches.total("Finding components", partial(_moments, middle, step))
        sums = (high + low // CARRY) * float(CARRY) + low % CARRY
        means = sums[-1, :-1] / sums[-1, -1]
        covariance = sums[:-1, :-1] / sums[-1, -1] - np.outer(means, means)
        with serial_blas():
            variances, axes = np.linalg.eigh(covariance * np.outer(*[step / step.max()] * 2))
        n_kept = max(1, int((variances > LEAST_VARIANCE * variances[-1]).sum()))
        axes = axes[:, ::-1][:, :n_kept]
        signs = np.sign(axes[abs(axes).argmax(axis=0), np.arange(n_kept)])  # as in scikit-learn
        return cls(middle + means * step, np.ascontiguousarray(axes * signs))

    def project(self, block: np.ndarray) -> np.ndarray:
        turned = np.zeros((len(block), self.axes.shape[1]))
        _project(block, self.mean, self.axes, turned)
        if not np.isfinite(turned).all():
            raise DataError("The values are too large for pca=True. Scale them down first.")
        return turned

    def turned(self, batches: Batches) -> Batches:
        """The same batches, with a column for each component."""
        if isinstance(batches, InMemory):
            return InMemory(self._table(batches.rows))
        turned, read = copy(batches), batches.read
        turned.read = lambda batch: self._table(read(batch))
        return turned

    def _table(self, rows: Any) -> Table:
        matrix = np.empty((len(rows), self.axes.shape[1]))

        def fill(start: int, stop: int) -> None:
            matrix[start:stop] = self.project(numbers.block(rows, start, stop))

        map_blocks(fill, len(rows), numbers.block_rows(rows))
        return MatrixTable(matrix, array_names(matrix.shape[1]))


@dataclass(frozen=True)
class _Box:
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, n_columns: int, rows: Table) -> _Box:
        empty = cls(np.full(n_columns, np.inf), np.full(n_columns, -np.inf))
        return sum(
            (cls(block.min(axis=0), block.max(axis=0)) for block in numbers.blocks(rows)), empty
        )

    def __add__(self, other: _Box) -> _Box:
        return _Box(np.minimum(self.low, other.low), np.maximum(self.high, other.high))


def _moments(middle: np.ndarray, step: np.ndarray, rows: Table) -> np.ndarray:
    """Both digits of the sums of products of the columns, and of a last column of ones."""
    digits = np.zeros((2, len(middle) + 1, len(middle) + 1), np.int64)
    with serial_blas():
        for block in numbers.blocks(rows, EXACT_ROWS):
            whole = np.ones((len(block), len(middle) + 1))
            np.rint((block - middle) / step, out=whole[:, :-1])
            whole.clip(-HALF_STEPS, HALF_STEPS, out=whole)
            digits += np.divmod((whole.T @ whole).astype(np.int64), CARRY)
    return digits


@kernel
def _project(block: np.ndarray, mean: np.ndarray, axes: np.ndarray, turned: np.ndarray) -> None:
    for row in range(len(block)):
        for column in range(len(mean)):
            centred = block[row, column] - mean[column]
            for component in range(axes.shape[1]):
                turned[row, component] += centred * axes[column, component]
