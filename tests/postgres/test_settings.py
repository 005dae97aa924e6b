"""The settings: how their values are spelled, and that they survive the library's loading."""

import pytest

from tests.support import fails

# PL/pgSQL looks a function up as it first runs it, which here is inside the parallel query.
SETUP = """
    CREATE TABLE t AS SELECT generate_series(1, 100);
    CREATE FUNCTION settings() RETURNS text LANGUAGE plpgsql PARALLEL SAFE AS $$
    BEGIN
        RETURN concat_ws(' ', (uuid_decode(uuid_v1())).node, current_setting('pg_idgen.dc'),
                         current_setting('pg_idgen.worker'), current_setting('pg_idgen.max_lead'),
                         current_setting('pg_idgen.max_clock_skew'));
    END $$
"""
SETTINGS = {
    "pg_idgen.uuid_node": "08:00:2b:01:02:03",
    "pg_idgen.dc": "2",
    "pg_idgen.worker": "4",
    "pg_idgen.max_lead": "5s",
    "pg_idgen.max_clock_skew": "3d",
}
PARALLEL = {
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "parallel_leader_participation": "off",
}


@pytest.mark.parametrize("source", ["file", "ALTER DATABASE shop SET", "SET"])
def test_settings_survive_a_first_call_inside_a_parallel_query(new_server, source):
    server = new_server(PARALLEL | (SETTINGS if source == "file" else {}))
    commands = "; ".join(f"{source} {name} = '{value}'" for name, value in SETTINGS.items())
    admin = server.create_database("shop")
    admin.execute(SETUP)
    if source.startswith("ALTER"):
        admin.execute(commands)

    # With no worker to be had, the leader runs the parallel plan itself.
    for workers in (0, 2):
        db, warnings = server.connect("shop"), []
        db.add_notice_handler(lambda notice, seen=warnings: seen.append(notice.message_primary))
        db.execute(f"SET max_parallel_workers = {workers}")
        if source == "SET":
            db.execute(commands)
        query = "SELECT settings() FROM t"
        assert db.column(f"EXPLAIN {query}")[0].startswith("Gather")
        assert set(db.column(query)) == {" ".join(SETTINGS.values())}
        assert db.row("SELECT dc, worker FROM snowflake_decode(snowflake_next())") == (2, 4)
        assert warnings == []


def test_values_are_spelled_as_for_any_setting(db):
    db.execute("SET pg_idgen.max_clock_skew = '2d'; SET pg_idgen.worker = '010'")
    assert db.value("SHOW pg_idgen.worker") == "8"
    with fails("22023", '"1 day"'):
        db.execute("SET pg_idgen.max_clock_skew = '1 day'")
