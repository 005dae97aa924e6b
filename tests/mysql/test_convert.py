"""idgen.convert_plan, and the scripts that it gives."""

import re

import pymysql
import pytest

from tests.mysql.helpers import ER_SIGNAL_EXCEPTION, add_trigger, decode, findings, name_of, refused

CALL = "CALL idgen.convert_plan(DATABASE(), %s, %s, 'no LAST_INSERT_ID', %s)"
NEXT = "snowflake_next(1, 3)"

SHOP = r"""
SET NAMES utf8mb4;
CREATE TABLE customers (
  id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s \\ é; 日本',
  parent INT UNSIGNED, region INT NOT NULL DEFAULT 1, UNIQUE KEY regional (region, id),
  KEY parent (parent), CONSTRAINT tree FOREIGN KEY (parent) REFERENCES customers (id));
CREATE TABLE `pro``files é` (
  `Customer Id` INT UNSIGNED PRIMARY KEY,
  CONSTRAINT `one``each` FOREIGN KEY (`Customer Id`) REFERENCES customers (id)
    ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE photos (
  n INT, owner INT UNSIGNED DEFAULT 1 INVISIBLE, KEY owner (owner),
  CONSTRAINT shown FOREIGN KEY (owner) REFERENCES `pro``files é` (`Customer Id`)
    ON DELETE SET NULL);
CREATE TABLE invoices (
  region INT, customer INT UNSIGNED, KEY billed (region, customer),
  CONSTRAINT billed FOREIGN KEY (region, customer) REFERENCES customers (region, id));
CREATE TABLE audit (who INT DEFAULT (1 + 1) CHECK (who > 0), customer_id INT);
INSERT INTO customers (id, parent) VALUES (1, NULL), (2, 1);
INSERT INTO `pro``files é` VALUES (1), (2);
INSERT INTO photos (n, owner) VALUES (1, 2);
INSERT INTO invoices VALUES (1, 1);
INSERT INTO audit VALUES (2, 2);
"""


def plan(db, table="customers", generator=NEXT, also=None):
    return db.column(CALL, table, generator, also)


def contents(db):
    """Each table's definition and rows."""
    names = ["`" + name.replace("`", "``") + "`" for name in db.column("SHOW TABLES")]
    return {
        name: (db.rows(f"SHOW CREATE TABLE {name}")[0][1], sorted(db.rows(f"SELECT * FROM {name}")))
        for name in names
    }


def test_the_script_widens_every_holder_and_changes_nothing_else(server, db):
    name = name_of(db)
    server.run_sql(SHOP, name)
    before = contents(db)

    # The client's character set could not carry the names and the comment.
    arguments = f"'{name}', ' customers', '{NEXT}', 'No last_insert_id', '`audit`.WHO '"
    call = f"CALL idgen.convert_plan({arguments})"
    script = server.run_sql(call, "-NBr", "--default-character-set=ascii")
    assert contents(db) == before and not db.rows("SHOW TRIGGERS")
    assert re.findall(r"^-- Check (\S+),", script, re.MULTILINE) == ["audit.customer_id"]
    assert script.count("-- Widens") == 6

    server.run_sql(f"SET sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,ANSI';\n{script}")
    narrow = re.compile(r"(`(?:id|parent|Customer Id|owner|customer|who)`) int(\(\d+\))?")
    wide = r"\1 bigint" + "(20)" * server.is_mariadb
    marked = f"日本 [idgen: {NEXT}; no time below {2**32 + 2}]"
    assert contents(db) == {
        table: (narrow.sub(wide, definition).replace("日本", marked), rows)
        for table, (definition, rows) in before.items()
    }

    with db.raw.cursor() as cursor:
        cursor.execute("INSERT INTO customers (parent) VALUES (2)")
        key = cursor.lastrowid
    assert decode(db, key)["worker"] == 3
    db.execute(
        f"INSERT INTO `pro``files é` VALUES ({key})",
        f"INSERT INTO photos (owner) VALUES ({key})",
        f"INSERT INTO invoices VALUES (1, {key})",
    )
    with pytest.raises(pymysql.IntegrityError):
        db.execute("INSERT INTO invoices VALUES (1, 99)")
    with refused("generates Snowflake keys already", ER_SIGNAL_EXCEPTION):
        plan(db)


def test_references_from_another_database_are_followed(server, db):
    here, other = name_of(db), server.create_database()
    db.execute(
        "CREATE TABLE t (id SMALLINT AUTO_INCREMENT PRIMARY KEY)",
        f"CREATE TABLE {other}.t (id SMALLINT, FOREIGN KEY (id) REFERENCES {here}.t (id))",
    )
    script, in_use = plan(db, "t"), None
    for line in script:
        if line.startswith("USE"):
            in_use = line.removeprefix("USE ").removesuffix(";")
        elif line.startswith("ALTER"):
            assert line.split()[2].startswith(f"{in_use}.")
    server.run_sql("\n".join(script))
    db.execute("INSERT INTO t VALUES ()", f"INSERT INTO {other}.t SELECT id FROM t")
    assert db.value(f"SELECT id FROM {other}.t") > 2**60
    db.execute(f"DROP DATABASE {other}")


def test_a_wide_key_only_gets_its_generator(server, db):
    db.execute(
        "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE child (id BIGINT, FOREIGN KEY (id) REFERENCES t (id))",
    )
    (change,) = [line for line in plan(db, "t") if "ALTER" in line]
    in_place = change.replace("`t` MODIFY", "`t` ALGORITHM = INPLACE, MODIFY")
    assert in_place != change
    server.run_sql("\n".join(plan(db, "t")).replace(change, in_place))
    db.execute("INSERT INTO t VALUES ()")
    assert decode(db, db.value("SELECT id FROM t"))["worker"] == 3


def test_a_script_that_stopped_anywhere_is_finished_by_itself_or_by_a_new_plan(server, db):
    def start_over():
        db.execute(
            "DROP TABLE IF EXISTS child, t",
            "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, up INT,"
            " CONSTRAINT tree FOREIGN KEY (up) REFERENCES t (id))",
            "CREATE TABLE child (id INT,"
            " CONSTRAINT `é``s` FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
            "INSERT INTO t VALUES (1, 1)",
            "INSERT INTO child VALUES (1)",
        )

    def state():
        return contents(db), [row[:5] for row in db.rows("SHOW TRIGGERS")], findings(db)

    start_over()
    script = plan(db, "t")
    server.run_sql("\n".join(script))
    finished = state()
    steps = ("ALTER", "EXECUTE", "//", "CREATE TRIGGER IF")
    stops = [place + 1 for place, line in enumerate(script) if line.startswith(steps)]
    assert len(stops) == 8
    for stop in stops:
        for is_kept in (True, False):
            start_over()
            server.run_sql("\n".join(script[:stop]))
            assert "stopped halfway" in findings(db)["t.id"]
            server.run_sql("\n".join(script if is_kept else plan(db, "t")))
            assert state() == finished, (script[stop - 1], is_kept)

    # A row that lost its parent meanwhile does not get in under the foreign key.
    start_over()
    server.run_sql("\n".join(script[: stops[3]]))
    db.execute("INSERT INTO child VALUES (99)")
    with pytest.raises(RuntimeError, match="ERROR 1452"):
        server.run_sql("\n".join(script))
    db.execute("DELETE FROM child WHERE id = 99")
    server.run_sql("\n".join(script))
    assert state() == finished


def test_the_key_is_widened_last_so_that_no_stop_leaves_a_holder_narrow(server, db):
    db.execute("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE z (who INT)")
    script = plan(db, "t", also="z.who")
    server.run_sql("\n".join(script[: script.index("EXECUTE idgen_step;") + 1]))
    assert "Run idgen.trigger_plan" in findings(db)["t.id"]
    add_trigger(server, db, "t")
    db.execute("INSERT INTO t VALUES ()", "INSERT INTO z SELECT id FROM t")
    assert db.value("SELECT who FROM z") > 2**60


def test_a_key_of_0_is_refused_but_never_changed(server, db):
    db.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)",
        "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
        "INSERT INTO t VALUES (0), (1)",
    )
    with refused("has the key 0", ER_SIGNAL_EXCEPTION):
        plan(db, "t")
    db.execute("UPDATE t SET id = -1 WHERE id = 0")
    script = plan(db, "t")
    db.execute("UPDATE t SET id = 0 WHERE id = -1")
    server.run_sql("\n".join(script))
    add_trigger(server, db, "t")
    assert db.column("SELECT id FROM t ORDER BY id") == [0, 1]


def test_what_it_cannot_judge_is_named_and_a_name_stays_in_its_comment(server, db):
    db.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)"
        " PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (10))",
        "CREATE TABLE log (who INT, twice INT AS (who * 2))",
        "CREATE TRIGGER `k\nDROP TABLE log;` AFTER INSERT ON t FOR EACH ROW SET @id = NEW.id",
    )
    notes = "\n".join(line for line in plan(db, "t", also="log.who") if line.startswith("-- Check"))
    assert len(notes.splitlines()) == 3
    assert all(words in notes for words in ("log.twice", "trigger k DROP", "partitions of t"))


def test_what_would_fail_halfway_is_refused_first(server, db):
    db.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT)",
        "CREATE TABLE plain (id INT PRIMARY KEY, made INT AS (id + 1))",
        "CREATE TABLE high (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "INSERT INTO high VALUES (1 << 62)",
        "CREATE TABLE keyless (id INT)",
        f"CREATE TABLE emptied (id BIGINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = {2**62}",
    )
    limit = db.value("SELECT @@group_concat_max_len")
    for arguments, message in [
        ({"table": "missing"}, "There is no table"),
        ({"table": None}, "There is no table NULL"),
        ({"table": "keyless"}, "needs an integer key"),
        ({"table": "emptied"}, "new keys would start below it"),
        ({"table": "high"}, "new keys would start below it"),
        ({"generator": "UUID_SHORT()"}, "generator must be one call"),
        ({"generator": f"{NEXT}; DO SLEEP(0)"}, "generator must be one call"),
        ({"also": "name"}, "also takes table.column"),
        ({"also": "t.nothing"}, "There is no column"),
        ({"also": "plain.id, t.name"}, "t.name is text"),
        ({"also": "plain.made"}, "plain.made is generated"),
    ]:
        with refused(message, ER_SIGNAL_EXCEPTION):
            plan(db, **{"table": "t", **arguments})
    with refused("worker 32 is out of range"):
        plan(db, "t", "snowflake_next(1, 32)")

    db.execute(
        "CREATE TABLE shared (id INT, FOREIGN KEY (id) REFERENCES t (id),"
        " FOREIGN KEY (id) REFERENCES plain (id))"
    )
    with refused("shared.id also references plain.id", ER_SIGNAL_EXCEPTION):
        plan(db, "t")
    if server.is_mariadb:
        db.execute("CREATE TABLE past (id INT AUTO_INCREMENT PRIMARY KEY) WITH SYSTEM VERSIONING")
        with refused("past is system-versioned", ER_SIGNAL_EXCEPTION):
            plan(db, "past")
    server.run_sql("\n".join(plan(db, "t", also="plain.id")))
    assert db.value("SELECT @@group_concat_max_len") == limit


@pytest.mark.parametrize(
    "legacy",
    [
        "ADD seen DATETIME NOT NULL DEFAULT '0000-00-00', ADD due DATE DEFAULT '2020-02-31'",
        "MODIFY t_id INT(6) UNSIGNED ZEROFILL",
        "MODIFY t_id INT UNSIGNED DEFAULT (LENGTH('it''s'))",
        "ADD n INT UNSIGNED, ADD KEY (n), ADD CONSTRAINT loose FOREIGN KEY (n) REFERENCES c (t_id)",
    ],
    ids=["zero dates", "zerofill", "quoted default", "reference to a key that is not unique"],
)
def test_what_an_older_server_allowed_is_converted_as_it_stands(server, db, legacy):
    db.execute(
        "SET sql_mode = 'ALLOW_INVALID_DATES' /*!80400 , restrict_fk_on_non_standard_key = OFF */",
        "CREATE TABLE t (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE c (t_id INT UNSIGNED, KEY (t_id), FOREIGN KEY (t_id) REFERENCES t (id))",
        f"ALTER TABLE c {legacy}",
        "INSERT INTO c (t_id) VALUES (NULL)",
    )
    definition, rows = contents(db)["`c`"]
    server.run_sql("SET sql_mode = 'TRADITIONAL';\n" + "\n".join(plan(db, "t")))
    wide = definition.replace(" int(10)", " int(20)").replace("` int", "` bigint")
    assert contents(db)["`c`"] == (wide, rows)


def test_a_view_is_not_taken_for_a_table_that_stays_narrow(server, db):
    db.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE VIEW v AS SELECT id AS t_id FROM t",
    )
    script = "\n".join(plan(db, "t"))
    assert "-- Check" not in script
    server.run_sql(script)
    db.execute("INSERT INTO t VALUES ()")
    assert db.value("SELECT t_id FROM v") > 2**60


@pytest.mark.only("mysql")
def test_a_server_that_requires_primary_keys(server, db):
    db.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE log (who INT)",
        "SET sql_require_primary_key = ON",
    )
    with refused("log has no primary key", ER_SIGNAL_EXCEPTION):
        plan(db, "t", also="log.who")
    server.run_sql("SET sql_require_primary_key = ON;\n" + "\n".join(plan(db, "t")))
    db.execute("INSERT INTO t VALUES ()")
    assert db.value("SELECT id FROM t") > 2**60
