"""How an estimator holds its model."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from coterie.model.model import Model
from coterie.model.settings import Settings


class ModelHolder(BaseEstimator):
    """An estimator holds one frozen `Model`, and swaps in another whenever it learns."""

    _settings_type: ClassVar[type[Settings]]
    _fitted: Model[Any]

    @classmethod
    def _holding(cls, model: Model[Any]) -> Self:
        estimator = cls(**vars(model.settings))
        estimator._fitted = model
        return estimator

    @property
    def _model(self) -> Model[Any]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def _settings(self) -> Settings:
        names = self._settings_type.__dataclass_fields__.keys() & vars(self).keys()
        return self._settings_type(**{name: getattr(self, name) for name in names})

    def _with_rules(self, data: Any = None) -> Model[Any]:
        from coterie.explain.summary import with_rules_from

        self._fitted = with_rules_from(self._model, data)
        return self._fitted

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what the model file does, and the labels. It holds no row."""
        if not self.__sklearn_is_fitted__():
            return super().__getstate__()
        model = self._with_rules()
        is_lazy = hasattr(model.assignments, "__dask_graph__")  # its graph holds the data
        labels = None if is_lazy or model.assignments is None else np.asarray(model.assignments)
        rowless = replace(model, tally=replace(model.tally, examples=None), assignments=labels)
        return super().__getstate__() | {"_fitted": replace(rowless, earlier_explanation=None)}

    def __copy__(self) -> Self:
        """A copy stays in this process, so it keeps the rows."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = self.__copy__()
        twin.__dict__.update(
            deepcopy({k: v for k, v in vars(self).items() if k != "_fitted"}, memo)
        )
        return twin
