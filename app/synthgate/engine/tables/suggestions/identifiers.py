"""Which columns identify people, and which of them marks the rows of one person."""

import numpy as np

from synthgate.engine.tables.names import placeholder
from synthgate.engine.tables.suggestions import forms, lexicon
from synthgate.engine.tables.suggestions.evidence import ENOUGH_VALUES, Evidence
from synthgate.engine.tables.suggestions.keys import personal_keys

# Values that all differ are a key if this many pairs should have been equal by chance.
EXPECTED_TIES = 10


def identifies(known: Evidence) -> str | None:
    """Why the column identifies people. Amounts, dates and short code lists never do."""
    column = known.column
    if column.type == "text":
        return "It holds free text, or strings that nearly all differ."
    if not known.code_like:
        return None
    if known.varied and not known.measured:
        if known.terms & lexicon.PERSONAL_NUMBERS:
            return "Its name suggests a number that belongs to one person."
        if _named_as_contact(known):
            return "Its name suggests a person's name or contact details."
        if not column.ordered and known.terms & lexicon.NOTES and known.distinct >= ENOUGH_VALUES:
            return "Its name suggests free text."
    if known.named_as_key and known.uniqueness > 0.9:
        return "Its name suggests a key, and nearly all of its values differ."
    recorded = known.named_as_key and known.terms & lexicon.RECORDS
    if recorded and known.uniqueness > 0.25 and known.distinct >= 5 * ENOUGH_VALUES:
        return "Its name suggests the key of a record, and few rows share a value."
    if known.named_as_person and known.uniqueness > 0.5:
        return "Its name suggests a person's id, and most of its values differ."
    if column.type == "integer" and _numbers_rows(known):
        return "It numbers the rows."
    if kind := _form(known):
        return f"Its values look like {kind}."
    if column.type == "integer" and _are_serials(known):
        return "Its values all differ, as those of a key do and amounts would not."
    return None


def _named_as_contact(known: Evidence) -> bool:
    if known.terms & lexicon.PHONES:
        digits = [sum(map(str.isdigit, value)) for value in known.sample]
        return bool(np.median(digits or 0) >= 7)
    if known.column.ordered:
        return False
    whose = set(known.words) - {"name", "of"}
    return bool(known.terms & lexicon.CONTACTS) or (
        "name" in known.words and whose <= lexicon.NAMED
    )


def _numbers_rows(known: Evidence) -> bool:
    values = known.column.values
    if known.distinct < len(values):
        return False
    if known.column.name == placeholder(0) and known.distinct >= 3:
        # An index with no name, perhaps of rows that were filtered or shuffled.
        dense = len(values) > 10 and values.max() < 100 * len(values)
        return bool(dense or np.all(np.diff(values) == 1))
    return (
        _unexplained(known) and len(values) >= ENOUGH_VALUES and np.ptp(values) == len(values) - 1
    )


def _unexplained(known: Evidence) -> bool:
    """The name does not say that the values are something else than a key or a name."""
    return not (known.measured or known.public_topic or known.terms & lexicon.NO_KEYS)


def _are_serials(known: Evidence) -> bool:
    """All differ, though they lie too close together for chance, or are long and of one length."""
    count = known.distinct
    if known.filled != count or count < ENOUGH_VALUES or not _unexplained(known):
        return False
    least, most = np.nanmin(known.column.values), np.nanmax(known.column.values)
    if count**2 / 2 / (most - least) >= EXPECTED_TIES:
        return True
    shortest = 1e5 if count >= 5 * ENOUGH_VALUES else 1e8
    return bool(least >= shortest and np.floor(np.log10(least)) == np.floor(np.log10(most)))


def _form(known: Evidence) -> str | None:
    """What the values are, whatever the column is called."""
    if known.column.ordered:
        long = known.uniqueness >= 0.02 and np.nanmax(known.column.values) >= 1e8
        return forms.checked(known.sample) if long else None
    kind = forms.matched(known.sample, forms.IDENTIFIERS) or forms.checked(known.sample)
    if kind or not known.varied or not _unexplained(known):
        return kind
    named = forms.are_names(known.sample)
    return "people's names" if named else forms.matched(known.sample, forms.CONTACTS)


def person_id(evidence: list[Evidence], ruled_out: set[str]) -> tuple[str, str] | None:
    """The column whose repeated values mark the rows of one person, and why."""
    rows = len(evidence[0].column.values)
    repeating = [
        known
        for known in evidence
        if known.column.name not in ruled_out
        and known.code_like
        and known.distinct < known.filled > rows / 2
    ]
    if candidates := list(filter(_repeats_as_people_do, repeating)):
        best = max(candidates, key=lambda known: (known.named_as_person, known.distinct))
        return best.column.name, "It looks like a person's id, and some values have several rows."
    if evidence[0] in repeating and any(known.terms & lexicon.REDCAP for known in evidence):
        return evidence[0].column.name, "It is the record of a REDCap export with several events."
    if candidates := personal_keys(list(filter(_unexplained, repeating)), evidence):
        # The key of a visit with several rows fixes them too.
        best = min(candidates, key=lambda known: (not known.named_as_key, known.distinct))
        return (
            best.column.name,
            "Rows that share its value share their sex, and their birth or age.",
        )
    return None


def _repeats_as_people_do(known: Evidence) -> bool:
    many = known.distinct >= ENOUGH_VALUES
    if known.named_as_person and known.named_as_key and not known.terms & lexicon.PERSONAL_NUMBERS:
        return known.distinct > 2 or known.filled < ENOUGH_VALUES
    # A column called just `patient`, `pid` or `id` may hold a few kinds rather than people.
    if known.named_as_person or known.words == ("id",):
        return many or known.uniqueness > 0.25
    return (
        many and known.uniqueness > 0.1 and _form(known) in (forms.EMAILS, forms.NATIONAL_NUMBERS)
    )
