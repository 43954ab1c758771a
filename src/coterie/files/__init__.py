"""Reading the files that people have, and writing labels beside their rows."""

from collections.abc import Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING

from coterie.files.labels import check_output, write_labels
from coterie.files.options import DateOrder, FileLayout, ReadOptions
from coterie.files.source import Source, open_source

if TYPE_CHECKING:
    from coterie.data.baskets import Baskets
    from coterie.data.table import Table

__all__ = [
    "ReadOptions",
    "Source",
    "check_output",
    "open_source",
    "read",
    "write_labels",
]

PathName = str | PathLike[str]
Names = str | Sequence[str]


def read(
    path: PathName | Sequence[PathName],
    *,
    id: Names = (),
    item: str | None = None,
    items: str | None = None,
    columns: Names | None = None,
    ignore: Names = (),
    categorical: Names = (),
    sheet: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    encoding: str | None = None,
    layout: FileLayout | None = None,
    separator: str | None = None,
    item_separator: str | None = None,
    decimal: str | None = None,
    dates: DateOrder | None = None,
    header: bool | None = None,
) -> "Table | Baskets":
    """Read a file, several files or a folder of Parquet into memory, as the command reads them.

    Parameters
    ----------
    path : path or list of paths
        CSV, TSV, text, Excel, Parquet, JSON Lines, ARFF, libsvm, .npy or .npz, packed or not.
    id : str or list of str
        The columns that name a row, or with `item` a basket. They never form clusters.
    item : str
        The column of a long table that holds one item a line.
    items : str
        The column that holds a list of items, such as ``Action|Comedy``.
    columns, ignore : str or list of str
        The columns that form clusters, or that only describe them.
    categorical : str or list of str
        Columns to read as categories, even if they hold numbers.
    sheet : str
        The sheet of a workbook, or the array of an .npz file. By default the active sheet.
    missing : str, number or list of them
        More codes for a missing value, such as -200.
    encoding : str
        Of text. By default UTF-8.
    layout : {"table", "baskets", "text"}
    separator, item_separator : str
        Between the fields of a line, and between the items of an `items` cell.
    decimal : {".", ","}
    dates : {"dmy", "mdy"}
    header : bool
        These six are found from the file. A `DataError` names the one that it leaves open.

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
    options = ReadOptions(
        id=id,  # type: ignore[arg-type]
        item=item,
        items=items,
        columns=columns,  # type: ignore[arg-type]
        ignore=ignore,  # type: ignore[arg-type]
        categorical=categorical,  # type: ignore[arg-type]
        sheet=sheet,
        missing=missing,  # type: ignore[arg-type]
        encoding=encoding,
        layout=layout,
        separator=separator,
        item_separator=item_separator,
        decimal=decimal,
        dates=dates,
        header=header,
    )
    paths = [path] if isinstance(path, str | PathLike) else path
    return open_source([fspath(each) for each in paths], options).whole()
