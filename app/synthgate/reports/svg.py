"""The marks that charts are made of. They carry no CSS, so a strict page and typst take them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Self

from synthgate.reports.text import plain, shortened

INK, MUTED, RULE, WHITE = "#1b2733", "#566573", "#e1e6ea", "#ffffff"
FONT = 11
# No font is at hand to measure, so labels are laid out by a generous width for each character.
CHARACTER = 0.56 * FONT
ROUNDING = 1e-9
"""Values that differ by less are equal, as are a copy's distances from its original and zero."""


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    spelt = "".join(
        f' {name.replace("_", "-")}="{round(v, 1) if isinstance(v, float) else escape(str(v))}"'
        for name, v in attributes.items()
    )
    return f"<{tag}{spelt}>{content}</{tag}>" if content else f"<{tag}{spelt}/>"


def drawing(width: float, height: float, description: str, marks: Iterable[str]) -> str:
    return element(
        "svg",
        "".join(marks),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        role="img",
        aria_label=plain(description),
        font_size=FONT,
    )


def label(
    x: float, y: float, text: str, anchor: str = "middle", room: float = 1e4, **more: object
) -> str:
    """Text that is cut short to fit in `room`."""
    text = shortened(plain(text), max(int(room / CHARACTER), 2))
    return element("text", escape(text), x=x, y=y, text_anchor=anchor, **{"fill": MUTED} | more)


def box(x: float, y: float, width: float, height: float, fill: str, **more: object) -> str:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **more)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = RULE, **more: object) -> str:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **more)


def dot(x: float, y: float, radius: float, fill: str, **more: object) -> str:
    return element("circle", cx=x, cy=y, r=radius, fill=fill, **more)


@dataclass(frozen=True)
class Scale:
    """From values to places, between round numbers."""

    ticks: tuple[float, ...]
    start: float
    end: float

    @classmethod
    def covering(cls, values: Iterable[float], start: float, end: float) -> Self:
        """It always includes zero, so that no difference is drawn larger than it is."""
        values = [0.0, *values]
        low, high = min(values), max(values)
        rough = (high - low if high - low > ROUNDING else 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * m for m in (1, 2, 5, 10) if power * m >= rough * (1 - 1e-9))
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return cls(tuple(round(n * step, 12) for n in range(first, last + 1)), start, end)

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return self.start + (value - low) / (high - low) * (self.end - self.start)
