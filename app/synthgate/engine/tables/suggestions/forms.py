"""What values are, where their form gives them away in any language."""

import re
from collections.abc import Callable, Mapping

from synthgate.engine.tables.names import words
from synthgate.engine.tables.suggestions.lexicon import word_set

EMAILS, NATIONAL_NUMBERS = "email addresses", "national identity numbers"
# Nothing else has these forms.
IDENTIFIERS = {
    EMAILS: r"[^@\s]+@[^@\s]+\.\w{2,}",
    "phone numbers": (
        r"\+\d[\d ().-]{7,18}\d|\(\d{2,5}\) ?\d{3,5}[ -]?\d{3,4}|\d{3}([ .-])\d{3}\1\d{4}"
    ),
    NATIONAL_NUMBERS: "|".join(
        (
            r"\d{3}-\d{2}-\d{4}",  # United States
            r"[A-Z]{2} ?(\d\d ?){3}[A-D]",  # United Kingdom
            r"[A-Z]\d{9}|\d\d ?\d{6} ?[A-Z] ?\d{3}",  # Germany
            r"756(\.\d{4}){2}\.\d\d",  # Switzerland
            r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3}( \d\d)?",  # France
            r"[\dXYZ]\d{7}-?[A-Z]",  # Spain
            r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil
            r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",  # Italy
            r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",  # Belgium
        )
    ),
    "bank account numbers": r"[A-Z]{2}\d{2}( ?[A-Z0-9]{4}){3,7} ?[A-Z0-9]{0,3}",
    "random keys": r"(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}",
    "network addresses": r"(\d{1,3}\.){3}\d{1,3}",
}
# Codes of drugs and places can have these too, so a column's name may overrule them.
CONTACTS = {
    "phone numbers": r"(?=.*[ ./-])0[1-9]([ ./-]?\d){7,10}|\d{3} \d{3} \d{3}",
    "street addresses": (
        r"(?i)(?=.*\d).*((stra(ss|ß)e|str\.|weg|gasse|allee|straat|laan|gracht) \d"
        r"|\b(street|road|avenue|rue|boulevard|calle|avenida|rua|via|piazza|ul)\b).*"
    ),
}
POSTCODES = {
    "postcodes": (
        r"\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{4,5}-\d{3}|\d{5}(-\d{4})?|(D|CH|NL)-\d{4,5}"
        r"|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
    )
}


SEXES = word_set(
    """male female man woman men women mannlich weiblich maennlich mann frau herr homme femme
    masculin feminin hombre mujer varon masculino femenino feminino homem mulher maschio femmina
    uomo donna vrouw mannelijk vrouwelijk mezczyzna kobieta"""
)
SEX_INITIALS = tuple(map(frozenset, ("mf", "mw", "hf", "hm", "mv", "mk")))
MARITAL = word_set(
    """married divorced widowed ledig verheiratet geschieden verwitwet celibataire marie divorce
    veuf soltero casado divorciado viudo solteiro viuvo celibe nubile coniugato divorziato vedovo
    gehuwd ongehuwd gescheiden kawaler panna zonaty zamezna"""
)
# Among the commonest in each language, leaving out those that are also everyday words.
NAMES = word_set(
    """james john robert michael william david richard joseph thomas mary patricia jennifer linda
    elizabeth susan sarah emma laura peter paul daniel andreas wolfgang klaus jurgen stefan hans
    uwe ursula monika petra sabine renate helga anna julia jean pierre michel philippe alain
    nicolas marie nathalie isabelle sylvie catherine francoise sophie antonio manuel jose francisco
    juan javier carlos maria carmen ana isabel dolores lucia joao pedro paulo luis francisca
    giuseppe giovanni francesco mario luigi marco giulia francesca angela giovanna jan johannes
    cornelis hendrik willem pieter johanna cornelia sanne piotr krzysztof andrzej tomasz pawel
    katarzyna malgorzata agnieszka barbara ewa mohammed ahmed fatima
    smith johnson williams jones miller davis wilson taylor muller mueller schmidt schneider
    fischer weber meyer wagner becker schulz hoffmann martin bernard dubois durand moreau lefebvre
    leroy garcia rodriguez gonzalez fernandez lopez martinez sanchez perez gomez silva santos
    ferreira pereira oliveira rodrigues sousa souza rossi russo ferrari esposito bianchi romano
    colombo ricci jong jansen vries dijk bakker janssen visser smit nowak kowalski kowalska
    wisniewski wisniewska wojcik kowalczyk kaminski kaminska lewandowski"""
)
PLACES = word_set("san santa santo sao saint sainte st sint county hospital clinic school")


def matched(sample: list[str], patterns: Mapping[str, str]) -> str | None:
    """The kind whose pattern most of the values have."""
    for kind, pattern in patterns.items():
        if 2 * sum(map(bool, map(re.compile(pattern).fullmatch, sample))) > len(sample):
            return kind
    return None


def are_names(sample: list[str]) -> bool:
    """Short strings of letters, of which several hold a common given name or surname."""
    said = [set(words(value)) for value in sample if re.fullmatch(r"[^\d_]{2,50}", value)]
    known = [each & NAMES for each in said if len(each) <= 5 and not each & PLACES]
    common = len(set().union(*known)) >= 4 and sum(map(bool, known)) >= len(sample) / 25
    return common and len(said) > 0.9 * len(sample)


def are_sexes(sample: list[str]) -> bool:
    said = {"".join(words(value)) for value in sample}
    # Beside the two, there may be a letter for diverse, other or unknown.
    initials = frozenset(word for word in said if len(word) == 1) - set("diouxn")
    return len(said) <= 5 and (len(said & SEXES) >= 2 or initials in SEX_INITIALS)


def are_marital(sample: list[str]) -> bool:
    return len(sample) <= 12 and len({w for value in sample for w in words(value)} & MARITAL) >= 2


def _weighted(number: str, weights: range | tuple[int, ...]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(number[::-1], weights, strict=False))


def _luhn(number: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in number[-2::-2])
    return (sum(map(int, number[::-2])) + doubled) % 10 == 0


CHECKS: tuple[tuple[str, Callable[[str], bool]], ...] = (
    # The Dutch BSN, the Polish PESEL and the French NIR
    (NATIONAL_NUMBERS, lambda n: len(n) <= 9 and _weighted(n, (-1, *range(2, 10))) % 11 == 0),
    (NATIONAL_NUMBERS, lambda n: len(n) <= 11 and _weighted(n, (1, *(3, 1, 9, 7) * 3)) % 10 == 0),
    (NATIONAL_NUMBERS, lambda n: len(n) == 15 and 97 - int(n[:13]) % 97 == int(n[13:])),
    # The NHS number, the Portuguese NIF and the Brazilian CPF
    (NATIONAL_NUMBERS, lambda n: len(n) <= 11 and _weighted(n, range(1, 12)) % 11 == 0),
    ("card or health numbers", _luhn),
    ("card or health numbers", lambda n: _weighted(n, range(1, 20)) % 11 == 0),
)


def checked(sample: list[str]) -> str | None:
    """The kind of number whose check digit these carry. Some schemes exempt one in eleven."""
    numbers = [re.sub(r"[ -]", "", value) for value in sample]
    if len(numbers) < 5 or not all(re.fullmatch(r"[0-9]{8,19}", number) for number in numbers):
        return None
    least = 0.8 * len(numbers)
    return next((kind for kind, check in CHECKS if sum(map(check, numbers)) > least), None)
