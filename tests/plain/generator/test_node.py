"""The stored node belongs to its database."""

from datetime import timedelta

import pytest

from tests.check.findings import expect, follow_hints
from tests.harness import plain as edition
from tests.support import T, fails, generate, generate_many, visitor

SHOP = """
    SELECT snowflake_configure(1, 3);
    CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next())
"""
NODE = "SELECT dc, worker FROM snowflake_decode(snowflake_next())"
SEALED = """
    SELECT (SELECT last_value FROM idgen_private.live_node) # idgen_private.database_key()
           = (SELECT last_value FROM idgen_private.node)
"""


@pytest.fixture
def source(new_server):
    server = new_server()
    with server.create_database() as db:
        db.execute(f"{SHOP}; INSERT INTO t DEFAULT VALUES")
    return server


def restored(server, *options):
    db = edition.empty_database(server, "copy")
    server.run_sql(server.run("pg_dump", *options, "shop"), "copy", edition.OWNER)
    return db


@pytest.mark.parametrize("how", ["dump", "schema", "template", "dump on a twin"])
def test_a_copy_has_no_node_until_it_is_given_one(source, new_server, how):
    if how == "template":
        db = edition.empty_database(source, "copy", "TEMPLATE shop")
    elif how == "dump on a twin":
        # Its database has the same OID, and once had the same token.
        twin = new_server()
        dump = source.run("pg_dump", "--clean", "shop")
        twin.create_database().execute(SHOP)
        twin.run_sql(dump, "shop", edition.OWNER)
        db = twin.create_database()
    else:
        db = restored(source, *(["--schema-only"] if how == "schema" else []))

    # A tick that a constant pair has opened must not let the stored node through either.
    for call in ["snowflake_next()", "snowflake_next(2, 2) + snowflake_next('discord')"]:
        with fails("55000", "pg_idgen.dc is not set", "snowflake_configure"):
            generate(db, 1, call)
    assert db.row("SELECT dc, worker FROM snowflake_configure()") == (-1, -1)
    expect(db, ("error", "public.t.id", "snowflake_configure"))

    db.execute("SELECT snowflake_configure(1, 4)")
    assert db.row(NODE) == (1, 4)
    assert source.create_database().row(NODE) == (1, 3)


@pytest.mark.parametrize("own", [(2, 7), None])
def test_a_data_only_restore_leaves_the_node_as_it_was(source, own):
    db = source.create_database("live")
    db.execute("CREATE TABLE t (id bigint)")
    if own:
        db.execute("SELECT snowflake_configure(%s, %s)", own)
        assert db.row(NODE) == own
    source.run_sql(source.run("pg_dump", "--data-only", "shop"), "live", edition.OWNER)
    if own:
        assert visitor(source, "live").row(NODE) == db.row(NODE) == own
        assert db.value(SEALED)
    else:
        with fails("55000", "not set"):
            db.execute(NODE)


def test_a_data_only_restore_after_a_burst_repeats_nothing(new_server):
    server = new_server()
    db = server.create_database()
    # Two IDs a tick, so that a burst could borrow.
    call = "snowflake_next(0, 1, 'epoch=2025-01-01 time=41 worker=4 sequence=1')"
    generate(db, 1, call)
    dump = server.run("pg_dump", "--data-only", "shop")
    before = generate_many(db, 1800, call)
    server.run_sql(dump, "shop", edition.OWNER)
    assert generate(db, 1, call)[0] > before.max()


def test_the_node_outlasts_a_crash_a_rollback_a_rename_a_refresh_and_an_update(source):
    db = source.create_database()
    key = db.value("SELECT idgen_private.database_key()")
    with db.transaction(force_rollback=True):
        db.execute("SELECT snowflake_configure(1, 5)")
    db.execute("REFRESH MATERIALIZED VIEW idgen_private.token")
    edition.install(db)
    source.crash()
    source.start().connect().execute("ALTER DATABASE shop RENAME TO store")
    db = source.connect("store")
    assert db.row(NODE) == (1, 5) and db.value("SELECT idgen_private.database_key()") == key


def test_the_check_asks_for_a_node_that_was_rolled_back_to_be_committed(source):
    db = source.create_database()
    with db.transaction(force_rollback=True):
        db.execute("SELECT snowflake_configure(1, 5)")
    assert db.rows("SELECT severity, object FROM snowflake_check()") == [("error", "node")]
    follow_hints(db)
    source.crash()
    db = source.start().connect("shop")
    assert db.row(NODE) == (1, 5) and db.rows("SELECT * FROM snowflake_check()") == []


@pytest.mark.parametrize("change", ["AS bigint", "SET LOGGED"])
def test_a_crash_brings_back_no_node_from_before_an_alter_sequence(source, change):
    """After pg_upgrade from PostgreSQL 14, the sequences are logged until the file runs again."""
    if change == "SET LOGGED" and source.major < 15:
        pytest.skip("unlogged sequences came with PostgreSQL 15")
    db = source.create_database()
    db.execute(f"ALTER SEQUENCE idgen_private.live_node {change}")
    edition.install(db)
    db.execute("SELECT snowflake_configure(1, 5)")
    source.crash()
    assert source.start().connect("shop").row(NODE) == (1, 5)


def test_an_open_configure_holds_up_no_new_connection_nor_waits_for_an_open_generate(source):
    generating, db = source.create_database(), source.create_database()
    generating.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert generating.row(NODE) == (1, 3)
    db.execute("SET lock_timeout = '5s'; BEGIN; SELECT snowflake_configure(1, 4)")
    late = source.connect("shop", options="-c lock_timeout=5s")
    assert late.row(NODE) == generating.row(NODE) == (1, 4)


def test_an_owner_without_temporary_tables_configures(source):
    db = source.create_database()
    db.execute(f"REVOKE TEMPORARY ON DATABASE shop FROM PUBLIC, {edition.OWNER}")
    db.execute("SELECT snowflake_configure(1, 4)")
    assert db.row(NODE) == (1, 4)


@pytest.mark.parametrize("release", ["0.2.0"])
def test_the_node_of_0_2_0_outlasts_the_update_and_then_stays_behind(faked, released_tree):
    db = edition.empty_database(faked, "old")
    db.execute((released_tree / "sql/pg_idgen_plain.sql").read_bytes())
    app, backup = visitor(faked, "old"), visitor(faked, "old", "backup")
    db.execute(f"""
        {SHOP}; GRANT SELECT ON ALL SEQUENCES IN SCHEMA idgen_private TO backup;
        GRANT SELECT ON t TO backup; ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO visitor
    """)
    faked.set_clock(T)
    backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    assert app.row(NODE) == (1, 3)

    edition.install(db)

    faked.set_clock(T + timedelta(seconds=1))
    assert app.row(NODE) == backup.row(NODE) == (1, 3)
    with fails("42501"):
        app.execute("SELECT setval('idgen_private.live_node', 0)")
    copy = edition.empty_database(faked, "copy")
    faked.run_sql(faked.run("pg_dump", "-U", "backup", "old"), "copy", edition.OWNER)
    with fails("55000", "not set"):
        copy.execute(NODE)
