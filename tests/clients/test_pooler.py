"""Two clients of PgBouncer in transaction mode, which share one server connection."""

import os
import shutil

import psycopg
import pytest

from harness import process
from harness.connection import Connection

WORKER = "SELECT worker FROM snowflake_decode(snowflake_next())"


@pytest.fixture
def clients(database):
    """The database's node is dc 1, worker 2."""
    database.admin.execute(f"""
        CREATE EXTENSION pg_idgen;
        ALTER DATABASE {database.name} SET pg_idgen.dc = 1;
        ALTER DATABASE {database.name} SET pg_idgen.worker = 2;
    """)
    folder = database.server.folder
    port = process.free_port()
    config = folder / "pgbouncer.ini"
    config.write_text(
        f"[databases]\npooled = {database.server.conninfo(database.name, 'app')}\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {port}\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    config.chmod(0o644)
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    assert program, "pgbouncer is not installed"

    def connect():
        try:
            conninfo = f"host={folder} port={port} dbname=pooled user=app"
            return Connection.connect(conninfo, autocommit=True, prepare_threshold=None)
        except psycopg.OperationalError:
            return None

    with process.spawn([program, config], folder / "pgbouncer.log") as pooler:
        try:
            with process.wait_until(connect, "PgBouncer", 30) as one, connect() as other:
                yield one, other
        finally:
            pooler.kill()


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
