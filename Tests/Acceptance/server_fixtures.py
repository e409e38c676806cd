import pytest
from authority import Authority
from servers import Beacond, Postgres


@pytest.fixture(scope="session")
def postgres():
    """One cluster for the tests that do it no harm."""
    with Postgres(fsync="off") as cluster:
        yield cluster


@pytest.fixture
def server(postgres):
    with Beacond(database=postgres.new_database()) as running:
        yield running


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))
