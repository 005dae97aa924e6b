"""Two servers that replicate one table to each other, as in docs/operations/many-servers.md."""

import pytest

from tests.harness.process import wait_until
from tests.support import fails, together

INSERT = "INSERT INTO orders SELECT FROM generate_series(1, 200) RETURNING id"
BY_WORKER = "SELECT worker, count(*) FROM orders, snowflake_decode(id) GROUP BY 1 ORDER BY 1"


def test_a_copy_with_a_number_of_its_own_replicates_both_ways(installation, new_server):
    if installation.major < 16:
        pytest.skip("a subscription's origin = none came with PostgreSQL 16")
    settings = {
        "wal_level": "logical",
        "wal_retrieve_retry_interval": "100ms",
        "pg_idgen.on_copy": "refuse",
        "pg_idgen.dc": 1,
        "pg_idgen.worker": 1,
    }
    first = new_server(settings)
    first.create_database("shop").execute(f"""
        CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next());
        CREATE PUBLICATION orders FOR TABLE orders;
        {INSERT};
    """)

    second = new_server(settings, source=first)
    with fails("55000", "(1, 1)", "inherited"):
        second.connect("shop").execute(INSERT)
    second.stop()
    second.settings["pg_idgen.worker"] = 2
    second.start()

    for server, other in [(first, second), (second, first)]:
        server.connect("shop").execute(f"""
            CREATE SUBSCRIPTION other CONNECTION '{other.conninfo("shop")}' PUBLICATION orders
            WITH (origin = none, copy_data = false)
        """)
    writers = [server.connect("shop") for server in [first, second] * 2]
    together(lambda db: [db.execute(INSERT) for _ in range(25)], writers)

    def has_all(server, db):
        log = server.log.read_text()
        assert "duplicate key" not in log and "conflict" not in log
        return db.rows(BY_WORKER) == [(1, 10_200), (2, 10_000)]

    wait_until(lambda: all(map(has_all, [first, second], writers)), "the rows to arrive")
    # Rows that arrive generate nothing, so the original has seen no number but its own.
    assert writers[0].rows("SELECT * FROM idgen_private.inherited_nodes()") == []
