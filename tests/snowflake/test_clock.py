"""A clock that steps back, stands still or is plainly wrong."""

from datetime import timedelta

import pytest

from tests.support import DAY, HOUR, T, fails, generate, lead, rising, running, utc, wait_for_event

MS = timedelta(milliseconds=1)
STATE = "SELECT last_id_at, mark, reservations FROM snowflake_status"


def made(db, id, layout="twitter"):
    return db.value("SELECT snowflake_time(%s, %s)", [id, layout])


@pytest.mark.parametrize("seconds", [0.016, 10, HOUR])
@pytest.mark.contract
def test_inserts_go_on_and_ids_rise_when_the_clock_steps_back(faked, seconds):
    db = faked.create_database()
    db.execute("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3))")
    insert = "INSERT INTO t SELECT FROM generate_series(1, 10000) RETURNING id"
    ids = db.column(insert) + generate(db)
    faked.set_clock(-seconds)
    assert rising(ids + db.column(insert))


@pytest.mark.contract
def test_ids_rise_when_the_clock_replays_a_window(faked):
    pair = [faked.create_database(), faked.create_database()]
    ids = []
    for offset in [0, 0, -1, 0, 1, 2, 3, 0, 1, 2, 3, 4]:
        faked.set_clock(T + offset * MS)
        for db in pair:
            ids += generate(db, 100)
            with fails("22023"):
                generate(db, 1, "snowflake_next(1, 32)")
    assert rising(ids)


@pytest.mark.parametrize("max_lead", [0, 1000])
@pytest.mark.contract
def test_a_frozen_clock_neither_fails_nor_stalls(faked, max_lead):
    db = faked.create_database()
    db.execute(f"SET pg_idgen.max_lead = {max_lead}")
    faked.set_clock(T)
    ids = generate(db, 4097) + generate(db, 20_000)
    assert rising(ids)
    assert made(db, ids[0]) == T and made(db, ids[-1]) <= T + 6 * MS


def test_a_burst_does_not_add_to_the_lead_while_the_clock_is_behind(faked):
    db = faked.create_database()
    narrow = "'epoch=2024-01-01 time=41 sequence=2'"
    generate(db, 1, f"snowflake_next({narrow})")
    faked.set_clock(-HOUR)
    ids = generate(db, 4000, f"snowflake_next({narrow})")
    ahead = db.value(f"SELECT snowflake_time(%s, {narrow}) - clock_timestamp()", [ids[-1]])
    assert rising(ids) and HOUR - 60 < ahead.total_seconds() <= HOUR + 0.002
    assert db.value("SELECT waited <= waits * interval '1 ms' FROM snowflake_status")


def test_a_wait_for_a_frozen_clock_shows_and_can_be_cancelled(faked):
    db = faked.create_database()
    db.execute("SET pg_idgen.max_lead = 0")
    faked.set_clock(T)
    call = "snowflake_next('epoch=2024-01-01 tick=1s time=32')"
    ids, watcher = generate(db, 1, call), faked.connect()
    with running(db, f"SELECT {call}") as result:
        wait_for_event(watcher, db, "Extension")
        db.cancel()
        with fails("57014"):
            result.result(30)
    assert [db.value("SELECT snowflake_lastval()")] == ids


def test_a_cancel_that_meets_the_report_of_a_step_back_leaves_the_connection_usable(faked):
    db = faked.create_database()
    faked.set_clock(T)
    db.execute("BEGIN")
    ids = generate(db)
    faked.set_clock(T - MS)
    with fails("57014"):
        db.execute("SELECT pg_cancel_backend(pg_backend_pid()), snowflake_next(1, 3)")
    db.execute("ROLLBACK")
    assert rising(ids + generate(db))


def test_a_step_back_is_logged_and_counted_once(faked):
    pair = [faked.create_database(), faked.create_database()]
    for setting in [T, T - timedelta(seconds=10)]:
        faked.set_clock(setting)
        for db in pair * 3:
            generate(db, 10)
    assert faked.log.read_text().count("the clock stepped back by 10000 ms") == 1
    assert pair[0].row(
        "SELECT state, lead, last_id_at, mark, clock_steps_back, last_step_back_at, last_step_back "
        "FROM snowflake_status"
    ) == ("clock behind", 10_000 * MS, T, T + 1000 * MS, 1, T - 10_000 * MS, 10_000 * MS)


@pytest.mark.parametrize("year", ["1999", "2200"])
@pytest.mark.contract
def test_one_call_in_a_year_outside_the_layout_leaves_no_trace(faked, year):
    db = faked.create_database()
    ids, before = generate(db, 10), db.row(STATE)
    faked.set_clock(utc(f"{year}-01-01"))
    with fails("22008", year, "2010-11-04T01:42:54.657Z to 2080-07-10T17:30:30.208Z"):
        generate(db)
    faked.set_clock(0)
    assert db.row(STATE) == before
    assert rising(ids + generate(db, 10)) and lead(db) <= 0


@pytest.mark.parametrize(
    ("layout", "last"),
    [("twitter", "2080-07-10 17:30:30.208"), ("sonyflake", "2188-11-16 03:28:58.879")],
)
def test_the_last_millisecond_works_and_nothing_wraps(faked, layout, last):
    db, call = faked.create_database(), f"snowflake_next(0, 3, '{layout}')"
    faked.set_clock(utc(last))
    (id,) = generate(db, 1, call)
    assert utc(last) - made(db, id, layout) < 10 * MS
    with fails("22008"):
        generate(db, 4097, call)
    assert db.value("SELECT snowflake_lastval()") >= id
    faked.set_clock(utc(last) + MS)
    with fails("22008"):
        generate(db, 1, f"snowflake_next(0, 4, '{layout}')")


def test_beyond_max_clock_skew_calls_fail_and_change_nothing(faked):
    db = faked.create_database()
    faked.set_clock(T)
    ids = generate(db, 10)
    faked.set_clock(T - timedelta(days=1))
    ids += generate(db, 10)
    before = db.row(STATE)

    faked.set_clock(T - timedelta(days=1) - MS)
    with fails("55000", "2029-12-30T23:59:59.999Z", "2030-01-01T00:00:00.000Z", "max_clock_skew"):
        generate(db)
    assert db.row(STATE) == before
    assert db.value("SELECT state FROM snowflake_status") == "failing"

    db.execute("SET pg_idgen.max_clock_skew = '2d'")
    ids += generate(db, 10)
    db.execute("RESET pg_idgen.max_clock_skew")
    faked.set_clock(T)
    assert rising(ids + generate(db, 10))


def test_a_burst_never_borrows_its_way_past_a_small_skew(new_server):
    db = new_server({"pg_idgen.max_clock_skew": "5ms"}).create_database()
    assert rising(generate(db, 20_000, "snowflake_next(0, 1, 'js53')"))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.contract
def test_reset_recovers_from_a_jump_to_2070(faked, restart):
    db = faked.create_database("shop")
    before = generate(db, 10)
    faked.set_clock(utc("2070-01-01"))
    (stray,) = generate(db)
    faked.set_clock(0)
    if restart:
        faked.crash()
        db = faked.start().connect("shop")
    for call in ["snowflake_next(1, 3)", "snowflake_next(2, 2)"]:
        with fails("55000", "2070-01-01", "snowflake_reset()"):
            generate(db, 1, call)

    admin, notices = faked.connect("shop"), []
    admin.add_notice_handler(
        lambda n: notices.append((n.severity, n.message_primary, n.message_detail))
    )
    admin.execute("SELECT snowflake_reset()")
    ((severity, message, detail),) = notices
    assert severity == "WARNING" and "from 2070-01-01" in message and "may repeat" in detail

    after = generate(db, 10)
    assert rising([*before, *after, stray]) and lead(db) <= 2.001
    assert db.value("SELECT state FROM snowflake_status") == "ok"
    faked.crash()
    faked.set_clock(-HOUR)
    assert rising(after + generate(faked.start().connect("shop")))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.contract
def test_a_reset_is_refused_while_the_clock_is_only_behind(faked, restart):
    db = faked.create_database("shop")
    faked.set_clock(T)
    ids = generate(db, 10)
    faked.set_clock(T - timedelta(seconds=3))
    if restart:
        faked.stop()
        db = faked.start().connect("shop")
    with fails("55000", "needs no reset", "snowflake_reset(force => true)"):
        db.execute("SELECT snowflake_reset()")
    assert rising(ids + generate(db, 10))
    db.execute("SELECT snowflake_reset(force => true)")
    assert generate(db)[0] < ids[0]


def test_a_wider_skew_carries_on_from_2070_without_a_reset(faked):
    db = faked.create_database()
    faked.set_clock(utc("2070-01-01"))
    ids = generate(db, 10)
    faked.set_clock(0)
    db.execute("SET pg_idgen.max_clock_skew = '20000d'")
    assert rising(ids + generate(db, 10_000))


def test_a_transaction_open_across_a_reset_reserves_anew(faked):
    db = faked.create_database("shop")
    faked.set_clock(T + timedelta(hours=1))
    db.execute("BEGIN")
    generate(db)
    faked.set_clock(T)
    faked.connect("shop").execute("SELECT snowflake_reset(force => true)")
    faked.set_clock(T + timedelta(minutes=1))
    (id,) = generate(db)
    assert made(db, id) == T + timedelta(minutes=1) < db.value("SELECT mark FROM snowflake_status")


def test_a_reset_never_makes_a_sound_node_or_another_database_repeat(faked):
    here, there = faked.create_database(), faked.create_database()
    faked.set_clock(T)
    ids = generate(here, 20_000)
    here.execute("SELECT snowflake_reset(force => true)")
    assert rising(ids + generate(here, 10))

    faked.set_clock(T + timedelta(hours=1))
    ids = generate(there, 10)
    faked.set_clock(T)
    here.execute("SELECT snowflake_reset(force => true)")
    assert rising(ids + generate(there, 10))


def test_a_mark_beyond_the_skew_fails_its_own_database_alone(faked):
    faked.create_database("sound")
    faked.set_clock(2 * DAY)
    generate(faked.create_database("wrong"))
    faked.stop()
    faked.set_clock(0)
    faked.start()
    with fails("55000", "the durable mark"):
        generate(faked.connect("wrong"))
    assert lead(faked.connect("sound")) <= 0
