"""What the conversion cannot keep or see is pointed out, and nothing else is."""

import pytest

ORDERS = "CREATE TABLE orders (id serial PRIMARY KEY);"
CURRVAL = "currval and lastval no longer give the keys of public.orders"

# For each case: the schema, and the problems reported besides CURRVAL.
CASES = {
    "nothing else": (
        ORDERS
        + """
        CREATE TABLE lines (id serial, order_id integer REFERENCES orders, border_id integer);
        CREATE TABLE archive (order_id bigint);
        CREATE VIEW recent AS SELECT order_id FROM lines;
        CREATE FUNCTION reorders(integer) RETURNS integer LANGUAGE sql AS 'SELECT 1';
        CREATE FUNCTION newest() RETURNS bigint LANGUAGE sql AS 'SELECT max(id) FROM orders'""",
        [],
    ),
    "generated always": (
        "CREATE TABLE orders (id integer GENERATED ALWAYS AS IDENTITY)",
        ["public.orders.id loses GENERATED ALWAYS, so an INSERT or UPDATE can set it"],
    ),
    "computed default": (
        "CREATE SEQUENCE s; CREATE TABLE orders (id bigint DEFAULT nextval('s') * 10)",
        ["public.orders.id loses its default (nextval('public.s'::regclass) * 10)"],
    ),
    "users of the sequence": (
        ORDERS
        + """
        CREATE TABLE quotes (n bigint DEFAULT currval('orders_id_seq'));
        CREATE FUNCTION by_name() RETURNS bigint LANGUAGE plpgsql
            AS $$ BEGIN RETURN NEXTVAL('orders_id_seq'); END $$;
        CREATE FUNCTION place() RETURNS bigint LANGUAGE sql
            AS 'INSERT INTO Orders DEFAULT VALUES; SELECT lastval()'""",
        [
            "default value for column n of table public.quotes also uses sequence"
            " public.orders_id_seq",
            "function public.by_name() seems to use the old sequence",
            "function public.place() seems to use the old sequence",
        ],
    ),
    "trigger that fills the key": (
        ORDERS
        + """
        CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.id := 7; RETURN NEW; END';
        CREATE TRIGGER fill BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION fill()""",
        ["trigger fill on public.orders seems to set the key itself"],
    ),
    "columns without a foreign key": (
        ORDERS + 'CREATE TABLE log (order_id int, "lastOrderId" smallint, order_ids int[])',
        [
            'public.log."lastOrderId" is smallint and, by its name, may hold the key',
            "public.log.order_id is integer and, by its name, may hold the key",
            "public.log.order_ids is integer[] and, by its name, may hold the key",
        ],
    ),
    "second foreign key": (
        ORDERS
        + """
        CREATE TABLE paid (n integer PRIMARY KEY);
        CREATE TABLE lines (o integer REFERENCES orders REFERENCES paid)""",
        ["public.lines.o also references public.paid.n, which is too narrow for new IDs"],
    ),
    "code with integers": (
        ORDERS
        + """
        CREATE FUNCTION ship(p_order_id integer) RETURNS void LANGUAGE sql AS '';
        CREATE FUNCTION newest() RETURNS text LANGUAGE plpgsql
            AS 'DECLARE n INT := (SELECT max(id) FROM orders); BEGIN RETURN n; END';
        CREATE FUNCTION mine() RETURNS integer RETURN 1;
        CREATE POLICY p ON orders USING (id = mine());
        CREATE VIEW short AS SELECT id::smallint FROM orders""",
        [
            "function public.mine() may hold the key as an integer",
            "function public.newest() may hold the key as an integer",
            "function public.ship(integer) may hold the key as an integer",
            "view public.short reads IDs and casts a value to integer or smallint",
        ],
    ),
    "subscribers": (
        ORDERS
        + """
        CREATE TABLE lines (o integer REFERENCES orders);
        CREATE TABLE wide (o bigint REFERENCES orders);
        CREATE PUBLICATION everything FOR ALL TABLES""",
        [
            "publication everything sends public.lines to subscribers",
            "publication everything sends public.orders to subscribers",
        ],
    ),
    "index of a partition": (
        """
        CREATE TABLE orders (id serial, s text DEFAULT 'n') PARTITION BY LIST (s);
        CREATE TABLE north PARTITION OF orders FOR VALUES IN ('n');
        CREATE TABLE south PARTITION OF orders FOR VALUES IN ('s');
        CREATE INDEX special ON south (id);
        CREATE INDEX ON orders (id)""",
        ["index public.special is rebuilt without its own name, comment or CLUSTER mark"],
    ),
    "foreign table": (
        ORDERS
        + """
        CREATE FOREIGN DATA WRAPPER nothing;
        CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
        CREATE FOREIGN TABLE remote () INHERITS (orders) SERVER nowhere""",
        ["public.remote.id is in a foreign table"],
    ),
}


def problems(warnings):
    return [warning.split(". ")[0] for warning in warnings]


@pytest.mark.parametrize(("schema", "expected"), CASES.values(), ids=CASES)
def test_exactly_these_warnings_are_given_and_the_table_works(site, schema, expected):
    site.admin.execute(schema)
    assert problems(site.warnings(by=site.admin)) == sorted([CURRVAL, *expected])

    # Only a trigger that overwrites the key needs its warning heeded before an insert.
    site.admin.execute("DROP TRIGGER IF EXISTS fill ON orders")
    site.admin.execute("GRANT SELECT, INSERT ON orders TO shop_app")
    key = site.insert()
    with site.restored_copy() as copy:
        assert site.insert(by=copy) > key


def test_a_warning_also_reaches_a_client_that_ignores_the_rows(site):
    site.create(ORDERS)
    notices = []
    site.owner.add_notice_handler(lambda n: notices.append((n.sqlstate, n.message_primary)))
    site.convert()
    assert notices == [("01000", CURRVAL)]


def test_a_node_set_only_in_this_connection_is_pointed_out(site):
    site.create("CREATE TABLE orders (id bigint); SET pg_idgen.dc = 1; SET pg_idgen.worker = 3")
    assert problems(site.warnings(dc=None, worker=None)) == [
        "pg_idgen.dc is set only for this connection or role",
        "pg_idgen.worker is set only for this connection or role",
    ]


def test_an_old_snapshot_is_pointed_out(site):
    site.create("CREATE TABLE orders (id bigint); SET default_transaction_isolation = serializable")
    (warning,) = site.warnings()
    assert warning.startswith("at the isolation level serializable")


def test_a_check_on_an_child_only_warns_when_the_parent_routes_the_rows(site):
    site.create("""
        CREATE TABLE orders (id bigint);
        CREATE TABLE early (CHECK (id < 1000)) INHERITS (orders)""")
    assert len(site.blockers()) == 1
    site.create("""
        CREATE RULE route AS ON INSERT TO orders WHERE NEW.id < 1000
            DO INSTEAD INSERT INTO early VALUES (NEW.id)""")
    (warning,) = site.warnings()
    assert warning.startswith("check constraint early_id_check on public.early refuses the ID")


def test_each_narrow_polymorphic_reference_comes_with_the_statement_that_widens_it(site):
    site.create(f"""{ORDERS}
        CREATE TABLE comments (commentable_type varchar, commentable_id integer);
        CREATE TABLE "Tags" ("taggableType" text, "taggableId" smallint);
        CREATE TABLE admin_log (content_type_id integer, object_id integer);
        CREATE TABLE wide (item_type text, item_id bigint);
        CREATE TABLE cars (car_id serial PRIMARY KEY, car_type text, size_id integer);
        CREATE TABLE trips (car_id integer REFERENCES cars, car_type text)""")
    found = [each for each in site.warnings(dry_run=True) if "polymorphic" in each]
    assert [each.split()[0] for each in found] == [
        'public."Tags"."taggableId"',
        "public.admin_log.object_id",
        "public.comments.commentable_id",
    ]
    for each in found:
        site.owner.execute(each.split(", run ")[1].removesuffix("."))
    assert problems(site.warnings()) == [CURRVAL]
