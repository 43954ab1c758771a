"""Reads a rule as a person would, from its words alone, and applies it to plain rows."""

import operator
import re

import pandas as pd

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def rows_meeting(rule, data):
    """For a frame, or a list of lists of items."""
    if isinstance(data, pd.DataFrame):
        data = [dict(zip(data, row, strict=True)) for row in zip(*map(_cells, data.items()))]  # noqa: B905
    return [all(_holds(clause, row) for clause in rule.split(" and ")) for row in data]


def _cells(named):
    """A float32 is the number that it prints as."""
    _, series = named
    return [float(str(x)) for x in series.to_numpy()] if series.dtype == "float32" else list(series)


def _holds(text, row):
    if text == "every row":
        return True
    if " or " in text:
        return any(_holds(term, row) for term in text.strip("()").split(" or "))
    if found := re.fullmatch(r"at least (\d) of \{(.*)\}", text):
        return sum(_holds(term, row) for term in found[2].split(", ")) >= int(found[1])
    return _basket_holds(text, set(row)) if isinstance(row, list) else _record_holds(text, row)


def _basket_holds(text, items):
    if found := re.fullmatch(r"has (any|none|at least (\d)) of \{(.*)\}", text):
        count = len(items & set(found[3].split(", ")))
        return not count if found[1] == "none" else count >= int(found[2] or 1)
    if found := re.fullmatch(r"has (at least |at most |(\d+) to |)(\d+) items?", text):
        bound = int(found[3])
        fewest = 0 if found[1] == "at most " else int(found[2] or bound)
        return len(items) >= fewest and (found[1] == "at least " or len(items) <= bound)
    verb, item = text.split(" ", 1)
    return (item in items) == {"has": True, "lacks": False}[verb]


def _record_holds(text, row):
    if found := re.fullmatch(r"(\w+) is (not )?(?:one of \{(.*)\}|(.*))", text):
        cell = row[found[1]]
        spelled = "missing" if pd.isna(cell) else str(cell).lower().removesuffix(".0")
        return (spelled in (found[3] or found[4]).lower().split(", ")) != bool(found[2])
    words = re.split(r" ([<>]=?) ", text)
    cell = next(row[word] for word in words if word in row)
    if pd.isna(cell):
        return False
    read = pd.Timestamp if isinstance(cell, pd.Timestamp) else float
    values = [cell if word in row else read(word) for word in words[::2]]
    return all(SIGNS[sign](*values[at : at + 2]) for at, sign in enumerate(words[1::2]))
