"""The distinct items of baskets, or the categories of a column."""

from collections.abc import Collection, Hashable
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Self

import numpy as np

from coterie.data.hashing import hash_integers, hash_texts
from coterie.data.state import State, require
from coterie.kernels.threads import map_blocks

BLOCK_ITEMS = 1 << 16


class Vocabulary(State):
    """Distinct hashable values, each known to kernels by its position.

    `values` is int64 for the columns of a matrix, which may be millions, and object otherwise.
    """

    values: np.ndarray

    def __post_init__(self) -> None:
        require(
            self.values.ndim == 1 and self.values.dtype in (np.int64, object), "a list of items"
        )

    @classmethod
    def of(cls, values: Collection[Hashable]) -> Self:
        """From values that are already distinct."""
        if not set(map(type, values)) <= {str, int}:
            values = [plain(value) for value in values]
        return cls(np.fromiter(values, object, len(values)))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: np.ndarray) -> Self:
        return type(self)(self.values[positions])

    @cached_property
    def hashes(self) -> np.ndarray:
        """A uint64 for each value, which depends on that value alone."""
        hashes = np.zeros(len(self), np.uint64)
        if self.values.dtype == np.int64:
            map_blocks(
                lambda a, b: hash_integers(self.values[a:b], hashes[a:b]), len(self), BLOCK_ITEMS
            )
        elif len(self):
            spell = repr if set(map(type, self.values)) <= {str, int} else _spelling
            text = bytearray("\0".join(map(spell, self.values)), errors="replace", encoding="utf-8")
            hash_texts(np.frombuffer(text, np.uint8), hashes)
        return hashes

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return dict(zip(self.values.tolist(), range(len(self)), strict=True))

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.values, kind="stable").astype(np.int32)
        return order, self.values[order]

    def find(self, other: "Vocabulary") -> np.ndarray:
        """The int32 position here of each of `other`'s values, or -1."""
        if other is self:
            return np.arange(len(self), dtype=np.int32)
        if len(self) and len(other) and self.values.dtype == other.values.dtype == np.int64:
            order, ascending = self._sorted

            def search(start: int, stop: int) -> np.ndarray:
                wanted = other.values[start:stop]
                nearest = order.take(np.searchsorted(ascending, wanted), mode="clip")
                return np.where(self.values[nearest] == wanted, nearest, np.int32(-1))

            return np.concatenate(map_blocks(search, len(other), BLOCK_ITEMS))
        found = map(self._position_of.get, other.values.tolist(), repeat(-1))
        return np.fromiter(found, np.int32, len(other))

    def union(self, other: "Vocabulary") -> tuple[Self, np.ndarray]:
        """These values followed by `other`'s new ones, and where each of `other`'s now stands."""
        positions = self.find(other)
        new = np.flatnonzero(positions < 0)
        if not len(new):
            return self, positions
        positions[new] = len(self) + np.arange(len(new))
        return type(self)(np.concatenate([self.values, other.values[new]])), positions


@lru_cache(maxsize=4)
def column_numbers(width: int) -> Vocabulary:
    """The items of a matrix. Matrices of one width share them, so nothing need be looked up."""
    return Vocabulary(np.arange(width, dtype=np.int64))


def plain(value: Any) -> Hashable:
    """One form for values that are equal: `np.int64(1)` and `1.0` are both `1`."""
    if isinstance(value, np.number | np.bool_ | np.character):
        value = value.item()
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _spelling(value: Hashable) -> str:
    """`repr`, but the same in every run and for equal values."""
    if isinstance(value, tuple):
        return f"({','.join(map(_spelling, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(_spelling, value)))}}}"
    return repr(int(value) if isinstance(value, bool) else value).replace("\0", "\\0")
