"""Processor instructions for kernels: bit counts, and arithmetic on a whole cache line.

numba leaves short loops scalar and keeps their sums in memory. A *line* is 64 bytes of an array's
elements held in registers, which LLVM lowers to whatever the machine has. Nothing checks bounds.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic, models, overload, register_model

LINE_BITS = 512
LINE_WORDS = 8  # of 64 bits
LANES = 16  # of 32 bits
# Rows so far apart swap single lanes, then pairs, then halves. Each is one instruction.
_TRANSPOSING = (
    (1, ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15])),
    (2, ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15])),
    (4, ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])),
)


class _Line(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Line({element})")


@register_model(_Line)
class _LineModel(models.PrimitiveModel):
    def __init__(self, manager: Any, line: _Line) -> None:
        element = manager.lookup(line.element).get_value_type()
        super().__init__(manager, line, ir.VectorType(element, LINE_BITS // line.element.bitwidth))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    first = builder.gep(
        context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]]
    )
    return builder.bitcast(first, context.get_value_type(_Line(array.dtype)).as_pointer())


@intrinsic
def load_line(typing: Any, array: Any, first: Any) -> Any:
    """The line that starts at `array.flat[first]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _Line(array.dtype)(array, types.int64), generate


def _load_some(builder: Any, address: Any, n_lanes: int, count: Any) -> Any:
    line, lanes = ir.VectorType(ir.FloatType(), n_lanes), ir.VectorType(int32_t, n_lanes)
    bound = _spread(builder, lanes, builder.trunc(count, int32_t))
    mask = builder.icmp_signed("<", lanes([*range(n_lanes)]), bound)
    kind = ir.FunctionType(line, [voidptr_t, int32_t, mask.type, line])
    function = get_or_insert_function(builder.module, kind, f"llvm.masked.load.v{n_lanes}f32.p0")
    return builder.call(
        function, [builder.bitcast(address, voidptr_t), int32_t(4), mask, line(None)]
    )


@intrinsic
def load_some(typing: Any, array: Any, first: Any, count: Any) -> Any:
    """Up to `count` float32 from `array.flat[first]`, and then zeros. It reads no others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return _load_some(builder, address, LANES, arguments[2])

    return _Line(types.float32)(array, types.int64, types.int64), generate


@intrinsic
def transpose_eight(
    typing: Any, matrix: Any, starts: Any, lane: Any, column: Any, count: Any, tile: Any
) -> Any:
    """`tile[column + j, lane + i] = matrix.flat[starts[lane + i] + column + j]`, eight by eight.

    Both hold float32, and each row of the tile is a line. From `count` on, `j` gives zeros.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, firsts, target = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (0, 1, 5)
        )
        lane, column, count = arguments[2:5]
        source, firsts = builder.gep(source, [column]), builder.gep(firsts, [lane])
        starts = (builder.load(builder.gep(firsts, [int32_t(at)])) for at in range(8))
        rows = [_load_some(builder, builder.gep(source, [each]), 8, count) for each in starts]
        for step, picks in _TRANSPOSING:
            for at in (at for at in range(8) if not at & step):
                pair, masks = (rows[at], rows[at + step]), map(ir.VectorType(int32_t, 8), picks)
                rows[at], rows[at + step] = (builder.shuffle_vector(*pair, each) for each in masks)
        target = builder.gep(target, [builder.add(builder.mul(column, column.type(LANES)), lane)])
        for at, row in zip((0, 2, 1, 3, 4, 6, 5, 7), rows, strict=True):
            address = builder.gep(target, [int32_t(at * LANES)])
            builder.store(row, builder.bitcast(address, row.type.as_pointer()), align=4)

    return types.void(matrix, starts, types.int64, types.int64, types.int64, tile), generate


@intrinsic
def store_line(typing: Any, array: Any, first: Any, line: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.int64, _Line(array.dtype)), generate


@intrinsic
def prefetch_line(typing: Any, array: Any, first: Any) -> Any:
    """Start to fetch a line into the cache. It is harmless past the end of the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, to_keep, as_data = int32_t(0), int32_t(3), int32_t(1)
        builder.call(function, [address, to_read, to_keep, as_data])

    return types.void(array, types.int64), generate


def _spread(builder: Any, kind: Any, value: Any) -> Any:
    line = builder.insert_element(kind(None), value, int32_t(0))
    return builder.shuffle_vector(line, line, ir.VectorType(int32_t, kind.count)(None))


@intrinsic
def line_of(typing: Any, value: Any) -> Any:
    """A line with this value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, context.get_value_type(signature.return_type), arguments[0])

    return _Line(value)(value), generate


def _define(symbol: Any, on_integers: str, on_floats: str = "") -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        instruction = on_floats if isinstance(left.element, types.Float) else on_integers
        return left(left, right), lambda _, builder, __, pair: getattr(builder, instruction)(*pair)

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, _Line) and left == right:
            return lambda left, right: apply(left, right)


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total` in float32, as one instruction where the machine has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
        function = get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(function, arguments)

    return left(left, right, total), generate


@intrinsic
def where_less(typing: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return chosen(left, right, chosen, otherwise), generate


def _lesser(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", right, left), right, left)


@intrinsic
def lesser_lanes(typing: Any, left: Any, right: Any) -> Any:
    """The lesser float of each lane. A NaN on the right is passed over."""
    return left(left, right), lambda _, builder, __, pair: _lesser(builder, *pair)


def _folded(builder: Any, line: Any, join: Any) -> Any:
    while half := line.type.count // 2:
        picks = (ir.VectorType(int32_t, half)([*range(at, at + half)]) for at in (0, half))
        line = join(*(builder.shuffle_vector(line, line, each) for each in picks))
    return builder.extract_element(line, int32_t(0))


@intrinsic
def least_lane(typing: Any, line: Any) -> Any:
    """The least float of a line that has no NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _folded(builder, arguments[0], partial(_lesser, builder))

    return line.element(line), generate


@intrinsic
def sum_of_lanes(typing: Any, line: Any) -> Any:
    return line.element(line), lambda _, builder, __, one: _folded(builder, one[0], builder.fadd)


@intrinsic
def lanes_not_above(typing: Any, line: Any, bound: Any) -> Any:
    """A word with a bit for each lane whose float is at most the bound's, or is NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_unordered("<=", *arguments)
        return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))

    return types.uint64(line, bound), generate


@intrinsic
def count_ones(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""
    never_zero = ir.Constant(ir.IntType(1), 1)
    return types.int64(types.uint64), lambda _, builder, __, w: builder.cttz(w[0], never_zero)
