"""All that can be shown of docker-compose.yml and the Dockerfile without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from brokers import theengs
from operations import listening, stored_minors
from servers import ADMIN_KEY, BIN, CHECKOUT, Postgres, eventually, free_port, postgres_program

SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/w:rd 100%",
    "BEACON_ADMIN_KEY": "a-key-chosen-by-the-operator",
}


def compose_config(variables):
    # Another project directory keeps a developer's .env out of it.
    with tempfile.TemporaryDirectory() as directory:
        shutil.copy(CHECKOUT / "docker-compose.yml", directory)
        return subprocess.run(
            ["docker-compose", "--profile", "test", "--profile", "gateways", "config"],
            env={"PATH": os.environ["PATH"]} | variables,
            cwd=directory,
            capture_output=True,
            text=True,
            check=False,
        )


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def stage(service):
    """The last of each instruction in the Dockerfile's stage for a service."""
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", text, re.M | re.S))
    return dict(re.findall(r"^([A-Z]+) (.*)", stages[service["build"]["target"]], re.M))


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(name):
    done = compose_config({other: value for other, value in SECRETS.items() if other != name})
    assert done.returncode != 0
    assert "choose a" in done.stderr


def test_only_the_servers_are_published_and_beacond_is_not_root(services):
    published = {name: each.get("profiles") for name, each in services.items() if "ports" in each}
    assert published == {"beacond": None, "mosquitto": ["gateways"]}
    assert services["db"]["volumes"]
    assert services["beacond"]["depends_on"]["db"]["condition"] == "service_healthy"
    assert services["integration"]["profiles"] == ["test"]
    assert int(stage(services["beacond"])["USER"]) > 0


def test_the_three_services_run_as_plain_processes(services, tmp_path):
    database = Postgres()
    port = free_port()
    # Loopback ports stand in for the network that Compose would make.
    addresses = {
        "db:5432": f"127.0.0.1:{database.port}",
        "beacond:5984": f"127.0.0.1:{port}",
        "0.0.0.0": "127.0.0.1",
        "5984": str(port),
    }
    path = f"{BIN}:{Path(postgres_program('postgres')).parent}:{os.environ['PATH']}"

    def process(name):
        service = services[name]
        image = stage(service) if "build" in service else {}
        variables = dict(pair.split("=") for pair in image.get("ENV", "").split())
        variables |= service["environment"]
        for theirs, ours in addresses.items():
            pattern = rf"\b{re.escape(theirs)}\b"
            variables = {key: re.sub(pattern, ours, value) for key, value in variables.items()}
        command = json.loads(image.get("ENTRYPOINT", "[]")) + service["command"]
        return command, variables | {"PATH": path, "HOME": str(tmp_path)}

    def succeeds(command, environment):
        return subprocess.run(command, env=environment, check=False).returncode == 0

    # What the postgres image's entry point does with its variables.
    db_command, db = process("db")
    db |= {"PGDATA": str(database.data), "PGPORT": str(database.port)}
    password = database.directory / "password"
    password.write_text(db["POSTGRES_PASSWORD"])
    options = ["-U", db["POSTGRES_USER"], "--pwfile", password, "--auth-host=scram-sha-256"]
    database.run("initdb", "-D", database.data, "-N", "-E", "UTF8", "--no-locale", *options)
    db_command += ["-k", database.directory]
    as_postgres = {"env": db, "user": database.owner, "cwd": database.directory}

    command, server = process("beacond")
    health_check = ["sh", "-c", stage(services["beacond"])["HEALTHCHECK"].split(" CMD ")[1]]
    try:
        with listening(db_command, database.port, **as_postgres):
            eventually(lambda: succeeds(services["db"]["healthcheck"]["test"][1:], db))
            local = ["-h", database.directory, "-p", database.port, "-U", db["POSTGRES_USER"]]
            database.run("createdb", *local, db["POSTGRES_DB"])

            assert not succeeds(command, server | {"PGPASSWORD": "wrong"})
            assert not succeeds(health_check, server)
            with listening(command, port, env=server):
                eventually(lambda: succeeds(health_check, server))
                suite, environment = process("integration")
                assert succeeds(suite, environment)
                assert not succeeds(suite, environment | {"BEACON_KEY": "wrong"})

                backup = subprocess.check_output(["beacond", "backup", "-"], env=server)
                restore = ["beacond", "restore", "--replace", "-"]
                subprocess.run(restore, input=backup, env=server, check=True)
                count = ["beacon", "query", "--count"]
                assert subprocess.check_output(count, env=environment) == b"0\n"
    finally:
        shutil.rmtree(database.directory)


def test_the_gateways_profile_runs_as_plain_processes(server, tmp_path):
    secrets = {"MQTT_PASSWORD": "p@ss/w:rd 100%", "BEACON_LISTEN_KEY": ADMIN_KEY}
    services = yaml.safe_load(compose_config(SECRETS | secrets).stdout)["services"]
    port = free_port()
    base = {"PATH": f"{BIN}:/usr/sbin:{os.environ['PATH']}", "HOME": str(tmp_path)}
    # The service is not root. Started as root, Mosquitto would become a user with no rights here.
    listener = f"listener {port} 127.0.0.1' 'user root"
    broker = [
        word.replace("$$", "$").replace("listener 1883 0.0.0.0", listener)
        for word in services["mosquitto"]["command"]
    ]
    unset = {"env": base | {"MQTT_PASSWORD": ""}, "cwd": tmp_path, "capture_output": True}
    assert b"choose a password" in subprocess.run(broker, check=False, timeout=30, **unset).stderr

    listen = services["listener"]["entrypoint"] + services["listener"]["command"]
    variables = base | services["listener"]["environment"]
    variables |= {"BEACON_URL": server.url, "BEACON_MQTT_URL": f"mqtt://127.0.0.1:{port}"}
    topic, payload = theengs("east", 1, 0)
    publish = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(port), "-t", topic, "-m", payload]

    def is_stored():
        subprocess.run([*publish, "-u", "beacon", "-P", secrets["MQTT_PASSWORD"]], check=True)
        return stored_minors(server, 1)

    with (
        listening(broker, port, env=base | services["mosquitto"]["environment"], cwd=tmp_path),
        listening(listen, port, env=variables),
    ):
        assert subprocess.run(publish, check=False).returncode != 0
        assert eventually(is_stored) == {0: 1}


@pytest.mark.parametrize("status", [0, 1])
def test_make_integration_returns_the_status_of_the_suite_and_cleans_up(status, tmp_path):
    docker = tmp_path / "docker"
    docker.write_text(
        f'#!/bin/sh\necho "$*" >>{tmp_path}/calls\ncase "$*" in *" run "*) exit {status};; esac\n'
    )
    docker.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["make", "-C", CHECKOUT, "integration"], env=environment, check=False)
    assert (done.returncode == 0) == (status == 0)
    *_, run, down = (tmp_path / "calls").read_text().splitlines()
    assert run.endswith("run --rm integration")
    assert down.endswith("--project-name beacon-integration --profile test down --volumes")
