"""id_time and id_inspect: what an ID from a log is."""

import base64
import random
from datetime import datetime, timezone

import pytest
from cuid2 import create_id
from ksuid import Ksuid
from nanoid import generate
from tsidpy import TSID
from ulid import ULID

from tests.support import create_in_encoding, fails, utc
from tests.text.helpers import kinds, readings, time_of

V = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
V4 = "919108f7-52d1-4320-9bac-f847db4148a8"
MADE = "2022-02-22 19:22:22"
RFC = {"variant": "rfc9562"}

# The likeliest reading of each: its kind, its time and its details.
KNOWN = {
    V: ("uuid", MADE, {"uuid": V, "version": 7, **RFC}),
    V4: ("uuid", None, {"uuid": V4, "version": 4, **RFC}),
    "C232AB00941411ECB3C89F6BDECED846": (
        "uuid",
        MADE,
        {"uuid": "c232ab00-9414-11ec-b3c8-9f6bdeced846", "version": 1, **RFC}
        | {"clock_sequence": 0x33C8, "node": "9f:6b:de:ce:d8:46"},
    ),
    "01ARZ3NDEKTSV4RRFFQ69G5FAV": (
        "ulid",
        "2016-07-30 23:54:10.259",
        {"uuid": "01563e3a-b5d3-d676-4c61-efb99302bd5b"},
    ),
    "line_item_01fwhe4ydgfk1shh6w1g60eecf": (
        "typeid",
        MADE,
        {"prefix": "line_item", "uuid": V, "version": 7, **RFC},
    ),
    "0ujtsYcgvSTl8PAuAdqWYSMnLOv": (
        "ksuid",
        "2017-10-10 04:00:47",
        {"payload": "b5a1cd34b5f99d1154fb6853345c9735"},
    ),
    "507f1f77bcf86cd799439011": (
        "objectid",
        "2012-10-17 21:13:27",
        {"random": "bcf86cd799", "counter": 0x439011},
    ),
    "9m4e2mr0ui3e8a215n4g": (
        "xid",
        "2011-03-22 17:50:19",
        {"machine": "60f486", "pid": 0xE428, "counter": 4271561},
    ),
    "00000000400A1": (
        "tsid",
        "2020-01-01 00:00:00.001",
        {"id": str(2**22 + 321), "sequence": 321},
    ),
    "3jzfcijpj2z2a": ("tid", "2023-06-30 15:03:01.887007", {"clock_id": 6}),
    "cjld2cjxh0000qzrmn831i7rn": (
        "cuid",
        "2018-08-28 01:59:12.101",
        {"counter": 0, "fingerprint": "qzrm", "random": "n831i7rn"},
    ),
    "-JhLeOlGIEjaIOFHR0xd": ("firebase", "2015-02-04 22:15:31.153", {"random": "IEjaIOFHR0xd"}),
    "V1StGXR8_Z5jdHi6B-myT": ("nanoid", None, {}),
    "tz4a98xxat96iws9zmbrgj3a": ("cuid2", None, {}),
}


def test_known_ids(db):
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    for text, (kind, time, details) in KNOWN.items():
        time = time and utc(time)
        assert readings(db, text)[0] == (kind, time, details)
        assert time_of(db, text) == time


def test_an_id_is_read_as_people_paste_it(db):
    wrappers = [" {}\r\n", '"{}",', "'{}';", "`{}`", "“{}”", "\u00a0{}", "{{{}}}", r"\"{}\""]
    wrappers += ["urn:uuid:{}", "URN:UUID:{}", """ [ "{{ {} }}" ] """, "<urn:uuid:{}>"]
    wrappers += ["UUID('{}')", 'ObjectId("{}")']
    for text in [*KNOWN, "1278735254782615552"]:
        clean = readings(db, text)
        for wrapper in wrappers:
            assert readings(db, wrapper.format(text)) == clean, wrapper
        if clean[0][0] not in ("ksuid", "tid", "cuid", "firebase", "cuid2"):
            assert readings(db, text.swapcase())[0] == clean[0]
    assert time_of(db, f"'urn:uuid:{V}'") == utc(MADE)


def test_what_other_libraries_make_is_recognised(db):
    source = random.Random(1)
    for _ in range(100):
        seconds = source.randrange(1_600_000_000, 2**32)
        at = datetime.fromtimestamp(seconds, timezone.utc)
        twelve = seconds.to_bytes(4, "big") + source.randbytes(8)
        made = {
            "ulid": str(ULID.from_bytes((seconds * 1000).to_bytes(6, "big") + twelve[2:])),
            "ksuid": str(Ksuid(at, source.randbytes(16))),
            "objectid": twelve.hex(),
            "xid": base64.b32hexencode(twelve).decode().rstrip("=").lower(),
            "tsid": TSID((seconds - 1_577_836_800) * 1000 << 22 | 0xA).to_string(),
        }
        for kind, text in made.items():
            assert readings(db, text)[0][:2] == (kind, at), text
        assert "nanoid" in kinds(db, generate()) and "cuid2" in kinds(db, create_id())


def test_the_ends_of_each_form(db):
    last = {
        "7" + "Z" * 25: "10889-08-02 05:31:50.655",
        "aWgEPTl1tmebfsQzFP4bxwgy80V": "2150-06-19 23:21:35",
        "f" * 24: "2106-02-07 06:28:15",
        "v" * 19 + "g": "2106-02-07 06:28:15",
        "F" + "Z" * 12: "2159-05-15 07:35:11.103",
        # These have no letter, and are too long to be numbers.
        "0" * 24: "1970-01-01",
        "0" * 26: "1970-01-01",
        "0" * 27: "2014-05-13 16:53:20",
    }
    for text, time in last.items():
        assert db.value("SELECT id_time(%s) = %s::timestamptz", [text, f"{time} UTC"]), text
    assert time_of(db, "0" * 32) is None
    assert db.value("SELECT id_time(uuid_as_typeid(uuid_v4(), 'user'))") is None


def test_text_with_two_readings_has_a_row_for_each(db):
    assert kinds(db, "01fwhe4ydgfk1shh6w1g60eecf") == ["ulid", "typeid"]
    assert kinds(db, "01FWHE4YDGFK1SHH6W1G60EECF") == ["ulid"]
    assert kinds(db, "a07f1f77bcf86cd799439011") == ["objectid", "cuid2"]
    own, snowflake, *others = readings(db, "13FQTY1QHC800")
    assert own[0] == "tsid" and "tsid" not in [kind for kind, *_ in others]
    assert snowflake[:2] == ("twitter", utc("2020-07-02 17:00:17.149"))


def test_a_number_has_a_row_for_each_preset_that_holds_it(db):
    rows = readings(db, "1278735254782615552")
    details = {"dc": 11, "worker": 2, "sequence": 0}
    assert rows[0] == ("twitter", utc("2020-07-02 17:00:17.149"), details)
    for kind, time, details in rows:
        decode = "SELECT * FROM snowflake_decode(1278735254782615552, %s::snowflake_layout)"
        fields = (details.get(name, 0) for name in ["dc", "worker", "sequence"])
        assert db.row(decode, [kind]) == (time, *fields)
    wide = {kind for kind, *_ in rows}
    assert {"discord", "instagram", "sonyflake", "mastodon", "pgedge"} < wide
    for small in ["0", "+42", "1700000000000"]:
        assert set(kinds(db, small)) - {"sequence"} == wide | {"js53"}
    assert "js53" not in wide
    for beyond in ["-1", str(2**64), "9" * 21, "9" * 500]:
        assert readings(db, beyond) == []


def test_a_preset_with_an_unbelievable_time_comes_later(db):
    js53 = db.value("SELECT snowflake_floor('2026-06-01', 'js53')::text")
    assert kinds(db, js53)[0] == "js53"
    assert kinds(db, "1278735254782615552")[-1] == "mastodon"


def test_id_time_refuses_a_plain_number(db):
    for text in ["1278735254782615552", " '42' ", "-1", "1700000000000", "1" * 20, "1" * 21]:
        with fails("22023", "plain number", "snowflake_time"):
            time_of(db, text)
    with fails("22023", "snowflake_time(1278735254782615552, 'twitter')"):
        time_of(db, "1,278,735,254,782,615,552")


def test_text_of_no_known_form_has_no_rows_and_id_time_refuses_it(db):
    texts = ["", " ", "''", "-", "1.5", "N/A", "é" * 13, "communication", V[:-1], f"{{{V}"]
    # One beyond the range of a ULID, a KSUID, an xid and a TSID.
    texts += ["8" + "A" * 25, "aWgEPTl1tmebfsQzFP4bxwgy80W", "v" * 19 + "h", "G" + "0" * 12]
    # These have the shape of a TID, a CUID and a push ID, but no believable time.
    texts += ["authorization", "c" + "0" * 24, "customer_number_1234"]
    for text in texts:
        assert readings(db, text) == []
        with fails("22P02", "no known form", "ULID"):
            time_of(db, text)
    assert readings(db, V.ljust(1025)) == []
    with fails("22P02", "longer than 1024 bytes"):
        time_of(db, V.ljust(1025))


@pytest.mark.parametrize("encoding", ["WIN1252", "MULE_INTERNAL", "SQL_ASCII"])
def test_text_that_utf8_cannot_hold_has_no_rows(server, encoding):
    name = f"cells_{encoding.lower()}"
    create_in_encoding(server, name, encoding)
    with server.connect(name, client_encoding="LATIN1" if "MULE" in encoding else "UTF8") as db:
        db.execute("CREATE EXTENSION pg_idgen")
        assert db.rows(r"SELECT * FROM id_inspect(E'\x81\xe9')") == []
        if encoding == "WIN1252":
            assert kinds(db, "1\u00a0000")[0] == "sequence"


def test_it_serves_in_a_lateral_join_and_in_a_select_list(db):
    texts = [V, None, "N/A", V4]
    joined = "SELECT generated_at FROM unnest(%s::text[]) x, id_inspect(x)"
    assert db.column(joined, [texts]) == [utc(MADE), None]
    listed = "SELECT (id_inspect(x)).details->'version' FROM unnest(%s::text[]) x"
    assert db.column(listed, [texts]) == [7, 4]
