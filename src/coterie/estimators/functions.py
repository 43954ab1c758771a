"""The functions that return an estimator."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from coterie.data.selection import Names
from coterie.estimators import defaults, papers
from coterie.estimators.base import Clusterer
from coterie.estimators.defaults import DefaultClusterer
from coterie.model import file, fitting
from coterie.model.choice import choose_default
from coterie.model.settings import METHODS

_ESTIMATORS: dict[str, Any] = {name: (vars(defaults) | vars(papers))[name] for name in METHODS}


def cluster(
    data: Any,
    n_clusters: int | range | None = None,
    *,
    columns: Names = None,
    ignore: Names = None,
    kind: Literal["sets", "table", "vectors", "text"] | None = None,
    text: str | None = None,
    embed: str | None = None,
    min_cluster_size: float | None = None,
    column_weights: Mapping[Any, float] | None = None,
    outliers: Literal["mark", "assign"] = "mark",
    sample_weight: Any = None,
) -> DefaultClusterer:
    """Fit the default that suits the data, and return it.

    Rows of items, 0/1 columns, sparse counts, tables of only categories, and text go to
    `SetClusterer`. A column of vectors, or a wide array whose columns share one scale, goes to
    `VectorClusterer`. Any other table goes to `TableClusterer`.

    Parameters
    ----------
    data : list of lists or of strings, array, sparse matrix, data frame, series, Dask or `scan`
    n_clusters : int or range, optional
        By default it is found from the data.
    columns, ignore : list of names or positions, or a mask, optional
        The columns that form clusters, and those that only describe them.
    kind : {"sets", "table", "vectors", "text"}, optional
        By default it is found from the data.
    text : str, optional
        The column of text to cluster. Beside a column of vectors, it names their clusters.
    embed : str, optional
        A sentence model in ONNX form that turns the text into vectors: a folder, or a name on the
        Hugging Face hub, which is then downloaded. It needs the `embed` extra.
    min_cluster_size : int or float, optional
        A count of rows, or under 1 a share of them.
    column_weights : mapping of columns to numbers, optional
        How much a column counts, against 1 for the others.
    outliers : {"mark", "assign"}
        Whether a row that fits no cluster gets -1, or the nearest cluster.
    sample_weight : array of shape (n_rows,) or str, optional
        How many rows each row stands for, or the name of the column that says so.

    Returns
    -------
    SetClusterer, TableClusterer or VectorClusterer, fitted

    Examples
    --------
    >>> model = cluster([["tea", "milk"]] * 30 + [["nails", "glue"]] * 20)
    >>> type(model).__name__, model.n_clusters_, model.predict([["glue"], ["yarn"]]).tolist()
    ('SetClusterer', 2, [1, -1])
    """
    settings, data = choose_default(
        data,
        kind=kind,
        columns=columns,
        ignore=ignore,
        text=text,
        embed=embed,
        sample_weight=sample_weight,
        n_clusters=n_clusters,
        min_cluster_size=min_cluster_size,
        column_weights=column_weights,
        outliers=outliers,
    )
    return _ESTIMATORS[settings.name]._holding(fitting.fit(settings, data, sample_weight))


def load(path: str | os.PathLike[str]) -> Clusterer:
    """Open a model that `save` wrote. It runs no code from the file.

    Parameters
    ----------
    path : path

    Returns
    -------
    The estimator that was saved, fitted.

    Raises
    ------
    ModelFileError
        If the file is damaged, foreign or too new.
    """
    model = file.load(path)
    return _ESTIMATORS[model.settings.name]._holding(model)
