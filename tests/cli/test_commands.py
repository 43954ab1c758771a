import csv
import gzip
import io
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import coterie
from coterie.cli.commands import app
from coterie.files import limits
from tests.samples import noisy_sets, sets, table

COMMAND = [sys.executable, "-m", "coterie"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends signals")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_baskets("baskets.csv", sets()[0])
    table()[0].to_csv("table.csv", index=False)


def write_baskets(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def labels(name="out.csv"):
    return pd.read_csv(name)["cluster"].tolist()


@pytest.mark.parametrize(
    ("options", "model", "file"),
    [
        ("", coterie.SetClusterer(), "baskets.csv"),
        ("--clusters 3", coterie.TableClusterer(3), "table.csv"),
        (
            "--method cabosfv --threshold 0.2 --min-cluster-size 9",
            coterie.CABOSFV(0.2, 9),
            "baskets.csv",
        ),
        (
            "--method entropy-trend --clusters 3 --tolerance 2 --pca",
            coterie.EntropyTrend(3, 2, True),
            "table.csv",
        ),
    ],
)
def test_fit_and_predict_give_the_librarys_labels(options, model, file):
    expected = model.fit(coterie.read(file)).labels_.tolist()
    result = run(f"fit {file} {options} --labels out.csv --model model --report out.html")
    assert result.stdout.startswith(f"{type(model).__name__}: {model.n_clusters_} clusters")
    assert f"Read {file} as" in result.stderr
    assert coterie.load("model").get_params() == model.get_params()
    assert Path("out.html").read_text().lower().startswith("<!doctype html>")
    run(f"predict model {file} --labels again.csv")
    assert labels() == labels("again.csv") == expected


def test_standard_output_holds_one_thing_for_programs():
    assert len(json.loads(run("fit table.csv --json").stdout)["clusters"]) == 4
    assert len(run("fit table.csv --labels -").stdout.splitlines()) == 601


def test_predict_reads_a_long_table_as_the_fit_did():
    rows, truth = noisy_sets()
    lines = pd.DataFrame(
        [(n, item) for n, row in enumerate(rows) for item in row], columns=["n", "sku"]
    )
    lines.to_csv("long.csv", index=False)
    run("fit long.csv --id n --item sku --model model")
    run("predict model long.csv --labels out.csv")
    assert adjusted_rand_score(truth, labels()) == 1
    with sqlite3.connect(":memory:") as database:
        lines.to_sql("sales", database)
        assert len(pd.read_sql(run("show model --sql sales").stdout, database)) == len(rows)


def test_predict_does_without_a_column_that_only_described():
    frame, truth = table()
    frame.assign(known=truth).to_csv("known.csv", index=False)
    run("fit known.csv --ignore known --model model --labels out.csv")
    run("predict model table.csv --labels again.csv")
    assert labels() == labels("again.csv")


def test_show_describes_recuts_and_exports():
    run("fit table.csv --model model")
    assert "4 clusters in 600 rows" in run("show model").stdout
    assert "Name a file" in run("show model --clusters 2 --sql t", 1).stderr
    run("show model table.csv --clusters 2 --model coarse")
    assert set(re.findall(r"THEN (\d)", run("show coarse --sql t").stdout)) == {"0", "1"}


def test_update_adds_a_cluster_and_keeps_the_old_numbers_and_rules():
    rows, truth = noisy_sets(900, 5)
    write_baskets("old.csv", [row for row, kind in zip(rows, truth, strict=True) if kind < 4])
    write_baskets("new.csv", [row for row, kind in zip(rows, truth, strict=True) if kind == 4])
    run("fit old.csv --model model --labels out.csv")
    rules = coterie.load("model").describe()["rule"].to_list()
    run("update model new.csv --labels new_labels.csv")
    run("predict model old.csv --labels again.csv")
    assert (labels("again.csv"), set(labels("new_labels.csv"))) == (labels(), {4})
    assert coterie.load("model").describe()["rule"].to_list()[:4] == rules


@pytest.mark.parametrize("method", ["auto", "entropy-trend"])
def test_files_too_large_for_memory_give_the_same_labels(method, monkeypatch):
    Path("parts").mkdir()
    frame, _ = table(3000)
    for number in range(6):
        frame[number * 500 :][:500].to_parquet(f"parts/{number}.parquet")
    run(f"fit parts --method {method} --labels out.csv")
    monkeypatch.setattr(limits, "MEMORY_BYTES", 1000)
    monkeypatch.setattr(limits, "BATCH_BYTES", 1000)
    run(f"fit parts --method {method} --labels again.csv")
    assert labels() == labels("again.csv")


def test_a_scheduler_gives_the_local_labels():
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, protocol="tcp", **options) as workers:
        run(f"fit table.csv --scheduler {workers.scheduler_address} --labels again.csv")
    run("fit table.csv --labels out.csv")
    assert labels() == labels("again.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit absent.csv --labels out.csv", "absent.csv"),
        ("fit table.csv --labels table.csv", "is an input"),
        ("fit table.csv --labels out --model out", "same file"),
        ("fit table.csv --report no/out.html", "folder does not exist"),
        ("fit table.csv --method cabosfv --labels out.json", "written as .json"),  # before the fit
        ("fit table.csv --report out.pdf", "written as .pdf"),
        ("fit table.csv --model out.csv", "not a .csv file"),
        ("fit table.csv --confidence", "Give --labels too"),
        ("fit table.csv --min-cluster-size 0", "min_cluster_size must be"),
        ("fit table.csv --column-weights a=-1", "weight of column 'a'"),
        ("fit table.csv --threshold 1", "--threshold goes with --method cabosfv"),
        ("fit table.csv --ignore z --labels out.csv", "no column 'z'"),
        ("fit table.csv --method cabosfv --labels out.csv", "Negative values"),
        ("fit baskets.csv --layout baskets --method entropy-trend", "not a table"),
        ("predict table.csv table.csv", "not a coterie model"),
        ("show absent", "absent: No such file"),
        ("fit \x1b[2J.csv", r"\x1b[2J"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, 1)
    (message,) = [
        each for each in result.stderr.splitlines() if not each.startswith(("Read", "Compil"))
    ]
    assert cause in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def imported_by(line):
    verbose = "sys.addaudithook(lambda event, names: event == 'import' and print(names[0]))"
    program = f"import sys, coterie.cli; {verbose}; coterie.cli.main()"
    done = subprocess.run([sys.executable, "-c", program, *line.split()], capture_output=True)
    return set(done.stdout.decode().split())


@pytest.mark.parametrize("line", ["--help", "fit --help", "fit absent.csv", "show table.csv"])
def test_help_and_input_errors_do_not_load_numba(line):
    assert imported_by(line) & {"coterie.cli.jobs", "numba"} == {"coterie.cli.jobs"}


@pytest.mark.parametrize(
    "line", ["fit table.csv --model model", "fit baskets.csv --labels out.csv"]
)
def test_a_fit_loads_neither_scikit_learn_nor_pandas(line):
    assert imported_by(line) & {"numba", "sklearn", "pandas"} == {"numba"}


def test_a_new_process_reads_standard_input_and_predicts_the_same():
    run("fit table.csv --model model --labels out.csv")
    text = Path("table.csv").read_text()
    done = subprocess.run(
        [*COMMAND, "predict", "model", "-"], input=text, capture_output=True, text=True
    )
    assert done.stdout == Path("out.csv").read_text()


@posix_only
def test_ctrl_c_stops_a_kernel_and_leaves_no_file(monkeypatch):
    """Without the interrupt, a million unlike rows would scan for minutes."""
    packed = io.BytesIO()
    np.save(packed, np.random.default_rng(0).random((1_000_000, 64)) < 0.3)
    Path("wide.npy.gz").write_bytes(gzip.compress(packed.getvalue(), 0))
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))  # where it is unpacked
    before = set(Path().iterdir())
    line = "fit wide.npy.gz --method cabosfv --threshold 0.1 --labels out.csv"
    with subprocess.Popen([*COMMAND, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        next(each for each in process.stderr if each.startswith("Read"))
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, set(Path().iterdir())) == (130, before)


# The signal comes as the labels are written, inside a call that loses the handler's exception.
SIGNALLER = """
import ctypes, signal, sys, time, coterie.cli
place, number = sys.argv[1], int(sys.argv[2])
sys.argv = ["coterie", "fit", "baskets.csv", "--labels", "out.csv"]
class Finalised:
    def __del__(self):
        signal.raise_signal(number)
def hook(name, arguments):
    if name == "os.rename" and ".coterie-" in str(arguments):
        if place == "finaliser":
            Finalised()
        else:
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(number))()
        if place == "failing library":
            raise RuntimeError("no compiled object yet")
        for _ in range(1000):
            time.sleep(0.01)
sys.addaudithook(hook)
coterie.cli.main()
"""


@posix_only
@pytest.mark.parametrize(
    ("place", "number"),
    [
        ("callback", signal.SIGINT),
        ("finaliser", signal.SIGTERM),
        ("failing library", signal.SIGINT),
    ],
)
def test_a_signal_stops_the_command_where_python_drops_exceptions(place, number):
    before = set(Path().iterdir())
    line = [sys.executable, "-c", SIGNALLER, place, str(number.value)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert (done.returncode, set(Path().iterdir())) == (128 + number, before)


# Each moment is an event of Python's audit hook, in the steps that write the model.
KILLER = """
import os, sys, coterie.cli
event, sys.argv = sys.argv[1], ["coterie", "update", "model", "baskets.csv"]
def hook(name, arguments):
    if name == event and ".coterie-" in str(arguments):
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
coterie.cli.main()
"""


@posix_only
@pytest.mark.parametrize(
    ("event", "n_rows"), [("os.chmod", 600), ("os.rename", 600), ("shutil.rmtree", 1200)]
)
def test_a_killed_update_leaves_the_old_model_or_the_new(event, n_rows):
    run("fit baskets.csv --method cabosfv --model model")
    assert subprocess.run([sys.executable, "-c", KILLER, event]).returncode == -9
    assert sum(vector.size for vector in coterie.load("model").vectors_) == n_rows
