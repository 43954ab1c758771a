"""The four methods as scikit-learn estimators."""

from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin

from coterie.cabosfv import method as cabosfv
from coterie.entropy import method as entropy
from coterie.sets import method as sets
from coterie.tables import method as tables


class _Estimator(ClusterMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._takes_sets
        tags.input_tags.allow_nan = tags.input_tags.string = not isinstance(self, EntropyTrend)
        return tags


class CABOSFV(cabosfv.CABOSFV, _Estimator):
    __doc__ = cabosfv.CABOSFV.__doc__


class EntropyTrend(entropy.EntropyTrend, _Estimator):
    __doc__ = entropy.EntropyTrend.__doc__


class SetClusterer(sets.SetClusterer, _Estimator):
    __doc__ = sets.SetClusterer.__doc__


class TableClusterer(tables.TableClusterer, _Estimator):
    __doc__ = tables.TableClusterer.__doc__
