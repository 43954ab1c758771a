"""The list of methods, each with its parameters. It imports nothing heavy, for `--help`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any, ClassVar


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A method and the values of its parameters, which are checked here."""

    name: ClassVar[str]  # of the estimator, and in the model file
    option: ClassVar[str]  # of `--method`
    stages: ClassVar[str]  # the module of this package that fits it
    takes_sets: ClassVar[bool]

    columns: Sequence[str | int] | str | None = None
    ignore: Sequence[str | int] | str | None = None


@dataclass(frozen=True, kw_only=True)
class DefaultSettings(Settings):
    option, stages = "auto", "defaults"

    n_clusters: int | None = None

    def __post_init__(self) -> None:
        check_count("n_clusters", self.n_clusters, optional=True)


class SetSettings(DefaultSettings):
    name, takes_sets = "SetClusterer", True


class TableSettings(DefaultSettings):
    name, takes_sets = "TableClusterer", False


@dataclass(frozen=True, kw_only=True)
class CabosfvSettings(Settings):
    name, option, stages, takes_sets = "CABOSFV", "cabosfv", "cabosfv", True

    threshold: float = 0.5
    min_cluster_size: int = 2

    def __post_init__(self) -> None:
        _check_amount("threshold", self.threshold)
        check_count("min_cluster_size", self.min_cluster_size)


@dataclass(frozen=True, kw_only=True)
class EntropySettings(Settings):
    name, option, stages, takes_sets = "EntropyTrend", "entropy-trend", "entropy", False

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
    each.name: each for each in (SetSettings, TableSettings, CabosfvSettings, EntropySettings)
}


def check_count(name: str, value: Any, *, optional: bool = False) -> None:
    """Refuse a parameter that is not a whole number from 1."""
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not (is_count or (optional and value is None)):
        raise ValueError(f"{name} must be a whole number of at least 1, got {value!r}.")


def _check_amount(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise ValueError(f"{name} must be a finite number of at least 0, got {value!r}.")
