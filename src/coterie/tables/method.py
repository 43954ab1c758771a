"""The default for numeric and mixed tables."""

from collections.abc import Sequence

from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.hierarchy import Hierarchy, HierarchyClusterer
from coterie.tables.columns import CONSTANT, EMPTY, IDENTIFIER, unhelpful
from coterie.tables.learning import learn
from coterie.tables.leaves import TableLeaves
from coterie.tree import Tree


class TableClusterer(HierarchyClusterer):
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

    _takes_sets = False
    _state: Hierarchy[TableLeaves]

    @property
    def columns_used_(self) -> list[str]:
        """The columns that formed the clusters, in the table's order."""
        self._require_fitted()
        used = set(self._needed_columns())
        return [name for name in self._layout.names if name in used]

    @property
    def columns_left_out_(self) -> dict[str, str]:
        """Why each column that could not help was left out."""
        self._require_fitted()
        return self._left_out()

    def _learn(
        self, sample: Sample[Table], n_clusters: int | None
    ) -> tuple[TableLeaves, Tree, int]:
        reasons = unhelpful(sample.rows)
        overruled = set() if self.columns is None else set(reasons.values()) - {EMPTY, CONSTANT}
        if len(reasons) == len(sample.rows.names):
            overruled.add(IDENTIFIER)  # numbers with nothing beside them are the data
        left_out = {name: reason for name, reason in reasons.items() if reason not in overruled}
        return learn(sample, left_out, n_clusters)

    def _needed_columns(self) -> Sequence[str]:
        return self._state.leaves.encoding.names

    def _left_out(self) -> dict[str, str]:
        return dict(self._state.leaves.left_out)
