"""Start the service, assess a simulated cohort through its HTTP API, and stop it again.

python -m examples.demo [FOLDER]
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from examples.cohort import simulate_cohort
from synthgate.cli.terminal import print_summary, progress_bar
from synthgate.client import Client

JOB = {
    "quasi_identifiers": ["age", "sex", "region", "admitted"],
    "sensitive": ["diagnosis", "hba1c", "readmitted"],
    "identifiers": ["patient_id"],
    "target": "readmitted",
    "population_size": 500_000,
}


@contextmanager
def embedded_service(scratch, key=None):
    """A client of a new service that keeps its data in `scratch`, whatever this shell has set."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, key, log = f"http://127.0.0.1:{port}", key or secrets.token_urlsafe(32), scratch / "log"
    settings = {name: v for name, v in os.environ.items() if not name.startswith("SYNTHGATE_")}
    settings |= {"SYNTHGATE_DATA_DIR": str(scratch / "data"), "SYNTHGATE_BOOTSTRAP_KEY": key}
    command = [sys.executable, "-c", "from synthgate.cli import main; main()", "serve"]
    with log.open("wb") as output:
        service = subprocess.Popen(
            [*command, "--port", str(port)], env=settings, stdout=output, stderr=output
        )
    try:
        while not answers(url):
            if service.poll() is not None:
                sys.exit(f"The service did not start:\n{log.read_text()}")
            time.sleep(0.1)
        with Client(url, key) as client:
            yield client
    finally:
        service.terminate()
        service.wait()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/healthz").is_success
    return False


def main(folder="demo-output"):
    os.environ["no_proxy"] = "127.0.0.1"
    out = Path(folder).resolve()
    out.mkdir(parents=True, exist_ok=True)
    cohort = out / "simulated-cohort.csv"
    simulate_cohort().to_csv(cohort, index=False)
    print("Assessing a simulated hospital cohort. No row describes a real person.")
    print("The first run also compiles the numerical code, so it takes longer.\n", flush=True)

    with (
        tempfile.TemporaryDirectory(prefix="synthgate-demo-") as scratch,
        progress_bar() as progress,
        embedded_service(Path(scratch)) as client,
    ):
        job = client.submit(client.upload(cohort).id, **JOB)
        job = client.wait(job.id, progress=progress)
        written = [client.report(job.id, out / name) for name in ("report.html", "report.pdf")]
        if job.verdict != "fail":
            written.append(client.download(job.id, out / "synthetic.csv"))

    print_summary(job.result.model_dump(mode="json"), written)
    print(f"\nVerdict: {job.verdict}\nReport: {written[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
