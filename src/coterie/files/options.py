"""What a user can say about a file. The flags, the keywords and their help all come from here."""

from __future__ import annotations  # so that signatures show without the lazy imports

# ruff: noqa: RUF009 (`_option` makes a field)
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from coterie.errors import DataError

if TYPE_CHECKING:
    from coterie.data.schema import Schema
    from coterie.data.table import Kind

FileLayout = Literal["table", "baskets", "text"]
DateOrder = Literal["dmy", "mdy"]
Names = Sequence[str]  # one name will do

SPACES = " "  # as a separator, any run of spaces and tabs
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}
_CHOICES = {"layout": get_args(FileLayout), "dates": get_args(DateOrder), "decimal": (".", ",")}


def _option(takes: Any, metavar: str, help: str, remembered: bool = False) -> Any:
    """A model remembers the options that say what rows mean, and not how one file was saved."""
    about = {"takes": takes, "metavar": metavar, "help": help, "remembered": remembered}
    return field(default=() if takes == list[str] else None, metadata=about)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves a matter to the file."""

    id: Names = _option(list[str], "COLUMN", "Names a row, or with --item a basket.", True)
    item: str | None = _option(str, "COLUMN", "Holds one item a line, in a long table.", True)
    items: str | None = _option(str, "COLUMN", "Holds a list, such as Action|Comedy.", True)
    text: str | None = _option(str, "COLUMN", "Holds the text to cluster by.", True)
    columns: Names = _option(list[str], "A,B", "Form clusters from these columns only.")
    ignore: Names = _option(list[str], "A,B", "Columns that only describe the clusters.", True)
    categorical: Names = _option(list[str], "A,B", "Columns whose numbers are codes.", True)
    weight: str | None = _option(str, "COLUMN", "Holds how much each row counts.", True)
    per: Names = _option(list[str], "COLUMN", "Total order lines into a row for each.", True)
    amount: str | None = _option(str, "A*B", "For --per: a line's money, or its factors.", True)
    date: str | None = _option(str, "COLUMN", "For --per: the date of a line.", True)
    order: str | None = _option(str, "COLUMN", "For --per: the order that a line is in.", True)
    as_of: Any = _option(str, "DATE", "For --per: the day to count back from. By default the last.")
    missing: Any = _option(list[str], "CODE", "More codes for a missing value.", True)
    not_missing: Any = _option(list[str], "CODE", "Codes such as NA or -99 that are values.", True)
    sheet: str | None = _option(str, "NAME", "The sheet, SQLite table or array to read.")
    encoding: str | None = _option(str, "NAME", "Of text. By default UTF-8, or UTF-16 if marked.")
    layout: FileLayout | None = _option(str, "KIND", "table, baskets or text.", True)
    separator: str | None = _option(str, "CHAR", "Between fields: a character, tab or space.")
    item_separator: str | None = _option(str, "CHAR", "Between the items in a cell.", True)
    decimal: str | None = _option(str, "CHAR", "The decimal mark: . or ,")
    dates: DateOrder | None = _option(str, "ORDER", "dmy or mdy.", True)
    header: bool | None = _option(bool, "", "Whether the first row names the columns.")
    header_rows: int | None = _option(int, "N", "How many rows name the columns.")
    skip_rows: int | None = _option(int, "N", "How many lines stand above the table.")
    footer_rows: int | None = _option(int, "N", "How many rows below the table are not data.")
    transpose: bool | None = _option(bool, "", "Cluster the columns, and not the rows.", True)

    # A model gives the rest. Each column's own codes were found in the file that it was fitted on.
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    is_exact: bool = False  # a model of format 1 tells Male from male
    is_layout_remembered: bool = False
    optional: Names = ()  # columns that the options name, and that later files need not have
    missing_in: Mapping[str, list[str]] | None = None
    not_missing_in: Mapping[str, Sequence[str]] | None = None

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        for each in fields(self):
            given, flag = getattr(self, each.name), flag_of(each.name)
            if each.default == ():
                is_many = isinstance(given, Iterable) and not isinstance(given, str)
                put(each.name, tuple(map(str, given if is_many else {given} - {None})))
            elif each.name.endswith("separator"):
                put(each.name, _SEPARATOR_NAMES.get(given, given) or None)
            elif each.metadata.get("takes") is int and (given or 0) < 0:
                raise DataError(f"{flag} is {given}. Give a count of 0 or more.")
            elif given is not None and given not in (allowed := _CHOICES.get(each.name, [given])):
                raise DataError(
                    f"{flag} is {given!r}. Give one of {', '.join(map(repr, allowed))}."
                )
        if self.header_rows is not None:
            put("header", self.header_rows > 0)
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise DataError(
                f"--separator is {self.separator!r}. Give one ASCII character, 'tab' or 'space'."
            )
        if self.item and self.items:
            raise DataError("Give --item for one item a line or --items for a list, and not both.")
        if self.text and (self.item or self.items or self.per):
            raise DataError("--text does not go with --item, --items or --per. Give one of them.")
        if self.item and not (self.id or self.per):
            raise DataError("--item needs --id, the column that says which basket a line is in.")
        for name in () if self.per else ("amount", "date", "order", "as_of"):
            if getattr(self, name):
                raise DataError(f"{flag_of(name)} needs --per, the column that names a customer.")

    @classmethod
    def like(cls, remembered: Mapping[str, Any], schema: Schema, **given: Any) -> Self:
        """Options that read new rows as a model's were read, unless `given` lays them out anew."""
        known = {name: value for name, value in remembered.items() if name in REMEMBERED}
        if given.keys() & {"item", "items", "text", "per", "layout"}:
            known = {name: value for name, value in known.items() if "missing" in name}
        # So a few new rows are not searched for codes of their own. A frame showed nothing of NA.
        known.setdefault("missing_in", schema.conventions.nines)
        known.setdefault("not_missing_in", {} if remembered else None)
        spare = ["ignore", "categorical", *(() if "item" in known else ["id"])]
        optional = [column for name in spare for column in known.get(name, ())]
        optional += [known["weight"]] if "weight" in known else []
        kinds = dict(zip(schema.names, schema.kinds, strict=True)) if schema.form != "items" else {}
        known["is_layout_remembered"] = "layout" in known
        return cls(
            **known | given, kinds=kinds, optional=optional, is_exact=not schema.folds_spelling
        )

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option speaks of."""
        given = (getattr(self, key) for key in COLUMN_OPTIONS)
        return [
            name for each in given if each for name in ([each] if isinstance(each, str) else each)
        ]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


OPTIONS = {each.name: each.metadata for each in fields(ReadOptions) if each.metadata}
REMEMBERED = (*(n for n in OPTIONS if OPTIONS[n]["remembered"]), "missing_in", "not_missing_in")
COLUMN_OPTIONS = [name for name, about in OPTIONS.items() if about["metavar"] in ("COLUMN", "A,B")]
