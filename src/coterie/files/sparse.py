"""Lines that list only the cells that are not zero: libsvm, and the rows of sparse ARFF."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.cells import nulled
from coterie.files.items import as_lists, flattened
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, Part, SpanPart
from coterie.files.text import Span, spans

LABEL = "label"
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LABELS = rf"{_NUMBER}(?:,{_NUMBER})*"
_PAIR = rf"[0-9]{{1,18}}:{_NUMBER}"
_LIBSVM_LINE = rf"^(?:{_LABELS}(?:\s+qid:[0-9]+)?|{_PAIR})(?:\s+{_PAIR})*$"
_LEAD = rf"^(?:{_LABELS}(?:\s+|$))?(?:qid:[0-9]+\s*)?"  # all that stands before the pairs
_FULL = 0.75  # whole numbers that fill more of the cells are measurements and not counts
_THIN = 0.1  # real numbers that fill fewer, as tf-idf weights do, say what a row holds


@dataclass(frozen=True)
class Survey:
    """What the stored values of a sparse file are like."""

    n_rows: int = 0
    width: int = 0
    n_values: int = 0
    lowest: float = 0
    highest: float = 0
    are_whole: bool = True
    first_index: int = 1  # libsvm counts from 1, and some programs from 0

    def including(
        self, n_rows: int, width: int, values: np.ndarray, first_index: int = 1
    ) -> "Survey":
        values = values[np.isfinite(values)]
        return Survey(
            self.n_rows + n_rows,
            max(self.width, width),
            self.n_values + int(np.count_nonzero(values)),
            min(self.lowest, float(values.min(initial=0))),
            max(self.highest, float(values.max(initial=0))),
            self.are_whole and bool((values == np.floor(values)).all()),
            min(self.first_index, first_index),
        )

    def is_sets(self, name: str, options: ReadOptions) -> bool:
        if self.lowest < 0 and options.layout == "baskets":
            raise DataError(f"{name} has negative values, so it is not counts. Use --layout table.")
        if options.layout:
            return options.layout != "table"
        density = self.n_values / max(self.n_rows * self.width, 1)
        are_counts = self.are_whole and (self.highest <= 1 or density < _FULL)
        return self.lowest >= 0 and (are_counts or density < _THIN)


def items_by_row(n_rows: int, rows: pl.Series, items: pl.Series) -> pl.Series:
    """For each row, the items that stand beside its number in `rows`, which never fall."""
    return as_lists(items, np.bincount(rows.to_numpy(), minlength=n_rows)).alias(ITEMS)


@dataclass(frozen=True)
class SparsePart(SpanPart):
    """`dense` names the indices that become columns. If `listed`, the others become items."""

    size: int = 0
    dense: Mapping[int, str] | None = None
    listed: bool = False

    @abstractmethod
    def entries(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Each row's `line` and any label, and each cell's `row`, `index` and `value`."""

    def columns(
        self, n_rows: int, entries: pl.DataFrame, zero: Mapping[int, str]
    ) -> list[pl.Series]:
        """The dense columns as text. A cell that is left out holds `zero`, by default 0."""
        dense = self.dense or {}
        wanted = entries.filter(pl.col("index").is_in(list(dense)))
        groups = wanted.partition_by("index", as_dict=True)
        columns = []
        for index, name in dense.items():
            default = pl.repeat(zero.get(index, "0"), n_rows, eager=True).alias(name)
            if (group := groups.get((index,))) is not None:
                rows = np.full(n_rows, len(group))
                rows[group["row"].to_numpy()] = np.arange(len(group))
                default = pl.concat([group["value"], default[:1].alias("value")]).gather(rows)
            columns.append(default.alias(name))
        return columns

    def locate(self, row: int) -> str:
        return self.span.locate(self.entries()[0]["line"][row])


def entries_of(lengths: np.ndarray, indices: pl.Series, values: pl.Series) -> pl.DataFrame:
    """From each row's count of cells, and the text of each cell's index and value."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return pl.DataFrame({"row": rows, "index": indices.cast(pl.Int64), "value": values})


def numbered_lines(lines: pl.Series) -> pl.DataFrame:
    """The `text` and the `line` of those that are not blank."""
    frame = lines.str.strip_chars().alias("text").to_frame().with_row_index("line")
    return frame.filter(pl.col("text") != "")


def survey(
    parts: Iterable[SparsePart], counted: Sequence[int] | None = None
) -> tuple[Survey, list[int]]:
    """Of the values at the `counted` indices or at all, and the count of rows in each part."""
    found, heights = Survey(), []
    for part in parts:
        rows, entries = part.entries()
        if counted is not None:
            entries = entries.filter(pl.col("index").is_in(counted))
        indices = entries["index"].to_numpy()
        width = int(indices.max(initial=0)) if counted is None else len(counted)
        values = entries["value"].cast(pl.Float64, strict=False).to_numpy()
        found = found.including(len(rows), width, values, int(indices.min(initial=1)))
        heights.append(len(rows))
    return found, heights


def sized(
    parts: Sequence[SparsePart], heights: Sequence[int], dense: Mapping[int, str], listed: bool
) -> list[Part]:
    """The parts, told which columns to make."""
    limits.check_width(parts[0].name if parts else "", len(dense))
    sizes = [height * len(dense) * limits.NUMBER_BYTES for height in heights]
    if max(sizes, default=0) > limits.MEMORY_BYTES:
        raise DataError(
            f"{parts[0].name} is too wide and sparse to read as a table of {len(dense):,} columns. "
            "Without negative values, --layout baskets reads which cells each row has."
        )
    return [
        replace(part, dense=dense, listed=listed, size=size + len(part.span))
        for part, size in zip(parts, sizes, strict=True)
    ]


def is_libsvm(text: str) -> bool:
    lines = [line.partition("#")[0].strip() for line in text.split("\n", 20)[:20]]
    lines = [line for line in lines if line]
    fitting = [line for line in lines if ":" in line and re.match(_LIBSVM_LINE, line)]
    are_times = all(re.fullmatch(r"\d\d?:\d\d", line) for line in fitting)
    return 2 * len(fitting) > len(lines) and not are_times


@dataclass(frozen=True)
class _LibsvmPart(SparsePart):
    def entries(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        rows = numbered_lines(self.span.lines().str.replace("#.*", ""))
        if len(unfit := rows.filter(~pl.col("text").str.contains(_LIBSVM_LINE))):
            raise DataError(
                f"{self.span.locate(unfit['line'][0])}: {unfit['text'][0][:40]!r} is not libsvm. "
                "A line is a label and then pairs such as 3:0.5."
            )
        # Splitting is ten times faster than finding each pair.
        pairs = rows["text"].str.replace(_LEAD, "").str.replace_all(r"\s\s+|[^\S ]", " ")
        fields = pairs.str.replace_all(":", " ", literal=True)
        lengths, flat = flattened(nulled(fields, [""]).str.split(" "), None)
        entries = entries_of(lengths.to_numpy() // 2, flat.gather_every(2), flat.gather_every(2, 1))
        labels = pl.col("text").str.extract(rf"^({_LABELS})(?:\s|$)").alias(LABEL)
        return rows.select("line", labels), entries

    def cells(self) -> pl.DataFrame:
        rows, entries = self.entries()
        columns = [rows[LABEL], *self.columns(len(rows), entries, {})]
        if self.listed:
            held = entries.filter(pl.col("value").cast(pl.Float64) > 0)
            columns.append(items_by_row(len(rows), held["row"], held["index"]))
        return pl.DataFrame(columns)


def open_libsvm(head: Span, options: ReadOptions) -> Contents:
    file = head.file
    parts = [_LibsvmPart(span) for span in spans(file, head.start, file.size)]
    found, heights = survey(parts)
    described, kinds = "libsvm", {LABEL: "category"}
    if found.is_sets(file.name, options):
        refuse_choice(file.name, options, passthrough=[LABEL])
        return Contents(
            sized(parts, heights, {}, True),
            [LABEL, ITEMS],
            f"{described}, each row the set of its features",
            "baskets",
            "counts",
            kinds=kinds,  # type: ignore[arg-type]
            passthrough=[LABEL],
        )
    limits.check_width(file.name, found.width)
    known = [int(name[1:]) for name in options.kinds if re.fullmatch(r"x[0-9]{1,5}", name)]
    indices = sorted({*range(found.first_index, found.width + 1), *known})
    dense = {index: f"x{index}" for index in indices}
    return Contents(
        sized(parts, heights, dense, False),
        [LABEL, *dense.values()],
        f"a {described} table",
        kinds=kinds | dict.fromkeys(dense.values(), "number"),  # type: ignore[arg-type]
        passthrough=[LABEL],
    )


def refuse_choice(name: str, options: ReadOptions, passthrough: Sequence[str]) -> None:
    if options.columns or set(options.ignore) - set(passthrough):
        raise DataError(
            f"{name} is read as sets of numbered features, which --columns and --ignore cannot "
            "choose among. Add --layout table to read it as columns."
        )
