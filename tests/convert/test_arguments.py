"""How snowflake_convert reads its arguments."""

import psycopg
import pytest

ORDERS = "CREATE TABLE orders (id bigserial PRIMARY KEY)"


def test_a_column_is_named_exactly_or_as_in_sql(site):
    site.create('CREATE TABLE orders (id bigint, "Key" bigint, key bigint, "Ref" bigint)')
    for typed, meant in {
        "ID": "id",
        " id ": "id",
        "Key": '"Key"',
        "KEY": "key",
        '"Ref"': '"Ref"',
    }.items():
        (statement,) = site.convert("Orders", typed, dry_run=True)
        assert f" COLUMN {meant} SET " in statement


def test_a_wrong_argument_is_an_error_that_names_it(site):
    site.create("""
        CREATE TABLE orders (id serial, "Ref" text, twice bigint GENERATED ALWAYS AS (2) STORED);
        CREATE VIEW recent AS TABLE orders;
        CREATE TABLE parted (id serial) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0)""")
    for arguments, sqlstate, words in [
        ({"col": "ref"}, "42703", 'Its columns are: id, "Ref", twice.'),
        ({"col": "no such"}, "42703", 'column "no such" of table public.orders'),
        ({"col": "ctid"}, "42703", 'column "ctid"'),
        ({"col": "Ref"}, "42804", 'public.orders."Ref" has type text'),
        ({"col": "twice"}, "42809", "is a generated column"),
        ({"tbl": "recent"}, "42809", "public.recent is not a table"),
        ({"tbl": "part"}, "42809", "Convert public.parted"),
        ({"worker": 32}, "22023", "32"),
        ({"dc": -1}, "22023", "-1"),
        ({"dc": None}, "22023", "dc is missing"),
        ({"worker": None}, "22023", "worker is missing"),
        ({"layout": "epoch=2000-01-01 time=30 dc=5 worker=5 sequence=12"}, "22008", "2000"),
    ]:
        with pytest.raises(psycopg.Error) as refused:
            site.convert(**arguments)
        assert refused.value.sqlstate == sqlstate
        assert words in str(refused.value)


def test_null_anywhere_but_in_the_node_or_the_layout_does_nothing(site):
    site.create(ORDERS)
    for argument in ("tbl", "col", "dry_run"):
        assert site.convert(**{argument: None}) == []
    assert site.owner.value("INSERT INTO orders DEFAULT VALUES RETURNING id") == 1


@pytest.mark.contract
def test_a_field_that_the_layout_lacks_may_be_left_out(site):
    site.create(ORDERS)
    site.convert(dc=None, worker=900, layout="instagram")
    key = site.app.value("INSERT INTO orders DEFAULT VALUES RETURNING id")
    assert site.app.value("SELECT worker FROM snowflake_decode(%s, 'instagram')", [key]) == 900
    assert site.convert(dc=0, worker=900, layout="Instagram") == []


def test_without_a_node_the_default_follows_the_settings(site):
    site.create(ORDERS)
    site.admin.execute(f"""
        ALTER DATABASE "{site.dbname}" SET pg_idgen.dc = 1;
        ALTER DATABASE "{site.dbname}" SET pg_idgen.worker = 3""")
    with site.connect("shop_owner") as owner, site.connect("shop_app") as app:
        rows = site.convert(dc=None, worker=None, by=owner)
        site.insert(by=app)
    assert any(row.endswith(" SET DEFAULT public.snowflake_next();") for row in rows)
    assert not any("pg_idgen.dc" in row for row in rows)


def test_another_node_changes_only_the_default_even_with_keys_ahead_of_the_clock(site):
    site.create(ORDERS)
    site.convert(dc=2, worker=2)
    site.owner.execute("INSERT INTO orders VALUES (snowflake_floor(now() + interval '1 min'))")
    assert site.convert() == [
        "ALTER TABLE public.orders ALTER COLUMN id SET DEFAULT public.snowflake_next(1, 3);"
    ]
