"""Checks a job against its datasets' profiles and fills in what it left out, before any work."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Protocol

from synthgate.engine.estimate import Reason, listed
from synthgate.engine.roles import Roles
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.checks import check_settings
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.names import match_names
from synthgate.engine.tables.profile import Profile
from synthgate.engine.tables.source import Role
from synthgate.engine.tables.transforms import Transform
from synthgate.errors import InputError

# Half are held out, and a model of fewer than the rest could only repeat them.
LEAST_PEOPLE = 50
NAMES_LISTED = 20
# With so many columns to match on and to learn, more would add nothing but time.
MOST_UNRECOGNISED = 24
ODD_SHARE = 1 / 3
NOTHING_KNOWN = Reason(
    check="quasi_identifiers",
    message="No column was named as a quasi-identifier, and none was recognised as one, so what an "
    "attacker could learn about a person whom they know was not measured.",
    remedy="Name the columns that an outsider could know, such as age, sex and postcode "
    "(`quasi_identifiers`). If there are none, give an empty list.",
)


class Shape(Protocol):
    """All that is checked of the other datasets: a profile has it, and so has a table."""

    @property
    def rows(self) -> int: ...
    @property
    def names(self) -> list[str]: ...


@dataclass(frozen=True)
class Plan:
    roles: Roles
    assumptions: tuple[str, ...]
    doubts: tuple[Reason, ...] = ()
    """What the job left out and no guess can stand in for. Each rules out a pass."""
    possible: tuple[Roles, ...] = ()
    """The roles that columns with unrecognised names could have, for all that the job says."""


def plan_job(
    spec: JobSpec,
    real: Profile,
    synthetic: Shape | None = None,
    holdout: Shape | None = None,
    population: Shape | None = None,
) -> Plan:
    """Raises `InputError` for a job that could not run."""
    _check_names(spec, real)
    plan = _with_suggestions(spec, real)
    roles = plan.roles
    measured = [name for name in real.names if name not in roles.minted]
    if not measured:
        raise InputError(
            "nothing_to_assess",
            "Every column is an identifier. Give `identifiers` to say which really are.",
        )
    for transform in spec.transforms:
        transform.check(real[transform.column].type)
    people = _people(real, roles.person_id)
    check_people(spec, people, synthetic is None, population)
    if synthetic is None:
        _check_synthesis(spec, real, roles)
    else:
        _check_release(real, synthetic)
    if holdout is not None:
        needed = [*measured, *([roles.person_id] if roles.person_id else [])]
        _require_columns("holdout", holdout, real, needed)
    if population is not None:
        _require_columns("population", population, real, roles.quasi_identifiers)
    return replace(plan, possible=_possible(spec, real, roles, population is not None))


def check_people(spec: JobSpec, people: int, making: bool, population: Shape | None = None) -> None:
    """What holds for tables and cohorts alike. `making` is false if the job brings a release."""
    if making and people < LEAST_PEOPLE:
        raise InputError(
            "too_few_rows",
            f"Too few rows to synthesise: the data has {people:,} people and at least "
            f"{LEAST_PEOPLE} are needed. A release made elsewhere can be assessed at any size.",
        )
    if not making and (spec.synthesis != SynthesisSettings() or spec.privacy_gain is not None):
        raise InputError(
            "conflicting_settings",
            "`synthesis` and `privacy_gain` are about making a release, but this job brings one. "
            "Leave out those settings or the release.",
        )
    for size in (spec.population_size, population.rows if population else None):
        if size is not None and size < people:
            raise InputError(
                "population_too_small",
                f"The population of {size:,} is smaller than the {people:,} people in the data. "
                "Give the whole population that they were drawn from.",
            )


def _check_names(spec: JobSpec, real: Profile) -> None:
    fields = {
        "quasi_identifiers": spec.quasi_identifiers or (),
        "sensitive": spec.sensitive or (),
        "identifiers": spec.identifiers or (),
        "person_id": [] if spec.person_id in (None, False) else [spec.person_id],
        "target": [] if spec.target is None else [spec.target],
        "transforms": [transform.column for transform in spec.transforms],
    }
    known = set(real.names)
    for field, names in fields.items():
        for name in names:
            if name not in known:
                close = get_close_matches(str(name), known, 1)
                hint = f"Did you mean {close[0]!r}?" if close else "Use a name as it is listed."
                raise InputError(
                    "unknown_column",
                    f"`{field}` names {name!r}, which is not a column of the dataset. {hint}",
                    column=str(name),
                )
    for first, second in (
        ("quasi_identifiers", "sensitive"),
        *((a, b) for a in ("identifiers", "person_id") for b in ("quasi_identifiers", "sensitive")),
        ("identifiers", "target"),
        ("person_id", "target"),
    ):
        if both := [str(name) for name in fields[first] if name in fields[second]]:
            raise InputError(
                "conflicting_roles",
                f"{both[0]!r} is in both `{first}` and `{second}`. Give it one role.",
                column=both[0],
            )


def _with_suggestions(spec: JobSpec, real: Profile) -> Plan:
    assumptions = []
    analysed = {*(spec.quasi_identifiers or ()), *(spec.sensitive or ()), spec.target}
    person_id = spec.person_id or None
    if spec.person_id is None and real.person_id and real.person_id not in analysed:
        person_id = real.person_id
        assumptions.append(f"Rows with the same {person_id!r} were taken to be one person.")
    given = {*(spec.quasi_identifiers or ()), *(spec.sensitive or ()), *(spec.identifiers or ())}

    def chosen(names: tuple[str, ...] | None, role: Role, title: str) -> tuple[str, ...]:
        if names is not None:
            return tuple(dict.fromkeys(names))
        taken = given | {person_id, spec.target if role == "identifier" else None}
        suggested = tuple(name for name in real.named(role) if name not in taken)
        used = f"so the suggested ones were used: {listed(suggested, NAMES_LISTED)}"
        assumptions.append(
            f"The job named no {title}, {used if suggested else 'and none was suggested'}."
        )
        return suggested

    quasi_identifiers = chosen(spec.quasi_identifiers, "quasi_identifier", "quasi-identifiers")
    sensitive = chosen(spec.sensitive, "sensitive", "sensitive columns")
    identifiers = chosen(spec.identifiers, "identifier", "identifiers")
    target = spec.target
    if target is None and sensitive:
        # Private methods are steered by the target, so no real count may choose it for them.
        private = spec.synthesis.epsilon is not None
        varied = [name for name in sensitive if private or not real[name].nearly_constant]
        target = (varied or sensitive)[-1]
        assumptions.append(f"The job named no target, so utility is that of predicting {target!r}.")
    roles = Roles(
        quasi_identifiers=quasi_identifiers,
        sensitive=sensitive,
        identifiers=identifiers,
        person_id=person_id,
        target=target,
    )
    unknown = spec.quasi_identifiers is None and not quasi_identifiers
    return Plan(roles, tuple(assumptions), (NOTHING_KNOWN,) if unknown else ())


def _possible(spec: JobSpec, real: Profile, roles: Roles, counted: bool) -> tuple[Roles, ...]:
    placed = {*roles.quasi_identifiers, *roles.sensitive, *roles.minted}
    columns = [c for c in real.columns if c.unrecognised and c.name not in placed]
    columns.sort(key=lambda column: (column.nearly_constant, -column.distinct))
    names = tuple(column.name for column in columns[:MOST_UNRECOGNISED])
    known = names if spec.quasi_identifiers is None else ()
    secret = names if spec.sensitive is None else ()
    # An assumed population is a worst case already, and the odd abbreviation adds only one more.
    odd = len(columns) < ODD_SHARE * (len(real.columns) - len(roles.minted))
    apart = odd and not counted and spec.population_size is None
    guesses = ((known, ()), ((), secret)) if apart else ((known, secret),)
    return tuple(Roles(quasi_identifiers=k, sensitive=s) for k, s in guesses if k or s)


def _people(real: Profile, person_id: str | None) -> int:
    return real[person_id].distinct + real[person_id].missing if person_id else real.rows


def _check_synthesis(spec: JobSpec, real: Profile, roles: Roles) -> None:
    dropped = {t.column for t in spec.transforms if t.action == "drop"}
    if set(real.names) <= dropped | roles.minted:
        raise InputError("nothing_to_assess", "The transforms drop every column. Keep one.")
    check_settings(spec.synthesis, {column.name: column.type for column in real.columns}, roles)
    for transform in spec.transforms:
        if spec.synthesis.epsilon is not None and (cause := _reads_real_values(transform, real)):
            raise InputError("invalid_transform", cause, column=transform.column)
    fragile = [c.name for c in real.columns if c.fragile_type and c.name not in dropped]
    if fragile and spec.synthesis.epsilon is not None:
        raise InputError(
            "type_required",
            f"One or two people's cells decide the type of {listed(fragile, NAMES_LISTED)}, so a "
            "private release would show that they took part. Set each one's `type`, and a date's "
            "`date_format`, under `columns` in the dataset's options, as its codebook gives them.",
            column=fragile[0],
        )


def _reads_real_values(transform: Transform, real: Profile) -> str | None:
    """Why a transform would break differential privacy, if it would."""
    if transform.action == "pool":
        return (
            "`pool` picks levels by their real counts, which would break differential privacy. "
            "Leave it out: private methods drop rare levels themselves."
        )
    if transform.length and real[transform.column].type == "integer":
        return (
            "`shorten` counts a number's digits from the largest real value, which would break "
            "differential privacy. Use `band`, with a `width` such as 100."
        )
    return None


def _check_release(real: Profile, synthetic: Shape) -> None:
    if not match_names(real.names, synthetic.names):
        raise InputError(
            "no_shared_columns",
            "The release has no column of the real data, so they cannot be compared. "
            "Check that it is the right file and that its header row was found.",
        )


def _require_columns(title: str, other: Shape, real: Profile, needed: Collection[str]) -> None:
    found = set(match_names(real.names, other.names).values())
    if absent := [name for name in needed if name not in found]:
        raise InputError(
            "missing_column",
            f"The {title} lacks columns of the real data: {listed(absent, NAMES_LISTED)}. "
            "Add them.",
            column=absent[0],
        )
