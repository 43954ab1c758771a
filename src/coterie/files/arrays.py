"""NumPy's .npy and .npz files, and SciPy's sparse matrices. Nothing is ever unpickled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import limits, sparse
from coterie.files.items import as_lists
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, HeldPart, RowRange, decoding
from coterie.files.text import File

_CSR_KEYS = {"indptr", "indices", "shape"}
_LABEL_KEYS = ("labels", "label", "y", "target")


def _as_frame(name: str, array: np.ndarray) -> pl.DataFrame:
    if array.dtype.names and array.ndim == 1:
        columns = {field: array[field] for field in array.dtype.names}
    elif array.ndim in (1, 2):
        matrix = array if array.ndim == 2 else array[:, None]
        limits.check_width(name, matrix.shape[1])
        columns = {f"x{position}": values for position, values in enumerate(matrix.T)}
    else:
        raise DataError(f"{name} holds an array of shape {array.shape}, not rows and columns.")
    return pl.DataFrame({key: _as_series(name, values) for key, values in columns.items()})


def _as_series(name: str, values: np.ndarray) -> pl.Series:
    if values.dtype.kind not in "biufUSM" or values.ndim != 1:
        raise DataError(f"{name} holds {values.dtype}. Save real numbers, dates or text.")
    as_type = {"f": "f8", "S": "U", "M": "M8[us]"}.get(values.dtype.kind)
    return pl.Series(np.array(values, as_type or values.dtype.newbyteorder("=")))


class _ArrayPart(RowRange):
    def cells(self) -> pl.DataFrame:
        with decoding(self.name, "a NumPy array"):
            return _as_frame(self.name, _mapped(self.file)[self.start : self.start + self.n_rows])


def _mapped(file: File) -> np.ndarray:
    return np.load(file.path, mmap_mode="r", allow_pickle=False)


def open_array(file: File) -> Contents:
    with decoding(file.name, "a NumPy array"):
        array = _mapped(file)
        names = _as_frame(file.name, array[:1] if array.ndim in (1, 2) else array).columns
    row_bytes = limits.NUMBER_BYTES * len(names)
    parts = _ArrayPart.covering(file, len(array) if array.nbytes else 0, row_bytes)
    return Contents(parts, names, "a NumPy array")


def open_archive(file: File, options: ReadOptions) -> Contents:
    with decoding(file.name, "a NumPy archive"), file.path.open("rb") as stream:
        arrays = np.load(stream, allow_pickle=False)
        is_sparse = "format" in arrays or _CSR_KEYS.issubset(arrays)
        if is_sparse:
            frame, is_sets = _from_matrix(file, _load_matrix(file, arrays), options)
        else:
            chosen = arrays[_choose(file.name, arrays, options)]
            frame, is_sets = _as_frame(file.name, chosen), False
        labels = {key: arrays[key] for key in _LABEL_KEYS if key in arrays and len(arrays) > 1}
        passthrough = [key for key, values in labels.items() if values.shape == (len(frame),)]
        frame = frame.with_columns(
            _as_series(file.name, labels[key]).alias(key) for key in passthrough
        )
    if is_sets:
        sparse.refuse_choice(file.name, options, passthrough)
    return Contents(
        [HeldPart(file.name, frame)],
        frame.columns,
        "a sparse matrix, each row the set of its columns" if is_sets else "a NumPy array",
        "baskets" if is_sets else "table",
        "counts" if is_sets else "items",
        kinds=dict.fromkeys(passthrough, "category"),
        passthrough=passthrough,
    )


def _choose(name: str, arrays: Mapping[str, np.ndarray], options: ReadOptions) -> str:
    keys = list(arrays)
    candidates = [key for key in keys if key not in _LABEL_KEYS] or keys
    if options.sheet in keys or (not options.sheet and len(candidates) == 1):
        return options.sheet or candidates[0]
    raise DataError(f"{name} holds the arrays {', '.join(map(repr, keys))}. Choose with --sheet.")


def _load_matrix(file: File, arrays: Mapping[str, np.ndarray]) -> Any:
    import scipy.sparse

    n_rows, width = map(int, arrays["shape"])
    limits.check_whole(file.name, limits.NUMBER_BYTES * n_rows)
    if "format" in arrays:
        matrix = scipy.sparse.load_npz(file.path)
    else:
        indices = arrays["indices"]
        values = arrays["data"] if "data" in arrays else np.ones(len(indices), bool)
        matrix = scipy.sparse.csr_array((values, indices, arrays["indptr"]), (n_rows, width))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's conversions trust the indices
    if matrix.dtype.kind not in "biuf":
        raise DataError(f"{file.name} holds {matrix.dtype}. Save real numbers.")
    matrix = matrix.tocsr()
    matrix.sum_duplicates()
    return matrix


def _from_matrix(file: File, matrix: Any, options: ReadOptions) -> tuple[pl.DataFrame, bool]:
    n_rows, width = matrix.shape
    if not sparse.Survey().including(n_rows, width, matrix.data).is_sets(file.name, options):
        limits.check_whole(file.name, limits.NUMBER_BYTES * n_rows * width)
        return _as_frame(file.name, matrix.toarray()), False
    matrix.data = matrix.data > 0
    matrix.eliminate_zeros()
    lists = as_lists(pl.Series(matrix.indices), np.diff(matrix.indptr))
    return pl.DataFrame({ITEMS: lists}), True
