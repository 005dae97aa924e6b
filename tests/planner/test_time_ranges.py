"""Time ranges on the primary key, as the planner sees them."""

import re
from itertools import pairwise

import pytest

KEYS = pytest.mark.parametrize(
    ("type", "make", "floor", "time"),
    [
        ("bigint", "snowflake_encode(at, 1, 3, 0)", "snowflake_floor({})", "snowflake_time(id)"),
        (
            "bigint",
            "snowflake_encode(at, 0, 3, 0, 'sonyflake')",
            "snowflake_floor({}, 'sonyflake')",
            "(snowflake_decode(id, 'sonyflake')).generated_at",
        ),
        ("uuid", "uuid_v7(at)", "uuid_v7_floor({})", "uuid_time(id)"),
    ],
    ids=["twitter", "sonyflake", "v7"],
)


@KEYS
def test_the_last_day_uses_the_primary_key_of_one_monthly_partition(db, type, make, floor, time):
    db.execute(f"CREATE TABLE t (id {type} PRIMARY KEY, at timestamptz) PARTITION BY RANGE (id)")
    # The months end on today's date, so that the last day always lies in the last of them.
    edges = db.column(
        "SELECT now() + '1 hour' - g * interval '1 month' FROM generate_series(0, 12) g"
    )
    bounds = [floor.format(f"'{edge}'") for edge in edges]
    for month, (end, start) in enumerate(pairwise(bounds)):
        db.execute(f"CREATE TABLE m{month} PARTITION OF t FOR VALUES FROM ({start}) TO ({end})")
    db.execute(f"""
        INSERT INTO t SELECT {make}, at
        FROM generate_series(now() - interval '5 min', now() - interval '11 months', '-10 min') at;
        ANALYZE t;
    """)
    query = f"SELECT * FROM t WHERE id >= {floor.format('now() - interval $$1 day$$')}"
    plan = "\n".join(db.column(f"EXPLAIN {query}"))
    assert "Subplans Removed: 11" in plan
    assert re.findall(r"m\d+_pkey", plan) == ["m0_pkey"]
    assert len(db.rows(query)) == 144


@KEYS
@pytest.mark.contract
def test_stored_and_indexed_times_agree_under_any_setting(db, type, make, floor, time):
    db.execute(f"""
        CREATE TABLE t (
            id {type}, at timestamptz, made timestamptz GENERATED ALWAYS AS ({time}) STORED);
        CREATE INDEX by_time ON t (({time}));
        SET enable_seqscan = off;
    """)
    settings = [("UTC", "ISO"), ("Asia/Kathmandu", "German, DMY"), ("America/New_York", "SQL, MDY")]
    for rounds, (zone, style) in enumerate(settings, 1):
        db.execute(f"SET TimeZone = '{zone}'; SET DateStyle = '{style}'")
        db.execute(f"""
            INSERT INTO t SELECT {make}, at
            FROM generate_series(timestamptz '2024-03-10 00:00Z', '2024-03-10 23:00Z', '1 hour') at
        """)
        query = f"SELECT count(*) FROM t WHERE {time} >= '2024-03-10 06:00Z' AND made = at"
        assert "by_time" in "".join(db.column(f"EXPLAIN {query}"))
        assert db.value(query) == 18 * rounds
