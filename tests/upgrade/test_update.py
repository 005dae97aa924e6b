"""ALTER EXTENSION UPDATE itself: who runs it, what runs beside it, and what it keeps."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.harness.process import ROOT, wait_until
from tests.support import NEXT, fails, generate, rising, schema_of, visitor
from tests.upgrade.helpers import (
    CURRENT,
    MEMBERS,
    NAME,
    UPDATE,
    assert_page_runs,
    assert_rise_in_turns,
    privileges,
    version,
)

VIEWS = {
    "keys": f"SELECT (snowflake_decode({NEXT})).worker, uuid_time(uuid_v7()) IS NULL AS timeless",
    "names": "SELECT uuid_v5('dns', 'a'), snowflake_time(1, 'discord'), d.*"
    " FROM uuid_decode(uuid_v3('url', 'a')) d",
    "layouts": "SELECT l = 'js53' AS same, l <> 'js53' AS other"
    " FROM (SELECT 'js53'::snowflake_layout) t (l)",
    "health": "SELECT state, pg_typeof(s)::text FROM snowflake_status s",
}
DEFAULT_PRIVILEGES = {
    "closed": "REVOKE ALL ON FUNCTIONS FROM PUBLIC; REVOKE ALL ON TYPES FROM PUBLIC",
    "open": "; ".join(
        f"GRANT ALL ON {kind} TO visitor"
        for kind in ("FUNCTIONS", "TYPES", "TABLES", "SEQUENCES", "SCHEMAS")
    ),
}


def kept(db):
    """The extension's objects, less the private ones in SQL, which the update makes anew."""
    query = f"""
        SELECT {NAME} FROM {MEMBERS}
        WHERE (object.schema = 'idgen_private' AND object.type IN ('function', 'type')) IS NOT TRUE
           OR EXISTS (SELECT FROM pg_proc WHERE oid = objid AND probin IS NOT NULL)
    """
    return set(db.column(query))


@pytest.mark.parametrize("user", ["shop", "postgres"], ids=["owner", "superuser"])
def test_an_update_under_load_fails_no_insert_and_gives_a_fresh_installs_schema(shop, user):
    shop.install()
    connections = [shop.new_connection(), shop.new_connection()]
    connections[0].execute(f"""
        CREATE TABLE t (
            id bigint PRIMARY KEY DEFAULT {NEXT},
            v6 uuid UNIQUE DEFAULT uuid_v6(),
            v7 uuid UNIQUE DEFAULT uuid_v7()
        )
    """)
    inserted, done = [[], []], Event()

    def insert(db, rows):
        while not done.is_set():
            rows += db.rows("INSERT INTO t SELECT FROM generate_series(1, 20) RETURNING *")
            db.execute("SELECT * FROM snowflake_status")

    def wait_for_inserts():
        for work, rows in zip(load, inserted, strict=True):
            goal = len(rows) + 200
            wait_until(lambda w=work, r=rows, g=goal: w.done() or len(r) > g, "inserts", 30)

    with ThreadPoolExecutor(2) as pool:
        load = [pool.submit(insert, *each) for each in zip(connections, inserted, strict=True)]
        try:
            wait_for_inserts()
            shop.update(user)
            wait_for_inserts()
        finally:
            done.set()
    for work, rows in zip(load, inserted, strict=True):
        work.result()
        assert all(map(rising, zip(*rows, strict=True)))

    connections[0].execute("DROP TABLE t")
    shop.fresh_database().close()
    shop.server.connect("fresh", "shop").execute("CREATE EXTENSION pg_idgen")
    assert schema_of(shop.server, "shop") == schema_of(shop.server, "fresh")
    assert_page_runs(shop.server, ROOT / "README.md", "shop")


def test_an_uncommitted_update_blocks_no_generator_and_rolls_back_whole(shop):
    connections = shop.side_by_side()
    before = schema_of(shop.server, "shop")
    updater = shop.connect()
    with updater.transaction(force_rollback=True):
        updater.execute(UPDATE)
        assert version(updater) == CURRENT != shop.release
        for db in connections:
            db.execute("SET lock_timeout = '10s'")
        assert_rise_in_turns(connections)
    assert schema_of(shop.server, "shop") == before
    assert_rise_in_turns(connections)


def test_an_update_from_an_old_connection_changes_nothing(shop):
    old, _ = shop.side_by_side()
    before = schema_of(shop.server, "shop")
    with fails("42883", "pg_idgen.so"):
        old.execute(UPDATE)
    assert schema_of(shop.server, "shop") == before
    assert rising(generate(old, 2))


def test_an_ordinary_role_cannot_update(shop):
    shop.install()
    db = visitor(shop.server, "shop")
    with fails("42501", "owner of extension"):
        db.execute(UPDATE)


def test_the_update_keeps_users_grants_and_revokes_and_so_does_a_dump(shop):
    db, admin = visitor(shop.server, "shop"), shop.connect("postgres")
    names, installed = kept(admin), privileges(admin)
    admin.execute("""
        REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC;
        GRANT USAGE ON SCHEMA idgen_private TO shop;
        REVOKE SELECT ON SEQUENCE idgen_private.mark FROM PUBLIC;
        GRANT SELECT ON SEQUENCE idgen_private.mark TO shop;
        REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public, idgen_private FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION snowflake_next(int, int) TO visitor WITH GRANT OPTION;
        REVOKE USAGE ON TYPE snowflake_layout FROM PUBLIC;
        REVOKE SELECT ON snowflake_status FROM PUBLIC;
        GRANT SELECT ON snowflake_status TO shop;
    """)
    before = privileges(admin)
    assert installed - before and before - installed
    shop.install()
    shop.update()

    assert "public.snowflake_convert" in {name.split("(")[0] for name in names}
    assert {each for each in privileges(admin) if each[0] in names} == {
        each for each in before if each[0] in names
    }
    assert rising(generate(db, 2))
    for refused in ["uuid_v4()", "* FROM snowflake_status", "* FROM idgen_private.mark"]:
        with fails("42501"):
            db.execute(f"SELECT {refused}")

    # A GRANT in the script would record the user's changes as the extension's own, and a dump
    # leaves those out.
    copy = shop.fresh_database()
    dump = shop.server.run("pg_dump", "shop")
    shop.server.run_sql(dump, "fresh")
    assert privileges(copy) == privileges(admin)


def test_the_update_keeps_views_and_every_object_that_one_could_depend_on(shop):
    def results(db):
        return {name: db.rows(f"SELECT * FROM {name}") for name in VIEWS}

    db = shop.connect()
    for name, query in VIEWS.items():
        db.execute(f"CREATE VIEW {name} AS {query}")
    public_objects = """
        SELECT tableoid, oid FROM pg_proc WHERE pronamespace = 'public'::regnamespace
        UNION SELECT tableoid, oid FROM pg_operator WHERE oprnamespace = 'public'::regnamespace
        UNION SELECT tableoid, oid FROM pg_type WHERE typnamespace = 'public'::regnamespace
        UNION SELECT tableoid, oid FROM pg_class WHERE relnamespace = 'public'::regnamespace
    """
    before, objects = results(db), set(db.rows(public_objects))
    shop.install()
    shop.update()
    db = shop.new_connection()
    assert results(db) == before
    assert objects <= set(db.rows(public_objects))


@pytest.mark.parametrize("defaults", DEFAULT_PRIVILEGES)
def test_new_objects_get_a_fresh_installs_privileges_whatever_the_defaults(shop, defaults):
    visitor(shop.server, "shop")
    updated, fresh = shop.connect("postgres"), shop.fresh_database()
    old, before = kept(updated), privileges(updated)
    for db in (updated, fresh):
        for rule in DEFAULT_PRIVILEGES[defaults].split("; "):
            db.execute(f"ALTER DEFAULT PRIVILEGES FOR ROLE postgres, shop {rule}")
    shop.install()
    shop.update()
    fresh.execute("CREATE EXTENSION pg_idgen")

    old &= kept(updated)
    added = set(updated.column(f"SELECT {NAME} FROM {MEMBERS}")) - old
    before = {each for each in before if each[0] in old}
    expected = {each for each in privileges(fresh) if each[0] in added}
    assert expected, "the update adds no object that has privileges"
    assert privileges(updated) == before | expected

    plain = shop.server.create_database()
    public = {each for each in privileges(plain) if each[1] == "PUBLIC"}
    assert {each for each in privileges(updated) if each[1] == "PUBLIC"} == public
