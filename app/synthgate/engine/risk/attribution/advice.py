"""What to coarsen or drop so that attribution disclosure comes within the policy's limit."""

from collections.abc import Callable
from functools import cache

from scipy.special import entr

from synthgate.engine.frozen import Frozen
from synthgate.engine.risk.attribution.lattice import Lattice, Node, moved
from synthgate.engine.risk.attribution.matching import Matcher
from synthgate.engine.risk.classes import Classes
from synthgate.engine.tables.transforms import Transform


class Advice(Frozen):
    """A remedy for attribution disclosure. It does nothing for membership or copies."""

    message: str
    transforms: tuple[Transform, ...]
    """To add to the job's `transforms`. Empty where no coarsening is enough."""
    expected: float
    """The attribution that this release would have with them."""


def advice(matcher: Matcher) -> Advice | None:
    """None where the upper bound is already within the limit."""
    lattice, policy = matcher.lattice, matcher.policy
    limit = policy.threshold / policy.context.probability

    @cache
    def within(node: Node) -> bool:
        if matcher.risk(node) > limit:
            return False
        return matcher.exposure(node).bounds(policy.confidence).high <= limit

    def safe(finest: Node) -> bool:
        return within(finest) and within(matcher.worst(finest))

    if matcher.strongest.bounds.high <= limit:
        return None
    if not within(lattice.dropped):
        message = "With so few people, no coarsening can show that attribution is within the limit."
        return Advice(message=message, transforms=(), expected=matcher.risk(lattice.dropped))
    node = _restored(_coarsened(lattice, safe), safe)
    steps = [(ladder, rung) for ladder, rung in zip(lattice.ladders, node, strict=True) if rung]
    expected = matcher.risk(matcher.worst(node))
    changes = "; ".join(ladder.described(rung) for ladder, rung in steps)
    transforms = (ladder.rungs[rung].transform for ladder, rung in steps)
    return Advice(
        message=f"Attribution would be about {expected:.3f} if the release had {changes}. "
        "Coarsening costs utility, so compare the two releases.",
        transforms=tuple(filter(None, transforms)),
        expected=expected,
    )


def _coarsened(lattice: Lattice, safe: Callable[[Node], bool]) -> Node:
    """Coarsen the most telling column, a rung at a time, and drop none while one can be."""

    @cache
    def entropy(column: int, rung: int) -> float:
        ladder = lattice.ladders[column]
        sizes = Classes.of_values(ladder.rungs[rung].keys).take(ladder.values.ids).sizes()
        return float(entr(sizes / sizes.sum()).sum())

    node = lattice.exact
    while not safe(node):
        *_, column = max(
            (node[c] + 1 < lattice.dropped[c], entropy(c, node[c]), c) for c in lattice.known(node)
        )
        node = moved(node, column, node[column] + 1)
    return node


def _restored(node: Node, safe: Callable[[Node], bool]) -> Node:
    """Undo the steps that later ones made needless."""
    for column in range(len(node)):
        while node[column] and safe(finer := moved(node, column, node[column] - 1)):
            node = finer
    return node
