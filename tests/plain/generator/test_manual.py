"""The steps of docs/operations/plain-sql.md, as they are written there."""

import os
import re
import shutil

import pytest

from tests.harness import plain as edition
from tests.harness import process
from tests.harness.installation import Installation
from tests.harness.server import Server
from tests.manual import assert_runs_as_shown, blocks, shown_in
from tests.support import HOUR, T, generate, rising

PAGE = (process.ROOT / "docs/operations/plain-sql.md").read_text()
SCHEMA = """
    CREATE TABLE orders (
        id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3),
        by_server bigint UNIQUE DEFAULT snowflake_next('discord'),
        slow bigint UNIQUE DEFAULT snowflake_next(
            0, 7, 'epoch=2024-01-01 tick=1s time=32 worker=4 sequence=22'),
        narrow bigint UNIQUE DEFAULT snowflake_next(0, 7, 'js53'),
        ref uuid UNIQUE DEFAULT uuid_v7(),
        layout snowflake_layout DEFAULT 'js53'::snowflake_layout CHECK (layout <> 'twitter'),
        made timestamptz GENERATED ALWAYS AS (snowflake_time(narrow, 'js53')) STORED
    );
    CREATE INDEX ON orders (snowflake_time(id));
    CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_next(0, 7, 'js53'));
    SELECT id_feed('orders'), id_feed('outbox');
    CREATE VIEW parts AS SELECT id, (snowflake_decode(id)).*, uuid_as_ulid(ref) FROM orders;
    CREATE VIEW health AS SELECT * FROM snowflake_status;
    CREATE FUNCTION uuid_v7(shift interval) RETURNS uuid RETURN uuid_v7(now() + shift);
    COMMENT ON FUNCTION uuid_v7(interval) IS 'the user''s own';
    CREATE FUNCTION spells(uuid, bytea) RETURNS boolean RETURN uuid_send($1) = $2;
    CREATE OPERATOR = (LEFTARG = uuid, RIGHTARG = bytea, FUNCTION = spells);
"""
NODE = "SET pg_idgen.dc = 1; SET pg_idgen.worker = 3"
INSERT = """
    INSERT INTO orders SELECT FROM generate_series(1, 300)
    RETURNING id, by_server, slow, narrow
"""
KEPT = [
    "SELECT id, made, layout = 'js53' FROM orders ORDER BY id",
    "SELECT * FROM parts ORDER BY id",
    "SELECT id FROM id_poll(NULL::orders, 0) UNION ALL SELECT id FROM id_poll(NULL::outbox, 0)",
    "SELECT col, dc, worker, layout::text FROM snowflake_columns() ORDER BY col",
    "SELECT indexname FROM pg_indexes WHERE tablename = 'orders' ORDER BY 1",
    "SELECT obj_description('uuid_v7(interval)'::regprocedure)",
    "SELECT oprname FROM pg_operator WHERE oprcode = 'spells'::regproc",
]


def shell(server, script, **variables):
    (server.folder / "sql").mkdir(exist_ok=True)
    shutil.copy(edition.FILE, server.folder / "sql")
    path = f"{server.installation.bin}:{os.environ['PATH']}"
    process.run(
        ["bash", "-euo", "pipefail", "-c", script], server.folder, {"PATH": path, **variables}
    )


def test_the_install_and_the_examples_run_as_shown(server):
    with edition.empty_database(server) as db:
        name = db.info.dbname
    shell(server, blocks("sh", PAGE)[0], DATABASE=server.conninfo(name, edition.OWNER))
    script = "".join(blocks("pgsql", PAGE))
    assert shown_in(script)
    assert_runs_as_shown(server, name, script, edition.OWNER)


@pytest.mark.parametrize("to_plain", [True, False], ids=["to plain SQL", "to the extension"])
def test_a_move_keeps_tables_views_and_order_with_the_new_clock_behind(server, faked, to_plain):
    old = edition.empty_database(server) if to_plain else edition.create_database(server)
    old.execute("CREATE EXTENSION pg_idgen" * to_plain + f"; {SCHEMA}; {NODE}")
    rows = old.rows(INSERT)
    faked.set_clock(-HOUR)
    new = edition.empty_database(faked)
    (new if to_plain else old).execute("CREATE EXTENSION pgcrypto")
    old.execute("SELECT id_mask_new_key(); GRANT USAGE ON SCHEMA idgen_keys TO pg_monitor")
    issued = old.value("SELECT id_mask(7, 'ord')")

    from_extension, from_plain, either_way = blocks("sh", PAGE.split("## Moving")[1])
    shell(
        faked,
        (from_extension if to_plain else from_plain) + either_way,
        OLD=server.conninfo(old.info.dbname, edition.OWNER),
        NEW=faked.conninfo(new.info.dbname, edition.OWNER),
    )

    assert [new.rows(query) for query in KEPT] == [old.rows(query) for query in KEPT]
    assert new.value("SELECT to_regproc('snowflake_configure') IS NOT NULL") == to_plain
    assert new.row("SELECT id_mask(7, 'ord'), id_unmask(%s, 'ord')", [issued]) == (issued, 7)
    assert new.value("SELECT has_schema_privilege('pg_monitor', 'idgen_keys', 'USAGE')")
    assert new.rows("SELECT * FROM snowflake_check() WHERE object = 'idgen_keys.mask'") == []
    new.execute(NODE)
    assert all(map(rising, zip(*rows, *new.rows(INSERT), strict=True)))
    assert new.value("SELECT state FROM health") == "clock behind"


def test_the_extensions_text_dump_restores_where_it_is_missing(server):
    old = edition.empty_database(server)
    old.execute(f"CREATE EXTENSION pg_idgen; {SCHEMA}; {NODE}")
    rows = old.rows(INSERT)
    dump = server.run("pg_dump", "-U", edition.OWNER, old.info.dbname)
    with Installation() as bare:
        bare.uninstall()
        with Server(bare, fake_clock=True, directory=server.installation.empty_cluster) as other:
            other.start().set_clock(-HOUR)
            new = edition.empty_database(other, "copy")
            edition.install(new)
            other.run("psql", "-X", "-U", edition.OWNER, "copy", stdin=dump)
            errors = re.findall(r"ERROR: +(.*)", other.log.read_text())
            assert len(errors) == 2 and all("pg_idgen" in error for error in errors)
            assert [new.rows(query) for query in KEPT] == [old.rows(query) for query in KEPT]
            new.execute(NODE)
            assert all(map(rising, zip(*rows, *new.rows(INSERT), strict=True)))


def test_data_is_loaded_into_a_database_in_use_without_the_counters(faked):
    db = faked.create_database()
    db.execute("CREATE TABLE notes AS SELECT 1; SELECT snowflake_configure(1, 3)")
    option = re.search(r"\*\*Load data .*`(--exclude\S+)`", PAGE)[1]
    dump = faked.run("pg_dump", "--data-only", option, "shop")
    db.execute("SELECT snowflake_configure(1, 4)")
    faked.set_clock(T)
    ids = generate(db, 5)
    faked.run_sql(dump, "shop")
    assert rising(ids + generate(db, 5))
    assert db.row("SELECT count(*), min(worker) FROM notes, snowflake_node()") == (2, 4)
