import html
import re

import pytest

from synthgate.service.portal import datasets, releases
from synthgate.service.portal.corrections import handle
from tests.access.office import TERMS
from tests.needs import need_extra
from tests.portal.browsing import Visitor, words_of
from tests.service.stores import do_next


@pytest.fixture(autouse=True)
def no_waiting_for_a_worker(monkeypatch):
    monkeypatch.setattr(datasets, "PATIENCE_SECONDS", 0)


def request_of(office, answer):
    assert answer.status_code == 303, words_of(answer)
    return office.analyst.read(answer.headers["location"])["request"]


def test_empty_pages_say_what_to_do(as_):
    analyst = as_("analyst")
    assert "Start with the real data" in analyst.read("/")
    assert "No assessments yet" in analyst.read("/jobs")
    assert "No requests yet" in as_("reviewer").read("/")
    assert "Nothing is approved for you" in as_("recipient").read("/")
    assert "SYNTHGATE_WEBHOOK_HOSTS" in as_("admin").read("/webhooks")
    assert "ipc_high" in analyst.read("/policies")


def test_only_what_was_changed_becomes_a_correction(office, as_):
    analyst, id = as_("analyst"), office.upload()
    form = {f"role-{handle('age')}": "sensitive", f"type-{handle('age')}": "integer"}
    analyst.submit(f"/datasets/{id}", **form, missing="?, -9", encoding="", person_id="")
    assert "Reading the file" in analyst.read(f"/datasets/{id}")
    do_next(office.context, ["small_reads"])
    options = office.analyst.read(f"/datasets/{id}")["options"]
    assert (options["missing"], options["encoding"], options["person_id"]) == (
        ["?", "-9"],
        None,
        None,
    )
    assert (options["columns"]["age"]["role"], options["columns"]["age"]["type"]) == (
        "sensitive",
        None,
    )


def test_a_file_of_genotypes_is_offered_the_genomic_methods(office, as_):
    need_extra("genomic", "cyvcf2")
    people = range(60)
    header = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " + " ".join(f"P{n}" for n in people)
    calls = " ".join(f"{n % 2}|{n % 3 // 2}" for n in people)
    lines = ["##fileformat=VCFv4.2", header, *(f"1 {at} . A G . . . GT {calls}" for at in (5, 9))]
    id = office.upload("\n".join([*lines, ""]).replace(" ", "\t").encode())
    assert "60 rows · 2 variants" in as_("analyst").read(f"/datasets/{id}")
    form = as_("analyst").read(f"/datasets/{id}/assess")
    assert "recomb" in form
    assert "trees" not in form


def test_a_form_with_a_mistake_comes_back_filled_in(office, as_):
    analyst, id = as_("analyst"), office.upload()
    for path, form, cause in (
        (f"/datasets/{id}", {"encoding": "klingon"}, "unknown encoding"),
        (f"/datasets/{id}/assess", {"population_size": "7"}, "smaller than the 60 people"),
        (f"/datasets/{id}/assess", {"seed": "41", "more": "[1"}, "one JSON object"),
    ):
        answer = analyst.submit(path, **form)
        assert answer.status_code == 422
        assert cause in words_of(answer)
        assert f'value="{next(iter(form.values()))}"' in answer.text


def test_a_double_click_starts_one_job_which_can_be_cancelled(office, as_):
    analyst, path = as_("analyst"), f"/datasets/{office.upload()}/assess"
    first, again, other = (
        analyst.submit(path, once="a", seed=s).headers["location"] for s in "112"
    )
    assert first == again != other
    analyst.submit(f"{first}/cancel")
    assert "was cancelled" in analyst.read(first)


def test_only_a_tick_says_that_there_are_no_quasi_identifiers(office, as_):
    analyst = as_("analyst")
    table = "x,y\n" + "".join(f"{n % 3},{n % 5}\n" for n in range(60))
    path = f"/datasets/{office.upload(table.encode())}/assess"
    assert "An outsider could know none" in analyst.read(path)
    assert request_of(office, analyst.submit(path))["quasi_identifiers"] is None
    assert request_of(office, analyst.submit(path, nothing_known="on"))["quasi_identifiers"] == []


def test_running_again_keeps_every_setting(office, as_):
    analyst, id = as_("analyst"), office.upload()
    rule = {"rule": "range", "column": "age", "min": 20, "max": 60}
    job = office.job(
        dataset_id=id,
        earlier_job_ids=[office.job(dataset_id=id)],
        sensitive=[],
        target="diagnosis",
        policy="ipc_high",
        seed=2**62 + 1,
        synthesis={"method": "trees", "rows": 40, "rules": [rule]},
        transforms=[{"column": "age", "action": "band", "width": 5}],
    )
    page = analyst.get(f"/datasets/{id}/assess", params={"like": job}).text
    assert "age: band (width 5)" in page
    assert "<dt>Sensitive</dt><dd>None</dd>" in page
    form = dict(re.findall(r'<input id="\w+" name="(\w+)" value="(.*?)"', page))
    for name, options in re.findall(r'<select id="(\w+)"(.*?)</select>', page, re.S):
        form[name] = "".join(re.findall(r'value="(\w+)"[^>]* selected', options))
    form |= dict(re.findall(r'name="(earlier-\w+)" value="(\w+)" checked', page))
    form["more"] = html.unescape(re.search(r"<textarea.*?>(.*)</textarea>", page, re.S)[1])
    again = request_of(office, analyst.submit(f"/datasets/{id}/assess", **form))
    assert again == office.analyst.read(f"/jobs/{job}")["request"]


def test_the_form_shows_the_roles_that_the_job_will_have(office, as_):
    """The options are sound only with the method, which the form holds apart from them."""
    id = office.upload()
    suggested = office.analyst.read(f"/datasets/{id}")["columns"]
    known = [column["name"] for column in suggested if column["role"] == "quasi_identifier"]
    synthesis = {"method": "trees", "options": {"smoothing": 1}}
    job = office.job(dataset_id=id, sensitive=known, synthesis=synthesis)
    page = as_("analyst").get(f"/datasets/{id}/assess", params={"like": job}).text
    assert f"<dt>Sensitive</dt><dd>{', '.join(known)}</dd>" in page
    assert "<dt>Quasi-identifier</dt><dd>None</dd>" in page
    assert "An outsider could know none" in page


def test_a_failed_table_needs_a_reason_which_is_audited(office, as_):
    analyst, job = as_("analyst"), office.job("fail")
    assert "Fail: do not release" in analyst.read(f"/jobs/{job}")
    assert analyst.submit(f"/jobs/{job}/synthetic").status_code == 409
    assert analyst.submit(f"/jobs/{job}/synthetic", override="To debug").text.startswith("age,")
    trail = as_("reviewer").read("/audit", action="release")
    assert "To debug" in trail
    assert "Job submitted" not in trail


def test_jobs_of_one_dataset_are_compared_and_a_deleted_ones_verdict_stays(office, as_):
    analyst, id = as_("analyst"), office.upload()
    jobs = [office.job(verdict, id) for verdict in ("inconclusive", "pass")]
    assert "Verdict Inconclusive Pass" in analyst.read("/jobs/compare", job=jobs)
    assert analyst.get("/jobs/compare", params={"job": [jobs[0], office.job()]}).status_code == 422
    assert "Older" in analyst.read("/jobs", dataset_id=id, limit=1)
    analyst.submit(f"/datasets/{id}/delete")
    assert "stays on record: Pass" in analyst.read(f"/jobs/{jobs[1]}")


def test_a_reviewer_decides_with_every_attempt_and_earlier_release_in_view(office, as_):
    id = office.upload()
    earlier = office.job(dataset_id=id)
    office.approved(earlier, purpose="An earlier study")
    as_("recipient").submit(f"/jobs/{earlier}/synthetic")
    office.job("fail", id, seed=4711)
    asking = f"/releases/new?job_id={office.job(dataset_id=id, seed=4712)}"
    page = as_("analyst").submit(asking, **TERMS, expires_in_days="").headers["location"]

    reviewer = as_("reviewer")
    seen = reviewer.read(page)
    for expected in ("3 in all", "4711", "lucky pass", "been downloaded", "An earlier study"):
        assert expected in seen
    assert "give a “reason”" in words_of(reviewer.submit(f"{page}/rejected", reason=""))
    reviewer.submit(f"{page}/approved", reason="")
    assert "Decided by reviewer" in (decided := reviewer.read(page))
    assert "could have been both" in decided


def test_attempts_come_in_pages_and_the_warnings_cover_them_all(office, as_, monkeypatch):
    monkeypatch.setattr(releases, "ATTEMPTS_SHOWN", 1)
    id = office.upload()
    office.job("fail", id, seed=471147114711)
    page = f"/releases/{office.analyst.ask(office.job(dataset_id=id))}"
    first, second = (as_("reviewer").read(page, start=start) for start in (0, 1))
    assert ("471147114711" in first, "471147114711" in second) == (False, True)
    assert "lucky pass" in first
    assert "Attempts 1 to 1 of 2. Next" in first


def test_nobody_approves_their_own_request_and_a_fail_needs_a_reason(office, as_):
    page = f"/releases/{office.admin.ask(office.job('fail', by=office.admin))}"
    assert "Someone else must approve" in words_of(as_("admin").submit(f"{page}/approved"))
    page = f"/releases/{office.analyst.ask(office.job('fail'))}"
    assert as_("reviewer").submit(f"{page}/approved").status_code == 422
    assert as_("reviewer").submit(f"{page}/approved", reason="Agreed").status_code == 303


def test_a_recipient_gets_an_approved_table_and_nothing_of_the_real_data(office, as_):
    recipient, job = as_("recipient"), office.job()
    assert recipient.submit(f"/jobs/{job}/synthetic").status_code == 404
    page = f"/releases/{office.approved(job)}"
    office.certificate(f"/jobs/{job}")

    seen = recipient.read(page)
    assert "Download the table" in seen
    assert not [word for word in ("people.csv", "Attribution", "attempt", "Audit") if word in seen]
    assert recipient.submit(f"/jobs/{job}/synthetic").text.startswith("age,")
    assert job in recipient.get(f"{page}/certificate").text

    as_("reviewer").submit(f"{page}/revoked", reason="Withdrawn")
    assert recipient.get(page).status_code == 404
    assert recipient.submit(f"/jobs/{job}/synthetic").status_code == 404


def test_the_trail_can_be_checked_filtered_by_day_and_exported(office, as_):
    reviewer, today = as_("reviewer"), office.reviewer.events("key")[0]["created_at"][:10]
    assert "The trail is intact" in reviewer.read("/audit", verify="yes")
    assert "Key created" in reviewer.read("/audit", since=today, until=today, actor_id="")
    assert "No events match" in reviewer.read("/audit", until="2020-01-01")
    exported = reviewer.get("/audit/export", params={"action": "key"}).text
    assert "key.created" in exported
    assert "session.opened" not in exported


def test_an_admin_makes_a_key_and_a_webhook_whose_secrets_show_once(office, as_):
    admin = as_("admin")
    made = admin.submit("/people", name="Bo", role="reviewer", expires_in_days="")
    key = re.search(r"<code>(.*?)</code>", made.text)[1]
    assert "Bo" in Visitor(office.app, key).read("/audit")
    assert key not in admin.read("/people")

    assert admin.submit("/webhooks", url="https://h.test").status_code == 422
    office.context.settings = office.context.settings.model_copy(update={"webhook_hosts": "h.test"})
    assert "whsec_" in admin.submit("/webhooks", url="https://h.test").text
    assert "whsec_" not in admin.read("/webhooks")
    office.job()  # no worker runs here, so its event is never sent
    webhook = office.admin.read("/webhooks")["items"][0]["id"]
    assert "job.succeeded Pending" in admin.read(f"/webhooks/{webhook}")
