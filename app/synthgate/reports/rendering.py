"""A report as one HTML file that needs no other, or as a PDF."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import typst
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from synthgate.reports.text import plain
from synthgate.reports.view import Report

TEMPLATES = Path(__file__).parent / "templates"
STYLE = (TEMPLATES / "report.css").read_text(encoding="utf-8")
STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
CONTENT_POLICY = f"default-src 'none'; style-src 'sha256-{STYLE_HASH}'; img-src data:"


def environment(*folders: Path) -> Environment:
    """Templates that escape all that they are given, and that can use the report's own parts."""
    made = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters["plain"] = plain
    return made


_pages = environment()


def to_html(report: Report) -> str:
    page = _pages.get_template("report.html")
    return page.render(report=report, style=STYLE, content_policy=CONTENT_POLICY)


def to_pdf(report: Report) -> bytes:
    """The report reaches typst as JSON and never as markup, so no name in it can run as code."""
    data = {"report": report.model_dump_json()}
    return typst.compile(TEMPLATES / "report.typ", sys_inputs=data, font_paths=_fonts())


@cache
def _fonts() -> typst.Fonts:
    """typst's own font sets the page. The machine's fonts supply the scripts that it lacks."""
    return typst.Fonts()
