"""A member that is missing, lost or not who it should be ends the run, and is named."""

import os
import re
import signal
import socket
import ssl

import psutil
import pytest

from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from synthgate.errors import SynthgateError
from synthgate.secure.credentials import Credentials
from synthgate.secure.samples import labelled_samples, read
from synthgate.secure.training import train
from tests.secure.members import (
    certificates,
    expression,
    free_addresses,
    parties,
    party_folders,
    saved,
    secure,
)
from tests.service.servers import PATIENCE


def failure(folder, *options):
    table = saved(expression(), folder)
    result = secure("train", table, "--label=label", "--credentials", folder / "owner", *options)
    assert result.exit_code == 2
    assert result.stdout == ""
    return result.stderr


def assert_ended_naming(process, name):
    assert process.wait(PATIENCE) == 2
    assert re.fullmatch(f"Error: {name} .*\n", process.stderr.read())


def test_a_missing_party_is_named(tmp_path):
    message = failure(certificates(tmp_path), "--timeout=1")
    assert "party1 at 127.0.0.1" in message
    assert "cannot be reached" in message


def test_a_certificate_from_another_authority_ends_the_run_for_all(tmp_path):
    addresses = free_addresses()
    ours, other = (certificates(tmp_path / name, addresses) for name in ("ours", "other"))
    with parties(ours / "party1", other / "party2", ours / "party3") as (first, _, third):
        assert f"party2 at {addresses[1]} showed a wrong certificate" in failure(ours)
        assert_ended_naming(first, "party2")
        assert_ended_naming(third, "party2")


def test_one_operator_cannot_stand_in_for_another(tmp_path):
    certificates(tmp_path)
    (tmp_path / "party1/identity.pem").write_bytes((tmp_path / "party2/identity.pem").read_bytes())
    with parties(tmp_path / "party1"):
        assert "showed a wrong certificate" in failure(tmp_path, "--timeout=3")


def test_a_party_binds_its_address_alone_and_admits_only_its_expected_callers(tmp_path):
    ours, other = (certificates(tmp_path / name) for name in ("ours", "other"))
    address = Credentials.load(ours / "owner", "owner").addresses["party1"]

    def first_byte(identity):
        context = ssl.create_default_context(cafile=ours / "owner/authority.pem")
        context.verify_flags = ssl.VERIFY_DEFAULT
        if identity:
            context.load_cert_chain(identity / "identity.pem")
        plain = socket.create_connection(address, timeout=PATIENCE)
        with context.wrap_socket(plain, server_hostname="party1") as connection:
            try:
                return connection.recv(1)
            except ssl.SSLError, ConnectionError:
                return b""

    with parties(ours / "party1") as (process,):
        assert [each.laddr for each in psutil.Process(process.pid).net_connections()] == [address]
        for identity in (None, other / "owner", ours / "party3"):
            assert first_byte(identity) == b""
        assert first_byte(ours / "owner") != b""  # a heartbeat: the others did not end the wait
        assert_ended_naming(process, "owner")


@pytest.mark.parametrize(
    ("sent", "timeout", "cause"),
    [
        (signal.SIGKILL, 60, "party2 closed its connection"),
        pytest.param(signal.SIGSTOP, 5, "party2 was silent", marks=pytest.mark.slow),
    ],
)
def test_a_party_lost_during_training_ends_the_run_for_all(tmp_path, sent, timeout, cause):
    owner = Credentials.load(certificates(tmp_path) / "owner", "owner")
    samples = labelled_samples(read(saved(expression(), tmp_path)), "label", (), 0)
    with parties(*party_folders(tmp_path)) as (first, second, third):

        def lose_party(share, stage):
            if stage == "Training":
                os.kill(second.pid, sent)

        with pytest.raises(SynthgateError, match=cause):
            # The parties do not wait for the owner, so give them far more to do than it can miss.
            train(samples, "logistic", owner, epochs=1000, timeout=timeout, progress=lose_party)
        assert_ended_naming(first, "party2")
        assert_ended_naming(third, "party2")
