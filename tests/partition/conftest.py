import pytest

from tests.harness import plain
from tests.harness.server import Server
from tests.partition.helpers import NOW


@pytest.fixture(scope="package")
def frozen_database(installation):
    with Server(installation, fake_clock=True) as server:
        server.start().set_clock(NOW)
        with server.create_database() as db:
            db.execute("CREATE ROLE keeper; CREATE ROLE stranger")
            yield server, db.info.dbname


@pytest.fixture(scope="package")
def frozen_plain_database(frozen_database):
    server, _ = frozen_database
    with plain.create_database(server) as db:
        yield server, db.info.dbname


@pytest.fixture
def frozen(request, edition):
    """The superuser's connection while the clock stands at NOW. All that it does is rolled back."""
    fixture = {"extension": "frozen_database", "plain": "frozen_plain_database"}[edition]
    server, name = request.getfixturevalue(fixture)
    with server.connect(name) as db, db.transaction(force_rollback=True):
        db.execute("GRANT CREATE ON SCHEMA public TO keeper, stranger")
        yield db


@pytest.fixture
def other(server, db):
    with server.connect(db.info.dbname) as connection:
        yield connection
