"""Small and large inputs through the library, the command, HTTP and the portal.

python -m benchmarks.interfaces
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import synthgate
from benchmarks.speed import heading, seconds, timed, warm_service
from benchmarks.synthesis import show
from benchmarks.tables import DATA, table_path
from tests.portal.browsing import chromium, open_page

COMMAND = Path(sys.executable).with_name("synthgate")
INPUTS = {
    "103 x 14": table_path("jasa_heart_transplant"),
    "15,524 x 17": table_path("covid_testing"),
    "101,766 x 50": table_path("diabetes130"),
    "379 genomes x 2,000": DATA / "genomic" / "1000g_eagle_EUR_unphased.vcf.gz",
}


def command(path, *options):
    done = subprocess.run([COMMAND, "assess", path, "--json", *options], capture_output=True)
    assert done.returncode != 2, done.stderr


def formats(result):
    return ("vcf",) if result["genomic"] else ("csv", "parquet", "xlsx")


def through_library(path, folder):
    release, took = timed(synthgate.synthesize, path)
    yield "Library: `synthesize`", took
    release.save(saved := folder / f"own.{formats(dict(release.result))[0]}", override=True)
    yield "Library: `assess` that release, with no holdout", seconds(synthgate.assess, path, saved)
    yield "Command: `assess`", seconds(command, path)
    yield (
        "Command: `assess --out`, with reports",
        seconds(command, path, "--out", folder / "o"),
    )


def through_http(client, path, folder):
    dataset, took = timed(client.upload, path)
    yield "HTTP: upload and profile", took
    job, took = timed(client.run, dataset.id)
    yield "HTTP: the job", took
    for at, format in enumerate(formats(job.result.model_dump())):
        took = seconds(client.download, job.id, folder / f"release.{format}", override="timing")
        yield f"HTTP: first download as {format if at else 'CSV or VCF'}", took
    for format in ("html", "pdf"):
        yield f"HTTP: {format} report", seconds(client.report, job.id, folder / f"report.{format}")
    yield "HTTP: certificate", seconds(client.certificate, job.id, folder / "certificate")


def through_portal(page, path):
    def upload():
        page.locator("input[type=file]").set_input_files(path)
        page.wait_for_url("**/datasets/*")
        page.get_by_text("Continue to assessment").first.wait_for()

    def assess():
        page.get_by_role("button", name="Start the assessment").click()
        page.get_by_role("link", name="PDF report").wait_for()

    page.goto("/datasets")
    yield "Portal: from choosing the file to its columns", seconds(upload)
    page.get_by_text("Continue to assessment").first.click()
    page.get_by_text("New assessment").first.wait_for()
    yield "Portal: from starting the job to its result", seconds(assess)
    yield "Portal: the result page again", seconds(page.reload)


def warm(folder):
    synthgate.synthesize(INPUTS["103 x 14"])
    key, columns = secrets.token_urlsafe(32), []
    with warm_service(folder, key) as client, chromium() as browser:
        page = open_page(browser, client.url, key)
        for path in INPUTS.values():
            timings = [*through_library(path, folder), *through_http(client, path, folder)]
            columns.append(dict([*timings, *through_portal(page, path)]))
    heading("Seconds", *INPUTS)
    for title in columns[0]:
        show(title, *(f"{column[title]:.2f}" if title in column else "" for column in columns))


def cold(folder):
    start = time.perf_counter()
    with warm_service(folder):
        print(f"\n`serve` to the end of a first job: {time.perf_counter() - start:.1f} s")
    helped = seconds(subprocess.run, [COMMAND, "--help"], capture_output=True)
    print(f"`synthgate --help`: {helped:.2f} s")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    compiling = seconds(command, INPUTS["103 x 14"])
    print(f"First `assess` after an install, compiling: {compiling:.0f} s")


if __name__ == "__main__":
    for part in (warm, cold):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
