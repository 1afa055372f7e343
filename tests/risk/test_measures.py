"""The whole assessment: any shape of input, any thread count, and measures that break."""

from dataclasses import replace

import numpy as np
import pytest

from synthgate.engine import threads
from synthgate.engine.policy import PRESETS, Policy
from synthgate.engine.risk import measures
from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.risk.measures import assess_risk, screen
from synthgate.engine.risk.membership import presence
from synthgate.engine.risk.membership.distances import histogram
from synthgate.engine.risk.report import Risk
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.verdict import judge
from tests.building import table
from tests.risk.studies import changed, checks, study_of, verdict_on


def awkward_study(seed):
    """A few rows of columns that are empty, constant, huge, infinite or all distinct."""
    rng = np.random.default_rng(seed)
    numbers = [
        lambda n: rng.normal(size=n),
        lambda n: np.full(n, np.nan),
        lambda n: np.full(n, 3.0),
        lambda n: rng.choice([np.nan, 1.0], n),
        lambda n: rng.choice([np.nan, np.inf, -np.inf, 0.0, 1e150, -1e150], n),
        lambda n: rng.integers(0, 50, n) * 1.0,
    ]
    labels = [lambda n, top=top: rng.integers(-1, top, n) for top in (0, 1, 3, 300)]
    kinds = {name: rng.choice([0, 1]) for name in "abcdef"[: rng.integers(1, 7)]}
    usual = {name: rng.choice([numbers, labels][kind]) for name, kind in kinds.items()}

    def rows(names):
        count = rng.choice([1, 2, 3, 30, 150])
        odd = {name: rng.choice([numbers, labels][kinds[name]]) for name in names}
        return table(**{n: (usual if rng.random() < 0.8 else odd)[n](count) for n in names})

    def some(chance):
        return [name for name in kinds if rng.random() < chance]

    minted = some(0.15)
    roles = Roles(
        quasi_identifiers=[name for name in some(0.5) if name not in minted],
        identifiers=minted[1:] if seed % 2 else minted,
        person_id=minted[0] if minted and seed % 2 else None,
    )
    holdout = rows(kinds) if rng.random() < 0.8 else None
    return Study(rows(kinds), rows(some(0.8) or ["a"]), holdout, roles, own_split=seed % 5 == 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(80))
def test_no_shape_of_input_breaks_a_measure_or_passes_on_so_few_people(seed):
    judgement, risk = verdict_on(awkward_study(seed), list(PRESETS.values())[seed % len(PRESETS)])
    stored = risk.model_dump_json()
    assert "internal error" not in stored
    assert Risk.model_validate_json(stored) == risk
    assert judgement.verdict != "pass" or risk.copied.high <= 0.005


def test_figures_do_not_depend_on_the_thread_count(monkeypatch):
    study = study_of(lambda training, _, fresh: fresh.stacked(training.take(slice(50))))
    results = []
    for count in (1, 4):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(assess_risk(study, Policy()))
    assert results[0] == results[1]


def test_empty_and_constant_columns_change_no_risk():
    study = study_of()
    more = {"empty": np.full(2_000, np.nan), "constant": np.zeros(2_000, int)}
    wider = {
        part: changed(getattr(study, part), **more) for part in ("training", "holdout", "release")
    }
    assert assess_risk(replace(study, **wider), Policy()) == assess_risk(study, Policy())


def test_a_release_without_the_quasi_identifiers_is_still_assessed():
    def release(training, holdout, fresh):
        return training.select(["diagnosis", "ward", "weight", "stay", "cost"])

    judgement, risk = verdict_on(study_of(release))
    assert judgement.verdict == "fail"
    assert risk.membership.published.value > 0


def broken(*arguments, **options):
    raise ValueError("Mrs Secret")


@pytest.mark.parametrize(
    ("owner", "name", "check"),
    [
        (presence, "weigh_evidence", "evidence"),
        (presence, "assess_membership", "membership"),
        (presence, "assess_copied", "copied"),
        (presence, "positive_control", "control"),
    ],
)
def test_a_step_that_raises_blocks_a_pass_and_quotes_no_cell(monkeypatch, owner, name, check):
    monkeypatch.setattr(owner, name, broken)
    judgement, risk = verdict_on(study_of())
    assert (judgement.verdict, checks(judgement)) == ("inconclusive", {check})
    assert "ValueError" in judgement.reasons[0].message
    assert "Secret" not in risk.model_dump_json() + judgement.model_dump_json()


def test_a_broken_measure_does_not_save_a_copy(monkeypatch):
    monkeypatch.setitem(measures.MEASURES, "attribution", (broken, measures.Attribution))
    monkeypatch.setitem(presence.CHECKS, "exact_copies", broken)
    study = study_of(lambda training, *_: training)
    risk = assess_risk(study, Policy(), extra_attacks=[Attack("x", broken)], privacy_gain=broken)
    assert risk.unified.status == risk.membership.status == risk.privacy_gain.status == "failed"
    assert judge(risk, None, Policy()).verdict == "fail"


@pytest.mark.parametrize("copies", [0, 100])
def test_the_screen_agrees_with_the_full_assessment(copies):
    study = study_of(lambda training, _, fresh: fresh.stacked(training.take(slice(copies))))
    screening, (judgement, risk) = screen(study, Policy(minimum_utility=0.9)), verdict_on(study)
    assert screening.verdict == judgement.verdict
    assert screening.copied == risk.copied
    assert screening.attribution.value == risk.attribution.value


def test_progress_rises_and_a_cancellation_is_not_swallowed():
    shares = []
    assess_risk(study_of(people=200), Policy(), lambda share, stage: shares.append(share))
    assert len(shares) > 2
    assert shares == sorted(shares)
    with pytest.raises(ValueError, match="Secret"):
        assess_risk(study_of(people=200), Policy(), broken)


@pytest.mark.parametrize("people", [9, 10, 45, 2_000])
def test_histograms_have_no_small_cell(people):
    members, holdout = np.random.default_rng(0).lognormal(3, 1, (2, people)).astype(int)
    chart = histogram(members, holdout, 1.0)
    if people < 10:
        assert chart is None
        return
    for shares in (chart.members, chart.holdout):
        counts = np.round(np.array(shares) * people)
        assert counts.sum() == people
        assert not ((counts > 0) & (counts < 10)).any()
