"""The options of the neural methods."""

from pydantic import Field

from synthgate.engine.synthesis.private.options import NarrowOptions, PrivateOptions

MOST_STEPS = 100_000


class NeuralOptions(NarrowOptions):
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    """Training steps. By default they grow with the rows, up to a limit."""
    learning_rate: float = Field(2e-3, gt=0)
    bins: int = Field(32, ge=2, le=100)
    """The most ranges of a number or date that the model tells apart."""


class PrivateNeuralOptions(PrivateOptions):
    steps: int = Field(1000, ge=1, le=MOST_STEPS)
    """Noisy steps of each private network. More steps mean more noise in each."""
    learning_rate: float = Field(2e-3, gt=0)


class AdversarialOptions(NarrowOptions):
    changed_share: float = Field(0.5, gt=0, le=1)
    """The budget: the largest share of a row's other columns that may change."""
    tolerance: float = Field(0.02, gt=0, lt=0.5)
    """Stop when fresh attackers are this near to chance, in balanced accuracy."""
    rounds: int = Field(40, ge=1, le=500)
    """The most rounds of training an attacker and stepping away from it."""
