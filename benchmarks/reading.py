"""Reading and profiling a CSV file, beside `pandas.read_csv` on the same file.

Each reader runs in a process of its own, so that its peak memory is its own. The files are
simulated, but for diabetes130, which is repeated up to 100 MB where the public data is present.
"""

import contextlib
import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.tables import table_path
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import Source
from synthgate.errors import LimitError

REPEATS = 3


def ours(path):
    with contextlib.suppress(LimitError):
        profile(read_table(Source(path)))


READERS = {"synthgate": ours, "pandas": pd.read_csv}


def mixed(rows, columns):
    """Amounts, counts, categories and dates, in the proportions of a bank's table."""
    rng = np.random.default_rng(0)
    levels = np.array([f"level {number}" for number in range(40)])
    kinds = [
        lambda: pa.array(rng.lognormal(7, 1, rows).round(2), mask=rng.random(rows) < 0.1),
        lambda: rng.poisson(20, rows),
        lambda: levels[rng.zipf(1.5, rows) % len(levels)],
        lambda: rng.integers(0, 2, rows),
        lambda: levels[rng.integers(0, 4, rows)],
        lambda: rng.integers(0, 9000, rows).astype("M8[D]"),
    ]
    return csv({f"c{n}": kinds[n % len(kinds)]() for n in range(columns)})


def decimals(rows, columns, places):
    rng = np.random.default_rng(0)
    return csv({f"c{n}": rng.normal(100, 20, rows).round(places) for n in range(columns)})


def csv(columns):
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns), sink, pyarrow.csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes()


def diabetes():
    header, _, rows = gzip.decompress(table_path("diabetes130").read_bytes()).partition(b"\n")
    return header + b"\n" + rows * (10**8 // len(rows) + 1)


FILES = {
    "diabetes130, repeated": diabetes,
    "1,000,000 x 15, mixed": lambda: mixed(1_000_000, 15),
    "1,000,000 x 15, with a short last row": lambda: mixed(1_000_000, 15) + b"1\n",
    "600,000 x 15, distinct decimals": lambda: decimals(600_000, 15, 7),
    "300,000 x 120, mixed": lambda: mixed(300_000, 120),
    "100 x 22,000, decimals": lambda: decimals(100, 22_000, 1),
    "past the limit: 11 million rows": lambda: b"a,b\n" + b"1,2\n" * 11_000_000,
    "past the limit: gzip of 3 GB": lambda: gzip.compress(b"1,2\n" * 2**22) * 200,
}


def measure(reader, path):
    """The least wall and CPU seconds of a few runs, and the peak megabytes."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        READERS[reader](path)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return min(walls), min(cpus), int(peak) / 1000


def in_child(reader, path):
    command = [sys.executable, "-m", "benchmarks.reading", "--measure", reader, path]
    return json.loads(subprocess.check_output(command))


def main(wanted):
    print("| File | MB | Seconds | Times pandas | In CPU time | Peak MB | pandas' peak MB |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for name, make in FILES.items():
        absent = make is diabetes and not table_path("diabetes130").exists()
        if absent or not all(word in name for word in wanted):
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            size = path.write_bytes(make()) / 1e6
            wall, cpu, peak = in_child("synthgate", path)
            ratios = f"| | {peak:,.0f} |"
            if not name.startswith("past"):
                peer = in_child("pandas", path)
                ratios = (
                    f"{wall / peer[0]:.2f} | {cpu / peer[1]:.2f} | {peak:,.0f} | {peer[2]:,.0f}"
                )
        print(f"| {name} | {size:,.0f} | {wall:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2], Path(sys.argv[3]))))
    else:
        main(sys.argv[1:])
