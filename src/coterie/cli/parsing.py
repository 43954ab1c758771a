"""Options whose values have parts."""

from collections.abc import Callable

from typer import BadParameter


def _parsed[T](read: Callable[[], T], flag: str, text: str, example: str) -> T:
    try:
        return read()
    except ValueError:
        raise BadParameter(f"{text!r} is not as in {example}.", param_hint=flag) from None


def cluster_counts(text: str) -> int | range:
    """A number, or a range with both its ends."""

    def read() -> int | range:
        fewest, *most = map(int, text.replace("..", "-").split("-", 1))
        if not 1 <= fewest <= max(most, default=fewest):
            raise ValueError
        return range(fewest, most[0] + 1) if most else fewest

    return _parsed(read, "--clusters", text, "5 or 4-8")


def size(text: str) -> float:
    """A count of rows, or a share of them."""

    def read() -> float:
        if text.isdecimal():
            return int(text)
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)

    return _parsed(read, "--min-cluster-size", text, "50, 0.03 or 3%")


def column_weights(texts: list[str]) -> dict[str, float]:
    def read(text: str) -> dict[str, float]:
        *earlier, last = text.split("=")  # each middle part is a weight, a comma and a name
        first, *middles = earlier
        pairs = [middle.split(",", 1) for middle in middles]
        names, weights = [first, *(name for _, name in pairs)], [*(w for w, _ in pairs), last]
        return dict(zip(names, map(float, weights), strict=True))

    found: dict[str, float] = {}
    for text in texts:
        found |= _parsed(lambda: read(text), "--column-weights", text, "spend=2,age=0.5")  # noqa: B023
    return found


def numbers(text: str) -> list[int]:
    return _parsed(lambda: [int(each) for each in text.split(",")], "--combine", text, "3,6")


def named(text: str) -> tuple[int, str]:
    def read() -> tuple[int, str]:
        number, name = text.split("=", 1)
        return int(number), name

    return _parsed(read, "--rename", text, "0=VIP")
