"""Which reader a file needs, by its first bytes and then by its first lines."""

import re
import zipfile
from dataclasses import replace

from coterie.errors import DataError
from coterie.files import arff, databases, documents, limits, matrices, records, sniff
from coterie.files.delimited import open_table
from coterie.files.lines import open_lines
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, no_rows
from coterie.files.text import File, Scratch, Span, as_utf8, decoding, head_of
from coterie.files.workbook import open_workbook

_COLUMNAR = {rb"PAR1[\0-\x1f]": "Parquet", rb"ARROW1\0": "Arrow", rb"\xff{4}": "an Arrow stream"}
_STATISTICS = {
    rb"\$FL[23]@": "sav",
    rb"<stata_dta>|[h-s][\x01\x02]\x01\0": "dta",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
    rb".{40}ASCII SPSS PORT": "por",
}
_UNREAD = {
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"ORC[\0-\x1f]": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"FEA1\0": "a Feather file of version 1",
    rb".{8}DUCK[\0-\x7f]\0": "a DuckDB database",
    rb".{4}Standard (Jet|ACE) DB": "an Access database",
    rb"\x80[\x02-\x05]": "a pickle, which could run code",
    rb"X\n\0\0|RD[AX][23]\n": "an R data file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar": "an archive of files",
    rb"(?i)\s*<(!doctype html|html|\?xml)": "an HTML or XML document",
}
_BINARY_SUFFIX = re.compile(r"\.(parquet|pq|xls[xmb]|ods|np[yz]|feather)")
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?\n')  # Excel's way to name the separator
_START_BYTES = 1 << 12


def open_contents(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    if not (start := file.read(0, _START_BYTES)):
        raise DataError(f"{file.name} is empty.")

    def among(signatures: dict[bytes, str]) -> str | None:
        found = (what for mark, what in signatures.items() if re.match(mark, start, re.DOTALL))
        return next(found, None)

    if format := among(_COLUMNAR):
        return records.open_columnar(file, format, scratch)
    if format := among(_STATISTICS):
        return databases.open_statistics(file, format, options, scratch)
    if start.startswith(b"SQLite format 3\0"):
        return databases.open_sqlite(file, options, scratch)
    if start.startswith(b"\x93NUMPY"):
        return matrices.open_array(file, scratch)
    if start.startswith(b"PK\3\4") and _holds_arrays(file):
        return matrices.open_archive(file, options, scratch)
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return open_workbook(file, options, scratch)
    if (what := among(_UNREAD)) and options.layout != "text":
        raise DataError(f"{file.name} is {what}. Save its table as CSV or Parquet.")
    if _BINARY_SUFFIX.fullmatch(file.suffix):
        raise DataError(f"{file.name} is not a {file.suffix} file. Save it again, or rename it.")
    return _open_text(as_utf8(file, options.encoding, scratch), options, scratch)


def _open_text(whole: Span, options: ReadOptions, scratch: Scratch) -> Contents:
    file, is_data = whole.file, options.layout != "text" or options.items
    start = file.read(whole.start, _START_BYTES).decode(errors="replace")
    if 4 * start.count("\0") > len(start) or ("\0" in start and "\ufffd" in start):
        raise DataError(
            f"{file.name} is a binary file of a kind that is not read. Save its table as CSV or "
            "Parquet. If it is text, name its --encoding."
        )
    if is_data and documents.is_json(start, file.suffix):
        return documents.open_json(whole, options, scratch)
    head = head_of(file, whole.after(options.skip_rows or 0))
    text = head.text()
    if is_data and arff.is_arff(text):
        return arff.open_arff(head, options, scratch)
    if is_data and ":" in text and matrices.is_libsvm(text):
        return matrices.open_libsvm(head, options, scratch)
    if named := _SEPARATOR_LINE.match(text):
        head = replace(head, start=head.after(1))
        options = replace(options, separator=options.separator or named[1])
    layout, split = sniff.find_layout(file.name, file.suffix, head.text(), options)
    if not split.rows:
        raise no_rows(file.name)
    if layout == "table":
        return open_table(head, split, options)
    return open_lines(head, layout, split, options)


def _holds_arrays(file: File) -> bool:
    with decoding(file.name, "a workbook or .npz file"), zipfile.ZipFile(file.path) as archive:
        members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    limits.check_whole(file.name, unpacked)
    limits.check_unpacked(file.name, file.size, unpacked)
    names = [member.filename for member in members]
    if all(name.endswith(".npy") for name in names):
        return True
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise DataError(f"{file.name} is a zip file and not a workbook. Unzip it first.")
    return False
