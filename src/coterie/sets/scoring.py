"""Each row's best group, by adding up what its items say for every group."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from coterie.jit import kernel
from coterie.threads import map_blocks

LANES = 16  # int32 in one cache line
SMALL_VOCABULARY = 1 << 16  # up to here, even items of one group may have a row of the table
BLOCK_ROWS = 1 << 13
_NOTHING = np.float32(-3e38)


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
    bias: np.ndarray  # float32 by group, for each item of a row, padded to whole lanes

    @classmethod
    def of(
        cls, starts: np.ndarray, groups: np.ndarray, votes: np.ndarray, bias: np.ndarray
    ) -> Self:
        padded = np.zeros(-(-len(bias) // LANES) * LANES, np.float32)
        padded[: len(bias)] = bias
        shortest = max(len(padded) // LANES, 1 if len(starts) <= SMALL_VOCABULARY else 4)
        in_table = starts[1:] - starts[:-1] >= shortest
        places = np.where(in_table, (np.cumsum(in_table) - 1) * len(padded), -1)
        table = np.zeros(np.count_nonzero(in_table) * len(padded), np.int32)
        _fill_table(starts, groups, votes, places, table)
        return cls(starts, groups, votes, places, table, padded)

    def best(
        self,
        starts: np.ndarray,
        indices: np.ndarray,
        positions: np.ndarray,
        barred: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best group among those that it shares an item with, or -1, and its score.

        `positions` maps the rows' items to ours, or to -1. A row may not take its `barred` group.
        """
        n_rows = len(starts) - 1
        winners = np.full(n_rows, -1, np.int32) if barred is None else barred.astype(np.int32)
        scores = np.empty(n_rows, np.float32)

        def score_block(start: int, stop: int) -> None:
            _score_rows(
                starts[start:], indices, positions,
                self.starts, self.groups, self.votes, self.places, self.table, self.bias,
                np.zeros(len(self.bias), np.int32), winners[start:stop], scores[start:stop],
            )  # fmt: skip

        map_blocks(score_block, n_rows, BLOCK_ROWS)
        return winners, scores


@intrinsic
def _add_lanes(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """`target[at:at + LANES] += source[start:start + LANES]`. numba leaves short loops scalar."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), LANES)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            first = builder.gep(array.data, [arguments[place + 1]])
            return builder.bitcast(first, vector.as_pointer())

        both = [builder.load(address(place), align=4, typ=vector) for place in (0, 2)]
        builder.store(builder.add(*both), address(0), align=4)

    return types.void(target, at, source, start), build


@kernel
def _fill_table(starts, groups, votes, places, table):
    for item in range(len(places)):
        if places[item] >= 0:
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                table[np.uint64(places[item] + groups[entry])] = votes[entry]


@kernel
def _score_rows(
    row_starts,
    indices,
    positions,
    starts,
    groups,
    votes,
    places,
    table,
    bias,
    totals,
    winners,
    scores,
):
    width = len(totals)
    for row in range(len(winners)):
        known = 0
        for cell in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
            position = positions[np.uint32(indices[cell])]
            if position < 0:
                continue
            known += 1
            item = np.uint64(position)
            place = places[item]
            if place >= 0:
                for lane in range(0, width, LANES):
                    _add_lanes(totals, lane, table, place + lane)
            else:
                for entry in range(np.uint64(starts[item]), np.uint64(starts[item + np.uint64(1)])):
                    totals[np.uint32(groups[entry])] += votes[entry]
        if winners[row] >= 0:
            totals[winners[row]] = 0
        top, winner, length = _NOTHING, -1, np.float32(known)
        for group in range(width):
            score = np.float32(totals[group]) + length * bias[group]
            if score > top and totals[group] > 0:
                top, winner = score, group
            totals[group] = 0
        winners[row], scores[row] = winner, top / max(length, np.float32(1))
