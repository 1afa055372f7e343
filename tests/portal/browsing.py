"""Two ways to use the portal: a real browser, and plain HTTP with a cookie."""

import html
import re
import shutil
from contextlib import contextmanager

from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from tests.needs import need

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


@contextmanager
def chromium():
    need(path := shutil.which("chromium"), "Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


def open_page(browser, url, key, **options):
    """A page that is signed in. `page.faults` gathers console errors and outside requests."""
    page = browser.new_context(base_url=url, **options).new_page()
    page.set_default_timeout(300_000)
    page.faults = faults = []
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(f"{url}/") or faults.append(sent.url))
    page.goto("/")
    page.get_by_label("Your key").fill(key)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").wait_for()
    return page


class Visitor(TestClient):
    def __init__(self, app, key=None, **options):
        super().__init__(app, follow_redirects=False, **options)
        if key:
            assert self.submit("/sign-in", key=key).status_code == 303

    @property
    def token(self):
        return re.search(r'name="token" value="(\w+)"', self.get("/sign-in").text)[1]

    def submit(self, path, /, **fields):
        return self.post(path, data={"token": self.token, **fields})

    def read(self, path, **query):
        """The words of a page."""
        answer = self.get(path, params=query or None, follow_redirects=True)
        assert answer.status_code == 200, answer.text
        return words_of(answer)


def words_of(answer):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer.text)).split())
