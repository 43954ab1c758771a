"""Where batches of rows come from. Memory, files and Dask differ in nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from coterie import progress
from coterie.data.baskets import Rows

Summary = TypeVar("Summary")
Reader = Callable[[Any], Rows]


class Batches(ABC):
    """Data that can be passed over more than once. `read` turns each batch into rows."""

    read: Reader

    @abstractmethod
    def first(self) -> Any:
        """A batch as the user gave it, which shows the layout."""

    @abstractmethod
    def __iter__(self) -> Iterator[Rows]:
        """Each batch in order, in this process."""

    def total(self, stage: str, summarise: Callable[[Rows], Summary]) -> Summary:
        """The sum of the batches' summaries."""
        return reduce(add, map(summarise, self.reporting(stage)))

    def assign(
        self, find: Callable[[Rows], np.ndarray], summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        """What `find` gives for every row, and the sum of each batch's summary of that."""
        found: list[np.ndarray] = []

        def visit(rows: Rows) -> Summary:
            found.append(find(rows))
            return summarise(rows, found[-1])

        summary = self.total("Assigning", visit)
        return found[0] if len(found) == 1 else np.concatenate(found), summary

    def map(self, find: Callable[[Rows], np.ndarray]) -> Any:
        """What `find` gives for every row."""
        return self.assign(find, lambda rows, found: 0)[0]

    def reporting(self, stage: str) -> Iterator[Rows]:
        done = 0
        for rows in self:
            progress.report(stage, done)
            yield rows
            done += len(rows)


class InMemory(Batches):
    """One batch."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def first(self) -> Rows:
        return self.rows

    def __iter__(self) -> Iterator[Rows]:
        yield self.rows


class Stream(Batches):
    """Batches that `open_again` yields anew for each pass, as from files."""

    def __init__(self, open_again: Callable[[], Iterable[Any]]) -> None:
        self.open_again = open_again

    def first(self) -> Any:
        return next(iter(self.open_again()))

    def __iter__(self) -> Iterator[Rows]:
        return map(self.read, self.open_again())
