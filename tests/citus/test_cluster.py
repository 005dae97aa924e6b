"""Installing, updating, and changing the cluster's nodes."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psycopg
import pytest

from tests.check.findings import expect
from tests.citus.helpers import assert_copies_agree, assert_unique, create, drawers
from tests.harness.citus import address
from tests.harness.installation import CURRENT, Installation
from tests.harness.process import wait_until
from tests.support import fails
from tests.upgrade.helpers import UPDATE, members, privileges, version

PUSHED_DOWN = "INSERT INTO t (tenant) SELECT tenant FROM source"


def test_the_extension_reaches_the_workers_with_its_grants(cluster, nodes, db):
    for worker in nodes[1:]:
        assert (members(worker), privileges(worker)) == (members(db), privileges(db))
    with cluster.coordinator.connect(user="shop", options="-c search_path=test,public") as shop:
        create(shop)
        shop.execute(PUSHED_DOWN)
    assert drawers(db) == {1, 2}


def test_the_update_from_a_release_reaches_the_workers(new_cluster, released_tree):
    with Installation(tree=released_tree) as files:
        cluster = new_cluster(installation=files)
        with cluster.connect() as db:
            db.execute("CREATE EXTENSION pg_idgen; CREATE ROLE shop LOGIN")
            db.execute("GRANT CREATE ON SCHEMA public TO shop")
            assert version(cluster.workers[0].connect()) == released_tree.name
        with cluster.connect("shop") as shop:
            create(shop, default="snowflake_next(1, 3)")
            shop.execute("INSERT INTO t (tenant) VALUES (1)")
        files.install()
        cluster.connect().execute(UPDATE)

        # A worker that is added now gets a fresh install.
        fresh = cluster.add_worker().connect()
        for node in cluster.nodes:
            with node.connect() as db:
                assert version(db) == CURRENT
                assert (members(db), privileges(db)) == (members(fresh), privileges(fresh))
        with cluster.connect("shop") as shop:
            with fails("55000"):
                shop.execute(PUSHED_DOWN)
            shop.execute("SELECT snowflake_convert('t', 'id')")
            shop.execute(PUSHED_DOWN)
            assert_unique(shop, 2001)
            assert drawers(shop) == {35, 1, 2}


@pytest.mark.long
def test_ids_stay_unique_while_a_node_is_added_and_shards_move(new_cluster):
    # This setting turns a false alarm about copies into a failed insert.
    cluster = new_cluster(settings={"pg_idgen.on_copy": "refuse"})
    db = cluster.connect()
    db.execute("CREATE EXTENSION pg_idgen")
    create(db, rows=200)
    db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    db.execute("ALTER TABLE source REPLICA IDENTITY FULL")
    db.execute("CREATE TABLE kinds (id bigint PRIMARY KEY DEFAULT snowflake_next())")
    db.execute("SELECT create_reference_table('kinds')")
    counts, done = [], Event()

    def insert(node):
        with node.connect() as connection:
            while not done.wait(0.3):
                try:
                    counts.append(connection.execute(PUSHED_DOWN).rowcount)
                except psycopg.Error as error:
                    # Citus fails a statement whose rows it sent to a shard that then moved.
                    assert error.sqlstate == "CIINF", error
                connection.execute("INSERT INTO kinds DEFAULT VALUES")

    with ThreadPoolExecutor(4) as pool:
        load = [pool.submit(insert, node) for node in cluster.nodes]
        try:
            load.append(pool.submit(insert, cluster.add_worker()))
            db.execute("SELECT rebalance_table_shards(shard_transfer_mode => 'force_logical')")
            goal = len(counts) + 8
            wait_until(lambda: len(counts) > goal or any(job.done() for job in load), "inserts")
        finally:
            done.set()
    for job in load:
        job.result()
    assert_copies_agree(db, "kinds")
    expect(db, ("warning", "public.t.id", "no B-tree index"))

    for node in cluster.nodes:
        node.crash()
        node.start()
    db = cluster.connect()
    counts.append(db.execute(PUSHED_DOWN).rowcount)
    db.execute("INSERT INTO kinds DEFAULT VALUES")
    assert_unique(db, sum(counts))
    assert drawers(db) == {1, 2, 3}


def test_a_worker_without_metadata_refuses_to_generate_until_it_has_them(cluster, db):
    create(db)
    db.execute(PUSHED_DOWN)
    worker = address(cluster.workers[0])
    try:
        db.execute("SELECT stop_metadata_sync_to_node(%s, %s)", worker)
        with fails("55000", "no metadata"):
            db.execute(PUSHED_DOWN)
        with fails("55000", "no metadata"):
            cluster.workers[0].connect().execute("SELECT snowflake_next()")
    finally:
        db.execute("SELECT start_metadata_sync_to_node(%s, %s)", worker)
    db.execute(PUSHED_DOWN)
    assert_unique(db, 4000)
    assert drawers(db) == {1, 2}


def test_a_server_that_stands_alone_generates_once_it_has_followed_the_hint(new_cluster):
    db = new_cluster(workers=0).new_node().connect()
    db.execute("CREATE EXTENSION pg_idgen; SELECT snowflake_next(1, 3)")
    with fails("55000", "SELECT citus_set_coordinator_host('localhost')"):
        db.execute("SELECT snowflake_next()")
    db.execute("SELECT citus_set_coordinator_host('localhost')")
    assert db.row("SELECT dc, worker FROM snowflake_decode(snowflake_next())") == (0, 0)
