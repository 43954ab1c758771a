"""Arrays and Python values as MessagePack holds them."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal
from uuid import UUID

import msgspec
import numpy as np

from coterie.data.state import require

MOST_EMPTY = 1 << 24  # an empty array's other sides take no bytes, so they need their own limit


class _Array(msgspec.Struct, array_like=True):
    dtype: Literal["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "O"]
    shape: list[int]
    content: bytes | list[Any]


def pack_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    if array.dtype == object:
        return _Array("O", list(array.shape), [pack_value(value) for value in array])
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return _Array(array.dtype.str[1:], list(array.shape), little_endian.tobytes())


def unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, content = msgspec.structs.astuple(msgspec.convert(packed, _Array))
    require(isinstance(content, list) == (dtype == "O"), "content that suits the array's type")
    require(all(0 <= side <= max(len(content), MOST_EMPTY) for side in shape), "a sound shape")
    if dtype == "O":
        return np.fromiter(map(unpack_value, content), object, len(content)).reshape(shape)
    return np.frombuffer(content, f"<{dtype}").reshape(shape).astype(dtype)


# Values that MessagePack has no type for are a tag and text. A datetime is also a date.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "int": (int, hex, lambda text: int(text, 16)),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: str(span // timedelta.resolution),
        lambda text: int(text) * timedelta.resolution,
    ),
    "decimal": (Decimal, str, Decimal),
    "fraction": (
        Fraction,
        lambda value: f"{value.numerator}/{value.denominator}",
        lambda text: Fraction(*map(int, text.split("/"))),
    ),
    "uuid": (UUID, str, UUID),
}
_CONTAINERS = {"tuple": tuple, "frozenset": frozenset, "list": list}


def pack_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (str, bytes, bool, float):
        return value
    if type(value) is int and abs(value) < 1 << 63:
        return value
    if isinstance(value, range):
        return ["range", value.start, value.stop, value.step]
    if isinstance(value, Mapping):
        return ["dict", *map(pack_value, value.items())]
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return [tag, *map(pack_value, value)]
    for tag, (kind, spell, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return [tag, spell(value)]
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "__iter__") and not _is_hashable(value):  # such as a frame's `columns`
        return pack_value(list(value))
    raise ValueError(
        f"A model file cannot hold the {type(value).__name__} {value!r:.60}. "
        "Fit on items that are text, numbers, dates, or tuples of these."
    )


def _is_hashable(value: Any) -> bool:
    return type(value).__hash__ is not None


def unpack_value(packed: Any) -> Any:
    match packed:
        case None | str() | bytes() | int() | float():
            return packed
        case ["range", int(start), int(stop), int(step)]:
            return range(start, stop, step)
        case ["dict", *pairs]:
            return dict(map(unpack_value, pairs))
        case [str(tag), *values] if tag in _CONTAINERS:
            return _CONTAINERS[tag](map(unpack_value, values))
        case [str(tag), str(text)] if tag in _AS_TEXT:
            return _AS_TEXT[tag][2](text)
    raise ValueError("expected a known kind of value")
