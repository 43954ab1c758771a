"""What all four methods share.

Each method puts a row in one of its *parts* (a leaf, an initial cluster, a cell of a grid), and
maps parts to clusters. Sizes, labels, explanations and the model file are built on that alone.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.batches import Batches, InMemory
from coterie.data.layout import Layout
from coterie.errors import require_rows
from coterie.explain.evidence import Evidence
from coterie.explain.explained import Explained
from coterie.groups import count_by, looked_up
from coterie.tally import Tally
from coterie.tree import Trend


class Clusterer(Explained, ABC):
    """A subclass sets `_state` in `_fit`, and finds parts in `_parts_of`."""

    _takes_sets: ClassVar[bool]

    labels_: Any
    n_clusters_: int
    n_features_in_: int
    feature_names_in_: np.ndarray

    _layout: Layout
    _state: Any  # a `State`: all that the method itself needs in the model file
    _tally: Tally
    _cluster_of: np.ndarray  # int32 by part, and last -1, so that no part means no cluster
    _parts: Any  # of the rows last fitted; a loaded model has none
    _derived: dict[str, Any]  # look-up tables, made when first needed
    _reading: dict[str, Any]  # the options that the command read the rows with
    _inherited: Any = None  # the rules of a loaded model that has since taken in rows
    _explanation: Any  # kept by `Explained`, and dropped whenever the clusters change

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _fit(self, batches: Batches) -> None:
        """Set `_state`, then call `_settle`."""

    @abstractmethod
    def _parts_of(self, rows: Any) -> np.ndarray:
        """The int32 part of each row, or -1."""

    def _needed_columns(self) -> Sequence[str] | None:
        """The columns that `predict` needs, if fewer than the layout has."""
        return None

    def _left_out(self) -> dict[str, str]:
        return {}

    def _trend(self) -> Trend | None:
        return None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters of `X`. `y` is ignored."""
        self._check_parameters()
        batches = as_batches(X)
        layout, rows = Layout.learn(
            X if batches is None else batches.first(),
            sets=self._takes_sets,
            columns=getattr(self, "columns", None),
            ignore=getattr(self, "ignore", None),
        )
        fitted = self._blank_copy(layout)  # so that a failed fit leaves this model as it was
        if batches is None:
            require_rows(len(rows))
            batches = InMemory(rows)
        batches.read = fitted._reader()
        del rows
        fitted._fit(batches)
        self.__dict__ = fitted.__dict__
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of each row, or -1. For a Dask collection, a lazy array."""
        self._require_fitted()
        if (batches := as_batches(X)) is None:
            return self._labels_of(self._read(X))
        batches.read = self._reader(self._needed_columns())
        return batches.map(self._without_rows()._labels_of)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file at exactly this path, whole or not at all."""
        from coterie.modelfile import save

        self._require_fitted()
        save(self, path)

    def _labels_of(self, rows: Rows) -> np.ndarray:
        return looked_up(self._cluster_of, self._parts_of(rows))

    def _read(self, X: Any) -> Rows:
        """New data in the form that this model was fitted on."""
        return self._layout.read(X, type(self).__name__, self._needed_columns())

    def _reader(self, needed: Sequence[str] | None = None) -> Callable[[Any], Rows]:
        """As `_read`, but it does not hold the model, and by default it wants every column."""
        return partial(self._layout.read, owner=type(self).__name__, needed=needed)

    def _blank_copy(self, layout: Layout) -> Self:
        blank = object.__new__(type(self))
        blank.__dict__ = {
            k: v for k, v in vars(self).items() if not k.endswith("_") and k != "_state"
        }
        blank._layout, blank._reading, blank._inherited = layout, {}, None
        if layout.width is not None:
            blank.n_features_in_ = layout.width
        if layout.given:
            blank.feature_names_in_ = np.array(layout.given, object)
        return blank

    def _without_rows(self) -> Self:
        """A copy that can assign rows and is light enough to send to workers."""
        light = object.__new__(type(self))
        heavy = ("_tally", "_parts", "_sample", "_explanation", "_inherited", "labels_")
        light.__dict__ = {name: value for name, value in vars(self).items() if name not in heavy}
        light._derived = {}
        return light

    def _assign(self, batches: Batches, n_parts: int) -> tuple[Any, Tally]:
        """The pass that puts every row in a part."""
        return batches.assign(
            self._without_rows()._parts_of, lambda rows, parts: Tally.of(rows, parts, n_parts)
        )

    def _settle(self, parts: Any, tally: Tally, cluster_of_part: np.ndarray) -> None:
        """Set the fitted attributes."""
        self._parts, self._tally, self._explanation, self._derived = parts, tally, None, {}
        self._cluster_of = np.append(cluster_of_part, -1).astype(np.int32)
        self.n_clusters_ = int(np.count_nonzero(self._sizes()))
        if isinstance(parts, np.ndarray):
            self.labels_ = looked_up(self._cluster_of, parts)
        elif parts is None:
            self.__dict__.pop("labels_", None)
        else:
            self.labels_ = parts.map_blocks(self._cluster_of.take, dtype=np.int32)

    @property
    def _next_number(self) -> int:
        return int(self._cluster_of.max()) + 1

    def _sizes(self) -> np.ndarray:
        return count_by(self._cluster_of, self._next_number, self._tally.counts)[:-1]

    def _evidence(self) -> Evidence:
        self._require_fitted()
        sizes, examples = self._sizes(), self._tally.examples
        return Evidence(
            method=type(self).__name__,
            layout=self._layout,
            sizes=sizes,
            n_outliers=int(self._tally.counts.sum() - sizes.sum()),
            rows=None if examples is None else examples.rows,
            labels=None if examples is None else self._cluster_of[examples.parts],
            left_out=self._left_out(),
            trend=self._trend(),
        )

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_cluster_of")


class Streaming(Clusterer):
    """A method whose summaries add, so that a fitted model can take in rows and other models."""

    @abstractmethod
    def _update(self, batches: Batches) -> None:
        """Replace `_state`, then call `_settle`."""

    @abstractmethod
    def _merge(self, other: Any) -> None:
        """Replace `_state`, then call `_settle`."""

    def _columns_to_update(self) -> Sequence[str] | None:
        return None

    def _copy_to_change(self) -> Self:
        changed = copy(self)
        if self._tally.examples is None:  # new rows alone are no fair sample to learn rules from
            changed._inherited = self._explanation_to_save()
        return changed

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add a batch of rows, which may hold new items. `labels_` then covers this batch."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._check_parameters()
        read = self._reader(self._columns_to_update())
        batches = as_batches(X) or InMemory(read(X))
        batches.read = read
        updated = self._copy_to_change()
        updated._update(batches)
        self.__dict__ = updated.__dict__
        return self

    def merge(self, other: Self) -> Self:
        """Take in a model that was fitted on other rows, which stays as it is. Returns this one.

        The merged model has no `labels_`: use `predict`.
        """
        if type(other) is not type(self):
            raise ValueError(f"A {type(self).__name__} cannot take in a {type(other).__name__}.")
        self._require_fitted()
        other._require_fitted()
        self._layout.require_like(other._layout)
        merged = self._copy_to_change()
        merged._merge(other)
        self.__dict__ = merged.__dict__
        return self


def as_batches(data: Any) -> Batches | None:
    """The batches of a stream or a Dask collection. None for data in memory."""
    if hasattr(data, "__dask_graph__"):
        from coterie.data.distributed import DaskBatches

        return DaskBatches.of(data)
    return data if isinstance(data, Batches) else None


def check_count(name: str, value: Any, *, optional: bool = False) -> None:
    """Refuse a parameter that is not a whole number from 1."""
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not (is_count or (optional and value is None)):
        raise ValueError(f"{name} must be a whole number of at least 1, got {value!r}.")
