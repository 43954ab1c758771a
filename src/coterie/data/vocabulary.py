"""The distinct items of baskets, or the categories of a column."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Self

import numpy as np

from coterie.data.hashing import hash_integers, hash_texts
from coterie.data.spelling import key_of, keys_of
from coterie.data.state import State, require
from coterie.kernels.threads import map_blocks

BLOCK_ITEMS = 1 << 16


class Vocabulary(State):
    """Distinct hashable values, each known to kernels by its position.

    `values` is int64 for the columns of a matrix, which may be millions, and object otherwise.
    A vocabulary that has been `folded` matches values across spellings, and keeps the
    `other_spellings` that were seen of its values. Any other has None there, and matches exactly.
    """

    values: np.ndarray
    other_spellings: np.ndarray | None = None

    def __post_init__(self) -> None:
        require(
            self.values.ndim == 1 and self.values.dtype in (np.int64, object), "a list of items"
        )
        require(
            self.other_spellings is None or self.other_spellings.ndim == 1, "a list of spellings"
        )

    @classmethod
    def of(cls, values: Collection[Hashable]) -> Self:
        """From values that are already distinct."""
        if not set(map(type, values)) <= {str, int}:
            values = [plain(value) for value in values]
        return cls(objects(values))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: np.ndarray) -> Self:
        values, others = self.values[positions], self.other_spellings
        if others is not None and len(others):  # a value that goes takes its spellings along
            known = self._spellings_by_key
            others = objects([each for key in keys_of(values) for each in known.get(key, ())])
        return type(self)(values, others)

    def folded(self, count: Callable[[], np.ndarray]) -> tuple[Self, np.ndarray | None]:
        """One value for all spellings, shown in the commonest by `count`, and none for blanks.

        Also each old value's new position or -1, or None if none has moved.
        """
        if self.other_spellings is not None or self.values.dtype != object:
            return self, None
        values, keys = self.values.tolist(), self._keys
        number_of = dict.fromkeys(keys, 0)
        number_of.pop("", None)
        shown, positions = values, None
        if len(number_of) < len(values):
            number_of = dict(zip(number_of, range(len(number_of)), strict=True))
            positions = np.fromiter(map(number_of.get, keys, repeat(-1)), np.int32, len(keys))
            # The last of each position is the commonest. Ties must not depend on the rows' order.
            order = np.lexsort([-self.hashes, count(), positions])
            lasts = order[np.append(np.diff(positions[order]) > 0, True) & (positions[order] >= 0)]
            shown = self.values[lasts].tolist()
        shown = [value.strip() if type(value) is str else value for value in shown]
        others = []
        if shown != values:
            kept = set(shown)
            others = [v for v, key in zip(values, keys, strict=True) if key != "" and v not in kept]
        vocabulary = type(self)(objects(shown), objects(others))
        vars(vocabulary)["_keys"] = list(number_of)
        return vocabulary, positions

    def spellings(self, value: Hashable) -> tuple[Hashable, ...]:
        """A value as it is shown, and then in each other spelling that the rows had."""
        if self.other_spellings is None:
            return (value,)
        key = key_of(value)
        shown = self.values[self._position_of_key[key]] if key in self._position_of_key else value
        return tuple(dict.fromkeys([value, shown, *self._spellings_by_key.get(key, ())]))

    @cached_property
    def _keys(self) -> list[Hashable]:
        return keys_of(self.values.tolist())

    @cached_property
    def _position_of_key(self) -> dict[Hashable, int]:
        return dict(zip(self._keys, range(len(self)), strict=True))

    @cached_property
    def _spellings_by_key(self) -> dict[Hashable, list[Hashable]]:
        by_key: dict[Hashable, list[Hashable]] = {}
        for spelling in () if self.other_spellings is None else self.other_spellings:
            by_key.setdefault(key_of(spelling), []).append(spelling)
        return by_key

    @cached_property
    def hashes(self) -> np.ndarray:
        """A uint64 for each value, which depends on that value alone."""
        hashes = np.zeros(len(self), np.uint64)
        if self.values.dtype == np.int64:
            map_blocks(
                lambda a, b: hash_integers(self.values[a:b], hashes[a:b]), len(self), BLOCK_ITEMS
            )
        elif len(self):
            values: Any = self.values if self.other_spellings is None else self._keys
            types = set(map(type, values))
            texts: Iterable[str]
            if self.other_spellings is None:
                texts = map(repr if types <= {str, int} else _literal, values)
            else:  # the key of 7 is "7", which so hashes as the column 7 of a matrix does
                texts = (
                    values
                    if types == {str}
                    else (v if type(v) is str else _literal(v) for v in values)
                )
            text = bytearray("\0".join(texts), errors="replace", encoding="utf-8")
            hash_texts(np.frombuffer(text, np.uint8), hashes)
        return hashes

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return dict(zip(self.values.tolist(), range(len(self)), strict=True))

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.values, kind="stable").astype(np.int32)
        return order, self.values[order]

    def find(self, other: Vocabulary) -> np.ndarray:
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
        positions = np.fromiter(found, np.int32, len(other))
        is_exact = self.other_spellings is None and other.other_spellings is None
        if not is_exact and len(missed := np.flatnonzero(positions < 0)):
            keys = map(other._keys.__getitem__, missed.tolist())
            positions[missed] = list(map(self._position_of_key.get, keys, repeat(-1)))
        return positions

    def union(self, other: Vocabulary) -> tuple[Self, np.ndarray]:
        """These values followed by `other`'s new ones, and where each of `other`'s now stands."""
        positions = self.find(other)
        new = np.flatnonzero(positions < 0)
        positions[new] = len(self) + np.arange(len(new))
        values = np.concatenate([self.values, other.values[new]]) if len(new) else self.values
        others = self.other_spellings if len(self) else other.other_spellings
        if others is not None and other is not self:
            respelled = other.values[values[positions] != other.values]
            theirs = () if other.other_spellings is None else other.other_spellings
            if len(respelled) or len(theirs):
                others = objects(dict.fromkeys([*others, *respelled, *theirs]))
        is_same = values is self.values and others is self.other_spellings
        return self if is_same else type(self)(values, others), positions


def objects(values: Collection[Any]) -> np.ndarray:
    """A flat array, even of tuples or lists."""
    return np.fromiter(values, object, len(values))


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


def _literal(value: Hashable) -> str:
    """`repr`, but the same in every run and for equal values."""
    if isinstance(value, tuple):
        return f"({','.join(map(_literal, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(_literal, value)))}}}"
    return repr(int(value) if isinstance(value, bool) else value).replace("\0", "\\0")
