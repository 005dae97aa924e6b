"""Servers for the tests. PG_CONFIG names the version under test."""

import os
from contextlib import ExitStack

import pytest

from harness import plain
from harness.citus import Cluster, lacks_citus
from harness.installation import Installation
from harness.server import Server

pytest.register_assert_rewrite("manual", "planner.helpers", "servers.helpers", "upgrade.helpers")


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("contract") and not marked("extension_only") and "edition" in metafunc.fixturenames:
        metafunc.parametrize("edition", ["extension", "plain"])


@pytest.fixture
def edition():
    """What `db` has installed. A test that is marked `contract` runs once with each edition."""
    return "extension"


@pytest.fixture(scope="session")
def installation():
    with Installation() as installation:
        yield installation


@pytest.fixture(scope="session")
def installation_of(installation):
    """Gives PostgreSQL 14 or 18, whichever version is under test."""
    with ExitStack() as stack:

        def get(major):
            if major == installation.major:
                return installation
            pg_config = os.environ.get(f"PG_CONFIG_{major}")
            if not pg_config:
                assert not os.environ.get("CI"), f"CI must have PostgreSQL {major}"
                pytest.skip(f"needs PostgreSQL {major}: install micromamba and run make test")
            return stack.enter_context(Installation(pg_config))

        yield get


@pytest.fixture(scope="session")
def server(installation):
    """Shared by tests that leave its clock, settings and processes alone."""
    with Server(installation) as server:
        yield server.start()


@pytest.fixture
def new_database(server, edition):
    """Makes databases for this test alone, and gives the superuser's connection to each."""
    connections = []

    def make(options=""):
        if edition == "extension":
            connection = server.create_database(options=options)
        else:
            with plain.create_database(server, options=options) as owner:
                connection = server.connect(owner.info.dbname)
        connections.append((connection, connection.info.dbname))
        return connection

    yield make
    for connection, name in connections:
        connection.close()
        with server.connect() as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db(new_database):
    """The superuser's connection to a new database that has the extension, or `edition`."""
    return new_database()


@pytest.fixture
def new_server(installation):
    """Makes servers for this test alone. Takes `Server`'s arguments."""
    with ExitStack() as stack:

        def make(settings=None, *, start=True, installation=installation, **more):
            server = stack.enter_context(Server(installation, settings, **more))
            return server.start() if start else server

        yield make


@pytest.fixture
def faked(new_server):
    """A server whose clock the test moves."""
    return new_server(fake_clock=True)


@pytest.fixture(scope="session")
def citus_installation(installation):
    """The installation under test, for tests that need Citus in it."""
    if reason := lacks_citus(installation):
        pytest.skip(reason)
    return installation


@pytest.fixture
def new_cluster(citus_installation):
    """Makes Citus clusters for this test alone. Takes `Cluster`'s arguments."""
    with ExitStack() as stack:

        def make(*args, installation=citus_installation, **more):
            return stack.enter_context(Cluster(installation, *args, **more))

        yield make
