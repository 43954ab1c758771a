"""The list of methods, each with its parameters. It imports nothing heavy, for `--help`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any, ClassVar, Literal


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A method and the values of its parameters, which are checked here."""

    name: ClassVar[str]  # of the estimator, and in the model file
    option: ClassVar[str]  # of `--method`
    stages: ClassVar[str]  # the module of this package that fits it
    kind: ClassVar[Literal["sets", "table", "vectors"]]  # of the rows that it takes

    columns: Sequence[str | int] | str | None = None
    ignore: Sequence[str | int] | str | None = None


@dataclass(frozen=True, kw_only=True)
class DefaultSettings(Settings):
    option, stages = "auto", "defaults"

    n_clusters: int | range | None = None
    min_cluster_size: float | None = None  # a count of rows, or under 1 a share of them
    column_weights: Mapping[Any, float] | None = None
    outliers: Literal["mark", "assign"] = "mark"
    text: str | None = None
    embed: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.n_clusters, range):
            check_count("n_clusters", self.n_clusters, optional=True)
        elif not self.n_clusters or min(self.n_clusters[0], self.n_clusters[-1]) < 1:
            raise ValueError(f"n_clusters must hold numbers from 1, got {self.n_clusters!r}.")
        size: Any = self.min_cluster_size
        if size is not None and not (isinstance(size, Real) and 0 < float(size) < 1):
            try:
                check_count("min_cluster_size", size)
            except ValueError:
                raise ValueError(
                    f"min_cluster_size must be a count of rows or a share under 1, got {size!r}."
                ) from None
        if not isinstance(self.column_weights, Mapping | None):
            raise ValueError("column_weights must map columns to numbers, as in {'spend': 2}.")
        for name, weight in (self.column_weights or {}).items():
            _check_amount(f"The weight of column {name!r}", weight)
        if self.outliers not in ("mark", "assign"):
            raise ValueError(f"outliers must be 'mark' or 'assign', got {self.outliers!r}.")


class SetSettings(DefaultSettings):
    name, kind = "SetClusterer", "sets"


class TableSettings(DefaultSettings):
    name, kind = "TableClusterer", "table"


class VectorSettings(DefaultSettings):
    name, kind = "VectorClusterer", "vectors"


@dataclass(frozen=True, kw_only=True)
class CabosfvSettings(Settings):
    name, option, stages, kind = "CABOSFV", "cabosfv", "cabosfv", "sets"

    threshold: float = 0.5
    min_cluster_size: int = 2

    def __post_init__(self) -> None:
        _check_amount("threshold", self.threshold)
        check_count("min_cluster_size", self.min_cluster_size)


@dataclass(frozen=True, kw_only=True)
class EntropySettings(Settings):
    name, option, stages, kind = "EntropyTrend", "entropy-trend", "entropy", "table"

    n_clusters: int | None = None
    tolerance: float | None = None
    pca: bool = False

    def __post_init__(self) -> None:
        check_count("n_clusters", self.n_clusters, optional=True)
        if self.tolerance is not None:
            _check_amount("tolerance", self.tolerance)
        if type(self.pca).__name__ != "bool":  # NumPy's has that name too
            raise ValueError(f"pca must be True or False, got {self.pca!r}.")


METHODS: dict[str, type[Settings]] = {
    each.name: each
    for each in (SetSettings, TableSettings, VectorSettings, CabosfvSettings, EntropySettings)
}


def check_count(name: str, value: Any, *, optional: bool = False) -> None:
    """Refuse a parameter that is not a whole number from 1."""
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not (is_count or (optional and value is None)):
        raise ValueError(f"{name} must be a whole number of at least 1, got {value!r}.")


def _check_amount(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise ValueError(f"{name} must be a finite number of at least 0, got {value!r}.")
