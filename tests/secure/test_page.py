"""The examples of docs/secure.md run as they are written, with the parties on loopback."""

import json

import pytest

from tests.manual import blocks, shell
from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from tests.secure.members import expression, free_addresses


@pytest.mark.slow
def test_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = expression().rename(columns={"label": "tissue"})
    frame.to_csv("expression.csv", index=False)
    frame.drop(columns="tissue")[:2].to_csv("new-samples.csv", index=False)
    local, certificates, party, owner = blocks("docs/secure.md", "sh")
    for host, address in zip("abc", free_addresses(), strict=True):
        certificates = certificates.replace(f"{host}.example:7001", address)
    assert "example" not in certificates
    parties = [f"cd keys && exec {party.replace('party1', f'party{n}').strip()} &\n" for n in "123"]
    stop = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"

    done = shell("".join([stop, local, certificates, *parties, owner]))
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("100.0% on shares") == 2
    assert json.loads(done.stdout.splitlines()[-1]) == list(frame.tissue[:2])
