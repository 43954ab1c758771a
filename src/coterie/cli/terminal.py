"""What the command says beside its results: notes, progress and errors, all on standard error."""

import errno
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import typer

from coterie.data import progress

BROKEN_PIPE_STATUS = 141  # what a shell reports for a program that SIGPIPE ended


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
    except (ValueError, OSError, MemoryError) as error:
        if isinstance(error, OSError) and (error.errno == errno.ENOSPC or _is_broken_pipe(error)):
            _drop_output()
        if _is_broken_pipe(error):  # as from `| head`
            raise typer.Exit(BROKEN_PIPE_STATUS) from None
        if isinstance(error, OSError) and error.filename:
            say(f"Error: {error.filename}: {error.strerror}.")
        else:
            say(f"Error: {str(error) or 'There is not enough memory.'}")
        raise typer.Exit(1) from None


def _is_broken_pipe(error: Exception) -> bool:
    """Polars raises a plain OSError for it."""
    return isinstance(error, OSError) and os.strerror(errno.EPIPE) in str(error)


def _drop_output() -> None:
    """Python would try again at exit to write what is buffered, and complain."""
    with suppress(OSError):
        if sys.stdout is sys.__stdout__ and sys.stdout is not None:
            sys.stdout.close()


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


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal, which is gone when the work is done."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = "{task.description}", BarColumn(), "{task.fields[rows]}"
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks = [bar.add_task("Reading", total=None, rows="")]

    def show(stage: str, done: int, total: int | None) -> None:
        rows = f"{done:,} of {total:,}" if total else f"{done:,} rows" if done else ""
        bar.remove_task(tasks.pop())  # a task cannot go back to an unknown total
        tasks.append(bar.add_task(stage, total=total, completed=done, rows=rows))

    token = progress.watcher.set(show)
    try:
        with bar:
            yield
    finally:
        progress.watcher.reset(token)
