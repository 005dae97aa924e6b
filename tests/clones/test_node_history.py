"""The record of who owns each node number: what keeps it, and where it does not go."""

import pytest

from tests.clones.helpers import INHERITED, base_backup, standby_of
from tests.support import T, fails, generate, rising, subscribe, together

HISTORY = "SELECT dc, worker, number, event FROM idgen_private.node_history ORDER BY 1, 2, 3"
EVERY_NODE = "SELECT count(snowflake_next(n / 32, n % 32)) FROM generate_series(0, 1023) n"


def test_a_dba_can_read_what_happened(original, new_server):
    clone = base_backup(original, new_server)
    db = clone.connect("shop")
    for _ in range(3):
        with fails("55000"):
            generate(db)
    for _ in range(3):
        db.execute("SELECT snowflake_claim()")
        generate(clone.connect("shop"))
    assert db.rows(
        "SELECT event, data_directory, port, timeline FROM idgen_private.node_history"
    ) == [
        ("owned", str(original.data), 5432, 1),
        *((event, str(clone.data), 5432, 1) for event in ["refused", "claimed", "owned"]),
    ]


def test_a_first_id_takes_no_transaction_id_or_lock_and_a_rollback_keeps_its_record(db):
    db.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
    generate(db)
    assert db.value("SELECT pg_current_xact_id_if_assigned()") is None
    assert db.column("SELECT mode FROM pg_locks WHERE relation::regclass::text ~ '^idgen'") == []
    db.execute("ROLLBACK")
    assert db.rows(HISTORY) == [(1, 3, 1, "owned")]


def test_a_node_is_on_disk_before_its_first_id_is_returned(new_server):
    # Frozen, so that the second node finds a mark and needs no flush for that.
    original = new_server({"wal_writer_delay": "10s"}, fake_clock=True)
    db = original.create_database("shop")
    original.set_clock(T)
    db.execute("BEGIN; SELECT snowflake_next(1, 1), snowflake_next(1, 2)")
    original.crash()
    original.settings["port"] = 5433
    assert original.start().connect("shop").rows(INHERITED) == [(1, 1, False), (1, 2, False)]


def test_every_node_has_its_own_record_through_races_a_crash_and_replay(original, new_server):
    original.stop()
    original.settings["wal_consistency_checking"] = "all"
    standby = standby_of(original.start(), new_server)
    connections = [original.connect("shop") for _ in range(4)]
    assert together(lambda db: db.value(EVERY_NODE), connections) == [1024] * 4
    standby.catch_up(original)
    original.crash()
    db = original.start().connect("shop")
    every = [(n // 32, n % 32, 1, "owned") for n in range(1024)]
    assert db.rows(HISTORY) == standby.connect("shop").rows(HISTORY) == every

    db.execute("CREATE EXTENSION amcheck")
    db.execute("SELECT bt_index_parent_check('idgen_private.node_history_node', true)")
    assert db.rows("SELECT * FROM verify_heapam('idgen_private.node_history')") == []

    db = base_backup(original, new_server).connect("shop")
    with fails("55000", "(31, 31)"):
        generate(db, 1, "snowflake_next(31, 31)")
    assert rising(generate(db, 2, "snowflake_next(0, 5000, 'instagram')"))
    db.execute("SELECT snowflake_claim()")
    assert (db.value(EVERY_NODE), db.rows(INHERITED)) == (1024, [])


@pytest.mark.parametrize(
    "upkeep",
    ["VACUUM FREEZE", "VACUUM FULL", "REINDEX TABLE", "REFRESH MATERIALIZED VIEW"],
)
def test_upkeep_loses_nothing(original, new_server, upkeep):
    db = base_backup(original, new_server).connect("shop")
    db.execute(f"{upkeep} idgen_private.node_history")
    generate(db, 1, "snowflake_next(1, 4)")
    with fails("55000", "(1, 3)"):
        generate(db)
    assert db.rows(HISTORY) == [(1, 3, 1, "owned"), (1, 3, 2, "refused"), (1, 4, 1, "owned")]


def test_a_publication_of_all_tables_does_not_send_it(new_server):
    server = new_server({"wal_level": "logical"})
    source, target = server.create_database(), server.create_database(extension=False)
    generate(source)
    source.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    subscribe(server, source, target, "everything")
    assert source.rows("TABLE pg_publication_tables") == []


def test_default_privileges_do_not_open_it(new_server):
    db = new_server().create_database(extension=False)
    db.execute("CREATE ROLE app; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app, PUBLIC")
    db.execute("CREATE EXTENSION pg_idgen; SET ROLE app")
    with fails("42501"):
        db.execute(HISTORY)


def test_an_altered_record_is_an_error_and_no_crash(new_server):
    db = new_server().create_database()
    db.execute("ALTER INDEX idgen_private.node_history_node RENAME TO other")
    with fails("55000", "node_history_node"):
        generate(db)


def test_a_path_that_the_databases_encoding_lacks_is_recorded(new_server):
    server = new_server(start=False)
    server.data = server.data.rename(server.folder / "данные")
    db = server.start().create_database(options="ENCODING 'LATIN1' TEMPLATE template0")
    generate(db)
    assert r"/\xd0\xb4" in db.value("SELECT data_directory FROM idgen_private.node_history")
