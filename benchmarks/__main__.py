"""Runs suites of benchmarks, and prints their Markdown tables."""

import argparse
import importlib
import os
import time

SUITES = {
    "quality": "scores and steadiness of the defaults on real data, beside the best peers",
    "updates": "models that learn in batches, beside one fit",
    "speed": "the time and memory of fits and of predict, beside the peers",
    "vectors": "large sets of embeddings",
    "scaling": "two threads, Dask, and a file larger than memory",
    "command": "whole processes: start-up, and large files beside pandas and KMeans",
    "readers": "each file format, beside its library's own call",
    "questions": "the calls that question or steer a model",
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"{name:10} {about}" for name, about in SUITES.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("names", nargs="*", metavar="SUITE[.PART]", help="by default, all")
parser.add_argument("--threads", type=int, default=1, help="for coterie and each peer alike")
parser.add_argument(
    "--quick",
    action="store_true",
    help="to see that the first five suites run: small inputs, and two tuning sets of a family",
)
arguments = parser.parse_args()
if arguments.quick:
    os.environ["COTERIE_QUICK"] = "1"  # the processes that do the work inherit it
chosen = {}
for name in arguments.names or SUITES:
    suite, _, wanted = name.partition(".")
    if suite not in SUITES:
        parser.error(f"there is no suite {suite!r}")
    parts = {part.__name__: part for part in importlib.import_module(f"benchmarks.{suite}").PARTS}
    if wanted and wanted not in parts:
        parser.error(f"{suite} has no part {wanted!r}, only {', '.join(parts)}")
    chosen |= {f"{suite}.{each}": parts[each] for each in ([wanted] if wanted else parts)}
for name, part in chosen.items():
    print(f"\n### {name}", flush=True)
    start = time.perf_counter()
    part(arguments.threads)
    print(f"\nThis part took {time.perf_counter() - start:.0f} s.", flush=True)
