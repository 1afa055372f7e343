"""The public cohorts that benchmarks and tests use."""

import io
import zipfile

from benchmarks.tables import DATA
from synthgate.engine.genomics.formats.reading import read_cohort
from synthgate.engine.tables.source import Source

FOLDER = DATA / "genomic"
PANEL = "805_SNP_1000G_real.hapt.gz"
YELMEN = {"GAN": "805_SNP_GAN_AG_20000epochs.hapt.gz", "RBM": "805_SNP_RBM_AG_800Epochs.hapt.gz"}


def upload(*names):
    """These files as a user would send them: one alone, or several in a zip."""
    if len(names) == 1:
        return Source(FOLDER / names[0], names[0])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.write(FOLDER / name, name)
    return Source(buffer.getvalue(), "cohort.zip")


def panel(name=PANEL):
    return read_cohort(upload(name, "805_SNP.legend"))


def agbl4():
    """All 2,504 people, whom the source has in two files."""
    first, second = (read_cohort(upload(f"1000g_AGBL4_half{n}.vcf.gz")) for n in (1, 2))
    return first.stacked(second)
