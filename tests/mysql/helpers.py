"""What the MySQL and MariaDB tests share."""

import json
import re
from contextlib import contextmanager

import pymysql
import pytest

from harness import process

PAGE = (process.ROOT / "docs/mysql.md").read_text()

ER_UNKNOWN_ERROR = 1105
ER_CANT_INITIALIZE_UDF = 1123
ER_WRONG_ARGUMENTS = 1210
ER_QUERY_INTERRUPTED = 1317


@contextmanager
def refused(text, code=ER_WRONG_ARGUMENTS):
    with pytest.raises(pymysql.MySQLError) as caught:
        yield
    assert text in caught.value.args[1]
    assert caught.value.args[0] == code


def draw(connection, call="snowflake_next(1, 3)", count=100):
    """One statement's values, in the order drawn."""
    return connection.column(" UNION ALL ".join([f"SELECT {call}"] * count))


def decode(connection, key):
    return json.loads(connection.value("SELECT snowflake_decode(%s)", key))


def status(connection):
    return json.loads(connection.value("SELECT snowflake_status()"))


def recipes():
    """The SQL blocks of the manual, in order."""
    return re.findall(r"^```sql\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
