"""Thread pools for kernels. They obey `NUMBA_NUM_THREADS`, and never change a result."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

_this_thread = threading.local()


def thread_count() -> int:
    """How many threads a pool may start: one inside another pool, whose threads are all busy."""
    return 1 if getattr(_this_thread, "in_pool", False) else numba.config.NUMBA_NUM_THREADS


def _enter_pool() -> None:
    _this_thread.in_pool = True


@cache
def _pool(n_threads: int) -> ThreadPoolExecutor:
    """It is kept, since a new thread shares its maker's core for the first milliseconds."""
    return ThreadPoolExecutor(n_threads, "coterie", _enter_pool)


def thread_map[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`[work(job) for job in jobs]`, in threads. The earliest job's error is raised."""
    queue = list(jobs)
    if min(thread_count(), len(queue)) < 2:
        return [work(job) for job in queue]
    return list(_pool(thread_count()).map(work, queue))


def together(*calls: Callable[[], Any]) -> list[Any]:
    """What each of some unrelated calls returns."""
    return thread_map(lambda call: call(), calls)


def map_blocks[Result](work: Callable[[int, int], Result], length: int, block: int) -> list[Result]:
    """`work(start, stop)` for each block of a range. Blocks do not depend on the thread count."""
    return thread_map(
        lambda start: work(start, min(start + block, length)), range(0, length, block)
    )


def one_ahead[Result](results: Iterator[Result]) -> Iterator[Result]:
    """The same results, each made while the one before is in use, if a thread is to spare."""
    if thread_count() < 2:
        yield from results
        return
    with ThreadPoolExecutor(1, initializer=_enter_pool) as pool:
        coming = pool.submit(list, islice(results, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(results, 1))
            yield made.pop()


class _SerialBlas:
    """BLAS has one thread limit per process, so concurrent fits count their way in and out."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self.lock:
            if not self.users:
                self.limit.enter_context(_blas().limit(limits=1))
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.limit.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


# Threaded BLAS rounds differently for each thread count, and fights our pools for cores.
serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _SerialBlas.__init__(serial_blas))
    os.register_at_fork(after_in_child=_pool.cache_clear)  # its threads stay with the parent
