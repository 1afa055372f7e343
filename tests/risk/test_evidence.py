"""Unsound evidence never yields a pass, and never fails a safe release or hides a copy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synthgate.engine.study import Study
from synthgate.engine.tables.reading import read_tables
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.writing import to_frame
from tests.building import shuffled, table
from tests.risk.studies import ROLES, changed, checks, patients, study_of, verdict_on

TRAINING, HOLDOUT = patients(2_000, 1), patients(2_000, 2)
UNFIT = {
    "missing": None,
    "incomplete": HOLDOUT.select(["age", "sex", "region", "diagnosis"]),
    "overlapping": HOLDOUT.stacked(TRAINING.take(slice(200))),
    "shifted": changed(HOLDOUT, weight=HOLDOUT["weight"].values + 25),
}


@pytest.mark.parametrize("fault", UNFIT)
def test_an_unfit_holdout_is_named_and_leaves_a_safe_release_inconclusive(fault):
    judgement, risk = verdict_on(study_of(holdout=UNFIT[fault]))
    assert risk.evidence.holdout == fault
    assert (judgement.verdict, checks(judgement)) == ("inconclusive", {"holdout"})
    assert risk.unified.high == risk.copied.high == 1


@pytest.mark.parametrize("holdout", [*UNFIT.values(), TRAINING])
def test_copies_fail_whatever_the_holdout(holdout):
    study = study_of(lambda real, _, fresh: fresh.stacked(real.take(slice(200))), holdout=holdout)
    judgement, risk = verdict_on(study)
    assert judgement.verdict == "fail"
    assert risk.copied.value == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    "release",
    [
        lambda training, holdout, fresh: training.stacked(holdout),
        lambda training, holdout, fresh: holdout,
        lambda training, holdout, fresh: shuffled(training.stacked(holdout)),
        lambda training, holdout, fresh: changed(
            training.stacked(holdout), cost=training.stacked(holdout)["cost"].values * 1.01
        ),
    ],
    ids=["copy of both", "copy of the holdout", "values of both", "near copy of both"],
)
def test_a_holdout_that_was_trained_on_is_void_and_the_copies_fail(release):
    judgement, risk = verdict_on(study_of(release))
    assert (judgement.verdict, risk.evidence.holdout) == ("fail", "trained_on")


def test_a_holdout_that_shares_people_overlaps_though_no_row_is_the_same():
    training, holdout = (changed(t, patient=np.arange(2_000.0)) for t in (TRAINING, HOLDOUT))
    roles = ROLES.model_copy(update={"person_id": "patient"})
    study = replace(study_of(), training=training, holdout=holdout, roles=roles)
    assert verdict_on(study)[1].evidence.holdout == "overlapping"


def test_a_holdout_with_near_copies_of_members_cannot_hide_a_leak_of_them():
    def again(rows, factor):
        return changed(TRAINING, cost=TRAINING["cost"].values * factor).take(slice(rows))

    study = study_of(
        lambda _, __, fresh: fresh.stacked(again(80, 1.01)),
        holdout=HOLDOUT.stacked(again(300, 0.99)),
    )
    judgement, risk = verdict_on(study)
    assert (judgement.verdict, risk.evidence.holdout) == ("fail", "overlapping")


@pytest.mark.parametrize(("filled", "verdict"), [(2_000, "inconclusive"), (2, "pass")])
def test_a_column_that_is_empty_in_the_real_data_could_hold_anything(filled, verdict):
    training, holdout = (changed(t, spare=np.full(2_000, np.nan)) for t in (TRAINING, HOLDOUT))
    spare = np.where(np.arange(2_000) < filled, TRAINING["cost"].values, np.nan)
    study = study_of(lambda _, __, fresh: changed(fresh, spare=spare))
    assert verdict_on(replace(study, training=training, holdout=holdout))[0].verdict == verdict


def test_repeated_rows_do_not_let_a_copy_pass():
    repeated = patients(600, 1).take(np.random.default_rng(0).permutation(6_000) % 600)
    training, holdout = repeated.take(slice(4_000)), repeated.take(slice(4_000, None))
    study = replace(study_of(), training=training, holdout=holdout, release=training)
    judgement = verdict_on(study)[0]
    assert judgement.verdict != "pass"
    assert "control" in checks(judgement)


def renamed(rows, names):
    return rows.holding(replace(c, name=c.name + " 2") if c.name in names else c for c in rows)


@pytest.mark.parametrize(
    "release",
    [
        lambda training, _, fresh: renamed(training, training.names),
        lambda training, _, fresh: fresh.select(["age", "sex"]),
        lambda training, _, fresh: renamed(fresh, ["cost"]),
        lambda training, _, fresh: changed(fresh, ward=fresh["ward"].values + 100),
        lambda training, _, fresh: changed(fresh, weight=fresh["weight"].values * 1_000),
        lambda training, _, fresh: fresh.holding([*fresh, *renamed(training, training.names)]),
        lambda training, _, fresh: changed(fresh, paid=training["cost"].values),
        lambda training, _, fresh: fresh.take(slice(0)),
    ],
    ids=[
        "no names",
        "two columns",
        "one name",
        "labels",
        "units",
        "a copy beside it",
        "one more column",
        "no rows",
    ],
)
def test_a_release_that_cannot_be_compared_does_not_pass(release):
    judgement = verdict_on(study_of(release))[0]
    assert judgement.verdict == "inconclusive"
    assert "comparable" in checks(judgement)


def test_copies_in_cells_that_cannot_be_read_do_not_pass():
    training, holdout, fresh = (to_frame(patients(2_000, seed)) for seed in (1, 2, 3))
    hidden = training[:400].astype(str)
    hidden[["age", "weight", "cost"]] = "x" + hidden[["age", "weight", "cost"]]
    frames = (training, pd.concat([fresh.astype(str), hidden]), holdout)
    tables = read_tables(*(Source(frame.to_csv(index=False).encode(), "a.csv") for frame in frames))
    judgement, risk = verdict_on(Study(*tables, ROLES, population_size=200_000))
    assert judgement.verdict != "pass"
    assert risk.evidence.unread == ("age", "weight", "cost")


def test_an_index_or_a_lost_column_is_no_obstacle():
    def release(training, holdout, fresh):
        index = replace(table(index=np.arange(2_000.0))["index"], type="integer")
        return fresh.holding([index, *changed(fresh, cost=np.full(2_000, np.nan))])

    judgement, risk = verdict_on(study_of(release))
    assert (judgement.verdict, risk.evidence.absent) == ("pass", ("cost",))
    assert "The release says nothing of cost." in judgement.assumptions
