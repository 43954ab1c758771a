"""Reading the files that people have, and writing labels beside their rows."""

from importlib import import_module
from typing import Any

Source = Any


def __getattr__(name: str) -> Any:
    homes = {"ReadOptions": "options", "open_source": "source", "write_labels": "labels"}
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"coterie.files.{homes[name]}"), name)
