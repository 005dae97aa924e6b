"""A subscriber of a publication FOR ALL SEQUENCES keeps its own node, mark and counters."""

from datetime import datetime, timedelta, timezone

import pytest

from tests.harness.process import wait_until
from tests.support import distinct, generate, rising, together

pytestmark = pytest.mark.contract

NEXT = "snowflake_next()"
LAYOUTS = ["twitter", "sonyflake", "js53"]
NOW = datetime.now(timezone.utc)
MARK = "SELECT mark FROM snowflake_status"


class Pair:
    """A publisher that is worker 1, and a subscriber that is worker 2, both with fake clocks.

    In the plain-SQL edition both start from one data directory, as a clone and its original do.
    """

    def __init__(self, new_server, edition):
        settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "20ms"}
        self.edition = edition
        self.publisher = new_server(settings, fake_clock=True)
        self.subscriber = new_server(settings, fake_clock=True)
        self.source = self.shop(self.publisher, 1)
        self.target = self.shop(self.subscriber, 2)
        self.source.execute("CREATE PUBLICATION everything FOR ALL TABLES, ALL SEQUENCES")

    def shop(self, server, worker):
        db = server.create_database("shop")
        if self.edition == "plain":
            db.execute(f"SELECT snowflake_configure(0, {worker})")
        else:
            db.execute("ALTER DATABASE shop SET pg_idgen.dc = 0")
            db.execute(f"ALTER DATABASE shop SET pg_idgen.worker = {worker}")
        db.execute("CREATE SEQUENCE tickets; CREATE TABLE orders (id bigint PRIMARY KEY)")
        return server.connect("shop")

    def copy(self, command):
        """Returns once the user's own sequence has arrived, and nothing else is left to copy."""
        ticket = self.source.value("SELECT nextval('tickets')")
        self.target.execute(command)
        done = f"""
            SELECT pg_sequence_last_value('tickets') = {ticket}
                   AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r')
        """
        wait_until(lambda: self.target.value(done), "the sequences to be copied")

    def subscribe(self):
        link = self.publisher.conninfo("shop")
        self.copy(f"CREATE SUBSCRIPTION copy CONNECTION '{link}' PUBLICATION everything")

    def refresh(self):
        self.target.execute("ALTER SUBSCRIPTION copy REFRESH PUBLICATION")
        self.copy("ALTER SUBSCRIPTION copy REFRESH SEQUENCES")


@pytest.fixture
def pair(installation, new_server, edition):
    if installation.major < 19:
        pytest.skip("FOR ALL SEQUENCES came with PostgreSQL 19")
    return Pair(new_server, edition)


@pytest.fixture(params=["CREATE SUBSCRIPTION", "REFRESH SEQUENCES"])
def copy(request, pair):
    """Copies the publisher's sequences, in each of the two ways."""
    if request.param == "CREATE SUBSCRIPTION":
        return pair.subscribe
    pair.subscribe()
    return pair.refresh


def test_the_node_stays(pair, copy):
    generate(pair.source, 1, NEXT)
    copy()
    for db in (pair.target, pair.subscriber.connect("shop")):
        assert db.value(f"SELECT worker FROM snowflake_decode({NEXT})") == 2
    assert pair.target.rows("SELECT * FROM snowflake_check()") == []


@pytest.mark.parametrize("publisher_has_generated", [False, True])
def test_no_counter_and_no_mark_goes_back(pair, copy, publisher_has_generated):
    calls = [f"snowflake_next('{layout}')" for layout in LAYOUTS]
    for call in calls * publisher_has_generated:
        generate(pair.source, 1, call)
    pair.subscriber.set_clock(NOW + timedelta(hours=1))
    before = [generate(pair.target, 20, call) for call in calls]
    mark = pair.target.value(MARK)

    copy()
    assert pair.target.value(MARK) >= mark
    for call, earlier in zip(calls, before, strict=True):
        assert rising(earlier + generate(pair.target, 20, call))


@pytest.mark.parametrize("ending", ["stop", "failover", "crash"])
def test_nor_after_a_restart_or_a_failover_with_the_clock_behind(pair, copy, new_server, ending):
    server = pair.subscriber
    standby = new_server(source=server, start=False).follow(server)
    generate(pair.source, 1, NEXT)
    server.set_clock(3600)
    ids = generate(pair.target, 20, NEXT)
    copy()
    pair.target.execute("DROP SUBSCRIPTION copy")
    if (ending, pair.edition) == ("crash", "plain"):
        # Crash recovery tells no time, so here it takes one ID to write the counter again.
        server.set_clock(0)
        ids += generate(pair.target, 1, NEXT)
    pair.target.execute("INSERT INTO orders SELECT unnest(%s::bigint[])", [ids])
    standby.catch_up(server)

    server.crash() if ending == "crash" else server.stop()
    if ending == "failover":
        standby.promote()
    else:
        server.set_clock(0)
        server.start()
    db = (standby if ending == "failover" else server).connect("shop")
    after = generate(db, 20, NEXT)
    assert rising(ids + after)
    assert db.value("SELECT worker FROM snowflake_decode(%s)", [after[0]]) == 2


def test_nor_after_a_crash_within_the_tick(pair, copy):
    generate(pair.target, 1, NEXT)
    pair.subscriber.set_clock(NOW + timedelta(hours=1))
    ids = generate(pair.target, 20, NEXT)
    copy()
    pair.target.execute("INSERT INTO orders SELECT unnest(%s::bigint[])", [ids])
    pair.subscriber.crash()
    assert rising(ids + generate(pair.subscriber.start().connect("shop"), 20, NEXT))


def test_a_publishers_wrong_clock_fails_no_insert(pair, copy):
    ids = generate(pair.target, 1, NEXT)
    pair.publisher.set_clock(3 * 86400)
    generate(pair.source, 1, NEXT)
    pair.publisher.set_clock(0)
    copy()
    assert rising(ids + generate(pair.target, 5000, NEXT))
    assert pair.target.value("SELECT state FROM snowflake_status") == "ok"


def test_refreshes_under_load_repeat_nothing(pair):
    pair.subscribe()
    done = []

    def work(db):
        ids = []
        if db is None:
            try:
                for _ in range(8):
                    generate(pair.source, 1, "snowflake_next('sonyflake')")
                    pair.refresh()
            finally:
                done.append(True)
        while not done:
            ids += generate(db, 1, "snowflake_next('sonyflake')")
        return ids

    _, *batches = together(work, [None, *(pair.subscriber.connect("shop") for _ in range(2))])
    assert all(batch and rising(batch) for batch in batches)
    assert distinct(batches) == sum(map(len, batches))
