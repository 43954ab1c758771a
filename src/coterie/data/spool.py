"""A value for each row of a stream, kept on disk so that memory does not grow with the rows."""

import os
import weakref
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


class Spool:
    """Grows by `append`, and is read by slices or as a whole array."""

    def __init__(self, dtype: DTypeLike = np.int32) -> None:
        self.dtype = np.dtype(dtype)
        self._length = 0
        self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def append(self, values: np.ndarray) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(np.ascontiguousarray(values, self.dtype).data)
        self._length += len(values)

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        values = np.empty(max(stop - start, 0), self.dtype)
        self._file.seek(start * self.dtype.itemsize)
        self._file.readinto(values.data)
        return values

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def map_blocks(self, change: Callable[[np.ndarray], np.ndarray], dtype: DTypeLike) -> Spool:
        """As a Dask array's."""
        changed, block = Spool(dtype), 1 << 20
        for start in range(0, len(self), block):
            changed.append(change(self[start : start + block]))
        return changed
