"""A table model's own assignment as SQL: encode, fill the gaps, project, and find the nearest."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from coterie.errors import DataError
from coterie.explain.sql.syntax import (
    MOST_COLUMNS,
    Cells,
    attempts,
    column,
    constants,
    double,
    is_any,
    real,
)
from coterie.methods.tables.encoding import FLAG, Encoding
from coterie.model.model import Model

ADDED_AT_ONCE = 32  # terms between parentheses, since SQLite limits an expression's depth


def exact_label(model: Model[Any]) -> tuple[list[str], str]:
    """The tables of constants, and the expression for the cluster of the row `t`."""
    tables, dendrogram = [], model.micro_clusters
    for number, look in enumerate(dendrogram.looks):
        if sum(look.projection.shape) > MOST_COLUMNS:
            raise DataError("This model has too many columns for SQL. Use the rules, or predict.")
        clusters = model.cluster_of[dendrogram.offsets[number] :][: len(look)]
        features, axes = _names("f", look.means), _names("p", look.hubs)
        means = [
            np.arange(len(look)),
            look.hub_of,
            clusters,
            look.radii,
            *look.means.T,
            *(look.means @ look.projection).T,
        ]
        tables += [
            constants(
                f"coterie_hubs_{number}", ["hub", *axes], [np.arange(look.n_hubs), *look.hubs.T]
            ),
            constants(
                f"coterie_means_{number}",
                ["mean", "hub", "cluster", "radius", *features, *axes],
                means,
            ),
        ]
    tries = [
        _nearest(dendrogram.looks[number], number, Cells(model), keeps_far)
        for number, keeps_far in attempts(dendrogram)
    ]
    return tables, f"COALESCE({', '.join(tries)}, -1)"


def _nearest(look: Any, number: int, cells: Cells, keeps_far: bool) -> str:
    """Each step gives one row. Its LIMIT also keeps the engines from repeating it in the next."""
    encoding, hubs, means = look.encoding, f"coterie_hubs_{number}", f"coterie_means_{number}"
    features, axes = _names("f", look.means), _names("p", look.hubs)

    def after(step: str, selected: Iterable[str], rest: str = "") -> str:
        return (
            "SELECT " + ",\n      ".join(selected) + f"\n    FROM ({step}\n    LIMIT 1) AS r{rest}"
        )

    def named(expressions: Iterable[str], names: Sequence[str]) -> list[str]:
        return [f"{each} AS {name}" for each, name in zip(expressions, names, strict=True)]

    scaled = "SELECT " + ",\n      ".join(named(_scaled(encoding, cells), features))
    bent = after(
        scaled,
        named(
            [
                *map(_bent, features, encoding.fences.T, strict=False),
                *(f"r.{f}" for f in features[len(encoding.numbers) :]),
            ],
            features,
        ),
    )
    known, weights = (
        _sum(f"CASE WHEN r.{f} IS NULL THEN 0 ELSE 1 END" for f in features),
        np.square(look.projection).sum(axis=1),
    )
    misfit = _sum(
        f"{real(w)} * COALESCE({_square(f)}, 0)" for f, w in zip(features, weights, strict=True)
    )
    filled = after(
        after(bent, ["r.*", f"{known} AS n_known"]),
        named((f"COALESCE(r.{f}, m.{f})" for f in features), features),
        f", {means} AS m\n    WHERE r.n_known > 0 AND (r.n_known < {len(features)} OR m.mean = 0)"
        f"\n    ORDER BY {misfit}, m.mean",
    )
    points = (
        _sum(f"{real(w)} * r.{f}" for f, w in zip(features, axis, strict=True) if w)
        for axis in look.projection.T
    )
    projected, distance = after(filled, ["r.*", *named(points, axes)]), _sum(map(_square, axes))
    by_distance = f"\n    ORDER BY {distance}, " if axes else "\n    ORDER BY "
    with_hub = after(projected, ["r.*", "m.hub"], f", {hubs} AS m{by_distance}m.hub")
    label = "m.cluster"
    if not keeps_far:
        is_near = f"SQRT({_sum(map(_square, features))}) <= m.radius"
        label = f"CASE WHEN {is_near}\n      AND NOT ({_wild(encoding)})\n      THEN m.cluster END"
    nearest = after(with_hub, [label], f", {means} AS m WHERE m.hub = r.hub{by_distance}m.mean")
    return f"(\n    {nearest}\n    LIMIT 1\n  )"


def _scaled(encoding: Encoding, cells: Cells) -> Iterator[str]:
    """Each feature of the row `t`, before its tails are bent."""
    for name, centre, scale in zip(
        encoding.numbers, encoding.centres, encoding.scales, strict=True
    ):
        if name in encoding.ticks:
            value = f"CASE WHEN {cells.is_blank(name)} THEN 0 ELSE 1 END"
        elif name in encoding.ranks:
            value = cells.code(name, encoding.ranks[name])
        else:
            value = _seconds(name) if cells.kinds[name] == "date" else cells.number(name)
        yield f"({double(value)} - {real(centre)}) / {real(scale)}"
    for name, categories in encoding.categories.items():
        for value in categories.values.tolist():
            held = is_any(column(name), categories.spellings(value))
            yield double(
                f"CASE WHEN {held} THEN {real(FLAG)} WHEN NOT {cells.is_blank(name)} THEN 0 END"
            )


def _bent(feature: str, fences: np.ndarray) -> str:
    low, high, bend = map(real, fences)
    value, tails = f"r.{feature}", ""
    for beyond, fence, side in ("<", low, "-"), (">", high, "+"):
        distance = f"{bend} * LN(1 + ABS({value} - {fence}) / {bend})"
        tails += f" WHEN {value} {beyond} {fence} THEN {fence} {side} {distance}"
    return f"CASE{tails} ELSE {value} END"


def _wild(encoding: Encoding) -> str:
    """Whether some number is wild by itself, and some number is far from the mean's."""

    def beyond(value: str, place: int, limit: float) -> str:
        low, high, _ = encoding.fences[:, place]
        return f"{value} NOT BETWEEN {real(min(low, -limit))} AND {real(max(high, limit))}"

    wild = [beyond(f"r.f{at}", at, encoding.wild[0]) for at in range(len(encoding.numbers))]
    shares = (f"CASE WHEN {test} THEN 1 ELSE {real(encoding.tame_share)} END" for test in wild)
    far = [
        beyond(f"(r.f{at} - m.f{at}) * {share}", at, encoding.wild[1])
        for at, share in enumerate(shares)
    ]
    return "\n      AND ".join(f"({_joined(tests, ' OR ') or '1 = 0'})" for tests in (wild, far))


def _seconds(name: str) -> str:
    """Since 1970, from a date's text, as the engines share no function of dates."""

    def part(start: int, length: int = 2) -> str:
        return (
            f"CAST(NULLIF(SUBSTR(CAST({column(name)} AS TEXT), {start}, {length}), '') AS BIGINT)"
        )

    early = f"CASE WHEN {part(6)} < 3 THEN 1 ELSE 0 END"  # a year from March ends in its leap day
    year, month = f"({part(1, 4)} - {early})", f"({part(6)} - 3 + 12 * {early})"
    leap_days = f"FLOOR({year} / 4.0) - FLOOR({year} / 100.0) + FLOOR({year} / 400.0)"
    days = f"365 * {year} + {leap_days} + FLOOR((153 * {month} + 2) / 5.0) + {part(9)} - 719469"
    return f"86400 * ({days}) + COALESCE(3600 * {part(12)} + 60 * {part(15)} + {part(18)}, 0)"


def _names(letter: str, matrix: np.ndarray) -> list[str]:
    return [f"{letter}{place}" for place in range(matrix.shape[1])]


def _square(name: str) -> str:
    return f"(r.{name} - m.{name}) * (r.{name} - m.{name})"


def _sum(terms: Iterable[str]) -> str:
    return _joined(list(terms), " + ") or "0"


def _joined(terms: list[str], joint: str) -> str:
    if len(terms) <= ADDED_AT_ONCE:
        return joint.join(terms)
    starts = range(0, len(terms), ADDED_AT_ONCE)
    return joint.join(f"({joint.join(terms[at : at + ADDED_AT_ONCE])})" for at in starts)
