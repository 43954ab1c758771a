"""The `coterie` command. It imports nothing heavy until it has work to do."""

import gc

IMPORT_ALLOCATIONS = 100_000  # between collections: the default spends a tenth of start-up on them


def main() -> None:
    from coterie.cli.commands import app
    from coterie.cli.stopping import stopped_by_signals

    gc.set_threshold(IMPORT_ALLOCATIONS)
    try:
        with stopped_by_signals():
            app(prog_name="coterie")
    finally:
        gc.freeze()  # spares the exit a search through the libraries' objects for cycles
