"""Whatever the real run would refuse, a dry run refuses, or says that it cannot judge."""

import random
from collections import Counter

import psycopg
import pytest

pytestmark = pytest.mark.contract

UNJUDGED = "could not be tried with bigint"
BASE = """
    CREATE SCHEMA "Old";
    CREATE FUNCTION narrow(integer) RETURNS integer IMMUTABLE RETURN $1;
    CREATE FUNCTION wide(bigint) RETURNS bigint IMMUTABLE RETURN $1;
    CREATE TABLE orders (id serial PRIMARY KEY, note text);
    CREATE TABLE "Old".orders (id integer PRIMARY KEY REFERENCES public.orders, note text);
    CREATE TABLE "Old"."select" (id integer PRIMARY KEY, note text);
    CREATE FUNCTION all_orders() RETURNS SETOF orders LANGUAGE sql AS 'TABLE public.orders';
    CREATE FUNCTION label(orders) RETURNS text LANGUAGE sql AS 'SELECT $1.note';
    INSERT INTO orders DEFAULT VALUES;"""
TABLES = ["orders", '"Old".orders', '"Old"."select"']
SOUND = ["{}", "wide({})::integer", "{} + 1", "abs({})", "narrow({}::smallint)", "coalesce({}, 0)"]
BROKEN = [
    "narrow({})",
    "length(repeat('x', {}))",
    "{}::boolean::integer",
    "lower(int4range({}, 9))",
]
# Each gives the columns id and note. {e} is an expression of x.id.
QUERIES = [
    "SELECT {e} AS id, note FROM {source} x",
    "SELECT {e} AS id, x.xmin::text AS note FROM ONLY {table} x",
    "SELECT {e} AS id, orders.note FROM {source} x JOIN orders USING (id)",
    'SELECT {e} AS id, orders.note FROM "Old".orders, {source} x',
    "SELECT {e} AS id, ' FROM public.orders ' AS note FROM {source} x",
    "WITH orders AS (TABLE {source}) SELECT {e} AS id, note FROM orders x",
    "SELECT id, (SELECT max({e})::text FROM {table} x) AS note FROM {source}",
    "SELECT {e} AS id, note FROM {source} x UNION TABLE {table}",
    "SELECT {e} AS id, note FROM {table} x GROUP BY x.id",
    "SELECT {e} AS id, label(x) AS note FROM orders x",
    "SELECT {e} AS id, note FROM all_orders() x",
]


def generate(rng):
    """A few objects over BASE, which now and then do not work with bigint."""
    sources, ddl = list(TABLES), []
    for n in range(rng.randint(1, 4)):
        form = rng.choice(BROKEN if rng.random() < 0.3 else SOUND)
        table, on_id = rng.choice(TABLES), form.format("id")
        query = rng.choice(QUERIES).format(
            e=form.format("x.id"), source=rng.choice(sources), table=table
        )
        view, stored = f"CREATE VIEW v{n} AS {query}", f"CREATE MATERIALIZED VIEW v{n} AS {query}"
        choices = {
            view: 6,
            stored: 2,
            f"CREATE MATERIALIZED VIEW v{n} AS TABLE {table}; CREATE INDEX ON v{n} (({on_id}))": 1,
            f"CREATE POLICY p{n} ON {table} USING ({on_id} > 0)": 1,
            f"CREATE POLICY p{n} ON {table} USING (EXISTS ({query}))": 1,
            f"CREATE INDEX ON {table} (({on_id}), note)": 1,
            f"ALTER TABLE {table} ADD CHECK ({on_id} > 0 AND num_nulls(note) < 2)": 1,
            f"CREATE RULE r{n} AS ON UPDATE TO {table} DO ALSO {query}": 1,
            f"CREATE TRIGGER t{n} BEFORE UPDATE ON {table} FOR EACH ROW"
            f" WHEN ({form.format('NEW.id')} > 0)"
            " EXECUTE FUNCTION suppress_redundant_updates_trigger()": 1,
        }
        ddl += rng.choices(list(choices), list(choices.values()))
        if f"VIEW v{n} " in ddl[-1]:
            sources.append(f"v{n}")
    return ";\n".join(ddl)


def outcome(db, action):
    """The result of an action or its error, with all that it did rolled back."""
    try:
        with db.transaction(force_rollback=True):
            return action()
    except psycopg.Error as error:
        return error


@pytest.mark.parametrize("count", [25, pytest.param(200, marks=pytest.mark.long)])
def test_a_dry_run_agrees_with_the_real_run_on_generated_schemas(site, count):
    db, seen = site.owner, Counter()
    db.execute(BASE)
    for seed in range(count):
        ddl = generate(random.Random(seed))
        with db.transaction(force_rollback=True):
            db.execute(ddl)
            dry = outcome(db, lambda: site.convert_schema(dry_run=True))
            real = outcome(db, site.convert_schema)
        if isinstance(dry, psycopg.Error):
            assert dry.sqlstate == real.sqlstate == "55000", ddl
            seen["refused"] += 1
            if "would not work with bigint" in dry.diag.message_detail:
                # The server must agree: the same objects cannot be made over wide columns.
                wide = f"""ALTER TABLE orders ALTER id TYPE bigint;
                    ALTER TABLE "Old".orders ALTER id TYPE bigint; {ddl}"""
                assert isinstance(outcome(db, lambda w=wide: db.execute(w)), psycopg.Error), ddl
        elif isinstance(real, psycopg.Error):
            assert any(UNJUDGED in row for row in dry), (ddl, real)
            seen["unjudged and failed"] += 1
        else:
            assert real == dry, ddl
            seen["converted"] += 1
    print(seen)
    assert min(seen["refused"], seen["converted"]) > 2 * seen["unjudged and failed"], seen


@pytest.mark.parametrize(
    ("ddl", "name"),
    [
        ("CREATE VIEW v AS SELECT narrow(id) FROM all_orders()", "view public.v"),
        ("CREATE VIEW v AS SELECT label(o), narrow(id) FROM orders o", "view public.v"),
        (
            "CREATE VIEW v AS SELECT narrow(id) FROM (SELECT id, note FROM orders GROUP BY id) o",
            "view public.v",
        ),
        (
            "CREATE RULE r AS ON DELETE TO orders DO ALSO SELECT narrow(OLD.id)",
            "rule r on table public.orders",
        ),
        (
            "CREATE MATERIALIZED VIEW m AS TABLE orders;"
            "CREATE INDEX i ON m USING brin (id int4_bloom_ops)",
            "index public.i",
        ),
    ],
    ids=["function's rows", "whole row", "grouped by key", "rule", "operator class"],
)
def test_what_a_dry_run_cannot_judge_it_names(site, ddl, name):
    site.owner.execute(BASE + ddl)
    assert any(each.startswith(f"{name} {UNJUDGED}") for each in site.warnings(dry_run=True))
    with pytest.raises(psycopg.ProgrammingError, match="bigint"):
        site.convert()
        site.owner.execute("TABLE v")  # PostgreSQL 14 overlooks a view of a function's rows


def test_a_temporary_view_of_the_caller_is_rebuilt(site):
    site.create("CREATE TABLE orders (id serial); CREATE TEMPORARY VIEW mine AS TABLE orders")
    assert site.convert(dry_run=True) == site.convert()
    key = site.insert()
    assert site.owner.column("TABLE pg_temp.mine") == [key]


def test_the_plan_estimates_its_locks_from_the_size_of_the_tables(site):
    site.create("""
        CREATE TABLE orders (id serial, note char(1000));
        INSERT INTO orders (note) SELECT '' FROM generate_series(1, 12000)""")
    assert site.convert(dry_run=True)[1].startswith("-- Holds its locks for roughly 2 s")


def test_a_dry_run_says_that_it_checks_no_foreign_key(site):
    site.create("""
        CREATE TABLE orders (id serial PRIMARY KEY);
        CREATE TABLE lines (o int REFERENCES orders)""")
    site.admin.execute("SET session_replication_role = replica; INSERT INTO lines VALUES (9)")
    assert any("foreign keys again, which a dry run" in row for row in site.convert(dry_run=True))
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        site.convert()


def test_a_dry_run_warns_of_triggers_that_may_be_pending(site):
    site.create("""
        CREATE TABLE orders (id serial PRIMARY KEY);
        CREATE TABLE lines (o int REFERENCES orders INITIALLY DEFERRED);
        INSERT INTO orders DEFAULT VALUES""")
    assert not any("pending" in each for each in site.warnings(dry_run=True))
    with site.owner.transaction():
        site.owner.execute("INSERT INTO lines VALUES (1)")
        assert any(
            "lines was written by this transaction" in each for each in site.warnings(dry_run=True)
        )
        assert isinstance(outcome(site.owner, site.convert), psycopg.errors.ObjectInUse)
        site.owner.execute("SET CONSTRAINTS ALL IMMEDIATE")
        site.convert()
    site.insert()


ON_THE_PATH = """
    CREATE FUNCTION helper(bigint) RETURNS boolean IMMUTABLE RETURN true;
    CREATE FUNCTION f(text) RETURNS boolean IMMUTABLE STRICT LANGUAGE plpgsql
        AS 'BEGIN RETURN helper(1); END';"""
INNOCENT = {
    "a policy that needs a setting": """
        CREATE INDEX ON orders (lower(note));
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY p ON orders USING (note = current_setting('app.tenant'))""",
    "an index on the whole row": """
        CREATE FUNCTION note_of(orders) RETURNS text IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN $1.note; END';
        CREATE INDEX ON orders (note_of(orders))""",
    "a check that old rows are spared": ON_THE_PATH
    + "ALTER TABLE orders ADD CHECK (f(note) AND id > 0) NOT VALID",
}


@pytest.mark.parametrize("case", INNOCENT)
def test_the_search_path_is_not_blamed_for_what_the_real_run_takes(site, case):
    site.create("""
        CREATE TABLE orders (id serial PRIMARY KEY, note text);
        INSERT INTO orders (note) VALUES ('A')""")
    site.create(INNOCENT[case])
    assert site.convert(dry_run=True) == site.convert()
    assert site.narrow_columns() == []


def test_a_partitions_rows_are_tried_and_no_foreign_server_is_asked(site):
    site.admin.execute("""
        CREATE FOREIGN DATA WRAPPER none_at_all;
        CREATE SERVER far FOREIGN DATA WRAPPER none_at_all;
        GRANT USAGE ON FOREIGN SERVER far TO shop_owner""")
    site.create(f"""{ON_THE_PATH}
        CREATE TABLE orders (id serial, note text, CHECK (f(note) AND id > 0))
            PARTITION BY LIST (note);
        CREATE FOREIGN TABLE old PARTITION OF orders FOR VALUES IN ('old') SERVER far;
        CREATE TABLE new PARTITION OF orders DEFAULT;
        INSERT INTO orders (note) VALUES ('A')""")
    (blocker,) = site.blockers()
    assert "fails under the conversion's search_path: function helper" in blocker


def test_a_check_is_tried_on_the_rows_of_a_child_and_an_index_is_not(site):
    site.create(f"""{ON_THE_PATH}
        CREATE TABLE orders (id serial, note text, CHECK (f(note) AND id > 0));
        CREATE INDEX ON orders (f(note));
        CREATE TABLE child () INHERITS (orders);
        INSERT INTO child (note) VALUES ('A')""")
    (blocker,) = site.blockers()
    assert blocker.startswith("check constraint orders_check on public.orders fails under")
