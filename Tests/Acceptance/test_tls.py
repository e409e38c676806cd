"""HTTPS from beacond itself, with a certificate from a private authority."""

import subprocess

import pytest
from authority import Authority
from operations import beacond, run_suite
from servers import ADMIN_KEY, BIN, Beacond


@pytest.fixture(scope="module")
def secure(postgres, authority):
    with Beacond(*authority.server_flags(), database=postgres.new_database()) as server:
        yield server


def count(server, prefix, host="localhost"):
    url = f"https://{host}:{server.port}"
    command = [*prefix, BIN / "beacon", "query", "--count", "--url", url]
    return subprocess.run(
        command, env=server.environment, capture_output=True, text=True, check=False
    )


def test_an_authority_in_the_store_is_trusted(secure, authority):
    done = count(secure, authority.trusted)
    assert (done.returncode, done.stdout.strip()) == (0, "0"), done.stderr


def test_the_suite_passes_over_tls(secure, authority):
    run_suite(f"https://localhost:{secure.port}", ADMIN_KEY, prefix=authority.trusted)


def test_any_other_authority_is_refused_with_the_remedy(secure, tmp_path):
    for prefix in [], Authority(tmp_path).trusted:
        done = count(secure, prefix)
        assert done.returncode == 1
        assert "add it to the system's certificate store" in done.stderr


def test_the_name_must_still_match(secure, authority):
    done = count(secure, authority.trusted, host="127.0.0.1")
    assert done.returncode == 1
    assert "certificate subject name" in done.stderr


def test_a_wrong_certificate_or_key_is_explained(server, authority):
    for certificate, key, cause in (
        ("absent.crt", "server.key", "absent.crt"),
        ("server.crt", "ca.key", "key"),
        ("server.key", "server.crt", "certificate"),
    ):
        flags = authority.server_flags(certificate, key)
        done = beacond(server, "serve", "--port", 0, *flags, check=False)
        assert done.returncode == 1
        assert cause in done.stderr.splitlines()[-1]
