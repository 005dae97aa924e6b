"""One DDL on several writable servers, each with its own node settings."""

import pytest

from tests.harness.process import wait_until
from tests.support import together

COLUMNS = "id bigint NOT NULL DEFAULT snowflake_next(), origin int NOT NULL"
BY_NODE = """
    SELECT worker, count(DISTINCT id) FROM t, snowflake_decode(id)
    WHERE dc = 1 GROUP BY 1 ORDER BY 1
"""


@pytest.fixture
def servers(new_server):
    return [
        new_server({"wal_level": "logical", "pg_idgen.dc": 1, "pg_idgen.worker": worker})
        for worker in range(3)
    ]


def load(job):
    db, origin = job
    for _ in range(50):
        db.execute("INSERT INTO t (origin) SELECT %s FROM generate_series(1, 200)", [origin])


def test_three_writers_merge_by_logical_replication_with_no_conflict(servers):
    connections = [server.create_database("shop") for server in servers]
    for db in connections:
        db.execute(
            f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id)); CREATE PUBLICATION p FOR TABLE t"
        )
    hub = connections[0]
    for number in (1, 2):
        target = servers[number].conninfo("shop")
        hub.execute(f"CREATE SUBSCRIPTION s{number} CONNECTION '{target}' PUBLICATION p")

    together(load, [(server.connect("shop"), n) for n, server in [*enumerate(servers)] * 2])

    def merged():
        assert "ERROR" not in servers[0].log.read_text()
        return hub.value("SELECT count(*) FROM t") == 60_000

    wait_until(merged, "the rows to arrive")
    assert hub.rows(BY_NODE) == [(0, 20_000), (1, 20_000), (2, 20_000)]


def test_a_table_sharded_with_postgres_fdw_never_repeats(servers):
    hub = servers[0].create_database("shop")
    hub.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE TABLE t ({COLUMNS}) PARTITION BY LIST (origin);
    """)
    for n in (1, 2):
        servers[n].create_database("shop").execute(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id))")
        hub.execute(f"""
            CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                host '{servers[n].folder}', dbname 'shop', extensions 'pg_idgen', batch_size '200');
            CREATE USER MAPPING FOR postgres SERVER s{n} OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE t{n} PARTITION OF t FOR VALUES IN ({n})
                SERVER s{n} OPTIONS (table_name 't');
        """)

    # Each shard is written through the hub and directly.
    together(load, [(servers[via].connect("shop"), n) for n in (1, 2) for via in (0, n)])
    assert hub.rows(BY_NODE) == [(0, 20_000), (1, 10_000), (2, 10_000)]
    recent = "SELECT id FROM t WHERE id >= snowflake_floor('2020-01-01', 'twitter')"
    assert "WHERE ((id >=" in "".join(hub.column(f"EXPLAIN VERBOSE {recent}"))
    assert len(set(hub.column(recent))) == 40_000
