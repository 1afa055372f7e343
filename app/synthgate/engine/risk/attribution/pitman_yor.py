"""How many people of the population share a class, where only a sample of them is known.

A Pitman-Yor process (Pitman and Yor 1997) is fitted to the sizes of the sample's classes, and
then run on until it has placed the whole population.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln, ndtri

LEAST_DISCOUNT, MOST_DISCOUNT = 1e-3, 1 - 1e-6
# No real population follows the model exactly, and its error grows with the distance that it is
# run on. So the bounds also scale the unseen people by (N/n) to this power, either way.
MISFIT = 0.2
POINTS, POINT_WEIGHTS = np.polynomial.legendre.leggauss(48)


@dataclass(frozen=True)
class PitmanYor:
    """A model of the classes of `sample` people, and of `unseen` more."""

    discount: float
    strength: float
    sample: int
    unseen: float

    def risk(self, sizes: NDArray[np.intp]) -> NDArray[np.float64]:
        """E[1/F] for classes of these sizes f in the sample, where a size of 0 counts as 1.

        F - f is beta-binomial. Its negative binomial limit, which errs high in small samples,
        gives E[1/F] = (p/f) times the integral over x > 0 of e^-x (p + (1-p) e^(-x/f))^-(1+a).
        """
        sizes = np.maximum(sizes, 1)
        f = np.flatnonzero(np.bincount(sizes))
        p = _seen(self.strength, self.sample, self.unseen)
        half = (20 - np.log(p)) / 2
        x = half * (POINTS + 1)
        integrand = np.exp(-x) * (p + (1 - p) * np.exp(-x / f[:, None])) ** -(1 + self.discount)
        by_size = np.zeros(sizes.max(initial=0) + 1)
        by_size[f] = np.minimum(p * half * (integrand @ POINT_WEIGHTS), 1) / f
        return by_size[sizes]

    def overstatement(self, sizes: NDArray[np.intp], draws: int) -> NDArray[np.float64]:
        """How far `risk` overstates E[I/F], if I says that one of `draws` more people is alike.

        Such a chance match is a sign of a larger class, just as its absence is of a smaller one.
        """
        unmatched = _seen(self.strength, self.sample, draws) ** (sizes - self.discount)
        after = replace(self, sample=self.sample + draws, unseen=max(self.unseen - draws, 0))
        return unmatched * (after.risk(sizes) - self.risk(sizes))


def _seen(strength: Any, sample: int, unseen: float) -> Any:
    return (strength + sample) / (strength + sample + unseen)


class Fit:
    """The most likely model of a sample's classes, and the models that bound it."""

    def __init__(self, sizes: NDArray[np.intp], population: float) -> None:
        counts = np.bincount(sizes)
        self._sizes = np.flatnonzero(counts[1:]) + 1
        self._counts = counts[self._sizes]
        self._classes, self._people = int(self._counts.sum()), int(sizes.sum())
        self._log_range = (-12.0, np.log(1e4 * self._people))  # of strength + discount
        self._unseen = max(population - self._people, 0)
        self.best = self._most_likely()

    def extremes(self, confidence: float) -> tuple[PitmanYor, PitmanYor]:
        """Of the models that a likelihood-ratio test accepts, the safest and the riskiest."""
        best = self.best
        discounts = np.linspace(LEAST_DISCOUNT, MOST_DISCOUNT, 64)[:, None]
        strengths = np.exp(np.linspace(*self._log_range, 128)) - discounts
        least = self._likelihood(min(best.discount, MOST_DISCOUNT), best.strength)
        accepted = self._likelihood(discounts, strengths) >= least - ndtri(confidence) ** 2 / 2
        a = np.append(np.broadcast_to(discounts, accepted.shape)[accepted], best.discount)
        strength = np.append(strengths[accepted], best.strength)
        p = np.minimum(_seen(strength, self._people, self._unseen), 1 - 1e-9)
        risk_of_uniques = p * (p**-a - 1) / (a * (1 - p))
        misfit = (1 + self._unseen / self._people) ** MISFIT

        def model(index: np.intp, unseen: float) -> PitmanYor:
            return replace(best, discount=a[index], strength=strength[index], unseen=unseen)

        return (
            model(risk_of_uniques.argmin(), self._unseen * misfit),
            model(risk_of_uniques.argmax(), self._unseen / misfit),
        )

    def _most_likely(self) -> PitmanYor:
        # Imported here, as it is slow to load and only some jobs estimate a population.
        from scipy.optimize import minimize_scalar

        if self._classes == self._people:  # nothing repeats, so nothing ever will: F = f
            return PitmanYor(1.0, 0.0, self._people, 0.0)
        discount = minimize_scalar(
            lambda a: -self._likelihood(a, self._best_strength(a)),
            bounds=(LEAST_DISCOUNT, MOST_DISCOUNT),
            options={"xatol": 1e-3},
        ).x
        return PitmanYor(discount, self._best_strength(discount), self._people, self._unseen)

    def _likelihood(self, discount: Any, strength: Any) -> Any:
        """The log-probability of the sample's partition."""
        ratio = strength / discount
        opened = (self._classes - 1) * np.log(discount)
        opened = opened + gammaln(ratio + self._classes) - gammaln(ratio + 1)
        joined = gammaln(self._sizes - np.expand_dims(discount, -1)) @ self._counts
        joined -= self._classes * gammaln(1 - discount)
        return opened + joined - gammaln(strength + self._people) + gammaln(strength + 1)

    def _best_strength(self, discount: float) -> float:
        from scipy.optimize import brentq

        def slope(log_excess: float) -> float:
            strength = np.exp(log_excess) - discount
            ratio = strength / discount
            opened = (digamma(ratio + self._classes) - digamma(ratio + 1)) / discount
            return float(opened - digamma(strength + self._people) + digamma(strength + 1))

        low, high = self._log_range
        if slope(low) <= 0:
            return float(np.exp(low) - discount)
        if slope(high) >= 0:
            return float(np.exp(high) - discount)
        return float(np.exp(brentq(slope, low, high, xtol=1e-3)) - discount)
