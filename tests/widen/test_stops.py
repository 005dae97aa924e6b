"""It can be stopped anywhere, and DDL meanwhile is not lost."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.convert.conftest import Site
from tests.support import fails, wait_for_event
from tests.widen.helpers import (
    NARROW,
    SHOP,
    STEPS,
    Steps,
    assert_widened,
    contents,
    leftovers,
    notices_of,
    schema,
    status,
    wait_until_it_waits_for,
    widen,
    widening,
)

pytestmark = pytest.mark.contract


def write(db):
    key = db.value("INSERT INTO orders DEFAULT VALUES RETURNING id")
    db.execute("INSERT INTO lines VALUES (%s, 'ink')", [key])
    db.execute("DELETE FROM orders WHERE id = (SELECT min(order_id) FROM notes)")
    with fails("23503"):
        db.execute("INSERT INTO lines VALUES (-1, 'ink')")


def finish_by_the_hint(shop):
    write(shop.app)
    before = contents(shop.admin)
    ((severity, table, problem, hint),) = shop.app.rows("SELECT * FROM snowflake_check()")
    assert (severity, table) == ("warning", "public.orders") and "unfinished" in problem
    shop.owner.execute(hint.removeprefix("Run ").split(". ")[0])
    assert contents(shop.admin) == before
    assert_widened(shop)
    assert shop.app.rows("SELECT * FROM snowflake_check()") == []


def test_an_abort_before_any_step_leaves_the_schema_as_it_was(shop):
    before = schema(shop)
    for step in STEPS[: STEPS.index("validate")]:
        Steps(shop).until(step)
        write(shop.app)
        rows = contents(shop.admin)
        shop.owner.execute("CALL id_widen_abort('orders')")
        assert (leftovers(shop.admin), contents(shop.admin)) == ([], rows)
    assert schema(shop) == before


@pytest.mark.parametrize("step", ["validate", "clean up"])
def test_an_abort_after_the_swap_keeps_the_wide_tables(shop, step):
    Steps(shop).until(step)
    with notices_of(shop.owner) as notices:
        shop.owner.execute("CALL id_widen_abort('orders')")
    assert notices[0] == "public.orders is widened already, and stays so"
    assert_widened(shop)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.extension_only
def test_a_second_call_finishes_after_a_crash(new_shop, step):
    shop = new_shop()
    Steps(shop).until(step)
    write(shop.app)
    shop.server.crash()
    shop.server.start()
    shop.reconnect()
    finish_by_the_hint(shop)


@pytest.mark.parametrize("step", ["copy", "catch up", "swap", "validate"])
def test_a_second_call_finishes_after_a_failover(new_shop, new_server, step):
    shop = new_shop()
    standby = new_server(start=False, source=shop.server).follow(shop.server)
    Steps(shop).until(step)
    write(shop.app)
    standby.catch_up(shop.server)
    with standby.connect("shop") as reader:
        assert [table for table, *_ in status(reader)] == ["orders"]
    shop.server.crash()
    standby.promote()
    shop.server = standby
    shop.reconnect()
    finish_by_the_hint(shop)


@pytest.mark.parametrize("signal", ["cancel", "terminate"])
def test_a_second_call_resumes_after_a_signal_and_copies_nothing_again(shop, signal):
    shop.admin.execute("BEGIN; SELECT count(*) FROM orders")
    with widening(shop) as (call, db):
        wait_until_it_waits_for(shop, shop.admin)
        shop.owner.execute(f"SELECT pg_{signal}_backend(%s)", [db.info.backend_pid])
        with pytest.raises(psycopg.OperationalError):
            call.result(30)
        shop.admin.execute("COMMIT")
        twin = shop.admin.value("SELECT max(oid) FROM pg_class WHERE relname = 'orders'")
        finish_by_the_hint(shop)
    assert shop.admin.value("SELECT 'orders'::regclass::oid") == twin


@pytest.mark.parametrize("step", ["copy", "swap", "validate"])
@pytest.mark.extension_only
def test_a_dump_from_the_middle_restores_and_can_be_finished(shop, step):
    Steps(shop).until(step).db.close()
    write(shop.app)
    with shop.restored_copy() as app:
        copy = Site(shop.server, shop.server.connect(app.info.dbname))
        with copy.connections:
            finish_by_the_hint(copy)


def test_a_later_call_takes_over_from_one_that_still_runs(shop):
    first = Steps(shop).until("index")
    Steps(shop).until("swap")
    with fails("55000", "another call has taken over"):
        first.take()
    shop.owner.execute("CALL id_widen_abort('orders')")
    with fails("55000", "another call has taken over or aborted"):
        first.take()
    assert (shop.narrow_columns(), leftovers(shop.admin)) == (NARROW, [])


DDL = """
    ALTER TABLE orders ADD paid boolean DEFAULT true;
    ALTER TABLE orders RENAME code TO was; ALTER TABLE orders RENAME total TO code;
    ALTER TABLE notes DROP body; ALTER TABLE notes ADD body text;
    ALTER TABLE notes ALTER body TYPE text USING upper(body);
    CREATE INDEX ON lines (item); ALTER TABLE lines ADD CHECK (item <> '');
    GRANT SELECT (code) ON orders TO shop_other; COMMENT ON TABLE lines IS 'new';
    CREATE MATERIALIZED VIEW newest AS SELECT max(id) FROM orders;
    CREATE TABLE refunds (order_id {key} REFERENCES orders); INSERT INTO refunds VALUES (4000);
    ALTER TABLE notes DROP CONSTRAINT notes_order_id_fkey; ALTER TABLE notes DROP order_id;
    ALTER TABLE lines RENAME TO x; ALTER TABLE x RENAME TO lines; ALTER INDEX lines_pkey RENAME TO k
    DROP TABLE notes; CREATE TABLE notes ();
    ALTER TABLE orders RENAME id TO number; ALTER TABLE orders RENAME total TO id;
""".strip().splitlines()


@pytest.mark.parametrize("ddl", DDL)
@pytest.mark.parametrize("step", ["copy", "swap"])
@pytest.mark.extension_only
def test_ddl_meanwhile_is_carried_over(site, new_database, ddl, step):
    offline = Site(site.server, new_database())
    with offline.connections:
        offline.owner.execute(SHOP.replace("serial", "bigserial").replace("integer", "bigint"))
        site.owner.execute(SHOP)
        steps = Steps(site).until(step)
        for each, key in ((site, "integer"), (offline, "bigint")):
            each.owner.execute(ddl.format(key=key))
            each.owner.execute("DELETE FROM orders WHERE id = 10")
        steps.until(None)
        assert schema(site) == schema(offline)
        assert contents(site.admin) == contents(offline.admin)


def test_a_new_partition_is_copied_and_its_siblings_are_kept(site):
    site.create("""
        CREATE TABLE orders (id serial PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE first PARTITION OF orders FOR VALUES FROM (1) TO (100);
        CREATE TABLE gone PARTITION OF orders FOR VALUES FROM (100) TO (200);
        CREATE TABLE rest PARTITION OF orders DEFAULT;
        INSERT INTO orders SELECT generate_series(1, 300);
    """)
    steps = Steps(site, accept="{all}").until("swap")
    twin = site.admin.value("SELECT max(oid) FROM pg_class WHERE relname = 'first'")
    site.owner.execute("""
        ALTER TABLE orders DETACH PARTITION gone;
        DELETE FROM rest WHERE id < 250;
        CREATE TABLE third PARTITION OF orders FOR VALUES FROM (200) TO (250);
        INSERT INTO orders VALUES (200), (150);
    """)
    before = contents(site.admin, ["first", "gone", "third", "rest"])
    steps.until(None)
    assert contents(site.admin, before) == before
    assert (site.narrow_columns(), leftovers(site.admin)) == (["gone.id"], [])
    assert site.admin.value("SELECT 'first'::regclass::oid") == twin


def test_a_suspect_that_comes_up_meanwhile_stops_the_call_before_the_swap(shop):
    steps = Steps(shop).until("index")
    shop.owner.execute("CREATE TABLE refunds (order_id integer)")
    with fails("55000", "public.refunds.order_id is a suspect"):
        steps.until(None)
    widen(shop.owner, also=["refunds.order_id"])
    assert_widened(shop)


def test_a_second_call_needs_no_lists(shop):
    shop.owner.execute("CREATE TABLE refunds (order_id integer, session_id integer)")
    shop.admin.execute("BEGIN; SELECT count(*) FROM orders")
    with widening(shop, also=["Refunds.order_id"], accept=["session_id"]):
        wait_until_it_waits_for(shop, shop.admin)
    shop.admin.execute("COMMIT")
    widen(shop.owner)
    assert shop.narrow_columns() == ["refunds.session_id"]


def test_the_work_on_a_dropped_table_is_removed_by_the_hint(shop):
    Steps(shop).until("swap")
    shop.owner.execute("DROP TABLE orders CASCADE")
    hint = shop.owner.value("SELECT hint FROM snowflake_check()")
    shop.owner.execute(hint.removeprefix("Run ").removesuffix("."))
    assert leftovers(shop.admin) == []


def test_rows_that_broke_a_foreign_key_before_are_reported_and_kept(shop):
    shop.admin.execute(
        "SET session_replication_role = replica; INSERT INTO notes VALUES (-1, 'lost')"
    )
    with fails("23503", "notes_order_id_fkey", "Fix the rows"):
        widen(shop.owner)
    assert shop.owner.execute("DELETE FROM notes WHERE order_id = -1").rowcount == 1
    finish_by_the_hint(shop)


def test_ddl_that_commits_while_the_swap_waits_for_its_locks_is_carried_over(shop):
    steps = Steps(shop, lock_wait="20 s").until("swap")
    shop.admin.execute("BEGIN; SELECT count(*) FROM order_items")
    with ThreadPoolExecutor(1) as pool:
        swap = pool.submit(steps.take)
        wait_for_event(shop.owner, steps.db, "Lock")
        shop.admin.execute("REVOKE ALL ON orders FROM shop_app; CREATE INDEX late ON lines (item)")
        shop.admin.execute("COMMIT")
        swap.result()
    steps.until(None)
    assert not shop.admin.value("SELECT has_table_privilege('shop_app', 'orders', 'SELECT')")
    assert shop.admin.value("SELECT to_regclass('late')")


def test_an_index_that_is_being_built_concurrently_is_waited_for(shop):
    steps = Steps(shop).until("copy")
    shop.admin.execute("BEGIN; INSERT INTO orders DEFAULT VALUES")
    build = "CREATE INDEX CONCURRENTLY late ON orders (total)"
    with shop.connect("shop_owner") as builder, ThreadPoolExecutor(1) as pool:
        built = pool.submit(builder.execute, build)
        wait_for_event(shop.owner, builder, "Lock")
        try:
            for _ in range(5):
                steps.take()
        finally:
            shop.admin.execute("COMMIT")
        built.result()
    steps.until(None)
    assert shop.admin.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'late'::regclass")


@pytest.mark.parametrize(
    "ddl",
    [
        "DROP FUNCTION fold CASCADE; CREATE FUNCTION {};"
        "CREATE UNIQUE INDEX folded ON orders (fold(code))",
        "CREATE OR REPLACE FUNCTION {}; REINDEX INDEX folded",
    ],
)
def test_an_index_that_was_made_again_meanwhile_is_made_again_in_the_copy(shop, ddl):
    function = "fold(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN {}($1); END'"
    shop.owner.execute(f"CREATE FUNCTION {function.format('lower')}")
    shop.owner.execute("CREATE UNIQUE INDEX folded ON orders (fold(code))")
    steps = Steps(shop).until("swap")
    shop.owner.execute(ddl.format(function.format("upper")))
    steps.until(None)
    with fails("23505", "folded"):
        shop.app.execute("INSERT INTO orders (code) VALUES ('C1')")


def test_the_hint_follows_a_key_that_was_renamed(shop):
    Steps(shop).until("index")
    shop.owner.execute("ALTER TABLE orders RENAME id TO number")
    hint = shop.owner.value("SELECT hint FROM snowflake_check()")
    shop.owner.execute(hint.removeprefix("Run ").split(". ")[0])
    assert_widened(shop)


def test_a_table_with_a_sequence_can_be_dropped_meanwhile(shop):
    shop.owner.execute("CREATE TABLE refunds (n bigserial, order_id integer REFERENCES orders)")
    steps = Steps(shop).until("swap")
    shop.owner.execute("DROP TABLE refunds")
    steps.until(None)
    assert_widened(shop)


EVENTS = """
    CREATE TABLE events (order_id integer REFERENCES orders, day bigint) PARTITION BY LIST (day);
    CREATE TABLE monday PARTITION OF events FOR VALUES IN (1)
"""


def test_a_partition_that_is_added_after_the_swap_gets_the_foreign_key(shop):
    shop.owner.execute(EVENTS)
    steps = Steps(shop).until("validate")
    shop.owner.execute("CREATE TABLE tuesday PARTITION OF events FOR VALUES IN (2)")
    steps.until(None)
    assert_widened(shop)
    with fails("23503"):
        shop.owner.execute("INSERT INTO events VALUES (-1, 2)")


def test_a_key_that_is_dropped_after_the_swap_does_not_keep_the_work_from_ending(shop):
    shop.owner.execute(EVENTS)
    Steps(shop).until("validate")
    shop.owner.execute("ALTER TABLE orders DROP CONSTRAINT orders_pkey CASCADE")
    assert any("of public.events is left unfinished" in notice for notice in widen(shop.owner))
    assert_widened(shop)


def test_a_check_that_began_before_the_end_reports_no_lost_work(shop):
    Steps(shop).until("index").db.close()
    with shop.admin.transaction():
        shop.admin.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        shop.owner.execute("CALL id_widen_abort('orders')")
        assert "DROP SCHEMA" not in str(shop.admin.rows("SELECT * FROM snowflake_check()"))
