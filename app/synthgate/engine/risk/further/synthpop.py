"""The disclosure measures of R's synthpop package, as shares of the real rows."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen
from synthgate.engine.policy import Policy
from synthgate.engine.risk.classes import Classes, stacked, varying
from synthgate.engine.risk.intervals import Count, proportion
from synthgate.engine.study import Study


class Target(Frozen):
    """How well the quasi-identifiers give away one sensitive column's exact value."""

    column: str
    dorig: float
    """The row's real class has one value."""
    disco: float
    """The row's synthetic class has one value, and it is the row's."""
    capd: float
    """The chance of the right value from a random real row of the class."""
    dcap: float
    """The same from a random synthetic row of the class."""
    base_capd: float
    """The same from a random real row of any class."""


class Synthpop(Estimate):
    """For comparison with work done in R. The value is repU. It decides nothing."""

    classes: int | None = None
    uio: float | None = None
    """Unique on the quasi-identifiers in the real data."""
    repu: float | None = None
    """Unique on them in the release too."""
    targets: tuple[Target, ...] = ()


def synthpop_measures(study: Study, policy: Policy) -> Synthpop:
    tables = training, release = study.coarsen(study.training), study.release
    names = varying(study.roles.quasi_identifiers, *tables)
    if not names:
        return Synthpop.not_applicable("The release has no quasi-identifier that varies.")
    rows = training.rows + release.rows
    real, synthetic = slice(training.rows), slice(training.rows, None)

    def values(name: str) -> Classes:
        return Classes.of_values(stacked(name, tables).values)

    def sizes(classes: Classes) -> list[NDArray[np.intp]]:
        """For each real row, its class's real and synthetic rows."""
        return [classes.take(side).sizes()[classes.ids[real]] for side in (real, synthetic)]

    keys = Classes.joint(map(values, names), rows)
    in_real, in_release = sizes(keys)

    def target(name: str) -> Target:
        secret = values(name)
        real_right, release_right = sizes(Classes.joint([keys, secret], rows))
        return Target(
            column=name,
            dorig=np.mean(real_right == in_real),
            disco=np.mean((release_right == in_release) & (in_release > 0)),
            capd=np.mean(real_right / in_real),
            dcap=np.mean(release_right / np.maximum(in_release, 1)),
            base_capd=np.mean(sizes(secret)[0]) / training.rows,
        )

    repu = float(np.mean((in_real == 1) & (in_release == 1)))
    people = int(study.training_people.max()) + 1
    return Synthpop(
        **proportion(Count(repu * people, people), policy.confidence)._asdict(),
        classes=int(np.count_nonzero(keys.take(real).sizes())),
        uio=np.mean(in_real == 1),
        repu=repu,
        targets=tuple(map(target, varying(study.roles.sensitive, *tables))),
    )
