from fastapi import APIRouter

from synthgate.service.auth.dependencies import Admin, Reader
from synthgate.service.budgets import service
from synthgate.service.budgets.schemas import BudgetRequest, Ledger
from synthgate.service.context import AppContext
from synthgate.service.problems import documented

router = APIRouter(prefix="/datasets", tags=["datasets"], responses=documented(404))


@router.get("/{dataset_id}/budget")
def read_ledger(context: AppContext, caller: Reader, dataset_id: str) -> Ledger:
    """The file's privacy budget, and what private jobs have spent."""
    with context.transaction() as tx:
        return service.ledger(tx, caller, dataset_id)


@router.put("/{dataset_id}/budget")
def set_budget(
    context: AppContext, caller: Admin, dataset_id: str, budget: BudgetRequest
) -> Ledger:
    """Set the total that private jobs may spend on this file. What is spent stays spent."""
    with context.transaction() as tx:
        return service.set_budget(tx, caller, dataset_id, budget)
