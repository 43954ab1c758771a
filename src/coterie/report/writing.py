"""Writes a report in the format that its name asks for."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.files.atomic import replacing

if TYPE_CHECKING:
    import polars as pl

    from coterie.explain.comparison import Comparison
    from coterie.explain.summary import Summary

PathName = str | os.PathLike[str]


def is_workbook(path: PathName) -> bool:
    return Path(path).suffix.lower() == ".xlsx"


def check_report(path: PathName) -> None:
    if (suffix := Path(path).suffix.lower()) not in ("", ".html", ".htm", ".xlsx"):
        raise ValueError(f"A report cannot be written as {suffix}. Use .html or .xlsx.")


def write_report(summary: Summary, path: PathName, data: Any = None) -> None:
    """`data` is what the summary was counted on, for a workbook's profile."""
    check_report(path)
    if is_workbook(path):
        from coterie.report.workbook import summary_sheets, write_workbook

        write_workbook(summary_sheets(summary, data), path)
    else:
        from coterie.report.html import as_page

        _write_page(as_page(summary), path)


def write_comparison(comparison: Comparison, path: PathName) -> None:
    check_report(path)
    if is_workbook(path):
        from coterie.report.workbook import Sheet, write_workbook

        write_workbook([Sheet("Changes", [comparison.frame()])], path)
    else:
        from coterie.report.html import as_comparison_page

        _write_page(as_comparison_page(comparison), path)


def write_frame(frame: pl.DataFrame, path: str) -> None:
    if is_workbook(path):
        from coterie.report.workbook import Sheet, write_workbook

        write_workbook([Sheet("Rows", [frame], is_data=True)], path)
    else:
        from coterie.files.writing import write_frames

        write_frames([frame], path)


def _write_page(page: str, path: PathName) -> None:
    with replacing(path) as file:
        file.write(page.encode())
