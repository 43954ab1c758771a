"""What every estimator does. Each method is a call into `model`, `explain` or `report`.

Those that explain import what they need when called, so a fit that is never explained pays nothing.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import NotFittedError

from coterie.data.batches import Batches, DaskCollection, LazyLabels
from coterie.model import fitting
from coterie.model.file import save
from coterie.model.model import Model
from coterie.model.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coterie.explain.summary import Summary


class Clusterer(ClusterMixin, BaseEstimator):
    """An estimator holds one frozen `Model`, and swaps in another whenever it learns."""

    _settings_type: ClassVar[type[Settings]]
    _fitted: Model[Any]

    @classmethod
    def _holding(cls, model: Model[Any]) -> Self:
        estimator = cls(**vars(model.settings))
        estimator._fitted = model
        return estimator

    @property
    def _model(self) -> Model[Any]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def _settings(self) -> Settings:
        names = self._settings_type.__dataclass_fields__.keys() & vars(self).keys()
        return self._settings_type(**{name: getattr(self, name) for name in names})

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

    def describe(self, data: Any = None) -> Any:
        """Say what defines each cluster.

        Parameters
        ----------
        data : as in `fit`, optional
            Rows to count sizes and rates on. By default rates are counted on the model's sample.

        Returns
        -------
        data frame of n_clusters rows
            Each cluster's size, name, traits, typical row and rule. It is from pandas if the
            model was fitted on pandas, and else from Polars.

        Examples
        --------
        >>> import coterie
        >>> baskets = [["flour", "milk"]] * 3 + [["beer", "milk"]] * 2
        >>> model = coterie.CABOSFV(0.1).fit(baskets)
        >>> model.describe().select("cluster", "size", "rule", "precision").rows()
        [(0, 3, 'has flour', 1.0), (1, 2, 'has beer', 1.0)]
        """
        from coterie.report.frame import as_frame

        return as_frame(self._summary(data).require_rules())

    def to_sql(
        self, table: str | Sequence[str] = "data", *, id: str | None = None, item: str | None = None
    ) -> str:
        """Write the rules as one SELECT for SQLite, DuckDB and PostgreSQL.

        Parameters
        ----------
        table : str or sequence of str
            One name, or the parts of a qualified one such as `("shop", "orders")`.
        id, item : str, optional
            The columns of a long table, which has a line for each item of a row. A model fitted
            on lists of items takes "id" and "item".

        Returns
        -------
        str
            A query that gives each row, or each id, a `cluster`, or -1.

        Examples
        --------
        >>> import coterie
        >>> model = coterie.CABOSFV().fit([["flour"]] * 3 + [["beer"]] * 2)
        >>> print(model.to_sql("sales", id="receipt", item="product"))  # doctest: +ELLIPSIS
        -- Agrees with the model's labels on 100.0% of the 5 rows measured (5).
        ...
            WHEN MAX(CASE WHEN t."product" = 'flour' THEN 1 ELSE 0 END) = 1
              THEN 0
        ...
        GROUP BY t."receipt"
        """
        from coterie.explain.sql import as_sql

        return as_sql(self._with_rules(), table, id, item)

    def report(self, path: str | os.PathLike[str], data: Any = None) -> None:
        """Write one HTML file that works offline, whole or not at all.

        Parameters
        ----------
        path : path
        data : as in `describe`, optional
            A loaded model has no rows, so it needs these for the map.
        """
        from coterie.report.html import write_page

        write_page(self._summary(data).require_rules(), path)

    def plot(self, data: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's map of the rows with matplotlib.

        Parameters
        ----------
        data : as in `describe`, optional
        ax : Axes, optional
            By default it draws on a new figure.

        Returns
        -------
        Axes
        """
        from coterie.report.plot import plot_map

        return plot_map(self._summary(data), ax)

    def _with_rules(self) -> Model[Any]:
        from coterie.explain.learning import with_rules

        self._fitted = with_rules(self._model)
        return self._fitted

    def _summary(self, data: Any = None) -> "Summary":
        from coterie.explain.summary import summarise

        summary = summarise(self._model, data)
        self._fitted = summary.model
        return summary

    def __str__(self) -> str:
        from coterie.report.terminal import as_text

        return as_text(self._summary()) if self.__sklearn_is_fitted__() else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """What a notebook shows. Before the fit, that is scikit-learn's diagram."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        from coterie.report.html import as_notebook_table

        return lambda: as_notebook_table(self._summary())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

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
