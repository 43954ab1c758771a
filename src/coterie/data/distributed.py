"""Batches that live on Dask's workers. Only what a pass returns travels."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any

import dask
import dask.array
import numpy as np
from dask.delayed import Delayed, delayed

from coterie.data.baskets import Rows
from coterie.data.batches import Batches, ColumnOf, Find, Summary
from coterie.data.convert import head, is_sparse
from coterie.data.frames import is_from
from coterie.data.spool import Spool

FAN_IN = 4  # summaries added by one task: few enough to hold at once, and a shallow tree
HEAD_ROWS = 1_000  # enough of the first partition to show what its columns hold


class DaskBatches(Batches):
    """One batch for each delayed partition."""

    def __init__(self, partitions: Sequence[Delayed], lengths: Sequence[float] = ()) -> None:
        self.partitions = list(partitions)
        self.lengths = lengths or [np.nan] * len(self.partitions)

    @classmethod
    def of(cls, collection: Any) -> "DaskBatches":
        """From a Dask array, data frame, series or bag."""
        if isinstance(collection, dask.array.Array):
            whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
            return cls(whole_rows.to_delayed().ravel(), whole_rows.chunks[0])
        if is_from("dask.bag", collection, "Bag"):  # its partitions may be one-shot iterators
            collection = collection.map_partitions(list)
        return cls(collection.to_delayed())

    @classmethod
    def of_jobs(cls, jobs: Sequence[Callable[[], Rows]]) -> "DaskBatches":
        """From jobs that each read a batch. The task that needs one reads it, so it stays put."""
        return cls([_once(job) for job in jobs])

    def first(self) -> Any:
        """The head of the first partition that has rows."""
        for partition in self.partitions:
            rows, has_rows = delayed(_head)(partition).compute()
            if has_rows:
                break
        return rows

    def _visit(self, work: Callable[..., Any] | list[Find], *extra: Any) -> list[Delayed]:
        """A task for each partition. A list gives each partition its own work."""
        read, shared = _once(self.read), _once(work)
        works = map(_once, work) if isinstance(work, list) else [shared] * len(self.partitions)
        return [
            delayed(_visit)(partition, read, each, *map(_once, extra))
            for partition, each in zip(self.partitions, works, strict=True)
        ]

    def each(self, summarise: Callable[[Any], Summary]) -> list[Summary]:
        """Every partition's summary, in order."""
        return list(dask.compute(*self._visit(summarise)))

    def total(self, stage: str, summarise: Callable[[Any], Summary]) -> Summary:
        return _sum(self._visit(summarise))

    def assign(
        self, find: Find | list[Find], summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        return self.map(find), _sum(self._visit(find, summarise))

    def map(self, find: Find | list[Find]) -> Any:
        """A lazy array, with a chunk for each partition."""
        found = zip(self._visit(find), self.lengths, strict=True)
        chunks = [dask.array.from_delayed(task, (length,), np.int32) for task, length in found]
        return dask.array.concatenate(chunks, allow_unknown_chunksizes=True)

    def map_columns(
        self, work: Callable[[np.ndarray], Summary], n_columns: int, column_of: ColumnOf
    ) -> list[Summary]:
        split = self._visit(lambda rows: [np.array(column_of(rows, j)) for j in range(n_columns)])
        task = _once(lambda *shares: work(np.concatenate(shares)))
        trees = [delayed(_call)(task, *(each[j] for each in split)) for j in range(n_columns)]
        return list(dask.compute(*trees))


def gathered(labels: Any) -> Spool:
    """A lazy array, computed by the current client and fetched one chunk at a time."""
    from distributed import get_client

    spool = Spool(labels.dtype)
    for chunk in get_client().compute(labels.to_delayed().tolist()):
        spool.append(chunk.result())
    return spool


def _once(value: Any) -> Delayed:
    """A value that stands in the graph once, however many tasks use it."""
    return delayed(_Opaque(value), traverse=False)


class _Opaque:
    """Keeps Dask from looking into a value, or taking a function for a task."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call(work: _Opaque, *arguments: Any) -> Any:
    return work.value(*arguments)


def _visit(partition: Any, read: _Opaque, work: _Opaque, then: _Opaque | None = None) -> Any:
    rows = read.value(_loaded(partition))
    found = work.value(rows)
    return found if then is None else then.value(rows, found)


def _loaded(partition: Any) -> Any:
    return partition.value() if isinstance(partition, _Opaque) else partition


def _head(partition: Any) -> tuple[Any, bool]:
    partition = _loaded(partition)
    n_rows = partition.shape[0] if is_sparse(partition) else len(partition)
    return head(partition, HEAD_ROWS), n_rows > 0


def _add_all(*summaries: Any) -> Any:
    return reduce(add, summaries)


def _sum(tasks: list[Delayed]) -> Any:
    """Add in a fixed tree, so that the result does not depend on which worker ends first."""
    while len(tasks) > 1:
        groups = (tasks[start : start + FAN_IN] for start in range(0, len(tasks), FAN_IN))
        tasks = [delayed(_add_all)(*group) for group in groups]
    return tasks[0].compute()
