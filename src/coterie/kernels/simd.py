"""Processor instructions for kernels: bit counts, and arithmetic on a whole cache line.

numba leaves short loops scalar and keeps their sums in memory. A *line* is 64 bytes of an array's
elements held in registers, which LLVM lowers to whatever the machine has. Nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic, models, overload, register_model

LINE_BITS = 512
LINE_WORDS = 8  # of 64 bits
LANES = 16  # of 32 bits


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


@intrinsic
def line_of(typing: Any, value: Any) -> Any:
    """A line with this value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        line = builder.insert_element(kind(None), arguments[0], int32_t(0))
        return builder.shuffle_vector(line, line, ir.VectorType(int32_t, kind.count)(None))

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


def _lesser(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", right, left), right, left)


@intrinsic
def lesser_lanes(typing: Any, left: Any, right: Any) -> Any:
    """The lesser float of each lane. A NaN on the right is passed over."""
    return left(left, right), lambda _, builder, __, pair: _lesser(builder, *pair)


@intrinsic
def least_lane(typing: Any, line: Any) -> Any:
    """The least float of a line that has no NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (rest,) = arguments
        while half := rest.type.count // 2:
            picks = (ir.VectorType(int32_t, half)([*range(at, at + half)]) for at in (0, half))
            rest = _lesser(builder, *(builder.shuffle_vector(rest, rest, each) for each in picks))
        return builder.extract_element(rest, int32_t(0))

    return line.element(line), generate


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
