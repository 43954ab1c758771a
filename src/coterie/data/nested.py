"""Cells that hold lists: are they vectors, or items?"""

import re
from ast import literal_eval
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from coterie.errors import RowError

LISTS = (list, tuple, np.ndarray)
GLANCE = 32  # cells that show what a column of lists holds
FEWEST_WHOLE_DIMENSIONS = 16  # shorter lists of whole numbers are items

_PRINTED = re.compile(r"\s*[\[{]\s*[-+.\d][-+.\deE,\s]*[\]}]\s*").fullmatch
_TO_SPACES = str.maketrans("[]{},", "     ")


def are_vectors(cells: Any) -> bool:
    """Whether the first lists hold measurements, as against the numbers of items.

    Items are whole, seldom negative, seldom twice in a list, and their lists differ in length.
    """
    lists = list(islice((cell for cell in cells if isinstance(cell, LISTS) and len(cell)), GLANCE))
    if not lists or not all(isinstance(cell[0], int | float | np.number) for cell in lists):
        return False
    try:
        numbers = np.concatenate([np.asarray(cell, float) for cell in lists])
    except TypeError, ValueError:
        return False
    if (numbers > np.floor(numbers)).any():
        return True
    width = len(lists[0])
    if width < FEWEST_WHOLE_DIMENSIONS or any(len(cell) != width for cell in lists):
        return False
    steps = np.diff(np.sort(numbers.reshape(-1, width)))
    return bool((numbers < -1).any() or (steps == 0).any(axis=1).all())


def stack_vectors(cells: Sequence[Any] | np.ndarray, name: str) -> np.ndarray:
    """Lists of numbers as the rows of one array, in the dtype that they share."""
    lengths = np.array([len(cell) if isinstance(cell, LISTS) else 0 for cell in cells], int)
    if not len(lengths):
        return np.empty((0, 0), np.float32)
    width = np.bincount(lengths, lengths > 0).argmax()
    if (is_odd := (lengths != width) | (lengths == 0)).any():
        found = lengths[row := int(is_odd.argmax())]
        if not found:
            raise RowError(row, f"has no vector in column {name!r}. Drop the rows that have none.")
        raise RowError(row, f"has {found} numbers in column {name!r}, but most rows have {width}.")
    try:
        matrix = np.array(list(cells))
        if matrix.ndim == 2 and matrix.dtype.kind in "iufOb":
            return matrix if matrix.dtype.kind in "iuf" else matrix.astype(float)
    except TypeError, ValueError:
        pass
    row = next((row for row, cell in enumerate(cells) if not _are_numbers(cell)), 0)
    raise RowError(row, f"has a list in column {name!r} that is not a vector of numbers.")


def _are_numbers(cell: Any) -> bool:
    return all(isinstance(value, int | float | np.number) for value in cell)


def is_printed_vector(text: Any) -> bool:
    """Whether it is numbers as JSON, NumPy or a database prints them, such as [0.1, -0.3]."""
    return isinstance(text, str) and bool(_PRINTED(text))


def parse_items(text: Any) -> Any:
    """The list that Python printed as this text, such as ['tea', 'jam'], or else the text."""
    try:
        return literal_eval(text) if text.startswith("[") else text
    except AttributeError, ValueError, SyntaxError, MemoryError, RecursionError:
        return text


def parse_vector(text: Any) -> Any:
    """The float32 numbers of a printed list, or else the text as it is."""
    try:
        return np.array(text.translate(_TO_SPACES).split(), np.float32)
    except AttributeError, ValueError:
        return text
