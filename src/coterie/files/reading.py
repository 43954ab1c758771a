"""`read` and `scan`: the command's reader, from Python."""

from __future__ import annotations  # so that signatures show without the lazy imports

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from os import PathLike, fspath
from typing import TYPE_CHECKING, Concatenate

from coterie.files.options import OPTIONS, ReadOptions
from coterie.files.source import Source, open_source

if TYPE_CHECKING:
    from coterie.data.baskets import Rows
    from coterie.data.batches import Stream

PathName = str | PathLike[str]
Paths = PathName | Sequence[PathName]

_PATH = """path : path or list of paths
    Files in any format that the command reads, or a folder of Parquet."""
_TYPE_NAMES = {list[str]: "str or list of str", str: "str", int: "int", bool: "bool"}


def _taking[**Options, Result](
    options: Callable[Options, ReadOptions],
) -> Callable[[Callable[[Source], Result]], Callable[Concatenate[Paths, Options], Result]]:
    """Turns a function of a source into one of a path and the options, and documents those."""

    def decorate(use: Callable[[Source], Result]) -> Callable[Concatenate[Paths, Options], Result]:
        @wraps(use)
        def opened(path: Paths, *args: Options.args, **given: Options.kwargs) -> Result:
            paths = [path] if isinstance(path, str | PathLike) else path
            return use(open_source([fspath(each) for each in paths], options(*args, **given)))

        keywords = [inspect.signature(options).parameters[name] for name in OPTIONS]
        first = inspect.Parameter("path", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        shown = [each.replace(annotation=each.empty) for each in keywords]
        opened.__signature__ = inspect.Signature([first, *shown])  # type: ignore[attr-defined]
        entries = [
            f"{name} : {_TYPE_NAMES[about['takes']]}, optional\n    {about['help']}"
            for name, about in OPTIONS.items()
        ]
        parameters = re.sub(r"--(\w+)", r"`\1`", "\n".join([_PATH, *entries]))
        opened.__doc__ = (use.__doc__ or "").replace("{parameters}", parameters)
        return opened

    return decorate


@_taking(ReadOptions)
def read(source: Source) -> Rows:
    """Read files into memory, as the command reads them.

    What the options leave open is found from the file, or a `DataError` names the one to give.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Table or Baskets of n_rows rows, which any estimator takes as it is.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "orders.csv")
    ...     _ = path.write_text("order,product\\n1,tea\\n2,jam\\n1,milk\\n")
    ...     list(read(path, id="order", item="product"))
    [['tea', 'milk'], ['jam']]
    """
    return source.whole()


@_taking(ReadOptions)
def scan(source: Source) -> Stream:
    """Open files that may be larger than memory, to be read in batches for each pass over them.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Stream
        Any estimator takes it. Its labels wait on disk, and `numpy.asarray` loads them.
    """
    return source.stream()
