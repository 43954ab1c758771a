import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from coterie import DataError, read
from coterie.files.labels import labelled_frames
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from tests.files.plain import GOODS, lines, plain

NAMES = ["InvoiceNo", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Land"]


def order_lines():
    chance, rows = random.Random(0), []
    for order in range(400):
        day, who = date(2024, 1, 1) + timedelta(chance.randrange(300)), chance.randrange(90)
        sign = -1 if order % 9 == 0 else 1
        for item in chance.sample(GOODS, 3):
            count, price = sign * chance.randint(1, 9), chance.randint(1, 40) / 4
            rows.append([order, item, count, f"{day} 10:00", price, who or "", f"L{who % 3}x"])
    chance.shuffle(rows)
    return rows


@pytest.mark.parametrize("memory", ["small_parts", "little_memory"])
@pytest.mark.parametrize("as_of", [None, "2024-06-30"])
def test_totals_are_those_of_pandas(save, request, memory, as_of):
    request.getfixturevalue(memory)
    path = save(lines([NAMES, *order_lines()]))
    source = open_source([path], ReadOptions(per="customerid", as_of=as_of, ignore="Land"))
    frame = pd.read_csv(path, parse_dates=["InvoiceDate"])
    frame["day"], frame["money"] = (
        frame.InvoiceDate.dt.normalize(),
        frame.Quantity * frame.UnitPrice,
    )
    end = pd.Timestamp(as_of or frame.day.max())
    frame = frame[frame.day <= end]
    money = frame.groupby("CustomerID", sort=False).money.sum()
    sales = frame[frame.money >= 0].groupby("CustomerID")
    table = source.whole()
    found = {name: column.values for name, column in table.columns.items()}
    days = (end - sales.day.max()).dt.days.reindex(money.index)
    np.testing.assert_array_equal(found.pop("days_since_last_order"), days)
    assert list(found.pop("orders")) == list(
        sales.InvoiceNo.nunique().reindex(money.index).fillna(0)
    )
    assert list(found.pop("total_amount")) == list(money)
    bought = sales.Description.unique()
    assert plain(table.passthrough.items) == [sorted(bought.get(who, [])) for who in money.index]
    assert (found, plain(table.passthrough)["Land"]) == (
        {},
        [f"L{w % 3:.0f}x" for w in money.index],
    )
    assert f"skipped {frame.CustomerID.isna().sum()} of its lines" in source.note
    ids = [w for each in labelled_frames(source, np.zeros(len(table))) for w in each["CustomerID"]]
    assert ids == list(money.index)


def test_a_column_that_could_be_either_is_asked_about(save):
    path = save("who,placed,sent,cost\na,2024-01-01,2024-01-03,5\nb,2024-01-11,2024-01-12,7\n")
    with pytest.raises(DataError, match=r"'placed', 'sent'. Choose with --date"):
        read(path, per="who")
    assert plain(read(path, per="who", date="placed", amount="cost")) == {
        "days_since_last_order": [10, 0],
        "orders": [1, 1],
        "total_amount": [5, 7],
    }


def test_lines_with_no_date_or_order_are_counted(save):
    assert plain(read(save("who,item\na,tea\nb,jam\na,oil\n"), per="who")) == {"orders": [2, 1]}


def test_an_amount_multiplies_every_factor(save):
    assert plain(read(save("who,side\na,3\nb,4\n"), per="who", amount="side * side"))[
        "total_amount"
    ] == [9, 16]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"amount": "n"}, "--amount needs --per"),
        ({"per": "who", "amount": "n*cost"}, "no column 'cost'"),
        ({"per": "who", "amount": "item"}, "line 2: 'tea' in column 'item' is not a number"),
        ({"per": "who", "as_of": "2024-01-01"}, "no dates"),
    ],
)
def test_bad_options_get_one_error(save, options, message):
    with pytest.raises(DataError, match=message):
        read(save("who,item,n\na,tea,1\nb,jam,2\n"), **options)
