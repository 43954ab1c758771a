"""Rows as plain Python values, and small files to make them from."""

import random

from coterie.data.baskets import Baskets

GOODS = ["whole milk", "bread", "eggs", "jam", "green tea", "rice", "salt", "figs", "oil", "soap"]


def plain(rows):
    """A list of sorted items for each basket, or a list of values for each column."""
    if isinstance(rows, Baskets):
        return [sorted(basket) for basket in rows]
    return {name: values_of(column) for name, column in rows.columns.items()}


def values_of(column):
    if column.kind == "category":
        return [None if code < 0 else column.categories.values[code] for code in column.values]
    return [None if value != value else value for value in column.values.tolist()]


def baskets(count=40, sizes=(1, 6), goods=GOODS, seed=0):
    chance = random.Random(seed)
    return [chance.sample(goods, chance.randint(*sizes)) for _ in range(count)]


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def people(count=30):
    """A header and rows of a name, a category, a whole number and a real one."""
    rows = [[f"p{i}", ["north", "south", "east"][i % 3], 20 + i, i + 0.25] for i in range(count)]
    return [["name", "region", "age", "score"], *rows]


def by_column(table):
    return {name: [row[at] for row in table[1:]] for at, name in enumerate(table[0])}
