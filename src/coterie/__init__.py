"""Find and explain the groups in baskets, tags, tokens and tables, with nothing to tune."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coterie.errors import DataError, ModelFileError
    from coterie.estimators.defaults import SetClusterer, TableClusterer, VectorClusterer
    from coterie.estimators.functions import cluster, load
    from coterie.estimators.papers import CABOSFV, EntropyTrend
    from coterie.files.reading import read, scan
    from coterie.methods.cabosfv.vector import SparseFeatureVector

__version__ = "0.2.0"

__all__ = [
    "CABOSFV",
    "DataError",
    "EntropyTrend",
    "ModelFileError",
    "SetClusterer",
    "SparseFeatureVector",
    "TableClusterer",
    "VectorClusterer",
    "cluster",
    "load",
    "read",
    "scan",
]

# Names load on first use: numba and scikit-learn take a second, which `--help` must not pay.
_HOMES = {
    "CABOSFV": "estimators.papers",
    "DataError": "errors",
    "EntropyTrend": "estimators.papers",
    "ModelFileError": "errors",
    "SetClusterer": "estimators.defaults",
    "SparseFeatureVector": "methods.cabosfv.vector",
    "TableClusterer": "estimators.defaults",
    "VectorClusterer": "estimators.defaults",
    "cluster": "estimators.functions",
    "load": "estimators.functions",
    "read": "files.reading",
    "scan": "files.reading",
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
