"""From order lines to a row for each customer: recency, frequency and money."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import reduce
from operator import mul
from typing import Any

import polars as pl

from coterie.data import dates
from coterie.errors import DataError, some_of
from coterie.files import cells, codes, long
from coterie.files.items import ITEM_WORDS, in_words
from coterie.files.names import resolved, spelled
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, fit_in_memory
from coterie.files.plan import Plan, first_rows
from coterie.files.text import Scratch

DAYS, ORDERS, AMOUNT = "days_since_last_order", "orders", "total_amount"
_DECIMALS = 8  # so that an order and its return add up to 0
_ORDER_WORDS = re.compile(
    r"(invoice|order|transaction|basket|receipt|bill) ?(id|no|number|num|key)?"
)
_MONEY_WORDS = re.compile(r"((line|order|net|sales?|total) )?(amount|total|revenue|sales|spend)")
_FACTOR_WORDS = re.compile(r"quantity|qty|units"), re.compile(r"(unit ?)?price")


def per_customer(
    contents: Contents, options: ReadOptions, scratch: Scratch
) -> tuple[Contents, ReadOptions]:
    """The table of totals, and the options to read it with, which name the columns that were used.

    Other columns that the options name are summed if they are numbers, and else taken once.
    """
    name, (first, head) = contents.parts[0].name, first_rows(contents.parts)
    options = resolved(name, [*contents.names, DAYS, ORDERS, AMOUNT], options)
    options, factors = _with_columns(name, head, options)
    per, day, item, as_of = options.per, options.date, options.item, _as_of(options)
    named = {*options.columns, *options.ignore, *options.categorical, options.weight}
    others = [n for n in contents.names if n in named - {*per, item, DAYS, ORDERS, AMOUNT}]
    kinds = dict.fromkeys(factors, "number") | ({day: "date"} if day else {})
    plan = Plan(replace(options, kinds={}), [*kinds], [n for n in others if n not in kinds])
    plan = plan.learnt(
        contents, dict.fromkeys(options.categorical, "category") | kinds, first, head
    )
    others, unparsed = plan.with_values(others), [*per, options.order, item]
    frames: Any = (plan.typed(part, unparsed) for part in contents.parts)
    if fit_in_memory(contents.parts):
        plan, whole = plan.typed_whole(contents.parts, unparsed)
        frames = [whole]
    last_days: list[date] = []
    n_later = 0

    def lines() -> Iterator[pl.DataFrame]:
        nonlocal n_later
        for frame in frames:
            frame = _as_lines(codes.without_codes(frame, options), options, factors, others)
            if as_of:
                n_later += int((frame[DAYS] > as_of).sum())
                frame = frame.filter((frame[DAYS] <= as_of).fill_null(True))
            last_days.extend(frame[DAYS].drop_nulls().top_k(1))
            yield frame

    def finish(frame: pl.DataFrame) -> pl.DataFrame:
        end = pl.lit(as_of or max(last_days, default=None), pl.Date)
        frame = frame.with_columns((end - pl.col(DAYS)).dt.total_days().alias(DAYS))
        return frame.drop([DAYS] * (not day) + [AMOUNT] * (not factors))

    summed = [n for n in others if plan.readings[n].kind == "number" and n != options.weight]
    table = long.grouped(
        contents, lines(), per, _totals(options, others, summed), options, scratch, finish
    )
    used = {"dates": day, "orders": options.order, "amounts": options.amount, "items": item}
    remarks = [f"{what} from {column!r}" for what, column in used.items() if column]
    remarks += [f"days are up to {as_of or max(last_days)}"] if last_days else []
    remarks += [f"skipped {n_later:,} later lines"] * bool(n_later)
    described = f"{table.described}, totalled for each {some_of(per)}"
    table = replace(table, described=described, kinds={}, remarks=[*remarks, *table.remarks])
    options = replace(options, missing_in={}, not_missing_in={})  # a total of 99 is no code
    return table, replace(options, id=per, layout="table", dates=plan.date_order)


def _as_lines(
    frame: pl.DataFrame, options: ReadOptions, factors: Sequence[str], others: Sequence[str]
) -> pl.DataFrame:
    """With no column of orders, an order is all of a customer's lines at one time."""
    numbers = (pl.col(each).cast(pl.Float64).fill_nan(None) for each in factors)
    return frame.select(
        *options.per,
        *others,
        *[long.as_items(frame[options.item])] if options.item else [],
        (pl.col(options.date) if options.date else pl.lit(None)).cast(pl.Date).alias(DAYS),
        pl.col(options.order or options.date or options.per[0]).alias(ORDERS),
        reduce(mul, numbers, pl.lit(1.0)).alias(AMOUNT),
    )


def _totals(options: ReadOptions, others: Sequence[str], summed: Sequence[str]) -> list[pl.Expr]:
    """A line with a negative amount is a return. It counts against the money, and is no order."""
    is_sale = (pl.col(AMOUNT) >= 0).fill_null(True)
    orders = pl.col(ORDERS).filter(is_sale).drop_nulls()
    return [
        pl.col(DAYS).filter(is_sale).max(),
        orders.n_unique() if options.order or options.date else orders.len(),
        pl.col(AMOUNT).sum().round(_DECIMALS),
        *(pl.col(n).sum() if n in summed else pl.col(n).drop_nulls().first() for n in others),
        *([pl.col(options.item).filter(is_sale)] if options.item else []),
    ]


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
    factors = [spelled(name, head.columns, each.strip()) for each in given]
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
