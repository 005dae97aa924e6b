"""Servers for the tests. PG_CONFIG names the version under test."""

import os
from contextlib import ExitStack

import pytest

from harness.installation import Installation
from harness.server import Server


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
def db(server):
    """The superuser's connection to a new database that has the extension."""
    with server.create_database() as connection:
        name = connection.info.dbname
        yield connection
    with server.connect() as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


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
