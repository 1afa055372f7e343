"""The words and patterns that roles are suggested from."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYS = _set("id ids identifier uuid guid uid key pk seqn eid")
NUMBERS = _set("no nr nbr num number code ref reference index idx serial")
PEOPLE = _set(
    """patient pat pt person subject subj usubj participant respondent resp member customer cust
    client user employee emp student pupil individual indiv donor beneficiary bene borrower
    applicant holder cardholder policyholder owner child infant mother father spouse contact"""
)
RECORDS = _set(
    """record rec row case encounter visit admission stay claim policy account acct card loan
    order invoice transaction sample specimen accession household hh study serial chart hospital
    licence license registration insurance tax health"""
)
ANONYMISED = _set("unique study trial anon anonymous pseudo masked hashed hash master fake")
PERSONAL_NUMBERS = _set(
    """ssn socialsecuritynumber socialsecurityno mrn medicalrecord nhsnumber nhsno nino nationalid
    nationalinsurance passport iban ohip healthcard healthnumber taxid pid bsn cpr pesel cpf
    aadhaar personnummer cardnumber accountnumber"""
)
PHONES = _set("phone telephone tel mobile cell cellphone fax telefon telefono")
CONTACTS = _set(
    """firstname lastname surname forename givenname familyname fullname middlename maidenname
    fname lname nickname username initials email address addr street vorname nachname prenom nom
    nombre apellido"""
)
COUNTING = _set("n num number no total has is")
MEASURES = _set(
    """count amount total sum mean average avg rate ratio score percent pct type kind class
    category group status flag balance limit price cost fee income salary revenue value weight
    population volume size bytes assets"""
)
CODED = _set("code cd diag diagnosis dx icd procedure proc cpt zip postcode")
TIMES = _set("year yr month week day hour time timestamp date epoch ts rank")

PATTERNS = {
    "email addresses": r"[^@\s]+@[^@\s]+\.\w{2,}",
    "phone numbers": (
        r"\+\d[\d ().-]{7,18}\d|\(\d{2,5}\) ?\d{3,4}[ -]?\d{3,4}|\d{3}([ .-])\d{3}\1\d{4}"
    ),
    "social security numbers": r"\d{3}-\d{2}-\d{4}",
    "bank account numbers": r"[A-Z]{2}\d{2}( ?[A-Z0-9]{4}){3,7} ?[A-Z0-9]{0,3}",
    "random keys": r"(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}",
    "network addresses": r"(\d{1,3}\.){3}\d{1,3}",
}

QUASI_IDENTIFIERS = {
    "an age": _set("age agep agegroup agegrp agegr ageband alter edad"),
    "a sex or gender": _set("sex gender geschlecht sexe sexo"),
    "a date of birth": _set("dob yob birth born birthdate birthday birthyear geburtsdatum"),
    "a small area": _set(
        """zip zipcode postcode postal plz fsa tract puma lsoa msoa city town village
        municipality neighbourhood neighborhood latitude longitude"""
    ),
    "a region": _set("state province region county district borough canton fips country"),
    "a race or origin": _set(
        """race ethnicity ethnic hispanic hisp latino nationality birthplace nativecountry
        language"""
    ),
    "a marital status": _set("marital maritalstatus married civilstatus"),
    "an education": _set("education educ edu schooling degree qualification"),
    "an occupation": _set("occupation job profession employer employment industry"),
    "a household": _set("householdsize familysize children dependents homeownership tenure"),
}
# With other words these mean something else: an age at first drink, or sex partners.
UNQUALIFIED = frozenset({"an age", "a sex or gender"})
QUALIFIERS = _set(
    """at in of years year yrs yr group grp band range cat category class code cd current birth
    baseline admission enrolment enrollment entry index last"""
)

SENSITIVE = {
    "a diagnosis or illness": _set(
        """diagnosis diagnoses diag dx icd disease condition illness cancer tumor tumour hiv aids
        hepatitis diabetes dementia stroke asthma hypertension disability disabled pregnant
        pregnancy abortion comorbidity"""
    ),
    "mental health": _set(
        "depression depressed depress anxiety mental psychiatric suicide suicidal schizophrenia"
    ),
    "a test result or outcome": _set(
        "result outcome death died dead deceased mortality readmitted readmission relapse"
    ),
    "a treatment": _set("medication treatment therapy prescription procedure surgery transplant"),
    "substance use": _set(
        "drug drugs alcohol smoke smoker smoking tobacco marijuana cannabis opioid addiction"
    ),
    "income or wealth": _set("income salary wage wages earnings wealth savings poverty networth"),
    "debt or credit": _set(
        "debt default defaulted bankrupt bankruptcy arrears delinquent creditscore fico balance"
    ),
    "beliefs or private life": _set(
        "religion religious political party vote sexual sexuality orientation"
    ),
    "legal standing": _set(
        "criminal conviction arrest arrests offence offense citizen citizenship immigration asylum"
    ),
    "genetic data": _set("genotype mutation brca apoe"),
}

TOPICS = frozenset().union(*QUASI_IDENTIFIERS.values(), *SENSITIVE.values())
