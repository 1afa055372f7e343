from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synthgate.reports import charts
from synthgate.reports.svg import Scale
from synthgate.reports.text import figure, sentence

quickly = settings(max_examples=40, deadline=None, derandomize=True)
values = st.floats(-1e6, 1e6)


def marks(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


@quickly
@given(st.lists(values))
def test_a_scale_covers_its_values_and_zero_in_a_few_ticks(found):
    scale = Scale.covering(found, 0, 100)
    assert all(-1e-6 <= scale(value) <= 100 + 1e-6 for value in [0, *found])
    assert 2 <= len(scale.ticks) <= 8


@quickly
@given(st.lists(st.tuples(st.text(st.characters()), values), min_size=1, max_size=6))
def test_any_labels_and_values_give_well_formed_drawings(pairs):
    labels, numbers = zip(*pairs, strict=True)
    series = [charts.Series(labels[0], numbers, numbers)]
    for svg in (
        charts.bars(labels, {labels[0]: numbers}),
        charts.columns(labels, {labels[0]: numbers}),
        charts.lines(series, labels[0], labels[-1]),
        charts.scatter(series, labels[0], labels[-1]),
        charts.heatmap(labels, [numbers] * len(labels), labels[0]),
    ):
        assert marks(svg, "text")


def test_bars_are_as_long_as_their_values():
    *_, short, long = marks(charts.bars(["a", "b"], {"": [0.1, 0.3]}), "rect")
    assert float(long.get("width")) == pytest.approx(3 * float(short.get("width")), rel=0.01)


@pytest.mark.parametrize(("value", "past"), [(0.08, False), (0.1, True)])
def test_a_gauge_puts_the_dot_on_the_right_side_of_the_limit(value, past):
    svg = charts.gauge((0, value, 0.12), 0.09, None, 0.135, "unsure")
    (dot,), (limit,) = marks(svg, "circle"), marks(svg, "line")
    assert (float(dot.get("cx")) > float(limit.get("x1"))) == past


def test_a_small_risk_is_never_written_as_none():
    assert [figure(v) for v in (0, 1e-7, 0.0042, 0.25)] == ["0", "<0.0001", "0.0042", "0.250"]


def test_rounding_errors_are_drawn_as_zero():
    assert Scale.covering([3e-17], 0, 100)(3e-17) == pytest.approx(0)


@pytest.mark.parametrize(
    ("message", "names", "shown"),
    [
        (
            "An attacker's gain: use `auto` (`rows`).",
            [],
            "An attacker's gain: use “auto” (“rows”).",
        ),
        ("Run `plink --make-bed`.", [], "Run “plink --make-bed”."),
        ("`sensitive` names '`type`'.", [], "“sensitive” names '`type`'."),
        ("Drop `type`, a`b; use `auto`.", ["`type`", "a`b"], "Drop `type`, a`b; use “auto”."),
    ],
)
def test_our_backticks_become_quotes_and_a_users_stay(message, names, shown):
    assert sentence(message, names) == shown
