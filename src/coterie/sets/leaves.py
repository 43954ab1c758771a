"""The leaves of the default for sets."""

from functools import cached_property

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.vocabulary import Vocabulary
from coterie.sets.summaries import scorer
from coterie.state import State, require_array, require_lists


class SetLeaves(State):
    items: Vocabulary
    starts: np.ndarray
    leaves: np.ndarray
    masses: np.ndarray
    sizes: np.ndarray
    length: float

    def __post_init__(self) -> None:
        require_lists(self.starts, len(self.items), len(self.leaves))
        require_array(self.leaves, np.int32, [None], low=0, high=len(self.sizes))
        require_array(self.masses, np.float32, self.leaves.shape, low=0)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def _scorer(self):
        return scorer(self.starts, self.leaves, self.masses, self.sizes, self.length)

    def assign(self, rows: Baskets) -> np.ndarray:
        return self._scorer.best(rows.starts, rows.indices, self.items.find(rows.items))[0]
