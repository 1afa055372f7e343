"""The inner step of the neighbour search: one row against 64 others, in vector registers.

numba widens byte arithmetic to 64 bits and keeps sums in memory, so this step is written in
LLVM's portable vector operations, which become AVX2, SSE or NEON as the processor allows.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
# Costs add up in bytes, four columns at a time, and then in 16 bits.
GROUP = 4
HIGHEST_COST = 255 // GROUP
HIGHEST_DISTANCE = 2**16 - 2

_BYTES = ir.VectorType(ir.IntType(8), LANES)
_WORDS = ir.VectorType(ir.IntType(16), LANES)


@intrinsic
def lanes_within(  # type: ignore[no-untyped-def]
    typing_context, low, high, row, costs, unordered, limit, distances
):
    """Write the distances from `row` to 64 boxes; return a bit for each one under `limit`.

    `low` and `high` are bytes of shape (columns, 64); for plain rows, `high` is None.
    A column adds the row's gap to the box, up to its cost. In the first `unordered` columns
    any gap adds the whole cost.
    """
    signature = types.uint64(low, high, row, costs, types.intp, types.intp, distances)
    return signature, _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    low, high, row, costs, unordered, limit, distances = (
        context.make_array(kind)(context, builder, given)
        if isinstance(kind, types.Array)
        else given
        for kind, given in zip(signature.args, arguments, strict=True)
    )
    plain = signature.args[1] == types.none
    number = unordered.type

    def spread(value: Any, kind: Any) -> Any:
        first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    def lanes(array: Any, column: Any) -> Any:
        start = builder.gep(array.data, [builder.mul(column, number(LANES))])
        return builder.load(builder.bitcast(start, _BYTES.as_pointer()), align=1)

    def cell(array: Any, column: Any) -> Any:
        return spread(builder.load(builder.gep(array.data, [column])), _BYTES)

    def call(name: str, a: Any, b: Any) -> Any:
        kind = ir.FunctionType(a.type, [a.type, a.type])
        name = f"llvm.{name}.v{LANES}{a.type.element}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b])

    part = cgutils.alloca_once_value(builder, _BYTES(None))
    total = cgutils.alloca_once_value(builder, _WORDS(None))

    def carry() -> None:
        widened = builder.zext(builder.load(part), _WORDS)
        builder.store(builder.add(builder.load(total), widened), total)
        builder.store(_BYTES(None), part)

    for start, stop, ordered in ((number(0), unordered, False), (unordered, row.nitems, True)):
        with cgutils.for_range(builder, stop, start=start) as loop:
            value, cost = cell(row, loop.index), cell(costs, loop.index)
            least = lanes(low, loop.index)
            most = least if plain else lanes(high, loop.index)
            gap = builder.or_(call("usub.sat", value, most), call("usub.sat", least, value))
            if ordered:
                added = call("umin", gap, cost)
            else:
                pair = (value, least) if plain else (gap, _BYTES(None))
                same = builder.icmp_unsigned("==", *pair)
                added = builder.select(same, _BYTES(None), cost)
            builder.store(builder.add(builder.load(part), added), part)
            place = builder.urem(loop.index, number(GROUP))
            with builder.if_then(builder.icmp_unsigned("==", place, number(GROUP - 1))):
                carry()
    carry()
    found = builder.load(total)
    builder.store(found, builder.bitcast(distances.data, _WORDS.as_pointer()), align=2)
    under = builder.icmp_unsigned("<", found, spread(builder.trunc(limit, _WORDS.element), _WORDS))
    return builder.bitcast(under, ir.IntType(LANES))
