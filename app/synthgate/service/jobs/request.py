"""What a caller sends to start a job."""

from typing import Annotated

from pydantic import Field

from synthgate.engine.spec import JobSpec
from synthgate.service.paging import Id


class JobRequest(JobSpec):
    """Only `dataset_id` is required. Roles that are left out are the dataset's suggested ones."""

    dataset_id: Id
    """The real data."""
    synthetic_dataset_id: Id | None = None
    """Assess this release instead of making one."""
    holdout_dataset_id: Id | None = None
    """Real rows that the synthesiser never saw. All of `dataset_id` is then training data."""
    population_dataset_id: Id | None = None
    """The whole population, where it is known."""
    earlier_job_ids: Annotated[tuple[Id, ...], Field(max_length=20)] = ()
    """Jobs on the same data whose releases an attacker may hold along with this one."""
    policy: Id = "default"

    @property
    def spec(self) -> JobSpec:
        return JobSpec(**{name: getattr(self, name) for name in JobSpec.model_fields})

    @property
    def dataset_ids(self) -> dict[str, str]:
        """The inputs that were given, by their part in the job."""
        parts = {
            "real": self.dataset_id,
            "synthetic": self.synthetic_dataset_id,
            "holdout": self.holdout_dataset_id,
            "population": self.population_dataset_id,
        }
        return {part: id for part, id in parts.items() if id}
