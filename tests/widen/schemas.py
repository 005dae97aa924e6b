"""Seeded schemas, each with the same written for the offline change."""

import random
from dataclasses import dataclass


@dataclass
class Schema:
    tables: str  # with {key} and {serial} for the types
    rows: str
    dependents: str  # what ALTER TYPE would refuse, and so is made after it
    offline: str | None  # None where PostgreSQL cannot make the change in place
    names: list[str]

    def narrow(self):
        return self.tables.format(key="integer", serial="serial") + self.rows + self.dependents

    def widened(self):
        if self.offline is None:
            return (
                self.tables.format(key="bigint", serial="bigserial") + self.rows + self.dependents
            )
        return (
            self.tables.format(key="integer", serial="serial")
            + self.rows
            + self.offline
            + self.dependents
        )


def partitions(rng, table):
    """A PARTITION BY clause for a column, and the statements that make the partitions."""
    kind = rng.choice(["RANGE", "HASH", "LIST"])
    of = f"PARTITION OF {table}"
    return kind, {
        "RANGE": f"""
            CREATE TABLE {table}_low {of} FOR VALUES FROM (MINVALUE) TO (20) WITH (fillfactor = 70);
            CREATE TABLE other.{table}_mid {of} FOR VALUES FROM (20) TO (40) PARTITION BY HASH (%s);
            CREATE TABLE {table}_mid0 PARTITION OF other.{table}_mid FOR VALUES
                WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE {table}_mid1 PARTITION OF other.{table}_mid FOR VALUES
                WITH (MODULUS 2, REMAINDER 1);
            CREATE TABLE {table}_rest {of} DEFAULT;""",
        "HASH": "".join(
            f"CREATE TABLE {table}_{n} {of} FOR VALUES WITH (MODULUS 3, REMAINDER {n});"
            for n in range(3)
        ),
        "LIST": f"""
            CREATE TABLE {table}_rest {of} DEFAULT;
            CREATE TABLE {table}_few {of} FOR VALUES IN (1, 2, -3);
            COMMENT ON TABLE {table}_few IS 'few';
            GRANT SELECT ON {table}_few TO shop_other;""",
    }[kind]


def generate(seed, major):
    rng = random.Random(seed)

    def some(*choices, joiner="\n"):
        return joiner.join(choice for choice in choices if choice and rng.random() < 0.5)

    def since(version, text):
        return text if major >= version else ""

    split_orders, split_lines = seed % 4 == 1 or seed % 8 == 3, seed % 4 == 2 or seed % 8 == 3
    identity = rng.choice([None, "ALWAYS", "BY DEFAULT"])
    key = f"{{key}} GENERATED {identity} AS IDENTITY" if identity else "{serial}"
    if identity:
        key += rng.choice(["", " (START 1 INCREMENT 1 MAXVALUE 2000000000 CACHE 1)"])
    columns = [
        f"id {key}",
        "gone text",
        "status varchar(8) NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'it''s'))",
        '"Note; --" text COLLATE "C"',
        "price numeric(8, 2) DEFAULT 1.5",
        "twice numeric GENERATED ALWAYS AS (price * 2) STORED",
        "during tstzrange",
        "parent {key}",
        "buyer bigint",
    ]
    rng.shuffle(columns)
    orders_by, orders_parts = partitions(rng, "orders") if split_orders else (None, "")
    lines_by, lines_parts = partitions(rng, "lines") if split_lines else (None, "")
    options = "WITH (fillfactor = 80, toast.autovacuum_enabled = off)"
    action = rng.choice(
        ["", "ON DELETE CASCADE", "ON UPDATE CASCADE DEFERRABLE INITIALLY DEFERRED"]
    )

    def plain(text):
        return "" if split_orders else text

    tables = f"""
        CREATE SCHEMA other;
        {some("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO shop_other;")}
        CREATE TABLE buyers (id bigint PRIMARY KEY);
        CREATE TABLE orders ({", ".join(columns)},
            CONSTRAINT "The key" PRIMARY KEY (id) {plain(some("WITH (fillfactor = 60)"))})
            {f"PARTITION BY {orders_by} (id)" if split_orders else some(options)};
        ALTER TABLE orders DROP gone;
        {orders_parts.replace("%s", "id")}
        CREATE TABLE lines (item text NOT NULL, order_id {{key}} NOT NULL CHECK (order_id <> 0),
            CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders {action})
            {f"PARTITION BY {lines_by} (order_id)" if split_lines else ""};
        {lines_parts.replace("%s", "order_id")}
        CREATE {some("UNLOGGED")} TABLE other.lines ("Order" {{key}} UNIQUE REFERENCES orders);
        CREATE UNLOGGED TABLE other.tags (ord {{key}} REFERENCES other.lines ("Order"));
        CREATE TABLE wide (order_id bigint REFERENCES orders);
        ALTER TABLE orders ADD FOREIGN KEY (parent) REFERENCES orders;
    """
    tables += some(
        "ALTER TABLE orders ADD FOREIGN KEY (buyer) REFERENCES buyers ON DELETE SET NULL;",
        "ALTER TABLE orders ADD CHECK (price BETWEEN 1 AND 9 AND status <> '');",
        "CREATE INDEX by_status ON orders (status DESC NULLS LAST) INCLUDE (price)"
        " WITH (fillfactor = 50);",
        "CREATE INDEX by_price ON orders (price) WHERE status IN ('new', 'it''s');",
        "CREATE INDEX ON orders USING brin (id);",
        "CREATE INDEX ON lines USING hash (order_id);",
        "ALTER TABLE lines ADD PRIMARY KEY (order_id, item) DEFERRABLE INITIALLY DEFERRED;",
        plain("ALTER TABLE orders ADD EXCLUDE USING gist (during WITH &&) WITH (fillfactor = 75);"),
        plain("""ALTER TABLE orders ADD UNIQUE ("Note; --") WITH (fillfactor = 65) DEFERRABLE;"""),
        """ALTER TABLE orders ALTER "Note; --" SET STORAGE EXTERNAL;""",
        """ALTER TABLE orders ALTER "Note; --" SET COMPRESSION pglz;""",
        "ALTER TABLE orders ALTER id SET STATISTICS 500, ALTER id SET (n_distinct = -1);",
        "COMMENT ON TABLE orders IS 'It''s big'; COMMENT ON COLUMN orders.id IS 'the key';",
        """COMMENT ON CONSTRAINT "The key" ON orders IS 'a'; COMMENT ON INDEX "The key" IS 'b';""",
        "COMMENT ON CONSTRAINT of_order ON lines IS 'c';",
        "COMMENT ON SEQUENCE orders_id_seq IS 'd'; GRANT USAGE ON orders_id_seq TO shop_app;",
        "GRANT SELECT, INSERT ON orders TO shop_app;",
        "GRANT UPDATE ON orders TO shop_other WITH GRANT OPTION;",
        "GRANT SELECT (id, price), UPDATE (price) ON orders TO shop_app, PUBLIC;",
        "REVOKE ALL ON lines FROM shop_other; REVOKE DELETE ON lines FROM shop_owner;",
        "ALTER TABLE orders ENABLE ROW LEVEL SECURITY;",
        plain('ALTER TABLE orders CLUSTER ON "The key";'),
        'ALTER TABLE orders REPLICA IDENTITY USING INDEX "The key";',
        "ALTER TABLE lines REPLICA IDENTITY FULL;",
    )
    rows = f"""
        INSERT INTO orders ("Note; --") SELECT repeat(md5(g::text), g)
            FROM generate_series(1, 60) g;
        UPDATE orders SET parent = id - 1 WHERE id % 7 = 0;
        INSERT INTO lines SELECT 'i' || g, id FROM orders, generate_series(1, 2) g;
        INSERT INTO other.lines SELECT id FROM orders WHERE id < 9;
        INSERT INTO other.tags VALUES (1), (1), (NULL);
        INSERT INTO wide VALUES ({rng.randint(1, 60)});
        SET CONSTRAINTS ALL IMMEDIATE;
    """
    dependents = """
        CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE VIEW recent AS SELECT id, status FROM orders WHERE id > 10;
        CREATE PUBLICATION feed WITH (publish = 'insert');
    """ + some(
        "ALTER TABLE orders ADD CONSTRAINT late CHECK (id > 30) NOT VALID;",
        "ALTER TABLE other.tags ADD CONSTRAINT loose FOREIGN KEY (ord) REFERENCES orders"
        " NOT VALID;",
        "CREATE INDEX by_half ON orders ((id / 2)); ALTER INDEX by_half ALTER 1 SET STATISTICS 50;",
        """CREATE STATISTICS other.pair (ndistinct) ON id, status FROM orders;
           ALTER STATISTICS other.pair SET STATISTICS 20;
           COMMENT ON STATISTICS other.pair IS 'e';""",
        """CREATE VIEW other.prices WITH (security_barrier) AS SELECT price FROM orders
           WHERE status IN ('new', 'it''s') WITH CHECK OPTION;
           GRANT SELECT ON other.prices TO shop_app;""",
        """CREATE VIEW top AS SELECT id, price FROM recent JOIN orders USING (id);
           ALTER VIEW top ALTER price SET DEFAULT 2; COMMENT ON COLUMN top.id IS 'f';
           CREATE TRIGGER instead INSTEAD OF INSERT ON top FOR EACH ROW EXECUTE FUNCTION pass();""",
        """CREATE MATERIALIZED VIEW other.counts AS SELECT id, count(*) FROM recent
           JOIN lines ON order_id = id GROUP BY id; CREATE UNIQUE INDEX ON other.counts (id);
           COMMENT ON INDEX other.counts_id_idx IS 'g'; GRANT SELECT ON other.counts TO shop_app;
           CREATE VIEW counted AS SELECT * FROM other.counts;""",
        "CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM orders WITH NO DATA;",
        "CREATE TRIGGER a BEFORE UPDATE OF id ON orders FOR EACH ROW WHEN (NEW.id > 1)"
        " EXECUTE FUNCTION pass();",
        """CREATE TRIGGER b AFTER INSERT ON lines FOR EACH ROW EXECUTE FUNCTION pass('x');
           ALTER TABLE lines DISABLE TRIGGER b; COMMENT ON TRIGGER b ON lines IS 'h';""",
        "CREATE TRIGGER c AFTER TRUNCATE ON lines EXECUTE FUNCTION pass();",
        """CREATE CONSTRAINT TRIGGER d AFTER UPDATE ON orders DEFERRABLE FOR EACH ROW
           EXECUTE FUNCTION pass();""",
        "CREATE POLICY own ON orders FOR UPDATE TO shop_app USING (id > 5) WITH CHECK (price > 0);",
        "CREATE POLICY seen ON buyers AS RESTRICTIVE USING (id IN (SELECT buyer FROM orders));",
        "CREATE RULE keep AS ON DELETE TO other.tags DO INSTEAD NOTHING;",
        """CREATE FUNCTION find(wanted bigint) RETURNS SETOF orders LANGUAGE sql STABLE
           AS 'SELECT * FROM orders WHERE id = wanted'; COMMENT ON FUNCTION find IS 'i';
           REVOKE ALL ON FUNCTION find FROM PUBLIC; GRANT EXECUTE ON FUNCTION find TO shop_app;
           CREATE VIEW found AS SELECT * FROM find(1);""",
        "CREATE FUNCTION newest() RETURNS bigint STABLE RETURN (SELECT max(id) FROM orders);",
        "ALTER PUBLICATION feed ADD TABLE lines;",
        since(15, plain("ALTER PUBLICATION feed ADD TABLE orders (id, status) WHERE (id > 3);")),
    )
    offline = """
        ALTER TABLE orders ALTER id TYPE bigint, ALTER parent TYPE bigint;
        ALTER SEQUENCE orders_id_seq AS bigint;
        ALTER TABLE lines ALTER order_id TYPE bigint;
        ALTER TABLE other.lines ALTER "Order" TYPE bigint;
        ALTER TABLE other.tags ALTER ord TYPE bigint;
    """
    names = ["orders", "lines", "other.lines", "other.tags", "wide", "recent"]
    names += ["other.counts"] * ("other.counts" in dependents)
    return Schema(tables, rows, dependents, None if split_orders or split_lines else offline, names)
