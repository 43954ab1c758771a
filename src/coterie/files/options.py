"""What a user can say about a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from coterie.errors import DataError

if TYPE_CHECKING:
    from coterie.data.table import Kind

FileLayout = Literal["table", "baskets", "text"]
DateOrder = Literal["dmy", "mdy"]

SPACES = " "  # as a separator, any run of spaces and tabs
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a flag of the command, except the last two. None leaves a matter to the file.

    A saved model gives those: the `kinds` that it knows its columns by, and the names in `id`,
    `ignore` and `categorical` that are `optional`, since later files need not have them.
    """

    id: tuple[str, ...] = ()
    item: str | None = None
    items: str | None = None
    columns: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    layout: FileLayout | None = None
    separator: str | None = None
    item_separator: str | None = None
    decimal: str | None = None
    dates: DateOrder | None = None
    header: bool | None = None
    kinds: Mapping[str, "Kind"] = field(default_factory=dict)
    optional: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in "id", "ignore", "categorical", "missing", "optional":
            object.__setattr__(self, name, _as_texts(getattr(self, name)))
        object.__setattr__(self, "columns", _as_texts(self.columns) or None)
        for name in "separator", "item_separator":
            given = getattr(self, name)
            object.__setattr__(self, name, _SEPARATOR_NAMES.get(given, given) or None)
        _require_one_of("--layout", self.layout, get_args(FileLayout))
        _require_one_of("--dates", self.dates, get_args(DateOrder))
        _require_one_of("--decimal", self.decimal, (".", ","))
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise DataError(
                f"--separator is {self.separator!r}. Give one ASCII character, 'tab' or 'space'."
            )
        if self.item and self.items:
            raise DataError("Give --item for one item a line or --items for a list, and not both.")
        if self.item and not self.id:
            raise DataError("--item needs --id, the column that says which basket a line is in.")

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option speaks of."""
        named = (*self.id, self.item, self.items, *(self.columns or ()), *self.ignore)
        return [name for name in (*named, *self.categorical) if name]


def _as_texts(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given if is_many else [given]))


def _require_one_of(flag: str, given: str | None, allowed: Sequence[str]) -> None:
    if given is not None and given not in allowed:
        raise DataError(f"{flag} is {given!r}. Give one of {', '.join(map(repr, allowed))}.")
