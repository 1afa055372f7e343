import re
from pathlib import Path

import pandas as pd
import pytest

from tests.portal.browsing import chromium, open_page
from tests.results import AS_SHOWN, MARKUP, SHORT_MARKUP, cohort

pytestmark = pytest.mark.slow

FILENAME = "<img src=x onerror=alert(1)> & co.csv"
PHONE = {"width": 360, "height": 740}
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def saved(page, name, role="button"):
    with page.expect_download() as download:
        click(page, name, role)
    return Path(download.value.path())


def check(page, *texts):
    """The page shows these, has made no element of any markup, and fits its screen."""
    page.get_by_text(re.compile(texts[0])).first.wait_for()
    page.wait_for_load_state()
    shown = page.locator("main").text_content()
    assert [text for text in texts if text not in shown] == []
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.faults == []


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_from_sign_in_to_an_approved_and_downloaded_table(browser, embedded):
    analyst, reviewer, recipient = (
        open_page(browser, embedded.url, embedded.api.with_role(role).key, viewport=PHONE)
        for role in ("analyst", "reviewer", "recipient")
    )
    analyst.wait_for_load_state()
    analyst.evaluate(DROP, [FILENAME, cohort(1500).to_csv(index=False)])
    check(analyst, "What each column means", FILENAME, AS_SHOWN)
    analyst.get_by_label("Role of bmi").select_option("sensitive")
    analyst.get_by_label("Type of age").select_option("number")
    click(analyst, "Continue to assessment")

    check(analyst, "New assessment", "bmi, readmitted")
    analyst.get_by_label("Population size").fill("100000")
    analyst.keyboard.press("Enter")
    check(analyst, "Every risk measure", FILENAME, AS_SHOWN, SHORT_MARKUP)
    assert saved(analyst, "PDF report", "link").read_bytes().startswith(b"%PDF")
    table = saved(analyst, "Download the table")
    assert list(pd.read_csv(table)) == list(cohort(10))

    report = analyst.context.new_page()
    report.on("console", lambda said: analyst.faults.append(said.text))
    report.goto(f"{analyst.url}/report.html")
    assert report.evaluate("getComputedStyle(document.body).margin") == "0px"

    click(analyst, "Ask for", "link")
    analyst.get_by_label("Recipient").fill("the recipient")
    analyst.get_by_label("Purpose").fill(SHORT_MARKUP)
    analyst.get_by_label("Legal basis").fill(MARKUP.split("\x1b")[0])
    click(analyst, "Send for review")
    check(analyst, "Every attempt on this file", "Pending", FILENAME, SHORT_MARKUP)

    reviewer.goto(analyst.url)
    reviewer.get_by_label("Reason").fill(SHORT_MARKUP)
    click(reviewer, "Approve")
    check(reviewer, "Decided by", "Approved")
    click(reviewer, "Audit", "link")
    check(reviewer, "Approval approved", FILENAME, SHORT_MARKUP)

    recipient.goto(analyst.url)
    assert saved(recipient, "Download the table").read_bytes() == table.read_bytes()
    assert b"the recipient" in saved(recipient, "Certificate", "link").read_bytes()
    check(recipient, "Release to the recipient", SHORT_MARKUP)
    assert analyst.faults == []


def test_a_file_that_cannot_be_read_says_why(browser, embedded):
    page = open_page(browser, embedded.url, embedded.api.key)
    page.wait_for_load_state()
    empty = {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""}
    page.get_by_label("Choose a file").set_input_files(empty)
    check(page, "This file could not be read", "empty.csv")
