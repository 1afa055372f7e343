"""The public tables that benchmarks and tests use, and the roles of their columns."""

import os
from pathlib import Path

from synthgate.engine.roles import Roles

DATA = Path(os.environ.get("SYNTHGATE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def _roles(quasi_identifiers="", sensitive="", identifiers="", **others):
    return Roles(
        quasi_identifiers=quasi_identifiers.split(),
        sensitive=sensitive.split(),
        identifiers=identifiers.split(),
        **others,
    )


ROLES = {
    "adult": _roles(
        "age sex race marital-status education native-country",
        "occupation capital-gain income",
        target="income",
    ),
    "diabetes130": _roles(
        "race gender age time_in_hospital",
        "diag_1",
        "encounter_id",
        person_id="patient_nbr",
        target="readmitted",
    ),
    "nhanes": _roles(
        "Gender Age Race1 Education MaritalStatus", "HardDrugs Depressed", "ID", target="Diabetes"
    ),
    "sd2011": _roles("sex age region placesize", "depress income", target="smoke"),
    "fulton_pums": _roles("puma sex age educ married", "uscitizen income"),
    "ebola_sierraleone_2014": _roles("age sex district date_of_onset", "status", "id"),
    "h7n9_china_2013": _roles("age gender province", "outcome", "case_id"),
    "jasa_heart_transplant": _roles("birth.dt accept.dt", "fustat"),
    "covid_testing": _roles(
        "gender age", "result", "fake_first_name fake_last_name", person_id="subject_id"
    ),
    "lending_club": _roles(
        "state emp_length homeownership", "annual_income", "emp_title", target="grade"
    ),
    "coil2000_insurance": _roles(target="Purchase"),
    "bank_marketing": _roles("age job marital education", target="y"),
}
NIST_ROLES = _roles("PUMA AGEP SEX RAC1P HISP MSP", "PINCP DREM DPHY")


def table_path(name):
    return DATA / "tables" / f"{name}.csv.gz"


def nist_path(name):
    return DATA / "releases" / "nist" / f"{name}.csv.gz"
