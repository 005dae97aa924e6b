"""Arguments, refusals and the dry run."""

import re

import pytest

from tests.support import fails
from tests.widen.helpers import NARROW, Steps, assert_widened, contents, leftovers, refusal, widen

pytestmark = pytest.mark.contract

SIZES = """
    SELECT sum(pg_total_relation_size(oid)) FROM pg_class
    WHERE relkind = 'r' AND relnamespace::regnamespace::text LIKE 'idgen_widen%'
"""


def test_a_dry_run_gives_the_phases_and_enough_disk_space(shop):
    shop.owner.execute(
        "INSERT INTO notes SELECT g % 5000 + 1, 'x' FROM generate_series(1, 50000) g; ANALYZE"
    )
    notices = widen(shop.owner, dry_run=True)
    assert (shop.narrow_columns(), leftovers(shop.admin)) == (NARROW, [])
    assert notices[0] == (
        "Widens public.orders.id, public.lines.order_id, public.notes.order_id, "
        "sequence public.orders_id_seq."
    )
    assert list(dict.fromkeys(notice.split(":")[0] for notice in notices[1:-1])) == [
        *["preparing", "copying", "indexing", "catching up", "swapping", "validating"]
    ]
    needed = int(re.match(r"Needs about (\d+) kB", notices[-1])[1]) * 1024
    Steps(shop).until("swap")
    assert needed / 2 < shop.admin.value(SIZES) < needed


def test_afterwards_there_is_nothing_to_do_and_nothing_to_rewrite(shop):
    widen(shop.owner, "ORDERS", "ID")
    assert widen(shop.owner) == [
        "public.orders.id is bigint already, with its sequence and all that references it"
    ]
    shop.owner.execute("CALL id_widen_abort('orders')")
    assert [row for row in shop.convert() if not row.startswith("-- Warning: currval")] == [
        "ALTER TABLE public.orders ALTER COLUMN id SET DEFAULT public.snowflake_next(1, 3);",
        "DROP SEQUENCE public.orders_id_seq;",
    ]
    shop.insert()


def test_the_planner_has_statistics_from_the_swap_on(shop):
    shop.owner.execute("CREATE STATISTICS pair ON id, total FROM orders")
    Steps(shop).until("validate")
    known = "SELECT tablename || '.' || attname FROM pg_stats WHERE schemaname = 'public'"
    assert set(shop.owner.column(known)) >= {"orders.id", "orders.code", "lines.order_id"}
    assert shop.owner.value("SELECT n_distinct IS NOT NULL FROM pg_stats_ext")
    assert shop.owner.value("SELECT reltuples FROM pg_class WHERE relname = 'lines'") == 5000


@pytest.mark.parametrize("key", ["serial", "integer GENERATED ALWAYS AS IDENTITY", "smallserial"])
def test_what_a_change_by_hand_has_left_narrow_is_finished(site, key):
    site.create(f"""
        CREATE TABLE orders (id {key} PRIMARY KEY);
        ALTER TABLE orders ALTER id TYPE bigint;
        INSERT INTO orders DEFAULT VALUES;
    """)
    table = site.admin.value("SELECT 'orders'::regclass::oid")
    widen(site.owner)
    assert (
        site.admin.value("SELECT max_value FROM pg_sequences WHERE schemaname = 'public'")
        == 2**63 - 1
    )
    site.create(
        "CREATE TABLE lines (order_id smallint REFERENCES orders); INSERT INTO lines VALUES (1)"
    )
    widen(site.owner)
    assert_widened(site)
    assert site.owner.value("INSERT INTO orders DEFAULT VALUES RETURNING id") == 2
    assert site.admin.value("SELECT 'orders'::regclass::oid") == table


def test_names_stay_text(site):
    site.owner.execute("""
        CREATE SCHEMA "a.b %s";
        CREATE TABLE "a.b %s"."O'; $$ %I" ("Id ""%1$s" serial PRIMARY KEY DEFERRABLE,
            new int, t text, before text, found text, "tg_op" text);
        CREATE MATERIALIZED VIEW "m%" AS SELECT * FROM "a.b %s"."O'; $$ %I";
        INSERT INTO "a.b %s"."O'; $$ %I" (new, t) VALUES (1, 'a');
    """)
    table = '''"a.b %s"."O'; $$ %I"'''
    widen(site.owner, table, 'Id "%1$s')
    assert site.owner.rows(f'SELECT pg_typeof("Id ""%1$s")::text, new FROM {table}') == [
        ("bigint", 1)
    ]
    assert site.owner.value('SELECT count(*) FROM "m%"') == 1


def test_tablespaces_are_kept(new_shop):
    shop = new_shop()
    shop.admin.execute("SET allow_in_place_tablespaces = on")
    shop.admin.execute("CREATE TABLESPACE far OWNER shop_owner LOCATION ''")
    shop.owner.execute("""
        ALTER TABLE lines SET TABLESPACE far; ALTER INDEX orders_pkey SET TABLESPACE far;
        SET default_tablespace = far
    """)
    widen(shop.owner)
    far = "SELECT relname FROM pg_class WHERE reltablespace > 1664 AND relname !~ '^pg_' ORDER BY 1"
    assert shop.admin.column(far) == ["lines", "orders_pkey"]


@pytest.mark.parametrize(
    ("ddl", "problem"),
    [
        ("CREATE TABLE old () INHERITS (orders)", "has a parent or a child table by INHERITS"),
        ("CREATE TABLE audit (whole orders)", "column whole of table public.audit"),
        (
            "CREATE TABLE audit (tbl regclass DEFAULT 'orders')",
            "depends on a table that is replaced",
        ),
        ("CREATE TABLE audit AS SELECT 'orders'::regclass AS tbl", "holds the OID of a table"),
        ("CREATE INDEX ON lines ((lines IS NULL))", "reads its whole row"),
        ("CREATE MATERIALIZED VIEW m AS SELECT to_jsonb(o) FROM orders o", "reads a whole row"),
        ("CREATE MATERIALIZED VIEW m AS SELECT 'orders'::regclass::text", "has the constant"),
        ("CREATE TABLE _orders ()", "needs the name public._orders"),
        (
            "ALTER TABLE lines ADD due timestamptz DEFAULT now() CHECK (due >= now())",
            "has rows that no longer pass its check lines_due_check",
        ),
        (
            "CREATE FUNCTION f(text) RETURNS text IMMUTABLE RETURN $1;"
            "ALTER TABLE lines ADD g text GENERATED ALWAYS AS (f(item)) STORED",
            "the copy computes it again",
        ),
        (
            "RESET ROLE; CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql"
            " AS 'DECLARE r record; BEGIN SELECT * INTO r FROM orders; END'",
            "open connections keep the old types",
        ),
        ("CREATE VIEW v AS SELECT repeat('a', id) FROM orders", "would not work with bigint"),
        ("ALTER TABLE orders ADD CHECK (repeat('a', id) <> '') NOT VALID", "does not exist"),
        ("REVOKE CREATE ON SCHEMA public FROM shop_owner", "GRANT CREATE ON SCHEMA public TO"),
        (
            "GRANT SELECT ON lines TO shop_other WITH GRANT OPTION;"
            "RESET ROLE; SET ROLE shop_other; GRANT SELECT ON lines TO PUBLIC",
            "shop_other, who is not its owner, has granted privileges",
        ),
        ("RESET ROLE; CREATE PUBLICATION p FOR TABLE lines", "publication p belongs to postgres"),
        (
            "CREATE FUNCTION place() RETURNS orders LANGUAGE sql"
            " AS 'INSERT INTO orders DEFAULT VALUES RETURNING *'",
            "a call during the swap can fail",
        ),
    ],
)
@pytest.mark.extension_only
def test_what_cannot_be_served_is_refused_before_it_starts(shop, ddl, problem):
    shop.admin.execute(f"SET ROLE shop_owner; {ddl}; RESET ROLE")
    assert problem in refusal(shop).message_detail


def test_a_table_is_in_one_widening_at_a_time(shop):
    shop.owner.execute("""
        CREATE TABLE makers (id serial PRIMARY KEY);
        ALTER TABLE lines ADD maker integer REFERENCES makers
    """)
    steps = Steps(shop).until("copy")
    with fails("55000", "table public.lines is being copied by another widening"):
        widen(shop.owner, "makers")
    steps.until(None)
    widen(shop.owner, "makers")
    assert_widened(shop)


def test_the_hint_for_suspects_is_the_whole_call(shop):
    shop.owner.execute("""
        CREATE TABLE refunds (order_id integer, related_order_ids integer[]);
        INSERT INTO refunds VALUES (7, '{1,2}');
        CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN PERFORM pg_notify('new', NEW.id::text); RETURN NULL; END $$;
        CREATE TRIGGER tell AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION tell();
        CREATE FUNCTION reserve() RETURNS bigint RETURN nextval('orders_id_seq');
    """)
    before = contents(shop.admin, ["refunds"])
    call = refusal(shop, pause="1 ms").message_hint.split("Then run: ")[1]
    assert call == (
        "CALL public.id_widen('public.orders', 'id', pause => '00:00:00.001', also => ARRAY["
        "'public.refunds.order_id', 'public.refunds.related_order_ids'], "
        "accept => ARRAY['trigger tell on public.orders']);"
    )
    shop.owner.execute(call)
    assert_widened(shop)
    assert contents(shop.admin, ["refunds"]) == before


@pytest.mark.parametrize(
    ("arguments", "sqlstate", "words"),
    [
        ({"col": "nope"}, "42703", "Its columns are"),
        ({"col": "code"}, "42804", "has type text"),
        ({"tbl": "order_items"}, "42809", "is not a table"),
        ({"col": None}, "22004", "must not be NULL"),
        ({"lock_wait": "200"}, "22023", "each with its unit"),
        ({"pause": "-1 s"}, "22023", "-00:00:01"),
        ({"also": ["nope.id"]}, "42P01", "nope.id"),
    ],
)
def test_a_wrong_argument_is_an_error_that_names_it(shop, arguments, sqlstate, words):
    with fails(sqlstate, words):
        widen(shop.owner, **arguments)
    assert leftovers(shop.admin) == []


def test_the_converter_and_the_check_name_it(shop):
    call = "CALL public.id_widen('public.orders', 'id')"
    assert not any("id_widen" in warning for warning in shop.warnings(dry_run=True))
    shop.owner.execute(
        "INSERT INTO notes SELECT 1, repeat('x', 1900) FROM generate_series(1, 17000)"
    )
    assert any(call in warning for warning in shop.warnings(dry_run=True))

    shop.owner.execute("SELECT setval('orders_id_seq', 2147000000)")
    assert set(shop.owner.column("SELECT hint FROM snowflake_check()")) == {f"Run {call}."}
    shop.owner.execute(call)
    assert shop.owner.rows("SELECT * FROM snowflake_check()") == []


def test_a_sequence_no_longer_ends_where_integer_does(shop):
    shop.owner.execute(
        "ALTER SEQUENCE orders_id_seq AS bigint MAXVALUE 2147483647 RESTART 2147483647"
    )
    widen(shop.owner)
    assert shop.app.column("SELECT nextval('orders_id_seq') FROM generate_series(1, 2)")[1] == 2**31
    shop.owner.execute("CREATE TABLE few (id serial); ALTER SEQUENCE few_id_seq MAXVALUE 99")
    assert "sequence public.few_id_seq keeps its MAXVALUE of 99" in widen(shop.owner, "few")


def test_what_an_event_trigger_gives_to_new_tables_stays_off_the_widened_ones(shop):
    shop.admin.execute("""
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
        CREATE FUNCTION secure() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            EXECUTE (SELECT format(
                'ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;'
                'CREATE TRIGGER audit AFTER INSERT ON %1$s EXECUTE FUNCTION public.refuse()',
                object_identity)
                FROM pg_event_trigger_ddl_commands() WHERE command_tag = 'CREATE TABLE');
        END $$;
        CREATE EVENT TRIGGER secure ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION secure()
    """)
    widen(shop.owner)
    shop.app.execute("INSERT INTO orders DEFAULT VALUES")
    assert shop.app.value("SELECT count(*) FROM orders") == 5001


@pytest.mark.extension_only
def test_a_swap_that_would_be_long_or_fill_the_lock_table_is_refused(site):
    site.owner.execute("CREATE TABLE orders (id serial PRIMARY KEY) PARTITION BY LIST (id)")
    room = int(site.owner.value("SHOW max_locks_per_transaction"))
    for n in range(350 * room // 64):
        site.owner.execute(f"CREATE TABLE orders_{n} PARTITION OF orders FOR VALUES IN ({n})")
    with fails("55000", "the long swap is a suspect", "max_locks_per_transaction"):
        widen(site.owner)
