"""A worker writes each format of a release; the API only hands out what is stored."""

from datetime import timedelta

import pytest

from synthgate.engine.tables.writing import workbook
from synthgate.service.problems import Failure
from synthgate.service.releases import work
from synthgate.service.releases.stored import Release
from synthgate.service.tasks.service import finish
from synthgate_workers.child import OUT_OF_MEMORY
from tests.access.office import people_csv
from tests.service.deployment import expect
from tests.service.stores import claim, do_all, do_next


def table(office, job_id, format):
    return office.analyst.get(f"/v1/jobs/{job_id}/synthetic?wait=0&format={format}")


def fail_next(office, failure):
    held = claim(office.context)
    with office.context.transaction() as tx:
        finish(tx, held)
        work.fail(tx, held, failure)


def test_a_new_format_waits_for_a_worker_and_is_written_once(either_office):
    office, job_id = either_office, either_office.job()
    for _ in range(2):
        expect(503, table(office, job_id, "parquet"), "release_not_ready")
    assert office.reviewer.events("release") == []
    assert do_next(office.context).sha256
    answer = table(office, job_id, "parquet")
    assert answer.content.startswith(b"PAR1")
    assert int(answer.headers["content-length"]) == len(answer.content)
    assert claim(office.context) is None


def test_a_table_too_large_for_a_workbook_is_refused(office, monkeypatch):
    monkeypatch.setattr(workbook, "WORKBOOK_CELLS", 10)
    job_id = office.job()
    table(office, job_id, "xlsx")
    do_next(office.context)
    expect(413, table(office, job_id, "xlsx"), "limit_xlsx")


def test_a_format_that_exhausts_memory_does_not_hold_up_the_certificate(office):
    job_id = office.job()
    table(office, job_id, "xlsx")
    fail_next(office, OUT_OF_MEMORY)
    expect(413, table(office, job_id, "xlsx"), "out_of_memory")
    said = office.certificate(f"/jobs/{job_id}").json()["statement"]
    assert list(said["sha256"]) == ["csv", "parquet"]


def test_slow_failures_do_not_keep_a_certificate_waiting_for_ever(office, monkeypatch):
    monkeypatch.setattr(work, "FAILURE_STANDS", timedelta())  # each lapses as the next one runs
    job_id = office.job()
    url = f"/v1/jobs/{job_id}/certificate?wait=0"
    expect(503, office.analyst.get(url), "certificate_not_ready")
    do_next(office.context)
    for _ in ("parquet", "xlsx"):
        fail_next(office, OUT_OF_MEMORY)
    assert list(expect(200, office.analyst.get(url))["statement"]["sha256"]) == ["csv"]


def test_a_passing_failure_is_tried_again_and_drops_no_format(office, monkeypatch):
    job_id = office.job()
    table(office, job_id, "xlsx")
    fail_next(office, Failure(code="storage_failed", detail="It is full."))
    expect(503, office.certificate(f"/jobs/{job_id}"), "storage_failed")
    monkeypatch.setattr(work, "FAILURE_STANDS", timedelta())
    said = office.certificate(f"/jobs/{job_id}").json()["statement"]
    assert list(said["sha256"]) == ["csv", "parquet", "xlsx"]


def test_a_file_whose_dataset_is_deleted_first_leaves_the_queue(office):
    dataset_id = office.upload()
    job_id = office.job(dataset_id=dataset_id)
    table(office, job_id, "parquet")
    expect(204, office.analyst.delete(f"/v1/datasets/{dataset_id}"))
    do_all(office.context)
    expect(410, table(office, job_id, "parquet"))
    assert not list(office.context.storage.files("datasets"))


@pytest.mark.parametrize("part", ["dataset_id", "synthetic_dataset_id"])
def test_a_file_that_is_written_as_its_dataset_is_deleted_does_not_stay(
    either_office, monkeypatch, part
):
    office, storage = either_office, either_office.context.storage
    ids = {"dataset_id": office.upload(), "synthetic_dataset_id": office.upload(people_csv(50, 1))}
    job_id = office.job(**ids)
    write = Release.write

    def write_after_the_deletion(*arguments):
        expect(204, office.analyst.delete(f"/v1/datasets/{ids.pop(part)}"))
        write(*arguments)

    monkeypatch.setattr(Release, "write", write_after_the_deletion)
    table(office, job_id, "parquet")
    assert do_next(office.context).sha256
    assert list(storage.files("datasets")) == [f"datasets/{id}/upload" for id in ids.values()]
