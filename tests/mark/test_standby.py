"""Standbys, promotion and point-in-time recovery."""

import pytest

from tests.harness.process import wait_until
from tests.support import HOUR, fails, generate, rising

TABLE = "CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3))"
INSERT = "INSERT INTO t SELECT FROM generate_series(1, 1000) RETURNING id"


def test_a_standby_refuses_and_once_promoted_carries_on_above_every_row(new_server, faked):
    db = faked.create_database("shop")
    db.execute(TABLE)
    ids = db.column(INSERT)
    standby = new_server(source=faked, fake_clock=True, start=False)
    standby.set_clock(-HOUR)
    replica = standby.follow(faked).connect("shop")
    with fails("25006", "snowflake_next()"):
        generate(replica)
    with fails("25006", "snowflake_reset()"):
        replica.execute("SELECT snowflake_reset()")

    # These rows lie beyond the mark that the base backup holds.
    faked.set_clock(60)
    ids += db.column(INSERT)
    standby.catch_up(faked)
    mark = db.value("SELECT mark FROM snowflake_status")
    assert replica.row("SELECT state, mark FROM snowflake_status") == ("standby", mark)

    faked.crash()
    standby.promote()
    assert replica.value("SELECT max(id) FROM t") == ids[-1]
    assert rising(ids + replica.column(INSERT))


def test_uuids_are_made_on_a_standby(new_server):
    primary = new_server()
    primary.create_database("shop")
    standby = new_server(source=primary, start=False).follow(primary)
    pair = [standby.connect("shop"), standby.connect("shop")]
    for call in ["uuid_v6()", "uuid_v7()"]:
        assert rising(id for db in pair * 20 for id in generate(db, 100, call))
    for call in ["uuid_v1()", "uuid_v2('org', 1)", "uuid_v4()"]:
        assert len({id for db in pair for id in generate(db, 1000, call)}) == 2000


@pytest.mark.contract
def test_after_point_in_time_recovery_ids_are_above_every_recovered_row(new_server):
    primary = new_server({"wal_keep_size": "1GB"}, fake_clock=True)
    db = primary.create_database("shop")
    db.execute(TABLE)
    target = {
        "restore_command": f"cp {primary.data}/pg_wal/%f %p",
        "recovery_target_name": "before the mistake",
        "recovery_target_action": "promote",
    }
    recovered = new_server(target, source=primary, fake_clock=True, start=False)
    ids = db.column(INSERT)
    primary.set_clock(60)
    ids += db.column(INSERT)
    primary.connect().execute("SELECT pg_create_restore_point('before the mistake')")
    db.execute("DELETE FROM t")
    primary.stop()

    (recovered.data / "recovery.signal").touch()
    recovered.set_clock(-HOUR)
    db = recovered.start().connect("shop")
    wait_until(lambda: not db.value("SELECT pg_is_in_recovery()"), "the end of recovery")
    assert db.column("SELECT id FROM t ORDER BY id") == ids
    if db.value("SELECT to_regproc('snowflake_claim')"):
        db.execute("SELECT snowflake_claim()")
    assert rising(ids + db.column(INSERT))
