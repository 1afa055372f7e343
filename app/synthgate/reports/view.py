"""What a report says, in blocks that the HTML, the PDF and the portal each know how to lay out."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from synthgate.engine.frozen import Frozen
from synthgate.reports.text import plain

Text = Annotated[str, BeforeValidator(plain)]
"""Never markup: every renderer escapes it."""
Svg = str
"""A drawing from `charts`, which has escaped the text in it."""
Tone = Literal["good", "bad", "unsure", "none"]


class Paragraph(Frozen):
    kind: Literal["paragraph"] = "paragraph"
    text: Text


class Bullets(Frozen):
    kind: Literal["bullets"] = "bullets"
    title: Text = ""
    lines: list[Text]


class Facts(Frozen):
    """Labels and their values."""

    kind: Literal["facts"] = "facts"
    title: Text = ""
    rows: list[tuple[Text, Text]]


class Grid(Frozen):
    """A table. Its first `labels` columns hold words, and the rest figures."""

    kind: Literal["grid"] = "grid"
    title: Text = ""
    header: list[Text]
    rows: list[list[Text]]
    labels: int = 1


class Figure(Frozen):
    title: Text
    svg: Svg
    caption: Text = ""


class Figures(Frozen):
    kind: Literal["figures"] = "figures"
    figures: list[Figure]
    across: Literal[2, 3] = 2


Block = Paragraph | Bullets | Facts | Grid | Figures


class Section(Frozen):
    title: Text
    blocks: list[Block]


class Gauge(Frozen):
    """One figure that the verdict rests on, against its limit."""

    name: Text
    question: Text
    value: Text
    details: list[Text]
    """Its interval, limit and baseline in words, where it has them."""
    state: Text
    tone: Tone
    svg: Svg


class Finding(Frozen):
    """The causes that one remedy would cure."""

    causes: list[Text]
    remedy: Text


class Summary(Frozen):
    """The first page."""

    verdict: Text
    tone: Tone
    headline: Text
    explanation: Text
    risks: list[Gauge]
    reading: Text
    """How to read the gauges."""
    utility: Gauge
    findings: list[Finding]


class Report(Frozen):
    subject: Text
    byline: Text
    summary: Summary
    sections: list[Section]
