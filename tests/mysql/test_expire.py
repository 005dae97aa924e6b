"""idgen.expire. `SET timestamp` gives a connection another date."""

import random
import uuid

import pytest

from tests.mysql.helpers import (
    ER_SIGNAL_EXCEPTION,
    add_trigger,
    conversion,
    create_orders,
    findings,
    name_of,
    refused,
)


def expire(db, table="orders", keep="90 days", max_rows=10000, dry_run=False):
    return db.value("CALL idgen.expire(DATABASE(), %s, %s, %s, %s)", table, keep, max_rows, dry_run)


def ago(days):
    return f"UTC_TIMESTAMP(3) - INTERVAL {days * 24} HOUR"


def add(db, *ages, layout="twitter"):
    for days in ages:
        key = f"snowflake_encode({ago(days)}, 0, 3, 0, '{layout}')"
        db.execute(f"INSERT INTO orders VALUES ({key}, {days})")


def items(db):
    return db.column("SELECT item FROM orders ORDER BY id")


def test_the_oldest_rows_go_first_in_the_tables_own_layout(server, db):
    create_orders(server, db, "snowflake_next(0, 3, 'discord')")
    add(db, 400, 200, 91, 89, 0, layout="discord")
    db.execute("SET time_zone = '+09:00'")
    assert expire(db, dry_run=True) == 3 and expire(db, max_rows=0) == 0
    assert expire(db, max_rows=2) == 2
    assert items(db) == ["91", "89", "0"]
    assert [expire(db), expire(db)] == [1, 0]


def test_keep_has_any_usual_spelling_and_no_ambiguous_one(server, db):
    create_orders(server, db)
    add(db, 500, 100, 10, 1)
    for keep, count in {
        " 90 Days ": 2, "INTERVAL 90 DAY": 2, "90d": 2, "3 months": 2, "1 week": 3, "12 hours": 4,
        "1 year 6 months": 0, "1 year, 2 days": 1, "15 min": 4, "0 seconds": 4, "9999999 years": 0,
        "999999999 weeks": 0,
    }.items():  # fmt: skip
        assert expire(db, keep=keep, dry_run=True) == count, keep
    for keep in (90, "3m", "-1 day", "1.5 days", "9 0 days", "1,000 days", "1 day ago", "", None):
        with refused("keep must be a whole number and its unit", ER_SIGNAL_EXCEPTION):
            expire(db, keep=keep)
    with refused("max_rows must be", ER_SIGNAL_EXCEPTION):
        expire(db, max_rows=None)
    with refused("dry_run must be", ER_SIGNAL_EXCEPTION):
        expire(db, dry_run=None)
    with refused("There is no table", ER_SIGNAL_EXCEPTION):
        expire(db, " orders")
    assert len(items(db)) == 4


def test_keys_from_before_a_conversion_stay(server, db):
    db.execute(
        "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item TEXT)",
        "INSERT INTO orders VALUES (-5, 'counted'), (5, 'counted'), (1 << 55, 'counted')",
    )
    server.run_sql(conversion(db, "orders"))
    add_trigger(server, db, "orders", "snowflake_next(1, 4)")
    add(db, 100)
    assert expire(db) == 1
    assert items(db) == ["counted"] * 3


def lose_trigger(db):
    """Leaves a new row whose key is as old as the newest before it."""
    db.execute("DROP TRIGGER orders_idgen", "INSERT INTO orders (item) VALUES ('counted')")


def assert_paused_for_a_week(db):
    assert [expire(db, keep="7 days", dry_run=is_dry) for is_dry in (True, False)] == [0, 0]
    assert "No row expires until" in db.rows("SHOW WARNINGS")[0][2]
    count = len(items(db))
    db.execute("SET timestamp = UNIX_TIMESTAMP() + 7 * 86400 + 60")
    assert expire(db, keep="7 days") == count > 0


def test_no_row_expires_until_the_mending_of_a_lost_trigger_is_older_than_keep(server, db):
    create_orders(server, db)
    add(db, 30, 20)
    lose_trigger(db)
    # Neither a statement's own key nor one that is loaded later tells the age of the rows below it.
    add(db, 0)
    add_trigger(server, db, "orders")
    add(db, 10)
    add_trigger(server, db, "orders", "snowflake_next(1, 4)")
    assert_paused_for_a_week(db)


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_saved_script_pauses_it_just_the_same(server, db, is_mended):
    db.execute("CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item TEXT)")
    call = (
        "CALL idgen.trigger_plan(DATABASE(), 'orders', 'snowflake_next(1, 3)', 'no LAST_INSERT_ID')"
    )
    script = "\n".join(db.column(call))
    assert "idgen." not in script
    for _ in range(2):
        server.run_sql(script)
        add(db, 30)
        assert expire(db, keep="7 days") == 1

    add(db, 20)
    lose_trigger(db)
    if is_mended:
        add_trigger(server, db, "orders")
    server.run_sql(script)
    assert_paused_for_a_week(db)


def test_a_comment_that_has_lost_its_notes_is_refused_and_its_mending_pauses_it(server, db):
    db.execute(
        "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item TEXT)",
        "INSERT INTO orders VALUES (1 << 55, 'counted'), (1 << 56, 'counted')",
    )
    server.run_sql(conversion(db, "orders"))
    db.execute("ALTER TABLE orders MODIFY id BIGINT UNSIGNED AUTO_INCREMENT")
    assert "comment" in findings(db)["orders.id"]
    with refused("comment has lost its notes. Run idgen.trigger_plan", ER_SIGNAL_EXCEPTION):
        expire(db)
    add_trigger(server, db, "orders")
    assert findings(db) == {}
    assert_paused_for_a_week(db)


def test_replacing_a_trigger_that_was_written_by_hand_pauses_nothing(server, db):
    db.execute(
        "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item TEXT)",
        "CREATE TRIGGER k BEFORE INSERT ON orders FOR EACH ROW"
        " SET NEW.id = COALESCE(NULLIF(NEW.id, 0), SNOWFLAKE_NEXT(1, 3))",
    )
    add(db, 100)
    add_trigger(server, db, "orders")
    assert expire(db) == 1


def test_a_counters_keys_stay_in_a_table_that_0_2_0_converted(db):
    db.execute(
        "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item TEXT)",
        "CREATE TRIGGER k BEFORE INSERT ON orders FOR EACH ROW"
        " SET NEW.id = COALESCE(NULLIF(NEW.id, 0), snowflake_next(1, 3))",
        "INSERT INTO orders VALUES (5, 'counted'), (1 << 45, 'counted')",
    )
    add(db, 100)
    assert expire(db) == 1


def test_only_old_keys_of_version_7_go_from_a_uuid_column_of_any_type(server, db):
    kinds = {
        "BINARY(16)": ("idgen_uuid_v7_bin()", "idgen_uuid_as_bin({})"),
        "CHAR(36) COLLATE ascii_bin": ("idgen_uuid_v7()", "UPPER(CONVERT({} USING ascii))"),
        "VARCHAR(40)": ("idgen_uuid_v7()", "{}"),
    }
    if server.is_mariadb:
        kinds["UUID"] = kinds["BINARY(16)"]
    chance = random.Random(1)
    others = [f"'{uuid.UUID(int=chance.getrandbits(128), version=4)}'" for _ in range(1000)]
    assert any(other < "'018" for other in others)
    for kind, (generator, stored) in kinds.items():
        db.execute(f"CREATE TABLE orders (id {kind} PRIMARY KEY, item INT)")
        add_trigger(server, db, "orders", generator)
        rows = [(other, 0) for other in others]
        rows += [(f"idgen_uuid_v7({ago(days)})", days) for days in range(80, 100)]
        values = ", ".join(f"({stored.format(key)}, {days})" for key, days in rows)
        db.execute(f"INSERT INTO orders VALUES {values}")
        assert expire(db, keep="90 days 12 hours") == 9, kind
        assert db.rows("SELECT COUNT(*), MAX(item) FROM orders") == [(1011, 90)]
        db.execute("DROP TABLE orders")


def test_a_key_that_cannot_tell_its_age_is_refused(server, db):
    def refuses(message, table="orders"):
        with refused(message, ER_SIGNAL_EXCEPTION):
            expire(db, table)

    def generate_by_hand(assignments):
        db.execute(
            "DROP TRIGGER IF EXISTS k",
            f"CREATE TRIGGER k BEFORE INSERT ON orders FOR EACH ROW SET {assignments}",
        )

    db.execute("CREATE TABLE orders (id BIGINT, item BIGINT)")
    refuses("No trigger that you may see")
    generate_by_hand("NEW.id = snowflake_next(1, 3, @layout)")
    refuses("is computed")
    generate_by_hand("NEW.id = snowflake_next(1, 3)")
    refuses("No index starts with orders.id")
    generate_by_hand("NEW.id = snowflake_next(1, 3), NEW.item = snowflake_next(1, 3)")
    refuses("hold a time")
    db.execute("ALTER TABLE orders ADD PRIMARY KEY (id)")
    assert expire(db) == 0

    db.execute("DROP TABLE orders")
    create_orders(server, db, "snowflake_next(0, 3, 'discord')")
    add(db, 1, layout="discord")
    db.execute("DROP TRIGGER orders_idgen")
    refuses("Run idgen.trigger_plan")
    generate_by_hand("NEW.id = snowflake_next(1, 3)")
    refuses("The layout was changed by hand")
    db.execute("ALTER TABLE orders MODIFY id BIGINT AUTO_INCREMENT", "INSERT INTO orders VALUES ()")
    refuses("is recent in the layout discord")

    db.execute("DROP TRIGGER k")
    server.run_sql(conversion(db, "orders"))
    assert expire(db) == 0 and len(items(db)) == 2


def test_it_reads_only_the_rows_that_it_deletes(server, db):
    db.create_numbers(2000)
    db.execute("CREATE TABLE visits (id BINARY(16) PRIMARY KEY, n INT)")
    add_trigger(server, db, "visits", "idgen_uuid_v7_bin()")
    create_orders(server, db)
    add(db, 100)
    db.execute(
        "INSERT INTO orders (item) SELECT n FROM numbers",
        "INSERT INTO visits (n) SELECT n FROM numbers",
        f"INSERT INTO visits VALUES (idgen_uuid_v7_bin({ago(100)}), 0)",
    )
    with server.connect(name_of(db)) as writer:
        writer.execute("BEGIN")
        db.execute("SET innodb_lock_wait_timeout = 1")
        for table in ("orders", "visits"):
            writer.execute(f"INSERT INTO {table} () VALUES ()")
            assert expire(db, table) == 1
