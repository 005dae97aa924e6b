"""One state for all of a server's connections."""

import re
from datetime import timedelta
from pathlib import Path

import numpy
import pytest

from tests.harness.pooler import pgbouncer
from tests.support import (
    NEXT,
    T,
    distinct,
    fails,
    fetch_all,
    generate,
    generate_many,
    lead,
    rising,
    together,
)

UUIDS = ["uuid_v1()", "uuid_v2('person', 501)", "uuid_v4()", "uuid_v6()", "uuid_v7()"]
ONE_A_SECOND = "'epoch=2024-01-01 tick=1s time=32'"


@pytest.mark.parametrize("call", [NEXT, "snowflake_next(0, 3, 'pgedge')", *UUIDS])
def test_eight_connections_over_two_databases_never_repeat(server, db, call):
    names = [db.info.dbname, server.create_database().info.dbname]
    connections = [server.connect(name) for name in names * 4]
    assert distinct(together(lambda c: fetch_all(c, call, 100_000), connections)) == 800_000


@pytest.mark.parametrize("call", [NEXT, "uuid_v6()", "uuid_v7()", "uuid_v1_to_v6(uuid_v1())"])
def test_two_connections_in_alternation_rise_strictly(server, db, call):
    pair = [db, server.create_database()]
    assert rising(connection.value(f"SELECT {call}") for connection in pair * 1000)


def test_ten_million_ids_in_one_statement_rise_within_the_lead(new_server):
    db = new_server({"pg_idgen.max_lead": "100ms"}).create_database()
    ids = generate_many(db, 10_000_000)
    assert lead(db) <= 0.1
    assert len(ids) == 10_000_000 and (numpy.diff(ids) > 0).all()


@pytest.mark.parametrize("max_lead", [0, 50])
def test_a_burst_waits_at_max_lead(new_server, max_lead):
    db = new_server({"pg_idgen.max_lead": max_lead}).create_database()
    narrow = "'epoch=2024-01-01 time=41 sequence=2'"
    furthest = db.value(f"""
        SELECT max(snowflake_time(snowflake_next({narrow}), {narrow}) - clock_timestamp())
        FROM generate_series(1, 2000)
    """)
    assert timedelta(milliseconds=max_lead - 2) < furthest <= timedelta(milliseconds=max_lead)
    assert db.value("SELECT waits > 0 AND waited > '0' FROM snowflake_status")


def test_statement_timeout_cancels_the_wait_itself(new_server):
    db = new_server({"pg_idgen.max_lead": 0}).create_database()
    # The second ID comes at the start of a second, so a third has to wait for nearly all of it.
    last = generate(db, 2, f"snowflake_next({ONE_A_SECOND})")[-1]
    db.execute("SET statement_timeout = '100ms'")
    with fails("57014"):
        generate(db, 1, f"snowflake_next({ONE_A_SECOND})")
    db.execute("RESET statement_timeout")
    assert db.value("SELECT snowflake_lastval()") == last
    db.execute("SET statement_timeout = '300ms'")
    with fails("57014"):
        generate_many(db, 10_000_000)


@pytest.mark.parametrize("preloaded", ["", "pg_idgen"])
def test_first_calls_at_the_same_moment_attach_one_state(new_server, preloaded):
    server = new_server({"shared_preload_libraries": preloaded}, fake_clock=True)
    server.create_database("shop")
    server.set_clock(T)
    for _ in range(3):
        server.stop()
        server.start()
        connections = [server.connect("shop") for _ in range(32)]
        for connection in connections:
            connection.execute("LOAD 'pg_idgen'")
        rows = together(lambda c: c.row(f"SELECT uuid_v1(), {NEXT}"), connections)
        assert len({ref.node for ref, _ in rows}) == 1
        assert len({ref.time for ref, _ in rows}) == len({id for _, id in rows}) == 32


def test_backends_of_a_preloading_server_share_no_random_stream(new_server):
    server = new_server({"shared_preload_libraries": "pg_idgen"})
    server.create_database("shop")
    connections = [server.connect("shop") for _ in range(16)]
    for call in ["uuid_v4()", "uuid_v7('2030-01-01')"]:
        assert distinct([fetch_all(c, call, 1000) for c in connections]) == 16_000


def test_a_forced_parallel_plan_never_repeats(db):
    db.execute("""
        CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 100000) g;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET parallel_leader_participation = off;
    """)
    for call in UUIDS:
        query = f"CREATE TABLE made AS SELECT {call} AS id FROM t"
        plan = "\n".join(db.column(f"EXPLAIN (ANALYZE, VERBOSE) {query}"))
        assert "Workers Launched: 2" in plan
        assert re.search(r"Parallel Seq Scan.*\n *Output: uuid_v", plan)
        assert db.value("SELECT count(DISTINCT id) FROM made") == 100_000
        db.execute("DROP TABLE made")
    assert "Gather" not in "".join(db.column(f"EXPLAIN SELECT {NEXT} FROM t"))


@pytest.fixture
def pooled(server, db):
    """Makes connections to `db` through PgBouncer, which has two server connections for all."""
    with pgbouncer(server.conninfo(db.info.dbname), pool_size=2) as connect:
        yield connect


@pytest.mark.contract
def test_clients_of_a_transaction_pool_never_repeat(pooled):
    def work(client):
        return [client.row(f"SELECT {NEXT}, uuid_v7(), pg_backend_pid()") for _ in range(300)]

    results = together(work, [pooled() for _ in range(8)])
    assert all(rising(id for id, *_ in rows) for rows in results)
    ids, refs, backends = map(set, zip(*(row for rows in results for row in rows), strict=True))
    assert (len(ids), len(refs), len(backends)) == (2400, 2400, 2)


def test_shared_memory_stays_under_256_kb(new_server):
    server = new_server({"dynamic_shared_memory_type": "mmap"})
    db = server.create_database(extension=False)
    before = set((server.data / "pg_dynshmem").iterdir())
    db.execute("CREATE EXTENSION pg_idgen")
    db.execute(
        "SELECT snowflake_next(0, g, 'sonyflake'), uuid_v1() FROM generate_series(0, 9999) g"
    )
    (segment,) = set((server.data / "pg_dynshmem").iterdir()) - before
    header = db.value("SELECT allocated_size FROM pg_shmem_allocations WHERE name = 'pg_idgen'")
    assert segment.stat().st_size + header < 256_000


def test_a_backends_memory_does_not_grow_with_the_ids(db):
    def peak_after(rows):
        counts = ", ".join(f"count({call})" for call in [NEXT, *UUIDS, "uuid_v5('dns', g::text)"])
        db.execute(f"""
            SELECT {counts}, count(snowflake_decode(g)), count(uuid_decode(uuid_v1()))
            FROM (SELECT generate_series(1, {rows}) g) t
        """)
        db.execute(
            f"DO $$ BEGIN FOR i IN 1..{rows // 20} LOOP PERFORM {NEXT}; COMMIT; END LOOP; END $$"
        )
        status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1])

    warm = peak_after(10_000)
    assert peak_after(1_000_000) - warm < 1000
