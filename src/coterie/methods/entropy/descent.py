"""Step 3 of the paper: descend, a level at a time, the tree whose entropy rises most."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from coterie.methods.entropy.cells import Cuts
from coterie.methods.entropy.column import ColumnTree


class Step(NamedTuple):
    column: int
    cuts: list[float]  # that it adds
    entropy: float  # of all columns, after it
    merit: int  # of its cuts, as in `valleys.merits`


def descend(trees: Sequence[ColumnTree], *, clear_first: bool) -> Iterator[Step]:
    """The paper's steps. With `clear_first`, one descent makes the clear cuts and one the rest."""
    reached, entropy = [0] * len(trees), 0.0
    every_level = [range(1, tree.n_levels) for tree in trees]
    rounds: list[tuple[Sequence[Iterable[int]], set[bool]]] = [(every_level, {True, False})]
    if clear_first:
        rounds = [([tree.clear_levels() for tree in trees], {True}), (every_level, {False})]
    for levels, wanted in rounds:
        for column, level in _greedy(trees, levels):
            tree = trees[column]
            if level > reached[column]:
                entropy += tree.entropy(level) - tree.entropy(reached[column])
                reached[column] = level
            new = range(tree.ends.item(level - 1), tree.ends.item(level))
            if made := [cut for cut in new if (tree.merits.item(cut) > 0) in wanted]:
                cuts = list(map(tree.cuts.item, made))
                yield Step(column, cuts, entropy, sum(map(tree.merits.item, made)))


def _greedy(
    trees: Sequence[ColumnTree], levels: Sequence[Iterable[int]]
) -> Iterator[tuple[int, int]]:
    """Each column with each of its levels, the largest rise first. Ties go to the first column."""
    remaining = [iter(each) for each in levels]
    offers: list[tuple[float, int, int]] = []

    def offer(column: int, level: int) -> None:
        if (deeper := next(remaining[column], None)) is not None:
            rise = trees[column].entropy(deeper) - trees[column].entropy(level)
            heapq.heappush(offers, (-rise, column, deeper))

    for column in range(len(trees)):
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
