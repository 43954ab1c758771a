"""A look: one rule that assigns rows to micro-clusters, learned from one sample."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coterie.data.state import State, require, require_lists


class Look(State):
    """A row goes to its nearest hub, and then to the nearest micro-cluster of that hub.

    Where clusters are compact each has one hub, so a row is compared with few micro-clusters.
    Elsewhere each micro-cluster is a hub of its own, and so they follow any shape.
    """

    starts: np.ndarray  # int64: the micro-clusters of hub `h` are `starts[h]` to `starts[h + 1]`

    def __post_init__(self) -> None:
        require(self.starts.ndim == 1 and len(self.starts) > 1, "a hub")
        require_lists(self.starts, None, len(self))
        require((np.diff(self.starts) > 0).all(), "a micro-cluster in each hub")

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def n_hubs(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def hub_of(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_hubs), np.diff(self.starts))

    @property
    def columns(self) -> Sequence[str] | None:
        return None

    def assign(self, rows: Any, keep_far: bool = False, to_hubs: bool = False) -> np.ndarray:
        """The int32 micro-cluster of each row. A far row gets -1, unless it is to be kept.

        With `to_hubs`, any micro-cluster of the right hub will do.
        """
        raise NotImplementedError

    def affinities(self, rows: Any) -> np.ndarray:
        """Rows by hubs, in float32. A row's own hub has its highest."""
        raise NotImplementedError

    def stand_ins(self, counts: np.ndarray, random: np.random.Generator) -> Any:
        """Invented rows, so many for each micro-cluster in turn, that have its summary."""
        raise NotImplementedError
