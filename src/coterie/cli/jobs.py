"""Each command's work: open the files, call the library, and write what was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.cli.outputs import Outputs, as_json, in_reach
from coterie.cli.stopping import past_stopping
from coterie.cli.terminal import announce_compiling, say, showing_progress
from coterie.files.atomic import locked
from coterie.model.settings import METHODS

if TYPE_CHECKING:
    from coterie.files.source import Source
    from coterie.model.model import Model


def fit(
    files: list[str],
    reading: dict[str, Any],
    method: str,
    kind: str | None,
    parameters: dict[str, Any],
    scheduler: str | None,
    outputs: Outputs,
) -> None:
    takes = {each.option: {field.name for field in fields(each)} for each in METHODS.values()}
    for parameter in parameters.keys() - takes[method]:
        owners = " or ".join(each for each, own in takes.items() if parameter in own)
        flag = parameter.removeprefix("n_").replace("_", "-")
        raise ValueError(f"--{flag} goes with --method {owners}.")
    if method != "auto" and (outputs.confidence or kind or "weight" in reading):
        raise ValueError("--confidence, --kind and --weight go with --method auto.")
    settings: Any = next(each for each in METHODS.values() if each.option == method)(**parameters)
    with _opened(files, reading, None, outputs, scheduler) as (source, data):
        from coterie.explain.summary import summarise
        from coterie.model import fitting
        from coterie.model.choice import choose_default

        if method == "auto":
            settings, data = choose_default(data, kind=kind, text=reading.get("text"), **parameters)
        model = replace(
            fitting.fit(settings, data, reading.get("weight")), reading=source.remembered
        )
        if model.schema.remark and not (kind or "text" in reading or "embed" in parameters):
            say(f"{model.schema.remark} --kind overrules.")
        summary = summarise(model)
        text = outputs.write(summary, source, data)
    _save(summary.model, outputs.model)
    outputs.show(text)


def predict(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    with _opened(files, reading, model, outputs, scheduler) as (source, data):
        from coterie.explain.misfit import predict_with_notes

        labels, notes = predict_with_notes(model, data)
        outputs.write_labels(model, source, data, labels)
    for note in notes:
        say(note)


def update(
    path: Path, files: list[str], reading: dict[str, Any], scheduler: str | None, outputs: Outputs
) -> None:
    with locked(path, partial(say, f"Waiting for another update of {path}.")):
        model = _loaded(path, outputs)
        with _opened(files, reading, model, outputs, scheduler) as (source, data):
            from coterie.explain.summary import summarise
            from coterie.model import fitting

            summary = summarise(fitting.update(model, data))
            text = outputs.write(summary, source, data)
        outputs.show(text)
        past_stopping.set()
        _save(summary.model, path)  # last, so that a failing status means that nothing changed


def show(
    path: Path,
    files: list[str],
    reading: dict[str, Any],
    clusters: int | None,
    combined: list[list[int]],
    names: dict[int, str],
    outputs: Outputs,
) -> None:
    model = _loaded(path, outputs)
    from coterie.explain.summary import summarise
    from coterie.model import fitting, steering

    if clusters is not None:
        model = fitting.recut(model, clusters)
    for numbers in combined:
        model = steering.combine(model, numbers)
    if names:
        model = steering.rename(model, names)
    rows = _opened(files, reading, model, outputs) if files else nullcontext((None, None))
    with rows as (_, data):
        summary = summarise(model, data)
        text = outputs.write(summary, None, data)
    _save(summary.model, outputs.model)
    outputs.show(text)
    if (combined or names) and not outputs.model:
        say(f"{path} is unchanged. Add --model OUT to save these clusters.")


def compare(
    path: Path, files: list[str], reading: dict[str, Any], moves: str | None, outputs: Outputs
) -> None:
    model = _loaded(path, outputs)
    if moves:
        Outputs(labels=moves, report=outputs.report).check([path, *files])
    import polars as pl

    from coterie.explain.comparison import Comparison, matched, visit
    from coterie.files.labels import labelled_frames
    from coterie.report.terminal import comparison_text
    from coterie.report.writing import write_comparison, write_frame

    totals, sides = [], []
    outputs.check(files)
    for file in files:
        with _opened([file], reading, model, outputs) as (source, data):
            labels, summed = visit(model, data)
            totals.append(summed)
            if named := source.remembered.get("per") or source.remembered.get("id"):
                frames = labelled_frames(source, in_reach(labels))
                ids = range(1 if isinstance(named, str) else len(named))  # which come first
                sides.append(
                    pl.concat([each[:, [*ids, -1]] for each in frames], how="vertical_relaxed")
                )
            elif moves:
                raise ValueError("--moves needs --id, to match the rows of the two files.")
    comparison = Comparison(model, totals[0], totals[1], matched(*sides) if sides else None)
    if outputs.report:
        write_comparison(comparison, outputs.report)
    if moves and comparison.moves is not None:
        write_frame(comparison.moves, moves)
    outputs.show(as_json(comparison.frame()) if outputs.json else comparison_text(comparison))


def _loaded(path: Path, outputs: Outputs) -> Model[Any]:
    from coterie.model.file import load

    outputs.check([path])
    model = load(path)
    if outputs.confidence and model.settings.option != "auto":
        raise ValueError(f"{model.settings.name} gives no confidence. Leave out --confidence.")
    return model


def _save(model: Model[Any], path: Path | None) -> None:
    from coterie.model.file import save

    if path is not None:
        save(model, path)


@contextmanager
def _opened(
    files: list[str],
    reading: dict[str, Any],
    model: Model[Any] | None,
    outputs: Outputs,
    scheduler: str | None = None,
) -> Iterator[tuple[Source, Any]]:
    """The source, and its rows in the form that estimators take, read as the model's were."""
    with showing_progress():
        from coterie.files.options import ReadOptions
        from coterie.files.source import open_source

        like = partial(ReadOptions.like, model.reading, model.schema) if model else ReadOptions
        source = open_source(files, like(**reading))
        outputs.check(source.paths)
        announce_compiling()
        with nullcontext() if scheduler is None else _client(scheduler):
            if scheduler is not None:
                from coterie.data.distributed import DaskBatches

                data: Any = DaskBatches.of_jobs(source.pieces())
            else:
                data = source.rows()
            say(source.note)
            yield source, data


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask. Install coterie with its `dask` extra.") from None
    return Client(address)
