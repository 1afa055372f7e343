"""What a column's name and values say about it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from synthgate.engine.tables.levels import tally
from synthgate.engine.tables.names import words
from synthgate.engine.tables.suggestions import forms, lexicon
from synthgate.engine.tables.suggestions.glossary import english
from synthgate.engine.tables.table import DATE_TYPES, Column

# Fewer values than this can all differ, or all pass a checksum, by chance.
ENOUGH_VALUES = 20
SAMPLED_VALUES = 200
LEAST_PERSONAL_NUMBER = 1e6


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of one column."""

    column: Column
    words: tuple[str, ...]
    """Those of its name, or of its caption."""
    filled: int
    distinct: int
    commonest: int
    """The rows of its commonest value, or fewer if no value has half of them."""
    counts: bool = False
    """The other columns show that it is a count, though its name could be a key's."""

    @classmethod
    def of(cls, column: Column) -> Evidence:
        name = column.name
        if column.ordered:
            ranked = np.sort(column.values)
            filled = int(ranked.searchsorted(np.nan))
            distinct = np.count_nonzero(ranked[1:filled] != ranked[:filled][:-1]) + bool(filled)
            median = ranked[filled // 2] if filled else np.nan
            commonest = np.count_nonzero(ranked == median)
            if column.type == "integer" and median < LEAST_PERSONAL_NUMBER:
                name = " ".join(word for word in words(name) if word not in lexicon.ALSO_MEASURES)
        else:
            counts = tally(column.values, len(column.levels))
            filled, distinct = int(counts.sum()), np.count_nonzero(counts)
            commonest = counts.max(initial=0)
        said = english(name, bool(distinct >= ENOUGH_VALUES))
        return cls(column, said, filled, int(distinct), int(commonest))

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
    def varied(self) -> bool:
        return self.distinct >= ENOUGH_VALUES or self.uniqueness > 0.5

    @property
    def _number_of_one(self) -> bool:
        """`N° patient` is a key and `n_child` a count, which only their values tell apart."""
        owned = len(self.words) > 1 and self.words[1] in lexicon.OWNERS
        spread = self.distinct >= ENOUGH_VALUES and self.uniqueness > 0.05
        return owned and spread and self.words[0] in lexicon.NUMBERS and not self.counts

    @property
    def maybe_count(self) -> bool:
        """In English, a number before its owner is more often a count than a key."""
        name = self.column.name
        plain = name.isascii() and set(self.words) <= set(words(name))
        short = self.column.type == "integer" and self._number_of_one
        return plain and short and bool(np.nanmedian(self.column.values) < LEAST_PERSONAL_NUMBER)

    @property
    def measured(self) -> bool:
        """The name says that this is a count, an amount or a kind of thing."""
        counting = len(self.words) > 1 and self.words[0] in lexicon.COUNTING
        named = (counting and not self._number_of_one) or bool(self.terms & lexicon.MEASURES)
        return named or self.counts

    @property
    def named_as_key(self) -> bool:
        if not self.words or self.measured:
            return False
        last = self.words[-1]
        glued = last.endswith("id") and last[:-2] in lexicon.OWNERS
        numbered = last in lexicon.NUMBERS and (
            len(self.words) == 1 or bool(self.terms & lexicon.OWNERS)
        )
        keyed = bool({self.words[0], last} & lexicon.KEYS)
        return glued or numbered or keyed or self._number_of_one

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

    @cached_property
    def public_topic(self) -> str | None:
        """The kind of public fact that the name stands for. `age_first_smoked` is not an age."""
        dated = self.column.type in DATE_TYPES
        for topic, terms in (
            lexicon.QUASI_IDENTIFIERS.items() if self.terms & lexicon.TOPICS else ()
        ):
            if found := self.terms & terms:
                rest = {word for word in self.words if not any(word in term for term in found)}
                plain = dated or rest <= lexicon.QUALIFIERS | lexicon.PEOPLE
                if plain or topic not in lexicon.UNQUALIFIED:
                    return topic
        return None

    @property
    def holds_sex(self) -> bool:
        if self.public_topic or self.column.type != "category":
            return self.distinct > 1 and self.public_topic == lexicon.SEX
        return forms.are_sexes(self.sample)

    @cached_property
    def sample(self) -> list[str]:
        """Some of the distinct values, as text."""
        values = self.column.values[:: len(self.column.values) // (5 * SAMPLED_VALUES) + 1]
        values = np.unique(values[np.isfinite(values) & (values >= 0)])
        values = values[:: len(values) // SAMPLED_VALUES + 1]
        if self.column.ordered:
            return [str(int(value)) for value in values]
        return list(pc.utf8_slice_codeunits(self.column.levels.take(values), 0, 200).to_pylist())
