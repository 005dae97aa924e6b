"""Where a poll cannot be exact, it is 55000 with the cause."""

import pytest

from tests.feed.helpers import INSERT, KEYS, another, fails_until_hint, findings, outbox, poll
from tests.harness.process import wait_until
from tests.support import fails, running, subscribe, wait_for_event

pytestmark = pytest.mark.contract


def test_a_table_without_the_guard(db):
    db.execute(f"CREATE TABLE outbox (id {KEYS['pair']} PRIMARY KEY)")
    with fails_until_hint(db, "cannot poll public.outbox: it has no guard"):
        poll(db)
    assert poll(db) == []
    db.execute("CREATE VIEW recent AS TABLE outbox; SELECT id_feed('outbox', false)")
    with fails("55000", "no guard"):
        poll(db)
    with fails("55000", "it is not a table"):
        poll(db, table="recent")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("ALTER TABLE outbox DISABLE TRIGGER USER", "its guard is disabled"),
        ("ALTER TABLE outbox DISABLE TRIGGER id_feed_update", "id_feed_update"),
        ("ALTER TABLE outbox_1 DISABLE TRIGGER id_feed_insert", "on public.outbox_1"),
        (
            "ALTER TABLE outbox DISABLE TRIGGER USER; ALTER TABLE outbox ENABLE TRIGGER USER",
            "its guard has been disabled",
        ),
        ("DROP TRIGGER id_feed_insert ON outbox", "has been dropped"),
        ("DROP TRIGGER id_feed_begin ON outbox", "has been dropped"),
        ("ALTER SEQUENCE outbox_id_seq CACHE 20", "has a cache of 20"),
        ("ALTER SEQUENCE outbox_id_seq CYCLE", "cycles"),
        ("ALTER SEQUENCE outbox_id_seq INCREMENT -1", "counts down"),
    ],
)
def test_a_damaged_guard_is_refused_and_reported(db, damage, words):
    outbox(db, "serial", partitioned=True)
    assert findings(db) == []
    db.execute(damage)
    assert [severity for severity, _, problem in findings(db) if words in problem] == ["error"]
    with fails_until_hint(db, words):
        poll(db)
    key = db.value(INSERT)
    assert (poll(db), findings(db)) == ([key], [])


def test_id_feed_refuses_a_cached_or_unlogged_sequence(server, db):
    db.execute("CREATE TABLE outbox (id int GENERATED ALWAYS AS IDENTITY (CACHE 5) PRIMARY KEY)")
    with fails_until_hint(db, "cannot guard public.outbox", "has a cache of 5"):
        db.execute("SELECT id_feed('outbox')")
    if server.major >= 15:
        db.execute("ALTER SEQUENCE outbox_id_seq SET UNLOGGED")
        with fails_until_hint(db, "unlogged"):
            db.execute("SELECT id_feed('outbox')")
    assert db.column("SELECT id_feed('outbox')")


@pytest.mark.parametrize(
    "back", ["ALTER TABLE outbox ALTER id RESTART", "SELECT setval('outbox_id_seq', 1)"]
)
def test_a_sequence_that_went_back(site, back):
    outbox(site.owner, "identity")
    site.create("INSERT INTO outbox SELECT FROM generate_series(1, 9); DELETE FROM outbox")
    site.owner.execute(back)
    with fails_until_hint(site.owner, "key 9 is ahead of its sequence"):
        poll(site.app, 9)
    site.app.execute(INSERT)
    assert poll(site.app, 9) == [10]


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
def test_a_stricter_isolation_may_write_but_not_poll(db, level):
    outbox(db)
    db.execute(f"SET default_transaction_isolation = '{level}'")
    key = db.value(INSERT)
    with fails("55000", level, "READ COMMITTED"):
        poll(db)
    db.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
    assert poll(db) == [key]


@pytest.mark.parametrize(
    "write", [INSERT, "INSERT INTO outbox_0 DEFAULT VALUES", "DELETE FROM outbox"]
)
def test_a_transaction_that_has_written(db, write):
    outbox(db, partitioned=True)
    key = db.value(INSERT)
    with fails("55000", "has already written to it"), db.transaction():
        db.execute("CREATE TABLE other AS SELECT")
        assert poll(db) == [key]
        db.execute(write)
        poll(db)


def test_a_standby(new_server):
    primary = new_server()
    outbox(primary.create_database("shop"))
    standby = new_server(source=primary, start=False).follow(primary)
    with standby.connect("shop") as db, fails("55000", "standby", "Poll on the primary"):
        poll(db)


@pytest.mark.parametrize("key", ["pair", "settings", "identity"])
def test_a_subscription_goes_on_and_the_poll_is_refused(new_server, key):
    server = new_server({"wal_level": "logical"})
    for name in ("source", "target"):
        outbox(server.create_database(name), key)
    source, target = (server.connect(name) for name in ("source", "target"))
    source.execute("SET pg_idgen.dc = 1; SET pg_idgen.worker = 3")
    source.execute(f"{INSERT}; CREATE PUBLICATION feed FOR TABLE outbox")
    subscribe(server, source, target, "feed")
    for count in (1, 2):
        query = f"SELECT count(*) = {count} FROM outbox"
        wait_until(lambda query=query: target.value(query), "the rows")
        source.execute(INSERT)
    with fails("55000", "a subscription brings rows from another server"):
        poll(target)
    with fails("55000", "a subscription"):
        target.execute("SELECT id_feed('outbox')")
    assert len(poll(source)) == 3


def test_a_child_table_or_a_foreign_partition(db):
    outbox(db, partitioned=True)
    db.execute("""
        CREATE TABLE parent (id serial PRIMARY KEY);
        SELECT id_feed('parent');
        CREATE TABLE child () INHERITS (parent);
        ALTER TABLE outbox DROP CONSTRAINT outbox_pkey;
        CREATE FOREIGN DATA WRAPPER nowhere;
        CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
        CREATE FOREIGN TABLE outbox_far PARTITION OF outbox FOR VALUES IN (2) SERVER nowhere;
    """)
    for table, words in [("parent", "child inherits"), ("outbox", "outbox_far has its rows on")]:
        with fails("55000", words):
            poll(db, table=table)
        with fails("55000", words):
            db.execute("SELECT id_feed(%s)", [table])


def test_a_partition_is_polled_through_its_table(db):
    outbox(db, partitioned=True)
    for call in ("id_poll(NULL::outbox_0, 0)", "id_feed('outbox_0')", "id_feed('outbox_0', false)"):
        with fails("55000", "it is a partition", "Guard and poll public.outbox instead"):
            db.execute(f"SELECT {call}")


def test_a_direct_insert_into_a_partition_that_was_made_by_hand(db):
    outbox(db, partitioned=True)
    db.execute("CREATE TABLE outbox_2 PARTITION OF outbox FOR VALUES IN (2)")
    direct = "INSERT INTO outbox_2 (topic) VALUES (2) RETURNING id"
    first = db.value(direct.replace("outbox_2", "outbox"))
    assert poll(db) == [first]
    assert "partition public.outbox_2 was added by hand" in findings(db)[0][2]
    with fails_until_hint(db, "cannot tell when key"):
        db.execute(direct)
    second = db.value(direct)
    assert (poll(db), findings(db)) == ([first, second], [])


@pytest.mark.parametrize("together", [False, True], ids=["autocommit", "one transaction"])
@pytest.mark.parametrize(
    "load",
    [
        "",
        "INSERT INTO outbox_2 VALUES (5, 2)",
        "DO 'BEGIN INSERT INTO outbox_2 VALUES (5, 2); EXCEPTION WHEN raise_exception THEN END'",
    ],
    ids=["empty", "with rows", "with rows from a subtransaction"],
)
def test_an_attached_partition(server, db, together, load):
    outbox(db, partitioned=True)
    cursor = db.value(INSERT)
    statements = [
        "CREATE TABLE outbox_2 (LIKE outbox)",
        load,
        "ALTER TABLE outbox ATTACH PARTITION outbox_2 FOR VALUES IN (2)",
        "INSERT INTO outbox (topic) VALUES (2)",
        "UPDATE outbox SET body = 'sent' WHERE topic = 2",
    ]
    for statement in [";".join(statements)] if together else statements:
        db.execute(statement)
    assert ("attached with rows" in str(findings(db))) == bool(load)
    if load:
        with fails_until_hint(db, "partition public.outbox_2 was attached with rows"):
            poll(db, cursor)
    with another(server, db) as reader:
        assert len(poll(reader, cursor)) == 1


def test_an_older_transaction_may_be_the_first_to_use_a_new_partition(server, db):
    outbox(db, partitioned=True)
    with another(server, db) as older, older.transaction():
        older.execute("SELECT pg_current_xact_id()")
        db.execute("CREATE TABLE outbox_2 PARTITION OF outbox FOR VALUES IN (2)")
        key = older.value("INSERT INTO outbox (topic) VALUES (2) RETURNING id")
    assert poll(db) == [key]


def test_a_partition_that_comes_back_with_more_rows(db):
    outbox(db, partitioned=True)
    db.execute("ALTER TABLE outbox DETACH PARTITION outbox_1")
    db.execute("INSERT INTO outbox_1 VALUES (5, 1)")
    assert findings(db) == []
    db.execute("ALTER TABLE outbox ATTACH PARTITION outbox_1 FOR VALUES IN (1)")
    with fails("55000", "attached with rows"):
        poll(db, 6)


@pytest.mark.parametrize(
    "change",
    [
        "SELECT id_feed('outbox', false)",
        "ALTER TABLE outbox DISABLE TRIGGER id_feed_insert",
        "ALTER SEQUENCE outbox_id_seq CACHE 2",
        "CREATE TABLE child () INHERITS (outbox)",
        "CREATE TABLE whole (LIKE outbox) PARTITION BY LIST (topic);"
        " ALTER TABLE whole ATTACH PARTITION outbox DEFAULT",
    ],
)
def test_a_connection_that_has_polled_notices_a_change_with_nothing_new(server, db, change):
    outbox(db, "serial")
    with another(server, db) as reader:
        assert poll(reader) == []
        db.execute(change)
        with fails("55000"):
            poll(reader)


def test_no_plan_keeps_what_an_old_snapshot_saw(server, db):
    outbox(db)
    with another(server, db) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        db.execute("ALTER TABLE outbox DISABLE TRIGGER USER")
        with fails("55000", "REPEATABLE READ"):
            poll(reader)
        reader.execute("ROLLBACK")
        with fails("55000", "disabled"):
            poll(reader)


def test_a_guard_that_is_disabled_during_the_wait(server, db):
    outbox(db)
    with another(server, db) as slow, another(server, db) as other:
        slow.execute(f"BEGIN; {INSERT}")
        other.execute(INSERT)
        with running(db, "SELECT count(*) FROM id_poll(NULL::outbox, 0)") as call:
            wait_for_event(other, db, "Lock")
            slow.execute("ALTER TABLE outbox DISABLE TRIGGER USER; COMMIT")
            with fails("55000", "disabled"):
                call.result(30)
