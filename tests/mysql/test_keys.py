"""Keys in tables. Uniqueness is judged on stored rows, since a query may repeat a call."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.mysql.helpers import decode, on_one_server, refused
from tests.support import rising

TRIGGER = "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = {}"


def fill_in_every_way(db):
    """Returns the keys of table t in the order of their rows."""
    db.create_numbers(10_000)
    db.execute(
        "INSERT INTO t (n) VALUES (-2)",
        "INSERT INTO t (n) VALUES (-1), (0)",
        "INSERT INTO t (n) SELECT n FROM numbers ORDER BY n",
    )
    keys = db.column("SELECT id FROM t ORDER BY n")
    assert len(keys) == 10_003
    return keys


@pytest.mark.only("mariadb")
def test_a_column_default_gives_each_row_a_higher_key(db):
    db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY DEFAULT (snowflake_next(1, 3)), n INT)")
    assert rising(fill_in_every_way(db))


@pytest.mark.only("mariadb")
@pytest.mark.parametrize("default", ["CONVERT(idgen_uuid_v7() USING ascii)", "idgen_uuid_v7_bin()"])
def test_the_uuid_type_keeps_v7_in_order(db, default):
    db.execute(f"CREATE TABLE t (id UUID PRIMARY KEY DEFAULT ({default}), n INT)")
    fill_in_every_way(db)
    assert rising(db.column("SELECT n FROM t ORDER BY id"))


def test_a_trigger_gives_each_row_a_higher_key(db):
    db.execute(
        "CREATE TABLE t (id BIGINT PRIMARY KEY DEFAULT 0, n INT)",
        TRIGGER.format("snowflake_next(1, 3)"),
    )
    keys = fill_in_every_way(db)
    assert rising(keys)
    assert (decode(db, keys[-1])["dc"], decode(db, keys[-1])["worker"]) == (1, 3)


def test_every_row_of_a_statement_generates_anew(db):
    db.create_numbers(500)
    db.execute("CREATE TABLE node (k INT PRIMARY KEY, w INT)", "INSERT INTO node VALUES (1, 3)")
    calls = ["snowflake_next(1, 3)", "snowflake_next(1, w)", "idgen_uuid_v2('org', w)"]
    calls += [f"idgen_uuid_v{version}()" for version in (1, 4, 6, 7)]
    source = "FROM node, numbers WHERE k = 1"
    for call in calls:
        db.execute(
            "CREATE TABLE t (id VARCHAR(36))",
            f"INSERT INTO t SELECT {call} {source}",
            f"INSERT INTO t SELECT {call} {source} ORDER BY n MOD 7",
            f"INSERT INTO t SELECT {call} FROM node STRAIGHT_JOIN numbers ORDER BY 1",
            f"INSERT INTO t SELECT {call} {source} GROUP BY n, w",
        )
        assert db.value("SELECT COUNT(DISTINCT id) FROM t") == 2000, call
        db.execute(f"UPDATE t, node SET id = {call} WHERE k = 1")
        assert db.value("SELECT COUNT(DISTINCT id) FROM t") == 2000, call
        db.execute("DROP TABLE t")


def test_the_optimizer_takes_no_generator_for_a_constant(db):
    db.create_numbers(100)
    calls = ["snowflake_next(1, 3)", "idgen_uuid_v2('org', 1)"]
    for call in calls + [f"idgen_uuid_v{version}()" for version in (1, 4, 6, 7)]:
        assert len(set(db.column(f"SELECT DISTINCT {call} FROM numbers"))) == 100, call


@on_one_server
def test_eight_connections_never_repeat_a_key(server, db):
    rows, name = 25_000, db.value("SELECT DATABASE()")
    db.create_numbers(rows)

    def insert(table):
        with server.connect(name) as own:
            own.execute(
                f"CREATE TABLE {table} ENGINE = MyISAM AS SELECT snowflake_next(1, 3) a,"
                " idgen_uuid_v6() b, idgen_uuid_v7() c, idgen_uuid_v1() d, idgen_uuid_v4() e"
                " FROM numbers"
            )
            return list(zip(*own.rows(f"SELECT * FROM {table}"), strict=True))

    with ThreadPoolExecutor(8) as pool:
        tables = list(pool.map(insert, [f"t{number}" for number in range(8)]))
    for columns in zip(*tables, strict=True):
        assert len(set(itertools.chain(*columns))) == 8 * rows
    assert all(rising(column) for table in tables for column in table[:3])


def test_a_key_generated_later_is_greater_whichever_connection_generated_it(server):
    with server.connect() as first, server.connect() as second:
        for call in (
            "snowflake_next(1, 3)",
            "snowflake_next(0, 1, 'sonyflake')",
            "idgen_uuid_v7()",
        ):
            assert rising([c.value(f"SELECT {call}") for c in [first, second] * 300])


@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_a_refused_call_never_lets_auto_increment_invent_a_key(db, engine):
    db.execute(
        "SET sql_mode = ''",
        f"CREATE TABLE t (id BIGINT PRIMARY KEY AUTO_INCREMENT, w INT) ENGINE = {engine}",
    )
    for rest in ("VALUES (snowflake_next(1, 32), 0)", "SELECT snowflake_next(1, 32), 0"):
        with refused("worker 32"):
            db.execute(f"INSERT IGNORE INTO t {rest}")
    db.execute(TRIGGER.format("snowflake_next(1, NEW.w)"))
    with refused("worker 32"):
        db.execute("INSERT IGNORE INTO t (w) VALUES (32), (33)")
    assert db.value("SELECT COUNT(*) FROM t") == 0
    db.execute("INSERT INTO t (w) VALUES (3)")
    assert decode(db, db.value("SELECT id FROM t"))["worker"] == 3


@pytest.mark.only("mariadb")
def test_a_default_works_again_after_a_refused_row(db):
    db.execute("CREATE TABLE t (w INT, id BIGINT DEFAULT (snowflake_next(1, w)))")
    with refused("worker 32"):
        db.execute("INSERT IGNORE INTO t (w) VALUES (32)")
    db.execute("INSERT INTO t (w) VALUES (3)")
    assert db.value("SELECT id FROM t") > 0
