"""Suggested roles, from the whole words of a column's name and from its values."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from synthgate.engine.tables.names import placeholder, words
from synthgate.engine.tables.people import people
from synthgate.engine.tables.profile import ColumnProfile, Guesses, Profile
from synthgate.engine.tables.source import ColumnOptions, ReadOptions, Role
from synthgate.engine.tables.suggestions import lexicon
from synthgate.engine.tables.table import DATE_TYPES, Column, Table
from synthgate.errors import InputError

# Fewer values than this can all differ, or all pass a checksum, by chance.
ENOUGH_VALUES = 20
SAMPLED_VALUES = 200
# Each further quasi-identifier doubles the attacks to search, and few attackers know more.
MOST_QUASI_IDENTIFIERS = 8
MOST_SENSITIVE = 12
NOT_CORRECTED = ColumnOptions()

PERSONAL_FORMS = tuple(
    f"Its values look like {kind}." for kind in ("email addresses", "social security numbers")
)

Suggestion = tuple[Role, str]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of one column."""

    column: Column
    filled: int
    distinct: int

    @classmethod
    def of(cls, column: Column) -> "Evidence":
        if not column.ordered:
            counts = np.bincount(column.values + 1, minlength=1)[1:]
            return cls(column, int(counts.sum()), int(np.count_nonzero(counts)))
        ranked = np.sort(column.values)
        ranked = ranked[: np.searchsorted(ranked, np.nan)]
        return cls(column, len(ranked), int((ranked[1:] != ranked[:-1]).sum()) + bool(len(ranked)))

    @cached_property
    def words(self) -> list[str]:
        return [word for word in words(self.column.name) if not word.isdigit()]

    @cached_property
    def terms(self) -> frozenset[str]:
        """The words, and neighbours joined, so that `first_name` and `firstname` are alike."""
        return frozenset([*self.words, *map("".join, pairwise(self.words)), "".join(self.words)])

    @property
    def uniqueness(self) -> float:
        return self.distinct / max(self.filled, 1)

    @property
    def code_like(self) -> bool:
        return self.column.type in ("integer", "category", "text") and self.distinct > 1

    @property
    def measured(self) -> bool:
        """The name says that this is a count, an amount or a kind of thing."""
        counting = len(self.words) > 1 and self.words[0] in lexicon.COUNTING
        return counting or bool(self.terms & lexicon.MEASURES)

    @property
    def named_as_key(self) -> bool:
        if not self.words or self.measured:
            return False
        last = self.words[-1]
        glued = last.endswith("id") and last[:-2] in lexicon.PEOPLE | lexicon.RECORDS
        numbered = last in lexicon.NUMBERS and (
            len(self.words) == 1 or bool(self.terms & (lexicon.PEOPLE | lexicon.RECORDS))
        )
        return glued or numbered or bool({self.words[0], last} & lexicon.KEYS)

    @property
    def named_as_person(self) -> bool:
        """`patient_id` is, and `patient_segment_id` is not."""
        if self.terms & lexicon.PERSONAL_NUMBERS:
            return not self.measured
        stems = {word.removesuffix("id") for word in set(self.words) - lexicon.KEYS}
        stems -= lexicon.NUMBERS | lexicon.ANONYMISED
        return bool(stems and stems <= lexicon.PEOPLE) and (
            self.named_as_key or len(self.words) == 1
        )

    def sample(self) -> list[str]:
        """Some of the distinct values, as text."""
        values = self.column.values[:: len(self.column.values) // (5 * SAMPLED_VALUES) + 1]
        values = np.unique(values[np.isfinite(values) & (values >= 0)])
        values = values[:: len(values) // SAMPLED_VALUES + 1]
        if self.column.ordered:
            return [str(int(value)) for value in values]
        return list(pc.utf8_slice_codeunits(self.column.levels.take(values), 0, 200).to_pylist())


def describe(table: Table, options: ReadOptions) -> Profile:
    evidence = {column.name: Evidence.of(column) for column in table}
    given = {name: column.role for name, column in options.columns.items() if column.role}
    roles = {name: _suggest(known) for name, known in evidence.items()}
    _keep_strongest(roles, evidence, "quasi_identifier", MOST_QUASI_IDENTIFIERS)
    _keep_strongest(roles, evidence, "sensitive", MOST_SENSITIVE)
    roles |= {name: (role, "You set this role.") for name, role in given.items()}

    person_id, why = _person_id(table, evidence, given, options.person_id)
    if person_id and why:
        roles[person_id] = ("identifier", why)
    layout = table.layout
    return Profile(
        rows=table.rows,
        columns=tuple(_column_profile(known, *roles[name]) for name, known in evidence.items()),
        person_id=person_id,
        person_id_reason=why,
        people=int(people(table, person_id).max(initial=-1)) + 1,
        guesses=Guesses(**{name: getattr(layout, name) for name in Guesses.model_fields}),
        notices=table.notices,
    )


def _column_profile(known: Evidence, role: Role, reason: str) -> ColumnProfile:
    column, style = known.column, known.column.style
    return ColumnProfile(
        name=column.name,
        type=column.type,
        role=role,
        reason=reason,
        missing=len(column.values) - known.filled,
        distinct=known.distinct,
        decimals=style.decimals if column.type == "number" else None,
        decimal_mark=style.decimal_mark if column.type in ("integer", "number") else None,
        date_format=style.date_format or None,
        missing_marker=style.missing,
    )


def _suggest(known: Evidence) -> Suggestion:
    if reason := _identifies(known):
        return "identifier", reason
    if known.distinct < 2:
        return "other", "It holds at most one value."
    # "Age at diagnosis" is a fact about the diagnosis, but its date is one that others may know.
    dated = known.column.type in DATE_TYPES
    for topic, terms in lexicon.SENSITIVE.items():
        if known.terms & terms and not dated:
            return "sensitive", f"Its name suggests {topic}."
    if fact := _public_topic(known):
        return "quasi_identifier", f"Its name suggests {fact}, which others may know."
    if dated:
        return "quasi_identifier", "It holds dates, which others may know."
    return "other", "Nothing in its name or values suggests a role."


def _public_topic(known: Evidence) -> str | None:
    """The kind of public fact that the name stands for. `age_first_smoked` is not an age."""
    for topic, terms in lexicon.QUASI_IDENTIFIERS.items():
        if found := known.terms & terms:
            rest = {word for word in known.words if not any(word in term for term in found)}
            if topic not in lexicon.UNQUALIFIED or rest <= lexicon.QUALIFIERS | lexicon.PEOPLE:
                return topic
    return None


def _identifies(known: Evidence) -> str | None:
    """Why the column identifies people. Amounts, dates and short code lists never do."""
    column = known.column
    if column.type == "text":
        return "It holds free text, or strings that nearly all differ."
    if not known.code_like:
        return None
    varied = known.distinct >= ENOUGH_VALUES or known.uniqueness > 0.5
    if varied and not known.measured and known.terms & lexicon.PERSONAL_NUMBERS:
        return "Its name suggests a number that belongs to one person."
    if varied and not known.measured and _named_as_contact(known):
        return "Its name suggests a person's name or contact details."
    if known.named_as_key and known.uniqueness > 0.9:
        return "Its name suggests a key, and nearly all of its values differ."
    recorded = known.named_as_key and known.terms & lexicon.RECORDS
    if recorded and known.uniqueness > 0.25 and known.distinct >= 5 * ENOUGH_VALUES:
        return "Its name suggests the key of a record, and few rows share a value."
    if known.named_as_person and known.uniqueness > 0.5:
        return "Its name suggests a person's id, and most of its values differ."
    if column.type == "integer" and _numbers_rows(known):
        return "It numbers the rows."
    return _recognised(known)


def _named_as_contact(known: Evidence) -> bool:
    if known.terms & lexicon.PHONES:
        digits = [sum(map(str.isdigit, value)) for value in known.sample()]
        return bool(np.median(digits or 0) >= 7)
    if known.column.ordered:
        return False
    whose = set(known.words) - {"name"}
    return bool(known.terms & lexicon.CONTACTS) or (
        "name" in known.words and (whose <= lexicon.PEOPLE if whose else known.uniqueness > 0.2)
    )


def _numbers_rows(known: Evidence) -> bool:
    values = known.column.values
    if known.distinct < len(values):
        return False
    if known.column.name == placeholder(0) and known.distinct >= 3:
        return bool(np.all(np.diff(values) == 1)) or values.max() < 100 * len(values) > 1000
    unnamed = not (known.measured or _public_topic(known) or known.terms & lexicon.TIMES)
    return unnamed and len(values) >= ENOUGH_VALUES and np.ptp(values) == len(values) - 1


def _recognised(known: Evidence) -> str | None:
    """What the values are, where their form gives them away whatever the column is called."""
    column = known.column
    if column.ordered and (known.uniqueness < 0.02 or np.nanmax(column.values) < 1e8):
        return None
    sample = known.sample()
    for kind, pattern in lexicon.PATTERNS.items():
        if sum(bool(re.fullmatch(pattern, value)) for value in sample) > len(sample) / 2:
            return f"Its values look like {kind}."
    digits = [re.sub(r"[ -]", "", value) for value in sample]
    if len(digits) >= 5 and all(re.fullmatch(r"[0-9]{9,19}", number) for number in digits):
        for check in (_passes_luhn, _passes_modulus_11):
            if np.mean([check(number) for number in digits]) > 0.9:
                return "Its values carry the check digit of a card or health number."
    even = len({len(number) for number in digits}) == 1 and len(digits) >= ENOUGH_VALUES
    if column.ordered and even and known.uniqueness == 1 and not known.measured:
        timed = known.terms & lexicon.TIMES
        return None if timed else "Its values are long numbers of one length that all differ."
    return None


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def _passes_modulus_11(number: str) -> bool:
    return sum(int(digit) * weight for weight, digit in enumerate(reversed(number), 1)) % 11 == 0


def _keep_strongest(
    roles: dict[str, Suggestion], evidence: dict[str, Evidence], role: Role, most: int
) -> None:
    """Keep one column of each topic before a second of any, and at most `most` in all."""
    seen: dict[str, int] = {}
    rank = {}
    suggested = [name for name in roles if roles[name][0] == role]
    for name in sorted(suggested, key=lambda n: (len(evidence[n].words), -evidence[n].filled)):
        reason = roles[name][1]
        rank[name] = seen[reason] = seen.get(reason, 0) + 1
    for name in sorted(rank, key=rank.__getitem__)[most:]:
        roles[name] = ("other", f"{roles[name][1]} {most} stronger candidates took that role.")


def _person_id(
    table: Table, evidence: dict[str, Evidence], given: dict[str, Role], chosen: str | None
) -> tuple[str | None, str | None]:
    """The column whose repeated values mark the rows of one person, and why."""
    if chosen is not None:
        if chosen and chosen not in table:
            message = f"`person_id` names {chosen!r}, which is not a column."
            raise InputError("unknown_column", message, column=chosen)
        return (chosen, "You set this column as the person id.") if chosen else (None, None)
    candidates = [
        known
        for name, known in evidence.items()
        if given.get(name, "identifier") == "identifier"
        and known.code_like
        and known.distinct < known.filled > table.rows / 2
        and _repeats_as_people_do(known)
    ]
    if not candidates:
        return None, None
    best = max(candidates, key=lambda known: (known.named_as_person, known.distinct))
    return best.column.name, "It looks like a person's id, and some values have several rows."


def _repeats_as_people_do(known: Evidence) -> bool:
    many = known.distinct >= ENOUGH_VALUES
    if known.named_as_person and known.named_as_key:
        return known.distinct > 2 or known.filled < ENOUGH_VALUES
    # A column called just `patient` or `id` may hold a few kinds rather than people.
    if known.named_as_person or known.words == ["id"]:
        return many or known.uniqueness > 0.25
    return many and known.uniqueness > 0.1 and _recognised(known) in PERSONAL_FORMS
