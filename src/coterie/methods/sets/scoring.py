"""Each row's best group, by adding up the votes of its items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.kernels.jit import lean_kernel
from coterie.kernels.simd import LANES, load_line, store_line
from coterie.kernels.threads import map_blocks
from coterie.methods.sets.summaries import Summaries

SMALL_VOCABULARY = 1 << 16  # beyond this, a table row for every rare item would waste memory
HELD = 256  # rows of the table that are added in one sweep
BLOCK_ROWS = 1 << 13
FINEST_UNIT = 4096.0  # votes to a nat
MOST_NATS = 32  # caps a vote and a bias, so that no row's total can overflow
_NO_SCORE = np.int32(-(2**31) + 1)


@dataclass(frozen=True)
class Scorer:
    """The votes of items for groups. They are integers, so a row's item order cannot matter.

    An item of many groups has a row of `table`, and any other a list of groups and votes.
    """

    starts: np.ndarray  # int64, by item
    groups: np.ndarray  # int32
    votes: np.ndarray  # int32
    places: np.ndarray  # int64: where each item's row starts in `table`, or -1
    table: np.ndarray  # int32
    bias: np.ndarray  # int32 by group, counted once for each item; padded to whole lanes
    unit: float

    @classmethod
    def of(
        cls, summaries: Summaries, item_scale: np.ndarray, group_scale: np.ndarray, bias: np.ndarray
    ) -> Self:
        """An item's vote for a group is ln(1 + its mass there, times both scales)."""
        starts, groups, n_items = summaries.starts, summaries.groups, len(item_scale)
        unit = min(FINEST_UNIT, 2**30 / MOST_NATS / max(n_items, 1))
        width = -(-len(bias) // LANES) * LANES
        padded = np.zeros(width, np.int32)
        padded[: len(bias)] = np.maximum(bias - bias.max(), -MOST_NATS) * unit
        shortest = max(width // LANES, 1 if n_items <= SMALL_VOCABULARY else 4)
        in_table = starts[1:] - starts[:-1] >= shortest
        places = np.cumsum(in_table) * in_table * width - width
        table = np.zeros(np.count_nonzero(in_table) * width, np.int32)
        votes = np.empty(len(groups), np.int32)
        _cast_votes(
            starts, groups, summaries.masses, item_scale, group_scale, unit, places, votes, table
        )
        return cls(starts, groups, votes, places, table, padded, unit)

    def best(
        self,
        starts: np.ndarray,
        indices: np.ndarray,
        positions: np.ndarray,
        barred: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best group of those that it shares an item with, or -1, and its score in nats.

        `positions` maps the rows' items to ours, or to -1. A row may not take its `barred` group.
        """
        n_rows = len(starts) - 1
        winners = np.full(n_rows, -1, np.int32) if barred is None else barred.copy()
        scores = np.empty(n_rows, np.float32)

        def score_block(start: int, stop: int) -> None:
            _score_rows(
                starts[start:], indices, positions,
                self.starts, self.groups, self.votes, self.places, self.table, self.bias, self.unit,
                np.zeros(len(self.bias), np.int32), np.empty(HELD, np.int64),
                winners[start:stop], scores[start:stop],
            )  # fmt: skip

        if n_rows <= BLOCK_ROWS:
            score_block(0, n_rows)
        else:
            map_blocks(score_block, n_rows, BLOCK_ROWS)
        return winners, scores


@lean_kernel
def _cast_votes(
    starts: np.ndarray, groups: np.ndarray, masses: np.ndarray,
    item_scale: np.ndarray, group_scale: np.ndarray, unit: float,
    places: np.ndarray, votes: np.ndarray, table: np.ndarray,
) -> None:  # fmt: skip
    for item in range(len(places)):
        for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            group = np.uint32(groups[entry])
            nats = np.log(np.float32(1 + masses[entry] * item_scale[item] * group_scale[group]))
            votes[entry] = 1 + unit * (nats if nats < MOST_NATS else MOST_NATS)
            if places[item] >= 0:
                table[np.uint64(places[item]) + group] = votes[entry]


@lean_kernel
def _score_rows(
    row_starts: np.ndarray, indices: np.ndarray, positions: np.ndarray,
    starts: np.ndarray, groups: np.ndarray, votes: np.ndarray,
    places: np.ndarray, table: np.ndarray, bias: np.ndarray, unit: float,
    totals: np.ndarray, held: np.ndarray, winners: np.ndarray, scores: np.ndarray,
) -> None:  # fmt: skip
    width = len(totals)
    for row in range(len(winners)):
        known, cell, stop = 0, np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])
        while cell < stop:
            n_held = 0
            while cell < stop and n_held < HELD:
                position = positions[np.uint32(indices[cell])]
                cell += np.uint64(1)
                if position < 0:
                    continue
                known += 1
                item = np.uint64(position)
                if places[item] >= 0:
                    held[np.uint64(n_held)] = places[item]
                    n_held += 1
                    continue
                for entry in range(np.uint64(starts[item]), np.uint64(starts[item + np.uint64(1)])):
                    totals[np.uint32(groups[entry])] += votes[entry]
            for lane in range(0, width, LANES):
                sums = load_line(totals, lane)
                for place in range(np.uint64(n_held)):
                    sums = sums + load_line(table, held[place] + lane)
                store_line(totals, lane, sums)
        if winners[row] >= 0:
            totals[winners[row]] = 0
        # Two plain loops in 32 bits, since those vectorise and one loop with a branch does not.
        top, times = _NO_SCORE, np.int32(known)
        for group in range(np.uint64(width)):
            score = np.int32(totals[group] + np.int32(times * bias[group]))
            totals[group] = score = score if totals[group] else _NO_SCORE
            top = max(top, score)
        first = np.uint32(width)
        for group in range(np.uint64(width)):
            first = min(first, np.uint32(group) if totals[group] == top else np.uint32(width))
            totals[group] = 0
        winners[row] = np.int64(first) if top != _NO_SCORE else -1
        scores[row] = top / unit
