"""The `coterie` command. It imports nothing heavy until it has work to do."""

import atexit
import faulthandler
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from coterie import atomic

IMPORT_ALLOCATIONS = 100_000  # between collections: the default spends a tenth of start-up on them


def main() -> NoReturn:
    """The work runs in a thread, since a signal cannot interrupt a kernel on the main one."""
    from coterie.cli.commands import app

    status = 1

    def work() -> None:
        nonlocal status
        try:
            app(prog_name="coterie")
        except SystemExit as ending:
            status = int(ending.code or 0)

    _hush_native_code()
    gc.set_threshold(IMPORT_ALLOCATIONS)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _: _leave(128 + number))
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(0.1)  # on Windows a wait with no end is deaf to signals
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    _leave(status)


def _hush_native_code() -> None:
    """Polars prints a Rust panic before it raises the error that we report in one line."""
    sys.stderr = open(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")  # noqa: PTH123, SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    faulthandler.enable(sys.stderr)  # so that a crash is never silent


def _leave(status: int) -> NoReturn:
    """Clean up, and exit without waiting for threads or for libraries to unload."""
    for draft in list(atomic.unfinished):
        draft.unlink(missing_ok=True)
    atexit._run_exitfuncs()
    os._exit(status)
