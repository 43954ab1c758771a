"""How long work tells whoever is watching, without knowing about terminals."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of `total` rows have been through a stage."""
    if watch := watcher.get():
        watch(stage, done, total)
