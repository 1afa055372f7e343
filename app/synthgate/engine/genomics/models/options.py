"""The options of the genomic methods."""

from pydantic import Field

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.neural.options import MOST_STEPS


class RecombOptions(Frozen):
    switch_rate: float = Field(1, gt=0, le=1e9)
    """Times the published rate at which the copying moves to another haplotype."""
    mutation_rate: float | None = Field(None, ge=0, le=0.5)
    """The chance that an allele is flipped. By default Li and Stephens's, which is tiny."""
    crowd: int | None = Field(None, ge=2, le=100_000)
    """Switch at every variant, among at least this many haplotypes that are like the new one
    nearby and in ancestry. The two rates then play no part."""
    evidence: float = Field(10, ge=0, le=10_000)
    """With `crowd`: the log likelihood, beyond chance's, that a split into crowds must gain."""
    drift: float = Field(0, ge=0, le=10_000)
    """With `crowd`: noise in each crowd's allele frequency, in times its sampling variance."""


class NetworkOptions(Frozen):
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    """Training steps. Each method has its own default."""
    learning_rate: float | None = Field(None, gt=0)


class RecombinedOptions(NetworkOptions):
    samples: int = Field(5000, ge=1000, le=100_000)
    """How many people `recomb` makes for the network to learn from."""
    recomb: RecombOptions = RecombOptions()
