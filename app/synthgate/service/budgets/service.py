"""Charging private jobs by basic composition: epsilons add, and so do deltas."""

import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

from sqlalchemy import func, select

from synthgate.engine.synthesis.private.budget import Spend, spend
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, visible
from synthgate.service.budgets.models import Budget, Charge
from synthgate.service.budgets.schemas import TOTAL_DELTA, BudgetRequest, ChargeView, Ledger
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.datasets.service import get_dataset
from synthgate.service.db import new_id
from synthgate.service.jobs.models import Job
from synthgate.service.problems import Conflict


def charge(tx: Transaction, caller: Caller, job: Job, settings: SynthesisSettings) -> None:
    """Charge a new job in the transaction that adds it, or refuse it."""
    if (cost := spend(settings.epsilon, settings.delta)) is None or job.synthetic_dataset_id:
        return
    sha256 = _hold(tx, job.dataset)
    budget = _budget(tx, caller, sha256)
    charges = _charges(tx, caller, sha256)
    spent, total = _total(charges), _total([*charges, cost])
    if total.epsilon > budget.epsilon or total.delta > budget.delta:
        raise Conflict(
            "budget_exceeded",
            f"This job costs {_words(cost)}, but the file has spent {_words(spent)} of a "
            f"budget of {_words(budget)}. Ask for less, or have an admin raise the budget.",
        )
    ids = {"id": new_id("chg"), "project_id": caller.project_id, "job_id": job.id}
    tx.add(Charge(**ids, sha256=sha256, **dict(cost)))
    record(tx, caller, "budget.charged", job, sha256=sha256, **dict(cost))


def set_budget(tx: Transaction, caller: Caller, dataset_id: str, request: BudgetRequest) -> Ledger:
    dataset = get_dataset(tx, caller, dataset_id)
    sha256 = _hold(tx, dataset)
    budget = tx.scalar(visible(caller, Budget).filter_by(sha256=sha256))
    budget = budget or Budget(id=new_id("bud"), project_id=caller.project_id, sha256=sha256)
    budget.epsilon, budget.delta = request.epsilon, request.delta
    tx.add(budget)
    record(tx, caller, "budget.set", dataset, sha256=sha256, **dict(request))
    return ledger(tx, caller, dataset_id)


def ledger(tx: Transaction, caller: Caller, dataset_id: str) -> Ledger:
    sha256 = get_dataset(tx, caller, dataset_id).sha256
    charges = _charges(tx, caller, sha256)
    charged = select(Charge).where(Charge.job_id == Job.id).exists()
    others = visible(caller, Job).join(Job.dataset).where(Dataset.sha256 == sha256, ~charged)
    others = others.where(Job.status == "succeeded").with_only_columns(func.count(Job.id))
    return Ledger(
        budget=_budget(tx, caller, sha256),
        spent=_total(charges),
        charges=tuple(map(ChargeView.model_validate, charges)),
        other_jobs=tx.scalars(others).one(),
    )


def _hold(tx: Transaction, dataset: Dataset) -> str:
    tx.lock(f"ledger {dataset.project_id} {dataset.sha256}")
    return dataset.sha256


def _budget(tx: Transaction, caller: Caller, sha256: str) -> Spend:
    if own := tx.scalar(visible(caller, Budget).filter_by(sha256=sha256)):
        return Spend(epsilon=own.epsilon, delta=own.delta)
    return Spend(epsilon=tx.context.settings.epsilon_budget, delta=TOTAL_DELTA)


def _charges(tx: Transaction, caller: Caller, sha256: str) -> Sequence[Charge]:
    """A failure is an output too, so only a job that was cancelled before it began is free."""
    never_ran = (Job.status == "cancelled") & (Job.attempts == 0)
    query = visible(caller, Charge).filter_by(sha256=sha256).join(Job).where(~never_ran)
    return tx.scalars(query.order_by(Charge.id)).all()


def _total(costs: Sequence[Charge | Spend]) -> Spend:
    return Spend(epsilon=_sum(c.epsilon for c in costs), delta=_sum(c.delta for c in costs))


def _sum(numbers: Iterable[float]) -> float:
    """In decimal, so that three jobs at 0.1 fit a budget of 0.3."""
    return min(float(sum(Decimal(repr(number)) for number in numbers)), sys.float_info.max)


def _words(cost: Spend) -> str:
    return f"epsilon {cost.epsilon:g} and delta {cost.delta:g}"
