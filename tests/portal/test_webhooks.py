"""Every receiver here is the test's own, on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import standardwebhooks
from sqlalchemy import select, update

from synthgate.errors import InputError
from synthgate.service.webhooks import outbox
from synthgate.service.webhooks.models import Delivery
from synthgate.service.webhooks.service import add_webhook, announce, redeliver, remove_webhook
from tests.manual import blocks
from tests.receivers import SILENCE, Receiver
from tests.service.deployment import Deployment, cohort_csv, expect
from tests.service.servers import until


def allow(store, *hosts):
    store.settings = store.settings.model_copy(update={"webhook_hosts": ", ".join(hosts)})


def listen(store, admin, receiver, events=1):
    allow(store, receiver.host)
    with store.transaction() as tx:
        webhook = add_webhook(tx, admin, f"{receiver.url}/hook")
    with store.transaction() as tx:
        for number in range(events):
            announce(tx, admin.project_id, "job.succeeded", job_id=f"job_{number}")
    return webhook


def only_delivery(store):
    with store.transaction() as tx:
        return tx.scalars(select(Delivery)).one()


def skip_the_pause(store):
    with store.transaction() as tx:
        tx.execute(update(Delivery).where(Delivery.due.is_not(None)).values(due=0))


@pytest.mark.slow
def test_a_receiver_that_is_down_and_comes_back_gets_a_signed_event(tmp_path):
    with Receiver() as receiver, Deployment(tmp_path, webhook_hosts=receiver.host) as service:
        api = service.api
        webhook = expect(201, api.post("/v1/webhooks", json={"url": f"{receiver.url}/hook"}))
        job = api.run(api.upload(cohort_csv()))

        def log():
            return expect(200, api.get(f"/v1/webhooks/{webhook['id']}/deliveries"))["items"][0]

        until(lambda: log()["attempts"], "the first attempt")
        receiver.start()
        until(lambda: log()["status"] == "delivered", "the retry")
        assert (log()["attempts"][0]["error"], log()["attempts"][-1]["status"]) == (
            "unreachable",
            204,
        )

        expect(202, api.post(f"/v1/deliveries/{log()['id']}/redeliver"))
        until(lambda: len(receiver.requests) == 2, "the redelivery")
        assert webhook["secret"] not in api.get("/v1/webhooks").text
        expect(204, api.delete(f"/v1/webhooks/{webhook['id']}"))

    first, again = receiver.requests
    event = standardwebhooks.Webhook(webhook["secret"]).verify(first.body, first.headers)
    assert event["type"] == "job.succeeded"
    ids = {"job_id": job["id"], "dataset_id": job["dataset_id"]}
    assert event["data"] == ids | {"verdict": job["verdict"]}
    documented = json.loads(*blocks("docs/pipelines.md", "json"))
    assert (documented.keys(), documented["data"].keys()) == (event.keys(), event["data"].keys())
    assert (again.body, again.headers["webhook-id"]) == (first.body, first.headers["webhook-id"])


def test_only_the_listed_host_and_port_can_be_registered(store, admin):
    def refusal(url):
        with pytest.raises(InputError) as raised, store.transaction() as tx:
            add_webhook(tx, admin, url)
        return raised.value.code

    with Receiver() as listed, Receiver() as other:
        assert refusal(listed.url) == "host_not_allowed"
        allow(store, listed.host)
        assert refusal(other.url) == "host_not_allowed"
        assert refusal(f"{other.url}/#{listed.host}") == "host_not_allowed"
        assert refusal(f"http://{listed.host}@{other.host}") == "invalid_url"
        assert refusal(f"{listed.url}x") == "invalid_url"


def test_a_host_taken_off_the_list_is_no_longer_called(store, admin):
    with Receiver().start() as receiver:
        listen(store, admin, receiver)
        allow(store)
        outbox.deliver_due(store)
    assert receiver.requests == []
    assert only_delivery(store).attempts[0]["error"] == "host_not_allowed"


def test_a_redirect_is_a_failure_and_is_not_followed(store, admin):
    with (
        Receiver().start() as elsewhere,
        Receiver((307, None, {"Location": elsewhere.url})).start() as receiver,
    ):
        listen(store, admin, receiver)
        allow(store, receiver.host, elsewhere.host)
        outbox.deliver_due(store)
    assert elsewhere.requests == []
    delivery = only_delivery(store)
    assert (delivery.status, delivery.attempts[0]["status"]) == ("pending", 307)


def test_retries_wait_then_give_up_and_redelivery_starts_afresh(store, admin, monkeypatch):
    monkeypatch.setattr(outbox, "PAUSES", (600, 600))
    with Receiver(500, 500, 500, 204).start() as receiver:
        listen(store, admin, receiver)
        assert [outbox.deliver_due(store), outbox.deliver_due(store)] == [1, 0]
        for _ in range(3):
            skip_the_pause(store)
            outbox.deliver_due(store)
        assert (only_delivery(store).status, len(receiver.requests)) == ("failed", 3)
        with store.transaction() as tx:
            redeliver(tx, admin, only_delivery(store).id)
        outbox.deliver_due(store)
    assert only_delivery(store).status == "delivered"


def test_a_receiver_that_never_answers_times_out(store, admin, monkeypatch):
    monkeypatch.setattr(outbox, "ANSWER_SECONDS", 0.2)
    with Receiver(SILENCE).start() as receiver:
        listen(store, admin, receiver)
        outbox.deliver_due(store)
    assert only_delivery(store).attempts[0]["error"] == "timeout"


def test_several_senders_share_the_outbox_without_repeats(store, admin, monkeypatch):
    monkeypatch.setattr(outbox, "BATCH", 2)
    with Receiver().start() as receiver, ThreadPoolExecutor(3) as senders:
        listen(store, admin, receiver, events=8)
        list(senders.map(lambda _: list(iter(lambda: outbox.deliver_due(store), 0)), range(3)))
    sent = sorted(json.loads(request.body)["data"]["job_id"] for request in receiver.requests)
    assert sent == [f"job_{number}" for number in range(8)]


def test_nothing_is_sent_for_a_rollback_another_project_or_a_deleted_webhook(store, admin):
    with Receiver().start() as receiver:
        webhook = listen(store, admin, receiver, events=0)
        with store.transaction() as tx:
            announce(tx, admin.project_id, "job.failed")
            tx.rollback()
        with store.transaction() as tx:
            announce(tx, "prj_another", "job.failed")
        assert outbox.deliver_due(store) == 0
        with store.transaction() as tx:
            announce(tx, admin.project_id, "job.failed")
        with store.transaction() as tx:
            remove_webhook(tx, admin, webhook.id)
        assert outbox.deliver_due(store) == 0
