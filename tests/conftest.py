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
def other_installation():
    """PostgreSQL 18, or 14 when 18 is under test."""
    if not os.environ.get("OTHER_PG_CONFIG"):
        assert not os.environ.get("CI"), "CI must run the tests that need a second version"
        pytest.skip("needs a second PostgreSQL version: install micromamba and run make test")
    with Installation(os.environ["OTHER_PG_CONFIG"]) as installation:
        yield installation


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
