"""Under load, id_poll returns every committed row once and in order. `id > last` does not."""

from itertools import cycle

import pytest

from tests.feed.helpers import INSERT, KEYS, another, outbox
from tests.feed.load import Load, copy, insert, rollback, savepoint, upsert
from tests.harness.pooler import pgbouncer
from tests.support import HOUR

pytestmark = pytest.mark.contract


@pytest.mark.parametrize("key", KEYS)
def test_rollbacks_and_savepoints(server, db, key):
    outbox(db, key)
    Load(lambda: another(server, db), [insert, rollback, savepoint]).run()


@pytest.mark.parametrize("key", ["pair", "identity"])
def test_copy_and_upserts(server, db, key):
    outbox(db, key)
    db.execute("ALTER TABLE outbox ADD name int UNIQUE")
    Load(lambda: another(server, db), [copy, upsert, upsert, upsert]).run()


def test_prepared_transactions(new_server):
    server = new_server({"max_prepared_transactions": 10})
    db = server.create_database("shop")
    outbox(db)
    Load(lambda: server.connect("shop"), [insert], prepares=True).run()


@pytest.mark.parametrize("key", ["pair", "serial"])
def test_partitions_with_direct_inserts_moves_and_later_ones(server, db, key):
    outbox(db, key, partitioned=True)
    routed, direct = [0, 1], [0, 1]

    def through_table(db, rng):
        db.execute("INSERT INTO outbox (topic) VALUES (%s)", [rng.choice(routed)])

    def into_partition(db, rng):
        topic = rng.choice(direct)
        db.execute(f"INSERT INTO outbox_{topic} (topic) VALUES ({topic})")

    move = "UPDATE outbox SET topic = 1 WHERE id = (SELECT min(id) FROM outbox WHERE topic = 0)"
    load = Load(lambda: another(server, db), [through_table, into_partition])
    with load.running():
        db.execute("CREATE TABLE outbox_2 PARTITION OF outbox FOR VALUES IN (2)")
        routed.append(2)
        load.go_on()
        db.execute("SELECT id_feed('outbox')")
        direct.append(2)
        assert sum(db.execute(move).rowcount for _ in range(50)) > 0


def test_partitions_that_id_partition_makes_meanwhile(server, db):
    db.execute("""
        CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3), body text)
            PARTITION BY RANGE (id);
        SELECT id_partition('outbox', '1 hour', '1 hour');
        SELECT id_feed('outbox');
    """)
    load = Load(lambda: another(server, db), [insert])
    with load.running():
        for hours in range(2, 6):
            assert db.column("SELECT id_partition('outbox', '1 hour', %s)", [f"{hours} hours"])
            load.go_on(30)


def test_a_transaction_pooler(server, db):
    outbox(db)
    with pgbouncer(server.conninfo(db.info.dbname), pool_size=5) as connect:
        Load(connect, [insert, rollback, savepoint]).run()


def test_two_node_numbers_at_once(faked):
    db = faked.create_database("shop")
    outbox(db, "settings")
    db.execute(f"SET pg_idgen.worker = 9; {INSERT}")
    faked.set_clock(-HOUR)
    workers = cycle([9, 3])

    def connect():
        other = another(faked, db)
        other.execute(f"SET pg_idgen.worker = {next(workers)}")
        return other

    Load(connect, [insert]).run()
    assert db.value("SELECT count(DISTINCT (snowflake_decode(id)).worker) FROM outbox") == 2


@pytest.mark.parametrize("key", ["pair", "settings"])
def test_clock_steps(faked, key):
    db = faked.create_database("shop")
    outbox(db, key)
    load = Load(lambda: another(faked, db), [insert])
    with load.running():
        for offset in (-HOUR, -2 * HOUR, -0.01, -1):
            faked.set_clock(offset)
            load.go_on(40)


@pytest.mark.parametrize("key", ["pair", "serial"])
def test_a_crash_with_the_clock_set_back(faked, key):
    db = faked.create_database("shop")
    outbox(db, key)
    with Load(lambda: faked.connect("shop"), [insert], faults=True).running():
        faked.crash()
        faked.set_clock(-HOUR)
        faked.start()


@pytest.mark.parametrize("key", ["pair", "settings", "serial"])
def test_a_failover_to_a_host_with_a_lower_number_and_a_slow_clock(new_server, key):
    primary = new_server({"pg_idgen.dc": 1, "pg_idgen.worker": 9})
    with primary.create_database("shop") as db:
        outbox(db, key)
    settings = {"pg_idgen.dc": 1, "pg_idgen.worker": 2}
    standby = new_server(settings, source=primary, start=False, fake_clock=True).follow(primary)
    standby.set_clock(-HOUR)
    primary.make_synchronous()
    serving = [primary]
    with Load(lambda: serving[0].connect("shop"), [insert], faults=True).running():
        primary.crash()
        standby.promote()
        serving[0] = standby
