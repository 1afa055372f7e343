"""The methods that make cohorts. Their `fit` takes a `Lesson` and gives a `Sampler`."""

from synthgate.engine.frozen import Frozen
from synthgate.engine.genomics.models.options import (
    NetworkOptions,
    RecombinedOptions,
    RecombOptions,
)
from synthgate.engine.synthesis.protocol import Method


def _method(name: str, entry: str, options: type[Frozen], summary: str) -> Method:
    imports = ("cyvcf2", *(() if options is RecombOptions else ("jax", "optax")))
    return Method(
        name, "genomic", summary, options, f"{__name__}.{entry}", False, "genomic", imports
    )


RECOMB = _method("recomb", "recomb:fit", RecombOptions, "Mosaics of real haplotypes.")
METHODS = (
    RECOMB,
    _method("rbm", "rbm:fit", NetworkOptions, "A restricted Boltzmann machine on haplotypes."),
    _method("gan", "gan:fit", NetworkOptions, "A dense GAN on haplotypes."),
    _method("wgan", "wgan:fit", NetworkOptions, "A convolutional Wasserstein GAN on haplotypes."),
    _method("rec_rbm", "rbm:fit_recombined", RecombinedOptions, "`rbm` on `recomb`'s output."),
    _method("rec_gan", "gan:fit_recombined", RecombinedOptions, "`gan` on `recomb`'s output."),
)
