"""The entropy-trend method by rescanning every point at every event, in fractions."""

from bisect import bisect_left
from fractions import Fraction
from math import log


def joined(points, tolerance):
    """A point is a position and the list of its rows' values."""
    kept = []
    for position, rows in points:
        if kept and (position == kept[-1][0] or position - kept[-1][0] < tolerance):
            kept[-1][1].extend(rows)
        else:
            kept.append((position, list(rows)))
    return kept


def levels(values, tolerance):
    """The (entropy, cuts) of each level of a column's tree, root first."""
    points = joined([(Fraction(value), [value]) for value in sorted(values)], tolerance)
    found = []
    while True:
        gaps = [points[i + 1][0] - points[i][0] for i in range(len(points) - 1)]
        densities = [len(points[i][1]) / gap for i, gap in enumerate(gaps)]
        entropy, cuts = 0.0, []
        for i, density in enumerate(densities):
            entropy -= len(points[i][1]) / len(values) * log(density / len(values))
            cuts.append((points[i][1][-1] + points[i + 1][1][0]) / 2)
        found.insert(0, (entropy, cuts))
        if not gaps:
            return found
        rightward = [
            i == 0 or (i < len(gaps) and densities[i] > densities[i - 1])
            for i in range(len(points))
        ]
        time = min(gap for i, gap in enumerate(gaps) if rightward[i] and not rightward[i + 1]) / 2
        moved = [
            (position + (time if right else -time), rows)
            for (position, rows), right in zip(points, rightward, strict=True)
        ]
        points = joined(moved, tolerance)


def steps(rows, tolerance):
    """The (labels, sum of entropy) after each step of the descent."""
    trees = [levels(column, tolerance) for column in zip(*rows, strict=True)]
    while any(len(tree) > 1 for tree in trees):
        max((t for t in trees if len(t) > 1), key=lambda t: t[1][0] - t[0][0]).pop(0)
        cells = [
            tuple(bisect_left(tree[0][1], value) for tree, value in zip(trees, row, strict=True))
            for row in rows
        ]
        numbers = {cell: number for number, cell in enumerate(sorted(set(cells)))}
        yield [numbers[cell] for cell in cells], sum(tree[0][0] for tree in trees)
