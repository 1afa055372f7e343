"""Several results side by side."""

from collections.abc import Iterator, Mapping

from synthgate.engine.result import Result
from synthgate.engine.utility.measure import Measure
from synthgate.reports import charts
from synthgate.reports.sections.record import data_facts
from synthgate.reports.sections.utility import stated
from synthgate.reports.summary import summarise
from synthgate.reports.text import NOTHING, listed, words
from synthgate.reports.view import Figure, Figures, Grid, Section


def compare(results: Mapping[str, Result]) -> list[Section]:
    """The results are keyed by the labels that they are to be shown under."""

    def side_by_side(columns: list[dict[str, str]]) -> Grid:
        names = dict.fromkeys(name for column in columns for name in column)
        rows = [[name, *(column.get(name, NOTHING) for column in columns)] for name in names]
        return Grid(header=["", *results], rows=rows, labels=1 + len(results))

    outcomes, settings, utility = (
        side_by_side([dict(part(result)) for result in results.values()])
        for part in (_outcome, choices, _utility)
    )
    return [
        Section(title="Outcome", blocks=[outcomes, Figures(figures=[_trade_off(results)])]),
        Section(title="Settings", blocks=[settings]),
        Section(title="Utility", blocks=[utility]),
    ]


def _trade_off(results: Mapping[str, Result]) -> Figure:
    """Without membership, the unified risk is attribution alone, and would be drawn too low."""
    points, missing = [], []
    for label, result in results.items():
        score, risk = result.utility.score, result.risk.in_context.value
        if score is None or risk is None or result.risk.membership.status != "computed":
            missing.append(label)
        else:
            points.append(charts.Series(f"{label}: {result.verdict}", [score], [risk]))
    limit = min(result.threshold for result in results.values())
    guide = charts.Series("Limit", (0, 1), (limit, limit))
    caption = "The best releases lie at the bottom right."
    if missing:
        caption += f" Not drawn, for lack of a figure: {listed(missing)}."
    svg = charts.scatter(points, "Utility", "Unified risk", guide)
    return Figure(title="Risk against utility", svg=svg, caption=caption)


def _outcome(result: Result) -> Iterator[tuple[str, str]]:
    summary = summarise(result)
    yield "Verdict", words(summary.verdict)
    for risk in summary.risks:
        yield (
            risk.name,
            risk.state if risk.value == NOTHING else f"{risk.value}, {risk.state.lower()}",
        )
    yield "Utility", summary.utility.value


def choices(result: Result) -> Iterator[tuple[str, str]]:
    """What whoever ran the job chose, and the verdict depends on."""
    made = result.synthesis
    yield "Method", made.method if made else "Made elsewhere"
    if made and made.epsilon:
        yield "Epsilon", f"{made.epsilon:g}"
    yield "Seed", str(result.provenance.seed)
    yield "Policy", f"{result.policy.name}, version {result.policy.version}"
    yield from data_facts(result)


def _utility(result: Result) -> Iterator[tuple[str, str]]:
    for name, measure in result.utility:
        if isinstance(measure, Measure):
            yield measure.title or words(name), stated(measure)
