"""The stored keys are neither lost nor handed out unless their owner asks."""

import pytest

from tests.check.findings import expect, follow_hints
from tests.harness.process import wait_until
from tests.masking.helpers import GRANT, MASK, MERGE, NEW_KEY, PGCRYPTO, copy_keys, unmask
from tests.support import fails, subscribe, visitor

pytestmark = pytest.mark.contract

OPEN_DEFAULTS = """
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC;
"""


def test_only_dropping_the_schema_drops_the_keys(shop, edition):
    server, owner = shop
    owner.execute(NEW_KEY)
    issued = owner.value(MASK)
    for db in (owner, server.connect("shop")):
        for statement in [
            "DROP TABLE idgen_keys.mask",
            "DROP TABLE idgen_keys.mask" + " CASCADE" * (edition == "extension"),
            "DROP VIEW IF EXISTS idgen_keys.every_key; DROP TABLE idgen_keys.mask",
            "ALTER TABLE idgen_keys.mask DROP key",
            # As migra writes it.
            'SET check_function_bodies = off; drop table "idgen_keys"."mask"',
            'alter table "idgen_keys"."mask" drop constraint "mask_pkey"'
            + '; drop table "idgen_keys"."mask"' * (edition == "plain"),
            "DROP SCHEMA idgen_keys",
        ]:
            with fails("2BP01", "idgen_keys"):
                db.execute(statement)
    assert unmask(owner, issued) == [7]
    owner.execute("CREATE TABLE mask (key int); ALTER TABLE mask DROP key; DROP TABLE mask")
    owner.execute("DROP SCHEMA idgen_keys CASCADE")


def test_a_dump_that_cleans_first_still_restores(shop):
    server, owner = shop
    owner.execute(NEW_KEY)
    issued = owner.value(MASK)
    server.run_sql(server.run("pg_dump", "--clean", "shop"), "shop")
    assert unmask(owner, issued) == [7]
    server.create_database("empty", "OWNER shop", extension=False)
    server.run_sql(server.run("pg_dump", "--clean", "--if-exists", "shop"), "empty")
    assert unmask(server.connect("empty"), issued) == [7]


def test_an_empty_schema_that_a_tool_has_made_takes_the_first_key(shop):
    _, owner = shop
    owner.execute(f"CREATE SCHEMA idgen_keys; {NEW_KEY}")
    assert unmask(owner, owner.value(MASK)) == [7]
    expect(owner)


def test_a_check_that_a_restore_would_run_before_the_keys_are_there_is_a_finding(shop):
    server, owner = shop
    owner.execute(f"""
        {NEW_KEY};
        CREATE SCHEMA api;
        CREATE DOMAIN api.ord AS text CHECK (id_unmask(VALUE, 'ord') IS NOT NULL);
        CREATE TABLE api.t (id bigint, shown api.ord CHECK (shown = id_mask(id, 'ord')));
        INSERT INTO api.t VALUES (7, id_mask(7, 'ord'));
    """)
    expect(owner, ("error", "api.ord", "leaves its rows out"), ("error", "api.t", "t_check"))
    follow_hints(owner)
    expect(owner)
    server.create_database("restored", "OWNER shop", extension=False)
    server.run_sql(server.run("pg_dump", "shop"), "restored")
    assert server.connect("restored").rows("TABLE api.t") == owner.rows("TABLE api.t")


def test_a_role_needs_a_grant_which_the_hint_gives_and_a_dump_keeps(shop):
    server, owner = shop
    guest = visitor(server, "shop")
    owner.execute(NEW_KEY)
    issued = owner.value(MASK)
    for query in [MASK, f"SELECT id_unmask('{issued}', 'ord')"]:
        with fails("42501", GRANT):
            guest.execute(query)
    assert guest.value("SELECT id_mask(7, 'ord', '0123456789abcdef')") != issued
    # What one role has read must not serve the next in the same transaction.
    with fails("42501"):
        server.connect("shop").execute(f"{MASK}; SET ROLE visitor; {MASK}")

    owner.execute(GRANT)
    server.create_database("restored", "OWNER shop", extension=False)
    server.run_sql(server.run("pg_dump", "-U", "shop", "shop"), "restored", "shop")
    for db in (guest, server.connect("restored", "visitor")):
        assert unmask(db, issued) == [7]
    owner.execute("REVOKE USAGE ON SCHEMA idgen_keys FROM visitor")
    with fails("42501"):
        guest.execute(MASK)


@pytest.mark.parametrize(
    ("role", "first"),
    [("shop", ""), ("postgres", ""), ("postgres", "SET session_replication_role = replica;")],
)
def test_a_restore_under_default_privileges_hands_out_nothing(shop, role, first):
    server, owner = shop
    owner.execute(NEW_KEY)
    server.create_database("restored", "OWNER shop", extension=False)
    server.run_sql(OPEN_DEFAULTS + first + server.run("pg_dump", "shop"), "restored", role)
    guest, db = visitor(server, "restored"), server.connect("restored", "shop")
    with fails("42501"):
        guest.execute(MASK)
    db.execute(GRANT)
    for statement in ["TABLE", "TRUNCATE"]:
        with fails("42501"):
            guest.execute(f"{statement} idgen_keys.mask")
    assert guest.value(MASK) == owner.value(MASK)
    expect(db)


def test_a_grant_on_the_table_is_a_finding_and_a_backup_role_needs_none(shop):
    server, owner = shop
    visitor(server, "shop")
    owner.execute(f"{NEW_KEY}; GRANT SELECT ON idgen_keys.mask TO visitor")
    expect(owner, ("warning", "idgen_keys.mask", "visitor may read"))
    follow_hints(owner)
    server.connect().execute("GRANT pg_read_all_data TO visitor")
    expect(owner)
    key = owner.value("SELECT encode(key, 'hex') FROM idgen_keys.mask")
    assert key in server.run("pg_dump", "-U", "visitor", "shop")


def test_a_key_is_published_only_if_the_owner_asks(new_server):
    server = new_server({"wal_level": "logical", "wal_retrieve_retry_interval": "200ms"})
    for name in ["source", "target"]:
        server.create_database(name).execute(f"{PGCRYPTO}; CREATE TABLE t (n int)")
    source, target = server.connect("source"), server.connect("target")
    source.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    subscribe(server, source, target, "everything")
    with fails("55000", "publication everything", "publish => true"):
        source.execute(NEW_KEY)
    source.execute("INSERT INTO t VALUES (1)")
    wait_until(lambda: target.rows("TABLE t"), "the subscription to go on")

    # As the manual says.
    target.execute(f"{NEW_KEY}; DELETE FROM idgen_keys.mask")
    source.execute("SELECT id_mask_new_key(publish => true)")
    target.execute("ALTER SUBSCRIPTION everything REFRESH PUBLICATION")
    source.execute(NEW_KEY)
    wait_until(lambda: len(target.rows("TABLE idgen_keys.mask")) == 2, "both keys")
    assert target.value(MASK) == source.value(MASK)
    assert "ERROR:  logical replication" not in server.log.read_text()
    expect(source)


def test_a_publication_that_is_made_later_is_a_finding_and_stops_a_rotation(db):
    db.execute(f"{NEW_KEY}; CREATE TABLE t (); CREATE PUBLICATION one FOR TABLE t")
    if db.info.server_version >= 190000:
        db.execute("CREATE PUBLICATION others FOR ALL TABLES EXCEPT (TABLE idgen_keys.mask)")
    expect(db)
    db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    expect(db, ("error", "idgen_keys.mask", "publication everything sends"))
    with fails("55000"):
        db.execute(NEW_KEY)


def test_no_key_is_skipped_when_two_servers_have_both_rotated(server, db):
    with server.create_database() as other:
        names = [db.info.dbname, other.info.dbname]
        db.execute(NEW_KEY)
        copy_keys(server, *names)
        issued = [other.value(MASK)]
        for each in (db, other):
            each.execute(NEW_KEY)
            issued.append(each.value(MASK))
        copy_keys(server, *names, *MERGE)
        copy_keys(server, *reversed(names), *MERGE)
        assert unmask(db, *issued) == unmask(other, *issued) == [7, 7, 7]
        assert db.value(MASK) == other.value(MASK) in issued[1:]


def test_after_a_restore_without_the_keys_the_hint_says_to_restore_them(server, db):
    db.execute(NEW_KEY)
    owner = db.value(
        "SELECT datdba::regrole::text FROM pg_database WHERE datname = current_catalog"
    )
    with server.create_database(options=f"OWNER {owner}", extension=False) as restored:
        names = [db.info.dbname, restored.info.dbname]
        server.run_sql(server.run("pg_dump", "--exclude-schema=idgen_keys", names[0]), names[1])
        with fails("55000", "restore schema idgen_keys"):
            restored.execute(MASK)
        # Even a new key that was made in haste does no harm.
        restored.execute(NEW_KEY)
        copy_keys(server, *names, *MERGE)
        assert unmask(restored, db.value(MASK)) == [7]


def test_the_table_is_a_heap_whatever_the_default_access_method(db):
    db.execute(f"""
        CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
        SET default_table_access_method = other;
        {NEW_KEY}
    """)
    method = "SELECT amname FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE relname = 'mask'"
    assert (db.value(method), unmask(db, db.value(MASK))) == ("heap", [7])
