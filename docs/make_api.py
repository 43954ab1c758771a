"""Writes docs/api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import coterie
from coterie import datasets

PAGE = Path(__file__).with_name("api.md")
FUNCTIONS = (coterie.cluster, coterie.read, coterie.scan, coterie.load)
DEFAULTS = (coterie.SetClusterer, coterie.TableClusterer, coterie.VectorClusterer)
ESTIMATORS = (*DEFAULTS, coterie.CABOSFV, coterie.EntropyTrend)
LISTS = ("Parameters", "Attributes", "Returns", "Raises", "Warns")

OPENING = """\
<!-- Made from the docstrings by `python docs/make_api.py`. Edit those, and not this page. -->
# Python reference

Every name is in `coterie`. The estimators follow scikit-learn's conventions, and
[Data](data.md) says what they take.

[Functions](#functions) · [Estimators](#estimators) · [Methods](#methods) ·
[Attributes](#attributes) · [Synthetic data](#synthetic-data) ·
[Errors and threads](#errors-and-threads)"""

ERRORS_AND_THREADS = """\
## Errors and threads

Bad data raises `DataError`, and a bad model file `ModelFileError`. Both are `ValueError`s. Asked
for more clusters than it can tell the rows apart into, a default warns and gives what there is.

`NUMBA_NUM_THREADS` sets the threads for clustering, and `POLARS_MAX_THREADS` those for files.
Neither changes a result. Fits may run in concurrent threads, under joblib or in a forked child.
Polars itself can hang in a forked child, so read files and call `describe` in the parent.

Kernels compile on first use, and are cached beside the package or else in the user's cache folder.
`NUMBA_CACHE_DIR` names another. With no writable folder, each process compiles anew."""


def sections(thing: object) -> dict[str, str]:
    """A numpydoc docstring by heading. The summary's is empty."""
    pieces = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return dict(zip(["", *pieces[1::2]], map(str.strip, pieces[::2]), strict=True))


def parameters(thing: object) -> list[inspect.Parameter]:
    given = inspect.signature(thing).parameters.values()
    return [each.replace(annotation=each.empty) for each in given if each.name != "self"]


def members(*classes: type) -> dict[tuple[str, object], list[type]]:
    """Each public method and property that is ours, with the classes that have it."""
    found = {}
    for owner in classes:
        for name, member in inspect.getmembers(owner):
            function = member.fget if isinstance(member, property) else member
            if name[0] != "_" and getattr(function, "__module__", "").startswith("coterie."):
                # scikit-learn wraps `transform` anew for each class.
                found.setdefault((name, inspect.unwrap(member)), []).append(owner)
    return dict(sorted(found.items(), key=lambda each: each[0][0]))


def public_datasets() -> list:
    functions = inspect.getmembers(datasets, inspect.isfunction)
    return [f for name, f in functions if name[0] != "_" and f.__module__ == datasets.__name__]


def _prose(text: str) -> str:
    return re.sub(r"^>>> .*(\n.+)*", r"```text\n\g<0>\n```", text, flags=re.MULTILINE)


def _items(text: str) -> str:
    lines = []
    for entry in re.split(r"\n(?=\S)", text):
        head, _, body = entry.partition("\n")
        names, colon, kind = head.partition(" : ")
        head = "`" + names.replace(", ", "`, `") + f"` ({kind})" if colon else head
        line = f"{head.rstrip('.')}. {' '.join(body.split())}" if body else head
        indents = {"initial_indent": "- ", "subsequent_indent": "  "}
        lines.append(textwrap.fill(line, 100, break_on_hyphens=False, **indents))
    return "\n".join(lines)


def _entry(name: str, thing: object, remark: str = "") -> Iterator[str]:
    yield f"### `{name}`"
    yield f"`{name}{inspect.Signature(parameters(thing))}`{remark}"
    for heading, text in sections(thing).items():
        if heading not in ("", "Examples"):
            yield f"**{heading}**"
        yield _items(text) if heading in LISTS else _prose(text)


def _named(owners: list[type]) -> str:
    if len(owners) == len(ESTIMATORS):
        return "every estimator"
    if set(DEFAULTS) <= set(owners):
        return ", ".join(
            ["the defaults", *(f"`{each.__name__}`" for each in owners[len(DEFAULTS) :])]
        )
    return ", ".join(f"`{each.__name__}`" for each in owners)


def _blocks() -> Iterator[str]:
    yield OPENING
    yield "## Functions"
    for function in FUNCTIONS:
        yield from _entry(function.__name__, function)
    yield "## Estimators"
    yield "The first three are the defaults, of which `cluster` chooses one."
    for each in *ESTIMATORS, coterie.SparseFeatureVector:
        yield from _entry(each.__name__, each)
    for (name, member), (owner,) in members(coterie.SparseFeatureVector).items():
        yield f"`{owner.__name__}.{name}`: {sections(member)['']}"
    yield "## Methods"
    table = ["| Name | Of | Holds |", "| --- | --- | --- |"]
    for (name, member), owners in members(*ESTIMATORS).items():
        if isinstance(member, property):
            table.append(
                f"| `{name}` | {_named(owners)} | {' '.join(sections(member)[''].split())} |"
            )
        else:
            yield from _entry(name, member, f", of {_named(owners)}")
    yield "## Attributes"
    yield "\n".join(table)
    yield "## Synthetic data"
    yield "`coterie.datasets` has the generators and measures of [the papers](papers.md)."
    for function in public_datasets():
        yield from _entry(f"datasets.{function.__name__}", function)
    yield ERRORS_AND_THREADS


def page() -> str:
    return "\n\n".join(_blocks()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
