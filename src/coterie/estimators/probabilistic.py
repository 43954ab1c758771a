"""How far a default's answer can be trusted, as a whole and row by row."""

from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from coterie.estimators.questions import Questioning
from coterie.methods.interface import Structure


class Probabilistic(TransformerMixin, Questioning):
    @property
    def structure_(self) -> Structure | None:
        """The verdict: "groups" with gaps between them, segments of a "continuum", or "none"."""
        return self._model.structure

    def levels(self) -> Any:
        """List the plausible numbers of clusters, any of which `recut` takes.

        Returns
        -------
        data frame
            Each `n_clusters`, its `stability` from 0 to 1, and whether it `is_current`.
        """
        from coterie.report.frame import levels_frame

        return self._in_kind(levels_frame(self._model))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's chance of belonging to each cluster.

        Parameters
        ----------
        X : as in `predict`

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            Column `j` is cluster `j`, so a number that has retired keeps a column of zeros. A row
            sums to 1, or to 0 if it is in no cluster.
        """
        from coterie.explain.confidence import probabilities

        return probabilities(self._model, X)

    def transform(self, X: Any) -> np.ndarray:
        """Give `predict_proba` as features, for the middle of a pipeline.

        Parameters
        ----------
        X : as in `predict`

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
        """
        return self.predict_proba(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str
        """
        return np.array([f"cluster_{number}" for number in range(len(self._model.sizes))], object)

    def score(self, X: Any, y: Any = None) -> float:
        """Say how surely these rows are placed, so that a search can rank models.

        Parameters
        ----------
        X : as in `predict`
        y : ignored

        Returns
        -------
        float
            The mean confidence beyond chance, as in Cohen's kappa. It is 1 if every row is sure,
            and 0 for one cluster. A row in no cluster has no confidence.
        """
        from coterie.explain.confidence import score

        return score(self._model, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
