"""NOW() and its kin give a local time with no offset."""

from contextlib import nullcontext

from tests.mysql.helpers import refused

LOCAL = [
    "NOW()", "now(3) - INTERVAL 1 HOUR", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "SYSDATE()",
    "CURDATE()", "DATE_SUB(CURRENT_DATE, INTERVAL 1 DAY)", "FROM_UNIXTIME(1706691600)",
]  # fmt: skip
CALLS = ["snowflake_floor({})", "snowflake_encode({}, 1, 3, 0)", "idgen_uuid_v7_floor_bin({})"]
REFUSAL = "Use UTC_TIMESTAMP(3) for the present, or wrap the time in UNIX_TIMESTAMP()"


def test_a_local_time_is_refused_outside_utc(db):
    db.execute("SET time_zone = '+09:00'")
    for call in [*CALLS, "idgen_uuid_v7({})"]:
        for at in LOCAL:
            with refused(REFUSAL):
                db.rows(f"SELECT {call.format(at)}")


def test_only_mariadb_tells_that_a_session_is_in_utc(server, db):
    with nullcontext() if server.is_mariadb else refused(REFUSAL):
        assert db.value("SELECT snowflake_floor(NOW(3)) = snowflake_floor(UTC_TIMESTAMP(3))")


def test_a_time_that_tells_its_zone_is_read_alike_everywhere(db):
    db.execute("SET timestamp = 1706691600.25", "SET @now = '2024-01-31 09:00:00.25'")
    for zone in ("+09:00", "-05:00", "+00:00"):
        db.execute(f"SET time_zone = '{zone}'")
        for at in (
            "UTC_TIMESTAMP(3)",
            "UNIX_TIMESTAMP(NOW(3))",
            "UNIX_TIMESTAMP() + 0.25",
            "CONVERT_TZ(NOW(3), @@time_zone, '+00:00')",
            "CONCAT(NOW(3), @@time_zone)",
            "@now",
        ):
            for call in CALLS:
                expected = call.format("'2024-01-31 09:00:00.25'")
                assert db.value(f"SELECT {call.format(at)} = {expected}"), (zone, at)
