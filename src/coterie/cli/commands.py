"""The commands and their options. `jobs.py` does their work."""

from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

import coterie
from coterie.cli import jobs, parsing
from coterie.cli.options import (
    Confidence,
    Explain,
    Files,
    Json,
    Labels,
    Model,
    ModelOut,
    Report,
    Scheduler,
    option,
    reads_files,
)
from coterie.cli.outputs import Outputs
from coterie.model.settings import METHODS

# Plain help: Rich's would double the time that `--help` takes.
app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Method: Any = Literal.__getitem__(tuple(dict.fromkeys(each.option for each in METHODS.values())))
Clusters: Any = option(str, "K", "How many clusters, as in 5 or 4-8. By default it is found.")
SmallestSize: Any = option(str, "SIZE", "The smallest cluster, as in 50 or 3%.")
ColumnWeights: Any = option(list[str], "A=2,B=0.5", "How much columns count. By default 1.")
Embed: Any = option(str, "MODEL", "Embed the text with this sentence model: a hub name or folder.")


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
    """Find and explain the groups in baskets, tables, embeddings and text."""


@app.command()
@reads_files
def fit(
    files: Files,
    *,
    clusters: Clusters = None,
    labels: Labels = None,
    confidence: Confidence = False,
    explain: Explain = False,
    model_out: ModelOut = None,
    report: Report = None,
    json: Json = False,
    min_cluster_size: SmallestSize = None,
    column_weights: ColumnWeights = None,
    outliers: Annotated[
        Literal["mark", "assign"] | None,
        Option(help="Give far rows -1 (the default), or the nearest cluster."),
    ] = None,
    kind: Annotated[
        Literal["sets", "table", "vectors", "text"] | None,
        Option(help="What the rows are. By default it is found."),
    ] = None,
    embed: Embed = None,
    method: Annotated[Method, Option(help="auto picks the default for the data.")] = "auto",
    threshold: Annotated[
        float | None, Option(min=0, help="cabosfv: a cluster's most dissimilarity (0.5).")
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
        "n_clusters": None if clusters is None else parsing.cluster_counts(clusters),
        "threshold": threshold,
        "min_cluster_size": None if min_cluster_size is None else parsing.size(min_cluster_size),
        "column_weights": parsing.column_weights(column_weights or []) or None,
        "outliers": outliers,
        "embed": embed,
        "tolerance": tolerance,
        "pca": pca or None,
    }
    given = {name: value for name, value in parameters.items() if value is not None}
    outputs = Outputs(
        labels=labels,
        confidence=confidence,
        explain=explain,
        model=model_out,
        report=report,
        json=json,
    )
    jobs.fit(files, reading, method, kind, given, scheduler, outputs)


@app.command()
@reads_files
def predict(
    model: Model,
    files: Files,
    *,
    labels: Labels = "-",
    confidence: Confidence = False,
    explain: Explain = False,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Assign new rows to a saved model's clusters."""
    outputs = Outputs(labels=labels, confidence=confidence, explain=explain)
    jobs.predict(model, files, reading, scheduler, outputs)


@app.command()
@reads_files
def update(
    model: Model,
    files: Files,
    *,
    labels: Labels = None,
    confidence: Confidence = False,
    json: Json = False,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Add rows to a saved model. Its clusters keep their numbers."""
    outputs = Outputs(labels=labels, confidence=confidence, json=json)
    jobs.update(model, files, reading, scheduler, outputs)


@app.command()
@reads_files
def show(
    model: Model,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Rows to measure the rules on.")
    ] = None,
    *,
    clusters: Annotated[int | None, Option(metavar="K", min=1, help="Cut the tree anew.")] = None,
    combine: Annotated[
        list[str] | None, Option(metavar="3,6", help="Make these clusters one. Repeatable.")
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="0=VIP", help="Name a cluster. Repeatable.")
    ] = None,
    levels: Annotated[
        bool, Option("--levels", help="Print the plausible numbers of clusters.")
    ] = False,
    importance: Annotated[
        bool, Option("--importance", help="Print how much each column matters.")
    ] = False,
    profile: Annotated[
        bool, Option("--profile", help="Print each column of FILE by cluster.")
    ] = False,
    sql: Annotated[
        str | None, Option(metavar="TABLE", help="Print the rules as a SELECT on this table.")
    ] = None,
    exact: Annotated[bool, Option("--exact", help="With --sql: the model, not its rules.")] = False,
    model_out: ModelOut = None,
    report: Report = None,
    json: Json = False,
    reading: dict[str, Any],
) -> None:
    """Describe, question, steer or export a saved model."""
    flags = {"levels": levels, "importance": importance, "profile": profile}
    asked: Any = [name for name, is_set in flags.items() if is_set] or [None]
    if len(asked) > 1:
        raise ValueError("Ask for one of --levels, --importance and --profile at a time.")
    outputs = Outputs(
        model=model_out, report=report, json=json, sql=sql, exact=exact, answer=asked[0]
    )
    combined, names = (
        list(map(parsing.numbers, combine or [])),
        dict(map(parsing.named, rename or [])),
    )
    jobs.show(model, files or [], reading, clusters, combined, names, outputs)


@app.command()
@reads_files
def compare(
    model: Model,
    before: Annotated[str, Argument(metavar="BEFORE", help="The rows of the earlier period.")],
    after: Annotated[str, Argument(metavar="AFTER", help="The rows of the later one.")],
    *,
    moves: Annotated[
        str | None, Option(metavar="OUT", help="Write each id's cluster before and after.")
    ] = None,
    report: Report = None,
    json: Json = False,
    reading: dict[str, Any],
) -> None:
    """Say what changed between two periods. With --id, who moved where."""
    jobs.compare(model, [before, after], reading, moves, Outputs(report=report, json=json))
