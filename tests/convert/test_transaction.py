"""A dry run changes nothing; a real one changes everything or nothing, and only once."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.harness.process import wait_until

SHOP = """
    CREATE TABLE orders (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
    CREATE TABLE lines (o integer REFERENCES orders);
    CREATE TABLE archive (o bigint REFERENCES orders);
    CREATE VIEW recent AS SELECT id FROM orders;
    INSERT INTO orders SELECT FROM generate_series(1, 1000);
    INSERT INTO lines VALUES (1)"""

STRONG_LOCKS = """
    SELECT count(*) FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode <> 'AccessShareLock'"""


def wait_until_blocked(site, pid):
    wait_until(lambda: site.admin.value("SELECT pg_blocking_pids(%s)", [pid]), "a lock wait")


def test_a_dry_run_writes_nothing_generates_no_id_and_blocks_nobody(site):
    site.create(SHOP)
    with site.owner.transaction():
        site.owner.execute("SET TRANSACTION READ ONLY")
        assert site.convert(dry_run=True)
        assert site.owner.value(STRONG_LOCKS) == 0
        assert site.owner.value("SELECT pg_current_xact_id_if_assigned()") is None
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        site.owner.execute("SELECT snowflake_lastval()")


def test_a_dry_run_names_each_locked_table_and_the_size_of_each_rewritten_one(site):
    site.create(SHOP)
    size = "SELECT pg_size_pretty(pg_total_relation_size(%s))"
    *rewrites, lock = site.convert(dry_run=True)[:3]
    assert lock == "-- Takes the same lock on public.archive, to check a foreign key again."
    assert rewrites == [
        f"-- Rewrites public.{table} ({site.owner.value(size, [table])} with indexes)"
        " under an ACCESS EXCLUSIVE lock."
        for table in ("orders", "lines")
    ]

    files = "SELECT relname, relfilenode FROM pg_class WHERE relkind = 'r'"
    before = set(site.owner.rows(files))
    site.convert()
    assert {name for name, _ in set(site.owner.rows(files)) - before} == {"orders", "lines"}


def test_a_dry_run_gives_the_rows_of_a_real_one_and_psql_runs_them(site):
    site.create(SHOP)
    script = site.convert(dry_run=True)
    with site.owner.transaction(force_rollback=True):
        assert site.convert() == script

    options = ["--set=ON_ERROR_STOP=1", "--username=shop_owner"]
    site.server.run("psql", *options, site.dbname, stdin="\n".join(script))

    site.insert()
    assert site.convert() == []


def test_a_second_call_changes_nothing_and_blocks_nobody(site):
    site.create(SHOP)
    site.convert()
    with site.owner.transaction():
        assert site.convert() == []
        assert site.owner.value(STRONG_LOCKS) == 0
        assert site.owner.value("SELECT pg_current_xact_id_if_assigned()") is None


def test_a_second_call_widens_what_has_come_to_reference_the_key(site):
    site.create(SHOP)
    site.convert()
    site.create("CREATE TABLE late (o integer REFERENCES orders)")
    assert [row for row in site.convert() if row.startswith("ALTER")] == [
        "ALTER TABLE public.late ALTER COLUMN o TYPE bigint;"
    ]


def test_a_failure_half_way_leaves_everything_as_it_was(site):
    site.create(SHOP)
    site.admin.execute("""
        CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'no new views'; END $$;
        CREATE EVENT TRIGGER refuse ON ddl_command_end WHEN TAG IN ('CREATE VIEW')
            EXECUTE FUNCTION refuse()""")
    before = site.dump()
    with pytest.raises(psycopg.errors.RaiseException, match="no new views"):
        site.convert()
    assert site.dump() == before


def test_a_table_that_appears_during_the_wait_for_the_lock_is_widened_too(site):
    site.create(SHOP)
    pid = site.owner.info.backend_pid
    with ThreadPoolExecutor() as pool, site.connect("shop_owner") as other:
        with other.transaction():
            other.execute("CREATE TABLE late (o integer REFERENCES orders)")
            converting = pool.submit(site.convert)
            wait_until_blocked(site, pid)
        converting.result()
    assert site.narrow_columns() == []


def test_a_reader_of_a_view_waits_instead_of_deadlocking(site):
    site.create(SHOP)
    owner_pid, app_pid = site.owner.info.backend_pid, site.app.info.backend_pid
    with ThreadPoolExecutor() as pool, site.connect("shop_app") as slow:
        with slow.transaction():
            slow.execute("TABLE orders")
            converting = pool.submit(site.convert)
            wait_until_blocked(site, owner_pid)
            reading = pool.submit(site.app.value, "SELECT count(*) FROM recent")
            wait_until_blocked(site, app_pid)
        assert converting.result()
        assert reading.result() == 1000
