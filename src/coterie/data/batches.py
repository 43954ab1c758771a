"""Where batches of rows come from. Memory, files and Dask differ in nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any, Protocol

import numpy as np

from coterie.data import progress
from coterie.data.baskets import Rows
from coterie.data.spool import Spool
from coterie.errors import RowError
from coterie.kernels.threads import one_ahead, thread_map

Find = Callable[[Any], np.ndarray]  # an int32 for each row
ColumnOf = Callable[[Any, int], np.ndarray]


class DaskCollection(Protocol):
    def __dask_graph__(self) -> Any: ...


class LazyLabels(Protocol):
    """A number for each row, in a Dask array or on disk. `numpy.asarray` loads them."""

    def __array__(self) -> np.ndarray: ...

    def map_blocks(self, change: Find, /, dtype: Any) -> LazyLabels: ...


Labels = np.ndarray | LazyLabels


class Batches(ABC):
    """Data that can be passed over more than once. `read` turns each batch into rows."""

    read: Callable[[Any], Rows]

    @abstractmethod
    def first(self) -> Any:
        """Some of the data, not yet read, from which to learn the schema."""

    def overview(self) -> Any:
        """Enough of the data, not yet read, to choose a method by."""
        return self.first()

    @abstractmethod
    def total[Summary](self, stage: str, summarise: Callable[[Any], Summary]) -> Summary:
        """The sum of the batches' summaries."""

    @abstractmethod
    def assign[Summary](
        self, find: Find, summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        """What `find` gives for every row, and the sum of each batch's summary of that."""

    @abstractmethod
    def map_columns[Summary](
        self, work: Callable[[np.ndarray], Summary], n_columns: int, column_of: ColumnOf
    ) -> list[Summary]:
        """`work` on each whole column, of which `column_of(rows, j)` gives one batch's share."""

    def map(self, find: Find) -> Any:
        """What `find` gives for every row."""
        return self.assign(find, lambda rows, found: 0)[0]


class InMemory(Batches):
    """One batch."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def first(self) -> Rows:
        return self.rows

    def total[Summary](self, stage: str, summarise: Callable[[Any], Summary]) -> Summary:
        progress.report(stage)
        return summarise(self.rows)

    def assign[Summary](
        self, find: Find, summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        found = self.total("Assigning", find)
        return found, summarise(self.rows, found)

    def map(self, find: Find) -> np.ndarray:
        return find(self.rows)

    def map_columns[Summary](
        self, work: Callable[[np.ndarray], Summary], n_columns: int, column_of: ColumnOf
    ) -> list[Summary]:
        progress.report("Building trees")
        return thread_map(lambda j: work(column_of(self.rows, j)), range(n_columns))


class Stream(Batches):
    """Batches that `open_again` yields anew for each pass, as from files."""

    def __init__(self, open_again: Callable[[], Iterable[Any]]) -> None:
        self.open_again = open_again
        self.n_rows: int | None = None  # known after one pass
        self._begun: tuple[list[Any], Iterator[Any]] | None = None  # a pass that `first` began

    def first(self) -> Any:
        if self._begun is None:
            rest = iter(self.open_again())
            self._begun = [next(rest)], rest
        return self._begun[0][0]

    def _batches(self) -> Iterator[Any]:
        (held, rest), self._begun = self._begun or ([], self.open_again()), None
        if held:
            yield held.pop()
        yield from rest

    def _pass(self, stage: str) -> Iterator[Rows]:
        done = 0
        try:
            for rows in one_ahead(map(self.read, self._batches())):
                progress.report(stage, done, self.n_rows)
                yield rows
                done += len(rows)
        except RowError as error:  # it counts from the start of its batch
            raise RowError(done + error.row, error.problem) from None
        self.n_rows = done

    def total[Summary](self, stage: str, summarise: Callable[[Any], Summary]) -> Summary:
        return reduce(add, map(summarise, self._pass(stage)))

    def assign[Summary](
        self, find: Find, summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        spool = Spool()

        def visit(rows: Rows) -> Summary:
            spool.append(found := find(rows))
            return summarise(rows, found)

        return spool, self.total("Assigning", visit)

    def map_columns[Summary](
        self, work: Callable[[np.ndarray], Summary], n_columns: int, column_of: ColumnOf
    ) -> list[Summary]:
        """One pass writes each column's shares to disk, so that one column at a time is held."""
        spool, spans = Spool(np.float64), []
        for rows in self._pass("Splitting columns"):
            spans.append((len(spool), len(rows)))
            for j in range(n_columns):
                spool.append(column_of(rows, j))

        def whole(j: int) -> np.ndarray:
            progress.report(f"Building tree {j + 1} of {n_columns}")
            return np.concatenate([spool[at + j * n : at + (j + 1) * n] for at, n in spans])

        return [work(whole(j)) for j in range(n_columns)]
