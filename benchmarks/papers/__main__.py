"""Rerun the papers' experiments: print their tables as Markdown and draw their figures."""

import argparse
from pathlib import Path

from benchmarks.papers import cabosfv, comparison, entropy, figures

# Each takes `quick`, prints its tables, and returns its figure.
EXPERIMENTS = {
    "customers": cabosfv.customers,
    "cabosfv-time": cabosfv.time_against_rows,
    "cabosfv-noise": cabosfv.noise,
    "entropy-time": entropy.times,
    "table-3": entropy.table_3,
    "rotated": entropy.rotated,
    "comparison": comparison.compare,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXPERIMENTS))
    parser.add_argument("--out", type=Path, help="the folder to draw figures in")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the code")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in EXPERIMENTS]:
        parser.error(f"there is no experiment {unknown[0]!r}: choose from {', '.join(EXPERIMENTS)}")
    for name in options.names or EXPERIMENTS:
        print(f"\n## {name}")
        figure = EXPERIMENTS[name](options.quick)
        if options.out and figure:
            figures.save(figure, options.out / f"{name}.png")


if __name__ == "__main__":
    main()
