"""The written trigger on a server that has a table's keys, but not the mark that was past them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from tests.mysql.helpers import (
    ER_SIGNAL_EXCEPTION,
    ER_UNKNOWN_ERROR,
    create_orders,
    decode,
    on_one_server,
    refused,
    status,
)

ROWS = 300
WRITES = ("INSERT", "REPLACE", "INSERT IGNORE")


@pytest.fixture
def restore(new_server):
    """Gives a server that has lost its mark, with the clock at which its first row was written.

    Its last row is so many seconds later. The clock stands still, so that keys do repeat.
    """

    def make(seconds, after=()):
        own = new_server(fake_clock=True).install().install_procedures()
        instant = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(hours=1)
        with own.connect(own.create_database()) as db:
            db.create_numbers(ROWS)
            create_orders(own, db)
            # MySQL keeps this answer for a day.
            db.execute("SHOW TABLE STATUS")
            for at in (instant, instant + timedelta(seconds=seconds)):
                own.set_clock(at)
                db.execute("INSERT INTO orders (item) SELECT 'old' FROM numbers")
            own.set_clock(0)
            db.execute(*after)
        own.stop()
        (own.data / "idgen.mark").unlink()
        own.start().set_clock(instant)
        return own

    return make


def write(db, verb, table="orders"):
    db.execute(f"{verb} INTO {table} (item) SELECT 'new' FROM numbers")


def test_a_clock_a_little_behind_is_passed_with_no_row_lost_and_no_deadlock(restore):
    own = restore(30)

    def work(verb):
        with own.connect("db1") as db:
            for _ in range(10):
                db.execute("BEGIN", f"{verb} INTO orders (item) VALUES ('new')")
                db.execute(f"{verb} INTO orders (item) VALUES ('new'), ('new')", "COMMIT")

    with ThreadPoolExecutor(9) as pool:
        list(pool.map(work, WRITES * 3))
    with own.connect("db1") as db:
        assert db.column("SELECT item FROM orders ORDER BY id") == ["old"] * 600 + ["new"] * 270
        assert status(db)["state"] == "clock behind"


def test_a_clock_far_behind_is_refused_until_an_operator_advances(restore):
    own = restore(
        3600, after=["RENAME TABLE orders TO renamed", "CREATE TABLE orders LIKE renamed"]
    )
    with own.connect("db1") as db:
        for verb in WRITES:
            with refused("CALL idgen.advance_all(NULL, FALSE)", ER_UNKNOWN_ERROR):
                write(db, verb, "renamed")
        with refused("behind a table's key", ER_UNKNOWN_ERROR):
            db.execute("REPLACE INTO renamed VALUES (LAST_INSERT_ID(snowflake_next(1, 3)), 'new')")
        assert status(db)["state"] == "failing"

        # The trigger goes by the counter, which is past these rows even when they are gone.
        db.execute(f"DELETE FROM renamed ORDER BY id DESC LIMIT {ROWS}")
        (own.data / "idgen.advance").touch()
        db.execute("CALL idgen.advance_all(NULL, FALSE)")
        assert status(db)["state"] == "clock behind"
        write(db, "REPLACE", "renamed")
        assert db.column("SELECT item FROM renamed ORDER BY id") == ["old"] * ROWS + ["new"] * ROWS


@on_one_server
def test_an_advance_is_not_offered_where_it_would_be_refused(restore):
    with (
        restore(2 * 86400).connect("db1") as db,
        refused("Correct the clock. If that key", ER_UNKNOWN_ERROR),
    ):
        write(db, "REPLACE")


def test_a_key_that_a_statement_generated_behind_the_table_is_generated_again(restore):
    with restore(30).connect("db1") as db:
        replace = "REPLACE INTO orders VALUES (LAST_INSERT_ID(snowflake_next(1, 3)), 'new')"
        with refused("Generate the key again.", ER_SIGNAL_EXCEPTION):
            db.execute(replace)
        db.execute(replace, "INSERT INTO orders VALUES (7, 'old')")
        assert db.column("SELECT item FROM orders ORDER BY id") == ["old"] * 601 + ["new"]


def test_a_partitioned_table_is_guarded_too(restore):
    partition = "CALL idgen.keep_partitions(DATABASE(), 'orders', NULL, 'day', 2, NULL, FALSE)"
    with restore(30, after=[partition]).connect("db1") as db:
        write(db, "REPLACE")
        assert db.value("SELECT COUNT(*) FROM orders") == 3 * ROWS


@pytest.mark.only("mysql-8.4")
def test_a_reset_makes_a_check_due_even_in_a_transaction(new_server):
    own = new_server(fake_clock=True).install().install_procedures()
    with own.connect(own.create_database()) as db:
        create_orders(own, db)
        own.set_clock(3600)
        db.execute("INSERT INTO orders VALUES ()")
        own.set_clock(0)
        (own.data / "idgen.reset").touch()
        db.execute("DO snowflake_reset(TRUE)", "BEGIN")
        with refused("ALTER TABLE ... AUTO_INCREMENT = 1", ER_UNKNOWN_ERROR):
            db.execute("INSERT INTO orders VALUES ()")
        db.execute("UPDATE orders SET id = snowflake_next(1, 3)")
        db.execute("ALTER TABLE orders AUTO_INCREMENT = 1", "INSERT INTO orders VALUES ()")
        assert db.value("SELECT COUNT(*) FROM orders") == 2


@on_one_server
def test_two_nodes_in_one_tick_do_not_drive_each_other_ahead(new_server):
    own = new_server(fake_clock=True).install()
    own.set_clock(datetime.now(timezone.utc).replace(microsecond=0) + timedelta(hours=1))
    with own.connect() as db:
        key, other = db.rows("SELECT snowflake_next(1, 3), snowflake_next(1, 4)")[0]
        again = db.value("SELECT snowflake_above(%s, %s)", key, other)
        assert key < again and decode(db, again)["generated_at"] == decode(db, key)["generated_at"]
        assert db.value("SELECT snowflake_above(%s, %s)", other, key) == other
