"""The form that starts a job."""

import json
import secrets
from collections.abc import Mapping
from typing import Any

from fastapi import Response

from synthgate.engine.spec import JobSpec
from synthgate.errors import InputError
from synthgate.reports.advice import advised_transforms
from synthgate.reports.text import coarsening
from synthgate.service.context import Transaction
from synthgate.service.datasets.schemas import DatasetView
from synthgate.service.datasets.service import list_datasets
from synthgate.service.jobs.models import Job
from synthgate.service.jobs.request import JobRequest
from synthgate.service.jobs.schemas import JobSummary
from synthgate.service.jobs.service import get_job, list_jobs, submit_job
from synthgate.service.methods import method_views
from synthgate.service.paging import Window
from synthgate.service.policies.service import list_policies
from synthgate.service.portal.corrections import handle
from synthgate.service.portal.datasets import view_of
from synthgate.service.portal.pages import MISTAKES, Analyst, Visit, page_router, redirect

router = page_router("/datasets/{dataset_id}/assess")

OTHER_DATASETS = ("synthetic_dataset_id", "holdout_dataset_id", "population_dataset_id")
FIELDS = (*OTHER_DATASETS, "population_size", "policy", "seed")
SYNTHESIS_FIELDS = ("method", "rows", "epsilon")
ROLES = {
    "identifiers": "identifier",
    "quasi_identifiers": "quasi_identifier",
    "sensitive": "sensitive",
}
DATASETS_OFFERED, JOBS_OFFERED = 200, 10


@router.get("")
def job_form(
    visit: Analyst, dataset_id: str, like: str | None = None, coarsen: bool = False
) -> Response:
    """Filled in `like` an earlier job if one is named, and with its advice if `coarsen`."""
    form = {}
    if like:
        with visit.context.transaction() as tx:
            form = _filled(tx, get_job(tx, visit.caller, like), coarsen)
    return _page(visit, view_of(visit, dataset_id), form)


@router.post("")
def start(visit: Analyst, dataset_id: str) -> Response:
    dataset = view_of(visit, dataset_id)
    try:
        request = _request(dataset, visit.form)
        # A double click starts one job; going back and changing something starts another.
        once = visit.form.get("once", "") + request.model_dump_json()
        with visit.context.transaction() as tx:
            return redirect(f"/jobs/{submit_job(tx, visit.caller, request, once).id}")
    except MISTAKES as mistake:
        return _page(visit, dataset, visit.form, mistake)


def _more(form: Mapping[str, str]) -> dict[str, Any]:
    try:
        job = dict(json.loads(form.get("more") or "{}"))
        return job | {"synthesis": dict(job.get("synthesis", {}))}
    except ValueError, TypeError, RecursionError:
        raise InputError("invalid_json", "Further settings must be one JSON object.") from None


def _request(dataset: DatasetView, form: Mapping[str, str]) -> JobRequest:
    job = _more(form)
    job |= {name: form[name] for name in FIELDS if form.get(name)}
    if target := [c.name for c in dataset.columns if handle(c.name) == form.get("target")]:
        job["target"] = target[0]
    if "nothing_known" in form:
        job.setdefault("quasi_identifiers", [])
    if ticked := _ticked(form):
        job["earlier_job_ids"] = ticked
    job["synthesis"] |= {name: form[name] for name in SYNTHESIS_FIELDS if form.get(name)}
    return JobRequest.model_validate(job | {"dataset_id": dataset.id})


def _filled(tx: Transaction, earlier: Job, coarsen: bool) -> dict[str, str]:
    """The inverse of `_request`."""
    request = earlier.order(tx).request
    job = request.model_dump(mode="json", exclude={"dataset_id"}, exclude_defaults=True)
    if coarsen and (advised := advised_transforms(earlier.result(tx))):
        job["transforms"] = advised
    synthesis = job.pop("synthesis", {})
    if "rules" in synthesis:  # in full, as a rule's own name counts as a default
        synthesis["rules"] = request.synthesis.model_dump(mode="json", exclude_none=True)["rules"]
    form: dict[str, Any] = {name: job.pop(name) for name in FIELDS if name in job}
    form |= {name: synthesis.pop(name) for name in SYNTHESIS_FIELDS if name in synthesis}
    form |= {f"earlier-{id}": id for id in job.pop("earlier_job_ids", ())}
    if "target" in job:
        form["target"] = handle(job.pop("target"))
    if more := job | ({"synthesis": synthesis} if synthesis else {}):
        form["more"] = json.dumps(more, indent=2, ensure_ascii=False)
    return {name: str(value) for name, value in form.items()}


def _earlier(
    tx: Transaction, visit: Visit, dataset_id: str, form: Mapping[str, str]
) -> list[JobSummary]:
    """The latest releases from the dataset, and any older one that is already ticked."""
    jobs = list_jobs(tx, visit.caller, Window(limit=JOBS_OFFERED), dataset_id, "succeeded").items
    older = set(_ticked(form)) - {job.id for job in jobs}
    jobs += [JobSummary.of(tx, get_job(tx, visit.caller, id)) for id in sorted(older)]
    return jobs


def _ticked(form: Mapping[str, str]) -> list[str]:
    return [id for name, id in form.items() if name.startswith("earlier-")]


def _in_effect(dataset: DatasetView, form: Mapping[str, str]) -> dict[str, Any]:
    """The roles and the coarsening that the job will have, which its JSON may name."""
    try:  # these alone, as others may be sound only together with the form's own fields
        more = _more(form)
        job = JobSpec.model_validate({n: more[n] for n in (*ROLES, "transforms") if n in more})
    except MISTAKES:
        job = JobSpec()
    named = {field: names for field in ROLES if (names := getattr(job, field)) is not None}
    taken = {name for names in named.values() for name in names}
    free = [column for column in dataset.columns if column.name not in taken]
    roles = {
        role: named.get(field, [column.name for column in free if column.role == role])
        for field, role in ROLES.items()
    }
    transforms = (transform.model_dump(mode="json") for transform in job.transforms)
    return {"roles": roles, "named": set(named), "coarsening": list(map(coarsening, transforms))}


def _page(
    visit: Visit, dataset: DatasetView, form: Mapping[str, str], mistake: Exception | None = None
) -> Response:
    if dataset.status != "ready":
        return redirect(f"/datasets/{dataset.id}")
    with visit.context.transaction() as tx:
        recent = list_datasets(tx, visit.caller, Window(limit=DATASETS_OFFERED)).items
        policies = list_policies(tx, visit.caller)
        earlier = _earlier(tx, visit, dataset.id, form)
    files = {
        other.id: f"{other.filename} ({other.rows:,} rows, {other.created_at:%Y-%m-%d %H:%M})"
        for other in recent
        if other.status == "ready" and other.id != dataset.id
    }
    for_genomes = dataset.cohort is not None
    return visit.show(
        "start.html",
        dataset=dataset,
        form=form,
        once=secrets.token_hex(16),
        files=files,
        targets={handle(c.name): c.name for c in dataset.columns if c.role != "identifier"},
        methods=[
            m for m in method_views() if m.name == "auto" or (m.kind == "genomic") == for_genomes
        ],
        policies=policies,
        earlier=earlier,
        **_in_effect(dataset, form),
        **visit.complaint(mistake),
    )
