"""What a command was asked to write or print, and the writing of it."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from coterie.report.writing import check_report, is_workbook, write_report

if TYPE_CHECKING:
    import polars as pl

    from coterie.explain.summary import Summary
    from coterie.files.source import Source
    from coterie.model.model import Model

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
NOT_MODELS = (".csv", ".tsv", ".txt", ".xlsx", ".html", ".json", ".parquet", ".sql", ".gz", ".zip")

Answer = Literal["levels", "importance", "profile"]


@dataclass(frozen=True, kw_only=True)
class Outputs:
    labels: str | None = None
    confidence: bool = False  # beside the labels
    explain: bool = False  # so too the runner-up and the reasons
    model: Path | None = None
    report: Path | None = None
    json: bool = False
    sql: str | None = None
    exact: bool = False
    answer: Answer | None = None  # printed in place of the summary

    def check(self, inputs: Iterable[str | Path]) -> None:
        """Refuse, before any work, what could not be written."""
        from coterie.files.atomic import require_writable
        from coterie.files.writing import check_output, labels_suffix

        inputs = list(inputs)
        paths = [path for path in (self.labels, self.model, self.report) if path]
        if "-" in (str(self.model), str(self.report)):
            raise ValueError("Only --labels can go to standard output. Name a file.")
        if self._takes_standard_output + bool(self.json or self.answer) + bool(self.sql) > 1:
            raise ValueError("Only one of --labels -, --json and --sql can use standard output.")
        if len({Path(path).resolve() for path in paths}) < len(paths):
            raise ValueError("Two outputs name the same file. Give each its own.")
        if (self.confidence or self.explain) and not self.labels:
            raise ValueError("--confidence and --explain add to the labels. Give --labels too.")
        if self.exact and not self.sql:
            raise ValueError("--exact goes with --sql.")
        if self.model and self.model.suffix.lower() in NOT_MODELS:
            raise ValueError(f"A model is not a {self.model.suffix} file. Name it as in x.model.")
        for path in paths:
            check_output(path, inputs)
            require_writable(path)
        if self.labels and not is_workbook(self.labels):
            labels_suffix(self.labels)
        if self.report:
            check_report(self.report)

    @property
    def _takes_standard_output(self) -> bool:
        return any(str(path) in STANDARD_OUTPUT for path in (self.labels, self.model, self.report))

    def write(self, summary: Summary, source: Source | None, data: Any) -> str:
        """Write the labels and the report, and return what to print. `data` are `source`'s rows."""
        model = summary.model
        needs_rules = (self.sql and not self.exact) or self.report or self.answer == "importance"
        if needs_rules and model.explanation is None:
            raise ValueError("A model that was cut anew has no rules yet. Name a file of rows too.")
        text = self._text(summary, data)
        if self.labels and source:
            self.write_labels(model, source, data, model.labels, summary)
        if self.report:
            write_report(summary, self.report, data)
        return text

    def write_labels(
        self,
        model: Model[Any],
        source: Source,
        data: Any,
        labels: Any,
        summary: Summary | None = None,
    ) -> None:
        from coterie.files.labels import labelled_frames, write_labels

        path, labels = self.labels or "-", in_reach(labels)
        more: dict[str, Any] = {"extra": self._extra(model, data), "names": dict(model.names)}
        if not is_workbook(path):
            write_labels(source, labels, path, **more)
            return
        from coterie.explain.learning import names_of
        from coterie.explain.summary import summarise
        from coterie.report.workbook import Sheet, check_rows, summary_sheets, write_workbook

        check_rows(len(labels))
        summary = summary or summarise(model, data)
        more["names"] = names_of(summary.model)
        rows = Sheet("Rows", labelled_frames(source, labels, **more), is_data=True)
        write_workbook([rows, *summary_sheets(summary, data)], path)

    def _extra(self, model: Model[Any], data: Any) -> dict[str, Any]:
        if self.explain:
            from coterie.explain.reasons import explain_rows

            lines = explain_rows(model, data)
            return lines["confidence", "runner_up", "reasons"].to_dict()
        if self.confidence:
            from coterie.explain.confidence import confidences

            return {"confidence": confidences(model, data)}
        return {}

    def _text(self, summary: Summary, data: Any) -> str:
        model = summary.model
        if self.answer:
            from coterie.explain.profile import profile
            from coterie.report.frame import importance_frame, levels_frame
            from coterie.report.terminal import as_table

            if self.answer == "profile" and data is None:
                raise ValueError("A profile needs rows. Name a file of them too.")
            asked = {"levels": levels_frame, "importance": importance_frame}.get(self.answer)
            frame = profile(model, data) if asked is None else asked(model)
            return as_json(frame) if self.json else as_table(frame)
        if self.json:
            return json.dumps(summary.as_json(), indent=2)
        if self.sql:
            from coterie.explain.sql.query import as_sql

            ids, item = model.reading.get("id", []), model.reading.get("item")
            id, item = (ids[0], item) if item and len(ids) == 1 else (None, None)
            return as_sql(model, self.sql, id, item, self.exact)
        from coterie.report.terminal import as_text

        return as_text(summary)

    def show(self, text: str) -> None:
        stream = sys.stderr if self._takes_standard_output else sys.stdout
        if stream is None:
            raise ValueError("Standard output is closed.")
        encoding = stream.encoding or "utf-8"
        errors = "strict" if self.sql else "backslashreplace"  # a query must keep its values
        print(text.encode(encoding, errors).decode(encoding), file=stream, flush=True)


def as_json(frame: pl.DataFrame) -> str:
    return json.dumps(frame.to_dicts(), indent=2)


def in_reach(labels: Any) -> Any:
    """Labels that can be sliced here, which those on Dask's workers cannot."""
    if not hasattr(labels, "to_delayed"):
        return labels
    from coterie.data.distributed import gathered

    return gathered(labels)
