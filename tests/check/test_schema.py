"""What snowflake_check() finds in the catalog: nodes, layouts, widths and replication."""

from datetime import date, timedelta

import pytest

from tests.check.findings import KEY, SERVER_KEY, expect, follow_hints
from tests.support import fails, visitor


def test_a_healthy_database_gives_no_row_and_is_left_unchanged(db):
    expect(db)
    db.execute(f"""
        SET pg_idgen.dc = 0; SET pg_idgen.worker = 3;
        CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(0, 3),
                             ref uuid DEFAULT uuid_v7());
        CREATE TABLE lines ({SERVER_KEY}, order_id bigint REFERENCES orders);
        CREATE TABLE small (id float8 DEFAULT snowflake_next('js53'),
                            digits numeric(19) DEFAULT snowflake_next(),
                            code varchar DEFAULT snowflake_next(),
                            shard int DEFAULT snowflake_next() % 16);
        CREATE TABLE old (id bigserial PRIMARY KEY, parent int REFERENCES old);
        INSERT INTO orders SELECT FROM generate_series(1, 10000);
        CREATE TABLE log (id serial);
        CREATE TABLE days ({SERVER_KEY}) PARTITION BY RANGE (id);
        SELECT id_partition('days', '1 day', '1 day');
        INSERT INTO lines DEFAULT VALUES; INSERT INTO days DEFAULT VALUES;
        INSERT INTO old DEFAULT VALUES; INSERT INTO log DEFAULT VALUES;
    """)
    state = "SELECT mark, last_id_at, reservations, snowflake_lastval() FROM snowflake_status"
    settings = "SELECT name, setting FROM pg_settings"
    with db.transaction():
        db.execute("SET TRANSACTION READ ONLY")
        before = db.row(state), db.rows(settings)
        expect(db)
        assert (db.row(state), db.rows(settings)) == before
        assert db.value("SELECT pg_current_xact_id_if_assigned()") is None


@pytest.mark.contract
def test_a_default_that_needs_an_unset_node_is_reported_once_for_all_partitions(db):
    db.execute(f"""
        CREATE TABLE t ({SERVER_KEY}) PARTITION BY HASH (id);
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE no_node (id bigint DEFAULT snowflake_next('mastodon'));
    """)
    expect(db, ("error", "public.t.id", "pg_idgen.dc"))
    db.execute("SET pg_idgen.dc = 0")
    expect(db, ("error", "public.t.id", "pg_idgen.worker"))
    db.execute("SET pg_idgen.worker = 0")
    expect(db)


def test_a_node_that_only_the_inserting_role_has_is_enough(server, db):
    visitor(server, db.info.dbname, "inserter")
    db.execute(f"""
        CREATE TABLE t ({SERVER_KEY});
        ALTER ROLE inserter IN DATABASE {db.info.dbname} SET pg_idgen.dc = 1;
    """)
    expect(db, ("error", "public.t.id"))
    db.execute(f"ALTER ROLE inserter IN DATABASE {db.info.dbname} SET pg_idgen.worker = 3")
    with db.transaction():
        expect(db)
        assert db.value("SHOW pg_idgen.worker") == "-1"


@pytest.mark.contract
def test_a_node_that_the_layout_cannot_hold_is_reported(db):
    db.execute("""
        SET pg_idgen.dc = 0; SET pg_idgen.worker = 20;
        CREATE TABLE t (a bigint DEFAULT snowflake_next(1, 32),
                        b bigint DEFAULT snowflake_next('js53'),
                        c bigint DEFAULT snowflake_next(0, 20), d bigint DEFAULT snowflake_next());
    """)
    expect(db, ("error", "public.t.a", "32", "0 to 31"), ("error", "public.t.b", "20", "0 to 15"))


@pytest.mark.parametrize(
    ("days_left", "findings"),
    [
        (-2, [("error", "public.t.id", "ended")]),
        (2, [("warning", "public.t.id", "five years")]),
        (5 * 365 - 2, [("warning", "public.t.id", "five years")]),
        (5 * 365 + 5, []),
        (3200, [("error", "public.t.id", "starts")]),
    ],
)
def test_a_layout_near_its_end_or_outside_its_time_is_reported(db, days_left, findings):
    end = date.today() + timedelta(days_left)
    epoch = end - timedelta(seconds=2**28)  # whole days: 3,106 of them
    layout = f"epoch={epoch} tick=1s time=28 sequence=20"
    db.execute(f"CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(0, 0, '{layout}'))")
    expect(db, *findings)
    if days_left == 2:
        expect(db, ("warning", "public.t.id", f"ends at {end} 21:24:15"))


@pytest.mark.contract
def test_a_partition_with_another_layout_than_its_table_is_reported(db):
    db.execute(f"""
        CREATE TABLE t ({KEY}) PARTITION BY RANGE (id);
        CREATE TABLE t0 PARTITION OF t DEFAULT;
        ALTER TABLE ONLY t ALTER id SET DEFAULT snowflake_next(1, 4);
    """)
    expect(db)
    db.execute("ALTER TABLE t0 ALTER id SET DEFAULT snowflake_next(1, 3, 'discord')")
    expect(db, ("error", "public.t0.id", "public.t.id", "snowflake_next(1, 4, 'twitter')"))


def test_a_column_narrower_than_the_key_that_it_references_is_reported_with_its_cure(db):
    db.execute(f"""
        CREATE DOMAIN small AS smallint;
        CREATE TABLE orders ({KEY}, shop int, UNIQUE (shop, id)) PARTITION BY RANGE (id);
        CREATE TABLE orders0 PARTITION OF orders DEFAULT;
        CREATE TABLE "Lines" ("Order" int REFERENCES orders, k int) PARTITION BY LIST (k);
        CREATE TABLE lines0 PARTITION OF "Lines" DEFAULT;
        CREATE TABLE details (id bigint PRIMARY KEY REFERENCES orders REFERENCES details);
        CREATE TABLE notes (detail small REFERENCES details);
        CREATE TABLE pairs (shop int, id int, FOREIGN KEY (shop, id) REFERENCES orders (shop, id));
    """)
    expect(
        db,
        ("error", 'public."Lines"."Order"', "integer", "public.orders.id"),
        ("error", "public.notes.detail", "public.small", "public.orders.id"),
        ("error", "public.pairs.id"),
    )
    follow_hints(db)
    expect(db)


def test_a_column_too_narrow_for_its_own_default_is_reported(db):
    young = f"epoch={date.today() - timedelta(2)} time=41 sequence=22"
    db.execute(f"""
        CREATE DOMAIN code AS varchar(18);
        CREATE TABLE t (a int DEFAULT snowflake_next(1, 3), b float8 DEFAULT snowflake_next(1, 3),
                        c numeric(20, 2) DEFAULT snowflake_next(1, 3),
                        d code DEFAULT snowflake_next(1, 3),
                        later numeric(18) DEFAULT snowflake_next(0, 0, '{young}'));
    """)
    with fails("22003"):
        db.execute("INSERT INTO t (b, c, d) VALUES (0, 0, '')")
    errors = [("error", f"public.t.{name}", "its default") for name in "abcd"]
    expect(db, *errors, ("warning", "public.t.later", "numeric(18,0)"))
    follow_hints(db)
    expect(db)


def test_a_constant_pair_on_a_table_both_published_and_subscribed_is_reported(new_server):
    server = new_server({"wal_level": "logical", "pg_idgen.dc": 1, "pg_idgen.worker": 3})
    db, peer = server.create_database(), server.create_database("peer")
    for each in (db, peer):
        each.execute(f"""
            CREATE TABLE both_ways ({KEY});
            CREATE TABLE by_server ({SERVER_KEY});
            CREATE TABLE received ({KEY});
            CREATE TABLE sent ({KEY});
            CREATE TABLE parts ({KEY}) PARTITION BY HASH (id);
            CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        """)
    peer.execute("CREATE PUBLICATION theirs FOR TABLE both_ways, by_server, received, part0")
    db.execute(f"""
        CREATE SUBSCRIPTION theirs CONNECTION '{server.conninfo("peer")}' PUBLICATION theirs
        WITH (enabled = false, create_slot = false, slot_name = NONE)
    """)
    db.execute("CREATE PUBLICATION deletes FOR ALL TABLES WITH (publish = 'delete')")
    guest = visitor(server, db.info.dbname)
    expect(guest)

    publications = {
        "TABLE both_ways, by_server, sent, part1": ["both_ways", "parts"],
        "ALL TABLES": ["both_ways", "parts", "received"],
    }
    if server.major >= 15:
        publications["TABLES IN SCHEMA public"] = publications["ALL TABLES"]
    if server.major >= 19:
        publications["ALL TABLES EXCEPT (TABLE both_ways, parts)"] = ["received"]
    for contents, tables in publications.items():
        db.execute(f"CREATE PUBLICATION ours FOR {contents}")
        expect(guest, *[("warning", f"public.{name}.id", "(1, 3)") for name in tables])
        db.execute("DROP PUBLICATION ours")
    db.execute("CREATE PUBLICATION ours FOR ALL TABLES")
    follow_hints(db)
    expect(db)


def test_it_works_in_another_schema_whatever_the_search_path_offers(server):
    db = server.create_database(extension=False)
    db.execute("""
        CREATE SCHEMA "Id Gen"; CREATE EXTENSION pg_idgen SCHEMA "Id Gen";
        CREATE TABLE t (a int UNIQUE DEFAULT "Id Gen".snowflake_next(1, 3),
                        b bigint UNIQUE DEFAULT "Id Gen".snowflake_next());
        INSERT INTO t VALUES (0, "Id Gen".snowflake_floor('2070-01-01'));
        CREATE TEMP TABLE pg_dist_node ();
        CREATE TEMP TABLE pg_attrdef ();
    """)
    found = db.column('SELECT object FROM "Id Gen".snowflake_check()')
    assert found == ["public.t.a", "public.t.b", "public.t.b"]


@pytest.mark.contract
@pytest.mark.parametrize(
    ("node", "arguments", "words"),
    [
        ((1, 4), "1, 3", "constant pair (1, 3) in place of this server's node (1, 4)"),
        ((-1, 4), "0, 3, 'js53'", "constant pair (0, 3) in place of this server's node (0, 4)"),
        ((1, 4), "0, 0, 'mastodon'", "a layout with no node"),
        ((-1, 900), "0, 0, 'tsid'", "a layout with no node"),
    ],
)
def test_a_default_that_overrides_the_servers_node(db, node, arguments, words):
    db.execute(f"CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next({arguments}))")
    first = db.value("INSERT INTO t DEFAULT VALUES RETURNING id")
    time = f"SELECT snowflake_time({first}, snowflake_layout_of('t', 'id'))"
    made_at = db.value(time)
    expect(db)
    db.execute("SET pg_idgen.dc = {}; SET pg_idgen.worker = {}".format(*node))
    expect(db, ("warning", "public.t.id", words))
    follow_hints(db)
    expect(db)
    new = db.value("INSERT INTO t DEFAULT VALUES RETURNING id")
    worker = f"SELECT worker FROM snowflake_decode({new}, snowflake_layout_of('t', 'id'))"
    assert new > first and db.value(worker) == node[1] and db.value(time) == made_at
