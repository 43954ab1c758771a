"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from coterie.cli.terminal import plain_errors
from coterie.files.options import OPTIONS, flag_of


def option(kind: Any, metavar: str, help: str, *flags: str, **more: Any) -> Any:
    return Annotated[kind | None, Option(*flags, metavar=metavar, help=help, **more)]


Files = Annotated[
    list[str],
    Argument(metavar="FILE...", help="Files, a folder of Parquet, or - for standard input."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that --model wrote.")]
Labels = Annotated[
    str | None,
    Option(metavar="OUT", help="Write each row's cluster: .csv, .tsv, .parquet, .xlsx, or -."),
]
Confidence = Annotated[bool, Option("--confidence", help="Add how sure each label is.")]
Explain = Annotated[bool, Option("--explain", help="Add the runner-up and the reasons too.")]
ModelOut = Annotated[Path | None, Option("--model", metavar="OUT", help="Save the model.")]
Report = Annotated[Path | None, Option(metavar="OUT", help="Write a report: .html or .xlsx.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask cluster, whose workers read the files."),
]


def _flag(name: str, takes: Any, metavar: str, help: str, remembered: bool) -> Any:
    flags = flag_of(name) + "/--no-header" * (name == "header")
    return option(takes, metavar, help + " Repeatable." * (takes == list[str]), flags)


_READING = {name: _flag(name, **about) for name, about in OPTIONS.items()}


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
