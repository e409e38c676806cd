"""The client against a server whose certificate comes from a private authority."""

import subprocess

import pytest
from servers import BIN, Beacond

# As in docs/client.md. The mount is private, so the machine's own store is left alone.
WITH_STORE = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"'


def certify(folder, name, *options):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        + ["-nodes", "-days", "2", "-subj", f"/CN={name}", *options]
        + ["-keyout", f"{name}.key", "-out", f"{name}.crt"],
        cwd=folder,
        check=True,
        capture_output=True,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    certify(folder, "ca")
    certify(folder, "stranger")
    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify(folder, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    return folder


@pytest.fixture(scope="module")
def count(postgres, folder):
    """Runs `beacon query --count` over HTTPS, trusting the system's store or one authority."""
    flags = ["--tls-cert", folder / "server.crt", "--tls-key", folder / "server.key"]
    with Beacond(*flags, database=postgres.new_database()) as server:

        def run(trusting=None, host="127.0.0.1"):
            command = [BIN / "beacon", "query", "--count", "--url", f"https://{host}:{server.port}"]
            if trusting:
                command = ["unshare", "-rm", "sh", "-c", WITH_STORE, folder / trusting, *command]
            return subprocess.run(
                command, env=server.environment, capture_output=True, text=True, check=False
            )

        yield run


def test_an_authority_in_the_store_is_trusted(count):
    done = count(trusting="ca.crt")
    assert (done.returncode, done.stdout.strip()) == (0, "0"), done.stderr


@pytest.mark.parametrize("trusting", [None, "stranger.crt"])
def test_any_other_is_refused_with_the_remedy(count, trusting):
    done = count(trusting)
    assert done.returncode == 1
    assert "add it to the system's certificate store" in done.stderr


def test_the_name_must_still_match(count):
    done = count(trusting="ca.crt", host="localhost")
    assert done.returncode == 1
    assert "subject name" in done.stderr
