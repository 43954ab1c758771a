"""What an update did to the clusters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coterie.explain.wording import count_text

NOTABLE = 0.2  # the share of a cluster's earlier rows that counts as a piece of it
MOST_TOLD = 8  # of each kind of change


@dataclass(frozen=True)
class Changes:
    grew: dict[int, float]  # by how many rows, from the most
    split: dict[int, list[int]]  # into which clusters
    joined: dict[int, list[int]]  # of which earlier clusters
    new: dict[int, float]  # with how many rows

    @classmethod
    def of(cls, overlap: Any, sizes: np.ndarray) -> Self:
        """From the earlier rows by their cluster before and after, and the sizes after.

        `overlap` is an array, dense or sparse, and its last row and column are for no cluster.
        """
        least = NOTABLE * overlap.sum(axis=1)
        olds, news = overlap[:-1, :-1].nonzero()
        went = overlap[olds, news] >= least[olds] if len(olds) else olds > 0
        olds, news = olds[went].tolist(), news[went].tolist()
        split, joined, heirs = _several(olds, news), _several(news, olds), set(news)
        new = {
            each: sizes[each].item() for each in np.flatnonzero(sizes).tolist() if each not in heirs
        }
        earlier = overlap.sum(axis=0)
        gains = {each: (sizes[each] - earlier[each]).item() for each in sorted(heirs)}
        grew = {
            each: round(gains[each], 2) for each in sorted(gains, key=lambda each: -gains[each])
        }
        return cls({each: gain for each, gain in grew.items() if gain > 0}, split, joined, new)

    @property
    def reshaped(self) -> set[int]:
        """The clusters that no longer mean what they did."""
        return {*self.split, *self.joined}

    def sentences(self) -> list[str]:
        kinds = {
            "New": [
                f"cluster {each} with {count_text(size)} rows" for each, size in self.new.items()
            ],
            "Split": [f"cluster {old} into {_listed(new)}" for old, new in self.split.items()],
            "Joined": [f"clusters {_listed(old)} as {new}" for new, old in self.joined.items()],
            "Grew": [f"cluster {each} by {count_text(gain)}" for each, gain in self.grew.items()],
        }
        told = []
        for kind, parts in kinds.items():
            more = [f"and {len(parts) - MOST_TOLD:,} more"] * (len(parts) > MOST_TOLD)
            told += [f"{kind}: {'; '.join(parts[:MOST_TOLD] + more)}."] * bool(parts)
        return told if self.new or self.reshaped else [*told, "No cluster is new, split or joined."]


def _several(keys: list[int], values: list[int]) -> dict[int, list[int]]:
    """The values of each key that has more than one."""
    grouped: dict[int, list[int]] = {}
    for key, value in sorted(zip(keys, values, strict=True)):
        grouped.setdefault(key, []).append(value)
    return {key: found for key, found in grouped.items() if len(found) > 1}


def _listed(numbers: list[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
