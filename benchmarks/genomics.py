"""The genomic models' utility and risk, `recomb`'s speed, and a large cohort's memory.

python -m benchmarks.genomics models [COHORT ...] [--methods auto recomb ...]
python -m benchmarks.genomics yelmen | speed | scale
"""

import argparse
import io
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil

import synthgate
from benchmarks import cohorts
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.genomics.formats.writing import write_vcf
from synthgate.engine.genomics.matching import match
from synthgate.engine.genomics.models import METHODS, recomb
from synthgate.engine.genomics.models.options import RecombOptions
from synthgate.engine.genomics.models.strands import Lesson
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import assess_utility
from synthgate.engine.tables.source import Source

# Genotypes a second and thread, as HAPNEST's published run implies. Not measured here.
HAPNEST = 0.9e6
HAPMAP_VARIANTS = 250


def hapmap(population):
    cohort = read_cohort(cohorts.upload(f"hapmap3_{population}_genotypes.csv.gz"))
    return cohort.at(np.arange(HAPMAP_VARIANTS))


COHORTS = {
    "panel": cohorts.panel,
    "AGBL4": cohorts.agbl4,
    "CEU": lambda: hapmap("CEU"),
    "CHB": lambda: hapmap("CHB"),
}


def header(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def models(names, methods, policy):
    header(
        *("Cohort", "Method", "Verdict", "Membership", "Attribution", "Copied", "AA"),
        *("Frequency r", "LD r", "PCA shift", "CPU s"),
    )
    for name in names:
        real = Source(write_vcf(COHORTS[name](), compressed=True))
        for method in methods:
            start = time.process_time()
            result = synthgate.assess(real, method=method, policy=policy)
            risk, utility = result.risk, result.utility
            row(
                *(name, method, result.verdict, risk.membership.value, risk.attribution.value),
                *(risk.copied.value, result.genomic.adversarial_accuracy.value),
                *(utility.frequencies.value, utility.ld.value, utility.pca.value),
                round(time.process_time() - start),
            )


def yelmen():
    """Every release against the whole panel, which Yelmen's models saw and ours did not."""
    panel = cohorts.panel()
    releases = {f"Yelmen's {name}": cohorts.panel(file) for name, file in cohorts.YELMEN.items()}
    for policy in ("default", "published"):
        made = synthgate.synthesize(Source(write_vcf(panel)), policy=policy)
        membership = made.result.risk.membership
        name = (
            f"auto, {policy} policy: {made.verdict}; membership {membership.value:.3f}, "
            f"as published {membership.published.value:.3f}"
        )
        releases[name] = read_cohort(Source(made.to_bytes(override=True)))
    header("Release", "Frequency r", "Frequency error", "LD r", "LD error", "PCA shift")
    for name, release in releases.items():
        matched = match(panel, release, name)
        found = assess_utility(CohortStudy(panel.at(matched.sites), matched.cohort))
        frequencies, ld = found.frequencies, found.ld
        row(name, frequencies.value, frequencies.error, ld.value, ld.error, found.pca.value)


def large(people=2500, sites=100_000):
    """AGBL4 over again on each chromosome, with the people shuffled each time."""
    real, rng = cohorts.agbl4(), np.random.default_rng(0)
    real = real.at(np.arange(real.sites // bits.WORD * bits.WORD))
    copies = range(1, 2 + sites // real.sites)
    variants = pd.concat([real.variants.assign(chromosome=str(n)) for n in copies])
    variants["record"] = np.diff(variants["record"], prepend=-1).astype(bool).cumsum()
    alleles = np.concatenate([rng.permutation(real.alleles)[:people] for _ in copies], axis=2)
    return Cohort(variants.reset_index(drop=True), alleles, phased=True).at(np.arange(sites))


def speed():
    real, rng = large(), np.random.default_rng(0)
    header("Model", "Million genotypes a CPU second", "Times HAPNEST's published rate")
    for name, options in (
        ("recomb", RecombOptions()),
        ("recomb, switch_rate 1000", RecombOptions(switch_rate=1000)),
        ("recomb, crowd 24", RecombOptions(crowd=24, drift=6)),
    ):
        recomb.fit(Lesson(real.at(np.arange(100)), rng), options)(10, rng)  # loads the kernel
        start = time.process_time()
        release = recomb.fit(Lesson(real, rng), options)(10_000, rng)
        rate = release.rows * release.sites / (time.process_time() - start)
        row(name, f"{rate / 1e6:,.0f}", f"{rate / HAPNEST:,.0f}")


def scale():
    """Through the HTTP API. Memory is that of all of the service's processes together."""
    from tests.service.deployment import Deployment

    upload = write_vcf(large())
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:

        def job():
            dataset = service.api.upload(io.BytesIO(upload), "cohort.vcf", wait=600)
            job = service.api.submit(dataset)
            while job["status"] in ("queued", "running"):
                job = service.api.get(f"/v1/jobs/{job['id']}", params={"wait": 30}).json()
            assert job["status"] == "succeeded", job["error"]
            return job["result"]

        server, peak = psutil.Process(service.server.pid), 0
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job)
            while not running.done():
                peak = max(peak, sum(map(_memory, [server, *server.children(recursive=True)])))
                time.sleep(0.25)
        result = running.result()
    header("Upload", "Verdict", "Membership", "Frequency r", "Seconds by stage", "Peak memory")
    row(
        f"2,500 x 100,000 VCF, {len(upload) / 1e9:.1f} GB",
        *(result["verdict"], result["risk"]["membership"]["value"]),
        *(result["utility"]["frequencies"]["value"], result["provenance"]["seconds"]),
        f"{peak / 1e9:.2f} GB",
    )


def _memory(process):
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["models", "yelmen", "speed", "scale"])
    parser.add_argument("cohorts", nargs="*", default=list(COHORTS))
    parser.add_argument("--methods", nargs="+", default=["auto", *(m.name for m in METHODS)])
    parser.add_argument("--policy", default="default")
    asked = parser.parse_args()
    if asked.part == "models":
        models(asked.cohorts, asked.methods, asked.policy)
    else:
        {"yelmen": yelmen, "speed": speed, "scale": scale}[asked.part]()
