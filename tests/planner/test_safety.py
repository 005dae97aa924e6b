"""The rewrites leave results, privileges and the rest of the planner as they were."""

import pytest

from tests.planner.helpers import HOUR, TIME, assert_same_rows, plan
from tests.support import fails

BEFORE_TEN = "< '2024-01-01 00:10'"


@pytest.fixture
def reader(keys):
    """Readies the role `reader`, to which the private schema is closed."""
    keys.execute("""
        CREATE ROLE reader;
        GRANT SELECT ON events TO reader;
        REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC;
    """)


def test_retention_by_the_time_spares_keys_of_other_versions(keys):
    keys.execute("""
        INSERT INTO visits SELECT uuid_v4(), -1 FROM generate_series(1, 3000);
        INSERT INTO visits VALUES ('00000000-0000-4000-8000-000000000000', -1);
    """)
    assert keys.value("SELECT min(n) FROM visits WHERE id < uuid_v7_floor('2024-01-02')") == -1
    delete = "DELETE FROM visits WHERE uuid_v7_time(id) < '2024-01-02' RETURNING n"
    assert "visits_pkey" in plan(keys, delete)
    assert sorted(keys.column(delete)) == list(range(1440))


def test_numbers_outside_the_layout_never_match(keys):
    keys.execute("CREATE TABLE t (id bigint PRIMARY KEY)")
    keys.execute(f"INSERT INTO t VALUES (-1), (0), ({2**53 - 1}), ({2**53})")
    for condition in ["< 'infinity'", "> '-infinity'"]:
        query = f"SELECT id FROM t WHERE snowflake_time(id, 'js53') {condition} ORDER BY id"
        assert keys.column(query) == [0, 2**53 - 1]
    with fails("22023"):
        keys.execute(f"SELECT {TIME} FROM t")


def test_dates_and_timestamps_that_no_timestamptz_can_hold(keys):
    for zone, condition, count in [
        ("UTC", "< date '5874897-12-31'", 20000),
        ("UTC", "> date '5874897-12-31'", 0),
        ("America/New_York", "< timestamp '294276-12-31 23:59'", 20000),
        ("Asia/Tokyo", "> timestamp '4714-11-24 00:00 BC'", 20000),
        ("Asia/Tokyo", "> date '4714-11-24 BC'", 20000),
    ]:
        keys.execute(f"SET TimeZone = '{zone}'")
        query = f"SELECT count(*) FROM events WHERE {TIME} {condition}"
        assert "as_timestamptz" in plan(keys, query)
        assert keys.value(query) == count


def test_a_cached_plan_follows_the_time_zone(keys):
    keys.execute(f"PREPARE p AS SELECT count(*) FROM events WHERE {TIME} < date '2024-01-02'")
    assert keys.value("EXECUTE p") == 24 * 60
    keys.execute("SET TimeZone = 'Asia/Tokyo'")
    assert keys.value("EXECUTE p") == 15 * 60


def test_the_private_schema_may_be_closed(keys, reader):
    keys.execute("SET ROLE reader")
    query = f"SELECT n FROM events WHERE {TIME} < date '2024-01-02' ORDER BY n"
    assert "events_pkey" in plan(keys, query)
    assert_same_rows(keys, query, 1440)


def test_a_private_function_that_is_revoked_costs_only_speed(keys, reader):
    keys.execute(f"PREPARE p AS SELECT count(*) FROM events WHERE {TIME} < date '2024-01-02'")
    keys.execute("SET ROLE reader; EXECUTE p; RESET ROLE")
    keys.execute("REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA idgen_private FROM PUBLIC")
    assert "Index Cond" in plan(keys, "EXECUTE p")
    keys.execute("SET ROLE reader")
    assert keys.value("EXECUTE p") == 1440


@pytest.mark.parametrize("rest", [f"WHERE {TIME} {HOUR}", f"ORDER BY {TIME} LIMIT 1"])
def test_a_cached_plan_does_not_outlive_the_right_to_the_function(keys, reader, rest):
    keys.execute(f"PREPARE p AS SELECT n FROM events {rest}; EXECUTE p")
    keys.execute("REVOKE EXECUTE ON FUNCTION snowflake_time(bigint) FROM PUBLIC")
    keys.execute("EXECUTE p; SET ROLE reader")
    with fails("42501", "snowflake_time"):
        keys.execute("EXECUTE p")


def test_row_level_security_hides_its_rows_from_an_index_scan(keys, reader):
    keys.execute("""
        ALTER TABLE events ENABLE ROW LEVEL SECURITY;
        CREATE POLICY even ON events USING (n % 2 = 0);
        SET ROLE reader;
    """)
    query = f"SELECT n FROM events WHERE {TIME} {BEFORE_TEN} ORDER BY {TIME}"
    assert "Index Cond" in plan(keys, query)
    assert keys.column(query) == [0, 2, 4, 6, 8]


def test_a_security_barrier_is_not_crossed(keys):
    keys.execute(f"""
        CREATE VIEW even WITH (security_barrier) AS
            SELECT * FROM events WHERE n % 2 = 0 AND {TIME} {BEFORE_TEN}
    """)
    query = f"SELECT n FROM even WHERE {TIME} > '2024-01-01 00:05' ORDER BY n"
    outside, inside = plan(keys, query).split("on events", 1)
    assert "snowflake_time(even.id) >" in outside and "Index Cond" in inside
    assert keys.column(query) == [6, 8]


def test_merge(keys, server):
    if server.major < 15:
        pytest.skip("MERGE came with PostgreSQL 15")
    merge = f"""
        MERGE INTO events e USING (SELECT * FROM minutes WHERE n < 20) m
        ON e.n = m.n AND {TIME} {BEFORE_TEN}
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (m.n, -1)
    """
    assert "events_pkey" in plan(keys, merge)
    keys.execute(merge)
    assert keys.row("SELECT count(*), count(*) FILTER (WHERE n < 0) FROM events") == (20000, 10)


def test_cursors_scroll_and_update(keys):
    newest = f"SELECT n FROM events WHERE {TIME} {BEFORE_TEN} ORDER BY {TIME} DESC"
    keys.execute(f"DECLARE back SCROLL CURSOR FOR {newest}; MOVE LAST IN back")
    assert keys.rows("FETCH BACKWARD 2 FROM back") == [(1,), (2,)]
    keys.execute(f"DECLARE locking CURSOR FOR {newest} FOR UPDATE; MOVE 2 IN locking")
    assert keys.value("DELETE FROM events WHERE CURRENT OF locking RETURNING n") == 8


def test_the_hidden_sort_column_stays_hidden(keys):
    newest = f"SELECT n FROM events ORDER BY {TIME} DESC LIMIT 1"
    keys.execute(f"""
        CREATE TABLE copied AS {newest};
        INSERT INTO copied {newest};
        CREATE FUNCTION newest() RETURNS SETOF int LANGUAGE sql AS '{newest}';
    """)
    assert keys.rows("TABLE copied UNION ALL SELECT newest()") == [(19999,)] * 3


def test_parallel_workers_compute_the_bounds(keys):
    keys.execute("""
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0;
        SET parallel_leader_participation = off;
    """)
    query = f"SELECT count(n) FROM parted WHERE {TIME} >= date '2024-01-02'"
    assert "Gather" in plan(keys, query) and "snowflake_from" in plan(keys, query)
    assert keys.value(query) == 20000 - 1440


def test_commands_that_borrow_the_planner(keys):
    keys.execute(f"""
        CREATE INDEX by_time ON events ({TIME});
        CREATE INDEX ON events (n) WHERE {TIME} {HOUR};
        CLUSTER events USING by_time;
        ALTER TABLE events ADD CHECK ({TIME} > '2020-01-01'),
            ADD at timestamptz GENERATED ALWAYS AS ({TIME}) STORED;
        CREATE STATISTICS of_time ON ({TIME}) FROM events;
        ANALYZE events;
    """)
    assert_same_rows(keys, f"SELECT n FROM events WHERE {TIME} {HOUR} ORDER BY n", 60)


@pytest.mark.parametrize("table", ["far", "spread", "united"])
def test_a_foreign_server_is_sent_no_private_function(keys, server, filled, table):
    keys.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
            host '{server.folder}', port '{server.settings["port"]}', dbname '{filled}',
            extensions 'pg_idgen', use_remote_estimate 'on');
        CREATE USER MAPPING FOR postgres SERVER other OPTIONS (user 'postgres');
        CREATE TABLE spread (id bigint, n int) PARTITION BY RANGE (id);
        CREATE FOREIGN TABLE far PARTITION OF spread DEFAULT
            SERVER other OPTIONS (table_name 'events');
        CREATE VIEW united AS TABLE far UNION ALL TABLE late;
        SET plan_cache_mode = force_generic_plan;
        PREPARE p(timestamptz) AS SELECT n FROM {table} WHERE {TIME} < $1;
    """)

    def sent(query):
        lines = keys.column(f"EXPLAIN (VERBOSE) {query}")
        return " ".join(line for line in lines if "Remote SQL" in line)

    assert "(id <= " in sent(f"SELECT n FROM {table} WHERE {TIME} {BEFORE_TEN}")
    generic = "EXECUTE p('2024-01-01 00:10')"
    assert "snowflake_time" in sent(generic) and "idgen_private" not in sent(generic)
    assert len(keys.rows(generic)) == 10
    keys.execute(f"""
        PREPARE in_layout(snowflake_layout) AS
        SELECT n FROM {table} WHERE snowflake_time(id, $1) >= now() - interval '1 day'
    """)
    assert "idgen_private" not in sent("EXECUTE in_layout('twitter')")
    joined = sent(f"""
        SELECT FROM events e, {table} f
        WHERE e.id = 5 AND snowflake_time(e.id) > snowflake_time(f.id)
    """)
    assert joined and "idgen_private" not in joined
