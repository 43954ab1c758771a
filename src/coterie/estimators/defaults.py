"""The defaults as estimators."""

from collections.abc import Mapping
from typing import Any, Literal

from coterie.data.selection import Names
from coterie.estimators.base import Hierarchical
from coterie.estimators.probabilistic import Probabilistic
from coterie.estimators.steering import Steerable
from coterie.model.settings import SetSettings, TableSettings, VectorSettings


class DefaultClusterer(Probabilistic, Steerable, Hierarchical):
    """What the defaults share."""

    def __init__(
        self,
        n_clusters: int | range | None = None,
        *,
        columns: Names = None,
        ignore: Names = None,
        min_cluster_size: float | None = None,
        column_weights: Mapping[Any, float] | None = None,
        outliers: Literal["mark", "assign"] = "mark",
        text: str | None = None,
        embed: str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.columns = columns
        self.ignore = ignore
        self.min_cluster_size = min_cluster_size
        self.column_weights = column_weights
        self.outliers = outliers
        self.text = text
        self.embed = embed


class SetClusterer(DefaultClusterer):
    """Find the groups in baskets, tags, tokens, fingerprints and categorical tables.

    It takes rows of items, a sparse or dense matrix of counts, where only presence counts, or a
    frame of categories, where each cell is an item and a missing cell is none. Row order, run and
    thread count never change the result.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters, if there are that many distinct rows that hold an item. By
        default the number is read from the data, and is 1 if the items are independent.
    columns, ignore : list of names or positions, optional
        The columns of a table that form clusters, and those that do not. Columns that are left
        out still describe the clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest. -1 marks a row that shares no item with any
        cluster.
    n_clusters_ : int

    Examples
    --------
    >>> baskets = [
    ...     ["tea", "milk", "scones"], ["tea", "scones", "jam"], ["tea", "milk", "jam", "scones"],
    ...     ["nails", "glue", "saw"], ["nails", "saw"],
    ... ]
    >>> model = SetClusterer().fit(baskets)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.predict([["glue", "paint"], ["paint"]]).tolist()
    [1, -1]
    """

    _settings_type = SetSettings


class TableClusterer(DefaultClusterer):
    """Find the clusters of a table of numbers, text, booleans and dates, with nothing to tune.

    Columns are scaled and weighted from the data, and cells may be missing. Clusters may have any
    shape. Neither the order of the rows nor the unit of a column changes them.

    Parameters
    ----------
    n_clusters : int, optional
        How many clusters to find. By default the data decides, and the answer may be one.
    columns : list of str or int, optional
        The columns that form the clusters, used even if they look like identifiers.
        The others still describe the clusters.
    ignore : list of str or int, optional
        Columns that only describe the clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest. -1 marks a row that is far from every
        cluster or has no usable cell.
    n_clusters_ : int
    columns_used_ : list of str
    columns_left_out_ : dict of str to str
        Why each column that could not help was left out.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> sizes = np.vstack([random.normal(0, 1, (200, 2)), random.normal(10, 1, (100, 2))])
    >>> model = TableClusterer().fit(np.column_stack([np.arange(300), sizes]))
    >>> np.bincount(model.labels_)
    array([200, 100])
    >>> model.columns_left_out_
    {'x0': 'is an identifier'}
    >>> model.predict([[300, 9.5, 10.5], [301, -400, 900]]).tolist()
    [1, -1]
    """

    _settings_type = TableSettings

    @property
    def columns_used_(self) -> list[str]:
        """The columns that formed the clusters, in the table's order."""
        used = set(self._model.micro_clusters.columns)
        return [name for name in self._model.schema.names if name in used]

    @property
    def columns_left_out_(self) -> dict[str, str]:
        """Why each column that could not help was left out."""
        return dict(self._model.micro_clusters.columns_left_out)


class VectorClusterer(DefaultClusterer):
    """Find the clusters of embeddings."""

    _settings_type = VectorSettings
