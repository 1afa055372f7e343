"""What a result says of a cohort besides its risk. Charts hold shares, never a person's point."""

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen
from synthgate.engine.utility.measure import Measure

Grid = tuple[tuple[float, ...], ...]


class Curve(Measure):
    """A measure with one line for the real people and one for the release."""

    x_label: str = ""
    y_label: str = ""
    x: tuple[float, ...] = ()
    real: tuple[float, ...] = ()
    release: tuple[float, ...] = ()


class Agreement(Measure):
    """The correlation between a figure from 0 to 1 in the real people and in the release."""

    error: float | None = None
    """The root of the mean squared difference."""
    x_label: str = ""
    y_label: str = ""
    grid: Grid = ()
    """Shares in equal steps from 0 to 1: a row for each real step, a column for the release's."""


class Components(Measure):
    """Where people lie on the real data's first principal components."""

    explained: tuple[float, ...] = ()
    """Each component's share of the variance."""
    real: Grid = ()
    """Shares of people: a row for each step of the first component, a column for the second's.
    Cells of fewer than ten people are empty."""
    release: Grid = ()


class Population(Frozen):
    """A labelled population, and the synthetic people who lie nearest to its centre."""

    name: str
    real: float
    release: float
    """Shares of people."""
    fst: float | None
    """Between its real and its synthetic people."""


class Populations(Measure):
    groups: tuple[Population, ...] = ()


class CohortUtility(Frozen):
    """How useful a synthetic cohort is. Each measure stands beside what holdout people get."""

    score: float | None
    """From 0 to 1, higher is better. None when a measure that it needs failed."""
    variants_kept: float
    """The share of the real variants that were compared. `fixed` counts those lost among them."""
    frequencies: Agreement
    major_allele: Measure
    fixed: Measure
    spectrum: Curve
    heterozygosity: Curve
    fst: Measure
    distance: Curve
    ld: Agreement
    ld_decay: Curve
    pca: Components
    populations: Populations


class AdversarialAccuracy(Measure):
    """Nearest-neighbour adversarial accuracy (Yale and others 2019) against the training people.

    0.5 is ideal and 0 is a copy. `holdout` is the same figure against holdout people; what it has
    over `value` is the privacy loss.
    """

    real: float | None = None
    """The share of real people whose nearest synthetic one is farther than their nearest real."""
    release: float | None = None
    """The mirror of that."""


class ShareGain(Frozen):
    """Privacy gain against an attacker who has this share of a target's variants."""

    share: float
    gain: Estimate


class CohortFindings(Frozen):
    variants: int
    """How many were compared."""
    phased: bool
    """Whether haplotypes were compared as well as genotypes."""
    adversarial_accuracy: AdversarialAccuracy
    gain_by_share: tuple[ShareGain, ...] = ()
