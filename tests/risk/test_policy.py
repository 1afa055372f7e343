import pytest
from pydantic import ValidationError

from synthgate.engine.policy import PRESETS, Context, Policy, Recipient


def test_presets_carry_the_published_limits():
    limits = {
        name: (p.threshold, p.membership_limit, p.copied_limit) for name, p in PRESETS.items()
    }
    assert limits == {
        "default": (0.09, 0.09, 0.005),
        "ipc_low": (0.1, 0.1, 0.005),
        "ipc_medium": (0.075, 0.075, 0.005),
        "ipc_high": (0.05, 0.05, 0.005),
        "published": (0.09, 0.2, 0.005),
    }
    assert all(policy.context.probability == 1 for policy in PRESETS.values())


@pytest.mark.parametrize(
    ("controls", "motive", "prevalence", "breach", "expected"),
    [
        ("high", "high", 0, 0, 0.2),
        ("low", "low", 0, 0, 0.4),
        ("high", "low", 0.01, 0.27, 1 - 0.99**150),
        ("high", "low", 0.0001, 0.27, 0.27),
    ],
)
def test_context_is_the_likeliest_attack(controls, motive, prevalence, breach, expected):
    recipient = Recipient(controls=controls, motive=motive, prevalence=prevalence, breach=breach)
    assert Context(recipient=recipient).probability == pytest.approx(expected)


def test_a_match_can_be_given_full_weight():
    assert Context(verification_rate=1, error_rate=0).match_weight(7) == 1
    assert Context().match_weight(2) == pytest.approx(0.6054, abs=1e-4)


@pytest.mark.parametrize(
    "fields",
    [
        {"threshold": 0},
        {"threshold": float("nan")},
        {"confidence": 0.5},
        {"name": "../default"},
        {"required": ["vibes"]},
        {"required": ["inference", "inference"]},
        {"context": {"recipient": {"controls": "high", "motive": "low"}}},
        {"limit": 0.1},
    ],
)
def test_bad_policies_are_refused(fields):
    with pytest.raises(ValidationError):
        Policy(**fields)


def test_a_policy_survives_storage():
    assert all(Policy.model_validate_json(p.model_dump_json()) == p for p in PRESETS.values())
