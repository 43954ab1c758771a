"""How a user makes a default's clusters their own: by weights, names and combining."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

from coterie.estimators.base import Streaming
from coterie.model import fitting, steering


class Steerable(Streaming):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        X : rows of items, texts, array, sparse matrix, data frame, Dask collection or `scan`
        y : ignored
        sample_weight : array of shape (n_rows,) or str, optional
            How much each row counts, or the column that says so. Dask and `scan` need a column.

        Returns
        -------
        self
        """
        self._fitted = fitting.fit(self._settings, X, sample_weight)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take in a batch of rows, which may hold new items. `labels_` then covers this batch.

        Parameters
        ----------
        X, y, sample_weight : as in `fit`

        Returns
        -------
        self
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        model = replace(self._model, settings=self._settings)
        self._fitted = fitting.update(model, X, sample_weight)
        return self

    def rename(self, names: Mapping[int, str]) -> Self:
        """Name clusters. The names last through saving, SQL and reports.

        Parameters
        ----------
        names : dict of int to str
            As in `{0: "VIP"}`. Other clusters keep their names.

        Returns
        -------
        A new estimator, whose clusters no update draws anew. This one is unchanged.
        """
        return self._holding(steering.rename(self._model, names))

    def combine(self, clusters: Iterable[int]) -> Self:
        """Make several clusters one, under the lowest of their numbers.

        Parameters
        ----------
        clusters : list of int
            Other clusters keep their numbers.

        Returns
        -------
        A new estimator, whose clusters no update draws anew. This one is unchanged.
        """
        return self._holding(steering.combine(self._model, clusters))
