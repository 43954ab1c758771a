"""The two papers' methods as estimators."""

from collections.abc import Sequence
from typing import Any

from coterie.data.selection import Names
from coterie.estimators.base import Hierarchical, Streaming
from coterie.methods.cabosfv.vector import SparseFeatureVector, VectorList
from coterie.model.settings import CabosfvSettings, EntropySettings


class CABOSFV(Streaming):
    """Clustering based on sparse feature vectors (Wu and Gao, 2004), exactly.

    Each row in turn joins the cluster that would then have the least dissimilarity, if that is
    within the threshold, and else starts a cluster. The result depends on the order of the rows,
    and noise shatters it: for real data, prefer `SetClusterer`.

    Parameters
    ----------
    threshold : float, default=0.5
        The most dissimilarity that a cluster may have, read as a decimal: 0.3 is 3/10.
    min_cluster_size : int, default=2
        The rows of smaller clusters are outliers.
    columns, ignore : list of str, optional
        The columns of a frame that form clusters, and those that only describe them.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in order of creation. -1 is an outlier. `partial_fit` and `merge`
        change no number: a cluster that becomes large enough takes the next one.
    n_clusters_ : int
    vectors_ : sequence of SparseFeatureVector, one for each cluster

    Examples
    --------
    >>> model = CABOSFV().fit([["tea", "milk"], ["nails"], ["tea", "milk", "jam"]])
    >>> model.labels_.tolist(), sorted(model.vectors_[0].shared_items)
    ([0, -1, 0], ['milk', 'tea'])
    """

    _settings_type = CabosfvSettings

    def __init__(
        self,
        threshold: float = 0.5,
        min_cluster_size: int = 2,
        *,
        columns: Names = None,
        ignore: Names = None,
    ) -> None:
        self.threshold = threshold
        self.min_cluster_size = min_cluster_size
        self.columns = columns
        self.ignore = ignore

    @property
    def vectors_(self) -> Sequence[SparseFeatureVector]:
        """The sparse feature vector of each cluster, by number."""
        return VectorList(self._model.micro_clusters.vectors, self._model.cluster_of)


class EntropyTrend(Hierarchical):
    """Entropy-trend clustering (Zhang and Fang), exactly.

    Each column of a numeric table is cut by its own dendrogram. Clusters are the occupied cells.

    Parameters
    ----------
    n_clusters : int, optional
        Stop at the first step with at least this many clusters, or at the last step if none has.
        By default, stop when the cuts through gaps and valleys are made.
    tolerance : float, optional
        Points closer than this, in the data's units, join at once, and the steps are exactly the
        paper's. By default each column gets its own, units do not matter, and the cuts through
        gaps and valleys come first.
    pca : bool, default False
        Cut the principal components and not the columns.
    columns, ignore : list of names or positions, optional
        The columns that form clusters, or those that only describe them.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their place in the first column, then in the second, and so on.
    n_clusters_ : int
    trend_ : list of (int, float)
        The number of clusters and the sum of the columns' entropies after each step taken.

    Examples
    --------
    >>> from coterie.datasets import make_boxes
    >>> X, _ = make_boxes([[0, 0], [0, 10], [10, 10]], radii=1, counts=100)
    >>> model = EntropyTrend().fit(X)
    >>> [clusters for clusters, entropy in model.trend_]
    [2, 3]
    >>> model.predict([[0, 9], [10, 0]]).tolist()
    [1, -1]
    """

    _settings_type = EntropySettings

    def __init__(
        self,
        n_clusters: int | None = None,
        tolerance: float | None = None,
        pca: bool = False,
        *,
        columns: Names = None,
        ignore: Names = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.tolerance = tolerance
        self.pca = pca
        self.columns = columns
        self.ignore = ignore

    @property
    def trend_(self) -> list[tuple[int, float]]:
        """The number of clusters and the sum of the columns' entropies after each step taken."""
        grid = self._model.micro_clusters
        taken = slice(1, grid.step + 1)
        return list(zip(grid.clusters[taken].tolist(), grid.entropies[taken].tolist(), strict=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = False
        return tags
