"""Copies fail a release, however few they are and whatever they hide behind."""

import hashlib
import uuid
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from synthgate.engine.roles import Roles
from synthgate.engine.tables.table import Column
from synthgate.engine.tables.transforms import Transform, fit_transforms
from tests.building import table
from tests.risk.studies import ROLES, changed, checks, patients, study_of, verdict_on

RNG = np.random.default_rng
UUIDS = [str(uuid.UUID(int=number, version=4)) for number in range(2_000)]


def leaking(count):
    return lambda training, holdout, fresh: fresh.stacked(training.take(slice(count)))


def test_an_independent_sample_passes_and_its_control_is_caught():
    judgement, risk = verdict_on(study_of())
    assert (judgement.verdict, judgement.reasons) == ("pass", ())
    assert risk.control.value <= 0.01
    assert risk.control.value <= risk.control.disguised <= 0.02
    assert not risk.exposure.rows


def test_the_control_reports_a_leak_that_really_fails():
    share = verdict_on(study_of())[1].control.value
    assert verdict_on(study_of(leaking(round(share * 2_000))))[0].verdict == "fail"


def test_a_leak_is_measured_and_its_rows_are_numbered_as_in_the_upload():
    judgement, risk = verdict_on(study_of(leaking(200), training_rows=np.arange(2_000) * 2))
    exact = risk.copy_checks[0]
    assert judgement.verdict == "fail"
    assert risk.copied.low < 0.1 < risk.copied.high < 0.12
    assert exact.people == 200
    assert exact.share_of_release == pytest.approx(200 / 2_200)
    assert {*exact.rows, *(row.row for row in risk.exposure.rows)} <= set(range(1, 400, 2))
    assert len(risk.exposure.rows) == 20


@pytest.mark.parametrize("rows", [1, 3, 100])
@pytest.mark.parametrize("holdout", [{}, {"holdout": None}])
def test_a_release_of_a_few_real_rows_fails(rows, holdout):
    study = study_of(lambda training, *_: training.take(slice(rows)), people=3_000, **holdout)
    assert verdict_on(study)[0].verdict == "fail"


def noisy(rows, seed=0):
    noise = RNG(seed).normal(1, 0.01, (2, rows.rows))
    return changed(
        rows, weight=rows["weight"].values * noise[0], cost=rows["cost"].values * noise[1]
    )


@pytest.mark.parametrize("holdout", [{}, {"holdout": None}])
def test_a_small_release_of_near_copies_fails(holdout):
    study = study_of(lambda training, *_: noisy(training.take(slice(12))), people=4_000, **holdout)
    assert "near_copies" in checks(verdict_on(study)[0])


@pytest.mark.parametrize("disguise", [lambda rows: rows, noisy])
def test_a_few_real_rows_repeated_many_times_fail(disguise):
    study = study_of(lambda training, *_: disguise(training.take(np.arange(2_000) % 5)))
    assert verdict_on(study)[0].verdict == "fail"


def with_duplicates(study, count):
    return replace(study, training=study.training.stacked(study.training.take(slice(count))))


@pytest.mark.parametrize("disguise", [lambda rows: rows, noisy])
def test_records_that_were_entered_twice_do_not_hide_each_other(disguise):
    study = study_of(lambda training, _, fresh: fresh.stacked(disguise(training.take(slice(40)))))
    judgement = verdict_on(with_duplicates(study, 40))[0]
    assert (judgement.verdict, judgement.reasons[0].check) == ("fail", "repeated_rows")


def test_duplicates_in_the_training_data_alone_are_no_sign_of_copies():
    coarse = ["age", "sex", "region", "diagnosis"]
    study = study_of()
    parts = {
        part: getattr(study, part).select(coarse) for part in ("training", "holdout", "release")
    }
    risk = verdict_on(with_duplicates(replace(study, **parts), 1_500))[1]
    check = next(check for check in risk.copy_checks if check.check == "repeated_rows")
    assert check.people > 2 * check.expected
    assert not check.found


def test_three_exact_copies_among_safe_rows_are_too_few_to_fail_and_too_many_to_pass():
    judgement = verdict_on(study_of(leaking(3)))[0]
    assert (judgement.verdict, judgement.reasons[0].check) == ("inconclusive", "exact_copies")


@pytest.mark.slow
@pytest.mark.parametrize("disguise", [lambda rows: rows, noisy])
def test_twenty_outliers_among_twenty_thousand_safe_rows_fail(disguise):
    def release(training, holdout, fresh):
        numbers = np.array([training[name].values for name in ("weight", "stay", "cost")])
        oddness = (((numbers.T - numbers.mean(axis=1)) / numbers.std(axis=1)) ** 2).sum(axis=1)
        return fresh.stacked(disguise(training.take(np.argsort(-oddness)[:20])))

    judgement, risk = verdict_on(study_of(release, people=20_000))
    assert judgement.verdict == "fail"
    assert "outliers" in checks(judgement)
    assert risk.copied.value < 0.005


@pytest.mark.parametrize("reused", [60, 2_000])
def test_reusing_rare_numbers_fails_and_names_the_column(reused):
    def release(training, holdout, fresh):
        cost = np.append(training["cost"].values[:reused], fresh["cost"].values[reused:])
        return changed(fresh, cost=cost)

    judgement, risk = verdict_on(study_of(release))
    assert judgement.verdict == "fail"
    assert "in cost" in next(r.message for r in judgement.reasons if r.check == "rare_values")
    assert [column.column for column in risk.exposure.columns] == ["cost"]


def test_covering_a_columns_whole_range_is_not_reuse():
    def release(training, holdout, fresh):
        every_cent = np.arange(50_000, 250_000, 5) / 100
        return changed(fresh.take(np.arange(len(every_cent)) % fresh.rows), cost=every_cent)

    risk = verdict_on(study_of(release, people=1_000))[1]
    assert risk.evidence.holdout == "usable"
    assert not any(check.found for check in risk.copy_checks)


def test_the_most_exposed_subgroup_is_named():
    def release(training, holdout, fresh):
        return fresh.stacked(training.take(training["region"].values == 4))

    first = verdict_on(study_of(release))[1].exposure.subgroups[0]
    assert (first.column, first.group) == ("region", "level 4")
    assert first.risk > 0.9


def test_transforms_do_not_hide_a_copy():
    study = study_of(leaking(100))
    bands = (("age", 10), ("weight", 10), ("cost", 1_000))
    transforms = [Transform(column=name, action="band", width=width) for name, width in bands]
    coarsen = fit_transforms(transforms, study.training)
    judgement, risk = verdict_on(replace(study, release=coarsen(study.release), coarsen=coarsen))
    assert judgement.verdict == "fail"
    assert risk.copied.value == pytest.approx(0.05, abs=0.015)


def test_a_copy_in_columns_declared_as_identifiers_fails():
    roles = Roles(identifiers=("age", "sex", "region", "diagnosis", "ward", "weight", "stay"))
    study = study_of(lambda training, *_: changed(training, cost=np.zeros(2_000)), roles=roles)
    assert "exact_copies" in checks(verdict_on(study)[0])


@pytest.mark.slow
def test_people_with_many_rows_count_once():
    def visits(people, seed, first_id):
        rows = patients(people, seed).take(np.arange(6 * people) // 6)
        ids = first_id + np.arange(rows.rows) // 6 * 1.0
        return changed(rows, patient=ids, stay=RNG(seed).poisson(4, rows.rows))

    training, holdout, fresh = (visits(1_500, seed, seed * 1e6) for seed in (1, 2, 3))
    roles = ROLES.model_copy(update={"person_id": "patient"})
    study = replace(study_of(), training=training, holdout=holdout, release=fresh, roles=roles)
    judgement, risk = verdict_on(study)
    assert (judgement.verdict, risk.evidence.members) == ("pass", 1_500)

    one_visit_each = training.take(slice(0, 900, 6))
    leaky = fresh.stacked(one_visit_each).select(study.compared)
    assert verdict_on(replace(study, release=leaky))[1].copied.value == pytest.approx(0.1, abs=0.02)


def with_text(rows, name, texts):
    column = Column(
        name, "text", np.arange(len(texts), dtype=np.int32), pa.array(texts, "large_string")
    )
    return rows.holding([*rows, column])


def emails(seed):
    return [f"{number:x}@example.org" for number in RNG(seed).integers(2**40, 2**44, 2_000)]


def identified(release, ids, **changes):
    """A study whose real tables have an `id` column, made by `ids` from a table and its seed."""
    study = study_of(roles=ROLES.model_copy(update={"identifiers": ("id",)}))
    real = {"training": ids(study.training, 1), "holdout": ids(study.holdout, 2)}
    return replace(study, release=release(real["training"], study.release), **real | changes)


def with_emails(rows, seed):
    return with_text(rows, "id", emails(seed))


@pytest.mark.parametrize("holdout", [{}, {"holdout": None}])
@pytest.mark.parametrize(
    ("column", "spelling"), [("id", "{}"), ("contact", " {} "), ("notes", "Write to {}, please")]
)
def test_even_one_real_address_fails_under_any_heading(column, spelling, holdout):
    texts = [spelling.format(text.upper()) for text in [emails(1)[7], *emails(3)[1:]]]
    study = identified(lambda _, fresh: with_text(fresh, column, texts), with_emails, **holdout)
    judgement = verdict_on(study)[0]
    assert (judgement.verdict, judgement.reasons[0].check) == ("fail", "identifiers")
    assert f"in {column}" in judgement.reasons[0].message
    assert "example" not in judgement.model_dump_json().lower()


@pytest.mark.parametrize(
    ("first", "verdict"),
    [("39|F|North|E11|72.5", "inconclusive"), ("39", "inconclusive"), (UUIDS[0], "pass")],
)
def test_an_extra_column_could_hold_real_data_but_not_as_random_uuids(first, verdict):
    study = study_of(lambda _, __, fresh: with_text(fresh, "note", [first, *UUIDS[1:]]))
    assert verdict_on(study)[0].verdict == verdict


@pytest.mark.parametrize(
    "disguise",
    [
        "SYN_{}".format,
        "{}-copy".format,
        lambda text: hashlib.md5(text.encode()).hexdigest(),
        lambda text: hashlib.sha256(text.encode()).hexdigest().upper(),
    ],
    ids=["prefix", "suffix", "md5", "sha256"],
)
@pytest.mark.parametrize(("seed", "verdict"), [(1, "fail"), (3, "pass")])
def test_identifiers_are_found_behind_an_affix_or_a_hash(disguise, seed, verdict):
    texts = [disguise(text) for text in emails(seed)]
    study = identified(lambda _, fresh: with_text(fresh, "id", texts), with_emails)
    assert verdict_on(study)[0].verdict == verdict


def test_new_addresses_pass():
    study = identified(lambda _, fresh: with_emails(fresh, 3), with_emails)
    assert verdict_on(study)[0].verdict == "pass"


SERIALS = {
    "mixed": lambda rows, seed: changed(rows, id=np.arange(2_000) * 2.0 + seed),
    "one after the other": lambda rows, seed: changed(
        rows, id=np.arange(2_000.0) + 2_000 * (seed - 1)
    ),
    "each from one": lambda rows, seed: changed(rows, id=np.arange(2_000.0)),
}


@pytest.mark.parametrize("serials", SERIALS)
def test_row_numbers_that_collide_with_serial_numbers_pass(serials):
    study = identified(lambda _, fresh: changed(fresh, id=np.arange(2_000.0)), SERIALS[serials])
    assert verdict_on(study)[0].verdict == "pass"


def test_the_members_own_serial_numbers_fail():
    study = identified(lambda real, fresh: changed(fresh, id=real["id"].values), SERIALS["mixed"])
    assert checks(verdict_on(study)[0]) == {"identifiers"}


def test_serial_numbers_beside_their_owners_values_fail():
    def release(training, fresh):
        kept = {name: training[name].values for name in ("id", "age", "diagnosis", "ward")}
        return changed(fresh.select(["sex", "region", "age", "diagnosis", "ward"]), **kept)

    assert "identifiers" in checks(verdict_on(identified(release, SERIALS["each from one"]))[0])


def test_a_table_too_coarse_to_tell_people_apart_says_so():
    rng = RNG(0)
    training, holdout, release = (
        table(**dict(zip("abc", rng.integers(0, 3, (3, 3_000)), strict=True))) for _ in range(3)
    )
    study = replace(study_of(), training=training, holdout=holdout, release=release, roles=Roles())
    judgement, risk = verdict_on(study)
    assert (judgement.verdict, risk.control.value) == ("pass", 1)
    assert any("planted copy" in assumption for assumption in judgement.assumptions)
