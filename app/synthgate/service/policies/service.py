"""A project's policies: the presets, and the versions that its admins have added."""

import re

from synthgate.engine.policy import PRESETS, Policy
from synthgate.errors import InputError
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, visible
from synthgate.service.context import Transaction
from synthgate.service.db import new_id
from synthgate.service.paging import ID_PATTERN
from synthgate.service.policies.models import StoredPolicy
from synthgate.service.problems import Conflict, NotFound


def _versions(tx: Transaction, caller: Caller, name: str) -> list[Policy]:
    """Oldest first. A preset is version 1 of its name."""
    if not re.fullmatch(ID_PATTERN, name):
        return []
    query = visible(caller, StoredPolicy).filter_by(name=name).order_by(StoredPolicy.version)
    stored = [Policy.model_validate(row.document) for row in tx.scalars(query)]
    return [PRESETS[name], *stored] if name in PRESETS else stored


def policy_for(tx: Transaction, caller: Caller, name: str) -> Policy:
    """A job always gets the latest version, so that a tightened policy cannot be sidestepped."""
    if versions := _versions(tx, caller, name):
        return versions[-1]
    names = ", ".join(policy.name for policy in list_policies(tx, caller))
    raise InputError("unknown_policy", f"`policy` must be one of {names}.")


def list_policies(tx: Transaction, caller: Caller) -> list[Policy]:
    """The latest version of each."""
    rows = tx.scalars(visible(caller, StoredPolicy).order_by(StoredPolicy.version))
    latest = {row.name: row.document for row in rows}
    stored = {name: Policy.model_validate(latest[name]) for name in sorted(latest)}
    return list((PRESETS | stored).values())


def list_versions(tx: Transaction, caller: Caller, name: str) -> list[Policy]:
    """Newest first."""
    if versions := _versions(tx, caller, name):
        return versions[::-1]
    raise NotFound("policy_not_found", "This project has no policy with that name.")


def get_policy(tx: Transaction, caller: Caller, name: str, version: int | None) -> Policy:
    for policy in list_versions(tx, caller, name):
        if version in (None, policy.version):
            return policy
    raise NotFound("policy_not_found", "That policy has no such version.")


def add_policy(tx: Transaction, caller: Caller, policy: Policy) -> Policy:
    """Store the next version of a name. A `version` that is given must be that one."""
    name = policy.name
    if "name" not in policy.model_fields_set:  # or it would replace `default` by accident
        raise InputError("invalid_request", "A policy needs a `name`.")
    if name in PRESETS and name != "default":
        raise Conflict("preset_policy", f"`{name}` stands for a published limit. Use a new name.")
    tx.lock(f"policies {caller.project_id}")
    version = len(_versions(tx, caller, name)) + 1
    if "version" in policy.model_fields_set and policy.version != version:
        message = f"The next version of `{name}` is {version}. Give that, or leave `version` out."
        raise Conflict("wrong_version", message)
    policy = policy.model_copy(update={"version": version})
    document = policy.model_dump(mode="json")
    row = StoredPolicy(
        id=new_id("pol"),
        project_id=caller.project_id,
        name=name,
        version=version,
        document=document,
    )
    tx.add(row)
    record(tx, caller, "policy.created", row, **document)
    return policy
