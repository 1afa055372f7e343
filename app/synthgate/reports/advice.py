"""The coarsening that a result advises, in the form that the next job takes."""

from typing import Any

from synthgate.engine.result import Result
from synthgate.engine.tables.transforms import Transform


def advised_transforms(result: Result) -> list[dict[str, Any]]:
    """The job's own transforms and then the advised ones, or none if there is no advice.

    Coarsening cures attribution alone, so it is not advised for a release that has other faults.
    """
    causes, faults = result.risk.attribution.causes, {reason.check for reason in result.reasons}
    if faults != {"attribution"} or not (causes and causes.advice and causes.advice.transforms):
        return []
    own = map(Transform.model_validate, result.provenance.settings.get("transforms", ()))
    transforms = (*own, *causes.advice.transforms)
    return [transform.model_dump(mode="json", exclude_defaults=True) for transform in transforms]
