"""What a whole job adds to the verdict: roles that were left out, earlier releases and repeats."""

import io
import json
import re

import pandas as pd
import pytest

import synthgate
from synthgate.engine import making
from synthgate.engine.combined import judge_together
from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.membership.scores import Membership
from synthgate.engine.risk.report import Risk
from synthgate.engine.tables.writing import to_frame
from tests.needs import need_extra
from tests.risk.studies import ROLES, checks, patients

REAL, HOLDOUT, OTHERS, MORE = (to_frame(patients(1_500, seed)) for seed in (1, 2, 3, 4))
JOB = {"holdout": HOLDOUT, "population_size": 10**6, **ROLES.model_dump()}


@pytest.mark.parametrize(
    ("named", "reasons"), [(None, {"quasi_identifiers"}), ([], set()), (["v0", "v1"], set())]
)
def test_only_the_caller_can_say_that_no_column_is_a_quasi_identifier(named, reasons):
    real, release, holdout = (
        frame.set_axis([f"v{n}" for n in range(8)], axis=1) for frame in (REAL, OTHERS, HOLDOUT)
    )
    result = synthgate.assess(
        real, release, holdout=holdout, quasi_identifiers=named, population_size=10**6
    )
    assert (result.verdict, checks(result)) == ("inconclusive" if reasons else "pass", reasons)


def assert_no_safer(together, alone):
    assert together.verdict == alone.verdict == "fail"
    for name in ("unified", "attribution", "membership", "copied"):
        for end in ("value", "low", "high"):
            assert getattr(getattr(together.risk, name), end) >= getattr(
                getattr(alone.risk, name), end
            )


def test_an_earlier_release_does_not_blunt_the_attack_on_a_coarsened_one():
    bands = {"age": 10, "weight": 20, "cost": 5_000}
    transforms = [{"column": name, "action": "band", "width": w} for name, w in bands.items()]
    leaky, job = pd.concat([OTHERS, REAL[:100]]), JOB | {"transforms": transforms}
    alone = synthgate.assess(REAL, leaky, **job)
    assert_no_safer(synthgate.assess(REAL, leaky, earlier=[MORE], **job), alone)


@pytest.mark.parametrize("leaked_before", [False, True])
def test_safe_rows_do_not_dilute_a_small_release_of_near_copies(leaked_before):
    few = REAL[:5].assign(cost=REAL["cost"][:5] + 1)
    new, old = (OTHERS, few) if leaked_before else (few, OTHERS)
    together = synthgate.assess(REAL, new, earlier=[old], **JOB)
    assert_no_safer(together, synthgate.assess(REAL, few, **JOB))
    assert together.reasons[0].message.startswith("In earlier release 1: ") == leaked_before


def test_leaks_that_are_small_apart_add_up():
    first, second = (
        pd.concat([safe, REAL[rows].assign(cost=REAL["cost"][rows] + 1)])
        for safe, rows in ((OTHERS, slice(60)), (MORE, slice(60, 120)))
    )
    result = synthgate.assess(REAL, first, earlier=[second], **JOB)
    assert result.risk.copied.value > 1.5 * synthgate.assess(REAL, first, **JOB).risk.copied.value


@pytest.mark.parametrize("broken", ["this release", "earlier release 1"])
def test_a_figure_that_failed_for_one_release_shows_as_failed(broken):
    sound, note = synthgate.assess(REAL[:100], OTHERS[:100], **JOB).risk, "It stopped."
    check = CopyCheck.failed(note, check=sound.copy_checks[0].check)
    failed = dict(sound) | {"copy_checks": (check,), "membership": Membership.failed(note)}
    del failed["unified"], failed["in_context"]
    risks = dict.fromkeys(["this release", "earlier release 1"], sound)
    risk, judgement = judge_together(risks | {broken: Risk.of(Policy(), **failed)}, 1, Policy(), ())
    for figure in (risk.membership, risk.unified, risk.in_context, risk.copy_checks[0]):
        assert (figure.status, figure.value) == ("failed", None)
        assert figure.note.startswith("In earlier") == broken.startswith("earlier")
    assert (risk.attribution, judgement.verdict) == (sound.attribution, "inconclusive")


def test_safe_releases_pass_together():
    assert synthgate.assess(REAL, OTHERS, earlier=[MORE], **JOB).verdict == "pass"


def test_a_repeat_that_raises_ends_as_failed_and_the_job_goes_on(monkeypatch):
    def broken(*arguments):
        raise ValueError("Mrs Secret")

    monkeypatch.setattr(making.Making, "again", broken)
    result = synthgate.synthesize(REAL[:100], method="trees").result
    assert {repeat.unified.status for repeat in result.repeats} == {"failed"}
    assert "Secret" not in result.model_dump_json()


def test_a_workbook_could_hold_real_rows_on_a_sheet_that_is_not_read():
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        OTHERS.to_excel(book, sheet_name="Synthetic", index=False)
        REAL[:50].add_prefix("real ").to_excel(book, sheet_name="Source", index=False)
    result = synthgate.assess(REAL, synthgate.Source(file.getvalue(), "release.xlsx"), **JOB)
    assert (result.verdict, checks(result)) == ("inconclusive", {"comparable"})
    assert "Source" in result.reasons[0].message


@pytest.mark.parametrize("part", ["earlier", "holdout"])
def test_unread_rows_matter_in_any_release_but_not_in_real_data(part):
    def wrapped(frame):
        rows, source = (each.to_dict("records") for each in (frame, REAL[:50]))
        return synthgate.Source(json.dumps({"data": rows, "from": {"rows": source}}).encode())

    given = {"earlier": [wrapped(MORE)]} if part == "earlier" else {"holdout": wrapped(HOLDOUT)}
    result = synthgate.assess(REAL, OTHERS, **JOB | given)
    assert result.verdict == ("inconclusive" if part == "earlier" else "pass")
    assert all("Parts of the earlier 1 file" in reason.message for reason in result.reasons)


@pytest.mark.parametrize("settings", [{"action": "pool"}, {"action": "shorten", "length": 1}])
def test_a_private_job_refuses_transforms_that_are_fitted_to_real_values(settings):
    need_extra("dp", "opendp")
    transforms = [{"column": "age", **settings}]
    with pytest.raises(synthgate.InputError, match="would break differential privacy"):
        synthgate.synthesize(
            REAL.astype({"age": int}), method="mst", epsilon=1, transforms=transforms
        )


def test_a_small_table_is_told_to_add_people_and_prints_on_one_line():
    made = synthgate.synthesize(REAL[:100]).result
    assert made.reasons
    assert not any("the `auto` method" in reason.remedy for reason in made.reasons)

    result = synthgate.assess(REAL[:50], OTHERS[:100], holdout=HOLDOUT[:50])
    remedies = {reason.check: reason.remedy for reason in result.reasons}
    assert remedies["copied"].startswith("Add people: 50 were held out")
    assert re.fullmatch(r"<Result: inconclusive \(.*copied.*\), risk .*, utility .*>", repr(result))
