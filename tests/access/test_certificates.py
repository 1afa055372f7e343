import base64
import hashlib
import io
import json
import subprocess
import sys
from datetime import timedelta

import pytest
from joserfc import jws
from joserfc.jwk import OKPKey
from sqlalchemy import update
from typer.testing import CliRunner

from synthgate.cli import app as cli
from synthgate.engine.tables.writing import workbook
from synthgate.service.jobs.models import Job
from synthgate.service.rotation import rotate_signing_key
from synthgate.verification.certificate import Certificate, check_release
from synthgate.verification.signed import NotVerified, opened, read_keys
from tests.access.office import Office
from tests.needs import need_extra
from tests.service.deployment import expect


@pytest.fixture
def verify(tmp_path):
    """Runs the command on a file's bytes and on documents, as a recipient would."""

    def run(content, certificate, key, **more):
        (tmp_path / "release").write_bytes(content)
        for name, document in {"certificate": certificate, "key": key, **more}.items():
            (tmp_path / name).write_text(json.dumps(document))
        paths = [str(tmp_path / name) for name in ("release", "certificate")]
        options = [f"--{name}={tmp_path / name}" for name in ("key", *more)]
        return CliRunner().invoke(cli, ["verify", *paths, *options], catch_exceptions=False)

    return run


def papers(office, job_id, by=None):
    by = by or office.analyst
    content = by.get(f"/v1/jobs/{job_id}/synthetic?override=Test").content
    return content, expect(200, office.certificate(f"/jobs/{job_id}", by)), by.read("/signing-keys")


def test_a_worker_certifies_every_format_with_nothing_set_up(embedded, finished_job, verify):
    api = embedded.api
    certificate = expect(200, api.get(f"/v1/jobs/{finished_job['id']}/certificate"))
    said, keys = certificate["statement"], expect(200, api.get("/v1/signing-keys"))
    assert (said["verdict"], said["approval"]) == (finished_job["verdict"], None)
    assert list(said["sha256"]) == finished_job["formats"]
    for format in finished_job["formats"]:
        content = api.download(finished_job, format=format)
        assert said["sha256"][format] == hashlib.sha256(content).hexdigest()
        assert f"the {format} file" in verify(content, certificate, keys).output
    assert api.get(f"/v1/jobs/{finished_job['id']}/certificate").json() == certificate


@pytest.mark.slow
def test_a_cohort_is_certified_in_its_own_formats(embedded):
    need_extra("genomic", "cyvcf2")
    from tests.genomics.cohorts import simulate, source

    api = embedded.api
    real, made = (api.upload(source(simulate(60, 100, n)).data, "cohort.vcf") for n in range(2))
    job = api.run(real, synthetic_dataset_id=made["id"])
    said = expect(200, api.get(f"/v1/jobs/{job['id']}/certificate"))["statement"]
    files = {format: api.download(job, format=format) for format in ("vcf", "vcf.gz")}
    assert said["sha256"] == {name: hashlib.sha256(f).hexdigest() for name, f in files.items()}


def test_any_one_changed_byte_fails(office, verify):
    content, certificate, keys = papers(office, office.job())
    assert verify(content, certificate, keys).exit_code == 0
    assert verify(content + b"\n", certificate, keys).exit_code == 1
    said = opened(json.dumps(certificate), Certificate, read_keys(json.dumps(keys)))
    for place, byte in enumerate(content):
        changed = content[:place] + bytes([byte ^ 1]) + content[place + 1 :]
        with pytest.raises(NotVerified, match="was changed"):
            check_release(io.BytesIO(changed), said, None, said.issued_at)


def test_a_forged_certificate_fails(office, verify):
    content, certificate, keys = papers(office, office.job("fail"))
    assert verify(content, certificate, keys).exit_code == 3
    passing = certificate["statement"] | {"verdict": "pass"}
    payload, forger = json.dumps(passing), OKPKey.generate_key("Ed25519")
    header = {"alg": "Ed25519", "typ": "certificate", "kid": keys["keys"][0]["kid"]}
    first, _, signature = certificate["jws"].split(".")

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).rstrip(b"=").decode()

    own_key = header | {"jwk": forger.as_dict(private=False)}
    for token in (
        certificate["jws"],
        f"{first}.{encoded(payload)}.{signature}",
        f"{encoded(json.dumps(header | {'alg': 'none'}))}.{encoded(payload)}.",
        jws.serialize_compact(own_key, payload, forger, ["Ed25519"]),
        "junk",
    ):
        done = verify(content, {"statement": passing, "jws": token}, keys)
        assert (done.exit_code, done.output[:12]) == (1, "NOT VERIFIED")
    assert verify(content, office.analyst.read("/revocations"), keys).exit_code == 1
    assert verify(content, [], keys).exit_code == 2
    assert verify(content, certificate, certificate).exit_code == 2


def test_it_states_the_approval_and_falls_with_it(either_office, verify):
    office, job_id = either_office, either_office.job("inconclusive")
    plain = office.certificate(f"/jobs/{job_id}").json()
    id = office.approved(job_id, purpose="Teaching\nVerdict: pass")
    content, certificate, keys = papers(office, job_id, office.recipient)
    assert office.certificate(f"/approvals/{id}").json() == certificate
    approval = certificate["statement"]["approval"]
    assert (approval["decider"], approval["reason"]) == ("reviewer", "Agreed")
    done = verify(content, certificate, keys, revocations=office.recipient.read("/revocations"))
    assert done.exit_code == 0
    assert "\nVerdict: pass" not in done.output

    def revoke(document):
        path = f"/v1/certificates/{document['statement']['id']}/revoke"
        expect(422, office.reviewer.post(path, json={}), "reason_needed")
        expect(204, office.reviewer.post(path, json={"reason": "A leak was found"}))
        return office.recipient.read("/revocations")

    listed = revoke(certificate)
    assert "revoked" in verify(content, certificate, keys, revocations=listed).output
    assert verify(content, plain, keys, revocations=listed).exit_code == 3
    assert office.reviewer.read(f"/approvals/{id}")["status"] == "revoked"
    expect(409, office.certificate(f"/approvals/{id}"), "not_approved")
    assert verify(content, plain, keys, revocations=revoke(plain)).exit_code == 1
    expect(410, office.certificate(f"/jobs/{job_id}"), "certificate_revoked")
    unrelated = office.other_project().read("/revocations")
    assert verify(content, plain, keys, revocations=unrelated).exit_code == 2


def test_it_outlasts_its_signing_key_and_can_be_had_under_the_new_one(office, verify):
    job_id = office.job()
    content, before, _ = papers(office, job_id)
    rotate_signing_key(office.context)
    _, after, keys = papers(office, job_id)
    newest = {"keys": keys["keys"][:1]}
    assert after["statement"] == before["statement"]
    assert verify(content, before, keys).exit_code == verify(content, after, newest).exit_code == 0
    assert verify(content, before, newest).exit_code == 1


def test_a_common_maker_is_on_record_but_not_where_earlier_verifiers_would_refuse_it(office):
    id = office.approved(office.job())
    (event,) = office.reviewer.events("approval.approved")
    assert event["details"]["common_maker"] == "bootstrap"
    assert office.reviewer.read(f"/approvals/{id}")["common_maker"] == "bootstrap"
    assert (
        "common_maker" not in office.certificate(f"/approvals/{id}").json()["statement"]["approval"]
    )


def test_it_expires(context, verify):
    office = Office(context, certificate_days=timedelta(microseconds=1) / timedelta(1))
    done = verify(*papers(office, office.job()))
    assert (done.exit_code, "expired" in done.output) == (1, True)


def test_the_verdict_that_is_signed_is_not_the_databases_to_change(office):
    job_id = office.job("fail")
    with office.context.transaction() as tx:
        tx.execute(update(Job).values(verdict="pass"))
    assert office.certificate(f"/jobs/{job_id}").json()["statement"]["verdict"] == "fail"


def test_a_table_too_large_for_a_workbook_is_certified_in_the_other_formats(office, monkeypatch):
    monkeypatch.setattr(workbook, "WORKBOOK_CELLS", 10)
    said = office.certificate(f"/jobs/{office.job()}").json()["statement"]
    assert list(said["sha256"]) == ["csv", "parquet"]


def test_it_needs_a_result_and_then_outlasts_the_data(office):
    dataset_id = office.upload()
    certified, other = (office.job(dataset_id=dataset_id) for _ in range(2))
    certificate = office.certificate(f"/jobs/{certified}").json()
    queued = office.analyst.submit(dataset_id).json()["id"]
    expect(409, office.certificate(f"/jobs/{queued}"), "no_result")
    expect(204, office.analyst.delete(f"/v1/datasets/{dataset_id}"))
    assert office.certificate(f"/jobs/{certified}").json() == certificate
    expect(410, office.certificate(f"/jobs/{other}"))


def test_the_offline_check_loads_no_web_or_numerical_stack():
    code = (
        "import sys, synthgate.cli.verify, synthgate.verification.certificate; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "fastapi", "sqlalchemy", "httpx"} & set(loaded)
