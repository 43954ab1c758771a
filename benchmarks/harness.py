"""Times contestants side by side: each in a fresh process, at one thread count, on one input."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import psutil

THREAD_VARIABLES = ("NUMBA", "OMP", "OPENBLAS", "MKL")
ENOUGH_SECONDS = 1  # runs repeat until they have taken this long
MOST_RUNS = 7
SLOW_SECONDS = 15  # a quicker first run may be mostly compiling, so it never stands alone
QUICK = "COTERIE_QUICK" in os.environ


@dataclass
class Result:
    seconds: float  # the best of the runs
    megabytes: float  # peak resident memory: of a command, or over what a call started with
    outcome: object = None


def environment(threads: int) -> dict[str, str]:
    counts = {f"{name}_NUM_THREADS": str(threads) for name in THREAD_VARIABLES}
    return os.environ | counts | {"POLARS_MAX_THREADS": str(threads)}


def in_process(job: Callable[[], object], threads: int):
    """What `job` returns in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        path.write_bytes(cloudpickle.dumps(job))
        command = [sys.executable, "-m", "benchmarks.harness", path]
        subprocess.run(command, env=environment(threads), check=True)
        return pickle.loads(path.read_bytes())


def on_all_cores(jobs: Iterable[Callable[[], object]]) -> Iterator:
    """What each job returns in a process of one thread. They overlap, so it is for scores."""
    with ThreadPoolExecutor(1 if QUICK else os.cpu_count()) as pool:
        yield from pool.map(lambda job: in_process(job, 1), jobs)


def scaled(n_rows: int) -> int:
    """The rows of a synthetic input, which are fewer in a quick run."""
    return max(n_rows // 50, min(n_rows, 500)) if QUICK else n_rows


def time_call(make, call, threads: int, *, warm=None, judge=lambda data, result: None) -> Result:
    """Time `call(make())`. Imports and compiling are paid first, on `warm(data)` if given."""

    def job():
        data = make()
        call(data if warm is None else warm(data))
        # Memory is watched on the first run, before the allocator has spare pages to hide it in.
        (first, result), megabytes = peak_growth(lambda: best_of(lambda: call(data), most=1))
        most = MOST_RUNS if first < ENOUGH_SECONDS else 1
        seconds = first if first > SLOW_SECONDS else best_of(lambda: call(data), most=most)[0]
        return Result(min(first, seconds), megabytes, judge(data, result))

    return in_process(job, threads)


def best_of(call, enough: float = ENOUGH_SECONDS, most: int = MOST_RUNS):
    """The least time of several runs, and the last result."""
    times = []
    while len(times) < most and sum(times) < (SLOW_SECONDS if len(times) == 1 else enough):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_growth(call):
    """What a call returns, and the megabytes by which resident memory rose meanwhile."""
    process, finished = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch():
        nonlocal peak
        while not finished.wait(0.002):
            peak = max(peak, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    result = call()
    finished.set()
    watcher.join()
    return result, (peak - before) / 1e6


def time_command(arguments, threads: int, *, most: int = 3, **variables: str) -> Result:
    """Time a whole process, with its peak memory and what it printed."""

    def run():
        command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, env=environment(threads) | variables, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        *printed, figures = done.stdout.splitlines()
        seconds, kilobytes = map(float, figures.split())
        return Result(seconds, kilobytes * 1024 / 1e6, "\n".join(printed) + done.stderr)

    runs = [run()]
    while len(runs) < most and sum(each.seconds for each in runs) < 3 * ENOUGH_SECONDS:
        runs.append(run())
    return min(runs, key=lambda each: each.seconds)


# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def seconds_of(call) -> float:
    """The best time of a call in this process."""
    return best_of(call, ENOUGH_SECONDS / 2, most=30)[0]


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job_path = Path(sys.argv[1])
    job_path.write_bytes(cloudpickle.dumps(pickle.loads(job_path.read_bytes())()))
