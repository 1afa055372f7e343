"""Real results on small simulated tables, made once for all the tests of what shows them."""

from functools import cache

import synthgate
from examples.cohort import simulate_cohort

# Markup for HTML, SVG, typst, Jinja and rich, a terminal's escape, and a right-to-left override.
MARKUP = '<img src=x onerror="alert(1)">#panic("x") {{7*7}} [red]*b*[/] &amp; \x1b[2J\u202e'
AS_SHOWN = MARKUP.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")
SHORT_MARKUP = "<b>&#[/]"
RARE = "one-of-three"


def cohort(rows, seed=0):
    """With markup in a name and in a value, and a value that only three people have."""
    table = simulate_cohort(rows, seed).rename(columns={"region": MARKUP})
    table = table[["patient_id", "age", "sex", MARKUP, "diagnosis", "bmi", "readmitted"]]
    table.loc[table["sex"] == "F", "sex"] = SHORT_MARKUP
    table.loc[:2, "diagnosis"] = RARE
    return table


ROLES = {"quasi_identifiers": ["age", "sex", MARKUP], "sensitive": ["diagnosis"]}


@cache
def result(verdict, **job):
    real = cohort(2000)
    release = real.head(800) if verdict == "fail" else cohort(2000, seed=1)
    holdout = None if verdict == "inconclusive" else cohort(2000, seed=2)
    found = synthgate.assess(real, release, holdout=holdout, population_size=10**6, **ROLES, **job)
    assert found.verdict == verdict, found.reasons
    return found
