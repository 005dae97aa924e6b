"""Writing the mark: its failures, its locks, and what it leaves alone."""

from datetime import timedelta

import pytest

from tests.support import (
    NEXT,
    T,
    fails,
    generate,
    rising,
    running,
    together,
    visitor,
    wait_for_event,
)

PRIVATE_LOCKS = "SELECT count(*) FROM pg_locks WHERE locktype = 'object' AND objid = 0"
STATE = "SELECT last_id_at, mark FROM snowflake_status"


@pytest.fixture
def admin(faked):
    return faked.create_database("shop")


def test_an_error_returns_no_id_and_leaves_no_lock_or_borrowed_identity(faked, admin):
    db = visitor(faked, "shop")
    # Writing the mark fails while its locks are held.
    admin.execute("ALTER SEQUENCE idgen_private.mark MAXVALUE 1")
    db.execute("BEGIN; SAVEPOINT s")
    with fails("22003"):
        generate(db)
    db.execute("ROLLBACK TO s")
    db.execute(f"""
        DO $$ BEGIN PERFORM {NEXT}; RAISE 'an ID was returned';
        EXCEPTION WHEN numeric_value_out_of_range THEN ASSERT current_user = 'visitor'; END $$
    """)
    assert db.value("SELECT current_user") == "visitor"
    assert admin.value(PRIVATE_LOCKS) == 0
    assert admin.row(STATE) == (None, None)
    with fails("55000", "has not generated"):
        db.value("SELECT snowflake_lastval()")
    db.execute("ROLLBACK")

    admin.execute("ALTER SEQUENCE idgen_private.mark NO MAXVALUE")
    with db.transaction():
        assert rising(generate(db, 2))
        assert db.value("SELECT current_user") == "visitor"


def test_a_cancel_returns_no_id_and_leaves_no_lock(faked, admin):
    db = visitor(faked, "shop")
    faked.set_clock(T)
    ids, before = generate(db), admin.row(STATE)
    faked.set_clock(T + timedelta(seconds=5))
    with admin.transaction(force_rollback=True):
        admin.execute("ALTER SEQUENCE idgen_private.mark NO CYCLE")
        with running(db, f"SELECT {NEXT}") as result:
            wait_for_event(faked.connect(), db, "Lock")
            db.cancel()
            with fails("57014"):
                result.result(30)
    assert admin.column("SELECT mode FROM pg_locks WHERE pid = %s", [db.info.backend_pid]) == []
    assert admin.row(STATE) == before
    assert db.row("SELECT current_user, snowflake_lastval()") == ("visitor", ids[0])
    assert rising(ids + generate(db))


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "SERIALIZABLE"])
def test_open_transactions_reserve_in_turn_without_waiting_for_a_commit(faked, admin, isolation):
    connections = [faked.connect("shop") for _ in range(4)]
    for db in connections:
        db.execute(f"BEGIN ISOLATION LEVEL {isolation}")
    ids = []
    for turn in range(12):
        faked.set_clock(T + timedelta(seconds=2 * turn))
        with running(connections[turn % 4], f"SELECT {NEXT}") as result:
            ids.append(result.result(30))
    assert rising(ids)
    assert admin.value("SELECT reservations FROM snowflake_status") == 12
    assert admin.value(PRIVATE_LOCKS) == 0
    with running(admin, "SELECT snowflake_reset(true)") as result:
        result.result(30)


def test_racing_reservations_never_deadlock_or_move_the_mark_back(faked, admin):
    connections = [faked.connect("shop") for _ in range(8)]
    for db in connections:
        db.execute("BEGIN")
    for turn in range(1, 41):
        faked.set_clock(T + timedelta(seconds=2 * turn))
        assert len(set(together(lambda db: generate(db)[0], connections))) == 8
        assert admin.row("SELECT reservations, mark FROM snowflake_status") == (
            turn,
            T + timedelta(seconds=2 * turn + 1),
        )


def test_lastval_is_undisturbed(admin):
    admin.execute("CREATE SEQUENCE s START 42; SELECT nextval('s')")
    generate(admin)
    assert admin.row("SELECT reservations, lastval() FROM snowflake_status") == (1, 42)


def test_a_mark_that_would_not_survive_a_crash_is_refused(faked, admin):
    if faked.major < 15:
        # Sequences cannot be unlogged, so the mark is always durable.
        with fails("42809"):
            admin.execute("ALTER SEQUENCE idgen_private.mark SET UNLOGGED")
        return
    admin.execute("ALTER SEQUENCE idgen_private.mark SET UNLOGGED")
    with fails("55000", "SET LOGGED"):
        generate(admin)


def test_a_generate_waits_for_alter_sequence_whose_commit_removes_the_marks_file(faked, admin):
    db = visitor(faked, "shop")
    # Frozen, so that the second generate only reads the mark.
    faked.set_clock(T)
    ids = generate(db)
    admin.execute("BEGIN; ALTER SEQUENCE idgen_private.mark NO CYCLE")
    with running(db, f"SELECT {NEXT}") as result:
        wait_for_event(faked.connect(), db, "Lock")
        admin.execute("COMMIT")
        assert rising([*ids, result.result(30)])


def test_a_restore_of_the_very_mark_that_a_connection_saw_before_is_noticed(faked, admin):
    faked.set_clock(T)
    db = faked.connect("shop")
    generate(db), generate(db)
    seen = admin.value("SELECT last_value FROM idgen_private.mark")
    faked.set_clock(T + timedelta(seconds=10))
    generate(db)
    admin.execute("SELECT setval('idgen_private.mark', %s)", [seen])
    (id,) = generate(db)
    assert admin.value("SELECT snowflake_floor(mark) FROM snowflake_status") > id


def test_a_lower_max_clock_skew_holds_from_the_next_id(faked, admin):
    faked.set_clock(T)
    generate(admin)
    faked.set_clock(T - timedelta(seconds=2))
    generate(admin), generate(admin)
    admin.execute("SET pg_idgen.max_clock_skew = '100ms'")
    with fails("55000", "max_clock_skew"):
        generate(admin)
