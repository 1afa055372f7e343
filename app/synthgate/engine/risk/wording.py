"""What a verdict says to a privacy officer: each finding's cause and remedy, in plain words."""

from collections.abc import Iterator, Mapping, Sequence

from synthgate.engine.estimate import Estimate, Reason, listed
from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.membership.evidence import Evidence
from synthgate.engine.risk.report import Risk
from synthgate.engine.tables.people import HOLDOUT_PEOPLE

AUTO = "the `auto` method"
BEYOND_AUTO = "`trees` with more `smoothing` than `auto` chose"
REMAKE = (
    f"Make the release again with a model that generalises more, such as {AUTO}. Do not just "
    "delete the matching rows: the gaps would give the same people away."
)
OWN_SPLIT = "or let Synthgate make the release, and it will set people aside itself."
NOTHING_ELSE = "Save the release as a file with nothing else in it, and assess and share that."
ALREADY_OUT = (
    "Look at what those parts hold, as its recipients have them too. Give each table among them "
    "as an earlier release, in a file with nothing else in it."
)
COARSEN = "Coarsen or drop the columns that tell people apart, then assess the release again."

FIGURES = {
    "attribution": "The chance of matching a real person to the release and learning from it",
    "membership": "An attacker's power to tell who was in the training data",
    "copied": "The share of training people with a copy or near copy in the release",
    "singling_out": "The risk of singling out a training person",
    "linkability": "The risk of linking two records of a training person",
    "inference": "The risk of inferring a training person's sensitive value",
}
COPIES = {
    "exact_copies": ("The release holds the exact rows of real people who are unique.", REMAKE),
    "near_copies": ("The release holds copies or near copies of real people.", REMAKE),
    "outliers": (
        "The release holds copies or near copies of real people who are unlike anybody else.",
        "Top-code extreme numbers and pool rare categories before synthesis, or use a model that "
        f"generalises more, such as {AUTO}.",
    ),
    "repeated_rows": (
        "The release holds copies or near copies of rows that the real data has more than once.",
        "Remove duplicate rows from the real data, or name the column that says which rows are one "
        "person (`person_id`). Then make the release again.",
    ),
    "rare_values": (
        "The release reuses values that only one real person has, in {columns}.",
        "Round, band or pool those columns, or use a method that never reuses rare values, such "
        "as `auto`.",
    ),
    "identifiers": (
        "The release holds real identifiers, in {columns}.",
        "Remove those columns, or fill them with new values that have no link to the real ones.",
    ),
}
HOLDOUTS = {
    "missing": (
        "There is no holdout, so nothing shows how an attack fares on people who were not used.",
        f"Supply real rows that the synthesiser never saw, of 1,000 people or more, {OWN_SPLIT}",
    ),
    "incomplete": (
        "The holdout lacks columns that the release has, so it was not used.",
        "Supply a holdout with all of the real data's columns.",
    ),
    "overlapping": (
        "The holdout shares people with the training data, or near copies of them, so it was not "
        "used.",
        f"Split the real data by person before synthesis, {OWN_SPLIT}",
    ),
    "shifted": (
        "The holdout comes from other kinds of people than the training data: a classifier tells "
        "them apart with an AUC of {shift:.2f}, where 0.5 is chance.",
        f"Draw the holdout at random from the same source and period, {OWN_SPLIT}",
    ),
    "trained_on": (
        "The release matches holdout people far more than chance allows, so it was made from "
        "them too, and they cannot show what it gives away.",
        f"Set the holdout aside before synthesis and not after it, {OWN_SPLIT}",
    ),
}
BLIND = Reason(
    check="control",
    message="Copies planted as a control went unseen, because the real data repeats its rows: "
    "each person seems to have a twin who was not trained on.",
    remedy="Remove duplicate rows from the real data, or name the column that says which rows are "
    "one person (`person_id`).",
)


def not_computed(check: str, figure: Estimate) -> Reason:
    remedy = "Supply what it needs, or use a policy that does not require it."
    if figure.status == "failed":
        remedy = "Run the job again, and report this message if it comes back."
    message = f"The check of {check.replace('_', ' ')} has no result. {figure.note or ''}"
    return Reason(check=check, message=message.strip(), remedy=remedy)


def copies_found(check: CopyCheck) -> Reason:
    finding, remedy = COPIES[check.check]
    people = f"{check.people:,} training {'person' if check.people == 1 else 'people'}"
    message = finding.format(columns=listed(check.columns))
    message += (
        f" At least {people} matched, where chance would explain about {check.expected:,.0f}."
    )
    if check.suspected:
        message += " So few could be chance, but that is unlikely."
    if check.holdout_copied:
        message += " Holdout people are matched beyond chance too."
    if check.rows:
        message += f" In the real data, see row {listed(check.rows[:5])}."
    return Reason(check=check.check, message=message, remedy=remedy)


def over_limit(
    check: str, figure: Estimate, limit: float, scale: float, surely: bool, risk: Risk
) -> Reason:
    value, low, high = (scale * (f or 0) for f in (figure.value, figure.low, figure.high))
    message = f"{FIGURES[check]} is {value:.3g}"
    if scale < 1:
        message += f", given a chance of {scale:.2g} that anyone tries"
    if surely:
        message += f". It is at least {low:.3g}, which is over the limit of {limit:g}."
    else:
        message += f". It could be as high as {high:.3g}, which is over the limit of {limit:g}."
    remedy, people = _remedy(check, risk), risk.evidence.holdout_people
    if not surely and check != "attribution":
        if people < HOLDOUT_PEOPLE and not (low > 0 and value > limit):
            remedy = f"Add people: {people:,} were held out, and it takes about {HOLDOUT_PEOPLE:,}."
        elif value <= limit:
            remedy += f" More people than the {people:,} held out would also narrow the bound."
    return Reason(check=check, message=message + _cause(check, risk, scale), remedy=remedy)


def _cause(check: str, risk: Risk, scale: float) -> str:
    if check == "attribution" and risk.attribution.known:
        cause = f" The attacker matches on {listed(risk.attribution.known, 10)}."
        if (baseline := risk.attribution.baseline.value) is not None:
            cause += f" For people who were not trained on, the chance is {scale * baseline:.3g}."
        return cause
    if check != "membership" or not risk.membership.attack:
        return ""
    cause = f" The strongest attack is `{risk.membership.attack}`."
    if risk.exposure and risk.exposure.columns:
        columns = [column.column for column in risk.exposure.columns[:3]]
        cause += f" Members are given away most by {listed(columns)}."
    return cause


def _remedy(check: str, risk: Risk) -> str:
    if check in ("membership", "copied"):
        return REMAKE
    causes = risk.attribution.causes
    return causes.advice.message if check == "attribution" and causes and causes.advice else COARSEN


def after_auto(reason: Reason) -> Reason:
    """The same reason, for a release that `auto` made."""
    return reason.model_copy(update={"remedy": reason.remedy.replace(AUTO, BEYOND_AUTO)})


def unread_parts(places: Mapping[str, Sequence[str]]) -> Iterator[Reason]:
    """From what was not read of each of a job's files. Only releases are handed out."""
    for part, unread in places.items():
        if unread and part.startswith(("synthetic", "earlier")):
            yield Reason(
                check="comparable",
                message=f"Parts of the {part} file were not assessed, and could hold real "
                f"people's data: {listed(unread)}.",
                remedy=NOTHING_ELSE if part == "synthetic" else ALREADY_OUT,
            )


def population_needed(figure: Estimate, risk: Risk, policy: Policy) -> Reason:
    context = policy.context.probability
    reason = over_limit("attribution", figure, policy.threshold, context, False, risk)
    return Reason(
        check="attribution",
        message=f"{reason.message} This takes the real rows for the whole population, which "
        "overstates the risk if they are a sample.",
        remedy="Give the size of the population that the data was drawn from (`population_size`). "
        f"If it is the whole population: {_remedy('attribution', risk)}",
    )


def roles_needed(figure: Estimate, risk: Risk, policy: Policy) -> Reason:
    context = policy.context.probability
    reason = over_limit("attribution", figure, policy.threshold, context, False, risk)
    remedy = (
        "Name the columns that an outsider could know (`quasi_identifiers`) and those that they "
        "must not learn (`sensitive`)."
    )
    if risk.evidence.population_assumed:
        remedy += " If the data is a sample, give the `population_size` too."
    return Reason(check="attribution", message=f"{reason.message} {_at_worst(risk)}", remedy=remedy)


def _at_worst(risk: Risk) -> str:
    return (
        f"The meaning of {listed(risk.attribution.unrecognised)} is not known, so attribution "
        "takes each for a quasi-identifier or a sensitive column, whichever is worse."
    )


def low_utility(score: float | None, minimum: float) -> Reason:
    found = "could not be computed" if score is None else f"is {score:.3g}"
    return Reason(
        check="utility",
        message=f"The utility score {found}, and the policy asks for at least {minimum:g}.",
        remedy="Use a more faithful method, fewer transforms or a larger privacy budget.",
    )


def unusable_holdout(evidence: Evidence) -> Reason:
    message, remedy = HOLDOUTS[evidence.holdout]
    return Reason(
        check="holdout", message=message.format(shift=evidence.shift.value), remedy=remedy
    )


def incomparable(evidence: Evidence) -> Iterator[Reason]:
    if evidence.too_few_columns:
        yield Reason(
            check="comparable",
            message="The release and the real data share too few columns to be compared.",
            remedy="Check that this is the right file, and give its columns the real data's names.",
        )
    if evidence.foreign:
        yield Reason(
            check="comparable",
            message=f"Most of the release's values in {listed(evidence.foreign)} are unlike any "
            "real ones, so a copy could hide behind another coding or scale.",
            remedy="Assess the release in the real data's own labels and units.",
        )
    if evidence.unread:
        yield Reason(
            check="comparable",
            message=f"Many of the release's cells in {listed(evidence.unread)} could not be read "
            "as the real column's numbers or dates, so what they hold was not compared.",
            remedy="Write those cells as the real data writes them, or leave them empty.",
        )
    if evidence.packed:
        yield Reason(
            check="comparable",
            message=f"Some of the release's cells in {listed(evidence.packed)} have many more "
            "parts than any real cell there, so they could hold whole real rows.",
            remedy="Remove that text, or give each of its parts a column with the real name.",
        )
    if evidence.unmatched:
        yield Reason(
            check="comparable",
            message=f"The real data has nothing to compare with the release's "
            f"{listed(evidence.unmatched)}, which could hold real data under another name.",
            remedy="Give those columns the real data's names, or remove them.",
        )


def assumptions(risk: Risk, policy: Policy) -> Iterator[str]:
    if risk.evidence.population_assumed:
        yield "No population was given, so the real people are taken to be all of it."
    if risk.attribution.status != "failed" and risk.attribution.note:
        yield risk.attribution.note
    if risk.attribution.unrecognised:
        yield _at_worst(risk)
    if risk.evidence.absent:
        yield f"The release says nothing of {listed(risk.evidence.absent)}."
    if policy.context.probability < 1:
        chance = policy.context.probability
        yield f"The release is not public: the chance of an attack on it is taken as {chance:.2g}."
    if policy.basis == "published":
        yield "The policy decides on the published figures, whose attacks are weaker than ours."
    if risk.control.value == 1 and not risk.control.blind:
        yield "Too few people stand out for a planted copy to be told from chance."
