"""What the command says beside its results: notes, progress and errors, all on standard error."""

import atexit
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from coterie import progress

QUIET_SECONDS = 1.0  # work that ends sooner shows no progress


def say(message: object) -> None:
    """One line, in which users' text cannot move the cursor or change the colours."""
    shown = (c if c.isprintable() else repr(c)[1:-1] for c in str(message))
    print("".join(shown), file=sys.stderr, flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input ends the command with one line."""
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        yield
    except BrokenPipeError:  # as from `| head`, which Typer ends quietly
        raise
    except (ValueError, OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.filename:
            say(f"Error: {error.filename}: {error.strerror}.")
        else:
            say(f"Error: {str(error) or 'There is not enough memory.'}")
        raise typer.Exit(1) from None


def announce_compiling() -> None:
    """Say so, once, if a kernel is not in the cache."""
    from numba.core import event

    class Announcer(event.Listener):
        has_spoken = False

        def on_start(self, compiling: Any) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                say("Compiling for this machine. It takes a few seconds, on the first run only.")

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


class _Progress:
    """A bar that appears once the work has proved long."""

    def __init__(self) -> None:
        self.latest: tuple[str, int, int | None] = ("Reading", 0, None)
        self.ended = threading.Event()
        self.thread = threading.Thread(target=self._show, daemon=True)

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        self.latest = stage, done, total

    def _show(self) -> None:
        if self.ended.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def line() -> Table:
            stage, done, total = self.latest
            count = f"{done:,} of {total:,}" if total else f"{done:,} rows" if done else ""
            grid = Table.grid(padding=(0, 1))
            grid.add_row(Text(stage), ProgressBar(total, done, width=30), count)
            return grid

        with Live(
            console=Console(stderr=True), get_renderable=line, transient=True, redirect_stdout=False
        ):
            self.ended.wait()

    def stop(self) -> None:
        self.ended.set()
        self.thread.join()


@contextmanager
def showing_progress() -> Iterator[None]:
    with ExitStack() as stack:
        if sys.stderr.isatty():
            bar = _Progress()
            bar.thread.start()
            atexit.register(bar.stop)  # gives the cursor back after Ctrl-C
            stack.callback(bar.stop)
            stack.callback(progress.watcher.reset, progress.watcher.set(bar))
        yield
