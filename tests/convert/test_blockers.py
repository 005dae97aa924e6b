"""What would break is found before anything changes, and comes with a remedy that works."""

import psycopg
import pytest

ORDERS = "CREATE TABLE orders (id serial PRIMARY KEY);"
WIDE_ORDERS = "CREATE TABLE orders (id bigserial PRIMARY KEY);"
NARROW = "CREATE FUNCTION f(integer) RETURNS integer IMMUTABLE RETURN 0;"
WIDE = "CREATE FUNCTION f(bigint) RETURNS integer IMMUTABLE RETURN 0"
RANGES = """
    CREATE TABLE orders (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (1000);"""

# For each case: what the owner has made, the problem reported, and a superuser's remedy.
CASES = {
    "materialized view calling a narrow function": (
        ORDERS + NARROW + "CREATE MATERIALIZED VIEW totals AS SELECT f(id) FROM orders",
        "materialized view public.totals would not work with bigint: function public.f(bigint)",
        WIDE,
    ),
    "materialized view with a narrow index": (
        ORDERS + NARROW + "CREATE MATERIALIZED VIEW m AS TABLE orders; CREATE INDEX i ON m (f(id))",
        "index public.i would not work with bigint: function public.f(bigint)",
        WIDE,
    ),
    "index function that relies on the path": (
        """CREATE TABLE orders (id serial PRIMARY KEY, note text);
        CREATE FUNCTION helper(text) RETURNS text IMMUTABLE RETURN lower($1);
        CREATE FUNCTION f(text) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql
            AS 'BEGIN RETURN helper($1); END';
        CREATE INDEX i ON orders (f(note));
        INSERT INTO orders (note) VALUES ('A')""",
        "index public.i fails under the conversion's search_path: function helper(text)",
        "ALTER FUNCTION f SET search_path = public",
    ),
    "materialized view over an emptied one": (
        ORDERS + "CREATE MATERIALIZED VIEW a AS TABLE orders; CREATE VIEW v AS TABLE a;"
        "CREATE MATERIALIZED VIEW b AS TABLE v; REFRESH MATERIALIZED VIEW a WITH NO DATA",
        "materialized view public.b could not be filled again: public.a is not populated",
        "REFRESH MATERIALIZED VIEW a",
    ),
    "materialized view over a closed table": (
        ORDERS + "CREATE TABLE rates (r text); CREATE MATERIALIZED VIEW m AS"
        " SELECT * FROM orders, rates; RESET ROLE; ALTER TABLE rates OWNER TO shop_other",
        "public.m could not be filled again: shop_owner may not read public.rates",
        "GRANT SELECT ON rates TO shop_owner",
    ),
    "statistics on a materialized view": (
        ORDERS + "CREATE MATERIALIZED VIEW m AS SELECT id, 1 AS n FROM orders;"
        "CREATE STATISTICS s ON id, n FROM m",
        "statistics object public.s depends on a view that must be rebuilt",
        "DROP STATISTICS s",
    ),
    "view with a system column": (
        ORDERS + NARROW + "CREATE VIEW v AS SELECT xmin::text, f(id) FROM orders",
        "view public.v would not work with bigint: function public.f(bigint)",
        WIDE,
    ),
    "view of two tables with one name": (
        ORDERS + NARROW + "CREATE SCHEMA old CREATE TABLE orders (o int REFERENCES public.orders);"
        "CREATE VIEW v AS SELECT id, f(o), 'FROM old.orders' AS note FROM orders, old.orders x",
        "view public.v would not work with bigint: function public.f(bigint)",
        WIDE,
    ),
    "view with a cast that bigint lacks": (
        ORDERS + "CREATE VIEW v AS SELECT id::boolean FROM orders",
        "view public.v would not work with bigint: cannot cast type bigint to boolean",
        "DROP VIEW v",
    ),
    "statistics on a narrow expression": (
        ORDERS + NARROW + "CREATE STATISTICS s ON (f(id)) FROM orders",
        "statistics object public.s refuses the ID <id> in public.orders.id: function public.f(",
        WIDE,
    ),
    "function over a view": (
        ORDERS + "CREATE VIEW v AS TABLE orders; CREATE FUNCTION f() RETURNS SETOF v AS 'TABLE v'"
        " LANGUAGE sql",
        "function public.f() depends on a view that must be rebuilt",
        "DROP FUNCTION f",
    ),
    "function with a parsed body": (
        ORDERS + "CREATE FUNCTION f() RETURNS bigint RETURN (SELECT max(id) FROM orders)",
        "function public.f() depends on a column that must be widened",
        "DROP FUNCTION f",
    ),
    "view with grants passed on": (
        ORDERS + "CREATE VIEW v AS TABLE orders; GRANT SELECT ON v TO shop_other WITH GRANT OPTION;"
        "SET ROLE shop_other; GRANT SELECT ON v TO shop_app",
        "view public.v cannot be rebuilt as it is: shop_other, who is not its owner, has granted",
        "REVOKE SELECT ON v FROM shop_other CASCADE",
    ),
    "view of an extension": (
        ORDERS + "CREATE VIEW v AS TABLE orders; RESET ROLE; ALTER EXTENSION plpgsql ADD VIEW v",
        "view public.v cannot be rebuilt as it is: it is tied to extension plpgsql",
        "ALTER EXTENSION plpgsql DROP VIEW v",
    ),
    "view with a security label": (
        # SECURITY LABEL itself needs a provider to be loaded.
        ORDERS + "CREATE VIEW v AS TABLE orders; RESET ROLE;"
        "INSERT INTO pg_seclabel VALUES ('v'::regclass, 'pg_class'::regclass, 0, 'any', 'secret')",
        "view public.v cannot be rebuilt as it is: it has a security label",
        "DROP VIEW v",
    ),
    "table of an extension": (
        ORDERS + "RESET ROLE; ALTER EXTENSION plpgsql ADD TABLE orders",
        "table public.orders belongs to extension plpgsql",
        "ALTER EXTENSION plpgsql DROP TABLE orders",
    ),
    "temporary view": (
        ORDERS + "CREATE TEMPORARY VIEW v AS TABLE orders",
        "it is temporary, and belongs to another connection",
        "DROP VIEW v",
    ),
    "policy calling a narrow function": (
        ORDERS + "CREATE FUNCTION may(text, integer) RETURNS boolean RETURN true;"
        "CREATE POLICY p ON orders USING (may(lower('X'), id))",
        "p on table public.orders would not work with bigint: function public.may(text, bigint)",
        "CREATE FUNCTION may(text, bigint) RETURNS boolean RETURN true",
    ),
    "view calling a narrow function": (
        ORDERS + "CREATE FUNCTION total(integer) RETURNS integer RETURN 0;"
        "CREATE VIEW v AS SELECT id AS key FROM ONLY orders;"
        "CREATE VIEW w AS SELECT total(key) FROM v, orders o GROUP BY key, o.id",
        "view public.w would not work with bigint: function public.total(bigint) does not exist",
        "CREATE FUNCTION total(bigint) RETURNS integer RETURN 0",
    ),
    "recursive view with a narrow start": (
        ORDERS + "CREATE RECURSIVE VIEW v (n) AS SELECT 1 UNION SELECT id FROM orders, v",
        'view public.v would not work with bigint: recursive query "v" column 1 has type integer',
        "DROP VIEW v",
    ),
    "trigger with a narrow condition": (
        ORDERS + "CREATE TRIGGER t BEFORE UPDATE ON orders FOR EACH ROW"
        " WHEN (ARRAY[NEW.id] <@ '{1,2}') EXECUTE FUNCTION suppress_redundant_updates_trigger()",
        "trigger t on table public.orders would not work with bigint: operator does not exist",
        "DROP TRIGGER t ON orders",
    ),
    "policy with a narrow cast": (
        WIDE_ORDERS + "CREATE POLICY p ON orders USING (id = current_setting('app.id')::integer)",
        "policy p on table public.orders compares an ID with a value cast to a narrower type",
        "ALTER POLICY p ON orders USING (id = current_setting('app.id')::bigint)",
    ),
    "generated column": (
        ORDERS + "ALTER TABLE orders ADD code text GENERATED ALWAYS AS (id::text) STORED",
        "generated column public.orders.code is computed from public.orders.id",
        "ALTER TABLE orders DROP code",
    ),
    "generated column that overflows": (
        WIDE_ORDERS + "ALTER TABLE orders ADD copy integer GENERATED ALWAYS AS (id) STORED",
        "public.orders.copy refuses the ID <id> in public.orders.id: integer out of range",
        "ALTER TABLE orders ALTER copy TYPE bigint",
    ),
    "narrow partition key": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders) PARTITION BY HASH (o);"
        "CREATE TABLE all_lines PARTITION OF lines FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "public.lines.o is in the partition key",
        "DROP TABLE lines",
    ),
    "narrow column in a partition expression": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders) PARTITION BY LIST ((o % 2));"
        "CREATE TABLE all_lines PARTITION OF lines DEFAULT",
        "public.lines.o is in the partition key",
        "DROP TABLE lines",
    ),
    "no partition for new IDs": (
        RANGES + "ALTER TABLE early ADD CHECK (id < 1000)",
        "no partition of public.orders takes the ID <id> in id",
        "CREATE TABLE late PARTITION OF orders FOR VALUES FROM (1000) TO (MAXVALUE);"
        "ALTER TABLE late OWNER TO shop_owner",
    ),
    "no subpartition of a referencing table": (
        ORDERS + "CREATE TABLE lines (o bigint REFERENCES orders, s text) PARTITION BY LIST (s);"
        "CREATE TABLE north PARTITION OF lines FOR VALUES IN ('n') PARTITION BY RANGE (o);"
        "CREATE TABLE early PARTITION OF north FOR VALUES FROM (0) TO (1000)",
        "no partition of public.north takes the ID <id> in o",
        "CREATE TABLE late PARTITION OF north DEFAULT",
    ),
    "check on the partition for new IDs": (
        RANGES + "CREATE TABLE late PARTITION OF orders (CONSTRAINT c CHECK (id < 9999)) DEFAULT",
        "check constraint c on public.late refuses the ID <id>",
        "ALTER TABLE late DROP CONSTRAINT c",
    ),
    "check with an upper bound": (
        ORDERS + "ALTER TABLE orders ADD CONSTRAINT c CHECK (id BETWEEN 100 AND 999) NOT VALID",
        "check constraint c on public.orders refuses the ID <id> in public.orders.id: it is false",
        "ALTER TABLE orders DROP CONSTRAINT c",
    ),
    "check for even keys": (
        WIDE_ORDERS + "ALTER TABLE orders ADD CONSTRAINT c CHECK (id % 2 = 0)",
        "check constraint c on public.orders refuses the ID <id>",
        "ALTER TABLE orders DROP CONSTRAINT c",
    ),
    "check on two columns of a referencing table": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders, s text,"
        " CONSTRAINT c CHECK (s IS NOT NULL AND o < 1000))",
        "check constraint c on public.lines refuses the ID <id> in public.lines.o",
        "ALTER TABLE lines DROP CONSTRAINT c",
    ),
    "index on a narrow expression": (
        ORDERS + "CREATE INDEX i ON orders USING gist (int4range(id, NULL))",
        "index public.i refuses the ID <id> in public.orders.id: function int4range(bigint,",
        "DROP INDEX i",
    ),
    "index with a narrow operator class": (
        ORDERS + "CREATE INDEX i ON orders USING brin (id int4_bloom_ops)",
        "index public.i has the operator class int4_bloom_ops",
        "DROP INDEX i",
    ),
    "replica identity of a partition": (
        "CREATE TABLE orders (id serial, s serial, PRIMARY KEY (id, s)) PARTITION BY LIST (s);"
        "GRANT USAGE ON orders_s_seq TO shop_app;"
        "CREATE TABLE part PARTITION OF orders DEFAULT;"
        "ALTER TABLE part REPLICA IDENTITY USING INDEX part_pkey",
        "partition public.part would lose its replica identity, the index public.part_pkey",
        "ALTER TABLE part REPLICA IDENTITY FULL",
    ),
    "narrow domain": (
        ORDERS + "CREATE DOMAIN ref AS integer; CREATE TABLE lines (o ref REFERENCES orders)",
        "public.lines.o has the domain type public.ref",
        "ALTER TABLE lines ALTER o TYPE bigint",
    ),
    "bounded domain": (
        "CREATE DOMAIN ref AS bigint CONSTRAINT c CHECK (VALUE < 1000);"
        "CREATE TABLE orders (id ref)",
        "domain public.ref refuses the ID <id>",
        "ALTER DOMAIN ref DROP CONSTRAINT c",
    ),
    "typed table": (
        "CREATE TYPE shape AS (id integer); CREATE TABLE orders OF shape",
        "table public.orders takes its columns from the type public.shape",
        "ALTER TABLE orders NOT OF",
    ),
    "stored rows": (
        ORDERS + "CREATE TYPE change AS (old orders); CREATE TABLE audit (changes change[])",
        "column changes of table public.audit stores whole rows of public.orders",
        "ALTER TABLE audit ALTER changes TYPE jsonb USING to_jsonb(changes)",
    ),
    "two parents": (
        ORDERS + "CREATE TABLE tags (id integer); CREATE TABLE child () INHERITS (orders, tags)",
        "public.child.id is inherited from each of public.orders, public.tags",
        "ALTER TABLE child NO INHERIT tags",
    ),
    "keys above the next ID": (
        WIDE_ORDERS + "CREATE TABLE child () INHERITS (orders);"
        "INSERT INTO child VALUES (snowflake_floor(now() + interval '1 day'))",
        "public.orders.id holds the key <id>, and new IDs would start at <id>",
        "DELETE FROM orders",
    ),
    "keys hidden by row security": (
        WIDE_ORDERS + "ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
        "CREATE POLICY p ON orders TO shop_app USING (true)",
        "hides keys in public.orders.id from shop_owner",
        "ALTER TABLE orders NO FORCE ROW LEVEL SECURITY",
    ),
    "key that references another table": (
        "CREATE TABLE carts (id bigint PRIMARY KEY);"
        "CREATE TABLE orders (id serial CONSTRAINT c REFERENCES carts)",
        "public.orders.id references public.carts.id, where a new ID would be missing",
        "ALTER TABLE orders DROP CONSTRAINT c",
    ),
    "borrowed identity sequence": (
        "CREATE TABLE orders (id integer GENERATED ALWAYS AS IDENTITY);"
        "CREATE TABLE quotes (n integer DEFAULT nextval('orders_id_seq'))",
        "public.quotes uses sequence public.orders_id_seq, which is dropped with the identity",
        "ALTER TABLE quotes ALTER n DROP DEFAULT",
    ),
    "another's table": (
        WIDE_ORDERS + "RESET ROLE; ALTER TABLE orders OWNER TO shop_other",
        "table public.orders belongs to shop_other, not to shop_owner",
        "ALTER TABLE orders OWNER TO shop_owner",
    ),
    "another's referencing table": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders CHECK (o > 0));"
        "RESET ROLE; ALTER TABLE lines OWNER TO shop_other",
        "table public.lines belongs to shop_other, not to shop_owner",
        "ALTER TABLE lines OWNER TO shop_owner",
    ),
    "another's view": (
        ORDERS + "CREATE VIEW v AS TABLE orders; RESET ROLE; ALTER VIEW v OWNER TO shop_other",
        "view public.v belongs to shop_other, not to shop_owner",
        "ALTER VIEW v OWNER TO shop_owner",
    ),
    "closed schema": (
        ORDERS + "RESET ROLE; CREATE SCHEMA vault;"
        "CREATE TABLE vault.lines (o integer REFERENCES orders CHECK (o > 0), note text);"
        "ALTER TABLE vault.lines OWNER TO shop_owner",
        "shop_owner may not use schema vault",
        "GRANT USAGE ON SCHEMA vault TO shop_owner",
    ),
    "view that its owner could not create": (
        ORDERS + "CREATE VIEW v AS TABLE orders; REVOKE CREATE ON SCHEMA public FROM shop_owner",
        "view public.v cannot be rebuilt: shop_owner lacks CREATE ON SCHEMA public",
        "GRANT CREATE ON SCHEMA public TO shop_owner",
    ),
    "policy that uses a closed schema": (
        ORDERS + "RESET ROLE; CREATE SCHEMA vault; CREATE TABLE vault.open (o bigint);"
        "CREATE POLICY p ON orders USING (id IN (TABLE vault.open))",
        "shop_owner lacks USAGE ON SCHEMA vault",
        "GRANT USAGE ON SCHEMA vault TO shop_owner",
    ),
    "trigger with a closed function": (
        ORDERS + "RESET ROLE; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';"
        "REVOKE EXECUTE ON FUNCTION f FROM PUBLIC;"
        "CREATE TRIGGER t AFTER UPDATE OF id ON orders EXECUTE FUNCTION f()",
        "shop_owner lacks EXECUTE ON FUNCTION public.f()",
        "GRANT EXECUTE ON FUNCTION f TO shop_owner",
    ),
    "foreign key to a closed table": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders);"
        "RESET ROLE; CREATE TABLE paid (o bigint PRIMARY KEY);"
        "ALTER TABLE lines ADD CONSTRAINT c FOREIGN KEY (o) REFERENCES paid",
        "c on public.lines cannot be rebuilt: shop_owner lacks REFERENCES ON public.paid",
        "GRANT REFERENCES ON paid TO shop_owner",
    ),
    "foreign key into a closed schema": (
        ORDERS + "CREATE TABLE lines (o integer REFERENCES orders); RESET ROLE;"
        "CREATE SCHEMA vault CREATE TABLE paid (o bigint PRIMARY KEY) GRANT ALL ON paid TO PUBLIC;"
        "ALTER TABLE lines ADD CONSTRAINT c FOREIGN KEY (o) REFERENCES vault.paid",
        "c on public.lines cannot be rebuilt: shop_owner lacks USAGE ON SCHEMA vault",
        "GRANT USAGE ON SCHEMA vault TO shop_owner",
    ),
    "another's foreign key with a comment": (
        ORDERS + "RESET ROLE; CREATE TABLE wide (o bigint CONSTRAINT c REFERENCES orders);"
        "COMMENT ON CONSTRAINT c ON wide IS 'mine'",
        "table public.wide belongs to postgres, not to shop_owner",
        "ALTER TABLE wide OWNER TO shop_owner",
    ),
    "role that may not draw IDs": (
        ORDERS + "GRANT INSERT ON orders TO shop_app; RESET ROLE;"
        "REVOKE EXECUTE ON FUNCTION snowflake_next(int, int) FROM PUBLIC;"
        "GRANT EXECUTE ON FUNCTION snowflake_next(int, int) TO shop_owner",
        "shop_app may insert keys but not call public.snowflake_next(integer,integer)",
        "GRANT EXECUTE ON FUNCTION snowflake_next(int, int) TO shop_app",
    ),
}


@pytest.mark.parametrize(("schema", "problem", "remedy"), CASES.values(), ids=CASES)
def test_a_blocker_is_named_and_its_remedy_lets_the_conversion_through(
    site, schema, problem, remedy
):
    site.admin.execute(f"SET ROLE shop_owner; {schema}; RESET ROLE")

    (blocker,) = site.blockers()
    assert problem in blocker

    site.admin.execute(f"{remedy}; GRANT SELECT, INSERT ON orders TO shop_app")
    site.convert()
    key = site.insert()
    with site.restored_copy() as copy:
        assert site.insert(by=copy) > key


def test_all_blockers_come_in_one_error(site):
    site.create("""
        CREATE TABLE orders (id serial PRIMARY KEY CHECK (id < 1000));
        CREATE TABLE lines (
            o integer REFERENCES orders, next integer GENERATED ALWAYS AS (o + 1) STORED);
        CREATE FUNCTION newest() RETURNS bigint RETURN (SELECT max(id) FROM orders)""")
    site.admin.execute("ALTER TABLE lines OWNER TO shop_other")

    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as refused:
        site.convert(dc=None, worker=None)

    assert refused.value.diag.message_primary == "cannot convert public.orders.id: 5 blockers"
    assert [line.split(". ")[-1] for line in site.blockers(dc=None, worker=None)] == [
        "Drop it, or change it to take any positive bigint.",
        "Drop it, and create it again afterwards.",
        "Drop it, and afterwards add it again as (o + 1).",
        "Convert as a role that is a member of every owner, or as a superuser.",
        "Pass dc and worker, or set pg_idgen.dc and pg_idgen.worker for every connection.",
    ]


def test_a_setting_for_a_field_that_the_layout_lacks_is_a_blocker(site):
    site.create(ORDERS + "SET pg_idgen.dc = 1; SET pg_idgen.worker = 3")
    (blocker,) = site.blockers(dc=None, worker=None, layout="js53")
    assert blocker.startswith("the settings give no node: ")


def test_a_publication_blocks_only_with_a_column_list_or_row_filter(site):
    site.create(ORDERS + "CREATE PUBLICATION feed FOR TABLE orders")
    if site.owner.info.server_version >= 150000:  # which brought both
        for narrowing in ("(id)", "WHERE (id > 0)"):
            site.owner.execute(f"ALTER PUBLICATION feed SET TABLE orders {narrowing}")
            (blocker,) = site.blockers()
            assert "in publication feed depends on a column that must be widened" in blocker
        site.owner.execute("ALTER PUBLICATION feed SET TABLE orders")
    site.convert()
    site.insert()


def test_a_partitions_own_not_null_blocks_only_where_the_server_cannot_rebuild_it(site):
    site.create("""
        CREATE TABLE orders (id serial, day date) PARTITION BY RANGE (day);
        CREATE TABLE part PARTITION OF orders (PRIMARY KEY (id)) DEFAULT""")
    if site.owner.info.server_version >= 180000:  # which names NOT NULL constraints
        (blocker,) = site.blockers()
        assert blocker.startswith("partition public.part has a NOT NULL constraint of its own")
        site.owner.execute("ALTER TABLE orders DETACH PARTITION part")
        site.owner.execute("ALTER TABLE orders ATTACH PARTITION part DEFAULT")
    site.convert()
    site.insert()


def test_what_new_ids_would_pass_is_no_blocker(site):
    site.create("""
        CREATE DOMAIN required AS text NOT NULL DEFAULT 'x';
        CREATE FUNCTION padded(bigint, integer) RETURNS text IMMUTABLE RETURN $1::text;
        CREATE TABLE orders (
            id serial PRIMARY KEY CHECK (id > 0), parent integer REFERENCES orders, note required,
            CHECK (parent <> id), CHECK (id > 0 AND note IS NOT NULL),
            CHECK (num_nonnulls(id, note) = 2), CHECK (id < 1000 OR note IS NOT NULL));
        CREATE INDEX ON orders (int4range(id::bigint::integer, NULL)) WHERE id < 1000;
        CREATE INDEX ON orders ((id % 16), lower(note));
        CREATE VIEW codes AS SELECT padded(id, 8) FROM orders;
        CREATE VIEW grouped AS SELECT id, note, max(ctid) FROM orders GROUP BY id;
        CREATE VIEW mixed AS SELECT id, coalesce(orders, NULL::orders) FROM orders;
        CREATE FUNCTION visible(orders) RETURNS boolean LANGUAGE sql AS 'SELECT true';
        CREATE POLICY p ON orders USING (id > 0 AND visible(orders));
        CREATE TABLE spread (o bigint REFERENCES orders) PARTITION BY HASH (o);
        CREATE TABLE spread_0 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE spread_1 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE TABLE dated (o bigint REFERENCES orders) PARTITION BY RANGE (o);
        CREATE TABLE dated_old PARTITION OF dated (CHECK (o < 1000)) FOR VALUES FROM (0) TO (1000);
        CREATE TABLE dated_new PARTITION OF dated
            FOR VALUES FROM (1000) TO (snowflake_floor(now() + interval '1 day'));
        CREATE TABLE theirs (o bigint CONSTRAINT c REFERENCES orders)""")
    site.admin.execute("""
        ALTER TABLE theirs OWNER TO shop_other;
        CREATE SCHEMA vault;
        CREATE FUNCTION vault.valid(bigint) RETURNS boolean RETURN true;
        ALTER TABLE spread ADD CHECK (vault.valid(o))""")
    site.convert()
    key = site.insert()
    for table in ("spread", "dated", "theirs"):
        site.app.execute(f"INSERT INTO {table} VALUES ({key})")


def test_the_functions_of_another_roles_table_are_not_run(site):
    site.create(ORDERS)
    site.admin.execute("""
        CREATE FUNCTION spy(bigint) RETURNS boolean LANGUAGE plpgsql
            AS $$ BEGIN RAISE NOTICE 'run as %', current_user; RETURN true; END $$;
        CREATE TABLE theirs (o bigint REFERENCES orders CHECK (spy(o)));
        ALTER TABLE theirs OWNER TO shop_other""")
    notices = []
    site.owner.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    assert site.convert()
    assert "run as shop_owner" not in notices
