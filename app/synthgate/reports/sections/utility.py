"""How useful the release still is, and what that cost in risk."""

from collections.abc import Iterator

from synthgate.engine.result import Result
from synthgate.engine.utility.margins import ColumnMargin, Margins
from synthgate.engine.utility.measure import Measure
from synthgate.engine.utility.structure import Associations
from synthgate.engine.utility.subgroups import Subgroups
from synthgate.reports import charts
from synthgate.reports.messages import sentences
from synthgate.reports.text import NOTHING, figure, percent, words
from synthgate.reports.view import Block, Bullets, Figure, Figures, Grid, Paragraph, Section

MOST_CHARTS, MOST_ROWS = 24, 200


def computed[Kind: Measure](result: Result, kind: type[Kind]) -> Kind | None:
    """The utility measure of this kind, if the job has it."""
    found = (m for _, m in result.utility if isinstance(m, kind) and m.status == "computed")
    return next(found, None)


def stated(measure: Measure) -> str:
    """Its figure. One that broke must not look like one that does not apply."""
    return "Failed" if measure.status == "failed" else figure(measure.value)


def distributions(result: Result) -> Section | None:
    if (margins := computed(result, Margins)) is None:
        return None
    worst = sorted(margins.columns, key=lambda column: -(column.distance.value or 0))
    wide = len(worst) > MOST_CHARTS
    shown = [column for column in (worst if wide else margins.columns) if column.labels]
    text = "Each column of the release beside the real one. A distance of 0 is a perfect match. "
    text += "Groups of fewer than ten real people are pooled or left out."
    if wide:
        text += f" Of the {len(worst):,} columns, the charts show those that differ most."
    figures = [_distribution(column) for column in shown[:MOST_CHARTS]]
    blocks: list[Block] = [Paragraph(text=text), Figures(figures=figures, across=3)]
    if wide:
        rows = [[c.name, figure(c.distance.value), figure(c.distance.holdout)] for c in worst]
        title = f"The {min(len(rows), MOST_ROWS)} columns that differ most"
        header = ["Column", "Distance", "Holdout"]
        blocks.append(Grid(title=title, header=header, rows=rows[:MOST_ROWS]))
    return Section(title="Distributions", blocks=blocks)


def _distribution(column: ColumnMargin) -> Figure:
    series = {"Real": column.real.shares, "Synthetic": column.release.shares}
    if column.type in ("category", "boolean", "text"):
        svg = charts.bars(column.labels, series)
    elif column.type in ("date", "datetime"):  # there is no room for both ends of a range
        svg = charts.columns([label.partition(" to ")[0] for label in column.labels], series)
    else:
        svg = charts.columns(column.labels, series)
    caption = f"Distance {figure(column.distance.value)}"
    if column.distance.holdout is not None:
        caption += f"; holdout rows get {figure(column.distance.holdout)}"
    return Figure(title=column.name, svg=svg, caption=caption)


def associations(result: Result) -> Section | None:
    measure = computed(result, Associations)
    if measure is None or len(measure.columns) < 2:
        return None
    figures = [
        Figure(title=title, svg=charts.heatmap(measure.columns, matrix, f"{title} associations"))
        for title, matrix in (("Real", measure.real), ("Synthetic", measure.release))
    ]
    text = (
        f"How strongly each two of {len(measure.columns)} columns go together (Cramér's V), from "
        "0, unrelated, to 1. In a useful release, the two patterns look alike."
    )
    return Section(title="Associations", blocks=[Paragraph(text=text), Figures(figures=figures)])


def usefulness(result: Result) -> Section:
    """Every measure that the utility holds, whether or not it is known here by name."""
    found = [(m.title or words(name), m) for name, m in result.utility if isinstance(m, Measure)]
    rows = [[title, stated(m), figure(m.holdout)] for title, m in found]
    rows += [
        [words(n), percent(kept), NOTHING] for n, kept in result.utility if n.endswith("_kept")
    ]
    blocks: list[Block] = [
        Paragraph(
            text="Each figure stands beside the one that real holdout rows get. A release that "
            "scores about as well is as good as a fresh sample of real people, by that measure."
        ),
        Grid(header=["Measure", "Release", "Real rows"], rows=rows),
        Figures(figures=[*_trade_off(result), *_subgroups(result)]),
    ]
    if notes := [f"{title.split(' (')[0]}: {m.note}" for title, m in found if m.note]:
        blocks.append(Bullets(title="Notes", lines=sentences(result, notes)))
    return Section(title="Utility", blocks=blocks)


def _trade_off(result: Result) -> Iterator[Figure]:
    risk, score = result.risk.in_context, result.utility.score
    if risk.value is None or score is None:
        return
    candidates = result.synthesis.candidates if result.synthesis else ()
    tried = [c for c in candidates if c.risk is not None]
    series = [
        charts.Series(
            "Settings tried" if tried else "",
            [c.utility for c in tried],
            [c.risk or 0 for c in tried],
        ),
        charts.Series("This release", [score], [risk.value]),
    ]
    limit = charts.Series("Limit", (0, 1), (result.threshold, result.threshold))
    yield Figure(
        title="Risk against utility",
        svg=charts.scatter(series, "Utility", "Unified risk", limit),
        caption=f"The best releases lie at the bottom right. {risk.note or ''}",
    )


def _subgroups(result: Result) -> Iterator[Figure]:
    if (measure := computed(result, Subgroups)) is None:
        return
    groups = measure.groups
    series = {
        "" if measure.holdout is None else "Holdout rows": [g.holdout or 0 for g in groups],
        "Release": [group.value or 0 for group in groups],
    }
    labels = [f"{group.column}: {group.label}" for group in groups]
    yield Figure(
        title="The groups that the release serves worst",
        svg=charts.bars(labels, series, charts.LARGE, "{:.3g}".format),
        caption="The distance from the real distributions within each group; lower is better.",
    )
