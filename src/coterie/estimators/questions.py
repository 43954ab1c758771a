"""What can be asked of a fitted estimator. Each answer is a frame, of the kind of `describe`'s."""

import os
from typing import Any

from coterie.estimators.describing import Describing


class Questioning(Describing):
    def explain(self, rows: Any) -> Any:
        """Say why each row is in its cluster, or in none.

        Parameters
        ----------
        rows : as in `predict`

        Returns
        -------
        data frame of n_rows rows
            Each row's `cluster` with its `name` and `confidence`, the `runner_up` with its
            `runner_up_confidence`, and the `reasons` in words. Only defaults have confidences.

        Examples
        --------
        >>> import coterie
        >>> model = coterie.CABOSFV(0.1).fit([["flour", "milk"]] * 3 + [["beer", "milk"]] * 2)
        >>> print(model.explain([["flour", "milk"]])["reasons"][0])
        Like cluster 0: has flour; lacks beer. Unlike cluster 1, it fails: has beer; lacks flour.
        """
        from coterie.explain.reasons import explain_rows

        answer = self._in_kind(explain_rows(self._with_rules(), rows))
        if self._model.schema.from_pandas and hasattr(rows, "iloc"):
            answer.index = rows.index  # so that it joins to the right rows
        return answer

    def importance(self) -> Any:
        """Rank the columns, or the items, by how well each tells the clusters apart.

        Returns
        -------
        data frame
            Each `column` or `item` with its `importance`, from 0 to 1: the share of the doubt about
            a row's cluster that it alone removes (Theil's U, less its chance level).
        """
        from coterie.report.frame import importance_frame

        return self._in_kind(importance_frame(self._with_rules()))

    def profile(self, data: Any = None, *, sample_weight: Any = None) -> Any:
        """Set each column's numbers side by side for the clusters.

        Parameters
        ----------
        data : as in `predict`, optional
            It may have more columns than were fitted, such as revenue or an outcome. By default
            the model's sample is profiled.
        sample_weight : as in `describe`, optional

        Returns
        -------
        data frame
            A line for each `column`, `statistic` and category (`value`), with its number for `all`
            rows and for each cluster: "0", "1" and so on, and "-1" if any row is in none. The
            statistics are "count", "mean", "share" of the total, "rate" and "missing".
        """
        from coterie.explain.profile import profile

        return self._in_kind(profile(self._with_rules(), data, sample_weight))

    def compare(
        self,
        before: Any,
        after: Any,
        id: str | None = None,
        *,
        report: str | os.PathLike[str] | None = None,
    ) -> Any:
        """Say what changed between two periods. The model itself does not change.

        Parameters
        ----------
        before, after : as in `predict`
        id : str, optional
            The column, or the pandas index, that names a row in both.
        report : path, optional
            Also write the answer as .html or .xlsx.

        Returns
        -------
        data frame with a row for each cluster, and one for -1
            The sizes `before` and `after`, and the columns that `drifted`. With `id`, how many rows
            `stayed`, `moved_out`, `moved_in`, are `gone` or are `new`, and went `to_` each cluster.
        """
        from coterie.explain.comparison import compare
        from coterie.report.writing import write_comparison

        comparison = compare(self._with_rules(), before, after, id)
        if report is not None:
            write_comparison(comparison, report)
        return self._in_kind(comparison.frame())

    def moves(self, before: Any, after: Any, id: str) -> Any:
        """List who moved where between two periods.

        Parameters
        ----------
        before, after, id : as in `compare`

        Returns
        -------
        data frame with a row for each id
            Its cluster `before` and `after`, which is missing where the id is absent.
        """
        from coterie.explain.comparison import compare

        return self._in_kind(compare(self._model, before, after, id).moves)

    def _in_kind(self, frame: Any) -> Any:
        from coterie.report.frame import in_kind

        return in_kind(frame, self._model.schema)
