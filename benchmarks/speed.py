"""The speed of whole jobs.

python -m benchmarks.speed peers         Adult through HTTP, beside the peers
python -m benchmarks.speed interfaces    a small and a large table through each interface
python -m benchmarks.speed scale [ROWSxCOLUMNS...]    simulated tables, from upload to verdict
python -m benchmarks.speed cores         one job on one core and on two
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
import psutil

import synthgate
from benchmarks import peers
from benchmarks.cart import cart_release
from benchmarks.synthesis import SCALE_ROLES, halves, run_argn, show, simulated
from benchmarks.tables import table_path
from examples.demo import embedded_service
from synthgate.engine.tables.writing import write_table

SCRIPTS = Path(__file__).parent / "peer_scripts"
COMMAND = Path(sys.executable).with_name("synthgate")


def heading(*titles):
    show(*titles)
    show(*["---"] * len(titles))


def seconds(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def saved(table, path):
    path.write_bytes(write_table(table, "csv"))
    return path


def job_for(roles, rows):
    return roles.model_dump(exclude_none=True) | {"population_size": 20 * rows}


@contextmanager
def warm_service(folder):
    with embedded_service(folder) as client:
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


def interfaces(folder):
    def command(path, *options):
        done = subprocess.run([COMMAND, "assess", path, "--json", *options], capture_output=True)
        assert done.returncode != 2, done.stderr

    def through_http(client, path):
        start = time.perf_counter()
        dataset = client.upload(path)
        yield "HTTP: upload and profile", time.perf_counter() - start
        start = time.perf_counter()
        job = client.run(dataset.id)
        yield "HTTP: job", time.perf_counter() - start
        for name in ("release.csv", "release.parquet", "release.xlsx"):
            took = seconds(client.download, job.id, folder / name, override="timing")
            yield f"HTTP: first download of {name}", took
        for name in ("report.html", "report.pdf"):
            yield f"HTTP: {name}", seconds(client.report, job.id, folder / name)
        yield "HTTP: certificate", seconds(client.certificate, job.id, folder / "certificate")

    def timings(client, path):
        yield "Library: `synthesize`, warm", seconds(synthgate.synthesize, path)
        yield "CLI: `assess`, a new process", seconds(command, path)
        yield "CLI: `assess --out`, with reports", seconds(command, path, "--out", folder / "out")
        yield from through_http(client, path)

    paths = [table_path(name) for name in ("covid_testing", "diabetes130")]
    paths.insert(0, table_path("jasa_heart_transplant"))
    synthgate.synthesize(paths[0])
    with warm_service(folder) as client:
        columns = [dict(timings(client, path)) for path in paths]
    heading("Seconds", "103 x 14", "15,524 x 17", "101,766 x 50")
    for title in columns[0]:
        show(title, *(f"{column[title]:.2f}" for column in columns))

    (folder / "again").mkdir()
    start = time.perf_counter()
    with warm_service(folder / "again"):
        print(f"\n`serve` to the end of a first job: {time.perf_counter() - start:.1f} s")
    helped = seconds(subprocess.run, [COMMAND, "--help"], capture_output=True)
    print(f"`synthgate --help`: {helped:.2f} s")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    print(f"First `assess` after an install, compiling: {seconds(command, paths[0]):.0f} s")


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
    heading("Cores", "Seconds", "Stages", "Peak GB", "Verdict")
    allowed = sorted(os.sched_getaffinity(0))
    for count in (1, 2):
        os.sched_setaffinity(0, allowed[:count])
        (own := folder / str(count)).mkdir()
        with warm_service(own) as client:
            show(str(count), *upload_to_verdict(client, own, shape))


if __name__ == "__main__":
    parts = {"peers": against_peers, "interfaces": interfaces, "scale": scale, "cores": cores}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
