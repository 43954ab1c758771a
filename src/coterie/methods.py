"""The four methods by name. Each is imported when it is asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

PACKAGES = {
    "CABOSFV": "cabosfv",
    "EntropyTrend": "entropy",
    "SetClusterer": "sets",
    "TableClusterer": "tables",
}

Classes = Callable[[str], Any]  # `plain` or `estimator`


def plain(name: str) -> Any:
    """A method without scikit-learn, whose import would double the time of a small command."""
    return getattr(import_module(f"coterie.{PACKAGES[name]}.method"), name)


def estimator(name: str) -> Any:
    """The same method as a scikit-learn estimator, which is what Python users get."""
    return getattr(import_module("coterie.estimators"), name)
