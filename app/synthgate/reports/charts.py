"""Charts as SVG. They know nothing of what they draw."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from synthgate.reports.svg import (
    CHARACTER,
    FONT,
    INK,
    MUTED,
    RULE,
    WHITE,
    Scale,
    box,
    dot,
    drawing,
    element,
    label,
    line,
)
from synthgate.reports.view import Svg, Tone

# Real data comes first and is grey; what is being judged comes second and is blue.
COLOURS = ("#97a4b0", "#17629b", "#d07c1f", "#2b8a6e", "#8a5aa8", "#b3261e")
TONES: dict[Tone, str] = {"good": "#17754b", "bad": "#b3261e", "unsure": "#a86a00", "none": MUTED}
TRACK, PAST = "#edf0f3", "#f6dedb"
SMALL, WIDE, LARGE = (300, 170), (420, 170), (420, 280)
LEGEND = 22
SHADES = 10

Spelling = Callable[[float], str]


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]


def lines(series: Sequence[Series], x: str, y: str, guide: Series | None = None) -> Svg:
    """`x` and `y` title the axes. `guide` is a dashed line to compare with."""

    def mark(places: list[tuple[float, float]], colour: str) -> str:
        return _path(places, colour, stroke_width=2)

    return _plot(series, x, y, guide, mark)


def scatter(series: Sequence[Series], x: str, y: str, guide: Series | None = None) -> Svg:
    """Dots grow smaller and fainter as they grow in number."""
    crowded = sum(len(one.x) for one in series) > 50

    def mark(places: list[tuple[float, float]], colour: str) -> str:
        dots = "".join(dot(*place, 2 if crowded else 5.5, colour) for place in places)
        return element("g", dots, fill_opacity=0.5 if crowded else 0.9)

    return _plot(series, x, y, guide, mark)


def _plot(
    series: Sequence[Series],
    x_title: str,
    y_title: str,
    guide: Series | None,
    mark: Callable[[list[tuple[float, float]], str], str],
) -> Svg:
    width, height = LARGE
    drawn = [*series, *([guide] if guide else [])]
    x = Scale.covering((value for one in drawn for value in one.x), 54, width - 14)
    y = Scale.covering((value for one in drawn for value in one.y), height - 38, LEGEND + 8)

    def places(one: Series) -> list[tuple[float, float]]:
        return list(zip(map(x, one.x), map(y, one.y), strict=True))

    marks = [
        *_legend([one.name for one in series], width, guide.name if guide else None),
        *_rules(y, x.start, x.end, "{:,g}".format),
        *(label(x(tick), y.start + 15, f"{tick:,g}") for tick in x.ticks),
        label((x.start + x.end) / 2, height - 5, x_title),
        label(-(y.start + y.end) / 2, 11, y_title, transform="rotate(-90)"),
        _path(places(guide), INK, stroke_dasharray="4 4") if guide else "",
        *(mark(places(one), colour) for one, colour in zip(series, cycle(COLOURS))),
    ]
    return drawing(width, height, f"{y_title} against {x_title}", marks)


def columns(
    labels: Sequence[str], series: Mapping[str, Sequence[float]], size: tuple[int, int] = SMALL
) -> Svg:
    """Shares in ordered groups, side by side. As many groups are named as there is room for."""
    width, height = size
    y = Scale.covering((v for values in series.values() for v in values), height - 20, LEGEND + 6)
    left, slot = 36, (width - 40) / len(labels)
    thick = 0.8 * slot / len(series)
    marks = [*_legend(series, width), *_rules(y, left, width - 4, _percent)]
    for number, (values, colour) in enumerate(zip(series.values(), cycle(COLOURS))):
        for place, value in enumerate(values):
            at = left + (place + 0.1) * slot + number * thick
            marks.append(box(at, y(value), thick, y.start - y(value), colour))
    room = min(max(map(len, labels)) + 1, 16) * CHARACTER
    for place in range(len(labels) - 1, -1, -math.ceil(1.1 * room / slot)):
        half = min(len(labels[place]) * CHARACTER, room) / 2
        middle = min(max(left + (place + 0.5) * slot, half), width - 0.9 * half)
        marks.append(label(middle, height - 5, labels[place], room=room))
    return drawing(width, height, _described(labels, series, _percent), marks)


def bars(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    size: tuple[int, int] = SMALL,
    spell: Spelling | None = None,
) -> Svg:
    """Values of named groups, which are shares unless `spell` says how to write them."""
    spell = spell or _percent
    width, height = size[0], max(size[1], LEGEND + 20 + 13 * len(labels))
    left = min(max(map(len, labels)) * CHARACTER + 10, 0.48 * width)
    x = Scale.covering((v for values in series.values() for v in values), left, width - 16)
    slot = (height - LEGEND - 20) / len(labels)
    thick = min(0.8 * slot / len(series), 14)
    marks = [*_legend(series, width)]
    marks += [line(x(tick), LEGEND, x(tick), height - 20) for tick in x.ticks]
    crowded = (sum(len(spell(tick)) for tick in x.ticks) + 2) * CHARACTER > width - left
    marks += [label(x(tick), height - 5, spell(tick)) for tick in x.ticks[:: 1 + crowded]]
    colours = COLOURS[len(series) == 1 :]  # a lone series is what is being judged
    for place, name in enumerate(labels):
        middle = LEGEND + (place + 0.5) * slot
        marks.append(label(left - 6, middle + 4, name, "end", left - 6))
        for number, (values, colour) in enumerate(zip(series.values(), cycle(colours))):
            start, end = sorted((x(0), x(values[place])))
            top = middle + (number - len(series) / 2) * thick
            marks.append(box(start, top, end - start, thick, colour))
    return drawing(width, height, _described(labels, series, spell), marks)


def heatmap(labels: Sequence[str], matrix: Sequence[Sequence[float]], description: str) -> Svg:
    """A square matrix of values from 0 to 1. With no labels, only the cells are drawn."""
    width = LARGE[0]
    margin = min(max(map(len, labels), default=0) * CHARACTER + 8, 100)
    side = min((width - margin) / len(matrix), 40)
    end = margin + side * len(matrix)
    marks = [element("g", _cells(matrix), transform=f"translate({margin:g} 0) scale({side:g})")]
    font = min(FONT, side)
    room = (margin - 6) * FONT / font
    for place, name in enumerate(labels):
        middle = (place + 0.5) * side + font / 3
        marks.append(label(margin - 5, middle, name, "end", room, font_size=font))
        turned = {"font_size": font, "transform": "rotate(-90)"}
        marks.append(label(margin - end - 5, margin + middle, name, "end", room, **turned))
    marks += [box(margin + 12 + 12 * n, end + 2, 12, 9, _shade(n)) for n in range(SHADES + 1)]
    marks += [label(margin + 3, end + 11, "0"), label(margin + 12 * SHADES + 33, end + 11, "1")]
    return drawing(width, end + 16, description, marks)


def density(matrix: Sequence[Sequence[float]], x: str, y: str, ends: tuple[float, float]) -> Svg:
    """Values from 0 to 1, with a row for each step along x. Both axes run between `ends`."""
    width, height = LARGE
    side, left, bottom = height - 46, (width - height + 46) / 2, height - 38
    step = side / len(matrix)
    turned = f"translate({left:g} {bottom:g}) rotate(-90) scale({step:g})"
    marks = [
        element("g", _cells(matrix), transform=turned),
        label(width / 2, height - 5, x),
        label(side / 2 - bottom, left - 30, y, transform="rotate(-90)"),
    ]
    for share in (0, 0.5, 1):
        tick = f"{ends[0] + share * (ends[1] - ends[0]):g}"
        marks.append(label(left + share * side, bottom + 15, tick))
        marks.append(label(left - 5, bottom - share * side + 4, tick, "end"))
    return drawing(width, height, f"{y} against {x}", marks)


def _cells(matrix: Sequence[Sequence[float]]) -> str:
    cells: dict[int, list[str]] = defaultdict(list)  # one path for each shade keeps the file small
    for row, values in enumerate(matrix):
        for column, value in enumerate(values):
            cells[round(min(max(value, 0), 1) * SHADES)].append(f"M{column} {row}h1v1h-1z")
    return "".join(element("path", d="".join(d), fill=_shade(n)) for n, d in cells.items())


def gauge(
    bounds: tuple[float, float, float] | None,
    limit: float,
    baseline: float | None,
    top: float,
    tone: Tone,
) -> Svg:
    """A low bound, a value and a high bound on a track from 0 to `top`, shaded past the limit."""
    x = Scale((0, top), 8, 292)
    marks = [
        box(2, 8, 296, 12, TRACK, rx=6),
        box(x(limit), 8, 298 - x(limit), 12, PAST, rx=6),
        box(x(limit), 8, min(8, 292 - x(limit)), 12, PAST),
        line(x(limit), 1, x(limit), 27, INK, stroke_width=1.5),
    ]
    if bounds:
        low, value, high = (x(min(max(bound, 0), top)) for bound in bounds)
        marks += [box(low - 3, 11, high - low + 6, 6, TONES[tone], rx=3, fill_opacity=0.45)]
        marks += [dot(value, 14, 5.5, TONES[tone], stroke=WHITE, stroke_width=1.5)]
    if baseline is not None:
        at = x(min(max(baseline, 0), top))
        marks += [element("path", d=f"M{at:.1f} 21l4 7h-8z", fill=MUTED)]
    return drawing(300, 28, "The figure and its interval against the limit", marks)


def meter(share: float, least: float | None) -> Svg:
    """A track filled from 0 to `share`, with a line at the least that will do."""
    marks = [box(2, 8, 296, 12, TRACK, rx=6), box(2, 8, 296 * share, 12, COLOURS[1], rx=6)]
    if least is not None:
        marks += [line(2 + 296 * least, 1, 2 + 296 * least, 27, INK, stroke_width=1.5)]
    return drawing(300, 28, f"{share:.2f} out of 1", marks)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _shade(level: int) -> str:
    light, dark = (242, 246, 249), (15, 76, 124)
    mixed = (round(a + (b - a) * level / SHADES) for a, b in zip(light, dark, strict=True))
    return "#" + bytes(mixed).hex()


def _path(places: Iterable[tuple[float, float]], colour: str, **more: object) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
    return element("polyline", points=points, fill="none", stroke=colour, **more)


def _rules(y: Scale, start: float, end: float, spell: Spelling) -> Iterator[str]:
    for tick in y.ticks:
        yield line(start, y(tick), end, y(tick), RULE if tick else COLOURS[0])
        yield label(start - 5, y(tick) + 4, spell(tick), "end")


def _legend(names: Iterable[str], width: float, guide: str | None = None) -> Iterator[str]:
    """A series with no name takes its colour and stays out of the legend."""
    keys = [key for key in (*zip(names, cycle(COLOURS)), (guide or "", "")) if key[0]]
    spare = width - 26 * len(keys)
    squeeze = min(spare / (sum(len(name) + 1 for name, _ in keys) * CHARACTER + 1), 1)
    x = 0.0
    for name, colour in keys:
        room = (len(name) + 1) * CHARACTER * squeeze
        dashes = line(x, 7, x + 11, 7, INK, stroke_dasharray="4 3")
        yield box(x, 2, 10, 10, colour, rx=2) if colour else dashes
        yield label(x + 15, 11, name, "start", room)
        x += room + 22


def _described(
    labels: Sequence[str], series: Mapping[str, Sequence[float]], spell: Spelling
) -> str:
    """The figures in words, for a screen reader."""
    return "; ".join(
        f"{group}: "
        + ", ".join(f"{name} {spell(values[place])}" for name, values in series.items())
        for place, group in enumerate(labels)
    )
