"""With nothing set, `DEFAULT snowflake_next()` is unique across the cluster, however rows come."""

import psycopg
import pytest

from tests.citus.helpers import (
    DISTRIBUTE,
    assert_copies_agree,
    assert_unique,
    create,
    drawers,
    tenant_on,
)
from tests.support import NEXT, fails, together

INSERT = "INSERT INTO t (tenant, n)"


def values(db):
    return sum(db.execute(f"{INSERT} VALUES ({n}, 0)").rowcount for n in range(4))


def prepared(db):
    """Past the five runs after which a generic plan may be kept."""
    statement = f"{INSERT} VALUES (%s, 0)"
    return sum(db.execute(statement, [n % 2], prepare=True).rowcount for n in range(12))


def copy(db):
    with db.cursor().copy("COPY t (tenant) FROM STDIN") as stream:
        stream.write("".join(f"{n}\n" for n in range(500)))
    return 500


def statement(text):
    return lambda db: db.execute(text).rowcount


WAYS = {
    "values": values,
    "multi-row": statement(f"{INSERT} VALUES " + ", ".join(f"({n}, 0)" for n in range(50))),
    "prepared": prepared,
    "copy": copy,
    "select nothing": statement(f"{INSERT} SELECT 1, 1"),
    "select a series": statement(f"{INSERT} SELECT n, n FROM generate_series(1, 500) n"),
    "select colocated": statement(f"{INSERT} SELECT tenant, n FROM source"),
    "select one shard": statement(f"{INSERT} SELECT tenant, n FROM source WHERE tenant = 1"),
    "select repartitioned": statement(f"{INSERT} SELECT n, tenant FROM source"),
    "select pulled": statement(f"{INSERT} SELECT tenant, n FROM source ORDER BY n LIMIT 500"),
    "on conflict": statement(f"{INSERT} SELECT tenant, n FROM source ON CONFLICT DO NOTHING"),
    "with": statement(f"WITH new AS ({INSERT} VALUES (1, 1), (2, 2) RETURNING *) TABLE new"),
    "with one": statement(f"WITH new AS ({INSERT} VALUES (1, 1) RETURNING *) TABLE new"),
}
#: The ways in which Citus may leave the default to the nodes that hold `source`.
FROM_SHARDS = {
    "select colocated",
    "select one shard",
    "select repartitioned",
    "select pulled",
    "on conflict",
}


def test_each_node_generates_under_its_group_id(nodes):
    for group, node in enumerate(nodes):
        assert node.row("SELECT * FROM snowflake_node()") == (0, group, "citus")
        assert node.row("SELECT dc, worker FROM snowflake_decode(snowflake_next())") == (0, group)


def test_a_group_id_spills_into_dc_and_must_fit_the_layout(nodes):
    layout = "epoch=2020-01-01 time=41 dc={} worker=1 sequence=12"
    query = "SELECT dc, worker FROM snowflake_node(%s::snowflake_layout)"
    assert [node.row(query, [layout.format(1)]) for node in nodes] == [(0, 0), (0, 1), (1, 0)]
    with fails("22023", "group id 2", "0 to 1"):
        nodes[2].execute("SELECT snowflake_next(%s::snowflake_layout)", [layout.format(0)])


@pytest.mark.parametrize("kind", DISTRIBUTE)
def test_every_way_to_insert_from_all_nodes_at_once_gives_new_ids(nodes, db, kind):
    create(db, kind)
    rows = 0
    for name, way in WAYS.items():
        counts = together(way, nodes)
        assert all(counts), name
        rows += sum(counts)
    assert_unique(db, rows)
    assert drawers(db) == {0, 1, 2}
    if kind == "reference":
        assert_copies_agree(db)


@pytest.mark.parametrize("kind", DISTRIBUTE)
def test_a_trigger_of_copy_reads_and_writes_a_citus_table(db, kind):
    """Citus simplifies expressions as COPY does its defaults, but then runs or prints each part."""
    create(db, kind, rows=1)
    db.execute(f"""
        CREATE TABLE staged (tenant int);
        CREATE FUNCTION pass_on() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            {INSERT} VALUES (NEW.tenant, 0);
            {INSERT} VALUES (NEW.tenant, 1), (NEW.tenant, 2);
            PERFORM FROM source WHERE tenant = 1 AND n < snowflake_next();
            RETURN NULL;
        END $$;
        CREATE TRIGGER pass_on AFTER INSERT ON staged FOR EACH ROW EXECUTE FUNCTION pass_on()
    """)
    with db.cursor().copy("COPY staged FROM STDIN") as stream:
        stream.write("1\n2\n")
    assert_unique(db, 6)


@pytest.mark.long
def test_bulk_inserts_that_run_on_the_workers_repeat_nothing(nodes, db):
    create(db, rows=200_000)
    rows = WAYS["select colocated"](db)
    assert drawers(db) == {1, 2}
    rows += sum(together(WAYS["select repartitioned"], nodes))
    assert rows == 800_000
    assert_unique(db, rows)


def test_the_ways_to_select_cover_citus_s_methods(db):
    create(db)
    for select, method in [
        ("n, tenant FROM source", "repartition"),
        ("tenant, n FROM source ORDER BY n LIMIT 500", "pull to coordinator"),
    ]:
        assert f"method: {method}" in "".join(db.column(f"EXPLAIN {INSERT} SELECT {select}"))
    WAYS["select colocated"](db)
    assert drawers(db) == {1, 2}


def test_an_upsert_keeps_the_id_of_a_row_that_is_there(nodes, db):
    create(db)
    db.execute("ALTER TABLE t ADD UNIQUE (tenant)")
    upsert = "ON CONFLICT (tenant) DO UPDATE SET n = t.n + 1 RETURNING id"
    assert len({node.value(f"{INSERT} VALUES (1, 0) {upsert}") for node in nodes}) == 1
    nodes[1].execute(f"{INSERT} SELECT tenant, n FROM source {upsert}")
    assert_unique(db, 2000)


def test_merge_takes_no_volatile_default_but_ids_that_were_generated_before(nodes, db):
    if db.info.server_version < 150000:
        pytest.skip("MERGE came with PostgreSQL 15")
    create(db)
    merge = "MERGE INTO t USING {} s ON t.tenant = s.tenant AND t.n < 0 WHEN NOT MATCHED THEN {}"
    with fails("XX000", "non-IMMUTABLE"):
        db.execute(merge.format("source", "INSERT (tenant) VALUES (s.tenant)"))
    db.execute("CREATE TABLE staged (id bigint DEFAULT snowflake_next(), tenant int)")
    db.execute("SELECT create_distributed_table('staged', 'tenant')")
    together(statement("INSERT INTO staged (tenant) SELECT tenant FROM source"), nodes)
    db.execute(merge.format("staged", "INSERT (id, tenant) VALUES (s.id, s.tenant)"))
    assert_unique(db, 6000)


def distribute_function(db):
    db.execute("""
        CREATE FUNCTION add(tenant int) RETURNS void LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO test.t (tenant) VALUES (tenant), (tenant); END';
        SELECT create_distributed_function('add(int)', 'tenant', colocate_with => 't')
    """)


def test_a_distributed_function_generates_on_the_node_that_it_is_sent_to(db):
    create(db)
    distribute_function(db)
    for group in (1, 2):
        db.execute(f"SELECT add({tenant_on(db, group)})")
    assert_unique(db, 4)
    assert drawers(db) == {1, 2}


def test_tables_of_distributed_schemas_share_no_id(nodes, db):
    db.execute("SET citus.enable_schema_based_sharding = on")
    for schema in "ab":
        db.execute(f"CREATE SCHEMA {schema}")
        db.execute(f"CREATE TABLE {schema}.t (id bigint PRIMARY KEY DEFAULT snowflake_next())")

    def fill(node):
        for schema in "ab":
            node.execute(f"INSERT INTO {schema}.t DEFAULT VALUES")
            node.execute(f"INSERT INTO {schema}.t SELECT FROM generate_series(1, 200)")
            node.execute(f"INSERT INTO {schema}.t SELECT FROM {schema}.t LIMIT 100")

    try:
        assert db.value("SELECT count(*) FROM citus_schemas") == 2
        together(fill, nodes)
        ids = db.column("TABLE a.t") + db.column("TABLE b.t")
        assert len(ids) == len(set(ids)) == 6 * 301
    finally:
        db.execute("DROP SCHEMA a, b CASCADE")


def test_a_worker_that_runs_its_own_shards_tasks_generates_under_its_own_number(nodes, db):
    create(db)
    worker, notices = nodes[1], []
    worker.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    worker.execute("SET citus.log_local_commands = on")
    with worker.transaction():
        worker.execute(f"{INSERT} VALUES ({tenant_on(db, 1)}, 0)")
        WAYS["select colocated"](worker)
    assert any("locally" in notice for notice in notices)
    assert_unique(db, 2001)
    assert drawers(db) == {1, 2}


ADD_COLUMN = "ALTER TABLE t ADD COLUMN other bigint DEFAULT snowflake_next()"


def test_a_new_column_of_a_distributed_table_is_filled_with_new_ids(db):
    create(db)
    WAYS["select colocated"](db)
    db.execute(ADD_COLUMN)
    assert db.value("SELECT count(DISTINCT other) FROM t") == 2000


REFILL = "ALTER TABLE t ALTER id TYPE bigint USING snowflake_next()"
#: Citus sends a statement that names a second table in another form.
WITH_FOREIGN_KEY = f"{REFILL}, ADD COLUMN owner int CONSTRAINT known REFERENCES tenants"


@pytest.mark.parametrize("change", [ADD_COLUMN, REFILL, WITH_FOREIGN_KEY])
def test_the_copies_of_a_reference_table_never_fill_a_column_each_by_itself(db, change):
    create(db, "reference")
    values(db)
    db.execute(
        "CREATE TABLE tenants (id int PRIMARY KEY); SELECT create_reference_table('tenants')"
    )
    with fails("55000", "copies", "SET DEFAULT"):
        db.execute(change)
    assert_copies_agree(db)


def test_a_column_of_a_reference_table_is_filled_as_the_manual_says(db):
    create(db, "reference")
    values(db)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="VOLATILE"):
        db.execute("UPDATE t SET id = DEFAULT")
    db.execute("ALTER TABLE t ADD COLUMN other bigint")
    db.execute("ALTER TABLE t ALTER other SET DEFAULT snowflake_next()")
    db.execute("CREATE TABLE new (tenant int, id bigint DEFAULT snowflake_next())")
    db.execute("SELECT create_reference_table('new')")
    db.execute("INSERT INTO new (tenant) SELECT tenant FROM t")
    db.execute("UPDATE t SET other = new.id FROM new WHERE t.tenant = new.tenant")
    assert db.value("SELECT count(DISTINCT other) FROM t") == 4
    assert_copies_agree(db)


@pytest.mark.parametrize("kind", DISTRIBUTE)
def test_a_constant_pair_generates_on_the_coordinator_and_is_refused_on_workers(nodes, db, kind):
    create(db, kind, NEXT)
    rows = 0
    for name, way in WAYS.items():
        for worker in nodes[1:]:
            with fails("55000", "snowflake_next()"):
                way(worker)
        try:
            rows += way(db)
        except psycopg.errors.ObjectNotInPrerequisiteState:
            assert name in FROM_SHARDS
    assert_unique(db, rows)


def test_a_constant_pair_is_refused_in_what_the_coordinator_sends_to_workers(db):
    create(db, default=NEXT)
    distribute_function(db)
    for query in [
        f"{INSERT} SELECT tenant, n FROM source",
        f"SELECT {NEXT}, n FROM source",
        "SELECT add(1)",
    ]:
        with fails("55000", "snowflake_next()"):
            db.execute(query)


def test_a_constant_pair_cannot_be_the_number_of_a_node_that_generates_for_the_same_table(db):
    create(db)
    given = "INSERT INTO t (id, tenant) VALUES (snowflake_next(0, %s), 1)"
    with fails("55000", "Citus group 2"), db.transaction():
        db.execute("SELECT snowflake_next(0, 2)")
        db.execute(given, [2])
    db.execute(given, [9])
    # No worker generates for a table whose own default has the pair.
    db.execute("ALTER TABLE t ALTER id SET DEFAULT snowflake_next(0, 2)")
    db.execute(given, [2])
    assert drawers(db) == {9, 2}


@pytest.mark.parametrize(
    "change",
    [
        "SET pg_idgen.dc = 0; SET pg_idgen.worker = 9",
        "ALTER TABLE t ALTER id SET DEFAULT abs(snowflake_next())",
    ],
)
def test_a_connections_node_or_a_computed_default_does_not_free_a_workers_number(db, change):
    create(db)
    db.execute(change)
    with fails("55000", "Citus group 2"):
        db.execute("INSERT INTO t (id, tenant) VALUES (snowflake_next(0, 2), 1)")


@pytest.mark.parametrize("holder", ["TABLE test.t ALTER id", "DOMAIN test.key"])
def test_a_new_default_takes_a_workers_number_from_an_open_connection(cluster, db, holder):
    db.execute("CREATE DOMAIN key AS bigint; CREATE TABLE t (id key, tenant int)")
    db.execute("SELECT create_distributed_table('t', 'tenant')")
    given = "INSERT INTO t VALUES (snowflake_next(0, 2), 1)"
    db.execute(given)
    db.execute(given)
    with cluster.connect() as other:
        other.execute(f"ALTER {holder} SET DEFAULT snowflake_next()")
    with fails("55000", "Citus group 2"):
        db.execute(given)


def test_a_constant_pair_serves_a_workers_own_tables_until_it_writes_a_shared_one(nodes, db):
    create(db, default=NEXT)
    worker = nodes[1]
    worker.execute(f"CREATE TEMP TABLE own (id bigint DEFAULT {NEXT})")
    assert worker.execute("INSERT INTO own SELECT FROM generate_series(1, 9)").rowcount == 9
    # Most of these generates fall into the same millisecond as the one before the lock.
    worker.execute(f"""
        DO $$ BEGIN FOR attempt IN 1..50 LOOP
            BEGIN
                PERFORM {NEXT};
                DELETE FROM t WHERE false;
                PERFORM {NEXT};
                RAISE 'drew under the pair';
            EXCEPTION WHEN object_not_in_prerequisite_state THEN NULL;
            END;
        END LOOP; END $$
    """)
