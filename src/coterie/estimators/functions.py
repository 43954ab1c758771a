"""The functions that return an estimator."""

import os
from typing import Any

from coterie.data.convert import Names
from coterie.estimators import defaults, papers
from coterie.estimators.base import Clusterer
from coterie.estimators.defaults import DefaultClusterer
from coterie.model import file
from coterie.model.choice import choose_default
from coterie.model.settings import METHODS

_ESTIMATORS: dict[str, Any] = {name: (vars(defaults) | vars(papers))[name] for name in METHODS}


def cluster(
    data: Any, n_clusters: int | None = None, *, columns: Names = None, ignore: Names = None
) -> DefaultClusterer:
    """Fit the default that suits the data, and return it.

    Rows of items, 0/1 columns, sparse counts and tables of only categories go to `SetClusterer`.
    Any other table goes to `TableClusterer`.

    Parameters
    ----------
    data : list of lists, array, sparse matrix, data frame or Dask collection
    n_clusters : int, optional
        By default it is found from the data.
    columns, ignore : list of str, optional
        The columns that form clusters, and those that only describe them.

    Returns
    -------
    SetClusterer or TableClusterer, fitted

    Examples
    --------
    >>> model = cluster([["tea", "milk"]] * 30 + [["nails", "glue"]] * 20)
    >>> type(model).__name__, model.n_clusters_, model.predict([["glue"], ["yarn"]]).tolist()
    ('SetClusterer', 2, [1, -1])
    """
    settings, data = choose_default(data, n_clusters=n_clusters, columns=columns, ignore=ignore)
    return _ESTIMATORS[settings.name](**vars(settings)).fit(data)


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
