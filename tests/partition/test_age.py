"""id_partition retires only what is certainly old."""

from datetime import timedelta

import pytest

from tests.harness import plain
from tests.partition.helpers import NOW, Table, warnings_of
from tests.support import fails, running, wait_for_event

pytestmark = pytest.mark.contract

KINDS = pytest.mark.parametrize("layout", ["twitter", "v7"])


@pytest.fixture
def clocked(faked, edition):
    faked.set_clock(NOW)
    return plain.create_database(faked) if edition == "plain" else faked.create_database()


def count(db):
    return db.value("SELECT count(*) FROM events")


@KINDS
@pytest.mark.parametrize(
    ("every", "ahead", "keep"),
    [("1 day", "30 days", "7 days"), ("1 month", "1 month", "10 days")],
)
def test_a_clock_a_year_ahead_retires_no_live_row(faked, clocked, layout, every, ahead, keep):
    table, warnings = Table(clocked, layout), warnings_of(clocked)
    faked.set_clock(NOW - timedelta(days=20))
    table.partition(every, ahead)
    faked.set_clock(NOW)
    table.partition(every, ahead)
    table.insert("2030-03-09")
    table.insert("2030-03-15 12:00")

    for hours in range(3):
        faked.set_clock(NOW + timedelta(days=378, hours=hours))
        table.partition(every, ahead, keep=keep, drop_old=True)
        table.insert(f"2031-03-28 {12 + hours}:30")
    assert count(clocked) == 5
    assert "old only by time that no partition covers" in warnings[-1]


@KINDS
def test_after_a_job_was_down_old_rows_go_once_keep_has_passed_again(faked, clocked, layout):
    table = Table(clocked, layout)
    table.partition("1 day", "1 day")
    table.insert("2030-03-15 12:00")
    left = []
    for day in range(10, 16):
        faked.set_clock(NOW + timedelta(days=day))
        table.partition("1 day", "1 day", keep="3 days", drop_old=True)
        left.append(count(clocked))
    assert left == [1, 1, 1, 1, 0, 0]


def test_a_layout_that_was_changed_by_hand_retires_no_live_row_whatever_the_names(frozen):
    table = Table(frozen, "pgedge")
    for day in range(10, 20):
        table.add(f"p{day}", f"2030-03-{day}", f"2030-03-{day + 1}")
    table.insert("2030-03-13")
    table.insert("2030-03-15")
    frozen.execute("ALTER TABLE events ALTER id SET DEFAULT snowflake_next(0, 0, 'discord')")
    for _ in range(2):
        table.partition("1 day", "1 day", keep="3 days", drop_old=True)
    assert count(frozen) == 2


def test_a_keep_in_seconds_or_minutes_is_refused_unless_the_periods_are_that_short(frozen):
    table = Table(frozen)
    for every, keep in [("1 day", "90"), ("1 hour", "3m"), ("1 month", "23:59:59")]:
        with fails("22023", "Spell out the unit"), frozen.transaction():
            table.partition(every, keep=keep)
    for every, keep in [("1 minute", "3m"), ("1 month", "1 day"), ("1 day", "0")]:
        assert table.partition(every, keep=keep, dry_run=True)


@pytest.mark.parametrize("level", ["read committed", "repeatable read"])
def test_a_v4_key_that_is_committed_during_the_wait_keeps_its_partition(server, db, level):
    table, warnings = Table(db, "v7"), warnings_of(db)
    table.add("old", "2020-01-01", "2021-01-01")
    table.add("older", "2019-01-01", "2020-01-01")
    v4 = table.floor("2020-06-01").replace("-7000-", "-4000-")
    db.execute(f"SET default_transaction_isolation = '{level}'")
    call = "SELECT array_agg(s) FROM id_partition('events', '1 year', '0', '0', false, true) s"
    with server.connect(db.info.dbname) as other, server.connect() as watcher:
        other.execute(f"BEGIN; INSERT INTO events VALUES ('{v4}')")
        with running(db, call) as ran:
            wait_for_event(watcher, db, "Lock")
            other.execute("COMMIT")
            assert [row for row in ran.result() if "DROP" in row] == ["DROP TABLE public.older;"]
    assert count(db) == 1
    assert "public.old is not retired: it holds keys that are not of version 7" in warnings[0]
