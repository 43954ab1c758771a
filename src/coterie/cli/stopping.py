"""Ctrl-C and SIGTERM end the command by unwinding, which removes drafts and scratch folders."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = signal.SIGINT, signal.SIGTERM
RETRY_SECONDS = 0.01  # by when the callback that dropped an exit has returned

past_stopping = threading.Event()  # set as an update commits, from when signals are ignored


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """A signal gives the shell's status for it, wherever it finds the command."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if not past_stopping.is_set():
            received.append(number)
            sys.exit(128 + number)

    def signal_again(dropped: Any) -> None:
        """Python drops what is raised in a finaliser, or in a callback from C such as LLVM's."""
        if received and dropped.exc_type is SystemExit:
            timer = threading.Timer(RETRY_SECONDS, signal.raise_signal, received[-1:])
            timer.daemon = True
            timer.start()
        else:
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = signal_again
    for number in SIGNALS:
        signal.signal(number, stop)
    try:
        yield
    except Exception:
        if not received:
            raise
        sys.exit(128 + received[0])  # a library that was cut short raised an error of its own
    finally:
        for number in SIGNALS:  # nothing is left to unwind
            signal.signal(number, signal.SIG_IGN if past_stopping.is_set() else signal.SIG_DFL)
