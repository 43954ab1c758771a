"""Files whose cells are one matrix: NumPy's, SciPy's and libsvm. Nothing is ever unpickled."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, Part, choose_sheet, row_ranges, stored
from coterie.files.text import File, Scratch, Span, decoding, spans, split_lines

Load = Callable[[], tuple[Any, pl.DataFrame]]  # a matrix, and the columns beside it

_LABEL_KEYS = ("labels", "label", "y", "target")
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LABELS, _PAIR = rf"{_NUMBER}(?:,{_NUMBER})*", rf"[0-9]{{1,9}}:{_NUMBER}"
_LIBSVM_LINE = rf"^(?:{_LABELS}(?:\s+qid:[0-9]+)?|{_PAIR})(?:\s+{_PAIR})*$"
_FULL = 0.75  # whole numbers that fill more of the cells are measurements and not counts
_THIN = 0.1  # real numbers that fill fewer, as tf-idf weights do, say what a row holds
_ENTRY_BYTES = 12
_HEAD_ROWS = 200


@dataclass(frozen=True)
class MatrixPart(Part):
    """The matrix's columns from `first` on have the `names`. With none, its rows are sets."""

    load: Load
    names: Sequence[str] = ()
    first: int = 0
    items: Sequence[str] = ()  # what the columns of sets are called, if not by number

    def matrix(self) -> Any:
        matrix = self.load()[0]
        if self.names and not isinstance(matrix, np.ndarray):
            matrix = matrix[:, self.first :]
            matrix.resize(matrix.shape[0], len(self.names))
            return matrix.toarray()
        return matrix

    def cells(self, rows: slice = slice(None)) -> pl.DataFrame:
        matrix, beside = self.load()
        if not self.names:  # an empty column stands for the sets, so that the frame has their rows
            return pl.DataFrame([*beside, pl.Series(ITEMS).clear(matrix.shape[0])])[rows]
        columns = dict(zip(self.names, self.matrix()[rows].T, strict=True))
        return pl.DataFrame([*beside[rows], *_as_frame(self.name, columns)])

    def head(self) -> pl.DataFrame:
        return self.cells(slice(_HEAD_ROWS))

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        is_beside = self.names and set(names).isdisjoint(self.names)
        return self.load()[1] if is_beside else self.cells()


def _held(matrix: Any, beside: pl.DataFrame) -> tuple[Any, pl.DataFrame]:
    return matrix, beside


def _as_frame(name: str, columns: dict[str, np.ndarray]) -> pl.DataFrame:
    for values in columns.values():
        if values.dtype.kind not in "biufUSM" or values.ndim != 1:
            raise DataError(f"{name} holds {values.dtype}. Save real numbers, dates or text.")
    as_type = {"S": "U", "M": "M8[us]"}
    types = {k: as_type.get(v.dtype.kind, v.dtype.newbyteorder("=")) for k, v in columns.items()}
    return pl.DataFrame({key: np.array(values, types[key]) for key, values in columns.items()})


def _as_matrix(name: str, array: np.ndarray) -> np.ndarray:
    if array.ndim not in (1, 2):
        raise DataError(f"{name} holds an array of shape {array.shape}, not rows and columns.")
    matrix = array if array.ndim == 2 else array[:, None]
    limits.check_width(name, matrix.shape[1])
    return matrix


def _rows_of(file: File, start: int, length: int) -> tuple[Any, pl.DataFrame]:
    mapped = _as_matrix(file.name, np.load(file.path, mmap_mode="r", allow_pickle=False))
    return np.asarray(mapped[start : start + length]), pl.DataFrame()


def _open_dense(file: File, array: np.ndarray, beside: pl.DataFrame, scratch: Scratch) -> Contents:
    matrix = _as_matrix(file.name, array)
    names = [f"x{position}" for position in range(matrix.shape[1])]
    opened = partial(Contents, described="a NumPy array", is_typed=True, passthrough=beside.columns)
    if array.dtype.kind not in "iuf" or not array.dtype.isnative:
        fields = array.dtype.names or ()
        columns = {each: array[each] for each in fields} or dict(zip(names, matrix.T, strict=True))
        return opened(*stored(file.name, [_as_frame(file.name, columns).hstack(beside)], scratch))
    row_bytes = matrix.itemsize * len(names)
    parts = [MatrixPart(file.name, matrix.nbytes, partial(_held, matrix, beside), names)]
    if isinstance(array, np.memmap):
        parts = [
            MatrixPart(file.name, length * row_bytes, partial(_rows_of, file, start, length), names)
            for start, length in row_ranges(len(matrix), row_bytes)
        ]
    return opened(parts * bool(matrix.size), [*names, *beside.columns], matrix=names)


def open_array(file: File, scratch: Scratch) -> Contents:
    with decoding(file.name, "a NumPy array"):
        array = np.load(file.path, mmap_mode="r", allow_pickle=False)
        return _open_dense(file, array, pl.DataFrame(), scratch)


def open_archive(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    with decoding(file.name, "a NumPy archive"), file.path.open("rb") as stream:
        arrays = np.load(stream, allow_pickle=False)
        keys = [key for key in arrays if key not in _LABEL_KEYS or key == options.sheet]
        keys = keys or list(arrays)
        if is_sparse := "format" in arrays or {"indptr", "indices", "shape"}.issubset(arrays):
            matrix = _load_sparse(file, arrays)
        else:
            matrix = arrays[choose_sheet(file.name, "array", keys, options.sheet)]
        labels = {key: arrays[key] for key in arrays if key not in keys}
        fitting = {key: each for key, each in labels.items() if each.shape == matrix.shape[:1]}
        beside = _as_frame(file.name, fitting)
        if is_sparse:
            loads = [partial(_held, matrix, beside)]
            contents = open_sparse(file.name, "a sparse matrix", loads, options, scratch)
        else:
            contents = _open_dense(file, matrix, beside, scratch)
    return replace(contents, kinds={**contents.kinds, **dict.fromkeys(fitting, "category")})


def _load_sparse(file: File, arrays: Any) -> Any:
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
    return matrix.tocsr()


def open_sparse(
    name: str,
    what: str,
    loads: Sequence[Load],
    options: ReadOptions,
    scratch: Scratch,
    first: int = 0,
) -> Contents:
    """As sets or as a table, by its values. Its columns are numbered from `first`, or from 0."""
    n_values = width = 0
    lowest, highest, are_whole = 0.0, 0.0, True
    parts, heights = [], []
    for load in loads:
        matrix, beside = load()
        size = _ENTRY_BYTES * (matrix.nnz + matrix.shape[0])
        kept = partial(_held, matrix, beside) if scratch.may_keep(size) else load
        parts.append(MatrixPart(name, size, kept))
        heights.append(matrix.shape[0])
        values, width = matrix.data, max(width, matrix.shape[1])
        n_values, first = n_values + matrix.nnz, first and int(matrix.indices.min(initial=first))
        lowest = float(np.fmin.reduce(values, initial=0).astype(float).clip(max=lowest))
        if n_values >= _THIN * sum(heights) * (width - first):  # thinner ones are sets anyway
            highest = max(highest, float(np.fmax.reduce(values, initial=0)))
            are_whole = are_whole and not (values % 1 > 0).any()
    density = n_values / max(sum(heights) * (width - first), 1)
    are_counts = density < _THIN or (are_whole and (highest <= 1 or density < _FULL))
    opened = partial(Contents, passthrough=beside.columns, is_typed=True)
    if options.layout != "table" and (options.layout or (lowest >= 0 and are_counts)):
        if lowest < 0:
            raise DataError(f"{name} has negative values, so it is not counts. Use --layout table.")
        described = f"{what}, each row the set of its features"
        return opened(parts, [*beside.columns, ITEMS], described, "baskets", matrix=[ITEMS])
    known = [int(each[1:]) for each in options.kinds if re.fullmatch(r"x[0-9]{1,5}", each)]
    first, width = min([first, *known]), max([width - 1, *known]) + 1
    limits.check_width(name, width - first)
    names = [f"x{index}" for index in range(first, width)]
    sizes = [height * len(names) * limits.NUMBER_BYTES for height in heights]
    if max(sizes) > limits.WHOLE_FILE_BYTES / (1 if len(sizes) == 1 else 10):
        raise DataError(
            f"{name} is too wide and sparse to read as a table of {len(names):,} columns. "
            "Without negative values, --layout baskets reads which cells each row has."
        )
    parts = [
        replace(p, size=n, names=names, first=first) for p, n in zip(parts, sizes, strict=True)
    ]
    return opened(parts, [*beside.columns, *names], f"{what}, as a table", matrix=names)


def is_libsvm(text: str) -> bool:
    lines = (line.partition("#")[0].strip() for line in text.split("\n"))
    telling = list(islice((each for each in lines if each and not re.fullmatch(_LABELS, each)), 20))
    fitting = [line for line in telling if ":" in line and re.match(_LIBSVM_LINE, line)]
    are_times = all(re.fullmatch(r"\d\d?:\d\d", line) for line in fitting)
    return 2 * len(fitting) > len(telling) and not are_times


def _load_libsvm(span: Span) -> tuple[Any, pl.DataFrame]:
    from sklearn.datasets import load_svmlight_file

    lines = split_lines(text := span.text())
    # scikit-learn writes a row with no label and no feature as a space, and would skip it.
    is_bare = lines == " "
    lines = (lines.str.replace("#.*", "") if "#" in text else lines).str.strip_chars()
    if is_bare.any():
        text = "\n".join(lines.set(is_bare, "0"))
    try:
        matrix, _ = load_svmlight_file(io.BytesIO(text.encode()), multilabel=True, zero_based=True)
    except (ValueError, OverflowError, IndexError) as error:
        for line in ((lines != "") & ~lines.str.contains(_LIBSVM_LINE)).arg_true()[:1]:
            raise DataError(
                f"{span.locate(line)}: {lines[line][:40]!r} is not libsvm. "
                "A line is a label and then pairs such as 3:0.5."
            ) from None
        raise DataError(f"{span.file.name} cannot be read as libsvm: {str(error)!r}.") from None
    labels = lines.filter((lines != "") | is_bare).str.extract(r"^\S+", 0)
    is_pair = labels.str.contains(":", literal=True).fill_null(False)
    return matrix, labels.set(is_pair, None).to_frame("label")


def open_libsvm(head: Span, options: ReadOptions, scratch: Scratch) -> Contents:
    file = head.file
    loads = [partial(_load_libsvm, span) for span in spans(file, head.start, file.size)]
    contents = open_sparse(file.name, "libsvm", loads, options, scratch, first=1)
    return replace(contents, kinds={"label": "category"})
