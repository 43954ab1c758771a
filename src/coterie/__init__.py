"""Find and explain the groups in baskets, tags, tokens and tables, with nothing to tune."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coterie.auto import cluster
    from coterie.cabosfv.vector import SparseFeatureVector
    from coterie.errors import DataError, ModelFileError
    from coterie.estimators import CABOSFV, EntropyTrend, SetClusterer, TableClusterer
    from coterie.files import read
    from coterie.modelfile import load

__version__ = "0.1.0"

__all__ = [
    "CABOSFV",
    "DataError",
    "EntropyTrend",
    "ModelFileError",
    "SetClusterer",
    "SparseFeatureVector",
    "TableClusterer",
    "cluster",
    "load",
    "read",
]

# Names load on first use: numba and scikit-learn take a second, which `--help` must not pay.
_HOMES = {
    "CABOSFV": "estimators",
    "DataError": "errors",
    "EntropyTrend": "estimators",
    "ModelFileError": "errors",
    "SetClusterer": "estimators",
    "SparseFeatureVector": "cabosfv.vector",
    "TableClusterer": "estimators",
    "cluster": "auto",
    "load": "modelfile",
    "read": "files",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("coterie.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'coterie' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"coterie.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
