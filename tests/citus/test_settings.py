"""Node settings that Citus carries to its workers would give all of them one number."""

import pytest

from tests.citus.helpers import assert_unique, create, drawers
from tests.harness.citus import Cluster
from tests.harness.process import wait_until
from tests.support import fails

PUSHED_DOWN = "INSERT INTO test.t (tenant) SELECT tenant FROM test.source"
VALUES = "INSERT INTO test.t (tenant) VALUES (1)"


@pytest.mark.parametrize("holder", ["DATABASE postgres", "ROLE postgres", "ROLE ALL"])
def test_a_node_that_all_servers_were_given_serves_the_coordinator_alone(cluster, db, holder):
    create(db)
    try:
        db.execute(f"ALTER {holder} SET pg_idgen.dc = 1")
        db.execute(f"ALTER {holder} SET pg_idgen.worker = 3")
        with cluster.connect() as coordinator, cluster.workers[0].connect() as worker:
            assert worker.value("SHOW pg_idgen.worker") == "3"
            for node, query in [(coordinator, PUSHED_DOWN), (worker, VALUES)]:
                with fails("55000", "pg_idgen.worker", "postgresql.conf"):
                    node.execute(query)
            coordinator.execute(VALUES)
    finally:
        db.execute(f"ALTER {holder} RESET ALL")
    assert drawers(db) == {35}


def test_a_node_that_set_local_carries_to_workers_is_refused(db):
    create(db)
    db.execute("SET citus.propagate_set_commands = local")
    with fails("55000", "pg_idgen.worker"), db.transaction():
        db.execute("SET LOCAL pg_idgen.dc = 1")
        db.execute("SET LOCAL pg_idgen.worker = 3")
        db.execute(PUSHED_DOWN)
    db.execute(PUSHED_DOWN)
    assert drawers(db) == {1, 2}


def test_a_connection_cannot_take_the_number_of_another_node(db):
    create(db)
    db.execute("SET pg_idgen.dc = 0; SET pg_idgen.worker = 2")
    with fails("55000", "Citus group 2"):
        db.execute(VALUES)
    db.execute("SET pg_idgen.worker = 9")
    db.execute(VALUES)
    db.execute(PUSHED_DOWN)
    assert drawers(db) == {9, 1, 2}


def test_a_host_name_that_one_connection_goes_by_is_no_number_of_the_server(citus_installation):
    with Cluster(citus_installation) as cluster:
        cluster.coordinator.stop()
        cluster.coordinator.set_host_name("db-2")
        with cluster.coordinator.start().connect() as db:
            db.execute("CREATE EXTENSION pg_idgen")
            create(db)
            db.execute("SET pg_idgen.dc = 0; SET pg_idgen.worker_from = hostname")
            with fails("55000", "Citus group 2"):
                db.execute("INSERT INTO t (tenant) VALUES (1)")
            db.execute("SET pg_idgen.dc = 1")
            db.execute("INSERT INTO t (tenant) VALUES (1)")
            with fails("55000", "Citus group 1"):
                db.execute("INSERT INTO t VALUES (snowflake_next(0, 1), 1)")


def test_each_servers_own_worker_goes_with_a_dc_that_all_share(cluster, nodes, db):
    def configure(workers):
        for node, worker in zip(nodes, workers, strict=True):
            node.execute("SELECT uuid_v4()")
            node.execute(f"ALTER SYSTEM SET pg_idgen.worker = {worker}")
            node.execute("SELECT pg_reload_conf()")
            wait_until(lambda n=node, w=worker: n.value("SHOW pg_idgen.worker") == str(w), "reload")

    create(db)
    try:
        configure([1, 2, 3])
        db.execute("ALTER DATABASE postgres SET pg_idgen.dc = 0")
        with cluster.connect() as coordinator:
            coordinator.execute(VALUES)
            coordinator.execute(PUSHED_DOWN)
    finally:
        db.execute("ALTER DATABASE postgres RESET ALL")
        configure([-1, -1, -1])
    assert_unique(db, 2001)
    assert drawers(db) == {1, 2, 3}
