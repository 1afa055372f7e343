"""The neural methods, and partial synthesis by adversarial noise."""

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.neural.options import (
    AdversarialOptions,
    NeuralOptions,
    PrivateNeuralOptions,
)
from synthgate.engine.synthesis.protocol import Kind, Method


def _method(name: str, kind: Kind, options: type[Frozen], summary: str) -> Method:
    private = options is PrivateNeuralOptions
    imports = ("jax", "optax", *(("dp_accounting", "opendp") if private else ()))
    entry = f"{__name__}.{name}:fit"
    return Method(name, kind, summary, options, entry, private, "neural", imports)


METHODS = (
    _method("medgan", "neural", NeuralOptions, "A GAN that draws through a pre-trained decoder."),
    _method("vae", "neural", NeuralOptions, "A variational autoencoder with a fitted prior."),
    _method("dpgan", "neural", PrivateNeuralOptions, "A GAN whose critic learns by DP-SGD."),
    _method(
        "dp_auto_gan",
        "neural",
        PrivateNeuralOptions,
        "A private autoencoder, then a private GAN on its codes.",
    ),
    _method(
        "adversarial_noise",
        "partial",
        AdversarialOptions,
        "Real rows with redrawn sensitive columns, changed until they hide the true ones.",
    ),
)
