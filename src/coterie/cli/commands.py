"""The commands and their options. `jobs.py` does their work."""

from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

import coterie
from coterie.cli import jobs
from coterie.cli.options import (
    Clusters,
    Files,
    Json,
    Labels,
    Model,
    ModelOut,
    Report,
    Scheduler,
    reads_files,
)
from coterie.model.settings import METHODS

# Plain help: Rich's would double the time that `--help` takes.
app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Method: Any = Literal.__getitem__(tuple(dict.fromkeys(each.option for each in METHODS.values())))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"coterie {coterie.__version__}")
        raise Exit


@app.callback()
def coterie_command(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find and explain the groups in baskets, tags, tokens and tables."""


@app.command()
@reads_files
def fit(
    files: Files,
    *,
    clusters: Clusters = None,
    labels: Labels = None,
    model_out: ModelOut = None,
    report: Report = None,
    json: Json = False,
    method: Annotated[Method, Option(help="auto picks the default for the data.")] = "auto",
    threshold: Annotated[
        float | None, Option(min=0, help="cabosfv: a cluster's most dissimilarity (0.5).")
    ] = None,
    min_cluster_size: Annotated[
        int | None, Option(min=1, help="cabosfv: smaller clusters are outliers (2).")
    ] = None,
    tolerance: Annotated[
        float | None, Option(min=0, help="entropy-trend: values closer than this are one.")
    ] = None,
    pca: Annotated[bool, Option("--pca", help="entropy-trend: cut principal components.")] = False,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Find the clusters in files, and say what defines each."""
    parameters = {
        "n_clusters": clusters,
        "threshold": threshold,
        "min_cluster_size": min_cluster_size,
        "tolerance": tolerance,
        "pca": pca or None,
    }
    given = {name: value for name, value in parameters.items() if value is not None}
    outputs = jobs.Outputs(labels, model_out, report, json)
    jobs.fit(files, reading, method, given, scheduler, outputs)


@app.command()
@reads_files
def predict(
    model: Model,
    files: Files,
    *,
    labels: Labels = "-",
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Assign new rows to a saved model's clusters."""
    jobs.predict(model, files, reading, scheduler, jobs.Outputs(labels))


@app.command()
@reads_files
def update(
    model: Model,
    files: Files,
    *,
    labels: Labels = None,
    json: Json = False,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Add rows to a saved model. Its clusters keep their numbers."""
    jobs.update(model, files, reading, scheduler, jobs.Outputs(labels, json=json))


@app.command()
@reads_files
def show(
    model: Model,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Rows to measure the rules on.")
    ] = None,
    *,
    clusters: Annotated[int | None, Option(metavar="K", min=1, help="Cut the tree anew.")] = None,
    sql: Annotated[
        str | None, Option(metavar="TABLE", help="Print the rules as a SELECT on this table.")
    ] = None,
    model_out: ModelOut = None,
    report: Report = None,
    json: Json = False,
    reading: dict[str, Any],
) -> None:
    """Describe, recut or export a saved model."""
    jobs.show(
        model, files or [], reading, clusters, jobs.Outputs(None, model_out, report, json, sql)
    )
