"""Each command's work: open the files, call the library, and write what was asked for."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie import methods
from coterie.cli.terminal import announce_compiling, say, showing_progress

if TYPE_CHECKING:
    from coterie.files import Source

# Each method's name in the package, and the options that it takes.
METHODS = {
    "auto": (None, {"clusters"}),
    "cabosfv": ("CABOSFV", {"threshold", "min_cluster_size"}),
    "entropy-trend": ("EntropyTrend", {"clusters", "tolerance", "pca"}),
}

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

    def write_files(self, model: Any, source: "Source | None", data: Any = None) -> None:
        if self.labels and source:
            _write_labels(source, model.labels_, self.labels)
        if self.report:
            model.report(self.report, data)
        if self.model:  # last, so that an update that fails can be run again
            model.save(self.model)

    def summary(self, model: Any, data: Any = None) -> str:
        if self.json:
            return json.dumps(model._as_json(data), indent=2)
        if self.sql:
            model._as_json(data)  # a model that was cut anew learns its rules from the data
            ids, item = model._reading.get("id", []), model._reading.get("item")
            long = {"id": ids[0], "item": item} if item and len(ids) == 1 else {}
            return model.to_sql(self.sql, **long)
        return model._as_text(data)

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
    name, takes = METHODS[method]
    for parameter in parameters.keys() - takes:
        owners = " or ".join(each for each, (_, own) in METHODS.items() if parameter in own)
        raise ValueError(f"--{parameter.replace('_', '-')} goes with --method {owners}.")
    if "clusters" in parameters:
        parameters["n_clusters"] = parameters.pop("clusters")
    with _opened(files, reading, outputs, scheduler) as (source, data):
        if name is None:
            from coterie.auto import fit_default

            model = fit_default(methods.plain, data, **parameters)
        else:
            model = methods.plain(name)(**parameters).fit(data)
        settled = {each: getattr(source.settled, each) for each in REMEMBERED}
        model._reading = {each: value for each, value in settled.items() if value}
        summary = outputs.summary(model)
        outputs.write_files(model, source)
    outputs.show(summary)


def predict(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    with _opened(files, _as_fitted(model, reading), outputs, scheduler) as (source, data):
        labels = model.predict(data)
        n_rows = _write_labels(source, labels, outputs.labels or "-")
    say(f"Assigned {n_rows:,} rows.")


def update(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    if not hasattr(model, "partial_fit"):
        raise ValueError(f"{type(model).__name__} needs whole columns. Fit it again on all rows.")
    with _opened(files, _as_fitted(model, reading), outputs, scheduler) as (source, data):
        summary = outputs.summary(model.partial_fit(data))
        outputs.write_files(model, source)
        model.save(path)
    outputs.show(summary)


def show(
    path: Path, files: list[str], reading: dict[str, Any], clusters: int | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    if clusters is not None:
        if not hasattr(model, "recut"):
            raise ValueError(f"{type(model).__name__} has no tree to cut anew.")
        model = model.recut(clusters)
    if not files and (outputs.sql or outputs.report) and model._explanation_to_save() is None:
        raise ValueError("A model that was cut anew has no rules yet. Name a file of rows too.")
    rows = (
        _opened(files, _as_fitted(model, reading), outputs) if files else nullcontext((None, None))
    )
    with rows as (_, data):
        summary = outputs.summary(model, data)
        outputs.write_files(model, None, data)
    outputs.show(summary)


def _loaded(path: Path, outputs: Outputs) -> Any:
    from coterie.modelfile import load_as

    outputs.check([path])
    return load_as(methods.plain, path)


def _as_fitted(model: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """Options that read new rows as the model's were read, unless the user lays them out anew."""
    layout = model._layout
    known = {each: value for each, value in model._reading.items() if each in REMEMBERED}
    if reading.keys() & {"item", "items", "layout"}:
        known = {"missing": known.get("missing", ())}
    names = [name for each in ("id", "ignore", "categorical") for name in known.get(each, ())]
    optional = () if "item" in known else tuple(names)
    kinds = dict(zip(layout.names, layout.kinds, strict=True)) if layout.form != "items" else {}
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
