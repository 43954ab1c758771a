"""Processor instructions that numba does not expose: bit counts, and logic on a whole cache line.

LLVM lowers each to whatever the machine has, from AVX-512 down to plain words.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic, models, overload, register_model

LINE_WORDS = 8
LINE_BITS = 64 * LINE_WORDS

_LINE = ir.VectorType(ir.IntType(64), LINE_WORDS)


class _LineType(types.Type):
    """512 bits, with `&`, `|` and `^`."""


_line = _LineType("coterie.Line")


@register_model(_LineType)
class _LineModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LINE)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(words, [arguments[1]]), _LINE.as_pointer())


@intrinsic
def load_line(typing: Any, words: Any, first: Any) -> Any:
    """The line at `words[first:first + LINE_WORDS]`."""
    return _line(words, types.int64), lambda *call: call[1].load(_address(*call), align=8)


@intrinsic
def store_line(typing: Any, words: Any, first: Any, line: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(words, types.int64, line), generate


@intrinsic
def prefetch_line(typing: Any, words: Any, first: Any) -> Any:
    """Start to fetch a line into the cache. It is harmless past the end of the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, to_keep, as_data = int32_t(0), int32_t(3), int32_t(1)
        builder.call(function, [address, to_read, to_keep, as_data])

    return types.void(words, types.int64), generate


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _line(_line, _line), lambda _, builder, __, pair: getattr(builder, instruction)(
            *pair
        )

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda left, right: apply(left, right)) if left == right == _line else None


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")


@intrinsic
def count_ones(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""
    never_zero = ir.Constant(ir.IntType(1), 1)
    return types.int64(types.uint64), lambda _, builder, __, w: builder.cttz(w[0], never_zero)
