"""Input as people type it, and input that is refused."""

import random
import re

import pymysql

from tests.harness.mysql import CRATE
from tests.mysql.helpers import ER_CANT_INITIALIZE_UDF, decode, refused

BAD_CALLS = {
    "snowflake_next(1, 32)": "worker 32 is out of range. This layout allows 0 to 31.",
    "snowflake_next(-1, 0)": "dc -1 is out of range",
    "snowflake_next(NULL, 3)": "dc must not be NULL",
    "snowflake_next(1, @unset)": "worker must not be NULL",
    "snowflake_next(1, 3, NULL)": "layout must not be NULL",
    "snowflake_next(1, 'three')": 'worker "three" is not a whole number',
    "snowflake_next(1, '')": 'worker "" is not a whole number',
    "snowflake_next(1, 2.6)": 'worker "2.6" is not a whole number',
    "snowflake_next(1, 26e-1)": 'worker "2.6" is not a whole number',
    "snowflake_next(1, 3, 'twiter')": "no preset has this name. Give a preset (twitter,",
    "snowflake_next(1, 3, '%s%n')": 'invalid layout "%s%n"',
    "snowflake_next(1, 3, REPEAT(' ', 257))": "it has 257 bytes but may have 256",
    "snowflake_next(1, 3, REPEAT(' ', 1000000))": "not within the limit of 1024 bytes",
    "snowflake_next(0, 0, 'epoch=2001-01-01 time=20')": "is out of range for this layout",
    "snowflake_decode(-1)": "ID -1 is out of range",
    "snowflake_decode(1278735254782615552e0)": "a DOUBLE holds exactly",
    "snowflake_decode('9223372036854775808')": "fits a BIGINT",
    "snowflake_time(1 << 60, 'js53')": "This layout allows 0 to 9007199254740991",
    "snowflake_time(1 << 62, 'epoch=0 time=63')": "out of range for DATETIME",
    "snowflake_floor('01/02/2024')": "with the year first",
    "snowflake_floor('2024-02-30')": 'at "2024-02-30" is not a valid time',
    "snowflake_floor('0000-00-00 00:00:00')": "is not a valid time",
    "snowflake_floor(1706691600000)": "is not a valid time",
    "snowflake_floor('2024-01-31 09:00[Asia/Tokyo]')": "is not a valid time",
    "snowflake_encode(NULL, 1, 3, 0)": "at must not be NULL",
    "snowflake_encode('2024-01-31', 1, 3, 4096)": "sequence 4096 is out of range",
    "idgen_uuid_v2('team', 1)": "Use person, group or org",
    "idgen_uuid_v2('org', 4294967296)": "local id 4294967296 is out of range",
    "idgen_uuid_v5('web', 'x')": 'unknown namespace "web"',
    "idgen_uuid_v5('dns', 'x', 'text')": "is not 'bytes'",
    "idgen_uuid_v7('1969-12-31')": "out of range for UUID version 7",
    "idgen_uuid_time('sixteen letters.')": "is not a UUID",
    "idgen_uuid_time('ffffffff-ffff-7fff-bfff-ffffffffffff')": "out of range for DATETIME",
}


def test_bad_input_raises_an_error_that_names_it(db):
    for call, message in BAD_CALLS.items():
        with refused(message):
            db.value(f"SELECT {call}")


def test_a_wrong_number_of_arguments_is_refused_with_the_usage(db):
    for call in ("snowflake_next()", "snowflake_next(1)", "snowflake_next(1, 3, 'js53', 0)"):
        with refused("it takes (dc, worker, [layout])", ER_CANT_INITIALIZE_UDF):
            db.value(f"SELECT {call}")


def test_null_gives_null_where_no_integer_key_is_made(db):
    for call in ("snowflake_decode(NULL)", "snowflake_floor(NULL)", "idgen_uuid_v5('dns', NULL)"):
        assert db.value(f"SELECT {call}") is None


def test_a_whole_number_may_have_any_type(db):
    for worker in ("3", "'3'", "' 3 '", "'+03'", "3.0", "6 / 2", "3e0", "CAST(3 AS UNSIGNED)"):
        assert decode(db, db.value(f"SELECT snowflake_next(1, {worker})"))["worker"] == 3
    assert decode(db, "1278735254782615553")["sequence"] == 1


def test_a_time_may_have_any_usual_spelling(db):
    for at in (
        "TIMESTAMP '2024-01-05 09:05:00'",
        "'2024-01-05 09:05:00.000999'",
        "' 2024/1/5  9:5 '",
        "'2024.01.05 09:05:00 utc'",
        "'2024-01-05t09:05:00z'",
        "'2024-01-05 17:05:00 +08:00'",
        "'2024-01-05T04:05-05'",
        "20240105090500",
        "'20240105T090500Z'",
    ):
        assert (
            db.value(f"SELECT snowflake_time(snowflake_floor({at}))") == "2024-01-05 09:05:00.000"
        )
    for day in ("DATE '2024-01-05'", "'2024-1-5'", "20240105"):
        assert (
            db.value(f"SELECT snowflake_time(snowflake_floor({day}))") == "2024-01-05 00:00:00.000"
        )


def test_no_arguments_crash_the_server_or_panic(server, db):
    functions = re.findall(r"EXISTS (\w+)", (CRATE / "install.sql").read_text())
    values = [
        "NULL", "0", "1", "-1", "~0", "9223372036854775807", "1e308", "0.5", "''", "x'00'",
        "x'ff'", "'dns'", "'org'", "'bytes'", "'js53'", "'é😀'", "NOW(6)", "'9999-12-31 23:59-23'",
        "'-009999-01-01'", "'2024-01-01 é:é'", "'12345678901234é'", "REPEAT('9', 70000)",
        "'epoch=0 tick=1s time=63'", "POINT(1, 1)", "JSON_ARRAY(1)", "CONVERT('1' USING utf32)",
        "UNHEX(REPEAT('f', 32))",
    ]  # fmt: skip
    chance, answers = random.Random(1), 0
    for _ in range(5000):
        arguments = chance.choices(values, k=chance.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5]))
        try:
            answers += len(db.rows(f"SELECT {chance.choice(functions)}({', '.join(arguments)})"))
        except pymysql.MySQLError as error:
            assert error.args[0] in (1105, 1123, 1210), (arguments, error)
    assert answers > 100
    assert "panicked" not in server.log.read_text()
