"""A query that leaves out a column's layout, and would misread its keys, is refused."""

import pytest

from tests.partition.helpers import warnings_of
from tests.support import fails

SAME_TIME = "'epoch=1288834974657 time=41 worker=10 sequence=12'"
OLD = "now() - interval '90 days'"
TABLES = f"""
    CREATE DOMAIN key AS bigint DEFAULT snowflake_next(0, 3, 'js53');
    CREATE TABLE t (
        plain bigint DEFAULT snowflake_next(1, 3),
        id bigint PRIMARY KEY DEFAULT snowflake_next(layout => 'discord', worker => 3, dc => 1),
        by_domain key,
        from_text bigint DEFAULT snowflake_next(0, 3, 'js53'::text::snowflake_layout),
        same_time bigint DEFAULT snowflake_next(0, 3, {SAME_TIME}),
        counted bigint GENERATED ALWAYS AS IDENTITY,
        bare bigint);
    INSERT INTO t SELECT FROM generate_series(1, 10);
    CREATE VIEW v AS SELECT id AS renamed FROM t;
    CREATE TABLE child (ref bigint UNIQUE REFERENCES t, n int);
    CREATE TABLE grandchild (ref bigint REFERENCES child (ref)) PARTITION BY HASH (ref);
    CREATE TABLE part PARTITION OF grandchild FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_time(id);
"""
#: In each, {L} is where the layout belongs.
QUERIES = [
    f"DELETE FROM t WHERE snowflake_time(id{{L}}) < {OLD}",
    "SELECT FROM t WHERE snowflake_time(id{L}) < '2000-01-01'",
    "SELECT FROM t ORDER BY snowflake_time(id{L})",
    "SELECT FROM v WHERE snowflake_time(renamed{L}) BETWEEN now() AND now()",
    "SELECT d.* FROM t, snowflake_decode(id{L}) d",
    "SELECT snowflake_time(max(id){L}) FROM t",
    "SELECT snowflake_time(id{L}), count(*) FROM t GROUP BY id",
    "SELECT snowflake_time(lag(id) OVER (){L}) FROM t",
    "SELECT snowflake_time((SELECT min(id) FROM t){L})",
    "SELECT snowflake_time(coalesce(bare, id){L}) FROM t",
    "SELECT snowflake_time(id{L}) FROM t FULL JOIN (SELECT 1::bigint AS id) s USING (id)",
    "INSERT INTO t DEFAULT VALUES RETURNING snowflake_time(id{L})",
    "WITH new AS (INSERT INTO t DEFAULT VALUES RETURNING id) SELECT snowflake_time(id{L}) FROM new",
    "SELECT snowflake_time(k{L}) FROM (SELECT plain FROM t UNION ALL SELECT id FROM t) u (k)",
    "SELECT snowflake_time(k{L}) FROM (SELECT plain FROM t UNION SELECT id FROM t) u (k)",
    "SELECT * FROM (SELECT now() FROM t UNION ALL SELECT snowflake_time(id{L}) FROM t) u",
    "SELECT snowflake_time(id{L}) FROM (SELECT id FROM t LIMIT 5) s",
    "WITH c AS MATERIALIZED (TABLE t) SELECT FROM c WHERE snowflake_time(id{L}) < now()",
    "WITH RECURSIVE c AS (SELECT id FROM t UNION SELECT id FROM c)"
    " SELECT snowflake_time(id{L}) FROM c",
    f"DELETE FROM t WHERE (SELECT snowflake_time(t.id{{L}})) < {OLD}",
    f"DELETE FROM t WHERE EXISTS (SELECT WHERE snowflake_time(t.id{{L}}) < {OLD})",
    "SELECT FROM t, LATERAL (SELECT snowflake_time(id{L}) AS at OFFSET 0) s WHERE at < now()",
    f"DELETE FROM t WHERE id < snowflake_floor({OLD}{{L}})",
    "DELETE FROM t WHERE id < snowflake_floor('2020-01-01'{L})",
    "DELETE FROM t WHERE snowflake_ceil('2020-01-01'{L}) >= id OR bare = 1",
    f"DELETE FROM t WHERE id < snowflake_encode({OLD}, 0, 0, 0{{L}})",
    "DELETE FROM t WHERE id < snowflake_encode('2020-01-01', 0, 0, 0{L})",
    f"DELETE FROM t WHERE id <= snowflake_floor({OLD}{{L}}) - 1",
    f"DELETE FROM t WHERE id < (SELECT snowflake_floor({OLD}{{L}}))",
    "DELETE FROM t WHERE id < (SELECT snowflake_floor('2020-01-01'{L}))",
    f"DELETE FROM t USING snowflake_floor({OLD}{{L}}) AS bound WHERE id < bound",
    f"DELETE FROM t USING (SELECT snowflake_floor({OLD}{{L}}) b OFFSET 0) s WHERE id < b",
    f"WITH c (b) AS MATERIALIZED (SELECT snowflake_floor({OLD}{{L}})) SELECT FROM t, c WHERE id<b",
    "SELECT count(*) FILTER (WHERE id > snowflake_floor(now(){L})) FROM t",
    "SELECT FROM t WHERE id <@ int8range(0, snowflake_floor(now(){L}))",
    f"DO $$ DECLARE b bigint := snowflake_floor({OLD}{{L}}); BEGIN DELETE FROM t WHERE id<b; END$$",
    f"DELETE FROM child WHERE snowflake_time(ref{{L}}) < {OLD}",
    f"DELETE FROM grandchild WHERE ref < snowflake_floor({OLD}{{L}})",
    f"DELETE FROM part WHERE snowflake_time(ref{{L}}) < {OLD}",
]


@pytest.fixture(scope="module")
def filled(server):
    with server.create_database() as db:
        db.execute(TABLES)
        return db.info.dbname


@pytest.mark.parametrize("query", QUERIES)
def test_a_query_is_refused_without_the_layout_and_runs_with_it(keys, query):
    # The first run loads the library, in the midst of planning.
    for _ in range(2):
        with fails("22023", "leaves out the layout", "'discord'", "id_expire"), keys.transaction():
            keys.execute(query.replace("{L}", ""))
    warnings = warnings_of(keys)
    keys.execute(query.replace("{L}", ", 'discord'"))
    assert keys.value("SELECT count(*) FROM t") >= 10
    keys.execute(query.replace("{L}", ", 'twitter'"))
    assert warnings == []


@pytest.mark.parametrize(
    "preset", ["discord", "instagram", "sonyflake", "mastodon", "pgedge", "js53", "tsid"]
)
def test_every_other_preset_is_refused_and_named(keys, preset):
    keys.execute(f"CREATE TABLE u (id bigint DEFAULT snowflake_next(0, 0, '{preset}'))")
    with fails("22023", "u.id", f"'{preset}'"):
        keys.execute(f"DELETE FROM u WHERE snowflake_time(id) < {OLD}")


def test_each_way_to_give_a_default_counts(keys):
    for call, words in {
        "snowflake_time(by_domain)": "'js53'",
        "snowflake_time(from_text)": "'js53'",
        "made(id)": "'discord'",
        "snowflake_decode(same_time)": "worker=10",
    }.items():
        with fails("22023", words), keys.transaction():
            keys.execute(f"SELECT {call} FROM t")


@pytest.mark.parametrize("mode", ["force_generic_plan", "force_custom_plan"])
@pytest.mark.parametrize("condition", ["snowflake_time(id) < $1", "id < snowflake_floor($1)"])
def test_each_run_of_a_prepared_statement_is_refused(keys, mode, condition):
    keys.execute(f"SET plan_cache_mode = {mode}; SET pg_idgen.time_bounds = off")
    keys.execute(f"PREPARE purge (timestamptz) AS DELETE FROM t WHERE {condition}")
    for _ in range(3):
        with fails("22023"), keys.transaction():
            keys.execute(f"EXECUTE purge ({OLD})")


def test_a_plan_ends_when_the_referenced_key_gets_another_layout(keys):
    keys.execute("""
        ALTER TABLE t ALTER id SET DEFAULT snowflake_next(1, 3);
        PREPARE p AS SELECT snowflake_time(ref) FROM child;
        EXECUTE p;
        ALTER TABLE t ALTER id SET DEFAULT snowflake_next(1, 3, 'discord');
    """)
    with fails("22023"):
        keys.execute("EXECUTE p")


def test_a_right_or_unknown_layout_passes(keys):
    columns = ["plain", "same_time", "counted", "bare", "id + 0"]
    times = ", ".join(f"snowflake_time({column})" for column in columns)
    assert len(keys.rows(f"SELECT {times}, snowflake_floor(now()), id > 0 FROM t")) == 10
    assert keys.rows("SELECT FROM t WHERE plain < snowflake_floor('2020-01-01') AND id > 5") == []


def test_a_column_inside_exists_is_not_taken_for_one_of_the_query_around_it(keys):
    keys.execute("CREATE TABLE u (id bigint DEFAULT snowflake_next(1, 3, 'discord'), n int)")
    # `plain` has the same place in its table as u.id.
    exists = "SELECT EXISTS (SELECT FROM t WHERE bare = u.n AND snowflake_time({}) < now()) FROM u"
    assert keys.rows(exists.format("plain")) == []
    with fails("22023", "t.id"):
        keys.execute(exists.format("id"))


def test_a_long_chain_of_unions_and_a_circle_of_foreign_keys_end(keys):
    chain = ", ".join(f"c{n} AS (TABLE c{n - 1} UNION ALL TABLE c{n - 1})" for n in range(1, 40))
    query = f"WITH c0 AS (SELECT id FROM t), {chain} SELECT FROM c39 WHERE false"
    keys.execute("CREATE TABLE circle (a bigint UNIQUE REFERENCES circle (a))")
    assert keys.rows("DELETE FROM circle WHERE snowflake_time(a) < now() RETURNING a") == []
    with fails("22023"):
        keys.execute(query.replace("SELECT FROM", "SELECT snowflake_time(id) FROM"))


def test_ddl_is_never_refused_so_a_dump_restores(server, db):
    warnings = warnings_of(db)
    db.execute("""
        CREATE TABLE t (id bigint DEFAULT snowflake_next(1, 3, 'discord'),
                        at timestamptz GENERATED ALWAYS AS (snowflake_time(id)) STORED,
                        CHECK (id > snowflake_floor('2011-01-01')));
        CREATE INDEX ON t (snowflake_time(id)) WHERE id > snowflake_floor('2012-01-01');
        CREATE VIEW v AS SELECT snowflake_time(id) FROM t;
        INSERT INTO t DEFAULT VALUES;
    """)
    assert warnings == []
    db.execute("CREATE MATERIALIZED VIEW m AS TABLE v")
    db.execute("CREATE TABLE kept AS TABLE v")
    db.execute("DO $$ BEGIN REFRESH MATERIALIZED VIEW m; END $$")
    assert len(warnings) == 3 and all("'discord'" in warning for warning in warnings)

    with server.create_database(extension=False) as restored:
        server.run_sql(server.run("pg_dump", db.info.dbname), restored.info.dbname)
        assert restored.rows("TABLE m") == db.rows("TABLE m") != []
        with fails("22023"):
            restored.execute("TABLE v")
