"""JSON: a record on each line, or one document that holds the rows."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, choose_sheet, stored
from coterie.files.records import flattened
from coterie.files.text import Scratch, Span, decoding, spans

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|[-\d.e]+\s*[,\]]))')
_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\\n]|\\.)*+")|-?Infinity|NaN')


def is_json(start: str, suffix: str) -> bool:
    first = start.lstrip().partition("\n")[0].rstrip()
    is_whole = first in ("[", "{") or "\n" not in start or first[-1:] in "]},"
    return suffix in (".json", ".jsonl", ".ndjson", ".geojson") or bool(
        _JSON_START.match(start) and is_whole
    )


def _strict_json(data: bytes) -> bytes:
    """Python writes NaN and Infinity, which JSON does not have."""
    if (b"N" in data and b"NaN" in data) or (b"I" in data and b"Infinity" in data):
        return _TEXT_OR_NAN.sub(lambda match: match[1] or b"null", data)
    return data


def _is_one_value(data: bytes) -> bool:
    try:
        return bool(msgspec.json.decode(data, type=msgspec.Raw))
    except msgspec.DecodeError, RecursionError:
        return False


def _records_on_lines(span: Span) -> pl.DataFrame:
    data = _strict_json(span.read())
    if re.match(rb"\s*\[", data):
        data = re.sub(rb"(?m)^.*\S.*$", b'{"%s":\\g<0>}' % ITEMS.encode(), data)
    try:
        frame = pl.DataFrame() if data.isspace() else pl.read_ndjson(data, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        for number, line in enumerate(data.split(b"\n")):
            if line.strip() and not _is_one_value(line):
                raise DataError(
                    f"{span.locate(number)}: this is not one whole JSON record."
                ) from None
        raise
    return flattened(frame)


def _records_in_document(span: Span, wanted: str | None) -> tuple[pl.DataFrame, str]:
    """The rows of one JSON value, and the key that they stand under, if an object wraps them."""
    limits.check_whole(span.file.name, len(span))
    data, key = _strict_json(span.raw()), ""
    if not re.match(rb"\s*\[\s*\{", data):
        document = msgspec.json.decode(data)
        lists = dict(_lists_of_rows(document, ""))
        if "data" in lists and isinstance(lists["data"][0], list) and "columns" in document:
            rows = [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
        elif lists:
            most = max(map(len, lists.values()))
            keys = [key for key in lists if wanted or 2 * len(lists[key]) > most]
            rows = lists[key := choose_sheet(span.file.name, "list", keys, wanted)]
        else:
            rows = _grid(document) if isinstance(document, dict) else [document]
        data = msgspec.json.encode([row if isinstance(row, dict) else {ITEMS: row} for row in rows])
    return flattened(pl.read_json(data, infer_schema_length=None)), key


def _lists_of_rows(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield path, value
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _lists_of_rows(inner, f"{path}.{key}".removeprefix("."))


def _grid(document: dict[str, Any]) -> list[Any]:
    """An object of baskets, of columns or of named rows. Any other is one record."""
    cells = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in document.items()}
    if not all(isinstance(each, dict) for each in cells.values()) or len(cells) < 2:
        return [document]
    inner = dict.fromkeys(key for each in cells.values() for key in each)
    if 0 in inner and len(set(map(len, cells.values()))) > 1:
        return [{"index": name, ITEMS: basket} for name, basket in document.items()]
    if len(inner) < len(cells) and not all(str(key).isdecimal() for key in inner):
        return [{"index": name, **row} for name, row in cells.items()]
    return [{name: column.get(key) for name, column in cells.items()} for key in inner]


def open_json(text: Span, options: ReadOptions, scratch: Scratch) -> Contents:
    file, key = text.file, ""
    first, _, rest = file.read(text.start, text.start + limits.LINE_BYTES).lstrip().partition(b"\n")
    with decoding(file.name, "JSON"):
        if file.suffix in (".jsonl", ".ndjson") or (
            rest.strip() and _is_one_value(_strict_json(first))
        ):
            frames: Any = map(_records_on_lines, spans(file, text.start, text.stop))
        else:
            frame, key = _records_in_document(text, options.sheet)
            frames = [frame]
        parts, names = stored(file.name, frames, scratch)
    return Contents(parts, names, "JSON records" + f", from {key!r}" * bool(key))
