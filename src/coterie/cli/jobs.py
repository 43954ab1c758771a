"""Each command's work: open the files, call the library, and write what was asked for."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.cli.terminal import announce_compiling, say, showing_progress
from coterie.model.settings import METHODS

if TYPE_CHECKING:
    from coterie.explain.summary import Summary
    from coterie.files import Source
    from coterie.model.model import Model

# What a model remembers of how its rows were read: their meaning, and not a file's encoding.
REMEMBERED = (
    "id",
    "item",
    "items",
    "ignore",
    "categorical",
    "missing",
    "layout",
    "dates",
    "item_separator",
)


@dataclass(frozen=True)
class Outputs:
    labels: str | None = None
    model: Path | None = None
    report: Path | None = None
    json: bool = False
    sql: str | None = None

    def check(self, inputs: Iterable[str | Path]) -> None:
        from coterie.files.labels import check_output, labels_suffix

        inputs = list(inputs)
        paths = [path for path in (self.labels, self.model, self.report) if path]
        if "-" in (str(self.model), str(self.report)):
            raise ValueError("Only --labels can go to standard output. Name a file.")
        if (self.labels == "-") + self.json + bool(self.sql) > 1:
            raise ValueError("Only one of --labels -, --json and --sql can use standard output.")
        if len({Path(path).resolve() for path in paths}) < len(paths):
            raise ValueError("Two outputs name the same file. Give each its own.")
        for path in paths:
            check_output(path, inputs)
        if self.labels:
            labels_suffix(self.labels)

    def write(self, model: "Model[Any]", source: "Source | None", data: Any = None) -> str:
        """Write the files that were asked for, and return what to print."""
        from coterie.explain.summary import summarise
        from coterie.model.file import save

        summary = summarise(model, data)
        if (self.sql or self.report) and summary.model.explanation is None:
            raise ValueError("A model that was cut anew has no rules yet. Name a file of rows too.")
        text = self._text(summary)
        if self.labels and source:
            _write_labels(source, model.labels, self.labels)
        if self.report:
            from coterie.report.html import write_page

            write_page(summary, self.report)
        if self.model:  # last, so that an update that fails can be run again
            save(summary.model, self.model)
        return text

    def _text(self, summary: "Summary") -> str:
        if self.json:
            return json.dumps(summary.as_json(), indent=2)
        if self.sql:
            from coterie.explain.sql import as_sql

            ids, item = summary.model.reading.get("id", []), summary.model.reading.get("item")
            long = (ids[0], item) if item and len(ids) == 1 else (None, None)
            return as_sql(summary.model, self.sql, *long)
        from coterie.report.terminal import as_text

        return as_text(summary)

    def show(self, summary: str) -> None:
        stream = sys.stderr if self.labels == "-" else sys.stdout
        encoding = stream.encoding or "utf-8"
        errors = "strict" if self.sql else "backslashreplace"  # a query must keep its values
        print(summary.encode(encoding, errors).decode(encoding), file=stream)


def fit(
    files: list[str],
    reading: dict[str, Any],
    method: str,
    parameters: dict[str, Any],
    scheduler: str | None,
    outputs: Outputs,
) -> None:
    takes = {each.option: {field.name for field in fields(each)} for each in METHODS.values()}
    for parameter in parameters.keys() - takes[method]:
        owners = " or ".join(each for each, own in takes.items() if parameter in own)
        flag = parameter.removeprefix("n_").replace("_", "-")
        raise ValueError(f"--{flag} goes with --method {owners}.")
    with _opened(files, reading, outputs, scheduler) as (source, data):
        from coterie.model import fitting
        from coterie.model.choice import choose_default

        settings: Any
        if method == "auto":
            settings, data = choose_default(data, **parameters)
        else:
            settings = next(m for m in METHODS.values() if m.option == method)(**parameters)
        model = fitting.fit(settings, data)
        settled = {each: getattr(source.settled, each) for each in REMEMBERED}
        model = replace(model, reading={each: value for each, value in settled.items() if value})
        text = outputs.write(model, source)
    outputs.show(text)


def predict(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    with _opened(files, _as_fitted(model, reading), outputs, scheduler) as (source, data):
        n_rows = _write_labels(source, model.predict(data), outputs.labels or "-")
    say(f"Assigned {n_rows:,} rows.")


def update(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    with _opened(files, _as_fitted(model, reading), outputs, scheduler) as (source, data):
        from coterie.model import fitting

        text = replace(outputs, model=path).write(fitting.update(model, data), source)
    outputs.show(text)


def show(
    path: Path, files: list[str], reading: dict[str, Any], clusters: int | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    if clusters is not None:
        from coterie.model import fitting

        model = fitting.recut(model, clusters)
    rows = (
        _opened(files, _as_fitted(model, reading), outputs) if files else nullcontext((None, None))
    )
    with rows as (_, data):
        text = outputs.write(model, None, data)
    outputs.show(text)


def _loaded(path: Path, outputs: Outputs) -> "Model[Any]":
    from coterie.model.file import load

    outputs.check([path])
    return load(path)


def _as_fitted(model: "Model[Any]", reading: dict[str, Any]) -> dict[str, Any]:
    """Options that read new rows as the model's were read, unless the user lays them out anew."""
    schema = model.schema
    known = {each: value for each, value in model.reading.items() if each in REMEMBERED}
    if reading.keys() & {"item", "items", "layout"}:
        known = {"missing": known.get("missing", ())}
    names = [name for each in ("id", "ignore", "categorical") for name in known.get(each, ())]
    optional = () if "item" in known else tuple(names)
    kinds = dict(zip(schema.names, schema.kinds, strict=True)) if schema.form != "items" else {}
    return known | reading | {"kinds": kinds, "optional": optional}


@contextmanager
def _opened(
    files: list[str], reading: dict[str, Any], outputs: Outputs, scheduler: str | None = None
) -> Iterator[tuple["Source", Any]]:
    """The source, and its rows in the form that estimators take."""
    with showing_progress():
        from coterie.files import ReadOptions, open_source

        source = open_source(files, ReadOptions(**reading))
        outputs.check(source.paths)
        announce_compiling()
        from coterie.data.batches import Stream

        with nullcontext() if scheduler is None else _client(scheduler):
            if scheduler is not None:
                from coterie.data.distributed import DaskBatches

                data: Any = DaskBatches.of_jobs(source.pieces())
            else:
                data = source.whole() if source.in_memory else Stream(source.batches)
            say(source.note)
            yield source, data


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask. Install coterie with its `dask` extra.") from None
    return Client(address)


def _write_labels(source: "Source", labels: Any, path: str) -> int:
    from coterie.files import write_labels

    if hasattr(labels, "to_delayed"):
        from coterie.data.distributed import gathered

        labels = gathered(labels)
    write_labels(source, labels, path)
    return len(labels)
