"""What the conversion cannot keep or see is pointed out, and nothing else is."""

import pytest

ORDERS = "CREATE TABLE orders (id serial PRIMARY KEY);"
CURRVAL = "currval and lastval no longer give the keys of public.orders"

# For each case: the schema, and the problems reported besides CURRVAL.
CASES = {
    "nothing else": (
        ORDERS
        + """
        CREATE TABLE lines (id serial, order_id integer REFERENCES orders, border integer);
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
        ORDERS + "CREATE TABLE quotes (n bigint DEFAULT nextval('orders_id_seq'))",
        [
            "default value for column n of table public.quotes"
            " also uses sequence public.orders_id_seq"
        ],
    ),
    "second foreign key": (
        ORDERS
        + """
        CREATE TABLE paid (n integer PRIMARY KEY);
        CREATE TABLE lines (o integer REFERENCES orders REFERENCES paid)""",
        ["public.lines.o also references public.paid.n, which is too narrow for new IDs"],
    ),
    "subscribers": (
        ORDERS
        + """
        CREATE TABLE lines (o integer REFERENCES orders);
        CREATE TABLE wide (o bigint REFERENCES orders);
        CREATE PUBLICATION everything FOR ALL TABLES""",
        ["each of public.lines, public.orders is sent to subscribers by publication everything"],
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
        "each of pg_idgen.dc, pg_idgen.worker is set only for this connection or role"
    ]


def test_an_old_snapshot_is_pointed_out(site):
    site.create("CREATE TABLE orders (id bigint); SET default_transaction_isolation = serializable")
    (warning,) = site.warnings()
    assert warning.startswith("at the isolation level serializable")


def test_a_check_on_a_child_only_warns_when_the_parent_routes_the_rows(site):
    site.create("""
        CREATE TABLE orders (id bigint);
        CREATE TABLE early (CHECK (id < 1000)) INHERITS (orders)""")
    assert len(site.blockers()) == 1
    site.create("""
        CREATE RULE route AS ON INSERT TO orders WHERE NEW.id < 1000
            DO INSTEAD INSERT INTO early VALUES (NEW.id)""")
    (warning,) = site.warnings()
    assert warning.startswith("check constraint early_id_check on public.early refuses the ID")


def test_a_schemas_plan_says_each_thing_once(site):
    for n in range(5):
        site.create(f"CREATE TABLE t{n} (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY)")
    assert problems(row for row in site.convert_schema() if "Warning" in row) == [
        "-- Warning: currval and lastval no longer give the keys of 5 tables",
        "-- Warning: each of public.t0.id, public.t1.id, public.t2.id, public.t3.id, public.t4.id"
        " loses GENERATED ALWAYS, so an INSERT or UPDATE can set it",
    ]
