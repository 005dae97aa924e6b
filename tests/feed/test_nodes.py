"""A second node number never puts a key behind a cursor. The clock stands still, or is behind."""

from datetime import timedelta

import pytest

from tests.feed.helpers import INSERT, another, fails_until_hint, findings, outbox, poll
from tests.support import HOUR, T, fails, lead, rising

pytestmark = pytest.mark.contract


def as_worker(db, worker, statement=INSERT):
    db.execute(f"SET pg_idgen.worker = {worker}")
    return db.value(statement)


def test_connections_with_their_own_numbers_take_turns(faked):
    db = faked.create_database("shop")
    faked.set_clock(T)
    outbox(db, "settings")
    keys = [as_worker(db, worker) for worker in (9, 3, 9, 1, 1, 30, 0)]
    assert rising(keys) and poll(db) == keys


def test_a_new_number_follows_one_that_is_ahead_of_the_clock(faked):
    db = faked.create_database("shop")
    outbox(db, "settings")
    first = as_worker(db, 9)
    faked.set_clock(-HOUR)
    assert as_worker(db, 3) > first


def test_a_hand_over_holds_for_tables_of_other_layouts(faked):
    db = faked.create_database("shop")
    outbox(db, "settings")
    db.execute("""
        CREATE TABLE slow (id bigint PRIMARY KEY DEFAULT
            snowflake_next('epoch=2020-01-01 tick=500ms time=35 dc=5 worker=5 sequence=16'));
        SELECT id_feed('slow');
    """)
    slow = INSERT.replace("outbox", "slow")
    first = as_worker(db, 9, slow)
    faked.set_clock(-HOUR)
    as_worker(db, 3)
    assert as_worker(db, 3, slow) > first


def test_a_statement_that_outlasts_a_hand_over_makes_another(faked):
    db = faked.create_database("shop")
    faked.set_clock(T)
    outbox(db, "settings")
    db.execute("SET pg_idgen.worker = 9")
    with another(faked, db) as other:
        with db.cursor().copy("COPY outbox (body) FROM STDIN") as stream:
            other.execute("SELECT count(*) FROM pg_locks")
            as_worker(other, 3)
            for _ in range(9000):
                stream.write_row(["late"])
        last = poll(db, max_rows=10_000)[-1]
        assert as_worker(other, 3) > last


def test_taking_turns_does_not_outrun_the_clock(db):
    outbox(db, "settings")
    for turn in range(300):
        as_worker(db, 20 + turn % 2)
    assert lead(db, "snowflake_next()") < 0.05


def test_inserts_go_on_after_a_reset(faked):
    faked.set_clock(T + timedelta(days=4))
    db = faked.create_database("shop")
    outbox(db, "settings")
    future = db.value(INSERT)
    faked.set_clock(T)
    with faked.connect("shop") as admin:
        admin.execute("SELECT snowflake_reset()")
    with fails("55000", f"key {future} is ahead of its generator"):
        poll(db)
    db.execute("DELETE FROM outbox")
    keys = db.column("INSERT INTO outbox SELECT FROM generate_series(1, 50) RETURNING id")
    with fails("55000", f"key {future} is ahead of its generator"):
        poll(db, future)
    assert poll(db) == keys
    # No row has needed a hand-over, which takes a new tick.
    assert db.value("SELECT count(DISTINCT snowflake_time(id)) FROM outbox") == 1


@pytest.mark.parametrize("change", ["convert", "alter"])
def test_another_pair_in_the_default(faked, change):
    db = faked.create_database("shop")
    outbox(db)
    first = db.value(INSERT)
    db.execute("DELETE FROM outbox")
    faked.set_clock(-HOUR)
    if change == "convert":
        db.execute("SELECT snowflake_convert('outbox', 'id', 1, 2)")
    else:
        db.execute("ALTER TABLE outbox ALTER id SET DEFAULT snowflake_next(1, 2)")
        assert "the default of id has changed" in str(findings(db))
        with fails_until_hint(db, "is not of the table's node"):
            db.execute(INSERT)
    second = db.value(INSERT)
    assert poll(db, first) == [second]


def test_a_key_from_before_a_restart_is_refused(new_server):
    server = new_server()
    with server.create_database("shop") as db:
        outbox(db)
        early = db.value("SELECT snowflake_next(1, 3)")
        db.execute(INSERT)
    server.crash()
    with server.start().connect("shop") as db, fails("55000", "before"):
        db.execute(f"INSERT INTO outbox VALUES (DEFAULT), ({early})")


@pytest.mark.extension_only
def test_the_guard_leaves_snowflake_lastval_alone(server, db):
    outbox(db)
    with another(server, db) as fresh:
        other = fresh.value("SELECT snowflake_next(2, 2)")
        fresh.execute("INSERT INTO outbox SELECT WHERE false")
        assert fresh.value("SELECT snowflake_lastval()") == other
        assert fresh.value(INSERT) == fresh.value("SELECT snowflake_lastval()")
