"""The methods that build a table from differentially private marginals."""

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.private.options import AimOptions, PrivateOptions, PrivBayesOptions
from synthgate.engine.synthesis.protocol import Method

# Past this, scoring AIM's candidates takes minutes, and a usual budget buys little but a tree.
AIM_COLUMNS = 50


def _method(name: str, summary: str, options: type[Frozen]) -> Method:
    entry = f"{__name__}.{name}:fit"
    return Method(name, "private", summary, options, entry, True, "dp", ("opendp",))


MST = _method("mst", "A tree of noisy two-way marginals: the fastest private one.", PrivateOptions)
AIM = _method("aim", "Noisy marginals, each chosen where the model is worst.", AimOptions)
PRIVBAYES = _method("privbayes", "A Bayesian network with noisy conditionals.", PrivBayesOptions)
METHODS = (MST, AIM, PRIVBAYES)


def choose(columns: int) -> Method:
    """The method of `auto` with an epsilon. It sees no data, so the choice spends no budget."""
    return AIM if columns <= AIM_COLUMNS else MST
