"""The errors that bad input raises. Each message says what was found, where, and what to do."""

from collections.abc import Sequence


class DataError(ValueError):
    """The data, or the file that holds it, cannot be used as it is."""


class RowError(DataError):
    """Bad data in one row, counted from 0. `problem` is the rest of a sentence about that row."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return f"Row {self.row} (counting from 0) {self.problem}"


class ModelFileError(ValueError):
    """The model file is damaged, foreign, or from a newer release."""


class FewerClustersWarning(UserWarning):
    """More clusters were asked for than the rows can be told apart into."""


def some_of(names: Sequence[str], most: int = 20) -> str:
    """The first of some names, quoted, for a message."""
    return ", ".join(map(repr, names[:most])) + ", ..." * (len(names) > most)


def require_rows(count: int) -> None:
    if not count:
        raise DataError("There are no rows to cluster.")
