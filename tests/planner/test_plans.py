"""Queries on a key's time, as people write them, use the key's index."""

import re

import pytest

from tests.planner.helpers import HOUR, TIME, assert_same_rows, estimate, plan

KEYS = [
    ("events", TIME),
    ("events", "snowflake_time(id, 'twitter')"),
    ("visits", "uuid_v7_time(id)"),
]


@pytest.mark.parametrize(("table", "time"), KEYS)
def test_each_comparison_is_an_index_condition(keys, table, time):
    for condition, count in {
        "{} < '2024-01-01 00:10'": 10,
        "{} <= '2024-01-01 00:10'": 11,
        "{} = '2024-01-01 00:10'": 1,
        "{} = '2024-01-01 00:10:00.000001'": 0,
        "{} >= '2024-01-14 21:10'": 10,
        "{} > '2024-01-14 21:10'": 9,
        "'2024-01-01 00:10' > {}": 10,
        "{} " + HOUR: 60,
        "{} <= date '2024-01-01'": 1,
        "{} < timestamp '2024-01-01 00:10'": 10,
        "{} > now() - interval '1 day'": 0,
        "{0} < '2024-01-01 00:10' OR {0} " + HOUR: 70,
    }.items():
        query = f"SELECT n FROM {table} WHERE {condition.format(time)} ORDER BY n"
        assert "Index Cond: ((id " in plan(keys, query).replace("Cond: (id", "Cond: ((id"), query
        assert_same_rows(keys, query, count)


def test_a_plan_is_that_of_the_hand_written_bounds(keys):
    natural = f"{TIME} >= '2024-01-03' AND {TIME} < '2024-01-04'"
    by_hand = "id >= snowflake_floor('2024-01-03') AND id <= snowflake_floor('2024-01-04') - 1"
    plans = [keys.column(f"EXPLAIN SELECT * FROM events WHERE {it}") for it in (natural, by_hand)]
    assert plans[0] == plans[1]


def test_the_setting_turns_it_off(keys):
    keys.execute("SET pg_idgen.time_bounds = off")
    assert "Index" not in plan(keys, f"SELECT n FROM events WHERE {TIME} {HOUR} ORDER BY {TIME}")


@pytest.mark.parametrize(
    "query",
    [
        f"UPDATE events SET n = 0 WHERE {TIME} {HOUR}",
        f"DELETE FROM events WHERE {TIME} {HOUR}",
        f"SELECT * FROM dated WHERE at {HOUR}",
        f"SELECT * FROM every WHERE {TIME} {HOUR}",
        f"SELECT * FROM (SELECT DISTINCT id, n FROM events) e WHERE {TIME} {HOUR}",
        f"SELECT * FROM (VALUES (1)) v LEFT JOIN events ON {TIME} {HOUR}",
        f"SELECT * FROM (SELECT at FROM minutes LIMIT 2) m JOIN events ON {TIME} BETWEEN at AND at",
        f"SELECT * FROM events WHERE {TIME} > (SELECT max(at) FROM minutes) AND {TIME} < now()",
        f"SELECT max({TIME}) FROM events",
        "SELECT min(uuid_v7_time(id)) FROM visits",
    ],
)
def test_other_statements_views_and_joins(keys, query):
    keys.execute(f"""
        CREATE VIEW dated AS SELECT n, {TIME} AS at FROM events;
        CREATE VIEW every AS TABLE events UNION ALL TABLE parted;
    """)
    assert "Seq Scan" not in plan(keys, query)


def test_partitions_are_pruned_when_planning_and_in_a_generic_plan(keys):
    assert "late" not in plan(keys, f"SELECT * FROM parted WHERE {TIME} < '2024-01-08'")
    assert "early" not in plan(keys, f"SELECT * FROM parted WHERE {TIME} >= '2024-01-08'")
    keys.execute(f"""
        SET plan_cache_mode = force_generic_plan;
        PREPARE p(timestamptz, date) AS SELECT * FROM parted WHERE {TIME} >= $1 AND {TIME} < $2;
    """)
    generic = plan(keys, "EXECUTE p('2024-01-07 23:00', '2024-01-08')")
    assert "Subplans Removed: 1" in generic and "early_pkey" in generic
    assert len(keys.rows("EXECUTE p('2024-01-07 23:00', '2024-01-08')")) == 60


@pytest.mark.parametrize(
    "rest",
    [
        f"events ORDER BY {TIME} DESC",
        f"events ORDER BY {TIME}, id",
        f"parted ORDER BY {TIME} DESC",
        "visits WHERE uuid_v7_time(id) < now() ORDER BY uuid_v7_time(id) DESC",
    ],
)
def test_order_by_the_time_reads_the_index_in_order(keys, rest):
    query = f"SELECT n FROM {rest} LIMIT 10"
    assert "Sort" not in plan(keys, query)
    assert_same_rows(keys, query, 10)


def test_two_sorts_may_share_one_hidden_column(keys):
    query = f"SELECT n FROM events ORDER BY {TIME} DESC NULLS LAST, {TIME} LIMIT 3"
    assert keys.column(query) == [19999, 19998, 19997]


def test_a_users_own_indexes_are_still_chosen(keys):
    keys.execute(f"CREATE INDEX leading_time ON events ({TIME}); ANALYZE events")
    assert "leading_time" in plan(keys, f"SELECT * FROM events WHERE {TIME} {HOUR}")
    assert "leading_time" in plan(keys, f"SELECT * FROM events ORDER BY {TIME} LIMIT 1")

    keys.execute(f"DROP INDEX leading_time; CREATE INDEX second_time ON events ((n % 7), {TIME})")
    keys.execute("ANALYZE events")
    latest = f"SELECT * FROM events WHERE n % 7 = 1 AND {TIME} < now() ORDER BY {TIME} DESC LIMIT 1"
    assert "second_time" in plan(keys, latest) and "Sort" not in plan(keys, latest)
    assert "events_pkey" in plan(keys, f"SELECT * FROM events WHERE {TIME} {HOUR}")


@pytest.mark.parametrize("elsewhere", [0, 1, 101])
@pytest.mark.parametrize("indexed", ["parted", "late", "late_leaf"])
def test_an_index_on_the_time_is_found_at_any_depth(keys, indexed, elsewhere):
    keys.execute("""
        DROP TABLE late;
        CREATE TABLE late PARTITION OF parted
            FOR VALUES FROM (snowflake_floor('2024-01-08')) TO (MAXVALUE) PARTITION BY RANGE (id);
        CREATE TABLE late_leaf PARTITION OF late DEFAULT;
        CREATE TABLE unrelated (id bigint) PARTITION BY RANGE (id);
    """)
    for number in range(elsewhere):
        keys.execute(f"CREATE TABLE t{number} (id bigint); CREATE INDEX ON t{number} ({TIME})")
    keys.execute(f"CREATE INDEX ON unrelated ({TIME})")
    queries = [f"SELECT * FROM {name} WHERE {TIME} > '2024-01-09'" for name in ("parted", "late")]
    # The condition as it was written stays in the plan only where an index could use it.
    assert ["snowflake_time" in plan(keys, query) for query in queries] == [False, False]
    keys.execute(f"CREATE INDEX ON {indexed} (n, {TIME})")
    assert ["snowflake_time" in plan(keys, query) for query in queries] == [True, True]


@pytest.mark.parametrize("index", ["", f"CREATE INDEX ON {{}} (n, {TIME})"])
@pytest.mark.parametrize("table", ["events", "parted"])
def test_row_estimates_stay_close(keys, table, index):
    keys.execute(f"{index.format(table)}; ANALYZE {table}")
    day = (
        f"SELECT * FROM {table} WHERE {TIME} >= '2024-01-07 12:00' AND {TIME} < '2024-01-08 12:00'"
    )
    assert estimate(keys, day) == pytest.approx(1440, rel=0.1)
    assert estimate(keys, f"SELECT * FROM ({day}) d, (VALUES (1), (2)) v") == pytest.approx(
        2880, rel=0.1
    )


def test_a_join_can_still_use_an_index_of_the_other_table(keys):
    keys.execute("CREATE TABLE readings AS TABLE minutes; CREATE INDEX ON readings (at)")
    keys.execute("ANALYZE readings")
    query = f"""
        SELECT r.n FROM events e JOIN readings r ON at >= {TIME} AND at < {TIME} + '3 min'
        WHERE id = snowflake_encode('2024-01-03', 1, 3, 0) ORDER BY r.n
    """
    assert "Index Cond: ((at >= snowflake_time(e.id)) AND (at < " in plan(keys, query)
    assert_same_rows(keys, query, 3)


@pytest.mark.parametrize("tables", ["events a, events b", "events b, events a"])
def test_either_side_of_a_join_of_two_times_gets_its_bounds(keys, tables):
    query = f"""
        SELECT b.n FROM {tables} WHERE a.id = snowflake_encode('2024-01-03', 1, 3, 0)
        AND snowflake_time(b.id) BETWEEN snowflake_time(a.id) AND snowflake_time(a.id) + '3 min'
        ORDER BY b.n
    """
    assert re.search(r"Index Cond: \(\(id >= .* AND \(id <= ", plan(keys, query))
    assert_same_rows(keys, query, 4)


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_bounds_do_not_change_the_estimate_of_a_join(keys, join):
    query = f"SELECT FROM minutes {join} events ON {TIME} BETWEEN at AND at + '1 min'"
    bounded = estimate(keys, query)
    assert "Index Cond" in plan(keys, query)
    keys.execute("SET pg_idgen.time_bounds = off")
    assert bounded == estimate(keys, query)


def test_a_join_gets_no_bounds_that_no_index_can_use(keys):
    keys.execute("ALTER TABLE events DROP CONSTRAINT events_pkey")
    assert "id >=" not in plan(keys, f"SELECT FROM minutes JOIN events ON {TIME} >= at")
