"""snowflake_check() on a Citus cluster of a coordinator and two workers."""

import pytest

from tests.check.findings import KEY, SERVER_KEY, expect, follow_hints
from tests.harness.citus import address
from tests.harness.process import wait_until


@pytest.fixture
def cluster(new_cluster):
    cluster = new_cluster()
    with cluster.connect() as db:
        db.execute("CREATE EXTENSION pg_idgen")
        db.execute(f"CREATE TABLE t ({SERVER_KEY}); SELECT create_distributed_table('t', 'id')")
        db.execute("INSERT INTO t SELECT snowflake_next() FROM generate_series(1, 100)")
    return cluster


def name(node):
    return "{}:{}".format(*address(node))


def restart(node, **settings):
    node.stop()
    node.settings.update({f"pg_idgen.{key}": value for key, value in settings.items()})
    node.start()


def test_a_constant_pair_on_a_distributed_or_reference_table_is_reported(cluster):
    for node in cluster.nodes:
        expect(node.connect())
    db = cluster.connect()
    db.execute(f"CREATE TABLE here ({KEY}); CREATE TABLE shared ({KEY})")
    db.execute("SELECT create_reference_table('shared')")
    db.execute(f"CREATE TABLE spread ({KEY}); SELECT create_distributed_table('spread', 'id')")
    db.execute("CREATE ROLE monitor LOGIN IN ROLE pg_monitor")
    for each in (db, cluster.connect("monitor"), cluster.workers[0].connect()):
        expect(
            each,
            ("error", "public.shared.id", "reference", "(1, 3)"),
            ("error", "public.spread.id", "distributed", "snowflake_convert"),
        )
    follow_hints(db)
    expect(db)


@pytest.mark.parametrize("remedy", ["index", "comment"])
def test_a_key_without_an_index_is_reported_for_its_table_and_not_its_shards(cluster, remedy):
    db = cluster.connect()
    db.execute("CREATE TABLE bare (shop int, id bigint DEFAULT snowflake_next())")
    db.execute("SELECT create_distributed_table('bare', 'shop')")
    db.execute("INSERT INTO bare SELECT generate_series(1, 100)")
    expect(db, ("warning", "public.bare.id", "no B-tree index"))
    if remedy == "index":
        follow_hints(db)
    else:
        db.execute("COMMENT ON COLUMN bare.id IS 'snowflake_check may pass over this'")
    expect(db)


def test_nodes_that_share_a_number_lack_one_or_are_down_are_reported(cluster):
    first, second = cluster.workers
    db = cluster.connect()
    restart(second, dc=0, worker=1)  # the group id of the first
    expect(db, ("error", "node (0, 1)", name(first), name(second)))
    restart(second, worker=0)
    expect(db, ("error", "node (0, 0)", name(cluster.coordinator), name(second)))
    restart(second, worker=-1)
    expect(db, ("error", f"Citus node {name(second)}", "pg_idgen.worker"))
    restart(second, worker=7)
    expect(db)
    second.stop()
    with db.transaction():
        expect(db, ("warning", f"Citus node {name(second)}", "could not be checked"))
        assert db.value("SHOW citus.node_connection_timeout") == "30s"


def test_a_key_ahead_is_found_in_its_shard_and_no_shard_is_read_in_full(cluster):
    db = cluster.connect()
    key = db.value("SELECT snowflake_encode(now() + interval '1 day', 5, 5, 0)")
    db.execute(f"INSERT INTO t VALUES ({key})")
    db.execute("ANALYZE t")  # small tables with statistics tempt the planner to read them whole
    shard, host, port = db.row(f"""
        SELECT shardid, nodename, nodeport FROM pg_dist_shard_placement
        WHERE shardid = get_shard_id_for_distribution_column('t', {key})
    """)
    # A backend reports its counts when it ends, at the latest.
    scans = "SELECT sum(seq_scan), sum(idx_scan) FROM pg_stat_user_tables WHERE relname ~ '^t_'"
    watchers = []
    for worker in cluster.workers:
        restart(worker)
        watchers.append(worker.connect())
        watchers[-1].execute("SET citus.override_table_visibility = off; SELECT pg_stat_reset()")

    db.execute("CREATE ROLE monitor LOGIN IN ROLE pg_monitor")
    finding = ("warning", f"public.t_{shard}.id on Citus node {host}:{port}", str(key))
    for each in (db, cluster.connect("monitor")):
        expect(each, finding)
    for watcher in watchers:
        wait_until(lambda w=watcher: w.row(scans)[1] >= 2, "the counts of the two shards")
        assert watcher.row(scans)[0] == 0
