"""idgen.trigger_plan, the trigger that it writes, and idgen.check_triggers."""

import uuid

import pymysql
import pytest

from tests.harness import process
from tests.mysql.helpers import (
    ER_SIGNAL_EXCEPTION,
    add_trigger,
    create_orders,
    decode,
    findings,
    name_of,
    refused,
    user_with,
)
from tests.support import rising

NEXT = "snowflake_next(1, 3)"
RELEASED_TRIGGER = (
    "CREATE TRIGGER {0}_key BEFORE INSERT ON {0} FOR EACH ROW"
    " SET NEW.id = COALESCE(NULLIF(NEW.id, 0), snowflake_next(1, 3))"
)


def plan(db, table="t", generator=NEXT, confirm="no LAST_INSERT_ID"):
    return db.column("CALL idgen.trigger_plan(DATABASE(), %s, %s, %s)", table, generator, confirm)


def triggers(db):
    return [row[0] for row in db.rows("SHOW TRIGGERS")]


def insert(db, table="orders"):
    """The key that a driver is told."""
    with db.raw.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} () VALUES ()")
        return cursor.lastrowid


def test_a_given_key_is_kept_and_a_missing_one_is_generated(server, db):
    create_orders(server, db)
    db.execute("INSERT INTO orders VALUES (7, 'a'), (NULL, 'b'), (0, 'c'), (DEFAULT, 'd')")
    keys = db.column("SELECT id FROM orders ORDER BY item")
    assert keys[0] == 7 and keys[1] > 2**60 and rising(keys)
    assert insert(db) == db.value("SELECT MAX(id) FROM orders") > keys[-1]
    assert db.rows("SHOW WARNINGS") == []


def test_a_uuid_key_of_each_type_is_generated_in_order(server, db):
    kinds = {"BINARY(16)": "IDGEN_UUID_V7_BIN( )", "CHAR(36) COLLATE ascii_bin": "idgen_uuid_v7()"}
    if server.is_mariadb:
        kinds["CHAR(36) CHARACTER SET utf16"] = "idgen_uuid_v7()"
        kinds["UUID"] = "idgen_uuid_v7_bin()"
    db.create_numbers(500)
    given = uuid.UUID(int=7)
    for kind, generator in kinds.items():
        db.execute(f"CREATE TABLE t (id {kind} PRIMARY KEY, n INT)")
        server.run_sql("\n".join(plan(db, generator=generator, confirm=None)))
        db.rows("INSERT INTO t VALUES (%s, 0)", given.bytes if "BIN" in kind else str(given))
        db.execute(
            "INSERT INTO t (n) SELECT n FROM numbers",
            "INSERT INTO t (n) VALUES (501)",
            "INSERT INTO t VALUES (NULL, 502), (DEFAULT, 503)",
        )
        assert db.column("SELECT n FROM t ORDER BY id") == list(range(504)), kind
        assert findings(db) == {}
        db.execute("DROP TRIGGER t_idgen")
        assert "lost its trigger" in findings(db)["t.id"]
        db.execute("DROP TABLE t")


def test_the_triggers_and_defaults_of_0_2_0_are_replaced(server, db):
    db.execute(
        "CREATE TABLE counted (id BIGINT AUTO_INCREMENT PRIMARY KEY COMMENT 'mine')",
        "CREATE TABLE bare (id BIGINT PRIMARY KEY DEFAULT 0)",
        "CREATE TABLE child (id BIGINT, FOREIGN KEY (id) REFERENCES bare (id))",
        *map(RELEASED_TRIGGER.format, ("counted", "bare")),
    )
    tables = ["bare", "counted"]
    if server.is_mariadb:
        db.execute(f"CREATE TABLE defaulted (id BIGINT PRIMARY KEY DEFAULT ({NEXT}))")
        tables.append("defaulted")
    assert list(findings(db)) == [f"{table}.id" for table in tables]
    assert all("has no guards" in problem for problem in findings(db).values())

    for table in tables:
        insert(db, table)
        (old,) = db.column(f"SELECT id FROM {table}")
        for _ in range(2):
            add_trigger(server, db, table)
        new = insert(db, table)
        assert db.column(f"SELECT id FROM {table} ORDER BY id") == [old, new]
    assert triggers(db) == [f"{table}_idgen" for table in tables]
    assert findings(db) == {}
    assert f"COMMENT 'mine [idgen: {NEXT}]'" in db.rows("SHOW CREATE TABLE counted")[0][1]
    with pytest.raises(pymysql.IntegrityError):
        db.execute("INSERT INTO child VALUES (5)")


def test_other_triggers_stay_and_see_the_key(server, db):
    db.execute(
        "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY, copy BIGINT)",
        "CREATE TABLE other (id INT)",
        "CREATE TRIGGER t_idgen BEFORE INSERT ON other FOR EACH ROW DO 0",
        "CREATE TRIGGER copies BEFORE INSERT ON t FOR EACH ROW SET NEW.copy = NEW.id",
        RELEASED_TRIGGER.format("t") + ", @id = NEW.id",
    )
    add_trigger(server, db, "t", "snowflake_next(1, 4)")
    key = insert(db, "t")
    assert db.rows("SELECT id, copy, @id FROM t") == [(key, key, key)]
    assert decode(db, key)["worker"] == 4
    assert sorted(triggers(db)) == ["copies", "t_idgen", "t_idgen_2", "t_key"]

    db.execute(f"CREATE TRIGGER blunt BEFORE INSERT ON t FOR EACH ROW SET NEW.id = {NEXT}")
    with refused("blunt would overwrite the key", ER_SIGNAL_EXCEPTION):
        plan(db)


def test_a_plan_replaces_the_written_trigger_of_its_own_column_only(server, db):
    db.execute("CREATE TABLE t (ref BINARY(16) PRIMARY KEY, n BIGINT AUTO_INCREMENT UNIQUE)")
    add_trigger(server, db, "t")
    add_trigger(server, db, "t", "idgen_uuid_v7_bin()")
    assert findings(db) == {}

    db.execute("ALTER TABLE t RENAME COLUMN n TO id")
    add_trigger(server, db, "t")
    assert findings(db) == {} and len(triggers(db)) == 2
    assert 2**60 < insert(db, "t") < insert(db, "t")


def test_what_does_not_fit_is_refused(server, db):
    db.execute(
        "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE narrow (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE used (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE tenants (tenant INT, id BIGINT, PRIMARY KEY (tenant, id))",
        "CREATE TABLE named (tenant CHAR(3), id BIGINT, PRIMARY KEY (tenant, id))",
        "CREATE TABLE bytes (id BINARY(16) PRIMARY KEY)",
        f"CREATE TABLE wordy (id BIGINT PRIMARY KEY COMMENT '{'x' * 1020}')",
        "INSERT INTO used VALUES ()",
    )
    create_orders(server, db)
    insert(db)
    for arguments, message in [
        ({"confirm": None}, "pass 'no LAST_INSERT_ID' as the 4th argument."),
        ({"generator": None}, "generator must be one call"),
        ({"generator": f"{NEXT} // DROP TABLE t; DO (0)"}, "generator must be one call"),
        ({"generator": "snowflake_next(1, 3, @layout)"}, "must be written out"),
        ({"generator": "idgen_uuid_v7_bin()"}, "needs a BINARY(16)"),
        ({"table": "bytes", "generator": "idgen_uuid_v7()"}, "use idgen_uuid_v7_bin()"),
        ({"table": "narrow"}, "Use idgen.convert_plan"),
        ({"table": "used"}, "Use idgen.convert_plan"),
        ({"table": "tenants"}, "and only one"),
        ({"table": "named"}, "No index starts with named.id"),
        ({"table": "wordy"}, "leaves no room"),
        ({"table": "orders", "generator": "snowflake_next(0, 0, 'tsid')"}, "change the layout"),
    ]:
        with refused(message, ER_SIGNAL_EXCEPTION):
            plan(db, **arguments)
    db.execute("SET sql_safe_updates = 1")
    assert plan(db, confirm=" No last_insert_id() ") and db.value("SELECT @@sql_safe_updates")


def test_any_name_will_do_and_an_insert_needs_no_other_privilege(server, db):
    name, table = name_of(db), "`it's ``a;b// \\ é`"
    db.execute(f"CREATE TABLE {table} (`k``;y` BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY)")
    add_trigger(server, db, "it's `a;b// \\ é", "snowflake_next(0, 3, 'js53')")
    assert findings(db) == {}
    with user_with(server, f"INSERT ON {name}.*") as guest:
        key = insert(guest, f"{name}.{table}")
    db.execute(f"LOCK TABLES {table} WRITE")
    assert 2**40 < key < insert(db, table) < 2**53
    db.execute("UNLOCK TABLES")


def test_a_key_of_the_future_is_refused_before_it_stops_every_insert(server, db):
    create_orders(server, db)
    future = "snowflake_encode(UTC_TIMESTAMP() + INTERVAL 1 HOUR, 0, 0, 0)"
    for verb in ("INSERT", "INSERT IGNORE"):
        with refused("a minute or more ahead of the clock", ER_SIGNAL_EXCEPTION):
            db.execute(f"{verb} INTO orders (id) VALUES ({future})")
    assert insert(db) < db.value(f"SELECT {future}")


def test_a_given_key_that_is_a_little_ahead_is_passed(new_server):
    own = new_server().install().install_procedures()
    with own.connect(own.create_database()) as db:
        create_orders(own, db)
        db.execute("BEGIN")
        insert(db)
        db.execute(
            "INSERT INTO orders (id) VALUES (snowflake_encode(UNIX_TIMESTAMP() + 9, 1, 3, 0))"
        )
        assert insert(db) == db.value("SELECT MAX(id) FROM orders")


def test_only_the_first_insert_of_all_can_start_a_transactions_snapshot(server, db):
    create_orders(server, db)
    db.execute("CREATE TABLE accounts (balance INT)", "INSERT INTO accounts VALUES (0)")
    insert(db)
    for number, begin in enumerate(("BEGIN", "SET autocommit = 0"), 1):
        with server.connect(name_of(db)) as teller:
            teller.execute("DO SLEEP(1)", begin)
            insert(teller)
            db.execute("UPDATE accounts SET balance = balance + 1")
            assert teller.value("SELECT balance FROM accounts") == number


def test_a_dump_without_the_trigger_privilege_is_found_out_and_mended(server, db):
    name, copy = name_of(db), server.create_database()
    create_orders(server, db)
    db.execute(
        "CREATE TABLE plain (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE released (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE visits (id BINARY(16) PRIMARY KEY DEFAULT '')",
        RELEASED_TRIGGER.format("released"),
        "INSERT INTO plain VALUES ()",
        "INSERT INTO released VALUES ()",
    )
    with user_with(server, f"SELECT, LOCK TABLES ON {name}.*"):
        arguments = ["--user=guest", "--no-tablespaces", name]
        dump = process.run(
            server.client(*arguments, program=server.installation.dump), server.folder
        )
    server.run_sql(dump, copy)
    with server.connect(copy) as restored:
        assert list(findings(restored)) == ["orders.id", "released.id", "visits.id"]
        lost = (f"{copy}.orders.id", "It has lost its trigger. Run idgen.trigger_plan.", NEXT)
        assert lost in restored.rows("CALL idgen.check_triggers()")
        for table in ("orders", "released"):
            add_trigger(server, restored, table)
        add_trigger(server, restored, "visits", "idgen_uuid_v7_bin()")
        assert findings(restored) == {}
        restored.execute("ALTER TABLE orders MODIFY id BIGINT NOT NULL")
        assert "needs AUTO_INCREMENT" in findings(restored)["orders.id"]
    db.execute(f"DROP DATABASE {copy}")


def test_a_user_who_sees_no_table_gets_no_all_clear(server, db):
    create_orders(server, db)
    with user_with(server) as guest:
        for call in ("check_triggers()", "advance_all(NULL, TRUE)", "advance_all(NULL, FALSE)"):
            with refused("that you may see", ER_SIGNAL_EXCEPTION):
                guest.execute(f"CALL idgen.{call}")
