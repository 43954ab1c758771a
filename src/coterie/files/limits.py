"""How much is read at once, and how much is refused. docs/files.md states the limits."""

from coterie.errors import DataError

MIB = 1 << 20

HEAD_BYTES = MIB // 4  # thousands of ordinary lines: enough to show a layout and the kinds
LINE_BYTES = 8 * MIB  # the longest line, and the most text that is parsed in one call
BATCH_BYTES = 48 * MIB  # parsed; a fit holds a few copies of a batch and stays under 1 GB
MEMORY_BYTES = 192 * MIB  # parsed; a million rows of 25 numbers are still one batch
NUMBER_BYTES = 8

MOST_COLUMNS = 100_000  # a table of every human gene has 60,000
WHOLE_FILE_BYTES = 2048 * MIB  # unpacked, for the formats that cannot be read in parts
SHEET_CELLS = 50_000_000  # a million rows of 50 columns, which take gigabytes to load

# Text packs 3 to 50 times, and a file made to fill a disk about 1,000 times.
PACKING_RATIO = 400
ANY_RATIO_BYTES = 256 * MIB


def check_width(name: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise DataError(
            f"{name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save wide, sparse data as baskets or as a SciPy .npz file."
        )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, PACKING_RATIO * packed):
        raise DataError(
            f"{name} unpacks to more than {PACKING_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it first."
        )


def check_whole(name: str, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise DataError(
            f"{name} holds {size // MIB:,} MiB, and the limit for its format is "
            f"{WHOLE_FILE_BYTES // MIB:,} MiB. Save it as Parquet or CSV."
        )


def check_sheet(name: str, height: int, width: int) -> None:
    if height * width > SHEET_CELLS:
        raise DataError(
            f"{name} has a sheet of {height:,} rows and {width:,} columns, and the limit is "
            f"{SHEET_CELLS:,} cells. Delete far cells, or use CSV."
        )
