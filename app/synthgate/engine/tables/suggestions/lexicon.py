"""The English words that roles are suggested from."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYS = word_set("id ids identifier uuid guid uid key pk seqn eid")
NUMBERS = word_set("n no nr nbr num number code ref reference index idx serial")
PEOPLE = word_set(
    """patient pat pt person subject subj usubj participant respondent resp member customer cust
    client user employee emp student pupil individual indiv donor beneficiary bene borrower
    applicant holder cardholder policyholder owner child infant mother father spouse contact
    personal insured"""
)
RECORDS = word_set(
    """record rec row case encounter visit admission stay claim policy account acct card loan order
    invoice transaction sample specimen accession household hh study serial chart hospital licence
    license registration insurance tax health"""
)
OWNERS = PEOPLE | RECORDS
# The words that may stand beside "name" where it is a person's.
NAMED = PEOPLE | word_set(
    """first last middle given family full maiden birth legal preferred doctor physician nurse gp
    clinician surgeon parent guardian next kin emergency usage"""
)
ANONYMISED = word_set("unique study trial anon anonymous pseudo masked hashed hash master fake")
PERSONAL_NUMBERS = word_set(
    """ssn socialsecuritynumber socialsecurityno mrn medicalrecord nhsnumber nhsno nino nationalid
    nationalinsurance passport iban ohip healthcard healthnumber taxid taxnumber pid bsn cpr pesel
    cpf aadhaar personnummer cardnumber accountnumber"""
)
# Also an inspiratory force, a symptom score and the like. As personal numbers they are long.
ALSO_MEASURES = word_set("cf cns cpr dni nif nir nss")
PHONES = word_set("phone telephone tel mobile cell cellphone fax")
CONTACTS = word_set(
    """firstname lastname surname forename givenname familyname fullname middlename maidenname fname
    lname nickname username initials email address addr street"""
)
NOTES = word_set("note notes comment comments remarks narrative freetext")
REDCAP = word_set("redcap repeatinstance")
COUNTING = word_set("n num number no total has is")
MEASURES = word_set(
    """count amount total sum mean average avg rate ratio score percent pct type kind class category
    group status flag balance limit price cost fee income salary revenue value weight population
    volume size bytes assets"""
)
CODED = word_set("code cd diag diagnosis dx icd procedure proc cpt zip postcode")
DATED = word_set("date dob birthdate born admitted discharged")
TIMES = word_set("year yr month week day hour time timestamp date epoch ts rank")

BIRTH, AGE, SEX = "a date of birth", "an age", "a sex or gender"
AREA, MARITAL = "a small area", "a marital status"
QUASI_IDENTIFIERS = {
    AGE: word_set("age agep agegroup agegrp agegr ageband"),
    SEX: word_set("sex gender"),
    BIRTH: word_set("dob yob brthdtc birth born birthdate birthday birthyear"),
    AREA: word_set(
        """zip zipcode postcode postal fsa tract puma lsoa msoa city town village municipality
        neighbourhood neighborhood latitude longitude"""
    ),
    "a region": word_set("state province region county district borough canton fips country"),
    "a race or origin": word_set(
        """race ethnicity ethnic hispanic hisp latino black asian nationality birthplace
        nativecountry language"""
    ),
    MARITAL: word_set("marital maritalstatus married marr civilstatus"),
    "an education": word_set("education educ edu schooling degree qualification"),
    "an occupation": word_set("occupation job profession employer employment industry"),
    "a household": word_set("householdsize familysize children dependents homeownership tenure"),
}
# With other words these mean something else: an age at first drink, or a birth weight.
UNQUALIFIED = frozenset({AGE, SEX, BIRTH})
QUALIFIERS = word_set(
    """at in of years year yrs yr group grp band range cat category class code cd current birth
    baseline admission enrolment enrollment entry index last date dt dtc day month place lat"""
)

SENSITIVE = {
    "a diagnosis or illness": word_set(
        """diagnosis diagnoses diag dx icd disease condition illness cancer tumor tumour hiv aids
        hepatitis diabetes dementia stroke asthma hypertension disability disabled pregnant
        pregnancy abortion comorbidity copd chd"""
    ),
    "mental health": word_set(
        "depression depressed depress anxiety mental psychiatric suicide suicidal schizophrenia"
    ),
    "a test result or outcome": word_set(
        "result outcome death died dead deceased mortality readmitted readmission relapse hba"
    ),
    "a treatment": word_set(
        "medication treatment therapy prescription procedure surgery transplant"
    ),
    "substance use": word_set(
        "drug drugs alcohol smoke smoker smoking tobacco marijuana cannabis opioid addiction"
    ),
    "income or wealth": word_set(
        "income salary wage wages earnings wealth savings poverty networth"
    ),
    "debt or credit": word_set(
        """debt default defaulted bankrupt bankruptcy arrears delinquent creditscore fico balance
        loan"""
    ),
    "beliefs or private life": word_set(
        "religion religious political party vote sexual sexuality orientation"
    ),
    "legal standing": word_set(
        "criminal conviction arrest arrests offence offense citizen citizenship immigration asylum"
    ),
    "genetic data": word_set("genotype mutation brca apoe"),
}

TOPICS = frozenset().union(*QUASI_IDENTIFIERS.values(), *SENSITIVE.values())
NO_KEYS = TOPICS | TIMES
