"""The speed of whole jobs.

python -m benchmarks.speed peers         Adult through HTTP, beside the peers
python -m benchmarks.speed scale [ROWSxCOLUMNS...]    simulated tables, from upload to verdict
python -m benchmarks.speed cores         a job on one core and on two, five times each
"""

import os
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks import peers
from benchmarks.cart import cart_release
from benchmarks.synthesis import SCALE_ROLES, halves, run_argn, show, simulated
from examples.demo import embedded_service
from synthgate.engine.tables.writing import write_table

SCRIPTS = Path(__file__).parent / "peer_scripts"


def heading(*titles):
    show(*titles)
    show(*["---"] * len(titles))


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - start


def seconds(work, *arguments, **keywords):
    return timed(work, *arguments, **keywords)[1]


def saved(table, path):
    path.write_bytes(write_table(table, "csv"))
    return path


def job_for(roles, rows):
    return roles.model_dump(exclude_none=True) | {"population_size": 20 * rows}


@contextmanager
def warm_service(folder, key=None):
    with embedded_service(folder, key) as client:
        table = saved(simulated(400, 4, np.random.default_rng(0)), folder / "warm.csv")
        client.run(client.upload(table).id)
        yield client


def against_peers(folder):
    rng = np.random.default_rng(0)
    training, holdout, roles = halves("adult", rng)
    files = [saved(training, folder / "training.csv"), saved(holdout, folder / "holdout.csv")]
    with warm_service(folder) as client:
        real, held = (client.upload(file).id for file in files)
        job = job_for(roles, 2 * training.rows) | {"holdout_dataset_id": held}

        def synthesis(**settings):
            made = client.run(real, **job, synthesis=settings)
            return made.result.provenance["seconds"]["synthesis"]

        trees, auto = (median(synthesis(method=m) for _ in range(3)) for m in ("trees", "auto"))
        whole = median(seconds(client.run, real, **job) for _ in range(3))
        files.append(client.download(client.run(real, **job).id, folder / "release.csv"))
        job["synthetic_dataset_id"] = client.upload(files[2]).id
        assessment = median(seconds(client.run, real, **job) for _ in range(3))

    def row(ours, our_seconds, peer, their_seconds):
        ratio = f"{their_seconds / our_seconds:.1f}"
        show(ours, f"{our_seconds:.2f}", peer, f"{their_seconds:.1f}", ratio)

    heading("Synthgate", "Seconds", "Peer", "Seconds", "Times as fast")
    cart = seconds(cart_release, training, training.rows, rng)
    row("`trees`", trees, "Sequential scikit-learn CART", cart)
    row("`auto`, with its tuning", auto, "TabularARGN", float(run_argn(training, holdout)[1][0]))
    report = peers.run("mostlyai", SCRIPTS / "mostlyai_report.py", *files)
    row("Whole job", whole, "mostlyai-qa's report", report)
    row("Assessment", assessment, "mostlyai-qa's report", report)
    attacks = peers.run("anonymeter", SCRIPTS / "anonymeter_attacks.py", *files, roles.target)
    row("Assessment", assessment, "Anonymeter's four attacks on 2,000 people", attacks)


@contextmanager
def peak_memory():
    """The most that all of the service's processes held together, in a list of one."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.25):
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def upload_to_verdict(client, folder, shape):
    rows, columns = map(int, shape.split("x"))
    path = saved(simulated(rows, columns, np.random.default_rng(0)), folder / "table.csv")
    with peak_memory() as peak:
        start = time.perf_counter()
        result = client.run(client.upload(path).id, **job_for(SCALE_ROLES, rows)).result
        took = time.perf_counter() - start
    stages = ", ".join(f"{name} {s:.1f}" for name, s in result.provenance["seconds"].items())
    return f"{took:.1f}", stages, f"{peak[0] / 1e9:.1f}", result.verdict


def scale(folder, *shapes):
    heading("Rows x columns", "Seconds", "Stages", "Peak GB", "Verdict")
    with warm_service(folder) as client:
        for shape in shapes or ("30000x15", "300000x15", "3000000x15", "300000x120"):
            show(shape, *upload_to_verdict(client, folder, shape))


def cores(folder, shape="300000x15"):
    """In turns, as a machine's speed drifts by more than the ratio's margin."""
    heading("Cores", "Seconds", "Stages", "Peak GB", "Verdict")
    allowed, times = sorted(os.sched_getaffinity(0)), {1: [], 2: []}
    for turn, count in enumerate((1, 2) * 5):
        os.sched_setaffinity(0, allowed[:count])
        (own := folder / str(turn)).mkdir()
        with warm_service(own) as client:
            took, *others = upload_to_verdict(client, own, shape)
        times[count].append(float(took))
        show(str(count), took, *others)
    one, two = map(median, times.values())
    print(f"\nMedians: {one:.1f} s and {two:.1f} s, so two cores are {one / two:.2f} times as fast")


if __name__ == "__main__":
    parts = {"peers": against_peers, "scale": scale, "cores": cores}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
