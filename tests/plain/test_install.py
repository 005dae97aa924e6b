"""The file sql/pg_idgen_plain.sql: installing, updating, dumping and removing."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.harness import plain as edition
from tests.harness.installation import Installation
from tests.support import (
    create_in_encoding,
    fails,
    generate,
    old_strings,
    rising,
    visitor,
    wait_for_event,
)

TEXT = edition.FILE.read_text()
VERSION = re.search(r"this_version CONSTANT \S+ := '(.*)'", TEXT)[1]
SHOP = """
    CREATE TABLE orders (
        id bigint PRIMARY KEY DEFAULT snowflake_next(0, 3, 'js53'),
        key uuid UNIQUE DEFAULT uuid_v7(),
        layout snowflake_layout DEFAULT 'js53',
        made timestamptz GENERATED ALWAYS AS (snowflake_time(id, 'js53')) STORED);
    CREATE INDEX ON orders (uuid_v5('dns', id::text));
    CREATE VIEW recent AS
    SELECT (snowflake_decode(id, layout)).worker, state FROM orders, snowflake_status
    WHERE layout = 'JS53';
    INSERT INTO orders SELECT FROM generate_series(1, 10);
"""
OBJECTS = """
    SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_type UNION ALL SELECT oid FROM pg_class
    UNION ALL SELECT oid FROM pg_operator UNION ALL SELECT oid FROM pg_namespace ORDER BY 1
"""


@pytest.fixture
def empty(server):
    """The connection of an owner who is no superuser to a database with nothing in it."""
    with edition.empty_database(server) as connection:
        yield connection


def later_release(extra=""):
    text = TEXT.replace(f"'{VERSION}'", "'0.10.0'")
    return text.replace("$pg_idgen_objects$\n", f"$pg_idgen_objects$\n{extra}\n", 1)


def dumped_schema(server, db):
    dump = server.run("pg_dump", "--schema-only", db.info.dbname)
    return [line for line in dump.splitlines() if not line.startswith("\\")]


def test_psql_runs_it_without_a_word_and_every_object_has_a_comment(server, empty):
    assert TEXT.isascii() and not re.search(r"^\s*\\", TEXT, re.MULTILINE)
    conninfo = server.conninfo(empty.info.dbname, edition.OWNER)
    psql = [server.installation.bin / "psql", "-X", "-f", edition.FILE, conninfo]
    done = subprocess.run(psql, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("DO\n", "")
    assert rising(generate(empty, 100))
    assert not empty.column("""
        SELECT oid::regprocedure::text FROM pg_proc
        WHERE proowner = current_user::regrole AND obj_description(oid, 'pg_proc') IS NULL
    """)


def test_in_a_transaction_it_leaves_the_settings_alone_and_can_be_rolled_back(empty):
    before = empty.column(OBJECTS)
    empty.execute(f"SET {old_strings(empty)}; SET quote_all_identifiers = on")
    with empty.transaction(force_rollback=True), empty.transaction():
        settings = empty.rows("SELECT name, setting FROM pg_settings")
        edition.install(empty)
        assert set(settings) <= set(empty.rows("SELECT name, setting FROM pg_settings"))
        assert rising(generate(empty, 3))
    assert empty.column(OBJECTS) == before


def test_it_goes_into_the_first_schema_of_a_search_path_that_is_full_of_traps(empty):
    schema = '"Id Tools; 100%s é"'
    trap = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'a trap was run'; END $$"
    empty.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}, pg_catalog")
    for name, left, right in [
        *((name, "bigint", "integer") for name in ["<<", ">>", "&", "+", "-", "=", "<", ">", "<>"]),
        *((name, "text", "text") for name in ["=", "<>", "||", "~"]),
    ]:
        empty.execute(f"""
            CREATE OR REPLACE FUNCTION trap({left}, {right}) RETURNS boolean {trap};
            CREATE OPERATOR {name} (LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = trap)
        """)
    for function in [
        "set_config(text, text, boolean)",
        "current_setting(text)",
        "clock_timestamp()",
        "encode(bytea, text)",
        "gen_random_uuid()",
        "md5(bytea)",
    ]:
        empty.execute(f"CREATE FUNCTION {function} RETURNS text {trap}")
    empty.execute("CREATE TEMP TABLE pg_proc (); CREATE DOMAIN pg_temp.text AS integer")

    edition.install(empty)
    edition.install(empty)
    empty.execute("CREATE TABLE t (id serial PRIMARY KEY)")
    empty.execute("SELECT snowflake_convert('t', 'id', 1, 3, 'twitter epoch=2020-01-01')")
    assert empty.rows("SELECT * FROM snowflake_check()") == []
    id = empty.value("INSERT INTO t DEFAULT VALUES RETURNING id")
    assert empty.value(f"SELECT worker FROM snowflake_decode({id}, ' Twitter')") == 3
    keys = empty.row("""
        SELECT uuid_v3('@dns', 'a'), uuid_v4(), uuid_v5('dns', 'a'), uuid_v1_to_v6(uuid_v1()),
               typeid_as_uuid(typeid_next('a'), 'a'), ulid_as_uuid(ulid_next()), uuid_v7(now())
    """)
    assert [key.version for key in keys] == [3, 4, 5, 6, 7, 7, 7]


def test_a_schema_that_cannot_serve_is_refused_with_the_cause(empty):
    for path, sqlstate, cause in [
        ("missing", "3F000", "search_path (missing)"),
        ("pg_temp", "3F000", "search_path (pg_temp)"),
        ('"it\'s"', "22P02", "must have none of"),
        ("information_schema", "42501", "permission denied"),
    ]:
        empty.execute(f'CREATE SCHEMA IF NOT EXISTS "it\'s"; SET search_path = {path}')
        with fails(sqlstate, cause):
            edition.install(empty)
    assert empty.value("SELECT to_regnamespace('idgen_private')") is None


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("CREATE FUNCTION uuid_v7() RETURNS uuid RETURN gen_random_uuid()", r"uuid_v7\(\) exists"),
        ("CREATE FUNCTION ulid_next() RETURNS integer RETURN 1", "ulid_next"),
        ("CREATE VIEW snowflake_status AS SELECT 'mine' AS state", "snowflake_status"),
        ("CREATE TABLE uuid_decode ()", "uuid_decode"),
        ("CREATE TYPE snowflake_decode AS (mine text)", "snowflake_decode"),
        ("CREATE DOMAIN snowflake_layout AS text CHECK (VALUE <> '')", "snowflake_layout"),
        ("CREATE SCHEMA idgen_private CREATE TABLE mine ()", "is not that of pg_idgen"),
    ],
)
def test_it_replaces_nothing_of_a_users(empty, definition, words):
    empty.execute(definition)
    before = empty.column(OBJECTS)
    with pytest.raises(psycopg.Error, match=words) as refused:
        edition.install(empty)
    assert len(str(refused.value)) < 1000
    assert empty.column(OBJECTS) == before


def test_each_edition_refuses_to_go_over_the_other(db, plain):
    with fails("42710", "has the extension pg_idgen"):
        edition.install(db)
    with fails("42710", "has the plain-SQL edition", "docs/operations/plain-sql.md"):
        plain.execute("CREATE EXTENSION pg_idgen")


def test_running_it_again_keeps_the_state_the_dependents_and_the_grants(server, plain):
    plain.execute(SHOP)
    plain.execute("""
        REVOKE ALL ON FUNCTION snowflake_convert, uuid_v4 FROM PUBLIC;
        REVOKE ALL ON snowflake_status FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION uuid_v4 TO pg_monitor;
        CREATE SCHEMA elsewhere;
    """)
    state = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"
    before = plain.rows(state), dumped_schema(server, plain)
    with server.connect(plain.info.dbname) as other:
        assert other.rows("SELECT * FROM snowflake_check()") == []
        plain.execute("SET search_path = elsewhere")
        edition.install(plain)
        assert (plain.rows(state), dumped_schema(server, plain)) == before
        # This connection has compiled functions over the types that were made anew.
        assert other.rows("SELECT * FROM snowflake_check()") == []
        assert other.column("SELECT worker FROM recent") == [3] * 10


def test_a_later_release_updates_in_place_and_an_older_one_is_refused(server, plain):
    extra = """
CREATE FUNCTION @extschema@.added() RETURNS integer RETURN 1;
CREATE FUNCTION idgen_private.passing() RETURNS integer RETURN 1;
"""
    plain.execute("CREATE FUNCTION added() RETURNS integer RETURN 2")
    with fails("42723", "public.added() exists, and is not that of pg_idgen"):
        plain.execute(later_release(extra))
    assert plain.row("SELECT added(), idgen_private.plain_version()") == (2, VERSION)

    plain.execute("DROP FUNCTION added")
    plain.execute(later_release(extra))
    assert plain.row("SELECT added(), idgen_private.plain_version()") == (1, "0.10.0")
    with fails("55000", f"this file is pg_idgen {VERSION}, but the database has 0.10.0"):
        edition.install(plain)
    plain.execute(later_release())
    assert plain.value("SELECT to_regproc('idgen_private.passing')") is None

    with server.connect(plain.info.dbname) as admin, fails("42501", f"SET ROLE {edition.OWNER}"):
        admin.execute(later_release())


def test_two_migrations_at_once_both_succeed_and_generates_go_on_during_an_update(server, empty):
    with server.connect(empty.info.dbname, edition.OWNER) as second:
        with server.connect() as watcher, ThreadPoolExecutor(1) as pool:
            with empty.transaction():
                edition.install(empty)
                waiting = pool.submit(edition.install, second)
                wait_for_event(watcher, second, "Lock")
            waiting.result()

        ids = generate(second, 10)
        with empty.transaction():
            edition.install(empty)
            ids += generate(second, 10_000)
        assert rising(ids + generate(second, 10))


def test_every_role_may_use_it_whatever_the_default_privileges(server, empty):
    empty.execute("""
        ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC;
        ALTER DEFAULT PRIVILEGES REVOKE ALL ON TYPES FROM PUBLIC;
    """)
    edition.install(empty)
    with visitor(server, empty.info.dbname, "plain_install_visitor") as guest:
        guest.execute("CREATE TEMP TABLE t (id serial PRIMARY KEY, layout snowflake_layout)")
        guest.execute("SELECT snowflake_convert('t', 'id', 1, 3), uuid_v5('dns', 'a')")
        assert guest.value("INSERT INTO t DEFAULT VALUES RETURNING id") > 2**60
        with fails("42501"):
            guest.execute("SELECT idgen_private.uninstall()")


def test_removal_waits_for_all_that_depends_on_it_and_takes_only_its_own(empty):
    empty.execute("CREATE FUNCTION uuid_v7(integer) RETURNS integer RETURN 1")
    before = empty.column(OBJECTS)
    edition.install(empty)
    empty.execute(SHOP)
    for dependent, remedy in [
        ("view public.recent", "DROP VIEW recent"),
        ("default value for column id of table public.orders", "DROP TABLE orders"),
    ]:
        with fails("2BP01", dependent, "Nothing was removed"):
            empty.execute("SELECT idgen_private.uninstall()")
        empty.execute("INSERT INTO orders DEFAULT VALUES")
        empty.execute(remedy)
    empty.execute("SELECT idgen_private.uninstall()")
    assert empty.column(OBJECTS) == before


def test_a_dump_restores_whole_on_a_server_without_the_extension(server, plain, new_server):
    plain.execute(SHOP)
    highest = plain.value("SELECT max(id) FROM orders")
    dump = server.run("pg_dump", "-U", edition.OWNER, plain.info.dbname)
    with Installation() as bare:
        bare.uninstall()
        other = new_server(installation=bare, directory=server.installation.empty_cluster)
        copy = edition.empty_database(other, "copy")
        assert "pg_idgen" not in copy.column("SELECT name FROM pg_available_extensions")
        other.run_sql(dump, "copy", edition.OWNER)
        assert copy.rows("TABLE orders") == plain.rows("TABLE orders")
        edition.install(copy)
        assert copy.value("INSERT INTO orders DEFAULT VALUES RETURNING id") > highest
        assert copy.column("SELECT worker FROM recent") == [3] * 11
        copy.execute("DROP TABLE orders CASCADE; SELECT idgen_private.uninstall()")
        other.stop()


@pytest.mark.parametrize(("encoding", "client"), [("MULE_INTERNAL", "LATIN1"), ("EUC_JP", "UTF8")])
def test_it_works_in_an_encoding_that_is_far_from_utf8(server, new_database, encoding, client):
    create_in_encoding(server, f"plain_{encoding}", encoding)
    with server.connect(f"plain_{encoding.lower()}", client_encoding=client) as db:
        edition.install(db)
        query = "SELECT uuid_v5(' DNS', 'a'), snowflake_layout_out('JS53 tick=2ms')::text"
        assert db.row(query) == new_database().row(query)
