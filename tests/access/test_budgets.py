from concurrent.futures import ThreadPoolExecutor

from synthgate.service.jobs import work
from synthgate.service.problems import Failure
from synthgate.service.tasks import service as tasks
from tests.access.office import Office, people_csv
from tests.needs import need_extra
from tests.service.deployment import expect

need_extra("dp", "opendp")


def spend(office, dataset_id, epsilon, **more):
    return office.analyst.submit(dataset_id, synthesis={"epsilon": epsilon, **more})


def allow(office, dataset_id, **budget):
    return expect(200, office.admin.put(f"/v1/datasets/{dataset_id}/budget", json=budget))


def spent(office, dataset_id):
    return office.reviewer.read(f"/datasets/{dataset_id}/budget")["spent"]["epsilon"]


def test_concurrent_jobs_never_pass_the_budget(either_office):
    office = either_office
    uploads = [office.upload(), office.upload()]
    allow(office, uploads[0], epsilon=0.3)
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(lambda id: spend(office, id, 0.1), uploads * 5))
    assert sorted(answer.status_code for answer in answers) == [202] * 3 + [409] * 7
    assert spent(office, uploads[1]) == 0.3
    assert len(office.analyst.read("/jobs")["items"]) == 3
    assert len(office.reviewer.events("budget.charged")) == 3
    assert len(office.reviewer.events("request.refused")) == 7


def test_deleting_and_uploading_again_resets_nothing(office):
    first = office.upload()
    expect(202, spend(office, first, 1))
    with office.context.transaction() as tx:
        work.begin(tx, tasks.claim_next(tx, ["large_jobs"], take_over=False))
    assert allow(office, first, epsilon=1.5)["spent"] == {"epsilon": 1, "delta": 1e-9}
    expect(204, office.analyst.delete(f"/v1/datasets/{first}"))
    again = office.upload()
    expect(409, spend(office, again, 1), "budget_exceeded")
    expect(409, spend(office, again, 0.1, delta=1e-3), "budget_exceeded")
    expect(202, spend(office, again, 0.5))
    expect(202, spend(office, office.upload(people_csv(shift=1)), 10))


def test_a_file_has_a_budget_by_default(office):
    dataset_id = office.upload()
    expect(202, spend(office, dataset_id, 6, delta=1e-5))
    expect(409, spend(office, dataset_id, 6), "budget_exceeded")


def test_only_a_job_that_never_began_is_refunded(office):
    dataset_id = office.upload()
    spend(office, dataset_id, 1)
    with office.context.transaction() as tx:
        claim = tasks.claim_next(tx, ["large_jobs"], take_over=False)
        work.begin(tx, claim)
        tasks.finish(tx, claim)
        work.fail(tx, claim, Failure(code="budget_too_small", detail=""))
    queued = spend(office, dataset_id, 2).json()["id"]
    assert spent(office, dataset_id) == 3
    office.analyst.post(f"/v1/jobs/{queued}/cancel")
    assert spent(office, dataset_id) == 1


def test_a_repeated_request_is_charged_once(office):
    dataset_id = office.upload()
    office.analyst.headers["Idempotency-Key"] = "once"
    allow(office, dataset_id, epsilon=1)
    for _ in range(2):
        expect(202, spend(office, dataset_id, 1))
    assert spent(office, dataset_id) == 1


def test_the_operators_budget_holds_until_an_admin_sets_one(context):
    office = Office(context, epsilon_budget=1)
    dataset_id = office.upload()
    office.job(dataset_id=dataset_id)
    expect(409, spend(office, dataset_id, 2), "budget_exceeded")
    assert allow(office, dataset_id, epsilon=2)["other_jobs"] == 1
    expect(202, spend(office, dataset_id, 2))
