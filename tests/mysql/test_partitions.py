"""idgen.keep_partitions. `SET timestamp` gives a connection another date."""

import pytest

from tests.mysql.helpers import ER_SIGNAL_EXCEPTION, add_trigger, conversion, refused

KEYS = {
    "BIGINT": ("discord", "snowflake_encode(%s, 1, 3, 0, 'discord')", "7"),
    "BINARY(16)": (None, "idgen_uuid_v7_bin(%s)", "idgen_uuid_v7_bin('2001-01-01')"),
}


def keep(db, today, layout="twitter", period="month", ahead=1, kept=1, dry_run=False):
    db.rows("SET timestamp = UNIX_TIMESTAMP(%s)", today)
    call = "CALL idgen.keep_partitions(DATABASE(), 't', %s, %s, %s, %s, %s)"
    return db.column(call, layout, period, ahead, kept, dry_run)


def partitions(db):
    names = db.column("""
        SELECT partition_name FROM information_schema.partitions
        WHERE table_schema = DATABASE() AND table_name = 't' AND partition_name IS NOT NULL
        ORDER BY partition_ordinal_position
    """)
    return " ".join(names).replace("before_", "")


@pytest.mark.parametrize("column", KEYS)
def test_periods_are_added_and_dropped_and_older_keys_stay(server, db, column):
    layout, key, legacy = KEYS[column]
    db.execute(
        f"CREATE TABLE t (id {column} PRIMARY KEY, at CHAR(30))",
        f"INSERT INTO t VALUES ({legacy}, 'legacy')",
    )
    times = ["2024-01-31 23:59:59.999", "2024-02-01", "2024-05-20"]
    for at in times:
        db.rows(f"INSERT INTO t VALUES ({key}, %s)", at, at)

    planned = keep(db, "2024-02-15", layout, dry_run=True)
    assert partitions(db) == ""
    assert keep(db, "2024-02-15", layout) == planned
    assert partitions(db) == "earlier 20240201 20240301 20240401 later"
    assert keep(db, "2024-02-29 23:59:59", layout) == []

    assert len(keep(db, "2024-03-01", layout, dry_run=True)) == 2
    assert db.value("SELECT COUNT(*) FROM t") == 4
    keep(db, "2024-03-01", layout)
    assert db.column("SELECT at FROM t ORDER BY id") == ["legacy", *times[1:]]

    # Several runs were missed, and keys bear out that the time has passed.
    db.rows(f"INSERT INTO t VALUES ({key}, 'then')", "2024-04-30 23:59:59")
    keep(db, "2024-06-10", layout)
    assert partitions(db) == "earlier 20240601 20240701 20240801 later"
    assert db.column("SELECT at FROM t PARTITION (before_20240601)") == times[2:]

    db.rows(f"SET @since = {key}", "2024-07-05")
    form = "PARTITIONS" if server.is_mariadb else "FORMAT = TRADITIONAL"
    explained = str(db.rows(f"EXPLAIN {form} SELECT * FROM t WHERE id >= @since"))
    assert "before_20240801" in explained and "before_20240701" not in explained


@pytest.mark.parametrize("column", KEYS)
def test_a_clock_that_jumps_ahead_drops_no_row_and_is_recovered_from(db, column):
    layout, key, _ = KEYS[column]

    def live(day):
        db.rows(f"INSERT INTO t VALUES ({key}, %s)", day, day)
        return keep(db, day, layout, kept=2)

    def days():
        return " ".join(db.column("SELECT at FROM t ORDER BY id"))

    db.execute(f"CREATE TABLE t (id {column} PRIMARY KEY, at CHAR(10))")
    for day in ("2024-01-15", "2024-02-15", "2024-03-15"):
        live(day)
    # The second call finds the partitions that the first has made.
    for day in ("2029-06-15", "2029-06-16", "2029-07-01"):
        assert "is old only by time that no partition covers" in live(day)[-1]
    assert days() == "2024-01-15 2024-02-15 2024-03-15 2029-06-15 2029-06-16 2029-07-01"
    assert "20240501 gap_20290601 20290701" in partitions(db)

    db.execute("DELETE FROM t WHERE at > '2029'")
    for day in ("2024-04-15", "2024-05-15", "2024-06-15"):
        live(day)
    assert days() == "2024-04-15 2024-05-15 2024-06-15"
    assert partitions(db).startswith("earlier 20240501 20240601 20240701 20240801 gap_20290601")


def test_after_an_outage_with_no_keys_rows_go_later_by_about_the_gap(db):
    def live(day):
        db.rows("INSERT INTO t VALUES (snowflake_encode(%s, 1, 3, 0), %s)", day, day)
        keep(db, day, period="day", kept=2)
        return " ".join(db.column("SELECT RIGHT(at, 2) FROM t ORDER BY id"))

    db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY, at CHAR(10))")
    assert [live(f"2024-01-{day:02}") for day in (1, 2, 3, 20, 21, 22, 23)][2:] == [
        "01 02 03", "01 02 03 20", "01 02 03 20 21", "02 03 20 21 22", "21 22 23",
    ]  # fmt: skip
    assert "gap" not in partitions(db)


@pytest.mark.parametrize("wrong", ["2029-06-15", "2024-08-15", "2019-06-15"])
def test_a_first_call_under_a_wrong_clock_drops_nothing_and_is_recovered_from(db, wrong):
    db.execute(
        "CREATE TABLE t (id BIGINT PRIMARY KEY)",
        "INSERT INTO t VALUES (snowflake_floor('2024-01-10')), (snowflake_floor('2024-02-10'))",
    )
    keep(db, wrong, kept=7)
    spared = db.rows("SELECT id FROM t PARTITION (earlier)")
    for day in (wrong, "2024-02-15", "2024-03-15"):
        keep(db, day, kept=7)
    assert db.rows("SELECT id FROM t PARTITION (earlier)") == spared
    assert db.value("SELECT COUNT(*) FROM t") == 2
    assert " 20240401 20240501 " in partitions(db)


def test_keys_from_before_a_conversion_stay_in_earlier(server, db):
    db.execute(
        "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "INSERT INTO t VALUES (snowflake_floor('2024-01-10'))",
    )
    script = conversion(db, "t")
    keep(db, "2024-02-15")
    server.run_sql(script)
    with refused("holds no time", ER_SIGNAL_EXCEPTION):
        keep(db, "2024-03-15")

    db.execute("ALTER TABLE t REMOVE PARTITIONING")
    for day in ("2024-02-15", "2024-03-15"):
        keep(db, day)
    assert db.value("SELECT COUNT(*) FROM t PARTITION (earlier)") == 1
    db.execute("DROP TRIGGER t_idgen")
    with refused("The trigger is lost", ER_SIGNAL_EXCEPTION):
        keep(db, "2024-04-15")


def test_a_period_in_which_the_trigger_was_lost_stays(server, db):
    db.execute("CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
    add_trigger(server, db, "t")
    db.execute("INSERT INTO t VALUES (snowflake_floor('2024-01-10'))")
    keep(db, "2024-01-10", ahead=3)
    db.execute("DROP TRIGGER t_idgen", "INSERT INTO t VALUES ()")
    db.execute("INSERT INTO t VALUES (snowflake_floor('2024-04-09'))")
    add_trigger(server, db, "t")
    assert "from when the trigger was lost" in keep(db, "2024-04-10")[-1]
    assert db.value("SELECT COUNT(*) FROM t") == 3


def test_a_space_in_front_is_part_of_a_name(db):
    db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY)")
    call = "CALL idgen.keep_partitions(DATABASE(), ' t', 'twitter', 'day', 1, 1, FALSE)"
    with refused("There is no table", ER_SIGNAL_EXCEPTION):
        db.execute(call)
    db.execute("CREATE TABLE ` t` LIKE t", call)
    assert partitions(db) == "" and "later" in db.rows("SHOW CREATE TABLE ` t`")[0][1]


def test_each_period_begins_where_the_calendar_says(db):
    for period, layout, kept, expected in [
        ("Day", "twitter", None, "earlier 20250102 20250103 later"),
        ("1 week", "twitter", 0, "earlier 20250106 20250113 later"),
        (" years ", "twitter", 1, "earlier 20250101 20260101 20270101 later"),
        # This layout begins on the very day, so its first bound above 0 is the next month's.
        ("month", "js53", 3, "earlier 20250301 later"),
    ]:
        db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY)")
        keep(db, "2025-01-01", layout, period, kept=kept)
        assert partitions(db) == expected
        db.execute("DROP TABLE t")


def test_a_wrong_layout_or_argument_drops_nothing(db):
    def refuses(message, **arguments):
        with refused(message, ER_SIGNAL_EXCEPTION):
            keep(db, "2024-06-01", **arguments)

    refuses("There is no table")
    db.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    refuses("must begin with a BIGINT or a BINARY(16)")
    db.execute("ALTER TABLE t MODIFY id BIGINT PARTITION BY HASH (id)")
    refuses("which this procedure did not make")
    db.execute("ALTER TABLE t REMOVE PARTITIONING")
    refuses("No default or trigger tells the layout", layout=None)

    keep(db, "2024-02-15", "discord")
    made = partitions(db)
    refuses("was made for another layout")
    db.execute(
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW"
        " SET NEW.id = snowflake_next(1, 3, 'discord')"
    )
    refuses("generates in the layout discord, not twitter")
    refuses("not 'fortnight'", period="fortnight")
    refuses("ahead must be 0 to 1000, not NULL", ahead=None)
    refuses("keep must be 0 to 1000", kept=-1)
    refuses("dry_run must be", dry_run=None)
    keep(db, "2024-06-01", None, kept=None)
    assert partitions(db).startswith(made.removesuffix("later"))


def test_a_random_key_that_fell_into_an_expired_period_stops_the_drop(db):
    # This v4 begins as a v7 of January 2024 would.
    v4 = "idgen_uuid_as_bin('018cf0ab-1234-4abc-8000-000000000000')"
    db.execute(
        "CREATE TABLE t (id BINARY(16) PRIMARY KEY)",
        f"INSERT INTO t VALUES ({v4}), (idgen_uuid_v7_bin('2024-01-10'))",
    )
    keep(db, "2024-02-15", None)
    for dry_run in (True, False):
        with refused("018cf0ab-1234-4abc-8000-000000000000 is no v7", ER_SIGNAL_EXCEPTION):
            keep(db, "2024-03-01", None, dry_run=dry_run)
    assert partitions(db) == "earlier 20240201 20240301 20240401 20240501 later"

    db.execute(f"UPDATE t SET id = idgen_uuid_v7_bin('2024-03-01') WHERE id = {v4}")
    keep(db, "2024-03-01", None)
    assert db.value("SELECT COUNT(*) FROM t") == 1
