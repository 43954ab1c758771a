"""How an estimator describes its clusters.

Each method imports what it needs when called, so a fit that is never explained pays nothing.
"""

from __future__ import annotations  # so that signatures show without the lazy imports

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from coterie.estimators.holder import ModelHolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coterie.explain.summary import Summary


class Describing(ModelHolder):
    def describe(self, data: Any = None, *, sample_weight: Any = None) -> Any:
        """Say what defines each cluster.

        Parameters
        ----------
        data : as in `fit`, optional
            Rows to count sizes and rates on. By default rates are counted on the model's sample.
        sample_weight : array of shape (n_rows,) or str, optional
            For `data`. A column that weighted the fit is used without being named.

        Returns
        -------
        data frame of n_clusters rows
            Each cluster's size, name, traits, typical row, rule and stability. It is from
            pandas if the model was fitted on pandas, and else from Polars.

        Examples
        --------
        >>> import coterie
        >>> baskets = [["flour", "milk"]] * 3 + [["beer", "milk"]] * 2
        >>> model = coterie.CABOSFV(0.1).fit(baskets)
        >>> model.describe().select("cluster", "size", "rule", "precision").rows()
        [(0, 3, 'has flour', 1.0), (1, 2, 'has beer', 1.0)]
        """
        from coterie.report.frame import as_frame, in_kind

        return in_kind(
            as_frame(self._summary(data, sample_weight).require_rules()), self._model.schema
        )

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        *,
        id: str | None = None,
        item: str | None = None,
        exact: bool = False,
    ) -> str:
        """Write the rules, or the model itself, as one SELECT for SQLite, DuckDB and PostgreSQL.

        Parameters
        ----------
        table : str or sequence of str
            One name, or the parts of a qualified one such as `("shop", "orders")`.
        id, item : str, optional
            The columns of a long table, which has a line for each item of a row. A model fitted
            on lists of items takes "id" and "item".
        exact : bool, default False
            Write a default's own arithmetic in place of its rules. The query is far longer.

        Returns
        -------
        str
            A query that gives each row, or each id, a `cluster`, or -1.

        Examples
        --------
        >>> import coterie
        >>> model = coterie.CABOSFV().fit([["flour"]] * 3 + [["beer"]] * 2)
        >>> print(model.to_sql("sales", id="receipt", item="product"))  # doctest: +ELLIPSIS
        -- Agrees with the model's labels on 100.0 percent of the 5 rows measured (5).
        ...
            WHEN MAX(CASE WHEN t."product" = 'flour' THEN 1 ELSE 0 END) = 1
              THEN 0
        ...
        GROUP BY t."receipt"
        """
        from coterie.explain.sql.query import as_sql

        return as_sql(self._model if exact else self._with_rules(), table, id, item, exact)

    def report(self, path: str | os.PathLike[str], data: Any = None) -> None:
        """Write one HTML file that works offline, or a workbook, whole or not at all.

        Parameters
        ----------
        path : path
            It ends in .html or .xlsx.
        data : as in `describe`, optional
            A loaded model has no rows, so it needs these for the map.
        """
        from coterie.report.writing import write_report

        write_report(self._summary(data).require_rules(), path, data)

    def plot(self, data: Any = None, *, ax: Axes | None = None) -> Axes:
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

    def _summary(self, data: Any = None, sample_weight: Any = None) -> Summary:
        from coterie.explain.summary import summarise

        summary = summarise(self._model, data, sample_weight)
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
