"""What the tests of crashes and restores share."""

import re

from tests.support import owned_database, rising

CALLS = [
    "snowflake_next(1, 3)",
    "snowflake_next(31, 0)",
    "snowflake_next(0, 9, 'js53')",
    "snowflake_next(0, 9, 'sonyflake')",
]
# Nothing but the extension's own flush takes the mark to disk.
NO_OTHER_FLUSH = {"synchronous_commit": "off", "wal_writer_delay": "10s", "autovacuum": "off"}

# The plain-SQL edition keeps a layout as it was written.
LAYOUT = "epoch=2024-01-01(T00:00:00.000Z)? tick=10ms time=39 sequence=8 worker=16"
TABLE = """
    CREATE TABLE t (
        id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3),
        custom bigint UNIQUE DEFAULT snowflake_next(
            0, 7, 'epoch=2024-01-01 tick=10ms time=39 sequence=8 worker=16'),
        layout snowflake_layout DEFAULT 'js53',
        made timestamptz GENERATED ALWAYS AS (snowflake_time(id)) STORED
    );
"""
INSERT = "INSERT INTO t SELECT FROM generate_series(1, 1000) RETURNING id, custom"


def filled(server):
    db = owned_database(server)
    db.execute(server.install_script())
    db.execute(TABLE)
    rows = db.rows(INSERT)
    db.close()
    return rows


def assert_carries_on(db, rows):
    assert db.rows("SELECT id, custom FROM t WHERE layout = 'js53' ORDER BY id") == rows
    assert re.search(
        LAYOUT, db.value("SELECT string_agg(pg_get_expr(adbin, adrelid), ' ') FROM pg_attrdef")
    )
    assert all(map(rising, zip(*rows, *db.rows(INSERT), strict=True)))
