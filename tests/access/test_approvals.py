import pytest

from tests.access.office import TERMS, people_csv
from tests.service.deployment import expect

MOMENT = 1e-11
"""Days: less than any request takes."""


def table(person, job_id, **query):
    return person.get(f"/v1/jobs/{job_id}/synthetic", params=query)


def test_a_recipient_gets_a_table_only_while_it_stands_approved_for_them(either_office):
    office, job_id = either_office, either_office.job()
    recipient, other = office.recipient, office.admin.hire("recipient", "Another university")

    def shut_out(person):
        expect(404, table(person, job_id, override="please"))
        expect(404, office.certificate(f"/jobs/{job_id}", person))
        expect(404, person.get(f"/v1/approvals/{id}"))
        expect(404, office.certificate(f"/approvals/{id}", person))
        assert person.read("/approvals")["items"] == []

    id = office.analyst.ask(job_id, recipient=" RECIPIENT ")
    shut_out(recipient)
    approved = expect(200, office.reviewer.post(f"/v1/approvals/{id}/approve"))
    assert (approved["status"], approved["decider"]) == ("approved", "reviewer")
    assert recipient.read("/approvals")["items"] == [approved]
    assert table(recipient, job_id).content == table(office.analyst, job_id).content
    download = office.reviewer.events("release.downloaded")[1]
    assert (download["actor_name"], download["details"]["approval_id"]) == ("recipient", id)
    shut_out(other)
    expect(200, office.reviewer.decide(id, "revoke", reason="The contract ended"))
    shut_out(recipient)
    assert office.analyst.read("/recipients")["items"] == ["Another university", "recipient"]


@pytest.mark.parametrize("verdict", ["fail", "inconclusive"])
def test_overriding_a_verdict_needs_a_recorded_reason(office, verdict):
    job_id = office.job(verdict)
    id, reason = office.analyst.ask(job_id), "=1+1 <b>Enclave only</b>\nSee the minutes"
    expect(422, office.reviewer.decide(id), "reason_needed")
    expect(422, office.reviewer.decide(id, reason=" \n"))
    assert expect(200, office.reviewer.decide(id, reason=reason))["reason"] == reason
    (event,) = office.reviewer.events("approval.approved")
    assert (event["details"]["verdict"], event["details"]["reason"]) == (verdict, reason)
    assert table(office.recipient, job_id).status_code == 200


def test_a_decision_is_final_and_a_request_lapses(office):
    job_id = office.job()
    id = office.analyst.ask(job_id)
    expect(409, office.reviewer.decide(id, "revoke", reason="Why"), "wrong_status")
    expect(422, office.reviewer.decide(id, "reject"), "reason_needed")
    expect(200, office.reviewer.decide(id, "reject", reason="No legal basis"))
    expect(409, office.reviewer.decide(id), "wrong_status")
    lapsed = office.analyst.ask(job_id, expires_in_days=MOMENT)
    expect(409, office.reviewer.decide(lapsed), "wrong_status")
    for status, ids in {"rejected": [id], "expired": [lapsed], "pending": []}.items():
        assert [a["id"] for a in office.reviewer.read("/approvals", status=status)["items"]] == ids
    expect(404, table(office.recipient, job_id))


def test_the_second_person_is_not_the_first_with_another_key(office):
    alice = office.admin.hire("admin", "Alice")
    deputy = alice.hire("admin", "Deputy")
    pipeline = alice.hire("analyst", "Pipeline")
    own_job, pipelines_job = office.job(by=alice), office.job(by=pipeline)
    own_keys = [
        alice,
        deputy,
        deputy.hire("reviewer", "Far"),
        office.admin.hire("reviewer", "alice"),
    ]
    for id in (alice.ask(own_job), office.analyst.ask(own_job), alice.ask(office.job())):
        for key in (*own_keys, office.admin):
            expect(403, key.decide(id), "same_person")
        expect(200, office.reviewer.decide(id))
    expect(403, alice.decide(pipeline.ask(pipelines_job)), "same_person")


def test_only_a_job_with_its_evidence_can_be_approved(office):
    dataset_id = office.upload()
    job_id = office.job(dataset_id=dataset_id)
    id = office.analyst.ask(job_id)
    queued = office.analyst.submit(dataset_id).json()["id"]
    expect(409, office.analyst.post("/v1/approvals", json=TERMS | {"job_id": queued}), "no_result")
    expect(204, office.analyst.delete(f"/v1/datasets/{dataset_id}"))
    expect(410, office.reviewer.decide(id))


def test_the_reviewer_sees_every_attempt_and_what_is_already_out(either_office):
    office = either_office
    first, again = office.upload(), office.upload()
    unlucky = office.job("fail", first, seed=1)
    table(office.analyst, unlucky, override="To debug")
    expect(204, office.analyst.delete(f"/v1/datasets/{first}"))
    earlier = office.job("inconclusive", again, seed=2)
    released = office.approved(earlier, recipient="A ministry")
    office.job(dataset_id=office.upload(people_csv(shift=9)))
    lucky = office.job("pass", again, seed=3, earlier_job_ids=[earlier])

    history = office.reviewer.read(f"/approvals/{office.analyst.ask(lucky)}/history")
    assert history["verdicts"] == {"pass": 1, "inconclusive": 1, "fail": 1}
    seen = [
        (j["job_id"], j["seed"], j["downloaded"], j["assessed_together"]) for j in history["jobs"]
    ]
    assert seen == [
        (lucky, "3", False, False),
        (earlier, "2", False, True),
        (unlucky, "1", True, False),
    ]
    assert [(a["id"], a["status"]) for a in history["approvals"]] == [(released, "approved")]


def test_naming_a_real_table_as_the_release_does_not_hand_it_out(office):
    real = office.upload()
    itself = office.job("fail", real, synthetic_dataset_id=real)
    expect(409, table(office.admin, itself, override="Curious"), "real_table")
    expect(409, office.analyst.post("/v1/approvals", json=TERMS | {"job_id": itself}), "real_table")

    colleagues = office.upload(people_csv(shift=3), by=office.admin.hire("analyst", "Colleague"))
    borrowed = office.job("pass", real, synthetic_dataset_id=colleagues)
    expect(403, table(office.analyst, borrowed), "approval_needed")
    office.approved(borrowed)
    assert table(office.analyst, borrowed).status_code == 200

    own = office.job("fail", real, synthetic_dataset_id=office.upload(people_csv(shift=4)))
    expect(409, table(office.analyst, own), "verdict_failed")
    assert table(office.analyst, own, override="Mine").status_code == 200
    refused = [event["details"]["code"] for event in office.reviewer.events("request")]
    assert refused == ["verdict_failed", "approval_needed", "real_table", "real_table"]
