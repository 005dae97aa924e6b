"""What the JDBC recipe avoids."""

from pathlib import Path

import pytest

from tests.clients.database import JAVA, report_of, verbs

UNDEFINED_FUNCTION = "42883"


@pytest.fixture
def traps(database):
    database.admin.execute("""
        SET ROLE app;
        CREATE EXTENSION pg_idgen;
        CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 2), item text);
    """)
    with database.statements() as statements:
        report = report_of(*JAVA, Path(__file__).with_name("JdbcTraps.java"))
    return {**report, "statements": statements}


def test_a_batch_that_returns_keys_is_an_insert_for_each_row_even_when_rewritten(traps):
    assert traps["keys"] == 100
    assert verbs(traps["statements"]).count("INSERT") == 100


def test_a_node_must_be_an_int_and_a_layout_needs_a_cast(traps):
    assert traps["int"] == "00000"
    assert traps["long"] == traps["string"] == UNDEFINED_FUNCTION
