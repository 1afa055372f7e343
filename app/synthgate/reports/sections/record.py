"""What an auditor needs: the assumptions, the method and the provenance."""

from collections.abc import Iterator

from synthgate.engine.policy import Policy
from synthgate.engine.result import Result
from synthgate.reports.messages import sentences
from synthgate.reports.text import coarsening, figure, listed, settings, words
from synthgate.reports.view import Block, Bullets, Facts, Grid, Paragraph, Section

METHOD = (
    "A release passes when the upper bound of every limited risk is within its limit and the "
    "evidence is sound. It fails when a lower bound is over its limit or copies are found. "
    "Anything else is inconclusive. Attribution and membership build on the measures of El Emam "
    "and colleagues (2020, 2022). A pass says that these attacks did not succeed on this table "
    "under these assumptions. It is evidence for a decision, and not a proof of anonymity."
)


def assumptions(result: Result) -> Section | None:
    if not result.assumptions:
        return None
    text = "What was guessed or left at its default. If one is wrong, correct it and run again."
    lines = sentences(result, result.assumptions)
    return Section(title="Assumptions", blocks=[Paragraph(text=text), Bullets(lines=lines)])


def method(result: Result) -> Section:
    blocks = [
        Paragraph(text=METHOD),
        Facts(title="Policy", rows=policy_facts(result.policy)),
        Facts(title="Data", rows=data_facts(result)),
        *_synthesis(result),
    ]
    return Section(title="Method", blocks=blocks)


def data_facts(result: Result) -> list[tuple[str, str]]:
    roles, transforms = result.roles, result.provenance.settings.get("transforms", ())
    return [
        ("Quasi-identifiers", listed(roles.quasi_identifiers)),
        ("Sensitive", listed(roles.sensitive)),
        ("Identifiers", listed(roles.identifiers)),
        ("Person", roles.person_id or "Each row is one person"),
        ("Target", roles.target or "None"),
        ("Coarsening", "; ".join(map(coarsening, transforms)) or "None"),
        *((words(name), f"{size:,}") for name, size in result.sizes if size),
    ]


def policy_facts(policy: Policy) -> list[tuple[str, str]]:
    chance, least = policy.context.probability, policy.minimum_utility
    return [
        ("Name", f"{policy.name}, version {policy.version}"),
        ("Limit on attribution", f"{policy.threshold:g}"),
        ("Limit on membership", f"{policy.membership_limit:g}"),
        ("Limit on copies", f"{policy.copied_limit:g}"),
        ("Also limited", listed(map(words, policy.required))),
        ("Least utility", "None" if least is None else f"{least:g}"),
        ("Confidence", f"{100 * policy.confidence:g}% on each side"),
        ("Figures", words(policy.basis)),
        ("Chance of an attack", "1, as for a public release" if chance == 1 else f"{chance:.2g}"),
    ]


def _synthesis(result: Result) -> Iterator[Block]:
    if (made := result.synthesis) is None:
        yield Facts(title="Synthesis", rows=[("Method", "The release was made elsewhere")])
        return
    chosen = "" if made.requested == made.method else f", chosen by {made.requested}"
    rows = [("Method", made.method + chosen), ("Options", settings(made.options))]
    if made.epsilon is not None:
        rows.append(
            ("Differential privacy", f"epsilon {made.epsilon:g}, delta {made.delta or 0:g}")
        )
    if result.mode_collapse:
        rows.append(("Mode collapse", settings(result.mode_collapse.model_dump(mode="json"))))
    yield Facts(title="Synthesis", rows=rows)
    if made.advice:
        yield Bullets(title="Advice from the trials", lines=sentences(result, made.advice))
    if made.candidates:
        tried = [
            [
                f"{c.method}: {settings(c.options)}",
                ("Passed" if c.passed else "Did not pass") + (", chosen" if c.chosen else ""),
                *map(figure, (c.risk, c.copied, c.utility)),
            ]
            for c in made.candidates
        ]
        header = ["Setting", "Outcome", "Risk", "Copies", "Utility"]
        yield Grid(title="Settings tried", header=header, rows=tried, labels=2)
    if result.predictability:
        yield Grid(
            title="How well each sensitive column can be predicted (balanced accuracy)",
            header=["Column", "By chance", "Before noise", "After noise"],
            rows=[
                [p.column, *map(figure, (p.chance, p.before, p.after))]
                for p in result.predictability
            ],
        )


def provenance(result: Result) -> Section:
    record = result.provenance
    rows = [
        *((f"SHA-256 of the {part} input", digest) for part, digest in record.inputs.items()),
        ("Seed", str(record.seed)),
        ("Settings", settings(record.settings)),
        ("Versions", listed(f"{name} {version}" for name, version in record.versions.items())),
        ("Time", listed(f"{stage} {seconds:.1f} s" for stage, seconds in record.seconds.items())),
    ]
    return Section(title="Provenance", blocks=[Facts(rows=rows)])
