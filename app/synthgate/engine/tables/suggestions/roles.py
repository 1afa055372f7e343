"""A table's profile, with roles suggested from each column's name and from its values."""

from collections import Counter
from dataclasses import dataclass, replace

from synthgate.engine.tables.inference.fragility import order_rests_on_few, rests_on_few
from synthgate.engine.tables.people import people
from synthgate.engine.tables.profile import ColumnProfile, Guesses, Profile
from synthgate.engine.tables.source import ReadOptions, Role
from synthgate.engine.tables.suggestions import forms, identifiers, lexicon
from synthgate.engine.tables.suggestions.evidence import Evidence
from synthgate.engine.tables.suggestions.glossary import english
from synthgate.engine.tables.suggestions.keys import count_or_key
from synthgate.engine.tables.suggestions.vocabulary import understood
from synthgate.engine.tables.table import DATE_TYPES, Table
from synthgate.errors import InputError

# Each further quasi-identifier doubles the attacks to search, and few attackers know more.
MOST: dict[Role, int] = {"quasi_identifier": 8, "sensitive": 12}
# A longer caption is a survey's question, whose words say little about the answer.
CAPTION_WORDS = 6
DATES = "dates"
# Of the rows: with fewer that differ from its commonest value, a column is nearly constant.
LEAST_VARYING = 0.01
# Those that narrow a search most come first.
STRONGEST = (lexicon.BIRTH, lexicon.AREA, lexicon.AGE, lexicon.SEX, DATES)


@dataclass(frozen=True)
class Suggestion:
    role: Role
    reason: str
    topic: str = ""


NO_ROLE = Suggestion("other", "Nothing in its name or values suggests a role.")
UNRECOGNISED = Suggestion("other", "Its name was not understood, so it could have any role.")


def describe(table: Table, options: ReadOptions) -> Profile:
    evidence, roles = {}, {}
    for column in table:
        known = count_or_key(Evidence.of(column), table.columns)
        evidence[column.name], roles[column.name] = _by_name_or_caption(known)
    for role in MOST:
        _keep_strongest(roles, evidence, role)
    given = {name: column.role for name, column in options.columns.items() if column.role}
    roles |= {name: Suggestion(role, "You set this role.") for name, role in given.items()}

    if options.person_id is None:
        ruled_out = {name for name, role in given.items() if role != "identifier"}
        person_id, why = identifiers.person_id([*evidence.values()], ruled_out) or (None, None)
    else:
        person_id, why = _chosen(table, options.person_id)
    if person_id and why:
        roles[person_id] = Suggestion("identifier", why)
    layout, person = table.layout, people(table, person_id)
    guessed = set(table.names) - {name for name, column in options.columns.items() if column.type}
    fragile = {name for name in guessed if rests_on_few(table[name], person)}
    if not options.date_format:
        formatted = {name for name, column in options.columns.items() if column.date_format}
        fragile |= {n for n in set(table.names) - formatted if order_rests_on_few(table[n], person)}
    return Profile(
        rows=table.rows,
        columns=tuple(
            _column_profile(known, roles[name], name in fragile) for name, known in evidence.items()
        ),
        person_id=person_id,
        person_id_reason=why,
        people=int(person.max(initial=-1)) + 1,
        guesses=Guesses(**{name: getattr(layout, name) for name in Guesses.model_fields}),
        notices=table.notices,
    )


def _column_profile(known: Evidence, suggestion: Suggestion, fragile: bool) -> ColumnProfile:
    column, style = known.column, known.column.style
    return ColumnProfile(
        name=column.name,
        type=column.type,
        role=suggestion.role,
        reason=suggestion.reason,
        missing=len(column.values) - known.filled,
        distinct=known.distinct,
        decimals=style.decimals if column.type == "number" else None,
        decimal_mark=style.decimal_mark if column.type in ("integer", "number") else None,
        date_format=style.date_format or None,
        missing_marker=style.missing,
        nearly_constant=known.filled - known.commonest < LEAST_VARYING * len(column.values),
        fragile_type=fragile,
        unrecognised=suggestion is UNRECOGNISED,
    )


def _chosen(table: Table, person_id: str) -> tuple[str | None, str | None]:
    if person_id and person_id not in table:
        message = f"`person_id` names {person_id!r}, which is not a column."
        raise InputError("unknown_column", message, column=person_id)
    return (person_id, "You set this column as the person id.") if person_id else (None, None)


def _by_name_or_caption(known: Evidence) -> tuple[Evidence, Suggestion]:
    suggestion = _suggest(known)
    if suggestion is not NO_ROLE:
        return known, suggestion
    read = understood(known.words)
    if 0 < len(caption := english(known.column.caption)) <= CAPTION_WORDS:
        known = replace(known, words=caption)
        if (suggestion := _suggest(known)) is not NO_ROLE:
            reason = suggestion.reason.replace("Its name", "Its label")
            return known, replace(suggestion, reason=reason)
    return known, NO_ROLE if read or understood(known.words) else UNRECOGNISED


def _suggest(known: Evidence) -> Suggestion:
    if reason := identifiers.identifies(known):
        return Suggestion("identifier", reason)
    if known.distinct < 2:
        return Suggestion("other", "It holds at most one value.")
    # "Age at diagnosis" is a fact about the diagnosis, but its date is one that others may know.
    dated = known.column.type in DATE_TYPES
    for topic, terms in lexicon.SENSITIVE.items():
        if not known.terms.isdisjoint(terms) and not dated:
            return Suggestion("sensitive", f"Its name suggests {topic}.", topic)
    if fact := known.public_topic:
        return Suggestion(
            "quasi_identifier", f"Its name suggests {fact}, which others may know.", fact
        )
    if dated:
        return Suggestion("quasi_identifier", "It holds dates, which others may know.", DATES)
    if fact := _shown_by_values(known):
        reason = f"Its values suggest {fact}, which others may know."
        return Suggestion("quasi_identifier", reason, fact)
    return NO_ROLE


def _shown_by_values(known: Evidence) -> str | None:
    if known.column.type != "category":
        return None
    if forms.are_sexes(known.sample):
        return lexicon.SEX
    if forms.are_marital(known.sample):
        return lexicon.MARITAL
    return lexicon.AREA if forms.matched(known.sample, forms.POSTCODES) else None


def _keep_strongest(
    roles: dict[str, Suggestion], evidence: dict[str, Evidence], role: Role
) -> None:
    """Keep one column of each topic before a second of any, and no more than `MOST` in all."""
    seen: Counter[str] = Counter()
    rank = {}
    suggested = [name for name in roles if roles[name].role == role]
    for name in sorted(suggested, key=lambda n: (len(evidence[n].words), -evidence[n].filled)):
        topic = roles[name].topic
        seen[topic] += 1
        rank[name] = seen[topic], (*STRONGEST, topic).index(topic)
    for name in sorted(rank, key=rank.__getitem__)[MOST[role] :]:
        reason = f"{roles[name].reason} {MOST[role]} stronger candidates took that role."
        roles[name] = Suggestion("other", reason)
