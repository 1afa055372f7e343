"""A job's progress and its summary in a terminal. Names are never read as markup or controls."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from synthgate.engine.progress import Progress
from synthgate.reports.text import plain

STYLES = {"good": "green", "bad": "red", "unsure": "yellow", "none": "dim"}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, and only where that is a terminal."""
    console = Console(stderr=True)
    with bars.Progress(
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=plain(stage))


def print_summary(stored: dict[str, Any], written: list[Path]) -> None:
    """The report's first page, from a result as JSON."""
    from synthgate.engine.result import Result
    from synthgate.reports.advice import advised_transforms
    from synthgate.reports.messages import sentences
    from synthgate.reports.summary import summarise

    result = Result.model_validate(stored, extra="ignore")  # a service may be of a later version
    summary = summarise(result)
    console = Console(markup=False, emoji=False, highlight=False)
    headline = f"{summary.verdict.upper()}: {summary.headline}"
    console.print(headline, style=f"bold {STYLES[summary.tone]}")
    console.print(summary.explanation, end="\n\n")

    gauges = Table.grid(padding=(0, 1))
    for gauge in (*summary.risks, summary.utility):
        state = Text(gauge.state, STYLES[gauge.tone])
        details = Text(" · ".join(gauge.details[:2]), "dim")  # the baseline would pass 80 columns
        gauges.add_row(gauge.name, Text(gauge.value, "bold"), state, details)
    console.print(gauges)

    for title, lines in (
        ("Why, and what to do", ["\n".join([*f.causes, f.remedy]) for f in summary.findings]),
        ("Assumptions", sentences(result, result.assumptions)),
    ):
        if lines:
            bullets = Table.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for line in lines:
                bullets.add_row("-", Text(line))
            console.print(Text(f"\n{title}", "bold"), bullets, sep="\n")
    if transforms := advised_transforms(result):
        console.print("\nTo coarsen as advised, give --settings a file that holds", style="bold")
        console.print(json.dumps({"transforms": transforms}), soft_wrap=True)
    if written:
        console.print("\nWritten", style="bold")
    for path in written:
        console.print(plain(str(path)), soft_wrap=True)


def print_whereabouts(stored: dict[str, Any], written: list[Path], address: str | None) -> None:
    """What became of the table, on standard error, where the list of files does not say enough."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    has_table = any(path.name.startswith("synthetic.") for path in written)
    if has_table and stored["verdict"] != "pass":
        console.print("The table did not pass. Keep it as you keep the real data.", style="yellow")
    elif written and not has_table:
        console.print("The table was not written. To examine it, give --override REASON.")
    elif not written and not address:
        console.print("\nNothing was kept. Give --out DIR for the reports and the table.")
    if address:
        console.print(f"The job and its files are on the service: {plain(address)}")
