import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import synthgate
from synthgate.engine.estimate import Estimate, Reason
from synthgate.engine.policy import Context, Policy, Recipient
from synthgate.engine.risk.membership.scores import Membership
from synthgate.engine.utility.measure import Measure
from synthgate.engine.utility.measures import MEASURES, Utility
from synthgate.reports.comparison import compare
from synthgate.reports.rendering import to_html, to_pdf
from synthgate.reports.report import build_report
from synthgate.reports.summary import summarise
from synthgate.reports.text import figure, sentence
from tests.needs import need
from tests.results import AS_SHOWN, MARKUP, RARE, SHORT_MARKUP, cohort, result

VERDICTS = ["pass", "fail", "inconclusive"]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def page_of(found, subject="cohort.csv"):
    return Parsed(to_html(build_report(found, subject)))


def pdf_pages(found, subject="cohort.csv"):
    need(shutil.which("pdftotext"), "poppler's pdftotext is not installed")
    pdf = to_pdf(build_report(found, subject))
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    return [squeezed(page) for page in text.stdout.decode().split("\f")]


def squeezed(text):
    return re.sub(r"[\s-]", "", text)


def changed(found, part, **fields):
    return found.model_copy(update={part: getattr(found, part).model_copy(update=fields)})


def states(found):
    return {gauge.name: gauge.state for gauge in summarise(found).risks}


@pytest.mark.parametrize("verdict", VERDICTS)
def test_the_first_page_has_the_verdict_the_risks_and_every_remedy(verdict):
    found = result(verdict)
    first = pdf_pages(found)[0]
    expected = [f"{verdict.capitalize()}:", "limit 0.09", "limit 0.005"]
    expected += map(figure, (found.risk.attribution.high, found.utility.score))
    expected += [sentence(reason.remedy) for reason in found.reasons if MARKUP not in reason.remedy]
    assert [text for text in expected if squeezed(text) not in first] == []


def test_the_report_has_every_chart_and_the_record():
    found = result("fail")
    text = page_of(found).text
    for title in (
        "Distributions",
        "Associations",
        "Distance to the closest synthetic row",
        "ROC curves",
        "Groups with the highest attribution",
        "The groups that the release serves worst",
        "Risk against utility",
        "Assumptions",
        found.provenance.inputs["real"],
    ):
        assert title in text


def test_the_html_needs_no_other_file():
    page = page_of(result("pass"))
    links = [value for name, value in page.attributes if name in ("href", "src")]
    assert [link for link in links if not link.startswith(("#", "data:"))] == []
    assert "script" not in page.tags
    assert "url(" not in page.text


def test_markup_stays_text_in_the_html():
    page = page_of(result("fail"), subject=MARKUP)
    assert page.text.count(AS_SHOWN) > 3
    assert SHORT_MARKUP in page.text
    assert not {"img", "b"} & page.tags
    assert "onerror" not in dict(page.attributes)
    assert not {"\x1b", "\u202e"} & set(page.text)


def test_markup_stays_text_in_the_pdf():
    text = "".join(pdf_pages(result("fail"), subject=MARKUP))
    assert text.count(squeezed(AS_SHOWN)) > 3
    assert SHORT_MARKUP in text


def test_no_identifier_and_no_small_cell_is_shown_even_when_the_release_is_a_copy():
    html = to_html(build_report(result("fail"), "cohort.csv"))
    assert "pneumonia" in html
    assert RARE not in html
    assert not any(identifier in html for identifier in cohort(2000)["patient_id"])


def test_each_risk_is_marked_as_the_verdict_took_it():
    assert set(states(result("pass")).values()) == {"Within the limit"}
    assert states(result("fail"))["Membership"] == "Over the limit"
    assert states(result("fail"))["Copies"] == "Copies found"
    assert states(result("inconclusive"))["Membership"] == "Not measured"


def test_a_low_figure_on_unsound_evidence_is_not_shown_as_good():
    found = result("pass")
    shifted = found.risk.evidence.model_copy(update={"holdout": "shifted"})
    assert states(changed(found, "risk", evidence=shifted))["Membership"] == "Not confirmed"


@pytest.mark.parametrize("doubt", [{"suspected": True}, {"status": "failed"}])
def test_copies_are_not_shown_as_good_while_a_check_is_in_doubt(doubt):
    found = result("pass")
    doubted = found.risk.copy_checks[0].model_copy(update=doubt)
    assert states(changed(found, "risk", copy_checks=(doubted,)))["Copies"] == "Not confirmed"


@pytest.mark.parametrize(
    ("check", "gauge"),
    [("membership", "Membership"), ("attribution", "Attribution"), ("outliers", "Copies")],
)
def test_a_measure_that_broke_on_one_of_several_releases_is_not_shown_as_good(check, gauge):
    """The result's figures are then those of the other releases, and only a reason tells."""
    broke = Reason(check=check, message="It has no result.", remedy="Run the job again.")
    found = result("pass").model_copy(update={"verdict": "inconclusive", "reasons": (broke,)})
    doubted = {name: state for name, state in states(found).items() if state != "Within the limit"}
    assert doubted == {gauge: "Not confirmed"}


def test_a_comparison_draws_no_risk_that_lacks_membership_and_names_each_verdict():
    outcome, *_ = compare(dict(zip("ABC", map(result, VERDICTS), strict=True)))
    (chart,) = outcome.blocks[1].figures
    assert re.findall(r">([ABC]\b.*?)<", chart.svg) == ["A: pass", "B: fail"]
    assert "Not drawn, for lack of a figure: C." in chart.caption
    assert compare(dict.fromkeys("AB", result("inconclusive")))


def test_attribution_is_shown_in_the_policys_context():
    recipient = Recipient(controls="high", motive="low", prevalence=0, breach=0.25)
    found = result("pass").model_copy(
        update={"policy": Policy(context=Context(recipient=recipient), required=("inference",))}
    )
    attribution, membership, _, inference = summarise(found).risks
    assert attribution.value == figure(found.risk.attribution.value / 4)
    assert membership.value == figure(found.risk.membership.value)
    assert inference.value == figure(found.risk.inference.value)


def test_failed_measures_are_said_to_have_failed():
    failed = {name: Measure(status="failed", note="It stopped.") for name in MEASURES}
    found = changed(result("pass"), "utility", score=None, **failed)
    found = changed(
        found, "risk", membership=Membership.failed("It broke."), in_context=Estimate.failed("")
    )
    assert states(found)["Membership"] == "Check failed"
    assert "Membership: It broke." in page_of(found).text
    assert compare({"A": found})[-1].blocks[0].rows[0][1] == "Failed"
    assert "Itstopped." in "".join(pdf_pages(found))


def test_a_new_measure_appears_with_no_change_to_the_reports():
    class Wider(Utility):
        rhythm: Measure

    found = result("pass")
    utility = Wider(**dict(found.utility), rhythm=Measure(title="Rhythm kept", value=0.4321))
    assert "Rhythm kept0.432" in page_of(found.model_copy(update={"utility": utility})).text


def test_the_real_table_as_its_own_release_gets_a_report_with_its_names_as_written(tmp_path):
    real = cohort(400).rename(columns={"age": "`age`"})
    coarser = [{"column": "bmi", "action": "top_code", "upper": 90, "stage": "after"}]
    found = synthgate.assess(real, real, transforms=coarser)
    synthgate.save_report(found, tmp_path / "report.html")
    text = Parsed((tmp_path / "report.html").read_text()).text
    assert "Fail: do not release" in text
    assert "bmi: top code (upper 90) after synthesis" in text
    assert "“age”" not in text
    assert "`" not in text.replace("`age`", "")
