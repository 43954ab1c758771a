"""The model file: one format for all four estimators. `docs/model-file.md` describes it."""

import hashlib
import os
import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from coterie import methods
from coterie.atomic import replacing
from coterie.errors import ModelFileError

if TYPE_CHECKING:
    from coterie.base import Clusterer

MAGIC = b"COTERIE\n"
VERSION = 1
HEADER = struct.Struct("<8sIQ32s")  # magic, version, the body's length, and its SHA-256


def save(model: "Clusterer", path: str | os.PathLike[str]) -> None:
    from coterie.record import encode

    body = encode(model)
    with replacing(path) as file:
        file.write(HEADER.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()))
        file.write(body)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote. It runs no code from the file.

    Raises `ModelFileError`, a `ValueError`, if the file is damaged, foreign or too new.
    """
    return load_as(methods.estimator, path)


def load_as(classes: methods.Classes, path: str | os.PathLike[str]) -> Any:
    body = _checked_body(Path(path))
    from coterie.record import decode  # after the checks, which need no heavy library

    try:
        return decode(body, classes)
    except (ValueError, TypeError, ArithmeticError, RecursionError, msgspec.DecodeError) as error:
        raise ModelFileError(f"{path} is not a sound model: {error}") from None


def _checked_body(path: Path) -> bytes:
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
    return body
