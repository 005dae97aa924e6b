"""Queries on a key's time, on tables that Citus has distributed."""

from tests.planner.helpers import HOUR, TIME, assert_same_rows, plan
from tests.support import fails


def fill(cluster):
    """Makes `events`, with a key for each minute from the start of 2024."""
    with cluster.connect() as db:
        db.execute("CREATE EXTENSION pg_idgen")
        db.execute("""
            CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(), n int);
            SELECT create_distributed_table('events', 'id');
            INSERT INTO events
                SELECT snowflake_encode(date '2024-01-01' + n * interval '1 min', 1, 3, 0), n
                FROM generate_series(0, 19999) n;
            CREATE TABLE here AS TABLE events;
            ALTER TABLE here ADD PRIMARY KEY (id);
        """)
        db.execute("ANALYZE events, here")


def test_each_shard_uses_its_key_and_the_results_agree(new_cluster):
    cluster = new_cluster()
    fill(cluster)
    with cluster.coordinator.connect(prepare_threshold=None) as db:
        db.execute("SET citus.explain_all_tasks = on")
        for rest, count in {
            f"WHERE {TIME} {HOUR} ORDER BY n": 60,
            f"WHERE {TIME} <= date '2024-01-01'": 1,
            f"WHERE {TIME} > now() - interval '1 day'": 0,
            f"ORDER BY {TIME} DESC LIMIT 10": 10,
        }.items():
            query = f"SELECT n FROM events {rest}"
            assert plan(db, query).count("events_pkey_") == 4, query
            assert db.rows(query) == db.rows(f"SELECT n FROM here {rest}")
            assert "here_pkey" in plan(db, f"SELECT n FROM here {rest}")
            assert_same_rows(db, f"SELECT n FROM here {rest}", count)

        joined = f"""
            SELECT count(*) FROM here h JOIN events e ON snowflake_time(h.id) < snowflake_time(e.id)
            WHERE snowflake_time(h.id) {HOUR} AND snowflake_time(e.id) {HOUR}
        """
        assert db.value(joined) == 60 * 59 // 2
        # The sixth run may take a generic plan.
        db.execute(f"PREPARE p(timestamptz) AS SELECT count(*) FROM events WHERE {TIME} < $1")
        assert [db.value(f"EXECUTE p('2024-01-01 00:0{n}')") for n in range(8)] == list(range(8))
        assert db.execute(f"DELETE FROM events WHERE {TIME} {HOUR}").rowcount == 60


def test_a_missing_layout_and_a_key_without_a_time_are_refused_on_every_node(new_cluster):
    cluster = new_cluster()
    fill(cluster)
    with cluster.coordinator.connect() as db:
        db.execute("INSERT INTO events (id, n) VALUES (7, -1)")
        with fails("22023", "id_expire"):
            db.execute(f"DELETE FROM events WHERE {TIME} < '2024-01-01 00:05Z'")
        assert db.value("SELECT id_expire('events', '1 day', 5)") == 5
        assert db.value("SELECT min(id) FROM events") == 7
        db.execute("CREATE TABLE posts (id bigint DEFAULT snowflake_next('discord'))")
        db.execute("SELECT create_distributed_table('posts', 'id')")
    for node in cluster.nodes:
        with node.connect() as db:
            for rest in ["", "WHERE id = 7"]:
                with fails("22023", "'discord'"):
                    db.execute(f"SELECT max(snowflake_time(id)) FROM posts {rest}")
