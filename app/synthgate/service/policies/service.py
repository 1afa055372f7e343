from synthgate.engine.policy import PRESETS, Policy
from synthgate.errors import InputError
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Transaction


def policy_for(tx: Transaction, caller: Caller, name: str) -> Policy:
    """The policy that a job of this caller gets by this name."""
    if name not in PRESETS:
        raise InputError("unknown_policy", f"`policy` must be one of {', '.join(PRESETS)}.")
    return PRESETS[name]
