"""The one decorator that compiles every kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile to machine code that releases the GIL, cached on disk where a folder allows.

    numba's cache watches only the file that defines a kernel, so a kernel calls only kernels
    of its own file. Threads come from `threads.py`: `parallel=True` breaks under fork.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError):  # no writable cache folder: compile anew in each process
        compiled.enable_caching()
    return cast(Function, compiled)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array. It counts no references, which slows every call and slice."""
    return kernel(function, _nrt=False)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel that only other kernels call. With no Python wrapper, it compiles faster."""
    options = {"nogil": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})
