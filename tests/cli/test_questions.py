"""Questioning, steering and handing over by the command, and a model's life on disk."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.cli import parsing
from tests.cli.test_commands import COMMAND, in_scratch_folder, posix_only, run  # noqa: F401
from tests.explain.test_sql import labels_by, store
from tests.samples import table


@pytest.fixture
def model():
    frame = table()[0].assign(id=[f"c{n}" for n in range(600)])
    frame.to_csv("people.csv", index=False)
    frame[50:].assign(a=frame.a[::-1].to_numpy()[50:]).to_csv("later.csv", index=False)
    run("fit people.csv --id id --model model")
    return coterie.load("model")


def n_rows():
    return json.loads(run("show model --json").stdout)["n_rows"]


def test_options_with_parts_are_read_or_refused():
    assert [*map(parsing.cluster_counts, ["5", "4-8"])] == [5, range(4, 9)]
    assert [*map(parsing.size, ["50", "0.03", "3%"])] == [50, 0.03, 0.03]
    assert parsing.column_weights(["a,b=2,c=.5", "d=0"]) == {"a,b": 2, "c": 0.5, "d": 0}
    for option in "--clusters 8-4", "--clusters 0", "--min-cluster-size x", "--column-weights a":
        assert "is not as in" in run(f"fit table.csv {option}", 2).stderr


def test_steering_options_reach_the_library():
    steering = "--clusters 2-3 --min-cluster-size 3% --column-weights a=2 --outliers assign"
    run(f"fit table.csv {steering} --model model")
    expected = coterie.TableClusterer(
        range(2, 4), min_cluster_size=0.03, column_weights={"a": 2}, outliers="assign"
    )
    assert coterie.load("model").get_params() == expected.get_params()


@pytest.mark.parametrize(
    ("options", "method", "form"),
    [
        ("--kind vectors --columns a,b,c", "VectorClusterer", "vectors"),
        ("--kind table", "TableClusterer", "table"),
        ("--kind text", "SetClusterer", "text"),
        ("--text note", "SetClusterer", "text"),
    ],
)
def test_the_kind_of_rows_can_be_chosen(options, method, form):
    frame, truth = table()
    notes = [f"the w{'xyzq'[k]} arrived with v{'xyzq'[k]} for us {n}" for n, k in enumerate(truth)]
    frame.assign(note=notes).to_csv("notes.csv", index=False)
    assert run(f"fit notes.csv {options} --model model").stdout.startswith(method)
    assert coterie.load("model")._model.schema.form == form
    assert len(run("predict model notes.csv").stdout.splitlines()) == 601


def test_labels_carry_confidence_reasons_and_names(model):
    run("show model --rename 0==VIP --combine 2,3 --model named")
    run("predict named later.csv --confidence --labels sure.csv")
    run("predict named later.csv --explain --labels why.csv")
    expected = coterie.load("named").explain(coterie.read("later.csv"))
    sure, why = pd.read_csv("sure.csv"), pd.read_csv("why.csv")
    assert list(why["reasons"]) == expected["reasons"].to_list()
    for written in sure, why:
        assert np.allclose(written["confidence"], expected["confidence"], atol=1e-3)
        assert set(written["cluster_name"][written["cluster"] == 0]) == {"'=VIP"}


def test_show_prints_the_librarys_frames(model):
    for flag, frame in [
        ("--levels", model.levels()),
        ("--importance", model.importance()),
        ("table.csv --profile", model.profile(coterie.read("table.csv"))),
    ]:
        assert json.loads(run(f"show model {flag} --json").stdout) == frame.to_dicts()
        assert run(f"show model {flag}").stdout.split("\n")[0].split() == frame.columns


def test_one_command_makes_a_workbook_of_rows_segments_and_profile(model):
    run("fit people.csv --id id --labels out.xlsx --confidence")
    sheets = pd.read_excel("out.xlsx", sheet_name=None)
    assert list(sheets)[:3] == ["Rows", "Segments", "Profile"]
    assert list(sheets["Rows"]) == ["id", "cluster", "cluster_name", "confidence"]
    assert list(sheets["Rows"]["cluster"]) == list(model.predict(coterie.read("table.csv")))


def test_compare_gives_the_librarys_answer(model):
    before, after = pd.read_csv("people.csv"), pd.read_csv("later.csv")
    line = "compare model people.csv later.csv"
    printed = json.loads(run(f"{line} --json --moves moves.csv --report out.html").stdout)
    expected = model.compare(before, after, "id")
    assert printed == expected.to_dicts()
    assert len(pd.read_csv("moves.csv")) == 600
    assert "Who moved where" in Path("out.html").read_text()
    assert "600 rows before, and 550 after" in run(line).stdout


def test_compare_matches_customers_whose_totals_have_changed():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(900) // 3, "D")
    lines = pd.DataFrame({"who": np.arange(900) % 100, "day": days, "paid": np.arange(900) % 7.5})
    lines[:600].to_csv("early.csv", index=False)
    lines.to_csv("late.csv", index=False)
    run("fit early.csv --per who --amount paid --model model")
    run("compare model early.csv late.csv --moves moves.csv")
    moves = pd.read_csv("moves.csv").dropna()
    assert (list(moves), len(moves)) == (["who", "before", "after"], 100)


def test_an_update_says_what_is_new_and_what_grew(model):
    far = table(90, 1, seed=2)[0] + 60
    pd.concat([table(seed=0)[0][:300], far]).to_csv("more.csv", index=False)
    printed = run("update model more.csv").stdout
    assert "New: cluster 4 with 90 rows." in printed and "Grew: cluster 0 by" in printed
    assert "changes" in json.loads(run("update model people.csv --json").stdout)


def test_predict_says_how_many_rows_got_no_cluster_and_why(model):
    (table()[0] + 1e6).assign(c=np.nan).to_csv("far.csv", index=False)
    notes = run("predict model far.csv").stderr
    assert all(part in notes for part in ("600 (100%)", "'a' is far outside", "'c' is empty"))


def test_two_updates_at_once_both_count(model):
    updates = [
        subprocess.Popen([*COMMAND, "update", "model", "people.csv"], stdout=subprocess.DEVNULL)
        for _ in range(2)
    ]
    assert [each.wait() for each in updates] == [0, 0]
    assert n_rows() == 1800


@posix_only
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_an_update_that_cannot_print_changes_nothing(model, redirection):
    line = ["sh", "-c", f'"$@" update model people.csv {redirection}', "sh", *COMMAND]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, n_rows()) == (1, 600)
    assert done.stderr.splitlines()[-1].startswith("Error: ")


@posix_only
def test_a_read_only_model_is_refused_and_an_owner_is_kept(model):
    Path("model").chmod(0o444)
    assert "read-only" in run("update model people.csv", 1).stderr
    Path("model").chmod(0o640)
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("model", *owner)
    run("update model people.csv")
    status = Path("model").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, n_rows()) == (*owner, 0o640, 1200)


@posix_only
def test_standard_output_by_name_is_appended_to():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run(
            [*COMMAND, "fit", "table.csv", "--labels", "/dev/stdout"], stdout=log, check=True
        )
    lines = Path("log").read_text().splitlines()
    assert (lines[:2], len(lines)) == (["earlier", "a,b,c,cluster"], 602)


@posix_only
def test_a_reader_that_stops_early_ends_the_command_quietly(model):
    table(50_000)[0].to_csv("many.csv", index=False)
    line = ["sh", "-c", '"$@" predict model many.csv | head -1', "sh", *COMMAND]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.stdout.endswith("cluster\n")
    assert "pipe" not in done.stderr.lower()


@pytest.mark.parametrize("exact", ["", "--exact"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_query_runs_on_the_cells_as_the_file_has_them(database, suffix, exact):
    truth = np.arange(120) % 3
    frame = pd.DataFrame(
        {
            "answer": np.array(["true", "false", "unknown"])[truth],
            "city": np.array([" Rome", "Oslo ", " Lima ", "ROME", "Oslo", "lima"] * 20),
        }
    )
    getattr(frame, f"to_{suffix}")(f"cells.{suffix}", index=False)
    run(f"fit cells.{suffix} --layout table --clusters 3 --model model --labels out.csv")
    store(database, frame)
    found = labels_by(database, run(f"show model --sql data {exact}").stdout)
    assert found == list(pd.read_csv("out.csv")["cluster"]) and set(found) == {0, 1, 2}
