"""The evidence on disclosure: every measure, the attacks, and where the risk lies."""

from collections.abc import Iterator, Sequence

from synthgate.engine.estimate import Estimate
from synthgate.engine.result import Result
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.exposed import ExposedRow, Subgroup
from synthgate.engine.risk.membership.distances import Distances
from synthgate.engine.risk.membership.scores import AttackResult
from synthgate.engine.risk.report import NOT_RUN
from synthgate.reports import charts
from synthgate.reports.messages import sentences
from synthgate.reports.summary import RISKS
from synthgate.reports.text import NOTHING, figure, interval, listed, percent, words
from synthgate.reports.view import Block, Bullets, Facts, Figure, Figures, Grid, Paragraph, Section

MEANINGS = {name: question for name, (_, question) in RISKS.items()} | {
    "unified": "The larger of attribution and membership.",
    "in_context": "The same, with attribution scaled by the chance of an attack.",
    "control": "The smallest share of people whose exact copies would have been caught.",
    "reidentification": "The risk of releasing the real rows without their identifiers.",
    "synthpop": "The share of rows unique on the quasi-identifiers in both tables (repU).",
    "data_copying": "A Z score, not a risk: far below 0 suggests copying.",
    "privacy_gain": "An attacker's advantage against the method, from shadow models.",
}
CURVES = 3


def attacks(result: Result) -> Section | None:
    risk = result.risk
    tried = sorted(risk.membership.attacks, key=lambda attack: -(attack.advantage.value or 0))
    figures = [*_distances(risk.distances), *_curves(tried)]
    blocks: list[Block] = [Figures(figures=figures)] if figures else []
    if tried:
        rows = [
            [words(a.name), figure(a.advantage.value), _interval(a.advantage), figure(a.auc)]
            for a in tried
        ]
        header = ["Attack", "Advantage", "Interval", "AUC"]
        blocks.append(Grid(title="Membership attacks", header=header, rows=rows))
    if risk.copy_checks:
        rows = list(map(_copy_check, risk.copy_checks))
        header = ["Check", "Beyond chance", "People matched", "By chance"]
        blocks.append(Grid(title="Checks for copies", header=header, rows=rows, labels=2))
    intro = Paragraph(
        text="Synthgate attacks the release as an outsider would. Each attack tries to tell the "
        "people whom the synthesiser learnt from (members) from holdout people. Its advantage is "
        "the share of members that it flags, less the share of holdout people. The best of many "
        "attacks is high partly by luck, so the figure that decides picks its attack on some "
        "people and measures it on others. It can be lower than the highest in this table."
    )
    return Section(title="Attacks", blocks=[intro, *blocks]) if blocks else None


def _copy_check(check: CopyCheck) -> list[str]:
    if check.status != "computed":
        return [words(check.check), check.note or words(check.status), NOTHING, NOTHING]
    outcome = "Found" if check.found else "Suspected" if check.suspected else "None found"
    return [words(check.check), outcome, f"{check.people:,}", f"{check.expected:,.1f}"]


def _distances(distances: Distances | None) -> Iterator[Figure]:
    if distances is None:
        return
    labels = [f"{edge:.2g}" for edge in distances.edges]
    series = {"Members": distances.members}
    if distances.holdout:
        series = {"Holdout people": distances.holdout} | series
    yield Figure(
        title="Distance to the closest synthetic row",
        svg=charts.columns([*labels[:-1], f"{labels[-1]}+"], series, charts.LARGE),
        caption="1 is the usual distance between two real neighbours. In a safe release, members "
        "are no closer than holdout people.",
    )


def _curves(tried: Sequence[AttackResult]) -> Iterator[Figure]:
    curves = [
        charts.Series(
            words(a.name), [0, *(p.fpr for p in a.roc), 1], [0, *(p.tpr for p in a.roc), 1]
        )
        for a in tried[:CURVES]
    ]
    if curves:
        curves[:2] = curves[1::-1]  # the strongest gets the colour that stands out
        chance = charts.Series("", (0, 1), (0, 1))
        yield Figure(
            title="The strongest attacks (ROC curves)",
            svg=charts.lines(curves, "Holdout people flagged", "Members flagged", chance),
            caption="An attack that follows the dashed diagonal does no better than guessing.",
        )


def causes(result: Result) -> Section | None:
    blocks = [*_attribution_causes(result), *_membership_causes(result)]
    return Section(title="Where the risk lies", blocks=blocks) if blocks else None


def _attribution_causes(result: Result) -> Iterator[Block]:
    attribution = result.risk.attribution
    if not attribution.causes or not attribution.value:
        return
    found = attribution.causes
    advice = found.advice.message if found.advice else ""
    yield Paragraph(
        text=f"The strongest attacker matches on {listed(attribution.known)}, and reaches an "
        f"attribution of {figure(attribution.value)}. {advice}"
    )
    figures = [
        *_ranking(
            "Attribution without each quasi-identifier",
            [(cause.column, cause.without) for cause in found.columns],
            "The shorter the bar, the more that column drives the risk.",
        ),
        *_ranking(
            "Attribution of each sensitive column",
            [(cause.column, cause.alone) for cause in found.secrets],
            "The figure if that column were the only sensitive one.",
        ),
        *_groups("Groups with the highest attribution", found.subgroups),
    ]
    yield Figures(figures=figures)
    yield from _rows("Rows most open to attribution", found.rows)


def _membership_causes(result: Result) -> Iterator[Block]:
    if (exposure := result.risk.exposure) is None:
        return
    figures = [
        *_ranking(
            "Columns that give members away",
            [(cause.column, cause.advantage) for cause in exposure.columns],
            "How much more often the release has a member's value than a holdout person's.",
        ),
        *_groups("Groups most open to a membership attack", exposure.subgroups),
    ]
    if figures:
        yield Figures(figures=figures)
    yield from _rows("Rows most open to a membership attack", exposure.rows)


def _ranking(title: str, ranked: list[tuple[str, float]], caption: str) -> Iterator[Figure]:
    if ranked:
        labels, values = zip(*ranked[:10], strict=True)
        svg = charts.bars(labels, {"": values}, charts.WIDE, "{:.3g}".format)
        yield Figure(title=title, svg=svg, caption=caption)


def _groups(title: str, groups: Sequence[Subgroup]) -> Iterator[Figure]:
    ranked = [(f"{group.column}: {group.group}", group.risk) for group in groups]
    return _ranking(title, ranked, "Each group has ten people or more.")


def _rows(title: str, rows: Sequence[ExposedRow]) -> Iterator[Block]:
    if rows:
        numbers = listed(row.row for row in rows)
        yield Facts(rows=[(title, f"{numbers} (by their number in the real file)")])


def measures(result: Result) -> Section:
    """Every estimate that the risk holds, whether or not it is known here by name."""
    found = {
        name: measure
        for name, measure in result.risk
        if isinstance(measure, Estimate) and measure.note != NOT_RUN
    }
    if result.policy.context.probability == 1:
        del found["in_context"]
    rows = [
        [words(name), MEANINGS.get(name, ""), figure(measure.value), _interval(measure)]
        for name, measure in found.items()
    ]
    blocks: list[Block] = [
        Grid(header=["Measure", "Meaning", "Figure", "Interval"], rows=rows, labels=2),
        Facts(title="In more detail", rows=list(_details(result))),
    ]
    if notes := [f"{words(name)}: {m.note}" for name, m in found.items() if m.note]:
        blocks.append(Bullets(title="Notes", lines=sentences(result, notes)))
    return Section(title="Every risk measure", blocks=blocks)


def _details(result: Result) -> Iterator[tuple[str, str]]:
    risk = result.risk
    yield "People", f"{risk.evidence.members:,} members, {risk.evidence.holdout_people:,} held out"
    for name, value in (
        ("Attribution, population to sample", risk.attribution.population_to_sample),
        ("Attribution, sample to population", risk.attribution.sample_to_population),
        ("Attribution, as published", risk.attribution.published.value),
        ("Membership, advantage", risk.membership.advantage),
        ("Membership, relative F1", risk.membership.relative_f1),
        ("Membership, as published", risk.membership.published.value),
    ):
        if value is not None:
            yield name, figure(value)
    for name in ("singling_out", "linkability", "inference"):
        if (trial := getattr(risk, name)).members is not None:
            rates = f"{percent(trial.members)} of members, {percent(trial.holdout)} of the holdout"
            yield f"{words(name)}, attack succeeds on", rates
    for number, repeat in enumerate(result.repeats, 1):
        figures = f"unified {figure(repeat.unified.value)}, copied {figure(repeat.copied.value)}"
        yield f"The same method on another split ({number})", figures


def _interval(estimate: Estimate) -> str:
    if estimate.status != "computed":
        return words(estimate.status)
    return interval(estimate.low, estimate.high)
