"""Servers for the tests. PG_CONFIG names the version under test."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import plain
from tests.harness.citus import Cluster, lacks_citus
from tests.harness.installation import (
    RELEASED_TREES,
    RELEASES,
    Installation,
    clone_has_released_commit,
)
from tests.harness.process import ROOT
from tests.harness.server import Server

pytest_plugins = ["tests.selection"]
pytest.register_assert_rewrite(
    "tests.manual",
    *(f"tests.{path.parent.name}.helpers" for path in ROOT.glob("tests/*/helpers.py")),
)

PROBES = [
    ("allocated_bytes()", "bigint"),
    ("swap_segment_version(integer)", "integer"),
    ("hold_private_lock()", "void"),
    ("use_up_shared_memory()", "void"),
]


def pytest_configure():
    """The tests make and remove hundreds of data directories, so those go into memory if it has
    room and programs may run there."""
    memory = Path("/dev/shm")
    if (
        "TMPDIR" not in os.environ
        and os.access(memory, os.W_OK)
        and not os.statvfs(memory).f_flag & os.ST_NOEXEC
        and shutil.disk_usage(memory).free >= 8 * 2**30
    ):
        os.environ["TMPDIR"] = tempfile.tempdir = str(memory)


@pytest.fixture
def edition():
    """What `db` has, and what the servers of `new_server` and `faked` give a new database.
    A test that is marked `contract` runs once with each edition."""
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
            pg_config = subprocess.check_output(
                [ROOT / "scripts/pg-config-of", str(major)], text=True
            ).strip()
            return stack.enter_context(Installation(pg_config))

        yield get


@pytest.fixture(params=RELEASES)
def release(request):
    """Each earlier release in turn, unless a test parametrizes this name itself."""
    return request.param


@pytest.fixture
def released_tree(release):
    """The release's source tree, in which scripts/build-released has built its library."""
    if not clone_has_released_commit(release):
        pytest.skip(f"this clone lacks the commit of release {release}")
    assert (RELEASED_TREES / release).exists(), "run scripts/build-released"
    return RELEASED_TREES / release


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


@pytest.fixture(scope="session")
def plain_directory(installation):
    with Server(installation) as server:
        yield plain.prepare_directory(server)


@pytest.fixture
def new_server(request, installation, edition):
    """Makes servers for this test alone. Takes `Server`'s arguments."""
    under_test, kind = installation, {"extension": Server, "plain": plain.PlainServer}[edition]
    with ExitStack() as stack:

        def make(settings=None, *, start=True, installation=installation, **more):
            if edition == "plain" and installation is under_test:
                more.setdefault("directory", request.getfixturevalue("plain_directory"))
            server = stack.enter_context(kind(installation, settings, **more))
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


@pytest.fixture(scope="session")
def add_probes(installation):
    """Gives a function that creates the functions of probes.c in a superuser's database."""
    library = installation.compile(ROOT / "tests/harness/probes.c")

    def add(db):
        for signature, result in PROBES:
            db.execute(f"CREATE FUNCTION {signature} RETURNS {result} AS '{library}' LANGUAGE c")

    return add
