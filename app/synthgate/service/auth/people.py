"""Whether two callers may be one person."""

import unicodedata

from synthgate.service.auth.models import ApiKey, Identity, Member
from synthgate.service.auth.service import identity_by_id
from synthgate.service.context import Transaction


def folded(name: str) -> str:
    """Names are compared without regard to case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def may_be_one_person(tx: Transaction, first_id: str, second_id: str) -> bool:
    """True if they share a name or an account, or if either may hold the other's credential."""
    first, second = (_holders(tx, id) for id in (first_id, second_id))
    return any(_same(a[0], holder) for a, b in ((first, second), (second, first)) for holder in b)


def common_maker(tx: Transaction, first_id: str, second_id: str) -> str | None:
    """The name of whoever gave both their access, unless the provider vouches for two accounts."""
    first, second = (_holders(tx, id) for id in (first_id, second_id))
    if isinstance(first[0], Member) and isinstance(second[0], Member):
        return None
    return next((a.name for a in first for b in second if _same(a, b)), None)


def _holders(tx: Transaction, id: str) -> list[Identity]:
    """The identity, then whoever may hold it too.

    Whoever makes a key sees it. A member's credential is the provider's, so a member who adds
    another is known to be someone else; but a key that adds one may be adding its own holder.
    """
    holders: list[Identity] = []
    identity = identity_by_id(tx, id)
    while identity:
        holders.append(identity)
        maker = identity_by_id(tx, identity.created_by) if identity.created_by else None
        identity = maker if isinstance(identity, ApiKey) or isinstance(maker, ApiKey) else None
    return holders


def _same(a: Identity, b: Identity) -> bool:
    if isinstance(a, Member) and isinstance(b, Member) and a.subject and a.subject == b.subject:
        return True
    return folded(a.name) == folded(b.name)
