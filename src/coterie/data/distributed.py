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
from coterie.data.batches import Batches, ColumnOf, Find
from coterie.data.convert import is_from
from coterie.data.preview import is_telling, join_previews, preview
from coterie.data.spool import Spool
from coterie.errors import DataError, RowError

FAN_IN = 4  # summaries added by one task: few enough to hold at once, and a shallow tree
PREVIEW_ROWS = 20_000  # of all partitions: enough to tell thousands of categories from ids
FIRST_ROWS = 500  # of those show what each column holds, and are quick to embed


class DaskBatches(Batches):
    """One batch for each delayed partition."""

    def __init__(self, partitions: Sequence[Delayed], lengths: Sequence[float] = ()) -> None:
        self.partitions = list(partitions)
        self.lengths = lengths or [np.nan] * len(self.partitions)
        self.sort_keys: list[Any] | None = None  # of a shuffled frame, if it was then sorted
        self._preview: Any = None
        self._embedded: list[Delayed] = []

    @classmethod
    def of(cls, collection: Any) -> DaskBatches:
        """From a Dask array, data frame, series or bag."""
        if isinstance(collection, dask.array.Array):
            whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
            return cls(whole_rows.to_delayed().ravel(), whole_rows.chunks[0])
        if is_from("dask.bag", collection, "Bag"):  # its partitions may be one-shot iterators
            collection = collection.map_partitions(list)
        batches = cls(collection.to_delayed())
        batches.sort_keys = _sort_keys(collection) if hasattr(collection, "divisions") else None
        return batches

    @classmethod
    def of_jobs(cls, jobs: Sequence[Callable[[], Rows]]) -> DaskBatches:
        """From jobs that each read a batch. The task that needs one reads it, so it stays put."""
        return cls([_once(job) for job in jobs])

    def first(self) -> Any:
        return preview(self.overview(), FIRST_ROWS)

    def overview(self) -> Any:
        """Rows from the first partition if they leave no doubt, and else from every partition."""
        if self._preview is None:
            found = delayed(_preview)(self.partitions[0], PREVIEW_ROWS).compute()
            if len(self.partitions) > 1 and not is_telling(found):
                share = -(-PREVIEW_ROWS // len(self.partitions))
                found = join_previews(
                    dask.compute(*(delayed(_preview)(each, share) for each in self.partitions))
                )
            self._preview = found
        return self._preview

    def _visit(
        self, work: Callable[..., Any] | list[Find], *extra: Any, are_labels: bool = False
    ) -> list[Delayed]:
        """A task for each partition. A list gives each partition its own work."""
        partitions, read, shared = self.partitions, _once(self.read), _once(work)
        if are_labels and self.sort_keys is not None:
            partitions = [delayed(_in_fixed_order)(each, self.sort_keys) for each in partitions]
        elif getattr(self.read, "embedder", None) and (self._embedded or not are_labels):
            if not self._embedded:  # the workers keep the vectors, which took long to make
                tasks = (delayed(_read)(each, read, n) for n, each in enumerate(partitions))
                self._embedded = list(dask.persist(*tasks))
            partitions, read = self._embedded, _once(lambda rows: rows)
        works = map(_once, work) if isinstance(work, list) else [shared] * len(partitions)
        return [
            delayed(_visit)(partition, read, number, each, *map(_once, extra))
            for number, (partition, each) in enumerate(zip(partitions, works, strict=True))
        ]

    def each[Summary](self, summarise: Callable[[Any], Summary]) -> list[Summary]:
        """Every partition's summary, in order."""
        return list(dask.compute(*self._visit(summarise)))

    def total[Summary](self, stage: str, summarise: Callable[[Any], Summary]) -> Summary:
        return _sum(self._visit(summarise))

    def assign[Summary](
        self, find: Find | list[Find], summarise: Callable[[Rows, np.ndarray], Summary]
    ) -> tuple[Any, Summary]:
        total = _sum(self._visit(find, summarise))
        return self.map(find), total

    def map(self, find: Find | list[Find]) -> Any:
        """A lazy array, with a chunk for each partition."""
        found = zip(self._visit(find, are_labels=True), self.lengths, strict=True)
        chunks = [dask.array.from_delayed(task, (length,), np.int32) for task, length in found]
        return dask.array.concatenate(chunks, allow_unknown_chunksizes=True)

    def map_columns[Summary](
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


def _read(partition: Any, read: _Opaque, number: int) -> Rows:
    try:
        return read.value(_loaded(partition))
    except RowError as error:
        raise RowError(error.row, f"of partition {number} {error.problem}") from None


def _visit(
    partition: Any, read: _Opaque, number: int, work: _Opaque, then: _Opaque | None = None
) -> Any:
    rows = _read(partition, read, number)
    found = work.value(rows)
    return found if then is None else then.value(rows, found)


def _loaded(partition: Any) -> Any:
    return partition.value() if isinstance(partition, _Opaque) else partition


def _preview(partition: Any, count: int) -> Any:
    return preview(_loaded(partition), count)


def _sort_keys(frame: Any) -> list[Any] | None:
    """None for a frame that is not shuffled. Else the columns that it was sorted by, if any."""
    steps = {type(step).__name__ for step in frame.optimize(fuse=False).expr.walk()}
    is_sorted = "_SetPartitionsPreSetIndex" in steps
    if not (is_sorted or any(step == "DiskShuffle" or "P2P" in step for step in steps)):
        return None
    sorts = (step for step in frame.expr.walk() if type(step).__name__ == "SortValues")
    return next((list(step.by) for step in sorts), [])


def _in_fixed_order(partition: Any, keys: list[Any]) -> Any:
    """A shuffle leaves rows in another order each time, unless a sort without ties follows it."""
    if keys and set(keys) <= set(getattr(partition, "columns", ())):
        order, has_ties = partition[keys[0]].dropna(), partition.duplicated(keys).any()
    else:  # a merge numbers its rows anew, which shows nothing of their order
        order = partition.index
        has_ties = not order.is_unique or (order.name is None and len(order) > 1)
    if has_ties or not (order.is_monotonic_increasing or order.is_monotonic_decreasing):
        raise DataError(
            "This Dask frame is shuffled, as by merge or by a sort with ties, so its rows come in "
            "another order each time, and labels could not be paired with them. Call persist() on "
            "it first, or use frame.map_partitions(lambda p: p.assign(cluster=model.predict(p)))."
        )
    return partition


def _add_all(*summaries: Any) -> Any:
    return reduce(add, summaries)


def _sum(tasks: list[Delayed]) -> Any:
    """Add in a fixed tree, so that the result does not depend on which worker ends first."""
    while len(tasks) > 1:
        groups = (tasks[start : start + FAN_IN] for start in range(0, len(tasks), FAN_IN))
        tasks = [delayed(_add_all)(*group) for group in groups]
    return tasks[0].compute()
