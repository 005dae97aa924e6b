"""UUIDs as the 16 bytes of a BINARY(16) column."""

import uuid

import pytest

from tests.mysql.helpers import generate, refused
from tests.support import rising

V = uuid.UUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")
T = "2022-02-22 19:22:22.000000"


def raw(db, call):
    (value,) = db.column(f"SELECT {call}")
    return value


def test_text_and_bytes_come_from_one_rising_series(db):
    both = "SELECT idgen_uuid_v7_bin(), CONVERT(idgen_uuid_v7() USING ascii)"
    keys = []
    for binary, text in (db.rows(both)[0] for _ in range(100)):
        keys += [uuid.UUID(bytes=binary), uuid.UUID(text)]
    assert rising([key.bytes for key in keys]) and {key.version for key in keys} == {7}


def test_a_given_time_is_taken_exactly_and_null_gives_null(db):
    keys = generate(db, f"idgen_uuid_v7_bin('{T}')")
    assert len(set(keys)) == len(keys) and {key[:6] for key in keys} == {V.bytes[:6]}
    floor = raw(db, f"idgen_uuid_v7_floor_bin('{T}')")
    assert floor.hex() == "017f22e279b070008000000000000000" and floor <= min(keys)
    for name in ("v7_bin", "v7_floor_bin", "as_bin", "as_text"):
        assert raw(db, f"idgen_uuid_{name}(NULL)") is None
        with refused('"soon" is not'):
            raw(db, f"idgen_uuid_{name}('soon')")


def test_every_reader_takes_both_forms(db):
    for form in (f"' {str(V).upper()} '", f"x'{V.hex}'"):
        assert raw(db, f"idgen_uuid_as_bin({form})") == V.bytes
        assert db.value(f"SELECT idgen_uuid_as_text({form})") == str(V)
        assert db.value(f"SELECT idgen_uuid_time({form})") == T
        assert db.value(f"SELECT idgen_id_time({form})") == T
        assert db.value(f"SELECT idgen_uuid_as_typeid({form}, 'a')").startswith("a_01fwhe4ydg")
    # Bytes that are all spaces or all zeros at either end are not trimmed.
    for odd in (b" " * 8 + b"\x80" + b" " * 7, bytes(16)):
        assert raw(db, f"idgen_uuid_as_bin(idgen_uuid_as_text(x'{odd.hex()}'))") == odd


def test_a_padded_tsid_of_16_bytes_is_still_text(db):
    times = [db.value("SELECT idgen_id_time(%s)", f"{pad}0AWE5HZP3SKTK") for pad in ("", "\t\r\n")]
    assert times[0] and times[0] == times[1]


def test_a_binary_bound_finds_the_old_rows_where_a_text_bound_finds_all(db):
    db.create_numbers(100)
    db.execute(
        "CREATE TABLE t AS SELECT idgen_uuid_v7_bin(DATE '2024-01-01' + INTERVAL n DAY) AS id"
        " FROM numbers"
    )
    assert "binary(16)" in db.rows("SHOW CREATE TABLE t")[0][1]
    for floor, count in (("idgen_uuid_v7_floor_bin", 9), ("idgen_uuid_v7_floor", 100)):
        assert db.value(f"SELECT COUNT(*) FROM t WHERE id < {floor}('2024-01-11')") == count


@pytest.mark.only("mysql")
def test_the_bytes_are_those_of_uuid_to_bin(db):
    assert db.value(f"SELECT idgen_uuid_as_bin('{V}') = UUID_TO_BIN('{V}')") == 1
    assert db.value(f"SELECT BIN_TO_UUID(idgen_uuid_v7_bin('{T}'))").startswith("017f22e2-79b0-7")
