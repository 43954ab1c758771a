"""Step 3 of the paper: descend, a level at a time, the dendrogram whose entropy rises most."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from coterie.methods.entropy.cells import Cuts
from coterie.methods.entropy.column import ColumnDendrogram


class Step(NamedTuple):
    column: int
    cuts: list[float]  # that it adds
    entropy: float  # of all columns, after it
    merit: int  # of its cuts, as in `valleys.merits`


def refine(dendrograms: Sequence[ColumnDendrogram], *, clear_first: bool) -> Iterator[Step]:
    """The paper's steps. With `clear_first`, one round makes the clear cuts and one the rest."""
    reached, entropy = [0] * len(dendrograms), 0.0
    every_level = [range(1, dendrogram.n_levels) for dendrogram in dendrograms]
    rounds: list[tuple[Sequence[Iterable[int]], set[bool]]] = [(every_level, {True, False})]
    if clear_first:
        rounds = [
            ([dendrogram.clear_levels() for dendrogram in dendrograms], {True}),
            (every_level, {False}),
        ]
    for levels, wanted in rounds:
        for column, level in _greedy(dendrograms, levels):
            dendrogram = dendrograms[column]
            if level > reached[column]:
                entropy += dendrogram.entropy(level) - dendrogram.entropy(reached[column])
                reached[column] = level
            new = range(dendrogram.ends.item(level - 1), dendrogram.ends.item(level))
            if made := [cut for cut in new if (dendrogram.merit(cut) > 0) in wanted]:
                cuts = list(map(dendrogram.cuts.item, made))
                yield Step(column, cuts, entropy, sum(map(dendrogram.merit, made)))


def _greedy(
    dendrograms: Sequence[ColumnDendrogram], levels: Sequence[Iterable[int]]
) -> Iterator[tuple[int, int]]:
    """Each column with each of its levels, the largest rise first. Ties go to the first column."""
    remaining = [iter(each) for each in levels]
    offers: list[tuple[float, int, int]] = []

    def offer(column: int, level: int) -> None:
        if (deeper := next(remaining[column], None)) is not None:
            rise = dendrograms[column].entropy(deeper) - dendrograms[column].entropy(level)
            heapq.heappush(offers, (-rise, column, deeper))

    for column in range(len(dendrograms)):
        offer(column, 0)
    while offers:
        _, column, level = heapq.heappop(offers)
        yield column, level
        offer(column, level)


def cuts_of(steps: Sequence[Step]) -> Cuts:
    return Cuts(
        np.array([step.column for step in steps for _ in step.cuts], np.int64),
        np.array([cut for step in steps for cut in step.cuts], np.float64),
        np.cumsum([0, *(len(step.cuts) for step in steps)], dtype=np.int64),
    )


def best_stop(steps: Sequence[Step]) -> int:
    """The stopping rule: after how many steps clear cuts outweigh the others most."""
    return int(np.argmax(np.cumsum([0, *(step.merit for step in steps)])))
