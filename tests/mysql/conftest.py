"""Each test runs on two series of MariaDB and two of MySQL, unless it names its flavours."""

import re
from contextlib import ExitStack

import pytest

from tests.harness import process
from tests.harness.mysql import FLAVOURS, Installation, Server


def pytest_configure(config):
    config.addinivalue_line("markers", "only(pattern): runs on the flavours that begin so")


def pytest_generate_tests(metafunc):
    only = metafunc.definition.get_closest_marker("only")
    flavours = [name for name in FLAVOURS if re.match(only.args[0] if only else "", name)]
    if "flavour" in metafunc.fixturenames:
        # One worker for each flavour, so that each is set up once.
        params = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in flavours]
        metafunc.parametrize("flavour", params)


@pytest.fixture(scope="session")
def shared_servers():
    """Gives a flavour's shared server, and starts it at first use."""
    servers = {}
    with ExitStack() as stack:

        def get(flavour):
            if flavour not in servers:
                installation = stack.enter_context(Installation(flavour))
                # JDBC has no Unix sockets of its own.
                loopback = {"skip-networking": 0, "port": process.free_port()}
                shared = stack.enter_context(Server(installation, loopback))
                servers[flavour] = shared.start().install().install_procedures()
            return servers[flavour]

        yield get


@pytest.fixture
def server(shared_servers, flavour):
    """Shared by tests that leave its clock, files and process alone."""
    return shared_servers(flavour)


@pytest.fixture
def db(server):
    """Root's connection to a new database. It is dropped, since some tests search the server."""
    name = server.create_database()
    with server.connect(name) as connection:
        yield connection
    with server.connect() as admin:
        admin.execute(f"DROP DATABASE {name}")


@pytest.fixture
def new_server(server):
    """Makes running servers for this test alone. Takes `Server`'s arguments."""
    with ExitStack() as stack:

        def make(settings=None, **more):
            return stack.enter_context(Server(server.installation, settings, **more)).start()

        yield make
