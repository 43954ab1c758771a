"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from coterie.cli.terminal import plain_errors


def option(kind: Any, metavar: str, help: str, *flags: str, **more: Any) -> Any:
    return Annotated[kind | None, Option(*flags, metavar=metavar, help=help, **more)]


Files = Annotated[
    list[str],
    Argument(metavar="FILE...", help="Files, a folder of Parquet, or - for standard input."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that --model wrote.")]
Clusters = Annotated[
    int | None, Option(metavar="K", min=1, help="How many clusters. By default it is found.")
]
Labels = Annotated[
    str | None, Option(metavar="OUT", help="Write each row's cluster: .csv, .tsv, .parquet, or -.")
]
ModelOut = Annotated[Path | None, Option("--model", metavar="OUT", help="Save the model.")]
Report = Annotated[Path | None, Option(metavar="OUT", help="Write an HTML report.")]
Json = Annotated[bool, Option("--json", help="Print the clusters as JSON.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask cluster, whose workers read the files."),
]

_READING = {
    "id": option(list[str], "COLUMN", "Names a row, or with --item a basket. Repeatable.", "--id"),
    "item": option(str, "COLUMN", "Holds one item a line, in a long table.", "--item"),
    "items": option(str, "COLUMN", "Holds a list of items, such as Action|Comedy.", "--items"),
    "columns": option(list[str], "A,B", "Form clusters from these columns only."),
    "ignore": option(list[str], "A,B", "Columns that only describe the clusters."),
    "categorical": option(list[str], "A,B", "Columns whose numbers are codes."),
    "missing": option(list[str], "CODE", "One more code for a missing value. Repeatable."),
    "sheet": option(str, "NAME", "The sheet of a workbook. By default the active one."),
    "encoding": option(str, "NAME", "Of the text. By default UTF-8."),
    "layout": option(str, "KIND", "table, baskets or text, where the file leaves it open."),
    "separator": option(str, "CHAR", "Between fields: a character, tab or space."),
    "item_separator": option(str, "CHAR", "Between the items of an --items cell."),
    "decimal": option(str, "CHAR", "The decimal mark: . or ,"),
    "dates": option(str, "ORDER", "dmy or mdy, where the file leaves it open."),
    "header": Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether the first line names the columns."),
    ],
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options for reading files, and passes those given as `reading`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in _READING}
        with plain_errors():
            command(**given, reading={k: v for k, v in chosen.items() if v not in (None, [])})

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "reading"
    ]
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(n, keyword, default=None, annotation=a) for n, a in _READING.items()]
    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + added}
    return run
