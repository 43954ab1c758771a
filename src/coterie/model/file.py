"""The model file: one format for all methods. `docs/model-file.md` describes it."""

import hashlib
import os
import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from coterie.errors import ModelFileError
from coterie.files.atomic import replacing

if TYPE_CHECKING:
    from coterie.model.model import Model

MAGIC = b"COTERIE\n"
VERSION = 2
HEADER = struct.Struct("<8sIQ32s")  # magic, version, the body's length, and its SHA-256

# What decoding raises for a record that is not what its format says.
_UNSOUND = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    msgspec.DecodeError,
)


def save(model: Model[Any], path: str | os.PathLike[str]) -> None:
    from coterie.model.record import encode

    body = encode(model)
    with replacing(path) as file:
        file.write(HEADER.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()))
        file.write(body)


def load(path: str | os.PathLike[str]) -> Model[Any]:
    body, version = _checked_body(Path(path))
    from coterie.model.record import decode  # after the checks, which need no heavy library

    try:
        return decode(body, version)
    except _UNSOUND as error:
        raise ModelFileError(f"{path} is not a sound model: {error}") from None


def _checked_body(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as file:
        header = file.read(HEADER.size)
        if not header.startswith(MAGIC):
            raise ModelFileError(f"{path} is not a coterie model file.")
        damaged = ModelFileError(f"{path} is damaged or cut short. Fit or copy the model again.")
        if len(header) < HEADER.size:
            raise damaged
        _, version, length, digest = HEADER.unpack(header)
        if version > VERSION:
            raise ModelFileError(
                f"{path} has format version {version}, and this coterie reads up to {VERSION}. "
                "Upgrade coterie."
            )
        body = file.read()
    if not version or len(body) != length or hashlib.sha256(body).digest() != digest:
        raise damaged
    return body, version
