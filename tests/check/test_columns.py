"""snowflake_columns() and snowflake_layout_of() read what users write in a default."""

import pytest

from tests.support import fails, old_strings, visitor

TRAP = "LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'a default was evaluated'; END $$"

#: A default, and the dc, worker and layout that are read from it.
DEFAULTS = {
    "snowflake_next(1, 3)": (1, 3, "twitter"),
    "snowflake_next()": (None, None, "twitter"),
    "snowflake_next('js53')": (None, None, "js53"),
    "snowflake_next(layout => 'js53')": (None, None, "js53"),
    "snowflake_next(0, 300, 'sonyflake')": (0, 300, "sonyflake"),
    "snowflake_next(worker => 3, dc => 1)": (1, 3, "twitter"),
    "snowflake_next(1, layout := 'discord', worker := 3)": (1, 3, "discord"),
    "SNOWFLAKE_NEXT('1', 3::smallint)": (1, 3, "twitter"),
    "snowflake_next(1.0::int, '3'::bigint::int)": (1, 3, "twitter"),
    "snowflake_next(-1, 2147483647)": (-1, 2147483647, "twitter"),
    "snowflake_next('JS53'::varchar::snowflake_layout)": (None, None, "js53"),
    "snowflake_next('epoch=2024-01-01, time=41'::text::snowflake_layout)": (
        None,
        None,
        "epoch=2024-01-01 time=41",
    ),
    "snowflake_next(1, 3)::numeric(20)::text": (1, 3, "twitter"),
    "'snowflake_next(7, 7), it''s (' || snowflake_next(1, 3)": (1, 3, "twitter"),
    "coalesce(current_setting('app.id', true)::bigint, snowflake_next(1, 3))": (1, 3, "twitter"),
    "snowflake_next(1, 1 + 2)": (1, None, "twitter"),
    "snowflake_next((ARRAY[1, 2])[1], 3)": (None, 3, "twitter"),
    "snowflake_next(least(1, length(',)')), 3, 'discord')": (None, 3, "discord"),
    "snowflake_next(NULL, 3)": (None, 3, "twitter"),
    "snowflake_next(1, 3, current_setting('app.layout')::snowflake_layout)": (1, 3, None),
    "snowflake_next('x'::text::int, 3, 'no such'::text::snowflake_layout)": (None, 3, None),
    "CASE WHEN random() < 0.5 THEN snowflake_next(1, 3) ELSE snowflake_next(1, 4) END": (
        1,
        None,
        "twitter",
    ),
    "greatest(snowflake_next(0, 3), snowflake_next(0, 3, 'js53'))": (0, 3, None),
}


def listed(db):
    return db.rows("SELECT tbl::text, col, dc, worker FROM snowflake_columns()")


def layout(db, name):
    return db.value("SELECT snowflake_layout_out(%s)::text", [name])


@pytest.mark.parametrize("setting", ["jit = off", "quote_all_identifiers = on", None])
@pytest.mark.contract
def test_each_way_to_write_a_default_is_read(db, setting):
    columns = ", ".join(f"c{n} text DEFAULT ({text})" for n, text in enumerate(DEFAULTS))
    db.execute(f"CREATE TABLE t ({columns}); SET {setting or old_strings(db)}")
    found = db.rows(
        "SELECT dc, worker, layout, snowflake_layout_of(tbl, col) FROM snowflake_columns()"
    )
    assert dict(zip(DEFAULTS, found, strict=True)) == {
        text: (dc, worker, layout(db, name), layout(db, name))
        for text, (dc, worker, name) in DEFAULTS.items()
    }


def test_other_columns_are_not_listed(db):
    db.execute(f"""
        CREATE SCHEMA mine;
        CREATE FUNCTION mine.snowflake_next(int, int) RETURNS bigint {TRAP};
        CREATE FUNCTION public.snowflake_next(text) RETURNS bigint {TRAP};
        CREATE TABLE t (
            a serial, b bigint, c uuid DEFAULT uuid_v7(),
            d text DEFAULT 'public.snowflake_next(1, 3)',
            e bigint DEFAULT mine.snowflake_next(1, 3),
            f bigint DEFAULT snowflake_next('js53'::text),
            g timestamptz GENERATED ALWAYS AS (snowflake_time(b)) STORED,
            gone bigint DEFAULT snowflake_next(1, 3));
        ALTER TABLE t DROP gone;
    """)
    assert listed(db) == []
    assert [db.value("SELECT snowflake_layout_of('t', %s)", [c]) for c in "abcdefg"] == [None] * 7


def test_a_users_function_beside_or_inside_ours_is_neither_run_nor_mistaken_for_it(db):
    db.execute(f"""
        CREATE TABLE t (a bigint, b bigint);
        CREATE SCHEMA mine;
        CREATE FUNCTION mine.snowflake_next(int, int) RETURNS int {TRAP};
        ALTER TABLE t ALTER a SET DEFAULT mine.snowflake_next(7, 7) + snowflake_next(1, 3),
                      ALTER b SET DEFAULT snowflake_next(mine.snowflake_next(7, 7), 3);
        SET search_path = mine, public;
    """)
    assert listed(db) == [("t", "a", 1, 3), ("t", "b", None, 3)]


def test_a_domains_default_counts_unless_the_column_has_its_own(db):
    db.execute("""
        CREATE DOMAIN id AS bigint DEFAULT snowflake_next(1, 3);
        CREATE DOMAIN order_id AS id;
        CREATE TABLE t (a id, b order_id, c id DEFAULT snowflake_next(2, 4), d id DEFAULT NULL,
                        e id[], PRIMARY KEY (a));
        CREATE TYPE pair AS (a id);
        CREATE VIEW v AS TABLE t;
    """)
    assert listed(db) == [("t", "a", 1, 3), ("t", "b", 1, 3), ("t", "c", 2, 4)]
    assert db.value("SELECT snowflake_layout_of('t', 'b') = 'twitter'")


def test_a_partition_without_a_default_has_its_nearest_ancestors(db):
    db.execute("""
        CREATE TABLE t (id bigint DEFAULT snowflake_next(1, 3), k int) PARTITION BY LIST (k);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
        CREATE TABLE t2 (k int, id bigint);
        CREATE TABLE t3 (k int, id bigint DEFAULT snowflake_next(0, 4, 'js53'))
            PARTITION BY LIST (k);
        CREATE TABLE t33 (id bigint, k int);
        ALTER TABLE t ATTACH PARTITION t2 FOR VALUES IN (2);
        ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
        ALTER TABLE t3 ATTACH PARTITION t33 DEFAULT;
    """)
    assert listed(db) == [
        *[(name, "id", 1, 3) for name in ("t", "t1", "t2")],
        *[(name, "id", 0, 4) for name in ("t3", "t33")],
    ]
    assert db.value("SELECT snowflake_layout_of('t2', 'id') = 'twitter'")
    assert db.value("SELECT snowflake_layout_of('t33', 'id') = 'js53'")


def test_the_extension_may_be_in_any_schema(server):
    schema = '"Id (Gen), 2"'
    db = server.create_database(extension=False)
    db.execute(f"""
        CREATE SCHEMA {schema};
        CREATE EXTENSION pg_idgen SCHEMA {schema};
        CREATE TABLE t (id bigint DEFAULT {schema}.snowflake_next(0, 3, 'js53'));
    """)
    js53 = db.value(f"SELECT 'js53'::{schema}.snowflake_layout")
    assert db.rows(f"SELECT * FROM {schema}.snowflake_columns()") == [("t", "id", 0, 3, js53)]


def test_any_role_lists_a_locked_table_but_not_anothers_temporary_one(server, db):
    db.execute("""
        CREATE TABLE t (id bigint DEFAULT snowflake_next(1, 3));
        CREATE TEMP TABLE mine (LIKE t INCLUDING DEFAULTS);
    """)
    guest = visitor(server, db.info.dbname, "column_lister")
    guest.execute("SET lock_timeout = '5s'")
    with db.transaction():
        db.execute("LOCK t")
        assert listed(guest) == [("t", "id", 1, 3)]
    assert len(listed(db)) == 2


@pytest.mark.contract
def test_a_column_is_named_exactly_or_as_in_sql(db):
    db.execute("""
        CREATE TABLE t (id bigint DEFAULT snowflake_next('js53'),
                        "Order Id" bigint DEFAULT snowflake_next('discord'))
    """)
    query = "SELECT snowflake_layout_of('t', %s)"
    for name in ("id", "ID", " id ", '"id"'):
        assert db.value(query, [name]) == layout(db, "js53")
    for name in ("Order Id", '"Order Id"'):
        assert db.value(query, [name]) == layout(db, "discord")
    assert db.value(query, [None]) is None
    for name in ("key", "order id", "t.id"):
        with fails("42703", name, 'id, "Order Id"'):
            db.value(query, [name])
