"""A synthetic cohort beside the real one, in the plots that geneticists know."""

from collections.abc import Iterator

from synthgate.engine.genomics.findings import Agreement, Components, Curve, Populations
from synthgate.engine.genomics.findings import Grid as Shares
from synthgate.engine.result import Result
from synthgate.reports import charts
from synthgate.reports.sections.utility import computed, stated
from synthgate.reports.text import figure, percent
from synthgate.reports.view import Block, Facts, Figure, Figures, Grid, Paragraph, Section

TITLES = {
    "frequencies": "Allele frequencies",
    "spectrum": "Site frequency spectrum",
    "heterozygosity": "Heterozygosity",
    "distance": "Genetic distance",
    "ld": "Linkage disequilibrium",
    "ld_decay": "Decay of linkage disequilibrium",
}


def genetics(result: Result) -> Section | None:
    if result.genomic is None:
        return None
    text = (
        f"The release beside the real people, at {result.genomic.variants:,} variants. Darker "
        "cells hold more. No chart shows a single person, and cells of fewer than ten are empty."
    )
    figures = [*_measures(result), *_components(result)]
    blocks: list[Block] = [Paragraph(text=text), Figures(figures=figures)]
    if populations := computed(result, Populations):
        rows = [
            [group.name, percent(group.real), percent(group.release), figure(group.fst)]
            for group in populations.groups
        ]
        header = ["Nearest population", "Real", "Synthetic", "F_ST between them"]
        blocks.append(Grid(title="Populations", header=header, rows=rows))
    return Section(title="Population genetics", blocks=blocks)


def _measures(result: Result) -> Iterator[Figure]:
    for name, title in TITLES.items():
        measure: Curve | Agreement = getattr(result.utility, name)
        if measure.status != "computed":
            continue
        if isinstance(measure, Curve):
            sides = (("Real", measure.real), ("Synthetic", measure.release))
            series = [charts.Series(side, measure.x, values) for side, values in sides]
            svg = charts.lines(series, measure.x_label, measure.y_label)
        else:
            svg = charts.density(
                _shaded(measure.grid, 0.25), measure.x_label, measure.y_label, (0, 1)
            )
        caption = f"{measure.title.split(';')[0]}: {figure(measure.value)}."
        yield Figure(title=title, svg=svg, caption=caption)


def _components(result: Result) -> Iterator[Figure]:
    if (pca := computed(result, Components)) is None:
        return
    x, y = (f"Component {n + 1} ({percent(pca.explained[n])})" for n in range(2))
    for side, grid in (("Real", pca.real), ("Synthetic", pca.release)):
        yield Figure(
            title=f"{side} people on the real principal components",
            svg=charts.density(_shaded(grid, 0.5), x, y, (-3, 3)),
            caption="In standard deviations of the real people.",
        )


def _shaded(grid: Shares, power: float) -> list[list[float]]:
    """A root keeps thin cells visible beside the fullest."""
    fullest = max(map(max, grid)) or 1
    return [[(share / fullest) ** power for share in row] for row in grid]


def privacy(result: Result) -> Section | None:
    if (found := result.genomic) is None:
        return None
    accuracy = found.adversarial_accuracy
    rows = [
        ("Compared as", "Haplotypes and genotypes" if found.phased else "Genotypes"),
        ("Adversarial accuracy against members", stated(accuracy)),
        ("Its halves, real and synthetic", f"{figure(accuracy.real)}, {figure(accuracy.release)}"),
        ("Against holdout people", figure(accuracy.holdout)),
    ]
    text = (
        "Adversarial accuracy is how often a genome's nearest neighbour is of its own kind, real "
        "or synthetic. 0.5 is ideal, 0 is a copy and 1 is unlike real data."
    )
    blocks: list[Block] = [Paragraph(text=text), Facts(rows=rows)]
    if gains := found.gain_by_share:
        series = charts.Series("", [g.share for g in gains], [g.gain.value or 0 for g in gains])
        svg = charts.lines([series], "Share of the target's variants known", "Privacy gain")
        caption = "At 0 the release tells as much as the real data; 0.25 is the most to be had."
        blocks.append(Figures(figures=[Figure(title="Privacy gain", svg=svg, caption=caption)]))
    return Section(title="Genomic privacy", blocks=blocks)
