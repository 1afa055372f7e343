"""Text files are built a batch of rows at a time, to bound the memory."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.tables.table import Table

BATCH_CELLS = 2_000_000


def batches(table: Table) -> Iterator[slice]:
    size = max(BATCH_CELLS // max(len(table.columns), 1), 1000)
    return (slice(start, min(start + size, table.rows)) for start in range(0, table.rows, size))


def run_on(text: pa.Array) -> pa.Buffer:
    """The bytes of a newly built array of text, end to end, without copying them."""
    return text.buffers()[2][: pc.sum(pc.binary_length(text), min_count=0).as_py()]
