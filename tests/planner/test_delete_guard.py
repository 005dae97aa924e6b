"""A statement that deletes by time fails at a key that holds no time."""

import pytest

from tests.support import fails

OLD = "now() - interval '90 days'"
IS_OLD = f"snowflake_time(id) < {OLD}"
TABLES = """
    CREATE TABLE orders (id bigserial PRIMARY KEY, n int, parent bigint REFERENCES orders);
    CREATE TABLE lines (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3),
                        order_id bigint REFERENCES orders ON DELETE CASCADE);
    INSERT INTO orders (n) SELECT generate_series(1, 5);
    SELECT snowflake_convert('orders', 'id', 1, 3);
    INSERT INTO orders VALUES (snowflake_encode('2020-01-01', 1, 3, 0), 6, 1), (DEFAULT, 7, 1);
    INSERT INTO lines VALUES (snowflake_encode('2020-01-01', 1, 3, 0), 1);

    CREATE TABLE parted (n int, id bigint DEFAULT snowflake_next(1, 3)) PARTITION BY RANGE (id);
    CREATE TABLE low (id bigint, n int) PARTITION BY HASH (n);
    CREATE TABLE low_0 PARTITION OF low FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (MINVALUE) TO (1000);
    CREATE TABLE high PARTITION OF parted DEFAULT;
    INSERT INTO parted SELECT n, id FROM orders;
"""
#: Each deletes the rows of the table {T} that read as old.
DELETES = [
    f"DELETE FROM {{T}} WHERE {IS_OLD}",
    f"DELETE FROM {{T}} WHERE snowflake_time(id, 'twitter') < {OLD} OR n < 0",
    "DELETE FROM {T} WHERE snowflake_time(id)::date < current_date - 90",
    f"DELETE FROM {{T}} WHERE (snowflake_decode(id)).generated_at < {OLD}",
    f"DELETE FROM {{T}} WHERE id < snowflake_floor({OLD})",
    f"DELETE FROM {{T}} WHERE id < snowflake_encode({OLD}, 0, 0, 0)",
    "DELETE FROM {T} WHERE id <= snowflake_ceil('2021-01-01')",
    f"DELETE FROM {{T}} WHERE id < (SELECT snowflake_floor({OLD}))",
    "DELETE FROM {T} USING ROWS FROM (json_each(json_build_object('a', 1)),"
    f" snowflake_floor({OLD})) AS f (k, v, bound) WHERE id < bound",
    f"DELETE FROM {{T}} WHERE id IN (SELECT id FROM {{T}} WHERE {IS_OLD} LIMIT 100)",
    f"DELETE FROM {{T}} WHERE n IN (SELECT n FROM {{T}} WHERE {IS_OLD} LIMIT 100)",
    f"DELETE FROM {{T}} WHERE n = ANY (ARRAY(SELECT n FROM {{T}} WHERE {IS_OLD}))",
    f"DELETE FROM {{T}} WHERE n NOT IN (SELECT n FROM {{T}} WHERE NOT {IS_OLD})",
    f"WITH c AS MATERIALIZED (SELECT n FROM {{T}} WHERE {IS_OLD}),"
    " gone AS (DELETE FROM {T} t USING c WHERE t.n = c.n) SELECT",
    f"SET LOCAL pg_idgen.time_bounds = off; DELETE FROM {{T}} WHERE {IS_OLD}",
    f"MERGE INTO {{T}} t USING generate_series(1, 9) s ON n = s WHEN MATCHED AND {IS_OLD}"
    " THEN DELETE WHEN NOT MATCHED THEN DO NOTHING",
]


@pytest.fixture(scope="module")
def filled(server):
    with server.create_database() as db:
        db.execute(TABLES)
        return db.info.dbname


@pytest.mark.parametrize("table", ["orders", "parted"])
@pytest.mark.parametrize("delete", DELETES)
def test_it_fails_while_keys_from_before_a_conversion_are_there(server, keys, delete, table):
    if "MERGE" in delete and server.major < 15:
        pytest.skip("MERGE came with PostgreSQL 15")
    delete = delete.replace("{T}", table)
    # The first run loads the library, in the midst of planning.
    for _ in range(2):
        with fails("22023", "holds no time", f"id_expire('{table}'"), keys.transaction():
            keys.execute(delete)
    keys.execute(f"UPDATE orders SET parent = NULL; DELETE FROM {table} WHERE id < 1000")
    keys.execute(delete)
    assert keys.column(f"SELECT n FROM {table}") == [7]


def test_a_reference_to_such_a_key_is_guarded_too(keys):
    for condition in [
        f"snowflake_time(order_id) < {OLD}",
        f"order_id IN (SELECT id FROM orders WHERE {IS_OLD})",
    ]:
        with fails("22023", "key 1 of table 'orders'"), keys.transaction():
            keys.execute(f"DELETE FROM lines WHERE {condition}")


def test_a_statement_that_takes_no_such_key_for_a_time_runs(keys):
    for delete in [
        f"DELETE FROM orders WHERE snowflake_time(id) BETWEEN '2015-01-01' AND {OLD}",
        f"DELETE FROM lines WHERE {IS_OLD}",
        "DELETE FROM orders WHERE id = 2 RETURNING snowflake_time(id)",
        "DELETE FROM orders WHERE id = 3",
    ]:
        assert keys.execute(delete).rowcount == 1, delete
    assert keys.value(f"SELECT count(*) FROM orders WHERE {IS_OLD}") == 3


def test_the_hint_works_when_pasted(keys):
    with pytest.raises(Exception, match="id_expire") as caught, keys.transaction():
        keys.execute(f"DELETE FROM orders WHERE {IS_OLD}")
    call = caught.value.diag.message_hint.split("into: ")[1].removesuffix(".")
    assert keys.value(call) == 1


@pytest.mark.parametrize(
    "before",
    ["nextval('s')", "snowflake_next(1, 3, 'discord')"],
    ids=["a high sequence", "another layout"],
)
def test_the_converter_records_large_keys_that_hold_no_time(keys, before):
    keys.execute(f"""
        CREATE SEQUENCE s START {10**17};
        CREATE TABLE t (id bigint PRIMARY KEY DEFAULT {before}, other bigint);
        INSERT INTO t DEFAULT VALUES;
        SELECT snowflake_convert('t', 'id', 1, 3, 'twitter');
    """)
    with fails("22023", "holds no time"):
        keys.execute(f"DELETE FROM t WHERE {IS_OLD}")


def test_a_v7_bound_deletes_no_v4_key(keys):
    keys.execute("""
        CREATE TABLE visits (id uuid PRIMARY KEY);
        INSERT INTO visits VALUES (uuid_v7('2020-01-01')), ('003f6a1c-52b7-4e0d-9a41-7c1e5d20b8f3');
    """)
    for bound in [f"uuid_v7({OLD})", f"uuid_v7_floor({OLD})", "uuid_v7_ceil('2021-01-01')"]:
        with fails("22023", "003f6a1c", "id_expire"), keys.transaction():
            keys.execute(f"DELETE FROM visits WHERE id < {bound}")
    assert keys.execute(f"DELETE FROM visits WHERE uuid_v7_time(id) < {OLD}").rowcount == 1
