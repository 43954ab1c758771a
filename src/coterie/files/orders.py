"""From order lines to a row for each customer: recency, frequency and money."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import prod
from typing import Any

import polars as pl

from coterie.errors import DataError, some_of
from coterie.files import cells, codes, dates, long
from coterie.files.items import ITEM_WORDS, in_words
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, fit_in_memory
from coterie.files.plan import first_rows, make_plan, resolved
from coterie.files.text import Scratch

DAYS, ORDERS, AMOUNT = "days_since_last_order", "orders", "total_amount"
_DAY, _ORDER, _IS_SALE = " day", " order", " is sale"
_ORDER_WORDS = re.compile(
    r"(invoice|order|transaction|basket|receipt|bill) ?(id|no|number|num|key)?"
)
_MONEY_WORDS = re.compile(r"((line|order|net|sales?|total) )?(amount|total|revenue|sales|spend)")
_FACTOR_WORDS = re.compile(r"quantity|qty|units"), re.compile(r"(unit ?)?price")


def per_customer(
    contents: Contents, options: ReadOptions, scratch: Scratch
) -> tuple[Contents, ReadOptions]:
    """The table of totals, and the options to read it with, which name the columns that were used.

    A line with a negative amount is a return. It counts against the money, and is not an order.
    """
    name, (_, head) = contents.parts[0].name, first_rows(contents.parts)
    asked = options
    options = resolved(name, [*contents.names, DAYS, ORDERS, AMOUNT], options)
    options, factors = _with_columns(name, head, options)
    per, day, item = options.per, options.date, options.item
    named = {*options.columns, *options.ignore, *options.categorical, options.weight}
    others = [n for n in contents.names if n in named - {*per, item, DAYS, ORDERS, AMOUNT}]
    kinds: Any = dict.fromkeys(factors, "number") | ({day: "date"} if day else {})
    read = [*kinds, *others]
    as_they_are = [*per, options.order, item]
    plan = None
    if read:
        unused = [each for each in contents.names if each not in read]
        for_lines = replace(
            options, per=(), amount=None, date=None, order=None, as_of=None, item=None
        )
        known = {each: options.kinds[each] for each in others if each in options.kinds}
        for_lines = replace(
            for_lines,
            id=unused,
            columns=read,
            ignore=(),
            layout="table",
            weight=None,
            kinds=known and known | kinds,
        )
        plan = make_plan(replace(contents, kinds={**contents.kinds, **kinds}), for_lines)
    frames: Iterator[pl.DataFrame] = (part.cells() for part in contents.parts)
    if plan and fit_in_memory(contents.parts):
        plan, whole = plan.typed_whole(contents.parts, as_they_are)
        frames = iter([whole])
    elif plan:
        frames = (plan.typed(part, as_they_are) for part in contents.parts)
    as_of, n_later = _as_of(options), 0
    last_days: list[date] = []

    def lines() -> Iterator[pl.DataFrame]:
        nonlocal n_later
        for frame in frames:
            frame = frame.with_columns(
                codes.without_codes(c, options) for c in frame if c.dtype.is_numeric()
            )
            money = prod(pl.col(each).cast(pl.Float64).fill_nan(None) for each in factors)
            frame = frame.select(
                pl.col(per),
                pl.col(each for each in others if each in frame)
                if others
                else pl.col(per).exclude(per),
                *[long.as_items(frame[item])] if item else [],
                *[money.alias(AMOUNT)] if factors else [],  # type: ignore[union-attr]
                *[pl.col(day).cast(pl.Date).alias(_DAY)] if day else [],
                pl.col(options.order or day or per[0]).alias(_ORDER),
            )
            if as_of:
                n_later += int((frame[_DAY] > as_of).sum())
                frame = frame.filter((frame[_DAY] <= as_of).fill_null(True))
            last_days.extend(frame[_DAY].drop_nulls().top_k(1) if day else ())
            yield frame.with_columns(
                (pl.col(AMOUNT) >= 0 if factors else pl.lit(True)).fill_null(True).alias(_IS_SALE)
            )

    orders = pl.col(_ORDER).filter(_IS_SALE).drop_nulls()
    totals = [pl.col(_DAY).filter(_IS_SALE).max().alias(DAYS)] if day else []
    totals.append((orders.n_unique() if options.order or day else orders.len()).alias(ORDERS))
    totals += [pl.col(AMOUNT).sum().round(10)] if factors else []
    for each in plan.with_values(others) if plan else ():
        is_summed = plan and plan.readings[each].kind == "number" and each != options.weight
        totals.append(pl.col(each).sum() if is_summed else pl.col(each).drop_nulls().first())
    totals += [pl.col(item).filter(_IS_SALE)] if item else []

    def finish(frame: pl.DataFrame) -> pl.DataFrame:
        if not last_days:
            return frame.drop(DAYS, strict=False)
        return frame.with_columns(
            (pl.lit(as_of or max(last_days)) - pl.col(DAYS)).dt.total_days().alias(DAYS)
        )

    table = long.grouped(contents, lines(), per, totals, options, scratch, finish)
    used = {"dates": day, "orders": options.order, "amounts": options.amount, "items": item}
    remarks = [", ".join(f"{what} from {column!r}" for what, column in used.items() if column)]
    remarks += [f"days are up to {as_of or max(last_days)}"] if last_days else []
    remarks += [f"skipped {n_later:,} later lines"] * bool(n_later)
    styles = {reading.style for reading in plan.readings.values()} if plan else set()
    order = next(iter(styles & {"dmy", "mdy"}), asked.dates)
    described = f"{table.described}, totalled for each {' and '.join(map(repr, per))}"
    return (
        replace(
            table, described=described, kinds={}, remarks=[*filter(None, remarks), *table.remarks]
        ),
        replace(options, id=per, layout="table", dates=order, missing_in={}),  # type: ignore[arg-type]
    )


def _with_columns(
    name: str, head: pl.DataFrame, options: ReadOptions
) -> tuple[ReadOptions, list[str]]:
    """Options that name each column which the user left open, and the factors of the amount."""
    free = [each for each in head.columns if each not in options.per]

    def only(flag: str, found: Sequence[str]) -> str | None:
        if len(found) > 1:
            raise DataError(f"{name}: the {flag} could be {some_of(found)}. Choose with --{flag}.")
        return next(iter(found), None)

    def called(words: re.Pattern[str]) -> list[str]:
        return [each for each in free if words.fullmatch(in_words(each))]

    day = options.date or only("date", [each for each in free if _holds_dates(head[each])])
    order = options.order or only("order", [each for each in called(_ORDER_WORDS) if each != day])
    amount = options.amount or only("amount", called(_MONEY_WORDS))
    if not amount and all(len(called(words)) == 1 for words in _FACTOR_WORDS):
        amount = "*".join(called(words)[0] for words in _FACTOR_WORDS)
    given = [] if not amount else [amount] if amount in free else amount.split("*")
    factors = [
        resolved(name, head.columns, ReadOptions(items=each.strip())).items or "" for each in given
    ]
    # A name tells a reader more than a code does.
    items = sorted(called(ITEM_WORDS) + called(re.compile("description")), key=_is_code)
    if options.as_of and not day:
        raise DataError(f"{name} has no dates for --as-of. Name their column with --date.")
    item = options.item or next(iter(items), None)
    return replace(options, date=day, order=order, amount=amount, item=item), factors


def _is_code(name: str) -> bool:
    return in_words(name).endswith(("id", "no", "code", "sku"))


def _holds_dates(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype in (pl.Date, pl.Datetime)
    return bool(set(dates.styles_of(cells.tidy(column.drop_nulls().head(20)), None)) - {"time"})


def _as_of(options: ReadOptions) -> date | None:
    try:
        return date.fromisoformat(str(options.as_of)[:10]) if options.as_of else None
    except ValueError:
        raise DataError(f"--as-of is {options.as_of!r}. Write it as 2024-12-31.") from None
