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
    """Find the groups in baskets, tags, text, log lines and categorical tables.

    Rows become tf-idf vectors, and then points by latent semantic analysis. Near copies form
    templates. Otherwise a consensus of Louvain communities on a shared-neighbour graph competes
    with spherical k-means, and rows are assigned by their cosine with each cluster's Hellinger
    profile. Row order, run and thread count never change the result.

    Parameters
    ----------
    n_clusters : int or range, optional
        How many clusters to find. By default the data decides, and the answer may be one.
    columns, ignore : list of names or positions, optional
        The columns that form clusters, or those that only describe them.
    min_cluster_size : int or float, optional
        A count of rows, or under 1 a share of them. Smaller clusters join their nearest.
    column_weights : dict, optional
        A factor for some columns, or in rows of items for some items.
    outliers : {"mark", "assign"}, default "mark"
        Whether a row far from every cluster gets -1, or its nearest cluster.
    text : str, optional
        The column of text whose words are the items.
    embed : str, optional
        Not used: see `VectorClusterer`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest. -1 marks a stray.
    n_clusters_ : int
    structure_ : {"groups", "continuum", "none"}
        Whether gaps part the clusters, or they divide a continuum, or there is nothing to find.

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
    """Find the clusters of a table of numbers, categories and dates, with nothing to tune.

    Columns are scaled robustly and a metric is learned. Density peaks (ToMATo) and a test for
    valleys find groups of any shape. Where those leave doubt, a consensus of Louvain communities
    on resampled shared-neighbour graphs decides, and on a continuum k-means gives segments. Cells
    may be missing. The order of rows or columns and the unit of a column do not matter.

    Parameters
    ----------
    n_clusters : int or range, optional
        How many clusters to find. By default the data decides, and the answer may be one.
    columns, ignore : list of names or positions, optional
        The columns that form clusters, or those that only describe them.
    min_cluster_size : int or float, optional
        A count of rows, or under 1 a share of them. Smaller clusters join their nearest.
    column_weights : dict, optional
        A factor for some columns, on top of what is learned. 0 leaves a column out.
    outliers : {"mark", "assign"}, default "mark"
        Whether a row far from every cluster gets -1, or its nearest cluster.
    text : str, optional
        A column of text by which to name the clusters.
    embed : str, optional
        Not used: see `VectorClusterer`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest. -1 marks a stray.
    n_clusters_ : int
    structure_ : {"groups", "continuum", "none"}
        Whether gaps part the clusters, or they divide a continuum, or there is nothing to find.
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
    """Find the clusters of embeddings, pixels, spectra and other vectors on one scale.

    Vectors are normalised, centred, normalised again and reduced to 64 principal components.
    The search is then that of `TableClusterer`: density peaks, a consensus of Louvain
    communities, and k-means.

    Parameters
    ----------
    n_clusters : int or range, optional
        How many clusters to find. By default the data decides, and the answer may be one.
    columns, ignore : list of names or positions, optional
        The columns that form clusters, or those that only describe them.
    min_cluster_size : int or float, optional
        A count of rows, or under 1 a share of them. Smaller clusters join their nearest.
    column_weights : dict, optional
        Not used: dimensions have no weights.
    outliers : {"mark", "assign"}, default "mark"
        Whether a row far from every cluster gets -1, or its nearest cluster.
    text : str, optional
        The column of text that names the clusters, or that `embed` embeds.
    embed : str, optional
        A sentence model, by its hub name or its folder, to run on the text.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest. -1 marks a stray.
    n_clusters_ : int
    structure_ : {"groups", "continuum", "none"}
        Whether gaps part the clusters, or they divide a continuum, or there is nothing to find.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> topics = random.normal(size=(3, 96))
    >>> vectors = np.repeat(topics, [90, 60, 30], axis=0) + random.normal(0, 0.5, (180, 96))
    >>> model = VectorClusterer().fit(vectors)
    >>> model.structure_, np.bincount(model.labels_).tolist()
    ('groups', [90, 60, 30])
    """

    _settings_type = VectorSettings
