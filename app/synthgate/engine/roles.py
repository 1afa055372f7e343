"""What each column means for disclosure."""

from synthgate.engine.frozen import Frozen


class Roles(Frozen):
    """The roles that a job used, given by the caller or taken from the dataset's suggestions."""

    quasi_identifiers: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    person_id: str | None = None
    target: str | None = None

    @property
    def minted(self) -> frozenset[str]:
        """Columns that no model sees: a release gets unrelated values of the same shape."""
        return frozenset(self.identifiers) | ({self.person_id} if self.person_id else set())
