"""Simulated cohorts, and the files that would hold them."""

import io
import zipfile

import numpy as np

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import Cohort, variant_table
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.genomics.formats.writing import write_vcf
from synthgate.engine.tables.source import ReadOptions, Source
from tests.needs import need_extra

need_extra("genomic", "cyvcf2", "jax", "optax")

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"


def cohort_of(flags, phased=True):
    """From alleles of shape (people, 2, variants)."""
    sites = np.arange(flags.shape[2])
    variants = variant_table("1", 1000 * (sites + 1), [f"rs{n + 1}" for n in sites], "A", "G")
    return Cohort(variants, bits.pack(flags), phased)


def flags_of(cohort):
    return bits.unpack(cohort.alleles, cohort.sites)


def simulate(people, sites=400, seed=0, second_share=0.5):
    """Two populations, whose haplotypes are short runs of a few founders' with some mutation."""
    rng, world = np.random.default_rng(seed), np.random.default_rng(99)
    founders = world.random((2, 6, sites)) < world.beta(0.6, 0.9, sites)
    population = (rng.random(people) < second_share).astype(int)
    founder = rng.integers(6, size=(people, 2, sites // 20 + 1)).repeat(20, axis=2)[:, :, :sites]
    flags = founders[population[:, None, None], founder, np.arange(sites)]
    return cohort_of(flags ^ (rng.random(flags.shape) < 0.01))


def flipped(cohort, share, seed=0):
    noise = np.random.default_rng(seed).random((cohort.rows, 2, cohort.sites)) < share
    return cohort.holding(cohort.alleles ^ bits.pack(noise))


def paired_anew(cohort, seed=0):
    haplotypes = cohort.alleles.reshape(2 * cohort.rows, -1)
    return cohort.holding(
        np.random.default_rng(seed).permutation(haplotypes).reshape(cohort.alleles.shape)
    )


def vcf(*records, samples="ann bob cy"):
    """Each record is CHROM, POS, REF, ALT and the genotypes, between spaces."""
    lines = ["\t".join([HEADER, *samples.split()])]
    for record in records:
        chromosome, position, ref, alt, *calls = record.split()
        fields = [chromosome, position, ".", ref, alt, "50", "PASS", "AC=1", "GT", *calls]
        lines.append("\t".join(fields))
    return "\n".join([*lines, ""]).encode()


def source(cohort):
    return Source(write_vcf(cohort), "cohort.vcf")


def read(data, filename="", **options):
    return read_cohort(Source(data, filename, ReadOptions(**options)))


def zipped(**files):
    """`genotypes_bed=...` becomes the member genotypes.bed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(".".join(name.rsplit("_", 1)), data)
    return buffer.getvalue()
