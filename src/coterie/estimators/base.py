"""What every estimator does. Each method is a call into `model`."""

import os
from dataclasses import replace
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from coterie.data.batches import Batches, DaskCollection, LazyLabels
from coterie.estimators.questions import Questioning
from coterie.model import fitting
from coterie.model.file import save


class Clusterer(ClusterMixin, Questioning):
    """What all methods share: fitting, predicting and saving."""

    @property
    def labels_(self) -> Any:
        """The cluster of each row last fitted, or -1. A loaded or merged model has none."""
        if (labels := self._model.labels) is None:
            raise AttributeError("A loaded or merged model has no labels_. Use predict.")
        return labels

    @property
    def n_clusters_(self) -> int:
        """How many clusters there are."""
        return self._model.n_clusters

    @property
    def n_features_in_(self) -> int:
        """The width of the table or matrix that was fitted."""
        if (width := self._model.schema.width) is None:
            raise AttributeError("Rows of items have no n_features_in_.")
        return width

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns that were fitted, if they had names."""
        if not (names := self._model.schema.given):
            raise AttributeError("The fitted columns had no names.")
        return np.array(names, object)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        X : rows of items, array, sparse matrix, data frame, Dask collection or `scan`
        y : ignored

        Returns
        -------
        self
        """
        self._fitted = fitting.fit(self._settings, X)
        return self

    @overload
    def predict(self, X: Batches | DaskCollection) -> LazyLabels: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, X: object) -> NDArray[np.int32]: ...
    def predict(self, X: Any) -> Any:
        """Give each row its cluster.

        Parameters
        ----------
        X : as in `fit`
            Columns are matched by name.

        Returns
        -------
        ndarray of shape (n_rows,)
            -1 marks a row in no cluster. For a Dask collection the array is lazy.
        """
        return self._model.predict(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all.

        Parameters
        ----------
        path : path
            It is used exactly as given.
        """
        save(self._with_rules(), path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.positive_only = self._settings_type.kind == "sets"
        return tags


class Streaming(Clusterer):
    """An estimator whose summaries add, so that it can take in rows and other models."""

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take in a batch of rows, which may hold new items. `labels_` then covers this batch.

        Parameters
        ----------
        X : as in `fit`
        y : ignored

        Returns
        -------
        self
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._fitted = fitting.update(replace(self._model, settings=self._settings), X)
        return self

    def merge(self, other: Self) -> Self:
        """Take in a model that was fitted on other rows. The result has no `labels_`.

        Parameters
        ----------
        other : estimator of the same class
            It stays as it is.

        Returns
        -------
        self
        """
        self._fitted = fitting.merge(replace(self._model, settings=self._settings), other._model)
        return self


class Hierarchical(Clusterer):
    """An estimator with a dendrogram."""

    def recut(self, n_clusters: int) -> Self:
        """Cut the same dendrogram at another level.

        Parameters
        ----------
        n_clusters : int

        Returns
        -------
        A new estimator. This one is unchanged.
        """
        return self._holding(fitting.recut(self._model, n_clusters))
