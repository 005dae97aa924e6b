"""snowflake_next, its settings and its errors, on one connection with a sound clock."""

from collections import Counter
from datetime import timedelta

import pytest

from tests.support import NEXT, T, fails, generate, rising


def node(db, call, layout="twitter"):
    return db.row(f"SELECT dc, worker FROM snowflake_decode({call}, '{layout}')")


@pytest.mark.parametrize(("dc", "worker"), [(0, 0), (31, 31), (1, 30)])
@pytest.mark.contract
def test_an_id_carries_its_node(db, dc, worker):
    assert node(db, f"snowflake_next(worker => {worker}, dc => {dc})") == (dc, worker)


@pytest.mark.parametrize(
    ("arguments", "message", "hint"),
    [
        ("0, 32", "worker 32 is out of range", "0 to 31"),
        ("-1, 0", "dc -1 is out of range", "0 to 31"),
        ("2147483647, 0", "dc 2147483647", "0 to 31"),
        ("0, 16, 'js53'", "worker 16", "0 to 15"),
        ("1, 0, 'js53'", "dc 1", "has no dc field"),
    ],
)
@pytest.mark.contract
def test_a_node_never_spills_into_the_time(db, arguments, message, hint):
    with fails("22023", message, hint):
        db.value(f"SELECT snowflake_next({arguments})")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [("NULL, 1", "dc"), ("1, NULL", "worker"), ("1, 1, NULL", "layout"), ("NULL", "layout")],
)
@pytest.mark.contract
def test_a_null_argument_is_an_error_not_a_null_key(db, arguments, name):
    with fails("22004", f"{name} must not be null"):
        db.value(f"SELECT snowflake_next({arguments})")


@pytest.mark.contract
def test_the_settings_give_the_node_and_unset_is_never_zero(db):
    with fails("55000", "pg_idgen.dc is not set"):
        db.value("SELECT snowflake_next()")
    db.execute("SET pg_idgen.dc = 2")
    with fails("55000", "pg_idgen.worker is not set"):
        db.value("SELECT snowflake_next()")
    db.execute("SET pg_idgen.worker = 7")
    assert node(db, "snowflake_next()") == (2, 7)
    assert node(db, "snowflake_next('discord')", "discord") == (2, 7)
    assert rising(db.row("SELECT snowflake_next(), snowflake_next(2, 7), snowflake_next()"))
    db.execute("SET pg_idgen.worker = 32")
    with fails("22023", "pg_idgen.worker 32", "0 to 31"):
        db.value("SELECT snowflake_next()")


@pytest.mark.contract
def test_a_field_that_the_layout_lacks_needs_no_setting_and_drops_none(db):
    assert node(db, "snowflake_next('mastodon')", "mastodon") == (0, 0)
    db.execute("SET pg_idgen.worker = 7")
    assert node(db, "snowflake_next('js53')", "js53") == (0, 7)
    db.execute("SET pg_idgen.dc = 2")
    with fails("22023", "pg_idgen.dc 2", "has no dc field"):
        db.value("SELECT snowflake_next('js53')")


def test_within_one_millisecond_each_call_is_still_checked(faked):
    db = faked.create_database()
    faked.set_clock(T)
    db.execute("BEGIN; SET pg_idgen.worker = 1")
    assert node(db, "snowflake_next('js53')", "js53") == (0, 1)
    db.execute("SET pg_idgen.worker = 2")
    assert node(db, "snowflake_next('js53')", "js53") == (0, 2)
    with fails("22023", "dc -1"):
        db.value("SELECT snowflake_next(-1, 2, 'js53')")
    db.execute(f"ROLLBACK; BEGIN; SELECT {NEXT}; SET TRANSACTION READ ONLY")
    with fails("25006", "snowflake_next()"):
        generate(db)


def test_lastval_is_this_connections_last_id(server, db):
    with fails("55000", "has not generated"):
        db.value("SELECT snowflake_lastval()")
    ids = generate(db, 3)
    generate(server.connect(db.info.dbname))
    with fails("22023"):
        generate(db, 1, "snowflake_next(1, 99)")
    assert db.value("SELECT snowflake_lastval()") == ids[-1]


def test_the_defaults_of_the_settings(db):
    settings = db.rows(
        "SELECT name, current_setting(name), context FROM pg_settings "
        "WHERE name LIKE 'pg_idgen.%' ORDER BY 1"
    )
    assert settings == [
        ("pg_idgen.batch_inserts", "on", "user"),
        ("pg_idgen.dc", "-1", "user"),
        ("pg_idgen.max_clock_skew", "1d", "superuser"),
        ("pg_idgen.max_lead", "1s", "superuser"),
        ("pg_idgen.on_copy", "auto", "superuser"),
        ("pg_idgen.time_bounds", "on", "user"),
        ("pg_idgen.uuid_node", "random", "superuser"),
        ("pg_idgen.worker", "-1", "user"),
        ("pg_idgen.worker_from", "unset", "superuser"),
    ]


def test_slow_traffic_spreads_over_shards(faked):
    db = faked.create_database()
    ids = []
    for step in range(5120):
        faked.clock.set(T + timedelta(milliseconds=2 * step))
        ids += generate(db)
    assert db.value("SELECT snowflake_time(%s)", [ids[-1]]) == T + timedelta(milliseconds=10238)
    for shards, tolerance in [(2, 0.05), (16, 0.2), (256, 0.8)]:
        counts, share = Counter(id % shards for id in ids), len(ids) / shards
        assert all(abs(counts[shard] / share - 1) < tolerance for shard in range(shards))


@pytest.mark.parametrize("layout", ["twitter", "js53", "sonyflake"])
@pytest.mark.contract
def test_below_the_rate_of_the_format_no_id_is_ahead_of_the_clock(new_server, layout):
    db = new_server().create_database()
    tick = timedelta(milliseconds=10 if layout == "sonyflake" else 1)
    for _ in range(30):
        db.execute("SELECT pg_sleep(0.011)")
        rows = db.rows(f"""
            SELECT clock_timestamp(),
                   snowflake_time(snowflake_next(0, 3, '{layout}'), '{layout}'),
                   clock_timestamp()
            FROM generate_series(1, 200)
        """)
        assert all(before - tick < made <= after for before, made, after in rows)
