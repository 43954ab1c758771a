"""The default for sets."""

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.hierarchy import HierarchyClusterer
from coterie.sets.building import build
from coterie.sets.leaves import SetLeaves
from coterie.sets.search import find_clusters
from coterie.tree import Tree


class SetClusterer(HierarchyClusterer):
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

    _takes_sets = True

    def _learn(
        self, sample: Sample[Baskets], n_clusters: int | None
    ) -> tuple[SetLeaves, Tree, int]:
        return build(sample, find_clusters(sample, n_clusters), n_clusters)
