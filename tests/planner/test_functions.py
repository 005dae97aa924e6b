"""The functions that mark the end of a tick, and the time of a v7."""

from uuid import UUID

import pytest

from tests.support import utc


@pytest.mark.parametrize(
    ("layout", "tick"), [("", "1 ms"), (", 'discord'", "1 ms"), (", 'sonyflake'", "10 ms")]
)
def test_snowflake_ceil_is_the_last_id_of_the_tick(keys, layout, tick):
    for at in ["2024-03-15 12:00", "2024-03-15 12:00:00.019999"]:
        following = f"snowflake_floor(timestamptz '{at}' + '{tick}'{layout})"
        assert keys.value(f"SELECT {following} - snowflake_ceil('{at}'{layout})") == 1


def test_snowflake_ceil_saturates_as_the_floor_does(keys):
    times = "'{-infinity, 1990-01-01, 9999-01-01, infinity, NULL}'::timestamptz[]"
    for layout in ["", ", 'js53'"]:
        ceilings = keys.column(f"SELECT snowflake_ceil(at{layout}) FROM unnest({times}) at")
        assert ceilings == [0, 0, 2**63 - 1, 2**63 - 1, None]


def test_uuid_v7_ceil_is_the_last_v7_of_the_millisecond_and_saturates(keys):
    for at, expected in {
        "2022-02-22 19:22:22": "017f22e2-79b0-7fff-bfff-ffffffffffff",
        "2022-02-22 19:22:22.000999": "017f22e2-79b0-7fff-bfff-ffffffffffff",
        "1970-01-01": "00000000-0000-7fff-bfff-ffffffffffff",
        "1969-12-31 23:59:59.999999": "00000000-0000-7000-8000-000000000000",
        "-infinity": "00000000-0000-7000-8000-000000000000",
        "20000-01-01": "ffffffff-ffff-7fff-bfff-ffffffffffff",
        "infinity": "ffffffff-ffff-7fff-bfff-ffffffffffff",
    }.items():
        assert keys.value(f"SELECT uuid_v7_ceil('{at}')") == UUID(expected), at


def test_only_a_v7_has_a_v7_time(keys):
    # RFC 9562's example of a v7, and then the same with another variant.
    example = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
    assert keys.value(f"SELECT uuid_v7_time('{example}')") == utc("2022-02-22 19:22:22")
    others = [f"'{example.replace('-98', '-c8')}'", "uuid_v1()", "uuid_v4()", "uuid_v6()", "NULL"]
    assert {keys.value(f"SELECT uuid_v7_time({other})") for other in others} == {None}
