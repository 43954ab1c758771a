import importlib
import pkgutil

from numba.core.dispatcher import Dispatcher

import coterie


def test_a_kernel_calls_only_kernels_of_its_own_file():
    """numba's cache would not notice a change to a callee in another file."""
    kernels = [
        value
        for found in pkgutil.walk_packages(coterie.__path__, "coterie.")
        for value in vars(importlib.import_module(found.name)).values()
        if isinstance(value, Dispatcher)
    ]
    assert len(kernels) > 10
    for function in (kernel.py_func for kernel in kernels):
        for callee in map(function.__globals__.get, function.__code__.co_names):
            if isinstance(callee, Dispatcher):
                assert callee.py_func.__module__ == function.__module__, function
