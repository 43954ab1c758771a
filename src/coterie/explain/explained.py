"""The methods by which every estimator explains itself.

Each imports what it needs when called, so that a fit that is never explained pays nothing.
"""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from coterie.atomic import replacing
from coterie.explain.evidence import Evidence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coterie.base import Clusterer
    from coterie.explain.explanation import Explanation
    from coterie.explain.study import Study
    from coterie.explain.summary import Summary


class Explained:
    """Mixin for `Clusterer`."""

    _explanation: Any  # None, a `Study`, or the `Explanation` of a loaded model
    _inherited: Any  # None, or the `Explanation` of a loaded model before it took in rows

    if TYPE_CHECKING:

        def _evidence(self) -> Evidence: ...
        def __sklearn_is_fitted__(self) -> bool: ...

    def describe(self, data: Any = None) -> Any:
        """A data frame with a row for each cluster: its size, name, traits, typical row and rule.

        The frame is from pandas if the model was fitted on pandas, and else from Polars. Rates
        are counted on the model's sample. Given `data`, sizes and rates are counted on all of it.

        >>> import coterie
        >>> baskets = [["flour", "milk"]] * 3 + [["beer", "milk"]] * 2
        >>> model = coterie.SetClusterer(n_clusters=2).fit(baskets)
        >>> model.describe().select("cluster", "size", "rule", "precision").rows()
        [(0, 3, 'has flour', 1.0), (1, 2, 'has beer', 1.0)]
        """
        from coterie.explain.frame import as_frame

        evidence, summary = self._summary(data)
        return as_frame(summary, pandas=evidence.layout.from_pandas)

    def to_sql(
        self, table: str | Sequence[str] = "data", *, id: str | None = None, item: str | None = None
    ) -> str:
        """One SELECT that gives each row of `table` a `cluster` by the rules, or -1.

        It runs on SQLite, DuckDB and PostgreSQL. `table` is one name, or the parts of a qualified
        one such as `("shop", "orders")`. With `id` and `item` the table is long, with a line for
        each item of a row, and the result has a row for each id. That is the default for a
        model fitted on lists of items, with columns named "id" and "item".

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

        if (study := self._study()) is None:
            raise _needs_data("Call describe(data) first, which learns them.")
        return as_sql(study.explanation, self._evidence().layout, table, id, item)

    def report(self, path: str | os.PathLike[str], data: Any = None) -> None:
        """Write one HTML file that works offline, whole or not at all.

        It has a map of the rows, a card for each cluster, a heat map and the method's trend.
        `data` is as in `describe`. A loaded model has no rows, so it needs them for the map.
        """
        from coterie.explain.report import as_page

        evidence, summary = self._summary(data)
        page = as_page(summary, evidence).encode()
        with replacing(path) as file:
            file.write(page)

    def plot(self, data: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's map of the rows with matplotlib, on `ax` or on a new figure."""
        from coterie.explain.plot import plot_map
        from coterie.explain.rowmap import map_rows

        evidence, summary = self._summary(data, sizes_will_do=True)
        if (rowmap := map_rows(evidence)) is None:
            raise ValueError("A loaded model has no rows to draw. Pass data, as in plot(data).")
        return plot_map(rowmap, summary, ax)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """What a notebook shows. Before the fit, that is scikit-learn's diagram."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)  # type: ignore[misc]
        return {"text/plain": str(self), "text/html": self._as_html()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_  # type: ignore[misc]
        return self._as_html

    def _as_html(self) -> str:
        from coterie.explain.report import as_notebook_table

        return as_notebook_table(self._summary(None, sizes_will_do=True)[1])

    def __str__(self) -> str:
        return self._as_text() if self.__sklearn_is_fitted__() else repr(self)

    def _as_text(self, data: Any = None, width: int | None = None) -> str:
        from coterie.explain.terminal import as_text

        return as_text(self._summary(data, sizes_will_do=True)[1], width)

    def _as_json(self, data: Any = None) -> dict[str, Any]:
        return self._summary(data, sizes_will_do=True)[1].as_json()

    def _explanation_to_save(self) -> "Explanation | None":
        study = self._study()
        return None if study is None else study.explanation

    def _study(self) -> "Study | None":
        """Of the model's own sample, or as loaded. None if it has neither rows nor rules."""
        from coterie.explain.study import Study, explain, portrayed

        evidence = self._evidence()
        if self._explanation is None:
            self._explanation = explain(evidence, self._inherited)
        elif not isinstance(self._explanation, Study):
            self._explanation = portrayed(evidence, self._explanation)
        return self._explanation

    def _summary(self, data: Any, *, sizes_will_do: bool = False) -> tuple[Evidence, "Summary"]:
        """The summary, and the evidence with the rows that it was drawn from."""
        from coterie.explain.recount import Recount
        from coterie.explain.study import explain, portrayed
        from coterie.explain.summary import summarise

        own = self._study()
        if data is None:
            if own is None and not sizes_will_do:
                raise _needs_data(
                    "Pass data to learn them from, as in describe(data) or report(path, data)."
                )
            evidence = self._evidence()
            return evidence, summarise(evidence, own)
        recount = Recount(cast("Clusterer", self), data)
        if own is None:
            own = self._explanation = explain(recount.run(None)[0])
            assert own is not None  # there are rows now
        evidence, counts = recount.run(own.explanation.accounts)
        return evidence, summarise(evidence, portrayed(evidence, own.explanation), counts)


def _needs_data(advice: str) -> ValueError:
    return ValueError(
        "This model was loaded without its rows and its clusters have changed since, "
        f"so it has no rules. {advice}"
    )
