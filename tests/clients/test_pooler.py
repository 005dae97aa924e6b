"""Two clients of PgBouncer in transaction mode, which share one server connection."""

import pytest

from tests.harness.pooler import pgbouncer

WORKER = "SELECT worker FROM snowflake_decode(snowflake_next())"


@pytest.fixture
def clients(database):
    """The database's node is dc 1, worker 2."""
    database.admin.execute(f"""
        CREATE EXTENSION pg_idgen;
        ALTER DATABASE {database.name} SET pg_idgen.dc = 1;
        ALTER DATABASE {database.name} SET pg_idgen.worker = 2;
    """)
    conninfo = database.server.conninfo(database.name, "app")
    with pgbouncer(conninfo, pool_size=1) as connect, connect() as one, connect() as other:
        yield one, other


def test_lastval_outside_a_transaction_may_be_another_clients_id(clients):
    one, other = clients
    one.execute("SELECT snowflake_next()")
    theirs = other.value("SELECT snowflake_next()")
    assert one.value("SELECT snowflake_lastval()") == theirs


def test_set_reaches_other_clients(clients):
    one, other = clients
    one.execute("SET pg_idgen.worker = 9")
    assert other.value(WORKER) == 9


def test_set_local_and_lastval_hold_within_a_transaction(clients):
    one, other = clients
    with one.transaction():
        one.execute("SET LOCAL pg_idgen.worker = 9")
        assert one.value(WORKER) == 9
        key = one.value("SELECT snowflake_next()")
        assert one.value("SELECT snowflake_lastval()") == key
    assert other.value(WORKER) == 2
