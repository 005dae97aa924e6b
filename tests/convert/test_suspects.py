"""A conversion leaves a working application, or refuses and names what would break."""

import psycopg
import pytest

from tests.support import fails

pytestmark = pytest.mark.contract

ORDERS = "CREATE TABLE orders (id serial PRIMARY KEY, note text);"
FILLED = ORDERS + "INSERT INTO orders (note) SELECT '' FROM generate_series(1, 3000);"
NEW_ORDER = "WITH o AS (INSERT INTO orders DEFAULT VALUES RETURNING id)"

# For each case: the schema, the suspects, and a write that fails if they are all accepted.
COLUMNS = {
    "named for the table": (
        ORDERS + 'CREATE TABLE log (order_id int, "lastOrderId" smallint, order_ids int[])',
        ['public.log."lastOrderId"', "public.log.order_id", "public.log.order_ids"],
        f"{NEW_ORDER} INSERT INTO log SELECT id, id, ARRAY[id] FROM o",
    ),
    "named for the table, without id": (
        ORDERS + "CREATE TABLE revision (rev_order int); INSERT INTO revision VALUES (1)",
        ["public.revision.rev_order"],
        f"{NEW_ORDER} INSERT INTO revision SELECT id FROM o",
    ),
    "named like a reference to no other table": (
        ORDERS
        + """CREATE TABLE colors (n int);
        CREATE TABLE notes (parent_id int, created_by int, color_id int, copy_of int,
                            link_from int, year_from int)""",
        [f"public.notes.{name}" for name in ("copy_of", "created_by", "link_from", "parent_id")],
        f"{NEW_ORDER} INSERT INTO notes SELECT id, id FROM o",
    ),
    "polymorphic": (
        ORDERS
        + """CREATE TABLE owners (owner_id int, owner_kind int);
        CREATE TABLE "Tags" ("taggableType" text, "taggableId" smallint);
        CREATE TABLE content_types (n int);
        CREATE TABLE admin_log (content_type_id integer, object_id integer)""",
        ['public."Tags"."taggableId"', "public.admin_log.object_id", "public.owners.owner_id"],
        f"{NEW_ORDER} INSERT INTO owners SELECT id, 1 FROM o",
    ),
    "by its values alone": (
        FILLED
        + """CREATE TABLE links AS
        SELECT id AS source, id % 7 + 1 AS boxes, 1990 + id % 35 AS made, id * 3 AS grams,
               id AS quantity FROM orders""",
        ["public.links.source"],
        f"{NEW_ORDER} INSERT INTO links SELECT id FROM o",
    ),
    "by its values, in partitions": (
        FILLED
        + """CREATE TABLE links (source int, day int) PARTITION BY HASH (day);
        CREATE TABLE all_links PARTITION OF links FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO links SELECT id, 0 FROM orders""",
        ["public.links.source"],
        f"{NEW_ORDER} INSERT INTO links SELECT id, 0 FROM o",
    ),
    **{
        f"written by a trigger {how}": (
            ORDERS
            + f"""CREATE TABLE history (tbl text, n int, extra text);
            INSERT INTO history VALUES ('first', 0);
            CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$
                DECLARE kept bigint; BEGIN {statement}; RETURN NULL; END $$;
            CREATE TRIGGER log AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION log()""",
            ["public.history.n", "trigger log on public.orders"],
            "INSERT INTO orders DEFAULT VALUES",
        )
        for how, statement in {
            "with a column list": "INSERT INTO history (n, tbl) VALUES (NEW.id, lower('A, b'))",
            "without one": "INSERT INTO public.History VALUES (TG_TABLE_NAME, coalesce(new.id, 0))",
            "from a SELECT": "INSERT INTO history SELECT 'x', NEW.*",
            "in an UPDATE": "UPDATE history SET tbl = 'x', n = NEW.id WHERE true",
            "through a variable": "kept := NEW.id; INSERT INTO history (n) VALUES (kept)",
            "by format": "EXECUTE format('INSERT INTO history VALUES (%L, %s)', 'x', NEW.id)",
            "by USING": "EXECUTE 'INSERT INTO history (n) VALUES ($1)' USING NEW.id",
        }.items()
    },
    "written by a rule": (
        ORDERS
        + """CREATE TABLE gone (n int);
        CREATE RULE r AS ON DELETE TO orders DO ALSO INSERT INTO gone VALUES (OLD.id)""",
        ["public.gone.n"],
        "INSERT INTO orders DEFAULT VALUES; DELETE FROM orders",
    ),
    "written from a transition table": (
        ORDERS
        + """CREATE TABLE history (n int); INSERT INTO orders DEFAULT VALUES;
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO history SELECT id FROM added; RETURN NULL; END';
        CREATE TRIGGER log AFTER INSERT ON orders REFERENCING NEW TABLE added
            EXECUTE FUNCTION log(); ALTER TABLE orders DISABLE TRIGGER log""",
        ["public.history.n"],
        "ALTER TABLE orders ENABLE TRIGGER log; INSERT INTO orders DEFAULT VALUES",
    ),
    "in an archive": (
        ORDERS
        + """CREATE TABLE orders_2024 (LIKE orders, moved date);
        CREATE TABLE old_orders (LIKE orders INCLUDING ALL);
        CREATE TABLE colors (LIKE orders)""",
        ["public.old_orders.id", "public.orders_2024.id"],
        "INSERT INTO orders DEFAULT VALUES; INSERT INTO old_orders TABLE orders",
    ),
    "in an archive of any name": (
        ORDERS + "ALTER TABLE orders ADD a text, ADD b text; CREATE TABLE attic (LIKE orders)",
        ["public.attic.id"],
        "INSERT INTO orders DEFAULT VALUES; INSERT INTO attic TABLE orders",
    ),
    "in the rows that a function returns": (
        ORDERS
        + """CREATE TABLE summary (a text, n int, m int[]);
        CREATE FUNCTION f() RETURNS SETOF summary LANGUAGE plpgsql AS 'BEGIN RETURN QUERY
            SELECT DISTINCT ON (note, id) note, id, array_agg(id ORDER BY id) FILTER (WHERE true)
            FROM orders GROUP BY id; END'""",
        ["public.summary.m", "public.summary.n"],
        "INSERT INTO orders DEFAULT VALUES; SELECT f()",
    ),
    "reached only through another suspect": (
        ORDERS
        + """CREATE TABLE log (order_id int); CREATE TABLE archive (n int);
        CREATE PROCEDURE move() LANGUAGE sql AS 'INSERT INTO archive SELECT order_id FROM log'""",
        ["public.archive.n", "public.log.order_id"],
        f"{NEW_ORDER} INSERT INTO log SELECT id FROM o; CALL move()",
    ),
}


@pytest.mark.parametrize(("schema", "expected", "write"), COLUMNS.values(), ids=COLUMNS)
def test_the_call_of_the_hint_widens_each_narrow_column(site, schema, expected, write):
    site.create(schema)
    with site.owner.transaction(force_rollback=True):
        site.convert(accept=["all"])
        with pytest.raises(psycopg.Error, match=r"out of range|bigint does not match"):
            site.owner.execute(write)
    refusal = site.refusal()
    assert refusal.suspects == site.refusal(dry_run=True).suspects == expected
    site.owner.execute(refusal.call)
    site.connect("shop_owner").execute(write)


def function(body, parameters="", result="void", declare=""):
    return f"""CREATE FUNCTION f({parameters}) RETURNS {result} LANGUAGE plpgsql
        AS $$ DECLARE {declare} BEGIN {body}; END $$"""


F, LAST = "public.f()", "(SELECT max(id) FROM orders)"
# For each case: code with {int} for the narrow type, its name, and a statement that then fails.
CODE = {
    "variable": (function("SELECT max(id) INTO n FROM orders", declare="n {int};"), F, "f()"),
    "variable with a default": (function("NULL", declare=f"n {{int}} := {LAST};"), F, "f()"),
    "loop": (
        function("FOR n IN SELECT id FROM orders LOOP END LOOP", declare="n {int};"),
        F,
        "f()",
    ),
    "RETURNING": (
        function("INSERT INTO orders DEFAULT VALUES RETURNING id INTO n", declare="n {int};"),
        F,
        "f()",
    ),
    "result": (function(f"RETURN {LAST}", result="{int}"), F, "f()"),
    "result column": (
        "CREATE FUNCTION f() RETURNS TABLE (a text, b {int}) LANGUAGE sql"
        " AS 'SELECT note, o.id FROM orders o'",
        F,
        "f()",
    ),
    "parameter that is compared": (
        function("DELETE FROM orders WHERE id = which", "which {int}"),
        "public.f(integer)",
        f"f({LAST})",
    ),
    "parameter that is named for it": (
        function("NULL", "p_order_id {int}"),
        "public.f(integer)",
        f"f({LAST})",
    ),
    "cast": (function("PERFORM CAST(id AS {int}) FROM orders"), F, "f()"),
    "second function down": (
        "CREATE FUNCTION inner_one(a text, n {int}) RETURNS void LANGUAGE sql AS '';"
        "CREATE FUNCTION middle(k bigint) RETURNS void LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM inner_one(n => k, a => NULL); END';"
        + function("PERFORM middle(id) FROM orders"),
        "public.inner_one(text,integer)",
        "f()",
    ),
    "attribute of a result": (
        "CREATE TYPE pair AS (n {int}, note text);"
        "CREATE FUNCTION f() RETURNS SETOF pair LANGUAGE sql AS 'SELECT id, note FROM orders'",
        "public.pair.n",
        "f()",
    ),
    "temporary table": (
        function("CREATE TEMP TABLE t (order_id {int}); INSERT INTO t SELECT id FROM orders"),
        F,
        "f()",
    ),
    "index on a JSON field": (
        "CREATE TABLE events (p jsonb); CREATE INDEX i ON events (((p ->> 'order_id')::{int}));"
        + function("INSERT INTO events SELECT jsonb_build_object('order_id', id) FROM orders"),
        "public.i",
        "f()",
    ),
    "cast in a view": (
        "CREATE VIEW v AS SELECT (id + 1)::{int} FROM orders",
        "public.v",
        "* FROM v",
    ),
    "cast in an outer view": (
        "CREATE VIEW w AS SELECT note, id AS n FROM orders;"
        "CREATE VIEW v AS SELECT n::bigint::{int} FROM w",
        "public.v",
        "* FROM v",
    ),
}


@pytest.mark.parametrize(("code", "name", "query"), CODE.values(), ids=CODE)
def test_code_is_a_suspect_until_it_takes_bigint(site, code, name, query):
    site.create("CREATE TABLE orders (id bigserial PRIMARY KEY, note text)")
    statement = f"INSERT INTO orders DEFAULT VALUES; SELECT {query}"
    with site.owner.transaction(force_rollback=True):
        site.owner.execute(code.format(int="integer"))
        refusal = site.refusal()
        assert refusal.suspects == [name] and "accept" not in refusal.call
        site.convert(accept=[name])
        with pytest.raises(psycopg.Error, match=r"out of range|bigint.*does not exist"):
            site.owner.execute(statement)
    site.owner.execute(code.format(int="bigint"))
    site.convert()
    site.owner.execute(statement)


@pytest.mark.parametrize("value", ["id * 100 + 1", "100 * (id + 1)", "id << 8"])
def test_a_view_that_would_overflow_is_never_accepted_by_the_hint(site, value):
    site.create(f"{ORDERS} CREATE VIEW v AS SELECT {value} AS code FROM orders")
    refusal = site.refusal()
    assert refusal.suspects == ["public.v"] and "would fail" in refusal.detail
    with fails("55000", "public.v"):
        site.owner.execute(refusal.call)
    site.convert(layout="js53", dc=0)
    site.owner.execute("INSERT INTO orders DEFAULT VALUES; TABLE v")


DIGITS = {
    "lpad in a function": (function("PERFORM lpad(id::text, 8, '0') FROM orders"), F),
    "lpad of a cast": (function("PERFORM LPAD(CAST(id AS varchar), 8) FROM orders"), F),
    "to_char": ("CREATE VIEW v AS SELECT to_char(id, 'FM000000') FROM orders", "public.v"),
    "float": ("CREATE VIEW v AS SELECT id::float8 FROM orders", "public.v"),
    "generated column": (
        "ALTER TABLE orders ADD code text GENERATED ALWAYS AS (lpad(id::text, 8, '0')) STORED",
        "public.orders.code",
    ),
    **{
        kind: (f"CREATE TABLE log (order_id {kind})", "public.log.order_id")
        for kind in ("varchar(10)", "numeric(18)", "float8")
    },
}


@pytest.mark.parametrize(("code", "name"), DIGITS.values(), ids=DIGITS)
def test_what_has_no_room_for_all_digits_is_a_suspect(site, code, name):
    site.create(f"""CREATE TABLE orders (id bigserial PRIMARY KEY); {code};
        CREATE VIEW roomy AS SELECT lpad(id::text, 19, '0') FROM orders;
        CREATE TABLE long (order_id varchar(19), last_order_id numeric)""")
    refusal = site.refusal()
    assert refusal.suspects == [name] and name not in refusal.call
    site.convert(accept=[name])


def test_code_that_takes_an_integer_from_a_function_or_gives_it_one(site):
    site.create(f"""{ORDERS}
        CREATE FUNCTION mine() RETURNS integer RETURN 1;
        CREATE POLICY p ON orders USING (id = mine());
        {function("PERFORM pg_advisory_xact_lock(7, id) FROM orders")}""")
    assert site.refusal().suspects == [F, "public.mine()"]


def test_a_schema_with_no_suspect_converts_in_one_call(site):
    site.create(f"""{FILLED}
        CREATE TABLE products (sku int PRIMARY KEY);
        CREATE TABLE lines (
            id serial, order_id integer REFERENCES orders, product_id integer, quantity integer,
            year smallint, sort_order integer, boxes integer, github_id integer);
        INSERT INTO lines (order_id, product_id, quantity, year, sort_order, boxes, github_id)
            SELECT id, id, id, 1990 + id % 30, id, id % 12 + 1, 1e6 + id FROM orders;
        CREATE TABLE wide (order_id bigint, item_type text, item_id bigint);
        CREATE VIEW sums AS
            SELECT order_id, order_id % 16 AS shard, (order_id % 16)::integer * 3 AS slot,
                   count(*)::integer AS n, sum(quantity * 100) AS cents FROM lines GROUP BY 1;
        CREATE FUNCTION count_lines(which bigint, least_quantity integer) RETURNS integer
            LANGUAGE plpgsql AS $$ DECLARE n integer; BEGIN
                -- n := id
                SELECT count(id) INTO n FROM lines WHERE order_id = which
                                                     AND quantity >= least_quantity;
                RETURN n; END $$;
        CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.note := now(); RETURN NEW; END';
        CREATE TRIGGER stamp BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION stamp()""")
    # The plans name the tables' sizes, which autovacuum could change between them.
    site.owner.execute("VACUUM orders, lines")
    assert site.convert(dry_run=True) == site.convert()
    assert site.owner.value("SELECT count_lines(%s, 0)", [site.insert()]) == 0


def test_a_count_or_a_state_is_not_named_for_a_table(site):
    site.create(f"""{ORDERS} CREATE TABLE order_status (id serial PRIMARY KEY);
        CREATE TABLE shops (open_orders int, status int, status_id int,
                            kind_id int CHECK (kind_id IN (1, 2)));
        CREATE TABLE shop_status (status int)""")
    refusal = site.refusal(convert=site.convert_schema)
    assert refusal.suspects == ["public.shop_status.status", "public.shops.status_id"]


def test_a_name_means_the_table_of_its_own_schema(site):
    site.create(f"""{ORDERS}
        CREATE SCHEMA tenant; CREATE TABLE tenant.orders (id serial);
        CREATE TABLE tenant.log (order_id int, parent_id int);
        CREATE SCHEMA audit; CREATE TABLE audit.log (order_id int)""")
    assert site.refusal().suspects == ["audit.log.order_id"]


def test_a_new_node_looks_for_no_suspect(site):
    site.create(ORDERS)
    site.convert(worker=4)
    site.create("CREATE TABLE log (order_id int)")
    site.convert()
    assert site.convert(also=["log.order_id"])[-1] == "ANALYZE public.log;"
    assert site.narrow_columns() == []


def test_the_sample_of_a_large_table_is_bounded_and_keeps_no_lock(site):
    site.create(f"""{FILLED}
        CREATE TABLE links WITH (fillfactor = 10) AS
            SELECT id AS source FROM orders, generate_series(1, 20)""")
    read = "SELECT pg_stat_get_xact_blocks_fetched('links'::regclass)"
    with site.connect("shop_owner") as db, db.transaction():
        site.convert(dry_run=True, accept=["links.source"], by=db)
        assert db.value("SELECT count(*) FROM pg_locks WHERE relation = 'links'::regclass") == 0
        assert 0 < db.value(read) < 200 < db.value("SELECT pg_relation_size('links') / 8192") / 10
    assert site.refusal().suspects == ["public.links.source"]


@pytest.mark.parametrize(
    "entry", ["log.order_id", " Public . LOG . Order_ID ", '"public"."log"."order_id"']
)
@pytest.mark.parametrize("argument", ["also", "accept"])
def test_a_column_is_named_as_people_type_it(site, argument, entry):
    site.create(ORDERS + "CREATE TABLE log (order_id int)")
    site.convert(**{argument: [entry]})
    assert site.narrow_columns() == (["log.order_id"] if argument == "accept" else [])


@pytest.mark.parametrize(
    ("arguments", "sqlstate", "words"),
    [
        ({"also": ["order_id"]}, "22023", "table.column"),
        ({"also": [None]}, "22023", "NULL"),
        ({"also": ["nowhere.n"]}, "42P01", "nowhere.n"),
        ({"also": ["log.n; DROP TABLE log"]}, "42703", "order_id"),
        ({"also": ["orders.note"]}, "42804", "text"),
        ({"also": ["v.id"]}, "42809", "public.v"),
        ({"accept": ["log.order_id"]}, "22023", "audit.log.order_id or public.log.order_id"),
        ({"accept": ["nothing", None]}, "55000", "public.log.order_id"),
    ],
    ids=str,
)
def test_a_wrong_entry_is_named(site, arguments, sqlstate, words):
    site.create(f"""{ORDERS} CREATE TABLE log (order_id int); CREATE VIEW v AS TABLE orders;
        CREATE SCHEMA audit; CREATE TABLE audit.log (order_id int)""")
    with fails(sqlstate, words):
        site.convert(**arguments)


def test_a_null_list_is_empty_and_accept_needs_no_table(site):
    site.create(ORDERS + "CREATE TABLE log (order_id int)")
    assert site.refusal(also=None, accept=None).suspects == ["public.log.order_id"]
    assert site.convert_schema(also=None, accept=["order_id"])


def test_the_hint_keeps_every_argument_of_a_schemas_call(site):
    site.create("""
        CREATE SCHEMA "it's"; CREATE TABLE "it's".orders (id serial PRIMARY KEY);
        CREATE TABLE "it's".kinds (id serial PRIMARY KEY);
        CREATE TABLE "it's"."a, b" ("order id" int, parent_id int, n int)""")
    arguments = {"layout": "js53", "dc": 0, "skip": '{"\\"it\'s\\".kinds"}'}
    lists = {"also": ['"a, b".n'], "accept": ['"a, b".parent_id']}
    refusal = site.refusal('"it\'s"', convert=site.convert_schema, **arguments, **lists)
    assert refusal.suspects == ['"it\'s"."a, b"."order id"']
    site.owner.execute(refusal.call)
    assert site.owner.rows("SELECT tbl::text, dc, worker FROM snowflake_columns()") == [
        ('"it\'s".orders', 0, 3)
    ]
    narrow = "SELECT column_name::text FROM information_schema.columns WHERE table_name = 'a, b'"
    assert site.owner.column(f"{narrow} AND data_type = 'integer'") == ["parent_id"]
