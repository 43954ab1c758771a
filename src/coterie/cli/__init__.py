"""The `coterie` command. It imports nothing heavy until it has work to do."""

import gc
import signal
import sys

IMPORT_ALLOCATIONS = 100_000  # between collections: the default spends a tenth of start-up on them


def main() -> None:
    from coterie.cli.commands import app
    from coterie.cli.terminal import past_stopping

    gc.set_threshold(IMPORT_ALLOCATIONS)
    for number in signal.SIGINT, signal.SIGTERM:  # unwinding removes drafts and scratch folders
        signal.signal(number, lambda number, _: past_stopping.is_set() or sys.exit(128 + number))
    try:
        app(prog_name="coterie")
    finally:
        gc.freeze()  # spares the exit a search through the libraries' objects for cycles
