"""The command as a whole process."""

import tempfile
from pathlib import Path

from benchmarks import files
from benchmarks.examples import FOLDER
from benchmarks.harness import duration, header, row, time_command

LIBRARIES = "import numba, polars, scipy.spatial, typer"


def start_up(threads):
    header("Command", "First run, which compiles", "Later runs")
    row(
        f"`python -c '{LIBRARIES}'`", "", duration(time_command(["-c", LIBRARIES], threads).seconds)
    )
    row(
        "`coterie --help`", "", duration(time_command(["-m", "coterie", "--help"], threads).seconds)
    )
    for name, *options in [
        ("baskets.csv",),
        ("customers.csv",),
        ("baskets.csv", "--method", "cabosfv"),
        ("customers.csv", "--method", "entropy-trend", "--columns", "basket_value,orders_per_year"),
    ]:
        arguments = ["-m", "coterie", "fit", FOLDER / name, *options]
        with tempfile.TemporaryDirectory() as cache:
            first, later = (
                time_command(arguments, threads, most=n, NUMBA_CACHE_DIR=cache) for n in (1, 5)
            )
        line = " ".join(["coterie fit", name, *options[:2]])
        row(f"`{line}`", duration(first.seconds), duration(later.seconds))


def large_files(threads):
    header("File", "coterie", "pandas and KMeans, told k", "Speed-up")
    for title, name, write, script in [
        ("a million baskets", "baskets.txt", files.write_baskets, "baskets"),
        ("a million rows of 20 columns", "table.csv", files.write_table, "table"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            truth = write(path := Path(folder, name), 10**6)
            ours, our_figures = files.time_ours(path, truth, threads)
            theirs, their_figures = files.time_script(script, path, truth, threads)
        row(title, our_figures, their_figures, f"{theirs.seconds / ours.seconds:.1f}x")


PARTS = (start_up, large_files)
