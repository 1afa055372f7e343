"""From a result to what its report says."""

from collections.abc import Callable

from synthgate.engine.result import Result
from synthgate.reports.sections import genomics, record, risk, utility
from synthgate.reports.summary import summarise
from synthgate.reports.view import Report, Section

SECTIONS: tuple[Callable[[Result], Section | None], ...] = (
    utility.distributions,
    utility.associations,
    genomics.genetics,
    utility.usefulness,
    risk.attacks,
    genomics.privacy,
    risk.causes,
    risk.measures,
    record.assumptions,
    record.method,
    record.provenance,
)


def build_report(result: Result, subject: str, *facts: str) -> Report:
    """`subject` names the real data. `facts`, such as a job's id, join the line beneath it."""
    policy, made = result.policy, result.synthesis
    byline = (
        f"{result.sizes.release_rows:,} synthetic rows"
        + (f" made with {made.method}" if made else " made elsewhere"),
        f"policy {policy.name}, version {policy.version}",
        *facts,
    )
    return Report(
        subject=subject,
        byline=" · ".join(byline),
        summary=summarise(result),
        sections=[section for build in SECTIONS if (section := build(result))],
    )
