"""What a group is taken to hold of the items that its own rows lack."""

import numpy as np

from coterie.data.state import State, require

MOST = 1e6


class Smoothing(State):
    """With `of_background`, `amount` rows like the whole data join a group for each of its own.

    Otherwise `amount` of one row with every item joins it. That draws rows to small groups, which
    frees a search over a few common items and would ruin one over many rare ones.
    """

    amount: float
    of_background: bool = True
    by_size: bool = True  # a larger group is a likelier home

    def __post_init__(self) -> None:
        require(1 / MOST < self.amount < MOST, "a positive smoothing")

    def scales(self, sizes: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
        """For groups of these sizes, the scale of their masses and their bias for each item."""
        prior = np.log(sizes) * (self.by_size / length)
        if self.of_background:
            return 1 / (self.amount * sizes), prior
        return np.full(len(sizes), length / self.amount), prior - np.log(sizes + self.amount)


DENSE = Smoothing(0.1)  # a group has seen nearly all that its rows can hold
# It has not, so half of it is background. Its larger summary already favours a large group, and
# by size as well it would swallow its neighbours.
SPARSE = Smoothing(1.0, by_size=False)
COUNTS = Smoothing(0.3, of_background=False)
