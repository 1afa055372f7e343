"""Encrypted files, in a folder and in a real S3-compatible bucket."""

import asyncio
import base64
import random

import pytest

from synthgate.errors import InputError, SynthgateError
from synthgate.service.encryption import DataKey, MasterKeys, new_master_key, plain_size
from synthgate.service.settings import Settings
from synthgate.service.storage import Storage
from tests.service.deployment import Deployment, cohort_csv, expect
from tests.service.s3 import S3
from tests.service.servers import Redis, free_port

KEY = DataKey.generate()
LARGE = random.Random(0).randbytes(12 << 20)  # three parts of a multipart upload


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.slow)])
def storage(request, tmp_path):
    bucket = request.getfixturevalue("s3").settings if request.param == "bucket" else {}
    storage = Storage(Settings(data_dir=tmp_path, **bucket))
    yield storage
    storage.delete_folder("a")


async def in_chunks(content, then=None):
    for start in range(0, len(content), 65_537):
        yield content[start : start + 65_537]
    if then:
        raise then


@pytest.mark.parametrize("content", [b"", b"Alice,HIV", LARGE], ids=["empty", "small", "large"])
def test_what_is_written_is_read_back_and_stored_encrypted(storage, content):
    storage.write("a/whole", KEY, content)
    asyncio.run(storage.write_stream("a/streamed", KEY, in_chunks(content)))
    for path in ("a/whole", "a/streamed"):
        assert storage.read(path, KEY) == content
        assert (content[:9] or b"Alice") not in bytes(storage.store.get(path).bytes())


def test_a_files_size_is_known_before_it_is_decrypted():
    for size in (0, 1, 16383, 16384, 16385, 3 * 16384, 100_000):
        assert plain_size(len(KEY.encrypt("a", LARGE[:size]))) == size


def test_a_refused_stream_leaves_nothing(storage, tmp_path):
    refusal = InputError("too_much", "Too much.")
    with pytest.raises(InputError, match="Too much"):
        asyncio.run(storage.write_stream("a/cut", KEY, in_chunks(LARGE, refusal)))
    assert not storage.exists("a/cut")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_changed_cut_moved_or_missing_file_is_never_read_as_data(storage):
    sealed = KEY.encrypt("a/file", LARGE[:100_000])
    damaged = [sealed[:-1], sealed[:50_000], sealed[:99] + b"?!" + sealed[101:], b""]
    for stored in [
        *damaged,
        KEY.encrypt("a/other", b"x"),
        DataKey.generate().encrypt("a/file", b"x"),
    ]:
        storage.put_encrypted("a/file", stored)
        with pytest.raises(SynthgateError, match="missing or has been changed"):
            storage.read("a/file", KEY)
    with pytest.raises(SynthgateError, match="missing or has been changed"):
        storage.read("a/absent", KEY)


def test_deleting_a_folder_spares_its_neighbours(storage):
    for path in ("a/1/x", "a/1/y/z", "a/10/x"):
        storage.write(path, KEY, b".")
    for _ in range(2):
        storage.delete_folder("a/1")
    assert list(storage.files("a")) == ["a/10/x"]


def test_a_master_key_may_be_in_either_form_of_base64():
    secret = b"\xfb\xff\xfe" * 10 + b"ab"
    plain, url_safe = (
        MasterKeys(Settings(master_key=encode(secret).decode())).cipher
        for encode in (base64.b64encode, base64.urlsafe_b64encode)
    )
    assert plain.decrypt(url_safe.encrypt(b"a key")) == b"a key"


def test_a_bucket_without_credentials_is_refused(tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(SynthgateError, match="SYNTHGATE_S3_ACCESS_KEY_ID"):
        Storage(Settings(data_dir=tmp_path, s3_bucket="b", s3_endpoint=nowhere))


@pytest.mark.slow
def test_wrong_credentials_fail_clearly(s3, tmp_path):
    storage = Storage(Settings(data_dir=tmp_path, **s3.settings | {"s3_secret_access_key": "no"}))
    with pytest.raises(SynthgateError, match="out of reach"):
        storage.write("a/file", KEY, b".")


@pytest.mark.slow
def test_a_refused_stream_leaves_no_parts_in_the_bucket(s3, tmp_path):
    storage = Storage(Settings(data_dir=tmp_path, **s3.settings))
    for content in (b"", LARGE):
        with pytest.raises(InputError):
            asyncio.run(storage.write_stream("a/cut", KEY, in_chunks(content, InputError("", ""))))
    assert s3.unfinished_uploads() == []


@pytest.mark.slow
def test_a_bucket_is_listed_past_its_first_page(s3, tmp_path):
    storage, paths = Storage(Settings(data_dir=tmp_path, **s3.settings)), set()
    for number in range(1005):
        paths.add(f"many/{number}")
        storage.put_encrypted(f"many/{number}", b"")
    assert set(storage.files("many")) == paths
    storage.delete_folder("many")
    assert not list(storage.files("many"))


@pytest.mark.slow
def test_a_worker_that_shares_no_folder_runs_jobs_from_the_bucket(s3, postgres, tmp_path):
    with Redis() as redis:
        shared = {"database_url": postgres.new_database(), "broker_url": redis.url}
        shared |= {"master_key": new_master_key(), **s3.settings}
        with Deployment(tmp_path, **shared) as service:
            service.workers[0].kill()
            service.start_worker(data_dir=tmp_path / "another machine")
            dataset = service.api.upload(cohort_csv())
            job = service.api.run(dataset)
            assert service.api.download(job, format="parquet").startswith(b"PAR1")
            assert not [path for path in service.data_dir.rglob("*") if path.is_file()]

            service.command("backup", tmp_path / "backup")
            assert len(list((tmp_path / "backup/files/datasets").rglob("release*"))) == 3
            expect(204, service.api.delete(f"/v1/datasets/{dataset['id']}"))
            assert not list(service.context.storage.files("datasets"))
