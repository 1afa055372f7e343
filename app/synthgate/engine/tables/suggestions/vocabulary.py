"""Whether a name was understood at all. A code or an unknown language could stand for anything."""

from collections.abc import Sequence

from synthgate.engine.tables.suggestions import lexicon

# These say what kind of value a column holds, or join other words, but not what it is about.
FILLERS = lexicon.word_set(
    """
    a after all an and any at avg before by category class col column count current data ever
    feature field first flag for from group has in ind indicator is item kind last level max mean
    measure min never new non not of on or other pct per percent previous question rate ratio score
    since status sub sum the to total type value var variable with
    """
)
EMPTY = FILLERS | lexicon.KEYS | lexicon.NUMBERS
# General words, then those of health and of money.
EVERYDAY = lexicon.word_set(
    """
    ability access action active activity application approval area arrival attempt attendance
    average call campaign capacity car center centre change channel charge check choice close
    complete condition confidence consent control course delay delivery department description
    device difference direction distance drive duration effect end entry error event exam expected
    experience failed final follow form frequency friend grade height history hold home house
    housing initial inquiry interest interview issue job lead leave length life line list load
    location member method minute mode model name night office open option order origin output
    period phase place plan point position prior priority process product program progress purpose
    quality quantity quarter reason region relationship report request response return review risk
    room route satisfaction school season second section sector segment service session set shift
    site skill source speed sport stage start step store subject support survey system target task
    team term test travel trip trust unit usage use used vehicle version wait wave work

    admit ambulance arm bed blood bmi body bp care cholesterol clinic clinical creatinine diastolic
    diet discharge disposition dose dosage emergency exercise fever glucose haemoglobin heart
    hemoglobin inpatient insulin lab medical operation outpatient oxygen pain physical potassium
    pressure provider pulse referral respiratory saturation serum sleep sodium specialty symptom
    systolic temperature triage urine vaccine waist ward

    annual asset bank benefit bill branch business capital cash collateral collection contract
    coverage credit currency debit deposit disbursement discount dividend due employed expense
    finance fund gain installment instalment inventory investment late lien loss market maturity
    merchant monthly mortgage overdraft paid pay payer payment payor premium principal profit
    purchase refund rent sale spend spending subscription transfer utilized verified withdrawal
    """
)
KNOWN = EMPTY.union(EVERYDAY, lexicon.OWNERS, lexicon.MEASURES, lexicon.TIMES, lexicon.TOPICS)
SHORTEST_PART = 4
ENDINGS = ("s", "es", "d", "ed", "ing")


def understood(words: Sequence[str]) -> bool:
    """Most of the words are known, and one of those says what the column is about."""
    known = [parts for word in words if (parts := _parts(word))]
    return 2 * len(known) > len(words) and not all(map(EMPTY.issuperset, known))


def _parts(word: str) -> tuple[str, ...]:
    """The known word that this is, without its ending, or the two that are run together in it."""
    stems = (word.removesuffix(ending) for ending in ENDINGS)
    for form in dict.fromkeys([word, *(stem for stem in stems if len(stem) > 2)]):
        if form in KNOWN:
            return (form,)
        for at in range(SHORTEST_PART, len(form) - SHORTEST_PART + 1):
            if form[:at] in KNOWN and form[at:] in KNOWN:
                return form[:at], form[at:]
    return ()
