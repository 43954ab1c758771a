"""Runs suites of benchmarks, and prints their Markdown tables."""

import argparse
import importlib

SUITES = {
    "quality": "scores of the two defaults and their peers, on real and derived sets",
    "planted": "whether planted clusters are found",
    "fits": "the time and memory of fits beside the peers, and their growth with rows and threads",
    "command": "whole processes: start-up, and large files beside pandas and KMeans",
    "streams": "the scores of streams and shards, files larger than memory, and Dask",
    "calls": "every public call, on small, large and awkward inputs",
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"{name:8} {about}" for name, about in SUITES.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("names", nargs="*", metavar="SUITE[.PART]", help="by default, all")
parser.add_argument("--threads", type=int, default=1, help="for coterie and each peer alike")
arguments = parser.parse_args()
for name in arguments.names or SUITES:
    suite, _, wanted = name.partition(".")
    if suite not in SUITES:
        parser.error(f"there is no suite {suite!r}")
    for part in importlib.import_module(f"benchmarks.{suite}").PARTS:
        if wanted in ("", part.__name__):
            print(f"\n### {suite}.{part.__name__}", flush=True)
            part(arguments.threads)
