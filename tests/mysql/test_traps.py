"""Queries that the manual warns of do what it says, and so do their remedies."""

import pytest
from pymysql import MySQLError

NEXT = "snowflake_next(1, 3)"


def test_a_merged_query_generates_for_each_mention_and_a_stored_one_does_not(db):
    db.create_numbers(5)
    inner = f"SELECT {NEXT} AS k FROM numbers"
    db.execute(f"CREATE VIEW v AS {inner}", f"CREATE TEMPORARY TABLE kept AS {inner}")
    for query, is_steady in {
        f"SELECT k, k FROM ({inner}) d": False,
        f"WITH d AS ({inner}) SELECT k, k FROM d": False,
        "SELECT k, k FROM v": False,
        f"SELECT k, k FROM ({inner} LIMIT 18446744073709551615) d": True,
        "SELECT k, k FROM kept": True,
    }.items():
        assert [a == b for a, b in db.rows(query)] == [is_steady] * 5, query


def test_a_subquery_or_distinct_may_generate_only_once(db):
    db.create_numbers(5)
    db.execute(
        "CREATE TABLE node (id INT PRIMARY KEY, dc INT, worker INT)",
        "INSERT INTO node VALUES (1, 1, 3)",
    )
    call, joined = "snowflake_next(dc, worker)", "FROM node, numbers WHERE node.id = 1"
    for query, count in {
        f"SELECT (SELECT {call} FROM node) FROM numbers": 1,
        f"SELECT {call} {joined}": 5,
        f"SELECT DISTINCT {call} {joined}": 1,
        f"SELECT {call} FROM (SELECT DISTINCT dc, worker, n {joined}) d": 5,
    }.items():
        assert len(set(db.column(query))) == count, query


def test_a_trigger_may_pass_a_stored_function_through_a_variable(db):
    """Passed directly, it runs while MySQL prepares the statement, which can crash it."""
    db.create_numbers(3)
    db.execute(
        "CREATE FUNCTION w() RETURNS INT DETERMINISTIC RETURN (SELECT MAX(n) FROM numbers)",
        "CREATE TABLE t (id BIGINT)",
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW BEGIN"
        " DECLARE worker INT DEFAULT w(); SET NEW.id = snowflake_next(1, worker); END",
        "INSERT INTO t VALUES (0), (0)",
    )
    assert db.column("SELECT id >> 12 & 31 FROM t") == [3, 3]


def test_no_trigger_sets_last_insert_id_safely(db):
    db.execute(
        "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY, n INT CHECK (n > 0))",
        "CREATE TABLE other (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW"
        f" SET NEW.id = LAST_INSERT_ID({NEXT}), @id = NEW.id",
        "INSERT INTO t (n) VALUES (1)",
    )
    assert db.rows("SELECT LAST_INSERT_ID(), @id = id FROM t") == [(0, 1)]

    db.execute(
        "DROP TRIGGER k", f"CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET insert_id = {NEXT}"
    )
    with pytest.raises(MySQLError, match=r"(?i)constraint"):
        db.execute("INSERT INTO t (n) VALUES (0)")
    db.execute("INSERT INTO other VALUES ()")
    assert db.value("SELECT id FROM other") > 2**60
