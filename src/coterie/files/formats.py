"""Which format a file is in, by its first bytes. Names often lack an extension, or mislead."""

import re
import zipfile
from dataclasses import replace

from coterie.errors import DataError
from coterie.files import arff, arrays, limits, records, sniff, sparse, workbook
from coterie.files.delimited import open_table
from coterie.files.lines import open_lines
from coterie.files.options import ReadOptions
from coterie.files.parts import PARQUET_SUFFIXES, Contents, decoding, no_rows
from coterie.files.text import File, Scratch, Span, as_utf8, head_of, not_text

_PARQUET, _NUMPY, _ZIP, _OLD_EXCEL = b"PAR1", b"\x93NUMPY", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BINARY_SUFFIXES = (*PARQUET_SUFFIXES, ".xlsx", ".xlsm", ".xlsb", ".ods", ".npy", ".npz")
_OTHER_PACKINGS = {b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "Zstandard", b"BZh91AY": "bzip2"}
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?\n')  # Excel's way to name the separator


def open_contents(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    magic = file.read(0, 8)
    if not magic:
        raise DataError(f"{file.name} is empty.")
    if magic.startswith(_PARQUET) and not magic.decode("latin-1").isprintable():
        return records.open_parquet(file)
    if magic.startswith(_NUMPY):
        return arrays.open_array(file)
    if magic.startswith(_ZIP) and _holds_arrays(file):
        return arrays.open_archive(file, options)
    if magic.startswith((_ZIP, _OLD_EXCEL)):
        return _open_sheet(file, options, scratch)
    for start, packing in _OTHER_PACKINGS.items():
        if magic.startswith(start):
            raise DataError(f"{file.name} is packed with {packing}. Unpack it, or use gzip.")
    if file.suffix in _BINARY_SUFFIXES:
        raise DataError(f"{file.name} is not a {file.suffix} file. Save it again, or rename it.")
    head = head_of(as_utf8(file, options.encoding, scratch) if options.encoding else file)
    text = head.text()
    if 4 * text.count("\0") > len(text):
        raise not_text(file.name, options.encoding or "UTF-8")
    if options.layout != "text" or options.items:
        if arff.is_arff(text):
            return arff.open_arff(head, options)
        if records.is_json(text, file.suffix):
            return records.open_json(head, scratch)
        if sparse.is_libsvm(text):
            return sparse.open_libsvm(head, options)
    if named := _SEPARATOR_LINE.match(text):
        head = replace(head, start=head.after(1))
        options = replace(options, separator=options.separator or named[1])
    return _open_delimited(head, options)


def _open_delimited(head: Span, options: ReadOptions) -> Contents:
    layout, split = sniff.find_layout(head.file.name, head.file.suffix, head.text(), options)
    if not split.rows:
        raise no_rows(head.file.name)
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


def _open_sheet(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    """A sheet has the titles, totals and layouts that a CSV file has, so it is read as one."""
    sheet, as_text = workbook.sheet_as_csv(file, options.sheet, scratch)
    contents = _open_delimited(head_of(as_text), replace(options, separator=","))
    what = "a table" if contents.layout == "table" else "a basket a row"
    return replace(contents, described=f"{what}, from sheet {sheet!r}")
