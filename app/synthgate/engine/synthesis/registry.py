"""Every synthesis method, by name."""

from synthgate.engine.frozen import Frozen
from synthgate.engine.genomics import models as genomic
from synthgate.engine.synthesis import neural, private
from synthgate.engine.synthesis.protocol import Method
from synthgate.engine.synthesis.trees.options import TreesOptions

TREES = Method(
    name="trees",
    kind="statistical",
    summary="Draws each column from boosted trees on the earlier ones.",
    options=TreesOptions,
    entry="synthgate.engine.synthesis.trees.model:fit",
)


class AutoOptions(Frozen):
    """`auto` has no options of its own. With an `epsilon` it takes the private methods'."""


AUTO = Method(
    name="auto",
    kind="statistical",
    summary="The most faithful `trees` that passes the policy; with an epsilon, a private method.",
    options=AutoOptions,
    entry=TREES.entry,
)

METHODS: dict[str, Method] = {
    method.name: method
    for method in (AUTO, TREES, *private.METHODS, *neural.METHODS, *genomic.METHODS)
}
