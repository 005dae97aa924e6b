"""Nothing leaks, and no subscriber stops."""

import re

import pytest

from tests.harness.process import wait_until
from tests.support import fails, subscribe
from tests.widen.helpers import (
    SHOP,
    STEPS,
    Steps,
    assert_widened,
    contents,
    refusal,
    widen,
)
from tests.widen.writers import writing

pytestmark = pytest.mark.contract

OPEN = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relnamespace::regnamespace::text LIKE 'idgen_widen%%' AND relkind IN ('r', 'p', 'v', 'm')
      AND has_table_privilege(%(role)s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
    UNION ALL
    SELECT proname FROM pg_proc
    WHERE pronamespace::regnamespace::text LIKE 'idgen_widen%%'
      AND has_function_privilege(%(role)s, oid, 'EXECUTE')
    UNION ALL
    SELECT nspname FROM pg_namespace
    WHERE nspname LIKE 'idgen_widen%%' AND has_schema_privilege(%(role)s, oid, 'USAGE, CREATE')
"""


def test_default_privileges_open_no_working_object(shop):
    shop.owner.execute("CREATE MATERIALIZED VIEW kept AS SELECT * FROM order_items")
    installer = shop.admin.value(
        "SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'idgen_private'"
    )
    for kind in ("TABLES", "FUNCTIONS", "SCHEMAS"):
        shop.admin.execute(
            f"ALTER DEFAULT PRIVILEGES FOR ROLE shop_owner, {installer}"
            f" GRANT ALL ON {kind} TO shop_other"
        )
    steps = Steps(shop)
    for step in STEPS:
        steps.until(step)
        assert shop.admin.column(OPEN, {"role": "shop_other"}) == []
    assert shop.admin.column(OPEN, {"role": "shop_owner"}) != []
    steps.until(None)
    for relation in ("orders", "order_items", "kept"):
        assert not shop.admin.value(
            "SELECT has_table_privilege('shop_other', %s, 'SELECT')", [relation]
        )


def test_row_security_covers_the_copy(new_shop):
    shop = new_shop()
    shop.admin.execute("GRANT pg_read_all_data TO shop_app")
    shop.owner.execute("""
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY late ON orders USING (id > 5000)
    """)
    steps = Steps(shop).until("swap")
    twin = shop.admin.value("SELECT max(oid)::regclass FROM pg_class WHERE relname = 'orders'")
    shop.app.execute("INSERT INTO orders DEFAULT VALUES")
    assert shop.app.value(f"SELECT count(*) FROM {twin}") == 0
    steps.until(None)
    count = "SELECT count(*) FROM orders"
    assert (shop.app.value(count), shop.owner.value(count)) == (1, 5001)


def test_forced_row_security_needs_a_role_that_sees_every_row(shop):
    steps = Steps(shop).until("copy")
    shop.owner.execute("ALTER TABLE orders FORCE ROW LEVEL SECURITY")
    shop.owner.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
    with fails("55000", "hides rows from shop_owner", "BYPASSRLS"):
        steps.until(None)
    before = contents(shop.admin)
    widen(shop.admin)
    assert contents(shop.admin) == before
    assert shop.owner.value("SELECT count(*) FROM orders") == 0
    assert (
        shop.admin.value("SELECT tableowner FROM pg_tables WHERE tablename = 'orders'")
        == "shop_owner"
    )


def test_row_security_that_is_forced_meanwhile_loses_no_row(shop):
    shop.owner.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
    steps = Steps(shop).until("copy")
    shop.owner.execute("ALTER TABLE orders FORCE ROW LEVEL SECURITY")
    with fails("42501", "row-level security"):
        steps.take()


def test_another_role_can_neither_start_nor_touch_the_work(shop):
    assert "belongs to shop_owner, not to shop_app" in refusal(shop, by=shop.app).message_detail
    Steps(shop).until("swap")
    home = shop.admin.value("SELECT home FROM idgen_private.widen_works()")
    for call in [
        "CALL id_widen('orders', 'id')",
        "CALL id_widen_abort('orders')",
        "SELECT idgen_private.widen_create_home('lines')",
        f"SELECT idgen_private.widen_admit('{home}', 2200, 'shop_app')",
        f"SELECT idgen_private.widen_store('{home}', 0, '{{}}')",
        f"SELECT idgen_private.widen_drop_home('{home}')",
        "SELECT idgen_private.widen_drop_home('public')",
    ]:
        with fails("42501"):
            shop.app.execute(call)


def test_the_owner_of_the_tables_need_not_own_the_database(shop, edition):
    shop.admin.execute(f'ALTER DATABASE "{shop.dbname}" OWNER TO postgres')
    if edition == "plain":
        shop.admin.execute(refusal(shop).message_detail.split("Run ")[1].removesuffix("."))
    assert not shop.owner.value("SELECT has_database_privilege(current_database(), 'CREATE')")
    widen(shop.owner)
    assert_widened(shop)


@pytest.fixture
def published(new_shop):
    """Makes the shop with a publication and a subscriber, whose tables are as narrow."""

    def make(what):
        shop = new_shop({"wal_level": "logical"})
        shop.owner.execute("ALTER TABLE notes REPLICA IDENTITY FULL")
        by = shop.owner if what.startswith("TABLE ") else shop.admin
        by.execute(f"CREATE PUBLICATION feed FOR {what}")
        replica = shop.server.create_database("replica", extension=False)
        replica.execute(SHOP + "TRUNCATE orders CASCADE; DROP VIEW order_items")
        subscribe(shop.server, shop.admin, replica, "feed")
        ready = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_until(lambda: replica.value(ready), "the first copy")
        return shop, replica

    return make


@pytest.mark.parametrize(
    "what", ["TABLE orders, lines, notes", "TABLES IN SCHEMA public", "ALL TABLES"]
)
@pytest.mark.extension_only
def test_a_subscriber_is_widened_first_and_then_misses_nothing(published, installation, what):
    if "SCHEMA" in what and installation.major < 15:
        pytest.skip("publishing a schema came with PostgreSQL 15")
    shop, replica = published(what)
    if what == "ALL TABLES":
        detail = refusal(shop).message_detail
        shop.admin.execute(detail[detail.index("BEGIN;") : detail.index("COMMIT;") + 7])
        shop.admin.execute("ALTER PUBLICATION feed OWNER TO shop_owner")
    there, here = refusal(shop).message_hint.split("on each subscriber: ")[1].split(" Then run: ")
    replica.execute(there)
    with writing(shop, ["read committed"]):
        shop.owner.execute(here)
    shop.app.execute(
        "INSERT INTO orders VALUES (4000000000); INSERT INTO notes VALUES (4000000000)"
    )
    wait_until(lambda: contents(replica) == contents(shop.admin), "the subscriber")
    assert "ERROR:  logical replication" not in shop.server.log.read_text()


def test_a_publication_of_all_tables_without_a_subscriber_fails_no_write(shop):
    shop.owner.execute("ALTER TABLE notes REPLICA IDENTITY FULL")
    shop.admin.execute("CREATE PUBLICATION feed FOR ALL TABLES")
    with writing(shop, ["read committed"]):
        widen(shop.owner)


def test_a_table_that_a_publication_excludes_is_never_published(shop, installation):
    if installation.major < 19:
        pytest.skip("a publication's EXCEPT came with PostgreSQL 19")
    shop.admin.execute("""
        CREATE TABLE public_notes (); CREATE TABLE secret_notes () INHERITS (public_notes);
        CREATE PUBLICATION feed FOR ALL TABLES EXCEPT (TABLE orders, lines, notes, secret_notes),
            ALL SEQUENCES WITH (publish_generated_columns = stored)
    """)
    published = "SELECT tablename FROM pg_publication_tables ORDER BY 1"
    options = "SELECT to_jsonb(it) - 'oid' FROM pg_publication it"
    before, options_before = shop.admin.column(published), shop.admin.value(options)
    replace, restore = re.findall(r"BEGIN;.*?COMMIT;", refusal(shop).message_detail)
    shop.admin.execute(replace)
    widen(shop.owner)
    assert "public_notes" in before and shop.admin.column(published) == before
    shop.admin.execute(restore)
    assert (shop.admin.column(published), shop.admin.value(options)) == (before, options_before)


@pytest.mark.extension_only
def test_a_table_that_a_subscription_fills_is_refused(published):
    _, replica = published("TABLE orders, lines, notes")
    replica.execute("CREATE EXTENSION pg_idgen")
    with fails("55000", "table public.orders is filled by a subscription"):
        widen(replica)


def test_an_owner_cannot_get_its_code_run_by_who_asks_for_the_status_or_widens_another_table(shop):
    Steps(shop).until("copy")
    home, table = shop.admin.row("SELECT home, tbl::oid FROM idgen_private.widen_works()")
    shop.owner.execute(f"""
        CREATE FUNCTION trap() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''ran''; END';
        DROP TABLE {home}.log_{table}; CREATE VIEW {home}.log_{table} AS SELECT WHERE trap()
    """)
    assert shop.admin.value("SELECT phase FROM id_widen_status()") == "copying"

    shop.admin.execute("CREATE TABLE theirs (id serial)")
    value = "jsonb_build_object(%s::text, %s::text)"
    store = f"SELECT idgen_private.widen_store('{home}', %s::oid, {value})"
    for forged in [
        (0, "tbl", shop.admin.value("SELECT 'theirs'::regclass::oid::text")),
        (1, "twin", "public.theirs"),
    ]:
        with fails("42501"):
            shop.owner.execute(store, forged)
    shop.owner.execute(store, (0, "table_name", "public.theirs"))
    with fails("55000", "is not that of its present owner"):
        widen(shop.admin, "theirs")
